//! Values from MCX and from the literature.

use offload::Device;
use umcx_sim::Config;
use umcx_sim::config::{Boundary, Medium, Quantity};

use crate::support::*;

on_cpu_and_gpu!(the_benchmarks_match_mcx, van_de_hulst_slab, giovanelli_half_space);

/// MCX v2025.10 at 10⁸ photons: absorbed %, detected per million, the volume's sum, and its centroid.
const MCX: [(&str, f64, f64, f64, [f64; 4]); 7] = [
    ("cube60", 17.694, 3011.0, 7.0768e9, [29.07, 29.07, 7.99, 0.5]),
    ("cube60b", 27.239, 4513.0, 1.0894e10, [29.06, 29.06, 7.85, 0.5]),
    ("cube60planar", 25.507, 6567.0, 1.0202e10, [30.0, 30.0, 7.42, 0.5]),
    ("cubesph60b", 27.018, 4531.0, 1.1057e10, [29.08, 29.08, 8.12, 0.5]),
    ("sphshells", 51.649, 0.0, 5.7161e9, [30.0, 30.1, 5.89, 0.5]),
    ("spherebox", 10.958, 0.0, 4.7138e11, [29.53, 29.54, 9.07, 6.24]),
    ("skinvessel", 39.761, 0.0, 5.7591e6, [100.0, 99.89, 67.69, 0.5]),
];

fn the_benchmarks_match_mcx() {
    assert_eq!(MCX.map(|row| row.0), umcx_sim::input::BENCHMARKS);
    for (name, absorbed, detected, sum, centroid) in MCX {
        let mut config = benchmark(name);
        config.photons = if Device::current().is_cpu() { 20_000 } else { 100_000_000 };
        let (results, photons) = (run(&config), config.photons as f64);
        let tolerance = |deviation: f64, least: f64| (4.0 * deviation / photons.sqrt()).max(least);
        assert_near(name, 100.0 * results.absorbed, absorbed, tolerance(30.0, 0.05));

        let volume = results.volume.as_ref().unwrap();
        let (mut moments, mut total) = ([0.0; 4], 0.0);
        for (mut index, &value) in volume.values.iter().enumerate().filter(|cell| *cell.1 > 0.0) {
            total += f64::from(value);
            for (moment, side) in moments.iter_mut().zip(volume.dims) {
                *moment += f64::from(value) * ((index % side) as f64 + 0.5);
                index /= side;
            }
        }
        assert_near(name, total / sum, 1.0, tolerance(1.4, 0.003));
        for (moment, expected) in moments.into_iter().zip(centroid) {
            assert_near(
                name,
                moment / total,
                expected,
                tolerance(volume.dims[0] as f64 / 5.0, 0.1),
            );
        }

        let expected = detected * photons / 1e6;
        let found = results.detections.map_or(0, |detections| detections.total);
        assert_near(name, found as f64, expected, 4.0 * (expected * (1.0 + photons / 1e8)).sqrt());
    }
}

/// Cyclic sides make a block as wide as a plane.
fn slab(layers: usize, medium: Medium) -> Config {
    let mut config = block([3, 3, layers], medium, photons(100_000));
    for side in [0, 1, 3, 4] {
        config.boundaries[side] = Boundary::Cyclic;
    }
    config
}

/// Four standard deviations of a mean of weights, and the precision of the published values.
fn tolerance(config: &Config) -> f64 {
    4.0 * 0.4 / (config.photons as f64).sqrt() + 1e-4
}

fn van_de_hulst_slab() {
    let mut config = slab(6, Medium { mua: 1.0, mus: 9.0, g: 0.75, n: 1.0 });
    layer(&mut config, |z| u32::from((1..5).contains(&z)));
    config.grid.voxel_size = 0.05;
    config.output.reflectance = true;
    let results = run(&config);
    let cells = results.volume.as_ref().unwrap().over_all_gates();
    let escaped = |z: usize| -cells[9 * z..][..9].iter().sum::<f64>();
    assert_near("reflected", escaped(0), 0.09739, tolerance(&config));
    assert_near("transmitted", escaped(5), 0.66096, tolerance(&config));
    assert_near("absorbed", results.absorbed, 0.24165, tolerance(&config));
}

fn giovanelli_half_space() {
    for (n, reflected) in [(1.5, 0.2600), (1.0, 0.41495)] {
        let mut config = slab(100, Medium { mua: 1.0, mus: 9.0, g: 0.0, n });
        config.grid.voxel_size = 0.2;
        config.sources[0].position[2] = -1.0;
        (config.specular, config.min_energy) = (true, 0.01);
        let results = run(&config);
        let entered = results.launched_energy / config.photons as f64;
        assert_near("reflected", 1.0 - entered * results.absorbed, reflected, tolerance(&config));
        assert_near("the tally, with roulette", volume_sum(&results) / results.absorbed, 1.0, 1e-5);
    }
}

fn assert_cube60_conserves_energy(device: Device, photons: u64) {
    let mut config = benchmark("cube60");
    (config.photons, config.output.quantity) = (photons, Quantity::Energy);
    let results = device.scope(|| run(&config));
    assert_eq!(results.launched_energy, photons as f64);
    assert_near("tally over absorbed", volume_sum(&results) / results.absorbed, 1.0, 1e-5);
}

#[test]
fn the_tally_holds_the_absorbed_energy() {
    assert_cube60_conserves_energy(Device::cpu(), 3000);
}

#[test]
#[ignore = "needs a GPU"]
fn the_tally_holds_the_absorbed_energy_of_ten_billion_photons_on_cuda() {
    assert_cube60_conserves_energy(Device::cuda(0).unwrap(), 10_000_000_000);
}
