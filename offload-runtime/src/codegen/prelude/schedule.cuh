// How iterations reach threads, and how a fault is reported.

// Device memory that is all zero between launches, followed by each block's partial result.
struct Control { u64 next_iteration; u32 finished_blocks; u32 unused[13]; };

// Host memory. `kernel` is 0 until a fault is recorded.
struct Fault { u64 kernel, site, values[4]; };

struct Launch {
  u64 iterations;
  u64 counts[4];
  u64 reciprocals[4];
  u64 batch;
  u64 kernel;
  Control* control;
  u32* fault_claimed;
  Fault* fault;
  void* result;
};

enum Outcome { Done, Yielded, Failed };

// A trap would poison the context, so a thread that fails takes no more work and leaves normally.
DEVICE Outcome fail(const Launch& launch, u64 site, u64 a = 0, u64 b = 0, u64 c = 0, u64 d = 0) {
  if (atomic_update<Replace>(launch.fault_claimed, 1u) == 0) {
    *launch.fault = Fault{launch.kernel, site, {a, b, c, d}};
  }
  return Failed;
}

DEVICE u64 thread_in_grid() { return u64(block_in_grid()) * block_size() + thread_in_block(); }
DEVICE u64 grid_threads() { return u64(grid_size()) * block_size(); }

// Which copy of a `Tally` this thread adds to.
DEVICE u64 rust_replica(u64 mask) { return thread_in_block() + block_in_grid() & u32(mask); }

template <class T> DEVICE Slice<T> own_row(Slice<T> first) {
  return {first.at + thread_in_grid() * first.len, first.len};
}

// Takes the innermost counter off a flat index; in 32 bits, by multiplying.
DEVICE u64 split(u64& rest, const Launch& launch, int axis) {
  u64 counter = rest % launch.counts[axis];
  rest /= launch.counts[axis];
  return counter;
}
DEVICE u32 split(u32& rest, const Launch& launch, int axis) {
  u32 count = launch.counts[axis];
  u32 outer = count == 1 ? rest : u32(high_product(launch.reciprocals[axis], u64(rest)));
  u32 counter = rest - outer * count;
  rest = outer;
  return counter;
}

template <class Index, class F> DEVICE void run_static(const Launch& launch, F iterate) {
#pragma unroll 1
  for (Index k = thread_in_grid(); k < Index(launch.iterations); k += Index(grid_threads())) {
    if (iterate(k) == Failed) return;
  }
}

// A block takes tiles of PARTS iterations a thread, whose first loads are in flight together.
template <class Index, int PARTS, class Load, class F>
DEVICE void run_tiles(const Launch& launch, Load load, F iterate) {
  Index count = launch.iterations, tile = block_size() * PARTS;
  Index k = Index(block_in_grid()) * tile + thread_in_block();
#pragma unroll 1
  for (; k + (PARTS - 1) * block_size() < count; k += Index(grid_size()) * tile) {
    decltype(load(k)) early[PARTS];
#pragma unroll
    for (int part = 0; part < PARTS; ++part) early[part] = load(k + part * block_size());
#pragma unroll
    for (int part = 0; part < PARTS; ++part) {
      if (iterate(k + part * block_size(), early[part]) == Failed) return;
    }
  }
#pragma unroll 1
  for (; k < count; k += block_size()) {
    if (iterate(k, load(k)) == Failed) return;
  }
}

template <class Index, class F> DEVICE void run_dynamic(const Launch& launch, F iterate) {
  u32 lane = thread_in_block() % WARP;
  for (bool failed = false; !any_lane(failed);) {
    u64 first = 0;
    if (lane == 0) first = atomic_update<Add>(&launch.control->next_iteration, launch.batch * WARP);
    first = from_first_lane(first);
    if (first >= launch.iterations) return;
    u64 end = Min::of(first + launch.batch * WARP, launch.iterations);
#pragma unroll 1
    for (u64 k = first + lane; k < end && !failed; k += WARP) failed = iterate(Index(k)) == Failed;
  }
}

#define END_STEP(how) do { outcome = how; goto stepped; } while (false)

// A lane's progress through a refilled loop.
template <class Index, bool DYNAMIC> struct Lane {
  const Launch& launch;
  bool& resuming;
  Index next = DYNAMIC ? 0 : thread_in_grid(), end = DYNAMIC ? 0 : launch.iterations;
  bool working = true;

  DEVICE Lane(const Launch& launch, bool& resuming) : launch(launch), resuming(resuming) {}

  // The vote makes the warp converge before each step.
  DEVICE bool warp_has_work() { return any_lane(working); }

  // Begins an iteration unless one is under way. False if none is left.
  template <class Begin> DEVICE bool refill(Begin begin) {
    resuming = opaque(resuming);
    if (working && !resuming) {
      if (DYNAMIC && next == end) {
        u64 first = atomic_update<Add>(&launch.control->next_iteration, launch.batch);
        next = Min::of(first, launch.iterations);
        end = Min::of(first + launch.batch, launch.iterations);
      }
      working = next < end;
      begin(next);
      next += DYNAMIC ? 1 : grid_threads();
    }
    return working;
  }

  DEVICE void end_step(Outcome outcome) {
    resuming = outcome == Yielded;
    working = outcome != Failed;
  }
};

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

