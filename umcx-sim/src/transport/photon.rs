//! The life of one photon.

use offload::prelude::*;

use super::detectors::Leg;
use super::ledger::Ledger;
use super::maths::Maths;
use super::optics::{Optics, fresnel, polar};
use super::random::Random;
use super::scene::Scene;
use super::vector::{Axis, Vec3};
use super::voxels::{BACKGROUND, Place};
use crate::config::Boundary;

/// Rays drawn for one photon before it counts as a miss.
const MAX_DRAWS: u32 = 1000;
/// Beyond this many hops, `f32` can no longer add one to a photon's time or path.
const MAX_HOPS: u32 = 1 << 24;
/// One photon in this many survives roulette.
const ROULETTE_ODDS: f32 = 10.0;

#[derive(Offload)]
struct Photon {
    random: Random,
    place: Place,
    direction: Vec3,
    label: u32,
    medium: Optics,
    /// The distance to the next scattering, if the medium stays the same.
    flight: f32,
    /// The path in this voxel, which `weight` and `time` do not yet account for.
    path: f32,
    weight: f32,
    time: f32,
    /// The weight that roulette has added.
    winnings: f32,
    leg: Leg,
    hops: u32,
    /// Times that it was turned back since it last scattered.
    bounces: u32,
}

/// How a photon ends.
#[derive(Offload)]
enum Fate {
    /// Through a face with this normal.
    Escaped(Axis),
    /// By the clock or by roulette.
    Expired,
    Abandoned,
}

/// Follows photon number `index` to its end. Returns its weight on entering tissue, and how much of
/// that was not absorbed. `record` is scratch for what a detector would keep.
#[offload]
#[inline(always)]
pub fn follow<M: Maths>(
    index: u64,
    scene: &Scene,
    ledger: &Ledger,
    record: &mut [f32],
) -> (f32, f32) {
    let Some(mut photon) = Photon::launch::<M>(scene, Random::new(scene.random_key, index)) else {
        ledger.missed.add(0, 1);
        return (0.0, 0.0);
    };
    let launched = photon.weight;
    if launched <= 0.0 {
        return (0.0, 0.0);
    }
    if scene.has.detectors {
        record.fill(0.0);
    }

    match photon.travel::<M>(scene, ledger, record) {
        Fate::Escaped(normal) => {
            if scene.has.reflectance && photon.label == BACKGROUND {
                photon.tally(photon.weight, scene, ledger);
            }
            if scene.has.detectors
                && let Some(detector) = photon.detector(normal, scene)
            {
                let at = scene.voxels.position(photon.place);
                scene.detectors.layout.set_exit(record, detector, at, photon.direction, launched);
                ledger.catch.push(index, record);
            }
        }
        Fate::Expired => {}
        Fate::Abandoned => ledger.abandoned.add(0, 1),
    }
    (launched, photon.weight - photon.winnings)
}

#[offload]
impl Photon {
    /// Draws rays until one meets tissue.
    #[inline]
    fn launch<M: Maths>(scene: &Scene, mut random: Random) -> Option<Photon> {
        let mut draws = 0;
        let (mut ray, entry) = loop {
            let mut lamp = 0;
            if scene.has.several_sources {
                let lamps = scene.lamps.len();
                lamp = ((random.uniform() * lamps as f32) as usize).min(lamps - 1);
            }
            let ray = scene.lamps[lamp].emit::<M>(&scene.has, &scene.pixels, &mut random);
            let may_be_outside = scene.has.outside_sources;
            if let Some(entry) =
                scene.voxels.first_tissue(ray.origin, ray.direction, may_be_outside)
            {
                break (ray, entry);
            }
            draws += 1;
            if draws == MAX_DRAWS {
                return None;
            }
        };
        let medium = scene.media[entry.label as usize];
        if scene.has.specular
            && let Some(normal) = entry.face
        {
            let air = scene.media[BACKGROUND as usize].index;
            let (reflected, refracted) = fresnel(ray.direction, normal, air, medium.index);
            (ray.weight, ray.direction) = (ray.weight * (1.0 - reflected), refracted);
        }
        Some(Photon {
            flight: random.exponential::<M>() * medium.free_path,
            random,
            place: entry.place,
            direction: ray.direction,
            label: entry.label,
            medium,
            path: 0.0,
            weight: ray.weight,
            time: entry.distance,
            winnings: 0.0,
            leg: Leg { scatterings: 0.0, path: 0.0, momentum: 0.0 },
            hops: 0,
            bounces: 0,
        })
    }

    #[inline(always)]
    fn travel<M: Maths>(&mut self, scene: &Scene, ledger: &Ledger, record: &mut [f32]) -> Fate {
        loop {
            let Some(normal) = self.wander::<M>(scene, ledger) else {
                return if self.hops == MAX_HOPS { Fate::Abandoned } else { Fate::Expired };
            };
            if let Some(fate) = self.cross(normal, scene, record) {
                return fate;
            }
        }
    }

    /// Goes on through one medium, to a face with another behind it, unless it ends before that.
    #[inline(always)]
    fn wander<M: Maths>(&mut self, scene: &Scene, ledger: &Ledger) -> Option<Axis> {
        #[offload(refill)]
        loop {
            let (reaches_face, normal) = self.hop();
            if (self.now() >= scene.clock.end) | (self.hops == MAX_HOPS) {
                return None;
            }
            if !reaches_face {
                self.scatter::<M>(scene);
                continue;
            }
            self.deposit::<M>(scene, ledger);
            if scene.has.roulette && !self.survives_roulette(scene.min_weight) {
                return None;
            }
            let ascending = self.direction.ascends(normal);
            let next = scene.voxels.beyond(self.place.voxel, normal, ascending, 1);
            if scene.voxels.label(next) != self.label {
                return Some(normal);
            }
            self.place.pass(normal, ascending, next);
        }
    }

    /// Moves to the next scattering, or to the face ahead if that is nearer. Returns whether it is,
    /// and that face's normal.
    #[inline(always)]
    fn hop(&mut self) -> (bool, Axis) {
        let (distance, normal) = self.place.next_face(self.direction, self.flight);
        let reaches_face = distance < self.flight;
        self.place.offset += self.direction * distance;
        self.flight -= distance;
        self.path += distance;
        self.hops += 1;
        (reaches_face, normal)
    }

    #[inline]
    fn now(&self) -> f32 {
        self.time + self.path * self.medium.index
    }

    #[inline(always)]
    fn scatter<M: Maths>(&mut self, scene: &Scene) {
        let (sin, cos) = polar(self.medium.deflection(&mut self.random));
        self.direction = if scene.has.flat_grid {
            let normal = scene.flat_axis.times(1);
            let any_in_plane = Vec3::new(normal.y, normal.z, normal.x);
            let ahead = self.direction.with(scene.flat_axis, 0.0).unit_or(any_in_plane);
            ahead * cos + normal.cross(ahead) * sin.copysign(self.random.signed())
        } else {
            self.direction.turned((sin, cos), self.random.azimuth::<M>())
        };
        self.flight = self.random.exponential::<M>() * self.medium.free_path;
        self.leg.scatterings += 1.0;
        self.leg.momentum += 1.0 - cos;
        self.bounces = 0;
    }

    /// Accounts for the path through the voxel that it is leaving.
    #[inline(always)]
    fn deposit<M: Maths>(&mut self, scene: &Scene, ledger: &Ledger) {
        let (left, mean) = self.medium.attenuation::<M>(self.path);
        self.time = self.now();
        self.tally(self.weight * mean * self.path, scene, ledger);
        self.weight *= left;
        self.leg.path += self.path;
        self.path = 0.0;
    }

    #[inline(always)]
    fn tally(&self, value: f32, scene: &Scene, ledger: &Ledger) {
        let voxel = self.place.voxel;
        let cell = match scene.has.gates {
            true => scene.clock.cell(voxel, self.time, self.random.peek()),
            false => Some(voxel),
        };
        if scene.has.volume
            && let Some(cell) = cell
        {
            ledger.volume.add(cell as usize, value);
        }
    }

    #[inline]
    fn survives_roulette(&mut self, min_weight: f32) -> bool {
        if self.weight >= min_weight {
            return true;
        }
        let survives = self.random.uniform() * ROULETTE_ODDS < 1.0;
        if survives {
            self.winnings += self.weight * (ROULETTE_ODDS - 1.0);
            self.weight *= ROULETTE_ODDS;
        }
        survives
    }

    /// Goes through the face that it has reached into another medium, or is turned back there.
    #[inline]
    fn cross(&mut self, normal: Axis, scene: &Scene, record: &mut [f32]) -> Option<Fate> {
        let (voxels, ascending) = (&scene.voxels, self.direction.ascends(normal));
        let mut next = voxels.beyond(self.place.voxel, normal, ascending, 1);
        let mut label = voxels.label(next);
        let mut boundary = Boundary::Default;
        if scene.has.boundary_flags && label == voxels.outside {
            boundary = if ascending { scene.upper_faces } else { scene.lower_faces }.along(normal);
        }
        if matches!(boundary, Boundary::Cyclic) {
            next = voxels.beyond(next, normal, !ascending, voxels.dims.along(normal));
            label = voxels.label(next);
            self.bounces += 1;
        }
        let medium = scene.media[label as usize];
        let is_reflected = match boundary {
            Boundary::Mirror => true,
            Boundary::Absorb => false,
            _ => {
                let has_fresnel = scene.has.reflection || matches!(boundary, Boundary::Fresnel);
                has_fresnel
                    && medium.index != self.medium.index
                    && !self.refracts(normal, medium.index)
            }
        };
        if is_reflected {
            self.direction = self.direction.with(normal, -self.direction.along(normal));
            self.bounces += 1;
        } else {
            self.place.pass(normal, ascending, next);
            self.enter(label, medium, scene, record);
        }

        if !scene.voxels.is_tissue(self.label) {
            Some(Fate::Escaped(normal))
        } else if self.bounces > scene.max_bounces {
            Some(Fate::Abandoned)
        } else {
            None
        }
    }

    /// Bends into a medium of another refractive index, unless Fresnel's odds reflect it.
    #[inline]
    fn refracts(&mut self, normal: Axis, index: f32) -> bool {
        let (reflected, refracted) = fresnel(self.direction, normal, self.medium.index, index);
        let passes = self.random.uniform() > reflected;
        if passes {
            self.direction = refracted;
        }
        passes
    }

    #[inline]
    fn enter(&mut self, label: u32, medium: Optics, scene: &Scene, record: &mut [f32]) {
        if scene.has.detectors {
            scene.detectors.layout.add_leg(record, self.label, self.leg);
            self.leg = Leg { scatterings: 0.0, path: 0.0, momentum: 0.0 };
        }
        // The optical depth that is left carries over.
        self.flight = self.flight / self.medium.free_path * medium.free_path;
        (self.label, self.medium) = (label, medium);
    }

    /// The number of the detector that it has escaped into.
    #[inline]
    fn detector(&self, normal: Axis, scene: &Scene) -> Option<u32> {
        let ball = scene.detectors.around(self.place, &scene.voxels);
        if scene.has.detecting_faces && ball.is_none() && self.label == scene.voxels.outside {
            return scene.detectors.on_face(normal, self.direction.ascends(normal));
        }
        ball
    }
}
