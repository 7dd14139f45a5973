//! The amplitude and phase of modulated light.

use std::ops::Mul;

use offload::prelude::*;

use super::maths::Maths;

#[derive(Clone, Copy, Offload)]
pub struct Complex {
    pub re: f32,
    pub im: f32,
}

#[offload]
impl Complex {
    #[inline]
    pub fn real(re: f32) -> Complex {
        Complex { re, im: 0.0 }
    }

    /// exp(−i·phase).
    #[inline]
    pub fn lagging<M: Maths>(phase: f32) -> Complex {
        let (sin, cos) = M::sin_cos(phase);
        Complex { re: cos, im: -sin }
    }

    #[inline]
    pub fn times(self, scale: f32) -> Complex {
        Complex { re: self.re * scale, im: self.im * scale }
    }

    /// The mean of exp(−z) as z goes from 0 to this.
    #[inline]
    pub fn mean_decay<M: Maths>(self) -> Complex {
        let one_less = |z: Complex| Complex { re: 1.0 - z.re, im: -z.im };
        let square = self.re * self.re + self.im * self.im;
        if square < 0.125 * 0.125 {
            // 1 − exp(−z) would lose most of its digits.
            let tail = one_less(self.times(1.0 / 3.0) * one_less(self.times(0.25)));
            one_less(self.times(0.5) * tail)
        } else {
            let left = Complex::lagging::<M>(self.im).times(M::exp(-self.re));
            one_less(left) * Complex { re: self.re / square, im: -self.im / square }
        }
    }
}

#[offload]
impl Mul for Complex {
    type Output = Self;
    #[inline]
    fn mul(self, other: Self) -> Self {
        Complex {
            re: self.re * other.re - self.im * other.im,
            im: self.re * other.im + self.im * other.re,
        }
    }
}
