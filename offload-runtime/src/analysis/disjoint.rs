//! The proof that no iteration writes a cell that another reads or writes.
//!
//! Each pair of uses becomes a system over two copies of the variables: both paths' facts, equal
//! indices, and different counters. The loop is safe if no system has a solution. One that seems to
//! have one is split by the choices on its two paths.

use std::collections::BTreeSet;
use std::ops::Range;

use super::compaction::{Compaction, Ownership};
use super::interpret::{Access, Trace, among};
use super::linear::{Choice, FAR, Fact, Facts, Form, Var};
use super::usage::{Usage, writes};
use crate::ir::*;

/// How many choices one pair of uses may split: in general, if offsets or strides decide an index,
/// and if other data does.
const MAX_SPLITS: usize = 400;
const MAX_ROW_SPLITS: usize = 40;
const MAX_OPAQUE_SPLITS: usize = 4;

/// Two iterations of one loop.
#[derive(Clone, Copy)]
pub struct Rivals<'a> {
    /// They differ in at least one of these.
    pub counters: &'a [Var],
    /// The variables that are the same in both.
    pub shared: &'a Range<Var>,
}

pub fn prove(
    kernel: &Kernel,
    usage: &Usage,
    trace: &Trace,
    compaction: &Compaction,
) -> Result<(), Refusal> {
    let counters = Vec::from_iter(0..trace.axes);
    let rivals = Rivals { counters: &counters, shared: &trace.symbols.vars() };
    let ownership = |access: &Access| compaction.ownership(None, &access.touch.place);
    let mut uses: Vec<(Path, &Access)> = Vec::new();
    for access in &trace.accesses {
        let path = access.path();
        // What happens through a reference is covered by the borrow that made it.
        let direct = access.touch.borrowed_at.is_none() && access.touch.usage != Use::Length;
        if direct
            && usage.written.iter().any(|buffer| buffer.contains(&path))
            && !is_by_value(kernel, &path, access)
            && !matches!(ownership(access), Ownership::Kept)
        {
            uses.push((path, access));
        }
    }
    let uses = super::clusters::doubtful(trace, rivals, uses);
    for (index, (path, write)) in uses.iter().enumerate().filter(|u| writes(u.1.1.touch.usage)) {
        for (other_index, (other_path, other)) in uses.iter().enumerate() {
            let done = other_index < index && writes(other.touch.usage);
            if !done && path.overlaps(other_path) && may_conflict(trace, rivals, write, other) {
                return Err(match ownership(write) {
                    Ownership::Broken(stray) => stray.clone(),
                    _ => refusal(kernel, trace, write, other),
                });
            }
        }
    }
    Ok(())
}

/// Whether `independent` has made this use a relaxed atomic.
fn is_by_value(kernel: &Kernel, path: &Path, access: &Access) -> bool {
    kernel.independent.iter().any(|promised| promised.contains(path))
        && matches!(access.touch.usage, Use::Read | Use::Write)
        && !access.touch.place.ty.has_pointers
}

pub fn may_conflict(trace: &Trace, rivals: Rivals, a: &Access, b: &Access) -> bool {
    let copy = |form: &Form| form.shifted(rivals.shared, trace.bounds.len());
    let mut system = Vec::new();
    for (level, (first, second)) in a.indices.iter().zip(&b.indices).enumerate() {
        let (first_hull, second_hull) = (trace.hull(a, level), trace.hull(b, level));
        if first_hull.1 < second_hull.0 || second_hull.1 < first_hull.0 {
            return false;
        }
        // Two runs meet if each starts before the other ends.
        let (start, len) = (copy(&second.start), copy(&second.len));
        let gap = start.minus(&first.start);
        let ends = [
            gap.as_ref().and_then(|gap| first.len.minus(gap)),
            gap.and_then(|gap| len.add_scaled(1, &gap)),
            Some(first.len.clone()),
            Some(len),
        ];
        system.extend(ends.into_iter().flatten().map(|form| Fact { form, interval: (1, FAR) }));
    }
    let pair = Pair { trace, rivals, accesses: [a, b], same_cell: system };
    let mut splits = match is_opaque(trace, a, b) {
        false => MAX_SPLITS,
        true if trace.lookups.iter().any(|lookup| lookup.is_rising) => MAX_ROW_SPLITS,
        true if !trace.products.is_empty() => MAX_ROW_SPLITS,
        true => MAX_OPAQUE_SPLITS,
    };
    pair.may_meet([a.facts.clone(), b.facts.clone()], &mut splits)
}

pub fn is_opaque(trace: &Trace, a: &Access, b: &Access) -> bool {
    index_vars(a).chain(index_vars(b)).any(|var| trace.opaque[var])
}

struct Pair<'a> {
    trace: &'a Trace,
    rivals: Rivals<'a>,
    accesses: [&'a Access; 2],
    same_cell: Vec<Fact>,
}

impl Pair<'_> {
    fn may_meet(&self, mut paths: [Facts; 2], splits: &mut usize) -> bool {
        let Rivals { counters, shared } = self.rivals;
        let about = |side: usize| index_vars(self.accesses[side]).chain(counters.iter().copied());
        let [(first, first_vars), (second, second_vars)] =
            [0, 1].map(|side| self.trace.context_of_lookups(about(side), &paths[side]));
        let copy = self.trace.bounds.len();
        let shift = |fact: Fact| Fact { form: fact.form.shifted(shared, copy), ..fact };
        let system = first.into_iter().chain(second.into_iter().map(shift));
        let vars = [first_vars, second_vars];
        if !self.may_be_two_iterations(system.chain(self.same_cell.clone()).collect(), &vars) {
            return false;
        }
        let find = |wanted: &dyn Fn(usize, &Choice) -> bool| {
            let newest = |side: usize| paths[side].choices.iter().rposition(|c| wanted(side, c));
            (0..2).find_map(|side| Some((side, newest(side)?)))
        };
        let next = find(&|side, choice| choice.results.iter().any(|var| vars[side].contains(var)))
            .or_else(|| find(&|_, choice| choice.is_guard));
        let Some((side, position)) = next.filter(|_| *splits > 0) else { return true };
        *splits -= 1;
        let choice = paths[side].choices.remove(position);
        choice.cases.iter().any(|case| {
            let mut paths = paths.clone();
            paths[side].extend(case);
            self.may_meet(paths, splits)
        })
    }

    fn may_be_two_iterations(&self, mut system: Vec<Fact>, vars: &[BTreeSet<Var>; 2]) -> bool {
        let (copy, [a, b]) = (self.trace.bounds.len(), self.accesses);
        for &axis in self.rivals.counters {
            let apart = Form { terms: vec![(axis, 1), (axis + copy, -1)], constant: 0 };
            let orders = [(1, FAR), (-FAR, -1)];
            for interval in orders.into_iter().take(if std::ptr::eq(a, b) { 1 } else { 2 }) {
                system.push(Fact { form: apart.clone(), interval });
                let is_ruled_out = self.trace.rule_out(&system, Some(self.rivals.shared));
                if !is_ruled_out && !self.are_in_other_rows(&system, vars) {
                    return true;
                }
                system.pop();
            }
            system.push(Fact { form: apart, interval: (0, 0) });
        }
        false
    }

    /// Whether the system has no solution in which the rising columns are in the order of their indices.
    fn are_in_other_rows(&self, system: &[Fact], [ours, theirs]: &[BTreeSet<Var>; 2]) -> bool {
        let (trace, mut open) = (self.trace, Vec::new());
        let copy = |form: &Form| form.shifted(self.rivals.shared, trace.bounds.len());
        for own in among(&trace.lookups, ours).filter(|own| own.is_rising) {
            for other in among(&trace.lookups, theirs).filter(|other| other.column == own.column) {
                let gap = copy(&other.index).minus(&own.index);
                let rise = copy(&Form::var(other.value)).minus(&Form::var(own.value));
                let Some((gap, rise)) = gap.zip(rise) else { continue };
                for (excluded, follows) in [((-FAR, -1), (0, FAR)), ((1, FAR), (-FAR, 0))] {
                    let unless = Fact { form: gap.clone(), interval: excluded };
                    open.push((unless, Fact { form: rise.clone(), interval: follows }));
                }
            }
        }
        // One column's order can settle that of the indices into another.
        let mut system = if open.is_empty() { return false } else { system.to_vec() };
        loop {
            let known = system.len();
            open.retain(|(unless, follows)| {
                system.push(unless.clone());
                let is_implied = trace.symbols.rule_out(&system);
                system.pop();
                system.extend(is_implied.then(|| follows.clone()));
                !is_implied
            });
            if system.len() == known || trace.symbols.rule_out(&system) {
                return system.len() > known;
            }
        }
    }
}

pub fn index_vars(access: &Access) -> impl Iterator<Item = Var> {
    access.indices.iter().flat_map(|index| index.start.vars().chain(index.len.vars()))
}

fn refusal(kernel: &Kernel, trace: &Trace, write: &Access, other: &Access) -> Refusal {
    let name = kernel.name(&write.path());
    let place = name.split('[').next().unwrap_or(&name);
    let reads = !writes(other.touch.usage);
    let clash = if reads {
        format!("a cell of `{name}` that another reads (at {})", other.touch.at)
    } else {
        format!("a cell of `{name}` that another writes too (at {})", other.touch.at)
    };
    let message = if is_opaque(trace, write, other) {
        format!(
            "cannot prove that no iteration writes {clash}. Gather instead (write `{place}[i]` and \
             read from a second array at the computed index), or add `independent({place})` if you \
             know that the iterations never meet"
        )
    } else if reads {
        format!(
            "one iteration may write {clash}, so the loop has a dependence. Write to a second \
             array and swap the two after the loop"
        )
    } else {
        format!(
            "one iteration may write {clash}. Give each iteration cells of its own, or combine \
             the writes with `reduction(+: {place})`, a `Tally` or an `Atomic`"
        )
    };
    Refusal { at: write.touch.at, message }
}
