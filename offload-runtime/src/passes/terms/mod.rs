//! Finds the *terms* of a loop with scans: the part of its body that updates them. It is done once,
//! after lowering, and refuses a loop whose updates cannot run ahead of the rest.

mod counters;
mod log;
mod needed;
mod teams;

use std::collections::BTreeSet;

use crate::analysis::foresight::{Cause, Foresight, Premises, Updates};
use crate::analysis::memory::Region;
use crate::ir::*;

pub fn find_terms(kernel: &mut Kernel) -> Result<(), Refusal> {
    if kernel.scan.is_none() {
        return teams::run(kernel);
    }
    counters::mark(kernel);
    let (unknown, mut scan) = (unknown_at_start(kernel), scan_of(kernel).clone());
    let updates = Updates {
        variables: &scan.variables,
        reads: &scan.reads,
        is_omitted: Some(scan.is_omitted),
        first_own: LocalId(0),
        reduced: kernel.reductions.as_ref().map(|all| all.state),
        around: &[],
    };
    let marked = Premises { unknown: unknown.clone(), heeds_marks: true, ..Premises::default() };
    let natively = Foresight::of(kernel, &kernel.body, updates, &marked);
    let split = kernel.rebuild(|b, body| {
        let split = Split::of(b, &body, updates, unknown);
        b.append(body);
        split
    })?;
    scan.counts_natively = !natively.has_late_unmarked && natively.late_updates.is_empty();
    scan.late_checks = split.late_checks.clone();
    kernel.rebuild(|b, body| {
        let Counters { iteration, axes } = b.kernel.own_counters();
        let mut copier = Copier::sharing([axes, vec![iteration]].concat());
        scan.terms = b.nested(|b| own_copy(b, &mut copier, split)).0;
        counters::add_checks(b, &mut scan);
        b.append(body);
    });
    let mark = kernel.scan.insert(scan).is_omitted;
    kernel.retain(|stmt| stmt.local_set() != Some(mark));
    Ok(())
}

/// The part of a body that its scans' updates need.
struct Split {
    terms: Block,
    /// The sites of the body's other checks.
    late_checks: Vec<usize>,
    has_lost_checks: bool,
}

impl Split {
    fn of(
        b: &mut Builder,
        whole: &[Stmt],
        updates: Updates,
        unknown: Vec<(Region, Cause)>,
    ) -> Result<Split, Refusal> {
        let (body, logged) = log::with_log(b, whole);
        let (kernel, variables) = (&*b.kernel, updates.variables);
        let mut premises = Premises { unknown, logged, heeds_marks: false };
        let found = Foresight::of(kernel, &body, updates, &premises);
        refuse_late(kernel, variables, found.late_updates.first())?;
        // An update may read its own variable, as `merge` does. What it finds there must reach no other.
        for (position, variable) in variables.iter().enumerate().filter(|_| variables.len() > 1) {
            premises.unknown.push((Region::Local(variable.local), Cause::Scan(position)));
            let late = Foresight::of(kernel, &body, updates, &premises).late_updates;
            refuse_late(kernel, variables, late.iter().find(|update| update.0 != position))?;
            premises.unknown.pop();
        }
        let terms = needed::for_updates(kernel, &body, updates, found.ahead);
        let late_checks = sites(whole).difference(&sites(&terms)).copied().collect();
        Ok(Split { terms, late_checks, has_lost_checks: found.has_lost_checks })
    }
}

fn sites(block: &[Stmt]) -> BTreeSet<usize> {
    let mut sites = BTreeSet::new();
    walk(block, &mut |stmt| {
        if let Stmt::Check { site, .. } = stmt {
            sites.insert(*site);
        }
    });
    sites
}

fn scan_of(kernel: &mut Kernel) -> &mut Scan {
    kernel.scan.as_mut().expect("the loop has a scan")
}

fn unknown_at_start(kernel: &Kernel) -> Vec<(Region, Cause)> {
    let reduced = kernel.reductions.iter().map(|all| (Region::Local(all.state), Cause::Reduction));
    // What an earlier iteration has left in scratch must not decide which cells this one owns.
    let has_counters = kernel.scan.iter().flat_map(Scan::counters).next().is_some();
    let scratch = kernel.privates.iter().filter(|_| has_counters);
    reduced
        .chain(scratch.map(|&(capture, local)| (Region::Local(local), Cause::Scratch(capture))))
        .collect()
}

fn refuse_late(
    kernel: &Kernel,
    variables: &[Scanned],
    update: Option<&(usize, Location, Cause)>,
) -> Result<(), Refusal> {
    let Some((position, at, cause)) = update else { return Ok(()) };
    let name = |position: usize| variables[position].name;
    let is_written = |name: String| {
        format!(
            "on `{name}`, which the iteration may have written by then. Keep the value in a variable of \
             the body, or write it in an earlier loop"
        )
    };
    let reason = match cause {
        Cause::Scan(other) if other == position => format!(
            "on `{}` itself, so each iteration would wait for the one before. Compute it from the \
             loop's inputs alone",
            name(*other)
        ),
        Cause::Scan(other) => format!("on the scan `{}`. Store that in an array, and scan again in a second loop", name(*other)),
        Cause::Written(path) | Cause::Logged(path) => is_written(kernel.name(path)),
        Cause::Shared(local) => is_written(kernel.local_name(*local, &[])),
        Cause::Scratch(capture) => format!(
            "on the `private` variable `{}`, and the loop indexes a write by a scan. Use an array \
             that is declared in the body",
            kernel.captures[*capture].name
        ),
        Cause::Atomic | Cause::Reduction | Cause::Omitted => "on an `Atomic`, an `independent` cell or a \
            reduction, which other iterations may change. Store the values in an array, and scan that \
            in a second loop".into(),
    };
    let message = format!(
        "what is added to the scan `{}`, or whether it is, depends {reason}",
        name(*position)
    );
    Err(Refusal { at: *at, message })
}

/// Emits the terms with locals and checks of their own, since the body's checks may rest on others
/// that the terms lack.
fn own_copy(b: &mut Builder, copier: &mut Copier, Split { terms, has_lost_checks, .. }: Split) {
    let terms = b.rewritten(terms, &mut |b, mut stmt| {
        if let Stmt::Check { site, .. } = &mut stmt {
            b.kernel.sites.push(b.kernel.sites[*site].clone());
            *site = b.kernel.sites.len() - 1;
        }
        stmt.places_mut().filter(|_| has_lost_checks).for_each(|place| check_bounds(b, place));
        b.emit(stmt);
    });
    copier.emit(b, &terms);
}

fn check_bounds(b: &mut Builder, place: &Place) {
    let mut cells = Place::new(place.root, b.kernel.root_ty(place.root));
    for &proj in &place.path {
        let holds = match proj {
            Proj::Index(index) => Some(index.below(b.length(&cells))),
            Proj::Range { start, len } => {
                let all = b.length(&cells);
                Some(start.at_most(all) & len.at_most(all - start))
            }
            _ => None,
        };
        holds.into_iter().for_each(|holds| check(b, holds, "index out of bounds".into()));
        cells = cells.project(proj);
    }
}

fn check(b: &mut Builder, holds: Term, message: String) {
    let (holds, site) = (b.eval(holds), b.kernel.sites.len());
    b.kernel.sites.push(Site { at: b.kernel.at, pieces: vec![message], values: Vec::new() });
    b.emit(Stmt::Check { holds, site, values: Vec::new() });
}
