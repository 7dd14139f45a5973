//! Everyday loop nests, written as the manual teaches. `peers/everyday.c` has the same in C.

use offload::prelude::*;

use crate::annotated::{inputs, measured};
use crate::{Measured, input, sample, time};

/// A matrix times a vector.
#[offload]
pub fn gemv(n: usize) -> Measured {
    let (a, x, mut y) = (inputs::<f32>(n * n, 0), inputs::<f32>(n, 1), Array::zeros(n));
    let seconds = time(|| {
        #[offload(map(from: y), nowait)]
        for i in 0..n {
            let mut sum = 0.0;
            #[offload(team, reduction(+: sum))]
            for j in 0..n {
                sum += a[i * n + j] * x[j];
            }
            y[i] = sum;
        }
    });
    measured(seconds, &y)
}

#[offload]
pub fn transpose(n: usize) -> Measured {
    let (a, mut b) = (inputs::<f32>(n * n, 0), Array::zeros(n * n));
    let seconds = time(|| {
        #[offload(collapse(2), map(from: b), nowait)]
        for i in 0..n {
            for j in 0..n {
                b[i * n + j] = a[j * n + i];
            }
        }
    });
    measured(seconds, &b)
}

/// A filter whose radius is known only at run time.
#[offload]
pub fn convolution(n: usize, r: usize) -> Measured {
    let (a, mut b) = (inputs::<f32>(n * n, 0), Array::zeros(n * n));
    let weights = inputs::<f32>((2 * r + 1).pow(2), 1);
    let seconds = time(|| {
        #[offload(collapse(2), map(tofrom: b), nowait, specialize(r))]
        for y in r..n - r {
            for x in r..n - r {
                let mut sum = 0.0f32;
                for v in 0..2 * r + 1 {
                    for u in 0..2 * r + 1 {
                        let weight = weights[v * (2 * r + 1) + u];
                        sum = weight.mul_add(a[(y + v - r) * n + x + u - r], sum);
                    }
                }
                b[y * n + x] = sum;
            }
        }
    });
    measured(seconds, &b)
}

#[derive(Clone, Copy, Offload)]
struct Particle {
    position: [f32; 3],
    mass: f32,
    velocity: [f32; 3],
    charge: f32,
}

#[offload]
fn push_all(particles: &mut Array<Particle>, dt: f32) {
    #[offload(map(tofrom: particles), nowait)]
    for i in 0..particles.len() {
        let mut p = particles[i];
        for d in 0..3 {
            p.velocity[d] += dt * p.charge / p.mass;
            p.position[d] += dt * p.velocity[d];
        }
        particles[i] = p;
    }
}

/// An array of structs, changed in place. The check is of the first step.
pub fn push(len: usize) -> Measured {
    let particle =
        |i| Particle { position: [0.0; 3], mass: 2.0, velocity: [1.0; 3], charge: input(i) as f32 };
    let mut particles = Array::from_fn(len, particle);
    push_all(&mut particles, 0.5);
    let check = sample(len, |i| particles.read(i..i + 1)[0].position[2]);
    Measured { seconds: time(|| push_all(&mut particles, 1e-3)), check }
}

/// Bytes of red, green and blue to bytes of grey.
#[offload]
pub fn grey(len: usize) -> Measured {
    let (rgb, mut grey) =
        (Array::from_fn(3 * len, |i| (input(i) * 256.0) as u8), Array::zeros(len));
    let seconds = time(|| {
        #[offload(map(from: grey), nowait)]
        for i in 0..len {
            let (r, g, b) = (rgb[3 * i] as u32, rgb[3 * i + 1] as u32, rgb[3 * i + 2] as u32);
            grey[i] = ((77 * r + 150 * g + 29 * b) >> 8) as u8;
        }
    });
    Measured { seconds, check: sample(len, |i| f64::from(grey.read(i..i + 1)[0])) }
}

#[offload]
fn eliminate(a: &mut Array<f64>, n: usize, scale: f64) {
    for k in 0..n - 1 {
        #[offload(collapse(2), map(tofrom: a), nowait)]
        for i in k + 1..n {
            for j in k + 1..n {
                a[i * n + j] -= a[i * n + k] * a[k * n + j] * scale;
            }
        }
    }
}

/// The loops of Gaussian elimination: `n - 1` launches, each smaller than the last. The check is of
/// the first run.
pub fn elimination(n: usize) -> Measured {
    time_elimination(n, eliminate)
}

pub(crate) fn time_elimination(n: usize, eliminate: fn(&mut Array<f64>, usize, f64)) -> Measured {
    let mut a = inputs::<f64>(n * n, 0);
    eliminate(&mut a, n, 1.0 / n as f64);
    let check = measured(0.0, &a).check;
    Measured { seconds: time(|| eliminate(&mut a, n, 1e-9)), check }
}

/// The sums of a triangular matrix's rows, which differ in length, with no `schedule` clause.
#[offload]
pub fn triangle(n: usize) -> Measured {
    let (x, mut y) = (inputs::<f64>(n, 0), Array::zeros(n));
    let seconds = time(|| {
        #[offload(map(from: y), nowait)]
        for i in 0..n {
            let mut sum = 0.0;
            for j in 0..i {
                sum += (x[i] - x[j]).abs();
            }
            y[i] = sum;
        }
    });
    measured(seconds, &y)
}
