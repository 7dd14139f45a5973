//! Arithmetic of about 100 bits, for the steps whose rounding errors would otherwise add up.

use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::{Offload, offload};

/// The finite number `hi + lo`, where `hi` is the nearest `f64`.
#[derive(Clone, Copy, Offload)]
pub struct Wide {
    pub hi: f64,
    pub lo: f64,
}

#[offload]
impl Wide {
    #[inline]
    pub fn new(hi: f64) -> Wide {
        Wide { hi, lo: 0.0 }
    }

    /// `a + b`, exactly.
    #[inline]
    pub fn sum(a: f64, b: f64) -> Wide {
        let hi = a + b;
        let from_b = hi - a;
        Wide { hi, lo: (a - (hi - from_b)) + (b - from_b) }
    }

    /// `large + small`, exactly if they are in that order or `large` is zero.
    #[inline]
    pub fn ordered_sum(large: f64, small: f64) -> Wide {
        let hi = large + small;
        Wide { hi, lo: small - (hi - large) }
    }

    /// `a * b`, exactly.
    #[inline]
    pub fn product(a: f64, b: f64) -> Wide {
        let hi = a * b;
        Wide { hi, lo: a.mul_add(b, -hi) }
    }

    #[inline]
    pub fn plus(self, x: f64) -> Wide {
        let sum = Wide::sum(self.hi, x);
        Wide::ordered_sum(sum.hi, sum.lo + self.lo)
    }

    #[inline]
    pub fn scaled(self, power_of_two: f64) -> Wide {
        Wide { hi: self.hi * power_of_two, lo: self.lo * power_of_two }
    }

    #[inline]
    pub fn sqrt(self) -> Wide {
        let root = self.hi.sqrt();
        if root == 0.0 {
            return self;
        }
        Wide::ordered_sum(root, (root.mul_add(-root, self.hi) + self.lo) / (2.0 * root))
    }
}

#[offload]
impl Neg for Wide {
    type Output = Wide;
    #[inline]
    fn neg(self) -> Wide {
        Wide { hi: -self.hi, lo: -self.lo }
    }
}

#[offload]
impl Add for Wide {
    type Output = Wide;
    #[inline]
    fn add(self, other: Wide) -> Wide {
        let sum = Wide::sum(self.hi, other.hi);
        Wide::ordered_sum(sum.hi, sum.lo + (self.lo + other.lo))
    }
}

#[offload]
impl Sub for Wide {
    type Output = Wide;
    #[inline]
    fn sub(self, other: Wide) -> Wide {
        self + -other
    }
}

#[offload]
impl Mul for Wide {
    type Output = Wide;
    #[inline]
    fn mul(self, other: Wide) -> Wide {
        let product = Wide::product(self.hi, other.hi);
        Wide::ordered_sum(product.hi, product.lo + (self.hi * other.lo + self.lo * other.hi))
    }
}

#[offload]
impl Div for Wide {
    type Output = Wide;
    #[inline]
    fn div(self, other: Wide) -> Wide {
        let quotient = self.hi / other.hi;
        let remainder = quotient.mul_add(-other.hi, self.hi) + (self.lo - quotient * other.lo);
        Wide::ordered_sum(quotient, remainder / other.hi)
    }
}
