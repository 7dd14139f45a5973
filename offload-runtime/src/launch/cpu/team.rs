//! Shares tasks between the calling thread and rayon's workers.
//!
//! Waking a sleeping worker takes tens of microseconds, which is longer than many loops. So the
//! caller works too, never waits for a worker that has not begun, and workers linger for a moment
//! after a loop in case another follows. Each thread starts with the task of its own number, which
//! keeps a time loop's data in the same caches from step to step.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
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
    tasks: usize,
    /// The next task that belongs to no seat.
    spare: Alone<AtomicUsize>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Job<'_> {
    /// Runs a seat's own task, and then any spare ones.
    fn work(&self, seat: usize, seats: usize) {
        let take = || (self.tasks > seats).then(|| self.spare.0.fetch_add(1, Relaxed));
        let tasks = std::iter::once(seat).chain(std::iter::from_fn(take));
        for task in tasks.take_while(|&task| task < self.tasks) {
            if let Err(payload) = catch_unwind(AssertUnwindSafe(|| (self.run)(task))) {
                *self.panic.lock() = Some(payload);
            }
        }
    }
}

#[derive(Default)]
struct Seat {
    /// A worker is, or soon will be, watching for jobs.
    occupied: Alone<AtomicBool>,
    /// The numbers of the last jobs whose task for this seat was begun, and ended.
    begun: AtomicUsize,
    ended: AtomicUsize,
}

impl Seat {
    /// True for one caller: the seat's worker, or the leader if that comes first.
    fn begin(&self, job: usize) -> bool {
        self.begun.load(Relaxed) < job && self.begun.fetch_max(job, Relaxed) < job
    }
}

struct Team {
    /// Seat 0 is the caller's.
    seats: Vec<Alone<Seat>>,
    /// The latest job and its number.
    posted: Alone<(AtomicPtr<Job<'static>>, AtomicUsize)>,
    leader: Alone<Mutex<()>>,
}

impl Team {
    fn linger(&self, number: usize) {
        let (seat, (job, jobs)) = (&self.seats[number].0, &self.posted.0);
        let (mut seen, mut idle_since) = (0, Instant::now());
        loop {
            let posted = jobs.load(Acquire);
            if posted != seen {
                seen = posted;
                if seat.begin(posted) {
                    // SAFETY: the leader stays with this job until every seat has ended it.
                    unsafe { &*job.load(Relaxed) }.work(number, self.seats.len());
                    seat.ended.store(posted, Release);
                }
                idle_since = Instant::now();
            } else if idle_since.elapsed() > LINGER {
                seat.occupied.0.store(false, SeqCst);
                // A leader that still saw this seat occupied has not called for a new worker.
                if jobs.load(SeqCst) == seen || seat.occupied.0.swap(true, SeqCst) {
                    return;
                }
            }
            std::hint::spin_loop();
        }
    }

    fn lead(&'static self, job: &Job) {
        self.posted.0.0.store(std::ptr::from_ref(job).cast_mut().cast(), Relaxed);
        let posted = self.posted.0.1.fetch_add(1, SeqCst) + 1;
        let others = || self.seats.iter().map(|seat| &seat.0).enumerate().skip(1);
        for (number, Seat { occupied: Alone(occupied), .. }) in others() {
            if !occupied.load(SeqCst) && !occupied.swap(true, SeqCst) {
                rayon::spawn(move || self.linger(number));
            }
        }
        job.work(0, self.seats.len());
        for (number, seat) in others().filter(|(_, seat)| seat.begin(posted)) {
            job.work(number, self.seats.len());
            seat.ended.store(posted, Relaxed);
        }
        let start = Instant::now();
        while others().any(|(_, seat)| seat.ended.load(Acquire) != posted) {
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
            Team { seats, posted: Alone::default(), leader: Alone::default() }
        })
    });
    let Some((team, _leading)) = team.and_then(|team| Some((team, team.leader.0.try_lock()?)))
    else {
        return (0..tasks).into_par_iter().with_max_len(1).map(&run).collect();
    };
    let results: Vec<_> = (0..tasks).map(|_| Alone(Mutex::new(None))).collect();
    let run = |task: usize| {
        let result = run(task);
        *results[task].0.lock() = Some(result);
    };
    let spare = Alone(AtomicUsize::new(team.seats.len()));
    let job = Job { run: &run, tasks, spare, panic: Mutex::new(None) };
    team.lead(&job);
    if let Some(payload) = job.panic.into_inner() {
        resume_unwind(payload);
    }
    results.into_iter().map(|result| result.0.into_inner().expect("every task has run")).collect()
}
