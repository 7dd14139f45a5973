//! What a run gives back.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use crate::Config;
use crate::config::DetectedFields;

/// What a run gives back. It displays as uMCX's summary line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Results {
    /// The number of photons launched.
    pub photons: u64,
    /// The weight that entered tissue.
    pub launched_energy: f64,
    /// The share of that which was absorbed.
    pub absorbed: f64,
    /// Photons that were ended early, because they were trapped or took too many steps.
    pub abandoned: u64,
    /// The time in the photon loop, without compilation. Of several ranks, it is the slowest's.
    pub duration: Duration,
    /// What the volume was multiplied by.
    pub normalizer: f64,
    /// The volume, if it was asked for.
    pub volume: Option<Volume>,
    /// The detected photons, if they were asked for.
    pub detections: Option<Detections>,
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let milliseconds = self.duration.as_secs_f64() * 1e3;
        write!(
            f,
            "simulated energy {:.2}, speed {:.2} photon/ms, duration {milliseconds:.6} ms, \
             normalizer {:.6}, detected {}, absorbed {:.6}%",
            self.launched_energy,
            self.photons as f64 / milliseconds,
            self.normalizer,
            self.detections.as_ref().map_or(0, Detections::saved),
            100.0 * self.absorbed,
        )
    }
}

/// A value for each voxel in each gate.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Volume {
    /// Voxels along x, y and z, then gates.
    pub dims: [usize; 4],
    /// x fastest, then y, z and the gate.
    pub values: Vec<f32>,
}

impl Volume {
    /// The value of one voxel in one gate.
    pub fn at(&self, [x, y, z, gate]: [usize; 4]) -> f32 {
        let [nx, ny, nz, _] = self.dims;
        self.values[x + nx * (y + ny * (z + nz * gate))]
    }

    /// Each voxel's sum over the gates, x fastest.
    pub fn over_all_gates(&self) -> Vec<f64> {
        let mut sums = vec![0.0; self.values.len() / self.dims[3]];
        for gate in self.values.chunks(sums.len()) {
            sums.iter_mut().zip(gate).for_each(|(sum, &value)| *sum += f64::from(value));
        }
        sums
    }
}

/// The photons that reached a detector.
#[derive(Clone, Debug, PartialEq)]
pub struct Detections {
    /// How many did, saved or not.
    pub total: u64,
    /// What a row holds.
    pub columns: Columns,
    /// A row for each saved photon, in order of launch.
    pub rows: Vec<f32>,
    pub(crate) saved: usize,
}

impl Detections {
    /// The number of rows.
    pub fn saved(&self) -> usize {
        self.saved
    }

    /// One field of each saved photon, or nothing if it was not recorded.
    pub fn field(&self, field: DetectedFields) -> impl Iterator<Item = &[f32]> {
        let rows = move |range: Range<usize>| {
            self.rows.chunks(self.columns.width()).map(move |row| &row[range.clone()])
        };
        self.columns.range(field).into_iter().flat_map(rows)
    }
}

/// The columns of a detected photon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Columns {
    /// The fields, which come in the order of their bits.
    pub fields: DetectedFields,
    /// The media other than the background: the columns of each per-medium field.
    pub media: usize,
}

impl Columns {
    pub(crate) fn of(config: &Config) -> Columns {
        Columns { fields: config.output.fields, media: config.media.len() - 1 }
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.fields.iter().map(|field| self.width_of(field)).sum()
    }

    /// The columns of one field, if it is recorded.
    pub fn range(&self, field: DetectedFields) -> Option<Range<usize>> {
        let before = self.fields.iter().take_while(|&earlier| earlier != field);
        let start = before.map(|earlier| self.width_of(earlier)).sum();
        self.fields.contains(field).then(|| start..start + self.width_of(field))
    }

    fn width_of(&self, field: DetectedFields) -> usize {
        match field {
            DetectedFields::DETECTOR | DetectedFields::WEIGHT => 1,
            DetectedFields::POSITION | DetectedFields::DIRECTION => 3,
            _ => self.media,
        }
    }
}
