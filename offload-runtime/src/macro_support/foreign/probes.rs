//! The namesakes of those functions of `__rt` that ask for `Offload`. These take described types too.

use std::ptr::from_ref;

use super::{Holds, Seen, StandIn};
use crate::__rt::{self, Deferred, Indexed, Indexing, Known, Lent, Overload, Reader};
use crate::__rt::{Shape, SharedByAllIterations, Slot};
use crate::data::foreign::{Directly, Through};

pub mod vetting {
    use std::marker::PhantomData;
    use std::ops::Deref;

    pub use crate::__rt::vetting::{Merged, Total};
    use crate::__rt::vetting::{UnfitCapture, UnfitScratch};
    use crate::__rt::{Lent, dead};

    macro_rules! vetting {
        ($($function:ident $wrapper:ident $unfit:ident: $pointer:ty;)*) => {$(
            pub struct $wrapper<T: ?Sized, Way>($pointer, PhantomData<Way>);

            #[allow(non_snake_case, reason = "it is called as its namesake, a struct, is made")]
            #[inline(always)]
            pub fn $function<T: ?Sized, Way>(pointer: $pointer) -> $wrapper<T, Way> {
                $wrapper(pointer, PhantomData)
            }

            impl<T: super::Seen<Way> + ?Sized, Way> $wrapper<T, Way> {
                #[inline(always)]
                pub fn vetted(self) -> ($pointer,) {
                    (self.0,)
                }
            }

            impl<T: ?Sized, Way> Deref for $wrapper<T, Way> {
                type Target = $unfit<T>;

                fn deref(&self) -> &$unfit<T> {
                    dead()
                }
            }
        )*};
    }

    vetting! {
        Capture CaptureSeen UnfitCapture: *const T;
        Scratch ScratchSeen UnfitScratch: Lent<T>;
    }
}

pub fn type_of<T: Seen<Way> + ?Sized, Way>((): ()) -> Deferred {
    __rt::type_of::<T::As, _>(())
}

pub fn type_in<T: Seen<Way> + ?Sized, Way>(_: Slot<T>) -> Deferred {
    type_of::<T, Way>(())
}

#[inline(always)]
pub fn seen<T: Seen<Way, As: Sized>, Way>(pointer: *const T) -> *const T::As {
    pointer.cast()
}

#[inline(always)]
pub fn seen_ref<T: Seen<Way, As: Sized>, Way>(value: &T) -> &T::As {
    // SAFETY: the two types have one layout.
    unsafe { &*seen(from_ref(value)) }
}

#[inline(always)]
pub fn shape<T: Seen<Way, As: Sized>, Way>(value: *const T) -> fn() -> &'static Shape {
    __rt::shape(seen(value))
}

// SAFETY: a `Lent` is a raw pointer.
unsafe impl<T: Holds<W> + ?Sized, W> Holds<Through<W>> for Lent<T> {
    type As = Lent<T::As>;
}

/// # Safety
/// The variable stays borrowed while the result is used.
#[inline(always)]
pub unsafe fn hold<T: Seen<Way, As: Sized>, Way>(
    original: *const T,
) -> SharedByAllIterations<T, T::As> {
    // SAFETY: it stays borrowed, and `T::As` describes it.
    unsafe { SharedByAllIterations::new(original) }
}

pub trait HoldForeign<T, As, Way> {
    /// # Safety
    /// As for [`hold`].
    unsafe fn hold(&self) -> SharedByAllIterations<T, As>;
}

impl<T: Holds<Way, As: Sized>, Way> HoldForeign<T, T::As, Way> for &Indexed<T> {
    #[inline(always)]
    unsafe fn hold(&self) -> SharedByAllIterations<T, T::As> {
        // SAFETY: it stays borrowed, and `T::As` describes it.
        unsafe { SharedByAllIterations::new(self.0) }
    }
}

/// # Safety
/// As for [`__rt::load`].
#[inline(always)]
pub unsafe fn load<T: Seen<Way, As: Sized>, Way>(cell: *mut T) -> T {
    // SAFETY: every access to the cell is atomic, and the two types have one layout.
    unsafe { same(__rt::load(cell.cast::<T::As>())) }
}

/// # Safety
/// As for [`__rt::load`].
#[inline(always)]
pub unsafe fn store<T: Seen<Way, As: Sized>, Way>(cell: *mut T, value: T) {
    // SAFETY: every access to the cell is atomic, and the two types have one layout.
    unsafe { __rt::store(cell.cast::<T::As>(), same(value)) }
}

/// # Safety
/// One of the types is seen as the other.
#[inline(always)]
unsafe fn same<From, To>(value: From) -> To {
    // SAFETY: the layouts are equal, and the original is not dropped.
    unsafe { std::mem::transmute_copy(&std::mem::ManuallyDrop::new(value)) }
}

pub struct ReaderOfAny<'a, T>(&'a mut Reader<T>);

pub fn reader<T>(reader: &mut Reader<T>) -> ReaderOfAny<'_, T> {
    ReaderOfAny(reader)
}

impl<T> ReaderOfAny<'_, T> {
    pub fn read<Way>(&mut self, value: &T)
    where
        T: Seen<Way, As: Sized>,
    {
        self.0.read_as(seen_ref(value), "");
    }

    pub fn call<F: FnOnce() -> T, Way>(&mut self, function: F)
    where
        T: Seen<Way, As: Sized>,
    {
        self.0.read_as(seen_ref(&function()), std::any::type_name::<F>());
    }
}

#[diagnostic::on_unimplemented(
    message = "offloaded code cannot use this operator on `{Self}` and `{Right}`",
    note = "add `#[offload]` to an `impl` of your own, or bound a generic type by `Real` or `Int`",
    note = "stand in for that of another crate in `offload::foreign!`"
)]
pub trait Operates<Op, Right: ?Sized, Way> {
    const PROBE: Deferred;
}

#[diagnostic::on_unimplemented(
    message = "offloaded code cannot index a `{Self}` by `{Right}`",
    note = "add `#[offload]` to an `impl` of your own, or stand in for that of another crate in `offload::foreign!`"
)]
pub trait Indexes<Op, Right: ?Sized, Way> {
    const PROBE: Deferred;
}

macro_rules! ways {
    ($($trait:ident<$way:ty> [$($more:ident)?] = $probe:expr, where [$($bounds:tt)*];)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<Op, L: ?Sized, R: ?Sized, $($more)?> $trait<Op, R, $way> for L where $($bounds)* {
            const PROBE: Deferred = $probe;
        }
    )*};
}

// The last two are a user's marked impls between a type of their own and one that is described.
ways! {
    Indexes<Directly> [] = <L::AsKnown>::__probe, where [L: Known<AsKnown: Indexing<Op, R::AsKnown>>, R: Known];
    Indexes<Through<Tag>> [Tag] = L::__probe, where [L: StandIn<Tag, Op, R>];
    Operates<Directly> [] = <L::AsKnown>::__probe, where [L: Known<AsKnown: Overload<Op, R::AsKnown>>, R: Known];
    Operates<Through<Tag>> [Tag] = L::__probe, where [L: StandIn<Tag, Op, R>];
    Operates<(Directly, W)> [W] = L::__probe, where [R: Holds<W>, L: Overload<Op, R>];
    Operates<(Through<W>, Directly)> [W] = L::__probe, where [L: Holds<W> + Overload<Op, R>];
}

pub fn overload<Op, Left: Operates<Op, Right, Way> + ?Sized, Right: ?Sized, Way>(
    _: Op,
    _: Slot<Left>,
    _: Slot<Right>,
) -> Deferred {
    Left::PROBE
}

pub fn indexing<Op, Container: Indexes<Op, Position, Way> + ?Sized, Position, Way>(
    _: Op,
    _: Slot<Container>,
    _: Slot<Position>,
) -> Deferred {
    Container::PROBE
}
