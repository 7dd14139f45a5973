//! Cuts a loop into tasks for several threads, and merges their states in a fixed order.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::tasks::Threads;

/// The `f32` in the widest vector.
const VECTOR_CELLS: usize = 16;

/// A loop's body and its partials.
///
/// # Safety
/// A state may be made on one thread, and merged or dropped on another, whether or not it is `Send`.
pub unsafe trait Job: Sync {
    type State;

    /// One of `tasks`, which runs these units of the loop.
    fn task(&self, tasks: usize, ranges: &mut dyn Iterator<Item = Range<usize>>) -> Self::State;
    /// `later` comes from a later task.
    fn merge(&self, state: &mut Self::State, later: Self::State);
}

/// The state of a [`Job`]'s task, on its way to the thread that merges.
struct Portable<S>(S);

// SAFETY: it only ever holds a job's state, which may change threads.
unsafe impl<S> Send for Portable<S> {}

pub struct Sharing<'a, S> {
    pub job: &'a dyn Job<State = S>,
    pub units: usize,
    pub threads: Threads,
}

impl<S> Sharing<'_, S> {
    /// Unless it `is_dynamic`, there are `each` tasks for a thread. They do not depend on which threads
    /// run them, so neither do the bits of a float sum. A job that `is_stateless` has no total.
    pub fn in_tasks(&self, each: usize, is_dynamic: bool, is_stateless: bool) -> Option<S> {
        let &Sharing { job, units, threads } = self;
        let tasks = (threads.count * if is_dynamic { 1 } else { each }).min(units);
        let (next, batch) = (AtomicUsize::new(0), (units / tasks / 256).max(1));
        let run = |task: usize| {
            let first = |task: usize| match (units as u128 * task as u128 / tasks as u128) as usize
            {
                // So that a long task's vectors lie as they would if the loop were not cut.
                unit if unit < units && units / tasks >= 64 * VECTOR_CELLS => {
                    unit - unit % VECTOR_CELLS
                }
                unit => unit,
            };
            let take = || {
                let start = next.fetch_add(batch, Relaxed);
                (start < units).then(|| start..units.min(start + batch))
            };
            let (mut fixed, mut taken) =
                (std::iter::once(first(task)..first(task + 1)), std::iter::from_fn(take));
            Portable(job.task(tasks, if is_dynamic { &mut taken } else { &mut fixed }))
        };
        if is_stateless {
            threads.each(tasks, &|task| drop(run(task)));
            return None;
        }
        let mut states = threads.map(tasks, &run).map(|state| state.0);
        let mut total = states.next()?;
        states.for_each(|later| job.merge(&mut total, later));
        Some(total)
    }

    /// For `reproducible`. A task is a power of two of chunks, and so a whole branch of the tree.
    pub fn in_chunks(&self, len: usize) -> S {
        let &Sharing { job, units, threads } = self;
        let chunks = units.div_ceil(len);
        let chunk = |number: usize| {
            job.task(1, &mut std::iter::once(number * len..units.min((number + 1) * len)))
        };
        let merge = |state: &mut S, later| job.merge(state, later);
        let branch = |numbers: Range<usize>| by_tree(&mut numbers.map(chunk), &merge);
        if threads.count == 1 {
            return branch(0..chunks);
        }
        let each = chunks.div_ceil(16 * threads.count).next_power_of_two();
        let run = |task: usize| Portable(branch(task * each..chunks.min((task + 1) * each)));
        by_tree(&mut threads.map(chunks.div_ceil(each), &run).map(|state| state.0), &merge)
    }
}

/// Merges by the tree that devices use, in which each left part is the largest power of two.
pub fn by_tree<S>(states: &mut dyn Iterator<Item = S>, merge: &dyn Fn(&mut S, S)) -> S {
    // One subtree for each binary digit of the count so far, the largest first.
    let mut subtrees = Vec::new();
    let join_last = |subtrees: &mut Vec<S>| {
        let right = subtrees.pop().expect("two subtrees");
        merge(subtrees.last_mut().expect("two subtrees"), right);
    };
    for (earlier, state) in states.enumerate() {
        subtrees.push(state);
        (0..earlier.trailing_ones()).for_each(|_| join_last(&mut subtrees));
    }
    (1..subtrees.len()).for_each(|_| join_last(&mut subtrees));
    subtrees.pop().expect("at least one state")
}
