//! Ending a run from outside.

use std::process::{Child, Stdio};
use std::time::Duration;

use crate::{Folder, Run, send_signal};

/// Sends `signal` as soon as `is_time`. Also returns whether the folder ends as it began.
fn interrupt(
    arguments: &str,
    signal: &str,
    is_time: impl Fn(&Folder, &Child) -> bool,
) -> (Run, bool) {
    let folder = Folder::new();
    folder.write("slab.bnii", "earlier");
    let mut child = folder.command(arguments).stderr(Stdio::piped()).spawn().unwrap();
    while !is_time(&folder, &child) {
        if child.try_wait().unwrap().is_some() {
            return (child.wait_with_output().unwrap().into(), false);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    send_signal(signal, &child);
    let run = Run::from(child.wait_with_output().unwrap());
    let files = folder.files();
    assert!(!files.iter().any(|name| name.starts_with('.')), "{files:?}");
    (run, files == ["in.json", "slab.bnii"] && folder.read("slab.bnii") == b"earlier")
}

#[test]
fn ctrl_c_ends_a_run_and_keeps_earlier_files() {
    let has_begun = |_: &Folder, child: &Child| {
        std::fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().count() > 1
    };
    let (run, is_untouched) = interrupt("in.json -n 1e14", "INT", has_begun);
    assert_eq!((run.status, &*run.stderr), (Some(130), "error: interrupted\n"));
    assert!(is_untouched);
}

#[test]
fn a_file_that_is_half_written_is_removed() {
    // Until its buffer has filled, a temporary file is as empty as the one that tests the folder.
    let is_writing = |folder: &Folder, _: &Child| {
        let size =
            |name| std::fs::metadata(folder.0.path().join(name)).map_or(0, |file| file.len());
        folder.files().iter().any(|name| name.starts_with('.') && size(name) > 0)
    };
    let large = r#"in.json --device cpu -j {"Forward":{"Dt":2e-14},"Shapes":[{"Grid":{"Tag":1,"Size":[8,8,8]}}],"Domain":{"Dim":[8,8,8]}}"#;
    // On a busy machine the write may be over before the signal comes.
    let mut tries = (0..5).map(|_| interrupt(large, "TERM", is_writing));
    assert!(tries.any(|(run, is_untouched)| run.status == Some(143) && is_untouched));
}
