//! Cuts a run into batches, between which it can report progress and be stopped.

use std::ops::Range;
use std::time::Duration;

use offload::Device;

use super::run::is_reproducible;
use crate::Config;
use crate::results::Columns;

pub const FIRST_SIZE: u64 = 1024;
/// Long beside the milliseconds for which a GPU waits on a batch's last photons.
const TARGET_TIME: Duration = Duration::from_millis(500);
/// A reproducible batch has room to detect every photon, in at most this many values.
const REPRODUCIBLE_VALUES: u64 = 1 << 24;

/// A GPU follows at least this many first batches at once, in about the time of one.
const GPU_WIDTH: f64 = 64.0;

pub struct Batches {
    next: u64,
    size: u64,
    largest: u64,
    is_on_gpu: bool,
}

impl Batches {
    /// Batches from photon number `first` on.
    pub fn new(config: &Config, device: Device, first: u64) -> Batches {
        let fits = REPRODUCIBLE_VALUES / Columns::of(config).width().max(1) as u64;
        let largest = if is_reproducible(config) && config.detects() { fits } else { u64::MAX };
        let is_on_gpu = device.cuda_stream().is_some();
        // Those photons are known to end, and are too few for a GPU to spend a batch on timing them.
        let is_quick = config.replay.is_some() && is_on_gpu;
        let size = if is_quick { largest.min(1 << 22) } else { FIRST_SIZE };
        Batches { next: first, size, largest, is_on_gpu }
    }

    /// Sizes the next batch by the time of the last. A small batch leaves a GPU idle and
    /// understates its speed, so sizes grow toward the target from below.
    pub fn took(&mut self, photons: u64, time: Duration) {
        let idle = if self.is_on_gpu && photons <= FIRST_SIZE { GPU_WIDTH } else { 1.0 };
        let growth = TARGET_TIME.div_duration_f64(time).min(1000.0) * idle;
        let size = ((photons as f64 * growth) as u64).min(self.largest).max(FIRST_SIZE);
        // The library spends milliseconds on proving a loop for each count that is new to it.
        self.size = 1 << size.ilog2();
    }

    /// The next batch of the photons before number `end`, if any are left.
    pub fn next_before(&mut self, end: u64) -> Option<Range<u64>> {
        let left = end.saturating_sub(self.next);
        // The size was rounded down, so there is time to finish a little more than it.
        let is_last =
            self.size > FIRST_SIZE && left <= self.size.saturating_mul(2).min(self.largest);
        let batch = self.next..self.next + if is_last { left } else { left.min(self.size) };
        self.next = batch.end;
        (!batch.is_empty()).then_some(batch)
    }
}
