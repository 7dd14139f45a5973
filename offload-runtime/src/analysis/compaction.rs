//! The buffers that a scan's counter shares out. An iteration owns the cells from the counter's value at
//! its start up to that at its end, so no two meet if each keeps to its own.

use std::collections::HashMap;

use super::interpret::{self, Buffer, Claimed, Effort, HostValues, Run};
use super::symbols::{Condition, Varying};
use super::usage::Usage;
use crate::ir::*;

/// Whether every iteration keeps to its own cells of a buffer.
#[derive(Clone)]
pub enum Ownership {
    Kept,
    /// It may not, and this is what to tell the user.
    Broken(Refusal),
    /// No counter indexes it.
    Unclaimed,
}

#[derive(Default)]
pub struct Compaction {
    /// By the first counter of the `team` loop, unless the scan is the outer loop's.
    buffers: HashMap<(Option<LocalId>, Buffer), Ownership>,
    pub condition: Condition,
}

impl Compaction {
    pub fn ownership(&self, team: Option<LocalId>, place: &Place) -> &Ownership {
        let found = (!self.buffers.is_empty()).then(|| (team, interpret::buffer_of(place)));
        found.and_then(|key| self.buffers.get(&key)).unwrap_or(&Ownership::Unclaimed)
    }
}

pub fn prove(
    kernel: &Kernel,
    counts: &[usize],
    varying: &Varying,
    host: &mut dyn HostValues,
) -> Compaction {
    let outer = kernel.scan.iter().map(|scan| (&scan.variables, &scan.late_checks));
    let in_teams = kernel.team_scans().into_iter().map(|scan| (&scan.variables, &scan.late_checks));
    let (mut counters, mut late_checks) = (Vec::<&Scanned>::new(), Vec::<usize>::new());
    for (variables, late) in outer.chain(in_teams) {
        counters.extend(variables.iter().filter(|variable| variable.is_counter));
        late_checks.extend(late.iter().filter(|_| variables.iter().any(|own| own.is_counter)));
    }
    if counters.is_empty() {
        return Compaction::default();
    }
    // The cells are shared out by the terms, so no other check can be relied on.
    let mut followed = kernel.clone();
    followed.retain(|stmt| !matches!(stmt, Stmt::Check { site, .. } if late_checks.contains(site)));
    counters.iter().for_each(|counter| followed.locals[counter.local.0].kind = LocalKind::Variable);
    followed.walk_mut(|stmt| {
        if let Stmt::Team(team) = stmt {
            team.scan.iter_mut().for_each(|scan| scan.is_followed = true);
        }
    });
    let usage = Usage::of(&followed).expect("its uses are the loop's");
    let run = Run { kernel: &followed, usage: &usage, counts, varying, contents: None };
    let trace = run.trace(host, Effort::default(), None);
    let in_teams = trace.team_visits.iter().map(|visit| (Some(visit.team), &visit.claimed));
    let mut buffers = HashMap::new();
    for (team, claimed) in in_teams.chain([(None, &trace.claimed)]) {
        for (buffer, claimed) in claimed {
            let known = buffers.entry((team, buffer.clone())).or_insert(Ownership::Kept);
            if matches!(known, Ownership::Kept) {
                *known = claimed.as_ref().map_or(Ownership::Unclaimed, |claimed| {
                    judge(kernel, &counters, buffer, claimed)
                });
            }
        }
    }
    Compaction { buffers, condition: trace.symbols.condition() }
}

fn judge(kernel: &Kernel, counters: &[&Scanned], buffer: &Buffer, claimed: &Claimed) -> Ownership {
    let Some(at) = claimed.stray else { return Ownership::Kept };
    let counter = counters.iter().find(|own| own.local == claimed.ruler.counter);
    let (cells, name) = (kernel.name_from(buffer.0, &buffer.1), counter.expect("a counter").name);
    let message = format!(
        "an iteration owns the cells of `{cells}` from the value of `{name}` at its start up to, but \
         not including, that at its end, and this one may be another. Write a cell only where \
         `{name}` goes past it, as in `if keep {{ {cells}[{name}] = x; {name} += 1; }}`, and keep a \
         count that is used twice in a variable"
    );
    Ownership::Broken(Refusal { at, message })
}
