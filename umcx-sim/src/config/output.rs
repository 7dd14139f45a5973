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
    /// Whether to keep each detected photon's seed, for a [`Replay`](super::Replay) (`DoSaveSeed`).
    pub seeds: bool,
    /// Whether to record where the first photons go (`DebugFlag` `M`).
    pub trajectories: bool,
    /// The most points to keep of those (`MaxJumpDebug`).
    pub max_waypoints: usize,
    /// How JData arrays are packed (`Zip`). The default is zlib in text, and none in binary files.
    pub packing: Option<Packing>,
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
            seeds: false,
            trajectories: false,
            max_waypoints: 10_000_000,
            packing: None,
        }
    }
}

/// The format of the volume, which also sets that of the detected photons.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Binary JNIfTI: `ID.bnii` and `ID_detp.jdb`.
    Bnii,
    /// Text JNIfTI: `ID.jnii`, and `ID_detp.jdt`, which is also named `ID_detp.jdat`.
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
    /// `l`: the weight on entering the voxel times the path in it, in voxels.
    Length,
    /// `j`, of a replay: the detected photons' mean path in mm, which is −∂ ln(signal) / ∂mua.
    Jacobian,
    /// `p`, of a replay: their mean number of scatterings.
    Scatterings,
    /// `m`, of a replay: their mean Σ(1 − cos θ).
    Momentum,
    /// `b`: as `Jacobian`, with each photon's path times its time of flight.
    TimedJacobian,
    /// `t`: as `Scatterings`, with each photon's count times its time of flight.
    TimedScatterings,
    /// `r`: the complex fluence rate of modulated light. Of a replay, it is as `Jacobian`, with
    /// each photon's path times −exp(iωt) of its time of flight.
    Modulated,
    /// `s`: as `Scatterings`, with each photon's count times exp(iωt) of its time of flight.
    ModulatedScatterings,
}

impl Quantity {
    pub(crate) fn needs_replay(self) -> bool {
        self.counts_scatterings() || matches!(self, Quantity::Jacobian | Quantity::TimedJacobian)
    }

    pub(crate) fn counts_scatterings(self) -> bool {
        use Quantity::*;
        matches!(self, Scatterings | Momentum | TimedScatterings | ModulatedScatterings)
    }
}

/// How the bytes of a JData array are compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Packing {
    /// `zlib`.
    Zlib,
    /// `gzip`.
    Gzip,
    /// `base64`: not at all.
    Plain,
    /// `lzma`.
    Lzma,
    /// `lzip`.
    Lzip,
    /// `lz4`, and `lz4hc`, which is the same format.
    Lz4,
}

bitflags::bitflags! {
    /// The columns of a detected photon, in order, with the bits of `SaveDataMask`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct DetectedFields: u32 {
        /// `D`: the detector's number, from 1. The six faces follow the last detector. With 2 to
        /// 255 sources shining, 65536 times the source's number, from 1, is added.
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
