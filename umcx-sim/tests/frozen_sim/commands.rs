//! Every flag of the command, in each spelling.

use std::process::Command;

use umcx_sim::input::Document;

use crate::stored::describe;
use crate::{Folder, simulator};

/// The exit status and the output, with these space-separated arguments.
fn try_run(folder: &Folder, arguments: &str) -> (Option<i32>, String) {
    let mut command = Command::new(simulator());
    command.current_dir(&folder.0).env("OFFLOAD_DEVICE", "cpu").args(arguments.split_whitespace());
    let output = command.output().unwrap();
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[track_caller]
fn run(folder: &Folder, arguments: &str) -> String {
    let (status, text) = try_run(folder, arguments);
    assert_eq!(status, Some(0), "{arguments}");
    text
}

#[test]
fn flags_set_their_keys() {
    let folder = Folder::new();
    let config = |json: &[&str]| {
        let mut document = Document::default();
        json.iter().for_each(|settings| document.merge(settings).unwrap());
        describe(&document.to_config(drop).unwrap())
    };
    let merged = |arguments: &str| config(&[&run(&folder, &format!("{arguments} --dumpjson"))]);
    let scene = String::from_utf8(folder.read("scene.json")).unwrap();
    for (flags, value, setting) in [
        ("-n --photon", "1e4", r#""Session.Photons": 10000"#),
        ("-s --session", "other", r#""Session.ID": "other""#),
        ("--root", "out", r#""Session.RootPath": "out""#),
        ("-E --seed", "5", r#""Session.RNGSeed": 5"#),
        ("-u --unitinmm", "2", r#""Domain.LengthUnit": 2"#),
        ("-O --outputtype", "f", r#""Session.OutputType": "f""#),
        ("-F --outputformat", "nii", r#""Session.OutputFormat": "nii""#),
        ("-b --reflect", "0", r#""Session.DoMismatch": 0"#),
        ("-V --specular", "", r#""Session.DoSpecular": 1"#),
        ("-B --bc", "aamm__", r#""Session.BCFlags": "aamm__""#),
        ("-e --minenergy", "0.01", r#""Session.MinEnergy": 0.01"#),
        ("-d --savedet", "0", r#""Session.DoPartialPath": 0"#),
        ("-w --savedetflag", "DX", r#""Session.SaveDataMask": 17"#),
        ("-H --maxdetphoton", "3", r#""Session.MaxDetPhoton": 3"#),
        ("-S --save2pt", "0", r#""Session.DoSaveVolume": 0"#),
        ("-U --normalize", "0", r#""Session.DoNormalize": 0"#),
        ("-z --srcfrom0", "0", r#""Domain.OriginType": 0"#),
        ("-j --json", r#"{"Forward":{"Dt":1e-11}}"#, r#""Forward.Dt": 1e-11"#),
        ("-P --shapes", r#"[{"XLayers":[1,1,2]}]"#, r#""Overlay": [{"XLayers": [1, 1, 2]}]"#),
    ] {
        let expected = config(&[&scene, &format!("{{{setting}}}")]);
        assert_ne!(expected, config(&[&scene]), "{setting}");
        for flag in flags.split(' ') {
            assert_eq!(merged(&format!("scene.json {flag} {value}")), expected, "{flag}");
        }
    }
    for flag in ["-a 1", "--array 1"] {
        std::fs::write(folder.path("rows.json"), run(&folder, &format!("byte.json {flag} --dumpjson"))).unwrap();
        assert_eq!(folder.config("rows.json").grid.labels, folder.config("short.json").grid.labels);
    }
    let ignored = ["-t 64 -T 32 -A 1 -D P", "--thread 64 --blocksize 32 --autopilot --debug P"];
    for arguments in [format!("-f scene.json {}", ignored[0]), format!("--input scene.json {}", ignored[1])] {
        assert_eq!(merged(&arguments), config(&[&scene]));
    }
    for benchmark in ["", "-Q", "--bench"] {
        assert_eq!(merged(&format!("{benchmark} cube60planar -n 1000")), describe(&folder.config("dumped.json")));
    }
}

#[test]
fn runs_write_their_files() {
    let folder = Folder::new();
    let summary = run(&folder, "scene.json --device cpu --reproducible --plot");
    let words = summary.split_whitespace().map(|word| word.trim_end_matches([',', '%']));
    let words = Vec::from_iter(words.map(|word| if word.parse::<f64>().is_ok() { "#" } else { word }));
    let line = "simulated energy # speed # photon/ms duration # ms normalizer # detected # absorbed #";
    assert_eq!(words.join(" "), line);
    assert!(folder.read("scene.png").starts_with(b"\x89PNG"));
    for flags in ["-G 1 --alone", "--gpuid 0", "--gpu 1"] {
        run(&folder, &format!("scene.json -s again --reproducible {flags}"));
        assert_eq!(folder.read("again_detp.jdb"), folder.read("scene_detp.jdb"));
    }
    run(&folder, "scene.json --diff cpu,cpu");
    assert!(folder.path("scene_diff.bnii").is_file() && folder.path("scene_diff.png").is_file());
    run(&folder, "scene.json --dumpmask");
    run(&folder, "scene.json -s mask -M 1");
    assert_eq!(folder.read("mask_vol.bnii").len(), folder.read("scene_vol.bnii").len());
}

#[test]
fn questions_and_mistakes() {
    let folder = Folder::new();
    for (flag, part) in [("--help", "--photon"), ("-h", "--photon"), ("--version", "umcx-sim "), ("--doctor", "cpu")] {
        assert!(run(&folder, flag).contains(part), "{flag}");
    }
    for mistake in ["absent.json", "scene.json --no-such-flag", "scene.json --device gpu", "scene.json -G 999"] {
        assert_eq!(try_run(&folder, mistake), (Some(1), String::new()), "{mistake}");
    }
}
