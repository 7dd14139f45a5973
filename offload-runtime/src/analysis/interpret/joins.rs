//! Where paths meet. What they agree on stays linear, and the rest becomes a choice between them.

use std::rc::Rc;

use super::{Interpreter, State, Value};
use crate::analysis::linear::{Choice, Facts, Form, Var};

impl Interpreter<'_> {
    /// Whether any path arrives. It is `partial` if others went elsewhere.
    pub(super) fn merge(&mut self, mut ends: Vec<State>, partial: bool) -> bool {
        if ends.len() < 2 {
            return ends.pop().map(|only| self.state = only).is_some();
        }
        let mut paths: Vec<_> = ends.iter_mut().map(|end| std::mem::take(&mut end.facts)).collect();
        let mut common = paths[0].clone();
        paths.iter().for_each(|path| common.keep_common(path));
        let is_visible = paths.iter().all(|path| self.tells_iterations_apart(&path.since(&common)));
        let claims = super::counters::open_claims(&ends);
        let (mut all, mut results) = (ends.into_iter().map(|end| end.variables), Vec::new());
        let (mut variables, others) = (all.next().expect("there are several"), Vec::from_iter(all));
        variables.join(&others, |values| self.either(values, &mut paths, &mut results));
        results.iter().for_each(|&result| self.trace.opaque[result] |= !is_visible);
        let cases = paths.iter().map(|path| path.since(&common)).collect();
        self.state = State { variables, facts: common, claims };
        self.choose(cases, results, partial);
        true
    }

    /// One value for all the paths, each of which learns what it equals there.
    fn either(&mut self, values: &[&Value], paths: &mut [Facts], results: &mut Vec<Var>) -> Value {
        if values.iter().all(|value| *value == values[0]) {
            return values[0].clone();
        }
        if let Value::Parts(first) = values[0] {
            let merged = first.keys().filter_map(|key| {
                let parts = values.iter().map(|value| match value {
                    Value::Parts(parts) => parts.get(key),
                    _ => None,
                });
                Some((*key, self.either(&parts.collect::<Option<Vec<_>>>()?, paths, results)))
            });
            return Value::Parts(merged.collect());
        }
        if values
            .iter()
            .any(|value| matches!(value, Value::Unknown | Value::Parts(_) | Value::Target(_)))
        {
            return Value::Unknown;
        }
        let (mut forms, mut bounds) = (Vec::new(), (i128::MAX, i128::MIN));
        for (value, path) in values.iter().zip(&mut *paths) {
            std::mem::swap(&mut self.state.facts, path);
            let form = self.number(value);
            let (low, high) = self.interval(&form);
            std::mem::swap(&mut self.state.facts, path);
            bounds = (bounds.0.min(low), bounds.1.max(high));
            forms.push(form);
        }
        let result = self.fresh(bounds, forms.iter().any(|form| self.trace.is_opaque(form)));
        for (form, path) in forms.iter().zip(paths) {
            result.minus(form).into_iter().for_each(|difference| path.add(difference, (0, 0)));
        }
        results.extend(result.vars());
        Value::Int(result)
    }

    /// An integer as it is, and a truth value as 0 or 1.
    pub(super) fn number(&mut self, value: &Value) -> Form {
        if let Value::Int(form) = value {
            return form.clone();
        }
        if let Some(known) = self.truth(value) {
            return i128::from(known).into();
        }
        let mut cases = [false, true].map(|holds| self.case(|this| this.assume(value, holds)));
        let is_visible = cases.iter().all(|case| self.tells_iterations_apart(case));
        let result = self.fresh((0, 1), !is_visible);
        (0..).zip(&mut cases).for_each(|(bit, case)| case.add(result.clone(), (bit, bit)));
        self.choose(cases.into(), result.vars().collect(), false);
        result
    }

    /// The facts that `assume` adds, which are taken back.
    pub(super) fn case(&mut self, assume: impl FnOnce(&mut Self)) -> Facts {
        let before = self.state.facts.clone();
        assume(self);
        let case = self.state.facts.since(&before);
        self.state.facts = before;
        case
    }

    /// Notes that one of the cases holds. It is `partial` if that is news in itself.
    pub(super) fn choose(&mut self, cases: Vec<Facts>, results: Vec<Var>, partial: bool) {
        let is_guard = partial && cases.iter().all(|case| self.tells_iterations_apart(case));
        if is_guard || !results.is_empty() {
            self.state.facts.choices.push(Rc::new(Choice { cases, results, is_guard }));
        }
    }

    /// Whether a case depends on the counters, and not just on data.
    fn tells_iterations_apart(&self, case: &Facts) -> bool {
        case.linear.iter().any(|fact| !self.trace.is_opaque(&fact.form))
            || case.choices.iter().any(|choice| choice.is_guard)
    }
}
