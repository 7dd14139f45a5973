//! `emu` runs real warps and blocks, so a fault in the code that a GPU's threads share shows with no GPU.

#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

const REDUCTION: &str = "schedules::runs_keep_the_earliest_tie::emu";
const REFILL: &str = "schedules::a_refilled_loop_is_left_and_entered_again::emu";

/// Runs a test of this binary, with a `sed` script applied to each kernel that it builds. Returns
/// whether it passed, and what it printed.
fn run_with(test: &str, script: &str, seed: &str) -> (bool, String) {
    let folder = tempfile::tempdir().unwrap();
    let (wrapper, compiler) =
        (folder.path().join("c++"), std::env::var_os("CXX").unwrap_or("c++".into()));
    let edit = r#"for file; do case $file in *.cpp) sed -i -E "/^#line/,\$ { $SCRIPT }" "$file"; esac; done"#;
    std::fs::write(
        folder.path().join("text"),
        format!("#!/bin/sh\n{edit}\nexec \"$COMPILER\" \"$@\"\n"),
    )
    .unwrap();
    // A file that this process has written cannot be run while another of its threads is forking.
    assert!(
        Command::new("cp")
            .arg(folder.path().join("text"))
            .arg(&wrapper)
            .status()
            .unwrap()
            .success()
    );
    std::fs::set_permissions(&wrapper, std::fs::Permissions::from_mode(0o700)).unwrap();
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", test])
        .envs([("SCRIPT", script), ("OFFLOAD_EMU_SEED", seed), ("OFFLOAD_EMU_NVRTC", "")])
        .envs([
            ("CXX", wrapper),
            ("COMPILER", compiler.into()),
            ("OFFLOAD_CACHE_DIR", folder.path().join("cache")),
        ])
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(
        printed.contains("running 1 test") && !printed.contains("rejected a generated"),
        "{printed}"
    );
    (output.status.success(), printed)
}

#[track_caller]
fn assert_caught(test: &str, script: &str, by: &str) {
    let (passed, printed) = run_with(test, script, "0");
    assert!(!passed && printed.contains(by), "{printed}");
}

#[test]
fn the_order_of_lanes_changes_no_result() {
    for (test, seed) in [(REDUCTION, "1"), (REFILL, "12345")] {
        let (passed, printed) = run_with(test, "", seed);
        assert!(passed, "{printed}");
    }
    assert!(run_with(REDUCTION, "", "many").1.contains("OFFLOAD_EMU_SEED is `many`"));
}

#[test]
fn a_shuffle_from_the_wrong_lane_is_caught() {
    assert_caught(REDUCTION, r"s/from_lane_above\(u32\([0-9]+ull\), \w+, /&1 + /g", "assertion");
}

#[test]
fn a_missing_barrier_is_caught() {
    assert_caught(REDUCTION, r"s/sync_block\(\);//", "assertion");
}

#[test]
fn a_barrier_that_one_thread_skips_is_reported() {
    let script = r"s/sync_block\(\);/if (thread_in_block() != 40) &/g";
    assert_caught(REDUCTION, script, "only 63 of the 64 threads of a block reached a barrier at ");
}

#[test]
fn refilled_lanes_that_wait_for_the_wrong_company_are_reported() {
    assert_caught(
        REFILL,
        r"s/sync_lanes\(\w+\)/sync_lanes(~0u)/",
        "threads of a warp reached a barrier",
    );
}

#[test]
fn a_refilled_lane_that_forgets_its_iteration_is_caught() {
    assert_caught(REFILL, r"s/= pinned\((\w+)\); (\w+ = \w+ != )/= 0; \2/", "assertion");
}
