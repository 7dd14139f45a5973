//! Quaternions, and those of length 1 as rotations.

use nalgebra::{Point3, Quaternion, Rotation3, UnitQuaternion, UnitVector3, Vector3, Vector4};

use super::normed::Normed;
use super::{Turn, at, matrix};
use crate::__rt::functions::as_number;
use crate::data::number::{InStandIns, IsFloat};
use crate::{foreign, offload};

#[offload]
fn joined<T: IsFloat>(w: T, v: Vector3<T>) -> Quaternion<T> {
    Quaternion { coords: matrix(|r, _| if r < 3 { at(&v, r % 3, 0) } else { w }) }
}

#[offload]
fn two<T: IsFloat>() -> T {
    as_number::<f64, T>(2.0)
}

foreign! {
    #![implement_offload]

    unsafe impl<T: IsFloat> Quaternion<T> {
        fn new(w: T, i: T, j: T, k: T) -> Self { Quaternion { coords: Vector4::from([i, j, k, w]) } }
        fn from_parts(w: T, v: Vector3<T>) -> Self { joined(w, v) }
        fn from_imag(v: Vector3<T>) -> Self { joined(T::ZERO, v) }
        fn imag(&self) -> Vector3<T> { self.coords.xyz() }
        fn scalar(&self) -> T { at(&self.coords, 3, 0) }
        fn conjugate(&self) -> Self { joined(self.scalar(), -self.imag()) }
        fn norm_squared(&self) -> T { self.square() }
        fn norm(&self) -> T { self.square().sqrt() }
        fn normalize(&self) -> Self { self.divided(self.square().sqrt()) }
    }

    unsafe impl<T: IsFloat> Neg for Quaternion<T> { fn neg(self) -> Self { Quaternion { coords: -self.coords } } }
    unsafe impl<T: IsFloat> Add for Quaternion<T> { fn add(self, other: Self) -> Self { Quaternion { coords: self.coords + other.coords } } }
    unsafe impl<T: IsFloat> Sub for Quaternion<T> { fn sub(self, other: Self) -> Self { Quaternion { coords: self.coords - other.coords } } }
    unsafe impl<T: IsFloat> Mul<T> for Quaternion<T> { fn mul(self, factor: T) -> Self { Quaternion { coords: self.coords * factor } } }
    unsafe impl<T: IsFloat> Mul<Quaternion<T>> for T { fn mul(self, q: Quaternion<T>) -> Quaternion<T> { Quaternion { coords: q.coords * self } } }
    unsafe impl<T: IsFloat> Div<T> for Quaternion<T> { fn div(self, divisor: T) -> Self { self.divided(divisor) } }
    unsafe impl<T: IsFloat> Mul for Quaternion<T> { fn mul(self, other: Self) -> Self { hamilton(self, other) } }
    unsafe impl<T: IsFloat> Mul for UnitQuaternion<T> { fn mul(self, other: Self) -> Self { hamilton(self.into_inner(), other.into_inner()).wrapped() } }

    unsafe impl<T: IsFloat> UnitQuaternion<T> {
        fn identity() -> Self { joined(T::ONE, matrix(|_, _| T::ZERO)).wrapped() }
        fn from_quaternion(q: Quaternion<T>) -> Self { q.divided(q.square().sqrt()).wrapped() }
        fn from_axis_angle(axis: &UnitVector3<T>, angle: T) -> Self { about(axis.into_inner(), angle).wrapped() }
        fn from_scaled_axis(axis: Vector3<T>) -> Self { exponential(axis).wrapped() }
        fn new(axis: Vector3<T>) -> Self { exponential(axis).wrapped() }
        fn from_euler_angles(roll: T, pitch: T, yaw: T) -> Self {
            let turn = |axis: usize, angle: T| about(matrix(|r, _| if r == axis { T::ONE } else { T::ZERO }), angle);
            hamilton(hamilton(turn(2, yaw), turn(1, pitch)), turn(0, roll)).wrapped()
        }
        fn quaternion(&self) -> &Quaternion<T> { Quaternion::within(self) }
        fn conjugate(&self) -> Self { let q = self.into_inner().coords; joined(q[3], -q.xyz()).wrapped() }
        fn inverse(&self) -> Self { self.conjugate() }
        fn angle(&self) -> T { let q = self.into_inner().coords; q.xyz().square().sqrt().atan2(q[3].abs()) * two::<T>() }
        fn transform_vector(&self, v: &Vector3<T>) -> Vector3<T> {
            let q = self.into_inner().coords;
            let twice = q.xyz().cross(v) * two::<T>();
            twice * q[3] + q.xyz().cross(&twice) + *v
        }
        fn transform_point(&self, p: &Point3<T>) -> Point3<T> { Point3 { coords: self.transform_vector(&p.coords) } }
        fn inverse_transform_vector(&self, v: &Vector3<T>) -> Vector3<T> { self.inverse().transform_vector(v) }
        fn inverse_transform_point(&self, p: &Point3<T>) -> Point3<T> { self.inverse().transform_point(p) }
        fn to_rotation_matrix(self) -> Rotation3<T> {
            let q = self.into_inner().coords;
            let signed_square = |axis: usize, r: usize| if axis == r { q[axis] * q[axis] } else { -(q[axis] * q[axis]) };
            let number = |r: usize, c: usize| {
                if r == c { return q[3] * q[3] + signed_square(0, r) + signed_square(1, r) + signed_square(2, r); }
                let (mixed, skew) = (q[r] * q[c] * two::<T>(), q[3] * q[(6 - r - c) % 3] * two::<T>());
                if c == (r + 1) % 3 { mixed - skew } else { mixed + skew }
            };
            Turn { matrix: matrix(number) }.build()
        }
    }
}

#[offload]
fn hamilton<T: IsFloat>(a: Quaternion<T>, b: Quaternion<T>) -> Quaternion<T> {
    let ([i, j, k, w], b) = (<[T; 4]>::from(a.coords), b.coords);
    let coords = Vector4::from([
        w * b[0] + i * b[3] + j * b[2] - k * b[1],
        w * b[1] - i * b[2] + j * b[3] + k * b[0],
        w * b[2] + i * b[1] - j * b[0] + k * b[3],
        w * b[3] - i * b[0] - j * b[1] - k * b[2],
    ]);
    Quaternion { coords }
}

#[offload]
fn about<T: IsFloat>(axis: Vector3<T>, angle: T) -> Quaternion<T> {
    let (sine, cosine) = (angle / two::<T>()).sin_cos();
    joined(cosine, axis * sine)
}

/// The turn about a vector by its length.
#[offload]
fn exponential<T: IsFloat>(axis: Vector3<T>) -> Quaternion<T> {
    let half = axis / two::<T>();
    if half.square() <= T::EPSILON * T::EPSILON {
        return joined(T::ONE, matrix(|_, _| T::ZERO));
    }
    let angle = half.square().sqrt();
    joined(angle.cos(), half * (angle.sin() / angle))
}
