//! What to simulate and what to save.
//!
//! Lengths are in voxels and 0-based: voxel (i, j, k) spans [i, i+1) × [j, j+1) × [k, k+1).

pub(crate) mod footprint;
mod output;
mod source;
mod validate;

pub use output::{DetectedFields, Format, Output, Quantity};
pub use source::{Emitter, Focus, Pattern, Source};
pub(crate) use validate::MAX_CELLS;

/// A whole simulation. [`Config::new`] gives the defaults.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Config {
    /// The tissue.
    pub grid: Grid,
    /// The medium of each label. Label 0 is the background.
    pub media: Vec<Medium>,
    /// The time window.
    pub gates: Gates,
    /// Each photon is drawn from one of these, with equal odds.
    pub sources: Vec<Source>,
    /// An escaping photon belongs to the first of these that it is inside.
    pub detectors: Vec<Detector>,
    /// How many photons to launch.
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
            gates,
            sources: vec![source],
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
