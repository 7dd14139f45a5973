//! `offload::tools`.

use std::time::Duration;

use offload::prelude::*;
use offload::tools::{
    self, Diff, Difference, DifferenceKind, Iteration, LoopProfile, Mismatch, Profile, Race, RaceKind,
    Report, Tolerance, Transfers,
};

use crate::panics;

/// The line of the loop in `scale`.
const LINE: u32 = line!() + 4;

#[offload]
pub fn scale(cells: &mut [f64], factor: f64) {
    #[offload(map(tofrom: cells))]
    for i in 0..cells.len() {
        cells[i] *= factor;
    }
}

/// Every iteration writes cell 1.
#[offload]
pub fn collide() {
    let (mut out, order) = (vec![0; 2], [1, 1]);
    #[offload(independent(out))]
    for i in 0..2 {
        out[order[i]] = 5;
    }
}

#[test]
fn the_diff() {
    let devices = Diff::between(Device::cpu(), Device::emu().unwrap());
    assert!(!format!("{devices:?}").is_empty());
    let report = devices.tolerance(Tolerance::exact()).run(|| scale(&mut [1.0], 2.0));
    report.assert_clean();
    assert_eq!((report.launches_compared, report.launches_checked, report.notes.len()), (1, 0, 0));

    let file = tempfile::NamedTempFile::new().unwrap();
    let run = |factor| move || Device::cpu().scope(|| scale(&mut [0.0, 1.0], factor));
    tools::save(&file, run(2.0)).unwrap();
    let against = || Diff::against(&file).unwrap();
    const LOOSE: Tolerance = Tolerance::exact().absolute(2.5).relative(1e-6).ulps(4);
    assert!(LOOSE != Tolerance::exact() && against().tolerance(LOOSE).run(run(4.0)).is_clean());

    let report: Report = against().run(run(4.0));
    assert!(panics(|| report.assert_clean()) && report.to_string().contains("cells[1]"));
    let difference: Difference = report.differences[0].clone();
    assert!(difference.to_string().contains("cells[1]"));
    let Difference { file, line, launch, devices, variable, kind, differing, cells, first, worst, causes, .. } =
        difference;
    assert_eq!((&*file, line, launch, &*devices[1], &*variable), (file!(), LINE, 1u64, "cpu", "cells"));
    assert_eq!((kind, differing, cells, &worst.cell), (DifferenceKind::Real, 1usize, 2usize, &first.cell));
    let Mismatch { cell, values, absolute, relative, ulps, iteration, .. } = first;
    assert_eq!((&*cell, values), ("cells[1]", ["2.0", "4.0"].map(String::from)));
    assert_eq!((absolute, relative, ulps), (Some(2.0f64), Some(0.5f64), Some(1u64 << 52)));
    let _: (Vec<String>, Option<Iteration>, Mismatch) = (causes, iteration, Mismatch::default());

    let kind = |report: Report| report.differences[0].kind;
    assert_eq!(kind(against().run(run(2.0f64.next_up()))), DifferenceKind::Rounding);
    assert_eq!(kind(against().run(run(f64::NAN))), DifferenceKind::NanAgainstNumber);
    assert_eq!(kind(against().run(|| ())), DifferenceKind::OtherProgram);
    assert_ne!(DifferenceKind::ReductionOrder, DifferenceKind::Panic);
    assert!(Report::default().is_clean());
}

#[test]
fn the_race_check() {
    let report = Device::cpu().scope(|| tools::check_races(collide));
    assert!(report.races[0].to_string().contains("out[1]"));
    let Race { file, line, kind, variable, cell, iterations, accesses, .. } = report.races[0].clone();
    assert_eq!((&*file, line, kind), (file!(), LINE + 10, RaceKind::WriteWrite));
    assert_eq!((&*variable, &*cell, accesses.len()), ("out", "out[1]", 2));
    assert_eq!((&iterations[0].counters, iterations[1].to_string()), (&vec![0usize], "1".into()));
    assert_ne!(RaceKind::WriteRead, RaceKind::ReadBeforeWrite);
}

#[test]
fn the_profile() {
    let emu = Device::emu().unwrap();
    let mut cells = [1.0; 100];
    let mut work = || emu.scope(|| (0..5).for_each(|_| scale(&mut cells, 2.0)));
    let profile: Profile = tools::profile(&mut work);
    let LoopProfile { file, line, device, launches, time, compile_time, registers, notes, .. } =
        profile.loops[0].clone();
    assert_eq!((file, line, device, launches, registers), (file!(), LINE, emu, 5u64, None::<u32>));
    let _: ([Duration; 3], Vec<String>) = ([time, compile_time, profile.transfers[0].time], notes);
    let Transfers { variable, cause, device, copies_to_device, bytes_to_device, copies_to_host, bytes_to_host, .. } =
        profile.transfers[0].clone();
    assert_eq!((&*variable, cause, device), ("cells", Some((file!(), LINE)), emu));
    assert_eq!([copies_to_device, bytes_to_device, copies_to_host, bytes_to_host], [5u64, 4000, 5, 4000]);
    assert!(profile.hints()[0].contains("cells") && profile.to_string().contains("cells"));
    assert!(Profile::default().loops.is_empty());

    let sources: Vec<String> = tools::dump(&mut work);
    assert!(sources[0].contains("cells"));
    let file = tempfile::NamedTempFile::new().unwrap();
    tools::trace(&file, work).unwrap();
    assert!(std::fs::read_to_string(file).unwrap().contains("tools.rs"));
}
