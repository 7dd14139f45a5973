//! Loop headers, as the host counts them and the CPU computes their items.

use std::ops::{Range, RangeFrom, RangeInclusive};

use super::{Section, SectionIndex};
use crate::data::cells::{Grid, Indexable, Position};
use crate::data::number::Int;
use crate::data::shape::{Known, Offload};
use crate::{Array, View, ViewMut};

/// A header that is not a chain of adaptors.
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot run over a `{Self}`",
    note = "write a range of integers or `x.iter()`, `x.iter_mut()` or `x.chunks(n)` in the header itself, with \
            any of `rev`, `step_by`, `skip`, `take`, `zip` and `enumerate`"
)]
pub trait Sequence {
    type Start: Start;

    /// What the items are computed from, and how many there are.
    fn parts(self) -> (Self::Start, usize);
}

pub trait Start: Copy {
    type Item;

    fn at(self, counter: usize) -> Self::Item;
}

impl<T: Int> Start for T {
    type Item = T;

    #[inline(always)]
    fn at(self, counter: usize) -> T {
        self.wrapping_add(T::from_usize(counter))
    }
}

impl<'a, T> Start for &'a [T] {
    type Item = &'a T;

    #[inline(always)]
    fn at(self, counter: usize) -> &'a T {
        &self[counter]
    }
}

impl<T: Copy, const N: usize> Start for [T; N] {
    type Item = T;

    #[inline(always)]
    fn at(self, counter: usize) -> T {
        self[counter]
    }
}

macro_rules! grids {
    ($($ty:ty),*) => {$(
        impl<'a, T: Offload, const N: usize> Start for $ty {
            type Item = &'a T;

            #[inline(always)]
            fn at(self, counter: usize) -> &'a T {
                &self.as_slice()[counter]
            }
        }

        impl<'a, T: Offload, const N: usize> Sequence for $ty {
            type Start = Self;

            fn parts(self) -> (Self, usize) {
                (self, self.len())
            }
        }
    )*};
}

grids!(&'a Array<T, N>, View<'a, T, N>);

impl<T: Copy, const N: usize> Sequence for [T; N] {
    type Start = Self;

    fn parts(self) -> (Self, usize) {
        (self, N)
    }
}

impl<T: Int> Sequence for Range<T> {
    type Start = T;

    #[inline]
    fn parts(self) -> (T, usize) {
        (self.start, self.end.max(self.start).abs_diff(self.start).to_usize())
    }
}

impl<T: Int> Sequence for RangeInclusive<T> {
    type Start = T;

    #[inline]
    fn parts(self) -> (T, usize) {
        let (start, count) = (*self.start()..*self.end()).parts();
        (start, if self.is_empty() { 0 } else { count.saturating_add(1) })
    }
}

impl<T: Int> Sequence for RangeFrom<T> {
    type Start = T;

    fn parts(self) -> (T, usize) {
        (self.start, usize::MAX)
    }
}

macro_rules! slices {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<'a, T, $($generics)*> Sequence for &'a $ty {
            type Start = &'a [T];

            fn parts(self) -> (&'a [T], usize) {
                (self, self.len())
            }
        }
    )*};
}

slices!([] [T], [] Vec<T>, [const N: usize] [T; N]);

/// A buffer that a team loop's header can read.
#[diagnostic::on_unimplemented(
    message = "a `team` loop cannot run over the items of a `{Self}`",
    note = "its header takes a slice, a Vec, an array, an `Array` or a view"
)]
pub trait AsCells {
    type Cell;

    fn as_cells(&self) -> &[Self::Cell];
}

macro_rules! as_cells {
    ($([$($generics:tt)*] $ty:ty => $cell:ty, |$this:ident| $cells:expr;)*) => {$(
        impl<$($generics)*> AsCells for $ty {
            type Cell = $cell;

            #[inline(always)]
            fn as_cells(&self) -> &[$cell] {
                let $this = self;
                $cells
            }
        }
    )*};
}

as_cells! {
    [T] [T] => T, |cells| cells;
    [T] Vec<T> => T, |cells| cells;
    [T, const N: usize] [T; N] => T, |cells| cells;
    [T: Offload, const N: usize] Array<T, N> => T, |array| array.as_slice();
    [T: Offload, const N: usize] View<'_, T, N> => T, |view| view.as_slice();
    [T: Offload, const N: usize] ViewMut<'_, T, N> => T, |view| view.as_slice();
    [B: AsCells + ?Sized] &B => B::Cell, |pointer| B::as_cells(pointer);
    [B: AsCells + ?Sized] &mut B => B::Cell, |pointer| B::as_cells(pointer);
    [B: AsCells + ?Sized] Box<B> => B::Cell, |pointer| B::as_cells(pointer);
}

/// A buffer that a header can run over.
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot run over the items of a `{Self}`",
    note = "its header takes a slice, a Vec, an array, an `Array` or a view"
)]
pub trait Elements {
    type Numbering: Numbering;
}

/// How to index a buffer by position in row-major order.
pub trait Numbering: Copy + Default {
    type Index<I>;

    fn index<I>(index: I) -> Self::Index<I>;
}

#[derive(Clone, Copy, Default, crate::Offload)]
pub struct AsWritten;

#[derive(Clone, Copy, Default, crate::Offload)]
pub struct Flattened;

impl Numbering for AsWritten {
    type Index<I> = I;

    #[inline(always)]
    fn index<I>(index: I) -> I {
        index
    }
}

impl Numbering for Flattened {
    type Index<I> = Flat<I>;

    #[inline(always)]
    fn index<I>(index: I) -> Flat<I> {
        Flat(index)
    }
}

macro_rules! elements {
    ($([$($generics:tt)*] $ty:ty => $numbering:ty),* $(,)?) => {$(
        impl<$($generics)*> Elements for $ty {
            type Numbering = $numbering;
        }
    )*};
}

elements! {
    [T] [T] => AsWritten,
    [T] Vec<T> => AsWritten,
    [T, const N: usize] [T; N] => AsWritten,
    [T, const N: usize] Array<T, N> => Flattened,
    [T, const N: usize] View<'_, T, N> => Flattened,
    [T, const N: usize] ViewMut<'_, T, N> => Flattened,
    [B: Elements + ?Sized] &B => B::Numbering,
    [B: Elements + ?Sized] &mut B => B::Numbering,
    [B: Elements + ?Sized] Box<B> => B::Numbering,
}

/// An index or a range into all the cells of a buffer of any number of dimensions.
pub struct Flat<I>(I);

impl<I> Known for Flat<I> {
    type AsKnown = Self;
}

impl<T, const N: usize, I: Position<T, 1>> Position<T, N> for Flat<I> {
    type Output = I::Output;

    #[inline(always)]
    fn locate(self, grid: Grid<T, N>) -> *mut I::Output {
        grid.flat().locate(self.0)
    }
}

impl<I: SectionIndex> SectionIndex for Flat<I> {
    type Checked = Flat<I::Checked>;

    #[inline(always)]
    fn check(self, section: Section, name: &str) -> Self::Checked {
        Flat(self.0.check(section, name))
    }
}

/// A buffer's length and numbering.
///
/// # Safety
/// The pointer is to a live buffer.
#[inline]
pub unsafe fn measure<B, const N: usize>(buffer: *const B) -> (usize, B::Numbering)
where
    B: Elements + Indexable<N> + ?Sized,
{
    // SAFETY: the buffer is live, and only its length is taken from the grid.
    (unsafe { B::grid(buffer) }.len(), Default::default())
}

pub enum Counter {}

impl Counter {
    #[inline(always)]
    pub fn sequence<S: Sequence>(sequence: S) -> (S::Start, usize) {
        sequence.parts()
    }

    #[inline(always)]
    pub fn cells<B: AsCells + ?Sized>(buffer: &B) -> &[B::Cell] {
        buffer.as_cells()
    }

    #[inline(always)]
    pub fn flat<K: Numbering, I>(_: K, index: I) -> K::Index<I> {
        K::index(index)
    }

    #[inline(always)]
    pub fn at<S: Start>(start: S, counter: usize) -> S::Item {
        start.at(counter)
    }

    #[track_caller]
    pub fn nonzero(argument: usize, method: &str) {
        assert!(argument != 0, "the argument of `{method}` must not be 0");
    }
}
