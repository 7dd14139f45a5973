//! An angle is a number of quarter turns and a rest of at most π / 4, for which series are summed.

use std::f64::consts::FRAC_2_PI;

use super::constants::{COS_SERIES, HALF_PI, HALF_PI_PARTS, SIN_SERIES, TWO_OVER_PI_BITS};
use super::wide::Wide;
use super::{is_single, nearest, series, two_to};
use crate::{Real, offload};

/// The sine, within 1 ULP however large the angle.
#[offload]
#[inline]
pub fn sin<T: Real>(x: T) -> T {
    sin_cos(x).0
}

/// The cosine, within 1 ULP however large the angle.
#[offload]
#[inline]
pub fn cos<T: Real>(x: T) -> T {
    sin_cos(x).1
}

/// [`sin`] and [`cos`], for the price of one.
#[offload]
#[inline(always)]
pub fn sin_cos<T: Real>(x: T) -> (T, T) {
    if !x.is_finite() {
        return (T::NAN, T::NAN);
    }
    let (sin, cos) = wide_sin_cos::<T>(x.to_f64());
    (if x == T::ZERO { x } else { T::from_f64(sin.hi) }, T::from_f64(cos.hi))
}

/// The tangent, within 1.5 ULP however large the angle.
#[offload]
#[inline]
pub fn tan<T: Real>(x: T) -> T {
    if !x.is_finite() {
        return T::NAN;
    }
    let (sin, cos) = wide_sin_cos::<T>(x.to_f64());
    if x == T::ZERO { x } else { T::from_f64((sin / cos).hi) }
}

#[offload]
#[inline(always)]
fn wide_sin_cos<T: Real>(x: f64) -> (Wide, Wide) {
    let (turns, r) = if x.abs() < 1e6 { reduce::<T>(x) } else { reduce_large(x) };
    let z = r.hi * r.hi;
    let sin_curve = -r.hi * z * series::<T, 8>(-z, &SIN_SERIES, 5);
    let cos_curve = z * z * series::<T, 8>(-z, &COS_SERIES, 4);
    let (sin, cos) = if is_single::<T>() {
        (Wide::new(r.hi + sin_curve), Wide::new(1.0 - 0.5 * z + cos_curve))
    } else {
        let parabola = (r * r).scaled(-0.5).plus(1.0);
        (Wide::ordered_sum(r.hi, sin_curve + r.lo * parabola.hi), parabola.plus(cos_curve))
    };
    let (sin, cos) = if turns & 1 == 0 { (sin, cos) } else { (cos, -sin) };
    if turns & 2 == 0 { (sin, cos) } else { (-sin, -cos) }
}

/// Quarter turns and the rest, by subtracting a multiple of π / 2 part by part.
#[offload]
#[inline]
fn reduce<T: Real>(x: f64) -> (i32, Wide) {
    let k = nearest(x * FRAC_2_PI);
    let [first, second, third, fourth] = HALF_PI_PARTS;
    let head = x - k * first;
    let rest = if is_single::<T>() {
        Wide::new(head - k * (second + third))
    } else {
        Wide::sum(head, -k * second).plus(-k * third).plus(-k * fourth)
    };
    (k as i32, rest)
}

/// The same by integers. With x = m 2^e, the bits of 2 / π before some place add whole turns only,
/// and those 192 places further on add nothing that matters.
#[offload]
fn reduce_large(x: f64) -> (i32, Wide) {
    let bits = x.abs().to_bits();
    let (m, e) = (bits & ((1 << 52) - 1) | 1 << 52, (bits >> 52) as i32 - 1075);
    let start = (e + 62) as usize;
    let (word, shift) = (start / 64, start % 64);
    let window = |k: usize| {
        TWO_OVER_PI_BITS[word + k] << shift | TWO_OVER_PI_BITS[word + k + 1] >> 1 >> (63 - shift)
    };
    let (low, carry) = m.wrapping_mul(window(1)).overflowing_add(high_product(m, window(2)));
    let high = m.wrapping_mul(window(0)).wrapping_add(high_product(m, window(1)) + carry as u64);
    // Two bits of `high` count quarter turns. The rest, with `low`, is a signed fraction of one.
    let turns = (high.wrapping_add(1 << 61) >> 62) as i32;
    let fraction = (high << 2) as i64 >> 2;
    let sum = Wide::sum((fraction >> 32 << 32) as f64, fraction as u32 as f64)
        .plus((low >> 32) as f64 * two_to(-32))
        .plus(low as u32 as f64 * two_to(-64));
    let rest = sum.scaled(two_to(-62)) * HALF_PI;
    if x < 0.0 { (-turns, -rest) } else { (turns, rest) }
}

/// The upper 64 bits of a product. Offloaded code has no `u128`.
#[offload]
#[inline]
fn high_product(a: u64, b: u64) -> u64 {
    const LOW: u64 = u32::MAX as u64;
    let middle = (a >> 32) * (b & LOW) + (((a & LOW) * (b & LOW)) >> 32);
    let other_middle = (a & LOW) * (b >> 32) + (middle & LOW);
    (a >> 32) * (b >> 32) + (middle >> 32) + (other_middle >> 32)
}
