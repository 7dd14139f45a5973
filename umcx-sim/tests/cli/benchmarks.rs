//! The built-in benchmarks against MCX v2025.10 at 10^8 photons.

use crate::Folder;

struct Reference {
    name: &'static str,
    side: usize,
    absorbed_percent: f64,
    detected_per_million: f64,
    sum: f64,
    /// Along x, y, z and the gates.
    centroid: [f64; 4],
}

#[rustfmt::skip]
const MCX: [Reference; 7] = [
    reference("cube60",        60, 17.694, 3011.0, 7.0768e9,  [29.07,  29.07, 7.99,  0.5]),
    reference("cube60b",       60, 27.239, 4513.0, 1.0894e10, [29.06,  29.06, 7.85,  0.5]),
    reference("cube60planar",  60, 25.507, 6567.0, 1.0202e10, [30.00,  30.00, 7.42,  0.5]),
    reference("cubesph60b",    60, 27.018, 4531.0, 1.1057e10, [29.08,  29.08, 8.12,  0.5]),
    reference("sphshells",     60, 51.649, 0.0,    5.7161e9,  [30.00,  30.10, 5.89,  0.5]),
    reference("spherebox",     60, 10.958, 0.0,    4.7138e11, [29.53,  29.54, 9.07,  6.24]),
    reference("skinvessel",   200, 39.761, 0.0,    5.7591e6,  [100.00, 99.89, 67.69, 0.5]),
];

const fn reference(
    name: &'static str,
    side: usize,
    absorbed_percent: f64,
    detected_per_million: f64,
    sum: f64,
    centroid: [f64; 4],
) -> Reference {
    Reference { name, side, absorbed_percent, detected_per_million, sum, centroid }
}

/// Each tolerance is about four standard deviations, or the agreement that we promise if larger.
fn check(mcx: &Reference, photons: f64, options: &str) {
    let (folder, name) = (Folder::new(), mcx.name);
    let run = folder.run(&format!("-Q {name} -n {photons} -F mc2 {options}"));
    let close = |what: &str, found: f64, expected: f64, tolerance: f64| {
        println!("{name}: {what} is {found}; MCX has {expected} ± {tolerance:.3}");
        assert!((found - expected).abs() <= tolerance, "{name}: {what}");
    };
    let noise = 4.0 / photons.sqrt();
    close("absorbed", run.reported("absorbed"), mcx.absorbed_percent, (35.0 * noise).max(0.05));
    let detected = mcx.detected_per_million * photons / 1e6;
    let variance = detected * (1.0 + photons / 1e8);
    close("detected", run.reported("detected"), detected, 4.0 * variance.sqrt());

    let (mut sum, mut moments, n) = (0.0, [0.0; 4], mcx.side);
    for (at, value) in folder.floats(&format!("{name}.mc2")).into_iter().enumerate() {
        let cell = [at % n, at / n % n, at / (n * n) % n, at / (n * n * n)];
        sum += f64::from(value);
        for (moment, index) in moments.iter_mut().zip(cell) {
            *moment += f64::from(value) * (index as f64 + 0.5);
        }
    }
    close("the sum", sum, mcx.sum, mcx.sum * (2.0 * noise).max(0.003));
    for (moment, expected) in moments.into_iter().zip(mcx.centroid) {
        close("the centroid", moment / sum, expected, (0.3 * n as f64 * noise).max(0.1));
    }
}

#[test]
fn the_benchmarks_match_mcx() {
    assert_eq!(MCX.map(|mcx| mcx.name), umcx_sim::input::BENCHMARKS);
    MCX.iter().for_each(|mcx| check(mcx, 3e4, ""));
}

#[test]
#[ignore = "needs a GPU"]
fn the_benchmarks_match_mcx_closely_on_cuda() {
    MCX.iter().for_each(|mcx| check(mcx, 1e8, "--device cuda"));
}
