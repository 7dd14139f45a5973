//! Makes the results of a run, and says what is doubtful about them.

use std::ops::ControlFlow;

use super::Run;
use crate::config::Choice;
use crate::transport::{detectors, trajectories, volume};
use crate::{Error, Result, Results, Waypoint, cores};

impl Run<'_> {
    pub fn finish(self) -> Result<Results> {
        self.finish_watched(&mut |_| ControlFlow::Continue(()))
    }

    /// `progress` can stop the tracing of trajectories.
    pub(super) fn finish_watched(
        mut self,
        progress: &mut dyn FnMut(u64) -> ControlFlow<()>,
    ) -> Result<Results> {
        let (config, output, photons) = (self.config, &self.config.output, self.photons);
        self.check_aim(photons)?;
        let launched = self.launched();
        if launched <= 0.0 {
            return Err(Error::invalid("Optode.Source", "none of its light enters the tissue"));
        }
        self.unload_catch();
        detectors::name_sources(config, &mut self.detections);
        let weights = match self.ledger.launches.len() {
            _ if config.is_jacobian() => self.arriving.clone(),
            1 if !self.scene.keeps.shared_patterns => vec![launched],
            _ => self.ledger.launches.to_wide_vec(),
        };
        let normalizers = volume::normalizers(config, &weights);
        let gather = || volume::gather(config, &self.ledger.volume.to_wide_vec(), &normalizers);
        let volume = output.volume.then(gather);

        let mut warnings = self.losses();
        if let Some(volume) = &volume {
            let is_dark = |&map: &usize| volume.map(map).iter().all(|&value| value == 0.0);
            let dark: Vec<_> = (0..weights.len()).filter(is_dark).map(|map| map + 1).collect();
            if dark.len() == weights.len() {
                warnings.push("the volume is all 0; check Forward.T0, T1 and the media".into());
            } else if !dark.is_empty() {
                warnings.push(format!("no light reached these maps, counting from 1: {dark:?}"));
            }
        }
        let trajectories = output.trajectories.then(|| self.trace(progress, &mut warnings));
        Ok(Results {
            photons,
            launched_energy: launched,
            absorbed: self.absorbed() / launched,
            abandoned: self.ledger.abandoned.to_vec()[0],
            duration: self.duration,
            normalizer: normalizers[0],
            volume,
            trajectories: trajectories.transpose()?,
            detections: output.detections.then_some(self.detections),
            warnings,
        })
    }

    fn trace(
        &mut self,
        progress: &mut dyn FnMut(u64) -> ControlFlow<()>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Waypoint>> {
        let (photons, most) = (self.config.photon_count(), self.config.output.max_waypoints);
        let (waypoints, is_whole) = trajectories::trace(
            photons,
            most,
            |photons, ledger| self.follow_aside(photons, ledger, |keeps| keeps.trajectories = true),
            || progress(photons),
        )?;
        if !is_whole {
            warnings.push(format!("Session.MaxJumpDebug: kept only the first {most} points"));
        }
        Ok(waypoints)
    }

    /// The photons that are not in the results as they should be.
    fn losses(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let (saved, total) = (self.detections.saved, self.detections.total);
        if total > saved as u64 {
            warnings.push(format!(
                "Session.MaxDetPhoton: saved {saved} of {total} detected photons; raise -H"
            ));
        }
        if let [abandoned @ (1..)] = self.ledger.abandoned.to_vec()[..] {
            warnings.push(format!("{abandoned} trapped photons were ended at the step limit"));
        }
        let Some(replay) = &self.config.replay else { return warnings };
        let own = self.arithmetic;
        let other = replay.greatest(|seed| Some(seed.arithmetic).filter(|&other| other != own));
        if let Some(recorded) = other.flatten() {
            warnings.push(format!(
                "Session.RNGSeed: the photons were recorded {} and are replayed {}, which rounds \
                 differently, so their paths may differ. Give both runs --reproducible",
                recorded.phrase(),
                self.arithmetic.phrase(),
            ));
        }
        if let [strays @ (1..)] = self.ledger.strays.to_vec()[..] {
            warnings.push(format!(
                "Session.RNGSeed: {strays} of {} replayed photons did not take their recorded \
                 paths. The volume, mus, g, n, the sources and the device must be the recording's",
                self.photons,
            ));
        }
        let (detectors, photon) = (1..=self.config.detectors.len(), replay.reader(self.config));
        let is_unmapped = |index| !detectors.contains(&photon(index).detector);
        if replay.detector == Choice::Apart
            && let unmapped @ 1.. = cores::count(replay.photons.saved(), is_unmapped)
        {
            warnings.push(format!(
                "Session.ReplayDet: left out {unmapped} photons of no listed detector"
            ));
        }
        warnings
    }
}
