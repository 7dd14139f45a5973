//! Random loop nests must give on a device just what they give without their attributes.

#![forbid(unsafe_code)]

mod trial;

use std::fmt;

use offload::Device;
use rayon::prelude::*;
use trial::{Outcome, Trial};

struct Nest {
    source: &'static str,
    /// The largest sizes to try.
    limits: [usize; 4],
    /// Its float sums are regrouped, so its inputs must be small whole numbers.
    regroups: bool,
    /// The lengths of the buffers, for some sizes.
    lens: fn([usize; 4]) -> [usize; 3],
    /// Of the serial program, and of the offloaded one.
    outcomes: fn(&Trial) -> [Outcome; 2],
}

// Generated code is untidy.
#[allow(warnings, clippy::all)]
mod batch {
    use crate::Nest;

    include!(concat!(env!("OUT_DIR"), "/batch.rs"));
}

#[derive(Default)]
pub struct Report {
    /// The runs in which both programs gave the same bits, and those in which both panicked.
    pub values: usize,
    pub panics: usize,
    pub mismatches: Vec<String>,
}

/// Runs each nest of the batch at `trials` sets of sizes.
pub fn compare(device: Device, trials: u64) -> Report {
    let of_nest = |(number, nest): (usize, &'static Nest)| {
        (0..trials).map(move |round| {
            let trial = Trial::new(nest, round, batch::SEED << 40 ^ (number as u64) << 20 ^ round);
            let [serial, offloaded] = device.scope(|| (nest.outcomes)(&trial));
            let why = trial::mismatch(&serial, &offloaded);
            why.map_or(Ok(serial.is_ok()), |why| {
                Err(format!("nest {number}, {trial:?}: {why}\n{}", nest.source))
            })
        })
    };
    let runs: Vec<_> = batch::NESTS.par_iter().enumerate().flat_map_iter(of_nest).collect();
    let count = |returned| runs.iter().filter(|run| **run == Ok(returned)).count();
    let (values, panics) = (count(true), count(false));
    Report { values, panics, mismatches: runs.into_iter().filter_map(Result::err).collect() }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.mismatches.iter().try_for_each(|mismatch| writeln!(f, "{mismatch}"))?;
        write!(
            f,
            "seed {}: {} nests, {} runs with equal results, {} with a panic in both, {} mismatches",
            batch::SEED,
            batch::NESTS.len(),
            self.values,
            self.panics,
            self.mismatches.len()
        )
    }
}
