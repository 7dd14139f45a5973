//! Vectors. Quaternions share the functions of the class `Vector`.

use glam::{DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec4};

use super::{Components, FloatVector, RoundedVector, Vector};

offload_macros::device_library! {
    impl<V: Vector> Vectors for V as Vector {
        #[typed] fn splat(value: V::Number) -> V { intrinsic::each(intrinsic::zeroed(), |_| value) }
        #[typed] fn from_array(numbers: V::Array) -> V { intrinsic::reshape(numbers) }
        #[typed] fn to_array(&self) -> V::Array { intrinsic::reshape(self) }
        fn map<F: FnMut(V::Number) -> V::Number>(self, f: F) -> V { intrinsic::each(self, f) }
        fn with_x(self, x: V::Number) -> V { let mut changed = self; changed.x = x; changed }
        fn with_y(self, y: V::Number) -> V { let mut changed = self; changed.y = y; changed }
        fn dot(self, other: V) -> V::Number {
            let terms = intrinsic::each(self, other, |a, b| a * b);
            if intrinsic::is_packed(self) { (terms.x + terms.z) + (terms.y + terms.w) } else { intrinsic::fold(terms, |a, b| a + b) }
        }
        fn length_squared(self) -> V::Number { self.dot(self) }
        fn distance_squared(self, other: V) -> V::Number { (self - other).length_squared() }
        fn min(self, other: V) -> V { intrinsic::each(self, other, |a, b| if a < b { a } else { b }) }
        fn max(self, other: V) -> V { intrinsic::each(self, other, |a, b| if a > b { a } else { b }) }
        fn clamp(self, min: V, max: V) -> V { self.max(min).min(max) }
        fn abs(self) -> V { intrinsic::each(self, |a| a.abs()) }
        fn signum(self) -> V { intrinsic::each(self, |a| a.signum()) }
        fn min_element(self) -> V::Number { self.in_pairs(|a, b| if a < b { a } else { b }) }
        fn max_element(self) -> V::Number { self.in_pairs(|a, b| if a > b { a } else { b }) }
        fn element_sum(self) -> V::Number { self.in_order(|a, b| a + b) }
        fn element_product(self) -> V::Number { self.in_order(|a, b| a * b) }
    }

    impl<V: FloatVector> FloatVectors for V as Vector {
        fn length(self) -> V::Number { self.dot(self).sqrt() }
        fn length_recip(self) -> V::Number { 1.0 / self.length() }
        fn distance(self, other: V) -> V::Number { (self - other).length() }
        fn normalize(self) -> V { if intrinsic::is_packed(self) { self / self.length() } else { self * self.length_recip() } }
        fn try_normalize(self) -> Option<V> {
            let scale = self.length_recip();
            (scale > 0.0 && scale.is_finite()).then(|| self * scale)
        }
        fn normalize_or(self, otherwise: V) -> V { self.try_normalize().unwrap_or(otherwise) }
        #[typed] fn normalize_or_zero(self) -> V { self.normalize_or(intrinsic::zeroed()) }
        fn is_normalized(self) -> bool { (self.dot(self) - 1.0).abs() <= 0.0002 }
        fn is_finite(self) -> bool { intrinsic::fold(intrinsic::each(self, |a| a.is_finite()), |a, b| a & b) }
        fn is_nan(self) -> bool { intrinsic::fold(intrinsic::each(self, |a| a.is_nan()), |a, b| a | b) }
        fn abs_diff_eq(self, other: V, tolerance: V::Number) -> bool {
            intrinsic::fold(intrinsic::each(self - other, |gap| gap.abs() <= tolerance), |a, b| a & b)
        }
        fn recip(self) -> V { intrinsic::each(self, |a| 1.0 / a) }
        fn sqrt(self) -> V { intrinsic::each(self, |a| a.sqrt()) }
        fn exp(self) -> V { intrinsic::each(self, |a| a.exp()) }
        fn powf(self, n: V::Number) -> V { intrinsic::each(self, |a| a.powf(n)) }
        fn copysign(self, sign: V) -> V { intrinsic::each(self, sign, |a, b| a.copysign(b)) }
        fn mul_add(self, factor: V, term: V) -> V { intrinsic::each(self, factor, term, |a, b, c| a.mul_add(b, c)) }
        fn lerp(self, end: V, along: V::Number) -> V { self * (1.0 - along) + end * along }
        fn midpoint(self, other: V) -> V { (self + other) * 0.5 }
        fn project_onto(self, line: V) -> V { line * (self.dot(line) / line.dot(line)) }
        fn reject_from(self, line: V) -> V { self - self.project_onto(line) }
        fn clamp_length_max(self, limit: V::Number) -> V {
            if self.dot(self) > limit * limit { self / self.length() * limit } else { self }
        }
        fn reflect(self, normal: V) -> V { self - normal * (self.dot(normal) * 2.0) }
        #[typed] fn refract(self, normal: V, ratio: V::Number) -> V {
            let cosine = normal.dot(self);
            let square = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
            if square >= 0.0 { self * ratio - normal * (ratio * cosine + square.sqrt()) } else { intrinsic::zeroed() }
        }
    }

    impl<V: RoundedVector> RoundedVectors for V as Vector {
        fn floor(self) -> V { intrinsic::each(self, |a| a.floor()) }
        fn ceil(self) -> V { intrinsic::each(self, |a| a.ceil()) }
        fn round(self) -> V { intrinsic::each(self, |a| a.round()) }
        fn trunc(self) -> V { intrinsic::each(self, |a| a.trunc()) }
        fn fract(self) -> V { self - self.trunc() }
        fn fract_gl(self) -> V { self - self.floor() }
    }

    impl<V: Components<2>> Vectors2 for V as Vec2 {
        fn new(x: V::Number, y: V::Number) -> V { Vec2 { x: x, y: y } }
        fn extend(self, z: V::Number) -> V::Longer { Vec3 { x: self.x, y: self.y, z: z } }
        fn perp(self) -> V { Vec2 { x: -self.y, y: self.x } }
        fn perp_dot(self, other: V) -> V::Number { self.x * other.y - self.y * other.x }
        fn rotate(self, other: V) -> V { Vec2 { x: self.x * other.x - self.y * other.y, y: self.y * other.x + self.x * other.y } }
        #[typed] fn as_vec2(self) -> Vec2 { intrinsic::reshape(self) }
        #[typed] fn as_dvec2(self) -> DVec2 { intrinsic::reshape(self) }
        #[typed] fn as_ivec2(self) -> IVec2 { intrinsic::reshape(self) }
        #[typed] fn as_uvec2(self) -> UVec2 { intrinsic::reshape(self) }
    }

    impl<V: Components<2> + FloatVector> FloatVectors2 for V as Vec2 {
        fn from_angle(angle: V::Number) -> V { Vec2 { x: angle.cos(), y: angle.sin() } }
        fn to_angle(self) -> V::Number { self.y.atan2(self.x) }
    }

    impl<V: Components<3>> Vectors3 for V as Vec3 {
        fn new(x: V::Number, y: V::Number, z: V::Number) -> V { Vec3 { x: x, y: y, z: z } }
        fn extend(self, w: V::Number) -> V::Longer { Vec4 { x: self.x, y: self.y, z: self.z, w: w } }
        fn truncate(self) -> V::Shorter { Vec2 { x: self.x, y: self.y } }
        fn with_z(self, z: V::Number) -> V { Vec3 { x: self.x, y: self.y, z: z } }
        fn cross(self, other: V) -> V { self.turned() * other.turned().turned() - other.turned() * self.turned().turned() }
        #[typed] fn as_vec3(self) -> Vec3 { intrinsic::reshape(self) }
        #[typed] fn as_dvec3(self) -> DVec3 { intrinsic::reshape(self) }
        #[typed] fn as_ivec3(self) -> IVec3 { intrinsic::reshape(self) }
        #[typed] fn as_uvec3(self) -> UVec3 { intrinsic::reshape(self) }
    }

    impl<V: Components<4>> Vectors4 for V as Vec4 {
        fn new(x: V::Number, y: V::Number, z: V::Number, w: V::Number) -> V { Vec4 { x: x, y: y, z: z, w: w } }
        fn truncate(self) -> V::Shorter { Vec3 { x: self.x, y: self.y, z: self.z } }
        #[typed] fn as_vec4(self) -> Vec4 { intrinsic::reshape(self) }
        #[typed] fn as_dvec4(self) -> DVec4 { intrinsic::reshape(self) }
        #[typed] fn as_ivec4(self) -> IVec4 { intrinsic::reshape(self) }
        #[typed] fn as_uvec4(self) -> UVec4 { intrinsic::reshape(self) }
    }

    impl Vec3 {
        fn turned(self) { Vec3 { x: self.y, y: self.z, z: self.x } }
    }

    impl Vec4 {
        fn in_pairs(self, f: F) { f(f(self.x, self.y), f(self.z, self.w)) }
    }

    // Either side of an operator may be a lone number.
    impl Vector {
        fn in_pairs(self, f: F) { intrinsic::fold(self, f) }
        fn in_order(self, f: F) { if intrinsic::is_packed(self) { self.in_pairs(f) } else { intrinsic::fold(self, f) } }
        fn operator_neg(a: A) { intrinsic::each(a, |a| -a) }
        fn operator_not(a: A) { intrinsic::each(a, |a| !a) }
        fn operator_add(a: A, b: B) { intrinsic::each(a, b, |a, b| a + b) }
        fn operator_sub(a: A, b: B) { intrinsic::each(a, b, |a, b| a - b) }
        fn operator_mul(a: A, b: B) { intrinsic::each(a, b, |a, b| a * b) }
        fn operator_div(a: A, b: B) { intrinsic::each(a, b, |a, b| a / b) }
        fn operator_bitand(a: A, b: B) { intrinsic::each(a, b, |a, b| a & b) }
        fn operator_bitor(a: A, b: B) { intrinsic::each(a, b, |a, b| a | b) }
        fn operator_bitxor(a: A, b: B) { intrinsic::each(a, b, |a, b| a ^ b) }
        fn operator_shl(a: A, b: B) { intrinsic::each(a, b, |a, b| a << b) }
        fn operator_shr(a: A, b: B) { intrinsic::each(a, b, |a, b| a >> b) }
        fn operator_rem(a: A, b: B) {
            if intrinsic::is_packed(a) || intrinsic::is_packed(b) { intrinsic::unsupported("`%` on a `Vec4`"); }
            intrinsic::each(a, b, |a, b| a % b)
        }
        fn operator_index(vector: V, index: usize) {
            let (mut found, mut position) = (vector.x, 0);
            intrinsic::each(vector, |part| { if position == index { found = part; } position += 1; });
            assert!(index < position, "index out of bounds");
            found
        }
    }

    #[native(glam::vec2)]
    #[typed]
    fn vec2(x: f32, y: f32) -> Vec2 { intrinsic::reshape((x, y)) }

    #[native(glam::vec3)]
    #[typed]
    fn vec3(x: f32, y: f32, z: f32) -> Vec3 { intrinsic::reshape((x, y, z)) }

    #[native(glam::vec4)]
    #[typed]
    fn vec4(x: f32, y: f32, z: f32, w: f32) -> Vec4 { intrinsic::reshape((x, y, z, w)) }

    #[native(glam::dvec2)]
    #[typed]
    fn dvec2(x: f64, y: f64) -> DVec2 { intrinsic::reshape((x, y)) }

    #[native(glam::dvec3)]
    #[typed]
    fn dvec3(x: f64, y: f64, z: f64) -> DVec3 { intrinsic::reshape((x, y, z)) }

    #[native(glam::dvec4)]
    #[typed]
    fn dvec4(x: f64, y: f64, z: f64, w: f64) -> DVec4 { intrinsic::reshape((x, y, z, w)) }
}
