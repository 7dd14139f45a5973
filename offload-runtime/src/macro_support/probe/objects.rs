//! What lets a shadow call the methods of a `dyn Trait`.

use std::marker::PhantomData;

use super::{Call, InLibrary, dead};
use crate::lower::objects::{CHANGES, READS};
use crate::lower::tree::Callee;

/// A trait's sibling cannot be called on an object, but method lookup would find it there before the
/// object's own. Its receiver is spelled `&<() as IfSized<Self>>::This`, which no object's matches.
pub trait IfSized<T> {
    type This;
}

impl<T> IfSized<T> for () {
    type This = T;
}

/// The `dyn` of a marked trait.
pub trait Object {}

/// The type of a `self` that points to an object.
pub struct OnObject<T>(PhantomData<T>);

pub fn object_method(name: &'static str, mutates: bool) -> Callee {
    Callee::Library { class: if mutates { CHANGES } else { READS }, name, result: None }
}

pub fn on_object<R, E, At, F: Fn() -> Callee + Copy>(_: F) -> Call<R, InLibrary<F>, E, At> {
    dead()
}

/// Makes the `dyn` of a marked trait a type of offloaded code, with or without `Send` and `Sync`.
#[doc(hidden)]
#[macro_export]
macro_rules! __object {
    ($trait:ident, $name:literal, $lifetime:lifetime, $siblings:tt) => {
        $crate::__object!(@one $trait, $name, $lifetime, $siblings);
        $crate::__object!(@one $trait, $name, $lifetime, $siblings Send);
        $crate::__object!(@one $trait, $name, $lifetime, $siblings Sync);
        $crate::__object!(@one $trait, $name, $lifetime, $siblings Send Sync);
    };
    (@one $trait:ident, $name:literal, $lifetime:lifetime, $siblings:tt $($auto:ident)*) => {
        impl dyn $trait $(+ ::core::marker::$auto)* + $lifetime $siblings

        impl $crate::__rt::Object for dyn $trait $(+ ::core::marker::$auto)* + $lifetime {}

        impl $crate::__rt::Known for dyn $trait $(+ ::core::marker::$auto)* + $lifetime {
            type AsKnown = Self;
        }

        // SAFETY: the shape describes none of the value. Its number leads to the shape of its type.
        unsafe impl $crate::__rt::Offload for dyn $trait $(+ ::core::marker::$auto)* + $lifetime {
            const __PLAIN: bool = false;
            const __INTERIOR: bool = true;
            const __FAR: bool = true;

            fn __describe() -> $crate::__rt::Shape {
                $crate::__rt::Shape::of_object::<dyn $trait>($name)
            }

            unsafe fn __count(object: *const Self) -> usize {
                // SAFETY: the caller passes a live object.
                $trait::__offload_concrete(unsafe { &*object }).number::<dyn $trait>()
            }
        }
    };
}

pub use __object as object;
