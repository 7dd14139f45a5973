//! The proof at the second level: within one outer iteration, no iteration of a team loop writes a
//! cell that another reads or writes.

use super::compaction::{Compaction, Ownership};
use super::disjoint::{Rivals, index_vars, is_opaque, may_conflict};
use super::interpret::{Access, TeamVisit, Trace, buffer_of};
use crate::ir::*;

/// On success, whether the CPU may share the loops out among its cores.
pub fn prove(kernel: &Kernel, trace: &Trace, compaction: &Compaction) -> Result<bool, Refusal> {
    let mut may_spread = !kernel.teams_keep_to_core && !kernel.calls_unseen_code;
    for visit in &trace.team_visits {
        let rivals = Rivals { counters: &visit.counters, shared: &(0..visit.first_var) };
        for (index, first) in visit.uses.iter().enumerate() {
            for second in &visit.uses[index..] {
                let (write, other) = if writes(first) { (first, second) } else { (second, first) };
                let is_reference = is_reference(write) || is_reference(other);
                let ownership = compaction.ownership(Some(visit.team), &write.touch.place);
                let is_shared_out = matches!(ownership, Ownership::Kept)
                    && buffer_of(&write.touch.place) == buffer_of(&other.touch.place);
                // A loop with a scan stays on one core anyway.
                let matters = writes(write)
                    && if is_reference { may_spread && !visit.has_scan } else { !is_shared_out };
                if matters && overlap(write, other) && may_conflict(trace, rivals, write, other) {
                    if !is_reference {
                        return Err(match ownership {
                            Ownership::Broken(stray) => stray.clone(),
                            _ => refusal(kernel, trace, visit, write, other),
                        });
                    }
                    may_spread = false;
                }
            }
        }
    }
    Ok(may_spread)
}

fn writes(access: &Access) -> bool {
    matches!(access.touch.usage, Use::InTeam(TeamUse::Write | TeamUse::Reference { mutable: true }))
}

fn is_reference(access: &Access) -> bool {
    matches!(access.touch.usage, Use::InTeam(TeamUse::Reference { .. }))
}

fn overlap(a: &Access, b: &Access) -> bool {
    let (a, b) = (&a.touch.place, &b.touch.place);
    a.root == b.root && a.path.iter().zip(&b.path).all(|(a, b)| a.step() == b.step())
}

fn refusal(
    kernel: &Kernel,
    trace: &Trace,
    visit: &TeamVisit,
    write: &Access,
    other: &Access,
) -> Refusal {
    let place = &write.touch.place;
    let name = kernel.name_from(place.root, &place.steps());
    let (reads, at) = (!writes(other), other.touch.at);
    let other_use = if reads { "reads" } else { "writes too" };
    let clash = format!("a cell of `{name}` that another {other_use} (at {at})");
    let is_wild = |var: usize| var < visit.first_var && trace.bounds[var].1 > u32::MAX.into();
    let reached = [write, other].map(|own| trace.context(index_vars(own), &own.facts).1);
    let bound = match reached.into_iter().flatten().any(|var| trace.opaque[var] && is_wild(var)) {
        true => {
            ". If the index has a factor from before the loop, bound that there, as in `assert!(p < n)`"
        }
        false => "",
    };
    let team = visit.at;
    let message = if is_opaque(trace, write, other) {
        format!(
            "cannot prove that no iteration of the `team` loop at {team} writes {clash}. Index \
             `{name}` by the team loop's own counter, or remove `team`{bound}"
        )
    } else if reads {
        format!(
            "one iteration of the `team` loop at {team} may write {clash}, so the loop has a \
             dependence. Write to a second array, or end the loop after the writes and read in \
             another `team` loop"
        )
    } else {
        format!(
            "one iteration of the `team` loop at {team} may write {clash}. Give each iteration \
             cells of its own, or combine the writes with a `reduction`"
        )
    };
    Refusal { at: write.touch.at, message }
}
