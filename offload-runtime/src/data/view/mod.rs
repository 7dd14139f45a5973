//! Borrowed arrays that leave their data where it is.

mod convert;
mod describe;
mod foreign;
mod get;
mod iterate;
mod methods;
mod read;
mod slice;
mod write;

use std::marker::PhantomData;
use std::ops::{Index, IndexMut, Range, RangeBounds};

pub use convert::{AsView, AsViewMut};
pub(super) use describe::describe_array;
pub use get::Lookup;
pub(super) use methods::host_methods;

use super::cells::{Grid, Position};
use super::local::Settled;
use super::marshal::Segment;
use super::plan::Run;
use super::residency::Residency;
use super::shape::{Extent, Offload, shape_of};

/// A shared borrow of an [`Array`](crate::Array), a data region's variable, a `Vec` or a slice.
///
/// A slice parameter is copied at every call; a view of data that is on the device is not. It is
/// indexed as an `Array` is.
///
/// ```
/// use offload::prelude::*;
///
/// #[offload]
/// fn add<T: Real>(x: View<T>, mut y: ViewMut<T>) {
///     #[offload(map(tofrom: y))]
///     for i in 0..y.len() {
///         y[i] += x[i];
///     }
/// }
///
/// let (plain, mut resident) = (vec![1.0, 2.0], Array::zeros(2));
/// add(plain.view(), resident.view_mut());
/// assert_eq!(resident.into_vec(), plain);
/// ```
pub struct View<'a, T, const N: usize = 1> {
    grid: Grid<T, N>,
    whole: Option<Whole<'a>>,
    borrow: PhantomData<&'a [T]>,
}

/// The array that a view is of, or of a part of, if that knows where it is current.
#[derive(Clone, Copy)]
struct Whole<'a> {
    residency: &'a Residency,
    /// How many of its elements come before the view's, and how many it has.
    before: usize,
    len: usize,
}

/// An exclusive borrow of an [`Array`](crate::Array), a data region's variable, a `Vec` or a slice.
///
/// See [`View`].
#[repr(transparent)]
pub struct ViewMut<'a, T, const N: usize = 1>(View<'a, T, N>, PhantomData<&'a mut [T]>);

impl<T, const N: usize> Clone for View<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Copy for View<'_, T, N> {}

impl<'a, T, const N: usize> View<'a, T, N> {
    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.grid.len()
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.grid.is_empty()
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> [usize; N] {
        self.grid.shape
    }

    /// Another view of the same data.
    #[inline]
    pub fn view(&self) -> View<'a, T, N> {
        *self
    }
}

impl<'a, T: Offload, const N: usize> View<'a, T, N> {
    /// # Safety
    /// The grid's cells are borrowed for `'a`. If there is a residency, they are all that it tracks,
    /// and are valid whenever it says so.
    #[inline]
    pub(crate) unsafe fn new(grid: Grid<T, N>, residency: Option<&'a Residency>) -> Self {
        const {
            assert!(
                T::__PLAIN,
                "an Array or a View holds plain data: no Vec, reference or skipped field"
            )
        };
        let whole = residency.map(|residency| Whole { residency, before: 0, len: grid.len() });
        View { grid, whole, borrow: PhantomData }
    }

    /// Leaves out the tests that a launch has made already.
    ///
    /// # Safety
    /// What is settled holds for every use of the result.
    #[inline(always)]
    pub(super) unsafe fn with(self, settled: Settled) -> Self {
        let whole = if settled == Settled::Nothing { self.whole } else { None };
        // SAFETY: the grid is used only through the result.
        View { grid: unsafe { self.grid.with(settled) }, whole, ..self }
    }

    /// # Safety
    /// The view's cells are all that the residency tracks.
    pub(crate) unsafe fn tracked_by(self, residency: &'a Residency) -> Self {
        let whole = Whole { residency, before: 0, len: self.len() };
        View { whole: self.whole.or(Some(whole)), ..self }
    }

    #[inline]
    fn residency(&self) -> Option<&'a Residency> {
        self.whole.map(|whole| whole.residency)
    }

    /// Where its elements lie among those that the residency tracks, in device bytes.
    fn device_bytes(&self) -> Range<usize> {
        let (before, size) = (self.whole.map_or(0, |whole| whole.before), shape_of::<T>().ty.size);
        before * size..(before + self.len()) * size
    }

    /// Whether it has only some of the cells that its residency tracks.
    fn is_part(&self) -> bool {
        self.whole.is_some_and(|whole| whole.len != self.len())
    }

    #[inline]
    pub(crate) fn run(&self) -> Run {
        let resident = self.whole.map(|Whole { residency, before, len }| {
            (residency.into(), Segment { data: self.grid.data.wrapping_sub(before).cast(), len })
        });
        let extent = Extent { data: self.grid.data.cast(), len: self.len(), resident };
        Run { extent, window: 0..self.len(), row: None }
    }
}

impl<'a, T: Offload, const N: usize> ViewMut<'a, T, N> {
    /// # Safety
    /// The view's cells are borrowed exclusively.
    #[inline]
    pub(crate) unsafe fn new(view: View<'a, T, N>) -> Self {
        ViewMut(view, PhantomData)
    }

    pub(crate) fn map(self, retrack: impl FnOnce(View<'a, T, N>) -> View<'a, T, N>) -> Self {
        ViewMut(retrack(self.0), PhantomData)
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> [usize; N] {
        self.0.shape()
    }

    /// A shared view of the same data.
    #[inline]
    pub fn view(&self) -> View<'_, T, N> {
        self.0
    }

    /// Lends the view for a shorter time.
    #[inline]
    pub fn view_mut(&mut self) -> ViewMut<'_, T, N> {
        ViewMut(self.0, PhantomData)
    }
}

impl<T: Offload, const N: usize> ViewMut<'_, T, N> {
    host_methods!();
}

impl<T: Offload, const N: usize, I: Position<T, N>> Index<I> for View<'_, T, N> {
    type Output = I::Output;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &I::Output {
        self.cell(index)
    }
}

impl<T: Offload, const N: usize, I: Position<T, N>> Index<I> for ViewMut<'_, T, N> {
    type Output = I::Output;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &I::Output {
        self.0.cell(index)
    }
}

impl<T: Offload, const N: usize, I: Position<T, N>> IndexMut<I> for ViewMut<'_, T, N> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        self.view_mut().into_cell(index)
    }
}

impl<T: Offload + std::fmt::Debug, const N: usize> std::fmt::Debug for View<'_, T, N> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.as_slice().fmt(f)
    }
}

impl<T: Offload + std::fmt::Debug, const N: usize> std::fmt::Debug for ViewMut<'_, T, N> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.as_slice().fmt(f)
    }
}
