//! Shows that mapping ragged rows takes time in proportion to their number.
//!
//! Run it with `OFFLOAD_DEVICE=cuda` or `emu`. It fails if ten times the rows cost more than twelve
//! times as much.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use offload::prelude::*;

const REPEATS: u32 = 15;
const MOST: f64 = 12.0;

#[offload]
fn increment(rows: &mut [Vec<u32>]) {
    #[offload]
    for row in rows.iter_mut() {
        for cell in row.iter_mut() {
            *cell += 1;
        }
    }
}

/// The best time to send the rows, touch each cell and fetch them.
fn round_trip(count: usize) -> Duration {
    let mut rows: Vec<_> = (0..count).map(|row| vec![0; 1 + row % 8]).collect();
    let copies = Device::current().stats().copies;
    let time = |_| {
        let start = Instant::now();
        increment(&mut rows);
        start.elapsed()
    };
    let best = (0..REPEATS).map(time).min().expect("it repeats");
    assert!(rows.iter().flatten().all(|&cell| cell == REPEATS));
    let copies = (Device::current().stats().copies - copies) / u64::from(REPEATS);
    println!(
        "{count:>9} rows: {best:>10.2?}, {:.1} ns a row, {copies} copies",
        best.as_secs_f64() * 1e9 / count as f64
    );
    best
}

fn main() -> ExitCode {
    if Device::current().is_cpu() {
        eprintln!("the CPU maps nothing; set OFFLOAD_DEVICE to cuda or emu");
        return ExitCode::FAILURE;
    }
    let (few, many) = (round_trip(100_000), round_trip(1_000_000));
    let ratio = many.div_duration_f64(few);
    println!(
        "on {}, ten times the rows cost {ratio:.1} times as much (at most {MOST})",
        Device::current()
    );
    if ratio <= MOST { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
