// The workloads of `src/sparse.rs`, with CUB. A scan along rows is timed against a plain copy.
// Usage: cub NAME:SIZE...

#include <cub/cub.cuh>
#include <string>

#include "timing.cuh"

const size_t ROW = 8192;

__host__ __device__ unsigned scrambled(size_t index) {
  unsigned word = unsigned(index) * 2654435761u;
  word = (word ^ word >> 15) * 2246822519u;
  return word ^ word >> 13;
}

__global__ void fill(unsigned* items, size_t len, int shift) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < len) items[i] = scrambled(i) >> shift;
}

struct Items {
  unsigned* cells;
  Items(size_t len, int shift) {
    CHECK(cudaMalloc(&cells, len * sizeof(unsigned)));
    fill<<<(len + 255) / 256, 256>>>(cells, len, shift);
  }
  ~Items() { cudaFree(cells); }
  unsigned operator[](size_t i) const {
    unsigned item;
    CHECK(cudaMemcpy(&item, cells + i, sizeof item, cudaMemcpyDeviceToHost));
    return item;
  }
};

struct IsOdd {
  __device__ bool operator()(unsigned item) const { return item % 2; }
};

// The inclusive sums along the rows of `Items(len, 28)`.
struct RowSums {
  unsigned operator[](size_t i) const {
    unsigned sum = 0;
    for (size_t k = i - i % ROW; k <= i; ++k) sum += scrambled(k) >> 28;
    return sum;
  }
};

// CUB is first asked how much scratch it needs.
template <class Call> double seconds_with_scratch(Call call) {
  void* scratch = nullptr;
  size_t bytes = 0;
  CHECK(call(scratch, bytes));
  CHECK(cudaMalloc(&scratch, bytes));
  double seconds = time([&] { CHECK(call(scratch, bytes)); });
  cudaFree(scratch);
  return seconds;
}

int main(int count, char** arguments) {
  for (int number = 1; number < count; ++number) {
    std::string workload = arguments[number], name = workload.substr(0, workload.find(':'));
    int len = std::stoi(workload.substr(name.size() + 1));
    Items in(len, name == "scan" ? 28 : 0), out(len, 0), labels(len, 8), moved(len, 0), kept(1, 0);
    double seconds, check;
    if (name == "scan") {
      seconds = seconds_with_scratch([&](void* scratch, size_t& bytes) {
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, in.cells, out.cells, len);
      });
      check = sample(out, len);
    } else if (name == "compaction" || name == "append") {
      seconds = seconds_with_scratch([&](void* scratch, size_t& bytes) {
        return cub::DeviceSelect::If(scratch, bytes, in.cells, out.cells, kept.cells, len, IsOdd());
      });
      check = name == "append" ? kept[0] : sample(out, kept[0]);
    } else if (name == "sort") {
      seconds = seconds_with_scratch([&](void* scratch, size_t& bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, in.cells, out.cells, len);
      });
      check = sample(out, len);
    } else if (name == "sort_pairs") {
      seconds = seconds_with_scratch([&](void* scratch, size_t& bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, in.cells, moved.cells, labels.cells, out.cells, len);
      });
      check = sample(out, len);
    } else if (name == "row_scan") {
      seconds = time([&] {
        CHECK(cudaMemcpyAsync(out.cells, in.cells, len * sizeof(unsigned), cudaMemcpyDeviceToDevice));
      });
      check = sample(RowSums(), len);
    } else {
      continue;
    }
    printf("%s %e %.9e\n", arguments[number], seconds, check);
  }
}
