//! Runs a `team` loop's native body.
//!
//! The loop may stand in a function that knows nothing of its caller, so the launch leaves a
//! [`Mode`] with each thread that runs its iterations.

use std::cell::Cell;
use std::ops::Range;

use smallvec::SmallVec;

use crate::data::cells::unflatten;

/// The lanes of the grouping that `reproducible` fixes on every device.
const FIXED_LANES: usize = 32;
/// Bounds checks leave the last few iterations of each turn to scalar code, so a long loop wants many.
const MOST_LANES: usize = 512;
/// Larger states gain nothing by lanes.
const LANE_BYTES: usize = 64;

/// How this thread runs a team loop.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// As a plain loop: on the host, or inside another team loop.
    Plain,
    /// Its float reductions may be regrouped.
    Regrouped,
    /// They are grouped as `reproducible` says.
    Fixed,
}

thread_local!(static MODE: Cell<Mode> = const { Cell::new(Mode::Plain) });

/// Puts the earlier mode back when it is dropped.
pub(super) struct Entered(Mode);

impl Mode {
    #[inline(always)]
    pub(super) fn enter(self) -> Entered {
        Entered(MODE.replace(self))
    }
}

impl crate::launch::Launch<'_> {
    #[inline]
    pub(super) fn team_mode(&self) -> Option<Mode> {
        let mode = if self.options().reproducible { Mode::Fixed } else { Mode::Regrouped };
        self.prepared.cpu.has_teams.then_some(mode)
    }
}

impl Drop for Entered {
    #[inline(always)]
    fn drop(&mut self) {
        MODE.set(self.0);
    }
}

/// One variable that a team loop reduces, or several as nested pairs.
#[doc(hidden)]
pub trait Reduction {
    type State;
    /// It has a float, whose operator the compiler may not reorder by itself.
    const WANTS_LANES: bool = false;
    /// Its bits may depend on how the iterations are grouped.
    const HAS_GROUPING: bool = false;

    /// The variable's value, which `put` must replace.
    fn take(&mut self) -> Self::State;
    fn put(&mut self, state: Self::State);
    /// A value that any number of copies may start from.
    fn start(&self) -> Self::State;
    fn merge(state: &mut Self::State, other: Self::State);
}

impl Reduction for () {
    type State = ();

    fn take(&mut self) {}
    fn put(&mut self, (): ()) {}
    fn start(&self) {}
    fn merge((): &mut (), (): ()) {}
}

impl<A: Reduction, B: Reduction> Reduction for (A, B) {
    type State = (A::State, B::State);
    const WANTS_LANES: bool = A::WANTS_LANES || B::WANTS_LANES;
    const HAS_GROUPING: bool = A::HAS_GROUPING || B::HAS_GROUPING;

    #[inline(always)]
    fn take(&mut self) -> Self::State {
        (self.0.take(), self.1.take())
    }

    #[inline(always)]
    fn put(&mut self, state: Self::State) {
        self.0.put(state.0);
        self.1.put(state.1);
    }

    #[inline(always)]
    fn start(&self) -> Self::State {
        (self.0.start(), self.1.start())
    }

    #[inline(always)]
    fn merge(state: &mut Self::State, other: Self::State) {
        A::merge(&mut state.0, other.0);
        B::merge(&mut state.1, other.1);
    }
}

/// `body` takes an iteration's counters, its position in serial order, and a state.
#[inline(always)]
pub fn run<R: Reduction, const AXES: usize>(
    mut variables: R,
    counts: [usize; AXES],
    mut body: impl FnMut([usize; AXES], usize, &mut R::State),
) {
    let entered = Mode::Plain.enter();
    let all = Iterations::all(counts);
    let lanes = lanes_for::<R>(entered.0, all.range.len());
    if lanes == 1 {
        let mut state = variables.take();
        all.in_order(&mut state, &mut body);
        return variables.put(state);
    }
    let part = all.in_lanes(&variables, lanes, &mut body);
    let mut total = variables.take();
    R::merge(&mut total, part);
    variables.put(total);
}

#[inline(always)]
fn lanes_for<R: Reduction>(mode: Mode, iterations: usize) -> usize {
    let vectorises = const { R::WANTS_LANES && size_of::<R::State>() <= LANE_BYTES };
    match mode {
        Mode::Fixed if R::HAS_GROUPING => FIXED_LANES,
        Mode::Regrouped if vectorises && iterations >= FIXED_LANES => {
            (iterations / 8).clamp(FIXED_LANES, MOST_LANES).next_power_of_two()
        }
        _ => 1,
    }
}

/// Some of a nest's iterations, by their positions in serial order.
struct Iterations<const AXES: usize> {
    counts: [usize; AXES],
    range: Range<usize>,
}

impl<const AXES: usize> Iterations<AXES> {
    #[inline(always)]
    fn all(counts: [usize; AXES]) -> Self {
        let total = counts.iter().try_fold(1usize, |total, &count| total.checked_mul(count));
        Iterations {
            counts,
            range: 0..total.expect("a `team` loop has too many iterations to count"),
        }
    }

    /// Visits each run of the innermost loop, with its first counters, first position and length.
    #[inline(always)]
    fn each_row(&self, mut visit: impl FnMut([usize; AXES], usize, usize)) {
        let (mut position, mut counters) = (self.range.start, [0; AXES]);
        if AXES == 1 {
            return visit([position; AXES], position, self.range.len());
        }
        if position > 0 {
            unflatten(position, &self.counts, &mut counters);
        }
        while position < self.range.end {
            let len = (self.counts[AXES - 1] - counters[AXES - 1]).min(self.range.end - position);
            visit(counters, position, len);
            position += len;
            counters[AXES - 1] = 0;
            for axis in (0..AXES - 1).rev() {
                counters[axis] += 1;
                if counters[axis] < self.counts[axis] {
                    break;
                }
                counters[axis] = 0;
            }
        }
    }

    #[inline(always)]
    fn in_order<S>(&self, state: &mut S, body: &mut impl FnMut([usize; AXES], usize, &mut S)) {
        self.each_row(
            #[inline(always)]
            |first, position, len| {
                for step in 0..len {
                    body(along(first, step), position + step, state);
                }
            },
        );
    }

    /// Iteration `k` goes to lane `k % count`, and the lanes are merged by halves.
    #[inline(always)]
    fn in_lanes<R: Reduction>(
        &self,
        variables: &R,
        count: usize,
        body: &mut impl FnMut([usize; AXES], usize, &mut R::State),
    ) -> R::State {
        let mut lanes: SmallVec<[_; 1]> = (0..count).map(|_| variables.start()).collect();
        self.each_row(
            #[inline(always)]
            |first, position, len| {
                let mut done = 0;
                while done < len {
                    let lane = (position + done) & (count - 1);
                    let turn = (count - lane).min(len - done);
                    for (step, state) in lanes[lane..lane + turn].iter_mut().enumerate() {
                        body(along(first, done + step), position + done + step, state);
                    }
                    done += turn;
                }
            },
        );
        while lanes.len() > 1 {
            let half = lanes.len() / 2;
            for lane in (0..half).rev() {
                let other = lanes.pop().expect("the upper half");
                R::merge(&mut lanes[lane], other);
            }
        }
        lanes.pop().expect("one lane")
    }
}

#[inline(always)]
fn along<const AXES: usize>(mut counters: [usize; AXES], steps: usize) -> [usize; AXES] {
    counters[AXES - 1] += steps;
    counters
}
