//! Shows that a system of linear constraints has no integer solution.
//!
//! Equalities are removed by unimodular substitution and inequalities by Fourier-Motzkin
//! elimination, with each row tightened to the integers. Every step keeps all solutions, so "none"
//! is certain. The answer is "maybe" on overflow or when the budget runs out.

use std::collections::BTreeMap;

use super::linear::{FAR, Fact, Var};

/// The coefficients, and last the constant. As an inequality it is at least 0.
type Row = Vec<i128>;

const MAX_ROWS: usize = 500;
const MAX_CASES: i128 = 64;
const BUDGET: usize = 2000;

pub fn is_infeasible(facts: &[Fact]) -> bool {
    let mut vars: Vec<Var> = facts.iter().flat_map(|fact| fact.form.vars()).collect();
    vars.sort_unstable();
    vars.dedup();
    let mut rows = Vec::new();
    for Fact { form, interval: (low, high) } in facts {
        for (sign, bound) in [(1, *low), (-1, *high)] {
            if bound.abs() < FAR / 2 {
                let mut row = vec![0; vars.len() + 1];
                for &(var, coefficient) in &form.terms {
                    row[vars.binary_search(&var).expect("collected above")] = sign * coefficient;
                }
                row[vars.len()] = sign * (form.constant - bound);
                rows.push(row);
            }
        }
    }
    refute(rows, &mut { BUDGET }).is_some()
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

fn combine(scale_a: i128, a: &[i128], scale_b: i128, b: &[i128]) -> Option<Row> {
    let cell = |(a, b): (&i128, &i128)| {
        let sum = a.checked_mul(scale_a)?.checked_add(b.checked_mul(scale_b)?)?;
        (sum.unsigned_abs() < FAR as u128).then_some(sum)
    };
    a.iter().zip(b).map(cell).collect()
}

/// `Some` if there is no solution.
fn refute(mut rows: Vec<Row>, budget: &mut usize) -> Option<()> {
    loop {
        *budget = budget.checked_sub(1).filter(|_| rows.len() <= MAX_ROWS)?;
        let mut tightest: BTreeMap<Row, i128> = BTreeMap::new();
        for mut row in rows {
            let constant = row.pop().expect("a constant");
            match row.iter().copied().fold(0, gcd) {
                0 if constant < 0 => return Some(()),
                0 => {}
                divisor => {
                    row.iter_mut().for_each(|coefficient| *coefficient /= divisor);
                    let known = tightest.entry(row).or_insert(i128::MAX);
                    *known = constant.div_euclid(divisor).min(*known);
                }
            }
        }
        // The pair of opposite rows that leaves the fewest values between them.
        let mut narrowest: Option<(i128, Row)> = None;
        for (row, constant) in &tightest {
            let opposite: Row = row.iter().map(|coefficient| -coefficient).collect();
            if let Some(slack) = tightest.get(&opposite).map(|other| constant + other)
                && narrowest.as_ref().is_none_or(|known| slack < known.0)
            {
                narrowest = Some((slack, [&row[..], &[*constant]].concat()));
            }
        }
        rows = tightest.into_iter().map(|(row, constant)| [row, vec![constant]].concat()).collect();
        let (inexact, var) = best_to_eliminate(&rows)?;
        rows = match narrowest {
            Some((..0, _)) => return Some(()),
            Some((0, equality)) => substitute(rows, equality)?,
            Some((slack, mut equality)) if inexact && slack < MAX_CASES => {
                return (0..=slack).try_for_each(|_| {
                    refute(substitute(rows.clone(), equality.clone())?, budget)?;
                    *equality.last_mut().expect("a constant") -= 1;
                    Some(())
                });
            }
            _ => eliminate(rows, var),
        };
    }
}

/// The variable whose elimination loses the least, and whether it loses anything.
fn best_to_eliminate(rows: &[Row]) -> Option<(bool, usize)> {
    let score = |var: usize| {
        let side = |sign: i128| rows.iter().map(move |row| sign * row[var]).filter(|&c| c > 0);
        let inexact = side(1).any(|c| c > 1) && side(-1).any(|c| c > 1);
        let (lower, upper) = (side(1).count(), side(-1).count());
        (lower + upper > 0).then_some((inexact, lower * upper, var))
    };
    let (inexact, _, var) = (0..rows.first()?.len() - 1).filter_map(score).min()?;
    Some((inexact, var))
}

/// A combination that overflows is left out, which only admits more solutions.
fn eliminate(rows: Vec<Row>, var: usize) -> Vec<Row> {
    let (bounds, mut rest): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row[var] != 0);
    for lower in bounds.iter().filter(|row| row[var] > 0) {
        for upper in bounds.iter().filter(|row| row[var] < 0) {
            let divisor = gcd(lower[var], upper[var]);
            rest.extend(combine(-upper[var] / divisor, lower, lower[var] / divisor, upper));
        }
    }
    rest
}

/// Removes one variable by an equality whose coefficients share no factor. Euclid's algorithm, as
/// changes of variable, first brings one coefficient to 1 or -1.
fn substitute(mut rows: Vec<Row>, mut equality: Row) -> Option<Vec<Row>> {
    let vars = equality.len() - 1;
    loop {
        let pivot = (0..vars).filter(|&v| equality[v] != 0).min_by_key(|&v| equality[v].abs())?;
        let unit = equality[pivot];
        if unit.abs() == 1 {
            let replace = |row: &Row| combine(1, row, -unit * row[pivot], &equality);
            return Some(rows.iter().filter_map(replace).collect());
        }
        let mut change: Row = equality.iter().map(|c| c.div_euclid(unit)).collect();
        (change[pivot], change[vars]) = (0, 0);
        let apply = |row: &Row| combine(1, row, -row[pivot], &change);
        rows = rows.iter().filter_map(apply).collect();
        equality = apply(&equality)?;
    }
}
