//! Runs a loop with scans in two passes. The first only counts: it finds what each piece of the loop
//! adds, and so what each starts from. The second runs the pieces' bodies side by side.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::lanes::{self, Lanes};
use super::rows::{Rows, Space};
use super::sharing::by_tree;
use super::tasks::Threads;
use super::vectors::Blocks;
use super::{Buffers, Cpu, Partials, crew};
use crate::data::local::Settled;
use crate::ir::Kernel;
use crate::schedule::SCAN_GROUP;

/// A scan's variable, or several as nested pairs.
pub trait Scans: Partials {
    /// The variables' values before the loop.
    fn initial(&self) -> Self::State;
    fn copy(state: &Self::State) -> Self::State;
    /// Whether merging keeps each counter within its limits. `counters` says which variables those are.
    fn has_room(state: &Self::State, later: &Self::State, counters: &[bool]) -> bool;

    /// Gives the variables these values.
    ///
    /// # Safety
    /// No other thread is using these scans.
    unsafe fn set(&self, state: Self::State);
}

impl Scans for () {
    fn initial(&self) {}
    fn copy((): &()) {}
    fn has_room((): &(), (): &(), _: &[bool]) -> bool {
        true
    }
    unsafe fn set(&self, (): ()) {}
}

impl<A: Scans, B: Scans> Scans for (A, B) {
    fn initial(&self) -> Self::State {
        (self.0.initial(), self.1.initial())
    }

    fn copy(state: &Self::State) -> Self::State {
        (A::copy(&state.0), B::copy(&state.1))
    }

    fn has_room(state: &Self::State, later: &Self::State, counters: &[bool]) -> bool {
        A::has_room(&state.0, &later.0, counters) && B::has_room(&state.1, &later.1, &counters[1..])
    }

    unsafe fn set(&self, state: Self::State) {
        // SAFETY: no other thread is using the pair, so none is using a half of it.
        unsafe {
            self.0.set(state.0);
            self.1.set(state.1);
        }
    }
}

/// What the CPU needs to know of a kernel's scans.
#[derive(Default)]
pub struct ScanProfile {
    counts_natively: bool,
    has_floats: bool,
    /// For each variable, whether it is a counter.
    counters: Vec<bool>,
}

impl ScanProfile {
    pub fn of(kernel: &Kernel) -> ScanProfile {
        kernel.scan.as_ref().map_or_else(ScanProfile::default, |scan| ScanProfile {
            counts_natively: scan.counts_natively,
            has_floats: kernel.float_scan().is_some(),
            counters: scan.variables.iter().map(|variable| variable.is_counter).collect(),
        })
    }
}

/// What a task is to do. It comes first in the task's state.
#[derive(Clone, Copy)]
pub struct Pass {
    pub is_counting: bool,
    /// A bit for each variable that is a counter. The last stands for all from there on.
    counters: u64,
}

impl Pass {
    fn new(is_counting: bool, counters: &[bool]) -> Pass {
        let bits = counters.iter().enumerate().map(|(number, &is)| u64::from(is) << number.min(63));
        Pass { is_counting, counters: bits.fold(0, |all, bit| all | bit) }
    }

    /// The variable's name, if it is a counter.
    #[inline(always)]
    pub fn counter(self, number: usize, name: &'static str) -> Option<&'static str> {
        (self.counters >> number.min(63) & 1 == 1).then_some(name)
    }
}

// SAFETY: the state is `Send`.
unsafe impl Partials for Pass {
    type State = Pass;

    fn start(&self) -> Pass {
        *self
    }

    fn merge(&self, _: &mut Pass, _: Pass) {}
    unsafe fn finish(&self, _: Pass) {}
}

type All<S, R> = (Pass, (S, R));
type States<S, R> = Lanes<<All<S, R> as Partials>::State>;
type Body<'a, S, R> = dyn Fn(Blocks, &mut States<S, R>) + Sync + 'a;

/// A state on its way to another thread.
struct Portable<P: Partials>(P::State);

// SAFETY: `Partials` promises that its states may change threads.
unsafe impl<P: Partials> Send for Portable<P> {}

impl Cpu<'_> {
    /// As `run`, with the scans apart from the other partials.
    pub fn scan<S: Scans, R: Partials>(
        &self,
        (scans, others): (S, R),
        buffers: Buffers,
        body: impl Fn(Settled, Rows, &mut Lanes<(Pass, (S::State, R::State))>) + Sync,
    ) {
        let threads = self.threads(size_of::<(S::State, R::State)>());
        let body = |blocks: Blocks, states: &mut States<S, R>| {
            self.choice.run::<All<S, R>>(&body, buffers, blocks, states)
        };
        let run = Run {
            cpu: self,
            space: Space::new(self.counts, self.iterations, None),
            scans,
            others,
            body: &body,
            threads,
        };
        match threads.large_stack.filter(|_| !self.profile.keeps_to_caller) {
            Some(bytes) => crew::run_on_large_stacks(bytes, 1, &|_| run.all()),
            None => run.all(),
        }
    }
}

struct Run<'a, S: Scans + 'a, R: Partials + 'a> {
    cpu: &'a Cpu<'a>,
    space: Space<'a>,
    scans: S,
    others: R,
    body: &'a Body<'a, S, R>,
    threads: Threads,
}

impl<S: Scans, R: Partials> Run<'_, S, R> {
    /// Its frame holds states, so it must not become a part of one on a smaller stack.
    #[inline(never)]
    fn all(&self) {
        let (cpu, profile, threads) = (self.cpu, &self.cpu.profile.scans, self.threads.count);
        let is_shared = threads > 1 && profile.counts_natively;
        let tasks = if is_shared {
            threads * cpu.tasks_per_thread(threads, self.others.weight())
        } else {
            1
        };
        let len = cpu.chunk.unwrap_or(cpu.iterations.div_ceil(tasks));
        let is_regrouped = profile.counts_natively && profile.has_floats && cpu.chunk.is_some();
        let initial = self.scans.initial();
        let may_start = S::has_room(&self.scans.start(), &initial, &profile.counters);
        // If the counting fails, so will the serial loop, and with the panic that the user expects.
        let count = AssertUnwindSafe(|| self.starts(len));
        let starts =
            (may_start && (is_shared || is_regrouped)).then(|| catch_unwind(count).ok().flatten());
        let (total, others) = match starts.flatten() {
            Some(starts) => self.side_by_side(len, starts),
            None => self.in_order(cpu.chunk.unwrap_or(cpu.iterations), initial),
        };
        // SAFETY: every task has ended, and `self` was made for this one call.
        unsafe {
            self.scans.set(total);
            self.others.finish(others);
        }
    }

    /// Runs one of the pieces of `len` iterations.
    fn piece(
        &self,
        number: usize,
        len: usize,
        is_counting: bool,
        start: S::State,
    ) -> (S::State, R::State) {
        let mut range = number * len..self.cpu.iterations.min((number + 1) * len);
        let pass = Pass::new(is_counting, &self.cpu.profile.scans.counters);
        let mut state = (pass, (start, self.others.start()));
        let mut blocks = std::iter::from_fn(|| self.space.cut(&mut range));
        // SAFETY: a body only takes turns.
        (self.body)(&mut blocks, unsafe { lanes::only(&mut state) });
        state.1
    }

    /// The pieces of each task: a power of two of them, and so a whole branch of the reductions' tree.
    fn branches(&self, len: usize) -> Vec<Range<usize>> {
        let pieces = self.cpu.iterations.div_ceil(len);
        let each = pieces.div_ceil(32 * self.threads.count).next_power_of_two();
        (0..pieces).step_by(each).map(|first| first..pieces.min(first + each)).collect()
    }

    /// What each piece starts from, merged in the order that devices use. `None` if a counter overflows.
    fn starts(&self, len: usize) -> Option<Vec<S::State>> {
        let branches = self.branches(len);
        let count = |number| Portable::<S>(self.piece(number, len, true, self.scans.start()).0);
        let totals = self
            .threads
            .map(branches.len(), &|task| Vec::from_iter(branches[task].clone().map(count)));
        let mut totals = Vec::from_iter(totals.flatten().map(|total| total.0));
        let merge = |state: &mut S::State, later: S::State| {
            S::has_room(state, &later, &self.cpu.profile.scans.counters)
                .then(|| self.scans.merge(state, later))
        };
        let mut before_group = self.scans.initial();
        for group in totals.chunks_mut(SCAN_GROUP) {
            let (mut whole, mut running) = (S::copy(&group[0]), S::copy(&before_group));
            group[1..].iter().try_for_each(|total| merge(&mut whole, S::copy(total)))?;
            merge(&mut before_group, whole)?;
            for total in group {
                let later = std::mem::replace(total, S::copy(&running));
                merge(&mut running, later)?;
            }
        }
        Some(totals)
    }

    fn merged(&self, mut others: impl Iterator<Item = R::State>) -> R::State {
        by_tree(&mut others, &|state, later| self.others.merge(state, later))
    }

    fn side_by_side(&self, len: usize, starts: Vec<S::State>) -> (S::State, R::State) {
        let (branches, mut starts) = (self.branches(len), starts.into_iter().map(Portable::<S>));
        let own = |branch: &Range<usize>| {
            parking_lot::Mutex::new(Vec::from_iter(starts.by_ref().take(branch.len())))
        };
        let starts = Vec::from_iter(branches.iter().map(own));
        let run = |task: usize| {
            let (own, mut last) = (std::mem::take(&mut *starts[task].lock()), None);
            let pieces = branches[task].clone().zip(own).map(|(number, start)| {
                let (end, others) = self.piece(number, len, false, start.0);
                last = Some(end);
                others
            });
            let others = Portable::<R>(self.merged(pieces));
            (last.map(Portable::<S>), others)
        };
        let mut total = None;
        let others = self.threads.map(branches.len(), &run).map(|(last, others)| {
            total = last;
            others.0
        });
        let others = self.merged(others);
        (total.expect("at least one piece").0, others)
    }

    fn in_order(&self, len: usize, initial: S::State) -> (S::State, R::State) {
        let mut running = Some(initial);
        let pieces = (0..self.cpu.iterations.div_ceil(len)).map(|number| {
            let (end, others) =
                self.piece(number, len, false, running.take().expect("it is put back"));
            running = Some(end);
            others
        });
        let others = self.merged(pieces);
        (running.expect("it is put back"), others)
    }
}
