//! What needs a process of its own: settings, missing libraries and the disk cache.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use offload::prelude::*;

/// Starts this binary on one test that runs a loop on the given device.
fn start(device: &str, settings: &[(&str, &OsStr)]) -> Child {
    Command::new(std::env::current_exe().unwrap())
        .args(["--include-ignored", "--exact"])
        .arg(format!("basics::generic_struct_from_another_crate::{device}"))
        .envs(settings.iter().copied())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

fn report(child: Child) -> String {
    String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap()
}

fn assert_passes(child: Child) {
    let report = report(child);
    assert!(report.contains("1 passed"), "{report}");
}

fn entries(directory: &Path) -> Vec<std::path::PathBuf> {
    directory.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn the_cache_survives_rivals_and_damage(device: &str) {
    let home = tempfile::tempdir().unwrap();
    let cache = home.path().join("cache");
    let run = || start(device, &[("OFFLOAD_CACHE_DIR", cache.as_os_str())]);
    [run(), run()].into_iter().for_each(assert_passes);
    let kept = entries(&cache);
    assert!(!kept.is_empty());
    kept.iter().for_each(|entry| std::fs::write(entry, [7; 100]).unwrap());
    assert_passes(run());
    assert_eq!(entries(&cache).len(), kept.len());
    assert!(kept.iter().all(|entry| entry.metadata().unwrap().len() > 100));
}

#[test]
fn the_cache_survives_rivals_and_damage_on_emu() {
    the_cache_survives_rivals_and_damage("emu");
}

#[test]
#[ignore = "needs a GPU"]
fn the_cache_survives_rivals_and_damage_on_cuda() {
    the_cache_survives_rivals_and_damage("cuda");
}

fn a_missing_nvrtc_says_how_to_get_it(device: &str) {
    let empty = tempfile::tempdir().unwrap();
    let settings =
        [("OFFLOAD_NVRTC", empty.path().as_os_str()), ("OFFLOAD_EMU_NVRTC", "sm_90".as_ref())];
    let report = report(start(device, &settings));
    assert!(
        report.contains("NVRTC") && report.contains("pip install nvidia-cuda-nvrtc"),
        "{report}"
    );
}

#[test]
fn a_missing_nvrtc_says_how_to_get_it_on_emu() {
    a_missing_nvrtc_says_how_to_get_it("emu");
}

#[test]
#[ignore = "needs a GPU"]
fn a_missing_nvrtc_says_how_to_get_it_on_cuda() {
    a_missing_nvrtc_says_how_to_get_it("cuda");
}

#[test]
fn asking_for_a_gpu_that_is_not_there_names_the_driver() {
    let report = report(start("cuda", &[("CUDA_VISIBLE_DEVICES", "-1".as_ref())]));
    assert!(report.contains("the NVIDIA driver") && report.contains("1 failed"), "{report}");
}

#[test]
fn an_unknown_device_lists_the_known_ones() {
    let error = "gpu".parse::<Device>().unwrap_err().to_string();
    assert_eq!(error, "`gpu` is not a device; use auto, cpu, cuda, cuda:N or emu");
}
