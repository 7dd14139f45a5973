//! `Complex` of the `num-complex` crate, with its order of operations.

use std::mem::offset_of;

use num_complex::Complex;

use crate::__rt::partials::summed_by_fields;
use crate::__rt::{FieldInfo, Known, Shape};
use crate::Offload;
use crate::data::number::{Number, Operand, Primitive};
use crate::ir::Origin;

impl<T> Known for Complex<T> {
    type __Same = Self;
}

impl<T: Primitive> Operand for Complex<T> {
    const __COMPOSITE: bool = true;
}

summed_by_fields!([T: Number] Complex<T>, T, re im);

// SAFETY: these are all its fields, and the offsets are rustc's.
unsafe impl<T: Offload> Offload for Complex<T> {
    const __PLAIN: bool = T::__PLAIN;
    const __INTERIOR: bool = T::__INTERIOR;

    fn __describe() -> Shape {
        let parts = [("re", offset_of!(Self, re)), ("im", offset_of!(Self, im))];
        let fields = parts.map(|(name, offset)| FieldInfo::new::<T>(name, offset, false));
        Shape::of_builtin::<Self>("Complex", Origin::Library, fields.into())
    }

    unsafe fn __copy_relaxed(from: *const Self, to: *mut Self) {
        // SAFETY: both point to a `Complex<T>`, so each field is a `T`.
        unsafe {
            T::__copy_relaxed(&raw const (*from).re, &raw mut (*to).re);
            T::__copy_relaxed(&raw const (*from).im, &raw mut (*to).im);
        }
    }
}

offload_macros::device_library! {
    impl<T: Primitive> Complexes for Complex<T> as Complex {
        fn new(re: T, im: T) -> Complex<T> { Complex { re: re, im: im } }
        #[typed] fn i() -> Complex<T> { intrinsic::reshape((0u8, 1u8)) }
        #[typed] fn zero() -> Complex<T> { intrinsic::zeroed() }
        #[typed] fn one() -> Complex<T> { intrinsic::reshape(1u8) }
        fn cis(phase: T) -> Complex<T> { Complex { re: phase.cos(), im: phase.sin() } }
        fn from_polar(r: T, theta: T) -> Complex<T> { r.at_angle(theta) }

        fn norm_sqr(&self) -> T { self.re * self.re + self.im * self.im }
        fn l1_norm(&self) -> T { self.re.abs() + self.im.abs() }
        fn scale(&self, factor: T) -> Complex<T> { self * factor }
        fn unscale(&self, divisor: T) -> Complex<T> { self / divisor }
        fn conj(&self) -> Complex<T> { Complex { re: self.re, im: -self.im } }
        fn inv(&self) -> Complex<T> { self.conj() / self.norm_sqr() }
        fn powi(&self, n: i32) -> Complex<T> { (if n < 0 { self.inv() } else { *self }).powu(n.unsigned_abs()) }
        fn powu(&self, n: u32) -> Complex<T> {
            // The lowest factor starts the product: a product with 1 could change a zero's sign.
            let (mut square, mut rest, mut power, mut started) = (*self, n, self.of(1, 0), false);
            while rest > 0 {
                if rest & 1 == 1 { (power, started) = (if started { power * square } else { square }, true); }
                rest >>= 1;
                if rest > 0 { square = square * square; }
            }
            power
        }

        fn norm(self) -> T { self.re.hypot(self.im) }
        fn arg(self) -> T { self.im.atan2(self.re) }
        fn to_polar(self) -> (T, T) { (self.norm(), self.arg()) }
        fn finv(self) -> Complex<T> { let size = self.norm(); self.conj() / size / size }
        fn fdiv(self, other: Complex<T>) -> Complex<T> { self * other.finv() }
        fn is_nan(self) -> bool { self.re.is_nan() || self.im.is_nan() }
        fn is_finite(self) -> bool { self.re.is_finite() && self.im.is_finite() }
        fn is_infinite(self) -> bool { !self.is_nan() && !self.is_finite() }
        fn is_normal(self) -> bool { self.re.is_normal() && self.im.is_normal() }

        fn exp(self) -> Complex<T> {
            if self.re == -1e999 && !self.im.is_finite() { return self.of(0, 0); }
            if self.re == 1e999 && self.im.is_infinite() { return Complex { re: self.re, im: self.im * 0.0 }; }
            let is_kept = (self.re == 1e999 && self.im.is_nan()) || (!(self.re < 1e999) && self.im == 0.0);
            if is_kept { self } else { self.re.exp().at_angle(self.im) }
        }
        fn exp2(self) -> Complex<T> { self.re.exp2().at_angle(self.im * 0.693147180559945309417232121458176568) }
        fn expf(self, base: T) -> Complex<T> { base.powf(self.re).at_angle(self.im * base.ln()) }
        fn ln(self) -> Complex<T> { Complex { re: self.norm().ln(), im: self.arg() } }
        fn log(self, base: T) -> Complex<T> { self.ln() / base.ln() }
        fn log2(self) -> Complex<T> { self.ln() / 0.693147180559945309417232121458176568 }
        fn log10(self) -> Complex<T> { self.ln() / 2.30258509299404568401799145468436421 }
        fn powf(self, n: T) -> Complex<T> { if n == 0.0 { self.of(1, 0) } else { self.norm().powf(n).at_angle(self.arg() * n) } }
        fn powc(self, n: Complex<T>) -> Complex<T> { if n == self.of(0, 0) { self.of(1, 0) } else { (n * self.ln()).exp() } }
        fn sqrt(self) -> Complex<T> {
            // On the axes the root needs no angle, and so is exact.
            if self.im == 0.0 {
                let root = self.re.abs().sqrt();
                return if self.re.is_sign_positive() { Complex { re: root, im: self.im } } else { Complex { re: self.im.abs(), im: root.copysign(self.im) } };
            }
            if self.re != 0.0 { return self.norm().sqrt().at_angle(self.arg() / 2.0); }
            let leg = (self.im.abs() / 2.0).sqrt();
            Complex { re: leg, im: leg.copysign(self.im) }
        }
        fn cbrt(self) -> Complex<T> {
            if self.im != 0.0 && self.re != 0.0 { return self.norm().cbrt().at_angle(self.arg() / 3.0); }
            if self.im == 0.0 && self.re.is_sign_positive() { return Complex { re: self.re.cbrt(), im: self.im }; }
            let short = (self.re + self.im).abs().cbrt() / 2.0;
            let long = intrinsic::cast_like(3, short).sqrt() * short;
            if self.im == 0.0 { Complex { re: short, im: long.copysign(self.im) } } else { Complex { re: long, im: short.copysign(self.im) } }
        }

        fn sinh(self) -> Complex<T> { Complex { re: self.re.sinh() * self.im.cos(), im: self.re.cosh() * self.im.sin() } }
        fn cosh(self) -> Complex<T> { Complex { re: self.re.cosh() * self.im.cos(), im: self.re.sinh() * self.im.sin() } }
        fn tanh(self) -> Complex<T> {
            let twice = self + self;
            Complex { re: twice.re.sinh(), im: twice.im.sin() } / (twice.re.cosh() + twice.im.cos())
        }
        fn sin(self) -> Complex<T> { self.mirrored().sinh().mirrored() }
        fn cos(self) -> Complex<T> { self.mirrored().cosh().conj() }
        fn tan(self) -> Complex<T> { self.mirrored().tanh().mirrored() }
        fn asin(self) -> Complex<T> { -self.of(0, 1) * (self.other_leg() + self.of(0, 1) * self).ln() }
        fn acos(self) -> Complex<T> { -self.of(0, 1) * (self.of(0, 1) * self.other_leg() + self).ln() }
        fn atan(self) -> Complex<T> {
            if self.re == 0.0 && self.im.abs() == 1.0 { return Complex { re: self.re.abs(), im: self.im * 1e999 }; }
            (self.of(0, 1) * self).log_ratio() / self.of(0, 2)
        }
        fn asinh(self) -> Complex<T> { (self + (self.of(1, 0) + self * self).sqrt()).ln() }
        fn acosh(self) -> Complex<T> {
            let (above, below) = ((self + self.of(1, 0)) / self.of(2, 0), (self - self.of(1, 0)) / self.of(2, 0));
            self.of(2, 0) * (above.sqrt() + below.sqrt()).ln()
        }
        fn atanh(self) -> Complex<T> {
            if self.im == 0.0 && self.re.abs() == 1.0 { return Complex { re: self.re * 1e999, im: self.im.abs() }; }
            self.log_ratio() / self.of(2, 0)
        }
    }

    impl float {
        fn at_angle(self, angle: T) { Complex { re: self * angle.cos(), im: self * angle.sin() } }
    }

    // Either side of an operator may be a real number.
    impl Complex {
        fn of(self, re: usize, im: usize) { Complex { re: intrinsic::cast_like(re, self.re), im: intrinsic::cast_like(im, self.re) } }
        fn mirrored(self) { Complex { re: self.im, im: self.re } }
        fn other_leg(self) { (self.of(1, 0) - self * self).sqrt() }
        fn log_ratio(self) { (self.of(1, 0) + self).ln() - (self.of(1, 0) - self).ln() }

        fn operator_neg(a: A) { intrinsic::each(a, |a| -a) }
        fn operator_add(a: A, b: B) {
            if intrinsic::is_primitive(a) { return Complex { re: a + b.re, im: b.im }; }
            if intrinsic::is_primitive(b) { return Complex { re: a.re + b, im: a.im }; }
            intrinsic::each(a, b, |a, b| a + b)
        }
        fn operator_sub(a: A, b: B) {
            if intrinsic::is_primitive(a) { return Complex { re: a - b.re, im: 0 - b.im }; }
            if intrinsic::is_primitive(b) { return Complex { re: a.re - b, im: a.im }; }
            intrinsic::each(a, b, |a, b| a - b)
        }
        fn operator_mul(a: A, b: B) {
            if intrinsic::is_primitive(a) || intrinsic::is_primitive(b) { return intrinsic::each(a, b, |a, b| a * b); }
            Complex { re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re }
        }
        fn operator_div(a: A, b: B) {
            if intrinsic::is_primitive(b) { return intrinsic::each(a, b, |a, b| a / b); }
            let size = b.norm_sqr();
            if intrinsic::is_primitive(a) { return Complex { re: a * b.re / size, im: 0 - a * b.im / size }; }
            Complex { re: (a.re * b.re + a.im * b.im) / size, im: (a.im * b.re - a.re * b.im) / size }
        }
        fn operator_rem(a: A, b: B) {
            if intrinsic::is_primitive(b) { return intrinsic::each(a, b, |a, b| a % b); }
            let whole = if intrinsic::is_primitive(a) { Complex { re: a, im: intrinsic::cast_like(0, a) } } else { a };
            whole - b * intrinsic::each(whole / b, |part| part - part % 1)
        }
    }
}
