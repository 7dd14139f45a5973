//! Drives the photon loop from the host, and gathers its results.

mod finish;
#[cfg(feature = "mpi")]
mod reduce;

use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use offload::prelude::*;

use super::batches::{Batches, FIRST_SIZE};
use super::ledger::{Catch, Ledger, empty_buffer};
use super::maths::Native;
use super::replay::{self, Arrival};
use super::scene::{LIGHT_SPEED, Scene};
use super::switches::Records;
use super::{Loop, transport, transport_repeatably, transport_reproducibly, volume};
use crate::config::Replay;
use crate::config::footprint::{cells, require_memory};
use crate::seed::{Arithmetic, SEED_BYTES, Seed};
use crate::{Columns, Config, Detections, Error, Result, Results, Volume, cores};

/// Runs a simulation on a device.
///
/// `progress` hears how many photons are done, about twice a second, and can stop the run with
/// [`Error::Interrupted`].
pub fn simulate(
    config: &Config,
    device: Device,
    mut progress: impl FnMut(u64) -> ControlFlow<()>,
) -> Result<Results> {
    let mut run = Run::new(config, device, 0..config.photon_count())?;
    run.advance_to(config.photon_count(), &mut progress)?;
    run.finish_watched(&mut progress)
}

/// An exact sum of `f32`, and its copy on the way from a device.
const EXACT_BYTES_PER_CELL: usize = 2 * 64;
/// More `f64` sums than this overflow a GPU's cache.
const CACHED_CELLS: usize = 4 << 20;
/// The faces of voxels that make a source broad.
const BROAD_AREA: f32 = 256.0;

/// Light from a broad source reaches all of a large tissue, and waits on memory unless its sums are
/// made smaller. Narrow or gated light waits on the few busiest cells instead, which a buffer slows.
fn gains_by_a_buffer(config: &Config, scene: &Scene) -> bool {
    let is_broad = scene.lamps.iter().all(|lamp| lamp.area() >= BROAD_AREA);
    let tissue = || config.grid.labels.iter().filter(|&&label| label != 0).count();
    let is_plain = scene.keeps.volume && !scene.keeps.gates && !scene.keeps.jacobian;
    is_broad && is_plain && tissue() * config.maps().count() > CACHED_CELLS
}

/// Whether the run is reproducible, as the replay of a reproducible run has to be.
pub fn is_reproducible(config: &Config) -> bool {
    let first = config.replay.as_ref().and_then(|replay| replay.photons.seeds.first());
    let recorded = first.and_then(Seed::from_bytes).map(|seed| seed.arithmetic);
    config.reproducible || recorded == Some(Arithmetic::Reproducible)
}

/// A simulation under way.
pub struct Run<'a> {
    config: &'a Config,
    device: Device,
    arithmetic: Arithmetic,
    batches: Batches,
    scene: Scene,
    ledger: Ledger,
    detections: Detections,
    /// The photons that the whole run launches.
    photons: u64,
    /// In a Jacobian, the weight that reaches the detectors of each map.
    arriving: Vec<f64>,
    duration: Duration,
}

impl<'a> Run<'a> {
    /// A run of these of the photons.
    pub fn new(config: &'a Config, device: Device, photons: Range<u64>) -> Result<Self> {
        config.validate()?;
        let (maps, reproducible) = (config.maps(), is_reproducible(config));
        let gates = if config.output.volume { config.gates.count() } else { 0 };
        let (cells, columns) = (cells(config.grid.dims, gates, maps.count())?, Columns::of(config));
        if reproducible {
            require_memory("--reproducible", cells.saturating_mul(EXACT_BYTES_PER_CELL))?;
        }
        let most = config.output.max_detections.min(config.photon_count() as usize);
        let most = if config.detects() { most } else { 0 };
        let row_bytes = 8 * columns.width() + 24 + SEED_BYTES;
        require_memory("Session.MaxDetPhoton", most.saturating_mul(row_bytes))?;
        let room = if reproducible { 0 } else { most.min((photons.end - photons.start) as usize) };

        let (mut scene, mut ledger) =
            (Scene::new(config), Ledger::new(cells, maps.count() / maps.parts()));
        ledger.catch = Catch::new(room, columns.width());
        if !device.is_cpu() && !reproducible && gains_by_a_buffer(config, &scene) {
            (scene.keeps.buffer, ledger.buffer) = (true, Array::zeros(cells));
        }
        let mut run = Run {
            config,
            device,
            arithmetic: Arithmetic::of(device, reproducible),
            batches: Batches::new(config, device, photons.start),
            scene,
            ledger,
            detections: Detections::none(columns),
            photons: config.photons,
            arriving: Vec::new(),
            duration: Duration::ZERO,
        };
        if let Some(replay) = &config.replay {
            run.load(replay)?;
        }
        Ok(run)
    }

    /// Puts the photons of a replay in the scene.
    fn load(&mut self, replay: &Replay) -> Result<()> {
        let config = self.config;
        self.scene.reruns = replay::reruns(config, replay, &self.scene.clock).into();
        if config.is_jacobian() && config.voxel_media.is_some() {
            let arrivals = self.arrivals_by_following()?;
            self.weigh(|index| arrivals[index]);
        } else if config.is_jacobian() {
            self.weigh(replay::arrival_by_label(config, replay, self.arithmetic));
        }
        let reruns = self.scene.reruns.as_slice();
        self.photons = cores::count(reruns.len(), |index| reruns[index].is_wanted) as u64;
        if self.photons == 0 {
            let problem = "no recorded photon is of this detector and source, and within T0 to T1";
            return Err(Error::invalid("Session.ReplayDet", problem));
        }
        Ok(())
    }

    fn weigh(&mut self, arrival: impl Fn(usize) -> Arrival + Sync) {
        let Scene { reruns, clock, .. } = &mut self.scene;
        self.arriving = replay::weigh(reruns.as_mut_slice(), arrival, self.config, clock);
    }

    /// A path for each label cannot tell what a photon loses in voxels that each differ.
    fn arrivals_by_following(&mut self) -> Result<Vec<Arrival>> {
        let (photons, mut ledger) = (self.scene.reruns.len(), Ledger::new(0, 1));
        ledger.arrivals = Array::zeros(2 * photons);
        self.follow_aside(0..photons as u64, &mut ledger, |keeps| keeps.arrivals = true)?;
        let seconds = f64::from(self.config.grid.voxel_size) / LIGHT_SPEED;
        let arrival = |[weight, time]: &[Atomic<f32>; 2]| Arrival {
            weight: weight.load().into(),
            time: if weight.load() > 0.0 {
                f64::from(time.load()) * seconds
            } else {
                f64::INFINITY
            },
        };
        Ok(ledger.arrivals.as_slice().as_chunks().0.iter().map(arrival).collect())
    }

    /// Follows photons along their paths in the run, keeping only what `choose` switches on.
    fn follow_aside(
        &mut self,
        photons: Range<u64>,
        ledger: &mut Ledger,
        choose: impl FnOnce(&mut Records),
    ) -> Result<()> {
        let Records { time_from_entry, replay, .. } = self.scene.keeps;
        let mut keeps = Records { time_from_entry, replay, ..Records::default() };
        choose(&mut keeps);
        let usual = std::mem::replace(&mut self.scene.keeps, keeps);
        let follow_all = self.photon_loop();
        let outcome = self.device.scope(|| follow_all(photons, &self.scene, ledger, 0));
        self.scene.keeps = usual;
        outcome
    }

    fn photon_loop(&self) -> Loop {
        if self.arithmetic == Arithmetic::Reproducible {
            transport_reproducibly
        } else if self.config.is_retraced() {
            transport_repeatably
        } else if self.scene.has.has_extras() || self.scene.keeps.has_extras() {
            transport::<Native<true>>
        } else {
            transport::<Native<false>>
        }
    }

    /// Follows the photons before number `end` that it has not yet followed.
    pub fn advance_to(
        &mut self,
        end: u64,
        progress: &mut dyn FnMut(u64) -> ControlFlow<()>,
    ) -> Result<()> {
        while let Some(photons) = self.batches.next_before(end) {
            let took = self.batch(photons.clone(), photons.end == end)?;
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

    /// The run of its photons and of the `later` ones.
    pub fn joined(mut self, mut later: Run) -> Self {
        self.ledger.join(&later.ledger);
        self.duration = self.duration.max(later.duration);
        self.unload_catch();
        later.unload_catch();
        let Detections { total, columns, rows, seeds, saved, .. } = &mut self.detections;
        let kept = later.detections.saved.min(self.config.output.max_detections - *saved);
        rows.extend(&later.detections.rows[..kept * columns.width()]);
        seeds.extend(later.detections.seeds.iter().take(kept));
        (*total, *saved) = (*total + later.detections.total, *saved + kept);
        self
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

    /// The volume so far, not normalised.
    pub fn raw_volume(&self) -> Volume {
        let ones = vec![1.0; self.ledger.launches.len()];
        volume::gather(self.config, &self.ledger.volume.to_wide_vec(), &ones)
    }

    /// Returns the time that the loop took, without compilation.
    fn batch(&mut self, photons: Range<u64>, is_last: bool) -> Result<Duration> {
        let width = self.detections.columns.width();
        if self.arithmetic == Arithmetic::Reproducible && self.config.detects() {
            // Room for the whole batch, so that no race decides which photons are kept.
            self.unload_catch();
            let is_full = self.detections.saved == self.config.output.max_detections;
            let room = if is_full { 0 } else { photons.end - photons.start };
            self.ledger.catch = Catch::new(room as usize, width);
        }
        let follow_all = self.photon_loop();

        let (start, compiling) = (Instant::now(), self.device.stats().compile_time);
        self.device.scope(|| follow_all(photons, &self.scene, &mut self.ledger, width))?;
        if is_last && self.scene.keeps.buffer {
            self.device.scope(|| empty_buffer(&mut self.ledger))?;
        }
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
        let Detections { total, columns, rows, seeds, saved, .. } = &mut self.detections;
        let room = self.config.output.max_detections - *saved;
        *total += self.ledger.catch.arrivals();
        let photons = self.ledger.catch.unload(room, columns.width(), rows);
        *saved += photons.len();
        if self.config.output.seeds {
            let streams = photons.map(|photon| self.scene.stream::<Native<true>>(photon));
            let arithmetic = self.arithmetic;
            seeds.extend(streams.map(|stream| Seed { stream, source: 0, arithmetic }.to_bytes()));
        }
        self.ledger.catch = Catch::new(0, columns.width());
    }
}
