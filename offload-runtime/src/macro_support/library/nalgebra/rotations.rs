//! Rotation matrices, and rigid motions in space.

use nalgebra::{
    Isometry3, Point, Point3, Rotation, Rotation2, Rotation3, SMatrix, SVector, Translation3,
    UnitQuaternion, UnitVector3, Vector3,
};

use super::operators::product;
use super::{Turn, matrix};
use crate::data::number::{InStandIns, IsFloat};
use crate::foreign;

foreign! {
    #![implement_offload]

    unsafe impl<T: IsFloat> Rotation2<T> {
        fn new(angle: T) -> Self { let (sine, cosine) = angle.sin_cos(); Turn { matrix: SMatrix::from([[cosine, sine], [-sine, cosine]]) }.build() }
    }

    unsafe impl<T: IsFloat> Rotation3<T> {
        // Rodrigues' formula.
        fn from_axis_angle(axis: &UnitVector3<T>, angle: T) -> Self {
            let (u, (sine, cosine)) = (axis.into_inner(), angle.sin_cos());
            let number = |r: usize, c: usize| {
                let both = u[r] * u[c];
                if angle == T::ZERO { return if r == c { T::ONE } else { T::ZERO }; }
                if r == c { return both + (T::ONE - both) * cosine; }
                let (mixed, skew) = (both * (T::ONE - cosine), u[(6 - r - c) % 3] * sine);
                if c == (r + 1) % 3 { mixed - skew } else { mixed + skew }
            };
            Turn { matrix: matrix(number) }.build()
        }
    }

    unsafe impl<T: IsFloat + nalgebra::SimdRealField<Element: nalgebra::SimdRealField>> Rotation3<T> {
        fn from_euler_angles(roll: T, pitch: T, yaw: T) -> Self { UnitQuaternion::from_euler_angles(roll, pitch, yaw).to_rotation_matrix() }
    }

    unsafe impl<T: IsFloat, const N: usize> Rotation<T, N> {
        fn identity() -> Self { Turn { matrix: matrix(|r, c| if r == c { T::ONE } else { T::ZERO }) }.build() }
        fn from_matrix_unchecked(matrix: SMatrix<T, N, N>) -> Self { Turn { matrix }.build() }
        fn matrix(&self) -> &SMatrix<T, N, N> { &Turn::of(self).matrix }
        fn into_inner(self) -> SMatrix<T, N, N> { *self.matrix() }
        fn transpose(&self) -> Self { Turn { matrix: self.matrix().transpose() }.build() }
        fn inverse(&self) -> Self { self.transpose() }
        fn transform_vector(&self, v: &SVector<T, N>) -> SVector<T, N> { product(self.matrix(), v) }
        fn transform_point(&self, p: &Point<T, N>) -> Point<T, N> { Point { coords: self.transform_vector(&p.coords) } }
    }

    unsafe impl<T: IsFloat, const N: usize> Mul for Rotation<T, N> {
        fn mul(self, other: Self) -> Self { Turn { matrix: product(self.matrix(), other.matrix()) }.build() }
    }
    unsafe impl<T: IsFloat, const N: usize, const C: usize> Mul<SMatrix<T, N, C>> for Rotation<T, N> {
        fn mul(self, m: SMatrix<T, N, C>) -> SMatrix<T, N, C> { product(self.matrix(), &m) }
    }
    unsafe impl<T: IsFloat, const N: usize, const R: usize> Mul<Rotation<T, N>> for SMatrix<T, R, N> {
        fn mul(self, turn: Rotation<T, N>) -> Self { product(&self, turn.matrix()) }
    }
    unsafe impl<T: IsFloat, const N: usize> Mul<Point<T, N>> for Rotation<T, N> {
        fn mul(self, p: Point<T, N>) -> Point<T, N> { self.transform_point(&p) }
    }

    unsafe impl<T: IsFloat> Translation3<T> {
        fn new(x: T, y: T, z: T) -> Self { Translation3 { vector: Vector3::from([x, y, z]) } }
    }

    unsafe impl<T: IsFloat> Isometry3<T> {
        fn from_parts(translation: Translation3<T>, rotation: UnitQuaternion<T>) -> Self { Isometry3 { rotation, translation } }
        fn inverse(&self) -> Self {
            let rotation = self.rotation.inverse();
            Isometry3 { rotation, translation: Translation3 { vector: rotation.transform_vector(&-self.translation.vector) } }
        }
        fn transform_vector(&self, v: &Vector3<T>) -> Vector3<T> { self.rotation.transform_vector(v) }
        fn transform_point(&self, p: &Point3<T>) -> Point3<T> { self.rotation.transform_point(p) + self.translation.vector }
        fn inverse_transform_vector(&self, v: &Vector3<T>) -> Vector3<T> { self.rotation.inverse_transform_vector(v) }
        fn inverse_transform_point(&self, p: &Point3<T>) -> Point3<T> { self.rotation.inverse_transform_point(&(*p - self.translation.vector)) }
    }

    unsafe impl<T: IsFloat + nalgebra::SimdRealField<Element: nalgebra::SimdRealField>> Mul for Isometry3<T> {
        fn mul(self, first: Self) -> Self {
            let vector = self.translation.vector + self.transform_vector(&first.translation.vector);
            Isometry3 { rotation: self.rotation * first.rotation, translation: Translation3 { vector } }
        }
    }
}

macro_rules! moving {
    ($($ty:ident)*) => {
        foreign! {
            #![implement_offload]
            $(
                unsafe impl<T: IsFloat> Mul<Vector3<T>> for $ty<T> { fn mul(self, v: Vector3<T>) -> Vector3<T> { self.transform_vector(&v) } }
                unsafe impl<T: IsFloat> Mul<Point3<T>> for $ty<T> { fn mul(self, p: Point3<T>) -> Point3<T> { self.transform_point(&p) } }
            )*
        }
    };
}

moving!(UnitQuaternion Isometry3);
