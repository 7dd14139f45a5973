//! Runs a `team` loop's native body.
//!
//! The loop may stand in a function that knows nothing of its caller, so the launch leaves a
//! [`Mode`] with each thread that runs its iterations.

mod iterations;
mod reduction;
mod scans;
mod spread;
mod values;

use std::cell::Cell;

use self::iterations::{Grouping, Iterations};
pub use self::reduction::Reduction;
pub(super) use self::scans::CounterKeys;
pub use self::scans::{InOrder, is_counter};
use self::spread::Spread;
pub use self::values::{Room, Values, Variables};
use super::{SERIAL_WORK, crew};
use crate::analysis::cost;
use crate::ir::{Kernel, Stmt, walk};
use crate::launch::Launch;

/// How this thread runs a team loop.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    grouping: Grouping,
    /// The cores that a loop may use. Only a launch that has proved that safe gives more than one.
    seats: u16,
    /// The iterations that are worth a core.
    grain: u32,
    counters: Option<&'static CounterKeys>,
}

const PLAIN: Mode = Mode { grouping: Grouping::Serial, seats: 1, grain: u32::MAX, counters: None };

thread_local!(static MODE: Cell<Mode> = const { Cell::new(PLAIN) });

/// Puts the earlier mode back when it is dropped.
pub(super) struct Entered(Mode);

impl Mode {
    #[inline(always)]
    pub(super) fn enter(self) -> Entered {
        Entered(MODE.replace(self))
    }

    /// When this many threads run outer iterations, and so share the cores.
    pub(super) fn among(self, threads: usize) -> Mode {
        Mode { seats: (usize::from(self.seats) / threads).max(1) as u16, ..self }
    }
}

impl Drop for Entered {
    #[inline(always)]
    fn drop(&mut self) {
        MODE.set(self.0);
    }
}

/// How many iterations of a kernel's costliest team loop are worth a core, if it has one.
pub(super) fn grain(kernel: &Kernel) -> Option<u32> {
    let mut most = None;
    walk(&kernel.body, &mut |stmt| {
        if let Stmt::Team(team) = stmt {
            most = most.max(team.loops().map(|(_, body)| cost(body)));
        }
    });
    most.map(|cost| SERIAL_WORK.div_ceil(cost.max(1)) as u32)
}

impl Launch<'_> {
    #[inline]
    pub(super) fn team_mode(&self) -> Option<Mode> {
        let grain = self.prepared.cpu.team_grain?;
        let grouping = match (self.options().reproducible, &self.prepared.kernel.target) {
            (false, _) => Grouping::Free,
            (true, None) => Grouping::Fixed,
            (true, Some(_)) => Grouping::Chunked,
        };
        let seats = if self.teams_may_spread() { crew::size() } else { 1 };
        Some(Mode {
            grouping,
            seats: seats.try_into().unwrap_or(u16::MAX),
            grain,
            counters: self.prepared.cpu.team_counters,
        })
    }

    /// Whether a team loop may use the cores that the outer loop leaves idle.
    pub(crate) fn teams_may_spread(&self) -> bool {
        self.verdict.teams_may_spread && !self.prepared.cpu.keeps_to_caller
    }
}

/// `body` takes an iteration's counters, its position in serial order, a state, and `values`.
#[inline(always)]
pub fn run<R: Reduction, V: Values, const AXES: usize>(
    mut variables: R,
    counts: [usize; AXES],
    values: V,
    mut body: impl FnMut([usize; AXES], usize, &mut R::State, V),
) {
    let entered = PLAIN.enter();
    let all = Iterations::all(counts);
    let lanes = entered.0.grouping.lanes::<R>(all.range.len());
    let spread = match (R::IS_ORDERED, R::HAS_GROUPING) {
        (false, _) => Spread::of::<R>(entered.0, all.range.len()),
        (true, true) => Spread::of::<R>(Mode { seats: 1, ..entered.0 }, all.range.len()),
        (true, false) => None,
    };
    let part = if let Some(spread) = spread {
        // SAFETY: a mode has several seats only within a launch that has proved its team loops.
        unsafe { spread.run::<R, V, _, AXES>(variables.start(), counts, values, body) }
    } else if lanes > 1 {
        all.in_lanes::<R, V>(|| variables.start(), lanes, values, &mut body)
    } else {
        let mut state = variables.take();
        all.in_order(&mut state, values, &mut body);
        return variables.put(state);
    };
    let mut total = variables.take();
    R::merge(&mut total, part);
    variables.put(total);
}
