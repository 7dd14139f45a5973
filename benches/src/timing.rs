//! How a workload is timed and checked. The CubeCL peer includes this file too.

use std::time::{Duration, Instant};

pub struct Measured {
    pub seconds: f64,
    pub check: f64,
}

/// The mean of a thousand cells spread over an output.
pub fn sample(len: usize, cell: impl Fn(usize) -> f64) -> f64 {
    (0..1000).map(|k| cell((k * 1_000_003 + 1) % len)).sum::<f64>() / 1000.0
}

/// Seconds for one call: the median of five batches of at least 20 ms, each ended by a wait.
pub fn time_until(wait: impl Fn(), mut work: impl FnMut()) -> f64 {
    let mut batch = |calls: u32| {
        let start = Instant::now();
        (0..calls).for_each(|_| work());
        wait();
        start.elapsed()
    };
    batch(1);
    let mut calls = 1;
    while batch(calls) < Duration::from_millis(20) {
        calls *= 2;
    }
    let mut batches = [(); 5].map(|()| batch(calls));
    batches.sort_unstable();
    batches[2].as_secs_f64() / f64::from(calls)
}

/// Runs each `NAME:SIZE` that `run` knows, and prints a line for it.
pub fn report(
    workloads: impl Iterator<Item = String>,
    run: impl Fn(&str, usize) -> Option<Measured>,
) {
    for workload in workloads {
        let (name, size) = workload.split_once(':').expect("NAME:SIZE");
        if let Some(Measured { seconds, check }) = run(name, size.parse().expect("a size")) {
            println!("{workload} {seconds:e} {check:e}");
        }
    }
}
