// How the CUDA peers time and check a workload. `src/timing.rs` does the same.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#define CHECK(call)                                                            \
  if (cudaError_t status = (call)) {                                           \
    fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(status));            \
    exit(1);                                                                   \
  }

// Seconds for one call: the median of five batches of at least 20 ms.
template <class F> double time(F work) {
  auto batch = [&](int calls) {
    auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) work();
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaGetLastError());
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  batch(1);
  int calls = 1;
  while (batch(calls) < 0.02) calls *= 2;
  double batches[5];
  for (double& seconds : batches) seconds = batch(calls);
  std::sort(batches, batches + 5);
  return batches[2] / calls;
}

// The mean of a thousand cells spread over an output.
template <class Cells> double sample(const Cells& cells, size_t len) {
  double sum = 0;
  for (size_t k = 0; k < 1000; ++k) sum += cells[(k * 1000003 + 1) % len];
  return sum / 1000;
}
