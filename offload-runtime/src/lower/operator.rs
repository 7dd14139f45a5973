//! Operators and casts, with the checks that Rust makes.

use super::tree::{Callee, Expr, Probe, ProbeId, TypeRef};
use super::value::Value;
use super::{Flow, Lowerer};
use crate::ir::BinaryOp::*;
use crate::ir::*;

impl Lowerer {
    fn overload(&self, probe: Option<ProbeId>) -> Flow<Option<Callee>> {
        match probe.map(|probe| self.probe(probe)).transpose()? {
            Some(Probe::Callee(callee)) => Ok(Some(callee)),
            _ => Ok(None),
        }
    }

    pub(super) fn index_expr(
        &mut self,
        base: &'static Expr,
        index: &'static Expr,
        probe: Option<ProbeId>,
    ) -> Flow {
        let is_lent = self.is_lent_to_team(base);
        let base = self.place(base)?;
        if let Some(callee) = self.overload(probe)? {
            let element = self.call(callee, Some(base), std::slice::from_ref(index))?;
            // A stand-in may give the value itself.
            let is_value = !matches!(element.ty().kind, Kind::Ref(_));
            return if is_value { Ok(element) } else { self.deref(element) };
        }
        let index =
            self.expr(index, Some(Scalar::U64.into()).filter(|_| index.is_open_literal()))?;
        let container = self.peel(base)?;
        self.note_indexing(&container, &index, is_lent);
        self.element(container, index)
    }

    pub(super) fn unary_expr(
        &mut self,
        op: UnaryOp,
        value: &'static Expr,
        probe: Option<ProbeId>,
        expected: Option<Ty>,
    ) -> Flow {
        if let Some(callee) = self.overload(probe)? {
            let value = self.expr(value, None)?;
            return self.call(callee, Some(value), &[]);
        }
        if let Some(callee) = self.on_values(probe)? {
            let value = self.operand_for(callee, 0, value)?;
            return self.call_with(callee, vec![value]);
        }
        let value = self.expr(value, expected.filter(|ty| ty.scalar().is_some()))?;
        let value = self.operand(value)?;
        // The library asks about types in conditions, and only the branch that is taken has a meaning.
        if let Operand::Const(Scalar::Bool, bit) = value {
            return Ok(Value::bool(bit == 0));
        }
        let ty = self.kernel.scalar(value);
        if op == UnaryOp::Neg && ty.is_int() && self.frame.source.overflow_checks {
            let fits = self.compute(Scalar::Bool, Rvalue::Fits(Sub, Operand::Const(ty, 0), value));
            self.check(fits, "attempt to negate with overflow", &[]);
        }
        let result = self.compute(ty, Rvalue::Unary(op, value));
        Ok(self.value(result))
    }

    pub(super) fn binary_expr(
        &mut self,
        op: BinaryOp,
        left: &'static Expr,
        right: &'static Expr,
        probe: Option<ProbeId>,
    ) -> Flow {
        if let Some(callee) = self.overload(probe)? {
            let this = self.parameter_ty(callee, 0)?;
            let left = self.expr(left, this)?;
            return self.call(callee, Some(left), std::slice::from_ref(right));
        }
        if let Some(callee) = self.on_values(probe)? {
            let operands =
                vec![self.operand_for(callee, 0, left)?, self.operand_for(callee, 1, right)?];
            return self.call_with(callee, operands);
        }
        // A literal has the type of the other operand.
        let (left, right) = if left.is_open_literal() {
            let right = self.side(right, None)?;
            (self.side(left, Some(right.ty()))?, right)
        } else {
            let left = self.side(left, None)?;
            let ty = if matches!(op, Shl | Shr) { Scalar::I64.into() } else { left.ty() };
            (left, self.side(right, Some(ty).filter(|_| right.is_open_literal()))?)
        };
        let result = if op.is_comparison() {
            self.compare(op, left, right)?
        } else {
            let (left, right) = (self.operand(left)?, self.operand(right)?);
            self.arithmetic(op, left, right)
        };
        Ok(self.value(result))
    }

    /// An operand. Comparisons borrow theirs, which may be slices.
    fn side(&mut self, expr: &'static Expr, expected: Option<Ty>) -> Flow {
        if expected.is_some() {
            return self.expr(expr, expected);
        }
        let value = self.place(expr)?;
        if value.ty().scalar().is_some() { self.read(value) } else { self.borrow(value, false) }
    }

    pub(super) fn compound(
        &mut self,
        op: BinaryOp,
        target: &'static Expr,
        value: &'static Expr,
        probe: Option<ProbeId>,
    ) -> Flow {
        if let Some(callee) = self.overload(probe)? {
            let target = self.place(target)?;
            let lvalue = self.spill(target)?;
            if let Callee::Library { class: class @ "Array", name, .. } = callee {
                // A literal has the type of the cells.
                let cells = [Step::Field(0), Step::Deref, Step::Element];
                let cell = cells.iter().fold(lvalue.place.ty, |ty, step| step.apply(ty));
                let number = self.expr(value, Some(cell))?;
                return self.method(Some(class), name, Value::At(lvalue), vec![number]);
            }
            if !self.is_independent(&lvalue.place) {
                return self.call(callee, Some(Value::At(lvalue)), std::slice::from_ref(value));
            }
            let copy = self.store_new(Value::At(lvalue.clone()), "", LocalKind::Variable)?;
            self.call(callee, Some(copy.clone().into()), std::slice::from_ref(value))?;
            return self.assign(lvalue, copy.into()).map(|()| Value::UNIT);
        }
        if let Some(callee) = self.on_values(probe)? {
            let target = self.place(target)?;
            let lvalue = self.spill(target)?;
            let right = self.operand_for(callee, 1, value)?;
            let left = self.read(Value::At(lvalue.clone()))?;
            let result = self.call_with(callee, vec![left, right])?;
            if result.ty() != lvalue.place.ty {
                return self
                    .refuse(format!("the stand-in for this operator gives a `{}`", result.ty()));
            }
            return self.assign(lvalue, result).map(|()| Value::UNIT);
        }
        // On primitives the right side goes first.
        let early = if value.is_open_literal() { None } else { Some(self.scalar(value)?) };
        let target = self.place(target)?;
        let lvalue = self.spill(target)?;
        let right = match early {
            Some(right) => right,
            None => {
                let ty = if matches!(op, Shl | Shr) { Scalar::I64.into() } else { lvalue.place.ty };
                let literal = self.expr(value, Some(ty))?;
                self.operand(literal)?
            }
        };
        let left = self.operand(Value::At(lvalue.clone()))?;
        let result = self.arithmetic(op, left, right);
        self.assign(lvalue, self.value(result)).map(|()| Value::UNIT)
    }

    fn arithmetic(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Operand {
        if let Some(known) = self.of_positions(op, left, right) {
            return known;
        }
        let ty = self.kernel.scalar(left);
        let checked = self.frame.source.overflow_checks;
        let number = |value: i128| Operand::Const(ty, ty.encode(value));
        let verb = match op {
            Add => "add",
            Sub => "subtract",
            Mul => "multiply",
            Div => "divide",
            Rem => "calculate the remainder",
            Shl => "shift left",
            _ => "shift right",
        };
        let fits = match op {
            _ if !ty.is_int() => None,
            Add | Sub | Mul if checked => {
                Some(self.compute(Scalar::Bool, Rvalue::Fits(op, left, right)))
            }
            Shl | Shr if checked => {
                let count = self.cast(right, Scalar::U64);
                Some(self.binary(Lt, count, Operand::index(ty.bits() as usize)))
            }
            Div | Rem => {
                let nonzero = self.binary(Ne, right, number(0));
                let by = if op == Div { "by zero" } else { "with a divisor of zero" };
                self.check(nonzero, &format!("attempt to {verb} {by}"), &[]);
                ty.is_signed().then(|| {
                    let not_least = self.binary(Ne, left, number(ty.limits().0));
                    let not_minus_one = self.binary(Ne, right, number(-1));
                    self.binary(BitOr, not_least, not_minus_one)
                })
            }
            _ => None,
        };
        if let Some(fits) = fits {
            self.check(fits, &format!("attempt to {verb} with overflow"), &[]);
        }
        self.binary(op, left, right)
    }

    pub(super) fn cast(&mut self, value: Operand, to: Scalar) -> Operand {
        match value {
            _ if self.kernel.scalar(value) == to => value,
            Operand::Const(from, bits) if from.is_int() && to.is_int() => {
                Operand::Const(to, to.encode(from.decode(bits)))
            }
            _ => self.compute(to, Rvalue::Cast(value)),
        }
    }

    pub(super) fn cast_expr(&mut self, value: &'static Expr, to: &TypeRef) -> Flow {
        let to = self.resolve(to)?.expect("a cast has a type");
        let Some(scalar) = to.scalar() else { return self.expr_as(value, to) };
        // A literal takes the type of the cast if it can.
        let hint = if scalar == Scalar::Char { Scalar::U8.into() } else { to };
        let value = self.expr(value, Some(hint).filter(|_| ends_in_literal(value)))?;
        let value = match value.ty().record() {
            Some(_) => self.discriminant(value)?,
            None => self.operand(value)?,
        };
        let result = self.cast(value, scalar);
        Ok(self.value(result))
    }

    /// The discriminant of an enum, as an `i64`.
    pub(super) fn discriminant(&mut self, value: Value) -> Flow<Operand> {
        let variants = &value.ty().record().expect("an enum").variants;
        let tag = self.part(value, 0)?;
        let tag = self.operand(tag)?;
        let first = variants[0].discriminant;
        if variants.iter().zip(first..).all(|(variant, next)| variant.discriminant == next) {
            let tag = self.cast(tag, Scalar::I64);
            return Ok(self.binary(Add, tag, Operand::Const(Scalar::I64, first as u64)));
        }
        let bytes = variants.iter().flat_map(|v| (v.discriminant as i64).to_ne_bytes()).collect();
        let ty = Ty::from(Scalar::I64).array(variants.len());
        let table = self.constant(super::tree::Constant::Bytes(ty, bytes))?;
        let (table, index) = (self.spill(table)?, self.cast(tag, Scalar::U64));
        let entry = self.select(table, index, None);
        self.operand(Value::At(entry))
    }
}

fn ends_in_literal(expr: &Expr) -> bool {
    match expr.bare() {
        Expr::Unary(_, inner, _) | Expr::Block(_, _, Some(inner)) => ends_in_literal(inner),
        other => other.is_open_literal(),
    }
}
