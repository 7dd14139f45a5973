//! What users are told when something is wrong, and results that are the same everywhere.

mod accuracy;
mod compile_fail_wording;
mod doctor;
mod editions;
mod math;
mod reproducible;
mod unusual;

/// Needs cargo and the checkout. `TRYBUILD=overwrite` refreshes the snapshots.
#[test]
fn compile_fail() {
    trybuild::TestCases::new().compile_fail("diagnostics/refused/*.rs");
}

/// Compiles a file as cargo does a dependency from a registry, and returns rustc's errors.
fn errors_with_lints_capped(file: &str) -> String {
    errors_of(file, &["--emit=dep-info,metadata", "--cap-lints", "allow"])
}

fn errors_of(file: &str, options: &[&str]) -> String {
    let libraries = std::env::current_exe().unwrap().with_file_name("");
    let files = libraries.read_dir().unwrap().map(|entry| entry.unwrap());
    let runtimes = files.filter(|file| {
        let name = file.file_name().into_string().unwrap();
        name.starts_with("liboffload-") && name.ends_with(".rlib")
    });
    let runtime = runtimes.max_by_key(|file| file.metadata().unwrap().modified().unwrap()).unwrap();
    let out = tempfile::tempdir().unwrap();
    let output = std::process::Command::new("rustc")
        .args([file, "--edition=2024", "--crate-type=lib", "-Awarnings", "--error-format=short"])
        .args(options)
        .arg(format!("--extern=offload={}", runtime.path().display()))
        .arg(format!("-Ldependency={}", libraries.display()))
        .arg(format!("--out-dir={}", out.path().display()))
        .output()
        .unwrap();
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn compile_fail_where_rustc_finds_no_error_that_was_left_to_it() {
    let errors = errors_of("diagnostics/unconfirmed.rs", &["--emit=link"]);
    assert_eq!(errors.matches("this function cannot be offloaded").count(), 2, "{errors}");
}

#[test]
fn compile_fail_with_lints_capped() {
    assert_eq!(errors_with_lints_capped("src/geometry.rs"), "");
    let errors = errors_with_lints_capped("diagnostics/refused/hidden_by_inherent.rs");
    let uncapped = include_str!("refused/hidden_by_inherent.stderr");
    let positions = Vec::from_iter(uncapped.lines().filter_map(|line| line.split("--> ").nth(1)));
    assert!(positions.len() >= 8);
    for position in positions {
        assert!(errors.contains(&format!("at {position}, an unmarked `")), "{position}: {errors}");
    }
}
