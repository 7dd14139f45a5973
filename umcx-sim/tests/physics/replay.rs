//! Replay, and the Jacobians that it gives.

use std::f64::consts::TAU;

use offload::Device;
use umcx_sim::config::{Choice, DetectedFields, Detector, Gates, Medium, Quantity, Replay};
use umcx_sim::{Config, Detections, Results};

use crate::support::*;

on_cpu_and_gpu!(
    each_type_sums_to_the_weighted_mean_of_each_label,
    a_photon_goes_whole_into_the_gate_of_its_arrival,
    the_jacobian_predicts_a_change_of_absorption,
    detectors_and_sources_can_be_kept_apart,
    any_number_of_sources_is_recorded_and_replayed,
    a_medium_for_each_voxel_gives_the_jacobian_of_its_labels,
    a_replay_detects_the_same_photons_whatever_else_it_keeps,
);

const SIDE: f64 = 0.5;

/// Two layers under two detectors.
fn head() -> Config {
    let mut config =
        block([10, 12, 8], Medium { mus: 2.0, ..TURBID }, photons(10_000).min(500_000));
    config.media.push(Medium { mua: 0.2, mus: 3.0, g: 0.8, n: 1.5 });
    layer(&mut config, |z| if z < 2 { 1 } else { 2 });
    config.grid.voxel_size = SIDE as f32;
    config.gates = Gates { start: 0.0, end: 2e-10, step: 5e-11 };
    let detector = |position| Detector { position, radius: 2.0 };
    config.detectors = vec![detector([8.0, 6.0, 0.0]), detector([5.0, 2.0, 0.0])];
    config.output.fields = DetectedFields::all();
    (config.output.seeds, config.output.max_detections) = (true, 10_000_000);
    config
}

fn record(config: &Config) -> Detections {
    run(config).detections.unwrap()
}

fn replaying(config: &Config, photons: &Detections, quantity: Quantity) -> Config {
    let mut config = config.clone();
    (config.replay, config.output.quantity) = (Some(Replay::new(photons.clone())), quantity);
    config
}

fn replay(config: &Config) -> Results {
    let results = run(config);
    assert_eq!(results.warnings, [""; 0]);
    results
}

/// Each photon's weight and time, by its recorded paths.
fn arrivals(config: &Config, photons: &Detections) -> Vec<(f64, f64)> {
    let arrival = |paths: &[f32]| {
        let along = |property: fn(&Medium) -> f32| -> f64 {
            let media = paths.iter().zip(&config.media[1..]);
            media.map(|(&path, medium)| f64::from(path * property(medium)) * SIDE).sum()
        };
        ((-along(|medium| medium.mua)).exp(), along(|medium| medium.n) / LIGHT_SPEED)
    };
    photons.field(DetectedFields::PATHS).map(arrival).collect()
}

fn sum_over_label(config: &Config, map: &[f32], label: u32) -> f64 {
    let values = map.iter().zip(config.grid.labels.iter().cycle());
    values.filter(|(_, own)| **own == label).map(|(&value, _)| f64::from(value)).sum()
}

fn each_type_sums_to_the_weighted_mean_of_each_label() {
    use {DetectedFields as Field, Quantity::*};
    const FREQUENCY: f64 = 2e9;
    let mut config = head();
    let photons = record(&config);
    config.frequency = FREQUENCY;
    let arrivals = arrivals(&config, &photons);
    let total: f64 = arrivals.iter().map(|(weight, _)| weight).sum();
    type OfTime = fn(f64) -> f64;
    let cases: [(Quantity, usize, Field, OfTime); 9] = [
        (Jacobian, 0, Field::PATHS, |_| SIDE),
        (TimedJacobian, 0, Field::PATHS, |time| SIDE * time),
        (Scatterings, 0, Field::SCATTERINGS, |_| 1.0),
        (TimedScatterings, 0, Field::SCATTERINGS, |time| time),
        (Momentum, 0, Field::MOMENTUM, |_| 1.0),
        (Modulated, 0, Field::PATHS, |time| -SIDE * (TAU * FREQUENCY * time).cos()),
        (Modulated, 1, Field::PATHS, |time| -SIDE * (TAU * FREQUENCY * time).sin()),
        (ModulatedScatterings, 0, Field::SCATTERINGS, |time| (TAU * FREQUENCY * time).cos()),
        (ModulatedScatterings, 1, Field::SCATTERINGS, |time| (TAU * FREQUENCY * time).sin()),
    ];
    for (quantity, part, field, factor) in cases {
        let volume = replay(&replaying(&config, &photons, quantity)).volume.unwrap();
        for label in [1, 2] {
            let terms = photons.field(field).zip(&arrivals);
            let terms = terms
                .map(|(each, &(weight, time))| weight * factor(time) * f64::from(each[label - 1]));
            let (expected, found) = (
                terms.sum::<f64>() / total,
                sum_over_label(&config, volume.map(part), label as u32),
            );
            assert_near(&format!("{quantity:?} {part}"), found / expected, 1.0, 1e-4);
        }
    }
}

fn a_photon_goes_whole_into_the_gate_of_its_arrival() {
    let mut config = head();
    let photons = record(&config);
    config.gates = Gates { start: 2e-11, end: 8e-11, step: 2e-11 };
    let results = replay(&replaying(&config, &photons, Quantity::Jacobian));
    let (mut expected, mut total, mut count) = ([0.0; 3], 0.0, 0);
    for (paths, (weight, time)) in
        photons.field(DetectedFields::PATHS).zip(arrivals(&config, &photons))
    {
        if (2e-11..8e-11).contains(&time) {
            expected[(time / 2e-11) as usize - 1] += weight * SIDE * f64::from(paths[0] + paths[1]);
            (total, count) = (total + weight, count + 1);
        }
    }
    assert!(count < photons.saved());
    assert_near("photons", results.photons as f64 / count as f64, 1.0, 1e-4);
    for (gate, expected) in results.volume.unwrap().values.chunks(960).zip(expected) {
        let found: f64 = gate.iter().map(|&value| f64::from(value)).sum();
        assert_near("a gate", found * total / expected, 1.0, 2e-4);
    }
}

/// The light that leaves is tallied by the transport's own Beer's law, with no use of the paths.
fn the_jacobian_predicts_a_change_of_absorption() {
    const STEP: f32 = 0.004;
    let mut config = head();
    layer(&mut config, |z| [0, 1, 1, 2][z.min(3)]);
    config.detectors = vec![Detector { position: [5.0, 6.0, -999.0], radius: 1000.05 }];
    // With no other way out, the detector sees all that the reflectance does.
    config.boundaries = [umcx_sim::config::Boundary::Mirror; 6];
    let jacobian =
        replay(&replaying(&config, &record(&config), Quantity::Jacobian)).volume.unwrap();
    config.output.reflectance = true;
    let signal = |change: f32| {
        let mut config = config.clone();
        config.media[2].mua += change;
        -sum_over_label(&config, &run(&config).volume.unwrap().values, 0)
    };
    let slope = (signal(-STEP) / signal(STEP)).ln() / f64::from(2.0 * STEP);
    assert_near("the slope", sum_over_label(&config, &jacobian.values, 2) / slope, 1.0, 2e-3);
}

fn detectors_and_sources_can_be_kept_apart() {
    let mut config = head();
    config.sources.push(config.sources[0].clone());
    config.sources[1].position = [6.5, 4.5, 0.0];
    let mut config = replaying(&config, &record(&config), Quantity::Jacobian);
    let mut choose = |detector, source| {
        (config.replay.as_mut().unwrap().detector, config.source_choice) = (detector, source);
        replay(&config).volume.unwrap()
    };
    let apart = choose(Choice::Apart, Choice::Apart);
    assert_eq!((apart.maps.detectors, apart.maps.sources), (2, 2));
    for map in 0..4 {
        let alone = choose(Choice::Only(map % 2), Choice::Only(map / 2));
        assert!(distance(apart.map(map), &alone.values) < 1e-5, "map {map}");
        assert!(distance(apart.map((map + 1) % 4), &alone.values) > 0.3);
    }
}

/// A source's launch weight is its number here, which tells where each photon really came from.
fn any_number_of_sources_is_recorded_and_replayed() {
    for count in [255, 256, 700] {
        let mut config = head();
        // Enough detected photons that the host shares its passes over them among cores.
        (config.photons, config.detecting_faces) = (40_000, [true; 6]);
        config.sources = vec![config.sources[0].clone(); count];
        (1..).zip(&mut config.sources).for_each(|(number, source)| source.weight = number as f32);
        let photons = record(&config);
        let column = |field| Vec::from_iter(photons.field(field).map(|value| value[0] as u32));
        let (ends, sources) = (column(DetectedFields::DETECTOR), column(DetectedFields::WEIGHT));
        assert!(ends.iter().all(|both| (1..=8).contains(&(both % 65536))));
        let in_column = Vec::from_iter(ends.iter().map(|both| both / 65536));
        let (zeros, none) = (vec![0; ends.len()], Vec::new());
        let expected = if count < 256 { (&sources, &none) } else { (&zeros, &sources) };
        assert!((&in_column, &photons.sources) == expected, "{count} sources");

        let mut again = replaying(&config, &photons, Quantity::Jacobian);
        let all = replay(&again);
        assert!(all.detections.unwrap() == photons);
        let weighted = photons.field(DetectedFields::PATHS).zip(arrivals(&config, &photons));
        let (path, weight) = weighted.fold((0.0, 0.0), |(path, total), (paths, (weight, _))| {
            (path + weight * SIDE * f64::from(paths[1]), total + weight)
        });
        let found = sum_over_label(&config, &all.volume.unwrap().values, 2);
        assert_near("the mean path", found * weight / path, 1.0, 1e-4);

        again.source_choice = Choice::Only(count - 1);
        let last = replay(&again).detections.unwrap();
        assert_eq!(last.saved(), sources.iter().filter(|&&it| it == count as u32).count());
        assert!(last.field(DetectedFields::WEIGHT).all(|weight| weight[0] == count as f32));
    }
}

fn a_medium_for_each_voxel_gives_the_jacobian_of_its_labels() {
    let jacobian =
        |config: &Config| replay(&replaying(config, &record(config), Quantity::Jacobian));
    let [by_label, by_voxel] =
        [head(), with_voxel_media(&head())].map(|it| jacobian(&it).volume.unwrap());
    assert!(distance(&by_label.values, &by_voxel.values) < 0.02);
}

fn a_replay_detects_the_same_photons_whatever_else_it_keeps() {
    let mut config = head();
    (config.min_energy, config.output.volume) = (0.9, false);
    let photons = record(&config);
    config.output.volume = true;
    config.media[2].mua = 1.0;
    for quantity in [Quantity::Fluence, Quantity::Momentum] {
        let again = replay(&replaying(&config, &photons, quantity)).detections.unwrap();
        assert!(again.rows == photons.rows && again.seeds == photons.seeds, "{quantity:?}");
    }
}

#[test]
fn other_scattering_is_noticed() {
    let mut config = Device::cpu().scope(head);
    let photons = Device::cpu().scope(|| record(&config));
    config.media[1].mus *= 1.1;
    let results = Device::cpu().scope(|| run(&replaying(&config, &photons, Quantity::Jacobian)));
    assert!(results.warnings[0].contains("did not take their recorded paths"), "{results:?}");
}

fn assert_replays_the_cpus(device: Device) {
    let mut config = Device::cpu().scope(head);
    let mut across = |reproducible| {
        config.reproducible = reproducible;
        let photons = Device::cpu().scope(|| record(&config));
        let results = device.scope(|| run(&replaying(&config, &photons, Quantity::Jacobian)));
        (results.detections.unwrap().rows == photons.rows, results.warnings)
    };
    assert_eq!(across(true), (true, vec![]));
    assert!(across(false).1[0].contains("recorded on cpu"));
}

#[test]
fn emu_replays_the_cpus_photons_if_reproducible_and_else_says_so() {
    assert_replays_the_cpus(Device::emu().unwrap());
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_replays_the_cpus_photons_if_reproducible_and_else_says_so() {
    assert_replays_the_cpus(Device::cuda(0).unwrap());
}
