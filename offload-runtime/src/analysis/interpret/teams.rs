//! Team loops. Each runs as the serial loop that it means, and its uses are noted for the proof.

use super::trace::TeamVisit;
use super::{Access, Interpreter, Value};
use crate::analysis::linear::Form;
use crate::ir::*;

impl Interpreter<'_> {
    pub(super) fn team(&mut self, team: &Team) -> bool {
        let (axes, _) = team.loops().expect("it is well formed");
        // A variable that the nest only reads gets its value now, so that all iterations share it.
        walk(&team.nest, &mut |stmt| {
            if let Stmt::Assign(_, Rvalue::Load(from)) = stmt
                && from.local().is_some_and(|local| local < axes[0].counter)
                && from.path.iter().all(|proj| matches!(proj, Proj::Field(_)))
                && from.ty.scalar().is_some()
            {
                self.load(from);
            }
            if let Stmt::Assign(_, Rvalue::Binary(BinaryOp::Mul | BinaryOp::Div, a, b)) = *stmt {
                let is_outer = |own: &Operand| own.local().is_some_and(|own| own < axes[0].counter);
                [a, b].into_iter().filter(is_outer).for_each(|outer| _ = self.value(outer));
            }
        });
        self.note_exchanges(team);
        self.team_scan = self.find_team_counters(team);
        let (first_var, (counters, uses, claimed)) = (self.trace.bounds.len(), Default::default());
        let (at, has_scan) = (team.at, team.scan.is_some());
        let visit =
            TeamVisit { at, team: axes[0].counter, has_scan, claimed, counters, first_var, uses };
        self.trace.team_visits.push(visit);
        self.team_counters = axes.iter().map(|axis| axis.counter).collect();
        self.forget_state(team);
        self.block(&team.nest);
        self.team_counters.clear();
        self.visit().claimed = self.stop_following();
        self.end_team_counters();
        if let Some(all) = &team.reductions {
            // The merge runs any number of times, on any thread's values.
            self.forget_state(team);
            let after = self.state.clone();
            self.block(&all.merge);
            self.state = after;
        }
        true
    }

    fn forget_state(&mut self, team: &Team) {
        for local in team.reductions.iter().flat_map(|all| [all.state, all.other]) {
            self.write(local, &[], Value::Unknown, false);
        }
    }

    /// Notes the variable that stands for a loop's counter, if a team shares that loop out.
    pub(super) fn note_team_counter(&mut self, counter: LocalId, position: &Form, start: &Form) {
        if self.team_counters.contains(&counter) {
            self.visit().counters.extend(position.vars());
        }
        if self.team_counters.last() == Some(&counter) {
            self.start_team_counters(
                position.minus(start).filter(|_| self.team_counters.len() == 1),
            );
        }
    }

    pub(super) fn touch_in_team(&mut self, touch: &Touch) {
        let (indices, facts) = (self.indices(touch), self.state.facts.clone());
        self.visit().uses.push(Access { touch: touch.clone(), indices, facts, certain_len: None });
    }

    fn visit(&mut self) -> &mut TeamVisit {
        self.trace.team_visits.last_mut().expect("this is in a team loop")
    }
}
