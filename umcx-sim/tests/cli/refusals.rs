//! Bad input gets an error that names its cause, exit status 1, and no output file.

use serde_json_lenient::{Value, json};

use crate::{Folder, slab};

/// Each case sets a key, and gives what the error must say besides that key.
fn refuses_each(cases: &[(&str, Value, &str)]) {
    let folder = Folder::new();
    for (key, value, words) in cases {
        folder.refuses(&format!("in.json -j {}", json!({ *key: value })), &[key, words]);
    }
}

#[test]
fn missing_keys() {
    let keys = "Session.Photons Forward Forward.Dt Domain.Media Optode.Source Optode.Source.Pos \
                Optode.Source.Dir Shapes";
    let cases: Vec<_> = keys.split_whitespace().map(|key| (key, Value::Null, "missing")).collect();
    refuses_each(&cases);
}

#[test]
fn wrong_types_and_values() {
    let background = [0, 0, 1, 1];
    refuses_each(&[
        ("Session", json!([1]), "an object"),
        ("Session.Photons", json!("many"), "many"),
        ("Session.Photons", json!(-5), "-5"),
        ("Session.Photons", json!(1.5), "1.5"),
        ("Session.Photons", json!(1e30), "whole"),
        ("Session.Photons", json!(0), "at least 1"),
        ("Session.DoMismatch", json!("yes"), "true"),
        ("Session.BCFlags", json!("aaxaaa"), "aaxaaa"),
        ("Session.SaveDataMask", json!("DQ"), "DQ"),
        ("Session.OutputType", json!("jacobian"), "needs a replay"),
        ("Session.RNGSeed", json!("earlier.mch"), "no file"),
        ("Session.RNGSeed", json!("in.json"), "detected photons"),
        ("Session.Repeat", json!(0), "other than 0"),
        ("Domain.InverseCDF", json!([0.5, 0.4]), "rise"),
        ("Domain.MediaFormat", json!("muamus_float"), "shapes"),
        ("Optode.Source.AngleInverseCDF", json!([0.5, 2]), "between"),
        ("Optode.Source.Frequency", json!(-1), "between"),
        ("Optode.Source.SrcNum", json!(2), "pattern"),
        ("Optode.Source.ID", json!(2), "no source 2"),
        ("Optode.Source.ID", json!(-2), "-1, 0"),
        ("Forward.Dt", json!(0), "positive"),
        ("Forward.Dt", json!(1e-19), "limit"),
        ("Forward.T1", json!(-1), "T0"),
        ("Domain.Step", json!([1, 1, 2]), "equal"),
        ("Domain.LengthUnit", json!(0), "between"),
        ("Domain.Media", json!([background]), "label 1"),
        ("Domain.Media", json!([background, [-1, 1, 0, 1]]), "[1].mua"),
        ("Domain.Media", json!([background, [1, 1e99, 0, 1]]), "[1].mus"),
        ("Domain.Media", json!([background, {"mua": 1, "mus": "_NaN_"}]), "[1].mus"),
        ("Domain.Media", json!([background, [1, 1, 0]]), "4 numbers"),
        ("Domain.VolumeFile", json!("both.bin"), "only one"),
        ("Optode.Source.Dir", json!([0, 0, 0]), "zero"),
        ("Optode.Source.Pos", json!([1, 2]), "3 or 4"),
        ("Optode.Source.Type", json!("gausian"), "did you mean gaussian?"),
        ("Optode.Detector", json!([{"Pos": [1, 2, 3]}]), "[0].R"),
        ("Shapes", json!("cube"), "a list of shapes"),
        ("Shapes", json!([{"Spere": {}}]), "did you mean Sphere?"),
        ("Shapes", json!([{"Grid": {"Size": [60000, 60000, 60000]}}]), "limit"),
        ("Shapes", json!([{"Grid": {"Size": [4, 0, 4]}}]), "[0].Grid.Size"),
        ("Shapes", json!([{"ZLayers": [1, 2]}]), "[0].ZLayers"),
        ("Shapes", json!([{"Sphere": {"O": [1, 1, 1], "R": -1}}]), "[0].Sphere.R"),
    ]);
}

#[test]
fn physics_that_is_not_built() {
    let cases = [
        ("Domain.MediaFormat", json!("svmc")),
        ("Domain.MieScatter", json!([{"radius": 1}])),
        ("Domain.VoxelSize", json!([1, 1, 2])),
        ("Optode.Source.IQUV", json!([1, 1, 0, 0])),
        ("Optode.Source.WaveLength", json!(632.8)),
        ("Session.OutputType", json!("adjoint")),
        ("Session.DebugFlag", json!("R")),
        ("Session.SaveDataMask", json!("DPI")),
    ];
    refuses_each(&cases.map(|(key, value)| (key, value, "not supported")));
}

#[test]
fn broken_arrays() {
    let plain =
        |data| json!({"_ArrayType_": "int8", "_ArraySize_": [1, 2, 2], "_ArrayData_": data});
    let zipped = |size: [u32; 3], codec: &str, data: &str| {
        json!({
            "_ArrayType_": "uint8", "_ArraySize_": size,
            "_ArrayZipType_": codec, "_ArrayZipData_": data,
        })
    };
    let eight_ones = "eJxjZIQAAAAsAAk=";
    refuses_each(&[
        ("Shapes", plain(json!([1, 1, 1])), "only 3 of the 4"),
        ("Shapes", plain(json!([1, 1, 1, 1, 1])), "more than the 4"),
        ("Shapes", plain(json!([1, 1, -1, 1])), "is -1"),
        ("Shapes", plain(json!([1, 1, "x", 1])), "_ArrayData_"),
        ("Shapes", zipped([2, 2, 3], "zlib", eight_ones), "only 8 of the 12"),
        ("Shapes", zipped([2, 2, 1], "zlib", eight_ones), "more than the 4"),
        ("Shapes", zipped([2, 2, 2], "zlib", &eight_ones[..4]), "_ArrayZipData_"),
        ("Shapes", zipped([2, 2, 2], "zlib", "?!"), "base64"),
        ("Shapes", zipped([2, 2, 2], "blosc2zstd", eight_ones), "_ArrayZipType_"),
        ("Shapes", zipped([u32::MAX; 3], "zlib", eight_ones), "limit"),
    ]);
}

#[test]
fn a_grid_too_large_for_its_gates() {
    let huge = r#"in.json -j {"Forward.Dt":1e-11,"Shapes":[{"Grid":{"Size":[1200,1200,1200]}}]}"#;
    Folder::new().refuses(huge, &["Domain.Dim", "Forward.Dt"]);
}

#[test]
fn a_source_that_misses() {
    let away = r#"in.json -j {"Optode.Source.Pos":[50,50,-1]}"#;
    Folder::new().refuses(away, &["Optode.Source"]);
}

#[test]
fn broken_files() {
    let (folder, text) = (Folder::new(), slab().to_string());
    for (contents, words) in [
        ("", "not valid JSON"),
        ("[]", "object"),
        (&text[..text.len() / 2], "line 1"),
        (&text.replace("0.05", "NaN"), "Domain.Media[1][0]"),
        (&text.replace("Photons", "Fotons"), "did you mean Photons?"),
    ] {
        folder.write("broken.json", contents);
        folder.refuses("broken.json", &[words]);
    }
    folder.refuses("absent.json", &["absent.json"]);
}

#[test]
fn bad_command_lines() {
    let folder = Folder::new();
    for (arguments, words) in [
        ("-n 5", "-Q"),
        ("cube6", "did you mean cube60?"),
        ("-Q nothing", "skinvessel"),
        ("in.json --photons 5", "--photon"),
        ("in.json -n", "--photon"),
        ("in.json -n lots", "Photons"),
        ("in.json -j {", "not valid JSON"),
        ("in.json -F tiff", "npy"),
        ("in.json -N", "--net"),
        ("in.json --gscatter 10", "--gscatter: turning"),
        ("in.json --savesed", "the nearest is --saveseed"),
        ("in.json -J {}", "the nearest is -j,"),
        (r#"in.json -j {"Shapes":null,"Domain":{"Dim":null,"VolumeFile":"a.mgz"}}"#, "raw values"),
        ("in.json -G x", "gpuid"),
        ("in.json --device abacus", "abacus"),
        ("in.json --diff cpu", "two devices"),
        ("in.json --plot -S 0", "--plot"),
        ("in.json --root in.json", "in.json"),
    ] {
        folder.refuses(arguments, &[words]);
    }
}
