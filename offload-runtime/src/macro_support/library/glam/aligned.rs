//! `Vec3A`, which is a `Vec3` in one register, and `Mat3A`.

use glam::*;

use super::Vec3AFields;
use crate::foreign;

foreign! {
    #![implement_offload]

    unsafe impl Vec3 {
        fn to_vec3a(self) -> Vec3A { Vec3AFields { x: self.x, y: self.y, z: self.z, _unused: self.z }.build() }
    }

    unsafe impl From<Vec3> for Vec3A { fn from(v: Vec3) -> Vec3A { v.to_vec3a() } }
    unsafe impl From<Vec3A> for Vec3 { fn from(v: Vec3A) -> Vec3 { v.to_vec3() } }
    unsafe impl PartialEq for Vec3A { fn eq(&self, other: &Vec3A) -> bool { self.to_vec3() == other.to_vec3() } }

    unsafe impl Vec3A {
        fn to_vec3(self) -> Vec3 { Vec3 { x: self.x, y: self.y, z: self.z } }
    }

    unsafe impl Mul<Vec3A> for Quat { fn mul(self, v: Vec3A) -> Vec3A { (self * v.to_vec3()).to_vec3a() } }
    unsafe impl Mul<Vec3A> for Mat3A { fn mul(self, v: Vec3A) -> Vec3A { self.x_axis * v.x + self.y_axis * v.y + self.z_axis * v.z } }

    unsafe impl Mul for Mat3A {
        fn mul(self, m: Mat3A) -> Mat3A { Mat3A { x_axis: self * m.x_axis, y_axis: self * m.y_axis, z_axis: self * m.z_axis } }
    }

    unsafe impl Mul<Vec3> for Mat3A { fn mul(self, v: Vec3) -> Vec3 { (self * v.to_vec3a()).to_vec3() } }
    unsafe impl Mul<Vec3A> for Mat3 { fn mul(self, v: Vec3A) -> Vec3A { (self * v.to_vec3()).to_vec3a() } }

    unsafe impl From<Mat3> for Mat3A {
        fn from(m: Mat3) -> Mat3A { Mat3A { x_axis: m.x_axis.to_vec3a(), y_axis: m.y_axis.to_vec3a(), z_axis: m.z_axis.to_vec3a() } }
    }

    unsafe impl From<Mat3A> for Mat3 {
        fn from(m: Mat3A) -> Mat3 { Mat3 { x_axis: m.x_axis.to_vec3(), y_axis: m.y_axis.to_vec3(), z_axis: m.z_axis.to_vec3() } }
    }

    unsafe impl Mat3A {
        fn from_cols(x_axis: Vec3A, y_axis: Vec3A, z_axis: Vec3A) -> Mat3A { Mat3A { x_axis, y_axis, z_axis } }
        fn from_diagonal(diagonal: Vec3) -> Mat3A { Mat3A::from(Mat3::from_diagonal(diagonal)) }
        fn from_quat(rotation: Quat) -> Mat3A { Mat3A::from(Mat3::from_quat(rotation)) }
        fn from_mat4(m: Mat4) -> Mat3A { Mat3A::from(Mat3::from_mat4(m)) }
        fn transpose(&self) -> Mat3A { Mat3A::from(Mat3::from(*self).transpose()) }
        fn inverse(&self) -> Mat3A { Mat3A::from(Mat3::from(*self).inverse()) }
        fn determinant(&self) -> f32 { Mat3::from(*self).determinant() }
        fn mul_vec3(&self, v: Vec3) -> Vec3 { *self * v }
        fn mul_vec3a(&self, v: Vec3A) -> Vec3A { *self * v }
    }

    unsafe impl Quat { fn mul_vec3a(self, v: Vec3A) -> Vec3A { self * v } }

    unsafe impl Mat4 {
        fn transform_point3a(&self, point: Vec3A) -> Vec3A { self.transform_point3(point.to_vec3()).to_vec3a() }
        fn transform_vector3a(&self, v: Vec3A) -> Vec3A { self.transform_vector3(v.to_vec3()).to_vec3a() }
    }
}
