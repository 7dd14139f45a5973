//! One use of each feature. The tests also compile this file in the 2024 edition.

use std::ops::Add;

use offload::prelude::*;

/// A point of the plane.
#[derive(Clone, Copy, Debug, PartialEq, Offload)]
pub struct Point<T>(pub T, pub T);

#[offload]
impl<T: Real> Add for Point<T> {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Point(self.0 + other.0, self.1 + other.1)
    }
}

#[offload]
impl<T: Real> Reduce for Point<T> {
    fn identity() -> Self {
        Point(T::ZERO, T::ZERO)
    }

    fn merge(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// Something with a size.
#[offload]
pub trait Measure {
    /// Its area, if it has one.
    fn area(&self) -> Option<f32>;

    /// Its area, or 0.
    fn size(&self) -> f32 {
        self.area().unwrap_or(0.0)
    }
}

/// A figure.
#[derive(Clone, Copy, Debug, Offload)]
pub enum Figure {
    /// It has no area.
    Dot,
    /// It has two sides.
    Rectangle([f32; 2]),
}

#[offload]
impl Measure for Figure {
    fn area(&self) -> Option<f32> {
        let Figure::Rectangle(sides) = self else { return None };
        Some(sides.iter().map(|side| side.abs()).product())
    }
}

/// The largest size, and the first figure that has it.
#[offload]
pub fn largest<M: Measure + Offload>(figures: &[M]) -> (f32, usize) {
    let mut best = (0.0, 0);
    #[offload(reduction(maxloc: best))]
    for i in 0..figures.len() {
        let size = figures[i].size();
        if size > best.0 {
            best = (size, i);
        }
    }
    best
}

/// The sum of the points.
#[offload]
pub fn total(points: View<'_, Point<f64>>) -> Result<Point<f64>, offload::Error> {
    let mut sum = Point::identity();
    #[offload(reduction(merge: sum), fallible, if(points.len() > 1), threads(64))]
    for i in 0..points.len() {
        sum.merge(points[i]);
    }
    Ok(sum)
}

/// Sets each interior cell to the mean of its neighbours, `steps` times.
#[offload]
pub fn smooth(mut old: Vec<f32>, steps: u32) -> Vec<f32> {
    let mut new = old.clone();
    #[offload(data, map(tofrom: old, new))]
    for _ in 0..steps {
        #[offload(map(tofrom: new), nowait)]
        for i in 1..old.len() - 1 {
            new[i] = 0.5 * old[i - 1] + 0.5 * old[i + 1];
        }
        std::mem::swap(&mut old, &mut new);
        #[offload(update(host: old))]
        {
            debug_assert!(old.iter().all(|cell| cell.is_finite()));
        }
    }
    old
}

#[offload]
fn digits(mut number: u32) -> usize {
    let mut count = 1;
    #[offload(refill)]
    while number >= 10 {
        number /= 10;
        count += 1;
    }
    count
}

/// A table of numbers, and what is known of them.
#[derive(Debug, Offload)]
pub struct Table {
    /// The numbers.
    pub cells: Array<u32, 2>,
    /// How many have each number of digits.
    pub lengths: Tally<u32>,
}

#[offload]
impl Table {
    /// Makes it a multiplication table.
    pub fn multiply(&mut self) {
        let [rows, columns] = self.cells.shape();
        #[offload(collapse(2), map(tofrom: self))]
        for row in 0..rows {
            for column in 0..columns {
                #[allow(clippy::cast_possible_truncation)]
                let product = (row * column) as u32;
                self.cells[[row, column]] = product;
                self.lengths.add(digits(product), 1);
            }
        }
    }
}

/// Puts each value in its place, and counts the even and the odd ones.
#[offload]
pub fn scatter(values: &[u32], places: &[usize], out: &mut [u32]) -> [u32; 2] {
    let (mut parities, mut scratch) = ([0; 2], vec![0; 1]);
    #[offload(independent(out), reduction(+: parities), private(scratch), schedule(dynamic))]
    for (&value, &place) in values.iter().zip(places) {
        scratch[0] = value;
        out[place] = scratch[0];
        parities[usize::from(value % 2 == 1)] += 1;
    }
    parities
}

/// The first loop that everyone writes.
#[offload]
pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) -> f32 {
    let mut sum = 0.0;
    #[offload(map(to: x), map(tofrom: y), reduction(+: sum))]
    for i in 0..y.len() {
        y[i] += a * x[i];
        sum += y[i];
    }
    sum
}
