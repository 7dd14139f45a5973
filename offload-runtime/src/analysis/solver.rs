//! Shows that a system of linear constraints has no integer solution.
//!
//! Equalities are removed by unimodular substitution and inequalities by Fourier-Motzkin
//! elimination, with each row tightened to the integers. Every step keeps all solutions, so "none"
//! is certain. The answer is "maybe" on overflow or when the budget runs out.
//!
//! Variables of a [`Sample`] are never eliminated. What is left is then about them alone, and a row
//! that the sample breaks is a condition under which there is no solution.

use std::collections::BTreeMap;
use std::ops::Range;

use super::linear::{FAR, Fact, Form, Interval, Var};

const MAX_ROWS: usize = 200;
const MAX_CASES: i128 = 64;
/// The rows that one question may visit.
pub const BUDGET: usize = 20_000;
/// Bounds from here on are no bounds.
const UNBOUNDED: i128 = FAR / 2;

/// Sums of variables, each within an interval. A sum's coefficients share no factor, and the first
/// is positive.
#[derive(Clone, Default)]
struct System {
    rows: BTreeMap<Vec<(Var, i128)>, Interval>,
    is_empty: bool,
}

/// A value for each of some consecutive variables.
#[derive(Clone, Copy, Default)]
pub struct Sample<'a> {
    pub first: Var,
    pub values: &'a [i128],
}

impl Sample<'_> {
    pub fn vars(&self) -> Range<Var> {
        self.first..self.first + self.values.len()
    }

    fn has(&self, var: Var) -> bool {
        self.vars().contains(&var)
    }

    #[inline]
    fn sum(&self, terms: &[(Var, i128)]) -> Option<i128> {
        terms.iter().try_fold(0i128, |sum, &(var, factor)| {
            let value = *self.values.get(var.wrapping_sub(self.first))?;
            // Each launch evaluates conditions, and a short product is a single instruction.
            sum.checked_add(match (i64::try_from(value), i64::try_from(factor)) {
                (Ok(value), Ok(factor)) => i128::from(value) * i128::from(factor),
                _ => value.checked_mul(factor)?,
            })
        })
    }

    /// `None` if the form has other variables, or is too large to work with.
    #[inline]
    pub fn value(&self, form: &Form) -> Option<i128> {
        let value = self.sum(&form.terms)?.checked_add(form.constant);
        value.filter(|value| value.unsigned_abs() < 1 << 100)
    }

    #[inline]
    pub fn meets(&self, Fact { form, interval: (low, high) }: &Fact) -> bool {
        self.value(form).is_some_and(|value| (*low..=*high).contains(&value))
    }
}

struct Search<'a> {
    budget: usize,
    sample: Sample<'a>,
    conditions: Vec<Fact>,
}

pub fn is_infeasible(facts: &[Fact]) -> bool {
    infeasible_if(facts, Sample::default(), BUDGET).is_some()
}

/// Facts that the sample meets, and under which there is no solution.
pub fn infeasible_if(facts: &[Fact], sample: Sample, budget: usize) -> Option<Vec<Fact>> {
    let mut search = Search { budget, sample, conditions: Vec::new() };
    System::of(facts).refute(&mut search).map(|()| search.conditions)
}

/// Facts that have a solution, with one for each sum.
pub fn merged(facts: &[Fact]) -> Vec<Fact> {
    let fact = |(terms, interval)| Fact { form: Form { terms, constant: 0 }, interval };
    System::of(facts).rows.into_iter().map(fact).collect()
}

fn gcd(mut a: i128, mut b: i128) -> i128 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a.abs()
}

fn coefficient(terms: &[(Var, i128)], var: Var) -> i128 {
    terms.iter().find(|term| term.0 == var).map_or(0, |term| term.1)
}

impl System {
    fn of(facts: &[Fact]) -> System {
        let mut system = System::default();
        facts.iter().for_each(|fact| system.add(fact.form.clone(), fact.interval));
        system
    }

    fn add(&mut self, Form { mut terms, constant }: Form, (low, high): Interval) {
        let divisor = terms.iter().fold(0, |divisor, term| gcd(divisor, term.1));
        if divisor == 0 {
            self.is_empty |= constant < low || high < constant;
            return;
        }
        let low = if low.abs() < UNBOUNDED { -(constant - low).div_euclid(divisor) } else { -FAR };
        let high = if high.abs() < UNBOUNDED { (high - constant).div_euclid(divisor) } else { FAR };
        let sign = terms[0].1.signum();
        let (low, high) = if sign > 0 { (low, high) } else { (-high, -low) };
        terms.iter_mut().for_each(|term| term.1 /= sign * divisor);
        let known = self.rows.entry(terms).or_insert((low, high));
        *known = (known.0.max(low), known.1.min(high));
        self.is_empty |= known.0 > known.1;
    }

    /// Removes the rows that have a variable, and returns them with its coefficient.
    fn take(&mut self, var: Var) -> Vec<(i128, Form, Interval)> {
        let all = std::mem::take(&mut self.rows).into_iter();
        let rows: BTreeMap<_, _>;
        (rows, self.rows) = all.partition(|(terms, _)| coefficient(terms, var) != 0);
        rows.into_iter()
            .map(|(terms, interval)| {
                (coefficient(&terms, var), Form { terms, constant: 0 }, interval)
            })
            .collect()
    }

    /// Removes the rows that are about the sample alone. Of those that it breaks, returns the
    /// opposite of the one that it is farthest from.
    fn take_broken(&mut self, sample: Sample) -> Option<Fact> {
        let mut farthest = (0, None);
        self.rows.retain(|terms, &mut (low, high)| {
            let Some(value) = sample.value(&Form { terms: terms.clone(), constant: 0 }) else {
                return !terms.iter().all(|term| sample.has(term.0));
            };
            let sides = [(low - value, (-FAR, low - 1)), (value - high, (high + 1, FAR))];
            for (distance, interval) in sides {
                if distance > farthest.0 {
                    let form = Form { terms: terms.clone(), constant: 0 };
                    farthest = (distance, Some(Fact { form, interval }));
                }
            }
            false
        });
        farthest.1
    }

    /// `Some` if there is no solution.
    fn refute(mut self, search: &mut Search) -> Option<()> {
        let sample = search.sample;
        while !self.is_empty {
            if !sample.values.is_empty()
                && let Some(condition) = self.take_broken(sample)
            {
                search.conditions.push(condition);
                break;
            }
            let rows = self.rows.len();
            search.budget = search.budget.checked_sub(rows + 1).filter(|_| rows <= MAX_ROWS)?;
            let (terms, &(low, high)) =
                self.rows.iter().min_by_key(|(_, (low, high))| high - low)?;
            let equal_to = |value: i128| Form { terms: terms.clone(), constant: -value };
            if low == high {
                self.substitute(equal_to(low), sample)?;
                continue;
            }
            let (inexact, var) = self.best_to_eliminate(sample)?;
            if inexact && high - low < MAX_CASES {
                return (low..=high).try_for_each(|value| {
                    let mut case = self.clone();
                    case.substitute(equal_to(value), sample)?;
                    case.refute(search)
                });
            }
            self.eliminate(var);
        }
        Some(())
    }

    /// The variable whose elimination loses the least, and whether it loses anything.
    fn best_to_eliminate(&self, sample: Sample) -> Option<(bool, Var)> {
        // For each variable's lower and upper bounds: how many, and whether any has a factor.
        let mut sides: BTreeMap<Var, [(usize, bool); 2]> = BTreeMap::new();
        for (terms, &(low, high)) in &self.rows {
            for &(var, factor) in terms.iter().filter(|term| !sample.has(term.0)) {
                let sides = sides.entry(var).or_default();
                for (bound, is_upper) in [(low, factor < 0), (high, factor > 0)] {
                    if bound.abs() < UNBOUNDED {
                        let side = &mut sides[usize::from(is_upper)];
                        *side = (side.0 + 1, side.1 || factor.abs() > 1);
                    }
                }
            }
        }
        let scores =
            sides.iter().map(|(&var, [lower, upper])| (lower.1 && upper.1, lower.0 * upper.0, var));
        scores.min().map(|(inexact, _, var)| (inexact, var))
    }

    /// A combination that overflows is left out, which only admits more solutions.
    fn eliminate(&mut self, var: Var) {
        let rows = self.take(var);
        for (position, (a, first, first_bounds)) in rows.iter().enumerate() {
            for (b, second, second_bounds) in &rows[..position] {
                let divisor = gcd(*a, *b);
                let (first_scale, second_scale) = (b / divisor, -a / divisor);
                let sum = Form::default().add_scaled(first_scale, first);
                if let Some(sum) = sum.and_then(|sum| sum.add_scaled(second_scale, second)) {
                    let parts =
                        [scaled(*first_bounds, first_scale), scaled(*second_bounds, second_scale)];
                    let total = |a: Option<i128>, b: Option<i128>| a?.checked_add(b?);
                    let low = total(parts[0].0, parts[1].0).filter(|low| *low > -FAR);
                    let high = total(parts[0].1, parts[1].1).filter(|high| *high < FAR);
                    self.add(
                        sum,
                        (
                            low.map_or(-FAR, |low| low.min(FAR)),
                            high.map_or(FAR, |high| high.max(-FAR)),
                        ),
                    );
                }
            }
        }
    }

    /// Adds a multiple of a form to each row for each `var` in it.
    fn shift(&mut self, var: Var, scale: i128, by: &Form) {
        for (factor, row, interval) in self.take(var) {
            if let Some(row) = row.add_scaled(scale * factor, by) {
                self.add(row, interval);
            }
        }
    }

    /// Removes one variable by a form that is 0, and whose coefficients share no factor. Euclid's
    /// algorithm, as changes of variable, first brings one coefficient to 1 or -1.
    fn substitute(&mut self, mut equality: Form, sample: Sample) -> Option<()> {
        loop {
            let free = equality.terms.iter().filter(|term| !sample.has(term.0));
            let &(pivot, unit) = free.clone().min_by_key(|term| term.1.abs())?;
            if unit.abs() == 1 {
                self.shift(pivot, -unit, &equality);
                return Some(());
            }
            let others = free.filter(|term| term.0 != pivot);
            // The factor that is left is shared by all but the sample's coefficients.
            if others.clone().next().is_none() {
                self.add(equality, (0, 0));
                self.eliminate(pivot);
                return Some(());
            }
            let terms = others.map(|&(var, factor)| (var, factor.div_euclid(unit))).collect();
            let change = Form { terms, constant: 0 };
            self.shift(pivot, -1, &change);
            equality = equality.add_scaled(-unit, &change)?;
        }
    }
}

/// The least and greatest product, where there is one.
fn scaled((low, high): Interval, scale: i128) -> (Option<i128>, Option<i128>) {
    let product = |bound: i128| bound.checked_mul(scale).filter(|_| bound.abs() < UNBOUNDED);
    if scale > 0 { (product(low), product(high)) } else { (product(high), product(low)) }
}
