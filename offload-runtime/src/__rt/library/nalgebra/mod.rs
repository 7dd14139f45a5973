//! The statically sized matrices, vectors and points of the `nalgebra` crate, with its order of operations.

pub mod constructors;
pub mod operations;
pub mod squares;

use nalgebra::{Point, SMatrix, SVector, Scalar};

use crate::__rt::partials::{Numbers, Summed};
use crate::__rt::{Callee, Coordinates, FieldInfo, Indexing, Known, Overload, Probe, Shape, op};
use crate::Offload;
use crate::data::number::{Number, Operand, Primitive};
use crate::ir::{BinaryOp, Origin};

pub mod methods {
    pub use super::constructors::{
        Matrices2 as _, Matrices2x3 as _, Matrices3 as _, Matrices3x2 as _, Matrices4 as _,
        Points2 as _, Points3 as _, Points4 as _, RowVectors3 as _, Vectors2 as _, Vectors3 as _,
        Vectors4 as _, Vectors5 as _, Vectors6 as _,
    };
    pub use super::operations::{ColumnVectors as _, Matrices as _, Points as _};
    pub use super::squares::SquareMatrices as _;
}

impl<T, const R: usize, const C: usize> Known for SMatrix<T, R, C> {
    type __Same = Self;
}

impl<T: Scalar, const N: usize> Known for Point<T, N> {
    type __Same = Self;
}

/// Gives a type the shape of its one field.
macro_rules! wrapping {
    ($([$($generics:tt)*] $ty:ty = $name:literal { $field:literal: $inner:ty };)*) => {$(
        impl<T: Primitive, $($generics)*> Operand for $ty {
            const __COMPOSITE: bool = true;
        }

        // SAFETY: nalgebra keeps these types `repr(C)` around their numbers, and the assertion leaves
        // no room for anything else.
        unsafe impl<T: Primitive, $($generics)*> Offload for $ty {
            const __PLAIN: bool = true;

            fn __describe() -> Shape {
                const { assert!(size_of::<Self>() == size_of::<$inner>()) };
                let field = FieldInfo::new::<$inner>($field, 0, false);
                Shape::of_builtin::<Self>($name, Origin::Library, vec![field])
            }

            unsafe fn __copy_relaxed(from: *const Self, to: *mut Self) {
                // SAFETY: both point to a value that is just this field.
                unsafe { <$inner>::__copy_relaxed(from.cast(), to.cast()) }
            }
        }

        // SAFETY: nalgebra's `Deref` gives the same numbers, as a `repr(C)` struct of coordinates.
        unsafe impl<T: Primitive, $($generics)*> Coordinates for $ty where Self: std::ops::Deref<Target: Sized> {
            type Named = <Self as std::ops::Deref>::Target;
        }

        #[diagnostic::do_not_recommend]
        impl<T: Primitive, P, $($generics)*> Indexing<op::Index, P> for $ty {
            fn __probe() -> Probe {
                Probe::Indexer(indexer($name, "index"), Some(<Self as Indexing<op::IndexMut, P>>::__probe))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Primitive, P, $($generics)*> Indexing<op::IndexMut, P> for $ty {
            fn __probe() -> Probe {
                Probe::Callee(indexer($name, "index_mut"))
            }
        }
    )*};
}

/// As on the host, an index borrows all of the matrix.
fn indexer(class: &'static str, name: &'static str) -> Callee {
    Callee::Library { class, name, result: None }
}

wrapping! {
    [const R: usize, const C: usize] SMatrix<T, R, C> = "SMatrix" { "data": [[T; R]; C] };
    [const N: usize] Point<T, N> = "Point" { "coords": SVector<T, N> };
}

/// `From`, both ways, between a type and an array of its numbers.
macro_rules! conversions {
    ($([$($generics:tt)*] $ty:ty, $array:ty;)*) => {$(
        conversions!(@one [$($generics)*] $ty => $array);
        conversions!(@one [$($generics)*] $array => $ty);
    )*};
    (@one [$($generics:tt)*] $from:ty => $to:ty) => {
        #[diagnostic::do_not_recommend]
        impl<T: Primitive, $($generics)*> Overload<op::From, $from> for $to {
            fn __probe() -> Probe {
                Probe::Composite
            }
        }
    };
}

conversions! {
    [const N: usize] SVector<T, N>, [T; N];
    [const N: usize] Point<T, N>, [T; N];
    [const R: usize, const C: usize] SMatrix<T, R, C>, [[T; R]; C];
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
