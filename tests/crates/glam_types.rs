use glam::*;
use offload::prelude::*;
use offload_tests::assert_panics;

use crate::numbers;

agree_with_the_crate!(
    of_vec2, of_vec3, of_vec4, of_dvec2, of_dvec3, of_dvec4, of_one_size, of_integers, of_quat, of_dquat,
    of_mat2, of_mat3, of_mat4, of_dmat2, of_dmat3, of_dmat4, of_some_matrices, of_angles within 1e-5,
);
offload_tests::on_every_device!(buffers_and_fields, a_packed_field_is_written_through_a_borrow);

macro_rules! vectors {
    ($($name:ident $ty:ident $number:ident),*) => {$(
        #[offload]
        fn $name(seed: u64) -> ([$ty; 27], [$number; 11], [bool; 6], Option<$ty>) {
            let (a, b) = ($ty::from_array(numbers(seed)), $ty::from(numbers::<$number, { size_of::<$ty>() / size_of::<$number>() }>(!seed)));
            let [s] = numbers::<$number, 1>(seed << 20);
            let mut changed = a;
            changed *= 0.1;
            changed += b;
            changed.y -= s;
            let vectors = [
                a + b, a - s, s * a * b, 0.1 / a, -a, changed, [a, b].iter().sum(), a.min(b), a.max(b),
                a.clamp($ty::NEG_ONE, $ty::splat(2.0)), a.abs().sqrt(), a.signum(), a.normalize(),
                a.normalize_or(b), (a * s).normalize_or_zero(), a.recip(), a.copysign(b), a.mul_add(b, changed),
                a.lerp(b, s), a.midpoint(b), a.project_onto(b), a.reject_from(b), a.clamp_length_max(s.abs()),
                a.reflect(b), a.refract(b, s), a.map(|x| x + s), a.with_x(s).with_y(1.0),
            ];
            let numbers = [
                a.dot(b), a.length(), a.length_squared(), a.length_recip(), a.distance(b), a.distance_squared(b),
                a.min_element(), a.max_element(), a.element_sum(), a.element_product(), a[seed as usize % 2] + b.to_array()[1],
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
