//! From facts about a launch and a device's limits to plain data that says how the loop runs.
//!
//! A [`Schedule`] is all that decides the generated code, so launches with equal schedules share a
//! kernel. A [`Geometry`] adds the numbers that may differ between those launches.

mod advice;
mod appends;
mod choose;
mod geometry;
mod reductions;
mod scans;
mod slices;
mod target;
#[cfg(test)]
mod team_tests;
mod teams;
#[cfg(test)]
pub mod tests;
#[cfg(test)]
mod tile_tests;
mod tiles;

use std::borrow::Cow;
use std::fmt;

pub use choose::Class;
pub use geometry::{Geometry, Occupancy};
pub use reductions::{Chunks, ReducedArray};
pub use scans::{LookBack, SCAN_GROUP, SCAN_LEVELS, node_words};
pub use slices::SLICE_ALIGN;
pub use teams::{FIXED_LANES, Teams};
pub use tiles::{Sharing, Tile};

use crate::analysis::{Alignment, Sizes, Stride, Structure, Usage, Verdict};
use crate::ir::*;

/// What a device offers.
#[derive(Clone, Copy)]
pub struct Limits {
    pub multiprocessors: u32,
    /// Threads that a multiprocessor can hold.
    pub threads_each: u32,
    /// The block size that suits most loops.
    pub usual_block: u32,
    pub max_block: u32,
    /// The most blocks that are worth starting. With more work, each goes on to further iterations.
    pub max_blocks: u32,
    /// The threads of a warp. It is a power of two, and its square is at least `max_block`.
    pub lanes: u32,
    /// Whether lanes that have gone different ways can wait for each other.
    pub lanes_can_meet: bool,
    /// The operations of unrolled code that its compiler gets through in reasonable time.
    pub unrolled_cost: usize,
    pub l2_bytes: usize,
    pub memory_bytes: usize,
}

/// The clauses that bear on a schedule.
#[derive(Clone, Copy, Default)]
pub struct Clauses {
    pub dynamic: bool,
    pub fast_math: bool,
    pub reproducible: bool,
    pub threads: Option<usize>,
    pub team_size: Option<usize>,
}

/// What is known about one launch.
pub struct Facts<'a> {
    pub kernel: &'a Kernel,
    pub usage: &'a Usage,
    pub structure: &'a Structure,
    pub clauses: Clauses,
    /// The trip count of each collapsed loop, and their product.
    pub counts: &'a [usize],
    pub iterations: usize,
    pub verdict: &'a Verdict,
    pub sizes: Cow<'a, Sizes>,
    /// The length of each `private` variable that is a slice, and 0 for any other.
    pub private_lens: Vec<usize>,
    pub arrays: Vec<ReducedArray>,
}

#[derive(Clone, PartialEq, Debug)]
pub struct Schedule {
    pub mapping: Mapping,
    /// If the loop holds `team` loops. The mapping then gives iterations to teams.
    pub teams: Option<Teams>,
    /// The type that iterations are counted in.
    pub index: Scalar,
    pub lanes: u32,
    /// The threads of a block.
    pub block: u32,
    /// Blocks may be smaller than that, if more threads then fit on a multiprocessor.
    pub may_shrink: bool,
    /// A block then needs no loop over tiles.
    pub has_block_for_each_tile: bool,
    pub unrolled: Unrolled,
    /// One for each `private` variable.
    pub scratch: Vec<Scratch>,
    /// The array reductions of which each block has a copy in shared memory, with its capacity.
    pub privatised: Vec<(Path, usize)>,
    /// The same for the lists whose pushes a block collects there.
    pub staged: Vec<(Place, usize)>,
    pub fast_math: bool,
    /// Float tallies hold exact sums.
    pub exact_sums: bool,
    pub staying: Staying,
}

/// The small values that a launch uses where they lie on the device.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Staying {
    /// Their captures, which are passed by address. A reduction among them leaves its result there.
    pub captures: smallvec::SmallVec<[usize; 2]>,
    /// All reductions do, and the host does not wait to hear of them.
    pub is_unreported: bool,
}

/// The counter and the trip count of each inner loop that is unrolled.
pub type Unrolled = Vec<(LocalId, usize)>;

/// How iterations reach threads.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Mapping {
    /// Each thread takes every n-th one.
    Static,
    /// Warps claim batches as they go.
    Dynamic,
    /// Unroll-and-jam: a thread runs several in one body.
    Jammed(Jam),
    /// A block runs a rectangle of them, which share their loads.
    Tiled(Tile),
    /// A lane starts its next one while the others are still in theirs.
    Refilled { dynamic: bool },
    /// A thread runs a fixed chunk in serial order, and a second kernel merges the chunks.
    Chunks,
    /// For scans: a warp takes consecutive ones, and loads for this many in each lane at a time.
    Spans { parts: usize, look_back: Option<LookBack> },
    /// A target: one team of this many blocks, which all run at once.
    Whole { blocks: u32 },
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Jam {
    pub parts: usize,
    pub spacing: Spacing,
    /// The parts go through an inner loop in step. Otherwise they make their first loads together.
    pub shares_loop: bool,
    /// Their neighbouring small cells are loaded and stored in wide pieces.
    pub is_wide: bool,
}

/// Which iterations are jammed.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Spacing {
    /// They differ in the outermost counter alone, so a stencil's neighbours are in the cache.
    Strips,
    /// A block's width apart.
    Interleaved,
    /// One after another. Loads gain by that, but stores would fill their sectors piecemeal.
    Consecutive,
}

/// Where one `private` variable's cells are.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Scratch {
    /// An array of this capacity in each thread's local memory, which a GPU interleaves.
    Local(usize),
    /// Consecutive rows of the buffer that the capture points to, one for each thread.
    Global,
}

impl Mapping {
    /// Whether iterations are claimed from a counter.
    pub fn is_dynamic(self) -> bool {
        matches!(self, Mapping::Dynamic | Mapping::Refilled { dynamic: true })
    }

    pub fn jam(self) -> Option<Jam> {
        if let Mapping::Jammed(jam) = self { Some(jam) } else { None }
    }
}

impl Schedule {
    pub fn warps(&self) -> u32 {
        self.block / self.lanes
    }

    pub fn team_size(&self) -> u32 {
        self.teams.map_or(1, |teams| teams.size)
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.mapping {
            Mapping::Static => write!(f, "one iteration at a time")?,
            Mapping::Dynamic if self.team_size() > 1 => {
                write!(f, "teams claim batches of iterations")?
            }
            Mapping::Dynamic => write!(f, "warps claim batches of iterations")?,
            Mapping::Refilled { dynamic: false } => write!(f, "lanes are refilled")?,
            Mapping::Refilled { dynamic: true } => {
                write!(f, "lanes are refilled with what they claim")?
            }
            Mapping::Whole { blocks: 1 } => write!(f, "one block runs the whole statement")?,
            Mapping::Whole { blocks } => {
                write!(f, "{blocks} blocks run the whole statement together")?
            }
            Mapping::Tiled(tile) => write!(f, "{tile}")?,
            Mapping::Chunks => write!(f, "fixed chunks, merged in a fixed order")?,
            Mapping::Spans { parts, look_back } => {
                let passes = if look_back.is_some() { "one pass" } else { "two passes" };
                write!(f, "a scan in {passes}, {parts} iterations a thread at a time")?
            }
            Mapping::Jammed(Jam { parts, spacing, shares_loop, is_wide }) => {
                let spacing = match spacing {
                    Spacing::Strips => "along the outermost loop",
                    Spacing::Interleaved => "a block apart",
                    Spacing::Consecutive => "in a row",
                };
                let shared = if shares_loop { ", which share an inner loop" } else { "" };
                write!(f, "{parts} iterations a thread, {spacing}{shared}")?;
                write!(f, "{}", if is_wide { ", with wide loads and stores" } else { "" })?;
            }
        }
        self.teams.iter().try_for_each(|teams| write!(f, "; {teams}"))?;
        write!(f, "; {}-bit counters", self.index.bits())?;
        if !self.staged.is_empty() {
            write!(f, "; each block collects its pushes")?;
        }
        match self.privatised.len() {
            0 => Ok(()),
            arrays => write!(f, "; {arrays} reduced in shared memory"),
        }
    }
}
