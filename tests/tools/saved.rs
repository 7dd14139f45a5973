use std::fs;

use offload::prelude::*;
use offload::tools::{Diff, DifferenceKind, save};
use offload_tests::on_every_device;

use crate::only;

on_every_device!(a_flipped_cell_shows_once, another_program_is_told_apart);

#[offload]
fn program(len: usize) -> (u32, Vec<bool>) {
    let (mut squares, mut odd, mut total) = (vec![0u32; len], vec![false; len], 0);
    #[offload(map(from: squares))]
    for i in 0..len {
        squares[i] = (i * i) as u32;
    }
    #[offload(reduction(+: total), map(from: odd))]
    for i in 0..len {
        total += squares[i];
        odd[i] = i % 2 == 1;
    }
    (total, odd)
}

fn saved_on_cpu(work: impl FnOnce()) -> tempfile::TempPath {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    save(&path, || Device::cpu().scope(work)).unwrap();
    path
}

fn replace(path: &std::path::Path, old: &[u8], new: &[u8]) {
    let mut bytes = fs::read(path).unwrap();
    let start = bytes.windows(old.len()).position(|window| window == old).unwrap();
    bytes[start..][..new.len()].copy_from_slice(new);
    fs::write(path, bytes).unwrap();
}

fn a_flipped_cell_shows_once() {
    let path = saved_on_cpu(|| _ = program(10));
    let report = Diff::against(&path).unwrap().run(|| assert_eq!(program(10).0, 285));
    report.assert_clean();
    assert_eq!(report.launches_compared, 2);

    replace(&path, &49u32.to_le_bytes(), &[50]);
    replace(&path, &285u32.to_le_bytes(), &286u32.to_le_bytes());
    let report = Diff::against(&path).unwrap().run(|| assert_eq!(program(10).0, 286));
    let found = &only(&report.differences).first;
    assert_eq!((&*found.cell, &found.values), ("squares[7]", &["50", "49"].map(String::from)));
    assert_eq!(found.iteration.as_ref().unwrap().counters, [7]);
}

fn another_program_is_told_apart() {
    let path = saved_on_cpu(|| _ = program(10));
    let complaint = |work: fn()| {
        let report = Diff::against(&path).unwrap().run(work);
        assert_eq!(only(&report.differences).kind, DifferenceKind::OtherProgram);
        report.to_string()
    };
    assert!(complaint(|| _ = program(11)).contains("`squares` has 44 bytes"));
    assert!(complaint(|| ()).contains("this run: the program has ended"));
    assert!(complaint(|| (0..3).for_each(|_| _ = program(10))).contains("the program has ended"));
    assert!(complaint(|| crate::races::scatter(&[0], &mut [0])).contains("saved.rs"));

    replace(&path, &[0, 1, 0, 1, 0, 1], &[2]);
    assert!(complaint(|| assert!(!program(10).1[0])).contains("damaged"));
    fs::write(&path, &fs::read(&path).unwrap()[..200]).unwrap();
    assert!(complaint(|| _ = program(10)).contains("damaged"));
}

#[test]
fn other_files_and_versions_are_refused() {
    let path = saved_on_cpu(|| ());
    let refusal = || Diff::against(&path).err().unwrap().to_string();
    replace(&path, b"\"version\":1", b"\"version\":9");
    assert!(refusal().contains("version 9"));
    fs::write(&path, [0xff, 0, b'\n']).unwrap();
    assert!(refusal().contains("not a file of saved results"));
}
