//! Media for each voxel, and volume files that state their own shape. `scripts/check_scans.py`
//! does the same with files that nibabel, NumPy and jdata wrote.

use serde_json_lenient::{Value, json};
use umcx_sim::config::{Emitter, Medium, Mixture};

use crate::{Folder, load, slab};

fn with_domain(folder: &Folder, changes: Value) {
    let mut input = slab();
    input.as_object_mut().unwrap().remove("Shapes");
    input["Domain"].as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    folder.write("in.json", input.to_string());
}

#[test]
fn each_format_gives_a_voxel_its_medium() {
    let floats = |values: &[f32]| -> Vec<u8> {
        values.iter().flat_map(|value| value.to_le_bytes()).collect()
    };
    let cases = [
        (json!("labelplus"), vec![0, 0x42, 2, 0x40], vec![0; 4], [0.1, 3.0, 0.9, 1.4]),
        (json!("mua_float"), floats(&[0.0]), floats(&[f32::NAN]), [0.0, 1.0, 0.5, 1.4]),
        (json!(100), floats(&[0.5, 3.0]), floats(&[1.0, f32::NAN]), [0.5, 3.0, 0.5, 1.4]),
        (
            json!("asgn_float"),
            floats(&[0.5, 3.0, 0.1, 1.2]),
            floats(&[f32::NAN; 4]),
            [0.5, 3.0, 0.1, 1.2],
        ),
        (json!("muamus_half"), vec![0, 0x38, 0, 0x42], vec![0, 0x7e, 0, 0], [0.5, 3.0, 0.5, 1.4]),
        (json!("asgn_byte"), vec![0, 255, 0, 9], vec![0; 4], [0.05, 2.0, 0.5, 1.4]),
        (json!("muamus_short"), vec![0, 0, 255, 255], vec![0; 4], [0.05, 2.0, 0.5, 1.4]),
    ];
    let folder = Folder::new();
    for (format, tissue, background, [mua, mus, g, n]) in cases {
        folder.write("v.bin", [&tissue[..], &background, &tissue.repeat(118)].concat());
        for (row_major, hole) in [(false, 1), (true, 20)] {
            with_domain(
                &folder,
                json!({"VolumeFile": "v.bin", "MediaFormat": format, "RowMajor": row_major}),
            );
            folder.run("in.json --dumpjson whole.json");
            for config in [folder.config("in.json"), folder.config("whole.json")] {
                assert_eq!(config.grid.labels.iter().position(|&label| label == 0), Some(hole));
                assert_eq!(config.voxel_media.unwrap()[119], Medium { mua, mus, g, n }, "{format}");
            }
        }
    }
    with_domain(&folder, json!({"VolumeFile": "v.bin", "MediaFormat": "mua_float"}));
    folder.write("v.bin", floats(&[&[1.0; 5][..], &[-1.0; 115]].concat()));
    folder.refuses("in.json", &["mua of voxel [1, 1, 0]"]);
    folder.write("v.bin", floats(&[1.0; 120]));
    folder.refuses(r#"in.json -P [{"ZLayers":[1,1,2]}]"#, &["MediaFormat", "shapes"]);
}

#[test]
fn a_mixed_voxel_has_two_labels_and_the_share_of_the_second() {
    let (folder, mut input) = (Folder::new(), slab());
    input["Domain"]["MediaFormat"] = "mixlabel".into();
    input["Domain"]["Dim"] = json!([4, 5, 6]);
    let mut write = |first: [i32; 3]| {
        let data = [&first[..], &[0, 2, 32767], &[1, 2, 0].repeat(118)].concat();
        input["Shapes"] =
            json!({"_ArrayType_": "int32", "_ArraySize_": [4, 5, 6, 3], "_ArrayData_": data});
        folder.write("in.json", input.to_string());
    };
    write([2, 1, 8192]);
    folder.run("in.json --dumpjson whole.json");
    for config in [folder.config("in.json"), folder.config("whole.json")] {
        let (labels, mixtures) = (config.grid.labels, config.mixtures.unwrap());
        assert_eq!([labels[0], labels[20], labels[1]], [2, 2, 1]);
        assert_eq!(mixtures[0], Mixture { label: 1, share: 8192.0 / 32767.0 });
        assert!(mixtures[1..].iter().all(|mixture| mixture.share == 0.0));
    }
    write([2, 1, 32768]);
    folder.refuses("in.json", &["voxel [0, 0, 0]", "32767"]);
    with_domain(&folder, json!({"VolumeFile": "v.bin", "MediaFormat": 98}));
    folder.write("v.bin", [1; 480]);
    folder.refuses("in.json", &["raw", ".npy"]);
}

/// pmcx's light travels as in `Media[2]`'s n at the levels 127 and 255.
#[test]
fn the_level_of_n_has_seven_bits() {
    let folder = Folder::new();
    let media = json!([[0, 0, 1, 1], [0, 0, 0, 1], [1, 1, 1, 2.27]]);
    with_domain(&folder, json!({"VolumeFile": "v.bin", "MediaFormat": 103, "Media": media}));
    for (level, n) in [(0, 1.0), (50, 1.5), (127, 2.27), (255, 2.27)] {
        folder.write("v.bin", [51, 51, 51, level].repeat(120));
        let medium = folder.config("in.json").voxel_media.unwrap()[0];
        assert!((medium.n - n).abs() < 1e-6 && medium.mua == 0.2, "{level}: {medium:?}");
    }
    folder.write("v.bin", [51, 51, 51, 128].repeat(120));
    folder.refuses("in.json", &["voxel [0, 0, 0]", "127"]);
}

/// The mask of a grid without detectors is a volume file of its labels.
#[test]
fn a_volume_that_was_written_reads_back_with_its_place() {
    let folder = Folder::new();
    let header = json!({
        "VoxelSize": [0.5, 0.5, 0.5], "SForm": 1, "QForm": 1, "Quatern": {"b": 0, "c": 0.6, "d": 0},
        "Affine": [[0, -0.5, 0, 7], [0.5, 0, 0, 8], [0, 0, -0.5, 9]], "Orientation": {"x": "l"},
    });
    let mut input = slab();
    input["Domain"]["NIFTIHeader"] = header;
    (input["Overlay"], input["Optode"]["Detector"]) =
        (json!([{"UpperSpace": {"Coef": [1, 2, 3, 9], "Tag": 2}}]), json!([]));
    folder.write("first.json", input.to_string());
    let expected = folder.config("first.json");
    assert_eq!(
        (expected.grid.voxel_size, expected.orientation.as_ref().unwrap().affine[1][3]),
        (0.5, 8.0)
    );
    let packed =
        ["zlib", "gzip", "base64", "lzma", "lzip", "lz4hc"].map(|name| format!("-Z {name}"));
    let formats = packed.iter().flat_map(|zip| [("jnii", &**zip), ("bnii", zip)]);
    for (format, zip) in formats.chain([("nii", ""), ("bnii", "")]) {
        folder.run(&format!("first.json -M -F {format} {zip}"));
        with_domain(&folder, json!({"VolumeFile": format!("slab_vol.{format}")}));
        folder.run("in.json --dumpjson whole.json");
        for config in [folder.config("in.json"), folder.config("whole.json")] {
            assert_eq!(
                (&config.grid, &config.orientation),
                (&expected.grid, &expected.orientation)
            );
        }
        let name = format!("slab_vol.{format}");
        let whole = folder.read(&name);
        folder.write(&name, &whole[..whole.len() - 20]);
        folder.refuses("in.json", &["Domain.VolumeFile"]);
    }
}

#[test]
fn a_pattern_that_states_its_order_is_read_by_index() {
    let read = |order: Option<&str>| {
        let mut image = json!({"_ArrayType_": "single", "_ArraySize_": [2, 3], "_ArrayData_": [1, 2, 3, 4, 5, 6]});
        if let Some(order) = order {
            image["_ArrayOrder_"] = order.into();
        }
        let source = json!({"Type": "pattern", "Param1": [2, 0, 0, 2], "Param2": [0, 3, 0, 3], "Pattern": image});
        let (mut config, warnings) = load(json!({"Optode.Source": source}));
        let Emitter::Pattern { pattern, .. } = config.sources.remove(0).emitter else { panic!() };
        (pattern.weights.into_iter().map(|weight| weight as u8).collect::<Vec<_>>(), warnings.len())
    };
    assert_eq!(read(Some("r")), (vec![1, 4, 2, 5, 3, 6], 0));
    assert_eq!(read(Some("c")), (vec![1, 2, 3, 4, 5, 6], 0));
    assert_eq!(read(None), (vec![1, 2, 3, 4, 5, 6], 1));
}

#[test]
fn patterns_are_the_fastest_index_and_are_dumped_whole() {
    let folder = Folder::new();
    folder.write("images.bin", [1f32, 0.0, 0.0, 1.0].map(f32::to_le_bytes).concat());
    let source = json!({"Optode.Source": {
        "Type": "pattern", "Pos": [0, 0, 0], "Param1": [4, 0, 0, 2], "Param2": [0, 5, 0, 1],
        "SrcNum": 2, "Pattern": {"Data": "images.bin"},
    }, "Domain.Media": [[0, 0, 1, 1], [0.1, 0, 1, 1]]});
    folder.run(&format!("in.json -j {source} --dumpjson whole.json"));
    folder.write("images.bin", "");
    folder.run("whole.json -F mc2");
    let lit: Vec<_> =
        folder.floats("slab.mc2")[..8].iter().map(|&value| u8::from(value > 0.0)).collect();
    assert_eq!(lit, [1, 0, 1, 0, 0, 1, 0, 1]);
}
