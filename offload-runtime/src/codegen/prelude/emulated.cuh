// Threads, warps and blocks on `emu`, where each function gets its thread as a first argument.

#ifndef __CUDACC__

#define CALLED static __attribute__((noinline))
#define KERNEL(...) static inline void
#define PARAMETER(type) const type& __restrict__
#define SHARED(name, offset, ...) __VA_ARGS__& name = *(__VA_ARGS__*)(emu->shared + offset)
#define TABLE static const
#define THREAD Thread* emu,
#define THIS_THREAD emu,
#define EMULATED_ENTRY(kernel, shared_bytes, private_bytes, ...)                            \
  static void kernel##_thread(Thread* emu, const u64* words) { kernel(emu, __VA_ARGS__); } \
  extern "C" const Entry kernel##_entry = {kernel##_thread, shared_bytes, private_bytes};

#define thread_in_block() emu->index
#define block_size() emu->block_size
#define block_in_grid() emu->block
#define grid_size() emu->blocks
#define multiprocessor() emu->multiprocessor

#define HERE ({ static const Site site = {__FILE__, __LINE__}; &site; })
#define MEET(how, lanes, value, source) emu->meet(emu, Meeting::how, HERE, lanes, value, source)

#define sync_block() MEET(Block, 0, 0, 0)
#define any_in_block(vote) bool(MEET(Block, 0, vote, 0))
#define sync_lanes(lanes) MEET(Lanes, lanes, 0, 0)
DEVICE void fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
DEVICE void fence_for_host() { fence(); }

#define arrive(count, amount, goal) arrive_and_wait(emu, count, amount, goal)
DEVICE u64 arrive_and_wait(Thread* emu, u64* count, u64 amount, u64 goal) {
  u64 seen = __atomic_add_fetch(count, amount, __ATOMIC_SEQ_CST);
  for (u64 tries = 0; seen < goal; seen = __atomic_load_n(count, __ATOMIC_ACQUIRE)) emu->meet(emu, Meeting::Idle, 0, 0, tries++, 0);
  return seen;
}

#define lanes_where(lanes, vote) u32(MEET(Vote, lanes, vote, 0))
#define lanes_here() u32(MEET(Active, 0, 0, 0))
// To count them would take a switch for each lane and pass. A few seem to be away, at random.
#define count_lanes_here() (LANES - ((emu->noise = emu->noise * 1664525 + 1013904223) >> 30))
#define from_lane(lanes, value, lane) shuffled(emu, HERE, lanes, value, (lane) % LANES)
#define from_lane_above(lanes, value, distance) shuffled(emu, HERE, lanes, value, emu->index % LANES + (distance))

template <class T> DEVICE T shuffled(Thread* emu, const Site* site, u32 lanes, T value, u32 source) {
  u64 word = 0;
  memcpy(&word, &value, sizeof value);
  return transmute<T>(emu->meet(emu, Meeting::Shuffle, site, lanes, word, source < LANES ? source : emu->index % LANES));
}

DEVICE u32 pinned(u32 word) { return word; }
DEVICE u32 remade(u32 word) { return word; }

// So that a thread can wait in a loop for another, and neighbours go through memory together.
#define share_time() (void)(UNLIKELY(--emu->passes_left < 0) && emu->meet(emu, Meeting::Pause, 0, 0, 0, 0))
#define keep_looping() share_time()
// To the block's other threads, and then to other blocks.
#define give_way() (emu->meet(emu, Meeting::Pause, 0, 0, 0, 0), emu->meet(emu, Meeting::Idle, 0, 0, 0, 0))

#endif
