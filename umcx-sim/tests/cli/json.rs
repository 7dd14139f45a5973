//! JSON as people write it, and the meaning of its settings.

use serde_json_lenient::json;
use umcx_sim::config::{Boundary, Quantity};

use crate::{Folder, load, slab};

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let folder = Folder::new();
    let text = format!("{:#}", slab());
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants: [Vec<u8>; 7] = [
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r\n").into(),
        text.to_lowercase().into(),
        text.to_uppercase().replace("SLAB", "slab").into(),
        format!("{text}\n}} notes").into(),
        text.replacen('{', "{\"Help\": \"raw\r\n\tbreaks\",", 1).into(),
        utf16,
    ];
    for (index, variant) in variants.iter().enumerate() {
        folder.write("variant.json", variant);
        assert_eq!(folder.config("variant.json"), folder.config("in.json"), "variant {index}");
    }
}

#[test]
fn dotted_keys_yield_to_nested_ones() {
    let (config, warnings) = load(json!({
        "Session": {"Photons": 1e10}, "session.photons": 5, "Optode.Source.Pos": [1, 2, 3],
    }));
    assert_eq!((config.photons, config.sources[0].position), (10_000_000_000, [1.0, 2.0, 3.0]));
    assert_eq!(warnings, [""; 0]);
}

#[test]
fn session_keys_have_mcx_meaning() {
    let (config, _) = load(json!({"Session": {
        "RNGSeed": 4294967295u32, "OutputType": "Flux", "DoMismatch": 0, "DoSaveExit": true,
        "DoDCS": 1, "SaveDataMask": "ds", "BCFlags": "_ramc_001",
    }}));
    assert_eq!((config.seed, config.reflect), (4294967295, false));
    assert_eq!(config.output.quantity, Quantity::Fluence);
    assert_eq!(config.output.fields.bits(), 1 + 2 + 8 + 16 + 32);
    use Boundary::*;
    assert_eq!(config.boundaries, [Default, Fresnel, Absorb, Mirror, Cyclic, Default]);
    assert_eq!(config.detecting_faces, [false, false, true, false, false, false]);
}

#[test]
fn step_is_the_voxel_size_only_if_the_unit_is_one() {
    let size = |unit: f32| {
        load(json!({"Domain": {"LengthUnit": unit, "Step": [0.5, 0.5, 0.5]}})).0.grid.voxel_size
    };
    assert_eq!((size(1.0), size(2.0)), (0.5, 2.0));
}

#[test]
fn origin_type_zero_counts_from_one() {
    let (from_one, _) = load(json!({
        "Domain.OriginType": 0,
        "Optode": {"Source": {"Pos": [3, 3, 1]}, "Detector": [{"Pos": [3, 4, 1], "R": 2}]},
    }));
    assert_eq!(from_one, load(json!({})).0);
}

#[test]
fn doubtful_input_is_warned_of() {
    for (changes, words) in [
        (json!({"Domain.OriginType": null}), "MCX would subtract 1"),
        (json!({"Domain.LengthUnit": null}), "is null"),
        (json!({"Session.DoMissmatch": 0}), "did you mean DoMismatch?"),
        (json!({"Session.Seed": 1}), "did you mean RNGSeed?"),
        (json!({"Optode.Detectors": []}), "did you mean Detector?"),
        (json!({"Session.LengthUnit": 2}), "belongs in Domain"),
        (json!({"Domain.Medium1": 2}), "the nearest known is Media"),
        (json!({"Session.OutputType": "flux"}), "pmcx"),
        (json!({"Session.DoSaveRef": 1}), "no voxel has label 0"),
        (json!({"Session.ReplayDet": 1}), "no replay"),
        (json!({"Session": {"DoSaveSeed": 1, "MinEnergy": 0.1}}), "roulette is off"),
        (json!({"Session": {"DoSaveSeed": 1, "DoPartialPath": 0}}), "no seeds"),
        (json!({"Session.BCFlags": "__m___"}), "detector 1 touches no surface"),
        (json!({"Session.BCFlags": "c__c__1"}), "the -x face detects nothing"),
        (json!({"Optode.Source.Pattern": [1]}), "neither pattern"),
        (json!({"Optode.Detector": [{"Pos": [2, 2.5, 3], "R": 1.9}]}), "touches no surface"),
        (json!({"Optode.Detector": [{"Pos": [9, 2, 0], "R": 1}]}), "touches no surface"),
        (json!({"Optode.Detector": [{"Pos": [2, 2, 0], "R": 1, "Dir": [0, 0, 1]}]}), "is unused"),
        (json!({"Session.RNGSeed": -1}), "from the clock"),
        (json!({"Overlay": [{"Sphere": {"O": [0, 0, 0], "R": 1, "Tga": 2}}]}), "mean Tag?"),
        (json!({"Overlay": [{"Sphere": {"O": [50, 0, 0], "R": 1}}]}), "covers no voxel"),
    ] {
        let (_, warnings) = load(changes);
        assert!(warnings.iter().any(|warning| warning.contains(words)), "{warnings:?}");
    }
    let harmless = json!({"Help": {"Photon": ""}, "Optode.Source": {"Frequency": 0, "SrcNum": 1}});
    assert_eq!(load(harmless).1, [""; 0]);
}
