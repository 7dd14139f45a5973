//! Implicit heat conduction by conjugate gradients, in `f32` and `f64`.
//!
//! The error against the analytic solution falls fourfold when the cells are halved, and nothing
//! but dot products leaves the device while it iterates. It runs loop by loop, which `heat_mpi`
//! splits over ranks, and then as one `target`.

#![forbid(unsafe_code)]

mod one_launch;
mod plate;
mod vector;

use std::f64::consts::PI;

use offload::prelude::*;

use self::plate::{Alone, Plate};

const DURATION: f64 = 0.02;
/// Enough that the error in time is small beside that in space.
const STEPS: usize = 40;

/// The temperature of a rod whose ends are held at 0, and which began as 4x(1 − x).
fn rod(x: f64, time: f64) -> f64 {
    let mode = |k: f64| 32.0 / k.powi(3) * (k * x).sin() * (-k * k * time).exp();
    (1..200).step_by(2).map(|k| mode(f64::from(k) * PI)).sum()
}

/// Along y the plate is half of a rod twice as long, since no heat crosses the middle of that.
fn analytic(x: f64, y: f64, time: f64) -> f64 {
    rod(x, time) * rod(y / 2.0, time / 4.0)
}

/// Advances a plate by so many steps of a length, and returns the iterations that they took.
type Solver<T> = fn(&mut Plate<T>, f64, usize) -> usize;

fn loop_by_loop<T: Real>(plate: &mut Plate<T>, dt: f64, steps: usize) -> usize {
    (0..steps).map(|_| plate.step(dt, &Alone)).sum()
}

/// The root mean square error with `n` × `n` cells.
fn error<T: Real>(n: usize, solver: Solver<T>) -> f64 {
    let mut plate = Plate::<T>::new(n, 0..n, |x, y| analytic(x, y, 0.0));

    let before = Device::current().stats();
    let iterations = solver(&mut plate, DURATION / STEPS as f64, STEPS);
    let after = Device::current().stats();
    assert_eq!(after.bytes_to_device, before.bytes_to_device, "a buffer went to the device");
    assert_eq!(after.bytes_to_host, before.bytes_to_host, "a buffer came to the host");

    let centre = |cell: usize| (cell as f64 + 0.5) / n as f64;
    let squares = plate.temperatures().into_iter().enumerate().map(|(cell, temperature)| {
        (temperature - analytic(centre(cell % n), centre(cell / n), DURATION)).powi(2)
    });
    let error = squares.sum::<f64>().sqrt() / n as f64;
    let launches = after.launches - before.launches;
    println!(
        "{n:>4} × {n:<4} {iterations:>4} iterations, {launches:>4} launches, error {error:.3e}"
    );
    error
}

fn converges<T: Real>(solver: Solver<T>) {
    println!("{} on {}", std::any::type_name::<T>(), Device::current());
    let errors = [8, 16, 32].map(|n| error(n, solver));
    for pair in errors.windows(2) {
        let order = (pair[0] / pair[1]).log2();
        println!("order {order:.3}");
        assert!((order - 2.0).abs() < 0.1, "the error falls with order {order}");
    }
}

pub fn main() {
    converges::<f32>(loop_by_loop);
    converges::<f64>(loop_by_loop);
    converges::<f64>(one_launch::advance);
}
