//! What a kernel reads and writes, whether its iterations can conflict, and passes over it.
//!
//! [`Usage`] needs only the kernel. [`Verdict`] is for one launch: with the actual lengths, strides
//! and trip counts in hand every useful index is linear, so no symbolic algebra is needed.

mod disjoint;
mod interpret;
mod linear;
pub mod refill;
mod relevance;
mod solver;
#[cfg(test)]
mod tests;
mod usage;

use std::collections::HashMap;

pub use interpret::{HostValues, Key};
pub use usage::Usage;

use crate::ir::{Kernel, Path, Refusal};

/// The least and greatest index.
pub type Hull = (usize, usize);

/// What is known about one launch.
#[derive(Default)]
pub struct Verdict {
    /// For each site, whether its check cannot fail.
    pub proven: Vec<bool>,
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
    Ok(Verdict {
        overwritten: trace.overwritten(usage),
        rows: trace.rows(usage),
        proven: trace.proven,
    })
}
