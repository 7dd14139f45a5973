//! The threads that run a loop: its caller, and any of rayon's workers that are free to help.
//! `README.md` explains the design.

mod handshake;
#[cfg(test)]
mod model;

use std::cell::Cell;
use std::sync::atomic;
use std::time::{Duration, Instant};

use handshake::{Helper, Job, Leader, Patience};

/// How long a helper watches for another loop.
const LINGER: Duration = Duration::from_micros(200);
/// After this long it takes no further loop, so that the pool's other jobs get their turn.
const TENURE: Duration = Duration::from_millis(50);

/// The threads of the pool that the caller is in, or else of the global pool.
pub fn size() -> usize {
    rayon::current_num_threads()
}

struct Clock {
    arrived: Instant,
    idle_since: Instant,
}

impl Patience for Clock {
    fn goes_on(&mut self) -> bool {
        self.idle_since = Instant::now();
        self.idle_since - self.arrived < TENURE
    }

    fn waits(&mut self) -> bool {
        std::hint::spin_loop();
        self.idle_since.elapsed() < LINGER
    }
}

/// For a helper that the leader's own thread has picked up: no job can come while it stays.
struct Hurry;

impl Patience for Hurry {
    fn goes_on(&mut self) -> bool {
        false
    }

    fn waits(&mut self) -> bool {
        false
    }
}

fn call(helper: Helper) {
    let leader = rayon::current_thread_index();
    rayon::spawn(move || match Instant::now() {
        _ if rayon::current_thread_index() == leader => helper.serve(Hurry),
        now => helper.serve(Clock { arrived: now, idle_since: now }),
    });
}

/// Runs `job` once for each of `seats`, which are at most [`size`].
pub fn run(seats: usize, job: Job) {
    // A thread never changes its pool, so each keeps a crew of its own.
    thread_local!(static CREW: Cell<Option<Leader>> = const { Cell::new(None) });
    let mut leader =
        CREW.try_with(Cell::take).unwrap_or(None).unwrap_or_else(|| Leader::new(size()));
    let mut since = None;
    let wait = || match since.get_or_insert_with(Instant::now).elapsed() {
        waited if waited < LINGER => std::hint::spin_loop(),
        waited if waited < 50 * LINGER => std::thread::yield_now(),
        _ => std::thread::sleep(LINGER),
    };
    leader.run(seats, job, call, wait);
    // A thread that is ending has nowhere to keep it.
    let _ = CREW.try_with(|crew| crew.set(Some(leader)));
}

/// As [`run`], on new threads with stacks of this many bytes.
pub fn run_on_large_stacks(bytes: usize, seats: usize, job: Job) {
    std::thread::scope(|scope| {
        let start = |seat| {
            let thread = std::thread::Builder::new().stack_size(bytes);
            thread.spawn_scoped(scope, move || job(seat)).unwrap_or_else(|error| {
                panic!("cannot start a thread with the {bytes} bytes of stack that the loop needs: {error}")
            })
        };
        let outcomes =
            Vec::from_iter((0..seats).map(start)).into_iter().map(|thread| thread.join());
        if let Some(payload) = outcomes.filter_map(Result::err).last() {
            std::panic::resume_unwind(payload);
        }
    });
}
