//! `Vec3A`, which is a `Vec3` in one register, and the transforms that are made of it.

use glam::*;

use super::Vec3AFields;
use crate::foreign;

foreign! {
    #![implement_offload]

    unsafe impl Vec3 {
        fn to_vec3a(self) -> Vec3A { Vec3AFields { x: self.x, y: self.y, z: self.z, unused: self.z }.build() }
    }

    unsafe impl From<Vec3> for Vec3A { fn from(v: Vec3) -> Vec3A { v.to_vec3a() } }
    unsafe impl From<Vec3A> for Vec3 { fn from(v: Vec3A) -> Vec3 { v.to_vec3() } }
    unsafe impl PartialEq for Vec3A { fn eq(&self, other: &Vec3A) -> bool { self.to_vec3() == other.to_vec3() } }

    unsafe impl Vec3A {
        fn to_vec3(self) -> Vec3 { Vec3 { x: self.x, y: self.y, z: self.z } }
        fn extend(self, w: f32) -> Vec4 { self.to_vec3().extend(w) }
        fn truncate(self) -> Vec2 { Vec2 { x: self.x, y: self.y } }
        fn cross(self, other: Vec3A) -> Vec3A { self.to_vec3().cross(other.to_vec3()).to_vec3a() }
        fn any_orthonormal_pair(self) -> (Vec3A, Vec3A) { let (a, b) = self.to_vec3().any_orthonormal_pair(); (a.to_vec3a(), b.to_vec3a()) }
    }

    unsafe impl Mul<Vec3A> for Quat { fn mul(self, v: Vec3A) -> Vec3A { (self * v.to_vec3()).to_vec3a() } }
    unsafe impl Mul<Vec3A> for Mat3A { fn mul(self, v: Vec3A) -> Vec3A { self.x_axis * v.x + self.y_axis * v.y + self.z_axis * v.z } }

    unsafe impl Mul for Mat3A {
        fn mul(self, m: Mat3A) -> Mat3A { Mat3A { x_axis: self * m.x_axis, y_axis: self * m.y_axis, z_axis: self * m.z_axis } }
    }

    unsafe impl Mul for Affine3A {
        fn mul(self, first: Affine3A) -> Affine3A { Affine3A { matrix3: self.matrix3 * first.matrix3, translation: self.transform_point3a(first.translation) } }
    }

    unsafe impl Affine3A {
        fn transform_vector3a(&self, v: Vec3A) -> Vec3A { self.matrix3 * v }
        fn transform_point3a(&self, point: Vec3A) -> Vec3A { self.matrix3 * point + self.translation }
        fn transform_vector3(&self, v: Vec3) -> Vec3 { self.transform_vector3a(v.to_vec3a()).to_vec3() }
        fn transform_point3(&self, point: Vec3) -> Vec3 { self.transform_point3a(point.to_vec3a()).to_vec3() }
    }
}
