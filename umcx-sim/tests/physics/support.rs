use std::ops::ControlFlow;

use offload::Device;
use umcx_sim::config::{DetectedFields, Emitter, Gates, Grid, Medium, Quantity, Source};
use umcx_sim::input::Document;
use umcx_sim::{Config, Result, Results, simulate};

/// In mm/s.
pub const LIGHT_SPEED: f64 = 2.997_924_58e11;
pub const CLEAR: Medium = Medium { mua: 0.0, mus: 0.0, g: 1.0, n: 1.0 };
pub const TURBID: Medium = Medium { mua: 0.05, mus: 1.0, g: 0.5, n: 1.4 };
pub const DOWN: [f32; 3] = [0.0, 0.0, 1.0];

/// A GPU affords a thousand times the photons, and so has a thirtieth of the noise.
pub fn photons(on_cpu: u64) -> u64 {
    if Device::current().is_cpu() { on_cpu } else { 1000 * on_cpu }
}

pub fn benchmark(name: &str) -> Config {
    Document::benchmark(name).unwrap().to_config(|_| {}).unwrap()
}

/// A block in air, with a pencil on the middle of its z = 0 face. It tallies energy.
pub fn block(dims: [usize; 3], medium: Medium, photons: u64) -> Config {
    let grid = Grid { dims, labels: vec![1; dims.iter().product()], voxel_size: 1.0 };
    let middle = [(dims[0] / 2) as f32 + 0.5, (dims[1] / 2) as f32 + 0.5, 0.0];
    let gates = Gates { start: 0.0, end: 5e-9, step: 5e-9 };
    let source = Source::new(Emitter::Pencil, middle, DOWN);
    let mut config = Config::new(grid, vec![CLEAR, medium], gates, source, photons);
    config.output.quantity = Quantity::Energy;
    config
}

/// Gives each voxel the label of its z.
pub fn layer(config: &mut Config, label: impl Fn(usize) -> u32) {
    let [nx, ny, _] = config.grid.dims;
    config.grid.labels.chunks_mut(nx * ny).enumerate().for_each(|(z, cells)| cells.fill(label(z)));
}

pub fn try_run(config: &Config) -> Result<Results> {
    simulate(config, Device::current(), |_| ControlFlow::Continue(()))
}

pub fn run(config: &Config) -> Results {
    try_run(config).unwrap()
}

pub fn volume_sum(results: &Results) -> f64 {
    results.volume.as_ref().unwrap().over_all_gates().iter().sum()
}

/// The same tissue, with a medium for each voxel in place of its labels.
pub fn with_voxel_media(config: &Config) -> Config {
    let mut config = config.clone();
    let labels = &mut config.grid.labels;
    config.voxel_media = Some(labels.iter().map(|&label| config.media[label as usize]).collect());
    labels.iter_mut().for_each(|label| *label = 1.min(*label));
    config.media.truncate(2);
    config
}

/// Σ|a − b| / Σ|b|.
pub fn distance(a: &[f32], b: &[f32]) -> f64 {
    assert_eq!(a.len(), b.len());
    let gaps = a.iter().zip(b).map(|(a, b)| f64::from((a - b).abs()));
    gaps.sum::<f64>() / b.iter().map(|b| f64::from(b.abs())).sum::<f64>()
}

/// A detected photon.
pub struct Exit {
    pub detector: usize,
    pub scatterings: Vec<f64>,
    pub paths: Vec<f64>,
    pub momentum: Vec<f64>,
    pub at: [f64; 3],
    pub heading: [f64; 3],
    pub launch_weight: f64,
}

/// Runs with every face detecting and every field recorded.
pub fn run_detecting(config: &Config) -> (Results, Vec<Exit>) {
    let mut config = config.clone();
    config.detecting_faces = [true; 6];
    config.output.fields = DetectedFields::all();
    let results = run(&config);
    let (detections, media) = (results.detections.as_ref().unwrap(), config.media.len() - 1);
    let exit = |row: &[f32]| {
        let mut values = row.iter().map(|&value| f64::from(value));
        let mut take = |count| values.by_ref().take(count).collect::<Vec<_>>();
        Exit {
            detector: take(1)[0] as usize,
            scatterings: take(media),
            paths: take(media),
            momentum: take(media),
            at: take(3).try_into().unwrap(),
            heading: take(3).try_into().unwrap(),
            launch_weight: take(1)[0],
        }
    };
    let exits = detections.rows.chunks(8 + 3 * media).map(exit).collect();
    (results, exits)
}

#[track_caller]
pub fn assert_near(what: &str, found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{what}: {found} is not {expected} ± {tolerance}"
    );
}

/// Asserts a mean over photons to 4.5 standard errors, and to rounding.
#[track_caller]
pub fn assert_mean(what: &str, exits: &[Exit], value: impl Fn(&Exit) -> f64, expected: f64) {
    let count = exits.len() as f64;
    let mean = exits.iter().map(&value).sum::<f64>() / count;
    let squares: f64 = exits.iter().map(|exit| (value(exit) - mean).powi(2)).sum();
    assert_near(
        what,
        mean,
        expected,
        4.5 * squares.sqrt() / count + 1e-4 * expected.abs().max(1.0),
    );
}
