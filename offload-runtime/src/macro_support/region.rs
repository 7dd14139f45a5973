//! What lets rustc check a data region's host code. Apart from views of parts, none of it ever runs.

use std::borrow::Cow;
use std::cell::{Ref, RefMut};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, RangeBounds};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::{Arc, LazyLock, MutexGuard, RwLockReadGuard, RwLockWriteGuard};

use super::{Elements, Flattened};
use crate::{Offload, ViewMut};

/// A borrow that lasts until this is dropped.
pub struct Kept<'a>(PhantomData<&'a ()>);

impl Drop for Kept<'_> {
    fn drop(&mut self) {}
}

pub fn keep<T: ?Sized>(_: &T) -> Kept<'_> {
    Kept(PhantomData)
}

/// As a method, this reborrows a `&mut` variable and borrows any other.
pub trait Keep {
    fn __keep(&mut self) -> Kept<'_> {
        Kept(PhantomData)
    }
}

impl<T: ?Sized> Keep for T {}

pub fn stop() -> ! {
    unreachable!("it stands under `if false`")
}

/// Stands for a value of a place's type that nothing else borrows. Two fields of it can be borrowed
/// at once, one of them mutably, unless a `Deref` leads to one.
pub struct Twin<T: ?Sized>(PhantomData<T>);

impl<T: ?Sized> Twin<T> {
    pub fn of(_: *const T) -> Self {
        Twin(PhantomData)
    }

    pub fn get<'a>(self) -> &'a mut T {
        stop()
    }
}

/// A pointer with no public fields, so that every field that it seems to have is its target's.
pub trait Fieldless: Deref {}

macro_rules! fieldless {
    ($([$($generics:tt)*] $ty:ty),*) => {$(impl<$($generics)*> Fieldless for $ty where Self: Deref {})*};
}

fieldless!(
    [T: ?Sized] &T, [T: ?Sized] &mut T, [T: ?Sized] Box<T>, [T: ?Sized] Rc<T>, [T: ?Sized] Arc<T>,
    [T: ?Sized] Ref<'_, T>, [T: ?Sized] RefMut<'_, T>, [T: ?Sized] ManuallyDrop<T>, [T] Pin<T>,
    [T: ?Sized] MutexGuard<'_, T>, [T: ?Sized] RwLockReadGuard<'_, T>,
    [T: ?Sized] RwLockWriteGuard<'_, T>, [T: ?Sized + ToOwned] Cow<'_, T>, [T, F] LazyLock<T, F>
);

// Method lookup takes these two where their bounds hold, and otherwise those of `AnyTwin`.

impl<T: Fieldless> Twin<T> {
    pub fn __peel(self) -> Twin<T::Target> {
        Twin(PhantomData)
    }
}

impl<T: Copy> Twin<T> {
    /// A `Copy` field owns no buffer. rustc checks no borrows after a call that never returns.
    pub fn __stop_if_copy(self) -> ! {
        stop()
    }
}

pub trait AnyTwin: Sized {
    fn __peel(self) -> Self {
        self
    }

    fn __stop_if_copy(self) {}
}

impl<T: ?Sized> AnyTwin for Twin<T> {}

/// Compiles if `slice` and `slice_mut` of a region's variable are this crate's methods.
pub fn has_parts<B: Elements<Numbering = Flattened> + ?Sized>(_: *const B) {}

#[track_caller]
pub fn part_mut<T: Offload, const N: usize>(
    view: ViewMut<'_, T, N>,
    range: impl RangeBounds<usize>,
) -> ViewMut<'_, T, N> {
    view.into_part(range)
}
