//! Drives the photon loop from the host, and gathers its results.

#[cfg(feature = "mpi")]
mod reduce;

use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use offload::prelude::*;

use super::batches::{Batches, FIRST_SIZE};
use super::ledger::{Catch, Ledger};
use super::scene::Scene;
use super::{transport, transport_reproducibly, volume};
use crate::config::footprint::{cells, require_memory};
use crate::{Columns, Config, Detections, Error, Result, Results, Volume};

/// Runs a simulation on a device.
///
/// `progress` hears how many photons are done, about twice a second, and can stop the run with
/// [`Error::Interrupted`].
pub fn simulate(
    config: &Config,
    device: Device,
    mut progress: impl FnMut(u64) -> ControlFlow<()>,
) -> Result<Results> {
    let mut run = Run::new(config, device, 0..config.photons)?;
    run.advance_to(config.photons, &mut progress)?;
    run.finish()
}

/// An exact sum of `f32`, and its copy on the way from a device.
const EXACT_BYTES_PER_CELL: usize = 2 * 64;

/// A simulation under way.
pub struct Run<'a> {
    config: &'a Config,
    device: Device,
    batches: Batches,
    scene: Scene,
    ledger: Ledger,
    detections: Detections,
    duration: Duration,
}

impl<'a> Run<'a> {
    /// A run of these of the photons.
    pub fn new(config: &'a Config, device: Device, photons: Range<u64>) -> Result<Self> {
        config.validate()?;
        let gates = if config.output.volume { config.gates.count() } else { 0 };
        let (cells, columns) = (cells(config.grid.dims, gates)?, Columns::of(config));
        if config.reproducible {
            require_memory("--reproducible", cells.saturating_mul(EXACT_BYTES_PER_CELL))?;
        }
        let most = config.output.max_detections.min(config.photons as usize);
        let most = if config.detects() { most } else { 0 };
        require_memory("Session.MaxDetPhoton", most.saturating_mul(8 * columns.width() + 24))?;
        let room =
            if config.reproducible { 0 } else { most.min((photons.end - photons.start) as usize) };
        let ledger = Ledger {
            volume: Tally::zeros(cells),
            energy: Tally::zeros(2),
            missed: Tally::zeros(1),
            abandoned: Tally::zeros(1),
            catch: Catch::new(room, columns.width()),
        };
        Ok(Run {
            config,
            device,
            batches: Batches::new(config, photons.start),
            scene: Scene::new(config),
            ledger,
            detections: Detections { total: 0, columns, rows: Vec::new(), saved: 0 },
            duration: Duration::ZERO,
        })
    }

    /// Follows the photons before number `end` that it has not yet followed.
    pub fn advance_to(
        &mut self,
        end: u64,
        progress: &mut dyn FnMut(u64) -> ControlFlow<()>,
    ) -> Result<()> {
        while let Some(photons) = self.batches.next_before(end) {
            let took = self.batch(photons.clone())?;
            self.batches.took(photons.end - photons.start, took);
            self.duration += took;
            if photons == (0..FIRST_SIZE) {
                self.check_aim(FIRST_SIZE)?;
            }
            if progress(photons.end).is_break() {
                return Err(Error::Interrupted);
            }
        }
        Ok(())
    }

    pub fn launched(&self) -> f64 {
        self.ledger.launched()
    }

    pub fn absorbed(&self) -> f64 {
        self.ledger.absorbed()
    }

    pub fn detected(&self) -> u64 {
        self.detections.total + self.ledger.catch.arrivals()
    }

    pub fn volume(&self, normalizer: f64) -> Volume {
        volume::gather(self.config, &self.ledger.volume.to_wide_vec(), normalizer)
    }

    /// Returns the time that the loop took, without compilation.
    fn batch(&mut self, photons: Range<u64>) -> Result<Duration> {
        let width = self.detections.columns.width();
        if self.config.reproducible && self.config.detects() {
            // Room for the whole batch, so that no race decides which photons are kept.
            self.unload_catch();
            let is_full = self.detections.saved == self.config.output.max_detections;
            let room = if is_full { 0 } else { photons.end - photons.start };
            self.ledger.catch = Catch::new(room as usize, width);
        }
        let follow_all = if self.config.reproducible { transport_reproducibly } else { transport };

        let (start, compiling) = (Instant::now(), self.device.stats().compile_time);
        self.device.scope(|| follow_all(photons, &self.scene, &mut self.ledger, width))?;
        Ok(start.elapsed().saturating_sub(self.device.stats().compile_time - compiling))
    }

    /// Fails if all the `photons` so far have missed the tissue.
    fn check_aim(&self, photons: u64) -> Result<()> {
        if self.ledger.missed.to_vec() == [photons] {
            let problem = "its light misses the tissue: check Pos and Dir";
            return Err(Error::invalid("Optode.Source", problem));
        }
        Ok(())
    }

    fn unload_catch(&mut self) {
        let Detections { total, columns, rows, saved } = &mut self.detections;
        let room = self.config.output.max_detections - *saved;
        *total += self.ledger.catch.arrivals();
        *saved += self.ledger.catch.unload(room, columns.width(), rows);
        self.ledger.catch = Catch::new(0, columns.width());
    }

    pub fn finish(mut self) -> Result<Results> {
        self.check_aim(self.config.photons)?;
        let launched = self.launched();
        if launched <= 0.0 {
            return Err(Error::invalid("Optode.Source", "none of its light enters the tissue"));
        }
        self.unload_catch();
        let (config, output) = (self.config, &self.config.output);
        let normalizer = volume::normalizer(config, launched);
        Ok(Results {
            photons: config.photons,
            launched_energy: launched,
            absorbed: self.absorbed() / launched,
            abandoned: self.ledger.abandoned.to_vec()[0],
            duration: self.duration,
            normalizer,
            volume: output.volume.then(|| self.volume(normalizer)),
            detections: output.detections.then_some(self.detections),
        })
    }
}
