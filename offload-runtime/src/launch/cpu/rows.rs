//! Cuts a loop's iterations into the rows that its body runs.

use std::ops::{Range, RangeInclusive};

use super::buffers::Starts;
use super::lanes::Turn;
use crate::data::cells::unflatten;

/// The counters of the loops around the innermost, of which `collapse` allows three.
type Outer = [usize; 3];

/// Consecutive iterations of the innermost loop.
pub struct Row {
    pub outer: Outer,
    pub counters: Range<usize>,
    /// The position in serial order of the iteration whose counter is 0.
    pub base: usize,
}

/// Rows with the same counters, one after another along an outer axis.
#[derive(Default)]
pub struct Block {
    rows: usize,
    counters: Range<usize>,
    outer: Outer,
    base: usize,
    /// What each row adds to `outer` and to `base`.
    step: (Outer, usize),
}

/// A nest that has a transposed access goes in tiles, so that a cache line is used up while it is there.
const TILE_COLUMNS: usize = 64;
const TILE_ROWS: RangeInclusive<usize> = 16..=256;
/// Tiles have fewer rows where there would otherwise be too few to share out.
const ENOUGH_TILES: usize = 256;
/// Shorter rows keep their lines in the cache as they are.
const TILED_WIDTH: usize = 128;

#[derive(Clone, Copy)]
struct Tiles {
    /// The outer axis that they extend along, and by how much.
    axis: usize,
    rows: usize,
    /// How many there are along each outer axis, and along the innermost.
    extents: Outer,
    across: usize,
}

/// The iterations of a collapsed nest, as numbered units: single iterations, or else tiles.
pub struct Space<'a> {
    outer: &'a [usize],
    width: usize,
    tiles: Option<Tiles>,
    pub units: usize,
}

impl<'a> Space<'a> {
    #[inline]
    pub fn new(counts: &'a [usize], iterations: usize, transposed: Option<usize>) -> Space<'a> {
        let (&width, outer) = counts.split_last().expect("at least one loop");
        let mut space = Space { outer, width, tiles: None, units: iterations };
        if let Some(axis) = transposed.filter(|_| width >= TILED_WIDTH) {
            let rows = (iterations / ENOUGH_TILES / TILE_COLUMNS).next_power_of_two();
            let rows = rows.clamp(*TILE_ROWS.start(), *TILE_ROWS.end());
            let mut extents: Outer = std::array::from_fn(|n| outer.get(n).copied().unwrap_or(1));
            extents[axis] = extents[axis].div_ceil(rows);
            let across = width.div_ceil(TILE_COLUMNS);
            space.units = extents.iter().product::<usize>() * across;
            space.tiles = Some(Tiles { axis, rows, extents, across });
        }
        space
    }

    #[inline]
    pub fn longest_row(&self) -> usize {
        if self.tiles.is_some() { TILE_COLUMNS } else { self.width }
    }

    fn tile(&self, &Tiles { axis, rows, extents, across }: &Tiles, unit: usize) -> Block {
        let (mut outer, mut step) = ([0; 3], [0; 3]);
        unflatten(unit / across, &extents, &mut outer);
        (outer[axis], step[axis]) = (outer[axis] * rows, 1);
        let position = |counters: Outer| {
            let axes = counters.iter().zip(self.outer);
            axes.fold(0, |rows, (counter, count)| rows * count + counter) * self.width
        };
        let (rows, start) =
            (rows.min(self.outer[axis] - outer[axis]), unit % across * TILE_COLUMNS);
        let counters = start..self.width.min(start + TILE_COLUMNS);
        Block { rows, counters, outer, base: position(outer), step: (step, position(step)) }
    }

    /// Takes a block from the front of a range of units.
    #[inline]
    pub fn cut(&self, range: &mut Range<usize>) -> Option<Block> {
        if let Some(tiles) = &self.tiles {
            return range.next().map(|unit| self.tile(tiles, unit));
        }
        if range.start >= range.end {
            return None;
        }
        let Some(axis) = self.outer.len().checked_sub(1) else {
            return Some(Block { rows: 1, counters: std::mem::take(range), ..Block::default() });
        };
        let (mut outer, mut step, start) = ([0; 3], [0; 3], range.start % self.width);
        unflatten(range.start / self.width, self.outer, &mut outer[..=axis]);
        step[axis] = 1;
        let counters = start..self.width.min(start + range.len());
        let rows = match counters.len() == self.width {
            true => (range.len() / self.width).min(self.outer[axis] - outer[axis]),
            false => 1,
        };
        let base = range.start - start;
        range.start += rows * counters.len();
        Some(Block { rows, counters, outer, base, step: (step, self.width) })
    }
}

/// The rows of one task. With lanes, none is longer than there are states.
pub struct Rows<'a> {
    blocks: &'a mut dyn Iterator<Item = Block>,
    block: Block,
    /// Where the next row starts, among the block's counters.
    start: usize,
    lanes: Option<usize>,
    pub starts: Starts,
}

impl<'a> Rows<'a> {
    #[inline(always)]
    pub(super) fn new(
        blocks: &'a mut dyn Iterator<Item = Block>,
        lanes: Option<usize>,
        starts: Starts,
    ) -> Self {
        Rows { blocks, block: Block::default(), start: 0, lanes, starts }
    }

    /// The turn of one iteration of a row. No row is longer than there are lanes.
    #[inline(always)]
    pub fn turn(&self, row: &Row, counter: usize) -> Turn {
        Turn::of(if self.lanes.is_some() { Some(counter - row.counters.start) } else { None })
    }

    #[inline(always)]
    pub fn take(&mut self) -> Option<Row> {
        if self.block.rows == 0 {
            self.block = self.blocks.next()?;
            self.start = self.block.counters.start;
        }
        let Block { rows, counters, outer, base, step } = &mut self.block;
        let end = self.lanes.map_or(counters.end, |lanes| counters.end.min(self.start + lanes));
        let row = Row { outer: *outer, counters: self.start..end, base: *base };
        self.start = end;
        if end == counters.end {
            (*rows, *base, self.start) = (*rows - 1, *base + step.1, counters.start);
            *outer = [outer[0] + step.0[0], outer[1] + step.0[1], outer[2] + step.0[2]];
        }
        Some(row)
    }
}
