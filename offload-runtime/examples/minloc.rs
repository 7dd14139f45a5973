//! Interpolates particles on a 128-point grid, each from the points around its nearest one.
//!
//! Fortran's `minloc(abs(x - xp))` makes a temporary array, which in a device routine comes from a
//! small device heap. Here it is an iterator chain, which fuses into one loop, and the scratch that
//! the interpolation does need is `private`, so memory does not grow with the particles.
//!
//! Run it with `cargo run --release --example minloc [particles]`.

#![forbid(unsafe_code)]

use offload::prelude::*;

pub const PARTICLES: usize = 100_000;
const GRID_POINTS: usize = 128;

/// `minloc(abs(grid - x))`.
#[offload]
fn nearest(grid: &[f64], x: f64) -> usize {
    let distances = grid.iter().map(|point| (point - x).abs()).enumerate();
    distances.min_by(|a, b| a.1.total_cmp(&b.1)).expect("the grid is not empty").0
}

/// Neville's scheme, through as many points as `table` has cells.
#[offload]
fn interpolate(grid: &[f64], field: &[f64], x: f64, table: &mut [f64]) -> f64 {
    let order = table.len();
    let first = nearest(grid, x).saturating_sub(order / 2).min(grid.len() - order);
    let points = &grid[first..first + order];
    table.copy_from_slice(&field[first..first + order]);
    for width in 1..order {
        for k in 0..order - width {
            let (left, right) = (points[k], points[k + width]);
            table[k] = ((right - x) * table[k] + (x - left) * table[k + 1]) / (right - left);
        }
    }
    table[0]
}

/// Fills `values`, and returns the least of them with its particle.
#[offload]
fn sample(
    grid: &[f64],
    field: &[f64],
    particles: &[f64],
    order: usize,
    values: &mut [f64],
) -> (f64, usize) {
    let (mut table, mut lowest) = (vec![0.0; order], (f64::INFINITY, 0));
    #[offload(map(tofrom: values), private(table), reduction(minloc: lowest))]
    for i in 0..particles.len() {
        let value = interpolate(grid, field, particles[i], &mut table);
        values[i] = value;
        if value < lowest.0 {
            lowest = (value, i);
        }
    }
    lowest
}

pub fn run(count: usize) {
    let potential = |x: f64| (6.0 * x).cos();
    // The grid is stretched, so the nearest point has to be searched for.
    let grid: Vec<_> =
        (0..GRID_POINTS).map(|k| (k as f64 / (GRID_POINTS - 1) as f64).powf(1.5)).collect();
    let field: Vec<_> = grid.iter().copied().map(potential).collect();
    let particles: Vec<_> =
        (0..count).map(|i| (i as f64 * 0.618_033_988_749_895).fract()).collect();

    let mut values = vec![0.0; count];
    let (least, particle) = sample(&grid, &field, &particles, 6, &mut values);

    let errors = particles.iter().zip(&values).map(|(&x, value)| (value - potential(x)).abs());
    let error = errors.fold(0.0, f64::max);
    assert!(error < 1e-8, "the interpolation is off by {error:e}");
    assert!(values.iter().all(|&value| value >= least));
    assert_eq!(values.iter().position(|&value| value == least), Some(particle));
    println!("{count} particles, largest error {error:.1e}");
    println!("particle {particle} lies lowest: {least:.9} at x = {:.6}", particles[particle]);
}

pub fn main() {
    let count = std::env::args().nth(1).map(|count| count.parse::<std::num::NonZeroUsize>());
    run(count
        .map_or(PARTICLES, |count| count.expect("the argument is a number of particles").get()));
}
