//! Whether two devices agree within Monte Carlo noise.
//!
//! Each run is cut into groups of photons. The spread among the groups measures the noise of any
//! sum, whatever the physics, and Welch's t measures a difference against it.

use std::fmt;
use std::ops::ControlFlow;

use offload::Device;

use crate::transport::Run;
use crate::{Config, Error, Result, Results, Volume};

const GROUPS: u64 = 16;
const MIN_PHOTONS: u64 = 16 * GROUPS;
/// The grid is cut into at most this many regions along each axis, and time into as many spans.
const PARTS: usize = 8;
/// Chance alone passes this many standard deviations, in any of the 500 or so sums, in about one
/// comparison in 20,000.
const LIMIT: f64 = 7.0;
/// Devices round differently by less than this share, even where there is no noise.
const ROUNDING: f64 = 1e-4;

/// Two runs of one simulation, side by side. It displays as a report.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// Where they ran.
    pub devices: [Device; 2],
    /// What each gave.
    pub runs: [Results; 2],
    /// The first's volume less the second's.
    pub difference: Volume,
    /// The difference of each voxel over all gates, in standard deviations; x fastest.
    pub deviations: Vec<f64>,
    /// The largest difference in each kind of sum, in standard deviations.
    findings: [(&'static str, f64); 5],
}

/// Runs a simulation on two devices, with the volume switched on, and compares the results.
///
/// `progress` is as for [`simulate`](crate::simulate), and counts the photons of both runs.
pub fn compare(
    config: &Config,
    devices: [Device; 2],
    mut progress: impl FnMut(u64) -> ControlFlow<()>,
) -> Result<Comparison> {
    if config.photon_count() < MIN_PHOTONS {
        let problem = format!("it takes at least {MIN_PHOTONS} to measure the noise");
        return Err(Error::invalid("Session.Photons", problem));
    }
    let mut config = config.clone();
    config.output.volume = true;
    let first = sample(&config, devices[0], &mut progress)?;
    let second = sample(&config, devices[1], &mut |done| progress(config.photon_count() + done))?;
    Ok(Comparison::new(devices, first, second))
}

impl Comparison {
    fn new(
        devices: [Device; 2],
        (first, a): (Results, Sums),
        (second, b): (Results, Sums),
    ) -> Self {
        let largest = |a: &[Series], b: &[Series]| {
            a.iter().zip(b).map(|(a, b)| a.deviation(b).abs()).max_by(f64::total_cmp).unwrap_or(0.0)
        };
        let [one, other] = [&first, &second].map(|run| run.volume.as_ref().expect("switched on"));
        let values = one.values.iter().zip(&other.values).map(|(a, b)| a - b).collect();
        Comparison {
            devices,
            difference: Volume { dims: one.dims, maps: one.maps, values },
            deviations: a.voxels.iter().zip(&b.voxels).map(|(a, b)| a.deviation(b)).collect(),
            findings: [
                ("launched energy", largest(&[a.launched], &[b.launched])),
                ("absorbed energy", largest(&[a.absorbed], &[b.absorbed])),
                ("detected photons", largest(&[a.detected], &[b.detected])),
                ("worst region", largest(&a.regions, &b.regions)),
                ("worst time span", largest(&a.spans, &b.spans)),
            ],
            runs: [first, second],
        }
    }

    /// Whether noise explains every difference.
    pub fn agrees(&self) -> bool {
        self.findings.iter().all(|&(_, deviation)| deviation < LIMIT)
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (device, run) in self.devices.iter().zip(&self.runs) {
            writeln!(f, "{device}: {run}")?;
        }
        writeln!(f, "differences, in standard deviations (the limit is {LIMIT}):")?;
        for (name, deviation) in self.findings {
            writeln!(f, "  {name:<17}{deviation:6.2}")?;
        }
        let [first, second] = self.devices;
        let verdict = if self.agrees() { "agree within" } else { "differ by more than" };
        write!(f, "{first} and {second} {verdict} Monte Carlo noise")
    }
}

/// A sum that grows with each group of photons.
#[derive(Clone, Copy, Default)]
struct Series {
    total: f64,
    /// Of each group's part.
    squares: f64,
}

impl Series {
    fn grow_to(&mut self, total: f64) {
        self.squares += (total - self.total).powi(2);
        self.total = total;
    }

    /// The variance of the total.
    fn variance(&self) -> f64 {
        let groups = GROUPS as f64;
        let noise = (groups * self.squares - self.total.powi(2)).max(0.0) / (groups - 1.0);
        noise + (ROUNDING * self.total).powi(2)
    }

    fn deviation(&self, other: &Series) -> f64 {
        let variance = self.variance() + other.variance();
        (self.total - other.total) / variance.sqrt().max(f64::MIN_POSITIVE)
    }
}

#[derive(Default)]
struct Sums {
    launched: Series,
    absorbed: Series,
    detected: Series,
    voxels: Vec<Series>,
    regions: Vec<Series>,
    spans: Vec<Series>,
}

impl Sums {
    fn grow_to(&mut self, run: &Run) {
        let volume = run.raw_volume();
        let [nx, ny, nz, gates] = volume.dims;
        let voxels = volume.over_all_gates();
        let (mut regions, mut spans) = ([0.0; PARTS.pow(3)], [0.0; PARTS]);
        for (index, sum) in voxels.iter().enumerate() {
            let (x, y, z) = (index % nx, index / nx % ny, index / (nx * ny));
            regions[x * PARTS / nx + PARTS * (y * PARTS / ny + PARTS * (z * PARTS / nz))] +=
                sum.abs();
        }
        for (gate, values) in volume.values.chunks(voxels.len()).enumerate() {
            spans[gate % gates * PARTS / gates] +=
                values.iter().map(|&v| f64::from(v.abs())).sum::<f64>();
        }
        let grow_all = |series: &mut Vec<Series>, totals: &[f64]| {
            series.resize(totals.len(), Series::default());
            series.iter_mut().zip(totals).for_each(|(series, &total)| series.grow_to(total));
        };
        self.launched.grow_to(run.launched());
        self.absorbed.grow_to(run.absorbed());
        self.detected.grow_to(run.detected() as f64);
        grow_all(&mut self.voxels, &voxels);
        grow_all(&mut self.regions, &regions);
        grow_all(&mut self.spans, &spans);
    }
}

fn sample(
    config: &Config,
    device: Device,
    progress: &mut dyn FnMut(u64) -> ControlFlow<()>,
) -> Result<(Results, Sums)> {
    let photons = config.photon_count();
    let (mut run, mut sums) = (Run::new(config, device, 0..photons)?, Sums::default());
    for groups_left in (0..GROUPS).rev() {
        run.advance_to(photons - groups_left * (photons / GROUPS), progress)?;
        sums.grow_to(&run);
    }
    Ok((run.finish()?, sums))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{Emitter, Gates, Grid, Medium, Source};

    /// Whether a run agrees with one of another seed that `change` has also altered.
    fn agrees_after(change: impl Fn(&mut Config)) -> bool {
        let grid = Grid { dims: [8; 3], labels: vec![1; 512], voxel_size: 1.0 };
        let media = vec![Medium { mua: 0.05, mus: 1.0, g: 0.5, n: 1.0 }; 2];
        let gates = Gates { start: 0.0, end: 2e-10, step: 5e-11 };
        let source = Source::new(Emitter::Pencil, [4.5, 4.5, 0.0], [0.0, 0.0, 1.0]);
        let mut config = Config::new(grid, media, gates, source, 10_000);
        let run = |config: &Config| {
            sample(config, Device::cpu(), &mut |_| ControlFlow::Continue(())).unwrap()
        };
        let first = run(&config);
        config.seed = 7;
        change(&mut config);
        Comparison::new([Device::cpu(); 2], first, run(&config)).agrees()
    }

    #[test]
    fn noise_is_told_from_other_physics() {
        assert!(agrees_after(|_| {}));
        assert!(!agrees_after(|config| config.media[1].mua *= 1.15));
        assert!(!agrees_after(|config| config.sources[0].position[0] = 3.5));
        assert!(!agrees_after(|config| config.media.iter_mut().for_each(|medium| medium.n = 1.3)));
    }
}
