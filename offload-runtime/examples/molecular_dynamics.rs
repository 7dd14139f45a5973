//! A Lennard-Jones fluid in a periodic box, with a cell list that is rebuilt on the device at each step.
//!
//! The box is cut into cells as wide as the force reaches, so an atom feels only those in the 27 cells
//! around it. A count, a scan and a sort list the atoms of each cell.

#![forbid(unsafe_code)]
#![allow(clippy::needless_range_loop)]

use offload::prelude::*;
use offload::random::Stream;

const ATOMS_ALONG: usize = 8;
const ATOMS: usize = ATOMS_ALONG.pow(3);
const CELLS_ALONG: usize = 4;
const CUTOFF: f64 = 2.5;
const SIDE: f64 = CELLS_ALONG as f64 * CUTOFF;
const TIME_STEP: f64 = 0.004;

#[derive(Clone, Copy, Default, Offload)]
struct Force {
    x: f64,
    y: f64,
    z: f64,
}

/// The force of `b` on `a`, and their energy, if they are near enough. Both go to zero at the cutoff.
#[offload]
fn pair(a: [f64; 3], b: [f64; 3]) -> Option<(Force, f64)> {
    let lennard_jones = |r: f64| {
        let sixth = (r * r).recip().powi(3);
        (4.0 * sixth * (sixth - 1.0), 24.0 * sixth * (2.0 * sixth - 1.0) / r)
    };
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let apart = a[axis] - b[axis];
        apart - SIDE * (apart / SIDE).round()
    });
    let r = (x * x + y * y + z * z).sqrt();
    (r < CUTOFF).then(|| {
        let ((energy, push), (last_energy, last_push)) = (lennard_jones(r), lennard_jones(CUTOFF));
        let scale = (push - last_push) / r;
        let force = Force { x: scale * x, y: scale * y, z: scale * z };
        (force, energy - last_energy + (r - CUTOFF) * last_push)
    })
}

/// The cell that is `step` cells on from a position's, by one more than that along each axis.
#[offload]
fn cell_near(position: [f64; 3], step: [usize; 3]) -> usize {
    let along = |axis: usize| (position[axis] / CUTOFF) as usize + step[axis] + CELLS_ALONG - 1;
    (0..3).fold(0, |cell, axis| cell * CELLS_ALONG + along(axis) % CELLS_ALONG)
}

/// The atoms of cell `c` are `atoms[start[c]..start[c + 1]]`.
struct CellList {
    start: Array<u32>,
    atoms: Array<u32>,
}

#[offload]
impl CellList {
    fn new(position: &Array<[f64; 3]>) -> CellList {
        let mut cell = Array::<u32>::zeros(ATOMS);
        let mut start = Array::<u32>::zeros(CELLS_ALONG.pow(3) + 1);
        #[offload(map(from: cell), reduction(+: start))]
        for i in 0..ATOMS {
            let own = cell_near(position[i], [1; 3]);
            cell[i] = own as u32;
            start[own + 1] += 1;
        }
        let mut total = 0;
        #[offload(scan(+: total))]
        for count in start.iter_mut() {
            total += *count;
            *count = total;
        }
        CellList { start, atoms: cell.argsort() }
    }
}

struct Fluid {
    position: Array<[f64; 3]>,
    velocity: Array<[f64; 3]>,
    force: Array<Force>,
}

#[offload]
impl Fluid {
    /// A cubic lattice, with random velocities.
    fn new() -> Fluid {
        let (mut position, mut velocity) = (Array::zeros(ATOMS), Array::zeros(ATOMS));
        #[offload(map(from: position, velocity))]
        for i in 0..ATOMS {
            let site = [i, i / ATOMS_ALONG, i / ATOMS_ALONG / ATOMS_ALONG];
            position[i] = site.map(|k| (k % ATOMS_ALONG) as f64 * SIDE / ATOMS_ALONG as f64);
            let mut random = Stream::new(7, i as u64);
            velocity[i] = [(); 3].map(|()| random.normal::<f64>());
        }
        Fluid { position, velocity, force: Array::zeros(ATOMS) }
    }

    /// Finds the forces, with each pair taken once, and returns the potential energy.
    fn find_forces(&mut self) -> f64 {
        let CellList { start, atoms } = CellList::new(&self.position);
        let (position, mut force, mut energy) = (&self.position, Array::<Force>::zeros(ATOMS), 0.0);
        #[offload(collapse(2), reduction(+: force, energy))]
        for &i in atoms.iter() {
            for near in 0..27 {
                let i = i as usize;
                let cell = cell_near(position[i], [near / 9, near / 3 % 3, near % 3]);
                for k in start[cell]..start[cell + 1] {
                    let j = atoms[k as usize] as usize;
                    if j <= i {
                        continue;
                    }
                    let Some((f, potential)) = pair(position[i], position[j]) else { continue };
                    force[i].x += f.x;
                    force[i].y += f.y;
                    force[i].z += f.z;
                    force[j].x -= f.x;
                    force[j].y -= f.y;
                    force[j].z -= f.z;
                    energy += potential;
                }
            }
        }
        self.force = force;
        energy
    }

    /// Gives the atoms half a step's push, moves them for `time`, and returns their kinetic energy.
    fn kick_and_drift(&mut self, time: f64) -> f64 {
        let mut energy = 0.0;
        #[offload(map(tofrom: self.position, self.velocity), reduction(+: energy))]
        for i in 0..ATOMS {
            let Force { x, y, z } = self.force[i];
            for (axis, force) in [x, y, z].into_iter().enumerate() {
                let velocity = self.velocity[i][axis] + 0.5 * TIME_STEP * force;
                self.position[i][axis] =
                    (self.position[i][axis] + time * velocity).rem_euclid(SIDE);
                self.velocity[i][axis] = velocity;
                energy += 0.5 * velocity * velocity;
            }
        }
        energy
    }

    /// One step of velocity Verlet. Returns the potential and the kinetic energy after it.
    fn step(&mut self) -> (f64, f64) {
        self.kick_and_drift(TIME_STEP);
        (self.find_forces(), self.kick_and_drift(0.0))
    }
}

fn assert_equals_all_pairs(fluid: &Fluid) {
    let position = fluid.position.as_slice();
    for (i, force) in fluid.force.iter().enumerate() {
        let others = (0..ATOMS).filter(|&j| j != i).filter_map(|j| pair(position[i], position[j]));
        let left = others
            .fold([force.x, force.y, force.z], |[x, y, z], (f, _)| [x - f.x, y - f.y, z - f.z]);
        assert!(left.iter().all(|part| part.abs() < 1e-9), "atom {i} is off by {left:?}");
    }
}

pub fn main() {
    let (mut fluid, device) = (Fluid::new(), Device::current());
    fluid.find_forces();
    let (first, copies) = (fluid.step(), device.stats().copies);
    let last = (0..20).fold(first, |_, _| fluid.step());
    assert_eq!(device.stats().copies, copies, "the time loop copies nothing");

    let (traded, drift) = (last.1 - first.1, (last.0 + last.1) - (first.0 + first.1));
    assert!(drift.abs() < 1e-2 * traded.abs(), "{drift} is lost while {traded} changes form");
    assert_equals_all_pairs(&fluid);
    println!(
        "{ATOMS} atoms on {device}: kinetic energy changed by {traded:.2}, the total by {drift:.4}"
    );
}
