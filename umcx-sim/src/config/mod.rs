//! What to simulate and what to save.
//!
//! Lengths are in voxels and 0-based: voxel (i, j, k) spans [i, i+1) × [j, j+1) × [k, k+1).

mod doubts;
pub(crate) mod footprint;
mod orientation;
mod output;
mod replay;
mod source;
mod validate;

pub use orientation::Orientation;
pub use output::{DetectedFields, Format, Output, Packing, Quantity};
pub use replay::Replay;
pub(crate) use replay::{FOREIGN_SEEDS, Recorded};
pub(crate) use source::cancels;
pub use source::{Emitter, Focus, LaunchAngles, Pattern, Source};
pub(crate) use validate::MAX_CELLS;

use crate::Maps;

/// A whole simulation. [`Config::new`] gives the defaults.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Config {
    /// The tissue.
    pub grid: Grid,
    /// The medium of each label. Label 0 is the background.
    pub media: Vec<Medium>,
    /// A medium for each voxel, x fastest (`MediaFormat`). The labels then only mark the
    /// background, whose entries are not read, and the columns of detected photons.
    pub voxel_media: Option<Vec<Medium>>,
    /// A second label for each voxel, x fastest (`MediaFormat` `mixlabel`).
    pub mixtures: Option<Vec<Mixture>>,
    /// Rising quantiles of the cosine of a deflection, between −1 and 1, which replace
    /// Henyey-Greenstein in every medium (`InverseCDF`).
    pub phase_function: Option<Vec<f32>>,
    /// Where the grid lies in the scan that it came from. It only goes into the output's header.
    pub orientation: Option<Orientation>,
    /// The time window.
    pub gates: Gates,
    /// Each photon is drawn from one of these, with equal odds.
    pub sources: Vec<Source>,
    /// Which sources shine, and whether each has a volume of its own (`Source.ID`).
    pub source_choice: Choice,
    /// The frequency at which the light is modulated, in Hz; 0 for steady light.
    pub frequency: f64,
    /// Whether the flight through the background before entry counts as time (`VoidTime`).
    pub void_time: bool,
    /// The photons of an earlier run, to launch in place of new ones.
    pub replay: Option<Replay>,
    /// An escaping photon belongs to the first of these that it is inside.
    pub detectors: Vec<Detector>,
    /// How many photons to launch, unless it is a replay.
    pub photons: u64,
    /// A photon's random numbers depend only on this and on its index.
    pub seed: u64,
    /// Whether a change of refractive index reflects and refracts (`DoMismatch`).
    pub reflect: bool,
    /// Whether light from the background refracts and loses its reflection on entry (`DoSpecular`).
    pub specular: bool,
    /// The weight below which a photon plays roulette; 0 for never (`MinEnergy`).
    pub min_energy: f32,
    /// The faces of the grid: −x, −y, −z, +x, +y, +z.
    pub boundaries: [Boundary; 6],
    /// The faces, in the same order, that detect every photon leaving through them.
    pub detecting_faces: [bool; 6],
    /// Whether results must have the same bits on every device and any number of threads or ranks. It is slower.
    pub reproducible: bool,
    /// What to keep, and where.
    pub output: Output,
}

impl Config {
    /// A run of one source, with reflection on and no detectors.
    pub fn new(grid: Grid, media: Vec<Medium>, gates: Gates, source: Source, photons: u64) -> Self {
        Config {
            grid,
            media,
            voxel_media: None,
            mixtures: None,
            phase_function: None,
            orientation: None,
            gates,
            sources: vec![source],
            source_choice: Choice::Together,
            frequency: 0.0,
            void_time: true,
            replay: None,
            detectors: Vec::new(),
            photons,
            seed: DEFAULT_SEED,
            reflect: true,
            specular: false,
            min_energy: 0.0,
            boundaries: [Boundary::Default; 6],
            detecting_faces: [false; 6],
            reproducible: false,
            output: Output::default(),
        }
    }

    /// Whether any photon can be detected.
    pub(crate) fn detects(&self) -> bool {
        let has_any = !self.detectors.is_empty() || self.detecting_faces.contains(&true);
        self.output.detections && has_any
    }

    /// The photons that progress counts up to: [`photons`](Self::photons), or those of the replay.
    pub fn photon_count(&self) -> u64 {
        self.replay.as_ref().map_or(self.photons, |replay| replay.photons.saved() as u64)
    }

    /// The medium of a voxel of tissue.
    pub(crate) fn medium_at(&self, voxel: usize) -> Medium {
        match &self.voxel_media {
            Some(media) => media[voxel],
            None => self.media[self.grid.labels[voxel] as usize],
        }
    }

    /// The sources that photons are drawn from. A replay draws from all that its recording did.
    pub(crate) fn shining(&self) -> &[Source] {
        match self.source_choice {
            Choice::Only(index) if !self.replay.as_ref().is_some_and(Replay::names_sources) => {
                &self.sources[index..=index]
            }
            _ => &self.sources,
        }
    }

    /// One more than the greatest number that a detector or a face of the grid can have.
    pub(crate) fn detector_numbers(&self) -> usize {
        self.detectors.len() + 1 + FACES as usize
    }

    /// Whether detected photons record their source. They do so in one `f32`, with their detector.
    pub(crate) fn numbers_sources(&self) -> bool {
        let sources = self.shining().len();
        sources > 1 && (sources + 1).saturating_mul(self.detector_numbers()) <= EXACT_IN_F32
    }

    /// Whether the sources are recorded, but MCX's form of the `D` column has no room for them.
    pub(crate) fn lists_sources_apart(&self) -> bool {
        let fits = self.shining().len() < EXACT_IN_F32 / SOURCE_FACTOR as usize
            && self.detector_numbers() <= SOURCE_FACTOR as usize;
        self.numbers_sources() && !fits
    }

    /// Whether its photons must take the very same paths in two runs.
    pub(crate) fn is_retraced(&self) -> bool {
        self.replay.is_some() || self.saves_seeds() || self.output.trajectories
    }

    pub(crate) fn saves_seeds(&self) -> bool {
        self.output.seeds && self.detects()
    }

    /// A replay weighs a photon by its path alone, which would undo what roulette gave it.
    pub(crate) fn plays_roulette(&self) -> bool {
        self.min_energy > 0.0 && self.replay.is_none() && !self.saves_seeds()
    }

    /// Whether the volume holds how the detected light depends on each voxel.
    pub(crate) fn is_jacobian(&self) -> bool {
        let quantity = self.output.quantity;
        quantity.needs_replay() || (quantity == Quantity::Modulated && self.replay.is_some())
    }

    /// The separate maps that the volume holds.
    pub(crate) fn maps(&self) -> Maps {
        let apart = |choice, count: usize| if choice == Choice::Apart { count.max(1) } else { 1 };
        let is_steady = self.frequency == 0.0 || self.replay.is_some();
        Maps {
            patterns: if self.is_jacobian() { 1 } else { self.sources[0].patterns },
            detectors: self.replay.as_ref().map_or(1, |r| apart(r.detector, self.detectors.len())),
            sources: apart(self.source_choice, self.sources.len()),
            is_complex: match self.output.quantity {
                Quantity::Modulated | Quantity::ModulatedScatterings => true,
                Quantity::Length => false,
                _ => !is_steady,
            },
        }
    }
}

/// What the source's number is multiplied by in a detected photon's `D` column.
pub(crate) const SOURCE_FACTOR: u32 = 1 << 16;
/// An `f32` holds every whole number up to this one.
const EXACT_IN_F32: usize = 1 << f32::MANTISSA_DIGITS;
/// The faces of the grid, which are numbered after the detectors.
pub(crate) const FACES: u32 = 6;

/// Which of several sources, or detectors, the volume is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Choice {
    /// `0`: all of them, in one map.
    Together,
    /// `N`: one, by its index. That counts from 0, and `N` from 1.
    Only(usize),
    /// `-1`: all of them, with a map for each.
    Apart,
}

/// The seed of a run that names none.
pub(crate) const DEFAULT_SEED: u64 = 1_648_335_518;

/// A box of labelled voxels.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// Voxels along x, y and z. If exactly one is 1, photons scatter within that plane.
    pub dims: [usize; 3],
    /// An index into the media for each voxel, x fastest.
    pub labels: Vec<u32>,
    /// The edge of a voxel, in mm (`LengthUnit`).
    pub voxel_size: f32,
}

impl Grid {
    /// Where a voxel's label is.
    pub fn index(&self, [x, y, z]: [usize; 3]) -> usize {
        x + self.dims[0] * (y + self.dims[1] * z)
    }

    /// The label of a voxel, if it is in the grid.
    pub(crate) fn label_at(&self, voxel: [isize; 3]) -> Option<u32> {
        let inside = (0..3).all(|axis| (0..self.dims[axis] as isize).contains(&voxel[axis]));
        inside.then(|| self.labels[self.index(voxel.map(|at| at as usize))])
    }
}

/// Optical properties.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Medium {
    /// The absorption coefficient, in 1/mm.
    pub mua: f32,
    /// The scattering coefficient, in 1/mm.
    pub mus: f32,
    /// The mean cosine of a deflection.
    pub g: f32,
    /// The refractive index.
    pub n: f32,
}

/// A time window cut into gates, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gates {
    /// When the first gate opens (`T0`).
    pub start: f64,
    /// When every photon ends (`T1`).
    pub end: f64,
    /// The width of a gate (`Dt`).
    pub step: f64,
}

impl Gates {
    /// The number of gates, at least 1.
    pub fn count(&self) -> usize {
        (((self.end - self.start) / self.step).round() as usize).max(1)
    }
}

/// A ball that records the photons escaping inside it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detector {
    /// Its centre.
    pub position: [f32; 3],
    /// Its radius. A negative one makes a blind zone, which hides the detectors after it.
    pub radius: f32,
}

/// What a face of the grid does to a photon (`BCFlags`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, offload::Offload)]
#[non_exhaustive]
pub enum Boundary {
    /// `_`: `Fresnel` if [`Config::reflect`] is on, else `Absorb`.
    Default,
    /// `r`: reflects or lets out, by the refractive indices.
    Fresnel,
    /// `a`: lets every photon out.
    Absorb,
    /// `m`: reflects every photon.
    Mirror,
    /// `c`: lets the photon in again at the opposite face.
    Cyclic,
}

/// The second label of a voxel. Each time that a photon enters, it meets this one or the grid's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mixture {
    /// Neither it nor the grid's label may be 0, unless its share is.
    pub label: u32,
    /// The odds of meeting it, from 0 to 1.
    pub share: f32,
}
