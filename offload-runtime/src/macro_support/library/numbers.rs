//! Numbers and `bool`.

use std::cmp::Ordering;

use crate::data::number::{IsFloat, Primitive};
use crate::{Int, Real};

offload_macros::device_library! {
    impl<T: IsFloat> Floats for T as float {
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
        fn is_normal(self) -> bool { self.is_finite() && self.abs() >= self.least_normal() }
        fn is_subnormal(self) -> bool { self != 0.0 && self.abs() < self.least_normal() }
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
        fn midpoint(self, other: T) -> T {
            let sum = self + other;
            if sum.is_finite() { sum / 2.0 } else { self / 2.0 + other / 2.0 }
        }
        fn next_up(self) -> T {
            let bits = intrinsic::signed(intrinsic::to_bits(self));
            if !(self < 1e999) { return self; }
            intrinsic::from_bits(if bits << 1 == 0 { intrinsic::cast_like(1, bits) } else if bits < 0 { bits - 1 } else { bits + 1 })
        }
        fn next_down(self) -> T { -(-self).next_up() }
        fn total_cmp(&self, other: &T) -> Ordering { self.total_key().cmp(&other.total_key()) }
    }

    impl<T: Real> Reals for T as float {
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
    }

    impl f32 {
        fn least_normal(self) { intrinsic::cast_like(1.1754943508222875e-38, self) }
    }

    impl F64s for f64 as f64 {
        fn to_bits(self) -> u64;
        fn from_bits(bits: u64) -> f64;
    }

    impl f64 {
        fn least_normal(self) { 2.2250738585072014e-308 }
    }

    impl int {
        fn min(self, other: T) -> T;
        fn max(self, other: T) -> T;
        fn cmp(&self, other: &T) -> Ordering { if *self < *other { Less } else if *self > *other { Greater } else { Equal } }
    }

    impl<T: Int> Ints for T as int {
        fn count_ones(self) -> u32;
        fn leading_zeros(self) -> u32;
        fn trailing_zeros(self) -> u32;
        fn swap_bytes(self) -> T;
        fn reverse_bits(self) -> T;
        fn to_le(self) -> T { self }
        fn to_be(self) -> T { self.swap_bytes() }
        fn from_le(value: T) -> T { value }
        fn from_be(value: T) -> T { value.swap_bytes() }
        fn cast_signed(self) -> T::Signed { intrinsic::signed(self) }
        fn cast_unsigned(self) -> T::Unsigned { intrinsic::unsigned(self) }
        fn count_zeros(self) -> u32 { (!self).count_ones() }
        fn leading_ones(self) -> u32 { (!self).leading_zeros() }
        fn trailing_ones(self) -> u32 { (!self).trailing_zeros() }
        fn wrapping_add(self, rhs: T) -> T { intrinsic::add(self, rhs) }
        fn wrapping_sub(self, rhs: T) -> T { intrinsic::sub(self, rhs) }
        fn wrapping_mul(self, rhs: T) -> T { intrinsic::mul(self, rhs) }
        fn wrapping_shl(self, rhs: u32) -> T { intrinsic::shl(self, rhs) }
        fn wrapping_shr(self, rhs: u32) -> T { intrinsic::shr(self, rhs) }
        fn wrapping_neg(self) -> T { intrinsic::cast_like(0, self).wrapping_sub(self) }
        fn wrapping_abs(self) -> T { if self < 0 { self.wrapping_neg() } else { self } }
        fn wrapping_div(self, rhs: T) -> T { if self.quotient_overflows(rhs) { self } else { self / rhs } }
        fn wrapping_rem(self, rhs: T) -> T { if self.quotient_overflows(rhs) { self ^ self } else { self % rhs } }
        fn wrapping_pow(self, exp: u32) -> T { self.overflowing_pow(exp).0 }
        fn wrapping_add_signed(self, rhs: T::Signed) -> T { self.wrapping_add(intrinsic::cast_like(rhs, self)) }
        fn wrapping_add_unsigned(self, rhs: T::Unsigned) -> T { self.wrapping_add(intrinsic::cast_like(rhs, self)) }
        fn wrapping_sub_unsigned(self, rhs: T::Unsigned) -> T { self.wrapping_sub(intrinsic::cast_like(rhs, self)) }
        fn unbounded_shl(self, rhs: u32) -> T { self.checked_shl(rhs).unwrap_or(self ^ self) }
        fn unbounded_shr(self, rhs: u32) -> T { self.checked_shr(rhs).unwrap_or(self >> (intrinsic::bits(self) - 1) >> 1) }
        fn overflowing_neg(self) -> (T, bool) { (self ^ self).overflowing_sub(self) }
        fn overflowing_pow(self, exp: u32) -> (T, bool) {
            let (mut base, mut rest, mut power, mut fits) = (self, exp, intrinsic::cast_like(1, self), true);
            while rest > 0 {
                if rest & 1 == 1 { (power, fits) = (power.wrapping_mul(base), fits & intrinsic::mul_fits(power, base)); }
                rest >>= 1;
                if rest > 0 { (base, fits) = (base.wrapping_mul(base), fits & intrinsic::mul_fits(base, base)); }
            }
            (power, !fits)
        }
        fn overflowing_add(self, rhs: T) -> (T, bool) { (self.wrapping_add(rhs), !intrinsic::add_fits(self, rhs)) }
        fn overflowing_sub(self, rhs: T) -> (T, bool) { (self.wrapping_sub(rhs), !intrinsic::sub_fits(self, rhs)) }
        fn overflowing_mul(self, rhs: T) -> (T, bool) { (self.wrapping_mul(rhs), !intrinsic::mul_fits(self, rhs)) }
        fn checked_add(self, rhs: T) -> Option<T> { intrinsic::add_fits(self, rhs).then_some(self.wrapping_add(rhs)) }
        fn checked_sub(self, rhs: T) -> Option<T> { intrinsic::sub_fits(self, rhs).then_some(self.wrapping_sub(rhs)) }
        fn checked_mul(self, rhs: T) -> Option<T> { intrinsic::mul_fits(self, rhs).then_some(self.wrapping_mul(rhs)) }
        fn checked_div(self, rhs: T) -> Option<T> { if self.divides_by(rhs) { Some(self / rhs) } else { None } }
        fn checked_rem(self, rhs: T) -> Option<T> { if self.divides_by(rhs) { Some(self % rhs) } else { None } }
        fn checked_div_euclid(self, rhs: T) -> Option<T> { self.divides_by(rhs).then(|| self.div_euclid(rhs)) }
        fn checked_rem_euclid(self, rhs: T) -> Option<T> { self.divides_by(rhs).then(|| self.rem_euclid(rhs)) }
        fn checked_neg(self) -> Option<T> { (self ^ self).checked_sub(self) }
        fn checked_abs(self) -> Option<T> { if self < 0 { self.checked_neg() } else { Some(self) } }
        fn checked_shl(self, rhs: u32) -> Option<T> { (rhs < intrinsic::bits(self)).then_some(self.wrapping_shl(rhs)) }
        fn checked_shr(self, rhs: u32) -> Option<T> { (rhs < intrinsic::bits(self)).then_some(self.wrapping_shr(rhs)) }
        fn checked_pow(self, exp: u32) -> Option<T> {
            let (power, overflowed) = self.overflowing_pow(exp);
            (!overflowed).then_some(power)
        }
        fn checked_add_signed(self, rhs: T::Signed) -> Option<T> {
            let sum = self.wrapping_add_signed(rhs);
            ((sum < self) == (rhs < 0)).then_some(sum)
        }
        fn checked_add_unsigned(self, rhs: T::Unsigned) -> Option<T> { let sum = self.wrapping_add_unsigned(rhs); (sum >= self).then_some(sum) }
        fn checked_sub_unsigned(self, rhs: T::Unsigned) -> Option<T> { let rest = self.wrapping_sub_unsigned(rhs); (rest <= self).then_some(rest) }
        fn checked_sub_signed(self, rhs: T::Signed) -> Option<T> { let rest = self.wrapping_sub_signed(rhs); ((rest > self) == (rhs < 0)).then_some(rest) }
        fn checked_signed_diff(self, rhs: T) -> Option<T::Signed> { let rest = self.wrapping_sub(rhs).cast_signed(); ((rest < 0) == (self < rhs)).then_some(rest) }
        fn wrapping_sub_signed(self, rhs: T::Signed) -> T { self.wrapping_sub(intrinsic::cast_like(rhs, self)) }
        fn wrapping_div_euclid(self, rhs: T) -> T { if self.quotient_overflows(rhs) { self } else { self.div_euclid(rhs) } }
        fn wrapping_rem_euclid(self, rhs: T) -> T { if self.quotient_overflows(rhs) { self ^ self } else { self.rem_euclid(rhs) } }
        fn overflowing_add_signed(self, rhs: T::Signed) -> (T, bool) { (self.wrapping_add_signed(rhs), self.checked_add_signed(rhs).is_none()) }
        fn overflowing_abs(self) -> (T, bool) { (self.wrapping_abs(), self.checked_abs().is_none()) }
        fn overflowing_div(self, rhs: T) -> (T, bool) { (self.wrapping_div(rhs), self.quotient_overflows(rhs)) }
        fn overflowing_rem(self, rhs: T) -> (T, bool) { (self.wrapping_rem(rhs), self.quotient_overflows(rhs)) }
        fn overflowing_shl(self, rhs: u32) -> (T, bool) { (self.wrapping_shl(rhs), rhs >= intrinsic::bits(self)) }
        fn overflowing_shr(self, rhs: u32) -> (T, bool) { (self.wrapping_shr(rhs), rhs >= intrinsic::bits(self)) }
        fn saturating_add_unsigned(self, rhs: T::Unsigned) -> T { self.checked_add_unsigned(rhs).unwrap_or(self.limit(false)) }
        fn saturating_sub_unsigned(self, rhs: T::Unsigned) -> T { self.checked_sub_unsigned(rhs).unwrap_or(self.limit(true)) }
        fn saturating_sub_signed(self, rhs: T::Signed) -> T { self.checked_sub_signed(rhs).unwrap_or(self.limit(rhs >= 0)) }
        fn strict_add(self, rhs: T) -> T { self.checked_add(rhs).expect("attempt to add with overflow") }
        fn strict_sub(self, rhs: T) -> T { self.checked_sub(rhs).expect("attempt to subtract with overflow") }
        fn strict_mul(self, rhs: T) -> T { self.checked_mul(rhs).expect("attempt to multiply with overflow") }
        fn strict_add_signed(self, rhs: T::Signed) -> T { self.checked_add_signed(rhs).expect("attempt to add with overflow") }
        fn carrying_add(self, rhs: T, carry: bool) -> (T, bool) {
            let (sum, first) = self.overflowing_add(rhs);
            let (sum, second) = sum.overflowing_add(intrinsic::cast_like(carry, self));
            (sum, first | second)
        }
        fn borrowing_sub(self, rhs: T, borrow: bool) -> (T, bool) {
            let (rest, first) = self.overflowing_sub(rhs);
            let (rest, second) = rest.overflowing_sub(intrinsic::cast_like(borrow, self));
            (rest, first | second)
        }
        fn checked_isqrt(self) -> Option<T> { (self >= 0).then(|| self.isqrt()) }
        fn checked_ilog(self, base: T) -> Option<u32> { (self > 0 && base > 1).then(|| self.ilog(base)) }
        fn checked_ilog2(self) -> Option<u32> { (self > 0).then(|| self.ilog2()) }
        fn checked_ilog10(self) -> Option<u32> { (self > 0).then(|| self.ilog10()) }
        fn checked_next_power_of_two(self) -> Option<T> { self.below_next_power_of_two().checked_add(intrinsic::cast_like(1, self)) }
        fn checked_next_multiple_of(self, rhs: T) -> Option<T> {
            let remainder = self.checked_rem(rhs)?;
            if remainder == 0 { Some(self) } else { self.checked_add(rhs - remainder) }
        }
        fn saturating_add(self, rhs: T) -> T { self.checked_add(rhs).unwrap_or(self.limit(rhs < 0)) }
        fn saturating_sub(self, rhs: T) -> T {
            // The proof can follow the first form, which clamps an index at a grid's edge.
            if intrinsic::least(self) == 0 { self.max(rhs).wrapping_sub(rhs) } else { self.checked_sub(rhs).unwrap_or(self.limit(rhs >= 0)) }
        }
        fn saturating_mul(self, rhs: T) -> T { self.checked_mul(rhs).unwrap_or(self.limit((self < 0) != (rhs < 0))) }
        fn saturating_div(self, rhs: T) -> T { if self.quotient_overflows(rhs) { self.limit(false) } else { self / rhs } }
        fn saturating_neg(self) -> T { self.checked_neg().unwrap_or(self.limit(false)) }
        fn saturating_abs(self) -> T { self.checked_abs().unwrap_or(self.limit(false)) }
        fn saturating_pow(self, exp: u32) -> T { self.checked_pow(exp).unwrap_or(self.limit(self < 0 && exp & 1 == 1)) }
        fn saturating_add_signed(self, rhs: T::Signed) -> T { self.checked_add_signed(rhs).unwrap_or(self.limit(rhs < 0)) }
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
        fn ilog10(self) -> u32 { self.ilog(intrinsic::cast_like(10, self)) }
        fn ilog(self, base: T) -> u32 {
            assert!(base > 1, "base of integer logarithm must be at least 2");
            assert!(self > 0, "argument of integer logarithm must be positive");
            let (mut rest, mut divisions) = (self, 0u32);
            while rest >= base { (rest, divisions) = (rest / base, divisions + 1); }
            divisions
        }
        fn isqrt(self) -> T {
            assert!(self >= 0, "argument of integer square root cannot be negative");
            // Rounding to f64 can make the root one too large, but never too small.
            let root = ((self as f64).sqrt() as u32) as u64;
            intrinsic::cast_like(if root * root > self as u64 { root - 1 } else { root }, self)
        }
        fn next_power_of_two(self) -> T { self.below_next_power_of_two() + 1 }
        fn midpoint(self, other: T) -> T {
            let floor = ((self ^ other) >> 1).wrapping_add(self & other);
            if floor < 0 { floor.wrapping_add((self ^ other) & 1) } else { floor }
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
        fn quotient_overflows(self, rhs: T) { rhs < 0 && !rhs == 0 && self == intrinsic::least(self) }
        fn divides_by(self, rhs: T) { rhs != 0 && !self.quotient_overflows(rhs) }
        fn below_next_power_of_two(self) {
            if self <= 1 { self ^ self } else { intrinsic::greatest(self) >> (self - 1).leading_zeros() }
        }
    }

    impl number {
        fn byte(self, index: usize) { (intrinsic::to_bits(self) >> (8 * index)) as u8 }
    }

    impl<T: Primitive> Bytes for T as number {
        // Every device is little-endian.
        #[typed] fn to_le_bytes(self) -> T::__Bytes { intrinsic::from_fn(|index| self.byte(index)) }
        #[typed] fn to_ne_bytes(self) -> T::__Bytes { intrinsic::from_fn(|index| self.byte(index)) }
        #[typed] fn to_be_bytes(self) -> T::__Bytes { intrinsic::from_fn(|index| intrinsic::to_bits(self).swap_bytes().byte(index)) }
        #[typed] fn from_le_bytes(bytes: T::__Bytes) -> T { intrinsic::bits_to_result(bytes.iter().rev().big_endian()) }
        #[typed] fn from_ne_bytes(bytes: T::__Bytes) -> T { intrinsic::bits_to_result(bytes.iter().rev().big_endian()) }
        #[typed] fn from_be_bytes(bytes: T::__Bytes) -> T { intrinsic::bits_to_result(bytes.iter().big_endian()) }
    }

    impl Iterator {
        fn big_endian(self) { self.fold(0, |word, byte| word << 8 | *byte as u64) }
    }

    impl Bools for bool as bool {
        fn then<U, F: FnOnce() -> U>(self, f: F) -> Option<U> { if self { Some(f()) } else { None } }
        fn then_some<U>(self, value: U) -> Option<U> { if self { Some(value) } else { None } }
    }
}
