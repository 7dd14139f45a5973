use num_complex::Complex;
use num_traits::{
    AsPrimitive, Float, FloatConst, FromPrimitive, Num, NumAssign, NumCast, One, PrimInt, Signed,
    ToPrimitive, Zero,
};
use offload::offload;

use crate::numbers;

agree_with_the_crate!(
    floats,
    casts,
    identities,
    further_traits,
    through_an_alias,
    through_an_iterator
);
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

#[offload]
fn of_complex<T: Float + FloatConst + FromPrimitive + NumAssign>(
    mut z: Complex<T>,
    n: usize,
) -> (Complex<T>, [T; 4]) {
    z *= Complex::new(T::TAU(), T::from_usize(n).unwrap());
    let (one, least): (T, T) = (One::one(), Float::epsilon());
    let halves = [
        NumCast::from(0.5).unwrap(),
        <T as NumCast>::from(n).unwrap(),
        num_traits::cast(n).unwrap(),
    ];
    (
        z.conj() / z.scale(one + least),
        [halves[0], halves[1], halves[2], Float::max(z.norm_sqr(), Zero::zero())],
    )
}

#[offload]
fn of_bits<T: PrimInt + AsPrimitive<f32>>(n: T) -> (T, [u32; 3], f32, Option<u8>) {
    let mixed = (n % T::from(7).unwrap()).pow(3) ^ T::max_value() >> 3;
    (
        mixed,
        [n.count_ones(), n.leading_zeros(), n.trailing_zeros()],
        n.as_(),
        ToPrimitive::to_u8(&n),
    )
}

#[offload]
fn of_sign<T: Signed + Copy>(x: T) -> (T, T, bool, bool) {
    (x.abs(), -x.signum(), x.is_positive(), x.is_negative())
}

#[offload]
#[allow(clippy::type_complexity)]
fn further_traits(
    seed: u64,
) -> (
    (Complex<f32>, [f32; 4]),
    (u64, [u32; 3], f32, Option<u8>),
    (f32, f32, bool, bool),
    (i16, i16, bool, bool),
) {
    let [a, b] = numbers(seed);
    (
        of_complex(Complex::new(a, b), seed as usize),
        of_bits(seed * 3),
        of_sign(a),
        of_sign(b as i16),
    )
}

#[offload]
trait Scalar: Float + std::iter::Sum {}

#[offload]
impl<T: Float + std::iter::Sum> Scalar for T {}

#[offload]
fn root_mean_square<T: Scalar>(all: &[T]) -> T {
    (all.iter().map(|&x| x * x).sum::<T>() / T::from(all.len()).unwrap()).sqrt()
}

#[offload]
fn through_an_alias(seed: u64) -> f32 {
    root_mean_square(&numbers::<f32, 5>(seed))
}

/// A tag with no values.
#[derive(offload::Offload)]
enum Logistic {}

#[derive(offload::Offload)]
struct Orbit<T: Float>(T);

#[offload]
impl<T: Float> Iterator for Orbit<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0 = self.0 * (T::one() - self.0);
        Some(self.0)
    }
}

#[offload]
fn start<Map>(seed: u64) -> f32 {
    let _: std::marker::PhantomData<Map> = std::marker::PhantomData;
    seed as f32 / 300.0
}

#[offload]
fn through_an_iterator(seed: u64) -> f32 {
    Orbit(start::<Logistic>(seed)).take(3).sum()
}
