//! Which detector an escaping photon meets, and what is recorded of it.

use offload::prelude::*;

use super::vector::{Axis, Vec3};
use super::voxels::{Place, Voxels};
use crate::config::footprint::with_shell;
use crate::config::{Config, DetectedFields, Detector, FACES, SOURCE_FACTOR};
use crate::results::{Columns, Detections};
use crate::seed::Seed;

#[derive(Offload)]
pub struct Detectors {
    balls: Array<Ball>,
    /// Whether a voxel touches any ball. Most photons escape through one that does not.
    is_near: Array<bool>,
    /// The number of each face that detects, or 0.
    lower_faces: Vec3<u32>,
    upper_faces: Vec3<u32>,
    pub layout: Layout,
    /// The columns that a record would have with every field.
    pub widest_record: usize,
}

#[derive(Clone, Copy, Offload)]
struct Ball {
    centre: Vec3,
    radius: f32,
}

/// Where each field of a record begins, or [`ABSENT`].
#[derive(Offload)]
pub struct Layout {
    detector: usize,
    scatterings: usize,
    paths: usize,
    momentum: usize,
    position: usize,
    direction: usize,
    weight: usize,
}

const ABSENT: usize = usize::MAX;

/// What a photon has done since it entered its present medium.
#[derive(Clone, Copy, Offload)]
pub struct Leg {
    pub scatterings: f32,
    pub path: f32,
    pub momentum: f32,
}

/// The coordinates of the voxels that a detector touches, from −1 to `dims` on each axis.
pub fn voxels_near(detector: &Detector, dims: [usize; 3]) -> impl Iterator<Item = [isize; 3]> {
    // The margin covers rounding in a photon's position.
    let (centre, reach) = (detector.position.map(f64::from), f64::from(detector.radius) + 0.01);
    let span = move |axis: usize| {
        let cell = |at: f64| at.floor() as isize;
        cell(centre[axis] - reach).max(-1)..=cell(centre[axis] + reach).min(dims[axis] as isize)
    };
    let touches = move |voxel: &[isize; 3]| {
        let gap = |axis: usize| ((voxel[axis] as f64 + 0.5 - centre[axis]).abs() - 0.5).max(0.0);
        (0..3).map(|axis| gap(axis) * gap(axis)).sum::<f64>() < reach * reach
    };
    span(2)
        .flat_map(move |z| span(1).flat_map(move |y| span(0).map(move |x| [x, y, z])))
        .filter(touches)
}

/// Gives the `D` column MCX's form, or lists the sources beside it. Each seed gets its source too.
pub fn name_sources(config: &Config, detections: &mut Detections) {
    let Detections { columns, rows, seeds, sources, .. } = detections;
    if !config.numbers_sources() || !columns.fields.contains(DetectedFields::DETECTOR) {
        return;
    }
    let (numbers, are_apart) = (config.detector_numbers() as u32, config.lists_sources_apart());
    for (photon, column) in rows.iter_mut().step_by(columns.width()).enumerate() {
        let (detector, source) = (*column as u32 % numbers, *column as u32 / numbers);
        *column = (detector + if are_apart { 0 } else { SOURCE_FACTOR * source }) as f32;
        sources.extend(are_apart.then_some(source));
        if let Some(bytes) = seeds.get_mut(photon) {
            let seed = Seed::from_bytes(bytes).expect("this run wrote it");
            *bytes = Seed { source, ..seed }.to_bytes();
        }
    }
}

#[offload]
impl Detectors {
    #[offload(host)]
    pub fn new(config: &Config, columns: Columns) -> Detectors {
        let (dims, detectors) = (config.grid.dims, &config.detectors);
        let mut is_near = Vec::new();
        if config.detects() {
            is_near.resize(with_shell(dims), false);
            for voxel in detectors.iter().flat_map(|detector| voxels_near(detector, dims)) {
                is_near[Voxels::index(dims, voxel)] = true;
            }
        }
        let ball = |d: &Detector| Ball { centre: d.position.into(), radius: d.radius };
        let number = |face: usize| {
            if config.detecting_faces[face] { (detectors.len() + face + 1) as u32 } else { 0 }
        };
        let start = |field| columns.range(field).map_or(ABSENT, |range| range.start);
        Detectors {
            balls: detectors.iter().map(ball).collect::<Vec<_>>().into(),
            is_near: is_near.into(),
            lower_faces: [0, 1, 2].map(number).into(),
            upper_faces: [3, 4, 5].map(number).into(),
            widest_record: Columns { fields: DetectedFields::all(), ..columns }.width(),
            layout: Layout {
                detector: start(DetectedFields::DETECTOR),
                scatterings: start(DetectedFields::SCATTERINGS),
                paths: start(DetectedFields::PATHS),
                momentum: start(DetectedFields::MOMENTUM),
                position: start(DetectedFields::POSITION),
                direction: start(DetectedFields::DIRECTION),
                weight: start(DetectedFields::WEIGHT),
            },
        }
    }

    /// A detector's and a source's number in one, which is as small as can be so that an `f32` holds
    /// it. [`name_sources`] takes it apart.
    #[inline]
    pub fn pair(&self, detector: u32, source: u32) -> u32 {
        detector + (self.balls.len() as u32 + 1 + FACES) * source
    }

    /// The number of a face of the grid, if it detects.
    #[inline]
    pub fn on_face(&self, normal: Axis, upper: bool) -> Option<u32> {
        let faces = if upper { self.upper_faces } else { self.lower_faces };
        let number = faces.along(normal);
        if number > 0 { Some(number) } else { None }
    }

    /// The number of the first ball around an exit point, unless that is a blind zone.
    #[inline]
    pub fn around(&self, exit: Place, voxels: &Voxels) -> Option<u32> {
        if !self.is_near[exit.voxel as usize] {
            return None;
        }
        let point = voxels.position(exit);
        for index in 0..self.balls.len() {
            let Ball { centre, radius } = self.balls[index];
            if (point - centre).dot(point - centre) < radius * radius {
                return if radius > 0.0 { Some(index as u32 + 1) } else { None };
            }
        }
        None
    }
}

#[offload]
impl Layout {
    #[inline]
    pub fn add_leg(&self, record: &mut [f32], label: u32, leg: Leg) {
        let mut add = |start: usize, value: f32| {
            if start != ABSENT {
                record[start + label as usize - 1] += value;
            }
        };
        add(self.scatterings, leg.scatterings);
        add(self.paths, leg.path);
        add(self.momentum, leg.momentum);
    }

    pub fn set_exit(&self, record: &mut [f32], detector: u32, at: Vec3, heading: Vec3, w0: f32) {
        let mut set = |start: usize, values: &[f32]| {
            if start != ABSENT {
                record[start..start + values.len()].copy_from_slice(values);
            }
        };
        set(self.detector, &[detector as f32]);
        set(self.position, &[at.x, at.y, at.z]);
        set(self.direction, &[heading.x, heading.y, heading.z]);
        set(self.weight, &[w0]);
    }
}
