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
    assert_eq!(errors.matches("this code cannot be offloaded").count(), 1, "{errors}");
}

const NO_VALID_RUST: [&str; 2] =
    ["diagnostics/refused/ordinary.rs", "diagnostics/refused/borrows.rs"];

#[test]
fn compile_fail_as_without_the_attributes() {
    for file in NO_VALID_RUST {
        let text = std::fs::read_to_string(file).unwrap();
        let lines = text.lines().map(|line| if line.contains("#[offload") { "" } else { line });
        let plain = Vec::from_iter(lines).join("\n");
        let folder = tempfile::tempdir().unwrap();
        let copy = folder.path().join("plain.rs").display().to_string();
        std::fs::write(&copy, plain).unwrap();
        let expected =
            errors_of(&copy, &["--emit=metadata", "--cap-lints=allow"]).replace(&copy, file);
        assert!(expected.lines().count() > 6);
        assert_eq!(errors_of(file, &["--emit=metadata"]), expected);
    }
}

/// In a dependency the plain program is not checked, and the macros' output must fail by itself.
#[test]
fn compile_fail_in_each_function_that_is_no_valid_rust() {
    for file in NO_VALID_RUST {
        let (text, errors) =
            (std::fs::read_to_string(file).unwrap(), errors_with_lints_capped(file));
        let mut first_line = 1;
        for item in text.split("\n\n") {
            let mut lines = first_line..first_line + item.lines().count();
            first_line = lines.end + 1;
            let has_error = lines.any(|line| errors.contains(&format!("{file}:{line}:")));
            assert!(has_error || !item.starts_with("#[offload]\nfn "), "{item}\n{errors}");
        }
    }
}

#[test]
fn compile_fail_not_where_only_the_plain_program_does() {
    assert_eq!(errors_of("diagnostics/typed_counter.rs", &["--emit=link"]), "");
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
