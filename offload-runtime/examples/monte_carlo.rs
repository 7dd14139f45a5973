//! A Monte Carlo simulation whose result has the same bits on every device and thread count.
//!
//! Particles scatter their way through an absorbing slab. Three things make the run reproducible:
//! each particle's random numbers depend on its index alone, the functions come from
//! `offload::math`, and the `reproducible` clause fixes the order of the sums.

#![forbid(unsafe_code)]

use offload::math;
use offload::prelude::*;

/// In mean free paths.
const THICKNESS: f64 = 2.0;
/// The share of a particle's weight that survives a collision.
const ALBEDO: f64 = 0.9;
const LAYERS: usize = 8;

/// A linear congruential generator whose output is scrambled.
#[derive(Offload)]
struct Random(u64);

#[offload]
impl Random {
    fn for_particle(index: u64) -> Random {
        Random(Random(index).bits())
    }

    fn bits(&mut self) -> u64 {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        self.0 = self.0.wrapping_mul(ODD).wrapping_add(ODD);
        let mixed = (self.0 ^ (self.0 >> 32)).wrapping_mul(ODD);
        mixed ^ (mixed >> 29)
    }

    /// Uniform in (0, 1].
    fn unit(&mut self) -> f64 {
        ((self.bits() >> 11) + 1) as f64 / (1u64 << 53) as f64
    }
}

/// Where the particles' weight went, as shares of the whole.
pub struct Outcome {
    pub reflected: f64,
    pub transmitted: f64,
    pub absorbed: Vec<f64>,
}

impl Outcome {
    pub fn bits(&self) -> Vec<u64> {
        [self.reflected, self.transmitted]
            .iter()
            .chain(&self.absorbed)
            .map(|x| x.to_bits())
            .collect()
    }
}

#[offload]
pub fn simulate(particles: u64) -> Outcome {
    let (mut reflected, mut transmitted) = (0.0, 0.0);
    let mut absorbed = Tally::<f64>::zeros(LAYERS);
    #[offload(reproducible, reduction(+: reflected, transmitted), map(tofrom: absorbed))]
    for particle in 0..particles {
        let mut random = Random::for_particle(particle);
        let mut weight = 1.0 / particles as f64;
        let mut depth = -math::ln(random.unit());
        while (0.0..THICKNESS).contains(&depth) {
            absorbed.add((depth / THICKNESS * LAYERS as f64) as usize, weight * (1.0 - ALBEDO));
            weight *= ALBEDO;
            let cosine = 2.0 * random.unit() - 1.0;
            depth -= cosine * math::ln(random.unit());
        }
        if depth < 0.0 {
            reflected += weight;
        } else {
            transmitted += weight;
        }
    }
    Outcome { reflected, transmitted, absorbed: absorbed.to_vec() }
}

pub fn main() {
    let outcome = simulate(200_000);
    let (reflected, transmitted) = (outcome.reflected, outcome.transmitted);
    let absorbed: f64 = outcome.absorbed.iter().sum();
    println!("on {}", Device::current());
    for (name, share) in
        [("reflected", reflected), ("transmitted", transmitted), ("absorbed", absorbed)]
    {
        println!("{name:>12} {share:.6}  {:#018x}", share.to_bits());
    }
    assert!((reflected + transmitted + absorbed - 1.0).abs() < 1e-12, "weight is conserved");
    // The transport equation for this slab gives 0.3616 and 0.3565.
    assert!((reflected - 0.3616).abs() < 0.004 && (transmitted - 0.3565).abs() < 0.004);
}
