//! How a leader lends a job to its helpers. `README.md` has the states and the proof.
//!
//! The model test compiles this file again over `loom`'s atomics, so it reads no clock and starts no
//! thread: its callers do both.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use super::atomic::{AtomicBool, AtomicPtr, AtomicU64, fence};

/// What to do for each seat.
pub type Job<'a> = &'a (dyn Fn(usize) + Sync);

#[derive(Default)]
struct Seat {
    /// A helper has been called, and has not left.
    is_taken: CachePadded<AtomicBool>,
    /// The numbers of the last jobs whose part for this seat was begun, and ended.
    begun: AtomicU64,
    ended: AtomicU64,
}

impl Seat {
    /// True once for each job: for the seat's helper, or for the leader if that comes first.
    fn begin(&self, job: u64) -> bool {
        self.begun.load(Relaxed) < job && self.begun.fetch_max(job, Relaxed) < job
    }

    /// True for one of those who find it vacant.
    fn take(&self) -> bool {
        !self.is_taken.load(Relaxed) && !self.is_taken.swap(true, Relaxed)
    }
}

#[derive(Default)]
struct Post {
    job: AtomicPtr<Job<'static>>,
    number: AtomicU64,
}

struct Board {
    /// The leader's own seat, which is number 0, is not among them.
    seats: Box<[Seat]>,
    latest: CachePadded<Post>,
}

/// The right to post jobs.
pub struct Leader(Arc<Board>);

/// The right to watch for one seat's parts.
pub struct Helper {
    board: Arc<Board>,
    seat: usize,
}

/// When a helper should give its thread back.
pub trait Patience {
    /// Asked after each part.
    fn goes_on(&mut self) -> bool;
    /// Waits a moment for the next job, or returns false.
    fn waits(&mut self) -> bool;
}

impl Leader {
    pub fn new(seats: usize) -> Leader {
        let seats = (1..seats).map(|_| Seat::default()).collect();
        Leader(Arc::new(Board { seats, latest: CachePadded::default() }))
    }

    /// Runs `job` once for each seat below `wanted`, and then passes on a panic of any of them.
    /// `call` may run its helper on any thread, at any time, or never.
    pub fn run(
        &mut self,
        wanted: usize,
        job: Job,
        mut call: impl FnMut(Helper),
        mut wait: impl FnMut(),
    ) {
        let Board { seats, latest } = &*self.0;
        assert!(wanted <= seats.len() + 1, "the crew is too small");
        let panic = Mutex::new(None);
        let attempt = |work: &mut dyn FnMut()| {
            if let Err(payload) = catch_unwind(AssertUnwindSafe(work)) {
                // Dropping a payload could panic in turn.
                std::mem::forget(panic.lock().replace(payload));
            }
        };
        let part = |seat: usize| {
            if seat < wanted {
                attempt(&mut || job(seat));
            }
        };
        let part: Job = &part;

        latest.job.store((&raw const part).cast_mut().cast(), Relaxed);
        let number = latest.number.load(Relaxed) + 1;
        latest.number.store(number, Release);
        fence(SeqCst);
        for seat in (1..wanted).filter(|seat| seats[seat - 1].take()) {
            attempt(&mut || call(Helper { board: self.0.clone(), seat }));
        }
        part(0);
        for (seat, state) in (1..).zip(seats).filter(|(_, state)| state.begin(number)) {
            part(seat);
            state.ended.store(number, Relaxed);
        }
        for seat in seats {
            while seat.ended.load(Acquire) != number {
                wait();
            }
        }
        if let Some(payload) = panic.into_inner() {
            resume_unwind(payload);
        }
    }
}

impl Helper {
    pub fn serve(self, mut patience: impl Patience) {
        let (seat, latest) = (&self.board.seats[self.seat - 1], &self.board.latest);
        let mut seen = 0;
        loop {
            let number = latest.number.load(Acquire);
            if number != seen {
                seen = number;
                if seat.begin(number) {
                    // SAFETY: this thread has begun the seat's part, so the leader stays in `run`,
                    // where the job lives, and posts no other until the store to `ended` below.
                    let part = unsafe { *latest.job.load(Relaxed) };
                    part(self.seat);
                    let goes_on = patience.goes_on();
                    if !goes_on {
                        seat.is_taken.store(false, Relaxed);
                    }
                    seat.ended.store(number, Release);
                    if !goes_on {
                        return;
                    }
                }
            } else if !patience.waits() {
                seat.is_taken.store(false, Relaxed);
                fence(SeqCst);
                // The leader of a newer job may have seen the seat taken, and called no one.
                if latest.number.load(Relaxed) == seen || !seat.take() {
                    return;
                }
            }
        }
    }
}
