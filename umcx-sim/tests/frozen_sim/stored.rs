//! The stored inputs mean what they did, and the scene of the stored outputs gives their result.
//! `scripts/check_stored_outputs.py` opens the outputs of every format.

use std::fmt::Write;
use std::ops::ControlFlow;

use offload::Device;
use umcx_sim::Config;
use umcx_sim::config::{Detector, Gates, Grid, Medium, Output, Source};
use umcx_sim::input::{BENCHMARKS, Document};

use crate::Folder;

macro_rules! embedded {
    ($($name:literal)*) => { &[$(($name, include_bytes!(concat!("inputs/", $name)))),*] };
}

pub const INPUTS: &[(&str, &[u8])] = embedded!(
    "scene.json" "every_key.json" "dumped.json" "jdata.json" "zlib.json" "gzip.json" "byte.json" "short.json"
    "integer.json" "volume_file.json" "shapes.json" "byte.bin" "short.bin" "integer.bin" "pattern.bin"
);

/// Every field of a `Config`, on one line.
pub fn describe(config: &Config) -> String {
    let Config {
        grid: Grid { dims, labels, voxel_size }, media, gates: Gates { start, end, step }, sources, detectors,
        photons, seed, reflect, specular, min_energy, boundaries, detecting_faces, reproducible, output, ..
    } = config;
    let Output {
        id, folder, format, quantity, volume, normalize, reflectance, detections, fields, max_detections, ..
    } = output;
    let labels = labels.iter().fold(0u64, |hash, &label| hash.wrapping_mul(1_000_003).wrapping_add(label.into()));
    let mut text = format!(
        "grid {dims:?} {labels:x} {voxel_size}; gates {start:e} {end:e} {step:e}; run {photons} {seed} {reflect} \
         {specular} {min_energy} {boundaries:?} {detecting_faces:?} {reproducible}; output {id} {folder:?} \
         {format:?} {quantity:?} {volume} {normalize} {reflectance} {detections} {} {max_detections}",
        fields.bits()
    );
    for Medium { mua, mus, g, n } in media {
        write!(text, "; medium {mua} {mus} {g} {n}").unwrap();
    }
    for Source { emitter, position, direction, weight, focus, .. } in sources {
        write!(text, "; source {emitter:?} {position:?} {direction:?} {weight} {focus:?}").unwrap();
    }
    for Detector { position, radius } in detectors {
        write!(text, "; detector {position:?} {radius}").unwrap();
    }
    text
}

const SOURCES: &str = "pencil isotropic arcsine cone zgaussian disk ring gaussian hyperboloid line slit planar \
                       pencilarray fourier fourierx fourierx2d pattern pattern3d";

#[test]
fn inputs_mean_what_they_did() {
    let (folder, mut found) = (Folder::new(), Vec::new());
    for (name, _) in &INPUTS[..10] {
        found.push(format!("{name}: {}", describe(&folder.config(name))));
    }
    for name in ["cube60", "cube60b", "cube60planar", "cubesph60b", "sphshells", "spherebox", "skinvessel"] {
        assert!(BENCHMARKS.contains(&name));
        found.push(format!("{name}: {}", describe(&Document::benchmark(name).unwrap().to_config(drop).unwrap())));
    }
    for name in SOURCES.split_whitespace() {
        let mut document = Document::open(folder.path("scene.json")).unwrap();
        let source = r#""Param1": [2, 1, 1, 2], "Param2": [0.5, 2, 0.25, 2], "Pattern": {"Data": [1, 2, 3, 4]}"#;
        let source = if name == "pattern3d" { source.replace("2, 1, 1", "2, 2, 1") } else { source.into() };
        let source = if name == "fourierx" { source.replace("0.25, 2", "0.25, 0.5") } else { source };
        document.merge(&format!(r#"{{"Optode": {{"Source": {{"Type": "{name}", {source}}}}}}}"#)).unwrap();
        found.push(format!("{name}: {:?}", document.to_config(drop).unwrap().sources[0].emitter));
    }
    let meanings = Vec::from_iter(include_str!("inputs/meanings.txt").lines());
    assert_eq!(found.len(), meanings.len());
    found.iter().zip(meanings).for_each(|(found, meaning)| assert_eq!(found, meaning));
}

/// Other random numbers would be no break, so the two are compared within their noise.
#[test]
fn the_stored_volume_is_still_the_result() {
    let stored = include_bytes!("outputs/scene.mc2").as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
    let mut config = Folder::new().config("scene.json");
    config.photons = 20_000;
    let results = umcx_sim::simulate(&config, Device::cpu(), |_| ControlFlow::Continue(())).unwrap();
    let values = results.volume.unwrap().values;
    assert_eq!(values.len(), stored.len());
    let distance: f32 = stored.clone().zip(values).map(|(old, new)| (old - new).abs()).sum();
    assert!(distance < 0.1 * stored.sum::<f32>());
}
