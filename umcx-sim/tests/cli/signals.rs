//! Ending a run from outside.

use std::process::{Child, Stdio};
use std::time::Duration;

use crate::{Folder, Run, send_signal};

/// Sends `signal` as soon as `is_time`, and asserts that the folder ends as it began.
fn interrupt(arguments: &str, signal: &str, is_time: impl Fn(&Folder, &Child) -> bool) -> Run {
    let folder = Folder::new();
    folder.write("slab.bnii", "earlier");
    let mut child = folder.command(arguments).stderr(Stdio::piped()).spawn().unwrap();
    while !is_time(&folder, &child) {
        assert!(child.try_wait().unwrap().is_none(), "it ended by itself");
        std::thread::sleep(Duration::from_millis(5));
    }
    send_signal(signal, &child);
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!(folder.files(), ["in.json", "slab.bnii"]);
    assert_eq!(folder.read("slab.bnii"), b"earlier");
    run
}

#[test]
fn ctrl_c_ends_a_run_and_keeps_earlier_files() {
    let has_begun = |_: &Folder, child: &Child| {
        std::fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().count() > 1
    };
    let run = interrupt("in.json -n 1e14", "INT", has_begun);
    assert_eq!((run.status, &*run.stderr), (Some(130), "error: interrupted\n"));
}

#[test]
fn a_file_that_is_half_written_is_removed() {
    // Until its buffer has filled, a temporary file is as empty as the one that tests the folder.
    let is_writing = |folder: &Folder, _: &Child| {
        let size =
            |name| std::fs::metadata(folder.0.path().join(name)).map_or(0, |file| file.len());
        folder.files().iter().any(|name| name.starts_with('.') && size(name) > 0)
    };
    let large = r#"in.json -F mc2 --device cpu -j {"Forward":{"Dt":2e-14},"Shapes":[{"Grid":{"Tag":1,"Size":[8,8,8]}}],"Domain":{"Dim":[8,8,8]}}"#;
    assert_eq!(interrupt(large, "TERM", is_writing).status, Some(143));
}
