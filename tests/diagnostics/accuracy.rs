//! The error bounds of `offload::math`, measured against arbitrary-precision arithmetic.

use astro_float_num::{BigFloat, Consts, RoundingMode::ToEven};
use offload::Real;
use rayon::prelude::*;

use crate::math::{COUNT, NEARLY_RIGHT_ANGLES, edge_points, evaluate, random_points};

const BITS: usize = 128;

struct Function {
    name: &'static str,
    /// In ULP, as its documentation gives it.
    bound: f64,
    standard: fn(f64, f64) -> f64,
    exact: fn(&BigFloat, &BigFloat, &mut Consts) -> BigFloat,
}

macro_rules! unary {
    ($name:ident, $bound:literal) => {
        Function {
            name: stringify!($name),
            bound: $bound,
            standard: |x, _| x.$name(),
            exact: |x, _, constants| x.$name(BITS, ToEven, constants),
        }
    };
}

/// In the order of [`evaluate`].
const FUNCTIONS: [Function; COUNT] = [
    unary!(exp, 1.0),
    Function {
        name: "exp2",
        bound: 1.0,
        standard: |x, _| x.exp2(),
        exact: |x, _, constants| power(&big(2.0), x, constants),
    },
    Function {
        name: "exp10",
        bound: 1.0,
        standard: |x, _| 10f64.powf(x),
        exact: |x, _, constants| power(&big(10.0), x, constants),
    },
    Function {
        name: "exp_m1",
        bound: 1.5,
        standard: |x, _| x.exp_m1(),
        exact: |x, _, constants| {
            let bits = BITS + (-x.exponent().unwrap()).max(0) as usize;
            x.exp(bits, ToEven, constants).sub(&big(1.0), BITS, ToEven)
        },
    },
    unary!(ln, 0.6),
    unary!(log2, 0.6),
    unary!(log10, 0.6),
    Function {
        name: "ln_1p",
        bound: 0.6,
        standard: |x, _| x.ln_1p(),
        exact: |x, _, constants| x.add_full_prec(&big(1.0)).ln(BITS, ToEven, constants),
    },
    unary!(sin, 1.0),
    unary!(cos, 1.0),
    unary!(tan, 1.5),
    unary!(asin, 0.6),
    unary!(acos, 0.6),
    unary!(atan, 0.6),
    unary!(sinh, 1.5),
    unary!(cosh, 1.0),
    Function {
        name: "tanh",
        bound: 1.5,
        standard: |x, _| x.tanh(),
        exact: |x, _, constants| x.clamp(&big(-50.0), &big(50.0)).tanh(BITS, ToEven, constants),
    },
    unary!(asinh, 0.6),
    unary!(acosh, 0.6),
    unary!(atanh, 0.6),
    Function {
        name: "cbrt",
        bound: 1.0,
        standard: |x, _| x.cbrt(),
        exact: |x, _, _| x.cbrt(BITS, ToEven),
    },
    Function {
        name: "powf",
        bound: 1.0,
        standard: f64::powf,
        exact: |x, y, constants| power(&x.abs(), y, constants),
    },
    Function {
        name: "atan2",
        bound: 1.0,
        standard: f64::atan2,
        exact: |y, x, constants| {
            let acute = y.div(x, BITS, ToEven).abs().atan(BITS, ToEven, constants);
            if x.is_negative() {
                constants.pi(BITS, ToEven).sub(&acute, BITS, ToEven)
            } else {
                acute
            }
        },
    },
    Function {
        name: "hypot",
        bound: 1.0,
        standard: f64::hypot,
        exact: |x, y, _| {
            x.mul_full_prec(x).add(&y.mul_full_prec(y), BITS, ToEven).sqrt(BITS, ToEven)
        },
    },
];

fn big(x: f64) -> BigFloat {
    if x.is_subnormal() {
        let scale = 2f64.powi(64);
        return big(x * scale).div(&big(scale), BITS, ToEven);
    }
    BigFloat::from_f64(x, BITS)
}

fn power(x: &BigFloat, y: &BigFloat, constants: &mut Consts) -> BigFloat {
    x.ln(BITS, ToEven, constants).mul(y, BITS, ToEven).exp(BITS, ToEven, constants)
}

/// The spacing of `T` at `x`.
fn ulp<T: Real>(x: f64) -> f64 {
    let binade = f64::from_bits(x.to_bits() & f64::INFINITY.to_bits());
    binade.max(T::MIN_POSITIVE.to_f64()) * T::EPSILON.to_f64()
}

/// Signs, zeros, infinities and NaN are those of `std`, and every number is near its.
fn agrees_with_std<T: Real>(points: Vec<(T, T)>, allowed: fn(f64) -> f64) {
    for (x, y) in points {
        for (function, ours) in FUNCTIONS.iter().zip(evaluate(x, y)) {
            let theirs = (function.standard)(x.to_f64(), y.to_f64());
            let agrees = if theirs.is_nan() {
                ours.is_nan()
            } else if theirs == 0.0 || T::from_f64(theirs).is_infinite() {
                ours.total_cmp(&T::from_f64(theirs)).is_eq()
            } else {
                ours.is_sign_negative() == theirs.is_sign_negative()
                    && (ours.to_f64() - theirs).abs() / ulp::<T>(theirs) <= allowed(function.bound)
            };
            assert!(
                agrees || is_weak_in_std(function.name, x.to_f64()),
                "{}({x:?}, {y:?}) is {ours:?}, not {theirs:?}",
                function.name
            );
        }
    }
}

/// Where `std` cancels, overflows or keeps too few bits of π.
fn is_weak_in_std(name: &str, x: f64) -> bool {
    let is_huge = x.is_finite() && x.abs() > 1e150;
    match name {
        "acosh" => x > 1.0 && (x < 1.5 || is_huge),
        "asinh" => is_huge,
        "cos" | "tan" => x.abs() == NEARLY_RIGHT_ANGLES,
        "atanh" => x > -1.0 && x < -0.5,
        _ => false,
    }
}

/// The `f64` functions of `std` are exact enough to judge `f32` by.
#[test]
fn f32_is_within_the_bounds() {
    agrees_with_std::<f32>([edge_points(), random_points(50_000)].concat(), |bound| bound);
}

#[test]
fn f64_is_near_std() {
    agrees_with_std::<f64>([edge_points(), random_points(50_000)].concat(), |bound| bound + 3.0);
}

#[test]
fn f64_is_within_the_bounds() {
    let edges = edge_points::<f64>().into_iter().filter(|&(_, y)| y == 0.5);
    let points: Vec<_> = edges.chain(random_points(400)).collect();
    FUNCTIONS.par_iter().enumerate().for_each(|(index, function)| {
        let mut constants = Consts::new().unwrap();
        for &(x, y) in points.iter().filter(|(x, y)| *x != 0.0 && x.is_finite() && y.is_finite()) {
            let ours = evaluate(x, y)[index].abs();
            if ours > 0.0 && ours.is_finite() {
                let exact = (function.exact)(&big(x), &big(y), &mut constants).abs();
                let error =
                    exact.sub(&big(ours), BITS, ToEven).div(&big(ulp::<f64>(ours)), 64, ToEven);
                assert!(
                    error.abs() <= big(function.bound),
                    "{}({x:?}, {y:?}) is off by {error} ULP",
                    function.name
                );
            }
        }
    });
}

#[test]
fn exact_results_are_exact() {
    use offload::math::{cbrt, exp2, log2, log10, powf};
    for n in -1074..=1023 {
        let power = 2f64.powi(n / 2) * 2f64.powi(n - n / 2);
        assert_eq!((exp2(n as f64), log2(power), powf(2.0, n as f64)), (power, n as f64, power));
    }
    for n in 1..=22 {
        assert_eq!((log10(10f64.powi(n)), cbrt(f64::from(n.pow(3)))), (n.into(), n.into()));
    }
}
