//! What each flag does.

use serde_json_lenient::{Value, json};

use crate::{Folder, Run, SECOND_OF_TWO};

fn dumped(arguments: &str) -> Value {
    let run = Folder::new().run(&format!("{arguments} --dumpjson"));
    serde_json_lenient::from_str(&run.stdout).unwrap()
}

#[test]
fn help_and_the_doctor_need_no_input() {
    let folder = Folder::new();
    assert!(folder.run("").stdout.contains("--savedetflag"));
    assert!(folder.run("-h").stdout.contains("skinvessel"));
    let doctor = folder.run("--doctor").stdout;
    assert_eq!(doctor.lines().next(), offload::doctor().to_string().lines().next());
}

#[test]
fn a_run_prints_one_line_and_writes_the_default_files() {
    let folder = Folder::new();
    let run = folder.run(r#"in.json -j {"Session":{"ID":""}} -t 1024 -T 32 -G 1 -A -D P"#);
    assert!(run.stdout.starts_with("simulated energy 200.00, speed "), "{run:?}");
    assert_eq!((run.stdout.lines().count(), &*run.stderr), (1, ""));
    assert_eq!(folder.files(), ["in.json", "output.bnii", "output_detp.jdb"]);
}

#[test]
fn short_and_long_flags_set_their_keys() {
    let short = dumped(
        "-Q cube60 -n 1e3 -s 12 -E -1 -u 0.5 -O e -F nii -b -V 1 -B aam -e 0.01 -d 0 -w dxv \
         -H 7 -S 0 -U false -z 0",
    );
    let long = dumped(
        "--bench cube60 --photon 1e3 --session 12 --seed -1 --unitinmm 0.5 --outputtype e \
         --outputformat nii --reflect 1 --specular 1 --bc aam --minenergy 0.01 --savedet 0 \
         --savedetflag dxv --maxdetphoton 7 --save2pt 0 --normalize false --srcfrom0 0",
    );
    assert_eq!(short, long);
    let session = json!({
        "Photons": 1e3, "ID": "12", "RNGSeed": -1.0, "OutputType": "e", "OutputFormat": "nii",
        "DoMismatch": 1, "DoSpecular": 1, "BCFlags": "aam", "MinEnergy": 0.01, "DoPartialPath": 0,
        "SaveDataMask": "dxv", "MaxDetPhoton": 7, "DoSaveVolume": 0, "DoNormalize": false,
    });
    assert_eq!(short["Session"], session);
    assert_eq!(short["Domain"]["LengthUnit"], 0.5);
    assert_eq!(short["Domain"]["OriginType"], 0);
}

#[test]
fn flags_win_in_any_order() {
    let patch = r#"-j {"session":{"photons":9,"SaveDetFlag":1},"Shapes":[{"Name":"x"}]}"#;
    let before = dumped(&format!("-n 3 -n 5 -w 4 {patch} -f in.json"));
    assert_eq!(before, dumped(&format!("in.json {patch} -w 4 -n 5")));
    assert_eq!(before["Session"], json!({"ID": "slab", "Photons": 5, "SaveDataMask": 4}));
    assert_eq!(before["Shapes"], json!([{"Name": "x"}]));
}

#[test]
fn the_format_flag_wins_and_only_that_format_is_written() {
    let folder = Folder::new();
    folder.run(r#"-F mc2 in.json -d 0 -j {"Session":{"OutputFormat":"jnii"}}"#);
    assert_eq!(folder.files(), ["in.json", "slab.mc2"]);
}

#[test]
fn dumped_settings_describe_the_same_run() {
    let folder = Folder::new();
    let flags = r#"-u 1 -j {"Domain":{"Step":[2,2,2]}} -P {"shapes":[{"zlayers":[1,1,2]}]}"#;
    let dump = folder.run(&format!("in.json {flags} --dumpjson")).stdout;
    assert!(dump.starts_with("{\n  \"Session\": {\n    \""), "{dump}");
    folder.write("dump.json", dump);
    let grid = folder.config("dump.json").grid;
    assert_eq!(grid.voxel_size, 1.0);
    assert_eq!(grid.labels, [[2; 20].as_slice(), &[1; 100]].concat());
}

#[test]
fn detected_fields_without_paths() {
    let folder = Folder::new();
    let saved = folder.run("in.json -F mc2 -w DXVW").reported("detected") as usize;
    let file = folder.read("slab.mch");
    let field = |index: usize| u32::from_le_bytes(file.as_chunks().0[index]);
    assert_eq!((field(4), field(13)), (8, 1 + 16 + 32 + 64), "the columns and the mask");
    let rows = folder.floats("slab.mch").split_off(16);
    assert!(saved > 0 && rows.len() == saved * 8);
    for &[id, _, _, _, u, v, w, weight] in rows.as_chunks().0 {
        assert_eq!((id, weight), (1.0, 1.0));
        assert!((u.hypot(v).hypot(w) - 1.0).abs() < 1e-3);
    }
}

#[test]
fn detections_beyond_the_limit_are_warned_of() {
    let run = Folder::new().run("in.json -H 3");
    assert_eq!(run.reported("detected"), 3.0);
    assert!(run.stderr.contains("MaxDetPhoton"), "{run:?}");
}

#[test]
fn the_mask_and_the_plot_go_to_the_root_folder() {
    let folder = Folder::new();
    folder.run("--dumpmask in.json");
    assert_eq!(folder.files(), ["in.json", "slab_vol.bnii"]);
    folder.run("in.json -M --root a/b");
    assert_eq!(folder.read("a/b/slab_vol.bnii"), folder.read("slab_vol.bnii"));
    folder.run("in.json --plot --root a/b");
    assert!(folder.read("a/b/slab.png").starts_with(b"\x89PNG"));
}

/// The files of a reproducible run.
fn reproducible_files(input: &str, device: &str, threads: &str) -> [Vec<u8>; 2] {
    let folder = Folder::new();
    let mut command = folder.command(&format!("{input} -s out --reproducible --device {device}"));
    assert!(command.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
    [folder.read("out.bnii"), folder.read("out_detp.jdb")]
}

#[test]
fn reproducible_files_depend_on_the_seed_alone() {
    let expected = reproducible_files("in.json -n 5000", "cpu", "1");
    assert!(expected == reproducible_files("in.json -n 5000", "cpu", "3"));
    assert!(expected == reproducible_files("in.json -n 5000", "emu", "2"));
    assert!(expected != reproducible_files("in.json -n 5000 -E 2", "cpu", "1"));
}

#[test]
#[ignore = "needs a GPU"]
fn reproducible_files_are_the_same_on_cuda() {
    assert!(
        reproducible_files("cube60b", "cpu", "8") == reproducible_files("cube60b", "cuda", "8")
    );
}

#[test]
fn diff_compares_two_devices_and_draws_the_difference() {
    let folder = Folder::new();
    let run = folder.run("in.json -n 5000 --diff cpu,emu");
    assert!(run.stdout.contains("agree"), "{run:?}");
    assert_eq!(folder.files(), ["in.json", "slab_diff.bnii", "slab_diff.png"]);
}

#[test]
fn a_rank_runs_by_itself_if_told_to() {
    let folder = Folder::new();
    let run = Run::from(folder.command("in.json --alone").envs(SECOND_OF_TWO).output().unwrap());
    assert_eq!((run.status, run.reported("energy")), (Some(0), 200.0));
}

#[cfg(not(feature = "mpi"))]
#[test]
fn a_build_without_mpi_refuses_to_be_one_of_several_ranks() {
    let folder = Folder::new();
    let run = Run::from(folder.command("in.json").envs(SECOND_OF_TWO).output().unwrap());
    assert!(run.status == Some(1) && run.stderr.contains("--features mpi"), "{run:?}");
    assert_eq!(folder.files(), ["in.json"]);
}

#[test]
fn a_benchmark_can_be_run_by_name() {
    let folder = Folder::new();
    assert_eq!(folder.run("-Q cube60 -n 100 -F mc2").reported("energy"), 100.0);
    assert_eq!(folder.floats("cube60.mc2").len(), 60 * 60 * 60);
}
