// What differs between a GPU and `emu`, where a block is one thread and a warp is one lane.

typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

#define INLINE __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(condition, 0)

#ifdef __CUDACC__

#define DEVICE __device__ __forceinline__
#define KERNEL extern "C" __global__
#define LAUNCH_BOUNDS __launch_bounds__(BOUNDS)
#if __CUDA_ARCH__ >= 700
#define PARAMETER const __grid_constant__
#else
#define PARAMETER const
#endif
#define SHARED __shared__
#define TABLE __device__ const
#define EMULATED_ENTRY(call)

constexpr u32 WARP = 32;
DEVICE u32 thread_in_block() { return threadIdx.x; }
DEVICE u32 block_size() { return THREADS; }
DEVICE u32 block_in_grid() { return blockIdx.x; }
DEVICE u32 grid_size() { return gridDim.x; }
DEVICE void sync_block() { __syncthreads(); }
DEVICE void fence() { __threadfence(); }
DEVICE void fence_for_host() { __threadfence_system(); }
DEVICE u32 lanes_where(bool vote) { return __ballot_sync(~0u, vote); }
DEVICE u32 lanes_here() { return __activemask(); }
DEVICE void sync_lanes(u32 lanes) { __syncwarp(lanes); }
DEVICE u32 multiprocessor() {
  u32 number;
  asm("mov.u32 %0, %%smid;" : "=r"(number));
  return number;
}
DEVICE u32 from_lane_above(u32 word, u32 distance) { return __shfl_down_sync(~0u, word, distance); }
DEVICE u64 from_first_lane(u64 word) { return __shfl_sync(~0u, word, 0); }

DEVICE f32 reciprocal_root(f32 x) { return rsqrtf(x); }
DEVICE f64 reciprocal_root(f64 x) { return rsqrt(x); }

// Hides a value from the optimiser, which would otherwise turn a refilled loop back into a nest.
DEVICE u32 opaque(u32 word) {
  asm volatile("" : "+r"(word));
  return word;
}

#else

#define DEVICE inline
#define KERNEL static
#define LAUNCH_BOUNDS
#define PARAMETER const
#define SHARED
#define TABLE static const
#define EMULATED_ENTRY(call)                                                  \
  extern "C" void offload_emulate(const u64* words, u32 block, u32 blocks) { \
    emulated_block = block;                                                   \
    emulated_blocks = blocks;                                                 \
    call;                                                                     \
  }
#define memcpy __builtin_memcpy

static thread_local u32 emulated_block, emulated_blocks;

constexpr u32 WARP = 1;
DEVICE u32 thread_in_block() { return 0; }
DEVICE u32 block_size() { return 1; }
DEVICE u32 block_in_grid() { return emulated_block; }
DEVICE u32 grid_size() { return emulated_blocks; }
DEVICE void sync_block() {}
DEVICE void fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
DEVICE void fence_for_host() { fence(); }
DEVICE u32 lanes_where(bool vote) { return vote; }
DEVICE u32 lanes_here() { return 1; }
DEVICE void sync_lanes(u32) {}
DEVICE u32 multiprocessor() { return emulated_block; }
DEVICE u32 from_lane_above(u32 word, u32) { return word; }
DEVICE u64 from_first_lane(u64 word) { return word; }
DEVICE f32 reciprocal_root(f32 x) { return 1 / __builtin_sqrtf(x); }
DEVICE f64 reciprocal_root(f64 x) { return 1 / __builtin_sqrt(x); }
DEVICE u32 opaque(u32 word) { return word; }

template <class T> T unpack(const u64* words) {
  T value;
  memcpy(&value, words, sizeof value);
  return value;
}

#endif

// C++ may delete a loop that has no effect and never ends. Rust may not.
DEVICE void keep_looping() { asm volatile(""); }

struct Empty {};
template <class T> struct Slice { T* at; u64 len; };
template <class T, u64 N> struct Array { T at[N]; };

template <class T> DEVICE T zeroed() { return T{}; }

// A place that has no bytes, or that lies behind a check which always fails.
template <class T> DEVICE T& nothing() { return *(T*)8; }

template <class To, class From> DEVICE To transmute(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

