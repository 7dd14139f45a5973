//! The same simulation on different devices.

use std::ops::ControlFlow;

use offload::Device;
use umcx_sim::config::{Boundary, DetectedFields, Detector, Emitter, Focus, Gates, Source};
use umcx_sim::{Config, compare, output};

use crate::support::*;

/// Nearly every switch at once.
fn busy_scene(photons: u64) -> Config {
    let mut config = block([7, 8, 9], TURBID, photons);
    config.media.push(umcx_sim::config::Medium { mua: 0.4, n: 1.2, ..TURBID });
    layer(&mut config, |z| [0, 1, 2][z.div_ceil(4)]);
    let edges = [[4.0, 0.0, 0.0], [0.0, 9.0, 0.0]];
    let fringes = Emitter::Fourier { edges, periods: [1.0, 2.0], phase: 0.0, depth: 1.0 };
    let disk = Emitter::Disk { radius: 2.0, inner_radius: 0.0, sector: None };
    config.sources = vec![
        Source::new(fringes, [1.0, 1.0, -2.0], DOWN).with_focus(Focus::At(20.0)),
        Source::new(disk, [3.0, 4.0, 5.0], [1.0, 2.0, 3.0]).with_focus(Focus::Lambertian),
    ];
    config.detectors = vec![Detector { position: [3.0, 4.0, 1.0], radius: 3.0 }];
    config.gates = Gates { start: 1e-11, end: 1e-10, step: 3e-11 };
    (config.specular, config.min_energy, config.detecting_faces[5]) = (true, 0.05, true);
    config.boundaries[..4].copy_from_slice(&[
        Boundary::Cyclic,
        Boundary::Mirror,
        Boundary::Absorb,
        Boundary::Cyclic,
    ]);
    (config.output.reflectance, config.output.fields) = (true, DetectedFields::all());
    config
}

fn assert_agrees_with_the_cpu(device: Device, photons: u64) {
    let comparison =
        compare(&busy_scene(photons), [Device::cpu(), device], |_| ControlFlow::Continue(()))
            .unwrap();
    assert!(comparison.agrees(), "{comparison}");
    assert!(comparison.runs[1].detections.as_ref().unwrap().total > photons / 100);
}

#[test]
fn emu_agrees_with_the_cpu() {
    assert_agrees_with_the_cpu(Device::emu().unwrap(), 20_000);
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_agrees_with_the_cpu() {
    assert_agrees_with_the_cpu(Device::cuda(0).unwrap(), 2_000_000);
}

/// More photons are detected than kept, so the choice among them must repeat too.
fn assert_files_are_the_cpus(mut config: Config, device: Device) {
    let folder = tempfile::tempdir().unwrap();
    config.output.folder = folder.path().into();
    (config.reproducible, config.output.max_detections) = (true, 300);
    let files = |device: Device| {
        let results = device.scope(|| run(&config));
        assert!(results.detections.as_ref().unwrap().total > 300);
        let paths = output::write(&config, &results).unwrap();
        paths.iter().map(|path| std::fs::read(path).unwrap()).collect::<Vec<_>>()
    };
    assert!(files(Device::cpu()) == files(device), "the files differ");
}

#[test]
fn reproducible_files_are_the_same_on_emu() {
    assert_files_are_the_cpus(busy_scene(8000), Device::emu().unwrap());
}

#[test]
#[ignore = "needs a GPU"]
fn reproducible_files_are_the_same_on_cuda() {
    let mut cube = benchmark("cube60b");
    cube.photons = 200_000;
    for config in [busy_scene(1_000_000), cube] {
        assert_files_are_the_cpus(config, Device::cuda(0).unwrap());
    }
}

#[test]
fn a_photon_depends_only_on_the_seed_and_its_number() {
    let rows = |photons, seed| {
        let mut config = busy_scene(photons);
        config.seed = seed;
        Device::cpu().scope(|| run(&config)).detections.unwrap().rows
    };
    let few = rows(1500, 1);
    assert!(!few.is_empty() && rows(4000, 1).starts_with(&few));
    assert!(!rows(4000, 2).starts_with(&few));
}
