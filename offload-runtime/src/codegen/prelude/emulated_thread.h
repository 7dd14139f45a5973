// What a kernel on `emu` knows of the code that runs its threads.

#ifndef __CUDACC__

// Why a thread hands control to the others of its block. `Idle` hands it to other blocks.
enum class Meeting { Pause, Block, Lanes, Vote, Active, Shuffle, Idle };

// A statement at which threads meet.
struct Site { const char* file; int line; };

struct Thread {
  unsigned index, block_size, block, blocks, multiprocessor;
  // The passes of loops that it may yet make before it pauses.
  int passes_left;
  unsigned noise;
  unsigned char* shared;
  // Returns once the meeting is complete. `source` is the lane whose `value` a shuffle yields.
  unsigned long long (*meet)(Thread*, Meeting, const Site*, unsigned lanes, unsigned long long value,
                             unsigned source);
};

struct Entry {
  void (*run)(Thread*, const unsigned long long* words);
  unsigned long long shared_bytes, private_bytes;
};

constexpr unsigned LANES = 32;

#endif
