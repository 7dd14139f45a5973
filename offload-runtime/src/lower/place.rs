//! Fields, dereferences, borrows and bounds-checked indexing.

use super::foreign::derefs_to_its_field;
use super::tree::Constant;
use super::value::{Lvalue, Value};
use super::{Flow, Lowerer};
use crate::ir::*;

impl Lowerer {
    pub(super) fn deref(&mut self, value: Value) -> Flow {
        match value {
            Value::Ref(lvalue, _) | Value::Referent(lvalue) => Ok(Value::At(lvalue)),
            Value::Text(text) => {
                let bytes = Ty::from(Scalar::U8).array(text.len());
                let table = self.constant(Constant::Bytes(bytes, text.into()))?;
                self.deref_to(table, Ty::from(Scalar::U8).slice())
            }
            Value::At(lvalue) if lvalue.place.ty.target().is_some() => {
                // Pointers in captures and to scratch never change; one in a variable may, so it is
                // copied first.
                let is_scratch = |local| self.kernel.privates.iter().any(|(_, own)| *own == local);
                let stable = matches!(lvalue.place.root, Root::Capture(_))
                    || lvalue.place.local().is_some_and(is_scratch)
                    || self.is_frozen(&lvalue.place);
                if stable {
                    return Ok(Value::At(lvalue.project(Proj::Deref)));
                }
                let pointer = self.local(lvalue.place.ty, "", LocalKind::Temporary);
                self.emit(Stmt::Assign(pointer.clone(), Rvalue::Load(lvalue.place)));
                Ok(pointer.project(Proj::Deref).into())
            }
            _ if derefs_to_its_field(value.ty()) => self.part(value, 0),
            _ => self.refuse(format!(
                "offloaded code does not follow the `Deref` of `{}`; name the field instead",
                value.ty()
            )),
        }
    }

    /// Follows every pointer.
    pub(super) fn peel(&mut self, mut value: Value) -> Flow {
        while value.ty().target().is_some() {
            value = self.deref(value)?;
        }
        Ok(value)
    }

    /// Dereferences, and at last unsizes, until the value has the given type.
    pub(super) fn deref_to(&mut self, mut value: Value, to: Ty) -> Flow {
        while value.ty() != to {
            value = match value.ty().kind {
                Kind::Array(element, len) if element.slice() == to => {
                    let whole = Proj::Range { start: Operand::index(0), len: Operand::index(len) };
                    Value::At(self.spill(value)?.project(whole))
                }
                _ if to.is_object() && value.ty().target().is_none() => {
                    return self.refuse_new_object(value.ty(), to);
                }
                _ => self.deref(value)?,
            };
        }
        Ok(value)
    }

    pub(super) fn borrow(&mut self, value: Value, mutable: bool) -> Flow {
        if self.spec.is_target && mutable && matches!(value, Value::Referent(_)) {
            return self.refuse(
                "this may change a reference from outside the `target`; borrow what it points to",
            );
        }
        let mut lvalue = self.spill(value)?;
        if mutable {
            self.check_write_behind_deref(&lvalue)?;
        }
        if self.is_independent(&lvalue.place) {
            if mutable || lvalue.place.ty.is_slice() {
                let name = self.kernel.name_from(lvalue.place.root, &lvalue.place.steps());
                return self.refuse(format!(
                    "`{name}` is `independent`, so its cells are read and written by value; copy \
                     the cell, change the copy and assign it back"
                ));
            }
            let copy = self.read(Value::At(lvalue))?;
            lvalue = self.spill(copy)?;
        } else if mutable && self.is_frozen(&lvalue.place) && !lvalue.place.ty.is_slice() {
            lvalue = self.store_new(Value::At(lvalue), "", LocalKind::Variable)?.into();
        } else if let Some(local) = lvalue.place.local().filter(|_| mutable) {
            let kind = &mut self.kernel.locals[local.0].kind;
            if matches!(kind, LocalKind::Temporary | LocalKind::Join) {
                *kind = LocalKind::Variable;
            }
        }
        self.note_reference(&lvalue, mutable);
        if lvalue.borrowed_at.is_none() {
            self.touch(&lvalue, Use::Borrow { mutable });
            lvalue.borrowed_at = Some(lvalue.place.path.len());
        }
        Ok(Value::Ref(lvalue, mutable))
    }

    /// A field by position, with no dereferencing.
    pub(super) fn part(&mut self, value: Value, field: usize) -> Flow {
        match value {
            Value::Tuple(mut parts) => Ok(parts.swap_remove(field)),
            value => Ok(Value::At(self.spill(value)?.project(Proj::Field(field)))),
        }
    }

    pub(super) fn field_index(&self, ty: Ty, variant: Option<usize>, name: &str) -> Flow<usize> {
        let record = ty.record();
        match record.and_then(|record| record.field(variant, name)) {
            Some(field) => Ok(field),
            None if record.is_some_and(|record| record.skipped.contains(&name)) => {
                self.refuse(format!(
                    "field `{name}` of `{ty}` is `#[offload(skip)]`, so it stays on the host; \
                     remove the attribute, or copy what the loop needs into a variable"
                ))
            }
            None => self.refuse(format!(
                "`{ty}` has no field `{name}`, and offloaded code does not follow `Deref`; name \
                 the field that holds it"
            )),
        }
    }

    pub(super) fn field(&mut self, value: Value, name: &str) -> Flow {
        let value = self.peel(value)?;
        if let Some(number) = self.coordinate(&value, name)? {
            return Ok(number);
        }
        let is_own = value.ty().record().is_some_and(|record| record.field(None, name).is_some());
        if !is_own && derefs_to_its_field(value.ty()) {
            let inner = self.deref(value)?;
            return self.field(inner, name);
        }
        let field = self.field_index(value.ty(), None, name)?;
        self.part(value, field)
    }

    /// The length of an array or slice.
    pub(super) fn len(&mut self, lvalue: &Lvalue) -> Operand {
        match (lvalue.place.ty.kind(), lvalue.place.path.last()) {
            (Kind::Array(_, len), _) => Operand::index(*len),
            (_, Some(Proj::Range { len, .. })) => *len,
            _ => {
                let mut pointer = lvalue.clone();
                pointer.place.path.pop();
                pointer.place.ty = self.kernel.ty_along(pointer.place.root, &pointer.place.path);
                self.touch(&pointer, Use::Length);
                self.compute(Scalar::U64, Rvalue::Len(lvalue.place.clone()))
            }
        }
    }

    /// An element (without a `len`) or a sub-slice, with no bounds check.
    pub(super) fn select(
        &mut self,
        mut lvalue: Lvalue,
        start: Operand,
        len: Option<Operand>,
    ) -> Lvalue {
        let mut start = start;
        let element = lvalue.place.ty.element().expect("an array or slice");
        if let Some(&Proj::Range { start: base, .. }) = lvalue.place.path.last() {
            lvalue.place.path.pop();
            start = self.binary(BinaryOp::Add, base, start);
        }
        lvalue.place.ty = element.slice();
        let buffer = Path::of(&lvalue.place).filter(|path| !self.kernel.indexed.contains(path));
        self.kernel.indexed.extend(buffer);
        lvalue.project(len.map_or(Proj::Index(start), |len| Proj::Range { start, len }))
    }

    /// `container[index]` for arrays, slices and `Array`.
    pub(super) fn index(&mut self, container: Value, index: Value) -> Flow {
        let container = self.peel(container)?;
        self.note_indexing(&container, &index, false);
        self.element(container, index)
    }

    /// The same, of a container that is behind no pointer.
    pub(super) fn element(&mut self, mut container: Value, index: Value) -> Flow {
        if container.ty().is(LangItem::Array) {
            let cells = self.field(container.clone(), "cells")?;
            let cells = self.deref(cells)?;
            let is_tuple = index.ty().record().is_some_and(|record| record.origin == Origin::Tuple);
            if is_tuple || matches!(index.ty().kind, Kind::Array(..)) {
                let flat = self.flat_index(container, index)?;
                let cells = self.spill(cells)?;
                return Ok(Value::At(self.select(cells, flat, None)));
            }
            container = cells;
        }
        if container.ty().element().is_none() {
            return self.refuse(format!("offloaded code cannot index a `{}`", container.ty()));
        }
        let lvalue = self.spill(container)?;
        let len = self.len(&lvalue);
        if index.ty().scalar().is_some() {
            let index = self.operand(index)?;
            let is_known =
                matches!((index, len), (Operand::Const(_, at), Operand::Const(_, len)) if at < len);
            if !(is_known && self.frame.is_promised) {
                let inside = self.binary(BinaryOp::Lt, index, len);
                let message = "index out of bounds: the len is {} but the index is {}";
                self.check(inside, message, &[len, index]);
            }
            return Ok(Value::At(self.select(lvalue, index, None)));
        }
        let bounds = self.method(None, "checked_bounds", index, vec![self.value(len)])?;
        let (start, end) = (self.part(bounds.clone(), 0)?, self.part(bounds, 1)?);
        let (start, end) = (self.operand(start)?, self.operand(end)?);
        let len = self.binary(BinaryOp::Sub, end, start);
        Ok(Value::At(self.select(lvalue, start, Some(len))))
    }

    /// Whether an index with a part for each axis, or a range, lies within an `Array` of this shape.
    pub(super) fn fits_shape(&mut self, index: Value, shape: Value) -> Flow {
        let (index, shape) = (self.spill(index)?, self.spill(shape)?);
        let Kind::Array(_, axes) = shape.place.ty.kind else { unreachable!("a shape") };
        let on_axis = |lvalue: &Lvalue, axis| {
            let is_tuple = lvalue.place.ty.record().is_some();
            let part = if is_tuple { Proj::Field(axis) } else { Proj::Index(Operand::index(axis)) };
            Value::At(lvalue.clone().project(part))
        };
        if index.place.ty.record().is_some_and(|record| record.origin != Origin::Tuple) {
            let len = self.read(on_axis(&shape, 0))?;
            return self.method(None, "fits", Value::At(index), vec![len]);
        }
        let mut fits = Operand::Const(Scalar::Bool, 1);
        for axis in 0..axes {
            let position = self.operand(on_axis(&index, axis))?;
            let len = self.operand(on_axis(&shape, axis))?;
            let inside = self.binary(BinaryOp::Lt, position, len);
            fits = self.binary(BinaryOp::BitAnd, fits, inside);
        }
        Ok(self.value(fits))
    }

    /// Row-major, with each axis checked on its own.
    fn flat_index(&mut self, array: Value, index: Value) -> Flow<Operand> {
        let shape = self.field(array, "shape")?;
        let (shape, index) = (self.spill(shape)?, self.spill(index)?);
        let Kind::Array(_, axes) = shape.place.ty.kind else { unreachable!("a shape") };
        let mut flat = Operand::index(0);
        for axis in 0..axes {
            let on_axis =
                |lvalue: &Lvalue| lvalue.clone().project(Proj::Index(Operand::index(axis)));
            // Like a length, the shape is no part of the data that the loop reads.
            self.touch(&shape, Use::Length);
            let len = self.compute(Scalar::U64, Rvalue::Load(on_axis(&shape).place));
            let position = match index.place.ty.record() {
                Some(_) => index.clone().project(Proj::Field(axis)),
                None => on_axis(&index),
            };
            let position = self.operand(Value::At(position))?;
            let inside = self.binary(BinaryOp::Lt, position, len);
            let message = format!(
                "index out of bounds: the len is {{}} but the index is {{}} on axis {axis}"
            );
            self.check(inside, &message, &[len, position]);
            let row = self.binary(BinaryOp::Mul, flat, len);
            flat = self.binary(BinaryOp::Add, row, position);
        }
        Ok(flat)
    }
}
