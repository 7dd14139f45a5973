//! How much of a device a target takes.

use super::teams::BATCH;
use super::*;

/// One block's barrier is so much faster than the grid's that its threads had better take this many
/// light iterations each.
const ONE_BLOCK_PASSES: usize = 4;

impl Schedule {
    /// There is at most one block for each multiprocessor, so all can run at once whatever the
    /// compiler makes of the kernel. Fewer and larger blocks also meet sooner.
    pub(super) fn of_target(facts: &Facts, limits: &Limits) -> Schedule {
        let Clauses { fast_math, reproducible, threads, .. } = facts.clauses;
        let (work, loops) = (facts.structure.teamwork.as_ref(), &facts.sizes.strides.teams);
        let are_light = work.is_none_or(|work| work.are_light);
        let trips = loops.iter().map(|trips| trips.most).max().unwrap_or(1);
        // A heavy body needs the registers of two threads.
        let largest = (limits.max_block / if are_light { 1 } else { 2 }).min(limits.threads_each);
        let (passes, multiprocessors) =
            (if are_light { ONE_BLOCK_PASSES } else { 1 }, limits.multiprocessors as usize);
        let is_one_block =
            trips <= passes * if are_light { largest } else { limits.lanes } as usize;
        let each = if is_one_block { trips } else { trips.div_ceil(multiprocessors) };
        let least =
            if is_one_block || !are_light { limits.lanes } else { limits.usual_block.min(largest) };
        let block = match threads {
            Some(_) => facts.asked_block(limits),
            None => (each.clamp(least as usize, largest as usize) as u32)
                .next_power_of_two()
                .min(largest),
        };
        let blocks = match is_one_block {
            true => 1,
            false => trips
                .div_ceil(block as usize)
                .min(multiprocessors)
                .next_power_of_two()
                .min(multiprocessors) as u32,
        };
        let size = blocks * block;
        // A batch that is seldom full would mostly repeat loads.
        let are_short = trips < 2 * BATCH * size as usize;
        let batch =
            if are_short { trips.div_ceil(size as usize).clamp(1, 2) } else { BATCH / 2 } as u32;
        let teams = work.map(|_| Teams {
            size,
            abreast: 1,
            batch,
            are_short,
            index: if trips < 1 << 31 { Scalar::U32 } else { Scalar::U64 },
            long_row: None,
            is_sliced: false,
            has_fixed_grouping: reproducible,
        });
        Schedule {
            mapping: Mapping::Whole { blocks },
            teams,
            index: Scalar::U32,
            lanes: limits.lanes,
            block,
            may_shrink: false,
            has_block_for_each_tile: false,
            unrolled: Vec::new(),
            scratch: facts.scratch(false).collect(),
            privatised: Vec::new(),
            staged: Vec::new(),
            fast_math: fast_math && !work.is_some_and(|work| work.has_scans),
            exact_sums: reproducible,
            staying: Staying::default(),
        }
    }
}
