//! Tables of angles, modulated light, and trajectories.

use std::f64::consts::{PI, TAU};

use offload::Device;
use umcx_sim::Waypoint;
use umcx_sim::config::{Choice, Gates, LaunchAngles, Medium, Quantity};

use crate::support::*;

on_cpu_and_gpu!(
    a_table_sets_the_deflections,
    a_table_sets_the_launch_angles,
    modulated_light_falls_behind_by_its_time_of_flight,
    length_is_the_weight_on_entry_times_the_path,
    the_flight_to_the_tissue_can_be_free,
    trajectories_end_where_photons_are_detected,
);

fn a_table_sets_the_deflections() {
    let mut config = block([8; 3], TURBID, photons(4000).min(1_000_000));
    config.phase_function = Some(vec![0.2, 0.9]);
    let (_, exits) = run_detecting(&config);
    // Uniform on each of [−1, 0.2], [0.2, 0.9] and [0.9, 1].
    let mean_cos = (-0.4 + 0.55 + 0.95) / 3.0;
    assert_mean(
        "momentum",
        &exits,
        |exit| exit.momentum[0] - (1.0 - mean_cos) * exit.scatterings[0],
        0.0,
    );
}

fn a_table_sets_the_launch_angles() {
    let mut config = block([8; 3], CLEAR, 4000);
    config.sources[0].position[2] = 4.0;
    let angle = |exit: &Exit| exit.heading[2].clamp(-1.0, 1.0).acos() / PI;
    config.sources[0].angles = Some(LaunchAngles::Quantiles(vec![0.1, 0.2, 0.7]));
    let (_, exits) = run_detecting(&config);
    assert_mean("the angle", &exits, angle, (0.15 + 0.45) / 2.0);
    assert_mean("the lower half", &exits, |exit| f64::from(angle(exit) < 0.2), 0.5);
    assert_mean("the azimuth", &exits, |exit| exit.heading[0] + exit.heading[1], 0.0);
    config.sources[0].angles = Some(LaunchAngles::Discrete(vec![0.1, 0.2, 0.7]));
    let (_, exits) = run_detecting(&config);
    for entry in [0.1, 0.2, 0.7] {
        assert_mean(
            "an entry",
            &exits,
            |exit| f64::from((angle(exit) - entry).abs() < 1e-3),
            1.0 / 3.0,
        );
    }
}

/// Along a ray the weight is exp(−(a + ib)z), whose integral over a voxel has a closed form.
fn modulated_light_falls_behind_by_its_time_of_flight() {
    for (mua, frequency) in [(0.01, 1e9), (0.3, 2e10)] {
        let mut config = block([2, 2, 12], Medium { mua, n: 1.5, ..CLEAR }, 10);
        (config.frequency, config.reflect, config.output.quantity) =
            (frequency, false, Quantity::Fluence);
        let volume = run(&config).volume.unwrap();
        let (a, b) = (f64::from(mua), TAU * frequency * 1.5 / LIGHT_SPEED);
        let integral = |z: f64| {
            let (scale, (sin, cos)) = ((-a * z).exp() / (a * a + b * b), (b * z).sin_cos());
            [scale * (b * sin - a * cos), scale * (a * sin + b * cos)]
        };
        for (z, part) in (0..12).flat_map(|z| [(z, 0), (z, 1)]) {
            let expected = integral(z as f64 + 1.0)[part] - integral(z as f64)[part];
            assert_near("a voxel", volume.map(part)[3 + 4 * z].into(), expected, 2e-5);
        }
    }
}

fn length_is_the_weight_on_entry_times_the_path() {
    let mut config = block([2, 2, 4], Medium { mua: 1.0, ..CLEAR }, 10);
    (config.grid.voxel_size, config.output.quantity) = (0.5, Quantity::Length);
    let volume = run(&config).volume.unwrap();
    for z in 0..4 {
        assert_near("a voxel", volume.at([1, 1, z, 0]).into(), (-0.5 * z as f64).exp(), 1e-5);
    }
}

fn the_flight_to_the_tissue_can_be_free() {
    let mut config = block([2, 2, 4], Medium { mua: 0.1, ..CLEAR }, 10);
    (config.sources[0].position[2], config.gates) =
        (-45.0, Gates { start: 0.0, end: 2e-10, step: 1e-10 });
    for (void_time, gate) in [(true, 1), (false, 0)] {
        config.void_time = void_time;
        let volume = run(&config).volume.unwrap();
        assert!(volume.at([1, 1, 0, gate]) > 0.09 && volume.at([1, 1, 0, 1 - gate]) == 0.0);
    }
}

fn trajectories_end_where_photons_are_detected() {
    let mut config = block([6; 3], Medium { n: 1.0, ..TURBID }, 300);
    config.output.trajectories = true;
    let (results, exits) = run_detecting(&config);
    let waypoints = results.trajectories.unwrap();
    let paths: Vec<_> = waypoints.chunk_by(|a, b| a.photon == b.photon).collect();
    assert_eq!((paths.len(), exits.len()), (300, 300));
    for (path, exit) in paths.into_iter().zip(exits) {
        assert_eq!((path[0].position, path[0].weight), ([3.5, 3.5, 0.0], 1.0));
        assert_eq!(path.len(), exit.scatterings[0] as usize + 2);
        assert_eq!(path[path.len() - 1].position.map(f64::from), exit.at);
        let mut length = 0.0;
        for pair in path.windows(2) {
            let [x, y, z] = [0, 1, 2].map(|axis| pair[1].position[axis] - pair[0].position[axis]);
            length += f64::from(x.hypot(y).hypot(z));
            assert_near("the weight", pair[1].weight.into(), (-0.05 * length).exp(), 1e-4);
        }
        assert_near("the path", length, exit.paths[0], 1e-3);
    }
}

#[test]
fn capped_trajectories_are_the_first_and_name_their_sources() {
    let mut config = block([6; 3], TURBID, 300);
    config.sources.push(config.sources[0].clone());
    (config.sources[1].position[0], config.source_choice) = (1.5, Choice::Apart);
    config.output.trajectories = true;
    let all = Device::cpu().scope(|| run(&config)).trajectories.unwrap();
    for path in all.chunk_by(|a, b| a.photon == b.photon) {
        let Waypoint { position, source, .. } = path[0];
        assert_eq!(source, if position[0] == 1.5 { 2 } else { 1 });
    }
    config.output.max_waypoints = 100;
    let capped = Device::cpu().scope(|| run(&config));
    assert_eq!(capped.trajectories.unwrap(), all[..100]);
    assert!(capped.warnings[0].contains("MaxJumpDebug"));
}
