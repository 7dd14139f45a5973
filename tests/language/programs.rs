//! Small programs that mix features as scientific code does.

use std::f64::consts::PI;
use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Sub};

use offload::prelude::*;

use crate::digits;

agree_with_native!(
    mandelbrot,
    gaussian_elimination,
    runge_kutta,
    tree_search,
    trait_families,
    borrowed_fields
);
offload_tests::on_every_device!(sparse_rows);

#[derive(Clone, Copy, Debug, Default, PartialEq, Offload)]
struct Complex<T = f64> {
    re: T,
    im: T,
}

macro_rules! by_parts {
    ($($operator:ident $method:ident $symbol:tt),*) => {$(
        #[offload]
        impl<T> $operator for Complex<T>
        where
            T: $operator<Output = T>,
        {
            type Output = Self;
            fn $method(self, Complex { re, im }: Self) -> Self {
                Self { re: self.re $symbol re, im: self.im $symbol im }
            }
        }
    )*};
}

by_parts!(Add add +, Sub sub -);

#[offload]
impl<T: Real> MulAssign<&Complex<T>> for Complex<T> {
    fn mul_assign(&mut self, other: &Self) {
        (self.re, self.im) =
            (self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re);
    }
}

#[offload]
impl Mul<Complex> for f64 {
    type Output = Complex;
    fn mul(self, z: Complex) -> Complex {
        Complex { re: self * z.re, im: self * z.im }
    }
}

#[offload]
impl Div<f64> for Complex {
    type Output = Complex;
    fn div(self, by: f64) -> Complex {
        Complex { re: self.re / by, im: self.im / by }
    }
}

#[offload]
impl AddAssign for Complex {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[offload]
fn mandelbrot(seed: u32) -> Option<usize> {
    let c = Complex { re: -0.75, im: PI / (2 + seed) as f64 };
    let mut z = Complex::default();
    (1..100).find(|_| {
        let before = z;
        z *= &before;
        z += c;
        z.re.mul_add(z.re, z.im.powi(2)) > 4.0
    })
}

#[offload]
fn solve<T: Real, const N: usize>(mut a: [[T; N]; N], mut b: [T; N]) -> Option<[T; N]> {
    for k in 0..N {
        let pivot = (k..N).max_by(|&i, &j| a[i][k].abs().partial_cmp(&a[j][k].abs()).unwrap())?;
        if a[pivot][k] == T::ZERO {
            return None;
        }
        a.swap(k, pivot);
        b.swap(k, pivot);
        let (above, below) = a.split_at_mut(k + 1);
        for (offset, row) in below.iter_mut().enumerate() {
            let factor = row[k] / above[k][k];
            row.iter_mut().zip(above[k].iter()).skip(k).for_each(|(x, &y)| *x -= factor * y);
            b[k + 1 + offset] -= factor * b[k];
        }
    }
    for k in (0..N).rev() {
        b[k] = (b[k] - (k + 1..N).map(|j| a[k][j] * b[j]).sum::<T>()) / a[k][k];
    }
    Some(b)
}

#[offload]
fn gaussian_elimination(seed: u32) -> Option<[f32; 3]> {
    fn row(seed: u32) -> [f32; 3] {
        digits(seed * 977).map(|x| x as f32)
    }
    solve([row(seed), row(seed + 1), row(seed + 5)], [1.0, 2.0, 3.0])
}

#[offload]
fn step<S>(state: S, dt: f64, slope: &impl Fn(S) -> S) -> S
where
    S: Copy + Add<Output = S> + Div<f64, Output = S>,
    f64: Mul<S, Output = S>,
{
    let half = slope(state + dt * slope(state) / 2.0);
    state + dt * half
}

#[offload]
fn runge_kutta(seed: u32) -> Complex {
    let rotate = |z: Complex| Complex { re: -z.im, im: z.re } - 0.1 * z;
    (0..seed).fold(Complex { re: 1.0, im: 0.0 }, |z, _| step::<Complex>(z, 0.125, &rotate))
}

#[derive(Offload)]
struct Stack<T, const N: usize> {
    items: [Option<T>; N],
    len: usize,
}

#[offload]
impl<T: Copy, const N: usize> Stack<T, N> {
    fn new() -> Self {
        Stack { items: [None; N], len: 0 }
    }

    fn push(&mut self, item: T) -> &mut Self {
        debug_assert!(self.len < N, "the stack holds {N} items");
        self.items[self.len] = Some(item);
        self.len += 1;
        self
    }

    fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        self.items[self.len].take()
    }
}

#[offload]
fn tree_search(seed: u32) -> (Option<(usize, i32)>, u32) {
    let (tree, mut stack, mut best, mut deepest) =
        (digits::<15>(seed), Stack::<_, 8>::new(), None, 0);
    stack.push((0, 0));
    while let Some((node, depth)) = stack.pop() {
        let Some(&value) = tree.get(node) else { continue };
        deepest = u32::max(deepest, depth);
        match best {
            Some((_, known)) if known >= value => {}
            _ => best = Some((node, value)),
        }
        if value >= 0 {
            stack.push((2 * node + 1, depth + 1)).push((2 * node + 2, depth + 1));
        }
    }
    (best, deepest)
}

#[offload]
trait Zero {
    fn zero() -> Self;
}

#[offload]
trait Accumulate<Term>: Zero + Sized {
    fn absorb(self, term: Term) -> Self;

    fn total<I: Iterator<Item = Term>>(terms: I) -> Self {
        terms.fold(Self::zero(), Self::absorb)
    }
}

#[offload]
trait Halve {
    fn halve(self) -> Self;
}

#[offload]
impl<T: Real> Halve for T {
    fn halve(self) -> T {
        self * T::from(0.5)
    }
}

#[derive(Clone, Copy, Offload)]
struct Score(i32);

#[offload]
impl Zero for Score {
    fn zero() -> Self {
        Score(0)
    }
}

#[offload]
impl Accumulate<i32> for Score {
    fn absorb(self, term: i32) -> Self {
        Score(self.0 + term)
    }
}

#[offload]
impl Accumulate<bool> for Score {
    fn absorb(self, term: bool) -> Self {
        Score(2 * self.0 + term as i32)
    }
}

#[offload]
fn trait_families(seed: u32) -> (i32, i32, f64) {
    let terms = digits::<5>(seed);
    let score = Score::total(terms.into_iter());
    (
        score.absorb(true).0,
        Score::total(terms.iter().map(|&term| term > 0)).0,
        (seed as f64).halve(),
    )
}

#[derive(Offload)]
struct Cursor<'a> {
    rest: &'a [i32],
    taken: &'a mut u32,
}

#[offload]
impl<'a> Cursor<'a> {
    fn take(&mut self, count: usize) -> &'a [i32] {
        let (front, back) = self.rest.split_at(count.min(self.rest.len()));
        self.rest = back;
        *self.taken += front.len() as u32;
        front
    }
}

#[offload]
fn borrowed_fields(seed: u32) -> (i32, i32, u32) {
    let (data, mut taken) = (digits::<6>(seed), 0);
    let mut cursor = Cursor { rest: &data, taken: &mut taken };
    let (first, second) = (cursor.take(seed as usize % 5), cursor.take(3));
    let backwards =
        second.iter().map(|x| x + 1).skip(1).rev().chain(first.iter().map(|x| -x).take(2).rev());
    (
        first.iter().copied().fold(i32::MIN, i32::max),
        backwards.fold(0, |digest, x| 7 * digest + x),
        taken,
    )
}

#[derive(Offload)]
struct Sparse {
    rows: Vec<Vec<(usize, f64)>>,
    diagonal: Option<Box<[f64]>>,
}

#[offload]
impl Sparse {
    fn row_times(&self, row: usize, x: &[f64]) -> f64 {
        let mut sum = self.diagonal.as_ref().map_or(0.0, |diagonal| diagonal[row] * x[row]);
        for &(column, weight) in &self.rows[row] {
            sum += weight * x[column];
        }
        sum + self.rows.iter().flatten().filter(|(column, _)| *column == row).count() as f64
    }
}

#[offload]
fn sparse_rows() {
    let rows = vec![vec![(1, 2.0), (2, 3.0)], vec![], vec![(1, -1.0)]];
    let (matrix, x) = (Sparse { rows, diagonal: Some([1.0; 3].into()) }, vec![1.0, 10.0, 100.0]);
    let mut y = vec![0.0; 3];
    #[offload(map(tofrom: y))]
    for row in 0..y.len() {
        y[row] = matrix.row_times(row, &x);
    }
    assert_eq!(y, [321.0, 12.0, 91.0]);
}
