//! Measures how far a device's maths functions are from those of native Rust.

use fastrand::Rng;
use offload::prelude::*;

const SAMPLES: usize = 200_000;

/// The least and greatest argument.
type Domain = (f64, f64);

const WIDE: Domain = (-1e15, 1e15);
const POSITIVE: Domain = (0.0, 1e30);
const ABOVE_ONE: Domain = (1.0, 1e15);
const EXPONENT: Domain = (-80.0, 80.0);
const ANGLE: Domain = (-1e4, 1e4);
const MODEST: Domain = (-4.0, 4.0);
const UNIT: Domain = (-1.0, 1.0);

/// In the order of `evaluate`.
const FUNCTIONS: [(&str, Domain); 26] = [
    ("sqrt", POSITIVE),
    ("x / y", WIDE),
    ("cbrt", WIDE),
    ("hypot", WIDE),
    ("powf", MODEST),
    ("exp", EXPONENT),
    ("exp2", EXPONENT),
    ("exp_m1", EXPONENT),
    ("ln", POSITIVE),
    ("log2", POSITIVE),
    ("log10", POSITIVE),
    ("log", POSITIVE),
    ("ln_1p", POSITIVE),
    ("sin", ANGLE),
    ("cos", ANGLE),
    ("tan", ANGLE),
    ("asin", UNIT),
    ("acos", UNIT),
    ("atan", WIDE),
    ("atan2", WIDE),
    ("sinh", EXPONENT),
    ("cosh", EXPONENT),
    ("tanh", EXPONENT),
    ("asinh", WIDE),
    ("acosh", ABOVE_ONE),
    ("atanh", UNIT),
];

#[offload]
fn evaluate<T: Real>(function: usize, (x, y): (T, T)) -> T {
    match function {
        0 => x.sqrt(),
        1 => x / y,
        2 => x.cbrt(),
        3 => x.hypot(y),
        4 => x.abs().powf(y),
        5 => x.exp(),
        6 => x.exp2(),
        7 => x.exp_m1(),
        8 => x.ln(),
        9 => x.log2(),
        10 => x.log10(),
        11 => x.log(y),
        12 => x.ln_1p(),
        13 => x.sin(),
        14 => x.cos(),
        15 => x.tan(),
        16 => x.asin(),
        17 => x.acos(),
        18 => x.atan(),
        19 => x.atan2(y),
        20 => x.sinh(),
        21 => x.cosh(),
        22 => x.tanh(),
        23 => x.asinh(),
        24 => x.acosh(),
        _ => x.atanh(),
    }
}

#[offload]
fn precise<T: Real>(function: usize, arguments: &[(T, T)], results: &mut [T]) {
    #[offload(map(tofrom: results))]
    for i in 0..results.len() {
        results[i] = evaluate(function, arguments[i]);
    }
}

#[offload]
fn fast<T: Real>(function: usize, arguments: &[(T, T)], results: &mut [T]) {
    #[offload(map(tofrom: results), fast_math)]
    for i in 0..results.len() {
        results[i] = evaluate(function, arguments[i]);
    }
}

/// Even over the domain, or over its orders of magnitude as seen from zero or from either end.
fn sample((low, high): Domain, rng: &mut Rng) -> f64 {
    let (even, shrink) = (low + (high - low) * rng.f64(), (1e-6 / high).powf(rng.f64()));
    let anchor = [even, 0f64.max(low), low, high][rng.usize(..4)];
    anchor + (even - anchor) * shrink
}

/// The greatest distance without and with `fast_math`. `rank` numbers the floats in order.
fn distances<T: Real>(function: usize, rank: fn(T) -> i64) -> [u64; 2] {
    let mut rng = Rng::with_seed(function as u64);
    let mut draw = || T::from_f64(sample(FUNCTIONS[function].1, &mut rng));
    let arguments: Vec<_> = (0..SAMPLES).map(|_| (draw(), draw())).collect();
    let signed_rank = |x: T| if x < T::ZERO { -rank(-x) } else { rank(x.abs()) };
    let distance = |(&arguments, device): (&(T, T), T)| match evaluate(function, arguments) {
        native if native.is_nan() && device.is_nan() => 0,
        native => signed_rank(native).abs_diff(signed_rank(device)),
    };
    [precise, fast].map(|launch| {
        let mut results = vec![T::ZERO; SAMPLES];
        launch(function, &arguments, &mut results);
        arguments.iter().zip(results).map(distance).fold(0, u64::max)
    })
}

/// A Markdown table of the greatest distances on the current device, in units in the last place.
pub fn ulp_table() -> String {
    let mut table = String::from(
        "| Function | Arguments | `f32` | `f32`, `fast_math` | `f64` | `f64`, `fast_math` |\n\
         |---|---|---|---|---|---|\n",
    );
    for (function, (name, (low, high))) in FUNCTIONS.iter().enumerate() {
        let [single, fast_single] = distances(function, |x: f32| x.to_bits().into());
        let [double, fast_double] = distances(function, |x: f64| x.to_bits().cast_signed());
        table += &format!(
            "| `{name}` | {low:e} to {high:e} | {single} | {fast_single} | {double} | {fast_double} |\n"
        );
    }
    table
}
