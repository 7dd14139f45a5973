//! The types behind the checks that a call and its sibling's call agree. See `README.md`.

#![allow(clippy::type_complexity, reason = "the types are the point")]

use std::marker::PhantomData;
use std::ops::Deref;

use super::{Call, Slot, dead};

/// Where lookup found a sibling: its kind of impl, its `Self` and the type of its `self`; and
/// whether its result is [`Spelled`] or [`Opaque`].
pub struct Found<Kind, Owner: ?Sized, This, Naming>(
    PhantomData<(Kind, This, Naming)>,
    PhantomData<Owner>,
);

pub enum Inherent {}
pub enum OfStdTrait {}
pub enum OfMarkedTrait<const IS_DEPRECATED: bool> {}

/// A type that derives `Offload`, and so may have inherent methods that are not marked.
pub trait UsersType {}

impl<T: UsersType + ?Sized> UsersType for &T {}
impl<T: UsersType + ?Sized> UsersType for &mut T {}

/// The code of a trait's method whose impl has looked for an unmarked inherent namesake. If it has
/// found one on a [`UsersType`], it refuses a launch.
pub trait RefusesItself<const IS_HIDDEN: bool> {}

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

pub(super) use cascade;

// After another error the types are unknown, and the first `choose` is taken. That one adds no error.
cascade!(Unhideable Hideable Unchecked);

pub fn origin_of<R, F, E, At>(_: Slot<Call<R, F, E, At>>) -> Unhideable<F, At> {
    dead()
}

/// The shadow reads the field of what `vouch` returns, and this one raises the lint `deprecated`.
pub struct RaisesDeprecated(#[deprecated] pub ());

impl<F, Owner: UsersType + ?Sized, This, N> Hideable<F, Found<OfStdTrait, Owner, This, N>> {
    #[deprecated(since = "TBD")]
    pub fn vouch(&self) -> RaisesDeprecated {
        dead()
    }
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

    /// Uses the import, and raises both lints.
    pub trait VouchesForAll {
        #[deprecated(since = "TBD")]
        fn vouch(&self) -> RaisesDeprecated {
            dead()
        }
    }

    /// Leaves `deprecated_in_future` to the real call.
    pub trait LeavesTheTag {
        fn vouch(&self) -> RaisesDeprecated {
            dead()
        }
    }

    /// Leaves `deprecated` to the real call.
    pub trait LeavesTheDeprecation {
        #[deprecated(since = "TBD")]
        fn vouch(&self) -> ((),) {
            dead()
        }
    }

    impl<F: RefusesItself<true>, Owner: UsersType, This, N, const IS_DEPRECATED: bool> VouchesForAll
        for Unhideable<F, Found<OfMarkedTrait<IS_DEPRECATED>, Owner, This, N>>
    {
    }

    impl<F, Owner: ?Sized, This, N> LeavesTheTag
        for Hideable<F, Found<OfMarkedTrait<false>, Owner, This, N>>
    {
    }

    impl<F, Owner: ?Sized, This, N> LeavesTheDeprecation
        for Hideable<F, Found<OfMarkedTrait<true>, Owner, This, N>>
    {
    }

    impl<F, At> VouchesForAll for Unchecked<F, At> {}
}
