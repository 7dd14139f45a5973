// Runs a kernel's blocks, each on one host thread, with its threads as fibres. README.md explains how.

// Only C's headers, as those of C++ would triple the time to build this.
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

typedef unsigned u32;
typedef unsigned long long u64;

// `ucontext` only starts a fibre: to switch with it would take a system call.
#if defined(__clang__) && !defined(__x86_64__)
#include <setjmp.h>
struct Context { jmp_buf saved; };
#define SAVE(context) _setjmp((context).saved)
[[noreturn]] static void resume(Context& context) { _longjmp(context.saved, 1); }
#else
struct Context { void* saved[5]; };
#define SAVE(context) __builtin_setjmp((context).saved)
[[noreturn]] __attribute__((noinline)) static void resume(Context& context) { __builtin_longjmp(context.saved, 1); }
#endif

// `Job` in launch.rs.
struct Job {
  const Entry* entry;
  const u64* words;
  u64 seed;
  u32 blocks, threads;
  u32 claimed, has_failed;
};

namespace {

constexpr u32 MAX_THREADS = 1024, WORKERS = 3;
constexpr int PASSES_AT_A_TIME = 64;
// A block that has waited for others this many times goes to sleep.
constexpr u64 YIELDS = 200;
constexpr u64 SHARED_BYTES = 48 << 10, GUARD_BYTES = 64 << 10, LEAST_STACK_BYTES = 256 << 10;
constexpr unsigned char POISON = 0xA5;

struct Worker;

struct Fibre {
  // Where it takes up a new thread, and where its thread goes on.
  Context idle, paused;
  char* memory;
};

struct Lane : Thread {
  Worker* worker;
  // Null until it starts.
  Fibre* fibre;
  // Null unless it is waiting.
  const Site* site;
  u32 lanes, source;
  u64 value, answer;
};

// Masks of lanes: those that can run, that wait for others of the warp, and that ask who is active.
struct Warp { u32 runnable, waiting, asking; };

#define EACH_LANE(lane, mask) for (u32 rest = mask, lane; rest && (lane = __builtin_ctz(rest), true); rest &= rest - 1)

struct Worker {
  const Job* job;
  Lane lanes[MAX_THREADS];
  Warp warps[MAX_THREADS / LANES];
  // The threads that can run, as a ring.
  unsigned short ring[MAX_THREADS];
  u32 front, queued, unfinished, at_barrier;
  u64 random, stack_bytes;
  Lane* starting;
  Fibre fibres[MAX_THREADS], *idle[MAX_THREADS];
  u32 fibre_count, idle_count;
  alignas(16) unsigned char shared[SHARED_BYTES];
  Context home;
  bool is_out_of_memory;

  u32 next_random() {
    random = random * 6364136223846793005ull + 1442695040888963407ull;
    return random >> 33;
  }

  // Lanes that have met go first, so that one warp gets as far ahead of the others as it can.
  void wake(u32 warp, u32 mask) {
    u32 choice = next_random(), stride = choice | 1, first = choice >> 5;
    warps[warp].runnable |= mask;
    for (u32 n = 0; n < LANES; ++n) {
      u32 lane = (first + n * stride) % LANES;
      if (!(mask >> lane & 1)) continue;
      lanes[warp * LANES + lane].site = nullptr;
      ring[front = (front - 1) % MAX_THREADS] = warp * LANES + lane;
      ++queued;
    }
  }

  void wake_block() {
    u32 count = job->threads / LANES, choice = next_random();
    for (u32 n = 0; n < count; ++n) wake(((choice >> 1) + (choice & 1 ? n : count - n)) % count, ~0u);
  }

  // Those that ask at one statement are active together.
  void answer_askers(u32 warp) {
    Lane* of_warp = lanes + warp * LANES;
    for (u32& asking = warps[warp].asking; asking;) {
      const Site* site = of_warp[__builtin_ctz(asking)].site;
      u32 group = 0;
      EACH_LANE(lane, asking) group |= u32(of_warp[lane].site == site) << lane;
      EACH_LANE(lane, group) of_warp[lane].answer = group;
      asking &= ~group;
      wake(warp, group);
    }
  }

  void stop(const Lane& lane) {
    Warp& warp = warps[lane.index / LANES];
    warp.runnable &= ~(1u << lane.index % LANES);
    if (!warp.runnable && warp.asking) answer_askers(lane.index / LANES);
  }

  void arrive_in_block(const Lane& last) {
    if (++at_barrier < job->threads) return;
    u64 votes = 0;
    for (u32 thread = 0; thread < job->threads; ++thread) {
      if (lanes[thread].site != last.site) return;
      votes |= lanes[thread].value;
    }
    for (u32 thread = 0; thread < job->threads; ++thread) lanes[thread].answer = votes;
    at_barrier = 0;
    wake_block();
  }

  void arrive_in_warp(const Lane& last, Meeting how) {
    u32 warp = last.index / LANES, own = 1u << last.index % LANES, mask = last.lanes, votes = 0;
    Lane* of_warp = lanes + warp * LANES;
    if (((warps[warp].waiting |= own) & mask) != mask || !(mask & own)) return;
    EACH_LANE(lane, mask) {
      if (of_warp[lane].site != last.site || of_warp[lane].lanes != mask) return;
      votes |= u32(of_warp[lane].value & 1) << lane;
    }
    EACH_LANE(lane, mask) {
      u32 source = of_warp[lane].source;
      u64 shuffled = mask >> source & 1 ? of_warp[source].value : POISON * (~0ull / 255);
      of_warp[lane].answer = how == Meeting::Vote ? votes : shuffled;
    }
    warps[warp].waiting &= ~mask;
    wake(warp, mask);
  }

  Lane* take_next() {
    if (!queued) return nullptr;
    Lane* next = lanes + ring[front];
    front = (front + 1) % MAX_THREADS;
    --queued;
    return next;
  }

  [[noreturn]] void switch_to(Lane* lane) {
    if (!lane) resume(home);
    if (lane->fibre) resume(lane->fibre->paused);
    starting = lane;
    if (!idle_count) start_fibre();
    resume(idle[--idle_count]->idle);
  }

  [[noreturn]] void start_fibre();
  bool run_block(u32 block, u32 number);
  void prepare(const Job* next);
  void describe_failure(char* message, u64 room) const;
};

thread_local Worker* starter;

// A thread that never waits costs only a call: the fibre goes straight on to the next new one.
void run_fibre() {
  Worker* volatile own_worker = starter;
  Fibre* volatile own = own_worker->fibres + own_worker->fibre_count - 1;
  SAVE(own->idle);
  Worker* worker = own_worker;
  Lane* lane = worker->starting;
  do {
    lane->fibre = own;
    worker->job->entry->run(lane, worker->job->words);
    --worker->unfinished;
    worker->stop(*lane);
    lane = worker->take_next();
  } while (lane && !lane->fibre);
  worker->idle[worker->idle_count++] = own;
  worker->switch_to(lane);
}

__attribute__((noinline)) void Worker::start_fibre() {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  char* memory = (char*)mmap(nullptr, GUARD_BYTES + stack_bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  is_out_of_memory = memory == MAP_FAILED;
  if (is_out_of_memory) resume(home);
  mprotect(memory, GUARD_BYTES, PROT_NONE);
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = memory + GUARD_BYTES;
  // Staggered, or the tops of all stacks would share a few sets of the cache.
  context.uc_stack.ss_size = stack_bytes - fibre_count % 128 * 320;
  makecontext(&context, run_fibre, 0);
  fibres[fibre_count++].memory = memory;
  starter = this;
  setcontext(&context);
  __builtin_unreachable();
}

__attribute__((noinline)) void switch_away(Lane* from, Lane* to) {
  if (!SAVE(from->fibre->paused)) from->worker->switch_to(to);
}

u64 meet(Thread* thread, Meeting how, const Site* site, u32 lanes, u64 value, u32 source) {
  Lane* lane = static_cast<Lane*>(thread);
  Worker* worker = lane->worker;
  u32 warp = lane->index / LANES, own = 1u << lane->index % LANES;
  if (how == Meeting::Idle) {
    // The block that it is waiting for will never come.
    if (__atomic_load_n(&worker->job->has_failed, __ATOMIC_RELAXED)) resume(worker->home);
    return value < YIELDS ? sched_yield() : usleep(50);
  }
  if (how == Meeting::Pause) {
    lane->passes_left = PASSES_AT_A_TIME;
    worker->ring[(worker->front + worker->queued++) % MAX_THREADS] = lane->index;
    // It may be waiting for one of them.
    worker->answer_askers(warp);
  } else {
    lane->site = site, lane->lanes = lanes, lane->value = value, lane->source = source;
    worker->warps[warp].runnable &= ~own;
    if (how == Meeting::Active) worker->warps[warp].asking |= own;
    else if (how == Meeting::Block) worker->arrive_in_block(*lane);
    else worker->arrive_in_warp(*lane, how);
    if (lane->site) worker->stop(*lane);
  }
  Lane* next = worker->take_next();
  if (next != lane) switch_away(lane, next);
  return lane->answer;
}

void Worker::prepare(const Job* next) {
  job = next;
  // A compiler makes copies of its own of large locals.
  u64 needed = LEAST_STACK_BYTES + 4 * job->entry->private_bytes;
  if (needed > stack_bytes) {
    while (fibre_count) munmap(fibres[--fibre_count].memory, GUARD_BYTES + stack_bytes);
    stack_bytes = 2ull << (63 - __builtin_clzll(needed));
  }
  // A launch that failed has left fibres in the middle of their threads.
  for (idle_count = 0; idle_count < fibre_count; ++idle_count) idle[idle_count] = fibres + idle_count;
  is_out_of_memory = false;
}

// False if its threads could not all finish.
__attribute__((noinline)) bool Worker::run_block(u32 block, u32 number) {
  random = (job->seed << 32) + block;
  u32 noise = next_random();
  for (u32 thread = 0; thread < job->threads; ++thread) {
    Lane& lane = lanes[thread];
    (Thread&)lane = {thread, job->threads, block, job->blocks, number, PASSES_AT_A_TIME, noise + thread * 2654435761u, shared, meet};
    lane.worker = this, lane.fibre = nullptr;
  }
  memset(warps, 0, job->threads / LANES * sizeof(Warp));
  memset(shared, POISON, job->entry->shared_bytes);
  queued = at_barrier = 0, unfinished = job->threads;
  wake_block();
  if (!SAVE(home)) switch_to(take_next());
  return unfinished == 0;
}

void Worker::describe_failure(char* message, u64 room) const {
  if (is_out_of_memory) return (void)snprintf(message, room, "there is no memory for the stacks of %u threads", job->threads);
  const Lane* stuck = lanes;
  while (!stuck->site) ++stuck;
  u32 warp = stuck->index / LANES, there = 0;
  bool is_of_warp = warps[warp].waiting >> stuck->index % LANES & 1;
  for (u32 thread = 0; thread < job->threads; ++thread) {
    there += lanes[thread].site == stuck->site && (!is_of_warp || thread / LANES == warp);
  }
  snprintf(message, room, "only %u of the %u threads of a %s reached a barrier at %s:%d, which is a bug in offload",
           there, is_of_warp ? __builtin_popcount(stuck->lanes) : job->threads, is_of_warp ? "warp" : "block",
           stuck->site->file, stuck->site->line);
}

Worker workers[WORKERS];

}  // namespace

// Runs blocks until none is left. No two host threads have the same `number` at once. If a block fails,
// it writes why and returns false.
extern "C" bool offload_run_blocks(Job* job, u32 number, char* message, u64 room) {
  Worker& worker = workers[number];
  if (job->entry->shared_bytes > SHARED_BYTES) return snprintf(message, room, "a block has too much shared memory"), false;
  worker.prepare(job);
  for (u32 claim; (claim = __atomic_fetch_add(&job->claimed, 1, __ATOMIC_RELAXED)) < job->blocks;) {
    // Backwards, or forwards from a seeded block.
    u32 block = job->seed % 2 ? (claim + job->seed) % job->blocks : job->blocks - 1 - claim;
    if (worker.run_block(block, number)) continue;
    // Only the first block to stop has something to tell.
    if (__atomic_exchange_n(&job->has_failed, 1, __ATOMIC_RELAXED)) break;
    return worker.describe_failure(message, room), false;
  }
  return true;
}
