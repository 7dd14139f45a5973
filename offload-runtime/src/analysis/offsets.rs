//! Rows by offsets. Iteration `i` owns the cells `start[i]..start[i + 1]` as long as `start` never
//! falls. The proof may take that for granted, and the launch then checks it.

use std::collections::BTreeSet;

use super::Hull;
use super::disjoint::index_vars;
pub use super::interpret::Column;
use super::interpret::{Access, Hypothesis, Trace, among};
use super::linear::{Choice, Var};
use super::usage::Usage;
use crate::ir::*;

/// Each further column costs one more proof.
const MAX_COLUMNS: usize = 6;

/// A column that a verdict needs never to fall.
#[derive(Clone, PartialEq, Debug)]
pub struct Offsets {
    pub column: Column,
    /// The elements that the loop may read, which can reach past the array's end.
    pub elements: Hull,
    /// The least and the greatest value that the verdict allows.
    pub limits: (i128, i128),
    pub at: Location,
}

/// Seeks a proof with no more rising columns than it needs. `run` interprets the loop under a
/// hypothesis, thoroughly or not.
pub fn prove<T>(
    usage: &Usage,
    mut run: impl FnMut(Hypothesis, bool) -> Trace,
    prove: impl Fn(&Trace) -> Result<T, Refusal>,
) -> Option<(Trace, T)> {
    let plain = run(Hypothesis { rising: &[], are_modest: false }, false);
    let mut rising = candidates(usage, &plain);
    if rising.is_empty() || rising.len() > MAX_COLUMNS {
        return None;
    }
    if let Ok(proved) = prove(&plain) {
        return Some((plain, proved));
    }
    [false, true].into_iter().find_map(|is_last_resort| {
        let mut attempt = |rising: &[Column]| {
            let trace = run(Hypothesis { rising, are_modest: is_last_resort }, is_last_resort);
            prove(&trace).ok().map(|proved| (trace, proved))
        };
        let mut found = attempt(&rising)?;
        for column in rising.clone() {
            let fewer = Vec::from_iter(rising.iter().filter(|own| **own != column).cloned());
            if let Some(weaker) = (!fewer.is_empty()).then(|| attempt(&fewer)).flatten() {
                (found, rising) = (weaker, fewer);
            }
        }
        Some(found)
    })
}

/// The columns that bear on which cells of the written buffers are used.
fn candidates(usage: &Usage, trace: &Trace) -> Vec<Column> {
    let is_written =
        |access: &&Access| usage.written.iter().any(|buffer| buffer.contains(&access.path()));
    let in_teams = trace.team_visits.iter().flat_map(|visit| &visit.uses);
    let mut columns = Vec::new();
    for access in trace.accesses.iter().filter(is_written).chain(in_teams) {
        let mut vars = trace.context_of_lookups(index_vars(access), &access.facts).1;
        access.facts.choices.iter().rev().for_each(|choice| add_sources(choice, &mut vars));
        for lookup in among(&trace.lookups, &vars) {
            if !columns.contains(&lookup.column) {
                columns.push(lookup.column.clone());
            }
        }
    }
    columns
}

/// Adds the variables that a choice may give to one of `vars`.
fn add_sources(choice: &Choice, vars: &mut BTreeSet<Var>) {
    for case in &choice.cases {
        for fact in &case.linear {
            if fact.form.vars().any(|var| choice.results.contains(&var) && vars.contains(&var)) {
                vars.extend(fact.form.vars());
            }
        }
        case.choices.iter().rev().for_each(|inner| add_sources(inner, vars));
    }
}

impl Offsets {
    /// What a trace has taken for granted.
    pub fn of(trace: &Trace) -> Vec<Offsets> {
        let mut all: Vec<Offsets> = Vec::new();
        for lookup in trace.lookups.iter().filter(|lookup| lookup.is_rising) {
            let [first, last] = [lookup.hull.0, lookup.hull.1]
                .map(|index| index.clamp(0, usize::MAX as i128) as usize);
            match all.iter_mut().find(|known| known.column == lookup.column) {
                Some(Offsets { elements, .. }) => {
                    *elements = (elements.0.min(first), elements.1.max(last));
                }
                None => all.push(Offsets {
                    column: lookup.column.clone(),
                    elements: (first, last),
                    limits: trace.bounds[lookup.value],
                    at: lookup.at,
                }),
            }
        }
        all
    }
}
