//! `offload::math` gives equal bits on every device.

use std::f64::consts::FRAC_PI_2;

use fastrand::Rng;
use offload::math;
use offload::prelude::*;
use offload_tests::on_every_device;

on_every_device!(f32_bits_are_the_hosts, f64_bits_are_the_hosts);

pub const COUNT: usize = 24;

/// Every function at one point.
#[offload]
pub fn evaluate<T: Real>(x: T, y: T) -> [T; COUNT] {
    [
        math::exp(x),
        math::exp2(x),
        math::exp10(x),
        math::exp_m1(x),
        math::ln(x),
        math::log2(x),
        math::log10(x),
        math::ln_1p(x),
        math::sin(x),
        math::cos(x),
        math::tan(x),
        math::asin(x),
        math::acos(x),
        math::atan(x),
        math::sinh(x),
        math::cosh(x),
        math::tanh(x),
        math::asinh(x),
        math::acosh(x),
        math::atanh(x),
        math::cbrt(x),
        math::powf(x, y),
        math::atan2(x, y),
        math::hypot(x, y),
    ]
}

/// The nearest that an `f64` comes to a multiple of π / 2.
pub const NEARLY_RIGHT_ANGLES: f64 = 5.319372648326541e255;

const EDGES: [f64; 22] = [
    0.0,
    5e-324,
    1e-310,
    f64::MIN_POSITIVE,
    1e-45,
    1e-40,
    0.5,
    1.0 - f64::EPSILON / 2.0,
    1.0,
    1.0 + f64::EPSILON,
    2.0,
    3.0,
    88.7,
    709.78,
    710.4,
    745.1,
    9007199254740991.0,
    NEARLY_RIGHT_ANGLES,
    f32::MAX as f64,
    f64::MAX,
    f64::INFINITY,
    f64::NAN,
];

pub fn edge_points<T: Real>() -> Vec<(T, T)> {
    let edges = || EDGES.into_iter().flat_map(|x| [x, -x]).map(T::from_f64);
    edges().flat_map(|x| edges().map(move |y| (x, y))).collect()
}

/// Points of every size, and crowds of them where the algorithms are most strained.
pub fn random_points<T: Real>(count: usize) -> Vec<(T, T)> {
    let range = T::MAX.to_f64().ln();
    let mut rng = Rng::with_seed(1);
    let mut number = move || {
        let unit = 2.0 * rng.f64() - 1.0;
        match rng.u8(..8) {
            0 => (range * (2.06 * rng.f64() - 1.06)).exp() * unit,
            1 => (40.0 * rng.f64() - 25.0).exp() * unit,
            2 => 1.0 + (-35.0 * rng.f64()).exp() * unit,
            3 => (unit * (16.0 * rng.f64()).exp()).round() * FRAC_PI_2,
            4 => 1.06 * range * unit,
            5 => 4.0 * unit,
            _ => unit,
        }
    };
    let point = |k: usize| {
        let (x, y) = (T::from_f64(number()), number());
        // Keeps a power in range, where it magnifies the error of the logarithm.
        let y = if k.is_multiple_of(2) { y } else { y / x.to_f64().abs().ln() };
        (x, T::from_f64(if k.is_multiple_of(5) { y.round() } else { y }))
    };
    (0..count).map(point).collect()
}

#[offload]
fn evaluate_on_device<T: Real>(points: &[(T, T)]) -> Vec<[T; COUNT]> {
    let mut results = vec![[T::ZERO; COUNT]; points.len()];
    #[offload(map(from: results))]
    for i in 0..points.len() {
        results[i] = evaluate(points[i].0, points[i].1);
    }
    results
}

fn bits_are_the_hosts<T: Real>(bits: fn(T) -> u64) {
    let points = [edge_points::<T>(), random_points(10_000)].concat();
    for (&(x, y), results) in points.iter().zip(evaluate_on_device(&points)) {
        assert_eq!(results.map(bits), evaluate(x, y).map(bits), "at {x:?}, {y:?}");
    }
}

fn f32_bits_are_the_hosts() {
    bits_are_the_hosts(|x: f32| x.to_bits().into());
}

fn f64_bits_are_the_hosts() {
    bits_are_the_hosts(f64::to_bits);
}
