//! The statically sized matrices, vectors and points of the `nalgebra` crate, with its order of operations.
//!
//! The promise of each `unsafe` stand-in in this folder is that its body computes what nalgebra's
//! function does. `tests/algebra` compares them, bit for bit.

mod blocks;
mod cholesky;
mod constructors;
mod matrices;
mod normed;
mod operators;
mod points;
mod quaternions;
mod rotations;
mod squares;
mod units;

use std::array::from_fn;

use nalgebra::{
    ComplexField, Const, DimMin, Isometry3, Point, Quaternion, Rotation, SMatrix, SVector,
    Translation3, Unit, UnitQuaternion,
};

use crate::__rt::partials::{Numbers, Summed};
use crate::data::number::{Number, Primitive};
use crate::ir::BinaryOp;
use crate::{foreign, offload};

pub mod methods {
    pub use super::blocks::*;
    pub use super::cholesky::*;
    pub use super::constructors::*;
    pub use super::matrices::*;
    pub use super::points::*;
    pub use super::quaternions::*;
    pub use super::rotations::*;
    pub use super::squares::*;
    pub use super::units::*;
}

foreign! {
    #![implement_offload]

    // SAFETY: nalgebra keeps a matrix `repr(C)` around its columns. Its `Deref` gives the same numbers,
    // as a `repr(C)` struct of coordinates, and it compares and clones number by number.
    #[derive(PartialEq, Clone, Default)]
    #[coordinates(coordinate::<R, C>)]
    unsafe struct SMatrix<T: Primitive, const R: usize, const C: usize> as Columns { data: [[T; R]; C] }

    // SAFETY: a point leaves all that to its vector.
    #[derive(PartialEq, Clone, Default)]
    #[coordinates(coordinate::<N, 1>)]
    unsafe struct Point<T: Primitive, const N: usize> { coords: SVector<T, N> }

    // SAFETY: the same goes for these.
    #[derive(PartialEq, Clone, Default)]
    #[coordinates(|name| ["i", "j", "k", "w"].iter().position(|known| *known == name))]
    unsafe struct Quaternion<T: Primitive> { coords: SVector<T, 4> }

    #[derive(PartialEq, Clone, Default)]
    #[coordinates(coordinate::<3, 1>)]
    unsafe struct Translation3<T: Primitive> { vector: SVector<T, 3> }

    #[derive(PartialEq, Clone, Default)]
    unsafe struct Isometry3<T: Primitive> { rotation: UnitQuaternion<T>, translation: Translation3<T> }

    // SAFETY: a `Unit` is transparent, and a `Rotation` is `repr(C)` around its matrix. No value of
    // theirs is invalid. Two unit quaternions may also be equal with opposite signs.
    #[derive(PartialEq, Clone)]
    #[deref]
    unsafe struct UnitVector<T: Primitive, const N: usize> as Direction { value: SVector<T, N> }

    #[derive(Clone, Default)]
    #[deref]
    unsafe struct UnitQuaternion<T: Primitive> as Versor { value: Quaternion<T> }

    #[derive(PartialEq, Clone, Default)]
    unsafe struct Rotation<T: Primitive, const N: usize> as Turn { matrix: SMatrix<T, N, N> }

    // SAFETY: it has no public fields.
    #[derive(Clone)]
    #[device_only("call `lu` inside the loop, or capture the inverse")]
    unsafe struct Lu<T: Primitive + ComplexField, const N: usize> as Factors
    where Const<N>: DimMin<Const<N>, Output = Const<N>>
    { factors: [[T; N]; N], rows: [usize; N] }

    #[derive(Clone)]
    #[device_only("call `cholesky` inside the loop, or capture its `l()`")]
    unsafe struct Cholesky<T: Primitive + ComplexField, const N: usize> as Root { lower: [[T; N]; N] }
}

type UnitVector<T, const N: usize> = Unit<SVector<T, N>>;
type Cholesky<T, const N: usize> = nalgebra::Cholesky<T, Const<N>>;
type Lu<T, const N: usize> = nalgebra::LU<T, Const<N>, Const<N>>;

/// The position of a number such as `y` or `m23`, column by column.
fn coordinate<const R: usize, const C: usize>(name: &str) -> Option<usize> {
    match *name.as_bytes() {
        [b'm', row @ b'1'..=b'6', column @ b'1'..=b'6'] => {
            Some(usize::from(column - b'1') * R + usize::from(row - b'1'))
        }
        [letter] => b"xyzwab".iter().position(|&known| known == letter),
        _ => None,
    }
}

/// Calls `number(row, column)` for each, column by column.
#[offload]
fn matrix<T: Primitive, const R: usize, const C: usize>(
    mut number: impl FnMut(usize, usize) -> T,
) -> SMatrix<T, R, C> {
    Columns { data: from_fn(|c| from_fn(|r| number(r, c))) }.build()
}

#[offload]
fn at<T: Primitive, const R: usize, const C: usize>(m: &SMatrix<T, R, C>, r: usize, c: usize) -> T {
    Columns::of(m).data[c][r]
}

#[diagnostic::do_not_recommend]
impl<T: Primitive, const R: usize, const C: usize> Numbers for SMatrix<T, R, C> {
    const HAS_FLOATS: bool = T::HAS_FLOATS;

    #[inline(always)]
    fn starting(&self, op: BinaryOp) -> Self {
        self.data.0.starting(op).into()
    }

    #[inline(always)]
    fn merge(&mut self, op: BinaryOp, other: &Self) {
        self.data.0.merge(op, &other.data.0);
    }
}

#[diagnostic::do_not_recommend]
impl<T: Number, const R: usize, const C: usize> Summed for SMatrix<T, R, C> {}

#[cfg(feature = "num-traits")]
impl<T: Number, const R: usize, const C: usize> super::num_traits::HasZero for SMatrix<T, R, C> {
    const __NOUGHT: Self = Self::from_array_storage(nalgebra::ArrayStorage([[T::__ZERO; R]; C]));
}
