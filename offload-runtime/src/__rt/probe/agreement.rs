//! The types behind the checks that a call and its sibling's call agree. See `README.md`.

#![allow(clippy::type_complexity, clippy::borrowed_box, reason = "the types are the point")]

use std::marker::PhantomData;
use std::ops::Deref;

use super::{Call, Slot, ValueOf, dead};

/// Where lookup found a sibling: its kind of impl, its `Self` and the type of its `self`; and
/// whether its result is [`Spelled`] or [`Opaque`].
pub struct Found<Kind, Owner: ?Sized, This, Naming>(
    PhantomData<(Kind, This, Naming)>,
    PhantomData<Owner>,
);

pub enum Inherent {}
pub enum OfStdTrait {}
pub enum OfMarkedTrait {}

/// A type that derives `Offload`, and so may have inherent methods that are not marked.
pub trait UsersType {}

impl<T: UsersType + ?Sized> UsersType for &T {}
impl<T: UsersType + ?Sized> UsersType for &mut T {}

/// The code of a trait's method that refuses a launch if a [`UsersType`] has an unmarked namesake.
pub trait ChecksItself {}

pub fn agreeing<R, F, E, At>(
    _: Slot<Call<R, F, E, At>>,
    _: Call<R, F, E, At>,
    (): (),
) -> Call<R, F, E> {
    dead()
}

pub fn agreeing_value<T>(_: Slot<T>, value: T, (): ()) -> T {
    value
}

pub enum Spelled {}

/// An `impl Trait`, which is another type in the sibling than in the function.
pub enum Opaque {}

#[diagnostic::on_unimplemented(
    message = "this call means an unmarked function, which hides the one that a device would run",
    note = "add `#[offload]` to it, or name the trait in the call"
)]
pub trait SameResult<Sibling, Real> {}

#[diagnostic::do_not_recommend]
impl<R> SameResult<R, R> for Spelled {}

impl<Sibling, Real> SameResult<Sibling, Real> for Opaque {}

/// Gives the real call the generic arguments that only its result decides.
pub fn same_result<R, F, E, Kind, Owner: ?Sized, This, N: SameResult<R, Real>, Real>(
    _: Slot<Call<R, F, E, Found<Kind, Owner, This, N>>>,
    _: Real,
) {
}

pub fn result_of<R, F, E, At>(_: Slot<Call<R, F, E, At>>) -> R {
    dead()
}

pub fn place_in<'a, T: ?Sized>(_: Slot<T>) -> &'a mut T {
    dead()
}

/// Structs of which each derefs to the next, so that a call takes the first method that applies.
macro_rules! cascade {
    ($last:ident) => {
        pub struct $last<A: ?Sized, B>(PhantomData<A>, PhantomData<B>);
    };
    ($first:ident $next:ident $($rest:ident)*) => {
        cascade!($first);
        cascade!($next $($rest)*);

        impl<A: ?Sized, B> Deref for $first<A, B> {
            type Target = $next<A, B>;

            fn deref(&self) -> &Self::Target {
                dead()
            }
        }
    };
}

// After another error the types are unknown, and the first `choose` is taken. That one adds no error.
cascade!(Unhideable Hideable Unchecked);

pub fn origin_of<R, F, E, At>(_: Slot<Call<R, F, E, At>>) -> Unhideable<F, At> {
    dead()
}

impl<F, Owner: UsersType + ?Sized, This, N> Hideable<F, Found<OfStdTrait, Owner, This, N>> {
    #[deprecated(since = "TBD")]
    pub fn vouch(&self) {}
}

impl<F, Owner: ?Sized, This, N> Unhideable<F, Found<Inherent, Owner, This, N>> {
    /// The receiver of the real call.
    pub fn choose<'a, T: ?Sized, Decoy>(&self, _: Slot<T>, _: Decoy) -> &'a mut Decoy {
        dead()
    }
}

impl<F, At> Unchecked<F, At> {
    pub fn choose<'a, T: ?Sized, Decoy>(&self, _: Slot<T>, _: Decoy) -> &'a mut T {
        dead()
    }
}

/// The traits of `std` that have siblings. A shadow imports them, and the import must be used.
pub mod traits_of_std {
    pub use std::prelude::rust_2021::{
        Clone as _, DoubleEndedIterator as _, ExactSizeIterator as _, From as _, Into as _,
        IntoIterator as _, Iterator as _, Ord as _, PartialEq as _, PartialOrd as _, TryFrom as _,
        TryInto as _,
    };

    use super::*;

    /// Uses the import, and raises the lint.
    pub trait VouchesForBoth {
        #[deprecated(since = "TBD")]
        fn vouch(&self) {}
    }

    /// Uses the import.
    pub trait VouchesForImport {
        fn vouch(&self) {}
    }

    impl<F: ChecksItself, Owner: UsersType, This, N> VouchesForBoth
        for Unhideable<F, Found<OfMarkedTrait, Owner, This, N>>
    {
    }

    impl<F, Owner: ?Sized, This, N> VouchesForImport
        for Hideable<F, Found<OfMarkedTrait, Owner, This, N>>
    {
    }

    impl<F, At> VouchesForBoth for Unchecked<F, At> {}
}

cascade!(Direct OneStep Through Further Elsewhere);

/// The way of method lookup from a receiver to the `self` of the sibling that it found.
pub fn lookup_of<Receiver: ?Sized, R, F, E, Kind, Owner: ?Sized, This, N>(
    _: Slot<Receiver>,
    _: Slot<Call<R, F, E, Found<Kind, Owner, This, N>>>,
) -> Direct<Receiver, This> {
    dead()
}

/// Each row is a receiver, a `self`, and the types that lookup tries before it. `No` is none.
macro_rules! steps {
    ($($level:ident [$($generics:tt)*] $receiver:ty => $this:ty: $earlier:ty;)*) => {$(
        impl<$($generics)*> $level<$receiver, $this> {
            #[allow(clippy::mut_from_ref)]
            pub fn earlier<No>(&self, _: No) -> $earlier {
                dead()
            }
        }
    )*};
}

steps! {
    Direct [T] T => T: (No, No, No);
    OneStep [T] T => ValueOf<T>: (No, No, No);
    OneStep ['a, T] T => &'a T: (T, No, No);
    OneStep ['a, T] T => &'a mut T: (T, &'a T, No);
    OneStep ['a, T] &'a T => T: (&'a T, &'a &'a T, No);
    OneStep ['a, T] &'a mut T => T: (&'a mut T, &'a &'a mut T, No);
    OneStep ['a, T] &'a mut T => &'a T: (&'a mut T, &'a &'a mut T, T);
    OneStep ['a, T] &'a &'a T => T: (&'a &'a T, &'a T, No);
    OneStep ['a, T] [T] => &'a mut [T]: (&'a [T], No, No);
    OneStep ['a, T] Box<T> => &'a T: (Box<T>, &'a Box<T>, T);
    OneStep ['a, T] Box<T> => &'a mut T: (&'a Box<T>, T, &'a T);
    Through [T, S] Vec<T> => S: (Vec<T>, &Vec<T>, &mut Vec<T>);
    Through ['a, T, S] &'a Vec<T> => S: (Vec<T>, &'a Vec<T>, &'a mut Vec<T>);
    Through ['a, T, S] &'a mut Vec<T> => S: (Vec<T>, &'a Vec<T>, &'a mut Vec<T>);
    Through [T, S, const N: usize] [T; N] => S: ([T; N], &[T; N], &mut [T; N]);
    Through ['a, T, S, const N: usize] &'a [T; N] => S: ([T; N], &'a [T; N], &'a mut [T; N]);
    Through ['a, T, S, const N: usize] &'a mut [T; N] => S: ([T; N], &'a [T; N], &'a mut [T; N]);
    Further ['a, T, S] &'a T => S: (&'a T, &'a &'a T, No);
    Further ['a, T: ?Sized, S] &'a mut T => S: (&'a mut T, No, No);
    Further [T: ?Sized, S] Box<T> => S: (Box<T>, No, No);
    Elsewhere [T: ?Sized, S] T => S: (No, No, No);
}
