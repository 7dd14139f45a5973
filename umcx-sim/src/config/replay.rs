//! Launching an earlier run's detected photons again.

use std::sync::Arc;

use super::{Choice, Config, DetectedFields, SOURCE_FACTOR};
use crate::seed::Seed;
use crate::{Detections, Error, Result};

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

impl Replay {
    /// A replay of all these photons into one map.
    pub fn new(photons: Detections) -> Replay {
        Replay { photons: photons.into(), detector: Choice::Together }
    }

    /// Each photon's detector and source, counting from 1. One that was not recorded is 0.
    pub(crate) fn ends(&self) -> impl Iterator<Item = (usize, usize)> {
        let numbers = self.photons.field(DetectedFields::DETECTOR).map(|column| column[0] as u32);
        numbers.map(|both| ((both % SOURCE_FACTOR) as usize, (both / SOURCE_FACTOR) as usize))
    }

    pub(crate) fn names_sources(&self) -> bool {
        self.ends().any(|(_, source)| source > 0)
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
        if !seeds.iter().all(|seed| Seed::from_bytes(seed).is_some()) {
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
        let is_length = |path: &f32| (0.0..f32::INFINITY).contains(path);
        if !self.photons.field(DetectedFields::PATHS).flatten().all(is_length) {
            return refuse("a recorded path is negative or not a number".into());
        }
        let (named, sources) = (self.ends().map(|(_, source)| source).max(), config.sources.len());
        if named > Some(sources) {
            return refuse(format!("the run to replay had more than this one's {sources} sources"));
        }
        if config.maps().sources > 1 && named == Some(0) {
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
