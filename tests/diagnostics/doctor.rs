//! `offload::doctor()`. Settings are read once, so each is tried in a process of its own.

use std::path::Path;
use std::process::Command;

fn row<'a>(report: &'a str, name: &str) -> &'a str {
    let found = report.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
    found.unwrap_or_else(|| panic!("no `{name}` in:\n{report}")).trim_start()
}

#[test]
fn every_part_is_reported() {
    let report = offload::doctor().to_string();
    println!("{report}");
    for name in ["driver", "NVRTC", "cpu", "emu", "cache", "default"] {
        let row = row(&report, name);
        assert!(row.starts_with("ok ") || row.starts_with("problem "), "{report}");
    }
}

fn report_with(settings: &[(&str, &Path)]) -> String {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "doctor::every_part_is_reported", "--nocapture"])
        .envs(settings.iter().copied())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn what_is_missing_comes_with_its_remedy() {
    let directory = tempfile::tempdir().unwrap();
    let (absent, file) = (directory.path().join("absent"), directory.path().join("file"));
    std::fs::write(&file, "not a library").unwrap();
    let report = report_with(&[
        ("OFFLOAD_NVRTC", &file),
        ("CXX", &absent),
        ("OFFLOAD_CACHE_DIR", &file),
        ("OFFLOAD_DEVICE", Path::new("gpu")),
    ]);
    for (name, part) in [
        ("NVRTC", "pip install"),
        ("NVRTC", file.to_str().unwrap()),
        ("emu", "Install g++"),
        ("cache", "OFFLOAD_CACHE_DIR"),
        ("default", "`gpu` is not a device"),
    ] {
        let row = row(&report, name);
        assert!(row.starts_with("problem") && row.contains(part), "{report}");
    }
}

#[test]
fn what_is_there_is_described() {
    let directory = tempfile::tempdir().unwrap();
    let cache = directory.path().join("cache");
    let report =
        report_with(&[("OFFLOAD_CACHE_DIR", &cache), ("OFFLOAD_DEVICE", Path::new("emu"))]);
    assert!(row(&report, "cache").contains(&format!("{}: 0 kernels", cache.display())), "{report}");
    assert!(row(&report, "emu").starts_with("ok"), "{report}");
    assert!(row(&report, "default").ends_with("loops run on emu"), "{report}");
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_is_described() {
    let report = offload::doctor().to_string();
    for (name, part) in [("driver", "CUDA 1"), ("NVRTC", "nvrtc"), ("cuda:0", "sm_")] {
        let row = row(&report, name);
        assert!(row.starts_with("ok") && row.contains(part), "{report}");
    }
}
