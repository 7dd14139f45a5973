//! Compiles a loop's body once for each width of vector, and picks one at run time. Rust never fuses
//! a multiply and an add, so all give the same bits.

use super::partials::{Partials, has_lanes};
use super::rows::{Block, Rows};

/// Runs a task's rows.
pub trait Body<P: Partials>: Fn(Rows, &mut [P::State]) + Sync {}

impl<P: Partials, F: Fn(Rows, &mut [P::State]) + Sync> Body<P> for F {}

/// Which of the copies suits a launch.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "not every build has a choice")]
pub struct Choice {
    /// Its data may fit in the caches. Beyond them, unaligned 512-bit accesses only cost time.
    pub may_be_cached: bool,
}

impl Choice {
    #[inline]
    pub fn run<P: Partials>(
        self,
        body: &impl Body<P>,
        blocks: &mut dyn Iterator<Item = Block>,
        states: &mut [P::State],
    ) {
        #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
        {
            macro_rules! run_with {
                ($($feature:tt),*) => {{
                    $(#[target_feature(enable = $feature)])*
                    fn wide<P: Partials>(
                        body: &impl Body<P>,
                        blocks: &mut dyn Iterator<Item = Block>,
                        states: &mut [P::State],
                    ) {
                        body(Rows::new(blocks, has_lanes::<P>().then_some(states.len())), states);
                    }
                    static HAS: std::sync::LazyLock<bool> =
                        std::sync::LazyLock::new(|| $(std::is_x86_feature_detected!($feature))&&*);
                    if *HAS {
                        // SAFETY: the CPU has these features.
                        return unsafe { wide(body, blocks, states) };
                    }
                }};
            }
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
            run_with!("avx2", "fma", "bmi1", "bmi2", "lzcnt");
        }
        portable(body, blocks, states);
    }
}

/// As a parameter, `states` is known to alias nothing.
#[inline(never)]
fn portable<P: Partials>(
    body: &impl Body<P>,
    blocks: &mut dyn Iterator<Item = Block>,
    states: &mut [P::State],
) {
    body(Rows::new(blocks, has_lanes::<P>().then_some(states.len())), states);
}
