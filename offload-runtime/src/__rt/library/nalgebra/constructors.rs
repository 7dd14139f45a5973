//! `new`, which takes its numbers row by row. Each size has its own, and so its own class.

use nalgebra::{Point, SMatrix, SVector};

use crate::data::number::Primitive;

macro_rules! constructors {
    ($($class:ident for $ty:ty: $($number:ident)*;)*) => {
        offload_macros::device_library! {$(
            impl<T: Primitive> $class for $ty as $class {
                #[typed] fn new($($number: T),*) -> $ty { intrinsic::by_rows($($number),*) }
            }
        )*}
    };
}

constructors! {
    Vectors2 for SVector<T, 2>: x y;
    Vectors3 for SVector<T, 3>: x y z;
    Vectors4 for SVector<T, 4>: x y z w;
    Vectors5 for SVector<T, 5>: x y z w a;
    Vectors6 for SVector<T, 6>: x y z w a b;
    RowVectors3 for SMatrix<T, 1, 3>: x y z;
    Points2 for Point<T, 2>: x y;
    Points3 for Point<T, 3>: x y z;
    Points4 for Point<T, 4>: x y z w;
    Matrices2 for SMatrix<T, 2, 2>: m11 m12 m21 m22;
    Matrices2x3 for SMatrix<T, 2, 3>: m11 m12 m13 m21 m22 m23;
    Matrices3x2 for SMatrix<T, 3, 2>: m11 m12 m21 m22 m31 m32;
    Matrices3 for SMatrix<T, 3, 3>: m11 m12 m13 m21 m22 m23 m31 m32 m33;
    Matrices4 for SMatrix<T, 4, 4>: m11 m12 m13 m14 m21 m22 m23 m24 m31 m32 m33 m34 m41 m42 m43 m44;
}
