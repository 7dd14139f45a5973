//! What a launch borrows. The macro's `parallel/borrows.rs` says why.

use std::marker::PhantomData;
use std::ops::Deref;

use crate::data::shape::{Known, Offload, Shape};

/// A variable that is borrowed exclusively. Described to a launch, it is the `&mut` that it came from.
#[repr(transparent)]
pub struct Lent<T: ?Sized>(pub(super) *mut T);

impl<T: ?Sized> Clone for Lent<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Lent<T> {}

impl<T: ?Sized> Lent<T> {
    pub fn get(self) -> *mut T {
        self.0
    }
}

impl<T: ?Sized> Known for Lent<T> {
    type AsKnown = Self;
}

// SAFETY: it has the layout of a `&mut T`.
unsafe impl<T: Offload + ?Sized> Offload for Lent<T> {
    const __PLAIN: bool = false;
    fn __describe() -> Shape {
        <&mut T>::__describe()
    }
}

/// As methods, these reborrow a `&mut` variable and borrow any other.
pub trait Lend {
    #[inline(always)]
    fn __lend(&mut self) -> Lent<Self> {
        Lent(self)
    }

    #[inline(always)]
    fn __borrow(&mut self) -> &mut Self {
        self
    }
}

impl<T: ?Sized> Lend for T {}

/// The last use of some borrows.
#[inline(always)]
pub fn release<T>(_: Option<T>) {}

/// The address of a place that the loop may write, if it is the one that was lent. A type could
/// give one buffer by `Deref` and another by `DerefMut`.
///
/// # Safety
/// `place` can be read.
#[inline(always)]
#[track_caller]
pub unsafe fn agreed<T: ?Sized, P>(lent: Lent<T>, place: *const P, name: &str) -> *const P {
    let is_reborrow = typeid::of::<P>() == typeid::of::<&mut T>();
    // SAFETY: the place is readable, and is a `&mut T`, which is laid out as a `*mut T`.
    let target = is_reborrow.then(|| unsafe { place.cast::<*mut T>().read() }.addr());
    assert!(
        target.unwrap_or(place.addr()) == lent.0.addr(),
        "`{name}` is one place to read and another to write, by way of `Deref` and `DerefMut`; \
         name the fields that lead to each"
    );
    place
}

#[inline(always)]
#[track_caller]
pub fn require(holds: bool, message: &str) {
    assert!(holds, "{message}");
}

/// The type of a place whose field is taken. Inherent methods are found before [`AnyHolder`]'s, so
/// `__inner` strips a `&mut` or a `Box`, and `__owns_fields` is false for any other pointer.
pub struct Holder<T: ?Sized>(PhantomData<T>);

#[inline(always)]
pub fn holder<T: ?Sized>(_: *const T) -> Holder<T> {
    Holder(PhantomData)
}

impl<T: ?Sized> Holder<&mut T> {
    #[inline(always)]
    pub fn __inner(self) -> Holder<T> {
        Holder(PhantomData)
    }
}

impl<T: ?Sized> Holder<Box<T>> {
    #[inline(always)]
    pub fn __inner(self) -> Holder<T> {
        Holder(PhantomData)
    }
}

impl<T: Deref + ?Sized> Holder<T> {
    #[inline(always)]
    pub fn __owns_fields(self) -> bool {
        false
    }
}

pub trait AnyHolder: Sized {
    #[inline(always)]
    fn __inner(self) -> Self {
        self
    }

    #[inline(always)]
    fn __owns_fields(self) -> bool {
        true
    }
}

impl<T: ?Sized> AnyHolder for Holder<T> {}
