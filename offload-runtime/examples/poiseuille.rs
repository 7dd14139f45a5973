//! A D3Q19 lattice Boltzmann solver: flow between two plates, driven by a body force.
//!
//! It streams and collides (BGK, with Guo's forcing) in one loop. The plates bounce populations
//! back halfway between two sites, and the other two directions are periodic. The lattice stays on
//! the device from the first step to the last.

#![forbid(unsafe_code)]

use offload::prelude::*;

const Q: usize = 19;

#[rustfmt::skip]
const VELOCITIES: [[isize; 3]; Q] = [
    [0, 0, 0],
    [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1],
    [1, 1, 0], [-1, -1, 0], [1, -1, 0], [-1, 1, 0],
    [1, 0, 1], [-1, 0, -1], [1, 0, -1], [-1, 0, 1],
    [0, 1, 1], [0, -1, -1], [0, 1, -1], [0, -1, 1],
];
const OPPOSITE: [usize; Q] = [0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15, 18, 17];

#[offload]
fn weight(q: usize) -> f64 {
    match q {
        0 => 1.0 / 3.0,
        1..=6 => 1.0 / 18.0,
        _ => 1.0 / 36.0,
    }
}

#[offload]
fn direction(q: usize) -> [f64; 3] {
    VELOCITIES[q].map(|c| c as f64)
}

#[offload]
fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a.iter().zip(&b).map(|(a, b)| a * b).sum()
}

#[offload]
fn equilibrium(q: usize, density: f64, u: [f64; 3]) -> f64 {
    let along = dot(direction(q), u);
    weight(q) * density * (1.0 + 3.0 * along + 4.5 * along * along - 1.5 * dot(u, u))
}

/// A fluid between plates at y = −½ and y = ny − ½, in lattice units.
#[derive(Offload)]
struct Channel {
    size: [usize; 3],
    relaxation_time: f64,
    force: [f64; 3],
    /// The populations after collision, by direction and then by site.
    f: Array<f64, 4>,
    next: Array<f64, 4>,
}

#[offload]
impl Channel {
    /// A fluid at rest, with a lump in it that has to spread out.
    #[offload(host)]
    fn new(size: [usize; 3], relaxation_time: f64, force: [f64; 3]) -> Channel {
        let [nx, ny, nz] = size;
        let f = Array::from_fn([Q, nx, ny, nz], |[q, x, y, z]| {
            equilibrium(q, if [x, y, z] == [1, 2, 0] { 1.05 } else { 1.0 }, [0.0; 3])
        });
        Channel { size, relaxation_time, force, next: Array::zeros(f.shape()), f }
    }

    /// The populations that stream into a site.
    fn arrivals(&self, [x, y, z]: [usize; 3]) -> [f64; Q] {
        let [nx, ny, nz] = self.size;
        let upstream = |at: usize, c: isize, n: usize| (at as isize - c).rem_euclid(n as isize);
        std::array::from_fn(|q| {
            let [cx, cy, cz] = VELOCITIES[q];
            match y.checked_add_signed(-cy) {
                Some(from) if from < ny => {
                    self.f[[q, upstream(x, cx, nx) as usize, from, upstream(z, cz, nz) as usize]]
                }
                _ => self.f[[OPPOSITE[q], x, y, z]],
            }
        })
    }

    /// The density and the velocity of a site.
    fn moments(&self, f: &[f64; Q]) -> (f64, [f64; 3]) {
        let density: f64 = f.iter().sum();
        let mut momentum = self.force.map(|force| 0.5 * force);
        for (q, population) in f.iter().enumerate() {
            for (sum, c) in momentum.iter_mut().zip(direction(q)) {
                *sum += population * c;
            }
        }
        (density, momentum.map(|part| part / density))
    }

    fn collide(&self, f: &mut [f64; Q]) {
        let ((density, u), rate) = (self.moments(f), self.relaxation_time.recip());
        for (q, population) in f.iter_mut().enumerate() {
            let c = direction(q);
            let push = (3.0 + 9.0 * dot(c, u)) * dot(c, self.force) - 3.0 * dot(u, self.force);
            *population += rate * (equilibrium(q, density, u) - *population);
            *population += (1.0 - 0.5 * rate) * weight(q) * push;
        }
    }

    fn step(&mut self) {
        let [nx, ny, nz] = self.size;
        #[offload(collapse(3), map(from: self.next))]
        for x in 0..nx {
            for y in 0..ny {
                for z in 0..nz {
                    let mut f = self.arrivals([x, y, z]);
                    self.collide(&mut f);
                    for (q, population) in f.into_iter().enumerate() {
                        self.next[[q, x, y, z]] = population;
                    }
                }
            }
        }
        std::mem::swap(&mut self.f, &mut self.next);
    }

    fn mass(&self) -> f64 {
        let mut mass = 0.0;
        #[offload(reduction(+: mass))]
        for population in self.f.iter() {
            mass += population;
        }
        mass
    }

    /// The mean speed along x in each layer.
    fn profile(&self) -> Vec<f64> {
        let [nx, ny, nz] = self.size;
        let mut speeds = vec![0.0; ny];
        #[offload(collapse(3), reduction(+: speeds))]
        for x in 0..nx {
            for y in 0..ny {
                for z in 0..nz {
                    let (_, u) = self.moments(&self.arrivals([x, y, z]));
                    speeds[y] += u[0] / (nx * nz) as f64;
                }
            }
        }
        speeds
    }

    /// Poiseuille's parabola.
    fn steady_speed(&self, y: usize) -> f64 {
        let viscosity = (self.relaxation_time - 0.5) / 3.0;
        let (height, width) = (y as f64 + 0.5, self.size[1] as f64);
        self.force[0] / (2.0 * viscosity) * height * (width - height)
    }
}

pub fn main() {
    let mut channel = Channel::new([3, 12, 3], 0.9, [1e-5, 0.0, 0.0]);
    let mass = channel.mass();

    let device = Device::current();
    let copies = device.stats().copies;
    for _ in 0..800 {
        channel.step();
    }
    assert_eq!(device.stats().copies, copies, "the lattice left the device");

    let drift = (channel.mass() / mass - 1.0).abs();
    assert!(drift < 1e-12, "the mass changed by {drift:e} of itself");
    println!("layer  speed on {device:<7} analytic");
    for (y, speed) in channel.profile().into_iter().enumerate() {
        let expected = channel.steady_speed(y);
        let error = 100.0 * (speed / expected - 1.0);
        println!("{y:>5}  {speed:<16.5e} {expected:.5e}  {error:+.2}%");
        assert!(error.abs() < 1.0, "layer {y} is {error:.2}% off");
    }
    println!("the mass changed by {drift:.1e} of itself");
}
