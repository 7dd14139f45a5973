//! Accesses that go along memory with an outer loop of a collapsed nest, and across it with the
//! innermost: `a[j * n + i]` in a nest over `i` and then `j`.

use super::interpret::{Access, Trace};

/// A step of this many cells leaves a cache line mostly unused.
const FAR: i128 = 16;
/// Steps of up to this many stay within one.
const NEAR: i128 = 4;

/// The outer axis along which the first such access has its neighbours.
pub fn axis(trace: &Trace) -> Option<usize> {
    let innermost = trace.axes - 1;
    let of_access = |access: &Access| {
        let (last, rows) = access.indices.split_last()?;
        let steps = trace.affine(&last.start)?.steps;
        let step = |axis| Some(trace.symbols.value(steps.get(&axis)?)?.abs());
        let mut of_rows = rows.iter().flat_map(|row| row.start.vars());
        let changes_row = of_rows.any(|var| trace.factors(var).contains(&innermost));
        let goes_across = changes_row || step(innermost).is_some_and(|step| step >= FAR);
        (0..innermost).rfind(|&axis| goes_across && step(axis).is_some_and(|step| step <= NEAR))
    };
    trace.accesses.iter().find_map(of_access)
}
