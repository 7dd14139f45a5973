//! What is recorded of a photon. Nothing here changes it.

use offload::prelude::*;

use super::Photon;
use crate::Waypoint;
use crate::transport::complex::Complex;
use crate::transport::ledger::Ledger;
use crate::transport::maths::Maths;
use crate::transport::scene::Scene;
use crate::transport::vector::{Axis, Vec3};
use crate::transport::voxels::BACKGROUND;

#[offload]
impl Photon {
    /// What each length of its path in this voxel adds to the volume. `mean` is the mean share of
    /// its weight that is left along that path.
    #[inline(always)]
    pub(super) fn score_per_length<M: Maths>(&self, mean: f32, scene: &Scene) -> Complex {
        let keeps = &scene.keeps;
        if M::EXTRAS && keeps.jacobian {
            self.account.credit
        } else if M::EXTRAS && keeps.complex {
            let lag = scene.clock.radians_per_time * self.medium.index;
            let depth = Complex { re: self.medium.absorption, im: lag }.times(self.path);
            self.amplitude::<M>(scene) * depth.mean_decay::<M>()
        } else if M::EXTRAS && keeps.length {
            Complex::real(self.weight)
        } else {
            Complex::real(self.weight * mean)
        }
    }

    /// Its weight on entering this voxel, with the phase of modulated light.
    #[inline(always)]
    fn amplitude<M: Maths>(&self, scene: &Scene) -> Complex {
        match M::EXTRAS && scene.keeps.complex {
            true => {
                Complex::lagging::<M>(scene.clock.radians_per_time * self.time).times(self.weight)
            }
            false => Complex::real(self.weight),
        }
    }

    #[inline(always)]
    pub(super) fn tally<M: Maths>(&self, value: Complex, scene: &Scene, ledger: &Ledger) {
        let (voxel, dice) = (self.place.voxel, self.random.peek());
        let cell = match scene.keeps.gates {
            true => scene.clock.cell(voxel, self.time, dice),
            false => Some(voxel),
        };
        if scene.keeps.volume
            && let Some(cell) = cell
        {
            self.account.add::<M>(cell, value, dice, scene, ledger);
        }
    }

    /// Adds where it is to its trajectory.
    #[inline(always)]
    pub(super) fn leave_trace<M: Maths>(&self, scene: &Scene, ledger: &Ledger) {
        if M::EXTRAS && scene.keeps.trajectories {
            let Vec3 { x, y, z } = scene.voxels.position(self.place);
            ledger.waypoints.push(Waypoint {
                photon: self.number,
                position: [x, y, z],
                weight: self.weight * self.medium.attenuation::<M>(self.path).0,
                source: if scene.has.several_sources { self.lamp + 1 } else { 0 },
                hops: self.hops,
            });
        }
    }

    /// Photon number `index`, of weight `launched` at first, has left through a face.
    #[inline(always)]
    pub(super) fn record_escape<M: Maths>(
        &self,
        index: u64,
        launched: f32,
        normal: Axis,
        scene: &Scene,
        ledger: &Ledger,
        record: &mut [f32],
    ) {
        let keeps = &scene.keeps;
        if keeps.reflectance && self.label == BACKGROUND {
            self.tally::<M>(self.amplitude::<M>(scene), scene, ledger);
        }
        if keeps.detections
            && let Some(detector) = self.detector(normal, scene)
        {
            let ends = match keeps.source_numbers {
                true => scene.detectors.pair(detector, self.lamp + 1),
                false => detector,
            };
            let at = scene.voxels.position(self.place);
            scene.detectors.layout.set_exit(record, ends, at, self.direction, launched);
            ledger.catch.push(index, record);
        }
        if M::EXTRAS && keeps.arrivals {
            ledger.arrivals[2 * index as usize].store(self.weight / launched);
            ledger.arrivals[2 * index as usize + 1].store(self.time);
        }
    }

    /// The number of the detector that it has escaped into.
    #[inline]
    fn detector(&self, normal: Axis, scene: &Scene) -> Option<u32> {
        let ball = scene.detectors.around(self.place, &scene.voxels);
        if scene.keeps.detecting_faces && ball.is_none() && self.label == scene.voxels.outside {
            return scene.detectors.on_face(normal, self.direction.ascends(normal));
        }
        ball
    }
}
