//! Carries types, constants and callees out of a shadow, which is never run.
//!
//! A slot takes on a type by inference. Code is named by the type of a closure that captures
//! nothing but slots; such a closure has no bytes, so a value of it can be made from its type.

mod agreement;
mod constant;
mod namesakes;
mod objects;
mod receiver;
mod resolve;
mod search;
mod standard;
mod steps;

use std::any::type_name;
use std::marker::PhantomData;
use std::ops::{RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

pub use agreement::*;
pub use constant::*;
pub use namesakes::{is_no_namesake, search_on};
pub use objects::*;
pub use receiver::*;
pub use resolve::*;
pub use search::*;
pub use standard::*;
pub use steps::lookup_of;

use super::library::LIBRARY;
use crate::data::number::Operand;
use crate::data::shape::{Known, Offload, shape_of};
use crate::data::{Array, View, ViewMut};
use crate::ir::Ty;
use crate::launch::Body;
pub use crate::lower::standard::{Impl, Overrides, declare};
use crate::lower::tree::{Callee, Probe, Source};

pub struct Slot<T: ?Sized>(PhantomData<fn(&T) -> &T>);

impl<T: ?Sized> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Slot<T> {}

pub(super) type Deferred = fn() -> Probe;

fn conjure<F: Copy>() -> F {
    const {
        assert!(
            size_of::<F>() == 0,
            "offloaded code names a variable that a macro declared; list it in `map(to: ..)`"
        )
    };
    // SAFETY: `F` has no bytes to initialise. Every caller is given the type of a closure or a
    // function item, which is inhabited, and which captures only slots, and they have no invariant.
    unsafe { std::mem::zeroed() }
}

#[inline(always)]
pub fn slot<T: ?Sized>() -> Slot<T> {
    Slot(PhantomData)
}

pub fn dead() -> ! {
    unreachable!("a shadow is never run")
}

pub fn anything<T>() -> T {
    dead()
}

pub fn val<T>(_: Slot<T>, value: T) -> T {
    value
}

pub fn at<T: ?Sized>(_: Slot<T>, place: &T) -> &T {
    place
}

pub fn group<F: Fn() -> [Deferred; N] + Copy, const N: usize>(_: Slot<F>, _: F) {}

pub fn probes<F: Fn() -> [Deferred; N] + Copy, const N: usize>(
    _: Slot<F>,
) -> fn() -> Vec<Deferred> {
    || to_vec(&conjure::<F>()())
}

/// Not generic, so that it is compiled once and not for each length.
fn to_vec(probes: &[Deferred]) -> Vec<Deferred> {
    probes.to_vec()
}

pub fn source(
    file: &'static str,
    tree: &'static str,
    overflow_checks: bool,
    groups: &[fn() -> Vec<Deferred>],
) -> Source {
    Source { file, tree, overflow_checks, probes: groups.iter().map(|group| group()).collect() }
}

#[inline]
pub fn body<F: Fn() -> Source + Copy>(_: F) -> Body {
    Body { id: typeid::of::<F>(), source: || conjure::<F>()(), library: LIBRARY }
}

pub fn ty<T: Offload + ?Sized>() -> Ty {
    shape_of::<T>().ty
}

/// It is called as its namesake in `foreign::probes` is, which has rustc infer a second type.
pub fn type_of<T: Offload + ?Sized, Unit>(_: Unit) -> Deferred {
    || Probe::Type(ty::<T>())
}

pub fn type_in<T: Offload>(_: Slot<T>) -> Deferred {
    type_of::<T, _>(())
}

/// What a sibling returns: the function's result type, the way to its code, `Mutates` if it
/// takes `&mut self`, and for a method where it was [`Found`].
pub struct Call<R, F, Effect = (), At = ()>(PhantomData<(R, F, Effect, At)>);

/// The code of a function that is in an unmarked `impl`, or is the host's.
pub enum NotMarked {}

#[diagnostic::on_unimplemented(
    message = "offloaded code cannot call this function",
    label = "only the host can run it",
    note = "add `#[offload]` to its `impl`, or call it before or after the loop",
    note = "a function that holds directives, calls such a neighbour, is a constructor that allocates or is `#[offload(host)]` stays on the host"
)]
pub trait DeviceFn {
    fn probe() -> Probe;
}

pub trait Returns {
    type Result;
}

impl<R> Returns for fn() -> R {
    type Result = R;
}

pub type Never = <fn() -> ! as Returns>::Result;

pub fn call<R, F, E, At>(_: Slot<F>, _: Call<R, F, E, At>) -> R {
    dead()
}

pub fn callee<F: DeviceFn>(_: Slot<F>) -> Deferred {
    F::probe
}

pub struct Marked<F>(F);

impl<F: Fn() -> Source + Copy> DeviceFn for Marked<F> {
    fn probe() -> Probe {
        Probe::Callee(callee_of(conjure::<F>()))
    }
}

pub fn callee_of<F: Fn() -> Source + Copy>(_: F) -> Callee {
    Callee::User { id: typeid::of::<F>(), source: || conjure::<F>()() }
}

pub fn marked<R, E, At, F: Fn() -> Source + Copy>(_: F) -> Call<R, Marked<F>, E, At> {
    dead()
}

pub fn operator<F: Fn() -> Source + Copy>(_: F) -> Probe {
    Marked::<F>::probe()
}

pub struct InLibrary<F>(F);

impl<F: Fn() -> Callee + Copy> DeviceFn for InLibrary<F> {
    fn probe() -> Probe {
        Probe::Callee(conjure::<F>()())
    }
}

pub fn library<R, E, At, F: Fn() -> Callee + Copy>(_: F) -> Call<R, InLibrary<F>, E, At> {
    dead()
}

pub struct HostOnly<F>(F);

impl<F: Fn() -> &'static str + Copy> DeviceFn for HostOnly<F> {
    fn probe() -> Probe {
        Probe::Refused(format!(
            "`{}` is a host function, so offloaded code cannot call it",
            conjure::<F>()()
        ))
    }
}

pub fn host_only<R, E, At, F: Fn() -> &'static str + Copy>(_: F) -> Call<R, HostOnly<F>, E, At> {
    dead()
}

/// A call's sibling is found in the type namespace and its function in the value namespace, where
/// an unmarked function may hide the marked one. So the two names are compared.
fn same_function<Native>(marked: &str, probe: Probe) -> Probe {
    let native = type_name::<Native>();
    match native.strip_prefix(marked) {
        Some(generics) if generics.is_empty() || generics.starts_with('<') => probe,
        _ => Probe::Refused(format!(
            "function `{native}` hides `{marked}` here, and is not marked; add `#[offload]` to it"
        )),
    }
}

pub struct MarkedFunction<Holder, Native, F>(Holder, Native, F);

impl<Holder, Native, F: Fn() -> Source + Copy> DeviceFn for MarkedFunction<Holder, Native, F> {
    fn probe() -> Probe {
        same_function::<Native>(
            type_name::<Holder>().rsplit_once("<(").expect("a holder of `()`").0,
            Marked::<F>::probe(),
        )
    }
}

pub fn marked_function<R, Holder, Native, F: Fn() -> Source + Copy>(
    _: F,
) -> Call<R, MarkedFunction<Holder, Native, F>> {
    dead()
}

pub struct StdFunction<Native, Name, F>(Native, Name, F);

impl<Native, Name: Fn() -> &'static str + Copy, F: Fn() -> Callee + Copy> DeviceFn
    for StdFunction<Native, Name, F>
{
    fn probe() -> Probe {
        same_function::<Native>(
            conjure::<Name>()().split('<').next().unwrap_or_default(),
            InLibrary::<F>::probe(),
        )
    }
}

pub fn std_function<R, Native, Name, F>(_: Name, _: F) -> Call<R, StdFunction<Native, Name, F>>
where
    Name: Fn() -> &'static str + Copy,
    F: Fn() -> Callee + Copy,
{
    dead()
}

/// What a call finds where its function has no sibling, by number of arguments.
pub mod unmarked {
    use super::{Call, HostOnly, dead};

    #[diagnostic::on_unimplemented(
        message = "offloaded code cannot call `{Self}`",
        label = "this function is not marked",
        note = "add `#[offload]` to a function of your own; call any other before or after the loop",
        note = "a function that holds directives, calls such a neighbour or is `#[offload(host)]` runs only on the host"
    )]
    pub trait IsMarked {}

    macro_rules! arities {
        ([$($done:ident)*]) => {};
        ([$($done:ident)*] $name:ident $next:ident $($rest:ident)*) => {
            pub enum $name {}
            impl $name {
                #[allow(clippy::too_many_arguments)]
                pub fn sibling<F: IsMarked + FnOnce($($done),*) -> R, R, $($done),*>(_: F, $(_: $done),*) -> Call<R, HostOnly<fn() -> &'static str>> {
                    dead()
                }
            }
            arities!([$($done)* $next] $($rest)*);
        };
    }

    arities!([] Of0 A0 Of1 A1 Of2 A2 Of3 A3 Of4 A4 Of5 A5 Of6 A6 Of7 A7 Of8 A8 Of9 A9 Of10 A10 Of11 A11 Of12 A12 Of13 A13 Of14 A14 Of15 A15 Of16 A16);
}

/// Markers for operators.
pub mod op {
    macro_rules! markers {
        ($($name:ident)*) => { $(#[derive(Clone, Copy)] pub struct $name;)* };
    }

    markers!(Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not Index IndexMut Min Max Lt Gt);
    markers!(From Into TryFrom Sum Product PartialEq PartialOrd Ord Clone Iterator);
    markers!(AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign);
}

#[diagnostic::on_unimplemented(
    message = "offloaded code cannot use this operator or conversion on `{Self}` and `{Right}`",
    note = "add `#[offload]` to its `impl`, or bound a generic type by `Real` or `Int`"
)]
pub trait Overload<Op, Right: ?Sized> {
    fn __probe() -> Probe;

    fn __overrides() -> Overrides {
        Vec::new()
    }
}

#[diagnostic::do_not_recommend]
impl<Op, Left: Operand, Right: Operand> Overload<Op, Right> for Left {
    fn __probe() -> Probe {
        Probe::Builtin
    }
}

pub fn overload<Op, Left: Known + ?Sized, Right: Known + ?Sized>(
    _: Op,
    _: Slot<Left>,
    _: Slot<Right>,
) -> Deferred
where
    Left::AsKnown: Overload<Op, Right::AsKnown>,
{
    <Left::AsKnown>::__probe
}

#[diagnostic::on_unimplemented(
    message = "offloaded code cannot index a `{Self}` by `{Position}`",
    note = "add `#[offload]` to its `impl Index` and `impl IndexMut`"
)]
pub trait Indexing<Op, Position: ?Sized> {
    fn __probe() -> Probe {
        Probe::Builtin
    }
}

impl<Op, P, T> Indexing<Op, P> for [T] {}
impl<Op, P, T> Indexing<Op, P> for Vec<T> {}
impl<Op, P, T, const N: usize> Indexing<Op, P> for [T; N] {}
impl<Op, P, T, const N: usize> Indexing<Op, P> for Array<T, N> {}
impl<Op, P, T, const N: usize> Indexing<Op, P> for View<'_, T, N> {}
impl<Op, P, T, const N: usize> Indexing<Op, P> for ViewMut<'_, T, N> {}

macro_rules! through {
    ($($pointer:ty),*) => {$(
        impl<Op, P, T: Indexing<Op, P> + ?Sized> Indexing<Op, P> for $pointer {
            fn __probe() -> Probe {
                T::__probe()
            }
        }
    )*};
}

through!(&T, &mut T, Box<T>, std::sync::Arc<T>);

pub fn indexing<Op, Container: Known + ?Sized, Position: Known>(
    _: Op,
    _: Slot<Container>,
    _: Slot<Position>,
) -> Deferred
where
    Container::AsKnown: Indexing<Op, Position::AsKnown>,
{
    <Container::AsKnown>::__probe
}

macro_rules! known_ranges {
    ($($range:ident),*) => {$(
        impl<T> Known for $range<T> {
            type AsKnown = Self;
        }
    )*};
}

known_ranges!(RangeInclusive, RangeFrom, RangeTo, RangeToInclusive);

impl Known for RangeFull {
    type AsKnown = Self;
}
