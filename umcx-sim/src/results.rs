//! What a run gives back.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use crate::config::{DetectedFields, FOREIGN_SEEDS};
use crate::seed::SEED_BYTES;
use crate::{Config, Error, Result, cores};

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
    /// What the volume, or its first map, was multiplied by.
    pub normalizer: f64,
    /// The volume, if it was asked for.
    pub volume: Option<Volume>,
    /// The detected photons, if they were asked for.
    pub detections: Option<Detections>,
    /// The paths of the first photons, one after another, if they were asked for.
    pub trajectories: Option<Vec<Waypoint>>,
    /// What was lost, or makes the results doubtful. Show these to the user.
    pub warnings: Vec<String>,
}

/// Where a photon is launched, scatters or ends.
#[derive(Clone, Copy, Debug, PartialEq, offload::Offload)]
#[non_exhaustive]
pub struct Waypoint {
    /// The photon's number, from 0.
    pub photon: u32,
    /// In voxels.
    pub position: [f32; 3],
    /// Its weight there.
    pub weight: f32,
    /// Its source's number, from 1; 0 if only one source shines.
    pub source: u32,
    /// Rises along the path.
    pub(crate) hops: u32,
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

impl Waypoint {
    /// As MCX stores it: the photon's number, then the bits of x, y, z, the weight and the source
    /// as `f32`.
    pub fn to_words(&self) -> [u32; 6] {
        let [x, y, z] = self.position.map(f32::to_bits);
        [self.photon, x, y, z, self.weight.to_bits(), (self.source as f32).to_bits()]
    }
}

/// The separate maps in a [`Volume`], the fastest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Maps {
    /// Patterns that share their photons.
    pub patterns: usize,
    /// Detectors of a replay that are kept apart, or 1.
    pub detectors: usize,
    /// Sources that are kept apart, or 1.
    pub sources: usize,
    /// Whether all those real parts are followed by as many imaginary ones.
    pub is_complex: bool,
}

impl Maps {
    /// How many there are in all.
    pub fn count(&self) -> usize {
        [self.patterns, self.optodes(), self.parts()].into_iter().fold(1, usize::saturating_mul)
    }

    /// The pairs of a source and a detector.
    pub(crate) fn optodes(&self) -> usize {
        self.detectors * self.sources
    }

    pub(crate) fn parts(&self) -> usize {
        1 + usize::from(self.is_complex)
    }
}

/// A value for each voxel in each gate, of one or more maps.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Volume {
    /// Voxels along x, y and z, then gates.
    pub dims: [usize; 4],
    /// The maps, each of that shape.
    pub maps: Maps,
    /// x fastest, then y, z, the gate and the map.
    pub values: Vec<f32>,
}

impl Volume {
    /// The value of one voxel in one gate of the first map.
    pub fn at(&self, [x, y, z, gate]: [usize; 4]) -> f32 {
        let [nx, ny, nz, _] = self.dims;
        self.values[x + nx * (y + ny * (z + nz * gate))]
    }

    /// The values of one map.
    pub fn map(&self, index: usize) -> &[f32] {
        let len: usize = self.dims.iter().product();
        &self.values[index * len..][..len]
    }

    /// The values in MCX's order, where the pattern is the fastest index, before x.
    pub fn patterns_first(&self) -> impl Iterator<Item = f32> {
        let (len, patterns) = (self.dims.iter().product(), self.maps.patterns);
        let axes = [(patterns, len), (len, 1), (self.maps.count() / patterns, patterns * len)];
        crate::layout::offsets(axes).map(|offset| self.values[offset])
    }

    /// Each voxel's sum over the gates and the maps, x fastest.
    pub fn over_all_gates(&self) -> Vec<f64> {
        let mut sums = vec![0.0; self.dims[..3].iter().product()];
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
    /// What restarts each of those photons, if it was asked for.
    pub seeds: Vec<[u8; SEED_BYTES]>,
    /// Each of those photons' source, from 1, if the `D` column has no room for so many sources.
    pub sources: Vec<u32>,
    pub(crate) saved: usize,
}

impl Detections {
    pub(crate) fn none(columns: Columns) -> Detections {
        let (rows, seeds, sources) = Default::default();
        Detections { total: 0, columns, rows, seeds, sources, saved: 0 }
    }

    /// Photons that were stored elsewhere, for a [`Replay`](crate::config::Replay): rows of these
    /// `fields`, and the bytes of their `seeds`. `media` does not count the background.
    pub fn restore(
        fields: DetectedFields,
        media: usize,
        rows: Vec<f32>,
        seeds: &[u8],
    ) -> Result<Detections> {
        let (columns, (seeds, rest)) = (Columns { fields, media }, seeds.as_chunks());
        let (saved, width) = (rows.len() / columns.width().max(1), columns.width());
        let problem = if saved * width != rows.len() {
            format!("{} values do not make rows of {width}", rows.len())
        } else if !rest.is_empty() || (!seeds.is_empty() && seeds.len() != saved) {
            format!("{saved} photons need as many seeds of {SEED_BYTES} bytes, or {FOREIGN_SEEDS}")
        } else {
            return Ok(Detections {
                total: saved as u64,
                columns,
                rows,
                seeds: cores::collect(seeds.len(), |index| seeds[index]),
                sources: Vec::new(),
                saved,
            });
        };
        Err(Error::invalid("Session.RNGSeed", problem))
    }

    /// The number of rows.
    pub fn saved(&self) -> usize {
        self.saved
    }

    /// One field of each saved photon, or nothing if it was not recorded.
    pub fn field(&self, field: DetectedFields) -> impl Iterator<Item = &[f32]> {
        let range = self.columns.range(field);
        let (rows, range) = range.map_or((&[][..], 0..0), |range| (&self.rows[..], range));
        rows.chunks_exact(self.columns.width().max(1)).map(move |row| &row[range.clone()])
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
