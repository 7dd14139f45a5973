//! Branches, loops and checks.

use super::{CountedLoop, Interpreter, UNROLL_LENGTH, Value};
use crate::analysis::linear::{FAR, Form};
use crate::ir::*;

fn holds_team(body: &[Stmt]) -> bool {
    body.iter().any(|stmt| stmt.contains(&Stmt::is_team))
}

impl Interpreter<'_> {
    /// Whether control can reach the end of the block.
    pub(super) fn block(&mut self, block: &[Stmt]) -> bool {
        let run = if self.follows_counters() { Self::with_counters } else { Self::stmt };
        block.iter().all(|stmt| run(self, stmt))
    }

    /// How many paths have left for a scope that is still open.
    fn departures(&self) -> usize {
        self.leaving.values().map(Vec::len).sum()
    }

    pub(super) fn stmt(&mut self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Assign(place, rvalue) => self.assign(place, rvalue),
            Stmt::If(condition, then, otherwise) => {
                return self.branch(*condition, then, otherwise);
            }
            Stmt::Scope(label, body) => {
                let (departed, known) = (self.departures(), self.state.facts.linear.len());
                let reached = self.block(body);
                let mut ends = self.leaving.remove(label).unwrap_or_default();
                ends.extend(reached.then(|| std::mem::take(&mut self.state)));
                let is_reached = self.merge(ends, self.departures() > departed);
                if self.state.facts.linear.len() > known {
                    self.state.facts.shorten_run();
                }
                return is_reached;
            }
            Stmt::Break(label) => {
                self.leaving.entry(*label).or_default().push(std::mem::take(&mut self.state));
                return false;
            }
            Stmt::Loop { body, .. } => {
                self.nested(|this| this.repeat(body));
                return false;
            }
            Stmt::For { counter, start, end, body, .. } => {
                return self.nested(|this| this.count(*counter, *start, *end, body));
            }
            Stmt::Team(team) => return self.team(team),
            Stmt::Check { holds, site, .. } => {
                let holds = self.value(*holds);
                let known = self.truth(&holds).or_else(|| self.truth_under_guards(&holds));
                if known != Some(true) {
                    self.trace.proven[*site] = false;
                    self.assume(&holds, true);
                }
                return known != Some(false);
            }
            Stmt::Touch(touch @ Touch { usage: Use::InTeam(_), .. }) => self.touch_in_team(touch),
            Stmt::Touch(touch) => self.touch(touch),
            Stmt::Line(at) => self.at = *at,
            // What is known of a swapped variable is true of its whole group.
            Stmt::Swap(_) => {}
            Stmt::Guard { .. } | Stmt::Barrier(_) | Stmt::Fence(_) | Stmt::Pause => {
                unreachable!("only passes make these")
            }
        }
        true
    }

    fn branch(&mut self, condition: Operand, then: &[Stmt], otherwise: &[Stmt]) -> bool {
        let condition = self.value(condition);
        if let Some(known) = self.truth(&condition) {
            return self.block(if known { then } else { otherwise });
        }
        let (before, departed, mut ends) = (self.state.clone(), self.departures(), Vec::new());
        self.uncertain += 1;
        for (holds, block) in [(true, then), (false, otherwise)] {
            self.state = before.clone();
            self.assume(&condition, holds);
            if self.block(block) {
                ends.push(std::mem::take(&mut self.state));
            }
        }
        self.uncertain -= 1;
        self.merge(ends, self.departures() > departed)
    }

    fn repeat(&mut self, body: &[Stmt]) {
        // A loop that only computes, as that of `pow` does, is followed for as long as it is certain.
        let mut touches = false;
        walk(body, &mut |stmt| touches |= matches!(stmt, Stmt::Touch(_)));
        // So is one around a team loop, whose strides it may halve or double.
        touches &= !holds_team(body);
        let departed = self.departures();
        let peeled = if touches { 0 } else { self.unrollable(body) };
        for _ in 0..peeled {
            self.spend(body, 1);
            if !self.block(body) {
                return;
            }
            if self.departures() > departed {
                break;
            }
        }
        let has_left = self.departures() > departed;
        let carried = self.carried(body);
        self.forget_assigned(body, |_| true);
        self.uncertain += 1;
        let passes = self.any_passes(&carried);
        self.pass(body, &carried, passes);
        self.uncertain -= 1;
        if has_left {
            self.forget_assigned(body, |kind| kind == LocalKind::Temporary);
        }
    }

    fn count(&mut self, counter: LocalId, start: Operand, end: Operand, body: &[Stmt]) -> bool {
        let (start, end) = (self.int(start), self.int(end));
        [&start, &end].into_iter().for_each(|form| self.note_range(counter, Some(form)));
        let trips = end.minus(&start).filter(|trips| self.trace.symbols.make_up(trips));
        let known = self.trace.trips.entry(counter).or_insert_with(|| trips.clone());
        *known = trips.filter(|trips| known.as_ref() == Some(trips));
        let symbols = &self.trace.symbols;
        let fixed = symbols.value(&start).zip(symbols.value(&end));
        // One iteration of a team loop cannot rely on the checks of another.
        if let Some((first, past)) = fixed
            && !self.team_counters.contains(&counter)
            && past - first <= self.unrollable(body) as i128
        {
            if !symbols.is_at_most(&end, &start) {
                let _ = (symbols.pin(&start), symbols.pin(&end));
            }
            return self.unroll(counter, first..past, body);
        }
        let is_empty = fixed.is_some() && symbols.is_at_most(&end, &start);
        let carried = self.carried(body);
        self.forget_assigned(body, |_| true);
        let (after, departed) = (self.state.clone(), self.departures());
        let bounds = (self.interval(&start).0, self.interval(&end).1 - 1);
        if bounds.0 <= bounds.1 && !is_empty {
            let position = self.fresh(bounds, false);
            if !(start.terms.is_empty() && end.terms.is_empty()) {
                self.assume_within(position.minus(&start), (0, FAR));
                self.assume_within(end.minus(&position), (1, FAR));
            }
            self.note_position(&position, &start, &end);
            self.note_team_counter(counter, &position, &start);
            self.set_counter(counter, position.clone());
            self.uncertain += usize::from(fixed.is_none());
            let first_access = self.trace.accesses.len();
            self.pass(body, &carried, position.minus(&start));
            if let (Some(position), Some(trips)) = (position.vars().next(), end.minus(&start)) {
                let (start, accesses) = (start.clone(), first_access..self.trace.accesses.len());
                self.trace.loops.push(CountedLoop { counter, position, start, trips, accesses });
            }
            self.uncertain -= usize::from(fixed.is_none());
            if fixed.is_some() && self.departures() == departed {
                let ends = [start.clone(), Form { constant: end.constant - 1, ..end.clone() }];
                self.trace.exhaustive.extend(position.vars().next().map(|var| (var, ends)));
            }
        }
        self.state = after;
        if let Some(passes) = end.minus(&start).filter(|passes| self.is_within(passes, (0, FAR))) {
            self.advance(&carried, &passes);
        }
        true
    }

    fn note_position(&mut self, position: &Form, start: &Form, end: &Form) -> Option<()> {
        let trace = &mut self.trace;
        (!trace.symbols.are_none()).then_some(())?;
        let ([first, _], [_, past]) = (trace.extremes(start)?, trace.extremes(end)?);
        trace.ranges.insert(position.terms[0].0, [first, past.minus(&1.into())?]).map(drop)
    }

    /// How many passes of a loop may be followed one by one.
    fn unrollable(&self, body: &[Stmt]) -> usize {
        let is_serial = self.effort.is_thorough && holds_team(body);
        let is_rolled = is_serial && self.levels <= self.effort.rolled_levels;
        let budget = if is_rolled { 0 } else { self.unroll_budgets[usize::from(is_serial)] };
        budget.min(UNROLL_LENGTH as usize)
    }

    fn spend(&mut self, body: &[Stmt], passes: usize) {
        let budget = &mut self.unroll_budgets[usize::from(holds_team(body))];
        *budget = budget.saturating_sub(passes);
    }

    /// Runs a loop one level deeper.
    fn nested<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        self.levels += 1;
        let result = run(self);
        self.levels -= 1;
        result
    }

    fn unroll(
        &mut self,
        counter: LocalId,
        mut range: std::ops::Range<i128>,
        body: &[Stmt],
    ) -> bool {
        self.spend(body, (range.end - range.start).max(0) as usize);
        let departed = self.departures();
        let reached = range.all(|value| {
            self.set_counter(counter, value.into());
            self.block(body)
        });
        // A `break` can carry a temporary out of any pass, not just the last.
        if self.departures() > departed {
            self.temporaries[counter.0] = Value::Unknown;
            self.forget_assigned(body, |kind| kind == LocalKind::Temporary);
        }
        reached
    }

    fn forget_assigned(&mut self, body: &[Stmt], forgets: fn(LocalKind) -> bool) {
        walk(body, &mut |stmt| match stmt {
            Stmt::Assign(place, _) => {
                let is_forgotten = |local: &LocalId| forgets(self.kernel.locals[local.0].kind);
                if let Some(local) = place.local().filter(is_forgotten) {
                    self.write(local, &place.path, Value::Unknown, false);
                }
            }
            Stmt::For { counter, .. } => self.temporaries[counter.0] = Value::Unknown,
            _ => {}
        });
    }
}
