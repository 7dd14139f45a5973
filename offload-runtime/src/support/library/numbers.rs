//! Numbers and `bool`.

use std::cmp::Ordering;

use crate::data::number::Primitive;
use crate::{Int, Offload, Real};

offload_macros::device_library! {
    impl<T: Real> Floats for T as float {
        fn abs(self) -> T;
        fn sqrt(self) -> T;
        fn cbrt(self) -> T;
        fn floor(self) -> T;
        fn ceil(self) -> T;
        fn round(self) -> T;
        fn round_ties_even(self) -> T;
        fn trunc(self) -> T;
        fn exp(self) -> T;
        fn exp2(self) -> T;
        fn exp_m1(self) -> T;
        fn ln(self) -> T;
        fn log2(self) -> T;
        fn log10(self) -> T;
        fn ln_1p(self) -> T;
        fn sin(self) -> T;
        fn cos(self) -> T;
        fn tan(self) -> T;
        fn asin(self) -> T;
        fn acos(self) -> T;
        fn atan(self) -> T;
        fn sinh(self) -> T;
        fn cosh(self) -> T;
        fn tanh(self) -> T;
        fn asinh(self) -> T;
        fn acosh(self) -> T;
        fn atanh(self) -> T;
        fn powf(self, n: T) -> T;
        fn atan2(self, other: T) -> T;
        fn hypot(self, other: T) -> T;
        fn copysign(self, sign: T) -> T;
        fn mul_add(self, a: T, b: T) -> T;
        fn min(self, other: T) -> T;
        fn max(self, other: T) -> T;
        fn fract(self) -> T { self - self.trunc() }
        fn recip(self) -> T { 1.0 / self }
        fn log(self, base: T) -> T { self.ln() / base.ln() }
        fn sin_cos(self) -> (T, T) { (self.sin(), self.cos()) }
        fn signum(self) -> T { if self != self { self } else { intrinsic::cast_like(1, self).copysign(self) } }
        fn to_degrees(self) -> T { self * 57.2957795130823208767981548141051703 }
        fn to_radians(self) -> T { self * (3.14159265358979323846 / intrinsic::cast_like(180, self)) }
        fn is_nan(self) -> bool { self != self }
        fn is_finite(self) -> bool { self.abs() < 1e999 }
        fn is_infinite(self) -> bool { self.abs() == 1e999 }
        fn is_sign_negative(self) -> bool { intrinsic::signed(intrinsic::to_bits(self)) < 0 }
        fn is_sign_positive(self) -> bool { !self.is_sign_negative() }
        fn clamp(self, min: T, max: T) -> T {
            assert!(min <= max, "min > max, or either was NaN. min = {min}, max = {max}");
            if self < min { min } else if self > max { max } else { self }
        }
        fn div_euclid(self, rhs: T) -> T {
            let quotient = (self / rhs).trunc();
            if self % rhs < 0.0 { if rhs > 0.0 { quotient - 1.0 } else { quotient + 1.0 } } else { quotient }
        }
        fn rem_euclid(self, rhs: T) -> T {
            let remainder = self % rhs;
            if remainder < 0.0 { remainder + rhs.abs() } else { remainder }
        }
        fn powi(self, n: i32) -> T {
            let (mut base, mut rest, mut power) = (self, n.unsigned_abs(), intrinsic::cast_like(1, self));
            loop {
                if rest & 1 == 1 { power *= base; }
                rest >>= 1;
                if rest == 0 { break; }
                base *= base;
            }
            if n < 0 { 1.0 / power } else { power }
        }
        fn total_cmp(&self, other: &T) -> Ordering { self.total_key().cmp(&other.total_key()) }
        fn to_f64(self) -> f64 { self as f64 }
        #[typed] fn from_f64(value: f64) -> T { intrinsic::cast_to_result(value) }
        #[typed] fn from_usize(value: usize) -> T { intrinsic::cast_to_result(value) }
    }

    impl float {
        fn total_key(self) {
            let bits = intrinsic::signed(intrinsic::to_bits(self));
            if bits < 0 { bits ^ intrinsic::greatest(bits) } else { bits }
        }
    }

    impl F32s for f32 as f32 {
        fn to_bits(self) -> u32;
        fn from_bits(bits: u32) -> f32;
        fn is_normal(self) -> bool { self.is_finite() && self.abs() >= 1.17549435e-38 }
    }

    impl F64s for f64 as f64 {
        fn to_bits(self) -> u64;
        fn from_bits(bits: u64) -> f64;
        fn is_normal(self) -> bool { self.is_finite() && self.abs() >= 2.2250738585072014e-308 }
    }

    impl<T: Int> Ints for T as int {
        fn min(self, other: T) -> T;
        fn max(self, other: T) -> T;
        fn count_ones(self) -> u32;
        fn leading_zeros(self) -> u32;
        fn trailing_zeros(self) -> u32;
        fn count_zeros(self) -> u32 { (!self).count_ones() }
        fn leading_ones(self) -> u32 { (!self).leading_zeros() }
        fn trailing_ones(self) -> u32 { (!self).trailing_zeros() }
        fn cmp(&self, other: &T) -> Ordering { if *self < *other { Less } else if *self > *other { Greater } else { Equal } }
        fn clamp(self, min: T, max: T) -> T {
            assert!(min <= max, "min > max. min = {min}, max = {max}");
            self.max(min).min(max)
        }
        fn wrapping_add(self, rhs: T) -> T { intrinsic::add(self, rhs) }
        fn wrapping_sub(self, rhs: T) -> T { intrinsic::sub(self, rhs) }
        fn wrapping_mul(self, rhs: T) -> T { intrinsic::mul(self, rhs) }
        fn wrapping_shl(self, rhs: u32) -> T { intrinsic::shl(self, rhs) }
        fn wrapping_shr(self, rhs: u32) -> T { intrinsic::shr(self, rhs) }
        fn wrapping_neg(self) -> T { intrinsic::cast_like(0, self).wrapping_sub(self) }
        fn wrapping_abs(self) -> T { if self < 0 { self.wrapping_neg() } else { self } }
        fn wrapping_add_signed<S: Int>(self, rhs: S) -> T { self.wrapping_add(intrinsic::cast_like(rhs, self)) }
        fn overflowing_add(self, rhs: T) -> (T, bool) { (self.wrapping_add(rhs), !intrinsic::add_fits(self, rhs)) }
        fn overflowing_sub(self, rhs: T) -> (T, bool) { (self.wrapping_sub(rhs), !intrinsic::sub_fits(self, rhs)) }
        fn overflowing_mul(self, rhs: T) -> (T, bool) { (self.wrapping_mul(rhs), !intrinsic::mul_fits(self, rhs)) }
        fn checked_add(self, rhs: T) -> Option<T> { intrinsic::add_fits(self, rhs).then_some(self.wrapping_add(rhs)) }
        fn checked_sub(self, rhs: T) -> Option<T> { intrinsic::sub_fits(self, rhs).then_some(self.wrapping_sub(rhs)) }
        fn checked_mul(self, rhs: T) -> Option<T> { intrinsic::mul_fits(self, rhs).then_some(self.wrapping_mul(rhs)) }
        fn checked_div(self, rhs: T) -> Option<T> { if self.divides_by(rhs) { Some(self / rhs) } else { None } }
        fn checked_rem(self, rhs: T) -> Option<T> { if self.divides_by(rhs) { Some(self % rhs) } else { None } }
        fn saturating_add(self, rhs: T) -> T { self.checked_add(rhs).unwrap_or(self.limit(rhs < 0)) }
        fn saturating_sub(self, rhs: T) -> T { self.checked_sub(rhs).unwrap_or(self.limit(rhs >= 0)) }
        fn saturating_mul(self, rhs: T) -> T { self.checked_mul(rhs).unwrap_or(self.limit((self < 0) != (rhs < 0))) }
        fn abs(self) -> T { if self < 0 { -self } else { self } }
        fn unsigned_abs(self) -> T::Unsigned { intrinsic::unsigned(self.wrapping_abs()) }
        fn abs_diff(self, other: T) -> T::Unsigned { intrinsic::unsigned(self.max(other).wrapping_sub(self.min(other))) }
        fn signum(self) -> T { intrinsic::cast_like(self > 0, self) - intrinsic::cast_like(self < 0, self) }
        fn is_positive(self) -> bool { self > 0 }
        fn is_negative(self) -> bool { self < 0 }
        fn div_euclid(self, rhs: T) -> T {
            let quotient = self / rhs;
            if self % rhs < 0 { if rhs > 0 { quotient - 1 } else { quotient + 1 } } else { quotient }
        }
        fn rem_euclid(self, rhs: T) -> T {
            let remainder = self % rhs;
            if remainder < 0 { remainder.wrapping_add(rhs.wrapping_abs()) } else { remainder }
        }
        fn div_ceil(self, rhs: T) -> T { self / rhs + intrinsic::cast_like(self % rhs > 0, self) }
        fn is_multiple_of(self, rhs: T) -> bool { if rhs == 0 { self == 0 } else { self % rhs == 0 } }
        fn next_multiple_of(self, rhs: T) -> T { if self % rhs == 0 { self } else { self + (rhs - self % rhs) } }
        fn is_power_of_two(self) -> bool { self.count_ones() == 1 }
        fn ilog2(self) -> u32 {
            assert!(self > 0, "argument of integer logarithm must be positive");
            intrinsic::bits(self) - 1 - self.leading_zeros()
        }
        fn rotate_left(self, n: u32) -> T {
            let bits = intrinsic::unsigned(self);
            intrinsic::cast_like(bits.wrapping_shl(n) | bits.wrapping_shr(n.wrapping_neg()), self)
        }
        fn rotate_right(self, n: u32) -> T { self.rotate_left(n.wrapping_neg()) }
        fn pow(self, exp: u32) -> T {
            let (mut base, mut rest, mut power) = (self, exp, intrinsic::cast_like(1, self));
            while rest > 0 {
                if rest & 1 == 1 { power *= base; }
                rest >>= 1;
                if rest > 0 { base *= base; }
            }
            power
        }
        fn to_f64(self) -> f64 { self as f64 }
        fn to_usize(self) -> usize { self as usize }
        fn to_i64(self) -> i64 { self as i64 }
        #[typed] fn from_f64(value: f64) -> T { intrinsic::cast_to_result(value) }
        #[typed] fn from_usize(value: usize) -> T { intrinsic::cast_to_result(value) }
        #[typed] fn from_i64(value: i64) -> T { intrinsic::cast_to_result(value) }
    }

    impl int {
        fn limit(self, low: bool) { if low { intrinsic::least(self) } else { intrinsic::greatest(self) } }
        fn divides_by(self, rhs: T) { rhs != 0 && !(rhs < 0 && !rhs == 0 && self == intrinsic::least(self)) }
    }

    impl<T: Primitive> Primitives for T as number {
        fn partial_cmp(&self, other: &T) -> Option<Ordering> {
            if *self < *other { Some(Less) } else if *self > *other { Some(Greater) } else { (*self == *other).then_some(Equal) }
        }
    }

    impl<T: Primitive> Conversions for T as number {
        #[typed] fn from<S: Primitive + Into<T>>(value: S) -> T { intrinsic::cast_to_result(value) }
        #[typed] fn into<D: Primitive>(self) -> D where T: Into<D> { intrinsic::cast_to_result(self) }
    }

    impl Bools for bool as bool {
        fn then<U, F: FnOnce() -> U>(self, f: F) -> Option<U> { if self { Some(f()) } else { None } }
        fn then_some<U>(self, value: U) -> Option<U> { if self { Some(value) } else { None } }
    }

    impl<T: Copy + Offload> Copies for T as any {
        #[typed] fn clone(&self) -> T { intrinsic::copy(self) }
    }
}
