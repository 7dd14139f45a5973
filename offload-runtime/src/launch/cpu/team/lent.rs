//! The buffers of a function, or of the outer body, whose cells a team loop assigns.
//!
//! Indexing a `Vec` or an `Array` borrows all of it, and loads its header each time. So the loop
//! borrows it once, as a slice or a view. Each task has a copy of that, and borrows only cells.

use std::ops::{Deref, DerefMut};

use crate::data::local::Settled;
use crate::data::shape::Offload;
use crate::{Array, ViewMut};

/// A method call finds the buffer behind a `&mut`, also where the variable is not `mut`.
pub trait Reborrow {
    #[inline(always)]
    fn __reborrow(&mut self) -> &mut Self {
        self
    }
}

impl<T: ?Sized> Reborrow for T {}

/// A built-in buffer, or a pointer to one.
pub trait Buffer {
    type Cells<'a>: Loans
    where
        Self: 'a;

    #[track_caller]
    fn cells(&mut self) -> Self::Cells<'_>;
}

macro_rules! sequences {
    ($([$($generics:tt)*] $sequence:ty => $cells:ty),*) => {$(
        impl<$($generics)*> Buffer for $sequence {
            type Cells<'a> = &'a mut $cells where Self: 'a;

            #[inline(always)]
            fn cells(&mut self) -> &mut $cells {
                self
            }
        }
    )*};
}

sequences!([T] [T] => [T], [T] Vec<T> => [T], [T, const LEN: usize] [T; LEN] => [T; LEN]);

macro_rules! arrays {
    ($($array:ty),*) => {$(
        impl<T: Offload, const N: usize> Buffer for $array {
            type Cells<'a> = ViewMut<'a, T, N> where Self: 'a;

            #[inline(always)]
            fn cells(&mut self) -> ViewMut<'_, T, N> {
                self.view_mut().into_host_view()
            }
        }
    )*};
}

arrays!(Array<T, N>, ViewMut<'_, T, N>);

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<B: Buffer + ?Sized> Buffer for $pointer {
            type Cells<'a> = B::Cells<'a> where Self: 'a;

            #[inline(always)]
            fn cells(&mut self) -> B::Cells<'_> {
                B::cells(self)
            }
        }
    )*};
}

pointers!(&mut B, Box<B>);

#[cfg(feature = "ndarray")]
impl<S: ndarray::DataMut, D: ndarray::Dimension> Buffer for ndarray::ArrayBase<S, D> {
    type Cells<'a>
        = ndarray::ArrayViewMut<'a, S::Elem, D>
    where
        Self: 'a;

    #[inline(always)]
    fn cells(&mut self) -> Self::Cells<'_> {
        self.view_mut()
    }
}

/// Method lookup tries its own `lent`, then that of [`LendWhole`].
pub struct Lender<'a, B: ?Sized>(pub &'a mut B);

impl<'a, B: Buffer + ?Sized> Lender<'a, B> {
    #[inline(always)]
    #[track_caller]
    pub fn lent(self) -> B::Cells<'a> {
        self.0.cells()
    }
}

pub trait LendWhole<'a, B: ?Sized> {
    fn lent(self) -> Whole<'a, B>;
}

impl<'a, B: ?Sized> LendWhole<'a, B> for Lender<'a, B> {
    #[inline(always)]
    fn lent(self) -> Whole<'a, B> {
        Whole(self.0)
    }
}

/// A container of the user's own, or of a generic type. Each of its cells is reached by a `&mut` to all.
pub struct Whole<'a, B: ?Sized>(&'a mut B);

impl<B: ?Sized> Deref for Whole<'_, B> {
    type Target = B;

    #[inline(always)]
    fn deref(&self) -> &B {
        self.0
    }
}

impl<B: ?Sized> DerefMut for Whole<'_, B> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut B {
        self.0
    }
}

/// What a loop has borrowed, as nested pairs.
pub trait Loans {
    /// Whether several threads may each have a copy.
    const MAY_SPREAD: bool = true;

    /// # Safety
    /// This is a task's own copy, and `settled` holds for every use of it.
    #[inline(always)]
    unsafe fn settle(&mut self, _settled: Settled) {}
}

impl Loans for () {}

impl<B: ?Sized> Loans for Whole<'_, B> {
    const MAY_SPREAD: bool = false;
}

impl<B: ?Sized> Loans for &mut B {}

#[cfg(feature = "ndarray")]
impl<T, D> Loans for ndarray::ArrayViewMut<'_, T, D> {}

impl<T: Offload, const N: usize> Loans for ViewMut<'_, T, N> {
    #[inline(always)]
    unsafe fn settle(&mut self, settled: Settled) {
        // SAFETY: as the caller promises.
        unsafe { self.mark(settled) }
    }
}

impl<A: Loans, B: Loans> Loans for (A, B) {
    const MAY_SPREAD: bool = A::MAY_SPREAD && B::MAY_SPREAD;

    #[inline(always)]
    unsafe fn settle(&mut self, settled: Settled) {
        // SAFETY: the caller's promise is about both.
        unsafe {
            self.0.settle(settled);
            self.1.settle(settled);
        }
    }
}
