//! Programs whose data are `Array`s in structs, reached through methods. `peers/methods.c` has the
//! same in C.

use offload::prelude::*;

use crate::annotated::measured;
use crate::{Measured, input, time};

type Field = Array<f64, 2>;

/// Diffusion on a square of cells with a border of one.
#[derive(Offload)]
struct Operator {
    kx: Field,
    ky: Field,
}

#[offload]
impl Operator {
    #[offload(host)]
    fn new(side: usize) -> Operator {
        Operator { kx: field(side, 1), ky: field(side, 2) }
    }

    fn at(&self, a: &Field, j: usize, k: usize) -> f64 {
        let (w, e) = (self.kx[[j, k]], self.kx[[j, k + 1]]);
        let (s, n) = (self.ky[[j, k]], self.ky[[j + 1, k]]);
        (1.0 + (e + w) + (n + s)) * a[[j, k]]
            - (e * a[[j, k + 1]] + w * a[[j, k - 1]])
            - (n * a[[j + 1, k]] + s * a[[j - 1, k]])
    }

    /// Sets `out` to the operator times `a`, and returns its dot product with `a`.
    fn apply(&self, a: &Field, out: &mut Field) -> f64 {
        let ([side, _], mut dot) = (a.shape(), 0.0);
        #[offload(collapse(2), map(tofrom: out), reduction(+: dot))]
        for j in 1..side - 1 {
            for k in 1..side - 1 {
                out[[j, k]] = self.at(a, j, k);
                dot += out[[j, k]] * a[[j, k]];
            }
        }
        dot
    }

    /// As `apply`, with the text of `at` in the loop.
    fn apply_pasted(&self, a: &Field, out: &mut Field) -> f64 {
        let ([side, _], mut dot) = (a.shape(), 0.0);
        #[offload(collapse(2), map(tofrom: out), reduction(+: dot))]
        for j in 1..side - 1 {
            for k in 1..side - 1 {
                let (w, e) = (self.kx[[j, k]], self.kx[[j, k + 1]]);
                let (s, n) = (self.ky[[j, k]], self.ky[[j + 1, k]]);
                out[[j, k]] = (1.0 + (e + w) + (n + s)) * a[[j, k]]
                    - (e * a[[j, k + 1]] + w * a[[j, k - 1]])
                    - (n * a[[j + 1, k]] + s * a[[j - 1, k]]);
                dot += out[[j, k]] * a[[j, k]];
            }
        }
        dot
    }
}

fn field(side: usize, offset: usize) -> Field {
    Array::from_fn([side; 2], |[j, k]| input(j * side + k + offset))
}

/// One application of the operator, with the stencil in a method or pasted into the loop.
pub fn stencil(side: usize, pasted: bool) -> Measured {
    let (operator, a, mut out) = (Operator::new(side), field(side, 0), Field::zeros([side; 2]));
    let (apply, mut check) = (if pasted { Operator::apply_pasted } else { Operator::apply }, 0.0);
    let seconds = time(|| check = apply(&operator, &a, &mut out));
    Measured { seconds, check }
}

/// The conjugate gradient method.
#[derive(Offload)]
struct Solver {
    operator: Operator,
    b: Field,
    x: Field,
    r: Field,
    p: Field,
    q: Field,
}

#[offload]
impl Solver {
    /// Starts from zero, and returns the squared residual after these steps.
    fn solve(&mut self, steps: usize) -> f64 {
        let ([side, _], mut residual) = (self.b.shape(), 0.0);
        #[offload(collapse(2), map(tofrom: self.x, self.r, self.p), reduction(+: residual))]
        for j in 1..side - 1 {
            for k in 1..side - 1 {
                let b = self.b[[j, k]];
                (self.x[[j, k]], self.r[[j, k]], self.p[[j, k]]) = (0.0, b, b);
                residual += b * b;
            }
        }
        for _ in 0..steps {
            let (alpha, mut next) = (residual / self.operator.apply(&self.p, &mut self.q), 0.0);
            #[offload(collapse(2), map(tofrom: self.x, self.r), reduction(+: next))]
            for j in 1..side - 1 {
                for k in 1..side - 1 {
                    self.x[[j, k]] += alpha * self.p[[j, k]];
                    self.r[[j, k]] -= alpha * self.q[[j, k]];
                    next += self.r[[j, k]] * self.r[[j, k]];
                }
            }
            let beta = next / residual;
            #[offload(collapse(2), map(tofrom: self.p), nowait)]
            for j in 1..side - 1 {
                for k in 1..side - 1 {
                    self.p[[j, k]] = self.r[[j, k]] + beta * self.p[[j, k]];
                }
            }
            residual = next;
        }
        residual
    }
}

/// Twenty steps.
pub fn cg(side: usize) -> Measured {
    let [x, r, p, q] = [(); 4].map(|()| Field::zeros([side; 2]));
    let mut solver = Solver { operator: Operator::new(side), b: field(side, 0), x, r, p, q };
    let mut check = 0.0;
    Measured { seconds: time(|| check = solver.solve(20)), check }
}

/// Values of several materials on one uneven grid of energies.
#[derive(Offload)]
struct Table {
    energies: Array<f64>,
    values: Array<f64, 2>,
}

const POINTS: usize = 10_000;
const MATERIALS: usize = 8;

#[offload]
impl Table {
    /// The last point at or below an energy.
    fn below(&self, energy: f64) -> usize {
        let (mut low, mut high) = (0, self.energies.len() - 1);
        while high - low > 1 {
            let middle = low + (high - low) / 2;
            if self.energies[middle] > energy {
                high = middle;
            } else {
                low = middle;
            }
        }
        low
    }

    fn between(&self, point: usize, material: usize, part: f64) -> f64 {
        let (low, high) = (self.values[[point, material]], self.values[[point + 1, material]]);
        low + part * (high - low)
    }

    fn total(&self, energy: f64) -> f64 {
        let point = self.below(energy);
        let (low, high) = (self.energies[point], self.energies[point + 1]);
        let (part, mut total) = ((energy - low) / (high - low), 0.0);
        for material in 0..self.values.shape()[1] {
            total += self.between(point, material, part);
        }
        total
    }
}

/// A binary search and an interpolation for each of `len` scattered energies.
#[offload]
pub fn lookup(len: usize) -> Measured {
    let energies = Array::from_fn(POINTS, |i| (i as f64 / (POINTS - 1) as f64).powi(2));
    let values = Array::from_fn([POINTS, MATERIALS], |[i, m]| input(i * MATERIALS + m));
    let (table, mut totals) = (Table { energies, values }, Array::zeros(len));
    let seconds = time(|| {
        #[offload(map(from: totals), nowait)]
        for i in 0..len {
            let hash = (i as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let hash = (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            totals[i] = table.total((hash >> 40) as f64 / 16_777_216.0);
        }
    });
    measured(seconds, &totals)
}
