//! Powers and roots.

use super::constants::THIRD;
use super::exponential::{exp_of_product, exp_times_two_to};
use super::logarithm::{is_inside, wide_ln};
use super::wide::Wide;
use super::{narrow, two_to};
use crate::{Real, offload};

/// x^y, within 1 ULP. The special cases are those of [`f64::powf`].
#[offload]
#[inline]
pub fn powf<T: Real>(x: T, y: T) -> T {
    let (x, y) = (x.to_f64(), y.to_f64());
    if x == 1.0 || y == 0.0 {
        return T::ONE;
    }
    let is_whole = y.trunc() == y;
    if x.is_nan() || y.is_nan() || (is_inside(-x) && !is_whole) {
        return T::NAN;
    }
    let size = if x == -1.0 {
        1.0
    } else if is_inside(x.abs()) {
        exp_of_product::<T>(y, wide_ln::<T>(Wide::new(x.abs())))
    } else if (x == 0.0) == (y > 0.0) {
        0.0
    } else {
        f64::INFINITY
    };
    let is_odd = is_whole && (0.5 * y).trunc() != 0.5 * y;
    T::from_f64(if is_odd { size.copysign(x) } else { size })
}

/// The cube root, within 1 ULP.
#[offload]
#[inline]
pub fn cbrt<T: Real>(x: T) -> T {
    let x = x.to_f64();
    if !is_inside(x.abs()) {
        return narrow(x);
    }
    let size = exp_times_two_to::<T>(wide_ln::<T>(Wide::new(x.abs())) * THIRD, 0);
    T::from_f64(size.copysign(x))
}

/// √(x² + y²), within 1 ULP, with no overflow or underflow on the way.
#[offload]
#[inline]
pub fn hypot<T: Real>(x: T, y: T) -> T {
    if x.is_infinite() || y.is_infinite() {
        return T::INFINITY;
    }
    let (x, y) = (x.to_f64().abs(), y.to_f64().abs());
    let shift = if x + y > 1e100 {
        -600
    } else if x + y < 1e-100 {
        600
    } else {
        0
    };
    let (x, y) = (x * two_to(shift), y * two_to(shift));
    narrow((Wide::product(x, x) + Wide::product(y, y)).sqrt().hi * two_to(-shift))
}
