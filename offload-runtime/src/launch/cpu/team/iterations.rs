//! Goes through a team loop's iterations on one core.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::Reduction;
use crate::data::cells::unflatten;
use crate::launch::cpu::lanes::{self, Lanes, Turn};

/// The lanes of the grouping that `reproducible` fixes on every device.
pub const FIXED_LANES: usize = 32;
/// Bounds checks leave the last few iterations of each round to scalar code, so a long loop wants many.
const MOST_LANES: usize = 256;
/// Larger states gain nothing by lanes.
const LANE_BYTES: usize = 32;

/// In what order a team loop's reductions fold their terms.
#[derive(Clone, Copy, PartialEq)]
pub enum Grouping {
    /// As in a plain loop: on the host, or inside another team loop.
    Serial,
    /// Whatever vectorises.
    Free,
    /// As `reproducible` says.
    Fixed,
    /// As it says in a target: `Fixed` within each chunk, and again among the chunks.
    Chunked,
}

impl Grouping {
    /// How many states consecutive iterations take in turn. It is a power of two.
    #[inline(always)]
    pub fn lanes<R: Reduction>(self, iterations: usize) -> usize {
        let vectorises = const { R::WANTS_LANES && size_of::<R::State>() <= LANE_BYTES };
        match self {
            Grouping::Fixed | Grouping::Chunked if R::HAS_GROUPING => FIXED_LANES,
            Grouping::Free if vectorises && iterations >= FIXED_LANES => {
                (iterations / 4).clamp(FIXED_LANES, MOST_LANES).next_power_of_two()
            }
            _ => 1,
        }
    }
}

/// Some of a nest's iterations, by their positions in serial order.
pub struct Iterations<const AXES: usize> {
    pub counts: [usize; AXES],
    pub range: Range<usize>,
}

impl<const AXES: usize> Iterations<AXES> {
    #[inline(always)]
    pub fn all(counts: [usize; AXES]) -> Self {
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
    pub fn in_order<S>(&self, state: &mut S, mut body: impl FnMut([usize; AXES], usize, &mut S)) {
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
    pub fn in_lanes<R: Reduction>(
        &self,
        start: impl Fn() -> R::State,
        count: usize,
        mut body: impl FnMut([usize; AXES], usize, &mut R::State),
    ) -> R::State {
        // Small states lie in this frame, where the optimiser knows that nothing else reaches them.
        let mut near = Aligned([const { MaybeUninit::<[u8; LANE_BYTES]>::uninit() }; MOST_LANES]);
        let mut far = Vec::new();
        let lanes: &mut Lanes<R::State> = if const {
            size_of::<R::State>() <= LANE_BYTES && align_of::<R::State>() <= LANE_BYTES
        } {
            assert!(count <= MOST_LANES);
            // SAFETY: `near` is aligned for a state, and has room for `MOST_LANES` of them.
            unsafe { std::slice::from_raw_parts_mut(near.0.as_mut_ptr().cast(), count) }
        } else {
            far.resize_with(count, MaybeUninit::uninit);
            &mut far
        };
        assert!(count.is_power_of_two());
        lanes::fill(lanes, start);
        self.each_row(
            #[inline(always)]
            |first, position, len| {
                let mut done = 0;
                while done < len {
                    let lane = (position + done) & (count - 1);
                    let round = (count - lane).min(len - done);
                    for step in 0..round {
                        let mut turn = Turn::of(Some(lane + step));
                        // SAFETY: the round stays within the lanes, which were filled.
                        let state = unsafe { turn.begin(lanes) };
                        body(along(first, done + step), position + done + step, state);
                        // SAFETY: it was begun with these lanes.
                        unsafe { turn.end(lanes) };
                    }
                    done += round;
                }
            },
        );
        // SAFETY: they were filled, and are a power of two in number.
        unsafe { lanes::merged(lanes, R::merge) }
    }
}

#[repr(align(64))]
struct Aligned<T>(T);

#[inline(always)]
fn along<const AXES: usize>(mut counters: [usize; AXES], steps: usize) -> [usize; AXES] {
    counters[AXES - 1] += steps;
    counters
}
