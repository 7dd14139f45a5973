//! The flags and the forms of input that scripts for MCX use.

use std::io::Write;
use std::process::Stdio;

use serde_json_lenient::{Value, json};
use umcx_sim::config::{Choice, Emitter, Packing, Quantity};

use crate::{Folder, Run, load, slab};

#[test]
fn flags_set_their_keys() {
    let folder = Folder::new();
    let short = "-X -x 1 -m -q 1 -r 3 -k 0 -Z lzma -K 1 -D m -O l -g 10 -y en";
    let long = "--saveref --saveexit --momentum 1 --saveseed --repeat 3 --voidtime 0 --zip lzma \
                --mediabyte byte --debug 2 --outputtype length --gategroup 1";
    for flags in [short, long] {
        folder
            .run(&format!("-f in.json {flags} --srcid -1 --maxjumpdebug 1e3 --dumpjson all.json"));
        let config = folder.config("all.json");
        let output = &config.output;
        assert!(output.reflectance && output.seeds && output.trajectories && !config.void_time);
        assert_eq!((config.photons, output.fields.bits(), output.max_waypoints), (600, 61, 1000));
        assert_eq!((output.packing, output.quantity), (Some(Packing::Lzma), Quantity::Length));
        assert_eq!(config.source_choice, Choice::Apart);
    }
    assert_eq!(folder.run("in.json -r -4").reported("energy"), 200.0);
}

#[test]
fn questions_are_answered_without_a_run() {
    let folder = Folder::new();
    assert!(folder.run("-Q").stdout.lines().any(|line| line == "skinvessel"));
    assert!(folder.run("-v").stdout.starts_with("umcx-sim "));
    let gpus = folder.run("in.json -L").stdout;
    assert!(gpus.contains("GPU"), "{gpus}");
    assert_eq!(folder.files(), ["in.json"]);
    assert!(folder.run("in.json -I").stdout.strip_prefix(&gpus).unwrap().starts_with("simulated"));
}

#[test]
fn the_input_can_be_piped_or_inline() {
    let (folder, text) = (Folder::new(), slab().to_string());
    let expected = folder.run("in.json --dumpjson").stdout;
    assert_eq!(folder.run(&format!("-f {text} --dumpjson -")).stdout, expected);
    assert_eq!(folder.run("--dumpjson in.json").stdout, expected);
    for flags in ["-f - --dumpjson 1", "-f --dumpjson"] {
        let mut child =
            folder.command(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        assert_eq!(Run::from(child.wait_with_output().unwrap()).stdout, expected);
    }
}

const INP: &str = "\
200 photons
7 # the seed
3 3 1  counts from 1
0 0 1
0 1e-9 1e-9
labels.bin
0.5 4 1 4
0.5 5 1 5
0.5 6 1 6
2 # media: mus, g, mua, n
1 0.5 0.05 1.4
2 0.9 0.1 1.4
2 1.5
3 4 1
2 2 1 0.75
";

#[test]
fn an_inp_file_means_what_its_json_does() {
    let folder = Folder::new();
    folder.write("labels.bin", [1; 120]);
    let (expected, _) = load(json!({
        "Session": {"ID": "", "RNGSeed": 7}, "Domain.LengthUnit": 0.5,
        "Optode.Detector": [{"Pos": [2, 3, 0], "R": 1.5}, {"Pos": [1, 1, 0], "R": 0.75}],
    }));
    let spaced = INP.replace(' ', "\t").replace('\n', "\n\n");
    for text in [INP.into(), format!("\u{feff}# a title\n{INP}").replace('\n', "\r\n"), spaced] {
        folder.write("old.inp", text);
        assert_eq!(folder.config("old.inp"), expected);
    }
    folder.write("image.bin", [1f32, 2.0].map(f32::to_le_bytes).concat());
    folder.write("old.inp", format!("{INP}pattern\n2 0 0 2\n0 1 0 1\nimage.bin"));
    let emitter = folder.config("old.inp").sources.remove(0).emitter;
    assert!(matches!(emitter, Emitter::Pattern { pattern, .. } if pattern.weights == [1.0, 2.0]));
    for (text, words) in [
        (INP.replace("0.75", "0,75"), "line 15"),
        (INP.replace("2 # media", "3 # media"), "line 13"),
        (INP.replace("0.5 6", "0.6 6"), "cubes"),
        (INP[..30].into(), "ends before"),
    ] {
        folder.write("old.inp", text);
        folder.refuses("old.inp", &[words]);
    }
}

#[test]
fn vectors_may_be_jdata_arrays() {
    let array = |size: Value, data: Value| json!({"_ArrayType_": "double", "_ArraySize_": size, "_ArrayData_": data});
    let media = json!([0, 0, 1, 1, 0.05, 1, 0.5, 1.4, 0.1, 2, 0.9, 1.4]);
    let changes = json!({
        "Optode.Source.Pos": array(json!([3]), json!([2, 2, 0])),
        "Optode.Detector": [{"Pos": array(json!([1, 3]), json!([2, 3, 0])), "R": 2}],
        "Domain.Media": array(json!([3, 4]), media),
    });
    assert_eq!(load(changes), load(json!({})));
}

/// Its pencil beam, its NaN layer for reflectance, and the names that it then opens.
#[test]
fn simpas_command_line_works() {
    let folder = Folder::new();
    let voxel = |at: usize| if at.is_multiple_of(6) { [f32::NAN; 2] } else { [0.05, 1.0] };
    folder.write("v.bin", (0..120).flat_map(voxel).flat_map(f32::to_le_bytes).collect::<Vec<_>>());
    let mut input = slab();
    let [id, volume] = ["v_output", "v.bin"].map(|name| folder.0.path().join(name));
    (input["Session"]["ID"], input["Domain"]["VolumeFile"]) = (json!(id), json!(volume));
    input["Domain"]["MediaFormat"] = "muamus_float".into();
    input["Optode"] = json!({"Source": {
        "Type": "pencilarray", "Pos": [2, 2, 0], "Dir": [0, 0, 1],
        "Param1": [0, 0, 0, 0], "Param2": [0, 0, 0, 0],
    }});
    input.as_object_mut().unwrap().remove("Shapes");
    folder.write("in.json", input.to_string());
    let run = folder
        .run("-f in.json -O F -a 1 -F jnii -H 200 --bc ______000010 --savedetflag XV --saveref");
    assert!(run.reported("detected") > 0.0 && run.stderr.is_empty(), "{run:?}");
    assert_eq!(folder.read("v_output_detp.jdat"), folder.read("v_output_detp.jdt"));
    folder.run("-f in.json -a 1 -F mc2 --saveref");
    let volume = folder.floats("v_output.mc2");
    assert!(volume[10] < 0.0 && volume[30] > 0.0);
}

#[test]
fn every_file_of_detected_photons_replays_alike() {
    let folder = Folder::new();
    let jacobian = |file: &str| {
        let run = folder.run(&format!("in.json -E {file} -O j -F mc2 -s j"));
        assert_eq!(run.stderr, "");
        folder.read("j.mc2")
    };
    folder.run("in.json -q -F mc2 --reproducible");
    let expected = jacobian("slab.mch");
    for (flags, file) in [("bnii", "jdb"), ("npy", "npy"), ("jnii", "jdt"), ("jnii -Z lz4", "jdat")]
    {
        folder.run(&format!("in.json -q -w DSPXW --reproducible -F {flags}"));
        assert!(jacobian(&format!("slab_detp.{file}")) == expected, "{flags}");
    }

    let recorded = folder.read("slab.mch");
    assert!(folder.run("in.json -E slab.mch -O j -F mc2").stderr.contains("replace"));
    assert_eq!(folder.read("slab.mch"), recorded);
    folder.refuses("in.json -E slab.mch -Y 2", &["ReplayDet", "no detector 2"]);
    folder.write("short.mch", &recorded[..recorded.len() - 1]);
    folder.refuses("in.json -E short.mch", &["header"]);
    folder.write("foreign.mch", [&recorded[..recorded.len() - 16], &[7; 16]].concat());
    folder.refuses("in.json -E foreign.mch", &["MCX has another"]);
    for (flags, words) in [("", "no seeds"), ("-q -w DX", "D and P")] {
        folder.run(&format!("in.json -F mc2 {flags}"));
        folder.refuses("in.json -E slab.mch -s j", &[words]);
    }
}

#[test]
fn hundreds_of_sources_replay_apart_from_every_file() {
    let (folder, mut input) = (Folder::new(), slab());
    input["Optode"]["Source"]["Pos"] = (0..300).map(|at| json!([at as f32 / 75.0, 2, 0])).collect();
    folder.write("in.json", input.to_string());
    let mut jacobians = Vec::new();
    for (format, file) in
        [("mc2", ".mch"), ("bnii", "_detp.jdb"), ("npy", "_detp.npy"), ("jnii", "_detp.jdt")]
    {
        let warnings = folder.run(&format!("in.json -q --reproducible -F {format}")).stderr;
        let has_column = folder.read(&format!("slab{file}")).windows(5).any(|it| it == b"srcid");
        assert_eq!((has_column, warnings.contains("255")), (format != "mc2", format == "mc2"));
        folder.run(&format!("in.json -E slab{file} -O j --srcid -1 -F mc2 -s j"));
        jacobians.push(folder.floats("j.mc2"));
    }
    assert!(jacobians.iter().all(|it| *it == jacobians[0]));
    assert!(
        jacobians[0].len() == 300 * 120 && jacobians[0][256 * 120..].iter().any(|&it| it > 0.0)
    );
}

#[test]
fn trajectories_and_masks_are_named_by_the_format() {
    for (flags, files) in [
        ("-D T -F jnii", "slab_traj.jdat slab_traj.jdt"),
        ("-D M -F mc2", "slab.mc2 slab.mch slab.mct"),
        ("-D 8", "slab_traj.jdb"),
        ("-M -F jnii", "slab_vol.jnii"),
        ("--dumpmask 1 -F npy", "slab_vol.nii"),
    ] {
        let folder = Folder::new();
        folder.run(&format!("in.json {flags}"));
        assert_eq!(folder.files()[1..].join(" "), files);
    }
}

#[test]
fn the_log_takes_the_messages() {
    let folder = Folder::new();
    let run = folder.run("in.json -l -O flux -H 1");
    assert_eq!((&*run.stdout, &*run.stderr), ("", ""));
    let log = String::from_utf8(folder.read("slab.log")).unwrap();
    assert!(["flux", "MaxDetPhoton", "absorbed"].iter().all(|word| log.contains(word)), "{log}");
}

#[test]
fn an_output_fails_before_the_run_and_spares_the_inputs() {
    let folder = Folder::new();
    folder.write("slab.mc2", [1; 120]);
    let endless = r#"in.json -n 1e18 -j {"Shapes":null,"Domain.VolumeFile":"slab.mc2"}"#;
    folder.refuses(&format!("{endless} -F mc2"), &["slab.mc2", "is an input"]);
    folder.refuses(&format!("{endless} -s out/"), &["Session.ID"]);
    folder.refuses(&format!("{endless} -s {}", "x".repeat(249)), &["_detp.jdb"]);
    folder.refuses("-f in.json --dumpjson ./in.json", &["is an input"]);
}

#[test]
fn devices_share_the_photons() {
    let folder = Folder::new();
    assert_eq!(folder.run("in.json --device cpu,cpu -W 70,30").reported("energy"), 200.0);
    assert_eq!(folder.run("in.json -G 1000 -W 100,0").reported("energy"), 200.0);
    folder.refuses("in.json --device cpu -W 50,50", &["workload"]);
    folder.refuses(&format!("in.json -G 1{}1", "0".repeat(98)), &[]);
}
