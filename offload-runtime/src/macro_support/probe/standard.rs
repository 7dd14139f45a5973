//! Probes of the user's impls of the traits of `std`.

use std::marker::PhantomData;

use super::constant::clone_copies;
use super::{Deferred, Indexing, Overload, Slot, dead};
use crate::__rt::foreign::StandIn;
use crate::data::shape::{Known, Offload, Shape};
use crate::lower::standard::Impl;
use crate::lower::tree::{Callee, Probe, Source};

pub struct Find<T: ?Sized, Op, Right: ?Sized>(PhantomData<T>, PhantomData<Op>, PhantomData<Right>);

pub fn find<T: ?Sized, Op, Right: ?Sized>() -> Find<T, Op, Right> {
    Find(PhantomData, PhantomData, PhantomData)
}

/// Asks whether an impl exists. Method lookup takes the first trait that applies to a `&Find`, and
/// reaches `NotFound` only by adding another `&`.
pub mod lookup {
    use super::*;

    pub trait FoundOverload {
        fn overload(&self) -> Impl;
    }

    impl<T: Overload<Op, Right> + ?Sized, Op, Right: ?Sized> FoundOverload for Find<T, Op, Right> {
        fn overload(&self) -> Impl {
            Impl::Marked { code: T::__probe, overrides: T::__overrides }
        }
    }

    pub trait FoundStandIn<Tag> {
        fn stand_in(&self) -> Impl;
    }

    impl<T: StandIn<Tag, Op, T>, Op, Tag> FoundStandIn<Tag> for Find<T, Op, T> {
        fn stand_in(&self) -> Impl {
            Impl::Marked { code: T::__probe, overrides: Vec::new }
        }
    }

    pub trait FoundIndexing {
        fn indexing(&self) -> Option<Deferred>;
    }

    impl<T: Indexing<Op, P> + ?Sized, Op, P: ?Sized> FoundIndexing for Find<T, Op, P> {
        fn indexing(&self) -> Option<Deferred> {
            Some(T::__probe)
        }
    }

    pub trait FoundCopy {
        fn is_copy(&self) -> bool {
            true
        }

        fn copied(&self) -> Impl;
    }

    impl<T: Copy + Offload, Op> FoundCopy for Find<T, Op, T> {
        fn copied(&self) -> Impl {
            Impl::OfCopyType { copies: clone_copies::<T> }
        }
    }

    pub trait NotFound {
        fn overload(&self) -> Impl {
            Impl::Unknown
        }

        fn stand_in(&self) -> Impl {
            Impl::Unknown
        }

        fn indexing(&self) -> Option<Deferred> {
            None
        }

        fn is_copy(&self) -> bool {
            false
        }

        fn copied(&self) -> Impl {
            Impl::Unknown
        }
    }

    impl<T: ?Sized, Op, Right: ?Sized> NotFound for &Find<T, Op, Right> {}
}

pub fn indexer<F: Fn() -> Source + Copy>(index: F, index_mut: Option<Deferred>) -> Probe {
    let Probe::Callee(index) = super::operator(index) else { unreachable!("an operator's code") };
    Probe::Indexer(index, index_mut)
}

pub fn marked_or(probe: Probe, built_in: Callee) -> Callee {
    if let Probe::Callee(marked) = probe { marked } else { built_in }
}

/// Stands for the iterator that a `sum` or a `product` is given.
pub type AnyIterator<Item> = std::iter::Empty<Item>;

/// How `?` makes an error of this type.
#[diagnostic::on_unimplemented(
    message = "in offloaded code `?` cannot turn a `{Error}` into a `{Self}`",
    note = "add `#[offload]` to the `impl From`, or convert it with `map_err`"
)]
pub trait FromError<Error: ?Sized> {
    fn conversion() -> Probe;
}

impl<T: ?Sized> FromError<T> for T {
    fn conversion() -> Probe {
        Probe::Builtin
    }
}

/// An operand of `?` in code that returns a `Returned`.
pub trait Propagates<Returned> {
    fn probe() -> Probe {
        Probe::Builtin
    }
}

impl<T, U> Propagates<Option<U>> for Option<T> {}

impl<T, U, E: Known, F: Known<AsKnown: FromError<E::AsKnown>>> Propagates<Result<U, F>>
    for Result<T, E>
{
    fn probe() -> Probe {
        <F::AsKnown>::conversion()
    }
}

pub fn propagation<T: Propagates<Returned>, Returned>(_: Slot<T>, _: Slot<Returned>) -> Deferred {
    T::probe
}

pub fn value_in<T>(_: Slot<T>) -> T {
    dead()
}

impl<T: Offload, const N: usize> Overload<super::op::TryFrom, &[T]> for [T; N] {
    fn __probe() -> Probe {
        Probe::Builtin
    }
}

impl Known for str {
    type AsKnown = str;
}

// SAFETY: a `str` is its bytes, and offloaded code has no way to write them.
unsafe impl Offload for str {
    const __PLAIN: bool = false;

    fn __describe() -> Shape {
        <[u8]>::__describe()
    }

    unsafe fn __count(text: *const str) -> usize {
        (text as *const [u8]).len()
    }
}
