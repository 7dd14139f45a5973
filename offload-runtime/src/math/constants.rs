//! Constants to more bits than an `f64` holds, and the coefficients of the Taylor series.

#![allow(clippy::approx_constant, reason = "each is the leading part of a longer number")]

use super::wide::Wide;

pub const LN_2: Wide = Wide { hi: 0.6931471805599453, lo: 2.3190468138462996e-17 };
pub const LN_10: Wide = Wide { hi: 2.302585092994046, lo: -2.1707562233822494e-16 };
pub const LOG2_E: Wide = Wide { hi: 1.4426950408889634, lo: 2.0355273740931033e-17 };
pub const LOG10_E: Wide = Wide { hi: 0.4342944819032518, lo: 1.098319650216765e-17 };
pub const HALF_PI: Wide = Wide { hi: 1.5707963267948966, lo: 6.123233995736766e-17 };
pub const THIRD: Wide = Wide { hi: 0.3333333333333333, lo: 1.850371707708594e-17 };
pub const FIFTH: Wide = Wide { hi: 0.2, lo: -1.1102230246251566e-17 };

/// atan(k / 4).
pub const ATAN_OF_QUARTERS: [Wide; 5] = [
    Wide { hi: 0.0, lo: 0.0 },
    Wide { hi: 0.24497866312686414, lo: 1.0698755618734451e-17 },
    Wide { hi: 0.4636476090008061, lo: 2.2698777452961687e-17 },
    Wide { hi: 0.6435011087932844, lo: 1.5834785051444286e-17 },
    Wide { hi: 0.7853981633974483, lo: 3.061616997868383e-17 },
];

// Sums of parts. All but the last part have 32 bits, so their multiples up to 2^21 are exact.
pub const LN_2_PARTS: [f64; 2] = [0.6931471803691238, 1.9082149292705877e-10];
pub const HALF_PI_PARTS: [f64; 4] =
    [1.5707963267341256, 6.077100506303966e-11, 2.0222662487111665e-21, 8.4784276603689e-32];

/// 2 / π in binary. The point is after the first word.
pub const TWO_OVER_PI_BITS: [u64; 21] = [
    0x0000000000000000,
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b6bab,
    0xf0cfbc209af4361d,
];

/// (e^x - 1 - x) / x² in powers of x.
pub const EXP_SERIES: [f64; 13] = inverse_factorials(2, 1);
/// (x - sin x) / x³ in powers of -x².
pub const SIN_SERIES: [f64; 8] = inverse_factorials(3, 2);
/// (cos x - 1 + x² / 2) / x⁴ in powers of -x².
pub const COS_SERIES: [f64; 8] = inverse_factorials(4, 2);
/// (atanh x - x) / x³ in powers of x², and (x - atan x) / x³ in powers of -x².
pub const ATANH_SERIES: [f64; 9] = inverse_odd_numbers(3);
/// The same series from its third term on.
pub const ATANH_TAIL: [f64; 11] = inverse_odd_numbers(7);

const fn inverse_factorials<const N: usize>(first: usize, step: usize) -> [f64; N] {
    let (mut terms, mut factorial, mut n) = ([0.0; N], 1.0, 1);
    while n < first + step * N {
        factorial *= n as f64;
        if n >= first && (n - first).is_multiple_of(step) {
            terms[(n - first) / step] = 1.0 / factorial;
        }
        n += 1;
    }
    terms
}

const fn inverse_odd_numbers<const N: usize>(first: usize) -> [f64; N] {
    let (mut terms, mut k) = ([0.0; N], 0);
    while k < N {
        terms[k] = 1.0 / (first + 2 * k) as f64;
        k += 1;
    }
    terms
}
