//! Operators, indexing, sums and conversions.

use std::ops::Neg;

use nalgebra::{Point, SMatrix, SVector};

use super::{Columns, at, matrix};
use crate::data::number::{Number, Primitive};
use crate::{foreign, offload};

#[offload]
pub fn product<T: Number, const R: usize, const K: usize, const C: usize>(
    a: &SMatrix<T, R, K>,
    b: &SMatrix<T, K, C>,
) -> SMatrix<T, R, C> {
    matrix(|r, c| {
        let mut total = at(a, r, 0) * at(b, 0, c);
        for k in 1..K {
            total += at(a, r, k) * at(b, k, c);
        }
        total
    })
}

/// The row and the column, if they are inside.
#[offload]
fn checked<const R: usize, const C: usize>(r: usize, c: usize) -> (usize, usize) {
    assert!(r < R && c < C, "Matrix index out of bounds.");
    (r, c)
}

foreign! {
    #![implement_offload]

    unsafe impl<T: Number + Neg<Output = T>, const R: usize, const C: usize> Neg for SMatrix<T, R, C> {
        fn neg(self) -> Self { matrix(|r, c| -at(&self, r, c)) }
    }
    unsafe impl<T: Number, const R: usize, const C: usize> Add for SMatrix<T, R, C> {
        fn add(self, other: Self) -> Self { matrix(|r, c| at(&self, r, c) + at(&other, r, c)) }
    }
    unsafe impl<T: Number, const R: usize, const C: usize> Sub for SMatrix<T, R, C> {
        fn sub(self, other: Self) -> Self { matrix(|r, c| at(&self, r, c) - at(&other, r, c)) }
    }
    unsafe impl<T: Number, const R: usize, const C: usize> Div<T> for SMatrix<T, R, C> {
        fn div(self, divisor: T) -> Self { matrix(|r, c| at(&self, r, c) / divisor) }
    }
    unsafe impl<T: Number, const R: usize, const C: usize> Mul<T> for SMatrix<T, R, C> {
        fn mul(self, factor: T) -> Self { matrix(|r, c| at(&self, r, c) * factor) }
    }
    unsafe impl<T: Number, const R: usize, const C: usize> Mul<SMatrix<T, R, C>> for T {
        fn mul(self, m: SMatrix<T, R, C>) -> SMatrix<T, R, C> { m * self }
    }
    unsafe impl<T: Number, const R: usize, const K: usize, const C: usize> Mul<SMatrix<T, K, C>> for SMatrix<T, R, K> {
        fn mul(self, other: SMatrix<T, K, C>) -> SMatrix<T, R, C> { product(&self, &other) }
    }
    unsafe impl<T: Number, const R: usize, const K: usize> Mul<Point<T, K>> for SMatrix<T, R, K> {
        fn mul(self, point: Point<T, K>) -> Point<T, R> { Point { coords: product(&self, &point.coords) } }
    }

    unsafe impl<T: Number, const R: usize, const C: usize> Sum for SMatrix<T, R, C> {
        fn sum<I: Iterator<Item = Self>>(terms: I) -> Self { terms.fold(matrix(|_, _| T::__ZERO), |a: Self, b| a + b) }
    }
    unsafe impl<'a, T: Number, const R: usize, const C: usize> Sum<&'a SMatrix<T, R, C>> for SMatrix<T, R, C> {
        fn sum<I: Iterator<Item = &'a Self>>(terms: I) -> Self { terms.fold(matrix(|_, _| T::__ZERO), |a: Self, b| a + *b) }
    }

    unsafe impl<T: Number + Neg<Output = T>, const N: usize> Neg for Point<T, N> { fn neg(self) -> Self { Point { coords: -self.coords } } }
    unsafe impl<T: Number, const N: usize> Add<SVector<T, N>> for Point<T, N> { fn add(self, v: SVector<T, N>) -> Self { Point { coords: self.coords + v } } }
    unsafe impl<T: Number, const N: usize> Sub<SVector<T, N>> for Point<T, N> { fn sub(self, v: SVector<T, N>) -> Self { Point { coords: self.coords - v } } }
    unsafe impl<T: Number, const N: usize> Sub for Point<T, N> { fn sub(self, other: Self) -> SVector<T, N> { self.coords - other.coords } }
    unsafe impl<T: Number, const N: usize> Div<T> for Point<T, N> { fn div(self, divisor: T) -> Self { Point { coords: self.coords / divisor } } }
    unsafe impl<T: Number, const N: usize> Mul<T> for Point<T, N> { fn mul(self, factor: T) -> Self { Point { coords: self.coords * factor } } }
    unsafe impl<T: Number, const N: usize> Mul<Point<T, N>> for T { fn mul(self, p: Point<T, N>) -> Point<T, N> { Point { coords: p.coords * self } } }

    unsafe impl<T: Primitive, const R: usize, const C: usize> Index<(usize, usize)> for SMatrix<T, R, C> {
        fn index(&self, (r, c): (usize, usize)) -> &T { let (r, c) = checked::<R, C>(r, c); &Columns::of(self).data[c][r] }
    }
    unsafe impl<T: Primitive, const R: usize, const C: usize> IndexMut<(usize, usize)> for SMatrix<T, R, C> {
        fn index_mut(&mut self, (r, c): (usize, usize)) -> &mut T { let (r, c) = checked::<R, C>(r, c); &mut Columns::of_mut(self).data[c][r] }
    }
    unsafe impl<T: Primitive, const R: usize, const C: usize> Index<usize> for SMatrix<T, R, C> {
        fn index(&self, k: usize) -> &T { &self[(k % R, k / R)] }
    }
    unsafe impl<T: Primitive, const R: usize, const C: usize> IndexMut<usize> for SMatrix<T, R, C> {
        fn index_mut(&mut self, k: usize) -> &mut T { &mut self[(k % R, k / R)] }
    }
    unsafe impl<T: Primitive, const N: usize> Index<usize> for Point<T, N> { fn index(&self, k: usize) -> &T { &self.coords[k] } }
    unsafe impl<T: Primitive, const N: usize> IndexMut<usize> for Point<T, N> { fn index_mut(&mut self, k: usize) -> &mut T { &mut self.coords[k] } }

    unsafe impl<T: Primitive, const R: usize, const C: usize> From<[[T; R]; C]> for SMatrix<T, R, C> { fn from(data: [[T; R]; C]) -> Self { Columns { data }.build() } }
    unsafe impl<T: Primitive, const R: usize, const C: usize> From<SMatrix<T, R, C>> for [[T; R]; C] { fn from(m: SMatrix<T, R, C>) -> Self { Columns::of(&m).data } }
    unsafe impl<T: Primitive, const N: usize> From<[T; N]> for SVector<T, N> { fn from(all: [T; N]) -> Self { Columns { data: [all] }.build() } }
    unsafe impl<T: Primitive, const N: usize> From<SVector<T, N>> for [T; N] { fn from(v: SVector<T, N>) -> Self { Columns::of(&v).data[0] } }
    unsafe impl<T: Primitive, const N: usize> From<[T; N]> for Point<T, N> { fn from(all: [T; N]) -> Self { Point { coords: Columns { data: [all] }.build() } } }
    unsafe impl<T: Primitive, const N: usize> From<Point<T, N>> for [T; N] { fn from(p: Point<T, N>) -> Self { Columns::of(&p.coords).data[0] } }
    unsafe impl<T: Primitive, const N: usize> From<SVector<T, N>> for Point<T, N> { fn from(coords: SVector<T, N>) -> Self { Point { coords } } }
}
