//! Which sums a photon adds to.
//!
//! The tally's fastest index is the real or imaginary part. Then come the pattern, the voxel, the
//! gate, and last the source or detector that is kept apart.

use offload::prelude::*;

use super::complex::Complex;
use super::ledger::Ledger;
use super::maths::Maths;
use super::scene::Scene;

#[derive(Clone, Copy, Offload)]
pub struct Account {
    /// Which source, or detector, of those that are kept apart.
    pub map: u32,
    /// Where that map starts, in voxels. In a Jacobian, it is where the photon's gate starts.
    pub first_cell: u32,
    /// Where in the scene's numbers each pattern's share of the weight is.
    pub first_share: u32,
    /// What a length of path, or a scattering, adds to a Jacobian.
    pub credit: Complex,
}

#[offload]
impl Account {
    /// Notes the weight that entered the tissue, for each map that it will light.
    #[inline]
    pub fn open<M: Maths>(&self, weight: f32, scene: &Scene, ledger: &Ledger) {
        if M::EXTRAS && scene.keeps.shared_patterns {
            for pattern in 0..scene.patterns {
                let share = scene.numbers[(self.first_share + pattern) as usize];
                ledger.launches.add((self.map * scene.patterns + pattern) as usize, weight * share);
            }
        } else if M::EXTRAS && scene.keeps.separate_maps && !scene.keeps.jacobian {
            ledger.launches.add(self.map as usize, weight);
        }
    }

    /// Adds to a cell of a map. `dice` are bits that differ between photons.
    #[inline(always)]
    pub fn add<M: Maths>(
        &self,
        cell: u32,
        value: Complex,
        dice: u32,
        scene: &Scene,
        ledger: &Ledger,
    ) {
        let keeps = &scene.keeps;
        let cell = if M::EXTRAS && keeps.separate_maps { self.first_cell + cell } else { cell };
        let add_real = |cell: u32, value: f32| match M::EXTRAS && keeps.buffer {
            true => ledger.add_through_buffer(cell as usize, value, dice),
            false => ledger.volume.add(cell as usize, value),
        };
        let add = |cell: u32, value: Complex| {
            if M::EXTRAS && keeps.complex {
                add_real(2 * cell, value.re);
                add_real(2 * cell + 1, value.im);
            } else {
                add_real(cell, value.re);
            }
        };
        if M::EXTRAS && keeps.shared_patterns {
            for pattern in 0..scene.patterns {
                let share = scene.numbers[(self.first_share + pattern) as usize];
                if share != 0.0 {
                    add(cell * scene.patterns + pattern, value.times(share));
                }
            }
        } else {
            add(cell, value);
        }
    }
}
