//! `==` and `<` on anything from scalars to slices of enums, as the derives define them.

use super::value::{Spot, Value};
use super::{Flow, Lowerer};
use crate::ir::BinaryOp::*;
use crate::ir::*;

/// An ordering is an `i8`: -1, 0 or 1, or this if there is none.
const UNORDERED: i128 = 2;

fn code(ordering: i128) -> Operand {
    Operand::Const(Scalar::I8, Scalar::I8.encode(ordering))
}

impl Lowerer {
    pub(super) fn compare(&mut self, op: BinaryOp, left: Value, right: Value) -> Flow<Operand> {
        let (left, right) = (self.peel(left)?, self.peel(right)?);
        if left.ty().scalar().is_some() {
            let (left, right) = (self.operand(left)?, self.operand(right)?);
            return Ok(self.binary(op, left, right));
        }
        // Swapped so that `UNORDERED` fails every test but `!=`.
        let (op, left, right) = match op {
            Gt => (Lt, right, left),
            Ge => (Le, right, left),
            _ => (op, left, right),
        };
        let ordering = self.join(None, |this, decided| {
            this.order(left, right, decided)?;
            Ok(this.value(code(0)))
        })?;
        let ordering = self.operand(ordering)?;
        Ok(self.binary(op, ordering, code(0)))
    }

    /// Leaves by `decided` with the ordering, unless the two are equal.
    fn order(&mut self, left: Value, right: Value, decided: Label) -> Flow<()> {
        let (left, right) = (self.peel(left)?, self.peel(right)?);
        let (left, right) = (self.spill(left)?, self.spill(right)?);
        let part = |spot: &Spot, field| Value::At(spot.clone().project(Proj::Field(field)));
        match left.place.ty.kind() {
            Kind::Record(record) if record.is_enum() => {
                let left_tag = self.discriminant(Value::At(left.clone()))?;
                let right_tag = self.discriminant(Value::At(right.clone()))?;
                self.order_scalars(left_tag, right_tag, decided)?;
                for (variant, info) in record.variants.iter().enumerate() {
                    self.attempt(|this, other| {
                        if !info.fields.is_empty() {
                            this.require_variant(&left, variant, other)?;
                        }
                        for field in info.fields.clone() {
                            this.order(part(&left, field), part(&right, field), decided)?;
                        }
                        Ok(Value::UNIT)
                    })?;
                }
                Ok(())
            }
            Kind::Record(record) => (0..record.fields.len())
                .try_for_each(|field| self.order(part(&left, field), part(&right, field), decided)),
            Kind::Array(..) | Kind::Slice(_) => {
                let (left_len, right_len) = (self.len(&left), self.len(&right));
                let shared = self.binary(Min, left_len, right_len);
                self.count(Operand::index(0), shared, |this, index| {
                    let left = this.select(left, index, None);
                    let right = this.select(right, index, None);
                    this.order(Value::At(left), Value::At(right), decided)
                })?;
                self.order_scalars(left_len, right_len, decided)
            }
            _ => {
                let (left, right) =
                    (self.operand(Value::At(left))?, self.operand(Value::At(right))?);
                self.order_scalars(left, right, decided)
            }
        }
    }

    fn order_scalars(&mut self, left: Operand, right: Operand, decided: Label) -> Flow<()> {
        [(Lt, -1), (Gt, 1), (Ne, UNORDERED)].into_iter().try_for_each(|(op, ordering)| {
            self.attempt(|this, otherwise| {
                let holds = this.binary(op, left, right);
                this.require(holds, otherwise)?;
                this.exit(decided, this.value(code(ordering)))
            })
        })
    }
}
