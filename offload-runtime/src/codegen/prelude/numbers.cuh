// Rust's arithmetic. Integers are computed unsigned, where C++ defines overflow.

template <int Bytes> struct Sized;
template <> struct Sized<1> { typedef u8 Bits; typedef u32 Word; };
template <> struct Sized<2> { typedef u16 Bits; typedef u32 Word; };
template <> struct Sized<4> { typedef u32 Bits; typedef u32 Word; };
template <> struct Sized<8> { typedef u64 Bits; typedef u64 Word; };
template <class T> using Bits = typename Sized<sizeof(T)>::Bits;
template <class T> using Word = typename Sized<sizeof(T)>::Word;

template <class A, class B> constexpr bool SAME = false;
template <class A> constexpr bool SAME<A, A> = true;
template <class T> constexpr bool FLOAT = SAME<T, f32> || SAME<T, f64>;
template <class T> constexpr bool SIGNED = T(-1) < T(0);
template <class T> constexpr u32 WIDTH = 8 * sizeof(T);
template <class T> constexpr T GREATEST = T(~0ull >> (64 - WIDTH<T> + SIGNED<T>));
template <class T> constexpr T LEAST = T(~GREATEST<T>);

template <class T> DEVICE u64 bits_of(T value) { return transmute<Bits<T>>(value); }

#ifdef __CUDACC__
#define MATH(name) name
DEVICE u64 rust_high_product(u64 a, u64 b) { return __umul64hi(a, b); }
DEVICE i64 rust_high_product(i64 a, i64 b) { return __mul64hi(a, b); }
DEVICE f32 rust_reciprocal_root(f32 x) { return rsqrtf(x); }
DEVICE f64 rust_reciprocal_root(f64 x) { return rsqrt(x); }
DEVICE u32 ones(u32 x) { return __popc(x); }
DEVICE u32 ones(u64 x) { return __popcll(x); }
DEVICE u32 zeros_before(u32 x) { return __clz(x); }
DEVICE u32 zeros_before(u64 x) { return __clzll(x); }
DEVICE u32 reversed(u32 x) { return __brev(x); }
DEVICE u64 reversed(u64 x) { return __brevll(x); }
#else
#define MATH(name) __builtin_##name
DEVICE u64 rust_high_product(u64 a, u64 b) { return (unsigned __int128)a * b >> 64; }
DEVICE i64 rust_high_product(i64 a, i64 b) { return (__int128)a * b >> 64; }
DEVICE f32 rust_reciprocal_root(f32 x) { return 1 / __builtin_sqrtf(x); }
DEVICE f64 rust_reciprocal_root(f64 x) { return 1 / __builtin_sqrt(x); }
DEVICE u32 ones(u64 x) { return __builtin_popcountll(x); }
template <class T> DEVICE u32 zeros_before(T x) { return (x ? __builtin_clzll(x) : 64) - (64 - WIDTH<T>); }
template <class T> DEVICE T reversed(T x) {
  T result = 0;
  for (u32 bit = 0; bit < WIDTH<T>; ++bit) result = result << 1 | (x >> bit & 1);
  return result;
}
#endif

#define MATH_1(rust, c)                                      \
  DEVICE f32 rust_##rust(f32 x) { return MATH(c##f)(x); } \
  DEVICE f64 rust_##rust(f64 x) { return MATH(c)(x); }
#define MATH_2(rust, c)                                                \
  DEVICE f32 rust_##rust(f32 x, f32 y) { return MATH(c##f)(x, y); } \
  DEVICE f64 rust_##rust(f64 x, f64 y) { return MATH(c)(x, y); }

MATH_1(abs, fabs) MATH_1(sqrt, sqrt) MATH_1(cbrt, cbrt)
MATH_1(floor, floor) MATH_1(ceil, ceil) MATH_1(trunc, trunc)
MATH_1(round, round) MATH_1(round_ties_even, rint)
MATH_1(exp, exp) MATH_1(exp2, exp2) MATH_1(exp_m1, expm1)
MATH_1(ln, log) MATH_1(log2, log2) MATH_1(log10, log10) MATH_1(ln_1p, log1p)
MATH_1(sin, sin) MATH_1(cos, cos) MATH_1(tan, tan)
MATH_1(asin, asin) MATH_1(acos, acos) MATH_1(atan, atan)
MATH_1(sinh, sinh) MATH_1(cosh, cosh) MATH_1(tanh, tanh)
MATH_1(asinh, asinh)
MATH_2(powf, pow) MATH_2(atan2, atan2) MATH_2(hypot, hypot) MATH_2(copysign, copysign)
MATH_2(fmod, fmod)
#ifdef __CUDACC__
MATH_2(fmin, fmin) MATH_2(fmax, fmax)
#else
// The C library's would let a signalling NaN win.
template <class T> DEVICE T rust_fmin(T x, T y) { return y < x || x != x ? y : x; }
template <class T> DEVICE T rust_fmax(T x, T y) { return y > x || x != x ? y : x; }
#endif
DEVICE f32 rust_mul_add(f32 x, f32 y, f32 z) { return MATH(fmaf)(x, y, z); }
DEVICE f64 rust_mul_add(f64 x, f64 y, f64 z) { return MATH(fma)(x, y, z); }

// `std` computes these two from their definitions, far from the C library's results near 1 or -1.
template <class T> DEVICE T rust_acosh(T x) {
  return rust_ln(x + rust_sqrt(x - 1) * rust_sqrt(x + 1));
}
template <class T> DEVICE T rust_atanh(T x) { return rust_ln_1p(2 * x / (1 - x)) / 2; }

template <class T> DEVICE Word<T> word_of(T x) { return Bits<T>(x); }
template <class T> DEVICE u32 rust_count_ones(T x) { return ones(word_of(x)); }
template <class T> DEVICE u32 rust_leading_zeros(T x) {
  return zeros_before(word_of(x)) - (WIDTH<Word<T>> - WIDTH<T>);
}
template <class T> DEVICE u32 rust_trailing_zeros(T x) {
  return rust_count_ones(T(~word_of(x) & (word_of(x) - 1)));
}
template <class T> DEVICE T rust_reverse_bits(T x) {
  return T(reversed(word_of(x)) >> (WIDTH<Word<T>> - WIDTH<T>));
}
template <class T> DEVICE T rust_swap_bytes(T x) {
  Word<T> result = 0;
  for (u32 bit = 0; bit < WIDTH<T>; bit += 8) result = result << 8 | (word_of(x) >> bit & 255);
  return T(result);
}

// `as`: from a float it saturates, and NaN becomes 0.
template <class To, class From> DEVICE To cast(From x) {
  if constexpr (!FLOAT<From> || FLOAT<To>) {
    return To(x);
  } else {
#ifdef __CUDACC__
    // These two instructions already do so.
    if constexpr (SAME<From, f32> && SAME<To, i32>) return __float2int_rz(x);
    if constexpr (SAME<From, f32> && SAME<To, u32>) return __float2uint_rz(x);
#endif
    if (x != x) return 0;
    return x <= From(LEAST<To>) ? LEAST<To> : x >= From(GREATEST<To>) ? GREATEST<To> : To(x);
  }
}

// An H100 computed a 16-bit `-MIN` as 32768. So narrow results are made in 32 bits, behind a barrier
// that keeps the optimiser from choosing a 16-bit instruction.
template <class T> DEVICE T wrapped(Word<T> word) {
#ifdef __CUDACC__
  if constexpr (sizeof(T) < 4) asm("" : "+r"(word));
#endif
  return T(word);
}

// The same number, of which the optimiser knows nothing. It costs no instruction.
template <class T> DEVICE T unrelated(T value) {
#ifdef __CUDACC__
  if constexpr (SAME<T, f32>) asm("" : "+f"(value));
  else if constexpr (SAME<T, f64>) asm("" : "+d"(value));
  else if constexpr (sizeof(T) == 8) asm("" : "+l"(value));
  else {
    u32 word = value;
    asm("" : "+r"(word));
    value = T(word);
  }
#endif
  return value;
}

#define WRAPPING(symbol)                               \
  template <class T> static DEVICE T of(T a, T b) {    \
    if constexpr (FLOAT<T>) return a symbol b;         \
    else return wrapped<T>(Word<T>(a) symbol Word<T>(b)); \
  }

struct Add {
  WRAPPING(+)
  template <class T> static DEVICE bool fits(T a, T b) {
    if constexpr (sizeof(T) < 4) return i32(a) + i32(b) == of(a, b);
    else return (of(a, b) < a) == (b < T(0));
  }
};
struct Sub {
  WRAPPING(-)
  template <class T> static DEVICE bool fits(T a, T b) {
    if constexpr (sizeof(T) < 4) return i32(a) - i32(b) == of(a, b);
    else return (of(a, b) > a) == (b < T(0));
  }
};
struct Mul {
  WRAPPING(*)
  template <class T> static DEVICE bool fits(T a, T b) {
    if constexpr (sizeof(T) == 8) return rust_high_product(a, b) == (of(a, b) < T(0) ? T(-1) : T(0));
    else return u64(a) * u64(b) == u64(of(a, b));
  }
};
struct Div { template <class T> static DEVICE T of(T a, T b) { return a / b; } };
struct Rem {
  template <class T> static DEVICE T of(T a, T b) {
    if constexpr (FLOAT<T>) return rust_fmod(a, b);
    else return a % b;
  }
};
struct BitAnd { template <class T> static DEVICE T of(T a, T b) { return a & b; } };
struct BitOr { template <class T> static DEVICE T of(T a, T b) { return a | b; } };
struct BitXor { template <class T> static DEVICE T of(T a, T b) { return a ^ b; } };
struct Shl {
  template <class T, class N> static DEVICE T of(T a, N n) {
    return T(Word<T>(a) << (u32(n) & (WIDTH<T> - 1)));
  }
};
struct Shr {
  template <class T, class N> static DEVICE T of(T a, N n) { return a >> (u32(n) & (WIDTH<T> - 1)); }
};
struct Min {
  template <class T> static DEVICE T of(T a, T b) {
    if constexpr (FLOAT<T>) return rust_fmin(a, b);
    else return b < a ? b : a;
  }
};
struct Max {
  template <class T> static DEVICE T of(T a, T b) {
    if constexpr (FLOAT<T>) return rust_fmax(a, b);
    else return b < a ? a : b;
  }
};
struct Replace { template <class T> static DEVICE T of(T, T b) { return b; } };
struct Neg {
  template <class T> static DEVICE T of(T a) {
    if constexpr (FLOAT<T>) return -a;
    else return wrapped<T>(Word<T>(0) - Word<T>(a));
  }
};
struct Not {
  template <class T> static DEVICE T of(T a) { return T(~a); }
  static DEVICE bool of(bool a) { return !a; }
};

