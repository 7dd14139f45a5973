//! All that photons read, in the units and layout that suit them.

use std::f64::consts::TAU;

use offload::prelude::*;

use super::detectors::Detectors;
use super::lamp::Lamp;
use super::maths::Maths;
use super::mixtures::Mixtures;
use super::optics::Optics;
use super::random::{Random, scramble};
use super::replay::Rerun;
use super::switches::{Physics, Records};
use super::table::Table;
use super::vector::{Axis, Vec3};
use super::voxel_media::VoxelMedia;
use super::voxels::Voxels;
use crate::config::footprint::{spare_gates, with_shell};
use crate::config::{Boundary, Config};
use crate::results::Columns;

/// In mm/s.
pub const LIGHT_SPEED: f64 = 2.997_924_58e11;

#[derive(Offload)]
pub struct Scene {
    pub has: Physics,
    pub keeps: Records,
    pub voxels: Voxels,
    /// By label, the shell's included.
    pub media: Array<Optics>,
    pub voxel_media: VoxelMedia,
    pub mixtures: Mixtures,
    /// The cosine of a deflection.
    pub phase_table: Table,
    pub lamps: Array<Lamp>,
    /// The contents of all images and tables.
    pub numbers: Array<f32>,
    pub patterns: u32,
    pub lower_faces: Vec3<Boundary>,
    pub upper_faces: Vec3<Boundary>,
    /// The normal of a two-dimensional grid.
    pub flat_axis: Axis,
    pub clock: Clock,
    pub detectors: Detectors,
    pub min_weight: f32,
    /// A photon turned back more often than this between two scatterings is trapped.
    pub max_bounces: u32,
    random_key: u64,
    /// The photons of a replay.
    pub reruns: Array<Rerun>,
}

/// The time gates. Time is counted in the voxels that light would cross in a vacuum.
#[derive(Offload)]
pub struct Clock {
    start: f32,
    pub end: f32,
    gates_per_time: f32,
    last_gate: u32,
    cells_per_gate: u32,
    /// The further copies of the first gate, which come before it.
    spares: u32,
    pub cells_per_map: u32,
    /// How fast modulated light falls behind in phase.
    pub radians_per_time: f32,
}

#[offload]
impl Clock {
    #[offload(host)]
    fn new(config: &Config) -> Clock {
        let (gates, rate) = (config.gates, LIGHT_SPEED / f64::from(config.grid.voxel_size));
        let (voxels, spares) =
            (with_shell(config.grid.dims), spare_gates(config.grid.dims, gates.count()));
        // Rounding must not end a replayed photon that is known to arrive in time.
        let slack = if config.is_jacobian() { 1.01 } else { 1.0 };
        Clock {
            start: (gates.start * rate) as f32,
            end: (gates.end * rate * slack) as f32,
            gates_per_time: (gates.step * rate).recip() as f32,
            last_gate: gates.count() as u32 - 1,
            cells_per_gate: voxels as u32,
            spares: spares as u32,
            cells_per_map: (voxels * (gates.count() + spares)) as u32,
            radians_per_time: (TAU * config.frequency / rate) as f32,
        }
    }

    /// The cell of the volume for a voxel at a time, once the first gate is open. `dice` picks
    /// one of that gate's copies.
    #[inline]
    pub fn cell(&self, voxel: u32, time: f32, dice: u32) -> Option<u32> {
        let gate = (((time - self.start) * self.gates_per_time) as u32).min(self.last_gate);
        if time >= self.start { Some(self.first_cell(gate, dice) + voxel) } else { None }
    }

    #[inline]
    pub fn first_cell(&self, gate: u32, dice: u32) -> u32 {
        let copy = if gate == 0 { dice & self.spares } else { gate + self.spares };
        copy * self.cells_per_gate
    }
}

#[offload]
impl Scene {
    /// All but the photons of a replay.
    #[offload(host)]
    pub fn new(config: &Config) -> Scene {
        let Config { grid, media, boundaries: faces, .. } = config;
        let mut numbers = Vec::new();
        let lamps: Vec<_> = config.shining().iter().map(|s| Lamp::new(s, &mut numbers)).collect();
        let has = Physics::new(config, &lamps);
        let cosines = [&[-1.0], config.phase_function.as_deref().unwrap_or(&[]), &[1.0]].concat();
        let flat_axis = grid.dims.iter().position(|&side| side == 1).unwrap_or(0);
        let optics = media.iter().chain(&media[..1]).map(|m| Optics::new(m, grid.voxel_size));
        Scene {
            keeps: Records::new(config),
            voxels: Voxels::new(grid, media.len()),
            media: optics.collect(),
            voxel_media: VoxelMedia::new(config, has.voxel_g_or_n),
            mixtures: Mixtures::new(config),
            has,
            phase_table: Table::new(&cosines, &mut numbers),
            lamps: lamps.into(),
            numbers: numbers.into(),
            patterns: config.maps().patterns as u32,
            lower_faces: Vec3::new(faces[0], faces[1], faces[2]),
            upper_faces: Vec3::new(faces[3], faces[4], faces[5]),
            flat_axis: [Axis::X, Axis::Y, Axis::Z][flat_axis],
            clock: Clock::new(config),
            detectors: Detectors::new(config, Columns::of(config)),
            min_weight: config.min_energy,
            max_bounces: 1000 + 4 * grid.dims.iter().sum::<usize>() as u32,
            random_key: scramble(config.seed),
            reruns: Array::default(),
        }
    }

    /// The random stream of photon number `index`.
    #[inline]
    pub fn stream<M: Maths>(&self, index: u64) -> u64 {
        match M::EXTRAS && self.keeps.replay {
            true => self.reruns[index as usize].stream,
            false => Random::stream(self.random_key, index),
        }
    }

    /// The label that a photon meets in a voxel, after so many hops.
    #[inline(always)]
    pub fn label<M: Maths>(&self, voxel: u32, random: &Random, hops: u32) -> u32 {
        self.first_or_second::<M>(voxel, self.voxels.label(voxel), random, hops)
    }

    /// The same, where the voxel's `first` label has been read already.
    #[inline]
    pub fn first_or_second<M: Maths>(
        &self,
        voxel: u32,
        first: u32,
        random: &Random,
        hops: u32,
    ) -> u32 {
        match M::EXTRAS && self.has.mixtures {
            true => self.mixtures.label(voxel, first, random, hops),
            false => first,
        }
    }

    /// The medium of a voxel that has this label.
    #[inline]
    pub fn medium<M: Maths>(&self, voxel: u32, label: u32) -> Optics {
        let by_label = self.media[label as usize];
        match M::EXTRAS && self.has.voxel_media {
            true => self.voxel_media.at(voxel, by_label, self.has.voxel_g_or_n).unwrap_or(by_label),
            false => by_label,
        }
    }
}
