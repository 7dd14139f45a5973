#![allow(clippy::type_complexity, reason = "each function returns all its results")]

use glam::*;
use offload::prelude::*;
use offload_tests::assert_panics;

use crate::numbers;

agree_with_the_crate!(
    of_vec2, of_vec3, of_vec4, of_dvec2, of_dvec3, of_dvec4, of_one_size, of_integers, of_quat, of_dquat,
    of_mat2, of_mat3, of_mat4, of_dmat2, of_dmat3, of_dmat4, of_some_matrices, of_angles within 1e-5,
    of_aligned, of_masks, of_parts, of_transforms, of_dtransforms, of_turns within 1e-4, of_dturns within 1e-9,
);
offload_tests::on_every_device!(buffers_and_fields, a_packed_field_is_written_through_a_borrow);

macro_rules! vectors {
    ($($name:ident $ty:ident $number:ident),*) => {$(
        #[offload]
        fn $name(seed: u64) -> ([$ty; 46], [$number; 12], [bool; 6], Option<$ty>) {
            let (a, b) = ($ty::from_array(numbers(seed)), $ty::from(numbers::<$number, { size_of::<$ty>() / size_of::<$number>() }>(!seed)));
            let [s] = numbers::<$number, 1>(seed << 20);
            let mut changed = a;
            changed *= 0.1;
            changed += b;
            changed.y -= s;
            changed[seed as usize % 2] *= 3.0;
            let vectors = [
                a + b, a - s, s * a * b, 0.1 / a, -a, changed, [a, b].iter().sum(), a.min(b), a.max(b),
                a.clamp($ty::NEG_ONE, $ty::splat(2.0)), a.abs().sqrt(), a.signum(), a.normalize(),
                a.normalize_or(b), (a * s).normalize_or_zero(), a.recip(), a.copysign(b), a.mul_add(b, changed),
                a.lerp(b, s), a.midpoint(b), a.project_onto(b), a.reject_from(b), a.clamp_length_max(s.abs()),
                a.reflect(b), a.refract(b, s), a.map(|x| x + s), a.with_x(s).with_y(1.0),
                a.floor(), a.ceil(), a.round(), (a * 0.5).round(), a.trunc(), a.fract(), a.fract_gl(), a.saturate(), a.rem_euclid(b),
                a.div_euclid(b), a.clamp_length(1.0, 3.0), a.clamp_length_min(2.5), a.move_towards(b, s.abs()), a.project_onto_normalized(b),
                a.reject_from_normalized(b), a.step(b), a.smoothstep(b, changed), [a, b].into_iter().product(), $ty::from_slice(&[s, 1.0, 2.0, 3.0, 4.0]),
            ];
            let numbers = [
                a.dot(b), a.length(), a.length_squared(), a.length_recip(), a.distance(b), a.distance_squared(b),
                a.min_element(), a.max_element(), a.element_sum(), a.element_product(), a[seed as usize % 2] + b.to_array()[1],
                (4 * a.min_position() + a.max_position()) as $number,
            ];
            let tests = [a == b, (a / b).is_finite(), (a / b).is_nan(), a.normalize().is_normalized(), a.is_normalized(), a.abs_diff_eq(b, 2.0)];
            (vectors, numbers, tests, (a * s).try_normalize())
        }
    )*};
}

vectors!(of_vec2 Vec2 f32, of_vec3 Vec3 f32, of_vec4 Vec4 f32, of_dvec2 DVec2 f64, of_dvec3 DVec3 f64, of_dvec4 DVec4 f64);

type OfOneSize = ([Vec3; 11], [Vec2; 3], Vec4, f32, (DVec3, IVec2, UVec4));

#[offload]
fn of_one_size(seed: u64) -> OfOneSize {
    let [x, y, z, w] = numbers(seed);
    let (a, b, flat) = (vec3(x, y, z), Vec3::new(w, x, 0.5), vec2(z, w));
    let rounded = [a.floor(), a.ceil(), a.round(), a.trunc(), a.fract(), a.fract_gl()];
    let [floor, ceil, round, trunc, fract, fract_gl] = rounded;
    let wide = vec4(x, y, z, w) + Vec4::new(w, z, y, x) + Vec4::from((a, w));
    let casts = (a.as_dvec3() + dvec3(0.1, 0.0, 0.0), flat.as_ivec2(), wide.as_uvec4());
    let spatial = [
        a.cross(b),
        a % b,
        flat.extend(x),
        wide.truncate(),
        a.with_z(w),
        floor,
        ceil,
        round,
        trunc,
        fract,
        fract_gl,
    ];
    (
        spatial,
        [flat.perp(), flat.rotate(Vec2::new(x, y)), b.truncate()],
        b.extend(y),
        flat.perp_dot(a.truncate()),
        casts,
    )
}

#[offload]
fn of_integers(seed: u64) -> ([IVec3; 6], UVec2, i32, Vec3) {
    let (a, b) = (IVec3::new(seed as i32 - 150, 7, -3), IVec3 { x: 2, y: -5, z: 9 });
    let bits = !(UVec2::splat(seed as u32) << 3u32 ^ UVec2::X) & 0xfff | UVec2::Y >> 1u32;
    ([a * b - 1, a / b, a % 4, a.cross(b), a.abs().min(b), a.signum()], bits, a.dot(b), a.as_vec3())
}

macro_rules! quaternions {
    ($($name:ident $ty:ident $vector:ident $matrix:ident $wide:ident $number:ident),*) => {$(
        #[offload]
        fn $name(seed: u64) -> ([$ty; 6], [$vector; 3], [$number; 3], $matrix, $wide, bool) {
            let [x, y, z, w] = numbers::<$number, 4>(!seed);
            let (a, b, v) = ($ty::from_array(numbers(seed)), $ty::from_xyzw(x, y, z, w), $vector::new(w, y, x));
            let turns = [a * b, a.mul_quat(b).conjugate(), a.inverse(), a.normalize(), a * 0.3 + b, a - b / x];
            let numbers = [a.dot(b), a.length(), a.length_squared() + a.to_array()[2]];
            (turns, [a * v, b.mul_vec3(v), a.xyz()], numbers, $matrix::from_quat(a), $wide::from_quat(b), a.is_finite() && !b.is_nan())
        }
    )*};
}

quaternions!(of_quat Quat Vec3 Mat3 Mat4 f32, of_dquat DQuat DVec3 DMat3 DMat4 f64);

macro_rules! matrices {
    ($($name:ident $ty:ident $column:ident $number:ident),*) => {$(
        #[offload]
        fn $name(seed: u64) -> ([$ty; 8], [$column; 4], $number) {
            let (a, b) = ($ty::from_cols_array(&numbers(seed)), $ty::from_cols_array(&numbers(!seed)));
            let (v, index) = ($column::from_array(numbers(seed << 20)), seed as usize % 2);
            let matrices = [a * b, a + b - $ty::IDENTITY, 0.3 * a, a / 0.7, -a, a.mul_scalar(v.x), a.transpose(), $ty::from_diagonal(v)];
            (matrices, [a * v, a.col(index), a.row(index), b.y_axis], a.to_cols_array()[3])
        }
    )*};
}

matrices!(of_mat2 Mat2 Vec2 f32, of_mat3 Mat3 Vec3 f32, of_mat4 Mat4 Vec4 f32, of_dmat2 DMat2 DVec2 f64, of_dmat3 DMat3 DVec3 f64, of_dmat4 DMat4 DVec4 f64);

type OfSomeMatrices = (Mat2, DMat2, Mat3, Mat4, [f32; 2], [Vec3; 3], (Vec2, Vec4));

#[offload]
fn of_some_matrices(seed: u64) -> OfSomeMatrices {
    let [x, y, z, w] = numbers(seed);
    let (v, four) = (vec3(x, y, z), Mat4::from_cols_array(&numbers(!seed)));
    let (two, three) = (
        Mat2::from_cols(vec2(x, y), vec2(z, w)),
        Mat3::from_cols(v, four.x_axis.truncate(), vec3(w, 1.5, x)),
    );
    let placed = Mat4::from_translation(v).mul_mat4(&Mat4::from_scale(v))
        + Mat4::from_cols(four.w_axis, Vec4::X, Vec4::Y, Vec4::Z);
    let inverses = (
        two.mul_mat2(&two).inverse(),
        DMat2::from_cols_array(&numbers(seed)).inverse(),
        three.mul_mat3(&three).inverse(),
    );
    let points = [four.transform_point3(v), four.transform_vector3(v), three.mul_vec3(v)];
    (
        inverses.0,
        inverses.1,
        inverses.2,
        placed,
        [two.determinant(), three.determinant()],
        points,
        (two.mul_vec2(v.truncate()), four.mul_vec4(v.extend(w))),
    )
}

#[offload]
fn of_angles(seed: u64) -> ([Quat; 4], [Mat3; 2], Mat4, Mat2, Vec2, f32, [Vec3; 2]) {
    let [angle, x, y] = numbers(seed);
    let (axis, turn) = (vec3(x, y, 1.0).normalize(), Mat4::from_rotation_z(angle));
    let turns = [
        Quat::from_axis_angle(axis, angle),
        Quat::from_rotation_x(angle),
        Quat::from_rotation_y(angle),
        Quat::from_rotation_z(angle),
    ];
    let matrices = [Mat3::from_rotation_x(angle), Mat3::from_rotation_y(angle)];
    (
        turns,
        matrices,
        turn,
        Mat2::from_angle(angle),
        Vec2::from_angle(angle),
        vec2(x, y).to_angle(),
        [axis.exp(), axis.abs().powf(1.5)],
    )
}

#[offload]
fn of_aligned(
    seed: u64,
) -> ([Vec3A; 16], [f32; 6], [Vec3; 2], Affine3A, (Vec4, Vec2, IVec3, bool)) {
    let [x, y, z, s] = numbers(seed);
    let (a, b) = (vec3a(x, y, z), Vec3A::from(Vec3::from_array(numbers(!seed))));
    let pose = Affine3A { matrix3: Mat3A { x_axis: a, y_axis: b, z_axis: a * b }, translation: -b };
    let (first, second) = a.any_orthonormal_pair();
    let vectors = [
        s * a / b - 0.1,
        a.cross(b),
        a.normalize(),
        a.normalize_or_zero(),
        a.floor(),
        a.round(),
        a.min(b),
        a.signum(),
        a.reflect(b),
        a.lerp(b, s),
        [a, b].iter().sum(),
        first,
        second,
        Quat::from_xyzw(s, z, y, x) * a,
        pose.transform_point3a(a),
        pose.transform_vector3a(b),
    ];
    let numbers =
        [a.dot(b), a.length(), (a * 0.0).element_sum(), a.element_product(), a.max_element(), a[2]];
    let moved = [pose.transform_point3(b.into()), pose.transform_vector3(a.to_vec3())];
    (
        vectors,
        numbers,
        moved,
        pose * pose,
        (a.extend(s), a.truncate(), a.as_ivec3(), a == a.trunc()),
    )
}

#[offload]
fn of_masks(seed: u64) -> ([BVec3; 8], [bool; 2], Vec3, IVec2, BVec4) {
    let [a, b] = [seed, !seed].map(|seed| Vec3::from(numbers::<f32, 3>(seed)).trunc());
    let (less, cell) = (a.cmplt(b), a.xy().as_ivec2());
    let mixed = less & !a.cmpeq(Vec3::ONE) | BVec3::new(false, true, false) ^ less;
    let masks =
        [a.cmpeq(b), a.cmpne(b), less, a.cmple(b), a.cmpgt(b), a.cmpge(b), mixed, BVec3::TRUE];
    let kept = IVec2::select(cell.cmpge(IVec2::ZERO), cell, ivec2(7, 9));
    (
        masks,
        [less.any(), less.all()],
        Vec3::select(less, a, b),
        kept,
        a.as_dvec3().extend(1.0).cmpgt(DVec4::ZERO),
    )
}

#[offload]
fn of_parts(seed: u64) -> ([Vec2; 5], [Vec3; 10], [IVec3; 3], Vec4, DVec3, [f32; 2]) {
    let [x, y, z, w] = numbers(seed);
    let (v, wide, cell) = (vec3(x, y, z), vec4(x, y, z, w), ivec3(seed as i32 - 150, 7, -3));
    let (first, second) = v.any_orthonormal_pair();
    let spatial = [
        v.yzx(),
        v.zxy(),
        v.xzy(),
        v.yxz(),
        v.zyx(),
        wide.xyz(),
        first,
        second,
        v.any_orthonormal_vector(),
        v.any_orthogonal_vector(),
    ];
    let cells = [
        cell.rem_euclid(IVec3::splat(4)),
        cell.div_euclid(IVec3::splat(4)),
        cell << uvec3(1, 2, 3),
    ];
    let angles = [v.angle_between(wide.with_z(w).xyz()), v.xy().angle_to(v.yz())];
    (
        [v.xy(), v.xz(), v.yz(), wide.xy(), v.xy().yx()],
        spatial,
        cells,
        wide.with_w(x),
        v.into(),
        angles,
    )
}

macro_rules! transforms {
    ($($exact:ident $turns:ident $quat:ident $three:ident $mat3:ident $mat4:ident $number:ident),*) => {$(
        #[offload]
        fn $exact(seed: u64) -> ([$mat4; 5], [$mat3; 3], [$quat; 2], [$three; 3], $number, bool) {
            let (m, n) = ($mat4::from_cols_array(&numbers(seed)), $mat3::from_cols_array(&numbers(!seed)));
            let (q, v) = ($quat::from_vec4(m.x_axis), n.y_axis);
            let placed = $mat4::from_scale_rotation_translation(v, q, n.z_axis);
            let fours = [m.inverse(), placed, $mat4::from_rotation_translation(q, v), $mat4::from_mat3(n), [m, placed].iter().product()];
            let threes = [$mat3::from_mat4(m), $mat3::from_translation(v.xy()), $mat3::from_scale(v.yz() + 4.0)];
            let points = [m.project_point3(v), n.transform_point2(v.xy()).extend(0.0), n.transform_vector2(v.xy()).extend(0.0)];
            let turns = [q.lerp($quat::from_vec4(m.y_axis), v.x), [q, -q * 0.3].iter().sum()];
            (fours, threes, turns, points, m.determinant(), n.inverse().is_finite())
        }

        #[offload]
        fn $turns(seed: u64) -> ([$quat; 4], $mat4, $mat3, ($three, $number), $number, [$three; 3]) {
            let [x, y, z, angle] = numbers::<$number, 4>(seed);
            let (axis, other) = ($three::new(x, y, 1.0).normalize(), $three::new(1.0, z, x).normalize());
            let (a, b) = ($quat::from_scaled_axis(axis * angle), $quat::from_rotation_arc(axis, other));
            let turns = [a, b, a.slerp(b, 0.3), $quat::from_rotation_arc(axis, -axis)];
            let each = [axis.sin(), axis.cos(), (axis + 2.0).ln()];
            (turns, $mat4::from_axis_angle(axis, angle), $mat3::from_angle(angle), b.to_axis_angle(), a.angle_between(b), each)
        }
    )*};
}

transforms!(of_transforms of_turns Quat Vec3 Mat3 Mat4 f32, of_dtransforms of_dturns DQuat DVec3 DMat3 DMat4 f64);

#[derive(Clone, Offload)]
struct Particle {
    at: Vec3,
    colour: Vec4,
}

#[offload]
fn buffers_and_fields() {
    let (mut all, wind) = (vec![Particle { at: Vec3::ZERO, colour: Vec4::ONE }; 8], Vec3::X);
    #[offload]
    for particle in all.iter_mut() {
        particle.at += 0.5 * wind * wind[0];
        particle.colour.w = particle.at.x;
    }
    assert_eq!((all[7].at, all[7].colour), (vec3(0.5, 0.0, 0.0), vec4(1.0, 1.0, 1.0, 0.5)));
}

#[offload]
fn a_packed_field_is_written_through_a_borrow() {
    let mut colours = [Vec4::ONE; 2];
    assert_panics(&["`Vec4`", "&mut a[i]"], || {
        #[offload(map(tofrom: colours))]
        for i in 0..2 {
            colours[i].w = 0.0;
        }
    });
}
