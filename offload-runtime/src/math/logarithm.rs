//! ln(2^k m) = k ln 2 + 2 atanh((m - 1) / (m + 1)), where m is between √½ and √2.

use std::f64::consts::FRAC_1_SQRT_2;

use super::constants::{ATANH_SERIES, ATANH_TAIL, FIFTH, LN_2, LOG2_E, LOG10_E, THIRD};
use super::wide::Wide;
use super::{is_single, narrow, series, two_to};
use crate::{Real, offload};

/// The natural logarithm, within 0.6 ULP.
#[offload]
#[inline]
pub fn ln<T: Real>(x: T) -> T {
    let x = x.to_f64();
    if is_inside(x) { T::from_f64(wide_ln::<T>(Wide::new(x)).hi) } else { at_edge(x) }
}

/// The logarithm to base 2, within 0.6 ULP.
#[offload]
#[inline]
pub fn log2<T: Real>(x: T) -> T {
    ln_times(x.to_f64(), LOG2_E)
}

/// The logarithm to base 10, within 0.6 ULP.
#[offload]
#[inline]
pub fn log10<T: Real>(x: T) -> T {
    ln_times(x.to_f64(), LOG10_E)
}

/// ln(1 + x), within 0.6 ULP.
#[offload]
#[inline]
pub fn ln_1p<T: Real>(x: T) -> T {
    let sum = Wide::sum(1.0, x.to_f64());
    if x.to_f64().abs() < 1e-17 {
        x
    } else if is_inside(sum.hi) {
        T::from_f64(wide_ln::<T>(sum).hi)
    } else {
        at_edge(sum.hi)
    }
}

#[offload]
#[inline]
fn ln_times<T: Real>(x: f64, factor: Wide) -> T {
    if is_inside(x) { T::from_f64((wide_ln::<T>(Wide::new(x)) * factor).hi) } else { at_edge(x) }
}

/// Whether the logarithm is finite.
#[offload]
#[inline]
pub fn is_inside(x: f64) -> bool {
    x > 0.0 && x < f64::INFINITY
}

/// The logarithm where it is not finite.
#[offload]
#[inline]
fn at_edge<T: Real>(x: f64) -> T {
    if x < 0.0 { T::NAN } else { narrow(if x == 0.0 { f64::NEG_INFINITY } else { x }) }
}

/// ln x for a positive `x`, to 68 bits (40 for `f32`), which `powf` needs to lose 10 of them.
#[offload]
#[inline]
pub fn wide_ln<T: Real>(x: Wide) -> Wide {
    let is_subnormal = !is_single::<T>() && x.hi < f64::MIN_POSITIVE;
    let (normal, bias) = if is_subnormal { (x.hi * two_to(54), 54) } else { (x.hi, 0) };
    let bits = normal.to_bits() as i64;
    let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i64) >> 52;
    let m = f64::from_bits((bits - (exponent << 52)) as u64);
    let k = (exponent as i32 - bias) as f64;
    let rest = if x.lo == 0.0 { 0.0 } else { x.lo * (m / x.hi) };
    if is_single::<T>() {
        let s = (m - 1.0 + rest) / (m + 1.0);
        let atanh = s + s * s * s * series::<T, 9>(s * s, &ATANH_SERIES, 6);
        return Wide::new(k * LN_2.hi + 2.0 * atanh);
    }
    let above_one = Wide::ordered_sum(m - 1.0, rest);
    let s = above_one / above_one.plus(2.0);
    let z = s * s;
    let tail = THIRD + z * FIFTH.plus(z.hi * series::<T, 11>(z.hi, &ATANH_TAIL, 1));
    Wide::new(k) * LN_2 + (s + s * z * tail).scaled(2.0)
}
