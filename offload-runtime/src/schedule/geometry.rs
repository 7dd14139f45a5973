//! The numbers of one launch: its grid, and the memory that goes with that.

use super::*;

const GLOBAL_SCRATCH_BYTES: usize = 2 << 30;
/// On a small GPU, scratch takes at most one part in this many of its memory.
const GLOBAL_SCRATCH_SHARE: usize = 8;

/// How a compiled kernel fills a multiprocessor.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Occupancy {
    /// The threads of a block.
    pub block: u32,
    /// How many such blocks run at once.
    pub resident: u32,
}

impl Occupancy {
    /// The block size that the schedule allows and that puts most threads on a multiprocessor.
    pub fn fullest<E>(
        schedule: &Schedule,
        resident: impl Fn(u32) -> Result<u32, E>,
    ) -> Result<Occupancy, E> {
        let mut best = Occupancy { block: schedule.block, resident: resident(schedule.block)? };
        let smaller = [4, 2].map(|warps| warps * schedule.lanes).into_iter();
        for block in smaller.filter(|&block| schedule.may_shrink && block < schedule.block) {
            let resident = resident(block)?;
            if block * resident > best.block * best.resident {
                best = Occupancy { block, resident };
            }
        }
        Ok(best)
    }
}

#[derive(Clone, PartialEq, Debug)]
pub struct Geometry {
    pub blocks: u32,
    pub threads: u32,
    /// `Setting::RowLen` and `Setting::RowLead`.
    pub row_len: usize,
    pub row_lead: usize,
    pub batch: usize,
    pub slices: usize,
    /// For each `private` capture whose rows are in global memory, their total size.
    pub scratch_bytes: Vec<(usize, usize)>,
    /// The room that partial results need.
    pub partial_bytes: usize,
    /// `Setting::RelayOffset`.
    pub relay_offset: usize,
}

impl Geometry {
    #[inline]
    pub fn of(
        schedule: &Schedule,
        occupancy: Occupancy,
        facts: &Facts,
        limits: &Limits,
    ) -> Geometry {
        // A team takes iterations and scratch as one thread would.
        let (kernel, threads) =
            (facts.kernel, (occupancy.block / schedule.team_size()).max(1) as usize);
        let (row_len, row_lead) = row(schedule, facts);
        let sliced = schedule.teams.filter(|teams| teams.is_sliced);
        let slices = sliced.map_or(1, |teams| teams.slices(facts, limits));
        let mut blocks = blocks(schedule, occupancy, row_len, slices, facts, limits);
        let chunks = facts.chunks();
        if let Some(chunks) = &chunks {
            blocks = blocks.min(chunks.count.div_ceil(threads));
        }
        let rows = kernel.privates.iter().zip(facts.private_bytes()).zip(&schedule.scratch);
        let rows = rows.filter(|(_, scratch)| **scratch == Scratch::Global);
        let mut scratch_bytes = Vec::new();
        rows.for_each(|((private, bytes), _)| scratch_bytes.push((private.0, bytes)));
        if let Some(bytes) = scratch_bytes.iter().map(|row| row.1).reduce(usize::saturating_add) {
            let room = GLOBAL_SCRATCH_BYTES.min(limits.memory_bytes / GLOBAL_SCRATCH_SHARE);
            blocks = blocks.min((room / bytes / threads).max(1));
        }
        scratch_bytes
            .iter_mut()
            .for_each(|(_, bytes)| *bytes = bytes.saturating_mul(blocks * threads));
        let (batch, partial_bytes) = match chunks {
            Some(chunks) => (chunks.len, chunks.bytes),
            None => (
                (facts.iterations / (blocks * threads) / 64).clamp(1, 16),
                kernel.reduced_state().map_or(0, |state| state.size * blocks),
            ),
        };
        let (blocks, threads) = (blocks as u32, occupancy.block);
        let mut geometry = Geometry {
            blocks,
            threads,
            row_len,
            row_lead,
            batch,
            slices,
            scratch_bytes,
            partial_bytes,
            relay_offset: 0,
        };
        if let Some(state) = kernel.scanned_state() {
            geometry.fit_scan(schedule, state, facts.iterations);
        }
        if sliced.is_some() {
            geometry.fit_slices(facts);
        }
        geometry
    }
}

/// The length and the lead that make a warp's stores start on a cache line.
#[inline]
fn row(schedule: &Schedule, facts: &Facts) -> (usize, usize) {
    let Alignment { lead, period } = facts.sizes.alignment;
    let len = *facts.counts.last().expect("at least one loop");
    let padded = (lead + len).next_multiple_of(period);
    match schedule.mapping.jam().map(|jam| jam.spacing) {
        Some(Spacing::Strips) if padded - len <= len / 8 => (padded, lead),
        Some(Spacing::Consecutive) => runs_in_row(schedule, facts),
        // A shift would reorder a thread's iterations, and so change a reduction's result.
        Some(Spacing::Interleaved) if facts.kernel.reductions.is_none() => (len, lead),
        _ => (len, 0),
    }
}

/// For a nest, the length is that in runs.
#[inline]
fn runs_in_row(schedule: &Schedule, facts: &Facts) -> (usize, usize) {
    let Jam { parts, is_wide, .. } = schedule.mapping.jam().expect("it has runs");
    let runs = facts.verdict.runs.filter(|_| is_wide && !facts.kernel.reduces_to_location());
    let head = runs.map_or(0, |runs| runs.head % parts);
    let lead = head.wrapping_neg() % schedule.lanes as usize;
    match facts.counts {
        [_, .., len] => ((len - head) / parts, lead),
        _ => (facts.iterations, lead),
    }
}

#[inline]
fn blocks(
    schedule: &Schedule,
    occupancy: Occupancy,
    row_len: usize,
    slices: usize,
    facts: &Facts,
    limits: &Limits,
) -> usize {
    if let Mapping::Whole { blocks } = schedule.mapping {
        return blocks as usize;
    }
    let (jam, threads) = (schedule.mapping.jam(), occupancy.block as usize);
    let parts = jam.map_or(1, |jam| jam.parts);
    let enough = match (jam.map(|jam| jam.spacing), facts.counts) {
        (Some(Spacing::Strips), [layers, middle @ .., _]) => {
            (layers.div_ceil(parts) * middle.iter().product::<usize>() * row_len).div_ceil(threads)
        }
        _ => match schedule.mapping {
            Mapping::Spans { look_back: Some(_), .. } => {
                return (occupancy.resident * limits.multiprocessors) as usize;
            }
            Mapping::Spans { parts, .. } => return scans::blocks(schedule, parts, facts, limits),
            Mapping::Tiled(tile) if schedule.has_block_for_each_tile => {
                return tile.count(facts.counts);
            }
            Mapping::Tiled(tile) => tile.count(facts.counts),
            _ => (facts.iterations * slices)
                .div_ceil(threads / schedule.team_size() as usize * parts),
        },
    };
    let has_setup = !schedule.scratch.is_empty() || !schedule.privatised.is_empty();
    let per_multiprocessor = if schedule.mapping.is_dynamic() {
        occupancy.resident
    } else if facts.kernel.reductions.is_some() {
        // Not from occupancy, which varies with the checks: the grid decides a float sum's bits.
        (limits.threads_each / occupancy.block).max(1)
    } else if has_setup || matches!(schedule.mapping, Mapping::Refilled { .. }) {
        occupancy.resident
    } else {
        // The hardware balances blocks better than a fixed share does.
        return enough.min((1 << 31) / (threads * parts)).min(limits.max_blocks as usize);
    };
    enough.min((per_multiprocessor * limits.multiprocessors) as usize)
}
