// Threads, warps and blocks on a GPU.

#ifdef __CUDACC__

#define CALLED static __device__ __noinline__
#define KERNEL(...) extern "C" __global__ void __launch_bounds__(__VA_ARGS__)
#if __CUDA_ARCH__ >= 700
#define PARAMETER(type) const __grid_constant__ type
#else
#define PARAMETER(type) const type
#endif
#define SHARED(name, offset, ...) __shared__ __align__(16) __VA_ARGS__ name
#define TABLE __device__ const
#define THREAD
#define THIS_THREAD
#define EMULATED_ENTRY(...)

DEVICE u32 thread_in_block() { return threadIdx.x; }
DEVICE u32 block_size() { return blockDim.x; }
DEVICE u32 block_in_grid() { return blockIdx.x; }
DEVICE u32 grid_size() { return gridDim.x; }
DEVICE u32 multiprocessor() {
  u32 number;
  asm("mov.u32 %0, %%smid;" : "=r"(number));
  return number;
}

DEVICE void sync_block() { __syncthreads(); }
DEVICE bool any_in_block(bool vote) { return __syncthreads_or(vote); }
DEVICE void sync_lanes(u32 lanes) { __syncwarp(lanes); }
DEVICE void fence() { __threadfence(); }
DEVICE void fence_for_host() { __threadfence_system(); }

// The load that acquires also empties this multiprocessor's cache of what other blocks have changed.
DEVICE u64 arrive(u64* count, u64 amount, u64 goal) {
  u64 seen;
#if __CUDA_ARCH__ >= 700
  asm volatile("red.release.gpu.add.u64 [%0], %1;" ::"l"(count), "l"(amount) : "memory");
  do asm volatile("ld.acquire.gpu.u64 %0, [%1];" : "=l"(seen) : "l"(count) : "memory");
  while (seen < goal);
#else
  fence();
  atomicAdd(count, amount);
  do seen = *(volatile u64*)count;
  while (seen < goal);
  fence();
#endif
  return seen;
}

DEVICE u32 lanes_where(u32 lanes, bool vote) { return __ballot_sync(lanes, vote); }
DEVICE u32 lanes_here() { return __activemask(); }
DEVICE u32 count_lanes_here() { return __popc(__activemask()); }
// A narrow value is promoted to an `int` on its way.
template <class T> DEVICE T from_lane(u32 lanes, T value, u32 lane) {
  return T(__shfl_sync(lanes, +value, lane));
}
template <class T> DEVICE T from_lane_above(u32 lanes, T value, u32 distance) {
  return T(__shfl_down_sync(lanes, +value, distance));
}

DEVICE u32 pinned(u32 word) {
  asm volatile("" : "+r"(word));
  return word;
}

// A permutation of bytes that changes nothing.
DEVICE u32 remade(u32 word) {
  asm("prmt.b32 %0, %0, 0, 0x3210;" : "+r"(word));
  return word;
}

// C++ may delete a loop that has no effect and never ends. Rust may not.
DEVICE void keep_looping() { asm volatile(""); }
DEVICE void share_time() {}
DEVICE void give_way() {}

#endif
