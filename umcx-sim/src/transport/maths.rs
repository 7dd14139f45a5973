//! The elementary functions, which are all that can differ in their bits between devices.

use offload::prelude::*;

#[offload]
pub trait Maths {
    fn exp(x: f32) -> f32;
    fn ln(x: f32) -> f32;
    fn sin_cos(angle: f32) -> (f32, f32);
}

/// Whatever the device has.
#[derive(Offload)]
pub struct Native;

#[offload]
impl Maths for Native {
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
}

/// The same bits everywhere.
#[derive(Offload)]
pub struct Portable;

#[offload]
impl Maths for Portable {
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
}
