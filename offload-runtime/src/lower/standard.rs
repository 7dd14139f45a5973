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
    Default,
}

/// The provided methods that an impl overrides, each with its code if devices can run it.
pub type Overrides = Vec<(&'static str, Option<Probe>)>;

#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Impl {
    Derived,
    /// `code` is that of the required method, or `Builtin` for a `clone` that is `*self`.
    Marked {
        code: fn() -> Probe,
        overrides: fn() -> Overrides,
    },
    /// An unmarked `Clone` of a `Copy` type, and a test of whether it copies, as it should.
    OfCopyType {
        copies: fn() -> bool,
    },
    /// Written by hand and not marked, or not there at all.
    Unknown,
}

impl Impl {
    pub fn or(self, other: Impl) -> Impl {
        if let Impl::Unknown = self { other } else { self }
    }
}

/// A type's impls, and whether it is `Copy`.
type Declared = ([Impl; 6], bool);

static IMPLS: LazyLock<Mutex<HashMap<TypeId, Declared>>> = LazyLock::new(Mutex::default);

/// Called as a type is described, and so before any kernel holds it.
pub fn declare<T: ?Sized>(impls: [Impl; 6], is_copy: bool) {
    IMPLS.lock().insert(typeid::of::<T>(), (impls, is_copy));
}

/// The code of a closure from host code, or else the name of its type.
type Callable = Result<Callee, &'static str>;

static CALLABLES: LazyLock<Mutex<HashMap<TypeId, Callable>>> = LazyLock::new(Mutex::default);

pub fn declare_callable<T>(code: Callable) {
    CALLABLES.lock().insert(typeid::of::<T>(), code);
}

pub(super) fn callable(ty: Ty) -> Option<Callable> {
    let Origin::User { id, .. } = ty.record()?.origin else { return None };
    CALLABLES.lock().get(&id).copied()
}

fn declared(ty: Ty) -> Option<Declared> {
    let Origin::User { id, .. } = ty.record()?.origin else { return None };
    Some(IMPLS.lock()[&id])
}

/// The types of `std` behave as if derived.
pub(super) fn impl_of(ty: Ty, wanted: Trait) -> Impl {
    declared(ty).map_or(Impl::Derived, |(impls, _)| impls[wanted as usize])
}

pub(super) fn overrides_of(ty: Ty, wanted: Trait) -> Overrides {
    if let Impl::Marked { overrides, .. } = impl_of(ty, wanted) { overrides() } else { Vec::new() }
}

/// Whether `Default::default` makes this type by derives and the code of libraries alone.
pub fn has_derived_default(ty: Ty) -> bool {
    !ty.contains(&|part| {
        let has_skipped = part.record().is_some_and(|record| !record.skipped.is_empty());
        has_skipped || !matches!(impl_of(part, Trait::Default), Impl::Derived)
    })
}

/// The first type, in this one or behind its pointers, that passes the test.
pub(super) fn find_within(ty: Ty, test: &impl Fn(Ty) -> bool) -> Option<Ty> {
    let mut fields = ty.record().into_iter().flat_map(|record| &record.fields);
    let inner = ty.target().or(ty.element());
    test(ty)
        .then_some(ty)
        .or_else(|| inner.and_then(|inner| find_within(inner, test)))
        .or_else(|| fields.find_map(|field| find_within(field.ty, test)))
}

/// Whether a type is `Copy`, and yet its `clone` may do something else.
fn clones_unlike_copy(ty: Ty) -> bool {
    declared(ty).is_some_and(|(impls, is_copy)| match impls[Trait::Clone as usize] {
        Impl::Marked { code, .. } => is_copy && !matches!(code(), Probe::Builtin),
        Impl::OfCopyType { copies } => !copies(),
        Impl::Derived | Impl::Unknown => false,
    })
}

impl Lowerer {
    /// The code of a type's impl, or `None` if that goes field by field.
    pub(super) fn written_impl(&self, ty: Ty, wanted: Trait) -> Flow<Option<Callee>> {
        match impl_of(ty, wanted) {
            Impl::Derived => Ok(None),
            Impl::OfCopyType { copies } if copies() => Ok(None),
            Impl::Marked { code, .. } => match code() {
                Probe::Callee(callee) => Ok(Some(callee)),
                _ => Ok(None),
            },
            _ => self.refuse(format!(
                "offloaded code cannot follow `impl {wanted:?} for {ty}`; add `#[offload]` to it. If \
                 it is generic, the type itself must have the same bounds. If it is derived, use the \
                 derive of `std`"
            )),
        }
    }

    /// The code of a provided method, if the type's impl overrides it.
    pub(super) fn overridden(&self, ty: Ty, wanted: Trait, method: &str) -> Flow<Option<Callee>> {
        match overrides_of(ty, wanted).into_iter().find(|(name, _)| *name == method) {
            None => Ok(None),
            Some((_, Some(Probe::Callee(callee)))) => Ok(Some(callee)),
            Some(_) => self.refuse_override(ty, wanted, method),
        }
    }

    pub(super) fn refuse_override<T>(&self, ty: Ty, wanted: Trait, method: &str) -> Flow<T> {
        self.refuse(format!(
            "`impl {wanted:?} for {ty}` overrides `{method}`, which this may call and offloaded code \
             cannot follow here; remove the override, or write this out"
        ))
    }

    /// Refuses to pull from a user's iterator where `std` would go through one of its overrides.
    /// The device library calls one method from another where `std` does, but for those in `also`.
    fn check_pull(&self, ty: Ty) -> Flow<()> {
        let also = |method| match method {
            "for_each" => "fold",
            "min" | "min_by_key" => "min_by",
            "max" | "max_by_key" => "max_by",
            _ => method,
        };
        // `filter` and `filter_map` call these two, and by now they are a plain loop.
        let is_called = |name| {
            matches!(name, "find" | "find_map")
                || self.frame.within.iter().any(|&m| m == name || also(m) == name)
        };
        match overrides_of(ty, Trait::Iterator).into_iter().find(|(name, _)| is_called(name)) {
            Some((method, _)) => self.refuse_override(ty, Trait::Iterator, method),
            None => Ok(()),
        }
    }

    /// `std` is free to copy a `Copy` value where it would clone another.
    fn check_clones_as_copy(&self, ty: Ty) -> Flow<()> {
        let Some(ty) = find_within(ty, &clones_unlike_copy) else { return Ok(()) };
        self.refuse(format!(
            "`{ty}` is `Copy` and has a `clone` of its own, and `std` may use either here; derive \
             `Clone`, or call `clone` on the `{ty}` itself"
        ))
    }

    /// The CPU runs an unmarked `clone`.
    fn note_unmarked_clones(&mut self, ty: Ty) {
        let is_unmarked = |part| matches!(impl_of(part, Trait::Clone), Impl::OfCopyType { .. });
        self.kernel.calls_unseen_code |= find_within(ty, &is_unmarked).is_some();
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
                self.note_unmarked_clones(value.ty());
                self.clone_of(value)
            }
            "own_next" => {
                let ty = argument(0).ty().target().expect("`&mut self`");
                self.check_pull(ty)?;
                let next = self.written_impl(ty, Trait::Iterator)?.expect("it cannot be derived");
                self.call_with(next, arguments)
            }
            "clones_as_copy" => {
                self.note_unmarked_clones(argument(0).ty());
                self.check_clones_as_copy(argument(0).ty())?;
                Ok(Value::UNIT)
            }
            "ord_min" | "ord_max" | "ord_clamp" => {
                let method = name.trim_start_matches("ord_");
                if let Some(callee) = self.overridden(argument(0).ty(), Trait::Ord, method)? {
                    return self.call_with(callee, arguments);
                }
                let provided = self.library_record("Provided", Vec::new())?;
                self.method(None, method, provided, arguments)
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
            "is_wide" => Ok(Value::bool(argument(0).ty().size == 8)),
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
        let is_derived = |part| matches!(impl_of(part, Trait::Clone), Impl::Derived);
        if !is_derived(ty) || !ty.contains(&|part| !is_derived(part)) {
            return self.read(value);
        }
        if ty.contains(&clones_unlike_copy) {
            self.check_clones_as_copy(ty)?;
        }
        let lvalue = self.spill(value)?;
        let Some(record) = ty.record() else {
            return self.array_from_fn(ty, |this, index| {
                let element = this.select(lvalue.clone(), index, None);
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
