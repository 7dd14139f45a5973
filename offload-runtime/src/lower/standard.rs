//! The user's impls of the traits of `std` that the device library reaches through a value's type.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::LazyLock;

use parking_lot::Mutex;

use super::compare::Relation;
use super::tree::{Callee, Probe};
use super::value::Value;
use super::{Flow, Lowerer};
use crate::ir::*;

/// In the order in which the derive lists them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Trait {
    PartialEq,
    PartialOrd,
    Ord,
    Clone,
    Iterator,
}

#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Impl {
    Derived,
    Marked(fn() -> Probe),
    /// Written by hand and not marked, or not there at all.
    Unknown,
}

static IMPLS: LazyLock<Mutex<HashMap<TypeId, [Impl; 5]>>> = LazyLock::new(Mutex::default);

/// Called as a type is described, and so before any kernel holds it.
pub fn declare<T: ?Sized>(impls: [Impl; 5]) {
    IMPLS.lock().insert(typeid::of::<T>(), impls);
}

/// The types of `std` behave as if derived.
pub(super) fn impl_of(ty: Ty, wanted: Trait) -> Impl {
    let Some(Origin::User { id, .. }) = ty.record().map(|record| record.origin) else {
        return Impl::Derived;
    };
    IMPLS.lock()[&id][wanted as usize]
}

impl Lowerer {
    /// The code of a type's impl, or `None` if that goes field by field.
    pub(super) fn written_impl(&self, ty: Ty, wanted: Trait) -> Flow<Option<Callee>> {
        match impl_of(ty, wanted) {
            Impl::Derived => Ok(None),
            Impl::Marked(probe) => match probe() {
                Probe::Callee(callee) => Ok(Some(callee)),
                _ => unreachable!("a twin leads to its code"),
            },
            Impl::Unknown => self.refuse(format!(
                "offloaded code cannot follow `impl {wanted:?} for {ty}`; add `#[offload]` to it. If \
                 it is generic, the type itself must have the same bounds"
            )),
        }
    }

    /// The intrinsics that depend on a type's impls, and failing those the others.
    pub(super) fn standard_intrinsic(&mut self, name: &'static str, arguments: Vec<Value>) -> Flow {
        let argument = |index: usize| arguments[index].clone();
        match name {
            "clone" => {
                // The method is that of what the receiver points to, unless that is a slice.
                let mut value = self.deref(argument(0))?;
                if matches!(value.ty().kind, Kind::Ref(target) if !target.is_slice()) {
                    value = self.deref(value)?;
                }
                self.clone_of(value)
            }
            "own_next" => {
                let ty = argument(0).ty().target().expect("`&mut self`");
                let next = self.written_impl(ty, Trait::Iterator)?.expect("it cannot be derived");
                self.call_with(next, arguments)
            }
            "total_order" | "partial_order" => {
                let relation = if name == "total_order" { Trait::Ord } else { Trait::PartialOrd };
                let code = self.ordering(Relation::Of(relation), argument(0), argument(1))?;
                Ok(self.value(code))
            }
            "has_components" => {
                let is_compound = |record: &Record| {
                    let is_newtype =
                        matches!(&record.fields[..], [only] if only.ty.scalar().is_some());
                    matches!(record.origin, Origin::User { .. }) && !record.is_enum() && !is_newtype
                };
                Ok(Value::bool(self.peel(argument(0))?.ty().record().is_some_and(is_compound)))
            }
            "is_primitive" => Ok(Value::bool(self.peel(argument(0))?.ty().scalar().is_some())),
            "is_integer" => Ok(Value::bool(argument(0).ty().scalar().is_some_and(Scalar::is_int))),
            "is_sequence" => Ok(Value::bool(argument(0).ty().element().is_some())),
            _ => self.intrinsic(name, arguments),
        }
    }

    fn clone_of(&mut self, value: Value) -> Flow {
        let ty = value.ty();
        if ty.needs_drop() {
            return self.refuse(format!(
                "offloaded code has no heap and runs no `Drop`, so it cannot clone a `{ty}`; borrow it"
            ));
        }
        if let Some(clone) = self.written_impl(ty, Trait::Clone)? {
            let original = self.borrow(value, false)?;
            return self.call_with(clone, vec![original]);
        }
        if !ty.contains(&|part| !matches!(impl_of(part, Trait::Clone), Impl::Derived)) {
            return self.read(value);
        }
        let lvalue = self.spill(value)?;
        let Some(record) = ty.record() else {
            return self.array_from_fn(ty, |this, index| {
                let element = this.select(lvalue, index, None);
                this.clone_of(Value::At(element))
            });
        };
        let variants = (0..record.variants.len()).map(Some);
        self.join(Some(ty), |this, done| {
            for variant in variants.chain((!record.is_enum()).then_some(None)) {
                this.attempt(|this, other| {
                    variant
                        .map_or(Ok(()), |variant| this.require_variant(&lvalue, variant, other))?;
                    let part = |field| Value::At(lvalue.clone().project(Proj::Field(field)));
                    let parts = record.fields_of(variant).map(|field| this.clone_of(part(field)));
                    let parts = parts.collect::<Flow<_>>()?;
                    let clone = this.record(ty, variant, parts)?;
                    this.exit(done, clone)
                })?;
            }
            this.unreachable()
        })
    }
}
