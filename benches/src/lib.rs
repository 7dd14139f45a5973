//! The workloads of the comparison, and how they are timed. `peers/` has the same ones in other
//! languages; each program prints a name, seconds for one run, and a number that checks the result.

#![forbid(unsafe_code)]

pub mod annotated;
pub mod by_rayon;
pub mod everyday;
pub mod further;
pub mod matrices;
pub mod methods;
pub mod photons;
pub mod solvers;
pub mod sparse;
pub mod timing;

use offload::prelude::*;
use timing::Measured;

/// The input value at an index: exact in `f32`, and with no short period.
#[offload]
pub fn input(index: usize) -> f64 {
    ((index as u32).wrapping_mul(2_654_435_761) >> 22) as f64 / 1024.0
}

fn sample<T: Real>(len: usize, cell: impl Fn(usize) -> T) -> f64 {
    timing::sample(len, |i| cell(i).to_f64())
}

fn time(work: impl FnMut()) -> f64 {
    timing::time_until(|| Device::current().wait(), work)
}

/// The velocities of D3Q19.
pub const VELOCITIES: [[i32; 3]; 19] = [
    [0, 0, 0],
    [1, 0, 0],
    [-1, 0, 0],
    [0, 1, 0],
    [0, -1, 0],
    [0, 0, 1],
    [0, 0, -1],
    [1, 1, 0],
    [-1, -1, 0],
    [1, -1, 0],
    [-1, 1, 0],
    [1, 0, 1],
    [-1, 0, -1],
    [1, 0, -1],
    [-1, 0, 1],
    [0, 1, 1],
    [0, -1, -1],
    [0, 1, -1],
    [0, -1, 1],
];

/// Streams into one cell of a periodic cube and relaxes it.
#[offload]
#[inline(always)]
pub fn collide(side: usize, cell: [usize; 3], old: &[f32]) -> [f32; 19] {
    let from = |at: usize, by: i32| match by {
        1 => {
            if at == 0 {
                side - 1
            } else {
                at - 1
            }
        }
        -1 => {
            if at == side - 1 {
                0
            } else {
                at + 1
            }
        }
        _ => at,
    };
    let mut f = [0.0; 19];
    let (mut density, mut u) = (0.0, [0.0f32; 3]);
    for q in 0..19 {
        let c = VELOCITIES[q];
        f[q] = old[((q * side + from(cell[0], c[0])) * side + from(cell[1], c[1])) * side
            + from(cell[2], c[2])];
        density += f[q];
        u = [u[0] + f[q] * c[0] as f32, u[1] + f[q] * c[1] as f32, u[2] + f[q] * c[2] as f32];
    }
    let inverse = 1.0 / density;
    u = [u[0] * inverse, u[1] * inverse, u[2] * inverse];
    let rest = 1.0 - 1.5 * (u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
    for q in 0..19 {
        let c = VELOCITIES[q];
        let weight = if q == 0 {
            1.0 / 3.0
        } else if q < 7 {
            1.0 / 18.0
        } else {
            1.0 / 36.0
        };
        let along = c[0] as f32 * u[0] + c[1] as f32 * u[1] + c[2] as f32 * u[2];
        f[q] += 1.2 * (weight * density * (rest + along * (3.0 + 4.5 * along)) - f[q]);
    }
    f
}

#[cfg(test)]
mod tests {
    use super::*;

    /// This crate is built without debug assertions, so `collide` is unrolled as in a release.
    #[test]
    fn the_unrolled_lattice_agrees_with_the_device() {
        let emu = Device::emu().unwrap().scope(|| annotated::d3q19(5).check);
        assert_eq!(Device::cpu().scope(|| annotated::d3q19(5).check), emu);
        assert_eq!(Device::cpu().scope(|| by_rayon::d3q19(5).check), emu);
    }
}
