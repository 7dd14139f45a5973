//! Generics, marked traits and marked modules.

use std::ops::{Add, Index, IndexMut, Mul, Neg};

use offload::prelude::*;

use crate::digits;

agree_with_native!(
    matrices,
    associated_items,
    a_float_trait_of_ones_own,
    a_marked_module,
    bounds_of_std,
    coercions
);

#[derive(Clone, Copy, Debug, PartialEq, Offload)]
struct Matrix<T, const R: usize, const C: usize>([[T; C]; R]);

#[offload]
impl<T: Real, const R: usize, const K: usize, const C: usize> Mul<Matrix<T, K, C>>
    for Matrix<T, R, K>
{
    type Output = Matrix<T, R, C>;
    fn mul(self, other: Matrix<T, K, C>) -> Self::Output {
        let cell = |r, c| (0..K).map(|k| self[(r, k)] * other[(k, c)]).sum();
        Matrix(std::array::from_fn(|r| std::array::from_fn(|c| cell(r, c))))
    }
}

#[offload]
impl<T: Real, const R: usize, const C: usize> Neg for &Matrix<T, R, C> {
    type Output = Matrix<T, R, C>;
    fn neg(self) -> Self::Output {
        Matrix(self.0.map(|row| row.map(|cell| -cell)))
    }
}

#[offload]
impl<T, const R: usize, const C: usize> Index<(usize, usize)> for Matrix<T, R, C> {
    type Output = T;
    fn index(&self, (row, column): (usize, usize)) -> &T {
        &self.0[row][column]
    }
}

#[offload]
impl<T, const R: usize, const C: usize> IndexMut<(usize, usize)> for Matrix<T, R, C> {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut T {
        &mut self.0[row][column]
    }
}

#[offload]
fn matrices(seed: u32) -> (Matrix<f32, 2, 1>, bool) {
    let mut a = Matrix([digits::<3>(seed), digits(seed + 1)].map(|row| row.map(|x| x as f32)));
    a[(1, 2)] += 0.1;
    let product = -&a * Matrix([[0.3], [1.0], [2.0]]);
    (product, product == -&product)
}

#[offload]
trait Potential {
    type Value: Real;
    const CUTOFF: u32 = 30;

    fn at(&self, distance: u32) -> Self::Value;

    fn truncated(&self, distance: u32) -> Self::Value {
        if distance < Self::CUTOFF { self.at(distance) } else { Self::Value::ZERO }
    }
}

#[derive(Offload)]
struct Spring(f32);

#[derive(Offload)]
struct Coulomb;

#[offload]
impl Potential for Spring {
    type Value = f32;
    const CUTOFF: u32 = 10;

    fn at(&self, distance: u32) -> f32 {
        self.0 * distance.pow(2) as f32
    }
}

#[offload]
impl Potential for Coulomb {
    type Value = f64;

    fn at(&self, distance: u32) -> Self::Value {
        1.0 / (1 + distance) as f64
    }
}

#[offload]
fn force<P: Potential>(potential: &P, distance: u32) -> P::Value {
    potential.truncated(distance) - P::truncated(potential, distance + 1)
}

#[offload]
fn associated_items(seed: u32) -> (f32, f64, f64) {
    (force(&Spring(0.5), seed), force(&Coulomb, seed), <Coulomb as Potential>::at(&Coulomb, seed))
}

#[offload]
trait Scalar: Copy + Add<Output = Self> + Mul<Output = Self> {
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
}

#[offload]
impl Scalar for f32 {
    fn sqrt(self) -> Self {
        f32::sqrt(self)
    }

    fn abs(self) -> Self {
        self.abs() + 1.0
    }
}

#[offload]
fn length<S: Scalar>(x: S, y: S) -> S {
    (x * x + y.abs()).sqrt()
}

#[offload]
fn a_float_trait_of_ones_own(seed: u32) -> (f32, f32) {
    let x = seed as f32 - 9.0;
    (length(x, x), x.abs())
}

#[offload]
mod random {
    use offload::prelude::*;

    #[derive(Offload)]
    pub struct Xorshift(u64);

    impl Xorshift {
        const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;

        pub const fn new(seed: u32) -> Self {
            Self((seed as u64 + 1).wrapping_mul(Self::MIXER))
        }

        pub fn uniform(&mut self) -> f64 {
            self.0 = scramble(self.0);
            (self.0 >> 11) as f64 / (1u64 << 53) as f64
        }
    }

    fn scramble(mut state: u64) -> u64 {
        state ^= state << 13;
        state ^= state >> 7;
        state ^ state << 17
    }
}

#[offload]
fn a_marked_module(seed: u32) -> f64 {
    let mut generator = random::Xorshift::new(seed);
    generator.uniform() - generator.uniform()
}

#[offload]
fn mean<T: Copy + Into<f64>>(values: &[T]) -> f64 {
    values.iter().map(|&value| value.into()).sum::<f64>() / values.len() as f64
}

#[offload]
fn median<T: Ord + Clone>(a: T, b: T, c: T) -> T {
    a.clone().max(b.clone()).min(a.max(b).min(c.clone()).max(c))
}

#[offload]
fn bounds_of_std(seed: u32) -> (f64, i32, (i32, bool)) {
    let table @ [a, b, c] = digits(seed);
    (mean(&table), median(a, b, c), median((a, true), (b, false), (c, a < b)))
}

#[offload]
fn head(values: &[i32]) -> &i32 {
    &values[0]
}

#[offload]
fn coercions(seed: u32) -> [i32; 3] {
    let (mut short, long) = (digits::<2>(seed), digits::<5>(seed + 1));
    let either: &[i32] = if seed < 24 { &short } else { &long };
    let rows: [&[i32]; 2] = [&short, &long[1..]];
    let cells =
        rows.iter().map(|row| row.len() as i32 + head(row)).sum::<i32>() + either.len() as i32;
    let unique = &mut short;
    unique[0] += 1;
    [cells, *head(unique), *head(&long)]
}
