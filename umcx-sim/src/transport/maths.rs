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
}
