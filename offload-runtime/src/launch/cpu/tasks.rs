//! Deals numbered tasks to the seats of a crew.
//!
//! Each seat starts on a run of consecutive tasks, which keeps a time loop's data in the same cache
//! from step to step. A seat that has finished its run takes tasks from the others.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use super::crew;

#[derive(Clone, Copy)]
pub struct Threads {
    pub count: usize,
    /// The stack that each needs, if a pool's threads may not have that much.
    pub large_stack: Option<usize>,
}

impl Threads {
    /// Runs each task once.
    pub fn each(self, tasks: usize, run: &(dyn Fn(usize) + Sync)) {
        let seats = self.count.min(tasks);
        let on_seats = |job: &(dyn Fn(usize) + Sync)| match self.large_stack {
            Some(bytes) => crew::run_on_large_stacks(bytes, seats, job),
            None => crew::run(seats, job),
        };
        if tasks == seats {
            return on_seats(run);
        }
        let first = |seat: usize| seat * tasks / seats;
        let next =
            Vec::from_iter((0..seats).map(|seat| CachePadded::new(AtomicUsize::new(first(seat)))));
        on_seats(&|own| {
            for seat in (own..seats).chain(0..own) {
                let (next, end) = (&next[seat], first(seat + 1));
                while next.load(Relaxed) < end {
                    match next.fetch_add(1, Relaxed) {
                        task if task < end => run(task),
                        _ => break,
                    }
                }
            }
        });
    }

    /// Runs each task once, and returns the results in the order of the tasks.
    pub fn map<R: Send>(
        self,
        tasks: usize,
        run: &(dyn Fn(usize) -> R + Sync),
    ) -> impl Iterator<Item = R> + use<R> {
        let results = Vec::from_iter((0..tasks).map(|_| CachePadded::new(Mutex::new(None))));
        self.each(tasks, &|task| {
            let result = run(task);
            *results[task].lock() = Some(result);
        });
        results.into_iter().map(|result| result.into_inner().into_inner().expect("it has run"))
    }
}
