//! Whether a team loop runs where it stands or as tasks, and what is settled for it.

use super::spread::Spread;
use super::{Loans, Mode, Reduction, Values};
use crate::data::local::Settled;

/// Where a team loop stands.
#[derive(Clone, Copy)]
pub enum Site {
    /// In the body of a loop, each copy of which knows what is settled. The loop `is_entangled` if it calls
    /// a closure of that body, or that has far arrays. Other threads could then reach what is never copied,
    /// which would slow the loop on one core too. So only the body's general copy shares it out.
    Body {
        settled: Settled,
        is_entangled: bool,
    },
    Target(Settled),
    Function,
}

/// A shorter loop gains less by a task of its own than that costs.
const ITERATIONS_OF_A_TASK: usize = 32;

impl Site {
    #[inline(always)]
    pub(super) fn settled(self, mode: Mode) -> Settled {
        match self {
            Site::Body { settled, is_entangled }
                if !is_entangled || settled != Settled::Nothing =>
            {
                settled
            }
            Site::Target(settled) => settled,
            // A panic's hook is not a part of the launch.
            _ if mode.settled != Settled::Nothing && std::thread::panicking() => Settled::Nothing,
            _ => mode.settled,
        }
    }

    #[inline(always)]
    pub(super) fn spread<R: Reduction, V: Values, L: Loans>(
        self,
        mode: Mode,
        iterations: usize,
    ) -> Option<Spread> {
        // A target's serial code neither copies what it passes to a function, nor tells its thread anything.
        let is_unsettled = match self {
            Site::Body { settled, is_entangled: true } if settled != Settled::Nothing => {
                return None;
            }
            Site::Body { .. } => false,
            Site::Target(_) => V::IS_FAR,
            Site::Function => mode.is_target,
        };
        let spread = match (R::IS_ORDERED || !L::MAY_SPREAD, R::HAS_GROUPING) {
            (false, _) => Spread::of::<R>(mode, iterations),
            (true, true) => Spread::of::<R>(Mode { seats: 1, ..mode }, iterations),
            (true, false) => None,
        };
        let gains = !cfg!(debug_assertions) && !R::IS_ORDERED && iterations >= ITERATIONS_OF_A_TASK;
        spread.or((is_unsettled && gains).then_some(Spread::alone(mode.grouping)))
    }
}
