//! Points, and homogeneous coordinates.

use nalgebra::{Point, SMatrix, SVector, SimdComplexField};

use super::operators::product;
use super::{at, matrix};
use crate::__rt::functions::as_number;
use crate::data::number::{InStandIns, IsFloat, Number, Primitive};
use crate::{foreign, offload};

#[offload]
fn half<T: IsFloat>() -> T {
    as_number::<f64, T>(0.5)
}

/// The product with all of a matrix but its last row and column.
#[offload]
fn linear<T: IsFloat, const N: usize, const WIDE: usize>(
    m: &SMatrix<T, WIDE, WIDE>,
    v: &SVector<T, N>,
) -> SVector<T, N> {
    product(&matrix::<T, N, N>(|r, c| at(m, r, c)), v)
}

/// The product with the start of the last row.
#[offload]
fn weigh<T: IsFloat, const N: usize, const WIDE: usize>(
    m: &SMatrix<T, WIDE, WIDE>,
    v: &SVector<T, N>,
) -> T {
    (0..N).fold(T::ZERO, |total, c| total + at(m, N, c) * at(v, c, 0))
}

foreign! {
    #![implement_offload]

    unsafe impl<T: Number, const N: usize> Point<T, N> {
        fn origin() -> Self { Point { coords: matrix(|_, _| T::__ZERO) } }
        fn lerp(&self, end: &Self, along: T) -> Self { Point { coords: self.coords.lerp(&end.coords, along) } }
        fn xz(&self) -> Point<T, 2> { Point { coords: self.coords.xz() } }
        fn xy(&self) -> Point<T, 2> { Point { coords: self.coords.xy() } }
    }

    unsafe impl<T: Primitive, const N: usize> Point<T, N> {
        fn iter(&self) -> impl DoubleEndedIterator<Item = &T> + ExactSizeIterator + Clone { (0..N).map(|k| &self[k]) }
        fn map<U: Primitive, F: FnMut(T) -> U>(&self, f: F) -> Point<U, N> { Point { coords: self.coords.map(f) } }
        fn inf(&self, other: &Self) -> Self { Point { coords: self.coords.inf(&other.coords) } }
        fn sup(&self, other: &Self) -> Self { Point { coords: self.coords.sup(&other.coords) } }
    }

    unsafe fn nalgebra::distance<T: IsFloat + SimdComplexField<SimdRealField = T>, const N: usize>(a: &Point<T, N>, b: &Point<T, N>) -> T {
        (b.coords - a.coords).norm()
    }

    unsafe fn nalgebra::distance_squared<T: IsFloat + SimdComplexField<SimdRealField = T>, const N: usize>(a: &Point<T, N>, b: &Point<T, N>) -> T {
        (b.coords - a.coords).norm_squared()
    }

    unsafe fn nalgebra::convert<S: IsFloat, T: IsFloat + simba::scalar::SupersetOf<S>>(value: S) -> T { as_number::<S, T>(value) }

    unsafe fn nalgebra::center<T: IsFloat + SimdComplexField, const N: usize>(a: &Point<T, N>, b: &Point<T, N>) -> Point<T, N> {
        Point { coords: (a.coords + b.coords) * half::<T>() }
    }
}

/// A space of `n` dimensions has coordinates and matrices of size `wide`.
macro_rules! homogeneous {
    ($($n:literal $wide:literal;)*) => {
        foreign! {
            #![implement_offload]
            $(
                unsafe impl<T: Number> SVector<T, $n> {
                    fn push(&self, last: T) -> SVector<T, $wide> { matrix(|r, _| if r < $n { at(self, r % $n, 0) } else { last }) }
                    fn to_homogeneous(&self) -> SVector<T, $wide> { self.push(T::__ZERO) }
                }

                unsafe impl<T: Number> Point<T, $n> {
                    fn to_homogeneous(&self) -> SVector<T, $wide> { self.coords.push(T::__ONE) }
                }

                unsafe impl<T: IsFloat> SMatrix<T, $wide, $wide> {
                    fn transform_point(&self, p: &Point<T, $n>) -> Point<T, $n> {
                        let weight = weigh(self, &p.coords) + at(self, $n, $n);
                        let moved = linear(self, &p.coords) + matrix::<T, $n, 1>(|r, _| at(self, r, $n));
                        Point { coords: if weight == T::ZERO { moved } else { moved / weight } }
                    }
                    fn transform_vector(&self, v: &SVector<T, $n>) -> SVector<T, $n> {
                        let weight = weigh(self, v);
                        linear(self, &if weight == T::ZERO { *v } else { *v / weight })
                    }
                }
            )*
        }
    };
}

homogeneous!(2 3; 3 4;);
