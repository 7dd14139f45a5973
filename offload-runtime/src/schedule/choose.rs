//! The policy: which schedule a launch gets.

use super::*;
use crate::analysis::CALL_COST;

/// Bodies up to this cost run several iterations a thread.
const LIGHT_COST: usize = 60;
/// So do those up to this cost that store no more than this, in a long loop.
const THIN_COST: usize = 200;
const THIN_BYTES: usize = 8;
/// Sharing a longer loop would cost more in registers than it saves in loads.
const SHARED_LOOP_COST: usize = 250;
/// Out of a loop over tiles NVIDIA's assembler hoists this many weights, to its gain; more crowd the registers.
const HOISTED_WEIGHTS: usize = 100;
/// Larger scratch would make the driver set aside gigabytes of local memory.
const LOCAL_SCRATCH_BYTES: usize = 8 << 10;
/// NVIDIA's assembler keeps a shorter array in registers, and indexes it through chains of selects.
const LEAST_LOCAL_CELLS: usize = 16;
/// What the scratch that a team shares may take of a block's shared memory.
const SHARED_SCRATCH_BYTES: usize = 32 << 10;

/// All that the choice knows of the number of iterations, unless it looks at each trip count.
#[derive(Clone, Copy, PartialEq)]
pub struct Class {
    is_narrow: bool,
    fills_device: bool,
    is_long: bool,
}

impl Class {
    #[inline]
    fn of(iterations: usize, limits: &Limits) -> Class {
        let threads = (limits.threads_each * limits.multiprocessors) as usize;
        Class {
            is_narrow: is_narrow(iterations),
            fills_device: iterations >= threads / 2,
            is_long: iterations >= 4 * threads,
        }
    }
}

#[inline]
pub(super) fn is_narrow(iterations: usize) -> bool {
    iterations < 1 << 31
}

impl Schedule {
    /// Launches under one verdict that are in the same class get the same schedule, whatever their trip
    /// counts. A loop whose choice looks closer at those has no class.
    #[inline]
    pub fn class(
        (kernel, structure, verdict): (&Kernel, &Structure, &Verdict),
        iterations: usize,
        limits: &Limits,
    ) -> Option<Class> {
        let is_plain = kernel.target.is_none()
            && kernel.scan.is_none()
            && structure.teamwork.is_none()
            && !verdict.reads_trips(structure);
        is_plain.then(|| Class::of(iterations, limits))
    }

    #[inline]
    pub fn choose(facts: &Facts, limits: &Limits) -> Schedule {
        if facts.kernel.target.is_some() {
            return Schedule::of_target(facts, limits);
        }
        let Clauses { dynamic, fast_math, reproducible, threads, .. } = facts.clauses;
        let (class, teams) = (Class::of(facts.iterations, limits), Teams::choose(facts, limits));
        let shared = teams.filter(|teams| teams.size > 1);
        let (tile, wide) = (Tile::choose(facts, limits), Jam::of_small_cells(facts, limits));
        // Wide loads do more for small cells than shared ones do.
        let tile = tile.filter(|(tile, _)| wide.is_none() || tile.sharing != Sharing::Window);
        let wide = wide.filter(|_| tile.is_none()).or_else(|| Jam::of_filter(facts, limits));
        let ((tile, unrolled), (wide, window)) = (tile.unzip(), wide.unzip());
        let spans = Mapping::of_scan(facts, limits);
        let mapping = match wide.or_else(|| jam(facts, class)) {
            _ if facts.chunks().is_some() => Mapping::Chunks,
            _ if spans.is_some() => spans.expect("just tested"),
            _ if shared.is_some() && !dynamic => Mapping::Static,
            _ if shared.is_some() => Mapping::Dynamic,
            _ if facts.structure.has_refill && limits.lanes_can_meet => {
                Mapping::Refilled { dynamic }
            }
            _ if dynamic => Mapping::Dynamic,
            jam => tile.map(Mapping::Tiled).or(jam.map(Mapping::Jammed)).unwrap_or(Mapping::Static),
        };
        let privatised = match mapping {
            Mapping::Chunks => Vec::new(),
            _ => reductions::privatised(&facts.arrays),
        };
        // The grid decides a float sum's bits, so it must not depend on the registers.
        let is_grid_free = (facts.kernel.reductions.is_none() || dynamic) && privatised.is_empty();
        let block = shared
            .and_then(|teams| teams.block(facts, limits))
            .or(tile.map(|tile| tile.block() as u32))
            .or_else(|| scans::block(mapping, facts, limits));
        let passes = unrolled.iter().flatten().fold(1, |all, (_, trips)| trips.saturating_mul(all));
        let is_small_window = (2..=HOISTED_WEIGHTS).contains(&passes);
        Schedule {
            mapping,
            teams,
            index: if class.is_narrow { Scalar::U32 } else { Scalar::U64 },
            lanes: limits.lanes,
            block: block.unwrap_or_else(|| facts.asked_block(limits)),
            has_block_for_each_tile: facts.kernel.reductions.is_none()
                && !is_small_window
                && tile.is_some_and(|tile| tile.count(facts.counts) <= limits.max_blocks as usize),
            unrolled: unrolled.or(window).unwrap_or_default(),
            may_shrink: threads.is_none()
                && block.is_none()
                && shared.is_none()
                && spans.is_none()
                && mapping.jam().is_none()
                && is_grid_free,
            scratch: facts.scratch(shared.is_some()).collect(),
            privatised,
            staged: facts.staged(mapping, facts.asked_block(limits)),
            // A scan computes its terms more than once, and must find the same each time.
            fast_math: fast_math
                && spans.is_none()
                && !facts.structure.teamwork.as_ref().is_some_and(|work| work.has_scans),
            exact_sums: reproducible,
            staying: Staying::default(),
        }
    }
}

#[inline]
fn jam(facts: &Facts, class: Class) -> Option<Jam> {
    let Facts { kernel, structure, .. } = facts;
    // Strips take a thread's iterations out of order, and `minloc` needs that order for its ties.
    let spacing = match (kernel.counters.len(), &kernel.reductions) {
        (2.., _) if !kernel.reduces_to_location() => Spacing::Strips,
        (1, Some(_)) if facts.usage.written.is_empty() => Spacing::Consecutive,
        _ => Spacing::Interleaved,
    };
    let atomics = kernel.array_reductions.len() + structure.appends.len();
    let light = LIGHT_COST + CALL_COST * atomics;
    // One such iteration in each thread has too few bytes in flight to keep the memory busy.
    let is_thin = structure.cost <= THIN_COST
        && structure.stored_bytes <= THIN_BYTES
        && structure.teamwork.is_none()
        && class.is_long;
    if !structure.has_loops && (structure.cost <= light || is_thin) {
        return Some(Jam { parts: 4, spacing, shares_loop: false, is_wide: false });
    }
    let shared = match spacing {
        Spacing::Strips => structure.loop_shared_along_outermost,
        _ => structure.loop_shared_by_all,
    };
    (class.fills_device && shared? <= SHARED_LOOP_COST).then_some(Jam {
        parts: 2,
        spacing,
        shares_loop: true,
        is_wide: false,
    })
}

impl Facts<'_> {
    /// The threads of a block, in whole warps.
    #[inline]
    pub(super) fn asked_block(&self, limits: &Limits) -> u32 {
        let asked = self.clauses.threads.map(|n| n.clamp(1, limits.max_block as usize) as u32);
        asked.unwrap_or(limits.usual_block).next_multiple_of(limits.lanes)
    }

    pub(super) fn scratch(&self, has_teams: bool) -> impl Iterator<Item = Scratch> {
        let (privates, shared) = (&self.kernel.privates, &self.kernel.team_shared);
        let sizes = self.private_bytes().zip(&self.private_lens);
        privates.iter().zip(sizes).map(move |((_, local), (bytes, len))| {
            let room = match has_teams && shared.contains(local) {
                true => SHARED_SCRATCH_BYTES / shared.len().next_power_of_two(),
                false => LOCAL_SCRATCH_BYTES,
            };
            if bytes <= room {
                Scratch::Local(len.next_power_of_two().max(LEAST_LOCAL_CELLS))
            } else {
                Scratch::Global
            }
        })
    }

    /// The size of each `private` slice's cells.
    pub(super) fn private_bytes(&self) -> impl Iterator<Item = usize> {
        self.kernel.privates.iter().zip(&self.private_lens).map(|(&(_, local), len)| {
            let cell = self.kernel.locals[local.0].ty.target().and_then(Ty::element);
            len * cell.map_or(0, |cell| cell.size)
        })
    }
}
