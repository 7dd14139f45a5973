use num_complex::Complex;
use num_traits::{Float, Num, NumCast, One, Zero};
use offload::offload;

use crate::numbers;

agree_with_the_crate!(floats, casts, identities);
offload_tests::on_every_device!(a_host_function_is_generic);

#[offload]
fn of_float<T: Float>(x: T, y: T) -> ([T; 10], Option<f64>, bool) {
    let half = T::from(0.5).unwrap();
    let computed = (x * half + T::one()).abs().sqrt().max(y.powi(2) - T::zero());
    let limits = [T::epsilon(), T::infinity(), T::neg_infinity(), T::nan(), T::neg_zero()];
    let [a, b, c, d, e] = limits;
    let values =
        [computed, -y, a, b, c, d, e, T::min_value(), T::max_value(), T::min_positive_value()];
    (values, x.to_f64(), x.is_zero())
}

#[offload]
fn floats(seed: u64) -> (([f32; 10], Option<f64>, bool), [f64; 10]) {
    let [x, y] = numbers::<f64, 2>(seed);
    (of_float(x as f32, y as f32), of_float(x, y).0)
}

#[offload]
fn cast<T: NumCast>(value: f64, whole: i64) -> [Option<T>; 2] {
    [T::from(value), T::from(whole)]
}

#[offload]
fn integers<T: NumCast>(value: T) -> (Option<i32>, Option<usize>, Option<f32>) {
    (value.to_i32(), value.to_usize(), value.to_f32())
}

#[offload]
#[allow(clippy::type_complexity)]
fn casts(
    seed: u64,
) -> ([Option<u8>; 2], [Option<i8>; 2], [Option<i64>; 2], (Option<i32>, Option<usize>, Option<f32>))
{
    let (value, whole) = (seed as f64 * 1.5 - 160.5, seed as i64 * 2 - 200);
    let huge = 2f64.powi(63) * (seed as f64 / 100.0 - 1.0);
    (cast(value, whole), cast(value, whole), cast(huge, whole), integers(value * 1e7))
}

#[offload]
fn horner<T: Num + Copy>(x: T) -> (T, bool) {
    ((0..3).fold(T::zero(), |total, _| total * x + T::one()), x.is_one())
}

#[offload]
fn successor<T: Zero + One>(x: T) -> T {
    x * T::one() + T::one()
}

#[offload]
fn identities(seed: u64) -> ((u64, bool), (Complex<f32>, bool), f64) {
    (horner(seed), horner(Complex::new(seed as f32, 0.5)), successor(seed as f64))
}

#[offload]
fn scale<T: Float + offload::Offload>(cells: &mut [T], factor: T) {
    #[offload]
    for cell in cells.iter_mut() {
        *cell = (*cell * factor).max(T::one());
    }
}

fn a_host_function_is_generic() {
    let mut cells = [0.1f32, 2.0];
    scale(&mut cells, 3.0);
    assert_eq!(cells, [1.0, 6.0]);
}
