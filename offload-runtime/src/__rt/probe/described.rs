//! The type that a constructor makes, where that may be another crate's which a user has described.

use std::any::type_name;
use std::marker::PhantomData;

use super::{DeviceFn, Slot, dead, ty};
use crate::data::shape::{Offload, Shape};
use crate::lower::tree::Probe;

pub struct Derived<T>(PhantomData<T>);

impl<T: Offload> DeviceFn for Derived<T> {
    fn probe() -> Probe {
        Probe::Type(ty::<T>())
    }
}

pub struct Described<T>(PhantomData<T>);

impl<T> DeviceFn for Described<T> {
    fn probe() -> Probe {
        let refusal = || {
            Probe::Refused(format!(
                "`{}` does not derive `Offload`. If a struct of yours describes it, let the loop \
                 capture that struct, or make the value among the fields of one",
                type_name::<T>()
            ))
        };
        Shape::described::<T>().map_or_else(refusal, |shape| Probe::Type(shape.ty))
    }
}

pub trait IfDerived<T> {
    fn __description(&self) -> Derived<T> {
        dead()
    }
}

impl<T: Offload> IfDerived<T> for Slot<T> {}

/// Method lookup reaches this one `&` later.
pub trait IfNotDerived<T> {
    fn __description(&self) -> Described<T> {
        dead()
    }
}

impl<T> IfNotDerived<T> for &Slot<T> {}

pub fn made<T, F>(_: Slot<F>, value: T, _: F) -> T {
    value
}
