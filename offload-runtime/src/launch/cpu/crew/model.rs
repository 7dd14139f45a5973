//! The handshake under `loom`, which tries the orders and the stale reads that the memory model allows.

#[allow(clippy::duplicate_mod, reason = "it is compiled again over loom's atomics")]
#[path = "handshake.rs"]
mod handshake;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use handshake::{Helper, Leader, Patience};
use loom::cell::UnsafeCell;
use loom::sync::atomic;
use loom::thread;

/// It serves this many parts, and leaves when it finds no new job.
struct Parts(usize);

impl Patience for Parts {
    fn goes_on(&mut self) -> bool {
        self.0 -= 1;
        self.0 > 0
    }

    fn waits(&mut self) -> bool {
        false
    }
}

/// Plain memory, on which `loom` reports any two accesses that nothing orders.
struct Plain(UnsafeCell<usize>);

// SAFETY: `loom` runs one thread at a time, and panics before an access that would race.
unsafe impl Sync for Plain {}

impl Plain {
    fn replace(&self, value: usize) -> usize {
        // SAFETY: `with_mut` has checked that this access is exclusive.
        self.0.with_mut(|cell| unsafe { cell.replace(value) })
    }
}

fn explore(preemptions: usize, test: impl Fn() + Send + Sync + 'static) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(preemptions);
    model.check(test);
}

fn post_jobs(seats: usize, jobs: usize, parts: usize, preemptions: usize) {
    let helped = Arc::new(AtomicUsize::new(0));
    let count = helped.clone();
    explore(preemptions, move || {
        let (mut leader, mut helpers) = (Leader::new(seats), Vec::new());
        let cells = Vec::from_iter((0..seats).map(|_| Plain(UnsafeCell::new(0))));
        let own = thread::current().id();
        for job in 1..=jobs {
            let part = |seat: usize| {
                assert_eq!(cells[seat].replace(job), 0, "a part ran twice");
                count.fetch_add(usize::from(thread::current().id() != own), Relaxed);
            };
            let call =
                |helper: Helper| helpers.push(thread::spawn(move || helper.serve(Parts(parts))));
            leader.run(seats, &part, call, thread::yield_now);
            for cell in &cells {
                assert_eq!(cell.replace(0), job, "a part did not run, or ran for another job");
            }
        }
        helpers.into_iter().for_each(|helper| helper.join().unwrap());
    });
    assert!(helped.load(Relaxed) > 0, "no helper ever got a part");
}

#[test]
fn a_helper_that_stays_runs_each_part_once_and_in_order() {
    post_jobs(2, 2, usize::MAX, 3);
}

#[test]
fn a_helper_that_leaves_after_a_part_is_replaced() {
    post_jobs(2, 3, 1, 2);
}

#[test]
fn two_helpers_keep_to_their_seats() {
    post_jobs(3, 1, 1, 2);
}

#[test]
fn the_leader_finishes_if_no_helper_comes() {
    explore(0, || {
        let (mut leader, parts, mut calls) = (Leader::new(4), AtomicUsize::new(0), 0);
        for _ in 0..3 {
            let part = |seat: usize| _ = parts.fetch_add(10usize.pow(seat as u32), Relaxed);
            leader.run(3, &part, |_| calls += 1, || panic!("it waits for no one"));
        }
        assert_eq!((parts.into_inner(), calls), (333, 2));
    });
}
