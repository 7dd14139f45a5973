//! The moments of a D3Q19 lattice, over data that stays on the device across calls.
//!
//! In C the arrays are pointers to pointers, each level with a section of its own to get wrong.
//! Here they are `Array`s of several dimensions, or nested `Vec`s, and neither needs a section.

#![forbid(unsafe_code)]

use offload::prelude::*;

const Q: usize = 19;

#[rustfmt::skip]
const VELOCITIES: [[f64; 3]; Q] = [
    [0., 0., 0.],
    [1., 0., 0.], [-1., 0., 0.], [0., 1., 0.], [0., -1., 0.], [0., 0., 1.], [0., 0., -1.],
    [1., 1., 0.], [-1., -1., 0.], [1., -1., 0.], [-1., 1., 0.],
    [1., 0., 1.], [-1., 0., -1.], [1., 0., -1.], [-1., 0., 1.],
    [0., 1., 1.], [0., -1., -1.], [0., 1., -1.], [0., -1., 1.],
];

/// The population of one direction in a fluid of density 1 at equilibrium.
fn equilibrium(q: usize, flow: [f64; 3]) -> f64 {
    let dot = |a: [f64; 3], b: [f64; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let (c, along) = (VELOCITIES[q], dot(VELOCITIES[q], flow));
    let weight = [1.0 / 3.0, 1.0 / 18.0, 1.0 / 36.0][dot(c, c) as usize];
    weight * (1.0 + 3.0 * along + 4.5 * along * along - 1.5 * dot(flow, flow))
}

/// Computes each site's density and velocity, and returns the total mass. Nothing may be copied.
#[offload]
fn moments(f: View<f64, 4>, mut rho: ViewMut<f64, 3>, mut u: ViewMut<[f64; 3], 3>) -> f64 {
    let ([nx, ny, nz], mut mass) = (rho.shape(), 0.0);
    #[offload(collapse(3), present(f, rho, u), map(from: rho, u), reduction(+: mass))]
    for x in 0..nx {
        for y in 0..ny {
            for z in 0..nz {
                let (mut density, mut momentum) = (0.0, [0.0; 3]);
                for (q, velocity) in VELOCITIES.iter().enumerate() {
                    density += f[[q, x, y, z]];
                    for axis in 0..3 {
                        momentum[axis] += f[[q, x, y, z]] * velocity[axis];
                    }
                }
                rho[[x, y, z]] = density;
                u[[x, y, z]] = momentum.map(|part| part / density);
                mass += density;
            }
        }
    }
    mass
}

/// The same mass from one `Vec` for each direction.
#[offload]
fn mass_of_nested(f: &[Vec<f64>]) -> f64 {
    let mut mass = 0.0;
    #[offload(reduction(+: mass))]
    for site in 0..f[0].len() {
        mass += f.iter().map(|direction| direction[site]).sum::<f64>();
    }
    mass
}

pub fn main() {
    let ([nx, ny, nz], flow) = ([12, 10, 8], [0.05, -0.02, 0.01]);
    let sites = nx * ny * nz;
    let f = Array::from_fn([Q, nx, ny, nz], |[q, ..]| equilibrium(q, flow));
    let (mut rho, mut u) = (Array::zeros([nx, ny, nz]), Array::zeros([nx, ny, nz]));
    f.update_device();
    let near = |a: f64, b: f64| (a - b).abs() < 1e-9;
    for _ in 0..10 {
        assert!(near(moments(f.view(), rho.view_mut(), u.view_mut()), sites as f64));
    }
    assert!(rho.iter().all(|&density| near(density, 1.0)));
    assert!(u.iter().all(|site| (0..3).all(|axis| near(site[axis], flow[axis]))));
    let nested: Vec<_> = f.chunks(sites).map(<[f64]>::to_vec).collect();
    assert!(near(mass_of_nested(&nested), sites as f64));
    println!("{sites} sites on {} flow at {:.3?}", Device::current(), u[[0, 0, 0]]);
}
