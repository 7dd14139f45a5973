//! Borrowed arrays that leave their data where it is.

mod convert;
mod describe;
mod foreign;
mod iterate;
mod methods;
mod read;
mod write;

use std::marker::PhantomData;
use std::ops::{Index, IndexMut, RangeBounds};

pub use convert::{AsView, AsViewMut};
pub(super) use describe::describe_array;
pub(super) use methods::host_methods;

use super::cells::{Grid, Position};
use super::plan::Run;
use super::residency::Residency;
use super::shape::{Extent, Offload};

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
    residency: Option<&'a Residency>,
    borrow: PhantomData<&'a [T]>,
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
    pub fn view(&self) -> View<'a, T, N> {
        *self
    }
}

impl<'a, T: Offload, const N: usize> View<'a, T, N> {
    /// # Safety
    /// The grid's cells are borrowed for `'a`, and are valid whenever the residency says so.
    #[inline]
    pub(crate) unsafe fn new(grid: Grid<T, N>, residency: Option<&'a Residency>) -> Self {
        const {
            assert!(
                T::__PLAIN,
                "an Array or a View holds plain data: no Vec, reference or skipped field"
            )
        };
        View { grid, residency, borrow: PhantomData }
    }

    pub(crate) fn tracked_by(self, residency: &'a Residency) -> Self {
        View { residency: self.residency.or(Some(residency)), ..self }
    }

    pub(crate) fn run(&self) -> Run {
        let residency = self.residency.map_or(std::ptr::null(), std::ptr::from_ref);
        let extent = Extent { data: self.grid.data.cast(), len: self.len(), residency };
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

    #[inline]
    #[track_caller]
    fn index(&self, index: I) -> &I::Output {
        self.cell(index)
    }
}

impl<T: Offload, const N: usize, I: Position<T, N>> Index<I> for ViewMut<'_, T, N> {
    type Output = I::Output;

    #[inline]
    #[track_caller]
    fn index(&self, index: I) -> &I::Output {
        self.0.cell(index)
    }
}

impl<T: Offload, const N: usize, I: Position<T, N>> IndexMut<I> for ViewMut<'_, T, N> {
    #[inline]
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
