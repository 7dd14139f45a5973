//! Media for each voxel, separate sources and shared patterns, each against a plainer run.

use std::ops::ControlFlow;

use offload::Device;
use umcx_sim::config::{
    Choice, DetectedFields, Detector, Emitter, Focus, Gates, Medium, Mixture, Pattern, Source,
};
use umcx_sim::{Config, simulate_on};

use crate::support::*;

on_cpu_and_gpu!(
    voxels_that_hold_the_labels_media_give_their_result,
    a_mixed_voxel_is_one_of_its_labels_at_each_entry,
    mixed_refractive_indices_absorb_as_in_pmcx,
    each_source_equals_a_run_of_it_alone,
    detected_photons_name_their_source,
    each_pattern_equals_a_run_of_it_alone,
    negative_patterns_subtract,
);

fn layers(photons: u64) -> Config {
    let mut config = block([6, 7, 8], TURBID, photons);
    config.media.push(Medium { mua: 0.3, mus: 2.0, g: 0.9, n: 1.2 });
    layer(&mut config, |z| [0, 1, 2][z.div_ceil(4)]);
    config.gates = Gates { start: 0.0, end: 1e-10, step: 5e-11 };
    config
}

fn values(config: &Config) -> Vec<f32> {
    run(config).volume.unwrap().values
}

fn voxels_that_hold_the_labels_media_give_their_result() {
    for (reflect, g, n) in [(true, 0.9, 1.2), (false, 0.9, 1.2), (true, TURBID.g, TURBID.n)] {
        let mut config = layers(photons(5000));
        (config.reflect, config.media[2].g, config.media[2].n) = (reflect, g, n);
        (config.specular, config.output.reflectance) = (true, true);
        let gap = distance(&values(&config), &values(&with_voxel_media(&config)));
        assert!(gap < 2e-3, "{reflect} {g} {n}: {gap}");

        config.photons = 200;
        let mut labelled = with_voxel_media(&config);
        (labelled.grid, labelled.media) = (config.grid.clone(), vec![CLEAR, TURBID, TURBID]);
        let paths =
            |config: &Config| run_detecting(config).0.detections.unwrap().rows[..1400].to_vec();
        assert!(
            distance(&paths(&labelled), &paths(&config)) < 0.02,
            "the labels keep their columns"
        );
    }
}

fn a_mixed_voxel_is_one_of_its_labels_at_each_entry() {
    let mut config = block([3, 3, 4], CLEAR, photons(20_000).min(500_000));
    config.media.push(Medium { mua: 1.0, ..CLEAR });
    config.mixtures = Some(vec![Mixture { label: 2, share: 0.25 }; 36]);
    let (results, exits) = run_detecting(&config);
    let (loss, energy) = (0.25 * (1.0 - (-1f64).exp()), results.volume.unwrap().values);
    for z in 0..4 {
        let (expected, noise) = (loss * (1.0 - loss).powi(z), 0.28 / (exits.len() as f64).sqrt());
        assert_near("energy", energy[9 * z as usize + 4].into(), expected, 4.5 * noise);
    }
    assert_mean("path in the second label", &exits, |exit| exit.paths[1], 1.0);
    assert_mean("its variance", &exits, |exit| (exit.paths[1] - 1.0).powi(2), 0.75);

    for (label, share, word) in [(0, 0.5, "label 0"), (3, 0.5, "Media"), (2, f32::NAN, "share")] {
        config.mixtures.as_mut().unwrap()[5] = Mixture { label, share };
        let message = try_run(&config).err().unwrap().to_string();
        assert!(message.contains("[2, 1, 0]") && message.contains(word), "{message}");
    }
}

/// The shares are those of pmcx 0.8.1, with 10⁶ photons.
fn mixed_refractive_indices_absorb_as_in_pmcx() {
    for (reflect, expected) in [(false, 0.2235), (true, 0.3248)] {
        let first = Medium { mua: 0.01, mus: 1.0, g: 0.1, n: 1.3 };
        let mut config = block([12; 3], first, photons(20_000).min(500_000));
        config.media.push(Medium { mua: 0.05, mus: 3.0, g: 0.8, n: 1.6 });
        config.mixtures = Some(vec![Mixture { label: 2, share: 0.25 }; 1728]);
        config.reflect = reflect;
        assert_near("absorbed", volume_sum(&run(&config)), expected, 0.008);
    }
}

fn two_sources(photons: u64) -> Config {
    let mut config = layers(photons);
    // Half of the second's light misses the grid.
    let disk = Emitter::Disk { radius: 2.0, inner_radius: 0.0, sector: None };
    config.sources.push(Source::new(disk, [0.0, 3.0, -1.0], DOWN));
    config
}

fn each_source_equals_a_run_of_it_alone() {
    let mut config = two_sources(photons(60_000));
    config.source_choice = Choice::Apart;
    let apart = run(&config).volume.unwrap();
    let noise = 12.0 / (config.photons as f64).sqrt();
    for index in [0, 1] {
        let mut alone = config.clone();
        (alone.sources, alone.source_choice) =
            (vec![config.sources[index].clone()], Choice::Together);
        config.source_choice = Choice::Only(index);
        let alone = values(&alone);
        assert!(distance(&values(&config), &alone) < 1e-5);
        let gap = distance(apart.map(index), &alone);
        assert!(gap < noise, "{gap}");
    }
    (config.source_choice, config.sources[1].weight) = (Choice::Apart, 3.0);
    let weighted = run(&config).volume.unwrap();
    for (index, strength) in [(0, 0.5), (1, 1.5)] {
        let expected: Vec<_> = apart.map(index).iter().map(|value| value * strength).collect();
        assert!(distance(weighted.map(index), &expected) < 1e-4);
    }
}

fn detected_photons_name_their_source() {
    let mut config = two_sources(2000);
    config.sources[1].weight = 2.0;
    config.detectors = vec![Detector { position: [2.0, 3.0, 1.0], radius: 2.0 }];
    config.output.fields = DetectedFields::DETECTOR | DetectedFields::WEIGHT;
    let kinds = |config: &Config| {
        let mut rows = run(config).detections.unwrap().rows.as_chunks::<2>().0.to_vec();
        rows.sort_by(|a, b| a[0].total_cmp(&b[0]));
        rows.dedup();
        rows
    };
    assert_eq!(kinds(&config), [[65537.0, 1.0], [131073.0, 2.0]]);
    config.source_choice = Choice::Only(1);
    assert_eq!(kinds(&config), [[1.0, 2.0]]);
}

fn lit_by(images: &[[f32; 4]]) -> Config {
    let mut config = layers(photons(5000));
    let weights = (0..4).flat_map(|pixel| images.iter().map(move |image| image[pixel])).collect();
    let (edges, pattern) =
        ([[4.0, 0.0, 0.0], [0.0, 5.0, 0.0], [0.0; 3]], Pattern { dims: [2, 2, 1], weights });
    config.sources = vec![Source::new(Emitter::Pattern { edges, pattern }, [1.0, 1.0, 0.0], DOWN)];
    config.sources[0].patterns = images.len();
    config
}

fn each_pattern_equals_a_run_of_it_alone() {
    let images = [[1.0, 0.5, 0.0, 0.0], [0.0, 2.0, 0.0, 7.0], [0.1, 0.0, 0.0, 0.0]];
    for frequency in [0.0, 1e9] {
        let volume = |images: &[[f32; 4]]| {
            let mut config = lit_by(images);
            config.frequency = frequency;
            run(&config).volume.unwrap()
        };
        let shared = volume(&images);
        for map in 0..shared.maps.count() {
            let gap = distance(shared.map(map), volume(&[images[map % 3]]).map(map / 3));
            assert!(gap < 2e-3, "map {map}: {gap}");
        }
    }
}

fn negative_patterns_subtract() {
    let mut config = lit_by(&[[3.0, 0.0, 1.0, 0.0], [0.0, 2.0, 0.0, 0.0], [3.0, -2.0, 1.0, 0.0]]);
    let normalised = run(&config).volume.unwrap();
    config.output.normalize = false;
    let raw = run(&config).volume.unwrap();
    let difference: Vec<_> = raw.map(0).iter().zip(raw.map(1)).map(|(a, b)| a - b).collect();
    assert!(distance(raw.map(2), &difference) < 1e-5);
    let scaled: Vec<_> =
        difference.iter().map(|value| value / (config.photons as f32 * 0.5)).collect();
    assert!(distance(normalised.map(2), &scaled) < 1e-5);
}

/// A broad source's tally that is too large for a GPU's cache goes through a buffer of `f32`. This
/// one is broad only in name, so that every photon adds the same amount to one voxel.
fn assert_buffer_loses_nothing(device: Device, photons: u64) {
    let mut config = block([2, 1500, 1500], Medium { mua: 1.0, ..CLEAR }, photons);
    let disk = Emitter::Disk { radius: 20.0, inner_radius: 0.0, sector: None };
    config.void_time = false;
    let far = [-1e4, 5.5, 5.5];
    config.sources = vec![Source::new(disk, far, [1.0, 0.0, 0.0]).with_focus(Focus::At(1e4))];
    let results = device.scope(|| run(&config));
    assert_near("the energy", volume_sum(&results) / results.absorbed, 1.0, 2e-5);
    assert!(results.volume.unwrap().at([0, 5, 5, 0]) > 0.6);
}

#[test]
fn a_large_tally_loses_nothing_on_emu() {
    assert_buffer_loses_nothing(Device::emu().unwrap(), 100_000);
}

#[test]
#[ignore = "needs a GPU"]
fn a_large_tally_loses_nothing_on_cuda() {
    assert_buffer_loses_nothing(Device::cuda(0).unwrap(), 50_000_000);
}

#[test]
fn several_devices_give_the_result_of_one() {
    let mut config = two_sources(6000);
    config.detectors = vec![Detector { position: [2.0, 3.0, 1.0], radius: 2.0 }];
    (config.source_choice, config.output.seeds) = (Choice::Apart, true);
    let (cpu, mut heard) = (Device::cpu(), 0);
    let progress = |done| {
        heard = done;
        ControlFlow::Continue(())
    };
    let shared = simulate_on(&config, &[(cpu, 50.0), (cpu, 0.0), (cpu, 20.0)], progress).unwrap();
    let single = cpu.scope(|| run(&config));
    assert_eq!((heard, &shared.detections), (6000, &single.detections));
    assert!(distance(&shared.volume.unwrap().values, &single.volume.unwrap().values) < 1e-6);
    config.photons = u64::MAX;
    let stopped = simulate_on(&config, &[(cpu, 1.0); 2], |_| ControlFlow::Break(()));
    assert!(matches!(stopped, Err(umcx_sim::Error::Interrupted)));
}
