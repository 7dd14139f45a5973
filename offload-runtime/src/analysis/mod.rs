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
mod derived;
mod disjoint;
pub mod foresight;
pub mod front;
pub mod growth;
pub mod interior;
mod interpret;
mod linear;
pub mod memory;
mod offsets;
pub mod owners;
mod products;
mod relevance;
pub mod reuse;
mod sizes;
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
pub use cost::{CALL_COST, cost, has_loops_of_any_length};
pub use interpret::{HostValues, Key};
pub use offsets::Offsets;
pub use sizes::{Formulas, Sizes};
pub use streams::{Runs, WIDE_BYTES};
pub use strides::Stride;
pub use structure::Structure;
pub use symbols::{Condition, Route, Varying};
pub use usage::{Usage, is_shared_write, regions_along, writes};

use crate::ir::*;
use interpret::{Effort, Products, Run, Trace};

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
    fn of(kernel: &Kernel, usage: &Usage, trace: Trace) -> Proof {
        let is_small = |(number, seen): (usize, &Option<bool>)| {
            let local = &kernel.locals[number];
            let is_followed = usage.relevant[number]
                && LocalId(number) != kernel.iteration
                && !matches!(local.kind, LocalKind::Escaped | LocalKind::Persistent);
            is_followed
                && matches!(local.ty.scalar(), Some(Scalar::U64 | Scalar::I64))
                && *seen != Some(false)
        };
        Proof {
            small: trace.small.iter().enumerate().map(is_small).collect(),
            proven: trace.proven,
        }
    }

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
    /// The proof is true of [`Structure::untested`] too, so a tile may load for iterations that fail the test.
    pub holds_untested: bool,
    /// At the launch that it was made for.
    pub sizes: Sizes,
    /// At any other, if they may differ.
    pub formulas: Option<Formulas>,
    /// On the CPU, the iterations of team loops may run on several cores at once.
    pub teams_may_spread: bool,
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
    /// Whether the loop's schedule depends on the trip counts of inner loops.
    pub fn reads_trips(&self, structure: &Structure) -> bool {
        structure.reuse.is_some() || structure.filter.is_some() || self.runs.is_some()
    }

    /// Drops the formulas that no schedule of this loop reads.
    pub fn trim_formulas(&mut self, structure: &Structure) {
        let (has_trips, has_teams) = (self.reads_trips(structure), structure.teamwork.is_some());
        self.formulas = self.formulas.take().and_then(|all| all.trimmed(has_trips, has_teams));
    }

    /// Finds [`Verdict::holds_untested`].
    pub fn try_untested(
        &mut self,
        untested: &Kernel,
        usage: &Usage,
        counts: &[usize],
        varying: &Varying,
        host: &mut dyn HostValues,
    ) {
        let run = Run { kernel: untested, usage, counts, varying, contents: None };
        let mut trace = run.trace(host, least_effort(varying), None);
        let condition = prove_by_entries(run, host, &mut trace).and(trace.symbols.condition());
        self.holds_untested = Proof::of(untested, usage, trace).implies(&self.proof);
        if self.holds_untested {
            self.condition = std::mem::take(&mut self.condition).and(condition);
        }
    }

    /// Whether a launch runs as well by this verdict as by another. A team's size, and so the
    /// rounding of its sums, must not depend on which it has.
    pub fn is_as_good(&self, other: &Verdict, structure: &Structure) -> bool {
        let (own, theirs) = (&self.sizes, &other.sizes);
        let has_trips = || theirs.trips.iter().all(|trips| own.trips.contains(trips));
        // Tiles regroup a reduction, so a verdict that proves more must not bring them about.
        let mut tile_sites = structure.reuse.iter().flat_map(|reuse| &reuse.sites);
        self.proof.implies(&other.proof)
            && tile_sites.all(|&site| other.proof.proven[site] == self.proof.proven[site])
            && self.holds_untested == other.holds_untested
            && (self.runs, self.transposed) == (other.runs, other.transposed)
            && (&self.overwritten, &self.rows) == (&other.overwritten, &other.rows)
            && self.offsets.len() <= other.offsets.len()
            && self.teams_may_spread >= other.teams_may_spread
            && (!self.reads_trips(structure) || has_trips())
            && (own.strides.teams.is_empty() || own.strides == theirs.strides)
    }
}

fn least_effort(varying: &Varying) -> Effort {
    let products = if varying.has_strides { Products::BySymbols } else { Products::None };
    Effort { products, ..Effort::default() }
}

/// A trace that `prove` accepts, found with as little effort as it takes.
fn search<T>(
    run: Run,
    host: &mut dyn HostValues,
    prove: impl Fn(&Trace) -> Result<T, Refusal>,
) -> Result<(Trace, T), Refusal> {
    let plain = least_effort(run.varying);
    let trace = run.trace(host, plain, None);
    let refusal = match prove(&trace) {
        Ok(proved) => return Ok((trace, proved)),
        Err(refusal) => refusal,
    };
    let contents = (!trace.team_visits.is_empty()).then(|| run.find_contents(host)).flatten();
    let run = Run { contents: contents.as_ref(), ..run };
    let attempt = |host: &mut dyn HostValues, effort| {
        let trace = run.trace(host, effort, None);
        prove(&trace).ok().map(|proved| (trace, proved))
    };
    // Offsets from a table, as in `a[q * n + i + SHIFT[q]]`, are linear once `q` is fixed.
    let thorough = Effort { is_thorough: true, ..plain };
    let by_offsets = |host: &mut dyn HostValues| {
        let under = |hypothesis: interpret::Hypothesis, is_thorough| {
            run.trace(host, Effort { is_thorough, ..plain }, Some(hypothesis))
        };
        offsets::prove(run.usage, under, &prove)
    };
    // The time steps around a loop that doubles a stride would use up what may be unrolled.
    let levels = levels_around_teams(&run.kernel.body).unwrap_or(0);
    let rolled = (1..levels).map(|rolled_levels| Effort { rolled_levels, ..thorough });
    let by_products = Effort { rolled_levels: levels, products: Products::InTeams, ..thorough };
    let has_strides = trace.has_lost_strides && !trace.team_visits.is_empty();
    let mut last_resorts = rolled.chain(has_strides.then_some(by_products));
    attempt(host, thorough)
        .or_else(|| by_offsets(host))
        .or_else(|| last_resorts.find_map(|effort| attempt(host, effort)))
        .ok_or(refusal)
}

/// A stencil's checks hang on its table of offsets, as in `a[[y + DY[q], x + DX[q]]]`. Adds to a trace
/// those that cannot fail once `q` is fixed, and returns when that is so.
fn prove_by_entries(run: Run, host: &mut dyn HostValues, trace: &mut Trace) -> Condition {
    if !trace.has_lost_entries || !trace.proven.contains(&false) {
        return Condition::default();
    }
    let unrolled = run.trace(host, Effort { is_thorough: true, ..least_effort(run.varying) }, None);
    let before = trace.proven.clone();
    trace.proven.iter_mut().zip(&unrolled.proven).for_each(|(own, other)| *own |= other);
    if trace.proven == before { Condition::default() } else { unrolled.symbols.condition() }
}

/// The most loops that are around a `team` loop, if there is one.
fn levels_around_teams(block: &[Stmt]) -> Option<usize> {
    let of_stmt = |stmt: &Stmt| match stmt {
        Stmt::Team(_) => Some(0),
        Stmt::For { body, .. } | Stmt::Loop { body, .. } => Some(levels_around_teams(body)? + 1),
        _ => stmt.blocks().filter_map(|inner| levels_around_teams(inner)).max(),
    };
    block.iter().filter_map(of_stmt).max()
}

pub fn judge(
    kernel: &Kernel,
    usage: &Usage,
    counts: &[usize],
    varying: &Varying,
    host: &mut dyn HostValues,
) -> Result<Verdict, Refusal> {
    let compaction = compaction::prove(kernel, counts, varying, host);
    let run = Run { kernel, usage, counts, varying, contents: None };
    let (mut trace, teams_may_spread) = search(run, host, |trace| {
        if kernel.target.is_none() {
            disjoint::prove(kernel, usage, trace, &compaction)?;
        }
        teams::prove(kernel, trace, &compaction)
    })?;
    let of_entries = prove_by_entries(run, host, &mut trace);
    let len = |capture, keys: &[Key]| varying.read(counts.len(), host, capture, keys);
    let formulas = Formulas::new(&trace, varying, strides::StrideFormulas::of(kernel, &trace, len));
    let iterations = counts.iter().copied().fold(1, usize::saturating_mul);
    let sizes = formulas.at(&trace.symbols.read_values(), iterations);
    Ok(Verdict {
        holds_untested: false,
        teams_may_spread,
        offsets: Offsets::of(&trace),
        sizes: sizes.unwrap_or_else(|| Sizes::unknown(kernel)),
        formulas: (!trace.symbols.are_none()).then_some(formulas),
        runs: Runs::of(kernel, &trace),
        transposed: transposed::axis(&trace),
        overwritten: trace.overwritten(usage),
        rows: trace.rows(usage),
        // Last, as the others add to it.
        condition: trace.symbols.condition().and(compaction.condition).and(of_entries),
        proof: Proof::of(kernel, usage, trace),
    })
}
