//! Elementary functions that give the same bits on every device.
//!
//! `x.exp()` calls the device's own maths library, and those differ in their last bits. The
//! functions here are offloadable Rust, made only of operations whose results IEEE 754 fixes.
//!
//! ```
//! use offload::{math, prelude::*};
//!
//! #[offload]
//! fn decay(weights: &mut [f32], depth: f32) {
//!     #[offload]
//!     for weight in weights.iter_mut() {
//!         *weight *= math::exp(-depth);
//!     }
//! }
//!
//! let mut weights = [1.0];
//! decay(&mut weights, 1.0);
//! assert_eq!(weights[0].to_bits(), 0x3ebc5ab2);
//! ```
//!
//! - Each error bound is a distance from the exact result in units in the last place (ULP), and
//!   holds for `f32` and `f64` over the whole range, subnormal numbers included.
//! - Zeros, infinities and NaN behave as in `std`. A NaN result is always [`Real::NAN`].
//! - `f32` results are computed in `f64`, which is slow on GPUs that are made for graphics.
//! - `sqrt`, `mul_add`, `powi` and the rounding methods have no twin here, being exact operations
//!   or made of them.
//! - The `fast_math` clause gives up both the equal bits and the bounds.

mod angle;
mod constants;
mod exponential;
mod hyperbolic;
mod logarithm;
mod power;
mod trigonometric;
mod wide;

pub use angle::{acos, asin, atan, atan2};
pub use exponential::{exp, exp_m1, exp2, exp10};
pub use hyperbolic::{acosh, asinh, atanh, cosh, sinh, tanh};
pub use logarithm::{ln, ln_1p, log2, log10};
pub use power::{cbrt, hypot, powf};
pub use trigonometric::{cos, sin, sin_cos, tan};

use crate::{Real, offload};

/// Whether `T` is `f32`, for which plain `f64` arithmetic has bits to spare.
#[offload]
#[inline]
fn is_single<T: Real>() -> bool {
    T::EPSILON.to_f64() > f64::EPSILON
}

/// Rounds a result. Devices disagree on the bits of a NaN that they compute, so it is replaced.
#[offload]
#[inline]
fn narrow<T: Real>(x: f64) -> T {
    if x.is_nan() { T::NAN } else { T::from_f64(x) }
}

/// A power series in `x`, cut to `single_terms` terms for `f32`.
#[offload]
#[inline]
fn series<T: Real, const N: usize>(x: f64, coefficients: &[f64; N], single_terms: usize) -> f64 {
    let terms = if is_single::<T>() { single_terms } else { N };
    let mut sum = coefficients[terms - 1];
    for k in 2..terms + 1 {
        sum = sum * x + coefficients[terms - k];
    }
    sum
}

/// The nearest integer, for `|x| < 2^51`. Baseline x86-64 has no instruction for it.
#[offload]
#[inline]
fn nearest(x: f64) -> f64 {
    const NO_FRACTION_BITS: f64 = (3u64 << 51) as f64;
    (x + NO_FRACTION_BITS) - NO_FRACTION_BITS
}

/// 2^n, for `n` in `-1022..=1023`.
#[offload]
#[inline]
fn two_to(n: i32) -> f64 {
    f64::from_bits(((n + 1023) as u64) << 52)
}
