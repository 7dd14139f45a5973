//! Products of variables, such as `y * n` for a stride `n` that is not a number.
//!
//! Each product is a variable of its own, of which the solver knows nothing. What it needs is got by
//! multiplying facts: `y < y'` times `n` gives `n * y + n <= n * y'`, which is linear again.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::derived::Derived;
use super::interpret::Trace;
use super::linear::{FAR, Fact, Form, Var};

/// Sorted variables, none of which is a product itself.
pub type Factors = Vec<Var>;

/// How deep a question about two iterations is split into cases.
const MAX_SPLITS: usize = 3;
/// A bound beyond this only says that a value fits its type.
const USEFUL_BOUND: i128 = 1 << 62;

/// A form as a sum of variables times steps, and a rest. Steps and rest have only symbols in them.
pub struct Affine {
    pub steps: BTreeMap<Var, Form>,
    pub rest: Form,
}

fn joined(a: &[Var], b: &[Var]) -> Factors {
    let mut all = [a, b].concat();
    all.sort_unstable();
    all
}

impl Trace {
    pub fn factors(&self, var: Var) -> Factors {
        let known = self.products.get(&var).cloned().or_else(|| self.symbols.factors(var));
        known.unwrap_or_else(|| vec![var])
    }

    /// The product of symbols.
    pub fn symbol_for(&self, factors: Factors) -> Option<Form> {
        match factors[..] {
            [] => Some(1.into()),
            [only] => Some(Form::var(only)),
            _ => self.symbols.derive(Derived::Product(factors)).map(Form::var),
        }
    }

    /// The product of two forms, multiplied out.
    pub fn terms_of_product(&self, a: &Form, b: &Form) -> Option<Vec<(Factors, i128)>> {
        let terms = |form: &Form| {
            let terms = form.terms.iter().map(|&(var, scale)| (self.factors(var), scale));
            Vec::from_iter(terms.chain([(Vec::new(), form.constant)]).filter(|term| term.1 != 0))
        };
        let (left, right) = (terms(a), terms(b));
        let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
        pairs.map(|(a, b)| Some((joined(&a.0, &b.0), a.1.checked_mul(b.1)?))).collect()
    }

    /// The product of two forms that have only symbols in them.
    pub fn times(&self, a: &Form, b: &Form) -> Option<Form> {
        let add = |sum: Form, (factors, scale)| sum.add_scaled(scale, &self.symbol_for(factors)?);
        self.terms_of_product(a, b)?.into_iter().try_fold(Form::default(), add)
    }

    pub fn affine(&self, form: &Form) -> Option<Affine> {
        let mut affine = Affine { steps: BTreeMap::new(), rest: form.constant.into() };
        for &(var, scale) in &form.terms {
            let (symbols, others): (Factors, Factors) =
                self.factors(var).iter().partition(|var| self.symbols.vars().contains(var));
            let (sum, step) = match others[..] {
                [] => (&mut affine.rest, Form::var(var)),
                [only] => (affine.steps.entry(only).or_default(), self.symbol_for(symbols)?),
                _ => (affine.steps.entry(var).or_default(), 1.into()),
            };
            *sum = sum.add_scaled(scale, &step)?;
        }
        Some(affine)
    }

    /// Whether a system has no solution. It may be over two copies of all but the `shared` variables.
    pub fn rule_out(&self, system: &[Fact], shared: Option<&Range<Var>>) -> bool {
        if self.products.is_empty() {
            return self.symbols.rule_out(system);
        }
        let mut products = Products::of(self, system, shared);
        let splits = if shared.is_some() { products.splits(system) } else { Vec::new() };
        products.rule_out(&mut system.to_vec(), &splits[..splits.len().min(MAX_SPLITS)])
    }
}

/// The products in one system.
struct Products<'a> {
    trace: &'a Trace,
    shared: Range<Var>,
    /// The variable of each that is no symbol.
    known: BTreeMap<Factors, Var>,
    /// Two variables for one product are equal.
    equalities: Vec<Fact>,
    /// What facts are multiplied by, longest first. None is negative.
    multipliers: Vec<Factors>,
}

impl<'a> Products<'a> {
    fn of(trace: &'a Trace, system: &[Fact], shared: Option<&Range<Var>>) -> Products<'a> {
        let shared = shared.cloned().unwrap_or(0..trace.bounds.len());
        let (known, equalities, multipliers) = Default::default();
        let mut this = Products { trace, shared, known, equalities, multipliers };
        for var in BTreeSet::from_iter(system.iter().flat_map(|fact| fact.form.vars())) {
            let factors = this.factors(var);
            if factors.len() < 2 || trace.symbols.vars().contains(&var) {
                continue;
            }
            for position in 0..factors.len() {
                let mut others = factors.clone();
                let is_symbol = trace.symbols.vars().contains(&others.remove(position));
                let suits = |&var: &Var| this.shared.contains(&var) && trace.bounds[var].0 >= 0;
                if !is_symbol && others.iter().all(suits) && !this.multipliers.contains(&others) {
                    this.multipliers.push(others);
                }
            }
            let gap = Form::var(var).minus(&Form::var(*this.known.entry(factors).or_insert(var)));
            let gap = gap.filter(|gap| !gap.terms.is_empty());
            this.equalities.extend(gap.map(|form| Fact { form, interval: (0, 0) }));
        }
        this.multipliers.sort_by_key(|factors| std::cmp::Reverse(factors.len()));
        this
    }

    /// Those of a variable of either copy.
    fn factors(&self, var: Var) -> Factors {
        let copy = self.trace.bounds.len();
        let Some(original) = var.checked_sub(copy) else { return self.trace.factors(var) };
        let shift = |var| if self.shared.contains(&var) { var } else { var + copy };
        joined(&Vec::from_iter(self.trace.factors(original).into_iter().map(shift)), &[])
    }

    /// The forms whose signs are worth telling apart: what a multiplier has beside it in a fact about
    /// both copies, and the difference between the copies of a factor.
    fn splits(&self, system: &[Fact]) -> Vec<Form> {
        let (copy, mut splits) = (self.trace.bounds.len(), Vec::<Form>::new());
        let mut add = |form: Form| {
            let is_known =
                |known: &Form| *known == form || Form::default().minus(known) == Some(form.clone());
            if !form.terms.is_empty() && !splits.iter().any(is_known) {
                splits.push(form);
            }
        };
        let across = system.iter().map(|fact| &fact.form);
        let across = across.filter(|form| form.vars().any(|var| var >= copy));
        let across = Vec::from_iter(
            across.filter(|form| form.vars().any(|var| var < copy && !self.shared.contains(&var))),
        );
        for (by, form) in self.multipliers.iter().flat_map(|by| across.iter().map(move |f| (by, f)))
        {
            let mut beside = form
                .terms
                .iter()
                .filter_map(|&(var, scale)| Some((self.without(self.factors(var), by)?, scale)));
            let sum =
                beside.try_fold(Form::default(), |sum, (term, scale)| sum.add_scaled(scale, &term));
            sum.into_iter().for_each(&mut add);
        }
        for &var in self.known.keys().flatten().filter(|&&var| var >= copy) {
            add(Form { terms: vec![(var - copy, 1), (var, -1)], constant: 0 });
        }
        splits
    }

    /// What is left of a product without a multiplier, if that is 1 or one variable.
    fn without(&self, mut factors: Factors, multiplier: &[Var]) -> Option<Form> {
        for var in multiplier {
            factors.remove(factors.iter().position(|own| own == var)?);
        }
        match factors[..] {
            [] => Some(1.into()),
            [only] => Some(Form::var(only)),
            _ => None,
        }
    }

    fn rule_out(&mut self, system: &mut Vec<Fact>, splits: &[Form]) -> bool {
        let mut all = [&system[..], &self.equalities].concat();
        for multiplier in self.multipliers.clone() {
            // The second round reaches the facts about what bounds a factor.
            let mut left = Vec::from_iter(system.iter());
            for _ in 0..2 {
                left.retain(|fact| self.multiply(fact, &multiplier, &mut all).is_none());
            }
        }
        if self.trace.symbols.rule_out_now(&all) {
            return true;
        }
        let [form, later @ ..] = splits else { return false };
        [(0, 0), (1, FAR), (-FAR, -1)].into_iter().all(|interval| {
            system.push(Fact { form: form.clone(), interval });
            let is_ruled_out = self.rule_out(system, later);
            system.pop();
            is_ruled_out
        })
    }

    /// Adds what follows from a fact times a multiplier, if that bears on a known product.
    fn multiply(&mut self, fact: &Fact, by: &[Var], into: &mut Vec<Fact>) -> Option<()> {
        let raise = |&(var, scale): &(Var, i128)| (joined(&self.factors(var), by), scale);
        let terms = Vec::from_iter(fact.form.terms.iter().map(raise));
        let is_known = |term: &(Factors, i128)| self.known.contains_key(&term.0);
        let is_higher = |term: &(Factors, i128)| {
            term.0.len() > by.len() + 1 && term.0.iter().any(|var| !self.shared.contains(var))
        };
        if !terms.iter().any(is_known) || terms.iter().any(|t| is_higher(t) && !is_known(t)) {
            return None;
        }
        let (multiplier, mut product) = (self.variable(by.to_vec())?, Form::default());
        for (factors, scale) in terms {
            product = product.add_scaled(scale, &self.variable(factors)?)?;
        }
        let (low, high) = fact.interval;
        for (bound, interval) in [(low, (0, FAR)), (high, (-FAR, 0))] {
            let form = product.add_scaled(fact.form.constant - bound, &multiplier);
            let form = form.filter(|_| bound.abs() < USEFUL_BOUND);
            into.extend(form.map(|form| Fact { form, interval }));
        }
        Some(())
    }

    /// The variable of a product, which may be one that only this system has.
    fn variable(&mut self, factors: Factors) -> Option<Form> {
        if factors.len() < 2 || factors.iter().all(|var| self.trace.symbols.vars().contains(var)) {
            return self.trace.symbol_for(factors);
        }
        let new = 2 * self.trace.bounds.len() + self.known.len();
        Some(Form::var(*self.known.entry(factors).or_insert(new)))
    }
}
