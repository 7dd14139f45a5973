//! Follows a scan's counter, to show that an iteration uses only the cells that its counter goes past.
//!
//! The counter is `start + growth`, where `start` stands for its value before the iteration. An access
//! whose index holds `start` is a *claim*. It goes along each path until the counter is shown to have
//! passed it, and one that reaches the end of the iteration has failed.

use std::collections::{BTreeSet, HashMap};

use super::{Interpreter, State, Value};
use crate::analysis::linear::{FAR, Fact, Facts, Form, Var};
use crate::analysis::solver::is_infeasible;
use crate::ir::*;

/// How many choices one question may split, and how many facts it may use.
const MAX_SPLITS: usize = 32;
const MAX_FACTS: usize = 64;

/// The outermost array or slice that a place lies in.
pub type Buffer = (Root, Vec<Step>);

pub fn buffer_of(place: &Place) -> Buffer {
    let steps = place.path.iter().map(|proj| proj.step());
    (place.root, steps.take_while(|step| *step != Step::Element).collect())
}

/// The cells that one value of a counter stands for: `scale` of them, from `scale * value + offset` on.
#[derive(Clone)]
pub struct Ruler {
    pub counter: LocalId,
    /// The level of indexing that it measures.
    level: usize,
    scale: i128,
    /// It is the same in all iterations.
    offset: Form,
}

/// What is known of the accesses of a buffer.
#[derive(Clone)]
pub struct Claimed {
    pub ruler: Ruler,
    /// One that may lie outside its iteration's cells.
    pub stray: Option<Location>,
}

#[derive(Clone)]
pub struct Claim {
    buffer: Buffer,
    at: Location,
    /// The index of its first cell and of its last.
    ends: [Form; 2],
    facts: Vec<Fact>,
}

#[derive(Default)]
pub struct Counters {
    /// The variable for the start of each one that is followed.
    starts: HashMap<LocalId, Var>,
    /// The claims that are open at the end of a pass of a loop.
    lingering: Vec<Claim>,
}

impl Interpreter<'_> {
    /// A counter is followed only where it has been made an ordinary variable.
    pub(super) fn start_counters(&mut self) {
        for &Scanned { local, .. } in self.kernel.scan.iter().flat_map(Scan::counters) {
            if self.kernel.locals[local.0].kind == LocalKind::Variable {
                let start = self.fresh((0, self.limit(local)), true);
                self.follow(local, &start);
            }
        }
    }

    /// At the start of an iteration.
    pub(super) fn follow(&mut self, counter: LocalId, start: &Form) {
        self.counters.starts.extend(start.vars().map(|start| (counter, start)));
        *self.state.variables.get_mut(counter) = Value::Int(0.into());
    }

    /// After a team loop, whose claims have all lingered or been settled by then.
    pub(super) fn stop_following(&mut self) -> HashMap<Buffer, Option<Claimed>> {
        std::mem::take(&mut self.counters).lingering.iter().for_each(|claim| self.fail(claim));
        std::mem::take(&mut self.trace.claimed)
    }

    fn fail(&mut self, claim: &Claim) {
        let claimed = self.trace.claimed.get_mut(&claim.buffer).and_then(Option::as_mut);
        claimed.expect("only a buffer with a ruler has claims").stray = Some(claim.at);
    }

    pub(super) fn follows_counters(&self) -> bool {
        !self.counters.starts.is_empty()
    }

    fn limit(&self, counter: LocalId) -> i128 {
        Scan::limit(self.kernel.scalar(Operand::Local(counter)))
    }

    fn value_of(&mut self, counter: LocalId) -> Form {
        let growth = match self.state.variables.get(counter) {
            Some(Value::Int(growth)) => growth.clone(),
            _ => self.fresh((0, self.limit(counter)), true),
        };
        *self.state.variables.get_mut(counter) = Value::Int(growth.clone());
        let value = growth.add_scaled(1, &Form::var(self.counters.starts[&counter]));
        let value = value.unwrap_or_else(|| self.fresh((0, self.limit(counter)), true));
        self.assume_within(Some(value.clone()), (0, self.limit(counter)));
        value
    }

    /// Runs a statement, with what the counters add to its meaning.
    pub(super) fn with_counters(&mut self, stmt: &Stmt) -> bool {
        let counter =
            |place: &Place| place.local().filter(|local| self.counters.starts.contains_key(local));
        match stmt {
            Stmt::Assign(to, Rvalue::Load(from)) if counter(from).is_some() => {
                let value = Value::Int(self.value_of(from.local().expect("a counter")));
                self.write(to.local().expect("a temporary"), &to.path, value, true);
            }
            Stmt::Assign(to, Rvalue::Binary(op, _, term)) if counter(to).is_some() => {
                self.grow(
                    to.local().expect("a counter"),
                    if *op == BinaryOp::Add { 1 } else { -1 },
                    *term,
                );
            }
            Stmt::Touch(touch) => self.claim(touch),
            Stmt::Loop { .. } | Stmt::For { .. } => return self.loop_with_claims(stmt),
            _ => return self.stmt(stmt),
        }
        true
    }

    /// The terms have checked that it neither falls nor overflows.
    fn grow(&mut self, counter: LocalId, sign: i128, term: Operand) {
        let (before, term) = (self.value_of(counter), self.int(term));
        self.assume_within(Form::default().add_scaled(sign, &term), (0, self.limit(counter)));
        let start = Form::var(self.counters.starts[&counter]);
        let growth = before.add_scaled(sign, &term).and_then(|after| after.minus(&start));
        *self.state.variables.get_mut(counter) = growth.map_or(Value::Unknown, Value::Int);
        self.settle();
    }

    fn claim(&mut self, touch: &Touch) {
        let is_written = |path: Path| self.usage.written.iter().any(|all| all.contains(&path));
        let matters = match touch.usage {
            Use::InTeam(usage) => matches!(usage, TeamUse::Read | TeamUse::Write),
            Use::Length => false,
            _ if !self.team_counters.is_empty() => false,
            _ => touch.borrowed_at.is_none() && Path::of(&touch.place).is_some_and(is_written),
        };
        let buffer = if matters { buffer_of(&touch.place) } else { return };
        let first_own = self.trace.team_visits.last().map_or(0, |visit| visit.first_var);
        let indices = self.indices(touch);
        let found = indices.iter().enumerate().find_map(|(level, index)| {
            let form = self.trace.expanded(&index.start)?;
            form.terms.iter().find_map(|&(var, scale)| {
                let (&counter, _) =
                    self.counters.starts.iter().find(|(_, start)| **start == var)?;
                let terms = form.terms.iter().copied().filter(|term| term.0 < first_own).collect();
                let constant = if scale > 0 { form.constant.max(0) } else { form.constant };
                Some(Ruler { counter, level, scale, offset: Form { terms, constant } })
            })
        });
        let known = self.trace.claimed.entry(buffer.clone());
        let known = known.or_insert(found.map(|ruler| Claimed { ruler, stray: None }));
        let Some(claimed) = known else { return };
        let ends = indices.get(claimed.ruler.level).and_then(|index| {
            Some([index.start.clone(), index.start.add_scaled(1, &index.len)?.minus(&1.into())?])
        });
        let Some(ends) = ends else { return claimed.stray = Some(touch.at) };
        let mut facts = Vec::from_iter(self.state.facts.linear.iter().map(|fact| (**fact).clone()));
        // The access has passed its check, and one of no cells meets no other.
        facts.extend(ends.clone().map(|form| Fact { form, interval: (0, isize::MAX as i128) }));
        facts.extend(ends[1].minus(&ends[0]).map(|form| Fact { form, interval: (0, FAR) }));
        self.state.claims.push(Claim { buffer, at: touch.at, ends, facts }.into());
        self.settle();
    }

    /// Drops the claims that the counters have passed.
    fn settle(&mut self) {
        let mut claims = std::mem::take(&mut self.state.claims);
        claims.retain(|claim| self.is_passed(claim) != Some(true));
        self.state.claims = claims;
    }

    fn is_passed(&mut self, claim: &Claim) -> Option<bool> {
        let Ruler { counter, scale, offset, .. } = self.trace.claimed[&claim.buffer].clone()?.ruler;
        let mark = |value: Form| offset.add_scaled(scale, &value);
        let [first, last] = &claim.ends;
        let (start, end) =
            (mark(Form::var(self.counters.starts[&counter]))?, mark(self.value_of(counter))?);
        // A ruler that goes down has its cells from the mark downwards.
        let [past_start, before_end] = match scale > 0 {
            true => [first.minus(&start)?, end.minus(last)?],
            false => [start.minus(last)?, first.minus(&end)?],
        };
        let outside = [
            Fact { form: past_start, interval: (-FAR, -1) },
            Fact { form: before_end, interval: (-FAR, 0) },
        ];
        let mut facts = self.state.facts.clone();
        facts.linear.extend(claim.facts.iter().cloned().map(Into::into));
        Some(outside.iter().all(|fact| self.rules_out(fact, facts.clone(), &mut { MAX_SPLITS })))
    }

    fn rules_out(&self, goal: &Fact, mut facts: Facts, splits: &mut usize) -> bool {
        let (mut system, mut vars) = (vec![goal.clone()], BTreeSet::from_iter(goal.form.vars()));
        let mut unused = Vec::from_iter(facts.linear.iter().rev());
        // Two facts on one condition can rule a case out, though it is in no index.
        let is_condition = |fact: &Fact| fact.form.terms.len() == 1;
        loop {
            let known = system.len();
            unused.retain(|fact| {
                let bears = is_condition(fact) || fact.form.vars().any(|var| vars.contains(&var));
                if bears && system.len() < MAX_FACTS && !system.contains(fact) {
                    vars.extend(fact.form.vars());
                    system.push((***fact).clone());
                }
                !bears
            });
            if system.len() == known {
                break;
            }
        }
        system.extend(
            vars.iter().map(|&var| Fact { form: Form::var(var), interval: self.trace.bounds[var] }),
        );
        if is_infeasible(&system) {
            return true;
        }
        let next = facts
            .choices
            .iter()
            .rposition(|choice| choice.results.iter().any(|var| vars.contains(var)));
        let Some(position) = next.filter(|_| *splits > 0) else { return false };
        *splits -= 1;
        let choice = facts.choices.remove(position);
        choice.cases.iter().all(|case| {
            let mut facts = facts.clone();
            facts.extend(case);
            self.rules_out(goal, facts, splits)
        })
    }

    /// At the end of a pass that stands for any of a loop's.
    pub(super) fn linger(&mut self) {
        self.settle();
        self.counters.lingering.extend(self.state.claims.iter().map(|claim| (**claim).clone()));
    }

    /// What one pass leaves open is open on every way out of the loop. Those may be of another pass,
    /// so the claim gets its own copy of the loop's variables.
    fn loop_with_claims(&mut self, stmt: &Stmt) -> bool {
        let (first, outer) =
            (self.trace.bounds.len(), std::mem::take(&mut self.counters.lingering));
        let left =
            HashMap::<_, _>::from_iter(self.leaving.iter().map(|(label, all)| (*label, all.len())));
        let is_reached = self.stmt(stmt);
        for mut claim in std::mem::replace(&mut self.counters.lingering, outer) {
            let count = self.trace.bounds.len() - first;
            self.trace.bounds.extend_from_within(first..);
            self.trace.opaque.extend_from_within(first..);
            let forms =
                claim.ends.iter_mut().chain(claim.facts.iter_mut().map(|fact| &mut fact.form));
            forms.for_each(|form| *form = form.shifted(&(0..first), count));
            let exits = self
                .leaving
                .iter_mut()
                .flat_map(|(label, all)| &mut all[left.get(label).copied().unwrap_or(0)..]);
            let claim = std::rc::Rc::new(claim);
            exits.chain([&mut self.state]).for_each(|state| state.claims.push(claim.clone()));
        }
        is_reached
    }

    /// At the end of the iteration.
    pub(super) fn end_counters(&mut self) {
        self.settle();
        std::mem::take(&mut self.state.claims).iter().for_each(|claim| self.fail(claim));
    }
}

/// The claims that are open on any of the paths.
pub fn open_claims(ends: &[State]) -> Vec<std::rc::Rc<Claim>> {
    let mut claims = Vec::new();
    for claim in ends.iter().flat_map(|end| &end.claims) {
        if !claims.iter().any(|known| std::rc::Rc::ptr_eq(known, claim)) {
            claims.push(claim.clone());
        }
    }
    claims
}
