//! The inverse trigonometric functions, each as the angle of a point.

use super::constants::{ATAN_OF_QUARTERS, ATANH_SERIES, HALF_PI};
use super::wide::Wide;
use super::{nearest, series, two_to};
use crate::{Real, offload};

/// The arcsine, within 0.6 ULP.
#[offload]
#[inline]
pub fn asin<T: Real>(x: T) -> T {
    let size = x.to_f64().abs();
    if size <= 1.0 {
        angle::<T>(Wide::new(size), other_leg(size), false).copysign(x)
    } else {
        T::NAN
    }
}

/// The arccosine, within 0.6 ULP.
#[offload]
#[inline]
pub fn acos<T: Real>(x: T) -> T {
    let size = x.to_f64().abs();
    if size <= 1.0 { angle(other_leg(size), Wide::new(size), x < T::ZERO) } else { T::NAN }
}

/// The arctangent, within 0.6 ULP.
#[offload]
#[inline]
pub fn atan<T: Real>(x: T) -> T {
    atan2(x, T::ONE)
}

/// The angle of the point (x, y), within 1 ULP. The special cases are those of [`f64::atan2`].
#[offload]
#[inline]
pub fn atan2<T: Real>(y: T, x: T) -> T {
    if x.is_nan() || y.is_nan() {
        return T::NAN;
    }
    let (up, across) = (y.to_f64().abs(), x.to_f64().abs());
    let (up, across) = if x.is_infinite() || y.is_infinite() {
        (y.is_infinite() as u8 as f64, x.is_infinite() as u8 as f64)
    } else if up == 0.0 {
        (0.0, 1.0)
    } else if up + across < 1e200 {
        // Keeps the remainder of their quotient from underflowing.
        (up * two_to(200), across * two_to(200))
    } else {
        (up, across)
    };
    angle::<T>(Wide::new(up), Wide::new(across), x.is_sign_negative()).copysign(y)
}

/// √(1 - x²).
#[offload]
#[inline]
fn other_leg(x: f64) -> Wide {
    (-Wide::product(x, x)).plus(1.0).sqrt()
}

/// The angle of a point in the first quadrant, or of its mirror image in the second.
#[offload]
#[inline]
fn angle<T: Real>(up: Wide, across: Wide, mirrored: bool) -> T {
    let is_steep = up.hi > across.hi;
    let (short, long) = if is_steep { (across, up) } else { (up, across) };
    let slope = short / long;
    // atan t = atan c + atan((t - c) / (1 + t c)), and the nearest quarter c leaves at most 1/8.
    let quarters = nearest(4.0 * slope.hi);
    let rest = slope.plus(-0.25 * quarters) / (slope * Wide::new(0.25 * quarters)).plus(1.0);
    let z = rest.hi * rest.hi;
    let curve = -rest.hi * z * series::<T, 9>(-z, &ATANH_SERIES, 5);
    let shallow = ATAN_OF_QUARTERS[quarters as usize] + rest.plus(curve);
    let acute = if is_steep { HALF_PI - shallow } else { shallow };
    T::from_f64(if mirrored { (HALF_PI.scaled(2.0) - acute).hi } else { acute.hi })
}
