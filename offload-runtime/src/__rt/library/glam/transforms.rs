//! Quaternions and matrices.

use super::{Columns, Invertible, Matrix, Quaternion, Rotation3};

offload_macros::device_library! {
    impl<Q: Quaternion> QuaternionsAsVectors for Q as Vector {
        #[typed] fn from_array(numbers: Q::Array) -> Q;
        #[typed] fn to_array(&self) -> Q::Array;
        fn dot(self, other: Q) -> Q::Number;
        fn length(self) -> Q::Number;
        fn length_squared(self) -> Q::Number;
        fn normalize(self) -> Q;
        fn is_finite(self) -> bool;
        fn is_nan(self) -> bool;
    }

    impl<Q: Quaternion> Quaternions for Q as Quat {
        fn from_xyzw(x: Q::Number, y: Q::Number, z: Q::Number, w: Q::Number) -> Q { Quat { x: x, y: y, z: z, w: w } }
        #[typed] fn from_axis_angle(axis: Q::Vec3, angle: Q::Number) -> Q { intrinsic::reshape((axis * (angle * 0.5).sin(), (angle * 0.5).cos())) }
        #[typed] fn from_rotation_x(angle: Q::Number) -> Q { intrinsic::reshape(((angle * 0.5).sin(), 0, 0, (angle * 0.5).cos())) }
        #[typed] fn from_rotation_y(angle: Q::Number) -> Q { intrinsic::reshape((0, (angle * 0.5).sin(), 0, (angle * 0.5).cos())) }
        #[typed] fn from_rotation_z(angle: Q::Number) -> Q { intrinsic::reshape((0, 0, (angle * 0.5).sin(), (angle * 0.5).cos())) }
        fn xyz(self) -> Q::Vec3 { Vec3 { x: self.x, y: self.y, z: self.z } }
        fn conjugate(self) -> Q { Quat { x: -self.x, y: -self.y, z: -self.z, w: self.w } }
        fn inverse(self) -> Q { self.conjugate() }
        fn mul_vec3(self, point: Q::Vec3) -> Q::Vec3 {
            let axis = self.xyz();
            point * (self.w * self.w - axis.dot(axis)) + axis * (point.dot(axis) * 2.0) + axis.cross(point) * (self.w * 2.0)
        }
        fn mul_quat(self, other: Q) -> Q {
            let Quat { x, y, z, w } = other;
            let by_w = other * self.w;
            let by_x = Quat { x: w, y: -z, z: y, w: -x } * self.x;
            let by_y = Quat { x: z, y: w, z: -x, w: -y } * self.y;
            let by_z = Quat { x: -y, y: x, z: w, w: -z } * self.z;
            if intrinsic::is_packed(self) { (by_w + by_x) + (by_y + by_z) } else { by_w + by_x + by_y + by_z }
        }
    }

    impl Quat {
        fn operator_mul(a: A, b: B) { if intrinsic::is_primitive(b) { intrinsic::each(a, b, |a, b| a * b) } else { b.turned_by(a) } }
        fn turned_by(self, rotation: Q) { rotation.mul_quat(self) }
        fn matrix(self) {
            let twice = (self + self).xyz();
            let (by_x, by_y, by_w, zz) = (twice * self.x, twice * self.y, twice * self.w, twice.z * self.z);
            Mat3 {
                x_axis: Vec3 { x: 1.0 - (by_y.y + zz), y: by_x.y + by_w.z, z: by_x.z - by_w.y },
                y_axis: Vec3 { x: by_x.y - by_w.z, y: 1.0 - (by_x.x + zz), z: by_y.z + by_w.x },
                z_axis: Vec3 { x: by_x.z + by_w.y, y: by_y.z - by_w.x, z: 1.0 - (by_x.x + by_y.y) },
            }
        }
    }

    impl Vec3 {
        fn turned_by(self, rotation: Q) { rotation.mul_vec3(self) }
    }

    impl<M: Matrix> Matrices for M as Matrix {
        #[typed] fn from_cols_array(numbers: &M::Array) -> M { intrinsic::reshape(numbers) }
        #[typed] fn to_cols_array(&self) -> M::Array { intrinsic::reshape(self) }
        #[typed] fn from_diagonal(diagonal: M::Column) -> M {
            let mut columns = 0;
            intrinsic::each(intrinsic::zeroed(), diagonal, |column, value| {
                let mut rows = 0;
                columns += 1;
                intrinsic::each(column, |zero| { rows += 1; if rows == columns { value } else { zero } })
            })
        }
        fn col(&self, index: usize) -> M::Column {
            let (mut found, mut position) = (self.x_axis, 0);
            intrinsic::each(self, |column| { if position == index { found = column; } position += 1; });
            assert!(index < position, "index out of bounds");
            found
        }
        fn row(&self, index: usize) -> M::Column { self.transposed().col(index) }
        fn transpose(&self) -> M { self.transposed() }
        fn mul_scalar(&self, factor: M::Number) -> M { self * factor }
    }

    impl<M: Invertible> Invertibles for M as Matrix {
        fn determinant(&self) -> M::Number { self.volume() }
        fn inverse(&self) -> M { self.adjugate() * (1.0 / self.volume()) }
    }

    impl<M: Rotation3> Rotations3 for M as Matrix {
        #[typed] fn from_quat(rotation: M::Quat) -> M { intrinsic::zeroed().holding(rotation.matrix()) }
        #[typed] fn from_rotation_x(angle: M::Number) -> M { let (s, c) = angle.sin_cos(); intrinsic::zeroed().of_columns((1, 0, 0), (0, c, s), (0, -s, c)) }
        #[typed] fn from_rotation_y(angle: M::Number) -> M { let (s, c) = angle.sin_cos(); intrinsic::zeroed().of_columns((c, 0, -s), (0, 1, 0), (s, 0, c)) }
        #[typed] fn from_rotation_z(angle: M::Number) -> M { let (s, c) = angle.sin_cos(); intrinsic::zeroed().of_columns((c, s, 0), (-s, c, 0), (0, 0, 1)) }
    }

    impl<M: Columns<2>> Matrices2 for M as Mat2 {
        fn from_cols(x_axis: M::Column, y_axis: M::Column) -> M { Mat2 { x_axis: x_axis, y_axis: y_axis } }
        #[typed] fn from_angle(angle: M::Number) -> M { let (s, c) = angle.sin_cos(); intrinsic::reshape((c, s, -s, c)) }
        fn mul_vec2(&self, vector: M::Column) -> M::Column { self * vector }
        fn mul_mat2(&self, other: &M) -> M { self * other }
    }

    impl<M: Columns<3>> Matrices3 for M as Mat3 {
        fn from_cols(x_axis: M::Column, y_axis: M::Column, z_axis: M::Column) -> M { Mat3 { x_axis: x_axis, y_axis: y_axis, z_axis: z_axis } }
        fn mul_vec3(&self, vector: M::Column) -> M::Column { self * vector }
        fn mul_mat3(&self, other: &M) -> M { self * other }
    }

    impl<M: Columns<4>> Matrices4 for M as Mat4 {
        #[typed] fn from_cols(x_axis: M::Column, y_axis: M::Column, z_axis: M::Column, w_axis: M::Column) -> M {
            intrinsic::reshape((x_axis, y_axis, z_axis, w_axis))
        }
        #[typed] fn from_translation(shift: M::Vec3) -> M { intrinsic::reshape(((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (shift, 1))) }
        #[typed] fn from_scale(scale: M::Vec3) -> M { intrinsic::zeroed().of_columns((scale.x, 0, 0), (0, scale.y, 0), (0, 0, scale.z)) }
        fn mul_vec4(&self, vector: M::Column) -> M::Column { self * vector }
        fn mul_mat4(&self, other: &M) -> M { self * other }
        fn transform_vector3(&self, vector: M::Vec3) -> M::Vec3 { (self.x_axis * vector.x + self.y_axis * vector.y + self.z_axis * vector.z).truncate() }
        fn transform_point3(&self, point: M::Vec3) -> M::Vec3 { self.transform_vector3(point) + self.w_axis.truncate() }
    }

    impl Mat2 {
        fn transposed(self) { let Mat2 { x_axis: a, y_axis: b } = self; Mat2 { x_axis: Vec2 { x: a.x, y: b.x }, y_axis: Vec2 { x: a.y, y: b.y } } }
        fn volume(self) { self.x_axis.perp_dot(self.y_axis) }
        fn adjugate(self) { let Mat2 { x_axis: a, y_axis: b } = self; Mat2 { x_axis: Vec2 { x: b.y, y: -a.y }, y_axis: Vec2 { x: -b.x, y: a.x } } }
    }

    impl Mat3 {
        fn transposed(self) {
            let row = |f| Vec3 { x: f(self.x_axis), y: f(self.y_axis), z: f(self.z_axis) };
            Mat3 { x_axis: row(|v| v.x), y_axis: row(|v| v.y), z_axis: row(|v| v.z) }
        }
        fn volume(self) { self.x_axis.dot(self.y_axis.cross(self.z_axis)) }
        fn adjugate(self) {
            let Mat3 { x_axis: a, y_axis: b, z_axis: c } = self;
            Mat3 { x_axis: b.cross(c), y_axis: c.cross(a), z_axis: a.cross(b) }.transposed()
        }
        fn holding(self, linear: Mat3) { linear }
    }

    impl Mat4 {
        fn transposed(self) {
            let row = |f| Vec4 { x: f(self.x_axis), y: f(self.y_axis), z: f(self.z_axis), w: f(self.w_axis) };
            Mat4 { x_axis: row(|v| v.x), y_axis: row(|v| v.y), z_axis: row(|v| v.z), w_axis: row(|v| v.w) }
        }
        fn holding(self, linear: Mat3) {
            let zero = self.x_axis.x;
            let origin = self.w_axis.truncate().extend(zero + 1.0);
            Mat4 { x_axis: linear.x_axis.extend(zero), y_axis: linear.y_axis.extend(zero), z_axis: linear.z_axis.extend(zero), w_axis: origin }
        }
    }

    // `holding` and `of_columns` are called on a matrix of zeros, which gives the type.
    impl Matrix {
        fn of_columns(self, x: X, y: Y, z: Z) {
            let number = |n| intrinsic::cast_like(n, self.x_axis.x);
            let column = |c| Vec3 { x: number(c.0), y: number(c.1), z: number(c.2) };
            self.holding(Mat3 { x_axis: column(x), y_axis: column(y), z_axis: column(z) })
        }
        fn operator_neg(a: A) { intrinsic::each(a, |a| -a) }
        fn operator_add(a: A, b: B) { intrinsic::each(a, b, |a, b| a + b) }
        fn operator_sub(a: A, b: B) { intrinsic::each(a, b, |a, b| a - b) }
        fn operator_div(a: A, b: B) { intrinsic::each(a, b, |a, b| a / b) }
        fn operator_mul(a: A, b: B) {
            if intrinsic::is_primitive(a) || intrinsic::is_primitive(b) { return intrinsic::each(a, b, |a, b| a * b); }
            if !intrinsic::is_primitive(intrinsic::first(b)) { return intrinsic::each(b, |column| a * column); }
            intrinsic::fold(intrinsic::each(a, b, |column, weight| column * weight), |a, b| a + b)
        }
    }
}
