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
/// The levels of the tree of totals, in one pass.
pub const SCAN_LEVELS: u32 = 4;
/// What a piece loads for each thread. Those of all threads should stay in the cache until they are run.
const CACHED_BYTES: usize = 64;
/// So long a piece hides the wait for the earlier ones.
const MOST_ROUNDS: usize = 16;
/// A larger total would cost more to hand on than a second pass does.
const MOST_NODE_WORDS: usize = 16;
/// Pieces grow rather than have their nodes take more words than this.
const MOST_WORDS: usize = 1 << 21;

/// The words in which a block publishes a total, 32 bits in each, unless they are too many.
pub fn node_words(ty: Ty) -> Option<usize> {
    fn words(ty: Ty) -> usize {
        match ty.kind() {
            Kind::Scalar(_) => ty.size.div_ceil(4),
            Kind::Array(cell, len) => words(*cell) * len,
            Kind::Record(record) => record.fields.iter().map(|field| words(field.ty)).sum(),
            _ => 0,
        }
    }
    // An array of empty cells could be too long to unroll.
    let has_gaps = ty.contains(&|part| part.size == 0);
    Some(words(ty)).filter(|&words| words <= MOST_NODE_WORDS && !has_gaps)
}

impl Mapping {
    /// `None` if the loop has no scan.
    pub(super) fn of_scan(facts: &Facts, limits: &Limits) -> Option<Mapping> {
        let scan = facts.kernel.scan.as_ref()?;
        let merges = (limits.lanes.ilog2() as usize + 1).saturating_mul(cost(&scan.steps.merge));
        let costs = [facts.structure.cost, cost(&scan.terms), merges, ROUND_COST];
        let round = costs.into_iter().fold(0, usize::saturating_add);
        let parts = 1 << (limits.unrolled_cost / 3 / round).clamp(1, MOST_PARTS).ilog2();
        Some(Mapping::Spans { parts, look_back: LookBack::choose(scan, parts, facts, limits) })
    }
}

/// How a scan runs in one pass, in which a block waits for the totals of earlier ones.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct LookBack {
    /// The iterations of a piece for each thread, unless that would make too many pieces.
    pub rounds: usize,
}

impl LookBack {
    fn choose(scan: &Scan, parts: usize, facts: &Facts, limits: &Limits) -> Option<LookBack> {
        let kernel = facts.kernel;
        node_words(kernel.scanned_state()?)?;
        // Which block gets a piece differs from run to run, and that would regroup such a reduction.
        let is_float = |part: Ty| part.scalar().is_some_and(Scalar::is_float);
        let mut reduced = kernel.reductions.iter().flat_map(|all| &all.captures);
        let is_scanned = |capture: &usize| scan.steps.captures.contains(capture);
        if reduced.any(|own| !is_scanned(own) && kernel.captures[*own].ty.contains(&is_float)) {
            return None;
        }
        if is_short(facts, limits) {
            return Some(LookBack { rounds: parts });
        }
        let mut loaded = 0;
        walk(&scan.terms, &mut |stmt| match stmt {
            Stmt::Assign(_, Rvalue::Load(from))
                if from.local().is_none() && from.operands().count() > 0 =>
            {
                loaded += from.ty.size
            }
            _ => {}
        });
        let rounds = 1 << (CACHED_BYTES / loaded.max(1)).clamp(parts, MOST_ROUNDS).ilog2();
        Some(LookBack { rounds })
    }
}

/// Such a loop takes shorter pieces, to spread over more blocks.
fn is_short(facts: &Facts, limits: &Limits) -> bool {
    facts.iterations < (limits.threads_each * limits.multiprocessors) as usize * MOST_ROUNDS
}

/// A long and light scan takes larger blocks, which have fewer totals to wait for.
pub fn block(mapping: Mapping, facts: &Facts, limits: &Limits) -> Option<u32> {
    let is_light = matches!(mapping, Mapping::Spans { parts: MOST_PARTS, look_back: Some(_) });
    (is_light && facts.clauses.threads.is_none() && !is_short(facts, limits))
        .then(|| (2 * limits.usual_block).min(limits.max_block))
}

/// The blocks that two passes would like. A float scan's bits depend on them, so occupancy does not count.
pub fn blocks(schedule: &Schedule, parts: usize, facts: &Facts, limits: &Limits) -> usize {
    let enough = facts.iterations.div_ceil(schedule.block as usize * parts);
    enough.min(BLOCKS_EACH * limits.multiprocessors as usize)
}

impl Geometry {
    /// Sizes the spans, and sets room aside for their totals after the other partial results.
    pub(super) fn fit_scan(&mut self, schedule: &Schedule, state: Ty, iterations: usize) {
        self.relay_offset = self.partial_bytes.next_multiple_of(state.align.max(16));
        if let Mapping::Spans { look_back: Some(LookBack { rounds, .. }), .. } = schedule.mapping {
            return self.fit_nodes(schedule, rounds, state, iterations);
        }
        let mut warps = 0;
        if let Mapping::Spans { parts, .. } = schedule.mapping {
            warps = schedule.warps() as usize;
            let span = iterations.div_ceil(self.blocks as usize * warps);
            self.batch = span.next_multiple_of(parts * schedule.lanes as usize);
            self.blocks = iterations.div_ceil(self.batch * warps) as u32;
        }
        let pieces = iterations.div_ceil(self.batch * warps.max(1));
        let states = 1 + pieces + pieces.div_ceil(SCAN_GROUP) + pieces * warps;
        self.partial_bytes = self.relay_offset + states * state.size;
    }

    /// The pieces decide a float scan's bits, so they do not depend on the grid.
    fn fit_nodes(&mut self, schedule: &Schedule, rounds: usize, state: Ty, iterations: usize) {
        let (lanes, block) = (schedule.lanes as usize, schedule.block as usize);
        let words = node_words(state).expect("or it would not look back");
        let most_pieces = (lanes.pow(SCAN_LEVELS) - 1).min(MOST_WORDS / words);
        let rounds = iterations.div_ceil(most_pieces * block).next_multiple_of(rounds);
        let pieces = iterations.div_ceil(rounds * block);
        (self.batch, self.blocks) = (rounds * lanes, self.blocks.min(pieces as u32));
        let nodes = pieces + (SCAN_LEVELS as usize - 1) * (pieces / lanes);
        self.partial_bytes = self.relay_offset + state.size.next_multiple_of(8) + 8 * words * nodes;
    }
}
