//! When a short outer loop cuts its `team` loops into slices, and into how many.

use super::teams::{BATCH, filling};
use super::*;
use crate::analysis::teamwork::Teamwork;

/// Each loop's stored results start at a multiple of this.
pub const SLICE_ALIGN: usize = 16;
/// Whole teams that fill a greater share of the device than one in this many keep its memory busy.
const TOO_FEW: usize = 4;
/// The batches for each thread that repay another kernel.
const MANY_BATCHES: usize = 16;

impl Teams {
    /// The teams for slices, if these would leave most of the device idle for long.
    pub(super) fn sliced(self, work: &Teamwork, facts: &Facts, limits: &Limits) -> Option<Teams> {
        let batch = if work.are_light { BATCH } else { 1 };
        // A whole team is within one block, of which a multiprocessor holds two.
        let running = self.size.min(limits.threads_each / 2 / self.abreast).max(1) as usize;
        let is_slow = filling(facts, limits) >= TOO_FEW * running
            && facts.team_trips() / running >= MANY_BATCHES * batch;
        // Under `fast_math` two kernels could take different branches.
        let can_slice = work.can_slice
            && work.states.iter().all(|state| state.align <= SLICE_ALIGN)
            && self.size > 1
            && !facts.clauses.fast_math;
        let row = *facts.counts.last().expect("at least one loop");
        let (size, abreast) = match self.abreast {
            1 => (limits.usual_block, 1),
            _ => {
                let abreast = row.min(limits.lanes as usize).next_power_of_two() as u32;
                (limits.max_block / abreast, abreast)
            }
        };
        let (batch, is_sliced) = (BATCH as u32, true);
        let sliced = Teams { size, abreast, batch, are_short: false, is_sliced, ..self };
        (is_slow && can_slice && sliced.block(facts, limits).is_some()).then_some(sliced)
    }

    /// Enough to fill the device twice, which evens out its multiprocessors.
    pub(super) fn slices(&self, facts: &Facts, limits: &Limits) -> usize {
        let most = facts.team_trips() / self.batch as usize;
        ((2 * filling(facts, limits)).min(most) / self.size as usize).max(2)
    }
}

impl Geometry {
    /// Sets room aside for the slices' results, after the other partial results.
    pub(super) fn fit_slices(&mut self, facts: &Facts) {
        let states = facts.structure.teamwork.iter().flat_map(|work| &work.states);
        let each: usize = states.map(|state| state.size.next_multiple_of(SLICE_ALIGN)).sum();
        // A scan stores what a slice adds, and what it ends on.
        let has_scans = facts.structure.teamwork.iter().any(|work| work.has_scans);
        let each = if has_scans { 2 * each } else { each };
        self.relay_offset = self.partial_bytes.next_multiple_of(SLICE_ALIGN);
        self.partial_bytes = self.relay_offset + each * self.slices * facts.iterations;
    }
}
