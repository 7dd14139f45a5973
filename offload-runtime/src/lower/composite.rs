//! Structs of numbers that the device library has operators for: vectors, matrices, complex numbers.
//!
//! Their names tell their shape and not their number type, so one function serves `Vec3` and `DVec3`.

use super::value::{Lvalue, Value};
use super::{Flow, Lowerer};
use crate::ir::*;

/// The library class that has the operators of a type.
pub fn family(ty: Ty) -> Option<&'static str> {
    match ty.record().filter(|record| record.origin == Origin::Library)?.name {
        "Vec2" | "Vec3" | "Vec4" | "Quat" => Some("Vector"),
        "Mat2" | "Mat3" | "Mat4" => Some("Matrix"),
        name @ ("Complex" | "SMatrix" | "Point") => Some(name),
        _ => None,
    }
}

/// The type of the numbers in a composite, or else the type itself.
pub fn number_in(ty: Ty) -> Ty {
    let Some(record) = family(ty).and(ty.record()) else { return ty };
    number_in(
        std::iter::successors(Some(record.fields[0].ty), |ty| ty.element())
            .last()
            .expect("not empty"),
    )
}

/// Whether the host keeps this type in one SIMD register. It then has its fields only through
/// `Deref`, and adds its products in another order.
fn is_packed(ty: Ty) -> bool {
    matches!(family(ty), Some("Vector" | "Matrix"))
        && ty.size == 16
        && number_in(ty) == Scalar::F32.into()
}

impl Lowerer {
    /// An operator with a composite on at least one side. `operands` has one value or two.
    pub(super) fn composite_operator(&mut self, name: &str, operands: Vec<Value>) -> Flow {
        let mut values = Vec::new();
        for operand in operands {
            let operand = self.peel(operand)?;
            values.push(self.read(operand)?);
        }
        let ty = values.iter().map(Value::ty).find(|ty| family(*ty).is_some());
        let ty = ty.unwrap_or(values[0].ty());
        let name = format!("operator_{}", name.to_lowercase());
        match self.classes(ty).iter().find_map(|class| self.library_function(class, &name)) {
            Some(function) => self.inline_library(function, values, None),
            None => self.refuse(format!("offloaded code does not have this operator for a `{ty}`")),
        }
    }

    /// The intrinsics on composites, or `None` if this is another.
    pub(super) fn composite_intrinsic(
        &mut self,
        name: &str,
        arguments: &[Value],
    ) -> Flow<Option<Value>> {
        let argument = |index: usize| arguments[index].clone();
        Ok(Some(match name {
            "is_packed" => Value::bool(is_packed(self.peel(argument(0))?.ty())),
            "first" => self.fields(argument(0))?.swap_remove(0),
            // `each(a, b, .., f)` calls `f` on their first fields, their second, and so on. A lone
            // number stands for every field.
            "each" => {
                let (f, inputs) = arguments.split_last().expect("a function");
                let inputs = inputs
                    .iter()
                    .map(|input| self.peel(input.clone()))
                    .collect::<Flow<Vec<_>>>()?;
                let record =
                    inputs.iter().find_map(|input| input.ty().record()).expect("a composite");
                let mut results = Vec::new();
                for (index, field) in record.fields.iter().enumerate() {
                    let mut parts = Vec::new();
                    for input in inputs.iter().cloned() {
                        let is_lone = input.ty().scalar().is_some();
                        parts.push(if is_lone { input } else { self.part(input, index)? });
                    }
                    results.push((field.name.as_str(), self.invoke(f.clone(), parts)?));
                }
                self.library_record(record.name, results)?
            }
            "fold" => {
                let mut fields = self.fields(argument(0))?.into_iter();
                let first = fields.next().expect("a composite has fields");
                fields
                    .try_fold(first, |total, field| self.invoke(argument(1), vec![total, field]))?
            }
            "reshape" => self.reshape(argument(0))?,
            _ => return self.matrix_intrinsic(name, arguments),
        }))
    }

    fn fields(&mut self, value: Value) -> Flow<Vec<Value>> {
        let value = self.peel(value)?;
        let count = value.ty().record().expect("a composite").fields.len();
        (0..count).map(|index| self.part(value.clone(), index)).collect()
    }

    /// The numbers of a value, in order and cast, as a value of the function's result type.
    pub(super) fn reshape(&mut self, value: Value) -> Flow {
        let value = self.peel(value)?;
        let (from, to) = (value.ty(), self.result_ty());
        let result = self.local(to, "", LocalKind::Temporary);
        let (mut sources, targets) =
            (numbers_of(self.spill(value)?), numbers_of(result.clone().into()));
        if family(to) == Some("Complex") && sources.len() == 1 {
            sources.push(self.spill(Value::Const(Scalar::U8, 0))?);
        }
        if sources.len() != targets.len() {
            return self.refuse(format!("offloaded code cannot turn a `{from}` into a `{to}`"));
        }
        for (source, target) in sources.into_iter().zip(targets) {
            let number = self.operand(Value::At(source))?;
            let number = self.cast(number, target.place.ty.scalar().expect("a number"));
            self.initialise(target.place, self.value(number))?;
        }
        Ok(result.into())
    }

    /// Refuses a write that the CPU would have to make through the `Deref` of a shared cell.
    pub(super) fn check_packed_write(&self, lvalue: &Lvalue) -> Flow<()> {
        let (Root::Capture(capture), None) = (lvalue.place.root, lvalue.borrowed_at) else {
            return Ok(());
        };
        let mut ty = self.kernel.captures[capture].ty;
        for step in lvalue.place.steps() {
            if is_packed(ty) {
                return self.refuse(format!(
                    "a `{ty}` has its fields through `Deref`, so borrow it before you write one: \
                     `let cell = &mut a[i]; cell.x = ..`"
                ));
            }
            ty = step.apply(ty);
        }
        Ok(())
    }
}

fn numbers_of(whole: Lvalue) -> Vec<Lvalue> {
    let parts: Vec<_> = match whole.place.ty.kind() {
        Kind::Array(_, len) => (0..*len).map(|index| Proj::Index(Operand::index(index))).collect(),
        Kind::Record(record) => (0..record.fields.len()).map(Proj::Field).collect(),
        _ => return vec![whole],
    };
    parts.into_iter().flat_map(|part| numbers_of(whole.clone().project(part))).collect()
}
