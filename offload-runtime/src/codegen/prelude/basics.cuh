// Rust's types.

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

#define UNLIKELY(condition) __builtin_expect(condition, 0)

#ifdef __CUDACC__
#define DEVICE __device__ __forceinline__
#else
#define DEVICE inline
#define memcpy __builtin_memcpy
#endif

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
