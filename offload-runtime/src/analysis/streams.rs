//! Whether a flat loop goes through small cells in order, so that one wide access can serve several
//! iterations.

use super::interpret::Trace;
use super::usage::{Usage, writes};
use crate::ir::*;

/// The bytes of the widest access.
pub const WIDE_BYTES: usize = 16;

/// How many iterations in a row would make wide accesses worthwhile, if they would all be aligned.
pub fn run_length(trace: &Trace, usage: &Usage) -> Option<usize> {
    let (mut smallest, mut stored) = (WIDE_BYTES, 1);
    let accesses = trace
        .accesses
        .iter()
        .filter(|access| !matches!(access.touch.usage, Use::Length | Use::Borrow { .. }));
    for access in accesses.filter(|_| trace.axes == 1) {
        let first = &access.indices[0].start;
        // A table that data indexes, or a cell that all iterations read, is no stream.
        if access
            .indices
            .iter()
            .all(|index| index.start.terms.is_empty() || trace.is_opaque(&index.start))
        {
            continue;
        }
        let (path, &[(0, stride @ 1..=4)]) = (access.path(), &first.terms[..]) else { return None };
        let size = access.touch.place.ty.scalar().filter(|_| access.indices.len() == 1)?.size();
        let step = stride as usize * size;
        let region = usage
            .regions
            .get(&Path { steps: path.steps.strip_suffix(&[Step::Element])?.into(), ..path })?;
        let is_aligned =
            (first.constant * size as i128).rem_euclid(WIDE_BYTES as i128) < step as i128;
        if !is_aligned || region.shared || (region.read && region.write && size > 1) {
            return None;
        }
        smallest = smallest.min(size);
        stored = if writes(access.touch.usage) {
            stored.max(1 << step.trailing_zeros())
        } else {
            stored
        };
    }
    (smallest <= 2).then(|| (WIDE_BYTES / stored.max(smallest)).max(4))
}
