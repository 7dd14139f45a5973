//! Indexing that does not panic.

use std::ops::{Bound, Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use super::View;
use crate::data::cells::Position;
use crate::data::shape::Offload;

/// An index that can be tested against a shape.
#[diagnostic::on_unimplemented(
    message = "a buffer of {N} dimensions cannot be indexed by `{Self}`"
)]
pub trait Lookup<T, const N: usize>: Position<T, N> {
    fn is_within(&self, shape: [usize; N]) -> bool;
}

impl<T, const N: usize> Lookup<T, N> for [usize; N] {
    #[inline]
    fn is_within(&self, shape: [usize; N]) -> bool {
        self.iter().zip(shape).all(|(&index, len)| index < len)
    }
}

macro_rules! tuples {
    ($($axes:literal $tuple:ty),*) => {$(
        impl<T> Lookup<T, $axes> for $tuple {
            #[inline]
            fn is_within(&self, shape: [usize; $axes]) -> bool {
                Lookup::<T, $axes>::is_within(&<[usize; $axes]>::from(*self), shape)
            }
        }
    )*};
}

tuples!(2(usize, usize), 3(usize, usize, usize), 4(usize, usize, usize, usize));

macro_rules! as_on_a_slice {
    ($($index:ty),*) => {$(
        impl<T> Lookup<T, 1> for $index {
            #[inline]
            fn is_within(&self, [len]: [usize; 1]) -> bool {
                [(); usize::MAX][..len].get(Clone::clone(self)).is_some()
            }
        }
    )*};
}

as_on_a_slice!(
    usize,
    Range<usize>,
    RangeInclusive<usize>,
    RangeFrom<usize>,
    RangeTo<usize>,
    RangeToInclusive<usize>,
    RangeFull,
    (Bound<usize>, Bound<usize>)
);

impl<'a, T: Offload, const N: usize> View<'a, T, N> {
    /// As indexing, but `None` if the index is out of bounds on any axis.
    ///
    /// ```
    /// let matrix = offload::Array::from_fn([2, 3], |[row, column]| 10 * row + column);
    /// assert_eq!((matrix.get([1, 2]), matrix.get([0, 3])), (Some(&12), None));
    /// ```
    #[inline]
    #[track_caller]
    pub fn get<I: Lookup<T, N>>(&self, index: I) -> Option<&'a I::Output> {
        if index.is_within(self.shape()) { Some(self.cell(index)) } else { None }
    }
}
