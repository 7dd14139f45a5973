// `reproducible`: chunks merged by a fixed tree, and exact sums for a `Tally`.

DEVICE u64 chunk_count(const Launch& launch) {
  return (launch.iterations + launch.batch - 1) / launch.batch;
}

// One row of `len` partial results for each chunk, taken from the launch's scratch.
template <class T> struct Rows {
  T* first;
  u64 len;

  DEVICE Rows(const Launch& launch, u8*& scratch, u64 len) : first((T*)scratch), len(len) {
    scratch += chunk_count(launch) * ((len * sizeof(T) + 7) / 8 * 8);
  }

  DEVICE T* row(u64 chunk) const { return first + chunk * len; }

  template <class... Identity> DEVICE T* start(u64 chunk, const T* totals, Identity... identity) const {
    for (u64 i = 0; i < len; ++i) row(chunk)[i] = starting_value(totals + i, identity...);
    return row(chunk);
  }

  // Leaves the total in row 0. Neighbours merge first, then pairs of them, and so on.
  template <class Merge> DEVICE void merge_rows(const Launch& launch, Merge merge) const {
    for (u64 apart = 1, count = chunk_count(launch); apart < count; apart *= 2) {
      u64 pairs = (count + apart - 1) / (2 * apart);
      for (u64 k = thread_in_block(); k < pairs * len; k += block_size()) {
        T* earlier = row(k / len * 2 * apart) + k % len;
        merge(*earlier, earlier[apart * len]);
      }
      sync_block();
    }
  }

  template <class Op> DEVICE void finish(const Launch& launch, T* totals) const {
    merge_rows(launch, [](T& earlier, T later) { earlier = Op::of(earlier, later); });
    for (u64 i = thread_in_block(); i < len; i += block_size()) totals[i] = Op::of(totals[i], first[i]);
  }
};

template <class Op, class T> DEVICE T own_update(T* cell, T value) {
  T before = *cell;
  *cell = Op::of(before, value);
  return before;
}

template <class At, class Start, class F, class End>
DEVICE void run_chunks(const Launch& launch, Start start, F iterate, End end) {
  for (u64 chunk = thread_in_grid(); chunk < chunk_count(launch); chunk += grid_threads()) {
    start(chunk);
    u64 k = chunk * launch.batch, stop = Min::of(k + launch.batch, launch.iterations);
#pragma unroll 1
    while (k < stop && iterate(At::of(k, launch)) != Failed) ++k;
    end(chunk);
  }
  fence();
}

// As `ExactSum::add` on the host: word 0 flags infinities and NaN, and the rest are one long
// integer that starts at word `skipped` of the full range of an f64.
DEVICE f64 add_exactly(u64* sum, u64 words, u64 skipped, f64 value) {
  u64 bits = bits_of(value), exponent = bits >> 52 & 0x7ff, digits = bits & ~0ull >> 12;
  bool negative = bits >> 63;
  if (exponent == 0x7ff) {
    atomic_update<BitOr>(sum, digits ? 3ull : 1ull << negative);
  } else if (value != 0) {
    u64 position = exponent ? exponent - 1 : 0, shift = position % 64;
    digits |= u64(exponent != 0) << 52;
    u64 part = digits << shift, next = shift ? digits >> (64 - shift) : 0;
    for (u64 word = 1 + position / 64 - skipped; word < words && (part | next); ++word) {
      u64 before = part ? atomic_update<Add>(sum + word, negative ? -part : part) : 0;
      part = next + (negative ? before < part : before + part < before);
      next = 0;
    }
  }
  return 0;
}
