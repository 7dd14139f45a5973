//! Quaternions. Where glam treats one as a vector of four, so do these.

use glam::*;

use super::QuatFields;
use super::components::{Vector, arc};
use crate::foreign;

macro_rules! quaternions {
    ($($ty:ident $number:ident $three:ident $four:ident $mat3:ident [$make:ident $($build:ident)?];)*) => {$(
        foreign! {
            #![implement_offload]

            unsafe impl From<$ty> for $four { fn from(q: $ty) -> $four { $four::new(q.x, q.y, q.z, q.w) } }
            unsafe impl Mul for $ty { fn mul(self, other: $ty) -> $ty { self.mul_quat(other) } }
            unsafe impl Mul<$three> for $ty { fn mul(self, point: $three) -> $three { self.mul_vec3(point) } }

            unsafe impl Sum for $ty {
                fn sum<I: Iterator<Item = $ty>>(terms: I) -> $ty { terms.fold($ty::from_vec4($four::ZERO), |a, b| a + b) }
            }

            unsafe impl<'a> Sum<&'a $ty> for $ty {
                fn sum<I: Iterator<Item = &'a $ty>>(terms: I) -> $ty { terms.fold($ty::from_vec4($four::ZERO), |a, b| a + *b) }
            }

            unsafe impl $ty {
                fn from_xyzw(x: $number, y: $number, z: $number, w: $number) -> $ty { $make { x, y, z, w } $(.$build())? }
                fn from_array([x, y, z, w]: [$number; 4]) -> $ty { $ty::from_xyzw(x, y, z, w) }
                fn from_vec4(v: $four) -> $ty { $ty::from_xyzw(v.x, v.y, v.z, v.w) }
                fn to_array(&self) -> [$number; 4] { [self.x, self.y, self.z, self.w] }
                fn xyz(self) -> $three { $three { x: self.x, y: self.y, z: self.z } }

                fn from_axis_angle(axis: $three, angle: $number) -> $ty { $ty::from_vec4((axis * (angle * 0.5).sin()).extend((angle * 0.5).cos())) }
                fn from_scaled_axis(v: $three) -> $ty { let angle = v.length(); if angle == 0.0 { $ty::IDENTITY } else { $ty::from_axis_angle(v / angle, angle) } }
                fn from_rotation_x(angle: $number) -> $ty { $ty::from_xyzw((angle * 0.5).sin(), 0.0, 0.0, (angle * 0.5).cos()) }
                fn from_rotation_y(angle: $number) -> $ty { $ty::from_xyzw(0.0, (angle * 0.5).sin(), 0.0, (angle * 0.5).cos()) }
                fn from_rotation_z(angle: $number) -> $ty { $ty::from_xyzw(0.0, 0.0, (angle * 0.5).sin(), (angle * 0.5).cos()) }
                fn from_rotation_arc(from: $three, to: $three) -> $ty {
                    let (cosine, nearly_one) = (from.dot(to), 1.0 - 2.0 * $number::EPSILON);
                    if cosine > nearly_one { return $ty::IDENTITY; }
                    if cosine < -nearly_one { return $ty::from_axis_angle(from.any_orthonormal_vector(), std::$number::consts::PI); }
                    $ty::from_vec4(from.cross(to).extend(1.0 + cosine).normalize())
                }
                // Shepperd's method: it starts from a component that is not small.
                fn from_mat3(m: &$mat3) -> $ty {
                    let $mat3 { x_axis: a, y_axis: b, z_axis: c } = *m;
                    let (even, odd) = ($three::new(b.z + c.y, a.z + c.x, a.y + b.x), $three::new(b.z - c.y, c.x - a.z, a.y - b.x));
                    let (base, gap) = if c.z <= 0.0 { (1.0 - c.z, b.y - a.x) } else { (1.0 + c.z, b.y + a.x) };
                    let square = if gap <= 0.0 { base - gap } else { base + gap };
                    let scaled = match (c.z <= 0.0, gap <= 0.0) {
                        (true, true) => $ty::from_xyzw(square, even.z, even.y, odd.x),
                        (true, false) => $ty::from_xyzw(even.z, square, even.x, odd.y),
                        (false, true) => $ty::from_xyzw(even.y, even.x, square, odd.z),
                        (false, false) => $ty::from_vec4(odd.extend(square)),
                    };
                    scaled * (0.5 / square.sqrt())
                }
                fn to_scaled_axis(self) -> $three { let (axis, angle) = self.to_axis_angle(); axis * angle }
                fn to_axis_angle(self) -> ($three, $number) {
                    let sine = self.xyz().length();
                    if sine >= 1e-8 { (self.xyz() / sine, 2.0 * sine.atan2(self.w)) } else { ($three::X, 0.0) }
                }

                fn dot(self, other: $ty) -> $number { $four::from(self).dot($four::from(other)) }
                fn length(self) -> $number { self.dot(self).sqrt() }
                fn length_squared(self) -> $number { self.dot(self) }
                fn normalize(self) -> $ty { $ty::from_vec4($four::from(self).normalize()) }
                fn is_finite(self) -> bool { $four::from(self).is_finite() }
                fn is_normalized(self) -> bool { $four::from(self).is_normalized() }
                fn is_nan(self) -> bool { $four::from(self).is_nan() }
                fn conjugate(self) -> $ty { $ty::from_xyzw(-self.x, -self.y, -self.z, self.w) }
                fn inverse(self) -> $ty { self.conjugate() }
                fn angle_between(self, other: $ty) -> $number { arc(self.dot(other).abs()) * 2.0 }
                fn lerp(self, end: $ty, along: $number) -> $ty {
                    let cosine = self.dot(end);
                    let is_opposed = if $four::IS_PACKED { cosine.is_sign_negative() } else { !(cosine >= 0.0) };
                    (self * (1.0 - along) + (if is_opposed { -end } else { end }) * along).normalize()
                }
                fn slerp(self, end: $ty, along: $number) -> $ty {
                    let cosine = self.dot(end);
                    let end = if cosine < 0.0 { -end } else { end };
                    if cosine.abs() > 1.0 - $number::EPSILON { return (self * (1.0 - along) + end * along).normalize(); }
                    let angle = arc(cosine.abs());
                    (self * (angle * (1.0 - along)).sin() + end * (angle * along).sin()) * (1.0 / angle.sin())
                }

                fn mul_vec3(self, point: $three) -> $three {
                    let axis = self.xyz();
                    point * (self.w * self.w - axis.dot(axis)) + axis * (point.dot(axis) * 2.0) + axis.cross(point) * (self.w * 2.0)
                }
                fn mul_quat(self, other: $ty) -> $ty {
                    let [x, y, z, w] = other.to_array();
                    let (by_w, by_x) = (other * self.w, $ty::from_xyzw(w, -z, y, -x) * self.x);
                    let (by_y, by_z) = ($ty::from_xyzw(z, w, -x, -y) * self.y, $ty::from_xyzw(-y, x, w, -z) * self.z);
                    if $four::IS_PACKED { (by_w + by_x) + (by_y + by_z) } else { by_w + by_x + by_y + by_z }
                }
            }
        }
    )*};
}

quaternions! {
    Quat f32 Vec3 Vec4 Mat3 [QuatFields build];
    DQuat f64 DVec3 DVec4 DMat3 [DQuat];
}
