//! A sparse matrix that is assembled on the device and solved there, by conjugate gradients with the
//! diagonal as the preconditioner.
//!
//! It is that of `-div(k grad u) = f` on a square grid, with `u = 0` around it. Rows at the edge are
//! shorter, so the matrix is built in three steps: count each row, scan the counts, and fill the rows.

#![forbid(unsafe_code)]
#![allow(clippy::needless_range_loop)]

use offload::prelude::*;

const SIDE: usize = 24;
const ROWS: usize = SIDE * SIDE;

/// Row `i` has the entries `start[i]..start[i + 1]`.
#[derive(Offload)]
struct Matrix {
    start: Array<u32>,
    entries: Array<Entry>,
    diagonal: Array<f64>,
}

#[derive(Clone, Copy, Offload)]
struct Entry {
    column: u32,
    value: f64,
}

/// For each side of a point: its neighbour, unless that is outside, and the `k` between the two.
#[offload]
fn links(i: usize) -> [(Option<usize>, f64); 4] {
    let (x, y) = (i % SIDE, i / SIDE);
    let k = |x: f64| 1.0 + x;
    [
        ((x > 0).then(|| i - 1), k(x as f64 + 0.5)),
        ((x + 1 < SIDE).then(|| i + 1), k(x as f64 + 1.5)),
        ((y > 0).then(|| i - SIDE), k(x as f64 + 1.0)),
        ((y + 1 < SIDE).then(|| i + SIDE), k(x as f64 + 1.0)),
    ]
}

#[offload]
impl Matrix {
    fn assemble() -> Matrix {
        let (mut start, mut total) = (Array::<u32>::zeros(ROWS + 1), 0);
        #[offload(map(tofrom: start), scan(+: total))]
        for i in 0..ROWS {
            total += 1 + links(i).iter().filter(|link| link.0.is_some()).count() as u32;
            start[i + 1] = total;
        }
        let (mut entries, mut diagonal) = (Array::zeros(total as usize), Array::zeros(ROWS));
        #[offload(map(from: entries, diagonal))]
        for i in 0..ROWS {
            let row: &mut [Entry] = &mut entries[start[i] as usize..start[i + 1] as usize];
            let (mut filled, mut sum) = (0, 0.0);
            for (neighbour, k) in links(i) {
                sum += k;
                if let Some(j) = neighbour {
                    row[filled] = Entry { column: j as u32, value: -k };
                    filled += 1;
                }
            }
            row[filled] = Entry { column: i as u32, value: sum };
            row.sort_unstable_by_key(|entry| entry.column);
            diagonal[i] = sum;
        }
        Matrix { start, entries, diagonal }
    }

    /// Sets `product` to this matrix times `p`, and returns the dot product of the two vectors.
    fn multiply(&self, p: &Array<f64>, product: &mut Array<f64>) -> f64 {
        let mut dot = 0.0;
        #[offload(map(from: product), reduction(+: dot))]
        for i in 0..ROWS {
            let mut sum = 0.0;
            #[offload(team, reduction(+: sum))]
            for k in self.start[i]..self.start[i + 1] {
                let Entry { column, value } = self.entries[k as usize];
                sum += value * p[column as usize];
            }
            product[i] = sum;
            dot += p[i] * sum;
        }
        dot
    }

    /// Returns the solution, and the number of steps that it took.
    fn solve(&self, mut residual: Array<f64>) -> (Array<f64>, usize) {
        let [mut u, mut p, mut product] = [(); 3].map(|()| Array::<f64>::zeros(ROWS));
        let (mut alpha, mut last_size) = (0.0, f64::INFINITY);
        for step in 0..ROWS {
            let mut size = 0.0;
            #[offload(map(tofrom: u, residual), reduction(+: size))]
            for i in 0..ROWS {
                u[i] += alpha * p[i];
                residual[i] -= alpha * product[i];
                size += residual[i] * residual[i] / self.diagonal[i];
            }
            if size < 1e-20 {
                return (u, step);
            }
            let beta = size / last_size;
            #[offload(map(tofrom: p))]
            for i in 0..ROWS {
                p[i] = residual[i] / self.diagonal[i] + beta * p[i];
            }
            (alpha, last_size) = (size / self.multiply(&p, &mut product), size);
        }
        panic!("conjugate gradients need no more steps than there are rows");
    }
}

/// The grid's points are at 1 to `SIDE` along each axis.
#[offload]
fn parabola(at: usize) -> f64 {
    ((at + 1) * (SIDE - at)) as f64 / (SIDE * SIDE) as f64
}

/// The `f` for which `u` is a product of two parabolas. Differences of those are exact.
#[offload]
fn sources() -> Array<f64> {
    let mut f = Array::zeros(ROWS);
    #[offload(map(from: f))]
    for i in 0..ROWS {
        let (x, y, scale) = (i % SIDE, i / SIDE, 1.0 / (SIDE * SIDE) as f64);
        let (k, slope) = (2.0 + x as f64, (SIDE as f64 - 1.0 - 2.0 * x as f64) * scale);
        f[i] = 2.0 * scale * k * (parabola(x) + parabola(y)) - slope * parabola(y);
    }
    f
}

pub fn main() {
    let device = Device::current();
    let copies = device.stats().copies;
    let matrix = Matrix::assemble();
    let (u, steps) = matrix.solve(sources());
    assert_eq!(device.stats().copies, copies, "nothing is copied");

    assert_eq!(matrix.entries.len(), 5 * ROWS - 4 * SIDE);
    let errors =
        u.iter().enumerate().map(|(i, u)| (u - parabola(i % SIDE) * parabola(i / SIDE)).abs());
    let error = errors.fold(0.0, f64::max);
    assert!(error < 1e-9, "the solution is off by {error}");
    println!("{ROWS} rows solved on {device} in {steps} steps, to within {error:.1e}");
}
