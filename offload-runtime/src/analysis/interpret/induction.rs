//! Variables that a loop steps, as in `j += 2`. One run observes the steps and the next assumes
//! them. A run counts only if it observes again every step that it assumed, which is an induction
//! over the loop's passes.

use std::collections::HashMap;

use super::{Interpreter, Value};
use crate::analysis::linear::Form;
use crate::ir::*;

/// By loop body and variable, what each pass adds, or `None` if that varies.
pub type Steps = HashMap<(*const Stmt, LocalId), Option<i128>>;

/// An integer variable that a loop assigns.
pub struct Carried {
    local: LocalId,
    before_loop: Form,
    step: Option<i128>,
}

impl Interpreter<'_> {
    pub(super) fn carried(&mut self, body: &[Stmt]) -> Vec<Carried> {
        let Some(assumed) = self.assumed else { return Vec::new() };
        let mut carried: Vec<Carried> = Vec::new();
        walk(body, &mut |stmt| {
            if let Stmt::Assign(place, _) = stmt
                && let Some(local) = place.local()
                && self.kernel.locals[local.0].kind == LocalKind::Variable
                && let Some(Value::Int(before_loop)) = self.state.variables.get(local)
                && carried.iter().all(|known| known.local != local)
            {
                let step = assumed.get(&(body.as_ptr(), local)).copied().flatten();
                carried.push(Carried { local, before_loop: before_loop.clone(), step });
            }
        });
        carried
    }

    /// Gives the stepped variables their values after so many whole passes.
    pub(super) fn advance(&mut self, carried: &[Carried], passes: &Form) {
        for Carried { local, before_loop, step } in carried {
            if let Some(value) = step.and_then(|step| before_loop.add_scaled(step, passes)) {
                let ty = self.kernel.scalar(Operand::Local(*local));
                self.assume_within(Some(value.clone()), ty.limits());
                *self.state.variables.get_mut(*local) = Value::Int(value);
            }
        }
    }

    /// Runs a loop's body once, after so many passes.
    pub(super) fn pass(&mut self, body: &[Stmt], carried: &[Carried], passes: Option<Form>) {
        passes.inspect(|passes| self.advance(carried, passes));
        let values = |this: &mut Self| -> Vec<_> {
            carried.iter().map(|variable| this.int(Operand::Local(variable.local))).collect()
        };
        let before = values(self);
        if !self.block(body) {
            return;
        }
        self.linger();
        for ((variable, before), after) in carried.iter().zip(before).zip(values(self)) {
            let step = after.minus(&before).and_then(|step| step.as_constant());
            let known = self.observed.entry((body.as_ptr(), variable.local)).or_insert(step);
            *known = known.filter(|_| *known == step);
        }
    }

    /// Stands for the passes that an open loop has made. No variable can step more often.
    pub(super) fn any_passes(&mut self, carried: &[Carried]) -> Option<Form> {
        let is_stepped = carried.iter().any(|variable| variable.step.is_some());
        is_stepped.then(|| self.fresh((0, u64::MAX.into()), false))
    }
}

/// Whether a run bore out every step that it assumed.
pub fn is_borne_out(assumed: &Steps, observed: &Steps) -> bool {
    assumed.iter().all(|(key, step)| observed.get(key).is_none_or(|seen| seen == step))
}
