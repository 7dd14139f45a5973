//! Each photon's own random numbers.

use std::f32::consts::PI;

use offload::prelude::*;

use super::maths::Maths;

/// A multiply-with-carry generator of period 2⁶³ (Thomas's MWC64X): one multiplication a draw.
#[derive(Offload)]
pub struct Random {
    state: u64,
}

const MULTIPLIER: u64 = 4_294_883_355;
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// SplitMix64's finaliser: each bit of the input flips half of the output.
#[offload]
#[inline]
pub fn scramble(bits: u64) -> u64 {
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

#[offload]
impl Random {
    /// The number of one photon's stream. `key` is the scrambled seed.
    #[inline]
    pub fn stream(key: u64, photon: u64) -> u64 {
        key.wrapping_add(photon.wrapping_mul(GOLDEN_RATIO))
    }

    #[inline]
    pub fn new(stream: u64) -> Random {
        // The state must not be 0, and its upper half must be less than the multiplier.
        Random { state: (scramble(stream) >> 1) | 1 }
    }

    /// Bits that differ between photons, without a draw.
    #[inline]
    pub fn peek(&self) -> u32 {
        self.state as u32
    }

    /// Uniform on [0, 1), without a draw, and unrelated for each `occasion`.
    #[inline]
    pub fn aside(&self, occasion: u32) -> f32 {
        (scramble(Random::stream(self.state, occasion as u64)) >> 40) as f32 / (1 << 24) as f32
    }

    /// Uniform on [1, 2).
    #[inline]
    fn mantissa(&mut self) -> f32 {
        let (low, carry) = (self.state as u32, (self.state >> 32) as u32);
        self.state = (low as u64).wrapping_mul(MULTIPLIER).wrapping_add(carry as u64);
        f32::from_bits(((low ^ carry) >> 9) | 0x3f80_0000)
    }

    /// Uniform on (0, 1), never at either end.
    #[inline]
    pub fn uniform(&mut self) -> f32 {
        self.mantissa() - (1.0 - f32::EPSILON / 2.0)
    }

    /// Uniform on (−1, 1), never at either end.
    #[inline]
    pub fn signed(&mut self) -> f32 {
        2.0 * self.uniform() - 1.0
    }

    /// Exponential, of mean 1.
    #[inline]
    pub fn exponential<M: Maths>(&mut self) -> f32 {
        // A GPU's logarithm can round to the wrong side of 0.
        M::ln(self.uniform()).abs()
    }

    /// The sine and cosine of a uniform angle.
    #[inline]
    pub fn azimuth<M: Maths>(&mut self) -> (f32, f32) {
        M::bearing(2.0 * PI * self.mantissa() - 3.0 * PI)
    }

    /// The distance from the origin of two independent standard normals.
    #[inline]
    pub fn rayleigh<M: Maths>(&mut self) -> f32 {
        (2.0 * self.exponential::<M>()).sqrt()
    }
}
