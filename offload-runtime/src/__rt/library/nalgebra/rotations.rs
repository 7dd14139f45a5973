//! Directions, rotations and rigid motions in space.

use nalgebra::{
    Isometry3, Matrix3, Point3, Quaternion, Rotation3, Translation3, UnitQuaternion, UnitVector3,
    Vector3, Vector4,
};

use super::operators::product;
use super::{Direction, Turn, Versor, at, matrix};
use crate::{Real, foreign, offload};

#[offload]
fn direction<T: Real>(v: Vector3<T>) -> UnitVector3<T> {
    Direction { x: at(&v, 0, 0), y: at(&v, 1, 0), z: at(&v, 2, 0) }.build()
}

#[offload]
fn versor<T: Real>(v: Vector3<T>, w: T) -> UnitQuaternion<T> {
    Versor { i: at(&v, 0, 0), j: at(&v, 1, 0), k: at(&v, 2, 0), w }.build()
}

foreign! {
    #![implement_offload]

    unsafe impl<T: Real> Vector3<T> {
        fn x_axis() -> UnitVector3<T> { Direction { x: T::ONE, y: T::ZERO, z: T::ZERO }.build() }
        fn y_axis() -> UnitVector3<T> { Direction { x: T::ZERO, y: T::ONE, z: T::ZERO }.build() }
        fn z_axis() -> UnitVector3<T> { Direction { x: T::ZERO, y: T::ZERO, z: T::ONE }.build() }
    }

    unsafe impl<T: Real> UnitVector3<T> {
        fn into_inner(self) -> Vector3<T> { let Direction { x, y, z } = *Direction::of(&self); Vector3::from([x, y, z]) }
        fn new_normalize(v: Vector3<T>) -> Self { direction(v.normalize()) }
        fn new_unchecked(v: Vector3<T>) -> Self { direction(v) }
        fn dot(&self, other: &Vector3<T>) -> T { self.into_inner().dot(other) }
        fn cross(&self, other: &Vector3<T>) -> Vector3<T> { self.into_inner().cross(other) }
    }

    unsafe impl<T: Real> Quaternion<T> {
        fn new(w: T, i: T, j: T, k: T) -> Self { Quaternion { coords: Vector4::from([i, j, k, w]) } }
    }

    unsafe impl<T: Real> UnitQuaternion<T> {
        fn identity() -> Self { versor(matrix(|_, _| T::ZERO), T::ONE) }
        fn from_quaternion(q: Quaternion<T>) -> Self { let q = q.coords.normalize(); versor(q.xyz(), q[3]) }
        fn from_axis_angle(axis: &UnitVector3<T>, angle: T) -> Self {
            let (sine, cosine) = (angle / T::from_f64(2.0)).sin_cos();
            versor(axis.into_inner() * sine, cosine)
        }
        fn from_scaled_axis(axis: Vector3<T>) -> Self {
            let half = axis / T::from_f64(2.0);
            if half.norm_squared() <= T::EPSILON * T::EPSILON { return versor(matrix(|_, _| T::ZERO), T::ONE); }
            let angle = half.norm();
            versor(half * (angle.sin() / angle), angle.cos())
        }
        fn imag(&self) -> Vector3<T> { let Versor { i, j, k, .. } = *Versor::of(self); Vector3::from([i, j, k]) }
        fn scalar(&self) -> T { Versor::of(self).w }
        fn into_inner(self) -> Quaternion<T> { Quaternion { coords: self.imag().push(self.scalar()) } }
        fn conjugate(&self) -> Self { versor(-self.imag(), self.scalar()) }
        fn inverse(&self) -> Self { self.conjugate() }
        fn transform_vector(&self, v: &Vector3<T>) -> Vector3<T> {
            let twice = self.imag().cross(v) * T::from_f64(2.0);
            twice * self.scalar() + self.imag().cross(&twice) + *v
        }
        fn transform_point(&self, p: &Point3<T>) -> Point3<T> { Point3 { coords: self.transform_vector(&p.coords) } }
    }

    unsafe impl<T: Real> Mul for UnitQuaternion<T> {
        fn mul(self, other: Self) -> Self {
            let (a, b) = (Versor::of(&self), Versor::of(&other));
            Versor {
                i: a.w * b.i + a.i * b.w + a.j * b.k - a.k * b.j,
                j: a.w * b.j - a.i * b.k + a.j * b.w + a.k * b.i,
                k: a.w * b.k + a.i * b.j - a.j * b.i + a.k * b.w,
                w: a.w * b.w - a.i * b.i - a.j * b.j - a.k * b.k,
            }.build()
        }
    }

    unsafe impl<T: Real> Rotation3<T> {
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
        fn from_matrix_unchecked(matrix: Matrix3<T>) -> Self { Turn { matrix }.build() }
        fn matrix(&self) -> &Matrix3<T> { &Turn::of(self).matrix }
        fn into_inner(self) -> Matrix3<T> { *self.matrix() }
        fn transpose(&self) -> Self { Turn { matrix: self.matrix().transpose() }.build() }
        fn inverse(&self) -> Self { self.transpose() }
        fn transform_vector(&self, v: &Vector3<T>) -> Vector3<T> { product(self.matrix(), v) }
        fn transform_point(&self, p: &Point3<T>) -> Point3<T> { Point3 { coords: self.transform_vector(&p.coords) } }
    }

    unsafe impl<T: Real> Mul for Rotation3<T> {
        fn mul(self, other: Self) -> Self { Turn { matrix: product(self.matrix(), other.matrix()) }.build() }
    }

    unsafe impl<T: Real> Translation3<T> {
        fn new(x: T, y: T, z: T) -> Self { Translation3 { vector: Vector3::from([x, y, z]) } }
    }

    unsafe impl<T: Real> Isometry3<T> {
        fn from_parts(translation: Translation3<T>, rotation: UnitQuaternion<T>) -> Self { Isometry3 { rotation, translation } }
        fn inverse(&self) -> Self {
            let rotation = self.rotation.inverse();
            Isometry3 { rotation, translation: Translation3 { vector: rotation.transform_vector(&-self.translation.vector) } }
        }
        fn transform_vector(&self, v: &Vector3<T>) -> Vector3<T> { self.rotation.transform_vector(v) }
        fn transform_point(&self, p: &Point3<T>) -> Point3<T> { self.rotation.transform_point(p) + self.translation.vector }
    }

    unsafe impl<T: Real + nalgebra::SimdRealField<Element: nalgebra::SimdRealField>> Mul for Isometry3<T> {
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
                unsafe impl<T: Real> Mul<Vector3<T>> for $ty<T> { fn mul(self, v: Vector3<T>) -> Vector3<T> { self.transform_vector(&v) } }
                unsafe impl<T: Real> Mul<Point3<T>> for $ty<T> { fn mul(self, p: Point3<T>) -> Point3<T> { self.transform_point(&p) } }
            )*
        }
    };
}

moving!(UnitQuaternion Rotation3 Isometry3);
