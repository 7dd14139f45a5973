//! Shapes, arrays and volume files.

use std::io::Read;

use base64::prelude::*;
use flate2::Compression;
use flate2::read::{GzEncoder, ZlibEncoder};
use serde_json_lenient::{Value, json};

use crate::{Folder, load, slab};

/// The voxels of the 4 × 5 × 6 slab, x fastest.
fn voxels() -> impl Iterator<Item = [usize; 3]> {
    (0..120).map(|at| [at % 4, at / 4 % 5, at / 20])
}

/// Asserts that `shapes`, painted on label 1, give label 2 to exactly these voxels.
#[track_caller]
fn covers(origin_type: u8, shapes: Value, expected: impl Fn([usize; 3]) -> bool) {
    let (config, _) = load(json!({"Domain.OriginType": origin_type, "Overlay": shapes}));
    let expected: Vec<_> = voxels().map(|voxel| 1 + u32::from(expected(voxel))).collect();
    assert_eq!(config.grid.labels, expected);
}

#[test]
fn round_shapes_include_their_surface() {
    let sphere = json!([{"Sphere": {"O": [1.5, 2.5, 3.5], "R": 1, "Tag": 2}}]);
    covers(0, sphere, |[x, y, z]| x.abs_diff(1) + y.abs_diff(2) + z.abs_diff(3) <= 1);
    let ends = json!({"C0": [2.5, 3.5, 2.5], "C1": [2.5, 3.5, 5.5], "R": 1, "Tag": 2});
    covers(0, json!([{"Cylinder": ends}]), |[x, y, z]| {
        x.abs_diff(1) + y.abs_diff(2) <= 1 && (1..=4).contains(&z)
    });
}

#[test]
fn boxes_follow_the_origin() {
    let cuboid = json!({"Box": {"O": [1, 2, 3], "Size": [2, 1, 9], "Tag": 2}});
    covers(1, json!([cuboid]), |voxel| matches!(voxel, [1..=2, 2, 3..=5]));
    covers(0, json!([cuboid]), |voxel| matches!(voxel, [0..=1, 1, 2..=5]));
    covers(0, json!([{"Origin": [0, 0, 3]}, cuboid]), |voxel| matches!(voxel, [1..=2, 2, _]));
    let subgrid = json!([{"Subgrid": {"O": [1, 2, 3], "Size": [1, 0, 2], "Tag": 2}}]);
    covers(1, subgrid, |voxel| matches!(voxel, [0..=1, 1, 2..=4]));
}

#[test]
fn layers_slabs_and_half_spaces() {
    covers(1, json!([{"XLayers": [1, 2, 2]}]), |[x, _, _]| x <= 1);
    covers(1, json!([{"ZLayers": [[2, 99, 2], [4, 4, 1]]}]), |[_, _, z]| z >= 1 && z != 3);
    covers(1, json!([{"YSlabs": {"Bound": [2, 3.9], "Tag": 2}}]), |[_, y, _]| y == 1 || y == 2);
    let slabs = json!([{"ZSlabs": {"Bound": [[0, 1], [4.5, 5]], "Tag": 2}}]);
    covers(1, slabs, |[_, _, z]| z == 0 || z == 4);
    covers(1, json!([{"UpperSpace": {"Coef": [1, 0, -1, 0], "Tag": 2}}]), |[x, _, z]| x > z);
}

#[test]
fn a_grid_starts_afresh_anywhere_and_label_zero_is_painted() {
    let shapes = json!([
        {"Name": "tiny"},
        {"Grid": {"Size": [3, 1, 1], "Tag": 2}},
        {"Box": {"O": [1, 0, 0], "Size": [1, 1, 1]}},
    ]);
    let grid = load(json!({"Shapes": shapes})).0.grid;
    assert_eq!((grid.dims, grid.labels), ([3, 1, 1], vec![2, 0, 2]));
}

fn label([x, y, z]: [usize; 3]) -> u32 {
    ((x + y * y + z / 2) % 3) as u32
}

fn z_fastest() -> impl Iterator<Item = u32> {
    (0..120).map(|at| label([at / 30, at / 6 % 5, at % 6]))
}

#[test]
fn jdata_arrays_have_z_fastest() {
    let bytes: Vec<u8> = z_fastest().flat_map(|label| (label as i16).to_le_bytes()).collect();
    let wrapped = |encoder: &mut dyn Read| {
        let mut packed = Vec::new();
        encoder.read_to_end(&mut packed).unwrap();
        packed.chunks(12).map(|line| BASE64_STANDARD.encode(line) + "\n").collect::<String>()
    };
    let zlib = wrapped(&mut ZlibEncoder::new(&bytes[..], Compression::fast()));
    let gzip = wrapped(&mut GzEncoder::new(&bytes[..], Compression::fast()));
    for mut array in [
        json!({"_ArrayData_": z_fastest().collect::<Vec<_>>()}),
        json!({"_ArrayData_": BASE64_STANDARD.encode(&bytes)}),
        json!({"_ArrayZipType_": "zlib", "_ArrayZipSize_": [1, 120], "_ArrayZipData_": zlib}),
        json!({"_ArrayZipType_": "gzip", "_ArrayZipSize_": 120, "_ArrayZipData_": gzip}),
    ] {
        (array["_ArrayType_"], array["_ArraySize_"]) = (json!("int16"), json!([4, 5, 6]));
        let grid = load(json!({"Domain.Dim": [9, 9, 9], "Shapes": array})).0.grid;
        assert_eq!((grid.dims, grid.labels), ([4, 5, 6], voxels().map(label).collect()));
    }
}

/// The slab with its volume in `file`.
fn with_volume_file(file: &str) -> Value {
    let mut input = slab();
    (input["Shapes"], input["Domain"]["VolumeFile"]) = (Value::Null, file.into());
    input
}

#[test]
fn raw_volumes_have_x_fastest_unless_row_major() {
    let (folder, mut input) = (Folder::new(), with_volume_file("labels.bin"));
    let expected: Vec<_> = voxels().map(label).collect();
    input["Domain"]["MediaFormat"] = "integer".into();
    for (row_major, stored) in [(false, expected.clone()), (true, z_fastest().collect())] {
        input["Domain"]["RowMajor"] = row_major.into();
        folder.write("in.json", input.to_string());
        folder
            .write("labels.bin", stored.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>());
        assert_eq!(folder.config("in.json").grid.labels, expected);
    }
}

#[test]
fn a_raw_short_volume_sets_the_output_size_or_is_refused() {
    let (folder, mut input) = (Folder::new(), with_volume_file("labels.bin"));
    input["Domain"]["MediaFormat"] = "short".into();
    input["Domain"]["Dim"] = json!([20, 30, 40]);
    folder.write("in.json", input.to_string());
    folder.refuses("in.json", &["Domain.VolumeFile", "labels.bin"]);
    folder.write("labels.bin", [1; 24_000]);
    folder.refuses("in.json", &["Domain.VolumeFile", "24000", "48000"]);
    folder.write("labels.bin", [1, 0].repeat(24_000));
    folder.run("in.json -F nii");
    assert_eq!(folder.read("slab.nii")[42..48], [20, 0, 30, 0, 40, 0]);
}

#[test]
fn a_shape_file_is_found_beside_the_input_before_the_working_directory() {
    let folder = Folder::new();
    let shapes = |side: u32| json!({"Shapes": [{"Grid": {"Tag": 1, "Size": [side, 4, 4]}}]});
    let voxels_simulated = || {
        folder.run("study/in.json -F mc2");
        folder.floats("slab.mc2").len()
    };
    folder.write("study/in.json", with_volume_file("shapes.json").to_string());
    folder.write("shapes.json", shapes(5).to_string());
    assert_eq!(voxels_simulated(), 80);
    folder.write("study/shapes.json", shapes(6).to_string());
    assert_eq!(voxels_simulated(), 96);
}
