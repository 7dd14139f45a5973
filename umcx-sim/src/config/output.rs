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

/// The columns of a detected photon: a set of the constants below, joined by `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DetectedFields(u32);

impl DetectedFields {
    /// `D`: the detector's number, from 1.
    pub const DETECTOR: Self = Self(1);
    /// `S`: scattering events in each medium.
    pub const SCATTERINGS: Self = Self(2);
    /// `P`: path in each medium, in voxels.
    pub const PATHS: Self = Self(4);
    /// `M`: Σ(1 − cos θ) in each medium.
    pub const MOMENTUM: Self = Self(8);
    /// `X`: the exit point.
    pub const POSITION: Self = Self(16);
    /// `V`: the exit direction.
    pub const DIRECTION: Self = Self(32);
    /// `W`: the launch weight.
    pub const WEIGHT: Self = Self(64);

    /// The fields of a `SaveDataMask`, unless it has other bits.
    pub fn from_bits(bits: u32) -> Option<Self> {
        (bits < 128).then_some(Self(bits))
    }

    /// The `SaveDataMask` of these fields.
    pub fn bits(self) -> u32 {
        self.0
    }

    /// Whether it has all of `other`.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl std::ops::BitOr for DetectedFields {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
