//! What a run needs. A kernel is compiled for each set of switches, without the rest.
//!
//! The rarer ones are tested as `M::EXTRAS && switch`.

use offload::prelude::*;

use super::lamp::{Aim, Lamp, Shading, Spot};
use super::vector::Vec3;
use crate::config::{Boundary, Config, Medium, Quantity};

/// The physics that shapes a photon's path.
#[derive(Offload)]
pub struct Physics {
    pub reflection: bool,
    pub specular: bool,
    pub boundary_flags: bool,
    pub roulette: bool,
    pub flat_grid: bool,
    pub several_sources: bool,
    pub wide_sources: bool,
    pub shaded_sources: bool,
    pub aimed_sources: bool,
    pub outside_sources: bool,
    pub voxel_media: bool,
    pub voxel_g_or_n: bool,
    /// Beside those media, there are labels above 1.
    pub voxel_labels: bool,
    pub mixtures: bool,
    pub phase_table: bool,
    pub angle_table: bool,
}

/// What is recorded of a photon, and so never changes its path.
#[derive(Default, Offload)]
pub struct Records {
    pub volume: bool,
    pub gates: bool,
    pub reflectance: bool,
    pub detections: bool,
    pub detecting_faces: bool,
    pub source_numbers: bool,
    /// Its time starts where it enters the tissue.
    pub time_from_entry: bool,
    /// It adds its weight on entering a voxel times its path, not the integral.
    pub length: bool,
    /// It adds the weight that it loses, as a mixed voxel has no one absorption to multiply by.
    pub losses: bool,
    /// It adds a complex number to two cells.
    pub complex: bool,
    /// It adds a fixed credit for each length of path or scattering, not its weight.
    pub jacobian: bool,
    pub per_scattering: bool,
    pub momentum: bool,
    /// Its source or detector picks the map that it adds to.
    pub separate_maps: bool,
    /// It adds a share to the map of each pattern.
    pub shared_patterns: bool,
    /// Sums go through the ledger's buffer.
    pub buffer: bool,
    /// It is one of an earlier run, whose path it is checked against.
    pub replay: bool,
    /// Its weight and time on escape.
    pub arrivals: bool,
    pub trajectories: bool,
}

impl Physics {
    pub fn new(config: &Config, lamps: &[Lamp]) -> Physics {
        let grid = &config.grid;
        let is_point_in_grid = |lamp: &Lamp| {
            let Vec3 { x, y, z } = lamp.position;
            let inside = |(at, side): (&f32, usize)| (0.0..side as f32).contains(at);
            matches!(lamp.spot, Spot::Point) && [x, y, z].iter().zip(grid.dims).all(inside)
        };
        let is_unusual = |(medium, &label): (&Medium, &u32)| {
            let usual = config.media[label as usize];
            label != 0 && (medium.g, medium.n) != (usual.g, usual.n)
        };
        Physics {
            reflection: config.reflect,
            specular: config.specular,
            boundary_flags: config.boundaries != [Boundary::Default; 6],
            roulette: config.plays_roulette(),
            flat_grid: grid.dims.iter().filter(|&&side| side == 1).count() == 1,
            several_sources: lamps.len() > 1,
            wide_sources: lamps.iter().any(|lamp| !matches!(lamp.spot, Spot::Point)),
            shaded_sources: lamps.iter().any(|lamp| !matches!(lamp.shading, Shading::Flat)),
            aimed_sources: lamps.iter().any(|lamp| !matches!(lamp.aim, Aim::Axis)),
            outside_sources: !lamps.iter().all(is_point_in_grid),
            voxel_media: config.voxel_media.is_some(),
            voxel_g_or_n: config.voxel_media.iter().flatten().zip(&grid.labels).any(is_unusual),
            voxel_labels: config.voxel_media.is_some() && grid.labels.iter().any(|&it| it > 1),
            mixtures: config.mixtures.is_some(),
            phase_table: config.phase_function.is_some(),
            angle_table: config.shining().iter().any(|source| source.angles.is_some()),
        }
    }

    pub fn has_extras(&self) -> bool {
        self.voxel_media || self.mixtures || self.phase_table || self.angle_table
    }
}

impl Records {
    pub fn new(config: &Config) -> Records {
        let (output, maps, jacobian) = (&config.output, config.maps(), config.is_jacobian());
        Records {
            volume: output.volume,
            // A replayed photon's gate is known before it starts.
            gates: !jacobian && (config.gates.count() > 1 || config.gates.start > 0.0),
            reflectance: output.reflectance && !jacobian,
            detections: config.detects(),
            detecting_faces: config.detecting_faces.contains(&true),
            source_numbers: config.numbers_sources(),
            time_from_entry: jacobian || !config.void_time,
            length: output.quantity == Quantity::Length,
            losses: output.quantity == Quantity::Energy && config.mixtures.is_some(),
            complex: maps.is_complex,
            jacobian,
            per_scattering: output.quantity.counts_scatterings(),
            momentum: output.quantity == Quantity::Momentum,
            separate_maps: jacobian || maps.optodes() > 1,
            shared_patterns: !jacobian && config.sources[0].shared_images().is_some(),
            buffer: false,
            replay: config.replay.is_some(),
            arrivals: false,
            trajectories: false,
        }
    }

    pub fn has_extras(&self) -> bool {
        let sums = self.length
            || self.losses
            || self.complex
            || self.separate_maps
            || self.shared_patterns;
        sums || self.time_from_entry || self.buffer || self.replay || self.trajectories
    }
}
