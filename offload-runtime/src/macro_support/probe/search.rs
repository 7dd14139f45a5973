//! Finds out whether a method has a sibling before the shadow calls that. See `README.md`.

#![allow(clippy::type_complexity, reason = "the types are the point")]

use std::marker::PhantomData;
use std::ops::Deref;

use super::agreement::cascade;
use super::{Slot, ValueOf, dead};

/// What a beacon returns. A search that cannot tell ends so too, and leaves the matter to rustc.
#[derive(Clone, Copy)]
pub struct Present;

/// The search has tried every type that method lookup would.
#[derive(Clone, Copy)]
pub struct Absent;

// No beacon was found on an `A`. What is tried next depends on whether it is a pointer.
cascade!(Missing Pointer Pointee);

pub fn search<'a, T: ?Sized>(_: Slot<T>) -> &'a T {
    dead()
}

/// As the sibling of a float's method is looked for, on a [`ValueOf`] first.
pub fn search_value<'a, T: ?Sized>(_: Slot<T>) -> &'a ValueOf<T> {
    dead()
}

/// Each step returns the next receiver. `Decoy` has a beacon that returns what it was made from.
macro_rules! steps {
    ($([$($generics:tt)*] $state:ty { $($step:ident($verdict:ty) -> $next:ty;)* $(=> $last:ty)? })*) => {$(
        impl<'a, $($generics)*> $state {
            $(pub fn $step<Decoy>(&self, _: fn($verdict) -> Decoy) -> $next { dead() })*
            $(pub fn verdict(&self) -> $last { dead() })?
        }
    )*};
}

steps! {
    [] Present { exclusive(Self) -> &Decoy; inner(Self) -> &Decoy; => Present }
    [] Absent { exclusive(Self) -> &Decoy; inner(Self) -> &Decoy; => Absent }
    [T: ?Sized] Missing<&'a ValueOf<T>, ()> { inner(Absent) -> &'a T; }
    [T: ?Sized] Missing<&'a T, ()> { exclusive(Absent) -> &'a &'a mut T; }
    [T, const N: usize] Missing<&'a &'a mut [T; N], ()> { inner(Absent) -> &'a [T]; => Present }
    [T: Deref + ?Sized] Pointer<&'a &'a mut T, ()> { inner(Absent) -> &'a T::Target; => Present }
    [T: ?Sized] Pointee<&'a &'a mut T, ()> { inner(Absent) -> &Decoy; => Absent }
}

#[diagnostic::on_unimplemented(
    message = "offloaded code cannot call this method of `{Self}`",
    label = "only the host can run it",
    note = "for a method of your own, add `#[offload]` to its `impl`, and to its trait if it has one",
    note = "call any other before or after the loop; the manual lists the methods of `std` that a device has",
    note = "a method of `glam`, `nalgebra`, `ndarray`, `num-complex`, `num-traits` or `rand` needs the feature of that name on `offload-runtime`"
)]
pub trait HasMarkedMethod {}

#[diagnostic::on_unimplemented(
    message = "offloaded code cannot call this method of `{Self}`",
    label = "a device has no heap, so nothing there can grow or shrink",
    note = "push to an `Append`, or size the `Vec` first and write `out[i]`",
    note = "for a method of your own, add `#[offload]` to its `impl`, and to its trait if it has one"
)]
pub trait Growable {}

impl Present {
    /// The receiver of a call that shows whether there is a real method of the name.
    pub fn suspect<'a, T: ?Sized, Decoy>(self, _: Slot<T>, _: Decoy) -> &'a mut Decoy {
        dead()
    }

    /// The receiver of the sibling's call.
    pub fn receiver<'a, T: ?Sized>(self, _: Slot<T>) -> &'a T {
        dead()
    }

    pub fn collection<'a, T: ?Sized>(self, _: Slot<T>) -> &'a T {
        dead()
    }
}

// Once rustc has reported an error, it says nothing more about a type that it cannot infer.
impl Absent {
    pub fn suspect<'a, T: ?Sized, Decoy>(self, _: Slot<T>, _: Decoy) -> &'a mut T {
        dead()
    }

    pub fn receiver<'a, T: HasMarkedMethod + ?Sized, Unknown>(self, _: Slot<T>) -> &'a Unknown {
        dead()
    }

    pub fn collection<'a, T: Growable + ?Sized, Unknown>(self, _: Slot<T>) -> &'a Unknown {
        dead()
    }
}
