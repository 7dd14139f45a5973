//! Runs a `team` loop's native body.
//!
//! The loop may stand in a function that knows nothing of its caller, so the launch leaves a
//! [`Mode`] with each thread that runs its iterations.

#![allow(missing_docs, reason = "only the macros' output names these")]

mod iterations;
mod lent;
mod reduction;
mod scans;
mod site;
mod spread;
mod values;

use std::cell::Cell;

use self::iterations::{FIXED_LANES, Grouping, Iterations};
pub use self::lent::{LendWhole, Lender, Loans, Reborrow};
pub use self::reduction::Reduction;
pub(super) use self::scans::CounterKeys;
pub use self::scans::{InOrder, is_counter};
pub use self::site::Site;
pub use self::values::{Held, HoldOpaque, Holder, Values, Variables};
use super::{SERIAL_WORK, crew};
use crate::analysis::cost;
use crate::data::local::Settled;
use crate::ir::{Kernel, Stmt, walk};
use crate::launch::Launch;

/// How this thread runs a team loop. It has no padding, whose copy at each loop would stall a short one.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    grouping: Grouping,
    /// The cores that a loop may use. Only a launch that has proved that safe gives more than one.
    seats: u8,
    /// The iterations that are worth a core.
    grain: u32,
    counters: Option<&'static CounterKeys>,
    /// What holds for the loops of any function that the body calls.
    settled: Settled,
    is_target: bool,
}

const PLAIN: Mode = Mode {
    grouping: Grouping::Serial,
    seats: 1,
    grain: u32::MAX,
    counters: None,
    settled: Settled::Nothing,
    is_target: false,
};

thread_local!(static MODE: Cell<Mode> = const { Cell::new(PLAIN) });

/// Puts the earlier mode back when it is dropped.
pub(super) struct Entered(Mode);

impl Mode {
    #[inline(always)]
    pub(super) fn enter(self) -> Entered {
        Entered(MODE.replace(self))
    }

    pub(super) fn may_spread(self) -> bool {
        self.seats > 1
    }

    /// When this many threads run outer iterations, and so share the cores.
    pub(super) fn among(self, threads: usize) -> Mode {
        Mode { seats: (usize::from(self.seats) / threads).max(1) as u8, ..self }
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
    pub(super) fn team_mode(&self, settled: Settled) -> Option<Mode> {
        let (kernel, grain) = (&self.prepared.kernel, self.prepared.cpu.team_grain?);
        let grouping = match (self.options().reproducible, &kernel.target) {
            (false, _) => Grouping::Free,
            (true, None) => Grouping::Fixed,
            (true, Some(_)) => Grouping::Chunked,
        };
        let seats = if self.teams_may_spread() { crew::size() } else { 1 };
        Some(Mode {
            grouping,
            seats: seats.try_into().unwrap_or(u8::MAX),
            grain,
            counters: self.prepared.cpu.team_counters,
            // Such a kernel may call functions that the proof has not seen.
            settled: if kernel.calls_unseen_code || kernel.recurses {
                Settled::Nothing
            } else {
                settled
            },
            is_target: kernel.target.is_some(),
        })
    }

    /// Whether a team loop may use the cores that the outer loop leaves idle.
    pub(crate) fn teams_may_spread(&self) -> bool {
        self.verdict.teams_may_spread && !self.prepared.cpu.keeps_to_caller
    }
}

/// `body` takes an iteration's counters, its position in serial order, a state, `values` and `lent`.
#[inline(always)]
pub fn run<R: Reduction, V: Values, L: Loans, const AXES: usize>(
    mut variables: R,
    counts: [usize; AXES],
    site: Site,
    values: V,
    mut lent: L,
    mut body: impl FnMut([usize; AXES], usize, &mut R::State, V, &mut L),
) {
    let entered = PLAIN.enter();
    let (mode, all) = (entered.0, Iterations::all(counts));
    let (len, settled) = (all.range.len(), site.settled(mode));
    // A sparse row is over too soon to pay for more tests.
    let is_brief = (len < FIXED_LANES) & (mode.seats == 1) & (mode.grouping == Grouping::Free);
    let (lanes, spread) = match is_brief {
        true => (1, None),
        false => (mode.grouping.lanes::<R>(len), site.spread::<R, V, L>(mode, len)),
    };
    let part = if let Some(spread) = spread {
        let start = variables.start();
        let in_tasks = if V::IS_FAR { settled.min(mode.settled) } else { settled };
        // SAFETY: only a launch enters a mode that spreads or settles anything, and it gives several
        // seats only if it has proved its team loops.
        unsafe {
            values.copied(
                settled,
                #[inline(always)]
                |values| {
                    spread.run::<R, V, L, _, AXES>(start, counts, in_tasks, (values, lent, body))
                },
            )
        }
    } else if lanes > 1 {
        all.in_lanes::<R>(|| variables.start(), lanes, applied(&mut body, values, &mut lent))
    } else {
        let mut state = variables.take();
        all.in_order(&mut state, applied(&mut body, values, &mut lent));
        return variables.put(state);
    };
    let mut total = variables.take();
    R::merge(&mut total, part);
    variables.put(total);
}

/// The body, with the parameters that are the same in every iteration.
#[inline(always)]
fn applied<S, V: Copy, L, const AXES: usize>(
    body: &mut impl FnMut([usize; AXES], usize, &mut S, V, &mut L),
    values: V,
    lent: &mut L,
) -> impl FnMut([usize; AXES], usize, &mut S) {
    #[inline(always)]
    move |counters, position, state| body(counters, position, state, values, lent)
}
