// How iterations reach threads, and how a fault is reported.

// Device memory that is all zero between launches, followed by each block's partial result.
struct Control { u64 next_iteration; u32 finished_blocks; u32 unused[13]; };

// `kernel` is 0 until a fault is recorded.
struct Fault { u64 kernel, site, values[4]; };

// Host memory, followed by the result of the reductions.
struct Mailbox { Fault fault; u64 reported, unused; };

struct Launch {
  u64 iterations;
  u64 counts[4];
  u64 reciprocals[4];
  u64 batch;
  u64 kernel;
  // Lanes are numbered as if the innermost loop had `row` iterations, and began `lead` early.
  u64 row, lead;
  Control* control;
  u32* fault_claimed;
  Mailbox* mailbox;
};

enum Outcome { Done, Yielded, Failed };

// A trap would poison the context, so a thread that fails takes no more work and leaves normally.
DEVICE Outcome fail(const Launch& launch, u64 site, u64 a = 0, u64 b = 0, u64 c = 0, u64 d = 0) {
  if (atomic_update<Replace>(launch.fault_claimed, 1u) == 0) {
    launch.mailbox->fault = Fault{launch.kernel, site, {a, b, c, d}};
  }
  return Failed;
}

DEVICE u64 thread_in_grid() { return u64(block_in_grid()) * block_size() + thread_in_block(); }
DEVICE u64 grid_threads() { return u64(grid_size()) * block_size(); }

template <class T> DEVICE Slice<T> own_row(Slice<T> first) {
  return {first.at + thread_in_grid() * first.len, first.len};
}

// Takes the innermost counter off a flat index; in 32 bits, by multiplying.
DEVICE u64 split(u64& rest, u64 count, u64) {
  u64 counter = rest % count;
  rest /= count;
  return counter;
}
DEVICE u32 split(u32& rest, u32 count, u64 reciprocal) {
  u32 outer = count == 1 ? rest : u32(high_product(reciprocal, u64(rest)));
  u32 counter = rest - outer * count;
  rest = outer;
  return counter;
}

// An iteration: its place in serial order, and the counter of each collapsed loop.
template <class I, int N> struct Position {
  typedef I Index;
  static constexpr int LAST = N - 1;
  Index iteration, counters[N];

  static DEVICE Position of(Index flat, const Launch& launch) {
    Position at{flat};
#pragma unroll
    for (int axis = LAST; axis > 0; --axis) {
      Index count = axis == LAST ? launch.row : launch.counts[axis];
      at.counters[axis] = split(flat, count, launch.reciprocals[axis]);
    }
    at.counters[0] = flat;
    return at;
  }

  DEVICE Position in_layer(Index layer, const Launch& launch) const {
    Position at = *this;
    at.iteration = at.counters[0] = layer;
#pragma unroll
    for (int axis = 1; axis < N; ++axis) {
      at.iteration = at.iteration * Index(launch.counts[axis]) + counters[axis];
    }
    return at;
  }
};

template <class At, class F> DEVICE void run_static(const Launch& launch, F iterate) {
  typedef typename At::Index Index;
#pragma unroll 1
  for (Index k = thread_in_grid(); k < Index(launch.iterations); k += Index(grid_threads())) {
    if (iterate(At::of(k, launch)) == Failed) return;
  }
}

constexpr int SHARED_UNROLL = 8;

// A block takes tiles of PARTS iterations a thread. Those before the first whole line go singly.
template <class At, int PARTS, bool IN_RUNS, class Together, class F>
DEVICE void run_tiles(const Launch& launch, Together together, F iterate) {
  typedef typename At::Index Index;
  Index count = launch.iterations, tile = block_size() * PARTS, step = IN_RUNS ? 1 : block_size();
  Index head = Min::of(Index(0 - launch.lead) % 32, count);
  Index k = head + Index(block_in_grid()) * tile + thread_in_block() * (IN_RUNS ? PARTS : 1);
#pragma unroll 1
  for (; k + (PARTS - 1) * step < count; k += Index(grid_size()) * tile) {
    At at[PARTS];
#pragma unroll
    for (int part = 0; part < PARTS; ++part) at[part] = At::of(k + part * step, launch);
    if (together(at) == Failed) return;
  }
  Index early = block_in_grid() == 0 ? thread_in_block() : head;
#pragma unroll 1
  while (k < count || early < head) {
    Index single = k < count ? k : early;
    if (k < count) k += step;
    else early += block_size();
    if (iterate(At::of(single, launch)) == Failed) return;
  }
}

// A thread takes strips of PARTS iterations along the outermost axis.
template <class At, int PARTS, class Together, class F>
DEVICE void run_strips(const Launch& launch, Together together, F iterate) {
  typedef typename At::Index Index;
  Index layers = launch.counts[0], strips = (layers + PARTS - 1) / PARTS * Index(launch.row);
#pragma unroll
  for (int axis = 1; axis < At::LAST; ++axis) strips *= Index(launch.counts[axis]);
#pragma unroll 1
  for (Index strip = thread_in_grid(); strip < strips; strip += Index(grid_threads())) {
    At first = At::of(strip, launch), at[PARTS];
    Index layer = first.counters[0] * PARTS;
    if ((first.counters[At::LAST] -= Index(launch.lead)) >= Index(launch.counts[At::LAST])) continue;
    if (layer + PARTS <= layers) {
#pragma unroll
      for (int part = 0; part < PARTS; ++part) at[part] = first.in_layer(layer + part, launch);
      if (together(at) == Failed) return;
    } else {
#pragma unroll 1
      for (; layer < layers; ++layer) {
        if (iterate(first.in_layer(layer, launch)) == Failed) return;
      }
    }
  }
}

template <class At, class F> DEVICE void run_dynamic(const Launch& launch, F iterate) {
  u32 lane = thread_in_block() % WARP;
  for (bool failed = false; !lanes_where(failed);) {
    u64 first = 0;
    if (lane == 0) first = atomic_update<Add>(&launch.control->next_iteration, launch.batch * WARP);
    first = from_first_lane(first);
    if (first >= launch.iterations) return;
    u64 end = Min::of(first + launch.batch * WARP, launch.iterations);
#pragma unroll 1
    for (u64 k = first + lane; k < end && !failed; k += WARP) {
      failed = iterate(At::of(k, launch)) == Failed;
    }
  }
}

// True in the block that finishes last, which also clears the control words for the next launch.
DEVICE bool is_last_block(const Launch& launch) {
  SHARED bool last;
  sync_block();
  if (thread_in_block() == 0) {
    fence();
    last = atomic_update<Add>(&launch.control->finished_blocks, 1u) == grid_size() - 1;
    if (last) *launch.control = Control{};
    fence();
  }
  sync_block();
  return last;
}

