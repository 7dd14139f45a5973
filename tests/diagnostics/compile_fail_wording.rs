//! What must hold of the snapshots of compile errors, whoever last wrote them.

use std::path::{Path, PathBuf};

fn snapshots() -> Vec<(PathBuf, String)> {
    let files = Path::new("diagnostics/refused").read_dir().unwrap();
    let files = files.map(|file| file.unwrap().path());
    let snapshots = files.filter(|file| file.extension().is_some_and(|ending| ending == "stderr"));
    let read = |file: PathBuf| (file.clone(), std::fs::read_to_string(file).unwrap());
    Vec::from_iter(snapshots.map(read))
}

/// The names in a message that only the macros write.
fn generated_names(text: &str) -> Vec<&str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let is_name = |word: &&str| word.contains(char::is_alphabetic);
    let is_generated = |word: &&str| word.contains("__") || word.contains("UnmarkedMethodHides");
    words.filter(is_name).filter(is_generated).collect()
}

#[test]
fn no_message_shows_a_generated_name() {
    let snapshots = snapshots();
    assert!(snapshots.len() > 20);
    for (file, text) in snapshots {
        assert_eq!(generated_names(&text), [""; 0], "in {}", file.display());
    }
}

/// Files that need no other crate, and whose mistakes their text suggests.
const SUSPECTED: [&str; 4] = ["one_error", "captured_type", "forgotten_attributes", "host_types"];

fn marked_lines(program: &str) -> Vec<u32> {
    let is_marked = |line: &str| line.ends_with("// error") || line.contains("/* error */");
    let marked = (1..).zip(program.lines()).filter(|(_, line)| is_marked(line));
    marked.map(|(number, _)| number).collect()
}

#[test]
fn each_mistake_gives_one_error_on_its_line() {
    for name in SUSPECTED.into_iter().chain(["hidden_search", "imported_trait", "small_crate"]) {
        let read = |ending| std::fs::read_to_string(format!("diagnostics/refused/{name}.{ending}"));
        let (program, errors) = (read("rs").unwrap(), read("stderr").unwrap());
        let lines = Vec::from_iter(errors.lines());
        let starts = (0..lines.len()).filter(|&number| lines[number].starts_with("error"));
        let positions =
            starts.flat_map(|start| lines[start..].iter().find(|it| it.contains("--> ")));
        let line_of =
            |position: &&str| position.rsplit(':').nth(1).unwrap().parse::<u32>().unwrap();
        let mut reported = Vec::from_iter(positions.map(line_of));
        reported.sort();
        assert_eq!(reported, marked_lines(&program), "in {name}");
    }
}

/// A large crate is checked a second time only on a suspicion.
#[test]
fn each_suspected_mistake_gives_one_error_in_a_large_crate() {
    for name in SUSPECTED {
        let program = std::fs::read_to_string(format!("diagnostics/refused/{name}.rs")).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("large.rs").display().to_string();
        std::fs::write(&file, program.clone() + &"// More text.\n".repeat(2000)).unwrap();
        let errors = crate::errors_of(&file, &["--emit=metadata"]).replace(&file, "");
        let line_of = |error: &str| error.split(':').nth(1)?.parse::<u32>().ok();
        let mut reported = Vec::from_iter(errors.lines().filter_map(line_of));
        reported.sort();
        assert_eq!(reported, marked_lines(&program), "in {name}: {errors}");
        assert_eq!(generated_names(&errors), [""; 0], "in {name}");
    }
}
