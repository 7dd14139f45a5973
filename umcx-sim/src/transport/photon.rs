//! The life of one photon. What is recorded of it is in [`scoring`].

mod scoring;

use offload::prelude::*;

use super::account::Account;
use super::complex::Complex;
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
    number: u32,
    /// Its source's index.
    lamp: u32,
    account: Account,
    random: Random,
    place: Place,
    direction: Vec3,
    label: u32,
    medium: Optics,
    /// The distance to the next scattering, if the medium stays the same.
    flight: f32,
    /// The path in this voxel, which `weight` and `time` do not yet account for.
    path: f32,
    /// The path before this voxel, in a replay.
    travelled: f32,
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
    let keeps = &scene.keeps;
    let is_rerun = M::EXTRAS && keeps.replay;
    if is_rerun && !scene.reruns[index as usize].is_wanted {
        return (0.0, 0.0);
    }
    let Some(mut photon) = Photon::launch::<M>(scene, index) else {
        ledger.missed.add(0, 1);
        return (0.0, 0.0);
    };
    let launched = photon.weight;
    if launched <= 0.0 {
        return (0.0, 0.0);
    }
    if is_rerun {
        photon.account = scene.reruns[index as usize].account(photon.account);
    }
    photon.account.open::<M>(launched, scene, ledger);
    if keeps.detections {
        record.fill(0.0);
    }

    photon.leave_trace::<M>(scene, ledger);
    let fate = photon.travel::<M>(scene, ledger, record);
    photon.hops += 1;
    photon.leave_trace::<M>(scene, ledger);

    if is_rerun
        && scene.reruns[index as usize].strayed(photon.travelled, matches!(fate, Fate::Escaped(_)))
    {
        ledger.strays.add(0, 1);
    }
    match fate {
        Fate::Escaped(normal) => {
            photon.record_escape::<M>(index, launched, normal, scene, ledger, record)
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
    fn launch<M: Maths>(scene: &Scene, index: u64) -> Option<Photon> {
        let (mut random, mut draws) = (Random::new(scene.stream::<M>(index)), 0);
        let (lamp, mut ray, entry) = loop {
            let mut lamp = 0;
            if scene.has.several_sources {
                let lamps = scene.lamps.len();
                lamp = ((random.uniform() * lamps as f32) as usize).min(lamps - 1);
            }
            let ray = scene.lamps[lamp].emit::<M>(&scene.has, &scene.numbers, &mut random);
            let may_be_outside = scene.has.outside_sources;
            if let Some(entry) =
                scene.voxels.first_tissue(ray.origin, ray.direction, may_be_outside)
            {
                break (lamp, ray, entry);
            }
            draws += 1;
            if draws == MAX_DRAWS {
                return None;
            }
        };
        let label = scene.first_or_second::<M>(entry.place.voxel, entry.label, &random, 0);
        let medium = scene.medium::<M>(entry.place.voxel, label);
        if scene.has.specular
            && let Some(normal) = entry.face
        {
            let air = scene.media[BACKGROUND as usize].index;
            let (reflected, refracted) = fresnel(ray.direction, normal, air, medium.index);
            (ray.weight, ray.direction) = (ray.weight * (1.0 - reflected), refracted);
        }
        let map = if scene.keeps.separate_maps { lamp as u32 } else { 0 };
        Some(Photon {
            number: index as u32,
            lamp: lamp as u32,
            account: Account {
                map,
                first_cell: map.wrapping_mul(scene.clock.cells_per_map),
                first_share: scene.lamps[lamp].first_share + ray.pixel * scene.patterns,
                credit: Complex::real(0.0),
            },
            flight: random.exponential::<M>() * medium.free_path,
            random,
            place: entry.place,
            direction: ray.direction,
            label,
            medium,
            path: 0.0,
            travelled: 0.0,
            weight: ray.weight,
            time: if M::EXTRAS && scene.keeps.time_from_entry { 0.0 } else { entry.distance },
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
            if let Some(fate) = self.cross::<M>(normal, scene, record) {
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
                self.scatter::<M>(scene, ledger);
                continue;
            }
            self.deposit::<M>(scene, ledger);
            if scene.has.roulette && !self.survives_roulette(scene.min_weight) {
                return None;
            }
            let ascending = self.direction.ascends(normal);
            let next = scene.voxels.beyond(self.place.voxel, normal, ascending, 1);
            if !self.blends_into::<M>(next, scene) {
                return Some(normal);
            }
            self.place.pass(normal, ascending, next);
        }
    }

    /// Whether nothing can happen to it on entering a voxel, whose medium it then takes on.
    #[inline(always)]
    fn blends_into<M: Maths>(&mut self, voxel: u32, scene: &Scene) -> bool {
        let has = &scene.has;
        if !(M::EXTRAS && has.voxel_media) {
            return self.label_met::<M>(voxel, scene) == self.label;
        }
        if has.voxel_labels && scene.voxels.label(voxel) != self.label {
            return false;
        }
        match scene.voxel_media.at(voxel, self.medium, has.voxel_g_or_n) {
            Some(medium) if !has.reflection || medium.index == self.medium.index => {
                // Rescaling by the same free path would round.
                if medium.free_path != self.medium.free_path {
                    self.flight = self.flight_in(medium);
                }
                self.medium = medium;
                true
            }
            _ => false,
        }
    }

    #[inline(always)]
    fn label_met<M: Maths>(&self, voxel: u32, scene: &Scene) -> u32 {
        scene.label::<M>(voxel, &self.random, self.hops)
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
    fn scatter<M: Maths>(&mut self, scene: &Scene, ledger: &Ledger) {
        let (sin, cos) = polar(match M::EXTRAS && scene.has.phase_table {
            true => scene.phase_table.interpolate(&scene.numbers, &mut self.random),
            false => self.medium.deflection(&mut self.random),
        });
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
        if M::EXTRAS && scene.keeps.per_scattering {
            let amount = if scene.keeps.momentum { 1.0 - cos } else { 1.0 };
            self.tally::<M>(self.account.credit.times(amount), scene, ledger);
        }
        self.leave_trace::<M>(scene, ledger);
    }

    /// Accounts for the path through the voxel that it is leaving.
    #[inline(always)]
    fn deposit<M: Maths>(&mut self, scene: &Scene, ledger: &Ledger) {
        let (left, mean) = self.medium.attenuation::<M>(self.path);
        let mut score = self.score_per_length::<M>(mean, scene).times(self.path);
        if M::EXTRAS && scene.keeps.losses {
            score = score.times(self.medium.absorption);
        }
        self.time = self.now();
        if !(M::EXTRAS && scene.keeps.per_scattering) {
            self.tally::<M>(score, scene, ledger);
        }
        self.weight *= left;
        self.leg.path += self.path;
        self.travelled += self.path;
        self.path = 0.0;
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
    fn cross<M: Maths>(&mut self, normal: Axis, scene: &Scene, record: &mut [f32]) -> Option<Fate> {
        let (voxels, ascending) = (&scene.voxels, self.direction.ascends(normal));
        let mut next = voxels.beyond(self.place.voxel, normal, ascending, 1);
        let mut label = self.label_met::<M>(next, scene);
        let mut boundary = Boundary::Default;
        if scene.has.boundary_flags && label == voxels.outside {
            boundary = if ascending { scene.upper_faces } else { scene.lower_faces }.along(normal);
        }
        if matches!(boundary, Boundary::Cyclic) {
            next = voxels.beyond(next, normal, !ascending, voxels.dims.along(normal));
            label = self.label_met::<M>(next, scene);
            self.bounces += 1;
        }
        let medium = scene.medium::<M>(next, label);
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
            if M::EXTRAS && scene.has.mixtures {
                // It enters its own voxel anew.
                let label = scene.label::<M>(self.place.voxel, &self.random, !self.hops);
                self.enter(label, scene.media[label as usize], scene, record);
            }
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
        if scene.keeps.detections {
            scene.detectors.layout.add_leg(record, self.label, self.leg);
            self.leg = Leg { scatterings: 0.0, path: 0.0, momentum: 0.0 };
        }
        self.flight = self.flight_in(medium);
        (self.label, self.medium) = (label, medium);
    }

    /// The optical depth that is left carries over into another medium.
    #[inline]
    fn flight_in(&self, medium: Optics) -> f32 {
        self.flight / self.medium.free_path * medium.free_path
    }
}
