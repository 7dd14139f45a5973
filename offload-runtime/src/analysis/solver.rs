//! Shows that a system of linear constraints has no integer solution.
//!
//! Equalities are removed by unimodular substitution and inequalities by Fourier-Motzkin
//! elimination, with each row tightened to the integers. Every step keeps all solutions, so "none"
//! is certain. The answer is "maybe" on overflow or when the budget runs out.

use std::collections::BTreeMap;

use super::linear::{FAR, Fact, Form, Interval, Var};

const MAX_ROWS: usize = 200;
const MAX_CASES: i128 = 64;
/// The rows that one question may visit.
const BUDGET: usize = 20_000;
/// Bounds from here on are no bounds.
const UNBOUNDED: i128 = FAR / 2;

/// Sums of variables, each within an interval. A sum's coefficients share no factor, and the first
/// is positive.
#[derive(Clone, Default)]
struct System {
    rows: BTreeMap<Vec<(Var, i128)>, Interval>,
    is_empty: bool,
}

pub fn is_infeasible(facts: &[Fact]) -> bool {
    let mut system = System::default();
    facts.iter().for_each(|fact| system.add(fact.form.clone(), fact.interval));
    system.refute(&mut { BUDGET }).is_some()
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

    /// `Some` if there is no solution.
    fn refute(mut self, budget: &mut usize) -> Option<()> {
        while !self.is_empty {
            let rows = self.rows.len();
            *budget = budget.checked_sub(rows + 1).filter(|_| rows <= MAX_ROWS)?;
            let (terms, &(low, high)) =
                self.rows.iter().min_by_key(|(_, (low, high))| high - low)?;
            let equal_to = |value: i128| Form { terms: terms.clone(), constant: -value };
            if low == high {
                self.substitute(equal_to(low))?;
                continue;
            }
            let (inexact, var) = self.best_to_eliminate()?;
            if inexact && high - low < MAX_CASES {
                return (low..=high).try_for_each(|value| {
                    let mut case = self.clone();
                    case.substitute(equal_to(value))?;
                    case.refute(budget)
                });
            }
            self.eliminate(var);
        }
        Some(())
    }

    /// The variable whose elimination loses the least, and whether it loses anything.
    fn best_to_eliminate(&self) -> Option<(bool, Var)> {
        // For each variable's lower and upper bounds: how many, and whether any has a factor.
        let mut sides: BTreeMap<Var, [(usize, bool); 2]> = BTreeMap::new();
        for (terms, &(low, high)) in &self.rows {
            for &(var, factor) in terms {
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
    fn substitute(&mut self, mut equality: Form) -> Option<()> {
        loop {
            let &(pivot, unit) = equality.terms.iter().min_by_key(|term| term.1.abs())?;
            if unit.abs() == 1 {
                self.shift(pivot, -unit, &equality);
                return Some(());
            }
            let others = equality.terms.iter().filter(|term| term.0 != pivot);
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
