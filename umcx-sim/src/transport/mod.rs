//! Monte Carlo transport: one parallel loop over photons, run in batches.
//!
//! Photons read a [`Scene`] and write a [`Ledger`]. Their physics is in [`photon`].

mod batches;
mod detectors;
mod emitters;
mod lamp;
mod ledger;
mod maths;
mod optics;
mod photon;
mod random;
mod scene;
mod vector;
mod volume;
mod voxels;

use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use offload::prelude::*;

use self::batches::Batches;
pub(crate) use self::detectors::voxels_near;
use self::ledger::{Catch, Ledger};
use self::maths::{Native, Portable};
use self::photon::follow;
use self::scene::Scene;
use crate::results::{Columns, Detections, Results};
use crate::{Config, Error, Result};

/// Follows some photons. Returns the weight that entered tissue, and how much was not absorbed.
#[offload]
fn transport(
    photons: Range<u64>,
    scene: &Scene,
    ledger: &mut Ledger,
    width: usize,
) -> Result<(f64, f64)> {
    let (mut launched, mut unabsorbed, mut record) = (0.0, 0.0, vec![0.0; width]);
    #[offload(map(tofrom: ledger), private(record), reduction(+: launched, unabsorbed), fallible)]
    #[offload(specialize(scene.has, scene.voxels.are_bytes, scene.detectors.layout))]
    #[offload(schedule(dynamic), fast_math)]
    for index in photons {
        let (first, last) = follow::<Native>(index, scene, ledger, &mut record);
        launched += first as f64;
        unabsorbed += last as f64;
    }
    Ok((launched, unabsorbed))
}

/// [`transport`], with the same bits on every device.
#[offload]
fn transport_reproducibly(
    photons: Range<u64>,
    scene: &Scene,
    ledger: &mut Ledger,
    width: usize,
) -> Result<(f64, f64)> {
    let (mut launched, mut unabsorbed, mut record) = (0.0, 0.0, vec![0.0; width]);
    #[offload(map(tofrom: ledger), private(record), reduction(+: launched, unabsorbed), fallible)]
    #[offload(specialize(scene.has, scene.voxels.are_bytes, scene.detectors.layout))]
    #[offload(schedule(dynamic), reproducible)]
    for index in photons {
        let (first, last) = follow::<Portable>(index, scene, ledger, &mut record);
        launched += first as f64;
        unabsorbed += last as f64;
    }
    Ok((launched, unabsorbed))
}

/// Runs a simulation on a device.
///
/// `progress` hears how many photons are done, several times a second, and can stop the run with
/// [`Error::Interrupted`].
pub fn simulate(
    config: &Config,
    device: Device,
    mut progress: impl FnMut(u64) -> ControlFlow<()>,
) -> Result<Results> {
    config.validate()?;
    let mut run = Run::new(config)?;
    let mut batches = Batches::new(config);
    while let Some(photons) = batches.next() {
        let done = photons.end;
        batches.took(device.scope(|| run.batch(photons, device))?);
        if progress(done).is_break() {
            return Err(Error::Interrupted);
        }
    }
    run.finish()
}

/// A simulation under way.
struct Run<'a> {
    config: &'a Config,
    scene: Scene,
    ledger: Ledger,
    detections: Detections,
    launched: f64,
    unabsorbed: f64,
    duration: Duration,
}

impl<'a> Run<'a> {
    fn new(config: &'a Config) -> Result<Self> {
        let (cells, columns) = (volume::cells(config)?, Columns::of(config));
        let most = config.output.max_detections.min(config.photons as usize);
        let most = if config.detects() { most } else { 0 };
        require_memory("Session.MaxDetPhoton", most.saturating_mul(8 * columns.width() + 24))?;
        let room = if config.reproducible { 0 } else { most };
        let ledger = Ledger {
            volume: Tally::zeros(cells),
            missed: Tally::zeros(1),
            abandoned: Tally::zeros(1),
            catch: Catch::new(room, columns.width()),
        };
        Ok(Run {
            config,
            scene: Scene::new(config),
            ledger,
            detections: Detections { total: 0, columns, rows: Vec::new(), saved: 0 },
            launched: 0.0,
            unabsorbed: 0.0,
            duration: Duration::ZERO,
        })
    }

    /// Returns the time that the loop took, without compilation.
    fn batch(&mut self, photons: Range<u64>, device: Device) -> Result<Duration> {
        let (count, is_first) = (photons.end - photons.start, photons.start == 0);
        let width = self.detections.columns.width();
        if self.config.reproducible && self.config.detects() {
            // Room for the whole batch, so that no race decides which photons are kept.
            self.unload_catch();
            let is_full = self.detections.saved == self.config.output.max_detections;
            self.ledger.catch = Catch::new(if is_full { 0 } else { count as usize }, width);
        }
        let follow_all = if self.config.reproducible { transport_reproducibly } else { transport };

        let (start, compiling) = (Instant::now(), device.stats().compile_time);
        let (launched, unabsorbed) = follow_all(photons, &self.scene, &mut self.ledger, width)?;
        let took = start.elapsed().saturating_sub(device.stats().compile_time - compiling);

        if is_first && launched == 0.0 && self.ledger.missed.to_vec() == [count] {
            return Err(Error::invalid(
                "Optode.Source",
                "its light misses the tissue: check Pos and Dir",
            ));
        }
        self.launched += launched;
        self.unabsorbed += unabsorbed;
        self.duration += took;
        Ok(took)
    }

    fn unload_catch(&mut self) {
        let Detections { total, columns, rows, saved } = &mut self.detections;
        let room = self.config.output.max_detections - *saved;
        let (arrived, added) = self.ledger.catch.unload(room, columns.width(), rows);
        *total += arrived;
        *saved += added;
    }

    fn finish(mut self) -> Result<Results> {
        if self.launched <= 0.0 {
            return Err(Error::invalid("Optode.Source", "none of its light enters the tissue"));
        }
        self.unload_catch();
        let (config, output) = (self.config, &self.config.output);
        let normalizer = volume::normalizer(config, self.launched);
        let gather = || volume::gather(config, &self.ledger.volume.to_wide_vec(), normalizer);
        Ok(Results {
            photons: config.photons,
            launched_energy: self.launched,
            absorbed: (1.0 - self.unabsorbed / self.launched).max(0.0),
            abandoned: self.ledger.abandoned.to_vec()[0],
            duration: self.duration,
            normalizer,
            volume: output.volume.then(gather),
            detections: output.detections.then_some(self.detections),
        })
    }
}

/// Asks for the memory at once, since running out later would abort the process.
fn require_memory(key: &str, bytes: usize) -> Result<()> {
    let mut probe = Vec::<u8>::new();
    let refusal =
        |_| format!("needs {:.1} GB, which is more memory than there is", bytes as f64 / 1e9);
    probe.try_reserve_exact(bytes).map_err(|cause| Error::invalid(key, refusal(cause)))?;
    std::hint::black_box(probe);
    Ok(())
}
