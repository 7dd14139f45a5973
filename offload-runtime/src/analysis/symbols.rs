//! Trip counts and captured values that change from launch to launch. The proof treats each as a
//! *symbol*: a variable that all iterations share. Each step that it can take only for some values
//! adds to a [`Condition`], which the present launch meets and a later one only evaluates.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use super::derived::{Derivation, Derived, Values};
use super::interpret::{HostValues, Key};
use super::linear::{FAR, Fact, Facts, Form, Interval, Var};
use super::solver::{BUDGET, Sample, infeasible_if, is_infeasible, merged};

/// The questions that one proof may put to the solver beyond those of a proof with no symbols.
const MAX_QUESTIONS: usize = 4000;
/// What one that follows shifts may solve. Beyond that, a proof for each count costs less.
const MAX_SYSTEMS: usize = 100;
const ROWS_OF_ONE_SYSTEM: usize = 500;
const MAX_DERIVED: usize = 64;

/// A capture, and the way to a place in it.
pub type Route = (usize, Vec<Key>);

/// What a verdict is to hold for many values of. The symbols are in this order.
#[derive(Clone, Default)]
pub struct Varying {
    pub axes: Vec<usize>,
    pub places: Vec<Route>,
    /// A symbol may multiply or divide a counter. Otherwise that pins it to its present value.
    pub has_strides: bool,
    /// It may also shift one, or mask its low bits.
    pub follows_shifts: bool,
}

impl Varying {
    /// The integer at a place, in a loop of so many axes: its symbol, or else its value.
    pub fn read(
        &self,
        axes: usize,
        host: &mut dyn HostValues,
        capture: usize,
        keys: &[Key],
    ) -> Option<Form> {
        match self.places.iter().position(|place| place.0 == capture && place.1 == keys) {
            Some(number) => Some(Form::var(axes + self.axes.len() + number)),
            None => host.read(capture, keys).map(Form::from),
        }
    }

    /// The symbols' values at one launch.
    #[inline]
    pub fn values(
        &self,
        counts: &[usize],
        mut read: impl FnMut(usize, &[Key]) -> Option<i128>,
    ) -> Option<Values> {
        let mut values = Values::new();
        self.axes.iter().for_each(|&axis| values.push(counts[axis] as i128));
        for (capture, keys) in &self.places {
            values.push(read(*capture, keys)?);
        }
        Some(values)
    }
}

/// Linear inequalities over the symbols, in parts that each derive their own.
#[derive(Default)]
pub struct Condition(Vec<(Derivation, Vec<Fact>)>);

impl Condition {
    pub fn and(mut self, other: Condition) -> Condition {
        self.0.extend(other.0);
        self
    }

    #[inline]
    pub fn holds(&self, values: &[i128]) -> bool {
        self.0.iter().all(|(derivation, facts)| {
            let meets = |sample: Sample| Some(facts.iter().all(|fact| sample.meets(fact)));
            derivation.with(values, meets) == Some(true)
        })
    }
}

#[derive(Default)]
pub struct Symbols {
    /// The variables of those that a launch reads. Derived ones may follow, up to `end`.
    read: Range<Var>,
    end: Var,
    /// At the present launch.
    values: RefCell<Vec<i128>>,
    derived: RefCell<Vec<Derived>>,
    /// That each counter is below its trip count.
    pub given: Vec<Fact>,
    /// The solver is asked even if there are no symbols.
    pub is_eager: bool,
    /// As in [`Varying`].
    follows_shifts: bool,
    /// How many have been solved.
    systems: Cell<usize>,
    conditions: RefCell<Vec<Fact>>,
    questions: Cell<usize>,
}

/// The values of about the same size, within which plain intervals settle most questions. One that
/// `doubles` at each launch would soon leave those.
fn neighbourhood(value: i128, doubles: bool) -> Interval {
    let least = if doubles { 1 << 27 } else { 512 };
    let reach = (value.unsigned_abs() + 1).next_power_of_two().max(least) as i128 * 2;
    let reach = if i32::try_from(value).is_ok() { reach.min(1 << 31) } else { reach };
    if value < 0 { (-reach, -1) } else { (0, reach - 1) }
}

impl Symbols {
    /// Adds the symbols' variables to `bounds`.
    pub fn new(values: Vec<i128>, follows_shifts: bool, bounds: &mut Vec<Interval>) -> Symbols {
        let (read, room) = (bounds.len()..bounds.len() + values.len(), MAX_DERIVED);
        let end = if values.is_empty() { read.end } else { read.end + room };
        let symbols =
            Symbols { read, end, follows_shifts, values: values.into(), ..Symbols::default() };
        bounds.extend(symbols.read.clone().map(|var| symbols.bound(var)));
        bounds.resize(end, (-FAR, FAR));
        symbols
    }

    /// Bounds that later launches have to keep a symbol within.
    pub fn bound(&self, var: Var) -> Interval {
        let bounds =
            neighbourhood(self.values.borrow()[var - self.read.start], self.follows_shifts);
        self.require(Form::var(var), bounds);
        bounds
    }

    pub fn vars(&self) -> Range<Var> {
        self.read.start..self.end
    }

    pub fn are_none(&self) -> bool {
        self.read.is_empty()
    }

    /// Whether a form has only symbols in it, if any.
    pub fn make_up(&self, form: &Form) -> bool {
        form.vars().all(|var| self.vars().contains(&var))
    }

    fn at_present<T>(&self, work: impl FnOnce(Sample) -> T) -> T {
        work(Sample { first: self.read.start, values: &self.values.borrow() })
    }

    /// The present value of such a form.
    pub fn value(&self, form: &Form) -> Option<i128> {
        self.at_present(|sample| sample.value(form))
    }

    /// The same, which later launches then have to repeat.
    pub fn pin(&self, form: &Form) -> Option<i128> {
        self.value(form).inspect(|&value| self.require(form.clone(), (value, value)))
    }

    /// The symbol for a value, unless that does not exist now or there are too many.
    pub fn derive(&self, new: Derived) -> Option<Var> {
        let mut derived = self.derived.borrow_mut();
        let number = derived.iter().position(|known| *known == new).unwrap_or(derived.len());
        if number == derived.len() {
            let value = self.at_present(|sample| new.value(sample));
            self.values.borrow_mut().push(value.filter(|_| self.read.end + number < self.end)?);
            derived.push(new);
        }
        Some(self.read.end + number)
    }

    /// The factors of a symbol that is a product.
    pub fn factors(&self, var: Var) -> Option<Vec<Var>> {
        match self.derived.borrow().get(var.checked_sub(self.read.end)?)? {
            Derived::Product(factors) => Some(factors.clone()),
            Derived::Operation(..) => None,
        }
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
        (self.is_eager || !self.are_none())
            && self.questions.replace(self.questions.get() + 1) < MAX_QUESTIONS
    }

    /// Makes a proof eager that is not, unless it has asked much already.
    pub fn may_begin_asking(&mut self) -> bool {
        /// The first launch waits for these.
        const FEW_QUESTIONS: usize = 64;
        let begins = !self.is_eager && self.are_none() && self.questions.get() < FEW_QUESTIONS;
        self.is_eager |= begins;
        begins
    }

    /// Whether a system has no solution, at any launch that meets the condition.
    pub fn rule_out(&self, system: &[Fact]) -> bool {
        is_infeasible(system) || !self.are_none() && self.rule_out_now(system)
    }

    /// The same, with no attempt to do without a condition.
    pub fn rule_out_now(&self, system: &[Fact]) -> bool {
        if self.follows_shifts && self.systems.replace(self.systems.get() + 1) >= MAX_SYSTEMS {
            return false;
        }
        let budget = if self.follows_shifts { ROWS_OF_ONE_SYSTEM } else { BUDGET };
        let conditions = self.at_present(|sample| infeasible_if(system, sample, budget));
        conditions.map(|more| self.conditions.borrow_mut().extend(more)).is_some()
    }

    /// How a launch gets the symbols in these forms.
    pub fn derivation<'a>(&self, forms: impl Iterator<Item = &'a Form>) -> Derivation {
        Derivation::new(self.read.clone(), &self.derived.borrow(), forms)
    }

    /// The present values of those that a launch reads.
    pub fn read_values(&self) -> Vec<i128> {
        self.values.borrow()[..self.read.len()].to_vec()
    }

    pub fn condition(&self) -> Condition {
        let (mut facts, mut bounds) = (merged(&self.conditions.borrow()), vec![None; self.end]);
        for fact in &facts {
            if let [(symbol, 1)] = fact.form.terms[..] {
                bounds[symbol] =
                    Some(fact.interval).filter(|own| own.0 > -FAR / 2 && own.1 < FAR / 2);
            }
        }
        let known = Vec::from_iter(bounds.iter().map(|own| own.unwrap_or((-FAR, FAR))));
        // Most only say that a sum fits its type, which follows from the symbols' own bounds.
        facts.retain(|Fact { form, interval }| {
            let (low, high) = Facts::default().interval(form, &known);
            let is_bounded = form.terms.len() > 1 && form.vars().all(|var| bounds[var].is_some());
            !(is_bounded && interval.0 <= low && high <= interval.1)
        });
        let derivation = self.derivation(facts.iter().map(|fact| &fact.form));
        Condition(Vec::from_iter((!facts.is_empty()).then_some((derivation, facts))))
    }
}
