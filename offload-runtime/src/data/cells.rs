//! Raw, bounds-checked handles to the cells of a buffer. They never form a reference to all of it,
//! so threads can write cells of their own side by side.

use std::ops::{
    Bound, Index, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo,
    RangeToInclusive,
};
use std::ptr::slice_from_raw_parts_mut;

use super::local::Settled;

pub struct Grid<T, const N: usize> {
    pub(super) data: *mut T,
    pub(super) shape: [usize; N],
    /// A launch has proved that every index is in bounds. Where that is a constant, the checks fold away.
    is_proved: bool,
}

impl<T, const N: usize> Clone for Grid<T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Copy for Grid<T, N> {}

// SAFETY: it is an address and a shape. Whoever makes one answers for the accesses through it.
unsafe impl<T, const N: usize> Send for Grid<T, N> {}
// SAFETY: it is never changed, and threads reach cells only through raw pointers or as `Index` says.
unsafe impl<T, const N: usize> Sync for Grid<T, N> {}

impl<T, const N: usize> Grid<T, N> {
    #[inline(always)]
    pub(crate) fn new(data: *mut T, shape: [usize; N]) -> Self {
        Grid { data, shape, is_proved: false }
    }

    /// # Safety
    /// If the bounds are settled, the result is given no index that is out of them.
    #[inline(always)]
    pub(crate) unsafe fn with(self, settled: Settled) -> Self {
        Grid { is_proved: settled == Settled::Bounds, ..self }
    }

    /// The same buffer, by another pointer to its first cell.
    #[inline(always)]
    pub(crate) fn starting_at(self, data: *mut T) -> Self {
        Grid { data, ..self }
    }

    /// It is one test, as a branch on the index alone would outlive the check, and stop vectorising.
    #[inline(always)]
    fn refuses(self, index: usize, len: usize) -> bool {
        (index >= len) & !self.is_proved
    }

    /// The same cells in one row.
    #[inline(always)]
    pub(crate) fn flat(self) -> Grid<T, 1> {
        Grid { data: self.data, shape: [self.len()], is_proved: self.is_proved }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.shape.iter().product()
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn shape(self) -> [usize; N] {
        self.shape
    }

    #[inline(always)]
    pub fn all(self) -> *mut [T] {
        slice_from_raw_parts_mut(self.data, self.len())
    }

    #[inline(always)]
    #[track_caller]
    pub fn locate<I: Position<T, N>>(self, index: I) -> *mut I::Output {
        index.locate(self)
    }
}

/// For buffers that the loop only reads.
impl<T, const N: usize, I: Position<T, N>> Index<I> for Grid<T, N> {
    type Output = I::Output;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &I::Output {
        // SAFETY: the position is checked, and the maker of the grid vouches for its cells.
        unsafe { &*index.locate(*self) }
    }
}

/// An index into a buffer of `N` dimensions: `[usize; N]` or a tuple, or for one dimension a `usize` or a range.
#[diagnostic::on_unimplemented(
    message = "a buffer of {N} dimensions cannot be indexed by `{Self}`"
)]
pub trait Position<T, const N: usize> {
    type Output: ?Sized;

    #[track_caller]
    fn locate(self, grid: Grid<T, N>) -> *mut Self::Output;
}

#[cold]
#[track_caller]
fn out_of_bounds(len: usize, index: usize, axis: Option<usize>) -> ! {
    let axis = axis.map_or(String::new(), |axis| format!(" on axis {axis}"));
    panic!("index out of bounds: the len is {len} but the index is {index}{axis}")
}

#[cold]
#[track_caller]
fn outside_shape(index: &[usize], shape: &[usize]) -> ! {
    let axis = index.iter().zip(shape).take_while(|(index, len)| index < len).count();
    out_of_bounds(shape[axis], index[axis], Some(axis))
}

impl<T> Position<T, 1> for usize {
    type Output = T;

    #[inline(always)]
    fn locate(self, grid: Grid<T, 1>) -> *mut T {
        if grid.refuses(self, grid.shape[0]) {
            out_of_bounds(grid.shape[0], self, None);
        }
        // SAFETY: the check or the proof shows that it is within the buffer.
        unsafe { grid.data.add(self) }
    }
}

impl<T, const N: usize> Position<T, N> for [usize; N] {
    type Output = T;

    #[inline(always)]
    fn locate(self, grid: Grid<T, N>) -> *mut T {
        // The axes share one test, as a loop along a row would otherwise repeat those of the others.
        let (mut flat, mut is_inside, mut axis) = (0usize, true, 0);
        while axis < N {
            let (index, len) = (self[axis], grid.shape[axis]);
            if axis + 1 == N && grid.refuses(index, if is_inside { len } else { 0 }) {
                let (index, shape) = (self, grid.shape);
                outside_shape(&index, &shape);
            }
            is_inside &= index < len;
            flat = flat.wrapping_mul(len).wrapping_add(index);
            axis += 1;
        }
        // SAFETY: the checks or the proof show that it is within the buffer.
        unsafe { grid.data.add(flat) }
    }
}

macro_rules! tuples {
    ($($axes:literal $tuple:ty),*) => {$(
        impl<T> Position<T, $axes> for $tuple {
            type Output = T;

            #[inline(always)]
            fn locate(self, grid: Grid<T, $axes>) -> *mut T {
                <[usize; $axes]>::from(self).locate(grid)
            }
        }
    )*};
}

tuples!(2(usize, usize), 3(usize, usize, usize), 4(usize, usize, usize, usize));

/// Any of Rust's ranges of `usize`.
pub trait Span {
    /// Panics as slicing does.
    #[track_caller]
    fn within(self, len: usize) -> Range<usize>;
}

/// Any range, in the one form that the public methods use.
pub fn bounds(range: impl RangeBounds<usize>) -> impl Span {
    (range.start_bound().cloned(), range.end_bound().cloned())
}

macro_rules! spans {
    ($($range:ty => $start:expr),*) => {$(
        impl Span for $range {
            #[inline(always)]
            fn within(self, len: usize) -> Range<usize> {
                let start: fn(&Self) -> usize = $start;
                // Slicing units checks the range as Rust does, with its messages.
                let units = &[(); usize::MAX][..len];
                start(&self)..start(&self) + units[self].len()
            }
        }

        impl<T> Position<T, 1> for $range {
            type Output = [T];

            #[inline(always)]
            fn locate(self, grid: Grid<T, 1>) -> *mut [T] {
                let range = self.within(grid.shape[0]);
                slice_from_raw_parts_mut(grid.data.wrapping_add(range.start), range.len())
            }
        }
    )*};
}

spans!(
    Range<usize> => |range| range.start,
    RangeInclusive<usize> => |range| *range.start(),
    RangeFrom<usize> => |range| range.start,
    RangeTo<usize> => |_| 0,
    RangeToInclusive<usize> => |_| 0,
    RangeFull => |_| 0,
    (Bound<usize>, Bound<usize>) => |range| match range.0 {
        Bound::Included(start) => start,
        Bound::Excluded(before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    }
);

/// A buffer whose cells a loop can reach one by one.
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot write a `{Self}` by index",
    note = "index the Vec, slice, array or `Array` inside it, in the loop body",
    note = "in a data region, host code may call `len` and `view` only on those types"
)]
pub trait Indexable<const N: usize> {
    type Cell;

    /// It does not bring an `Array` up to date; the launch has.
    ///
    /// # Safety
    /// `this` is valid, and the grid is used only as the buffer's borrow allows.
    unsafe fn grid(this: *const Self) -> Grid<Self::Cell, N>;

    /// Whether the host's cells are current, as they are if the loop touches any.
    ///
    /// # Safety
    /// `this` is valid.
    #[inline(always)]
    unsafe fn is_current(_this: *const Self) -> bool {
        true
    }
}

impl<T> Indexable<1> for [T] {
    type Cell = T;

    #[inline(always)]
    unsafe fn grid(this: *const Self) -> Grid<T, 1> {
        Grid::new(this.cast_mut().cast(), [this.len()])
    }
}

impl<T, const LEN: usize> Indexable<1> for [T; LEN] {
    type Cell = T;

    #[inline(always)]
    unsafe fn grid(this: *const Self) -> Grid<T, 1> {
        Grid::new(this.cast_mut().cast(), [LEN])
    }
}

impl<T> Indexable<1> for Vec<T> {
    type Cell = T;

    #[inline(always)]
    unsafe fn grid(this: *const Self) -> Grid<T, 1> {
        // SAFETY: `this` points to a live `Vec`, and the borrow covers its header, not its cells.
        let vec = unsafe { &*this };
        Grid::new(vec.as_ptr().cast_mut(), [vec.len()])
    }
}

macro_rules! through {
    ($($pointer:ty),*) => {$(
        impl<B: Indexable<N> + ?Sized, const N: usize> Indexable<N> for $pointer {
            type Cell = B::Cell;

            #[inline(always)]
            unsafe fn grid(this: *const Self) -> Grid<B::Cell, N> {
                // SAFETY: it is laid out as a raw pointer, and reading it so reborrows nothing.
                unsafe { B::grid(this.cast::<*const B>().read()) }
            }

            #[inline(always)]
            unsafe fn is_current(this: *const Self) -> bool {
                // SAFETY: it is laid out as a raw pointer, which leads to a live buffer.
                unsafe { B::is_current(this.cast::<*const B>().read()) }
            }
        }
    )*};
}

through!(&B, &mut B, Box<B>);

/// The index of the cell at a row-major position.
pub fn unflatten(mut position: usize, shape: &[usize], index: &mut [usize]) {
    for (counter, len) in index.iter_mut().zip(shape).rev() {
        (*counter, position) = (position % len, position / len);
    }
}
