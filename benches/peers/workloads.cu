// The GPU workloads in hand-written CUDA and CUB. Usage: workloads NAME:SIZE...

#include <algorithm>
#include <cstdio>
#include <cub/cub.cuh>
#include <string>
#include <vector>

#include "timing.cuh"

struct Measured { double seconds, check; };
constexpr int THREADS = 256;

__host__ __device__ double input(size_t index) { return (unsigned(index) * 2654435761u >> 22) / 1024.0; }

template <class T> __global__ void fill(T* cells, size_t len, size_t offset) {
  size_t i = size_t(blockIdx.x) * THREADS + threadIdx.x;
  if (i < len) cells[i] = input(i + offset);
}

unsigned blocks(size_t len, int each = 1) { return (len + THREADS * each - 1) / (THREADS * each); }

template <class T> struct Buffer {
  T* at;
  size_t len;
  explicit Buffer(size_t len) : len(len) {
    CHECK(cudaMalloc(&at, len * sizeof(T)));
    CHECK(cudaMemset(at, 0, len * sizeof(T)));
  }
  Buffer(size_t len, size_t offset) : Buffer(len) { fill<<<blocks(len), THREADS>>>(at, len, offset); }
  ~Buffer() { cudaFree(at); }
  T operator[](size_t i) const {
    T value;
    CHECK(cudaMemcpy(&value, at + i, sizeof value, cudaMemcpyDeviceToHost));
    return value;
  }
};

// Sixteen bytes a thread and array, in one load.
template <class T> struct alignas(16) Pack { T at[16 / sizeof(T)]; };

template <class T, bool READS_B, class F>
__global__ void stream(const Pack<T>* __restrict__ a, const Pack<T>* __restrict__ b, Pack<T>* __restrict__ c, unsigned packs, F f) {
  unsigned i = blockIdx.x * THREADS + threadIdx.x;
  if (i >= packs) return;
  Pack<T> x = a[i], y = READS_B ? b[i] : x;
  for (int k = 0; k < 16 / sizeof(T); ++k) x.at[k] = f(x.at[k], y.at[k]);
  c[i] = x;
}

template <class T> __global__ void dot(const Pack<T>* __restrict__ a, const Pack<T>* __restrict__ b, unsigned packs, T* partials) {
  T sum = 0;
  for (unsigned i = blockIdx.x * THREADS + threadIdx.x; i < packs; i += gridDim.x * THREADS) {
    Pack<T> x = a[i], y = b[i];
    for (int k = 0; k < 16 / sizeof(T); ++k) sum += x.at[k] * y.at[k];
  }
  __shared__ typename cub::BlockReduce<T, THREADS>::TempStorage scratch;
  sum = cub::BlockReduce<T, THREADS>(scratch).Sum(sum);
  if (threadIdx.x == 0) partials[blockIdx.x] = sum;
}

template <class T> T* pinned(size_t len) {
  T* memory;
  CHECK(cudaMallocHost(&memory, len * sizeof(T)));
  return memory;
}

template <class T> Measured babel(const std::string& kernel, size_t len) {
  Buffer<T> a(len, 0), b(len, 1), c(len);
  auto *x = (Pack<T>*)a.at, *y = (Pack<T>*)b.at, *z = (Pack<T>*)c.at;
  unsigned packs = len * sizeof(T) / 16, grid = blocks(packs);
  if (kernel == "dot") {
    grid = std::min(grid, 1056u);
    T* partials = pinned<T>(grid);
    double sum;
    double seconds = time([&] {
      dot<<<grid, THREADS>>>(x, y, packs, partials);
      cudaStreamSynchronize(0);
      sum = 0;
      for (unsigned block = 0; block < grid; ++block) sum += partials[block];
    });
    return {seconds, sum};
  }
  auto copy = [] __device__(T a, T) { return a; };
  auto mul = [] __device__(T a, T) { return T(0.5) * a; };
  auto add = [] __device__(T a, T b) { return a + b; };
  auto triad = [] __device__(T a, T b) { return a + T(0.5) * b; };
  double seconds = kernel == "copy"  ? time([&] { stream<T, false><<<grid, THREADS>>>(x, y, z, packs, copy); })
                   : kernel == "mul" ? time([&] { stream<T, false><<<grid, THREADS>>>(x, y, z, packs, mul); })
                   : kernel == "add" ? time([&] { stream<T, true><<<grid, THREADS>>>(x, y, z, packs, add); })
                                     : time([&] { stream<T, true><<<grid, THREADS>>>(x, y, z, packs, triad); });
  return {seconds, sample(c, len)};
}

// Times a CUB call, and waits for each result if the host needs it.
template <class F> double time_cub(bool waits, F call) {
  size_t bytes = 0;
  CHECK(call(nullptr, bytes));
  Buffer<char> scratch(bytes);
  return time([&] {
    call(scratch.at, bytes);
    if (waits) cudaStreamSynchronize(0);
  });
}

Measured sum(size_t len) {
  Buffer<float> a(len, 0);
  float* total = pinned<float>(1);
  double seconds = time_cub(true, [&](void* scratch, size_t& bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, a.at, total, int(len));
  });
  return {seconds, *total};
}

Measured minloc(size_t len) {
  Buffer<float> a(len, 1);
  float* least = pinned<float>(1);
  long* index = pinned<long>(1);
  double seconds = time_cub(true, [&](void* scratch, size_t& bytes) {
    return cub::DeviceReduce::ArgMin(scratch, bytes, a.at, least, index, len);
  });
  return {seconds, double(*index)};
}

Measured histogram(size_t len) {
  Buffer<float> a(len, 0);
  Buffer<unsigned> bins(256);
  double seconds = time_cub(false, [&](void* scratch, size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, a.at, bins.at, 257, 0.0f, 1.0f, int(len));
  });
  return {seconds, double(bins[77])};
}

// Each thread walks a short column in z, and keeps its neighbours there in registers.
constexpr int COLUMN = 8;
__global__ void stencil7_step(const float* __restrict__ a, float* __restrict__ b, int side) {
  int x = blockIdx.x * 128 + threadIdx.x, y = blockIdx.y * 2 + threadIdx.y + 1, z = blockIdx.z * COLUMN + 1;
  if (x == 0 || x >= side - 1 || y >= side - 1) return;
  int plane = side * side, i = z * plane + y * side + x;
  float below = a[i - plane], here = a[i];
#pragma unroll
  for (int step = 0; step < COLUMN; ++step, i += plane) {
    if (z + step >= side - 1) return;
    float above = a[i + plane];
    b[i] = 0.4f * here + 0.1f * (a[i - 1] + a[i + 1] + a[i - side] + a[i + side] + below + above);
    below = here;
    here = above;
  }
}

Measured stencil7(int side) {
  Buffer<float> a(size_t(side) * side * side, 0), b(a.len);
  dim3 grid((side + 127) / 128, (side + 1) / 2, (side + COLUMN - 1) / COLUMN);
  return {time([&] { stencil7_step<<<grid, dim3(128, 2)>>>(a.at, b.at, side); }), sample(b, b.len)};
}

#define QUALIFIER __device__ __forceinline__
#include "d3q19.h"

__global__ void d3q19_step(const float* __restrict__ old, float* __restrict__ fresh, int side) {
  int z = blockIdx.x * THREADS + threadIdx.x;
  if (z < side) collide(old, fresh, side, blockIdx.z, blockIdx.y, z);
}

Measured d3q19(int side) {
  Buffer<float> old(size_t(19) * side * side * side, 0), fresh(old.len);
  dim3 grid(blocks(side), side, side);
  return {time([&] { d3q19_step<<<grid, THREADS>>>(old.at, fresh.at, side); }), sample(fresh, fresh.len)};
}

// The length is a multiple of the block size.
__global__ void nbody_step(const float4* __restrict__ bodies, float* pull, int len) {
  __shared__ float4 tile[THREADS];
  int i = blockIdx.x * THREADS + threadIdx.x;
  float4 own = bodies[i];
  float ax = 0, ay = 0, az = 0;
  for (int first = 0; first < len; first += THREADS) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
#pragma unroll 16
    for (float4 other : tile) {
      float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
      float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
      float strength = other.w * inverse * inverse * inverse;
      ax += dx * strength, ay += dy * strength, az += dz * strength;
    }
    __syncthreads();
  }
  pull[i] = fabsf(ax) + fabsf(ay) + fabsf(az);
}

Measured nbody(int len) {
  Buffer<float> bodies(4 * len, 0), pull(len);
  return {time([&] { nbody_step<<<blocks(len), THREADS>>>((float4*)bodies.at, pull.at, len); }), sample(pull, len)};
}

__global__ void escape_times(float* steps, unsigned len) {
  unsigned i = blockIdx.x * THREADS + threadIdx.x;
  if (i >= len) return;
  float cx = float(input(i)) * 0.2f - 0.85f, cy = float(input(i / 1024)) * 0.2f + 0.15f, x = 0, y = 0;
  int count = 0;
  for (; count < 4096 && x * x + y * y < 4; count += 16) {
    for (int k = 0; k < 16; ++k) {
      float next = x * x - y * y + cx;
      y = 2 * x * y + cy, x = next;
    }
  }
  steps[i] = count;
}

Measured escape(size_t len) {
  Buffer<float> steps(len);
  return {time([&] { escape_times<<<blocks(len), THREADS>>>(steps.at, len); }), sample(steps, len)};
}

Measured round_trip(size_t len) {
  std::vector<float> values(len);
  for (size_t i = 0; i < len; ++i) values[i] = input(i);
  Buffer<float> cells(len), raised(len);
  auto raise = [] __device__(float a, float) { return fmaxf(a, 0.5f); };
  double seconds = time([&] {
    cudaMemcpy(cells.at, values.data(), 4 * len, cudaMemcpyHostToDevice);
    stream<float, false><<<blocks(len, 4), THREADS>>>((Pack<float>*)cells.at, nullptr, (Pack<float>*)raised.at, len / 4, raise);
    cudaMemcpy(values.data(), raised.at, 4 * len, cudaMemcpyDeviceToHost);
  });
  return {seconds, sample(values, len)};
}

__global__ void reversed(const double* __restrict__ a, double* __restrict__ c, unsigned trips) {
  unsigned i = blockIdx.x * THREADS + threadIdx.x;
  if (i < trips) c[i] = a[trips - 1 - i];
}

Measured changing_trips(size_t len) {
  Buffer<double> a(len, 0), c(len);
  double seconds = time([&] {
    for (unsigned trips = 1; trips <= len; ++trips) reversed<<<blocks(trips), THREADS>>>(a.at, c.at, trips);
  });
  return {seconds, sample(c, len)};
}

int main(int count, char** arguments) {
  for (int index = 1; index < count; ++index) {
    std::string workload = arguments[index], name = workload.substr(0, workload.find(':'));
    std::string kernel = name.substr(0, name.find('_'));
    size_t size = std::stoull(workload.substr(name.size() + 1));
    Measured result = name == "sum"             ? sum(size)
                      : name == "minloc"        ? minloc(size)
                      : name == "histogram"     ? histogram(size)
                      : name == "stencil7"      ? stencil7(size)
                      : name == "d3q19"         ? d3q19(size)
                      : name == "nbody"         ? nbody(size)
                      : name == "escape"        ? escape(size)
                      : name == "round_trip"    ? round_trip(size)
                      : kernel == "changing"    ? changing_trips(size)
                      : name == kernel + "_f32" ? babel<float>(kernel, size)
                                                : babel<double>(kernel, size);
    printf("%s %e %.9e\n", workload.c_str(), result.seconds, result.check);
  }
}
