//! Affine transforms.

use glam::*;

use crate::{foreign, offload};

#[offload]
fn placed(linear: Mat3, shift: Vec3) -> Affine3A {
    Affine3A { matrix3: Mat3A::from(linear), translation: shift.to_vec3a() }
}

foreign! {
    #![implement_offload]

    unsafe impl Mul for Affine3A {
        fn mul(self, first: Affine3A) -> Affine3A { Affine3A { matrix3: self.matrix3 * first.matrix3, translation: self.transform_point3a(first.translation) } }
    }

    unsafe impl Affine3A {
        fn from_mat3_translation(linear: Mat3, shift: Vec3) -> Affine3A { placed(linear, shift) }
        fn from_translation(shift: Vec3) -> Affine3A { placed(Mat3::IDENTITY, shift) }
        fn from_scale(scale: Vec3) -> Affine3A { placed(Mat3::from_diagonal(scale), Vec3::ZERO) }
        fn from_quat(rotation: Quat) -> Affine3A { placed(Mat3::from_quat(rotation), Vec3::ZERO) }
        fn from_rotation_translation(rotation: Quat, shift: Vec3) -> Affine3A { placed(Mat3::from_quat(rotation), shift) }
        fn from_mat4(m: Mat4) -> Affine3A { placed(Mat3::from_mat4(m), m.w_axis.truncate()) }
        fn from_scale_rotation_translation(scale: Vec3, rotation: Quat, shift: Vec3) -> Affine3A {
            Affine3A::from_mat4(Mat4::from_scale_rotation_translation(scale, rotation, shift))
        }
        fn inverse(&self) -> Affine3A { let matrix3 = self.matrix3.inverse(); Affine3A { matrix3, translation: -(matrix3 * self.translation) } }
        fn transform_vector3a(&self, v: Vec3A) -> Vec3A { self.matrix3 * v }
        fn transform_point3a(&self, point: Vec3A) -> Vec3A { self.matrix3 * point + self.translation }
        fn transform_vector3(&self, v: Vec3) -> Vec3 { self.matrix3 * v }
        fn transform_point3(&self, point: Vec3) -> Vec3 { self.transform_point3a(point.to_vec3a()).to_vec3() }
    }

    unsafe impl Mul for Affine2 {
        fn mul(self, first: Affine2) -> Affine2 { Affine2 { matrix2: self.matrix2 * first.matrix2, translation: self.transform_point2(first.translation) } }
    }

    unsafe impl Affine2 {
        fn from_translation(translation: Vec2) -> Affine2 { Affine2 { matrix2: Mat2::IDENTITY, translation } }
        fn from_angle_translation(angle: f32, translation: Vec2) -> Affine2 { Affine2 { matrix2: Mat2::from_angle(angle), translation } }
        fn from_scale_angle_translation(scale: Vec2, angle: f32, translation: Vec2) -> Affine2 {
            let turn = Mat2::from_angle(angle);
            Affine2 { matrix2: Mat2::from_cols(turn.x_axis * scale.x, turn.y_axis * scale.y), translation }
        }
        fn inverse(&self) -> Affine2 { let matrix2 = self.matrix2.inverse(); Affine2 { matrix2, translation: -(matrix2 * self.translation) } }
        fn transform_vector2(&self, v: Vec2) -> Vec2 { self.matrix2 * v }
        fn transform_point2(&self, point: Vec2) -> Vec2 { self.matrix2 * point + self.translation }
    }
}
