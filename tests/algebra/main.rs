//! `nalgebra` gives on every device what it gives natively.

#![forbid(unsafe_code)]
#![allow(clippy::type_complexity, reason = "each function returns all its results")]
#![allow(clippy::op_ref, reason = "operators on references are under test")]

use nalgebra::*;
use offload::prelude::*;
use offload_tests::crates::numbers;
use offload_tests::{agree_with_the_crate, assert_panics, on_every_device};

agree_with_the_crate!(
    of_vectors,
    of_long_vectors,
    of_points,
    of_rectangles,
    of_squares,
    of_five,
    of_integers,
    of_changes,
    of_transforms,
    of_motions,
    of_systems,
    of_blocks,
    of_cholesky,
    of_quaternions,
    of_generic_code,
    of_macros,
    of_euler_angles within 1e-9,
    of_angles within 1e-9
);
on_every_device!(buffers_and_fields, reductions, indices_are_checked, refusals, gravity);

#[test]
fn the_macros_evaluate_by_columns_as_the_crate_does() {
    let mut counts = 1..;
    let mut next = || counts.next().unwrap();
    let order = matrix![next(), next(); next(), next()];
    assert_eq!(of_macros(0).3, [order.m11, order.m12, order.m21, order.m22]);
}

#[offload]
fn of_macros(seed: u64) -> (Vector2<f32>, Matrix2x3<f32>, Point3<f32>, [u64; 4]) {
    let ([x, y, z], mut count) = (numbers::<f32, 3>(seed), seed % 9);
    let mut next = || {
        count += 1;
        count
    };
    let wide = matrix![x, y, 1.0;
                       z, -x, y;];
    let order = nalgebra::matrix![next(), next(); next(), next()];
    (
        wide * vector![z, 2.0, x,],
        wide,
        point![x, y, z],
        [order.m11, order.m12, order.m21, order.m22],
    )
}

#[offload]
fn of_vectors(seed: u64) -> ([Vector3<f32>; 17], [f32; 13], Option<Vector3<f32>>, bool) {
    let [x, y, z, s] = numbers(seed);
    let (a, b) = (Vector3::new(x, y, z), Vector3::<f32>::from(numbers::<f32, 3>(!seed)));
    let mut changed = a + Vector3::x() - Vector3::z();
    changed *= 0.1;
    changed += b;
    changed.y -= s;
    changed[seed as usize % 3] *= 2.0;
    let length = changed.normalize_mut();
    let vectors = [
        -a,
        s * a / 0.3,
        &a - &b,
        changed,
        a.cross(&b),
        a.normalize(),
        a.lerp(&b, s),
        a.abs(),
        a.component_mul(&b),
        a.component_div(&b),
        a.inf(&b),
        a.sup(&b),
        a.add_scalar(s).scale(x).unscale(y),
        a.map(|v| v * s),
        [a, b].iter().sum(),
        Vector3::repeat(s) + Vector3::zeros(),
        a.transpose().cross(&RowVector3::new(z, s, x)).transpose(),
    ];
    let wide = Vector4::new(x, y, z, s);
    let numbers = [
        a.dot(&b),
        a.norm(),
        a.magnitude_squared(),
        a.metric_distance(&b),
        a.sum(),
        a.min(),
        a.max(),
        a.amax(),
        a.xy().perp(&Vector2::new(s, z)),
        a.xy().dot(&b.xy()),
        wide.dot(&(wide * 0.3)),
        length,
        <[f32; 3]>::from(wide.xyz())[1] + wide.w + a.iter().fold(0.0, |sum, v| 2.0 * sum + v),
    ];
    (vectors, numbers, a.try_normalize(2.0), a == b.map(f32::trunc))
}

#[offload]
fn of_long_vectors(seed: u64) -> [f64; 3] {
    let a = SVector::<f64, 19>::from(numbers::<f64, 19>(seed));
    let b = SVector::<f64, 19>::from_fn(|r, _| a[18 - r] * 0.7);
    let six = Vector6::new(a[0], a[1], a[2], a[3], a[4], a[5]);
    [a.dot(&b), b.norm(), six.norm_squared() + six.a - six.b]
}

#[offload]
fn of_points(seed: u64) -> ([Point3<f64>; 6], Vector3<f64>, [f64; 3]) {
    let [x, y, z, s] = numbers(seed);
    let (p, v) = (Point3::new(x, y, z), Vector3::<f64>::from(numbers::<f64, 3>(!seed)));
    let mut q = Point3::from(v);
    q += v * s;
    q.z = q[0] + p.coords.y;
    let turned = Matrix3::from_diagonal(&v) * p;
    let points =
        [p + v, q - v, -(s * p) / 3.0, p.lerp(&q, s), turned, Point3::origin().sup(&p).inf(&q)];
    (points, p - q, [distance(&p, &q), nalgebra::distance_squared(&p, &q), p.xy().y])
}

#[offload]
fn of_rectangles(
    seed: u64,
) -> (Matrix2<f32>, Matrix3<f32>, Matrix3x2<f32>, Vector2<f32>, [f32; 4]) {
    let [a, b, c, d, e, f] = numbers(seed);
    let (wide, mut tall) = (Matrix2x3::new(a, b, c, d, e, f), Matrix3x2::new(f, d, b, a, 0.1, c));
    tall[(2, 1)] += wide[3] + wide.m23;
    tall.m12 = wide.row(1).norm();
    tall.iter_mut().for_each(|v| *v *= 1.5);
    let v = Vector3::new(a, c, e);
    let numbers = [wide.norm(), wide.dot(&tall.transpose()), tall.column(1).dot(&v), wide.sum()];
    (wide * tall, tall * wide + v * v.transpose(), wide.transpose(), wide * v, numbers)
}

type Square<const N: usize> = (f64, f64, Option<SMatrix<f64, N, N>>);

macro_rules! squares {
    ($($name:ident $size:literal),*) => {$(
        #[offload]
        fn $name(seed: u64) -> Square<$size> {
            // Small whole numbers make singular matrices, ties and zeros of both signs.
            let all = numbers::<f64, { $size * $size }>(seed);
            let round = |v: f64| if seed.is_multiple_of(2) { (0.6 * v).trunc() } else { v };
            let m = SMatrix::<f64, $size, $size>::from_fn(|r, c| round(all[r * $size + c]));
            (m.determinant(), m.trace(), m.try_inverse())
        }
    )*};
}

squares!(of_one 1, of_two 2, of_three 3, of_four 4, of_five 5);

#[offload]
fn of_squares(seed: u64) -> (Square<1>, Square<2>, Square<3>, Square<4>, Matrix2<f32>, f32) {
    let all = numbers::<f32, 25>(seed);
    let mut m = Matrix2::from_columns(&[Vector2::new(all[0], all[1]), Vector2::y()]);
    m *= Matrix2::new(all[2], all[3], all[4], all[5]) - Matrix2::identity();
    let large = Matrix5::from_fn(|r, c| all[5 * r + c]).determinant();
    (of_one(seed), of_two(seed), of_three(seed), of_four(seed), m, large)
}

#[offload]
fn of_changes(
    seed: u64,
) -> ([Matrix3<f64>; 5], [Vector3<f64>; 3], [f64; 4], [usize; 2], Matrix2<f64>) {
    let (all, [x, y, z]) = (numbers::<f64, 9>(seed), numbers(!seed));
    let (a, b, v) =
        (Matrix3::from_row_slice(&all), Matrix3::from_column_slice(&all), Vector3::new(x, y, z));
    let (mut changed, mut mixed, mut sized) = (a, v, v);
    changed.fill(x);
    changed.set_column(seed as usize % 3, &v);
    changed.set_row(1, &a.row(2));
    mixed.axpy(y, &a.column(0), z);
    sized.copy_from(&b.column(1));
    sized.set_magnitude(2.0);
    let rows = Matrix2::from_rows(&[v.xz().transpose(), RowVector2::new(v.yz().x, z)]);
    let numbers = [a.mean(), v.product(), a.amin(), v.argmax().1 + v.argmin().1];
    let matrices = [a, b, changed, a.tr_mul(&changed), Matrix3::from_diagonal_element(x)];
    (matrices, [mixed, sized, v.cap_magnitude(2.5)], numbers, [v.imin(), v.imax()], rows)
}

#[offload]
fn of_transforms(
    seed: u64,
) -> ([Point3<f32>; 2], Vector3<f32>, Point2<f32>, [Vector4<f32>; 3], Vector3<f32>) {
    let (m, [x, y, z]) = (Matrix4::from_row_slice(&numbers::<f32, 16>(seed)), numbers(!seed));
    let (p, flat) = (Point3::new(x, y, z), Matrix3::from_fn(|r, c| m[(r, c)]));
    let moved = m.transform_point(&p);
    let wide = [p.to_homogeneous(), p.coords.to_homogeneous(), p.coords.push(x)];
    let camera = Matrix3x4::new(x, 0.0, y, 1.0, 0.0, x, z, 2.0, 0.0, 0.0, 1.0, 3.0);
    (
        [moved, center(&p, &moved)],
        m.transform_vector(&p.coords),
        flat.transform_point(&p.xy()),
        wide,
        camera * wide[0],
    )
}

#[offload]
fn of_angles(seed: u64) -> (f64, [UnitQuaternion<f64>; 2], Rotation3<f64>) {
    let [x, y, z] = numbers(seed);
    let (v, axis) = (Vector3::new(x, y, z), Unit::new_normalize(Vector3::new(z, x, 0.5)));
    let turns = [UnitQuaternion::from_scaled_axis(v), UnitQuaternion::from_axis_angle(&axis, y)];
    (v.angle(&axis.into_inner()), turns, Rotation3::from_axis_angle(&axis, y))
}

#[offload]
fn of_motions(
    seed: u64,
) -> ([Isometry3<f32>; 2], Rotation3<f32>, [Vector3<f32>; 5], [Point3<f32>; 3], [f32; 3]) {
    let [x, y, z, w] = numbers(seed);
    let (v, p) = (Vector3::new(w, x, 0.5), Point3::new(z, y, w));
    let mut q = UnitQuaternion::from_quaternion(Quaternion::new(w, x, y, z + 4.0));
    let same = q * UnitQuaternion::identity();
    q *= same;
    let pose = Isometry3::from_parts(Translation3::new(y, w, x), q.inverse());
    let turn = Rotation3::from_matrix_unchecked(Matrix3::from_row_slice(&numbers::<f32, 9>(!seed)));
    let axis = Unit::new_normalize(v);
    let across = axis.cross(&Vector3::y_axis().into_inner())
        + Vector3::x_axis().cross(&v)
        + Vector3::z_axis().cross(&v);
    let vectors = [q * v, turn * v, pose * v, across, turn.into_inner() * q.imag()];
    let numbers = [q.w - q.j, axis.y + axis.dot(&v), pose.translation.z + q.into_inner().k];
    (
        [pose * pose, pose.inverse()],
        turn * turn.inverse(),
        vectors,
        [q * p, turn * p, pose * p],
        numbers,
    )
}

#[offload]
fn of_systems(seed: u64) -> (Option<Vector3<f64>>, Vector3<f32>) {
    let m = Matrix3::from_row_slice(&numbers::<f64, 9>(seed));
    let m = if seed.is_multiple_of(2) { m.map(|a| (0.6 * a).trunc()) } else { m };
    let right = Vector3::from(numbers::<f64, 3>(!seed));
    (m.lu().solve(&right), right.cast::<f32>())
}

#[offload]
fn of_blocks(seed: u64) -> (Matrix4<f32>, Matrix2<f32>, [Vector4<f32>; 3], Matrix3<f32>, [f32; 2]) {
    let (mut m, k) = (Matrix4::from_iterator(numbers::<f32, 16>(seed)), seed as usize % 3);
    let corner = m.fixed_view::<2, 2>(k, 1).into_owned();
    let product = m.fixed_rows::<2>(k) * m.fixed_columns::<2>(1);
    m.fixed_view_mut::<2, 2>(0, k).copy_from(&product);
    m.column_mut(k).scale_mut(0.3);
    m.fixed_rows_mut::<1>(3).fill(0.7);
    let mut row = m.row_mut(k);
    row += RowVector4::new(0.1, 0.2, 0.3, 0.4);
    row /= 3.0;
    let mut wide = m.fixed_columns_mut::<2>(k);
    wide -= Matrix4x2::repeat(0.1);
    wide *= 1.1;
    let mut norms = Vector4::from_iterator(m.column_iter().map(|column| column.norm()));
    norms.apply(|norm| *norm -= 0.5);
    norms.scale_mut(0.7);
    norms.unscale_mut(0.3);
    norms.add_scalar_mut(0.1);
    norms.component_mul_assign(&m.diagonal());
    let totals = [m.row_iter().map(|row| row.max()).sum(), m.fold(0.0, |total, a| 0.5 * total + a)];
    (
        m,
        corner,
        [norms, m.column_sum(), m.row_sum().transpose()],
        norms.zyx().cross_matrix(),
        totals,
    )
}

#[offload]
fn of_cholesky(seed: u64) -> Option<(Matrix4<f64>, Vector4<f64>, Matrix4<f64>, f64)> {
    let m = Matrix4::from_row_slice(&numbers::<f64, 16>(seed));
    let shift = if seed % 5 == 4 { -2.0 } else { 0.1 };
    let root = (m.tr_mul(&m) + Matrix4::from_diagonal_element(shift)).cholesky()?;
    Some((root.l(), root.solve(&m.diagonal()), root.inverse(), root.determinant()))
}

#[offload]
fn of_quaternions(
    seed: u64,
) -> (
    [Quaternion<f32>; 4],
    Matrix3<f32>,
    [Vector3<f32>; 5],
    Point3<f32>,
    [f32; 3],
    Option<UnitVector2<f32>>,
) {
    let [x, y, z, w] = numbers(seed);
    let (v, p) = (Vector3::new(w, x, 0.5), Point3::new(z, y, w));
    let (a, b) = (Quaternion::from_parts(z + 4.0, v), Quaternion::from_imag(p.coords));
    let (q, (axis, length)) = (Unit::new_normalize(a), Unit::new_and_get(v));
    let (turn, pose) =
        (q.to_rotation_matrix(), Isometry3::from_parts(Translation3::new(y, w, x), q));
    let vectors = [
        *axis * x,
        axis.as_ref() + v,
        (-axis).cross(&axis.xyz()),
        pose.inverse_transform_vector(&v),
        q.coords.xyz(),
    ];
    let all = [a * b - 0.3 * a, -(a + b * x) / y, a.conjugate().normalize(), *q.quaternion()];
    let inertia = turn * Matrix3::from_diagonal(&v) * turn.transpose();
    (
        all,
        inertia,
        vectors,
        pose.inverse_transform_point(&p),
        [length, a.norm(), b.norm_squared()],
        Unit::try_new(v.yx(), 2.0),
    )
}

#[offload]
fn of_euler_angles(
    seed: u64,
) -> ([UnitQuaternion<f64>; 2], Rotation3<f64>, Vector2<f64>, [f64; 2]) {
    let [x, y, z] = numbers(seed);
    let (v, q) = (Vector3::new(x, y, z), UnitQuaternion::from_euler_angles(x, y, z));
    let flat = Rotation2::new(z) * Rotation2::identity() * v.xy();
    (
        [q, UnitQuaternion::new(v)],
        Rotation3::from_euler_angles(x, y, z),
        flat,
        [q.angle(), v.lp_norm(3)],
    )
}

#[offload]
fn pull<T: RealField + Copy>(apart: Vector3<T>) -> Vector3<T> {
    let softened = apart.norm_squared() + convert(0.1) + T::default_epsilon();
    let strength =
        T::one() / (T::two_pi() * softened.sqrt().powi(3)).max(T::from_f64(0.5).unwrap());
    apart.normalize() * strength.abs() + Vector3::repeat(T::pi() - T::frac_pi_2())
}

#[offload]
fn of_generic_code(seed: u64) -> Vector3<f32> {
    pull(Vector3::from(numbers::<f32, 3>(seed)))
}

#[offload]
fn of_integers(seed: u64) -> (Vector2<i32>, i32) {
    let v = Vector2::new(seed as i32, 3) * 2 - Vector2::new(5, 1);
    (Matrix2::new(1, 2, 3, 4) * v / 3, v.dot(&v) + v.max() + v.amax())
}

#[derive(Clone, Debug, PartialEq, Offload)]
struct Body {
    at: Point3<f32>,
    speed: Vector3<f32>,
}

#[offload]
fn buffers_and_fields() {
    const FALL: Vector3<f32> = Vector3::new(0.0, -1.0, 0.0);
    let mut bodies = vec![Body { at: Point3::new(1.0, 2.0, 3.0), speed: Vector3::x() }; 50];
    let (mut marks, twice) = (vec![Vector4::<f32>::zeros(); 50], Matrix3::identity() * 2.0);
    #[offload(map(tofrom: bodies, marks))]
    for i in 0..bodies.len() {
        bodies[i].speed += twice * FALL;
        let step = bodies[i].speed * 0.5;
        bodies[i].at += step;
        bodies[i].at.z -= i as f32;
        marks[i].y = bodies[i].at.x;
        marks[i][i % 2 + 2] = 7.0;
    }
    let body = Body { at: Point3::new(1.5, 1.0, -46.0), speed: Vector3::new(1.0, -2.0, 0.0) };
    assert_eq!((&bodies[49], marks[49]), (&body, Vector4::new(0.0, 1.5, 0.0, 7.0)));
}

#[offload]
fn reductions() {
    let (mut total, mut forces) = (Vector3::new(1.0, 0.0, 0.0), vec![Vector2::<f64>::zeros(); 40]);
    #[offload(reduction(+: total, forces))]
    for i in 0..400 {
        total += Vector3::new(1.0, i as f64, 0.5);
        forces[i % 40] -= Vector2::new(1.0, 2.0);
        forces[0].y += 1.0;
    }
    assert_eq!(total, Vector3::new(401.0, 79800.0, 200.0));
    assert_eq!(forces[..2], [Vector2::new(-10.0, 380.0), Vector2::new(-10.0, -20.0)]);
}

#[offload]
fn indices_are_checked() {
    let m = Matrix2x3::<u32>::zeros();
    for (r, c, k) in [(2, 0, 0), (0, 3, 0), (0, 0, 6)] {
        assert_panics(&["Matrix index out of bounds"], || {
            let mut total = 0;
            #[offload(reduction(+: total))]
            for _ in 0..1 {
                total += m[(r, c)] + m[k];
            }
            total
        });
    }
}

#[offload]
fn refusals() {
    let (m, mut count) = (Matrix5::<f32>::identity(), 0);
    assert_panics(&["PartialOrd", "SMatrix"], || {
        #[offload(reduction(+: count))]
        for _ in 0..1 {
            count += (m < m * 2.0) as u32;
        }
    });
    assert_panics(&["`cells`"], || {
        let mut cells = vec![Vector2::<f32>::zeros(); 4];
        #[offload(map(tofrom: cells))]
        for i in 0..8 {
            cells[i / 2][i % 2] = 1.0;
        }
    });
}

#[derive(Clone, Debug, PartialEq, Offload)]
struct Star {
    position: Vector3<f64>,
    velocity: Vector3<f64>,
    mass: f64,
}

#[offload]
fn advance(star: &mut Star, i: usize, before: &[Star]) {
    let others = before.iter().enumerate().filter(|&(j, _)| j != i);
    let pulls = others.map(|(_, other)| {
        let r = other.position - star.position;
        r * other.mass / r.norm().powi(3)
    });
    star.velocity += pulls.sum::<Vector3<f64>>() * 0.01;
    star.position += star.velocity * 0.01;
}

/// In the style of rayon's users, as those of `crates/rayon_styles.rs` are.
#[offload]
fn gravity() {
    let star = |i: u32| Star {
        position: Vector3::new(i.into(), (i * i % 7).into(), 0.5),
        velocity: Vector3::zeros(),
        mass: (i + 1).into(),
    };
    let before = Vec::from_iter((0..20).map(star));
    let (mut stars, mut expected) = (before.clone(), before.clone());
    #[offload]
    for (i, star) in stars.iter_mut().enumerate() {
        advance(star, i, &before);
    }
    expected.iter_mut().enumerate().for_each(|(i, star)| advance(star, i, &before));
    assert_eq!(stars, expected);
}
