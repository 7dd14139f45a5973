//! The elementary functions, which are all that can differ in their bits between devices.

use offload::prelude::*;

#[offload]
pub trait Maths {
    /// Whether the rarer [switches](super::switches) are compiled in. A GPU's kernel is
    /// specialised to each run anyway, but the CPU would test them at every hop.
    const EXTRAS: bool;

    fn exp(x: f32) -> f32;
    fn ln(x: f32) -> f32;
    fn sin_cos(angle: f32) -> (f32, f32);
    /// The sine and cosine of an angle from −π to π, to within 10⁻⁶.
    fn bearing(angle: f32) -> (f32, f32);
}

/// The C library's `sincosf` branches on the angle, and a CPU cannot predict a random one.
#[inline(always)]
fn bearing_by_series(angle: f32) -> (f32, f32) {
    let (half, square) = (0.5 * angle, 0.25 * angle * angle);
    // Taylor's series, in which each term is the last times −square / (n (n + 1)).
    let series = |orders: [f32; 6]| {
        let terms = orders.map(|n| square * (n * (n + 1.0)).recip());
        terms.into_iter().rfold(1.0, |rest, term| 1.0 - term * rest)
    };
    let sin = half * series([2.0, 4.0, 6.0, 8.0, 10.0, 12.0]);
    let cos = series([1.0, 3.0, 5.0, 7.0, 9.0, 11.0]);
    (2.0 * sin * cos, (cos - sin) * (cos + sin))
}

#[offload(stands_for = bearing_by_series(angle))]
#[inline]
fn native_bearing(angle: f32) -> (f32, f32) {
    angle.sin_cos()
}

/// Whatever the device has.
#[derive(Offload)]
pub struct Native<const EXTRAS: bool>;

#[offload]
impl<const EXTRAS: bool> Maths for Native<EXTRAS> {
    const EXTRAS: bool = EXTRAS;

    #[inline]
    fn exp(x: f32) -> f32 {
        x.exp()
    }

    #[inline]
    fn ln(x: f32) -> f32 {
        x.ln()
    }

    #[inline]
    fn sin_cos(angle: f32) -> (f32, f32) {
        angle.sin_cos()
    }

    #[inline]
    fn bearing(angle: f32) -> (f32, f32) {
        native_bearing(angle)
    }
}

/// The same bits everywhere.
#[derive(Offload)]
pub struct Portable;

#[offload]
impl Maths for Portable {
    const EXTRAS: bool = true;

    #[inline]
    fn exp(x: f32) -> f32 {
        offload::math::exp(x)
    }

    #[inline]
    fn ln(x: f32) -> f32 {
        offload::math::ln(x)
    }

    #[inline]
    fn sin_cos(angle: f32) -> (f32, f32) {
        offload::math::sin_cos(angle)
    }

    #[inline]
    fn bearing(angle: f32) -> (f32, f32) {
        offload::math::sin_cos(angle)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_is_within_a_millionth() {
        for step in -100_000..=100_000 {
            let angle = step as f32 * 1e-5 * std::f32::consts::PI;
            let ((sin, cos), (true_sin, true_cos)) = (bearing_by_series(angle), angle.sin_cos());
            assert!((sin - true_sin).hypot(cos - true_cos) < 1e-6, "{angle}");
        }
    }
}
