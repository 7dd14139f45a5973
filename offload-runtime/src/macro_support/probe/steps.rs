//! Lists the types that method lookup tries before it reaches a sibling. See `README.md`.

#![allow(clippy::type_complexity, reason = "the types are the point")]

use std::marker::PhantomData;
use std::ops::Deref;

use super::{Call, Found, OnObject, Slot, ValueOf, dead};

/// Lookup has followed the pointers `Passed` to a `T`, and looks for a `self` of type `This`.
///
/// It derefs as the `T` does. So a call of `earlier` stops where lookup stopped.
pub struct At<T: ?Sized, This, Passed>(PhantomData<(This, Passed)>, PhantomData<T>);

impl<T: Deref, This, Passed> Deref for At<T, This, Passed> {
    type Target = At<T::Target, This, (Passed, T)>;

    fn deref(&self) -> &Self::Target {
        dead()
    }
}

pub fn lookup_of<Receiver: ?Sized, R, F, E, Kind, Owner: ?Sized, This, N>(
    _: Slot<Receiver>,
    _: Slot<Call<R, F, E, Found<Kind, Owner, This, N>>>,
) -> Start<Receiver, This> {
    dead()
}

pub struct Start<T: ?Sized, This>(PhantomData<This>, PhantomData<T>);

impl<T: ?Sized, This> Deref for Start<T, This> {
    type Target = At<T, This, ()>;

    fn deref(&self) -> &Self::Target {
        dead()
    }
}

/// What rustc makes of `This` if there is no sibling. It has reported that, and one error is enough.
pub enum NoSibling {}

impl<T: ?Sized> Start<T, NoSibling> {
    pub fn earlier<'a, No>(self, _: No) -> ((No, No), <() as Pointers<'a, No>>::Tried) {
        dead()
    }
}

/// Each row is a type and a `self`; the last two types that lookup tries before that `self`, where
/// `No` is none; and the pointers before those.
macro_rules! stops {
    ($([$($generics:tt)*] $at:ty => $this:ty: $last:ty, $passed:ty;)*) => {$(
        impl<'a, P, $($generics)*> At<$at, $this, P> {
            pub fn earlier<No>(self, _: No) -> ($last, <$passed as Pointers<'a, No>>::Tried)
            where
                $passed: Pointers<'a, No, Count: CanBeChecked>,
            {
                dead()
            }
        }
    )*};
}

stops! {
    [T] T => T: (No, No), P;
    [T] T => ValueOf<T>: (No, No), P;
    [T] T => &'a T: (T, No), P;
    [T] T => &'a mut T: (T, &'a T), P;
    [T] T => OnObject<T>: (No, No), P;
    [T: ?Sized] T => OnObject<&'a T>: (No, No), P;
    [T: ?Sized] T => OnObject<&'a mut T>: (&'a T, No), P;
    [] str => &'a str: (No, No), P;
    [T] [T] => &'a [T]: (No, No), P;
    [T] [T] => &'a mut [T]: (&'a [T], No), P;
    [T, const N: usize] [T; N] => &'a [T]: (No, No), (P, [T; N]);
    [T, const N: usize] [T; N] => &'a mut [T]: (&'a [T], No), (P, [T; N]);
}

pub trait Pointers<'a, No> {
    /// For each of five pointers, the three types that lookup tries at it.
    type Tried;
    type Count;
}

pub enum Few {}
pub enum TooMany {}

#[diagnostic::on_unimplemented(
    message = "offloaded code cannot call a method through more than five pointers",
    label = "dereference the receiver first, as in `(**x).len()`"
)]
pub trait CanBeChecked {}

#[diagnostic::do_not_recommend]
impl CanBeChecked for Few {}

macro_rules! pointers {
    ($($passed:ty: $count:ty, [$($pointer:ident)*] [$($free:ident)*] $($more:ident)*;)*) => {$(
        impl<'a, No, $($pointer: 'a,)* $($more),*> Pointers<'a, No> for $passed {
            type Tried = ($($pointer, &'a $pointer, &'a mut $pointer,)* $($free, $free, $free,)*);
            type Count = $count;
        }
    )*};
}

pointers! {
    (): Few, [] [No No No No No];
    ((), A): Few, [A] [No No No No];
    (((), A), B): Few, [A B] [No No No];
    ((((), A), B), C): Few, [A B C] [No No];
    (((((), A), B), C), D): Few, [A B C D] [No];
    ((((((), A), B), C), D), E): Few, [A B C D E] [];
    ((((((P, A), B), C), D), E), F): TooMany, [] [No No No No No] P A B C D E F;
}
