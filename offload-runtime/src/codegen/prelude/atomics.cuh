// Relaxed atomics on every scalar type. Each returns the value that was there before.

#ifdef __CUDACC__

template <class T> DEVICE T atomic_load(const T* cell) { return *(const volatile T*)cell; }
template <class T> DEVICE T atomic_store(T* cell, T value) {
  *(volatile T*)cell = value;
  return value;
}

template <class T> DEVICE T atomic_compare_exchange(T* cell, T expected, T value) {
  if constexpr (sizeof(T) >= 4) {
    typedef Bits<T> B;
    return transmute<T>(atomicCAS((B*)cell, transmute<B>(expected), transmute<B>(value)));
  } else {
    // Through the word around it; allocations are padded for this.
    u32* word = (u32*)((u8*)cell - (u64(cell) & 3));
    u32 shift = 8 * (u64(cell) & 3), mask = u32(GREATEST<Bits<T>>) << shift;
    for (u32 seen = atomic_load(word);;) {
      Bits<T> before = seen >> shift;
      if (before != bits_of(expected)) return transmute<T>(before);
      u32 found = atomicCAS(word, seen, (seen & ~mask) | u32(bits_of(value)) << shift);
      if (found == seen) return expected;
      seen = found;
    }
  }
}

#else

template <class T> DEVICE T atomic_load(const T* cell) {
  return transmute<T>(__atomic_load_n((const Bits<T>*)cell, __ATOMIC_RELAXED));
}
template <class T> DEVICE T atomic_store(T* cell, T value) {
  __atomic_store_n((Bits<T>*)cell, transmute<Bits<T>>(value), __ATOMIC_RELAXED);
  return value;
}
template <class T> DEVICE T atomic_compare_exchange(T* cell, T expected, T value) {
  __atomic_compare_exchange(cell, &expected, &value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}

#endif

// A GPU's atomic addition of `f32` takes subnormal numbers for 0. With a term of at least 2^-101 that
// cannot show: a subnormal total is rounded away, and no sum is subnormal.
template <class T> DEVICE bool adds_natively(T term) {
  if constexpr (SAME<T, f32> && !FAST_MATH) return !UNLIKELY(rust_abs(term) < 0x1p-101f);
  else return true;
}

template <class Op, class T> DEVICE T atomic_update(T* cell, T value) {
#ifdef __CUDACC__
  if constexpr (FLOAT<T> && SAME<Op, Add>) {
    if (adds_natively(value)) return atomicAdd(cell, value);
  }
  // In a loop, a swap would wait for as long as other threads keep adding to its cell.
  if constexpr (SAME<Op, Replace> && sizeof(T) >= 4) {
    return transmute<T>(atomicExch((Bits<T>*)cell, transmute<Bits<T>>(value)));
  }
  if constexpr (!FLOAT<T> && sizeof(T) >= 4) {
    typedef Bits<T> B;
    if constexpr (SAME<Op, Add>) return atomicAdd((B*)cell, B(value));
    if constexpr (SAME<Op, Sub>) return atomicAdd((B*)cell, B(0) - B(value));
    if constexpr (SAME<Op, BitAnd>) return atomicAnd((B*)cell, B(value));
    if constexpr (SAME<Op, BitOr>) return atomicOr((B*)cell, B(value));
    if constexpr (SAME<Op, BitXor>) return atomicXor((B*)cell, B(value));
    if constexpr (SAME<Op, Min>) return atomicMin(cell, value);
    if constexpr (SAME<Op, Max>) return atomicMax(cell, value);
  }
#endif
  for (T seen = atomic_load(cell);;) {
    T wanted = Op::of(seen, value);
    if (bits_of(wanted) == bits_of(seen)) return seen;
    T found = atomic_compare_exchange(cell, seen, wanted);
    if (bits_of(found) == bits_of(seen)) return seen;
    seen = found;
  }
}

template <class T> DEVICE void atomic_add_and_forget(T* cell, T value) {
#ifdef __CUDACC__
#define RED(type, kind, bits) \
  asm volatile("red.global.add." type " [%0], %1;" ::"l"(__cvta_generic_to_global(cell)), kind(bits))
  if (!adds_natively(value)) atomic_update<Add>(cell, value);
  else if constexpr (SAME<T, f32>) RED("f32", "f", value);
  else if constexpr (SAME<T, f64>) RED("f64", "d", value);
  else if constexpr (sizeof(T) == 4) RED("u32", "r", u32(value));
  else if constexpr (sizeof(T) == 8) RED("u64", "l", u64(value));
  else
#endif
  atomic_update<Add>(cell, value);
}

