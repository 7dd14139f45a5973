//! The terms and the guard of each `team` loop with scans.

use super::{Split, counters, own_copy};
use crate::analysis::foresight::{Cause, Updates};
use crate::analysis::memory::Region;
use crate::ir::*;

pub fn run(kernel: &mut Kernel) -> Result<(), Refusal> {
    if kernel.team_scans().is_empty() {
        return Ok(());
    }
    let (around, mut outcome) = (kernel.body.clone(), Ok(()));
    kernel.rebuild(|b, body| {
        let body = b.rewritten(body, &mut |b, mut stmt| {
            if let Stmt::Team(team) = &mut stmt
                && let (Some(mut scan), true) = (team.scan.take(), outcome.is_ok())
            {
                outcome = complete(b, team, &mut scan, &around);
                team.scan = Some(scan);
            }
            b.emit(stmt);
        });
        b.append(body);
    });
    outcome
}

/// What it emits goes before the loop.
fn complete(
    b: &mut Builder,
    team: &mut Team,
    scan: &mut TeamScan,
    around: &[Stmt],
) -> Result<(), Refusal> {
    let counters =
        Vec::from_iter(team.loops().expect("it is nested").0.iter().map(|axis| axis.counter));
    let reduced = team.reductions.as_ref().map(|all| all.state);
    let merge = team.body_mut().iter().position(|stmt| scan.is_aside(stmt));
    let rest = team.body_mut().split_off(merge.expect("lowering has put it first") + 1);
    mark_counters(b.kernel, scan, &rest);
    for counter in scan.counters() {
        counters::check_room(b, counter, 0.into(), counter.local.into());
    }
    // Unlike an outer loop's, the body may run without its terms, so it has the checks too.
    let rest = counters::with_checks(b, &scan.variables, rest);
    let (variables, reads, first_own) = (&scan.variables[..], &scan.reads[..], counters[0]);
    let updates = Updates { variables, reads, is_omitted: None, first_own, reduced, around };
    let unknown = Vec::from_iter(reduced.map(|state| (Region::Local(state), Cause::Reduction)));
    let split = Split::of(b, &rest, updates, unknown)?;
    scan.late_checks = split.late_checks.clone();
    let is_shared = |local: &LocalId| scan.variables.iter().all(|own| own.local != *local);
    let shared = (0..first_own.0).map(LocalId).filter(is_shared).chain(counters);
    let mut copier = Copier::sharing(shared.collect());
    let (asides, ()) = b.nested(|b| {
        b.when(scan.aside, |b| counters::guard(b, &scan.variables, [scan.state, scan.other]));
        b.when(scan.aside, |b| {
            let own = scan.variables.iter().map(|variable| copier.local(b.kernel, variable.local));
            let own = Vec::from_iter(own.enumerate());
            let [neutral, term] = [scan.neutral, scan.term].map(|local| b.kernel.local(local));
            for &(part, local) in &own {
                b.assign(b.kernel.local(local), Rvalue::Load(neutral.field(part)));
            }
            own_copy(b, &mut copier, split);
            for (part, local) in own {
                b.assign(term.field(part), Rvalue::Load(b.kernel.local(local)));
            }
        });
    });
    team.body_mut().extend(asides.into_iter().chain(rest));
    Ok(())
}

/// The proof follows only the counters, as a thread need not have the serial value of any other.
fn mark_counters(kernel: &mut Kernel, scan: &mut TeamScan, body: &[Stmt]) {
    let mut written = Vec::new();
    walk(body, &mut |stmt| {
        if let Stmt::Touch(Touch { place, usage: Use::InTeam(TeamUse::Write), .. }) = stmt {
            written.push(place);
        }
    });
    for variable in &mut scan.variables {
        variable.is_counter = counters::is_counter(kernel, variable, body, &written)
            && kernel.locals[variable.local.0].kind == LocalKind::Variable;
        if !variable.is_counter {
            kernel.locals[variable.local.0].kind = LocalKind::Escaped;
        }
    }
}
