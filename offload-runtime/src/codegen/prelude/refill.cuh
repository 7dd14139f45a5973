// A lane's progress through a refilled loop.

#define END_STEP(how) do { outcome = how; goto stepped; } while (false)
#define LEAVE_LOOP(how, meeting) do { lane.way_out = how; goto meeting; } while (false)

// The ways out of the loop that are not an `Outcome` start here.
constexpr u32 BROKE = Failed + 1;

template <class At, bool DYNAMIC> struct Lane {
  typedef typename At::Index Index;
  // The passes that a warp's lanes may sit out between them, before the others pause for them.
  static constexpr i32 PATIENCE = 48;

  const Launch& launch;
  bool& resuming;
  Index next = DYNAMIC ? 0 : thread_in_grid(), end = DYNAMIC ? 0 : launch.iterations;
  bool working = true;
  u32 working_lanes, company, way_out;
  i32 patience;

  DEVICE Lane(const Launch& launch, bool& resuming) : launch(launch), resuming(resuming) {}

  // The vote makes the warp converge before each step.
  DEVICE bool warp_has_work() { return working_lanes = ones(lanes_where(working)); }

  // Begins an iteration unless one is under way. False if none is left.
  template <class Begin> DEVICE bool refill(Begin begin) {
    resuming = opaque(resuming);
    patience = PATIENCE;
    if (working && !resuming) {
      if (DYNAMIC && next == end) {
        // Single iterations near the end, so that no lane is left with a whole batch to do.
        if (end + 4 * launch.batch * grid_threads() < launch.iterations) claim(launch.batch);
        else claim(1);
      }
      working = next < end;
      begin(At::of(next, launch));
      next += DYNAMIC ? 1 : grid_threads();
    }
    return working;
  }

  DEVICE void claim(u64 count) {
    u64 first = atomic_update<Add>(&launch.control->next_iteration, count);
    next = Min::of(first, launch.iterations);
    end = Min::of(first + count, launch.iterations);
  }

  DEVICE void enter_loop() {
    company = lanes_here();
    way_out = Yielded;
  }

  // Only speed depends on which lanes are here together. On emu, a lane pauses for show.
  DEVICE bool stays_in_loop() {
    patience -= WARP == 1 ? 20 : working_lanes - ones(lanes_here());
    return patience > 0;
  }

  // A lane that comes back to the loop in this step yields at once, and so rejoins the others.
  DEVICE u32 meet() {
    sync_lanes(company);
    patience = 0;
    return opaque(way_out);
  }

  DEVICE void end_step(Outcome outcome) {
    resuming = outcome == Yielded;
    working = outcome != Failed;
  }
};

