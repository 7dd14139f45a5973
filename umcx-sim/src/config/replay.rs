//! Launching an earlier run's detected photons again.

use std::ops::Range;
use std::sync::Arc;

use super::{Choice, Config, DetectedFields, SOURCE_FACTOR};
use crate::seed::Seed;
use crate::{Detections, Error, Result, cores};

/// The detected photons of an earlier run, to launch again along the same paths.
///
/// That run must have kept their seeds, detectors and paths. The two may differ in absorption and
/// in time gates, but in nothing that bends a path.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Replay {
    /// The photons.
    pub photons: Arc<Detections>,
    /// Whose photons are launched, and whether each detector has a map of its own (`ReplayDet`).
    pub detector: Choice,
}

/// A photon of a [`Replay`].
pub(crate) struct Recorded<'a> {
    pub seed: Seed,
    /// From 1.
    pub detector: usize,
    /// In each medium, if they were saved.
    pub paths: Option<&'a [f32]>,
}

impl Replay {
    /// A replay of all these photons into one map.
    pub fn new(photons: Detections) -> Replay {
        Replay { photons: photons.into(), detector: Choice::Together }
    }

    /// Gives each photon by its index. Every photon must have a seed.
    pub(crate) fn reader<'a>(
        &'a self,
        config: &Config,
    ) -> impl Fn(usize) -> Recorded<'a> + use<'a> {
        let Detections { columns, rows, seeds, .. } = &*self.photons;
        let (width, paths) = (columns.width(), columns.range(DetectedFields::PATHS));
        let may_hold_source = config.detector_numbers() <= SOURCE_FACTOR as usize;
        move |index| {
            let row = &rows[index * width..][..width];
            let column = row[0] as u32;
            Recorded {
                seed: Seed::from_bytes(&seeds[index]).expect("the seeds were checked"),
                detector: if may_hold_source { column % SOURCE_FACTOR } else { column } as usize,
                paths: paths.clone().map(|paths| &row[paths]),
            }
        }
    }

    /// The greatest `key` of the seeds that are ours.
    pub(crate) fn greatest<K: Ord + Send>(&self, key: impl Fn(Seed) -> K + Sync) -> Option<K> {
        let seeds = &self.photons.seeds;
        let of_group =
            |group: Range<usize>| seeds[group].iter().filter_map(Seed::from_bytes).map(&key).max();
        cores::groups(seeds.len(), of_group).into_iter().flatten().max()
    }

    /// The greatest number of a photon's source, which is 0 if only one shone.
    fn last_source(&self) -> usize {
        self.greatest(|seed| seed.source).unwrap_or(0) as usize
    }

    pub(crate) fn names_sources(&self) -> bool {
        self.last_source() > 0
    }

    pub(super) fn validate(&self, config: &Config) -> Result<()> {
        let refuse = |problem: String| Err(Error::invalid("Session.RNGSeed", problem));
        let Detections { columns, seeds, .. } = &*self.photons;
        let has = |field| columns.fields.contains(field);
        let (photons, media) = (self.photons.saved(), config.media.len() - 1);
        if photons == 0 {
            return refuse("the run to replay detected no photon".into());
        }
        if seeds.len() != photons {
            return refuse(
                "the run to replay saved no seeds; repeat it with DoSaveSeed (-q)".into(),
            );
        }
        if cores::count(photons, |index| Seed::from_bytes(&seeds[index]).is_none()) > 0 {
            return refuse(FOREIGN_SEEDS.into());
        }
        // With a medium for each voxel, a photon's weight is found by following it.
        let needs_paths = config.voxel_media.is_none();
        if !has(DetectedFields::DETECTOR) || (needs_paths && !has(DetectedFields::PATHS)) {
            return refuse("the run to replay must have saved the fields D and P".into());
        }
        if needs_paths && columns.media != media {
            let recorded = columns.media;
            return refuse(format!("the run to replay had {recorded} media, and this has {media}"));
        }
        let (photon, is_length) = (self.reader(config), |path| (0.0..f32::INFINITY).contains(path));
        let is_broken = |index| !photon(index).paths.unwrap_or(&[]).iter().all(is_length);
        if cores::count(photons, is_broken) > 0 {
            return refuse("a recorded path is negative or not a number".into());
        }
        let (named, sources) = (self.last_source(), config.sources.len());
        if named > sources {
            return refuse(format!("the run to replay had more than this one's {sources} sources"));
        }
        if config.maps().sources > 1 && named == 0 {
            let problem = "the run to replay did not record which source each photon came from";
            return Err(Error::invalid("Optode.Source.ID", problem));
        }
        let detectors = config.detectors.len();
        let problem = match self.detector {
            Choice::Only(index) if index >= detectors => {
                format!("there is no detector {}; the input has {detectors}", index + 1)
            }
            Choice::Apart if detectors == 0 => "the input has no detector to keep apart".into(),
            _ => return Ok(()),
        };
        Err(Error::invalid("Session.ReplayDet", problem))
    }
}

/// Why seeds that umcx-sim did not write are refused.
pub(crate) const FOREIGN_SEEDS: &str = "these seeds are not umcx-sim's. MCX has another random \
    generator, so record the photons again with umcx-sim";
