//! What matrices of any size have, and vectors.

use std::ops::Neg;

use nalgebra::{SMatrix, SVector};

use super::{Columns, at, matrix};
use crate::__rt::functions::as_number;
use crate::data::number::{InStandIns, IsFloat, Number, Primitive};
use crate::{Int, foreign, offload};

/// Column by column.
#[offload]
fn fold<T: Primitive, A, const R: usize, const C: usize>(
    m: &SMatrix<T, R, C>,
    start: A,
    mut f: impl FnMut(A, T) -> A,
) -> A {
    (0..const { R * C }).fold(start, |total, k| f(total, at(m, k % R, k / R)))
}

/// In eight running sums, as far as those go evenly.
#[offload]
#[allow(clippy::needless_range_loop, reason = "the lane also picks the term")]
pub(super) fn add_column<T: Number>(mut total: T, len: usize, term: impl Fn(usize) -> T) -> T {
    let mut sums = [T::__ZERO; 8];
    for round in 0..len / 8 {
        for lane in 0..8 {
            sums[lane] += term(8 * round + lane);
        }
    }
    for lane in 0..4 {
        total += sums[lane] + sums[lane + 4];
    }
    (len / 8 * 8..len).fold(total, |total, r| total + term(r))
}

#[offload]
pub(super) fn dot<T: Number, const R: usize, const C: usize>(
    a: &SMatrix<T, R, C>,
    b: &SMatrix<T, R, C>,
) -> T {
    let term = |r, c| at(a, r, c) * at(b, r, c);
    if const { R == 2 && C == 1 } {
        return term(0, 0) + term(1, 0);
    }
    if const { R == 3 && C == 1 } {
        return term(0, 0) + term(1, 0) + term(2, 0);
    }
    if const { R == 4 && C == 1 } {
        return (term(0, 0) + term(2, 0)) + (term(1, 0) + term(3, 0));
    }
    (0..C).fold(T::__ZERO, |total, c| add_column(total, R, |r| term(r, c)))
}

/// The first number that no later one beats, and its position.
#[offload]
fn best<T: Primitive, const N: usize>(
    v: &SVector<T, N>,
    beats: impl Fn(T, T) -> bool,
) -> (usize, T) {
    let better =
        |best: (usize, T), r| if beats(at(v, r, 0), best.1) { (r, at(v, r, 0)) } else { best };
    (1..N).fold((0, at(v, 0, 0)), better)
}

foreign! {
    #![implement_offload]

    unsafe impl<T: Primitive, const R: usize, const C: usize> SMatrix<T, R, C> {
        fn repeat(value: T) -> Self { matrix(|_, _| value) }
        fn from_element(value: T) -> Self { matrix(|_, _| value) }
        fn from_fn<F: FnMut(usize, usize) -> T>(f: F) -> Self { matrix(f) }
        fn from_columns(columns: &[SVector<T, R>]) -> Self {
            assert!(columns.len() == C, "Invalid number of columns provided to build this matrix.");
            matrix(|r, c| at(&columns[c], r, 0))
        }
        fn from_rows(rows: &[SMatrix<T, 1, C>]) -> Self {
            assert!(rows.len() == R, "Invalid number of rows provided to build this matrix.");
            matrix(|r, c| at(&rows[r], 0, c))
        }
        fn from_row_slice(all: &[T]) -> Self {
            assert!(all.len() == R * C, "Matrix init. error: the slice did not contain the right number of elements.");
            matrix(|r, c| all[r * C + c])
        }
        fn from_column_slice(all: &[T]) -> Self {
            assert!(all.len() >= R * C, "Matrix init. from iterator: iterator not long enough.");
            matrix(|r, c| all[c * R + r])
        }

        fn from_iterator<I: IntoIterator<Item = T>>(numbers: I) -> Self {
            let mut numbers = numbers.into_iter();
            matrix(|_, _| numbers.next().expect("Matrix init. from iterator: iterator not long enough."))
        }

        fn nrows(&self) -> usize { R }
        fn ncols(&self) -> usize { C }
        fn shape(&self) -> (usize, usize) { (R, C) }
        fn len(&self) -> usize { const { R * C } }
        fn iter(&self) -> impl DoubleEndedIterator<Item = &T> + ExactSizeIterator + Clone { (0..const { R * C }).map(|k| &self[k]) }
        fn iter_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut T> + ExactSizeIterator { (0..const { R * C }).map(|k| &mut self[k]) }
        fn into_owned(self) -> Self { self }
        fn clone_owned(&self) -> Self { *self }
        fn transpose(&self) -> SMatrix<T, C, R> { matrix(|r, c| at(self, c, r)) }

        fn fill(&mut self, value: T) { *self = matrix(|_, _| value); }
        fn copy_from(&mut self, other: &Self) { *self = *other; }
        fn set_column(&mut self, c: usize, column: &SVector<T, R>) {
            assert!(c < C, "Matrix slicing out of bounds.");
            Columns::of_mut(self).data[c] = Columns::of(column).data[0];
        }
        fn set_row(&mut self, r: usize, row: &SMatrix<T, 1, C>) {
            assert!(r < R, "Matrix slicing out of bounds.");
            for c in 0..C { Columns::of_mut(self).data[c][r] = at(row, 0, c); }
        }

        fn map<U: Primitive, F: FnMut(T) -> U>(&self, mut f: F) -> SMatrix<U, R, C> { matrix(|r, c| f(at(self, r, c))) }
        fn zip_map<U: Primitive, V: Primitive, F: FnMut(T, U) -> V>(&self, other: &SMatrix<U, R, C>, mut f: F) -> SMatrix<V, R, C> {
            matrix(|r, c| f(at(self, r, c), at(other, r, c)))
        }
        fn apply<F: FnMut(&mut T)>(&mut self, f: F) { self.iter_mut().for_each(f) }
        fn fold<A, F: FnMut(A, T) -> A>(&self, start: A, f: F) -> A { fold(self, start, f) }
        fn inf(&self, other: &Self) -> Self { self.zip_map(other, |a, b| if a <= b { a } else { b }) }
        fn sup(&self, other: &Self) -> Self { self.zip_map(other, |a, b| if a >= b { a } else { b }) }
        fn min(&self) -> T { fold(self, at(self, 0, 0), |least, a| if least <= a { least } else { a }) }
        fn max(&self) -> T { fold(self, at(self, 0, 0), |most, a| if most >= a { most } else { a }) }
    }

    unsafe impl<T: Number, const R: usize, const C: usize> SMatrix<T, R, C> {
        fn zeros() -> Self { matrix(|_, _| T::__ZERO) }
        fn identity() -> Self { matrix(|r, c| if r == c { T::__ONE } else { T::__ZERO }) }
        fn component_mul(&self, other: &Self) -> Self { self.zip_map(other, |a, b| a * b) }
        fn component_div(&self, other: &Self) -> Self { self.zip_map(other, |a, b| a / b) }
        fn add_scalar(&self, term: T) -> Self { self.map(|a| a + term) }
        fn scale(&self, factor: T) -> Self { *self * factor }
        fn unscale(&self, divisor: T) -> Self { *self / divisor }
        fn scale_mut(&mut self, factor: T) { *self = *self * factor; }
        fn unscale_mut(&mut self, divisor: T) { *self = *self / divisor; }
        fn add_scalar_mut(&mut self, term: T) { *self = self.add_scalar(term); }
        fn component_mul_assign(&mut self, other: &Self) { *self = self.component_mul(other); }
        fn row_sum(&self) -> SMatrix<T, 1, C> { matrix(|_, c| self.column(c).sum()) }
        fn column_sum(&self) -> SVector<T, R> { matrix(|r, _| self.row(r).sum()) }
        fn sum(&self) -> T { fold(self, T::__ZERO, |total, a| total + a) }
        fn product(&self) -> T { fold(self, T::__ONE, |total, a| total * a) }
        fn dot(&self, other: &Self) -> T { dot(self, other) }
        fn tr_mul<const W: usize>(&self, other: &SMatrix<T, R, W>) -> SMatrix<T, C, W> { matrix(|r, c| self.column(r).dot(&other.column(c))) }
        fn cross(&self, other: &Self) -> Self {
            assert!(const { R * C == 3 }, "Vector cross product dimension mismatch");
            matrix(|r, c| {
                let (next, last) = ((r + c + 1) % 3, (r + c + 2) % 3);
                self[next] * other[last] - self[last] * other[next]
            })
        }
    }

    unsafe impl<T: Int, const R: usize, const C: usize> SMatrix<T, R, C> {
        fn abs(&self) -> Self { self.map(|a| if a < T::ZERO { T::ZERO - a } else { a }) }
        fn amax(&self) -> T { self.abs().max() }
        fn amin(&self) -> T { self.abs().min() }
    }

    unsafe impl<T: IsFloat, const R: usize, const C: usize> SMatrix<T, R, C> {
        fn abs(&self) -> Self { self.map(|a| a.abs()) }
        fn amax(&self) -> T { self.abs().max() }
        fn amin(&self) -> T { self.abs().min() }
        fn cast<U: IsFloat>(self) -> SMatrix<U, R, C> { self.map(|a| as_number::<T, U>(a)) }
        fn mean(&self) -> T { self.sum() / as_number::<usize, T>(R * C) }
        fn norm_squared(&self) -> T { (0..C).fold(T::ZERO, |total, c| { let column = self.column(c); total + column.dot(&column) }) }
        fn norm(&self) -> T { self.norm_squared().sqrt() }
        fn lp_norm(&self, p: i32) -> T { fold(self, T::ZERO, |total, a| total + a.abs().powi(p)).powf(as_number::<f64, T>(1.0 / p as f64)) }
        fn magnitude_squared(&self) -> T { self.norm_squared() }
        fn magnitude(&self) -> T { self.norm() }
        fn metric_distance(&self, other: &Self) -> T { (*self - *other).map(|gap| gap * gap).sum().sqrt() }
        fn normalize(&self) -> Self { *self / self.norm() }
        fn normalize_mut(&mut self) -> T { let norm = self.norm(); *self = *self / norm; norm }
        fn try_normalize(&self, least: T) -> Option<Self> { let norm = self.norm(); if norm <= least { None } else { Some(*self / norm) } }
        fn cap_magnitude(&self, most: T) -> Self { let norm = self.norm(); if norm > most { *self * (most / norm) } else { *self } }
        fn set_magnitude(&mut self, wanted: T) { *self = *self * (wanted / self.norm()); }
        fn angle(&self, other: &Self) -> T {
            let (a, b) = (self.norm(), other.norm());
            if a == T::ZERO || b == T::ZERO { T::ZERO } else { (self.dot(other) / (a * b)).clamp(-T::ONE, T::ONE).acos() }
        }
    }

    unsafe impl<T: Number + Neg<Output = T>> SVector<T, 3> {
        fn cross_matrix(&self) -> SMatrix<T, 3, 3> {
            matrix(|r, c| if r == c { T::__ZERO } else if c == (r + 1) % 3 { -at(self, 3 - r - c, 0) } else { at(self, 3 - r - c, 0) })
        }
    }

    unsafe impl<T: Number, const N: usize> SVector<T, N> {
        fn x() -> Self { matrix(|r, _| if r == 0 { T::__ONE } else { T::__ZERO }) }
        fn y() -> Self { matrix(|r, _| if r == 1 { T::__ONE } else { T::__ZERO }) }
        fn z() -> Self { matrix(|r, _| if r == 2 { T::__ONE } else { T::__ZERO }) }
        fn xy(&self) -> SVector<T, 2> { matrix(|r, _| at(self, r, 0)) }
        fn xz(&self) -> SVector<T, 2> { matrix(|r, _| at(self, 2 * r, 0)) }
        fn yz(&self) -> SVector<T, 2> { matrix(|r, _| at(self, r + 1, 0)) }
        fn xyz(&self) -> SVector<T, 3> { matrix(|r, _| at(self, r, 0)) }
        fn yx(&self) -> SVector<T, 2> { matrix(|r, _| at(self, 1 - r, 0)) }
        fn zyx(&self) -> SVector<T, 3> { matrix(|r, _| at(self, 2 - r, 0)) }
        fn argmax(&self) -> (usize, T) { best(self, |a, b| a > b) }
        fn argmin(&self) -> (usize, T) { best(self, |a, b| a < b) }
        fn imax(&self) -> usize { self.argmax().0 }
        fn imin(&self) -> usize { self.argmin().0 }
        fn perp(&self, other: &Self) -> T { at(self, 0, 0) * at(other, 1, 0) - at(self, 1, 0) * at(other, 0, 0) }
        fn axpy(&mut self, a: T, x: &Self, b: T) { *self = if b == T::__ZERO { *x * a } else { *x * a + *self * b }; }
        fn lerp(&self, end: &Self, along: T) -> Self { let mut mixed = *self; mixed.axpy(along, end, T::__ONE - along); mixed }
    }
}
