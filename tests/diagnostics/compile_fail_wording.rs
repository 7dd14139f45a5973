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

#[test]
fn each_mistake_gives_one_error_on_its_line() {
    for name in
        ["one_error", "imported_trait", "captured_type", "forgotten_attributes", "host_types"]
    {
        let read = |ending| std::fs::read_to_string(format!("diagnostics/refused/{name}.{ending}"));
        let (program, errors) = (read("rs").unwrap(), read("stderr").unwrap());
        let is_marked = |line: &str| line.ends_with("// error") || line.contains("/* error */");
        let marked = (1..).zip(program.lines()).filter(|(_, line)| is_marked(line));
        let lines = Vec::from_iter(errors.lines());
        let starts = (0..lines.len()).filter(|&number| lines[number].starts_with("error"));
        let positions =
            starts.flat_map(|start| lines[start..].iter().find(|it| it.contains("--> ")));
        let line_of =
            |position: &&str| position.rsplit(':').nth(1).unwrap().parse::<u32>().unwrap();
        let mut reported = Vec::from_iter(positions.map(line_of));
        reported.sort();
        assert_eq!(reported, Vec::from_iter(marked.map(|(number, _)| number)), "in {name}");
    }
}
