//! A loop's header over the rows of a matrix. They are consecutive, so each is a part of one slice.

use std::mem::offset_of;

use ndarray::iter::{AxisIter, Lanes};
use ndarray::{ArrayView1, ArrayViewMut1, Axis, Ix1};

use crate::__rt::{FieldInfo, Known, Sequence, Shape, Start};
use crate::Offload;
use crate::data::cells::Indexable;
use crate::ir::Origin;

const NOT_CONSECUTIVE: &str = "a parallel loop can only run over the rows of a matrix in row-major \
                               order; loop over an index, or copy it with `.as_standard_layout()`";

/// Rows that are only read.
pub struct Rows<'a, T> {
    cells: &'a [T],
    width: usize,
}

impl<T> Clone for Rows<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Rows<'_, T> {}

impl<T> Known for Rows<'_, T> {
    type AsKnown = Self;
}

// SAFETY: these are all its fields, and the offsets are rustc's.
unsafe impl<T: Offload> Offload for Rows<'_, T> {
    const __PLAIN: bool = false;

    fn __describe() -> Shape {
        let cells = FieldInfo::new::<&[T]>("cells", offset_of!(Self, cells), false);
        let width = FieldInfo::new::<usize>("width", offset_of!(Self, width), false);
        Shape::of_builtin::<Self>("Rows", Origin::Library, vec![cells, width])
    }
}

impl<'a, T> Start for Rows<'a, T> {
    type Item = ArrayView1<'a, T>;

    #[inline(always)]
    fn at(self, counter: usize) -> ArrayView1<'a, T> {
        self.cells[counter * self.width..counter * self.width + self.width].into()
    }
}

/// The views are all of one matrix.
fn joined<'a, T>(rows: impl ExactSizeIterator<Item = ArrayView1<'a, T>>) -> (Rows<'a, T>, usize) {
    let (count, mut rows) = (rows.len(), rows.peekable());
    let Some((first, width)) =
        rows.peek().map(|row| (row.as_ptr(), row.len())).filter(|row| row.1 > 0)
    else {
        return (Rows { cells: &[], width: 0 }, count);
    };
    let is_next = |(number, row): (usize, ArrayView1<T>)| {
        row.is_standard_layout() && row.as_ptr() == first.wrapping_add(number * width)
    };
    assert!(rows.enumerate().all(is_next), "{NOT_CONSECUTIVE}");
    // SAFETY: the rows, which are borrowed for `'a`, are exactly these cells, and a view's pointer is
    // derived from that to the whole matrix.
    (Rows { cells: unsafe { std::slice::from_raw_parts(first, count * width) }, width }, count)
}

#[diagnostic::do_not_recommend]
impl<'a, T> Sequence for Lanes<'a, T, Ix1> {
    type Start = Rows<'a, T>;

    fn parts(self) -> (Rows<'a, T>, usize) {
        joined(self.into_iter())
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T> Sequence for AxisIter<'a, T, Ix1> {
    type Start = Rows<'a, T>;

    fn parts(self) -> (Rows<'a, T>, usize) {
        joined(self)
    }
}

/// Rows that are written, which the body reaches by indexing the matrix.
pub enum RowsMut {}

impl RowsMut {
    pub const OUTER: Axis = Axis(0);

    /// How many there are, and their width.
    ///
    /// # Safety
    /// The pointer is to a live matrix.
    #[track_caller]
    pub unsafe fn measure<M: Indexable<2> + ?Sized>(matrix: *const M, axis: Axis) -> [usize; 2] {
        assert!(axis == Axis(0), "{NOT_CONSECUTIVE}");
        // SAFETY: the matrix is live, and only its shape is taken from the grid.
        unsafe { M::grid(matrix) }.shape()
    }

    #[inline(always)]
    pub fn row<T>(cells: &mut [T]) -> ArrayViewMut1<'_, T> {
        cells.into()
    }
}

offload_macros::device_library! {
    impl WrittenRows for RowsMut as RowsMut {
        fn row<T>(cells: &mut [T]) -> ArrayViewMut1<'_, T> { Array { cells: cells, shape: [cells.len()] } }
    }

    impl Rows {
        fn item_at(&self, counter: usize) { self.cells[counter * self.width..counter * self.width + self.width].view() }
    }
}
