//! What is special about the types and operators that `foreign!` describes.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::LazyLock;

use parking_lot::Mutex;

use super::tree::{Callee, Expr, Probe, ProbeId};
use super::value::{Lvalue, Value};
use super::{Flow, Lowerer};
use crate::ir::*;

/// How the host gets at the fields of a described type.
#[derive(Clone, Copy, Default)]
pub struct Access {
    /// The CPU would borrow all of a value to write one field.
    pub is_behind_deref: bool,
    /// From a name that `Deref` gives to the position of that number among all in the value.
    pub coordinates: Option<fn(&str) -> Option<usize>>,
    /// The host's bytes are not described. This tells a user what to do in place of copying them.
    pub device_only: Option<&'static str>,
    /// The fields are a mirror's, and not the type's own.
    pub has_mirror: bool,
    /// `Deref` gives its first field.
    pub derefs: bool,
}

static ACCESS: LazyLock<Mutex<HashMap<TypeId, Access>>> = LazyLock::new(Mutex::default);

/// Called as a type is described, and so before any kernel holds it.
pub fn declare_access<T>(access: Access) {
    ACCESS.lock().insert(typeid::of::<T>(), access);
}

fn access(ty: Ty) -> Access {
    let Some(&Record { origin: Origin::User { id, .. }, .. }) = ty.record() else {
        return Access::default();
    };
    ACCESS.lock().get(&id).copied().unwrap_or_default()
}

pub fn is_device_only(ty: Ty) -> bool {
    access(ty).device_only.is_some()
}

pub(super) fn derefs_to_its_field(ty: Ty) -> bool {
    access(ty).derefs
}

/// Whether this field of a mirror takes part in no result, as the `_` that starts its name says.
pub fn is_padding(holder: Ty, field: &Field) -> bool {
    field.name.starts_with('_') && access(holder).has_mirror
}

impl Lowerer {
    pub(super) fn refuse_device_only_captures(&self) -> Flow<()> {
        for capture in &self.kernel.captures {
            if let Some(ty) = super::standard::find_within(capture.ty, &is_device_only) {
                let (name, remedy) = (&capture.name, access(ty).device_only.unwrap_or_default());
                return self.refuse(format!(
                    "`{name}` holds a `{ty}`, whose state cannot be copied; {remedy}"
                ));
            }
        }
        Ok(())
    }

    /// The number that the host reaches by this name, through `Deref`.
    pub(super) fn coordinate(&mut self, value: &Value, name: &str) -> Flow<Option<Value>> {
        let Some(position) = access(value.ty()).coordinates.and_then(|find| find(name)) else {
            return Ok(None);
        };
        Ok(numbers_of(self.spill(value.clone())?).into_iter().nth(position).map(Value::At))
    }

    /// Refuses a write that the CPU would have to make through the `Deref` of a shared cell.
    pub(super) fn check_write_behind_deref(&self, lvalue: &Lvalue) -> Flow<()> {
        let (Root::Capture(capture), None) = (lvalue.place.root, lvalue.borrowed_at) else {
            return Ok(());
        };
        let mut ty = self.kernel.captures[capture].ty;
        for step in lvalue.place.steps() {
            if access(ty).is_behind_deref {
                return self.refuse(format!(
                    "a `{ty}` has its fields through `Deref`, so borrow it before you write one: \
                     `let cell = &mut a[i]; cell.x = ..`"
                ));
            }
            ty = step.apply(ty);
        }
        Ok(())
    }

    /// The stand-in of an operator, if it takes values and so serves references to them too.
    pub(super) fn on_values(&self, probe: Option<ProbeId>) -> Flow<Option<Callee>> {
        match probe.map(|probe| self.probe(probe)).transpose()? {
            Some(Probe::OnValues(callee)) => Ok(Some(callee)),
            _ => Ok(None),
        }
    }

    /// The value of that stand-in's operand at a position.
    pub(super) fn operand_for(
        &mut self,
        callee: Callee,
        at: usize,
        operand: &'static Expr,
    ) -> Flow {
        let ty = self.parameter_ty(callee, at)?;
        let value = self.expr(operand, ty.filter(|_| operand.is_open_literal()))?;
        let value = self.peel(value)?;
        self.read(value)
    }

    /// Refuses a value because of its type. The second argument says why, after the type's name.
    pub(super) fn refuse_type(&mut self, arguments: &[Value]) -> Flow {
        let [value, Value::Text(why)] = arguments else { unreachable!("a value and a message") };
        let ty = self.peel(value.clone())?.ty();
        self.refuse(format!("`{ty}` {why}"))
    }

    /// `Some` of what a pointer leads to, if that has the function's result type.
    pub(super) fn downcast(&mut self, pointer: Value) -> Flow {
        let (target, wanted) = (self.peel(pointer)?, self.result_ty());
        let option = Ty::option(wanted.reference());
        if target.ty() != wanted {
            return Ok(Value::Variant(option, 0, Vec::new()));
        }
        Ok(Value::Variant(option, 1, vec![self.borrow(target, true)?]))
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
