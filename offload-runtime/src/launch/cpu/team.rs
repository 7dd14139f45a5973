//! Shares tasks between the calling thread and rayon's workers.
//!
//! Waking a sleeping worker takes tens of microseconds, which is longer than many loops. So the
//! caller works too, never waits for a worker that has not begun, and workers linger for a moment
//! after a loop in case another follows. Each thread starts with the task of its own number, which
//! keeps a time loop's data in the same caches from step to step.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rayon::prelude::*;

const LINGER: Duration = Duration::from_micros(200);

/// Keeps an atomic from sharing a cache line.
#[derive(Default)]
#[repr(align(128))]
struct Alone<T>(T);

struct Job<'a> {
    run: &'a (dyn Fn(usize) + Sync),
    taken: Vec<Alone<AtomicBool>>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Job<'_> {
    fn work(&self, seat: usize, seats: usize) {
        let (tasks, first) = (self.taken.len(), seat * self.taken.len() / seats);
        for task in (first..tasks).chain((0..first).rev()) {
            let taken = &self.taken[task].0;
            if !taken.load(Relaxed)
                && !taken.swap(true, Relaxed)
                && let Err(payload) = catch_unwind(AssertUnwindSafe(|| (self.run)(task)))
            {
                *self.panic.lock() = Some(payload);
            }
        }
    }
}

#[derive(Default)]
struct Seat {
    /// A worker is, or soon will be, watching for jobs.
    occupied: AtomicBool,
    /// It may be using the job.
    busy: AtomicBool,
}

struct Team {
    /// Seat 0 is the caller's.
    seats: Vec<Alone<Seat>>,
    job: AtomicPtr<Job<'static>>,
    jobs_posted: AtomicUsize,
    leader: Mutex<()>,
}

impl Team {
    fn linger(&self, seat: usize) {
        let Seat { occupied, busy } = &self.seats[seat].0;
        let (mut seen, mut idle_since) = (0, Instant::now());
        loop {
            let posted = self.jobs_posted.load(Acquire);
            if posted != seen {
                seen = posted;
                busy.store(true, SeqCst);
                // SAFETY: the leader withdraws the job, and then waits until no seat is busy.
                if let Some(job) = unsafe { self.job.load(SeqCst).as_ref() } {
                    job.work(seat, self.seats.len());
                }
                busy.store(false, SeqCst);
                idle_since = Instant::now();
            } else if idle_since.elapsed() > LINGER {
                occupied.store(false, SeqCst);
                // A leader that still saw this seat occupied has not called for a new worker.
                if self.jobs_posted.load(SeqCst) == seen || occupied.swap(true, SeqCst) {
                    return;
                }
            }
            std::hint::spin_loop();
        }
    }

    fn lead(&'static self, job: &Job) {
        self.job.store(std::ptr::from_ref(job).cast_mut().cast(), SeqCst);
        self.jobs_posted.fetch_add(1, SeqCst);
        for (seat, Alone(Seat { occupied, .. })) in self.seats.iter().enumerate().skip(1) {
            if !occupied.load(SeqCst) && !occupied.swap(true, SeqCst) {
                rayon::spawn(move || self.linger(seat));
            }
        }
        job.work(0, self.seats.len());
        self.job.store(std::ptr::null_mut(), SeqCst);
        let start = Instant::now();
        while self.seats.iter().any(|seat| seat.0.busy.load(SeqCst)) {
            match start.elapsed() {
                waited if waited < LINGER => std::hint::spin_loop(),
                waited if waited < 50 * LINGER => std::thread::yield_now(),
                _ => std::thread::sleep(LINGER),
            }
        }
    }
}

/// Runs every task once, and returns their results in order.
pub fn map<R: Send>(tasks: usize, run: impl Fn(usize) -> R + Sync) -> Vec<R> {
    static TEAM: std::sync::OnceLock<Team> = std::sync::OnceLock::new();
    // A caller inside a pool stays in it, and a second caller at once goes to the pool as usual.
    let team = rayon::current_thread_index().is_none().then(|| {
        TEAM.get_or_init(|| {
            let seats = (0..rayon::current_num_threads()).map(|_| Alone::default()).collect();
            Team {
                seats,
                job: AtomicPtr::default(),
                jobs_posted: AtomicUsize::new(0),
                leader: Mutex::new(()),
            }
        })
    });
    let Some((team, _leading)) = team.and_then(|team| Some((team, team.leader.try_lock()?))) else {
        return (0..tasks).into_par_iter().with_max_len(1).map(&run).collect();
    };
    let results: Vec<_> = (0..tasks).map(|_| Mutex::new(None)).collect();
    let run = |task: usize| *results[task].lock() = Some(run(task));
    let job = Job {
        run: &run,
        taken: (0..tasks).map(|_| Alone::default()).collect(),
        panic: Mutex::new(None),
    };
    team.lead(&job);
    if let Some(payload) = job.panic.into_inner() {
        resume_unwind(payload);
    }
    results.into_iter().map(|result| result.into_inner().expect("every task has run")).collect()
}
