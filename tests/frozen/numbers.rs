//! `Real`, `Int` and `math`.

use offload::{Int, Real, math, offload};

on_every_device!(generic_arithmetic, maths);

/// Makes a generic function of these expressions, and one that has them on a concrete type.
macro_rules! both_ways {
    ($generic:ident<$t:ident: $bound:ident>, $plain:ident<$ty:ty>, |$x:ident, $y:ident| -> $out:ty {$($value:expr,)*}) => {
        #[offload]
        fn $generic<$t: $bound>($x: $t, $y: $t) -> [$out; [$(stringify!($value)),*].len()] {
            [$($value),*]
        }

        fn $plain($x: $ty, $y: $ty) -> Vec<f64> {
            type $t = $ty;
            [$($value),*].map(|value| value as f64).to_vec()
        }
    };
}

both_ways!(real<T: Real>, real_in_std<f64>, |x, y| -> T {
    x + y, x - y, x * y, x / y, x % y, -x, x.abs(), x.signum(), x.copysign(-y), x.recip(), y.floor(),
    y.ceil(), y.round(), y.round_ties_even(), y.trunc(), y.fract(), x.mul_add(y, y), y.div_euclid(x),
    y.rem_euclid(x), x.min(y), x.max(y), x.clamp(y, y), x.sqrt(), x.cbrt(), x.hypot(y), x.powi(3),
    x.powf(y), x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.log(y), x.log2(), x.log10(), x.ln_1p(), x.sin(),
    x.cos(), x.tan(), x.sin_cos().1, x.asin(), x.acos(), x.atan(), x.atan2(y), x.sinh(), x.cosh(),
    x.tanh(), x.asinh(), y.acosh(), x.atanh(), x.to_degrees(), x.to_radians(), x.midpoint(y),
    x.next_up(), x.next_down(), T::ZERO, T::ONE, T::EPSILON, T::MIN, T::MAX, T::MIN_POSITIVE, T::PI,
    T::from_f64(x.to_f64()), T::from_usize(3), T::from(0.5f32), [x, y].iter().sum::<T>(),
    [x, y].iter().product::<T>(),
    T::from_usize(T::NAN.is_nan() as usize + 2 * x.is_finite() as usize + 4 * x.is_normal() as usize),
    T::from_usize(T::INFINITY.is_infinite() as usize + 2 * x.is_subnormal() as usize),
    T::from_usize(T::NEG_INFINITY.is_sign_negative() as usize + 2 * x.is_sign_positive() as usize),
    T::from_usize(x.total_cmp(&y).is_lt() as usize),
});

both_ways!(int<T: Int>, int_in_std<i32>, |x, y| -> T {
    x + y, x - y, x * y, x / y, x % y, !x, x & y, x | y, x ^ y, x << 2u32, x >> 2u32, x.wrapping_add(T::MAX),
    T::MIN.wrapping_sub(y), x.wrapping_mul(T::MAX), x.wrapping_neg(), x.wrapping_shl(33), x.wrapping_shr(33),
    x.saturating_add(T::MAX), T::MIN.saturating_sub(y), x.saturating_mul(T::MAX),
    x.checked_add(T::MAX).unwrap_or(T::ZERO), x.checked_sub(y).unwrap_or(T::ONE),
    x.checked_mul(y).unwrap_or(T::ONE), x.checked_div(T::ZERO).unwrap_or(T::ONE), x.div_euclid(y),
    x.rem_euclid(y), y.pow(3), x.rotate_left(30), x.rotate_right(3), x.swap_bytes(), x.reverse_bits(),
    x.midpoint(y), x.isqrt(), x.min(y), T::from_f64(x.to_f64() + 0.5), T::from_i64(x.to_i64()),
    T::from_usize(y.abs_diff(x).to_usize()), T::from_usize((T::BITS + x.count_ones()) as usize),
    T::from_usize((x.count_zeros() + 32 * x.leading_zeros() + 1024 * x.trailing_zeros()) as usize),
    T::from_usize((x.ilog2() + 32 * x.ilog10()) as usize),
});

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    for (i, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= 1e-14 * expected.abs(), "{i}: {found} and {expected}");
    }
}

#[offload]
fn generic_arithmetic() {
    let (x, y, m, n) = (0.375f64, 2.5f64, 100i32, 7i32);
    let (mut reals, mut ints) = (vec![real(x, x).map(|_| 0.0)], vec![int(m, m).map(|_| 0)]);
    #[offload(map(from: reals, ints))]
    for i in 0..1 {
        reals[i] = real(x, y);
        ints[i] = int(m, n);
    }
    assert_close(&reals[0], &real_in_std(x, y));
    assert_eq!(ints[0].map(f64::from).to_vec(), int_in_std(m, n));
    let _: (<i8 as Int>::Unsigned, <u64 as Int>::Signed) = (0u8, 0i64);
}

#[offload]
fn maths() {
    let (x, y, mut found) = (0.375f64, 2.5f64, vec![[0.0; 25]]);
    #[offload(map(from: found))]
    for i in 0..1 {
        found[i] = [
            math::exp(x), math::exp2(x), math::exp10(x), math::exp_m1(x), math::ln(x), math::log2(x),
            math::log10(x), math::ln_1p(x), math::powf(x, y), math::cbrt(x), math::hypot(x, y),
            math::sin(x), math::cos(x), math::tan(x), math::sin_cos(x).0, math::asin(x), math::acos(x),
            math::atan(x), math::atan2(y, x), math::sinh(x), math::cosh(x), math::tanh(x),
            math::asinh(x), math::acosh(y), math::atanh(x),
        ];
    }
    let in_std = [
        x.exp(), x.exp2(), 10f64.powf(x), x.exp_m1(), x.ln(), x.log2(), x.log10(), x.ln_1p(), x.powf(y),
        x.cbrt(), x.hypot(y), x.sin(), x.cos(), x.tan(), x.sin(), x.asin(), x.acos(), x.atan(),
        y.atan2(x), x.sinh(), x.cosh(), x.tanh(), x.asinh(), y.acosh(), x.atanh(),
    ];
    assert_close(&found[0], &in_std);
    assert_eq!(math::exp(-1.0f32).to_bits(), 0x3ebc5ab2);
}
