//! How a loop with scans is cut into spans, and the room that their totals take.

use super::*;
use crate::analysis::cost;

/// The totals of a scan's pieces are merged in groups of this many. Changing it changes results' bits.
pub const SCAN_GROUP: usize = 32;
/// With this many rounds' loads in flight, light loops keep a GPU's memory busy.
const MOST_PARTS: usize = 8;
/// What a round's shuffles count for, beside its merges.
const ROUND_COST: usize = 100;
/// Enough to even out the multiprocessors, and few enough for one block to add up at once.
const BLOCKS_EACH: usize = 16;

impl Mapping {
    /// `None` if the loop has no scan.
    pub(super) fn of_scan(facts: &Facts, limits: &Limits) -> Option<Mapping> {
        let scan = facts.kernel.scan.as_ref()?;
        let merges = (limits.lanes.ilog2() as usize + 1).saturating_mul(cost(&scan.steps.merge));
        let costs = [facts.structure.cost, cost(&scan.terms), merges, ROUND_COST];
        let round = costs.into_iter().fold(0, usize::saturating_add);
        Some(Mapping::Spans {
            parts: 1 << (limits.unrolled_cost / 3 / round).clamp(1, MOST_PARTS).ilog2(),
        })
    }
}

/// The blocks that a launch would like. A float scan's bits depend on them, so occupancy does not count.
pub fn blocks(schedule: &Schedule, parts: usize, facts: &Facts, limits: &Limits) -> usize {
    let enough = facts.iterations.div_ceil(schedule.block as usize * parts);
    enough.min(BLOCKS_EACH * limits.multiprocessors as usize)
}

impl Geometry {
    /// Sizes the spans, and sets room aside for their totals after the other partial results.
    pub(super) fn fit_scan(&mut self, schedule: &Schedule, state: Ty, iterations: usize) {
        let mut warps = 0;
        if let Mapping::Spans { parts } = schedule.mapping {
            warps = schedule.warps() as usize;
            let span = iterations.div_ceil(self.blocks as usize * warps);
            self.batch = span.next_multiple_of(parts * schedule.lanes as usize);
            self.blocks = iterations.div_ceil(self.batch * warps) as u32;
        }
        let pieces = iterations.div_ceil(self.batch * warps.max(1));
        self.relay_offset = self.partial_bytes.next_multiple_of(state.align.max(16));
        let states = 1 + pieces + pieces.div_ceil(SCAN_GROUP) + pieces * warps;
        self.partial_bytes = self.relay_offset + states * state.size;
    }
}
