//! Shifts and masks, as products and divisions by a power of two.

use super::Interpreter;
use crate::analysis::derived::Derived;
use crate::analysis::linear::{FAR, Form};
use crate::ir::BinaryOp::{self, *};
use crate::ir::Scalar;

fn is_one_bit(number: i128) -> bool {
    number > 0 && number.count_ones() == 1
}

impl Interpreter<'_> {
    /// The exact result, if the count or the mask is the same in all iterations and can be followed.
    pub(super) fn by_bits(&mut self, op: BinaryOp, ty: Scalar, a: &Form, b: &Form) -> Option<Form> {
        let is_stride = self.varying.follows_shifts && !b.terms.is_empty();
        match (op, self.trace.symbols.make_up(a), self.trace.symbols.make_up(b)) {
            (Shl, _, true) if is_stride => {
                let power = self.power(b, ty)?;
                self.product(a, &power)
            }
            (Shr, false, true) if is_stride => {
                let power = self.power(b, ty)?;
                Some(self.divide_by_stride(a, &power)?.0)
            }
            (BitAnd | BitOr | BitXor, false, true) => self.masked(op, ty, a, b),
            (BitAnd | BitOr | BitXor, true, false) => self.masked(op, ty, b, a),
            _ => None,
        }
    }

    /// Two to the power of a count. Those of `s - 1`, `s` and `s + 1` are multiples of one symbol.
    fn power(&mut self, count: &Form, ty: Scalar) -> Option<Form> {
        self.is_within(count, (0, i128::from(ty.bits()) - 1)).then_some(())?;
        let near = self.trace.shifts.iter().find_map(|(known, power)| {
            let more = count.minus(known)?.as_constant().filter(|more| (0..64).contains(more))?;
            Form::default().add_scaled(1 << more, power)
        });
        if near.is_some() {
            return near;
        }
        let less = self.trace.symbols.value(count)?.clamp(0, 1);
        let base = count.minus(&less.into())?;
        let symbol =
            self.trace.symbols.derive(Derived::Operation(Shl, [1.into(), base.clone()]))?;
        let power = self.bounded(symbol);
        self.trace.bounds[symbol].0 = 1;
        self.trace.shifts.push((base, power.clone()));
        Form::default().add_scaled(1 << less, &power)
    }

    fn masked(&mut self, op: BinaryOp, ty: Scalar, a: &Form, mask: &Form) -> Option<Form> {
        let bits = self.trace.symbols.value(mask)?;
        if op == BitAnd
            && is_one_bit(bits + 1)
            && let Some(remainder) = self.below_any_bit(a, mask)
        {
            return Some(remainder);
        }
        let result = self.by_known_mask(op, ty, a, bits);
        if result.is_some() {
            self.trace.symbols.pin(mask);
            return result;
        }
        // Of any other mask so little is known that its value need not come back.
        match op {
            _ if mask.terms.is_empty() => None,
            BitAnd if self.is_within(a, (0, FAR)) && self.is_within(mask, (0, FAR)) => {
                let result = self.fresh((0, self.interval(a).1.min(self.interval(mask).1)), true);
                for whole in [a, mask] {
                    self.assume_within(whole.minus(&result), (0, FAR));
                }
                Some(result)
            }
            BitOr => None,
            _ => Some(self.fresh(ty.limits(), true)),
        }
    }

    /// `a & mask` for any mask of low bits, as which later launches then have to give it.
    fn below_any_bit(&mut self, a: &Form, mask: &Form) -> Option<Form> {
        (self.varying.follows_shifts && !mask.terms.is_empty()).then_some(())?;
        let (above, symbols) = (mask.add_scaled(1, &1.into())?, &self.trace.symbols);
        let common = symbols.derive(Derived::Operation(BitAnd, [mask.clone(), above.clone()]))?;
        symbols.pin(&Form::var(common));
        Some(self.divide_by_stride(a, &above)?.1)
    }

    /// For a mask of one bit, of all below one, or of all from one on.
    fn by_known_mask(&mut self, op: BinaryOp, ty: Scalar, a: &Form, mask: i128) -> Option<Form> {
        // Some forms are rare in an index, and would tax the proof of every hash.
        let tries_all = self.effort.is_thorough && !self.trace.is_opaque(a);
        let lowest = if ty.is_signed() { -mask } else { ty.limits().1 + 1 - mask };
        let with_mask = a.add_scaled(1, &mask.into())?;
        if is_one_bit(mask + 1) && (op == BitAnd || op == BitXor && tries_all && mask > 1) {
            let (_, low) = self.divide(a.clone(), mask + 1)?;
            if op == BitAnd { Some(low) } else { with_mask.add_scaled(-2, &low) }
        } else if is_one_bit(mask) && (op != BitAnd || tries_all) {
            let (above, _) = self.divide(a.clone(), mask)?;
            let (_, is_set) = self.divide(above, 2)?;
            match op {
                BitAnd => Form::default().add_scaled(mask, &is_set),
                BitOr => with_mask.add_scaled(-mask, &is_set),
                _ => with_mask.add_scaled(-2 * mask, &is_set),
            }
        } else if is_one_bit(lowest) && op == BitAnd && tries_all {
            Form::default().add_scaled(lowest, &self.divide(a.clone(), lowest)?.0)
        } else {
            None
        }
    }
}
