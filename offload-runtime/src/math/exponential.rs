//! e^x = 2^k e^r, where k is the integer nearest to x / ln 2, and e^r comes from its series.

use super::constants::{EXP_SERIES, LN_2, LN_2_PARTS, LN_10, LOG2_E};
use super::wide::Wide;
use super::{is_single, narrow, nearest, series, two_to};
use crate::{Real, offload};

/// Beyond this, every exponential has overflowed or underflowed.
pub const SATURATED: f64 = 1100.0;

/// Beyond this, e^-x is lost beside 1.
pub const LOPSIDED: f64 = 45.0;

/// e^x, within 1 ULP.
#[offload]
#[inline]
pub fn exp<T: Real>(x: T) -> T {
    narrow(exp_times_two_to::<T>(Wide::new(x.to_f64()), 0))
}

/// 2^x, within 1 ULP, and exact for integers.
#[offload]
#[inline]
pub fn exp2<T: Real>(x: T) -> T {
    narrow(exp_of_product::<T>(x.to_f64(), LN_2))
}

/// 10^x, within 1 ULP.
#[offload]
#[inline]
pub fn exp10<T: Real>(x: T) -> T {
    narrow(exp_of_product::<T>(x.to_f64(), LN_10))
}

/// e^x - 1, within 1.5 ULP.
#[offload]
#[inline]
pub fn exp_m1<T: Real>(x: T) -> T {
    let x = x.to_f64();
    narrow(if x.abs() < 1e-17 {
        x
    } else if x.abs() < LOPSIDED {
        wide_exp_m1(x).hi
    } else {
        exp_times_two_to::<T>(Wide::new(x), 0) - 1.0
    })
}

/// e^(x y), for any `x`.
#[offload]
#[inline]
pub fn exp_of_product<T: Real>(x: f64, y: Wide) -> f64 {
    let rough = x * y.hi;
    let is_enough = is_single::<T>() || rough.abs() > SATURATED;
    exp_times_two_to::<T>(if is_enough { Wide::new(rough) } else { Wide::new(x) * y }, 0)
}

/// e^x 2^n, for any `x` and a small `n`.
#[offload]
#[inline]
pub fn exp_times_two_to<T: Real>(x: Wide, n: i32) -> f64 {
    if x.hi.abs() <= SATURATED {
        let (k, fraction) = split::<T>(x);
        // In two steps, since 2^k may be out of range where the result is not.
        let half = k >> 1;
        fraction.hi * two_to(half) * two_to(k - half + n)
    } else if x.hi < 0.0 {
        0.0
    } else {
        x.hi * f64::INFINITY
    }
}

/// e^x - 1, for `|x| <= 2 LOPSIDED`.
#[offload]
#[inline]
pub fn wide_exp_m1(x: f64) -> Wide {
    let (k, fraction) = split::<f64>(Wide::new(x));
    fraction.scaled(two_to(k)).plus(-1.0)
}

/// k and e^r.
#[offload]
#[inline]
fn split<T: Real>(x: Wide) -> (i32, Wide) {
    let k = nearest(x.hi * LOG2_E.hi);
    let (head, tail) = (x.hi - k * LN_2_PARTS[0], x.lo - k * LN_2_PARTS[1]);
    let r = head + tail;
    let curve = r * r * series::<T, 13>(r, &EXP_SERIES, 7);
    if is_single::<T>() {
        return (k as i32, Wide::new(1.0 + r + curve));
    }
    let line = Wide::ordered_sum(1.0, head);
    (k as i32, Wide::ordered_sum(line.hi, line.lo + tail + curve))
}
