//! What a kernel reads and writes, whether its iterations can conflict, and passes over it.
//!
//! [`Usage`] needs only the kernel. [`Verdict`] is for one launch: with the actual lengths, strides
//! and trip counts in hand every useful index is linear, so no symbolic algebra is needed.

mod alignment;
mod disjoint;
mod interpret;
mod linear;
pub mod refill;
mod relevance;
mod solver;
pub mod stages;
#[cfg(test)]
mod tests;
mod usage;

use std::collections::HashMap;

pub use alignment::Alignment;
pub use interpret::{HostValues, Key};
pub use usage::{CALL_COST, Usage};

use crate::ir::*;

/// The least and greatest index.
pub type Hull = (usize, usize);

/// What is known about one launch.
#[derive(Default)]
pub struct Verdict {
    /// For each site, whether its check cannot fail.
    pub proven: Vec<bool>,
    /// For each local, whether it is a 64-bit integer whose values all fit an `i32`.
    pub small: Vec<bool>,
    pub alignment: Alignment,
    /// Buffers whose every cell is written, and none read.
    pub overwritten: Vec<Path>,
    /// For a buffer nested in elements, as in `rows[k][i]`, the values of `k` that reach it at all,
    /// and those that write it.
    pub rows: HashMap<Path, (Option<Hull>, Option<Hull>)>,
}

pub fn judge(
    kernel: &Kernel,
    usage: &Usage,
    counts: &[usize],
    host: &mut dyn HostValues,
) -> Result<Verdict, Refusal> {
    let mut trace = interpret::run(kernel, usage, counts, host, false);
    if let Err(refusal) = disjoint::prove(kernel, usage, &trace) {
        // Offsets from a table, as in `a[q * n + i + SHIFT[q]]`, are linear once `q` is fixed.
        trace = interpret::run(kernel, usage, counts, host, true);
        disjoint::prove(kernel, usage, &trace).map_err(|_| refusal)?;
    }
    let is_small = |(number, seen): (usize, &Option<bool>)| {
        let local = &kernel.locals[number];
        let is_followed = usage.relevant[number]
            && LocalId(number) != kernel.iteration
            && !matches!(local.kind, LocalKind::Escaped | LocalKind::Persistent);
        is_followed
            && matches!(local.ty.scalar(), Some(Scalar::U64 | Scalar::I64))
            && *seen != Some(false)
    };
    Ok(Verdict {
        small: trace.small.iter().enumerate().map(is_small).collect(),
        alignment: Alignment::of(&trace),
        overwritten: trace.overwritten(usage),
        rows: trace.rows(usage),
        proven: trace.proven,
    })
}
