//! Where a sibling alone would not lead to the function that the native code means.

use std::any::type_name;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::{Call, Deferred, DeviceFn, Marked, Reader, RefusesItself, Slot, conjure, dead};
use crate::data::shape::Offload;
use crate::lower::tree::{Probe, Source};

/// Why a call cannot be followed, if it cannot.
pub type Objection = Option<String>;

/// Each argument is an inherent method, which has no bytes, or else a byte that stands in for one.
pub const fn lacks_sibling<Method, Sibling>(_: &Method, _: &Sibling) -> bool {
    size_of::<Method>() == 0 && size_of::<Sibling>() != 0
}

/// The objection to a trait's method on a type that has an unmarked inherent namesake.
pub fn hidden_method<T: ?Sized>(name: &str) -> Objection {
    let ty = type_name::<T>();
    let is_users = ty.contains("::") && !ty.starts_with("core::") && !ty.starts_with("alloc::");
    is_users.then(|| {
        format!("method `{ty}::{name}` hides a trait's `{name}`, and is not marked; add `#[offload]` to it or rename it")
    })
}

pub struct MarkedUnless<const IS_HIDDEN: bool, Why, F>(Why, F);

impl<const IS_HIDDEN: bool, Why: Fn() -> Objection + Copy, F: Fn() -> Source + Copy> DeviceFn
    for MarkedUnless<IS_HIDDEN, Why, F>
{
    fn probe() -> Probe {
        IS_HIDDEN.then(conjure::<Why>()).flatten().map_or_else(Marked::<F>::probe, Probe::Refused)
    }
}

/// rustc infers `IS_HIDDEN` from the sibling's header.
pub fn marked_unless<const IS_HIDDEN: bool, R, E, At, Why, F: Fn() -> Source + Copy>(
    _: Why,
    _: F,
) -> Call<R, MarkedUnless<IS_HIDDEN, Why, F>, E, At> {
    dead()
}

impl<const IS_HIDDEN: bool, Why, F> RefusesItself<IS_HIDDEN> for MarkedUnless<IS_HIDDEN, Why, F> {}

/// A receiver, one step of autoderef early. The siblings of a float's inherent methods are here as
/// well, so they win over a user's trait as the methods themselves do.
pub struct ValueOf<T: ?Sized>(PhantomData<T>);

pub fn value_of<T: ?Sized>(_: &T) -> ValueOf<T> {
    dead()
}

impl<T: ?Sized> Deref for ValueOf<T> {
    type Target = T;

    fn deref(&self) -> &T {
        dead()
    }
}

impl<T: ?Sized> DerefMut for ValueOf<T> {
    fn deref_mut(&mut self) -> &mut T {
        dead()
    }
}

pub fn returning<R, F, E, At>(_: R, _: Call<(), F>) -> Call<R, F, E, At> {
    dead()
}

pub fn yields<Item, I: IntoIterator<Item = Item>>(iterator: I) -> I {
    iterator
}

/// Two functions have one type only if they are the same.
pub fn same<F>(_: F, function: F) -> F {
    function
}

/// A function of these arguments.
pub trait Takes<Arguments> {}

/// The sibling of the function `Native`.
pub trait SiblingOf<Native, Arguments> {
    type Code;
}

/// The sibling of an associated function.
pub trait AssociatedSibling<Arguments> {
    type Code;
    type Call;
}

macro_rules! arities {
    ($($first:ident $($rest:ident)*)?) => {
        impl<F: FnOnce($($first, $($rest),*)?) -> R, R, $($first, $($rest),*)?> Takes<($($first, $($rest,)*)?)> for F {}

        impl<F, Native, R, Code, $($first, $($rest),*)?> SiblingOf<Native, ($($first, $($rest,)*)?)> for F
        where
            F: FnOnce(Native, $($first, $($rest),*)?) -> Call<R, Code>,
        {
            type Code = Code;
        }

        impl<F, R, Code, Effect, At, $($first, $($rest),*)?> AssociatedSibling<($($first, $($rest,)*)?)> for F
        where
            F: FnOnce($($first, $($rest),*)?) -> Call<R, Code, Effect, At>,
        {
            type Code = Code;
            type Call = Call<R, Code, Effect, At>;
        }

        $(arities!($($rest)*);)?
    };
}

arities!(A0 A1 A2 A3 A4 A5 A6 A7);

/// What a name in lower case finds if it is not that of a marked function.
pub enum NotAFunction {}

impl NotAFunction {
    pub fn sibling<T>(_: T) -> Call<T, NotAFunction> {
        dead()
    }
}

pub trait Named<T> {
    fn meaning(value: fn() -> T) -> Probe;
}

impl<T, F: DeviceFn> Named<T> for F {
    fn meaning(_: fn() -> T) -> Probe {
        F::probe()
    }
}

impl<T: Offload> Named<T> for NotAFunction {
    fn meaning(value: fn() -> T) -> Probe {
        Reader::probe(|reader: &mut Reader<T>| reader.read(&value()))
    }
}

pub fn named<T, Get, S, Arguments>(_: Slot<(T, Get, S::Code)>, _: Get, _: S) -> T
where
    Get: Fn() -> T,
    S: SiblingOf<T, Arguments>,
{
    dead()
}

/// A function that is called. The sibling's bound on it ties the generics of the two.
pub fn tie<Native, S: SiblingOf<Native, Arguments>, Arguments>(_: Slot<S::Code>, _: Native, _: S) {}

pub fn function_or_constant<T, Get: Fn() -> T + Copy, Code: Named<T>>(
    _: Slot<(T, Get, Code)>,
) -> Deferred {
    || Code::meaning(|| conjure::<Get>()())
}

/// An associated function as a value. Its arguments tie the sibling's generics to its own.
pub fn associated<Native, S, Arguments>(
    _: Slot<S::Code>,
    _: Slot<S::Call>,
    _: Native,
    _: S,
) -> Native
where
    Native: Takes<Arguments>,
    S: AssociatedSibling<Arguments>,
{
    dead()
}

/// A marked trait's name stands for this macro too. Of an `impl` with siblings and one without, it
/// keeps the first. It also tells an impl the kind of each sibling.
#[doc(hidden)]
#[macro_export]
macro_rules! __trait_is_marked {
    ({ $($marked:tt)* } $unmarked:tt) => { $($marked)* };
    (kind of $($method:tt)*) => { $crate::__rt::OfMarkedTrait<false> };
}

/// The same, for a trait whose name is also that of a list of its deprecated methods.
#[doc(hidden)]
#[macro_export]
macro_rules! __trait_has_deprecations {
    ({ $($marked:tt)* } $unmarked:tt) => { $($marked)* };
    (kind of $method:literal in $list:path) => {
        $crate::__rt::OfMarkedTrait<{ $crate::__rt::is_deprecated($list, $method) }>
    };
}

/// Each entry is a method, and whether the condition on its `#[deprecated]` holds.
pub const fn is_deprecated(list: &[(&str, bool)], method: &str) -> bool {
    let [(name, holds), rest @ ..] = list else { return false };
    *holds && are_equal(name.as_bytes(), method.as_bytes()) || is_deprecated(rest, method)
}

const fn are_equal(mut left: &[u8], mut right: &[u8]) -> bool {
    while let ([a, after_a @ ..], [b, after_b @ ..]) = (left, right)
        && *a == *b
    {
        (left, right) = (after_a, after_b);
    }
    left.is_empty() && right.is_empty()
}

#[doc(hidden)]
#[macro_export]
macro_rules! __trait_is_unmarked {
    ($marked:tt { $($unmarked:tt)* }) => { $($unmarked)* };
}

pub use {
    __trait_has_deprecations as trait_has_deprecations, __trait_is_marked as trait_is_marked,
    __trait_is_unmarked as trait_is_unmarked,
};

/// The macros that offloaded code may call, under the names by which a shadow compares them.
pub mod macros_of_std {
    pub use std::cfg;
    pub use std::{
        assert as only_the_assert_of_std_can_be_offloaded,
        assert_eq as only_the_assert_eq_of_std_can_be_offloaded,
        assert_ne as only_the_assert_ne_of_std_can_be_offloaded,
        cfg as only_the_cfg_of_std_can_be_offloaded,
        column as only_the_column_of_std_can_be_offloaded,
        debug_assert as only_the_debug_assert_of_std_can_be_offloaded,
        debug_assert_eq as only_the_debug_assert_eq_of_std_can_be_offloaded,
        debug_assert_ne as only_the_debug_assert_ne_of_std_can_be_offloaded,
        line as only_the_line_of_std_can_be_offloaded,
        matches as only_the_matches_of_std_can_be_offloaded,
        todo as only_the_todo_of_std_can_be_offloaded,
        unimplemented as only_the_unimplemented_of_std_can_be_offloaded,
        unreachable as only_the_unreachable_of_std_can_be_offloaded,
    };
}
