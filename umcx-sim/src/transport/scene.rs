//! All that photons read, in the units and layout that suit them.

use offload::prelude::*;

use super::detectors::Detectors;
use super::lamp::{Aim, Lamp, Shading, Spot};
use super::optics::Optics;
use super::random::scramble;
use super::vector::{Axis, Vec3};
use super::voxels::Voxels;
use crate::config::footprint::{spare_gates, with_shell};
use crate::config::{Boundary, Config};
use crate::results::Columns;

/// In mm/s.
const LIGHT_SPEED: f64 = 2.997_924_58e11;

#[derive(Offload)]
pub struct Scene {
    pub has: Switches,
    pub voxels: Voxels,
    /// By label, the shell's included.
    pub media: Array<Optics>,
    pub lamps: Array<Lamp>,
    /// The images of all pattern sources.
    pub pixels: Array<f32>,
    pub lower_faces: Vec3<Boundary>,
    pub upper_faces: Vec3<Boundary>,
    /// The normal of a two-dimensional grid.
    pub flat_axis: Axis,
    pub clock: Clock,
    pub detectors: Detectors,
    pub min_weight: f32,
    /// A photon turned back more often than this between two scatterings is trapped.
    pub max_bounces: u32,
    pub random_key: u64,
}

/// The physics that a run needs. A kernel is compiled for each set, without the rest.
#[derive(Offload)]
pub struct Switches {
    pub volume: bool,
    pub gates: bool,
    pub reflectance: bool,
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
    pub detectors: bool,
    pub detecting_faces: bool,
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
}

#[offload]
impl Clock {
    #[offload(host)]
    fn new(config: &Config) -> Clock {
        let (gates, rate) = (config.gates, LIGHT_SPEED / f64::from(config.grid.voxel_size));
        Clock {
            start: (gates.start * rate) as f32,
            end: (gates.end * rate) as f32,
            gates_per_time: (gates.step * rate).recip() as f32,
            last_gate: gates.count() as u32 - 1,
            cells_per_gate: with_shell(config.grid.dims) as u32,
            spares: spare_gates(config.grid.dims, gates.count()) as u32,
        }
    }

    /// The cell of the volume for a voxel at a time, once the first gate is open. `dice` picks
    /// one of that gate's copies.
    #[inline]
    pub fn cell(&self, voxel: u32, time: f32, dice: u32) -> Option<u32> {
        let gate = (((time - self.start) * self.gates_per_time) as u32).min(self.last_gate);
        let gate = if gate == 0 { dice & self.spares } else { gate + self.spares };
        if time >= self.start { Some(gate * self.cells_per_gate + voxel) } else { None }
    }
}

impl Scene {
    pub fn new(config: &Config) -> Scene {
        let Config { grid, media, boundaries: faces, output, .. } = config;
        let mut pixels = Vec::new();
        let lamps: Vec<_> = config.sources.iter().map(|s| Lamp::new(s, &mut pixels)).collect();
        let flat_axes: Vec<_> = (0..3).filter(|&axis| grid.dims[axis] == 1).collect();
        let is_point_in_grid = |lamp: &Lamp| {
            let Vec3 { x, y, z } = lamp.position;
            let inside = |(at, side): (&f32, usize)| (0.0..side as f32).contains(at);
            matches!(lamp.spot, Spot::Point) && [x, y, z].iter().zip(grid.dims).all(inside)
        };
        let has = Switches {
            volume: output.volume,
            gates: config.gates.count() > 1 || config.gates.start > 0.0,
            reflectance: output.reflectance,
            reflection: config.reflect,
            specular: config.specular,
            boundary_flags: *faces != [Boundary::Default; 6],
            roulette: config.min_energy > 0.0,
            flat_grid: flat_axes.len() == 1,
            several_sources: lamps.len() > 1,
            wide_sources: lamps.iter().any(|lamp| !matches!(lamp.spot, Spot::Point)),
            shaded_sources: lamps.iter().any(|lamp| !matches!(lamp.shading, Shading::Flat)),
            aimed_sources: lamps.iter().any(|lamp| !matches!(lamp.aim, Aim::Axis)),
            outside_sources: !lamps.iter().all(is_point_in_grid),
            detectors: config.detects(),
            detecting_faces: config.detecting_faces.contains(&true),
        };
        let optics = media.iter().chain(&media[..1]).map(|m| Optics::new(m, grid.voxel_size));
        Scene {
            has,
            voxels: Voxels::new(grid, media.len()),
            media: optics.collect::<Vec<_>>().into(),
            lamps: lamps.into(),
            pixels: pixels.into(),
            lower_faces: Vec3::new(faces[0], faces[1], faces[2]),
            upper_faces: Vec3::new(faces[3], faces[4], faces[5]),
            flat_axis: [Axis::X, Axis::Y, Axis::Z][flat_axes.first().copied().unwrap_or(0)],
            clock: Clock::new(config),
            detectors: Detectors::new(config, Columns::of(config)),
            min_weight: config.min_energy,
            max_bounces: 1000 + 4 * grid.dims.iter().sum::<usize>() as u32,
            random_key: scramble(config.seed),
        }
    }
}
