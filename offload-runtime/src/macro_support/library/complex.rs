//! `Complex` of the `num-complex` crate, with its order of operations.

use std::f64::consts::{LN_2, LN_10};
use std::ops::Neg;

use num_complex::Complex;
// Under its own name the macros would take it for a user's bound.
use num_traits::Num as HasOperators;

use crate::__rt::functions::as_number;
use crate::__rt::partials::summed_by_fields;
use crate::data::number::{InStandIns, IsFloat, Number, Primitive};
use crate::{Int, Offload, foreign, offload};

summed_by_fields!([T: Number] Complex<T>, T, re im);

#[offload]
fn of<T: IsFloat>(re: f64, im: f64) -> Complex<T> {
    Complex { re: as_number::<f64, T>(re), im: as_number::<f64, T>(im) }
}

#[offload]
fn at_angle<T: IsFloat>(size: T, angle: T) -> Complex<T> {
    Complex { re: size * angle.cos(), im: size * angle.sin() }
}

#[offload]
fn mirrored<T: IsFloat>(z: Complex<T>) -> Complex<T> {
    Complex { re: z.im, im: z.re }
}

#[offload]
fn signed_power<T: Number + HasOperators + Neg<Output = T>>(z: Complex<T>, n: i32) -> Complex<T> {
    (if n < 0 { z.inv() } else { z }).powu(n.unsigned_abs())
}

/// Each is `fn name(left, right) { .. }` for two complex numbers, a real one on the right, and one on the left.
macro_rules! operators {
    ($($op:ident $name:ident($a:ident, $b:ident): $both:expr, $right:expr, $left:expr;)*) => {
        foreign! {
            #![implement_offload]
            $(
                unsafe impl<T: Number + HasOperators> $op for Complex<T> { fn $name($a: Self, $b: Self) -> Self { $both } }
                unsafe impl<T: Number + HasOperators> $op<T> for Complex<T> { fn $name($a: Self, $b: T) -> Self { $right } }
                unsafe impl<T: Number + HasOperators> $op<Complex<T>> for T { fn $name($a: T, $b: Complex<T>) -> Complex<T> { $left } }
            )*
        }
    };
}

operators! {
    Add add(a, b):
        Complex { re: a.re + b.re, im: a.im + b.im },
        Complex { re: a.re + b, im: a.im },
        Complex { re: a + b.re, im: b.im };
    Sub sub(a, b):
        Complex { re: a.re - b.re, im: a.im - b.im },
        Complex { re: a.re - b, im: a.im },
        Complex { re: a - b.re, im: T::__ZERO - b.im };
    Mul mul(a, b):
        Complex { re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re },
        Complex { re: a.re * b, im: a.im * b },
        Complex { re: a * b.re, im: a * b.im };
    Div div(a, b):
        { let size = b.norm_sqr(); Complex { re: (a.re * b.re + a.im * b.im) / size, im: (a.im * b.re - a.re * b.im) / size } },
        Complex { re: a.re / b, im: a.im / b },
        { let size = b.norm_sqr(); Complex { re: a * b.re / size, im: T::__ZERO - a * b.im / size } };
    Rem rem(a, b):
        { let Complex { re, im } = a / b; a - b * Complex { re: re - re % T::__ONE, im: im - im % T::__ONE } },
        Complex { re: a.re % b, im: a.im % b },
        Complex { re: a, im: T::__ZERO } % b;
}

foreign! {
    #![implement_offload]

    // SAFETY: the crate derives these, and each body below computes what its function does.
    #[derive(PartialEq, Clone, Default)]
    unsafe struct Complex<T> { re: T, im: T }

    unsafe impl<T: Number + Neg<Output = T>> Neg for Complex<T> {
        fn neg(self) -> Self { Complex { re: -self.re, im: -self.im } }
    }

    unsafe impl<T: Number> From<T> for Complex<T> { fn from(re: T) -> Self { Complex { re, im: T::__ZERO } } }
    unsafe impl<'a, T: Number> From<&'a T> for Complex<T> { fn from(re: &'a T) -> Self { Complex { re: *re, im: T::__ZERO } } }

    unsafe impl<T: Number + HasOperators> Sum for Complex<T> {
        fn sum<I: Iterator<Item = Self>>(terms: I) -> Self { terms.fold(Complex { re: T::__ZERO, im: T::__ZERO }, |a, b| a + b) }
    }

    unsafe impl<'a, T: Number + HasOperators> Sum<&'a Complex<T>> for Complex<T> {
        fn sum<I: Iterator<Item = &'a Self>>(terms: I) -> Self { terms.fold(Complex { re: T::__ZERO, im: T::__ZERO }, |a, b| a + b) }
    }

    unsafe impl<T: Number + HasOperators> Product for Complex<T> {
        fn product<I: Iterator<Item = Self>>(factors: I) -> Self { factors.fold(Complex { re: T::__ONE, im: T::__ZERO }, |a, b| a * b) }
    }

    unsafe impl<'a, T: Number + HasOperators> Product<&'a Complex<T>> for Complex<T> {
        fn product<I: Iterator<Item = &'a Self>>(factors: I) -> Self { factors.fold(Complex { re: T::__ONE, im: T::__ZERO }, |a, b| a * b) }
    }

    unsafe impl<T: Offload> Complex<T> {
        fn new(re: T, im: T) -> Self { Complex { re, im } }
    }

    unsafe impl<T: Number + HasOperators> Complex<T> {
        fn i() -> Self { Complex { re: T::__ZERO, im: T::__ONE } }
        fn zero() -> Self { Complex { re: T::__ZERO, im: T::__ZERO } }
        fn one() -> Self { Complex { re: T::__ONE, im: T::__ZERO } }
        fn is_zero(&self) -> bool { self.re == T::__ZERO && self.im == T::__ZERO }
        fn is_one(&self) -> bool { self.re == T::__ONE && self.im == T::__ZERO }
        fn norm_sqr(&self) -> T { self.re * self.re + self.im * self.im }
        fn scale(&self, factor: T) -> Self { *self * factor }
        fn unscale(&self, divisor: T) -> Self { *self / divisor }
        fn powu(&self, n: u32) -> Self {
            // The lowest factor starts the product: a product with 1 could change a zero's sign.
            let (mut square, mut rest, mut power, mut started) = (*self, n, Complex { re: T::__ONE, im: T::__ZERO }, false);
            while rest > 0 {
                if rest & 1 == 1 { (power, started) = (if started { power * square } else { square }, true); }
                rest >>= 1;
                if rest > 0 { square = square * square; }
            }
            power
        }
    }

    unsafe impl<T: Number + HasOperators + Neg<Output = T>> Complex<T> {
        fn conj(&self) -> Self { Complex { re: self.re, im: -self.im } }
        fn inv(&self) -> Self { self.conj() / self.norm_sqr() }
        fn powi(&self, n: i32) -> Self { signed_power(*self, n) }
    }

    // Those of `ComplexFloat`. Where that is imported, lookup meets its `conj` and `powi` first.
    unsafe impl<T: IsFloat + HasOperators> Complex<T> {
        fn abs(self) -> T { self.norm() }
        fn recip(self) -> Self { self.finv() }
        fn re(self) -> T { self.re }
        fn im(self) -> T { self.im }
        fn conj(self) -> Self { Complex { re: self.re, im: -self.im } }
        fn powi(self, n: i32) -> Self { signed_power(self, n) }
    }

    unsafe fn num_complex::c32<T: Primitive + Into<f32>>(re: T, im: T) -> Complex<f32> { Complex { re: as_number(re), im: as_number(im) } }
    unsafe fn num_complex::c64<T: Primitive + Into<f64>>(re: T, im: T) -> Complex<f64> { Complex { re: as_number(re), im: as_number(im) } }

    unsafe impl<T: Int> Complex<T> {
        fn l1_norm(&self) -> T { let size = |part: T| if part < T::ZERO { T::ZERO - part } else { part }; size(self.re) + size(self.im) }
    }

    unsafe impl<T: IsFloat + HasOperators> Complex<T> {
        fn cis(phase: T) -> Self { Complex { re: phase.cos(), im: phase.sin() } }
        fn from_polar(r: T, theta: T) -> Self { at_angle(r, theta) }
        fn l1_norm(&self) -> T { self.re.abs() + self.im.abs() }
        fn norm(self) -> T { self.re.hypot(self.im) }
        fn arg(self) -> T { self.im.atan2(self.re) }
        fn to_polar(self) -> (T, T) { (self.norm(), self.arg()) }
        fn finv(self) -> Self { let size = self.norm(); self.conj() / size / size }
        fn fdiv(self, other: Self) -> Self { self * other.finv() }
        fn is_nan(self) -> bool { self.re.is_nan() || self.im.is_nan() }
        fn is_finite(self) -> bool { self.re.is_finite() && self.im.is_finite() }
        fn is_infinite(self) -> bool { !self.is_nan() && !self.is_finite() }
        fn is_normal(self) -> bool { self.re.is_normal() && self.im.is_normal() }

        fn exp(self) -> Self {
            let Complex { re, im } = self;
            if re == -T::INFINITY && !im.is_finite() { return of(0.0, 0.0); }
            if re == T::INFINITY && im.is_infinite() { return Complex { re, im: im * T::ZERO }; }
            let is_kept = (re == T::INFINITY && im.is_nan()) || (!(re < T::INFINITY) && im == T::ZERO);
            if is_kept { self } else { at_angle(re.exp(), im) }
        }
        fn exp2(self) -> Self { at_angle(self.re.exp2(), self.im * as_number::<f64, T>(LN_2)) }
        fn expf(self, base: T) -> Self { at_angle(base.powf(self.re), self.im * base.ln()) }
        fn ln(self) -> Self { Complex { re: self.norm().ln(), im: self.arg() } }
        fn log(self, base: T) -> Self { self.ln() / base.ln() }
        fn log2(self) -> Self { self.ln() / as_number::<f64, T>(LN_2) }
        fn log10(self) -> Self { self.ln() / as_number::<f64, T>(LN_10) }
        fn powf(self, n: T) -> Self { if n == T::ZERO { of(1.0, 0.0) } else { at_angle(self.norm().powf(n), self.arg() * n) } }
        fn powc(self, n: Self) -> Self { if n.is_zero() { of(1.0, 0.0) } else { (n * self.ln()).exp() } }
        fn sqrt(self) -> Self {
            let (Complex { re, im }, two) = (self, as_number::<f64, T>(2.0));
            // On the axes the root needs no angle, and so is exact.
            if im == T::ZERO {
                let root = re.abs().sqrt();
                return if re.is_sign_positive() { Complex { re: root, im } } else { Complex { re: im.abs(), im: root.copysign(im) } };
            }
            if re != T::ZERO { return at_angle(self.norm().sqrt(), self.arg() / two); }
            let leg = (im.abs() / two).sqrt();
            Complex { re: leg, im: leg.copysign(im) }
        }
        fn cbrt(self) -> Self {
            let (Complex { re, im }, three) = (self, as_number::<f64, T>(3.0));
            if im != T::ZERO && re != T::ZERO { return at_angle(self.norm().cbrt(), self.arg() / three); }
            if im == T::ZERO && re.is_sign_positive() { return Complex { re: re.cbrt(), im }; }
            let short = (re + im).abs().cbrt() / as_number::<f64, T>(2.0);
            let long = three.sqrt() * short;
            if im == T::ZERO { Complex { re: short, im: long.copysign(im) } } else { Complex { re: long, im: short.copysign(im) } }
        }

        fn sinh(self) -> Self { Complex { re: self.re.sinh() * self.im.cos(), im: self.re.cosh() * self.im.sin() } }
        fn cosh(self) -> Self { Complex { re: self.re.cosh() * self.im.cos(), im: self.re.sinh() * self.im.sin() } }
        fn tanh(self) -> Self {
            let twice = self + self;
            Complex { re: twice.re.sinh(), im: twice.im.sin() } / (twice.re.cosh() + twice.im.cos())
        }
        fn sin(self) -> Self { mirrored(mirrored(self).sinh()) }
        fn cos(self) -> Self { mirrored(self).cosh().conj() }
        fn tan(self) -> Self { mirrored(mirrored(self).tanh()) }
        fn asin(self) -> Self { let i = of::<T>(0.0, 1.0); -i * ((of::<T>(1.0, 0.0) - self * self).sqrt() + i * self).ln() }
        fn acos(self) -> Self { let i = of::<T>(0.0, 1.0); -i * (i * (of::<T>(1.0, 0.0) - self * self).sqrt() + self).ln() }
        fn atan(self) -> Self {
            if self.re == T::ZERO && self.im.abs() == T::ONE { return Complex { re: self.re.abs(), im: self.im * T::INFINITY }; }
            let (one, turned) = (of::<T>(1.0, 0.0), of::<T>(0.0, 1.0) * self);
            ((one + turned).ln() - (one - turned).ln()) / of::<T>(0.0, 2.0)
        }
        fn asinh(self) -> Self { (self + (of::<T>(1.0, 0.0) + self * self).sqrt()).ln() }
        fn acosh(self) -> Self {
            let (one, two) = (of::<T>(1.0, 0.0), of::<T>(2.0, 0.0));
            two * (((self + one) / two).sqrt() + ((self - one) / two).sqrt()).ln()
        }
        fn atanh(self) -> Self {
            if self.im == T::ZERO && self.re.abs() == T::ONE { return Complex { re: self.re * T::INFINITY, im: self.im.abs() }; }
            let one = of::<T>(1.0, 0.0);
            ((one + self).ln() - (one - self).ln()) / of::<T>(2.0, 0.0)
        }
    }
}

#[cfg(feature = "num-traits")]
impl<T: Number> super::num_traits::HasZero for Complex<T> {
    const __NOUGHT: Self = Complex::new(T::__ZERO, T::__ZERO);
}

#[cfg(feature = "num-traits")]
impl<T: Number> super::num_traits::HasOne for Complex<T> {
    const __UNIT: Self = Complex::new(T::__ONE, T::__ZERO);
}
