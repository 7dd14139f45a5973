//! Multiplication and division by a stride that is not a number: a symbol, or a value that all the
//! iterations of a team loop share. `products.rs` reasons about the results.

use std::rc::Rc;

use super::trace::Division;
use super::{Interpreter, Products};
use crate::analysis::derived::Derived;
use crate::analysis::linear::{FAR, Form, Interval, Var};
use crate::analysis::products::Factors;
use crate::ir::BinaryOp::{self, *};
use crate::ir::Scalar;

/// A product with more factors, or larger bounds, is not followed.
const MAX_DEGREE: usize = 4;
const MAX_BOUND: u128 = 1 << 100;

fn product_of((a, b): Interval, (c, d): Interval) -> Option<Interval> {
    let corners = [a.checked_mul(c)?, a.checked_mul(d)?, b.checked_mul(c)?, b.checked_mul(d)?];
    let fits = corners.iter().all(|corner| corner.unsigned_abs() < MAX_BOUND);
    fits.then_some((*corners.iter().min()?, *corners.iter().max()?))
}

impl Interpreter<'_> {
    /// The exact result of an operation that is not linear, if it can be followed.
    pub(super) fn by_stride(
        &mut self,
        op: BinaryOp,
        ty: Scalar,
        a: &Form,
        b: &Form,
    ) -> Option<Form> {
        let (symbols, is_number) = (&self.trace.symbols, |form: &Form| form.terms.is_empty());
        match op {
            Add | Sub | Min | Max => None,
            _ if is_number(a) && is_number(b) => None,
            Mul if is_number(a) || is_number(b) => None,
            Shl if is_number(b) => None,
            Mul if symbols.make_up(a) && symbols.make_up(b) => self.product(a, b),
            _ if symbols.make_up(a) && symbols.make_up(b) => {
                let is_shift = matches!(op, Shl | Shr);
                (!is_shift || self.is_within(b, (0, i128::from(ty.bits()) - 1))).then_some(())?;
                let var = self.trace.symbols.derive(Derived::Operation(op, [a.clone(), b.clone()]));
                Some(self.bounded(var?))
            }
            Mul if self.is_stride(a) || self.is_stride(b) => self.product(a, b),
            Rem if !is_number(b)
                && symbols.make_up(b)
                && self.is_stride(b)
                && !self.is_within(a, (0, FAR)) =>
            {
                self.signed_remainder(b)
            }
            Div | Rem if !is_number(b) && self.is_stride(b) => {
                let (quotient, remainder) = self.divide_by_stride(a, b)?;
                Some(if op == Div { quotient } else { remainder })
            }
            _ => None,
        }
    }

    /// A derived symbol, now that intervals are to know it.
    pub(super) fn bounded(&mut self, symbol: Var) -> Form {
        self.trace.bounds[symbol] = self.trace.symbols.bound(symbol);
        Form::var(symbol)
    }

    fn is_stride(&self, form: &Form) -> bool {
        let shared = match self.trace.team_visits.last() {
            Some(visit) if !self.team_counters.is_empty() => visit.first_var,
            _ => self.trace.bounds.len(),
        };
        let mut factors = form.vars().flat_map(|var| self.trace.factors(var));
        match self.effort.products {
            Products::None => false,
            Products::BySymbols => self.trace.symbols.make_up(form),
            Products::InTeams => factors.all(|var| var < shared),
        }
    }

    pub(super) fn product(&mut self, a: &Form, b: &Form) -> Option<Form> {
        // In `i / w * w + i % w`, that is `i`.
        let [a, b] = [a, b].map(|form| {
            let shorter = |other: &Form| other.terms.len() < form.terms.len();
            self.trace.expanded(form).filter(shorter).unwrap_or_else(|| form.clone())
        });
        let mut product = Form::default();
        for (factors, scale) in self.trace.terms_of_product(&a, &b)? {
            product = product.add_scaled(scale, &self.variable_for(factors)?)?;
        }
        if let Some(bounds) = product_of(self.interval(&a), self.interval(&b)) {
            self.assume_within(Some(product.clone()), bounds);
        }
        Some(product)
    }

    fn variable_for(&mut self, factors: Factors) -> Option<Form> {
        let trace = &self.trace;
        (factors.len() <= MAX_DEGREE).then_some(())?;
        if factors.len() < 2 {
            return trace.symbol_for(factors);
        }
        if factors.iter().all(|var| trace.symbols.vars().contains(var)) {
            let symbol = trace.symbols.derive(Derived::Product(factors))?;
            return Some(self.bounded(symbol));
        }
        if let Some((&known, _)) = trace.products.iter().find(|(_, known)| **known == factors) {
            return Some(Form::var(known));
        }
        let bounds =
            factors.iter().try_fold((1, 1), |all, &var| product_of(all, trace.bounds[var]));
        let product = self.fresh(bounds?, factors.iter().any(|&var| self.trace.opaque[var]));
        self.trace.products.insert(product.terms[0].0, factors);
        Some(product)
    }

    /// The quotient and the remainder, if the dividend is not negative.
    pub(super) fn divide_by_stride(
        &mut self,
        dividend: &Form,
        stride: &Form,
    ) -> Option<(Form, Form)> {
        let key = (dividend.clone(), stride.clone());
        if let Some(known) = self.trace.divisions_by_strides.get(&key)
            && self.state.facts.linear.iter().any(|fact| Rc::ptr_eq(fact, &known.defining))
        {
            return Some((known.quotient.clone(), known.remainder.clone()));
        }
        (self.is_within(dividend, (0, FAR)) && self.is_within(stride, (1, FAR))).then_some(())?;
        let (most, (least, longest)) = (self.interval(dividend).1.max(0), self.interval(stride));
        let is_opaque = self.trace.is_opaque(dividend) || self.trace.is_opaque(stride);
        let quotient = self.fresh((0, most / least.max(1)), is_opaque);
        let rest = dividend.minus(&self.product(&quotient, stride)?)?;
        let remainder = self.fresh((0, most.min(longest - 1).max(0)), is_opaque);
        let (q, r) = (quotient.terms[0].0, remainder.terms[0].0);
        if self.trace.symbols.make_up(stride) {
            self.trace.ranges.insert(r, [0.into(), stride.minus(&1.into())?]);
            self.bound_quotient(q, dividend, stride);
        }
        self.state.facts.add(stride.minus(&remainder)?, (1, FAR));
        self.state.facts.add(remainder.minus(&rest)?, (0, 0));
        let defining = self.state.facts.linear.last().expect("just added").clone();
        self.trace.remainders.extend(self.trace.expanded(&rest).map(|rest| (r, rest)));
        self.trace.partners.insert(q, r);
        let division =
            Division { quotient: quotient.clone(), remainder: remainder.clone(), defining };
        self.trace.divisions_by_strides.insert(key, division);
        Some((quotient, remainder))
    }

    /// Of a dividend that may be negative. Only its bounds are known, which is enough to read by.
    fn signed_remainder(&mut self, stride: &Form) -> Option<Form> {
        self.is_within(stride, (1, FAR)).then_some(())?;
        let longest = self.interval(stride).1.max(1);
        let remainder = self.fresh((1 - longest, longest - 1), true);
        for sign in [1, -1] {
            self.state.facts.add(stride.add_scaled(sign, &remainder)?, (1, FAR));
        }
        Some(remainder)
    }

    /// Multiplying facts cannot find that `i / w < h` follows from `i < w * h`.
    fn bound_quotient(&mut self, quotient: Var, dividend: &Form, stride: &Form) -> Option<()> {
        let [_, most] = self.trace.extremes(dividend)?;
        let limit = self.trace.symbols.derive(Derived::Operation(Div, [most, stride.clone()]))?;
        let limit = self.bounded(limit);
        self.state.facts.add(limit.minus(&Form::var(quotient))?, (0, FAR));
        self.trace.ranges.insert(quotient, [0.into(), limit]);
        Some(())
    }
}
