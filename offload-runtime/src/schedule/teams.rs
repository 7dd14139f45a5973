//! How many threads run one outer iteration, and where in a block they are.

use super::*;
use crate::analysis::teamwork::Teamwork;

/// The shared memory that every device gives a block, less some for the outer loop's reductions.
const SHARED_BYTES: usize = 46 << 10;
/// With more than this for each thread, shared memory leaves a multiprocessor half empty.
const SHARED_BYTES_A_THREAD: usize = 128;
/// Memory moves in pieces of this size.
pub(super) const SECTOR_BYTES: usize = 32;
/// So many loads in flight for each thread keep memory busy.
pub(super) const BATCH: usize = 8;
/// The lanes that a reproducible reduction is grouped by, on every device.
pub const FIXED_LANES: u32 = 32;

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Teams {
    /// The threads of one team: a power of two, or whole warps.
    pub size: u32,
    /// How many teams have their threads in turn in neighbouring lanes. With 1, a team's own
    /// threads are neighbours.
    pub abreast: u32,
    /// How many iterations of a `team` loop a thread loads for at a time.
    pub batch: u32,
    /// A loop is seldom long enough to fill a batch for every thread.
    pub are_short: bool,
    /// The type that the iterations of collapsed `team` loops are counted in.
    pub index: Scalar,
    /// An outer iteration whose first `team` loop is longer than this is left to the whole block.
    pub long_row: Option<u32>,
    /// Each `team` loop is cut into slices, which teams in different blocks run.
    pub is_sliced: bool,
    /// Floats are reduced as [`FIXED_LANES`] lanes would.
    pub has_fixed_grouping: bool,
}

impl Teams {
    /// Whether a team lies within one warp. Otherwise a block holds `abreast` teams.
    pub fn is_in_warp(&self, lanes: u32) -> bool {
        self.size * self.abreast <= lanes
    }

    /// The team that a whole block makes.
    pub fn for_long_rows(self, block: u32) -> Teams {
        Teams { size: block, batch: BATCH as u32 / 2, are_short: false, ..self }
    }

    /// `None` unless the loop holds `team` loops.
    pub(super) fn choose(facts: &Facts, limits: &Limits) -> Option<Teams> {
        let (work, loops) = (facts.structure.teamwork.as_ref()?, &facts.sizes.strides.teams);
        let trips = facts.team_trips();
        let has_floats =
            |state: &Ty| state.contains(&|part| part.scalar().is_some_and(Scalar::is_float));
        let has_fixed_grouping = facts.clauses.reproducible && work.states.iter().any(has_floats);
        let is_across = !work.may_wait && facts.kernel.team_shared.is_empty() && goes_across(facts);
        let size = match facts.clauses.team_size {
            // A chunk's row of an array is updated in serial order.
            _ if work.needs_one_thread
                || (work.reduces_outer_array && facts.chunks().is_some()) =>
            {
                1
            }
            // Serial order is the grouping that every device can follow.
            _ if work.scans_floats && facts.clauses.reproducible => 1,
            Some(..=1) => 1,
            Some(asked) if asked <= limits.lanes as usize => asked.next_power_of_two() as u32,
            Some(asked) => {
                (asked.min(limits.max_block as usize) as u32).next_multiple_of(limits.lanes)
            }
            None if is_across => size_across(trips, facts, limits),
            None => size_along(trips, work, facts, limits),
        };
        let size = match size {
            1 => 1,
            _ if has_fixed_grouping => FIXED_LANES,
            // Teams of one warp wait for each other.
            _ if work.may_wait => size.max(limits.lanes),
            _ => size,
        };
        let is_ragged = loops.first().is_some_and(|trips| trips.are_ragged);
        // Rows of many lengths would leave most of a long batch unused.
        let longest = if is_ragged { BATCH / 2 } else { BATCH };
        let batch = trips.div_ceil(size as usize).clamp(2, longest).next_power_of_two() as u32;
        let mut teams = Teams {
            size,
            abreast: if is_across { abreast(size, facts, limits) } else { 1 },
            batch,
            are_short: is_ragged && trips < (4 * size * batch) as usize,
            index: if loops.iter().all(|trips| trips.most < 1 << 31) {
                Scalar::U32
            } else {
                Scalar::U64
            },
            long_row: None,
            is_sliced: false,
            has_fixed_grouping,
        };
        while teams.size > 1 && teams.block(facts, limits).is_none() {
            teams = teams.with_less_memory(limits);
        }
        let has_no_state = facts.kernel.reductions.is_none()
            && facts.kernel.privates.is_empty()
            && facts.kernel.team_shared.is_empty();
        let is_free = facts.clauses.team_size.is_none()
            && !facts.clauses.dynamic
            && !has_fixed_grouping
            && facts.chunks().is_none();
        if let Some(sliced) = is_free.then(|| teams.sliced(work, facts, limits)).flatten() {
            return Some(sliced);
        }
        if is_ragged && work.can_restart && has_no_state && is_free {
            let helped = Teams {
                long_row: Some((16 * teams.size * batch).max(limits.usual_block)),
                ..teams
            };
            let is_small = teams.size > 1 && teams.abreast == 1 && teams.is_in_warp(limits.lanes);
            if is_small && !work.may_wait && helped.block(facts, limits).is_some() {
                teams = helped;
            }
        }
        Some(teams)
    }

    /// The next shape to try. A team of one warp needs least shared memory, but for a single thread.
    fn with_less_memory(self, limits: &Limits) -> Teams {
        match (self.abreast, self.size) {
            (2.., _) => Teams { abreast: 1, ..self },
            (_, size) if size == limits.lanes || self.has_fixed_grouping => {
                Teams { size: 1, ..self }
            }
            (_, size) if size < limits.lanes => Teams { size: 2 * size, ..self },
            (_, size) => Teams { size: size.next_power_of_two() / 2, ..self },
        }
    }

    /// The threads of a block, unless its shared memory is too small.
    pub(super) fn block(&self, facts: &Facts, limits: &Limits) -> Option<u32> {
        let work = facts.structure.teamwork.as_ref()?;
        let copies = reductions::privatised(&facts.arrays).into_iter();
        let cell = |path: &Path| facts.kernel.ty_at(&path.join(Step::Element)).size;
        let room = SHARED_BYTES - copies.map(|(path, len)| cell(&path) * len).sum::<usize>();
        let reduced =
            work.states.iter().map(|state| state.size).sum::<usize>() - work.scanned_bytes;
        // A scan passes on a total for each team in each warp, and one for each team. In slices, a
        // second scan adds up the earlier slices.
        let exchanged = |block: u32| {
            let totals =
                (block / limits.lanes + 1) * self.abreast * (1 + u32::from(self.is_sliced));
            block as usize * reduced + totals as usize * work.scanned_bytes
        };
        let fits = |&block: &u32| {
            let is_of_block = !self.is_in_warp(limits.lanes) || self.long_row.is_some();
            let arrays = (block / self.size) as usize * facts.team_bytes(work);
            arrays + if is_of_block { exchanged(block) } else { 0 } <= room
        };
        if !self.is_in_warp(limits.lanes) {
            return Some(self.size * self.abreast).filter(fits);
        }
        let warps = facts.asked_block(limits) / limits.lanes;
        (1..=warps).rev().map(|warps| warps * limits.lanes).find(fits)
    }
}

impl Facts<'_> {
    /// The usual length of the longest `team` loop.
    pub(super) fn team_trips(&self) -> usize {
        self.sizes.strides.teams.iter().map(|trips| trips.usual).max().unwrap_or(1)
    }

    /// The shared memory of one team.
    fn team_bytes(&self, work: &Teamwork) -> usize {
        let slices =
            self.kernel.privates.iter().zip(self.scratch(true)).map(|(&(_, local), scratch)| {
                let cell = self.kernel.locals[local.0].ty.target().and_then(Ty::element);
                match (scratch, cell) {
                    (Scratch::Local(len), Some(cell))
                        if self.kernel.team_shared.contains(&local) =>
                    {
                        (len * cell.size).next_multiple_of(16)
                    }
                    _ => 0,
                }
            });
        work.shared_bytes + slices.sum::<usize>()
    }
}

/// Whether less memory moves if neighbouring lanes have neighbouring outer iterations.
fn goes_across(facts: &Facts) -> bool {
    let moved = |stride: fn(&Stride) -> Option<usize>| {
        let shared = facts.sizes.strides.accesses.iter().filter(|access| access.is_in_team);
        let bytes = |access: &Stride| {
            stride(access).map_or(SECTOR_BYTES, |bytes| bytes.clamp(1, SECTOR_BYTES))
        };
        shared.map(|access| access.times as f64 * bytes(access) as f64).sum::<f64>()
    };
    let row = *facts.counts.last().expect("at least one loop");
    row >= 4 && 1.5 * moved(|access| access.outer) < moved(|access| access.inner)
}

/// The threads for each outer iteration that would fill the device.
pub(super) fn filling(facts: &Facts, limits: &Limits) -> usize {
    (limits.threads_each * limits.multiprocessors) as usize / facts.iterations
}

/// Where the outer loop coalesces, teams serve only to fill the device.
fn size_across(trips: usize, facts: &Facts, limits: &Limits) -> u32 {
    let most = (limits.max_block / 8) as usize;
    1 << filling(facts, limits).min(trips / 4).clamp(1, most).ilog2()
}

/// A warp's width, or less where that would leave multiprocessors without a block.
fn abreast(size: u32, facts: &Facts, limits: &Limits) -> u32 {
    if size == 1 || !size.is_power_of_two() {
        return 1;
    }
    let spread = facts.iterations / limits.multiprocessors as usize;
    let spread = 1 << spread.clamp(8, limits.lanes as usize).ilog2();
    (limits.max_block / size).min(spread).max(limits.lanes / size)
}

fn size_along(trips: usize, work: &Teamwork, facts: &Facts, limits: &Limits) -> u32 {
    let (loops, filling) = (&facts.sizes.strides.teams, filling(facts, limits));
    let (lanes, usual) = (limits.lanes as usize, limits.usual_block as usize);
    let least_each = if work.are_light && filling <= 1 { BATCH } else { 1 };
    let fewest = if loops.iter().any(|trips| trips.are_ragged) { 2 } else { 1 };
    let mut size = trips.div_ceil(least_each).clamp(fewest, lanes).next_power_of_two();
    // A row that is passed over again should still be in the cache.
    let (most_each, largest) = if loops.len() > 1 { (12, 2 * usual) } else { (32, usual / 2) };
    let bytes = facts.team_bytes(work);
    while (size < largest && trips / size > most_each)
        || (size < usual && bytes / size > SHARED_BYTES_A_THREAD)
    {
        size *= 2;
    }
    let least_each = if work.are_light { 4 } else { 1 };
    while 2 * size <= filling.min(limits.max_block as usize) && trips / (2 * size) >= least_each {
        size *= 2;
    }
    size as u32
}

impl fmt::Display for Teams {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.size {
            1 => write!(f, "teams of one thread")?,
            size => write!(f, "teams of {size} threads")?,
        }
        if self.abreast > 1 {
            write!(f, ", {} teams side by side in the lanes", self.abreast)?;
        }
        if self.is_sliced {
            write!(f, ", many of which share each `team` loop")?;
        }
        self.long_row.map_or(Ok(()), |len| write!(f, ", or a block for a row longer than {len}"))
    }
}
