// How threads' partial results are combined.

template <class T> struct Words { u32 at[(sizeof(T) + 3) / 4]; };

template <class T> DEVICE Words<T> words_of(const T& value) {
  Words<T> words{};
  memcpy(&words, &value, sizeof value);
  return words;
}

// Leaves in lane 0 the merge of the first `lanes` lanes, by a fixed tree.
template <class T, class Merge> DEVICE void reduce_warp(u32 lanes, T& state, T& other, Merge merge) {
  for (u32 distance = WARP / 2; distance > 0; distance /= 2) {
    Words<T> words = words_of(state);
    for (u32& word : words.at) word = from_lane_above(word, distance);
    memcpy(&other, &words, sizeof other);
    u32 lane = thread_in_block() % WARP;
    if (lane < distance && lane + distance < lanes) merge();
  }
}

// Leaves in thread 0 the merge of the first `threads` threads.
template <class T, class Merge> DEVICE void reduce_block(u32 threads, T& state, T& other, Merge merge) {
  SHARED u32 of_warp[32];
  u32 warp = thread_in_block() / WARP, warps = (threads + WARP - 1) / WARP;
  reduce_warp(warp < warps ? threads - warp * WARP : 0, state, other, merge);
  // A word at a time, so that a state of any size fits.
  Words<T> words = words_of(state);
  for (u32& word : words.at) {
    if (thread_in_block() % WARP == 0) of_warp[warp] = word;
    sync_block();
    if (thread_in_block() < warps) word = of_warp[thread_in_block()];
    sync_block();
  }
  memcpy(&state, &words, sizeof state);
  if (warp == 0) reduce_warp(warps, state, other, merge);
}

template <class T, class Finish> DEVICE void report(const Launch& launch, T& state, Finish finish) {
  if (thread_in_block() == 0) {
    finish();
    *(T*)(launch.mailbox + 1) = state;
    fence_for_host();
    atomic_store(&launch.mailbox->reported, 1ull);
  }
}

// No step depends on timing, so under a static schedule the bits are the same on every run.
template <class T, class Merge, class Finish>
DEVICE void reduce_grid(const Launch& launch, T& state, T& other, Merge merge, Finish finish) {
  Words<T>* of_block = (Words<T>*)(launch.control + 1);
  reduce_block(block_size(), state, other, merge);
  if (grid_size() > 1 && thread_in_block() == 0) of_block[block_in_grid()] = words_of(state);
  if (!is_last_block(launch)) return;
  if (grid_size() > 1) {
    for (u32 block = thread_in_block(); block < grid_size(); block += block_size()) {
      Words<T> words;
      for (u32 i = 0; i < sizeof words / 4; ++i) words.at[i] = atomic_load(of_block[block].at + i);
      memcpy(&other, &words, sizeof other);
      if (block == thread_in_block()) state = other;
      else merge();
    }
    reduce_block(Min::of(block_size(), grid_size()), state, other, merge);
  }
  report(launch, state, finish);
}

// An operator without an identity here is idempotent, so its cells start from the totals so far.
template <class T> DEVICE T starting_value(const T* total) { return atomic_load(total); }
template <class T> DEVICE T starting_value(const T*, T identity) { return identity; }

template <class T, class... Identity>
DEVICE void gather_begin(T* gathered, const T* cells, u64 len, Identity... identity) {
  for (u32 i = thread_in_block(); i < len; i += block_size()) {
    gathered[i] = starting_value(cells + i, identity...);
  }
  sync_block();
}

template <class Op, class T, class... Identity>
DEVICE void gather_end(const T* gathered, T* cells, u64 len, Identity... identity) {
  sync_block();
  for (u32 i = thread_in_block(); i < len; i += block_size()) {
    if ((true && ... && (bits_of(gathered[i]) != bits_of(identity)))) {
      atomic_update<Op>(cells + i, gathered[i]);
    }
  }
}

