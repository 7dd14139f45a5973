//! What a kernel reads and writes, whether its iterations can conflict. Only facts: nothing
//! here changes a kernel. `README.md` beside this file explains the proof.
//!
//! [`Usage`] needs only the kernel. A [`Verdict`] starts from one launch: with the actual strides in
//! hand every useful index is linear, so no symbolic algebra is needed.

mod alignment;
pub mod appends;
mod clusters;
mod compaction;
mod cost;
mod disjoint;
pub mod foresight;
pub mod front;
pub mod growth;
pub mod interior;
mod interpret;
mod linear;
pub mod memory;
mod offsets;
mod relevance;
pub mod reuse;
mod solver;
mod streams;
mod strides;
mod structure;
pub mod symbolic;
mod symbols;
mod teams;
pub mod teamwork;
#[cfg(test)]
mod tests;
mod transposed;
pub mod uniformity;
mod usage;

use std::collections::HashMap;

pub use alignment::Alignment;
pub use cost::{CALL_COST, cost};
pub use interpret::{HostValues, Key};
pub use offsets::Offsets;
pub use streams::{Runs, WIDE_BYTES};
pub use strides::{Stride, Strides};
pub use structure::Structure;
pub use symbols::{Condition, Route, Varying};
pub use usage::{Usage, is_shared_write, writes};

use crate::ir::*;

/// The least and greatest index.
pub type Hull = (usize, usize);

/// What generated code may take for granted.
#[derive(Clone, Default)]
pub struct Proof {
    /// For each site, whether its check cannot fail.
    pub proven: Vec<bool>,
    /// For each local, whether it is a 64-bit integer whose values all fit an `i32`.
    pub small: Vec<bool>,
}

impl Proof {
    /// Whether all that `other` takes for granted is true here too.
    #[inline]
    pub fn implies(&self, other: &Proof) -> bool {
        let covers =
            |own: &[bool], other: &[bool]| own.iter().zip(other).all(|(own, other)| *own || !other);
        covers(&self.proven, &other.proven) && covers(&self.small, &other.small)
    }

    /// What both take for granted.
    pub fn common(&self, other: &Proof) -> Proof {
        let both =
            |own: &[bool], other: &[bool]| own.iter().zip(other).map(|(a, b)| a & b).collect();
        Proof { proven: both(&self.proven, &other.proven), small: both(&self.small, &other.small) }
    }
}

/// What is known about one launch.
#[derive(Default)]
pub struct Verdict {
    /// For which values of what varies all this is true.
    pub condition: Condition,
    /// All this is true only if these never fall, which each launch has to check.
    pub offsets: Vec<Offsets>,
    pub proof: Proof,
    pub alignment: Alignment,
    /// On the CPU, the iterations of team loops may run on several cores at once.
    pub teams_may_spread: bool,
    pub strides: Strides,
    /// The counter and the trip count of each inner loop that always has the same one.
    pub trips: Vec<(LocalId, usize)>,
    /// If iterations in a row could share wide loads and stores of small cells.
    pub runs: Option<Runs>,
    /// An outer axis along which some access has its neighbours, where the innermost goes across memory.
    pub transposed: Option<usize>,
    /// Buffers whose every cell is written, and none read.
    pub overwritten: Vec<Path>,
    /// For a buffer nested in elements, as in `rows[k][i]`, the values of `k` that reach it at all,
    /// and those that write it.
    pub rows: HashMap<Path, (Option<Hull>, Option<Hull>)>,
}

impl Verdict {
    /// Whether a launch runs as well by this verdict as by another. A team's size, and so the
    /// rounding of its sums, must not depend on which it has.
    pub fn is_as_good(&self, other: &Verdict, structure: &Structure) -> bool {
        let reads_trips =
            structure.reuse.is_some() || structure.filter.is_some() || self.runs.is_some();
        // Tiles regroup a reduction, so a verdict that proves more must not bring them about.
        let mut tile_sites = structure.reuse.iter().flat_map(|reuse| &reuse.sites);
        let is_ragged = self.strides.teams.iter().any(|trips| trips.are_ragged);
        self.proof.implies(&other.proof)
            && tile_sites.all(|&site| other.proof.proven[site] == self.proof.proven[site])
            && (self.runs, self.transposed) == (other.runs, other.transposed)
            && (&self.overwritten, &self.rows) == (&other.overwritten, &other.rows)
            && self.offsets.len() <= other.offsets.len()
            && self.teams_may_spread >= other.teams_may_spread
            && (!reads_trips || other.trips.iter().all(|trips| self.trips.contains(trips)))
            && (self.strides.teams.is_empty() || self.strides == other.strides && !is_ragged)
    }
}

pub fn judge(
    kernel: &Kernel,
    usage: &Usage,
    counts: &[usize],
    varying: &Varying,
    host: &mut dyn HostValues,
) -> Result<Verdict, Refusal> {
    let mut trace = interpret::run(kernel, usage, counts, varying, host, false);
    let compaction = compaction::prove(kernel, counts, varying, host);
    let prove = |trace: &_| {
        if kernel.target.is_none() {
            disjoint::prove(kernel, usage, trace, &compaction)?;
        }
        teams::prove(kernel, trace, &compaction)
    };
    let teams_may_spread = prove(&trace).or_else(|refusal| {
        // Offsets from a table, as in `a[q * n + i + SHIFT[q]]`, are linear once `q` is fixed.
        trace = interpret::run(kernel, usage, counts, varying, host, true);
        prove(&trace).or_else(|_| {
            let run = |hypothesis: interpret::Hypothesis, thorough| {
                interpret::run_under(
                    Some(hypothesis),
                    kernel,
                    usage,
                    counts,
                    varying,
                    host,
                    thorough,
                )
            };
            let teams_may_spread;
            (trace, teams_may_spread) = offsets::prove(usage, run, prove).ok_or(refusal)?;
            Ok(teams_may_spread)
        })
    })?;
    let is_small = |(number, seen): (usize, &Option<bool>)| {
        let local = &kernel.locals[number];
        let is_followed = usage.relevant[number]
            && LocalId(number) != kernel.iteration
            && !matches!(local.kind, LocalKind::Escaped | LocalKind::Persistent);
        is_followed
            && matches!(local.ty.scalar(), Some(Scalar::U64 | Scalar::I64))
            && *seen != Some(false)
    };
    let small = trace.small.iter().enumerate().map(is_small).collect();
    Ok(Verdict {
        teams_may_spread,
        offsets: Offsets::of(&trace),
        alignment: Alignment::of(&trace),
        strides: Strides::of(kernel, &trace, counts, host),
        trips: trace
            .trips
            .iter()
            .filter_map(|(&counter, &trips)| Some((counter, trips?)))
            .collect(),
        runs: Runs::of(kernel, &trace),
        transposed: transposed::axis(&trace),
        overwritten: trace.overwritten(usage),
        rows: trace.rows(usage),
        // Last, as the others add to it.
        condition: trace.symbols.condition().and(compaction.condition),
        proof: Proof { proven: trace.proven, small },
    })
}
