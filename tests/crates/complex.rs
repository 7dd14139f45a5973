use num_complex::{Complex, Complex32, Complex64};
use num_traits::{One, Zero};
use offload::prelude::*;

use crate::numbers;

agree_with_the_crate!(operators, with_real_numbers, exact_methods, integers, elementary within 1e-9, at_infinity);
offload_tests::on_every_device!(buffers_and_fields);

#[offload]
fn operators(seed: u64) -> ([Complex32; 10], bool) {
    let [a, b, c, d] = numbers(seed);
    let (z, w) = (Complex::new(a, b), Complex { re: c, im: d });
    let mut changed = z;
    changed *= w;
    changed -= z;
    changed /= w;
    changed += 0.1;
    let (sum, product) = ([z, w].iter().sum(), [z, w].into_iter().product());
    ([z + w, z - w, z * w, z / w, z % w, -z, changed, sum, product, a.into()], z == w)
}

#[offload]
fn with_real_numbers(seed: u64) -> [Complex64; 11] {
    let [a, b, x] = numbers::<f64, 3>(seed);
    let z = Complex::new(a, b);
    [z + x, z - x, z * x, z / x, z % x, x + z, x - z, x * z, x / z, x % z, 0.1 * z * Complex::I]
}

#[offload]
fn exact_methods(seed: u64) -> ([Complex64; 7], [f64; 2], [bool; 6]) {
    let [a, b, x] = numbers(seed);
    let (z, n) = (Complex64::new(a, b), seed as i32 % 15 - 7);
    let powers = (z.powi(n), z.powu(n.unsigned_abs()));
    let kinds = [
        z.inv().is_nan(),
        (z / x).is_infinite(),
        (z / x).is_finite(),
        z.is_normal(),
        z.is_zero(),
        z.is_one(),
    ];
    let values = [z.conj(), z.inv(), z.scale(x), z.unscale(x), powers.0, powers.1, Complex::i()];
    (values, [z.norm_sqr(), z.l1_norm()], kinds)
}

#[offload]
fn integers(seed: u64) -> [Complex<i32>; 3] {
    let (z, w) = (Complex::new(seed as i32, 7), Complex::new(3, -2));
    [z * w - 1, z / w, z % w]
}

#[offload]
fn elementary(seed: u64) -> ([Complex64; 28], (f64, f64)) {
    let [a, b, x] = numbers::<f64, 3>(seed);
    let (z, w, base) = (Complex64::new(a, b), Complex64::new(x, 0.5), 1.5 + x.abs());
    let values = [
        z.exp(),
        z.exp2(),
        z.expf(base),
        z.ln(),
        z.log(base),
        z.log2(),
        z.log10(),
        z.sqrt(),
        z.cbrt(),
        z.powf(x),
        w.powc(z),
        z.sin(),
        z.cos(),
        z.tan(),
        z.asin(),
        z.acos(),
        z.atan(),
        z.sinh(),
        z.cosh(),
        z.tanh(),
        z.asinh(),
        z.acosh(),
        z.atanh(),
        w.finv(),
        of_complex_float(z, w),
        z.fdiv(w),
        Complex::cis(x),
        Complex::from_polar(a, b),
    ];
    (values, z.to_polar())
}

#[offload]
fn of_complex_float(z: Complex64, w: Complex64) -> Complex64 {
    use num_complex::ComplexFloat;
    w.recip() + Complex::new(z.abs(), z.re() - z.im())
}

#[offload]
fn at_infinity(seed: u64) -> (u64, Complex64) {
    const EDGES: [f64; 4] = [f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 0.0];
    (seed, Complex::new(EDGES[seed as usize % 4], EDGES[seed as usize / 4 % 4]).exp())
}

#[derive(Offload)]
struct Signal {
    samples: Vec<Complex64>,
    gain: Complex64,
}

#[offload]
fn buffers_and_fields() {
    let mut signal = Signal { samples: vec![Complex::new(3.0, 4.0); 8], gain: Complex::I };
    let mut power = 0.0;
    #[offload(map(tofrom: signal.samples), reduction(+: power))]
    for i in 0..signal.samples.len() {
        signal.samples[i] *= signal.gain;
        signal.samples[i].im += 1.0;
        power += signal.samples[i].norm_sqr();
    }
    assert_eq!((signal.samples[7], power), (Complex::new(-4.0, 4.0), 256.0));
}

mod with_complex_float {
    use num_complex::{Complex64, ComplexFloat, c32, c64};

    agree_with_the_crate!(methods);

    #[offload::offload]
    fn methods(seed: u64) -> ([Complex64; 3], f64, num_complex::Complex32) {
        let [a, b] = crate::numbers::<f64, 2>(seed);
        let (z, n) = (c64(a, b), seed as i32 % 7 - 3);
        let borrowed = &z;
        ([z.conj(), z.powi(n), borrowed.conj().powi(2)], z.re() - z.im(), c32(seed as u8, 1))
    }
}
