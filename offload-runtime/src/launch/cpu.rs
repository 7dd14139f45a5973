//! Runs a loop's native body on rayon.

mod team;

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use smallvec::SmallVec;

use super::Launch;

/// Sharing a loop out costs about as much as this many operations.
const SERIAL_WORK: usize = 100_000;
/// Accumulators that consecutive iterations take in turn, so that a float sum vectorises. Bounds
/// checks leave the last few of each turn to scalar code, so a long loop wants many.
const LANES: usize = 512;
const FEW_LANES: usize = 8;
/// A loop this long streams from memory, where unaligned 512-bit accesses only cost time.
const STREAMED_ITERATIONS: usize = 1 << 22;

/// What each task keeps for itself: reductions and `private` scratch, as nested pairs.
pub trait Partials: Sync {
    type State;
    /// It has a float, whose operator the compiler may not reorder by itself.
    const WANTS_LANES: bool = false;
    /// It is a few numbers.
    const IS_SMALL: bool = false;

    fn start(&self) -> Self::State;
    /// `later` comes from later iterations.
    fn merge(&self, state: &mut Self::State, later: Self::State);
    /// Folds the total into the user's variables.
    fn finish(&self, state: Self::State);
}

impl Partials for () {
    type State = ();
    const IS_SMALL: bool = true;

    fn start(&self) {}
    fn merge(&self, (): &mut (), (): ()) {}
    fn finish(&self, (): ()) {}
}

impl<A: Partials, B: Partials> Partials for (A, B) {
    type State = (A::State, B::State);
    const WANTS_LANES: bool = A::WANTS_LANES || B::WANTS_LANES;
    const IS_SMALL: bool = A::IS_SMALL && B::IS_SMALL;

    #[inline]
    fn start(&self) -> Self::State {
        (self.0.start(), self.1.start())
    }

    #[inline]
    fn merge(&self, state: &mut Self::State, later: Self::State) {
        self.0.merge(&mut state.0, later.0);
        self.1.merge(&mut state.1, later.1);
    }

    fn finish(&self, state: Self::State) {
        self.0.finish(state.0);
        self.1.finish(state.1);
    }
}

const fn has_lanes<P: Partials>() -> bool {
    P::WANTS_LANES && P::IS_SMALL
}

/// Consecutive iterations of the innermost loop.
pub struct Row<P> {
    /// The counters of the loops around it.
    pub outer: [usize; 3],
    pub counters: Range<usize>,
    /// The position in serial order of the iteration whose counter is 0.
    pub base: usize,
    partials: PhantomData<P>,
}

impl<P: Partials> Row<P> {
    /// The state that one iteration of this row uses.
    #[inline(always)]
    pub fn state<'s>(&self, states: &'s mut [P::State], counter: usize) -> &'s mut P::State {
        &mut states[if has_lanes::<P>() { counter - self.counters.start } else { 0 }]
    }
}

#[doc(hidden)]
pub struct Cpu<'a> {
    pub(super) counts: &'a [usize],
    pub(super) iterations: usize,
    pub(super) cost: usize,
    pub(super) options: super::Options,
    /// The length of the chunks that `reproducible` asks for.
    pub(super) chunk: Option<usize>,
}

impl Launch<'_> {
    #[inline]
    pub(super) fn cpu(&self) -> Cpu<'_> {
        Cpu {
            counts: self.request.counts,
            iterations: self.iterations,
            cost: self.prepared.usage.cost,
            options: self.request.directive.options,
            chunk: self.chunks().map(|chunks| chunks.len),
        }
    }
}

/// The fields that stay on the host are all that could make a state or a body unfit for another
/// thread, and a loop cannot touch them.
struct Portable<T>(T);

// SAFETY: see above.
unsafe impl<T> Send for Portable<T> {}

impl Cpu<'_> {
    pub fn run<P: Partials>(&self, partials: P, body: impl Fn(Row<P>, &mut [P::State]) + Sync) {
        if let Some(len) = self.chunk {
            return partials.finish(self.chunks(&partials, &body, len, 0..self.iterations).0);
        }
        let work = self.iterations.saturating_mul(self.cost);
        if work < SERIAL_WORK || self.iterations == 1 {
            return partials.finish(self.task(
                &partials,
                &body,
                1,
                &mut std::iter::once(0..self.iterations),
            ));
        }
        let threads = rayon::current_num_threads();
        let shares = if P::IS_SMALL && !self.options.dynamic {
            threads * (work / threads / (16 * SERIAL_WORK)).clamp(1, 4)
        } else {
            threads
        };
        let tasks = shares.min(self.iterations);
        let (next, batch) = (AtomicUsize::new(0), (self.iterations / tasks / 256).max(1));
        let run_task = |task: usize| {
            let boundary =
                |task: usize| (self.iterations as u128 * task as u128 / tasks as u128) as usize;
            let take = || {
                let start = next.fetch_add(batch, Relaxed);
                (start < self.iterations).then(|| start..self.iterations.min(start + batch))
            };
            let (mut fixed, mut taken) =
                (std::iter::once(boundary(task)..boundary(task + 1)), std::iter::from_fn(take));
            Portable(self.task(
                &partials,
                &body,
                tasks,
                if self.options.dynamic { &mut taken } else { &mut fixed },
            ))
        };
        let states = team::map(tasks, run_task);
        partials.finish(merged(&partials, states.into_iter().map(|state| state.0)));
    }

    /// Merges chunks by the tree that devices use: the left part is the largest power of two.
    fn chunks<P: Partials>(
        &self,
        partials: &P,
        body: &(impl Fn(Row<P>, &mut [P::State]) + Sync),
        len: usize,
        range: Range<usize>,
    ) -> Portable<P::State> {
        let count = range.len().div_ceil(len);
        if count == 1 {
            return Portable(self.task(partials, body, 1, &mut std::iter::once(range)));
        }
        let middle = range.start + len * (count.next_power_of_two() / 2);
        let left = || self.chunks(partials, body, len, range.start..middle);
        let right = || self.chunks(partials, body, len, middle..range.end);
        let is_worth_sharing = range.len().saturating_mul(self.cost) >= SERIAL_WORK;
        let (mut left, right) =
            if is_worth_sharing { rayon::join(left, right) } else { (left(), right()) };
        partials.merge(&mut left.0, right.0);
        left
    }

    fn task<P: Partials>(
        &self,
        partials: &P,
        body: &impl Fn(Row<P>, &mut [P::State]),
        tasks: usize,
        ranges: &mut dyn Iterator<Item = Range<usize>>,
    ) -> P::State {
        if has_lanes::<P>() && self.chunk.is_none() {
            let count = (self.iterations / tasks / 32).clamp(FEW_LANES, LANES).next_power_of_two();
            let mut lanes: SmallVec<[_; 64]> = (0..count).map(|_| partials.start()).collect();
            ranges.for_each(|range| self.rows(body, range, &mut lanes));
            let mut lanes = lanes.into_iter();
            let mut few: [_; FEW_LANES] = std::array::from_fn(|_| lanes.next().expect("enough"));
            lanes.enumerate().for_each(|(n, later)| partials.merge(&mut few[n % FEW_LANES], later));
            merged(partials, few.into_iter())
        } else {
            let mut state = partials.start();
            ranges.for_each(|range| self.rows(body, range, std::slice::from_mut(&mut state)));
            state
        }
    }

    #[inline]
    fn rows<P: Partials>(
        &self,
        body: &impl Fn(Row<P>, &mut [P::State]),
        range: Range<usize>,
        states: &mut [P::State],
    ) {
        let (&width, outer_counts) = self.counts.split_last().expect("at least one loop");
        let (mut outer, mut start) = ([0; 3], range.start);
        if !outer_counts.is_empty() {
            let mut rest = range.start / width;
            start %= width;
            for (counter, count) in outer.iter_mut().zip(outer_counts).rev() {
                (*counter, rest) = (rest % count, rest / count);
            }
        }
        let mut base = range.start - start;
        while base < range.end {
            let row = Row {
                outer,
                counters: start..width.min(range.end - base),
                base,
                partials: PhantomData,
            };
            run_row(body, row, states, self.iterations < STREAMED_ITERATIONS);
            (base, start) = (base + width, 0);
            for (counter, &count) in outer.iter_mut().zip(outer_counts).rev() {
                *counter = if *counter + 1 == count { 0 } else { *counter + 1 };
                if *counter != 0 {
                    break;
                }
            }
        }
    }
}

fn merged<P: Partials>(partials: &P, mut states: impl Iterator<Item = P::State>) -> P::State {
    let mut total = states.next().expect("at least one task");
    states.for_each(|later| partials.merge(&mut total, later));
    total
}

/// The body is inlined here once for each width of vector, and the one that suits the CPU and the
/// loop is chosen at run time. Rust never fuses a multiply and an add, so all give the same bits.
#[inline]
fn run_row<P: Partials>(
    body: &impl Fn(Row<P>, &mut [P::State]),
    row: Row<P>,
    states: &mut [P::State],
    #[allow(unused, reason = "not in every build")] may_be_cached: bool,
) {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    {
        macro_rules! run_with {
            ($($feature:tt),*) => {{
                $(#[target_feature(enable = $feature)])*
                fn wide<P: Partials>(
                    body: &impl Fn(Row<P>, &mut [P::State]),
                    row: Row<P>,
                    states: &mut [P::State],
                ) {
                    run_lanes(body, row, states);
                }
                static HAS: std::sync::LazyLock<bool> =
                    std::sync::LazyLock::new(|| $(std::is_x86_feature_detected!($feature))&&*);
                if *HAS {
                    // SAFETY: the CPU has these features.
                    return unsafe { wide(body, row, states) };
                }
            }};
        }
        if may_be_cached {
            // CPUs that lack the last two are slower with 512 bits than with 256.
            run_with!("avx512vl", "avx512dq", "bmi1", "bmi2", "lzcnt", "avx512vbmi2", "avx512bf16");
        }
        run_with!("avx2", "fma", "bmi1", "bmi2", "lzcnt");
    }
    run_lanes(body, row, states);
}

#[inline(always)]
fn run_lanes<P: Partials>(
    body: &impl Fn(Row<P>, &mut [P::State]),
    row: Row<P>,
    states: &mut [P::State],
) {
    let Range { mut start, end } = row.counters;
    while start < end {
        let stop = if has_lanes::<P>() { end.min(start + states.len()) } else { end };
        let lanes = if has_lanes::<P>() { stop - start } else { 1 };
        body(Row { counters: start..stop, ..row }, &mut states[..lanes]);
        start = stop;
    }
}
