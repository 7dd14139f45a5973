//! Compiles a loop's body for each width of vector, with bounds checks and without, and picks one
//! copy at run time. Rust never fuses a multiply and an add, so all give the same bits.

use super::buffers::{Buffers, Starts};
use super::depth::Limited;
use super::lanes::Lanes;
use super::partials::{Partials, has_lanes};
use super::rows::{Block, Rows};
use crate::data::far;
use crate::data::local::Settled;

/// Runs a task's rows.
pub trait Body<P: Partials>: Fn(Settled, Rows, &mut Lanes<P::State>) + Sync {}

impl<P: Partials, F: Fn(Settled, Rows, &mut Lanes<P::State>) + Sync> Body<P> for F {}

/// Which of the copies suits a launch.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "not every build has a choice")]
pub struct Choice {
    pub settled: Settled,
    pub most_for_far: Settled,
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
    buffers: Buffers,
    blocks: Blocks,
    states: &mut Lanes<P::State>,
) {
    let starts = Starts {
        inputs: std::array::from_fn(|position| buffers.input(position).as_ptr().cast()),
        claims: std::array::from_fn(|position| buffers.claim(position)),
    };
    call(body, settled, starts, blocks, states);
}

impl Choice {
    #[inline]
    pub fn run<P: Partials>(
        self,
        body: &impl Body<P>,
        buffers: Buffers,
        blocks: Blocks,
        states: &mut Lanes<P::State>,
    ) {
        let _limited = self.recurses.then(Limited::start);
        let settled =
            if buffers.has_far { self.settled.min(self.most_for_far) } else { self.settled };
        // SAFETY: that is what holds for all the arrays that the body indexes.
        let _told = buffers.has_far.then(|| unsafe { far::tell_thread(settled) });
        #[cfg(not(debug_assertions))]
        if settled != Settled::Nothing {
            use super::buffers::{Claim, Input};
            macro_rules! run_with {
                ($($feature:tt),*) => {
                    run_with!($($feature),*; a 0, b 1, c 2, d 3, e 4, f 5, g 6, h 7, i 8, j 9, k 10, l 11;
                        s 0, t 1, u 2, v 3, w 4, x 5, y 6, z 7)
                };
                ($($feature:tt),*; $($input:ident $position:literal),*; $($claim:ident $place:literal),*) => {{
                    $(#[target_feature(enable = $feature)])*
                    #[inline(never)]
                    #[allow(clippy::too_many_arguments)]
                    unsafe fn special<P: Partials, const PROVED: bool>(
                        body: &impl Body<P>,
                        blocks: Blocks,
                        states: &mut Lanes<P::State>,
                        $($input: Input,)*
                        $($claim: Claim),*
                    ) {
                        let settled = if PROVED { Settled::Bounds } else { Settled::Residency };
                        let inputs = [$($input.as_ptr().cast()),*];
                        let claims = [$(std::ptr::from_mut($claim).cast()),*];
                        call(body, settled, Starts { inputs, claims }, blocks, states);
                    }
                    static HAS: std::sync::LazyLock<bool> =
                        std::sync::LazyLock::new(|| true $(&& std::is_x86_feature_detected!($feature))*);
                    if *HAS {
                        $(let $input = buffers.input($position);)*
                        // SAFETY: it is not null, and spans no bytes.
                        $(let $claim: Claim = unsafe { &mut *buffers.claim($place).cast() };)*
                        // SAFETY: the CPU has the features that these copies were compiled for.
                        return unsafe {
                            match settled {
                                Settled::Bounds => special::<P, true>(body, blocks, states, $($input,)* $($claim),*),
                                _ => special::<P, false>(body, blocks, states, $($input,)* $($claim),*),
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
        general(body, settled, buffers, blocks, states);
    }
}
