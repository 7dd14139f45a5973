// The workloads of `src/sparse.rs`, with CUB. A scan along rows is timed against a plain copy.
// Usage: cub NAME:SIZE...

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cub/cub.cuh>
#include <string>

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
    cudaMalloc(&cells, len * sizeof(unsigned));
    fill<<<(len + 255) / 256, 256>>>(cells, len, shift);
  }
  ~Items() { cudaFree(cells); }
  unsigned at(size_t i) const {
    unsigned item;
    cudaMemcpy(&item, cells + i, sizeof item, cudaMemcpyDeviceToHost);
    return item;
  }
};

struct IsOdd {
  __device__ bool operator()(unsigned item) const { return item % 2; }
};

// As in `src/timing.rs`.
template <class Cell> double sample(size_t len, Cell cell) {
  double sum = 0;
  for (size_t k = 0; k < 1000; ++k) sum += cell((k * 1000003 + 1) % len);
  return sum / 1000;
}

template <class Work> double seconds_of(Work work) {
  auto batch = [&](int calls) {
    auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) work();
    cudaDeviceSynchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  batch(1);
  int calls = 1;
  while (batch(calls) < 0.02) calls *= 2;
  double batches[5];
  for (double& spent : batches) spent = batch(calls);
  std::sort(batches, batches + 5);
  return batches[2] / calls;
}

// CUB is first asked how much scratch it needs.
template <class Call> double seconds_with_scratch(Call call) {
  void* scratch = nullptr;
  size_t bytes = 0;
  call(scratch, bytes);
  cudaMalloc(&scratch, bytes);
  double seconds = seconds_of([&] { call(scratch, bytes); });
  cudaFree(scratch);
  return seconds;
}

int main(int count, char** arguments) {
  for (int number = 1; number < count; ++number) {
    std::string workload = arguments[number], name = workload.substr(0, workload.find(':'));
    int len = std::stoi(workload.substr(name.size() + 1));
    Items in(len, name == "scan" ? 28 : 0), out(len, 0), labels(len, 8), moved(len, 0), kept(1, 0);
    auto output = [&](size_t i) { return out.at(i); };
    double seconds, check;
    if (name == "scan") {
      seconds = seconds_with_scratch([&](void* scratch, size_t& bytes) {
        cub::DeviceScan::ExclusiveSum(scratch, bytes, in.cells, out.cells, len);
      });
      check = sample(len, output);
    } else if (name == "compaction" || name == "append") {
      seconds = seconds_with_scratch([&](void* scratch, size_t& bytes) {
        cub::DeviceSelect::If(scratch, bytes, in.cells, out.cells, kept.cells, len, IsOdd());
      });
      check = name == "append" ? kept.at(0) : sample(kept.at(0), output);
    } else if (name == "sort") {
      seconds = seconds_with_scratch([&](void* scratch, size_t& bytes) {
        cub::DeviceRadixSort::SortKeys(scratch, bytes, in.cells, out.cells, len);
      });
      check = sample(len, output);
    } else if (name == "sort_pairs") {
      seconds = seconds_with_scratch([&](void* scratch, size_t& bytes) {
        cub::DeviceRadixSort::SortPairs(scratch, bytes, in.cells, moved.cells, labels.cells, out.cells, len);
      });
      check = sample(len, output);
    } else if (name == "row_scan") {
      seconds = seconds_of([&] {
        cudaMemcpyAsync(out.cells, in.cells, len * sizeof(unsigned), cudaMemcpyDeviceToDevice);
      });
      check = sample(len, [](size_t i) {
        unsigned sum = 0;
        for (size_t k = i - i % ROW; k <= i; ++k) sum += scrambled(k) >> 28;
        return sum;
      });
    } else {
      continue;
    }
    if (cudaError_t error = cudaGetLastError()) {
      fprintf(stderr, "%s: %s\n", arguments[number], cudaGetErrorString(error));
      return 1;
    }
    printf("%s %e %.9e\n", arguments[number], seconds, check);
  }
}
