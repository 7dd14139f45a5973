//! Cuts a loop's iterations into the rows that its body runs.

use std::ops::Range;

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

/// The iterations of a collapsed nest.
#[derive(Clone, Copy)]
pub struct Space<'a> {
    outer: &'a [usize],
    width: usize,
}

impl<'a> Space<'a> {
    #[inline]
    pub fn new(counts: &'a [usize]) -> Space<'a> {
        let (&width, outer) = counts.split_last().expect("at least one loop");
        Space { outer, width }
    }

    /// Takes a block from the front of a range of iterations.
    #[inline]
    pub fn cut(&self, range: &mut Range<usize>) -> Option<Block> {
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
}

impl<'a> Rows<'a> {
    #[inline(always)]
    pub(super) fn new(blocks: &'a mut dyn Iterator<Item = Block>, lanes: Option<usize>) -> Self {
        Rows { blocks, block: Block::default(), start: 0, lanes }
    }

    /// The state that one iteration of a row uses.
    #[inline(always)]
    pub fn state<'s, S>(&self, states: &'s mut [S], row: &Row, counter: usize) -> &'s mut S {
        if self.lanes.is_some() {
            // Cut to the row first, so that the optimiser drops the second check.
            &mut states[..row.counters.end - row.counters.start][counter - row.counters.start]
        } else {
            &mut states[0]
        }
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
