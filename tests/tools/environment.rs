//! The settings, tried on a program that knows nothing of the tools: this binary, run again.

use std::fs;
use std::process::Command;

use offload::prelude::*;
use offload_tests::on_copying_devices;
use tempfile::TempDir;

on_copying_devices!(
    a_diff_prints_writes_json_and_can_fail,
    results_are_saved_and_compared,
    races_are_printed,
    profile_trace_and_dump,
);

/// Gives 1 on the CPU and 0 on a device.
#[offload]
fn faulty() -> f32 {
    let (mut out, mut stale) = (vec![0.0; 8], vec![1.0f32]);
    #[offload(map(from: out), private(stale))]
    for i in 0..8 {
        out[i] = if i == 5 { stale[0] } else { 0.0 };
    }
    out[5]
}

#[test]
fn program() {
    let result = faulty();
    assert!(result == 0.0 || result == 1.0);
    eprintln!("result {result}");
}

struct Sandbox(TempDir);

impl Sandbox {
    fn new() -> Sandbox {
        Sandbox(TempDir::new().unwrap())
    }

    /// Checks how `program` ends and what it prints.
    #[track_caller]
    fn run(&self, settings: &[(&str, &str)], succeeds: bool, parts: &[&str]) -> String {
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "environment::program", "--nocapture"])
            .current_dir(&self.0)
            .env("OFFLOAD_DEVICE", "cpu")
            .envs(settings.iter().copied())
            .output()
            .unwrap();
        let text = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.success(), succeeds, "{text}");
        assert_holds(&text, parts);
        text
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "`{part}` is not in: {text}"));
}

fn a_diff_prints_writes_json_and_can_fail() {
    let (sandbox, pair) = (Sandbox::new(), format!("{},cpu", Device::current()));
    let (diff, fail) = (("OFFLOAD_DIFF", &*pair), ("OFFLOAD_FAIL", "1"));
    sandbox.run(&[diff], true, &[file!(), "out[5] is 0.0", "result 0", "differences: 1"]);
    let text = sandbox.run(&[diff, fail, ("OFFLOAD_REPORT", "r.json")], false, &["out[5]"]);
    assert!(!text.contains("result 0"), "{text}");
    let json = [r#"{"version":1,"#, r#""cell":"out[5]""#, r#""kind":"Real""#, r#""counters":[5]"#];
    assert_holds(&sandbox.read("r.json"), &json);
    sandbox.run(&[diff, fail, ("OFFLOAD_TOLERANCE", "ulps=2,abs=1")], true, &["differences: 0"]);
}

fn results_are_saved_and_compared() {
    let (sandbox, device) = (Sandbox::new(), Device::current().to_string());
    let (against, fail) = (("OFFLOAD_DIFF_AGAINST", "cpu.results"), ("OFFLOAD_FAIL", "1"));
    sandbox.run(&[("OFFLOAD_DIFF_SAVE", "cpu.results")], true, &["result 1"]);
    sandbox.run(&[against, fail], true, &["launches compared: 1, differences: 0"]);
    sandbox.run(&[against, ("OFFLOAD_DEVICE", &device)], true, &["1.0 on cpu.results", "result 1"]);

    let saved = fs::read(sandbox.0.path().join("cpu.results")).unwrap();
    let launch = saved.splitn(2, |&byte| byte == b'\n').last().unwrap();
    fs::write(sandbox.0.path().join("cpu.results"), [&saved, launch].concat()).unwrap();
    sandbox.run(&[against, fail], false, &["the program has ended"]);
}

fn races_are_printed() {
    let (sandbox, device) = (Sandbox::new(), Device::current().to_string());
    let (check, found) = (("OFFLOAD_CHECK", "races"), "iteration 5 reads stale[0] before writing");
    sandbox.run(&[check], true, &[found, "result 1", "races: 1"]);
    sandbox.run(&[check, ("OFFLOAD_DEVICE", &device), ("OFFLOAD_FAIL", "1")], false, &[found]);
}

fn profile_trace_and_dump() {
    let (sandbox, device) = (Sandbox::new(), Device::current().to_string());
    let settings = [
        ("OFFLOAD_DEVICE", &*device),
        ("OFFLOAD_PROFILE", "1"),
        ("OFFLOAD_TRACE", "trace.json"),
        ("OFFLOAD_DUMP", "kernels"),
    ];
    sandbox.run(
        &settings,
        true,
        &["offload profile", " 32  `out`, by", "8 iterations", "schedule: "],
    );
    assert_holds(&sandbox.read("trace.json"), &[r#""cat":"compile""#, r#""cat":"loop""#, "]}"]);
    let dumped = |ending: &str| {
        let files =
            fs::read_dir(sandbox.0.path().join("kernels")).unwrap().map(|file| file.unwrap());
        let names = files.map(|file| file.file_name().into_string().unwrap());
        let name = names
            .filter(|name| name.starts_with("environment-"))
            .find(|name| name.ends_with(ending));
        sandbox.read(&format!("kernels/{}", name.expect(ending)))
    };
    assert_holds(&dumped(".cu"), &["#line", file!()]);
    assert_holds(&dumped(".00-lower.ir"), &["iteration", "@out", "check"]);
    assert_holds(&dumped("-map_to_threads.ir"), &["thread.InBlock", "$Iterations"]);
}

#[test]
fn tools_that_are_off_say_nothing() {
    let settings = [("OFFLOAD_DIFF", ""), ("OFFLOAD_PROFILE", "0")];
    assert_eq!(Sandbox::new().run(&settings, true, &[]), "result 1\n");
}

#[test]
fn a_bad_setting_is_an_error() {
    let sandbox = Sandbox::new();
    for (setting, remedy) in [
        (("OFFLOAD_DIFF", "cpu"), "two devices"),
        (("OFFLOAD_DIFF", "cpu,tpu"), "`tpu` is not a device"),
        (("OFFLOAD_CHECK", "race"), "`races`"),
        (("OFFLOAD_TOLERANCE", "rel=-1"), "rel=1e-6"),
        (("OFFLOAD_PROFILE", "please"), "1 or 0"),
        (("OFFLOAD_TRACE", "missing/trace.json"), "missing/trace.json"),
        (("OFFLOAD_DIFF_AGAINST", "missing"), "=missing"),
    ] {
        sandbox.run(&[setting], false, &[setting.0, remedy]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn nvtx_ranges_bracket_a_loop() {
    const MOCK: &str = r#"
        #include <stdio.h>
        extern "C" int nvtxRangePushA(const char* label) { return fprintf(stderr, "<%s", label); }
        extern "C" int nvtxRangePop() { return fprintf(stderr, ">"); }
    "#;
    let (sandbox, nvtx) = (Sandbox::new(), ("OFFLOAD_NVTX", "1"));
    sandbox.run(&[nvtx], true, &["result 1"]);

    fs::write(sandbox.0.path().join("mock.cpp"), MOCK).unwrap();
    let arguments = ["-shared", "-fPIC", "mock.cpp", "-o", "libnvtx3interop.so.1"];
    assert!(
        Command::new("c++").args(arguments).current_dir(&sandbox.0).status().unwrap().success()
    );
    let settings = [nvtx, ("LD_LIBRARY_PATH", "."), ("OFFLOAD_DEVICE", "emu")];
    sandbox.run(&settings, true, &[concat!("<", file!(), ":"), " on emu<out from emu>>"]);
}

#[test]
fn each_rank_has_files_of_its_own() {
    let sandbox = Sandbox::new();
    let rank = [
        ("OMPI_COMM_WORLD_RANK", "1"),
        ("OMPI_COMM_WORLD_SIZE", "2"),
        ("OMPI_COMM_WORLD_LOCAL_RANK", "1"),
        ("OMPI_COMM_WORLD_LOCAL_SIZE", "2"),
    ];
    let first = [("OFFLOAD_TRACE", "trace.json"), ("OFFLOAD_DIFF_SAVE", "saved")];
    sandbox.run(&[&rank[..], &first].concat(), true, &[]);
    assert_holds(&sandbox.read("trace.1.json"), &["traceEvents"]);
    assert!(sandbox.0.path().join("saved.1").exists());
    let second = [("OFFLOAD_DIFF_AGAINST", "saved"), ("OFFLOAD_REPORT", "report.json")];
    sandbox.run(&[&rank[..], &second].concat(), true, &[]);
    assert_holds(&sandbox.read("report.1.json"), &[r#""launches_compared":1"#]);
}
