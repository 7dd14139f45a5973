//! The hyperbolic functions and their inverses, by their definitions in wide arithmetic.

use super::constants::LN_2;
use super::exponential::{LOPSIDED, exp_times_two_to, wide_exp_m1};
use super::logarithm::wide_ln;
use super::narrow;
use super::wide::Wide;
use crate::{Real, offload};

/// Below this, each odd function here rounds to its argument.
const LINEAR: f64 = 1e-9;

/// The hyperbolic sine, within 1.5 ULP.
#[offload]
#[inline]
pub fn sinh<T: Real>(x: T) -> T {
    let size = x.to_f64().abs();
    let result = if size < LINEAR {
        size
    } else if size < LOPSIDED {
        let growth = wide_exp_m1(size);
        0.5 * (growth + growth / growth.plus(1.0)).hi
    } else {
        exp_times_two_to::<T>(Wide::new(size), -1)
    };
    narrow(result.copysign(x.to_f64()))
}

/// The hyperbolic cosine, within 1 ULP.
#[offload]
#[inline]
pub fn cosh<T: Real>(x: T) -> T {
    let size = x.to_f64().abs();
    narrow(if size < LOPSIDED {
        let exp = wide_exp_m1(size).plus(1.0);
        0.5 * (exp + Wide::new(1.0) / exp).hi
    } else {
        exp_times_two_to::<T>(Wide::new(size), -1)
    })
}

/// The hyperbolic tangent, within 1.5 ULP.
#[offload]
#[inline]
pub fn tanh<T: Real>(x: T) -> T {
    let size = x.to_f64().abs();
    let result = if size > LOPSIDED {
        1.0
    } else if size > LINEAR {
        let growth = wide_exp_m1(2.0 * size);
        (growth / growth.plus(2.0)).hi
    } else {
        size
    };
    narrow(result.copysign(x.to_f64()))
}

/// The inverse hyperbolic sine, within 0.6 ULP.
#[offload]
#[inline]
pub fn asinh<T: Real>(x: T) -> T {
    let size = x.to_f64().abs();
    let result = if size > LINEAR { ln_of_sum_with_root::<T>(size, 1.0) } else { size };
    narrow(result.copysign(x.to_f64()))
}

/// The inverse hyperbolic cosine, within 0.6 ULP.
#[offload]
#[inline]
pub fn acosh<T: Real>(x: T) -> T {
    if x >= T::ONE { T::from_f64(ln_of_sum_with_root::<T>(x.to_f64(), -1.0)) } else { T::NAN }
}

/// The inverse hyperbolic tangent, within 0.6 ULP.
#[offload]
#[inline]
pub fn atanh<T: Real>(x: T) -> T {
    let size = x.to_f64().abs();
    let result = if size < LINEAR {
        size
    } else if size < 1.0 {
        0.5 * wide_ln::<T>(Wide::sum(1.0, size) / Wide::sum(1.0, -size)).hi
    } else if size == 1.0 {
        f64::INFINITY
    } else {
        f64::NAN
    };
    narrow(result.copysign(x.to_f64()))
}

/// ln(x + √(x² + one)), where `one` is 1 or -1.
#[offload]
#[inline]
fn ln_of_sum_with_root<T: Real>(x: f64, one: f64) -> f64 {
    if x < 1e20 {
        wide_ln::<T>(Wide::product(x, x).plus(one).sqrt().plus(x)).hi
    } else if x.is_finite() {
        (wide_ln::<T>(Wide::new(x)) + LN_2).hi
    } else {
        x
    }
}
