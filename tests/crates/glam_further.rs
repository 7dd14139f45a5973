//! The other integer vectors, swizzles, masks in a register, affine transforms and Euler's angles.

#![allow(clippy::type_complexity, reason = "each function returns all its results")]

use glam::*;
use offload::prelude::*;
use offload::tools::Diff;

use crate::numbers;

agree_with_the_crate!(of_integers, of_swizzles, of_registers, of_affine, of_operators_by_name, of_turns within 1e-4);
offload_tests::on_copying_devices!(the_diff_ignores_an_unused_lane);

#[offload]
fn of_integers(
    seed: u64,
) -> ([U8Vec3; 4], [I64Vec2; 3], USizeVec4, I16Vec3, [u32; 2], (u8, u8, u8)) {
    let (colour, cell) = (u8vec3(seed as u8, 200, 7), ivec3(seed as i32 - 150, 7, -3));
    let (other, far) = (U8Vec3::from((1, 99, 250)), I64Vec2::from(cell.xz()));
    let far: I64Vec2 = far << 33;
    let bytes = [
        colour.wrapping_add(other).wrapping_mul(other),
        colour.saturating_add(other) / 3,
        colour.saturating_sub(other).saturating_mul(other) & 0x7f,
        colour.wrapping_sub(other).max(cell.as_u8vec3()),
    ];
    let sizes = USizeVec4::from((colour.as_usizevec3(), 5)) * usizevec4(1, 2, 3, 4) % 17;
    let distances = [cell.manhattan_distance(IVec3::ONE), cell.chebyshev_distance(IVec3::X)];
    (
        bytes,
        [-far, 3 - far, far.abs().perp() >> uvec2(1, 2)],
        sizes,
        cell.as_i16vec3().signum(),
        distances,
        colour.into(),
    )
}

#[offload]
fn of_swizzles(seed: u64) -> ([Vec2; 3], [Vec3; 6], [Vec4; 3], Vec3A, f32, [f32; 5]) {
    let v = Vec4::from(numbers::<f32, 4>(seed));
    let ((unit, length), mut written) = (v.xyz().trunc().normalize_and_length(), [9.0; 5]);
    v.zyx().write_to_slice(&mut written[1..]);
    let threes = [v.wzy(), v.xxw(), v.xy().yyx(), v.xyz().zzx(), unit, v.project()];
    (
        [v.zw(), v.wx(), v.xyz().zx()],
        threes,
        [v.wwww(), v.wzyx(), v.xy().xyxy()],
        v.xyz().to_vec3a().yzz(),
        length,
        written,
    )
}

#[offload]
fn of_registers(seed: u64) -> ([Vec3A; 4], Vec4, [u32; 3], [bool; 3]) {
    let [a, b] = [seed, !seed].map(|seed| Vec4::from(numbers::<f32, 4>(seed)));
    let (u, v) = (a.xyz().as_dvec3().as_vec3a(), b.xyz().to_vec3a());
    let (less, wide) = (u.cmplt(v), a.cmpge(b) & !a.cmpeq(Vec4::ZERO));
    let vectors =
        [Vec3A::select(less, u, v), u.mul_add(v, u), u.with_z(b.w), u.any_orthogonal_vector()];
    let masks = [less.bitmask(), wide.bitmask(), a.xyz().cmpgt(b.xyz()).bitmask()];
    (
        vectors,
        Vec4::select(wide, a, b),
        masks,
        [less.all(), wide.any(), wide.test(seed as usize % 4)],
    )
}

#[offload]
fn of_affine(
    seed: u64,
) -> ([Affine3A; 6], [Mat3A; 4], [Vec3A; 5], Affine2, [Vec2; 2], (Vec3, Quat, Vec3), Mat4, f32) {
    let mut m = Mat4::from_cols_array(&numbers(seed));
    *m.col_mut(seed as usize % 4) *= 0.7;
    let (three, q, v) = (Mat3::from_mat4(m), Quat::from_vec4(m.w_axis), m.y_axis.wxy());
    let (aligned, u) = (Mat3A::from_mat4(m), v.to_vec3a());
    let spatial = [
        Affine3A::from_mat4(m).inverse(),
        Affine3A::from_mat3_translation(three, v),
        Affine3A::from_translation(v) * Affine3A::from_scale(v + 4.0),
        Affine3A::from_quat(q),
        Affine3A::from_rotation_translation(Quat::from_mat3(&three), v),
        Affine3A::from_scale_rotation_translation(v, q, -v),
    ];
    let matrices = [
        aligned.transpose() - Mat3A::from_quat(q),
        aligned.inverse() * 0.3,
        Mat3A::from_cols(u, -u, u * u),
        Mat3A::from_diagonal(v),
    ];
    let vectors = [
        three * u,
        aligned.mul_vec3a(u) + aligned.mul_vec3(v).to_vec3a(),
        q.mul_vec3a(u),
        m.transform_point3a(u),
        m.transform_vector3a(u),
    ];
    let flat =
        Affine2 { matrix2: Mat2::from_cols(m.x_axis.xy(), m.x_axis.zw()), translation: v.xz() };
    let points = [flat.transform_point2(v.xy()), flat.transform_vector2(v.xy())];
    let parts = m.to_scale_rotation_translation();
    (
        spatial,
        matrices,
        vectors,
        flat.inverse() * Affine2::from_translation(v.yz()),
        points,
        parts,
        m.abs(),
        aligned.determinant(),
    )
}

#[offload]
fn of_operators_by_name(seed: u64) -> (Vec3, Option<f32>, u64) {
    use std::ops::{Mul, Sub};
    let all = numbers::<f32, 4>(seed);
    let total = all.iter().map(|&x| Vec3::X * x).fold(Vec3::ONE, std::ops::Add::add);
    (total, all.into_iter().reduce(Mul::mul), Sub::sub(seed + 7, 2) * 3)
}

const ORDERS: [EulerRot; 24] = {
    use EulerRot::*;
    [
        ZYX, ZXY, YXZ, YZX, XYZ, XZY, ZYZ, ZXZ, YXY, YZY, XYX, XZX, ZYXEx, ZXYEx, YXZEx, YZXEx,
        XYZEx, XZYEx, ZYZEx, ZXZEx, YXYEx, YZYEx, XYXEx, XZXEx,
    ]
};

#[offload]
fn of_turns(seed: u64) -> (Quat, DMat4, [Vec3; 9], [Vec2; 2], Affine2, bool) {
    let ([a, b, c], order) = (numbers::<f32, 3>(seed), ORDERS[seed as usize % 24]);
    let (q, v, goal) = (Quat::from_euler(order, a, b, c), vec3(a, b, 1.0), vec3(0.1, c, 0.3));
    let vectors = [
        v.rotate_x(c),
        v.rotate_y(c),
        v.rotate_z(c),
        v.rotate_axis(goal.normalize(), c),
        v.rotate_towards(goal, 0.2),
        Quat::from_euler(EulerRot::YXZ, 0.3, 0.1 * b, 0.1 * c).to_scaled_axis(),
        v.exp2(),
        (v + 4.0).log2(),
        v.sin_cos().0 - 2.0 * v.sin_cos().1,
    ];
    let flat = [v.yz().rotate_angle(c), v.yz().rotate_towards(goal.xy(), 0.2)];
    let placed = Affine2::from_scale_angle_translation(v.xy(), c, v.yz())
        * Affine2::from_angle_translation(a, v.xz());
    (
        q,
        DMat4::from_euler(order, a.into(), b.into(), c.into()),
        vectors,
        flat,
        placed,
        q.is_normalized(),
    )
}

#[offload]
fn the_diff_ignores_an_unused_lane() {
    let mut poses = vec![Affine3A::from_translation(vec3(1.0, 2.0, 3.0)); 8];
    let mut points = vec![Vec3A::from_vec4(vec4(1.0, 2.0, 3.0, 77.0)); 8];
    let report = Diff::between(Device::cpu(), Device::current()).run(|| {
        #[offload]
        for (pose, point) in poses.iter_mut().zip(points.iter_mut()) {
            *point = *point * 2.0 + pose.translation;
            pose.matrix3.x_axis += *point;
        }
    });
    report.assert_clean();
}
