//! Every public item of `umcx_sim`.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use offload::Device;
use umcx_sim::config::{
    Boundary, DetectedFields, Detector, Emitter, Focus, Format, Gates, Grid, Medium, Output, Pattern, Quantity, Source,
};
use umcx_sim::input::Document;
use umcx_sim::{Columns, Comparison, Config, Detections, Error, Result, Results, Volume, compare, output, simulate};

use crate::Folder;

fn go_on(_done: u64) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

fn cube(source: Source) -> Config {
    let grid = Grid { dims: [4, 4, 4], labels: vec![1; 64], voxel_size: 1.0 };
    let media = vec![Medium { mua: 0.0, mus: 0.0, g: 1.0, n: 1.0 }, Medium { mua: 0.1, mus: 1.0, g: 0.5, n: 1.4 }];
    Config::new(grid, media, Gates { start: 0.0, end: 2e-10, step: 1e-10 }, source, 512)
}

fn pencil() -> Source {
    Source::new(Emitter::Pencil, [2.5, 2.5, 0.0], [0.0, 0.0, 1.0])
}

#[test]
fn every_source_shines() {
    let (edge, edges) = ([1.0, 0.0, 0.0], [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
    let pattern = Pattern { dims: [2, 1, 1], weights: vec![1.0, 0.5] };
    let emitters = [
        Emitter::Pencil,
        Emitter::Isotropic,
        Emitter::Cone { half_angle: 0.3, uniform_angle: true },
        Emitter::Arcsine,
        Emitter::AngularGaussian { spread: 0.2 },
        Emitter::Disk { radius: 1.0, inner_radius: 0.5, sector: Some([0.0, 1.0]) },
        Emitter::Gaussian { waist: 0.5, wavelength: 0.0 },
        Emitter::Hyperboloid { waist: 0.5, focus_distance: 1.0, rayleigh_range: 2.0 },
        Emitter::Line { edge, half_angle: 0.1 },
        Emitter::Slit { edge, spread: [0.1, 0.1] },
        Emitter::Planar { edges },
        Emitter::PencilArray { edges, counts: [2, 2] },
        Emitter::Fourier { edges, periods: [1.0, 1.0], phase: 0.0, depth: 1.0 },
        Emitter::Fourier2d { edges, periods: [1.0, 1.0], phases: [0.0, 0.0] },
        Emitter::Pattern { edges: [edges[0], edges[1], [0.0; 3]], pattern },
    ];
    let sources = emitters.map(|emitter| Source::new(emitter, [1.5; 3], [0.0, 0.0, 1.0]));
    let focused = [Focus::Collimated, Focus::At(2.0), Focus::Isotropic, Focus::Lambertian];
    for source in sources.clone().into_iter().chain(focused.map(|focus| sources[10].clone().with_focus(focus))) {
        let absorbed = simulate(&cube(source.clone()), Device::cpu(), go_on).unwrap().absorbed;
        assert!((0.1..0.9).contains(&absorbed), "{source:?}: {absorbed}");
    }
}

#[test]
fn a_run_and_its_files() {
    let device = Device::cpu();
    let (folder, mut config) = (Folder::new(), cube(pencil()));
    assert_eq!((config.grid.index([1, 2, 3]), config.gates.count(), &config.output), (57, 2, &Output::default()));
    config.boundaries =
        [Boundary::Cyclic, Boundary::Mirror, Boundary::Default, Boundary::Cyclic, Boundary::Absorb, Boundary::Fresnel];
    config.detectors.push(Detector { position: [2.0, 2.0, 0.0], radius: 2.0 });
    config.output.folder = folder.path("out");
    config.output.fields = DetectedFields::DETECTOR | DetectedFields::SCATTERINGS | DetectedFields::PATHS
        | DetectedFields::MOMENTUM | DetectedFields::POSITION | DetectedFields::DIRECTION | DetectedFields::WEIGHT;
    assert_ne!(Quantity::Fluence, Quantity::FluenceRate);
    config.output.quantity = Quantity::Energy;
    config.validate().unwrap();
    output::prepare(&config).unwrap();

    let results: Results = simulate(&config, device, go_on).unwrap();
    assert!(results.to_string().starts_with("simulated energy 512.00, speed "));
    let Results { photons, launched_energy, absorbed, abandoned, duration, normalizer, volume, detections, .. } =
        results.clone();
    assert_eq!((photons, launched_energy, abandoned, normalizer), (512u64, 512f64, 0u64, 1.0f64 / 512.0));
    assert!(duration > Duration::ZERO);
    let volume: Volume = volume.unwrap();
    assert_eq!((volume.dims, volume.at([1, 2, 3, 1])), ([4, 4, 4, 2], volume.values[121]));
    assert!((volume.over_all_gates().iter().sum::<f64>() - absorbed).abs() < 1e-4);
    let detections: Detections = detections.unwrap();
    let columns @ Columns { fields, media, .. } = detections.columns;
    assert_eq!((fields.bits(), media, columns.width()), (127u32, 1, 11));
    assert_eq!(columns.range(DetectedFields::POSITION), Some(4..7));
    assert!(detections.total > 0 && detections.rows.len() == 11 * detections.saved());
    assert!(detections.field(DetectedFields::DETECTOR).all(|id| id == [1.0f32]));

    let names = |paths: Vec<PathBuf>| {
        assert!(paths.iter().all(|path| path.is_file()));
        Vec::from_iter(paths.iter().map(|path| path.file_name().unwrap().display().to_string())).join(" ")
    };
    for (format, files) in [
        (Format::Bnii, "output.bnii output_detp.jdb"),
        (Format::Jnii, "output.jnii output_detp.jdt"),
        (Format::Nii, "output.nii output.mch"),
        (Format::Mc2, "output.mc2 output.mch"),
        (Format::Npy, "output.npy output_detp.npy"),
    ] {
        config.output.format = format;
        assert_eq!(names(output::write(&config, &results).unwrap()), files);
    }
    let others = vec![output::write_mask(&config).unwrap(), output::write_plot(&config, &results).unwrap()];
    assert_eq!(names(others), "output_vol.bnii output.png");

    let comparison: Comparison = compare(&config, [Device::cpu(), device], go_on).unwrap();
    assert!(comparison.agrees() && !comparison.to_string().is_empty());
    let Comparison { devices, runs, difference, deviations, .. } = &comparison;
    assert_eq!((devices[1], runs[1].photons, difference.dims), (device, 512, [4, 4, 4, 2]));
    assert!(deviations.iter().any(|deviation: &f64| deviation.is_finite()));
    assert_eq!(names(output::write_difference(&config, &comparison).unwrap()), "output_diff.npy output_diff.png");
    assert_eq!(output::discard_unfinished(|| 7), 7);
}

#[test]
fn documents_and_errors() -> Result<()> {
    let mut document = Document::default();
    document.merge(&Document::open(Folder::new().path("scene.json"))?.clone().to_string())?;
    document.merge(r#"{"Domain": {"OriginType": null}}"#)?;
    document.paint(r#"[{"ZLayers": [1, 1, 2]}]"#)?;
    let mut warnings: Vec<String> = Vec::new();
    let mut config = document.to_config(|warning| warnings.push(warning))?;
    assert!(config.grid.labels[0] == 2 && warnings.concat().contains("OriginType"));

    assert!(matches!(simulate(&config, Device::cpu(), |_| ControlFlow::Break(())), Err(Error::Interrupted)));
    config.media[1].mua = -1.0;
    assert!(matches!(config.validate(), Err(Error::Invalid { key, problem }) if key.contains("Media") && problem != ""));
    let Err(Error::File { path, cause }) = Document::open("absent.json") else { panic!("it opened") };
    assert!(Error::file(path, cause).to_string().starts_with("absent.json: "));
    assert_eq!(Error::invalid("key", "problem").to_string(), "key: problem");
    let error = Error::from("gpu".parse::<Device>().unwrap_err());
    assert!(matches!(error, Error::Device(offload::Error::UnknownDevice { .. })));
    let _: Box<dyn std::error::Error + Send + Sync> = error.into();
    Ok(())
}
