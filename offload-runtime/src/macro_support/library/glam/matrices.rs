//! Matrices.

use glam::*;

use super::Mat2Fields;
use super::components::Vector;
use crate::foreign;

/// Each column comes with its number, and with the name of the component that weighs it.
macro_rules! any_size {
    (
        $ty:ident $column:ident $number:ident $len:literal $mul_vector:ident $mul_matrix:ident
        [$make:ident $($build:ident)?] [$($axis:ident $at:tt $f:ident),*] [$($later:ident $weight:ident),*]
    ) => {
        foreign! {
            #![implement_offload]

            unsafe impl Mul<$column> for $ty { fn mul(self, v: $column) -> $column { self.x_axis * v.x $(+ self.$later * v.$weight)* } }
            unsafe impl Mul for $ty { fn mul(self, other: $ty) -> $ty { $make { $($axis: self * other.$axis),* } $(.$build())? } }

            unsafe impl $ty {
                fn from_cols($($axis: $column),*) -> $ty { $make { $($axis),* } $(.$build())? }
                fn from_cols_array(all: &[$number; $len * $len]) -> $ty {
                    let column = |c: usize| $column::from_array(std::array::from_fn(|r| all[$len * c + r]));
                    $make { $($axis: column($at)),* } $(.$build())?
                }
                fn from_cols_array_2d(all: &[[$number; $len]; $len]) -> $ty { $make { $($axis: $column::from_array(all[$at])),* } $(.$build())? }
                fn to_cols_array_2d(&self) -> [[$number; $len]; $len] { [$(self.$axis.to_array()),*] }
                fn to_cols_array(&self) -> [$number; $len * $len] { let all = self.to_cols_array_2d(); std::array::from_fn(|k| all[k / $len][k % $len]) }
                fn from_diagonal(diagonal: $column) -> $ty { let mut m = $ty::ZERO; $(m.$axis.$f = diagonal.$f;)* m }
                fn col(&self, index: usize) -> $column { match index { $($at => self.$axis,)* _ => panic!("index out of bounds") } }
                fn col_mut(&mut self, index: usize) -> &mut $column { match index { $($at => &mut self.$axis,)* _ => panic!("index out of bounds") } }
                fn abs(&self) -> $ty { $make { $($axis: self.$axis.abs()),* } $(.$build())? }
                fn row(&self, index: usize) -> $column { self.transpose().col(index) }
                fn transpose(&self) -> $ty {
                    let all = self.to_cols_array_2d();
                    $ty::from_cols_array_2d(&std::array::from_fn(|c| std::array::from_fn(|r| all[r][c])))
                }
                fn is_finite(&self) -> bool { $(self.$axis.is_finite())&&* }
                fn mul_scalar(&self, factor: $number) -> $ty { *self * factor }
                fn $mul_vector(&self, vector: $column) -> $column { *self * vector }
                fn $mul_matrix(&self, other: &$ty) -> $ty { *self * *other }
            }
        }
    };
}

macro_rules! matrices {
    ($($number:ident $quat:ident: $mat2:ident $make:tt $two:ident, $mat3:ident $three:ident, $mat4:ident $four:ident;)*) => {$(
        any_size!($mat2 $two $number 2 mul_vec2 mul_mat2 $make [x_axis 0 x, y_axis 1 y] [y_axis y]);
        any_size!($mat3 $three $number 3 mul_vec3 mul_mat3 [$mat3] [x_axis 0 x, y_axis 1 y, z_axis 2 z] [y_axis y, z_axis z]);
        any_size!($mat4 $four $number 4 mul_vec4 mul_mat4 [$mat4] [x_axis 0 x, y_axis 1 y, z_axis 2 z, w_axis 3 w] [y_axis y, z_axis z, w_axis w]);

        foreign! {
            #![implement_offload]

            unsafe impl $mat2 {
                fn from_angle(angle: $number) -> $mat2 { let (s, c) = angle.sin_cos(); $mat2::from_cols_array_2d(&[[c, s], [-s, c]]) }
                fn determinant(&self) -> $number { self.x_axis.perp_dot(self.y_axis) }
                fn inverse(&self) -> $mat2 {
                    let (a, b) = (self.x_axis, self.y_axis);
                    $mat2::from_cols_array_2d(&[[b.y, -a.y], [-b.x, a.x]]) * (1.0 / self.determinant())
                }
            }

            unsafe impl $mat3 {
                fn from_mat4(m: $mat4) -> $mat3 { $mat3 { x_axis: m.x_axis.xyz(), y_axis: m.y_axis.xyz(), z_axis: m.z_axis.xyz() } }
                fn from_quat(q: $quat) -> $mat3 {
                    let twice = (q + q).xyz();
                    let (by_x, by_y, by_w, zz) = (twice * q.x, twice * q.y, twice * q.w, twice.z * q.z);
                    $mat3 {
                        x_axis: $three { x: 1.0 - (by_y.y + zz), y: by_x.y + by_w.z, z: by_x.z - by_w.y },
                        y_axis: $three { x: by_x.y - by_w.z, y: 1.0 - (by_x.x + zz), z: by_y.z + by_w.x },
                        z_axis: $three { x: by_x.z + by_w.y, y: by_y.z - by_w.x, z: 1.0 - (by_x.x + by_y.y) },
                    }
                }
                // Rodrigues' formula.
                fn from_axis_angle(axis: $three, angle: $number) -> $mat3 {
                    let (s, c) = angle.sin_cos();
                    let (skew, own, mixed) = (axis * s, axis * axis * (1.0 - c) + c, axis.yzx() * axis.zxy() * (1.0 - c));
                    let (above, below) = (mixed + skew, mixed - skew);
                    $mat3::from_cols_array_2d(&[[own.x, above.z, below.y], [below.z, own.y, above.x], [above.y, below.x, own.z]])
                }
                fn from_rotation_x(angle: $number) -> $mat3 { let (s, c) = angle.sin_cos(); $mat3::from_cols_array_2d(&[[1.0, 0.0, 0.0], [0.0, c, s], [0.0, -s, c]]) }
                fn from_rotation_y(angle: $number) -> $mat3 { let (s, c) = angle.sin_cos(); $mat3::from_cols_array_2d(&[[c, 0.0, -s], [0.0, 1.0, 0.0], [s, 0.0, c]]) }
                fn from_rotation_z(angle: $number) -> $mat3 { let (s, c) = angle.sin_cos(); $mat3::from_cols_array_2d(&[[c, s, 0.0], [-s, c, 0.0], [0.0, 0.0, 1.0]]) }
                fn from_angle(angle: $number) -> $mat3 { $mat3::from_rotation_z(angle) }
                fn from_translation(shift: $two) -> $mat3 { $mat3 { z_axis: shift.extend(1.0), ..$mat3::IDENTITY } }
                fn from_scale(scale: $two) -> $mat3 { $mat3::from_diagonal(scale.extend(1.0)) }
                fn transform_vector2(&self, v: $two) -> $two { self.x_axis.xy() * v.x + self.y_axis.xy() * v.y }
                fn transform_point2(&self, point: $two) -> $two { self.transform_vector2(point) + self.z_axis.xy() }
                fn determinant(&self) -> $number { self.x_axis.dot(self.y_axis.cross(self.z_axis)) }
                fn inverse(&self) -> $mat3 {
                    let $mat3 { x_axis: a, y_axis: b, z_axis: c } = *self;
                    $mat3 { x_axis: b.cross(c), y_axis: c.cross(a), z_axis: a.cross(b) }.transpose() * (1.0 / self.determinant())
                }
            }

            unsafe impl $mat4 {
                fn from_mat3(m: $mat3) -> $mat4 { $mat4 { x_axis: m.x_axis.extend(0.0), y_axis: m.y_axis.extend(0.0), z_axis: m.z_axis.extend(0.0), w_axis: $four::W } }
                fn from_quat(rotation: $quat) -> $mat4 { $mat4::from_mat3($mat3::from_quat(rotation)) }
                fn from_axis_angle(axis: $three, angle: $number) -> $mat4 { $mat4::from_mat3($mat3::from_axis_angle(axis, angle)) }
                fn from_rotation_x(angle: $number) -> $mat4 { $mat4::from_mat3($mat3::from_rotation_x(angle)) }
                fn from_rotation_y(angle: $number) -> $mat4 { $mat4::from_mat3($mat3::from_rotation_y(angle)) }
                fn from_rotation_z(angle: $number) -> $mat4 { $mat4::from_mat3($mat3::from_rotation_z(angle)) }
                fn from_translation(shift: $three) -> $mat4 { $mat4 { w_axis: shift.extend(1.0), ..$mat4::IDENTITY } }
                fn from_scale(scale: $three) -> $mat4 { $mat4::from_diagonal(scale.extend(1.0)) }
                fn from_rotation_translation(rotation: $quat, shift: $three) -> $mat4 { $mat4 { w_axis: shift.extend(1.0), ..$mat4::from_quat(rotation) } }
                fn from_scale_rotation_translation(scale: $three, rotation: $quat, shift: $three) -> $mat4 {
                    let m = $mat4::from_rotation_translation(rotation, shift);
                    $mat4 { x_axis: m.x_axis * scale.x, y_axis: m.y_axis * scale.y, z_axis: m.z_axis * scale.z, ..m }
                }
                fn to_scale_rotation_translation(&self) -> ($three, $quat, $three) {
                    let m = $mat3::from_mat4(*self);
                    let scale = $three::new(m.x_axis.length() * m.determinant().signum(), m.y_axis.length(), m.z_axis.length());
                    let turn = $mat3::from_cols(m.x_axis * (1.0 / scale.x), m.y_axis * (1.0 / scale.y), m.z_axis * (1.0 / scale.z));
                    (scale, $quat::from_mat3(&turn), self.w_axis.xyz())
                }
                fn transform_vector3(&self, v: $three) -> $three { (self.x_axis * v.x + self.y_axis * v.y + self.z_axis * v.z).xyz() }
                fn transform_point3(&self, point: $three) -> $three { self.transform_vector3(point) + self.w_axis.xyz() }
                fn project_point3(&self, p: $three) -> $three {
                    let seen = self.x_axis * p.x + self.y_axis * p.y + self.z_axis * p.z + self.w_axis;
                    seen.xyz() / seen.w
                }
                fn determinant(&self) -> $number {
                    let m = self.to_cols_array_2d();
                    let term = |r: usize| m[0][r] * minor(&m, 0, r);
                    if $four::IS_PACKED { (term(0) + term(2)) + (-term(1) - term(3)) } else { term(0) - term(1) + term(2) - term(3) }
                }
                fn inverse(&self) -> $mat4 {
                    let m = self.to_cols_array_2d();
                    let cofactor = |c: usize, r: usize| if (c + r) % 2 == 0 { minor(&m, c, r) } else { -minor(&m, c, r) };
                    let cofactors = $mat4::from_cols_array_2d(&std::array::from_fn(|c| std::array::from_fn(|r| cofactor(c, r))));
                    cofactors.transpose() * (1.0 / self.x_axis.dot(cofactors.x_axis))
                }
            }
        }
    )*};
}

matrices! {
    f32 Quat: Mat2 [Mat2Fields build] Vec2, Mat3 Vec3, Mat4 Vec4;
    f64 DQuat: DMat2 [DMat2] DVec2, DMat3 DVec3, DMat4 DVec4;
}

/// The determinant without one column and one row, expanded along the first column that is left.
#[crate::offload]
fn minor<T: crate::Real>(m: &[[T; 4]; 4], column: usize, row: usize) -> T {
    let rest = |c: usize, r: usize| m[c + (c >= column) as usize][r + (r >= row) as usize];
    let lower = |a: usize, b: usize| rest(1, a) * rest(2, b) - rest(2, a) * rest(1, b);
    rest(0, 0) * lower(1, 2) - rest(0, 1) * lower(0, 2) + rest(0, 2) * lower(0, 1)
}
