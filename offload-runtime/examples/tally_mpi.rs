//! A histogram whose samples are dealt to MPI ranks, with the same bits for any number of them.
//!
//! Build it with `--features mpi`, and run `mpirun -n 3 tally_mpi [samples]`.

#![forbid(unsafe_code)]

use std::ops::Range;

use offload::ranks::{self, mpi::traits::*};
use offload::{math, prelude::*};

const BINS: usize = 100_000;

#[derive(Offload)]
struct Histogram {
    weights: Tally<f64>,
    counts: Tally<u32>,
}

/// The weights span many orders of magnitude, so their order would show in a rounded sum.
#[offload]
fn sample(samples: Range<u64>) -> Histogram {
    let mut histogram = Histogram { weights: Tally::zeros(BINS), counts: Tally::zeros(BINS) };
    #[offload(map(tofrom: histogram), reproducible)]
    for index in samples {
        let x = (index as f64 * 0.618_033_988_749_895).fract();
        let bin = (x * BINS as f64) as usize;
        histogram.weights.add(bin, math::sinh(20.0 * math::sin(index as f64)));
        histogram.counts.add(bin, 1);
    }
    histogram
}

fn main() {
    ranks::run(|world| -> Result<(), std::num::ParseIntError> {
        let samples = std::env::args().nth(1).map_or(Ok(500_000), |text| text.parse())?;
        let mut histogram = sample(ranks::share(samples, world));
        histogram.weights.reduce_over(world);
        histogram.counts.reduce_over(world);

        let expected = sample(0..if world.rank() == 0 { samples } else { 0 });
        assert!(histogram.weights.to_vec() == expected.weights.to_vec(), "the weights differ");
        assert!(histogram.counts.to_vec() == expected.counts.to_vec(), "the counts differ");
        if world.rank() == 0 {
            let (ranks, device) = (world.size(), Device::current());
            println!(
                "{samples} samples give the same bits from {ranks} ranks on {device} as from one"
            );
        }
        Ok(())
    });
}
