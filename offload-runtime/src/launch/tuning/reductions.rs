//! Where a launch accumulates its array reductions, and the fixed order that `reproducible` needs.
//!
//! A reproducible loop is cut into chunks whose length depends only on the loop and its data. Each
//! chunk is folded in serial order, and the chunks are merged by a fixed binary tree, on any device.

use crate::analysis::Key;
use crate::ir::*;
use crate::launch::Launch;
use crate::launch::host_values::Reader;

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

impl ReducedArray {
    fn bytes(&self) -> usize {
        self.len * self.cell.size
    }
}

pub struct Chunks {
    pub len: usize,
    pub count: usize,
    /// The size of all their partial results.
    pub bytes: usize,
}

pub fn has_floats(ty: Ty) -> bool {
    ty.contains(&|part| part.scalar().is_some_and(Scalar::is_float))
}

pub fn reduced_arrays(kernel: &Kernel, reader: &Reader) -> Vec<ReducedArray> {
    let cells_of = |array: &ArrayReduction| {
        let (mut path, mut keys) = (Path { capture: array.capture, steps: Vec::new() }, Vec::new());
        let mut ty = kernel.ty_at(&path);
        while ty.element().is_none() {
            let (step, key) = match ty.record() {
                Some(_) => (Step::Field(0), Key::Field(0)),
                None => (Step::Deref, Key::Deref),
            };
            (path, ty) = (path.join(step), step.apply(ty));
            keys.push(key);
        }
        let len = match ty.kind {
            Kind::Array(_, len) => len,
            _ => reader.value(array.capture, &keys)? as usize,
        };
        Some(ReducedArray { path, len, cell: ty.element()? })
    };
    kernel.array_reductions.iter().filter_map(cells_of).collect()
}

/// The flat arrays that each block can gather in shared memory, with their rounded-up lengths.
pub fn gathered(arrays: &[ReducedArray]) -> Vec<(Path, usize)> {
    let mut room = SHARED_MEMORY_BYTES;
    let fit = |array: &ReducedArray| {
        let capacity = array.len.next_power_of_two().max(256);
        room = room.checked_sub(capacity.checked_mul(array.cell.scalar()?.size())?)?;
        Some((array.path.clone(), capacity))
    };
    arrays.iter().filter_map(fit).collect()
}

impl Launch<'_> {
    /// The chunks, if the loop is `reproducible` and reduces floats.
    pub(in crate::launch) fn chunks(&self) -> Option<Chunks> {
        if !self.request.directive.options.reproducible {
            return None;
        }
        let kernel = &self.prepared.kernel;
        // SAFETY: a launch exists only while its captures are valid.
        let reader = unsafe { Reader::new(&self.prepared.inputs, self.request.captures, false) };
        self.chunks_with(&reduced_arrays(kernel, &reader))
    }

    pub(super) fn chunks_with(&self, arrays: &[ReducedArray]) -> Option<Chunks> {
        let kernel = &self.prepared.kernel;
        let state = kernel.reductions.as_ref().map(|all| kernel.locals[all.state.0].ty);
        if !state.into_iter().chain(arrays.iter().map(|array| array.cell)).any(has_floats) {
            return None;
        }
        let parts = arrays.iter().map(ReducedArray::bytes).chain(state.map(|state| state.size));
        let each: usize = parts.map(|bytes| bytes.next_multiple_of(8)).sum();
        let most = (CHUNKS_BYTES / each.max(1)).clamp(1, MAX_CHUNKS);
        let len = self.iterations.div_ceil(most);
        let count = self.iterations.div_ceil(len);
        Some(Chunks { len, count, bytes: count * each })
    }
}
