//! Compiles a loop's body for each width of vector, with bounds checks and without, and picks one
//! copy at run time. Rust never fuses a multiply and an add, so all give the same bits.

use super::depth::Limited;
use super::inputs::{self, Input, Starts};
use super::lanes::Lanes;
use super::partials::{Partials, has_lanes};
use super::rows::{Block, Rows};
use crate::data::local::Settled;

/// Runs a task's rows.
pub trait Body<P: Partials>: Fn(Settled, Rows, &mut Lanes<P::State>) + Sync {}

impl<P: Partials, F: Fn(Settled, Rows, &mut Lanes<P::State>) + Sync> Body<P> for F {}

/// Which of the copies suits a launch.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "not every build has a choice")]
pub struct Choice {
    pub settled: Settled,
    /// Its data may fit in the caches. Beyond them, unaligned 512-bit accesses only cost time.
    pub may_be_cached: bool,
    pub recurses: bool,
}

pub type Blocks<'a> = &'a mut dyn Iterator<Item = Block>;

#[inline(always)]
fn call<P: Partials>(
    body: &impl Body<P>,
    settled: Settled,
    starts: Starts,
    blocks: Blocks,
    states: &mut Lanes<P::State>,
) {
    body(settled, Rows::new(blocks, has_lanes::<P>().then_some(states.len()), starts), states);
}

/// Each copy is a function of its own, as a parameter such as `states` is known to alias nothing.
#[inline(never)]
fn general<P: Partials>(
    body: &impl Body<P>,
    settled: Settled,
    inputs: &[Input],
    blocks: Blocks,
    states: &mut Lanes<P::State>,
) {
    let starts = std::array::from_fn(|position| inputs::nth(inputs, position).as_ptr().cast());
    call(body, settled, starts, blocks, states);
}

impl Choice {
    #[inline]
    pub fn run<P: Partials>(
        self,
        body: &impl Body<P>,
        inputs: &[Input],
        blocks: Blocks,
        states: &mut Lanes<P::State>,
    ) {
        let _limited = self.recurses.then(Limited::start);
        #[cfg(not(debug_assertions))]
        if self.settled != Settled::Nothing {
            macro_rules! run_with {
                ($($feature:tt),*) => {
                    run_with!($($feature),*; a 0, b 1, c 2, d 3, e 4, f 5, g 6, h 7, i 8, j 9, k 10, l 11)
                };
                ($($feature:tt),*; $($input:ident $position:literal),*) => {{
                    $(#[target_feature(enable = $feature)])*
                    #[inline(never)]
                    #[allow(clippy::too_many_arguments)]
                    unsafe fn special<P: Partials, const PROVED: bool>(
                        body: &impl Body<P>,
                        blocks: Blocks,
                        states: &mut Lanes<P::State>,
                        $($input: Input),*
                    ) {
                        let settled = if PROVED { Settled::Bounds } else { Settled::Residency };
                        call(body, settled, [$($input.as_ptr().cast()),*], blocks, states);
                    }
                    static HAS: std::sync::LazyLock<bool> =
                        std::sync::LazyLock::new(|| true $(&& std::is_x86_feature_detected!($feature))*);
                    if *HAS {
                        $(let $input = inputs::nth(inputs, $position);)*
                        // SAFETY: the CPU has the features that these copies were compiled for.
                        return unsafe {
                            match self.settled {
                                Settled::Bounds => special::<P, true>(body, blocks, states, $($input),*),
                                _ => special::<P, false>(body, blocks, states, $($input),*),
                            }
                        };
                    }
                }};
            }
            #[cfg(target_arch = "x86_64")]
            if self.may_be_cached {
                // CPUs that lack the last two are slower with 512 bits than with 256.
                run_with!(
                    "avx512vl",
                    "avx512dq",
                    "bmi1",
                    "bmi2",
                    "lzcnt",
                    "avx512vbmi2",
                    "avx512bf16"
                );
            }
            #[cfg(target_arch = "x86_64")]
            run_with!("avx2", "fma", "bmi1", "bmi2", "lzcnt");
            #[cfg(not(target_arch = "x86_64"))]
            run_with!();
        }
        general(body, self.settled, inputs, blocks, states);
    }
}
