//! What matrices of any size have, and points.

use std::slice::{Iter, IterMut};

use nalgebra::{Point, SMatrix, SVector};

use crate::data::number::Primitive;

offload_macros::device_library! {
    impl<T: Primitive, const R: usize, const C: usize> Matrices for SMatrix<T, R, C> as SMatrix {
        #[typed] fn zeros() -> SMatrix<T, R, C> { intrinsic::zeroed() }
        #[typed] fn repeat(value: T) -> SMatrix<T, R, C> { intrinsic::zeroed().like(|_, _| value) }
        #[typed] fn from_element(value: T) -> SMatrix<T, R, C> { intrinsic::zeroed().like(|_, _| value) }
        #[typed] fn from_fn<F: FnMut(usize, usize) -> T>(f: F) -> SMatrix<T, R, C> { intrinsic::zeroed().like(f) }
        #[typed] fn identity() -> SMatrix<T, R, C> { let zeros = intrinsic::zeroed(); zeros.like(|r, c| zeros.number((r == c) as u8)) }
        #[typed] fn from_columns(columns: &[SVector<T, R>]) -> SMatrix<T, R, C> {
            let zeros = intrinsic::zeroed();
            assert!(columns.len() == zeros.ncols(), "Invalid number of columns provided to build this matrix.");
            zeros.like(|r, c| columns[c].at(r, 0))
        }

        fn nrows(&self) -> usize { intrinsic::rows(self) }
        fn ncols(&self) -> usize { intrinsic::columns(self) }
        fn shape(&self) -> (usize, usize) { (self.nrows(), self.ncols()) }
        fn len(&self) -> usize { self.nrows() * self.ncols() }
        fn iter(&self) -> Iter<'_, T> { (0..self.len()).map(|k| self.index(k)) }
        fn iter_mut(&mut self) -> IterMut<'_, T> { (0..self.len()).map(|k| self.index_mut(k)) }
        // A view cannot outlive a change of its matrix, so a copy serves as one.
        fn column(&self, c: usize) -> SVector<T, R> {
            assert!(c < self.ncols(), "Matrix slicing out of bounds.");
            intrinsic::matrix(self.nrows(), 1, |r, _| self.at(r, c))
        }
        fn row(&self, r: usize) -> SMatrix<T, 1, C> {
            assert!(r < self.nrows(), "Matrix slicing out of bounds.");
            intrinsic::matrix(1, self.ncols(), |_, c| self.at(r, c))
        }
        fn into_owned(self) -> SMatrix<T, R, C> { self }
        fn clone_owned(&self) -> SMatrix<T, R, C> { *self }
        fn transpose(&self) -> SMatrix<T, C, R> { intrinsic::matrix(self.ncols(), self.nrows(), |r, c| self.at(c, r)) }

        fn map<U: Primitive, F: FnMut(T) -> U>(&self, f: F) -> SMatrix<U, R, C> { self.like(|r, c| f(self.at(r, c))) }
        fn zip_map<U: Primitive, V: Primitive, F: FnMut(T, U) -> V>(&self, other: &SMatrix<U, R, C>, f: F) -> SMatrix<V, R, C> {
            self.like(|r, c| f(self.at(r, c), other.at(r, c)))
        }
        fn component_mul(&self, other: &SMatrix<T, R, C>) -> SMatrix<T, R, C> { self.zip_map(other, |a, b| a * b) }
        fn component_div(&self, other: &SMatrix<T, R, C>) -> SMatrix<T, R, C> { self.zip_map(other, |a, b| a / b) }
        fn add_scalar(&self, term: T) -> SMatrix<T, R, C> { self.map(|a| a + term) }
        fn scale(&self, factor: T) -> SMatrix<T, R, C> { self * factor }
        fn unscale(&self, divisor: T) -> SMatrix<T, R, C> { self / divisor }
        fn abs(&self) -> SMatrix<T, R, C> { self.map(|a| a.abs()) }
        fn inf(&self, other: &SMatrix<T, R, C>) -> SMatrix<T, R, C> { self.zip_map(other, |a, b| if a <= b { a } else { b }) }
        fn sup(&self, other: &SMatrix<T, R, C>) -> SMatrix<T, R, C> { self.zip_map(other, |a, b| if a >= b { a } else { b }) }

        fn sum(&self) -> T { self.iter().fold(self.number(0), |total, a| total + a) }
        fn min(&self) -> T { self.iter().fold(self.at(0, 0), |least, a| if least <= *a { least } else { *a }) }
        fn max(&self) -> T { self.iter().fold(self.at(0, 0), |most, a| if most >= *a { most } else { *a }) }
        fn amax(&self) -> T { self.abs().max() }

        fn dot(&self, other: &SMatrix<T, R, C>) -> T {
            let terms = self.component_mul(other);
            if intrinsic::has_shape(self, 2, 1) { return terms.at(0, 0) + terms.at(1, 0); }
            if intrinsic::has_shape(self, 3, 1) { return terms.at(0, 0) + terms.at(1, 0) + terms.at(2, 0); }
            if intrinsic::has_shape(self, 4, 1) { return (terms.at(0, 0) + terms.at(2, 0)) + (terms.at(1, 0) + terms.at(3, 0)); }
            terms.data.iter().fold(self.number(0), |total, column| total.add_in_eights(column.len(), |r| column[r]))
        }
        fn norm_squared(&self) -> T {
            (0..self.ncols()).fold(self.number(0), |total, c| { let column = self.column(c); total + column.dot(&column) })
        }
        fn norm(&self) -> T { self.norm_squared().sqrt() }
        fn magnitude_squared(&self) -> T { self.norm_squared() }
        fn magnitude(&self) -> T { self.norm() }
        fn metric_distance(&self, other: &SMatrix<T, R, C>) -> T { (self - other).map(|gap| gap * gap).sum().sqrt() }
        fn normalize(&self) -> SMatrix<T, R, C> { self / self.norm() }
        fn normalize_mut(&mut self) -> T { let norm = self.norm(); *self = *self / norm; norm }
        fn try_normalize(&self, least: T) -> Option<SMatrix<T, R, C>> { let norm = self.norm(); (!(norm <= least)).then(|| self / norm) }
        fn cross(&self, other: &SMatrix<T, R, C>) -> SMatrix<T, R, C> {
            assert!(self.len() == 3, "Vector cross product dimension mismatch");
            self.like(|r, c| {
                let (next, last) = ((r + c + 1) % 3, (r + c + 2) % 3);
                self.index(next) * other.index(last) - self.index(last) * other.index(next)
            })
        }
    }

    impl<T: Primitive, const N: usize> ColumnVectors for SVector<T, N> as SMatrix {
        #[typed] fn x() -> SVector<T, N> { intrinsic::zeroed().axis(0) }
        #[typed] fn y() -> SVector<T, N> { intrinsic::zeroed().axis(1) }
        #[typed] fn z() -> SVector<T, N> { intrinsic::zeroed().axis(2) }
        fn xy(&self) -> SVector<T, 2> { intrinsic::matrix(2, 1, |r, _| self.at(r, 0)) }
        fn xyz(&self) -> SVector<T, 3> { intrinsic::matrix(3, 1, |r, _| self.at(r, 0)) }
        fn perp(&self, other: &SVector<T, N>) -> T { self.at(0, 0) * other.at(1, 0) - self.at(1, 0) * other.at(0, 0) }
        fn lerp(&self, end: &SVector<T, N>, along: T) -> SVector<T, N> {
            let rest = 1 - along;
            if rest == 0 { end * along } else { end * along + self * rest }
        }
    }

    impl SMatrix {
        fn at(&self, r: usize, c: usize) { *intrinsic::element(intrinsic::element(&self.data, c), r) }
        fn number(&self, value: usize) { intrinsic::cast_like(value, self.at(0, 0)) }
        fn like(&self, f: F) { intrinsic::matrix(self.nrows(), self.ncols(), f) }
        fn axis(&self, number: usize) { self.like(|r, _| self.number((r == number) as u8)) }
        fn checked(&self, index: I) {
            let (r, c) = if intrinsic::is_number(index) { (index as usize % self.nrows(), index as usize / self.nrows()) } else { index };
            assert!(r < self.nrows() && c < self.ncols(), "Matrix index out of bounds.");
            (r, c)
        }
        fn index(&self, index: I) { let (r, c) = self.checked(index); intrinsic::element(intrinsic::element(&self.data, c), r) }
        fn index_mut(&mut self, index: I) { let (r, c) = self.checked(index); intrinsic::element(intrinsic::element(&mut self.data, c), r) }

        fn operator_neg(a: A) { a.map(|a| -a) }
        fn operator_add(a: A, b: B) { a.zip_map(&b, |a, b| a + b) }
        fn operator_sub(a: A, b: B) { a.zip_map(&b, |a, b| a - b) }
        fn operator_div(a: A, b: B) { a.map(|a| a / b) }
        fn operator_mul(a: A, b: B) {
            if intrinsic::is_primitive(a) { return b.map(|b| b * a); }
            if intrinsic::is_primitive(b) { return a.map(|a| a * b); }
            if intrinsic::is_point(b) { return Point { coords: a * b.coords }; }
            intrinsic::matrix(a.nrows(), b.ncols(), |r, c| {
                let mut total = a.at(r, 0) * b.at(0, c);
                for k in 1..a.ncols() { total = a.at(r, k) * b.at(k, c) + total; }
                total
            })
        }
    }

    impl<T: Primitive, const N: usize> Points for Point<T, N> as Point {
        #[typed] fn origin() -> Point<T, N> { intrinsic::zeroed() }
        fn iter(&self) -> Iter<'_, T> { self.coords.iter() }
        fn map<U: Primitive, F: FnMut(T) -> U>(&self, f: F) -> Point<U, N> { Point { coords: self.coords.map(f) } }
        fn lerp(&self, end: &Point<T, N>, along: T) -> Point<T, N> { Point { coords: self.coords.lerp(&end.coords, along) } }
        fn inf(&self, other: &Point<T, N>) -> Point<T, N> { Point { coords: self.coords.inf(&other.coords) } }
        fn sup(&self, other: &Point<T, N>) -> Point<T, N> { Point { coords: self.coords.sup(&other.coords) } }
        fn xy(&self) -> Point<T, 2> { Point { coords: self.coords.xy() } }
    }

    impl Point {
        fn index(&self, index: I) { self.coords.index(index) }
        fn index_mut(&mut self, index: I) { self.coords.index_mut(index) }

        fn operator_neg(a: A) { Point { coords: -a.coords } }
        fn operator_add(a: A, b: B) { Point { coords: a.coords + b } }
        fn operator_sub(a: A, b: B) { if intrinsic::is_point(b) { a.coords - b.coords } else { Point { coords: a.coords - b } } }
        fn operator_mul(a: A, b: B) { Point { coords: if intrinsic::is_point(b) { a * b.coords } else { a.coords * b } } }
        fn operator_div(a: A, b: B) { Point { coords: a.coords / b } }
    }

    #[native(nalgebra::distance::<f32, 1>)]
    fn distance<T: Primitive, const N: usize>(a: &Point<T, N>, b: &Point<T, N>) -> T { (b - a).norm() }

    #[native(nalgebra::distance_squared::<f32, 1>)]
    fn distance_squared<T: Primitive, const N: usize>(a: &Point<T, N>, b: &Point<T, N>) -> T { (b - a).norm_squared() }
}
