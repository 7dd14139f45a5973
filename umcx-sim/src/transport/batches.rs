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
    rest: Range<u64>,
    size: u64,
    fixed_size: Option<u64>,
}

impl Batches {
    pub fn new(config: &Config) -> Batches {
        let fits = REPRODUCIBLE_VALUES / Columns::of(config).width().max(1) as u64;
        let fixed_size = config.reproducible.then_some(fits.clamp(1, REPRODUCIBLE_SIZE));
        Batches { rest: 0..config.photons, size: FIRST_SIZE, fixed_size }
    }

    /// Sizes the next batch by the time of the last. A small batch leaves a GPU idle and
    /// understates its speed, so sizes grow toward the target from below.
    pub fn took(&mut self, time: Duration) {
        let growth = TARGET_TIME.div_duration_f64(time).min(1000.0);
        self.size = match self.fixed_size {
            Some(size) => size.min(self.size * 4),
            None => ((self.size as f64 * growth) as u64).max(FIRST_SIZE),
        };
    }
}

impl Iterator for Batches {
    type Item = Range<u64>;

    fn next(&mut self) -> Option<Range<u64>> {
        let batch = self.rest.start..self.rest.end.min(self.rest.start.saturating_add(self.size));
        self.rest.start = batch.end;
        (!batch.is_empty()).then_some(batch)
    }
}
