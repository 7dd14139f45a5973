//! `==` and `<` on anything from scalars to slices of enums, as the derives define them or
//! as a marked impl does.

use super::standard::{Impl, Trait, find_within, impl_of, overrides_of};
use super::tree::Callee;
use super::value::{Lvalue, Value};
use super::{Flow, Lowerer};
use crate::ir::BinaryOp::*;
use crate::ir::*;

/// An ordering is an `i8`: -1, 0 or 1, or this if there is none.
const UNORDERED: i128 = 2;

fn code(ordering: i128) -> Operand {
    Operand::Const(Scalar::I8, Scalar::I8.encode(ordering))
}

fn method_of(comparison: BinaryOp) -> &'static str {
    match comparison {
        Ne => "ne",
        Lt => "lt",
        Le => "le",
        Gt => "gt",
        Ge => "ge",
        _ => "eq",
    }
}

/// Whose idea of order applies to the user's types.
#[derive(Clone, Copy)]
pub enum Relation {
    /// A constant in a pattern is matched field by field.
    Pattern,
    Of(Trait),
}

impl Lowerer {
    pub(super) fn compare(&mut self, op: BinaryOp, left: Value, right: Value) -> Flow<Operand> {
        let relation = if matches!(op, Eq | Ne) { Trait::PartialEq } else { Trait::PartialOrd };
        let (left, right) = (self.peel(left)?, self.peel(right)?);
        let ty = left.ty();
        if ty == right.ty()
            && let Some(callee) = self.overridden(ty, relation, method_of(op))?
        {
            let sides = vec![self.borrow(left, false)?, self.borrow(right, false)?];
            let holds = self.call_with(callee, sides)?;
            return self.operand(holds);
        }
        // Which methods of its parts a tuple, a slice or an `Option` calls is up to `std`.
        let overriding = |part| !overrides_of(part, relation).is_empty();
        let holds_overriding = |whole: Ty| {
            let is_users = whole.record().is_some_and(|r| matches!(r.origin, Origin::User { .. }));
            !is_users && find_within(whole, &overriding).is_some()
        };
        if matches!(impl_of(ty, relation), Impl::Derived)
            && let Some(whole) = find_within(ty, &holds_overriding)
            && let Some(part) = find_within(whole, &overriding)
        {
            return self.refuse_override(part, relation, overrides_of(part, relation)[0].0);
        }
        self.compare_by(Relation::Of(relation), op, left, right)
    }

    pub(super) fn compare_by(
        &mut self,
        relation: Relation,
        op: BinaryOp,
        left: Value,
        right: Value,
    ) -> Flow<Operand> {
        let (left, right) = (self.peel(left)?, self.peel(right)?);
        if left.ty().scalar().is_some() && right.ty().scalar().is_some() {
            let (left, right) = (self.operand(left)?, self.operand(right)?);
            return Ok(self.binary(op, left, right));
        }
        let ordering = self.ordering(relation, left, right)?;
        let holds = self.binary(op, ordering, code(0));
        if !matches!(op, Gt | Ge) {
            return Ok(holds);
        }
        let is_ordered = self.binary(Ne, ordering, code(UNORDERED));
        Ok(self.binary(BitAnd, holds, is_ordered))
    }

    pub(super) fn ordering(
        &mut self,
        relation: Relation,
        left: Value,
        right: Value,
    ) -> Flow<Operand> {
        let ordering = self.join(None, |this, decided| {
            this.order(relation, left, right, decided)?;
            Ok(this.value(code(0)))
        })?;
        self.operand(ordering)
    }

    /// Leaves by `decided` with what the user's `eq`, `partial_cmp` or `cmp` says, unless equal.
    fn order_by_impl(&mut self, callee: Callee, sides: [Value; 2], decided: Label) -> Flow<()> {
        let sides = sides.into_iter().map(|side| self.borrow(side, false)).collect::<Flow<_>>()?;
        let answer = self.call_with(callee, sides)?;
        let ordering = self.method(None, "ordering_code", answer, Vec::new())?;
        let ordering = self.operand(ordering)?;
        self.attempt(|this, equal| {
            let differs = this.binary(Ne, ordering, code(0));
            this.require(differs, equal)?;
            this.exit(decided, this.value(ordering))
        })
    }

    /// Leaves by `decided` with the ordering, unless the two are equal.
    fn order(&mut self, relation: Relation, left: Value, right: Value, decided: Label) -> Flow<()> {
        let (left, right) = (self.peel(left)?, self.peel(right)?);
        let is_users =
            |ty: Ty| ty.record().is_some_and(|r| matches!(r.origin, Origin::User { .. }));
        let (ty, other) = (left.ty(), right.ty());
        if [ty, other].contains(&Ty::never()) {
            return self.unreachable();
        }
        if ty != other && (is_users(ty) || is_users(other)) {
            return self.refuse(format!(
                "offloaded code cannot compare a `{ty}` with a `{other}`; compare their fields, or \
                 call a marked method"
            ));
        }
        if let Relation::Of(wanted) = relation
            && let Some(callee) = self.written_impl(ty, wanted)?
        {
            return self.order_by_impl(callee, [left, right], decided);
        }
        if ty.record().is_some_and(|record| !record.skipped.is_empty()) {
            return self.refuse(format!(
                "a `{ty}` has fields that stay on the host, so offloaded code cannot compare two; \
                 compare their other fields"
            ));
        }
        let (mut left, mut right) = (self.spill(left)?, self.spill(right)?);
        if ty.is(LangItem::Reverse) {
            std::mem::swap(&mut left, &mut right);
        }
        let part = |lvalue: &Lvalue, field| Value::At(lvalue.clone().project(Proj::Field(field)));
        match left.place.ty.kind() {
            Kind::Record(record) if record.is_enum() => {
                let left_tag = self.discriminant(Value::At(left.clone()))?;
                let right_tag = self.discriminant(Value::At(right.clone()))?;
                self.order_scalars(left_tag, right_tag, decided)?;
                for (variant, info) in record.variants.iter().enumerate() {
                    if info.fields.is_empty() {
                        continue;
                    }
                    self.attempt(|this, other| {
                        this.require_variant(&left, variant, other)?;
                        for field in info.fields.clone() {
                            this.order(relation, part(&left, field), part(&right, field), decided)?;
                        }
                        Ok(Value::UNIT)
                    })?;
                }
                Ok(())
            }
            Kind::Record(record) => (0..record.fields.len()).try_for_each(|field| {
                self.order(relation, part(&left, field), part(&right, field), decided)
            }),
            Kind::Array(..) | Kind::Slice(_) => {
                let (left_len, right_len) = (self.len(&left), self.len(&right));
                let shared = self.binary(Min, left_len, right_len);
                self.count(Operand::index(0), shared, |this, index| {
                    let left = this.select(left, index, None);
                    let right = this.select(right, index, None);
                    this.order(relation, Value::At(left), Value::At(right), decided)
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
