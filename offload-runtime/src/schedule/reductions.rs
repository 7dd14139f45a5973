//! Where a launch accumulates its array reductions, and the fixed order that `reproducible` needs.
//!
//! A reproducible loop is cut into chunks whose length depends only on the loop and its data. Each
//! chunk is folded in serial order, and the chunks are merged by a fixed binary tree, on any device.

use super::Facts;
use crate::ir::*;

const SHARED_MEMORY_BYTES: usize = 32 << 10;
const MAX_CHUNKS: usize = 1 << 16;
/// What all chunks' partial results may take together. Changing either limit changes results' bits.
const CHUNKS_BYTES: usize = 64 << 20;

/// The cells of one array reduction.
pub struct ReducedArray {
    pub path: Path,
    pub len: usize,
    pub cell: Ty,
}

pub struct Chunks {
    pub len: usize,
    pub count: usize,
    /// The size of all their partial results.
    pub bytes: usize,
}

/// The flat arrays of which each block can have a copy in shared memory, with rounded-up lengths.
pub fn privatised(arrays: &[ReducedArray]) -> Vec<(Path, usize)> {
    let mut room = SHARED_MEMORY_BYTES;
    let fit = |array: &ReducedArray| {
        let capacity = array.len.next_power_of_two().max(256);
        let is_flat = array.cell.scalar().is_some() || array.cell.record().is_some();
        room = room.checked_sub(capacity.checked_mul(array.cell.size).filter(|_| is_flat)?)?;
        Some((array.path.clone(), capacity))
    };
    arrays.iter().filter_map(fit).collect()
}

impl Facts<'_> {
    /// The chunks, if the loop is `reproducible` and reduces floats.
    #[inline]
    pub fn chunks(&self) -> Option<Chunks> {
        let has_floats = |ty: Ty| ty.contains(&|part| part.scalar().is_some_and(Scalar::is_float));
        let state = self.kernel.reduced_state();
        let mut reduced = state.into_iter().chain(self.arrays.iter().map(|array| array.cell));
        if !self.clauses.reproducible || !reduced.any(has_floats) {
            return None;
        }
        let arrays = self.arrays.iter().map(|array| array.len * array.cell.size);
        let parts = arrays.chain(state.map(|state| state.size));
        let each: usize = parts.map(|bytes| bytes.next_multiple_of(8)).sum();
        let most = (CHUNKS_BYTES / each.max(1)).clamp(1, MAX_CHUNKS);
        let len = self.iterations.div_ceil(most);
        let count = self.iterations.div_ceil(len);
        let gaps: usize = self.arrays.iter().map(|array| array.cell.align.saturating_sub(8)).sum();
        Some(Chunks { len, count, bytes: count * each + gaps })
    }
}
