//! What a run keeps, and where it is written.

use std::path::PathBuf;

/// What a run keeps, and where it is written.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Output {
    /// The stem of every file name (`ID`).
    pub id: String,
    /// The folder for the files, created at need (`RootPath`).
    pub folder: PathBuf,
    /// The file format.
    pub format: Format,
    /// What the volume holds (`OutputType`).
    pub quantity: Quantity,
    /// Whether to tally the volume (`DoSaveVolume`).
    pub volume: bool,
    /// Whether to scale the volume to a source of unit energy (`DoNormalize`).
    pub normalize: bool,
    /// Whether weight that escapes into a label-0 voxel is stored there, negated (`DoSaveRef`).
    pub reflectance: bool,
    /// Whether to record detected photons (`DoPartialPath`).
    pub detections: bool,
    /// What to record of each.
    pub fields: DetectedFields,
    /// The most to keep (`MaxDetPhoton`).
    pub max_detections: usize,
}

impl Default for Output {
    fn default() -> Self {
        Output {
            id: "output".into(),
            folder: PathBuf::new(),
            format: Format::Bnii,
            quantity: Quantity::FluenceRate,
            volume: true,
            normalize: true,
            reflectance: false,
            detections: true,
            fields: DetectedFields::DETECTOR | DetectedFields::PATHS,
            max_detections: 1_000_000,
        }
    }
}

/// The format of the volume, which also sets that of the detected photons.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Binary JNIfTI: `ID.bnii` and `ID_detp.jdb`.
    Bnii,
    /// Text JNIfTI: `ID.jnii` and `ID_detp.jdt`.
    Jnii,
    /// NIfTI-1: `ID.nii` and `ID.mch`.
    Nii,
    /// Bare floats: `ID.mc2` and `ID.mch`.
    Mc2,
    /// NumPy: `ID.npy` and `ID_detp.npy`.
    Npy,
}

/// What each voxel of the volume holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Quantity {
    /// `x`: fluence rate, in 1/mm²/s.
    FluenceRate,
    /// `f`: fluence, in 1/mm².
    Fluence,
    /// `e`: absorbed energy.
    Energy,
}

bitflags::bitflags! {
    /// The columns of a detected photon, in order, with the bits of `SaveDataMask`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct DetectedFields: u32 {
        /// `D`: the detector's number, from 1. The six faces follow the last detector.
        const DETECTOR = 1;
        /// `S`: scattering events in each medium.
        const SCATTERINGS = 2;
        /// `P`: path in each medium, in voxels.
        const PATHS = 4;
        /// `M`: Σ(1 − cos θ) in each medium.
        const MOMENTUM = 8;
        /// `X`: the exit point.
        const POSITION = 16;
        /// `V`: the exit direction.
        const DIRECTION = 32;
        /// `W`: the launch weight.
        const WEIGHT = 64;
    }
}
