//! Integer operations on linear forms. Wrap-around is modelled exactly, so that a verdict holds
//! with and without overflow checks.

use std::rc::Rc;

use super::trace::Division;
use super::{Interpreter, Value};
use crate::analysis::derived::Derived;
use crate::analysis::linear::{FAR, Fact, Form, Interval};
use crate::analysis::solver::is_infeasible;
use crate::ir::BinaryOp::*;
use crate::ir::*;

fn negated(op: BinaryOp) -> BinaryOp {
    match op {
        Eq => Ne,
        Ne => Eq,
        Lt => Ge,
        Ge => Lt,
        Le => Gt,
        _ => Le,
    }
}

fn not(value: Value) -> Value {
    match value {
        Value::Test(op, form) => Value::Test(negated(op), form),
        Value::Int(form) => Value::Test(Eq, form),
        Value::Both(all, parts) => Value::Both(!all, Box::new(parts.map(not))),
        _ => Value::Unknown,
    }
}

/// Whether the values of an interval fit in the low bits that are always 0 in a form.
fn lies_below((low, high): Interval, form: &Form) -> bool {
    let bits = form.terms.iter().fold(form.constant, |bits, (_, scale)| bits | scale);
    low >= 0 && high >> bits.trailing_zeros().min(64) == 0
}

impl Interpreter<'_> {
    /// A new variable. An opaque one stands for something that the proof cannot see into.
    pub(super) fn fresh(&mut self, bounds: Interval, opaque: bool) -> Form {
        self.trace.bounds.push(bounds);
        self.trace.opaque.push(opaque);
        Form::var(self.trace.bounds.len() - 1)
    }

    pub(super) fn interval(&self, form: &Form) -> Interval {
        self.trace.interval(form, &self.state.facts)
    }

    pub(super) fn is_within(&self, form: &Form, wanted: Interval) -> bool {
        self.trace.confines(form, self.interval(form), wanted, &self.state.facts)
    }

    pub(super) fn int(&mut self, operand: Operand) -> Form {
        match self.value(operand) {
            Value::Unknown => self.fresh(self.kernel.scalar(operand).limits(), true),
            value => self.number(&value),
        }
    }

    pub(super) fn truth(&self, value: &Value) -> Option<bool> {
        match value {
            Value::Int(form) => self.truth(&Value::Test(Ne, form.clone())),
            Value::Test(op, form) => {
                let known = self.interval(form);
                let within = |wanted| self.trace.confines(form, known, wanted, &self.state.facts);
                let always = |op| match op {
                    Eq => within((0, 0)),
                    Ne => within((1, FAR)) || within((-FAR, -1)),
                    Lt => within((-FAR, -1)),
                    Le => within((-FAR, 0)),
                    Gt => within((1, FAR)),
                    _ => within((0, FAR)),
                };
                if always(*op) { Some(true) } else { always(negated(*op)).then_some(false) }
            }
            Value::Both(all, parts) => match parts.each_ref().map(|part| self.truth(part)) {
                known if known.contains(&Some(!all)) => Some(!all),
                [Some(_), Some(_)] => Some(*all),
                _ => None,
            },
            _ => None,
        }
    }

    /// Intervals cannot tell that `a[row * n + column]` is in bounds from tests of `row` and `column`.
    pub(super) fn truth_under_guards(&mut self, value: &Value) -> Option<bool> {
        let is_clear = matches!(value, Value::Test(_, form) if !self.trace.is_opaque(form));
        if !is_clear || self.state.facts.linear.is_empty() || !self.trace.symbols.may_begin_asking()
        {
            return None;
        }
        let holds = self.truth(value).filter(|holds| *holds);
        self.trace.symbols.is_eager = false;
        holds
    }

    pub(super) fn assume_within(&mut self, form: Option<Form>, interval: Interval) {
        if let Some(form) = form.filter(|form| !form.terms.is_empty()) {
            self.state.facts.add(form, interval);
        }
    }

    pub(super) fn assume(&mut self, condition: &Value, holds: bool) {
        match if holds { condition.clone() } else { not(condition.clone()) } {
            Value::Int(form) => self.assume(&Value::Test(Ne, form), true),
            Value::Both(true, parts) => parts.iter().for_each(|part| self.assume(part, true)),
            Value::Both(false, parts) => {
                let cases = parts.map(|part| self.case(|this| this.assume(&part, true)));
                self.choose(cases.into(), Vec::new(), true);
            }
            Value::Test(op, form) => {
                let interval = match op {
                    Eq => (0, 0),
                    Lt => (-FAR, -1),
                    Gt => (1, FAR),
                    Le => (-FAR, 0),
                    Ge => (0, FAR),
                    _ if self.is_within(&form, (-FAR, 0)) => (-FAR, -1),
                    _ if self.is_within(&form, (0, FAR)) => (1, FAR),
                    _ => {
                        let sides = [Lt, Gt].map(|side| Value::Test(side, form.clone()));
                        return self.assume(&Value::Both(false, Box::new(sides)), true);
                    }
                };
                self.assume_within(Some(form), interval);
            }
            _ => {}
        }
    }

    pub(super) fn compute(&mut self, ty: Scalar, rvalue: &Rvalue) -> Value {
        let operands = rvalue.operands();
        if ty.is_float() || operands.iter().any(|&operand| self.kernel.scalar(operand).is_float()) {
            return Value::Unknown;
        }
        let exact = match *rvalue {
            Rvalue::Unary(UnaryOp::Not, a) if ty == Scalar::Bool => return not(self.value(a)),
            Rvalue::Binary(op @ (BitAnd | BitOr), a, b) if ty == Scalar::Bool => {
                return Value::Both(op == BitAnd, Box::new([self.value(a), self.value(b)]));
            }
            Rvalue::Binary(op, a, b) if op.is_comparison() => {
                let difference = self.int(a).minus(&self.int(b));
                return difference.map_or(Value::Unknown, |form| Value::Test(op, form));
            }
            Rvalue::Fits(op, a, b) => {
                let ty = self.kernel.scalar(a);
                let fits = self
                    .exact(op, ty, a, b)
                    .is_some_and(|exact| self.is_within(&exact, ty.limits()));
                return if fits { Value::Int(1.into()) } else { Value::Unknown };
            }
            Rvalue::Unary(op, a) => Form::from(-i128::from(op == UnaryOp::Not)).minus(&self.int(a)),
            Rvalue::Cast(a) => Some(self.int(a)),
            Rvalue::Math(function, _) if function.counts_bits() && self.kernel.target.is_some() => {
                Some(self.count_bits(function, operands[0]))
            }
            Rvalue::Binary(op, a, b) => self.exact(op, ty, a, b),
            _ => None,
        };
        exact.and_then(|exact| self.wrap(exact, ty)).map_or(Value::Unknown, Value::Int)
    }

    fn count_bits(&mut self, function: Math, of: Operand) -> Form {
        let (width, form) = (self.kernel.scalar(of).bits(), self.int(of));
        let Some(value) = self.trace.symbols.pin(&form) else {
            return self.fresh((0, width.into()), true);
        };
        let bits = value as u64 & u64::MAX >> (u64::BITS - width);
        Form::from(i128::from(match function {
            Math::CountOnes => bits.count_ones(),
            Math::LeadingZeros => bits.leading_zeros() - (u64::BITS - width),
            _ => bits.trailing_zeros().min(width),
        }))
    }

    /// Subtracts the multiple of 2^bits that brings the form into its type.
    fn wrap(&mut self, form: Form, ty: Scalar) -> Option<Form> {
        let (least, greatest) = ty.limits();
        let (low, high) = self.interval(&form);
        if self.trace.confines(&form, (low, high), (least, greatest), &self.state.facts) {
            if low < least || greatest < high {
                self.assume_within(Some(form.clone()), (least, greatest));
            }
            return Some(form);
        }
        // Intervals miss that `end - 1 - k` is not negative, and each needless wrap taxes the proof.
        if low < least && high <= greatest && form.terms.len() > 1 && !self.trace.is_opaque(&form) {
            let (mut system, _) = self.trace.context(form.vars(), &self.state.facts);
            system.push(Fact { form: form.clone(), interval: (-FAR, least - 1) });
            if is_infeasible(&system) {
                self.assume_within(Some(form.clone()), (least, FAR));
                return Some(form);
            }
        }
        let (_, wrapped) = self.divide(form.minus(&least.into())?, greatest - least + 1)?;
        wrapped.add_scaled(1, &least.into())
    }

    /// The quotient, rounded down, and the remainder.
    pub(super) fn divide(&mut self, form: Form, divisor: i128) -> Option<(Form, Form)> {
        let (low, high) = self.interval(&form);
        if low <= -FAR / 2 || high >= FAR / 2 {
            return None;
        }
        let bounds = (low.div_euclid(divisor), high.div_euclid(divisor));
        if bounds.0 >= bounds.1 {
            return Some((bounds.0.into(), form.add_scaled(-divisor, &bounds.0.into())?));
        }
        // `i / w` and `i % w` must share their quotient.
        let key = (form, divisor);
        let known = self.trace.divisions.get(&key).filter(|known| {
            self.state.facts.linear.iter().any(|fact| Rc::ptr_eq(fact, &known.defining))
        });
        if let Some(known) = known {
            return Some((known.quotient.clone(), known.remainder.clone()));
        }
        // `i / w / h` is `i / (w * h)`, which the solver would not find out.
        let inner = self.trace.divisions.iter().filter(|(_, inner)| inner.quotient == key.0);
        let is_opaque = self.trace.is_opaque(&key.0);
        let quotient = match inner.map(|(inner, _)| inner).max_by_key(|(_, first)| first).cloned() {
            Some((whole, first)) => self.divide(whole, first.checked_mul(divisor)?)?.0,
            None => self.fresh(bounds, is_opaque),
        };
        // A variable of its own keeps its bounds within any sum.
        let (rest, remainder) =
            (key.0.add_scaled(-divisor, &quotient)?, self.fresh((0, divisor - 1), is_opaque));
        self.state.facts.add(rest.clone(), (0, divisor - 1));
        self.state.facts.add(remainder.minus(&rest)?, (0, 0));
        let defining = self.state.facts.linear.last().expect("just added").clone();
        self.trace.remainders.extend(remainder.vars().zip(self.trace.expanded(&rest)));
        let division =
            Division { quotient: quotient.clone(), remainder: remainder.clone(), defining };
        self.trace.divisions.insert(key, division);
        Some((quotient, remainder))
    }

    /// The quotient, rounded towards zero, and the remainder.
    fn truncate(&mut self, form: Form, divisor: i128) -> Option<(Form, Form)> {
        let (low, high) = self.interval(&form);
        if self.trace.confines(&form, (low, high), (0, FAR), &self.state.facts) {
            return self.divide(form, divisor);
        }
        if -divisor < low && high < divisor {
            return Some((0.into(), form));
        }
        let (below, rest) = self.divide(form.clone(), divisor)?;
        let rounds_up = [Value::Test(Lt, form), Value::Test(Gt, rest.clone())];
        let carry = self.number(&Value::Both(true, Box::new(rounds_up)));
        let remainder = rest.add_scaled(-divisor, &carry)?;
        self.assume_within(Some(remainder.clone()), (1 - divisor, divisor - 1));
        Some((below.add_scaled(1, &carry)?, remainder))
    }

    /// The result before any wrap-around.
    fn exact(&mut self, op: BinaryOp, ty: Scalar, left: Operand, right: Operand) -> Option<Form> {
        let (mut a, mut b) = (self.int(left), self.int(right));
        if let Some(result) =
            self.by_bits(op, ty, &a, &b).or_else(|| self.by_stride(op, ty, &a, &b))
        {
            return Some(result);
        }
        // Any other symbol that would make the result other than linear keeps its present value.
        let pin = |form: &mut Form| self.trace.symbols.pin(form).map(|value| *form = value.into());
        match op {
            Mul if !a.terms.is_empty() && !b.terms.is_empty() => {
                pin(&mut b).or_else(|| pin(&mut a))
            }
            Div | Rem | Shl | Shr => pin(&mut b),
            BitAnd | BitOr | BitXor if !a.terms.is_empty() => pin(&mut b),
            _ => None,
        };
        let (a_range, b_range) = (self.interval(&a), self.interval(&b));
        let power = |count: i128| 1i128 << count.rem_euclid(ty.bits().into());
        self.trace.has_lost_strides |=
            !b.terms.is_empty() && (matches!(op, Div | Rem) || op == Mul && !a.terms.is_empty());
        let natural = a_range.0 >= 0 && b_range.0 >= 0;
        match (op, a.as_constant(), b.as_constant()) {
            (Add, ..) => a.add_scaled(1, &b),
            (Sub, ..) => a.minus(&b),
            (Mul, _, Some(factor)) => Form::default().add_scaled(factor, &a),
            (Mul, Some(factor), _) => Form::default().add_scaled(factor, &b),
            (Shl, _, Some(count)) => Form::default().add_scaled(power(count), &a),
            (Shr, _, Some(count)) => Some(self.divide(a, power(count))?.0),
            (Div, Some(a), Some(b)) => a.checked_div(b).map(Form::from),
            (Rem, Some(a), Some(b)) => a.checked_rem(b).map(Form::from),
            (BitAnd, Some(a), Some(b)) => Some((a & b).into()),
            (BitOr, Some(a), Some(b)) => Some((a | b).into()),
            (BitXor, Some(a), Some(b)) => Some((a ^ b).into()),
            (Div, _, Some(divisor @ 1..)) => Some(self.truncate(a, divisor)?.0),
            (Rem, _, Some(divisor @ 1..)) => Some(self.truncate(a, divisor)?.1),
            (BitOr, ..) if lies_below(b_range, &a) || lies_below(a_range, &b) => {
                a.add_scaled(1, &b)
            }
            (Min | Max, ..) => self.extreme(op == Min, a, b),
            (Mul, ..) if natural => Some(self.fresh((0, a_range.1.checked_mul(b_range.1)?), true)),
            (Div | Shr, ..) if natural => Some(self.fresh((0, a_range.1), true)),
            (Rem, ..) if natural => Some(self.fresh((0, b_range.1.max(1) - 1), true)),
            (BitAnd, ..) if natural => Some(self.fresh((0, a_range.1.min(b_range.1)), true)),
            _ => None,
        }
    }

    /// Gives the lesser or the greater of two forms its range.
    fn note_extreme(&mut self, op: BinaryOp, result: &Form, of: [&Form; 2]) -> Option<()> {
        let trace = &mut self.trace;
        (!trace.symbols.are_none() && !trace.is_opaque(result)).then_some(())?;
        let [a, b] = [trace.extremes(of[0])?, trace.extremes(of[1])?];
        let end = |side: usize| {
            let both = [a[side].clone(), b[side].clone()];
            trace.symbols.derive(Derived::Operation(op, both)).map(Form::var)
        };
        let range = [end(0)?, end(1)?];
        trace.ranges.insert(result.terms[0].0, range).map(drop)
    }

    fn extreme(&mut self, least: bool, a: Form, b: Form) -> Option<Form> {
        let difference = a.minus(&b)?;
        let is_below = self.is_within(&difference, (-FAR, 0));
        if is_below || self.is_within(&difference, (0, FAR)) {
            return Some(if is_below == least { a } else { b });
        }
        let pick = if least { i128::min } else { i128::max };
        let (a_range, b_range) = (self.interval(&a), self.interval(&b));
        let bounds = (pick(a_range.0, b_range.0), pick(a_range.1, b_range.1));
        let result = self.fresh(bounds, self.trace.is_opaque(&a) || self.trace.is_opaque(&b));
        self.note_extreme(if least { Min } else { Max }, &result, [&a, &b]);
        let cases = [a, b].map(|bound| {
            self.assume_within(result.minus(&bound), if least { (-FAR, 0) } else { (0, FAR) });
            self.case(|this| this.assume_within(result.minus(&bound), (0, 0)))
        });
        self.choose(cases.into(), result.vars().collect(), false);
        Some(result)
    }
}
