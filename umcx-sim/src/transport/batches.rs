//! Cuts a run into batches, between which it can report progress and be stopped.

use std::ops::Range;
use std::time::Duration;

use crate::Config;
use crate::results::Columns;

const FIRST_SIZE: u64 = 1024;
const TARGET_TIME: Duration = Duration::from_millis(200);
/// Sums are rounded after each batch, so a reproducible run's sizes cannot depend on the clock.
const REPRODUCIBLE_SIZE: u64 = 1 << 18;
/// A reproducible batch has room to detect every photon, in at most this many values.
const REPRODUCIBLE_VALUES: u64 = 1 << 24;

pub struct Batches {
    done: u64,
    size: u64,
    fixed_size: Option<u64>,
}

impl Batches {
    pub fn new(config: &Config) -> Batches {
        let fits = REPRODUCIBLE_VALUES / Columns::of(config).width().max(1) as u64;
        let fixed_size = config.reproducible.then_some(fits.clamp(1, REPRODUCIBLE_SIZE));
        Batches { done: 0, size: FIRST_SIZE, fixed_size }
    }

    /// Sizes the next batch by the time of the last. A small batch leaves a GPU idle and
    /// understates its speed, so sizes grow toward the target from below.
    pub fn took(&mut self, photons: u64, time: Duration) {
        let growth = TARGET_TIME.div_duration_f64(time).min(1000.0);
        self.size = match self.fixed_size {
            Some(size) => size.min(self.size * 4),
            None => ((photons as f64 * growth) as u64).max(FIRST_SIZE),
        };
    }

    /// The next batch of the photons before number `end`, if any are left.
    pub fn next_before(&mut self, end: u64) -> Option<Range<u64>> {
        let batch = self.done..end.min(self.done.saturating_add(self.size));
        self.done = batch.end;
        (!batch.is_empty()).then_some(batch)
    }
}
