//! Views of a part of the first axis.

use std::ops::RangeBounds;

use super::{View, ViewMut};
use crate::data::cells::{Span, bounds};
use crate::data::shape::Offload;

impl<'a, T: Offload, const N: usize> View<'a, T, N> {
    /// A view of a part of the first axis: some elements of a vector, or some rows of a matrix. It
    /// is indexed from 0, and nothing moves.
    ///
    /// ```
    /// use offload::prelude::*;
    ///
    /// let matrix = Array::from_fn([4, 2], |[row, column]| 10 * row + column);
    /// let middle = matrix.slice(1..3);
    /// assert_eq!((middle.shape(), middle[[0, 1]]), ([2, 2], 11));
    /// ```
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[inline]
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> View<'a, T, N> {
        const { assert!(N > 0, "an array with no axis has no parts") };
        let (rows, mut part) = (bounds(range).within(self.grid.shape[0]), *self);
        let skipped = rows.start * self.grid.shape[1..].iter().product::<usize>();
        part.grid.shape[0] = rows.len();
        part.grid.data = self.grid.data.wrapping_add(skipped);
        if let Some(whole) = &mut part.whole {
            whole.before += skipped;
        }
        part
    }
}

impl<T: Offload, const N: usize> ViewMut<'_, T, N> {
    #[track_caller]
    pub(crate) fn into_part(self, range: impl RangeBounds<usize>) -> Self {
        let part = self.0.slice(range);
        self.map(|_| part)
    }
}
