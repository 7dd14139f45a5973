//! Trip counts and captured values that change from launch to launch. The proof treats each as a
//! *symbol*: a variable that all iterations share. Each step that it can take only for some values
//! adds to a [`Condition`], which the present launch meets and a later one only evaluates.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use super::interpret::Key;
use super::linear::{FAR, Fact, Form, Interval, Var};
use super::solver::{Sample, infeasible_if, is_infeasible, merged};

/// The questions that one proof may put to the solver beyond those of a proof with no symbols.
const MAX_QUESTIONS: usize = 4000;

/// A capture, and the way to a place in it.
pub type Route = (usize, Vec<Key>);

/// What a verdict is to hold for many values of. The symbols are in this order.
#[derive(Clone, Default)]
pub struct Varying {
    pub axes: Vec<usize>,
    pub places: Vec<Route>,
}

/// Linear inequalities over the symbols, which are numbered from 0.
#[derive(Default)]
pub struct Condition(Vec<Fact>);

impl Condition {
    pub fn and(mut self, other: Condition) -> Condition {
        self.0.extend(other.0);
        self
    }

    #[inline]
    pub fn holds(&self, values: &[i128]) -> bool {
        let sample = Sample { first: 0, values };
        self.0.iter().all(|fact| sample.meets(fact))
    }
}

#[derive(Default)]
pub struct Symbols {
    first: Var,
    /// At the present launch.
    values: Vec<i128>,
    /// That each counter is below its trip count.
    pub given: Vec<Fact>,
    /// The solver is asked even if there are no symbols.
    pub is_eager: bool,
    conditions: RefCell<Vec<Fact>>,
    questions: Cell<usize>,
}

/// The values of about the same size. Within those, plain intervals settle most questions.
fn neighbourhood(value: i128) -> Interval {
    let reach = (value.unsigned_abs() + 1).next_power_of_two().max(512) as i128 * 2;
    let reach = if i32::try_from(value).is_ok() { reach.min(1 << 31) } else { reach };
    if value < 0 { (-reach, -1) } else { (0, reach - 1) }
}

impl Symbols {
    /// `first` is the first symbol's variable. Each has these `bounds`.
    pub fn new(first: Var, values: Vec<i128>, bounds: &mut Vec<Interval>) -> Symbols {
        bounds.extend(values.iter().map(|&value| neighbourhood(value)));
        let bound = |var| Fact { form: Form::var(var), interval: bounds[var] };
        let conditions = RefCell::new((first..bounds.len()).map(bound).collect());
        Symbols { first, values, conditions, ..Symbols::default() }
    }

    pub fn vars(&self) -> Range<Var> {
        self.sample().vars()
    }

    fn sample(&self) -> Sample<'_> {
        Sample { first: self.first, values: &self.values }
    }

    /// The present value of a form that has only symbols in it, if any.
    pub fn value(&self, form: &Form) -> Option<i128> {
        self.sample().value(form)
    }

    /// The same, which later launches then have to repeat.
    pub fn pin(&self, form: &Form) -> Option<i128> {
        self.value(form).inspect(|&value| self.require(form.clone(), (value, value)))
    }

    /// Compares two such forms. Later launches have to give the same answer.
    pub fn is_at_most(&self, a: &Form, b: &Form) -> bool {
        let Some(gap) = b.minus(a) else { return false };
        let Some(value) = self.value(&gap) else { return false };
        self.require(gap, if value >= 0 { (0, FAR) } else { (-FAR, -1) });
        value >= 0
    }

    fn require(&self, form: Form, interval: Interval) {
        if !form.terms.is_empty() {
            self.conditions.borrow_mut().push(Fact { form, interval });
        }
    }

    /// Whether to ask the solver what intervals could not tell because of the symbols.
    pub fn may_ask(&self) -> bool {
        (self.is_eager || !self.values.is_empty())
            && self.questions.replace(self.questions.get() + 1) < MAX_QUESTIONS
    }

    /// Makes a proof eager that is not, unless it has asked much already.
    pub fn may_begin_asking(&mut self) -> bool {
        /// The first launch waits for these.
        const FEW_QUESTIONS: usize = 64;
        let begins =
            !self.is_eager && self.values.is_empty() && self.questions.get() < FEW_QUESTIONS;
        self.is_eager |= begins;
        begins
    }

    /// Whether a system has no solution, at any launch that meets the condition.
    pub fn rule_out(&self, system: &[Fact]) -> bool {
        let conditions = || infeasible_if(system, self.sample());
        is_infeasible(system)
            || !self.values.is_empty()
                && conditions().map(|more| self.conditions.borrow_mut().extend(more)).is_some()
    }

    pub fn condition(&self) -> Condition {
        let mut facts = merged(&self.conditions.borrow());
        let terms = facts.iter_mut().flat_map(|fact| &mut fact.form.terms);
        terms.for_each(|term| term.0 -= self.first);
        Condition(facts)
    }
}
