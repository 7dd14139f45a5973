//! Heat conduction in the unit square, by Crank–Nicolson steps that conjugate gradients solve.
//!
//! The top edge is insulated, and the other three are held at 0. A field has one value at the
//! centre of each cell, and a halo one cell wide.

use std::ops::Range;

use offload::prelude::*;

use super::vector::{axpby, dot};

/// Whoever holds the rest of the plate, when it is cut into strips of rows.
pub trait Neighbours<T: Real> {
    /// Fills the halo rows that lie in another strip.
    fn exchange(&self, field: &mut Array<T, 2>);
    /// The sum of `part` over all strips.
    fn sum(&self, part: T) -> T;
}

/// For a plate in one piece.
pub struct Alone;

impl<T: Real> Neighbours<T> for Alone {
    fn exchange(&self, _field: &mut Array<T, 2>) {}

    fn sum(&self, part: T) -> T {
        part
    }
}

/// Some rows of a plate of `n` × `n` cells.
pub struct Plate<T: Real> {
    pub n: usize,
    rows: Range<usize>,
    pub temperature: Array<T, 2>,
    // The halos of these two stay 0, so a dot product with either counts each cell once.
    pub residual: Array<T, 2>,
    pub image: Array<T, 2>,
    pub search: Array<T, 2>,
}

impl<T: Real> Plate<T> {
    /// A plate whose temperature is `initial(x, y)`, on the current device.
    pub fn new(n: usize, rows: Range<usize>, initial: impl Fn(f64, f64) -> f64) -> Self {
        let shape = [rows.len() + 2, n + 2];
        let centre = |cell: usize| (cell as f64 - 0.5) / n as f64;
        let temperature =
            Array::from_fn(shape, |[j, i]| T::from_f64(initial(centre(i), centre(rows.start + j))));
        temperature.update_device();
        let [residual, image, search] = [(); 3].map(|()| Array::zeros(shape));
        Plate { n, rows, temperature, residual, image, search }
    }

    /// The temperature of each cell, row by row.
    pub fn temperatures(&self) -> Vec<f64> {
        let rows = self.temperature.as_slice().chunks(self.n + 2).skip(1).take(self.rows.len());
        rows.flat_map(|row| &row[1..=self.n]).map(|value| value.to_f64()).collect()
    }

    /// Advances by `dt`, solving (1 − ½dt∇²) u′ = (1 + ½dt∇²) u. Returns the iterations it took.
    pub fn step(&mut self, dt: f64, neighbours: &impl Neighbours<T>) -> usize {
        let Plate { n, rows, temperature, residual, image, search } = self;
        let diffusion = T::from_f64(dt * (*n * *n) as f64);
        let apply = |a: T, b: T, field: &mut Array<T, 2>, out: &mut Array<T, 2>| {
            reflect(field.view_mut(), rows.start == 0, rows.end == *n);
            neighbours.exchange(field);
            stencil(a, b, field.view(), out.view_mut());
        };
        let dot = |x: &Array<T, 2>, y: &Array<T, 2>| neighbours.sum(dot(x.view(), y.view()));

        // The first guess is u itself, which leaves the residual dt∇²u.
        apply(T::ZERO, diffusion, temperature, residual);
        search.copy_from(residual.view());
        let mut squared = dot(residual, residual);
        let goal = squared * T::EPSILON * T::EPSILON;
        let mut iterations = 0;
        while squared > goal {
            apply(T::ONE, T::from_f64(-0.5) * diffusion, search, image);
            let length = squared / dot(search, image);
            axpby(length, search.view(), T::ONE, temperature.view_mut());
            axpby(-length, image.view(), T::ONE, residual.view_mut());
            let before = std::mem::replace(&mut squared, dot(residual, residual));
            axpby(T::ONE, residual.view(), squared / before, search.view_mut());
            iterations += 1;
            assert!(iterations <= *n * *n, "conjugate gradients do not converge");
        }
        iterations
    }
}

/// Sets the halo in place wherever it lies beyond an edge of the plate.
#[offload]
fn reflect<T: Real>(mut u: ViewMut<T, 2>, has_bottom: bool, has_top: bool) {
    let [height, width] = u.shape();
    #[offload(map(tofrom: u), nowait)]
    for j in 1..height - 1 {
        u[[j, 0]] = -u[[j, 1]];
        u[[j, width - 1]] = -u[[j, width - 2]];
    }
    #[offload(map(tofrom: u), nowait)]
    for i in 1..width - 1 {
        if has_bottom {
            u[[0, i]] = -u[[1, i]];
        }
        if has_top {
            u[[height - 1, i]] = u[[height - 2, i]];
        }
    }
}

/// out ← a·u + b·h²∇²u, in all but the halo.
#[offload]
fn stencil<T: Real>(a: T, b: T, u: View<T, 2>, mut out: ViewMut<T, 2>) {
    let [height, width] = u.shape();
    #[offload(collapse(2), map(tofrom: out), present(u, out), nowait)]
    for j in 1..height - 1 {
        for i in 1..width - 1 {
            let around = u[[j, i - 1]] + u[[j, i + 1]] + u[[j - 1, i]] + u[[j + 1, i]];
            out[[j, i]] = a * u[[j, i]] + b * (around - T::from_f64(4.0) * u[[j, i]]);
        }
    }
}
