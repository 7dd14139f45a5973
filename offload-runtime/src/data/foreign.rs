//! Other crates' types that a user has described. The orphan rule keeps `Offload` from them, so each
//! is *seen as* a wrapper that has it. `macro_support/foreign/README.md` explains the tags.

#![allow(missing_docs, reason = "only `__rt` exports these")]

use std::marker::PhantomData;
use std::mem::offset_of;

use super::shape::*;
use crate::ir::{Origin, Ty};

/// [`Offload`], in a form that a user's crate may implement for any type: `Tag` is a type of its own.
///
/// # Safety
/// As for `Offload`.
pub unsafe trait Described<Tag> {
    const __PLAIN: bool;
    const __INTERIOR: bool;

    fn __describe() -> Shape;

    /// # Safety
    /// As for that of `Offload`.
    unsafe fn __copy_relaxed(_from: *const Self, _to: *mut Self) {
        unreachable!("lowering refuses other types under `independent`")
    }
}

#[repr(transparent)]
pub struct Foreign<T, Tag>(T, PhantomData<fn() -> Tag>);

impl<T: Clone, Tag> Clone for Foreign<T, Tag> {
    fn clone(&self) -> Self {
        Foreign(self.0.clone(), PhantomData)
    }
}

impl<T: Copy, Tag> Copy for Foreign<T, Tag> {}

impl<T, Tag> Known for Foreign<T, Tag> {
    type AsKnown = Self;
}

// SAFETY: it is laid out as the `T` that is described.
unsafe impl<T: Described<Tag>, Tag> Offload for Foreign<T, Tag> {
    const __PLAIN: bool = T::__PLAIN;
    const __INTERIOR: bool = T::__INTERIOR;

    fn __describe() -> Shape {
        T::__describe()
    }

    #[inline]
    unsafe fn __copy_relaxed(from: *const Self, to: *mut Self) {
        // SAFETY: both point to a `T`.
        unsafe { T::__copy_relaxed(from.cast(), to.cast()) }
    }
}

/// A type that offloaded code can use. rustc infers `Way`, as only one impl applies.
///
/// # Safety
/// `As` has the layout of this type, and describes it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in offloaded code",
    note = "add `#[derive(Offload)]` to a type of your own, or `T: Offload` to a generic one",
    note = "describe a struct of another crate in `offload::foreign!`"
)]
pub unsafe trait Seen<Way> {
    type As: Offload + ?Sized;
}

/// A type that is described, or is made of one, and so is not `Offload`.
///
/// # Safety
/// As for [`Seen`].
pub unsafe trait Holds<Way> {
    type As: Offload + ?Sized;
}

pub enum Directly {}
pub struct Through<Way>(Way);

macro_rules! seen {
    ($([$($generics:tt)*] $trait:ident<$way:ty> for $ty:ty = $seen:ty;)*) => {$(
        // SAFETY: the two types differ at most by a transparent wrapper, in an array, a slice or a
        // pointer, whose layout depends on that of its contents alone.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> $trait<$way> for $ty {
            type As = $seen;
        }
    )*};
}

seen! {
    [T: Offload + ?Sized] Seen<Directly> for T = T;
    [T: Holds<W> + ?Sized, W] Seen<Through<W>> for T = T::As;
    [T: Described<Tag>, Tag] Holds<(Tag,)> for T = Foreign<T, Tag>;
    ['a, T: Holds<W, As: 'a> + ?Sized, W] Holds<Through<W>> for &'a T = &'a T::As;
    ['a, T: Holds<W, As: 'a> + ?Sized, W] Holds<Through<W>> for &'a mut T = &'a mut T::As;
    [T: Holds<W> + ?Sized, W] Holds<Through<W>> for Box<T> = Box<T::As>;
    [T: Holds<W, As: Sized>, W] Holds<Through<W>> for [T] = [T::As];
    [T: Holds<W, As: Sized>, W, const N: usize] Holds<Through<W>> for [T; N] = [T::As; N];
}

// Rust does not promise that the following have one layout for a type and for its wrapper.

// SAFETY: the function reads a `Vec<T>`, whose elements are laid out as `T::As`.
unsafe impl<T: Holds<W, As: Sized>, W> Described<Through<W>> for Vec<T> {
    const __PLAIN: bool = false;
    const __INTERIOR: bool = false;

    fn __describe() -> Shape {
        Shape::pointer::<Self, [T::As]>(PointerKind::Owned, super::builtin::open_vec::<T>)
    }
}

// SAFETY: the two functions agree with the variants and the field of the device type.
unsafe impl<T: Holds<W, As: Sized>, W> Described<Through<W>> for Option<T> {
    const __PLAIN: bool = T::As::__PLAIN;
    const __INTERIOR: bool = T::As::__INTERIOR;

    fn __describe() -> Shape {
        // SAFETY: it is given the address of an `Option<T>`.
        let inspect: Inspect = |value, fields| match unsafe { &*value.cast::<Self>() } {
            Some(inner) => {
                fields[0] = std::ptr::from_ref(inner).cast();
                1
            }
            None => 0,
        };
        // SAFETY: it is given room for an `Option<T>`, and for `Some` the address of a `T`.
        let build: Build = |variant, fields, to| unsafe {
            let inner = (variant == 1).then(|| fields[0].cast::<T>().read_unaligned());
            to.cast::<Self>().write_unaligned(inner)
        };
        let inner = shape_of::<T::As>();
        Shape::converted::<Self>(
            Ty::option(inner.ty),
            Form::Enum { fields: vec![inner], inspect, build },
        )
    }
}

/// One impl for each position of the first part that is not `Offload`, so that only one applies.
macro_rules! tuples {
    ($([$($before:tt $Before:ident)*] $at:tt [$($after:tt $After:ident $Way:ident)*])*) => {$(
        // SAFETY: the offsets are rustc's, and each part is laid out as what it is seen as.
        unsafe impl<$($Before: Offload,)* T: Holds<W, As: Sized>, W, $($After: Seen<$Way, As: Sized>, $Way),*>
            Described<(W, $($Way,)*)> for ($($Before,)* T, $($After,)*)
        {
            const __PLAIN: bool = $($Before::__PLAIN &&)* T::As::__PLAIN $(&& $After::As::__PLAIN)*;
            const __INTERIOR: bool = $($Before::__INTERIOR ||)* T::As::__INTERIOR $(|| $After::As::__INTERIOR)*;

            fn __describe() -> Shape {
                let fields = vec![
                    $(FieldInfo::new::<$Before>(stringify!($before), offset_of!(Self, $before), false),)*
                    FieldInfo::new::<T::As>(stringify!($at), offset_of!(Self, $at), false),
                    $(FieldInfo::new::<$After::As>(stringify!($after), offset_of!(Self, $after), false),)*
                ];
                Shape::of_builtin::<Self>("tuple", Origin::Tuple, fields)
            }

            unsafe fn __copy_relaxed(from: *const Self, to: *mut Self) {
                // SAFETY: both point to such a tuple.
                unsafe {
                    $($Before::__copy_relaxed(&raw const (*from).$before, &raw mut (*to).$before);)*
                    T::As::__copy_relaxed((&raw const (*from).$at).cast(), (&raw mut (*to).$at).cast());
                    $($After::As::__copy_relaxed((&raw const (*from).$after).cast(), (&raw mut (*to).$after).cast());)*
                }
            }
        }
    )*};
}

tuples! {
    [] 0 [1 B X]
    [0 A] 1 []
    [] 0 [1 B X 2 C Y]
    [0 A] 1 [2 C Y]
    [0 A 1 B] 2 []
    [] 0 [1 B X 2 C Y 3 D Z]
    [0 A] 1 [2 C Y 3 D Z]
    [0 A 1 B] 2 [3 D Z]
    [0 A 1 B 2 C] 3 []
}
