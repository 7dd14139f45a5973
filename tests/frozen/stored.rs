//! The files in `stored`: what `OFFLOAD_DIFF_SAVE` wrote for `program`, and `OFFLOAD_REPORT` for
//! `faulty_program` and `racing_program`.

use nanoserde::DeJson;
use offload::prelude::*;
use offload::tools::Diff;

use crate::run_alone;

const RESULTS: &[u8] = include_bytes!("stored/program.results");

on_every_device!(saved_results_open_whole);

#[derive(Clone, Copy, PartialEq, Debug, Offload)]
enum State {
    Idle,
    Moving { speed: f32 },
}

#[derive(Clone, Copy, Offload)]
struct Particle {
    alive: bool,
    position: [f64; 2],
    tag: char,
    state: State,
    parent: Option<u16>,
}

/// Writes one of each kind of thing that a file can hold. A `slip` changes the last launch only.
#[offload]
fn simulate(slip: f64) {
    let idle = Particle { alive: false, position: [0.0; 2], tag: 'a', state: State::Idle, parent: None };
    let (mut particles, mut rows) = (vec![idle; 4], vec![vec![0u8; 2], vec![0; 3], vec![0; 1], vec![0; 2]]);
    let (mut tally, mut list) = (Tally::<f32>::zeros(2), Append::<u32>::with_capacity(8));
    let (mut full, mut count) = (Append::<u8>::with_capacity(1), Atomic::new(0u64));
    let (mut sum, mut best, mut bins) = (0.0f64, (i32::MIN, 0usize), vec![0i16; 2]);
    #[offload(map(tofrom: particles, rows, tally, list, full, count))]
    #[offload(reduction(+: sum, bins), reduction(maxloc: best))]
    for i in 0..4 {
        if i > 0 {
            let state = State::Moving { speed: i as f32 };
            particles[i] = Particle { alive: true, position: [0.5, i as f64], tag: 'é', state, parent: Some(3) };
        }
        rows[i][0] = i as u8;
        tally.add(i % 2, 0.25);
        list.push(i as u32);
        full.push(1);
        count.fetch_add(3);
        sum += i as f64;
        bins[i % 2] += 1;
        if i as i32 > best.0 {
            best = (i as i32, i);
        }
    }
    assert_eq!((particles[2].state, sum, count.load()), (State::Moving { speed: 2.0 }, 6.0, 12));
    let mut field = Array::<f64, 2>::zeros([2, 3]);
    for step in [1.0, 2.0 + slip] {
        #[offload(collapse(2), map(tofrom: field))]
        for y in 0..2 {
            for x in 0..3 {
                field[[y, x]] += step * (y * x) as f64;
            }
        }
    }
    assert_eq!(field[[1, 2]], 6.0);
}

#[test]
fn program() {
    simulate(0.0);
}

#[test]
fn faulty_program() {
    simulate(if std::env::var_os("OFFLOAD_DIFF_AGAINST").is_some() { 0.5 } else { 0.0 });
}

#[test]
fn racing_program() {
    crate::tools::collide();
}

fn saved_results_open_whole() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, RESULTS).unwrap();
    let report = Diff::against(&file).unwrap().run(|| simulate(0.0));
    report.assert_clean();
    assert_eq!(report.launches_compared, 3);
    let report = Diff::against(&file).unwrap().run(|| simulate(0.5));
    let found = Vec::from_iter(report.differences.iter().map(|one| (&*one.variable, one.launch, one.differing)));
    assert_eq!(found, [("field", 2, 2)]);
}

/// A reader of version 1. It fails if a field is missing, and passes over those that it does not know.
#[derive(DeJson, Debug, PartialEq)]
struct File {
    version: u32,
    report: Report,
}

#[derive(DeJson, Debug, PartialEq)]
struct Report {
    launches_compared: u64,
    launches_checked: u64,
    differences: Vec<Difference>,
    races: Vec<Race>,
    notes: Vec<String>,
}

#[derive(DeJson, Debug, PartialEq)]
struct Difference {
    file: String,
    line: u32,
    launch: u64,
    devices: Vec<String>,
    variable: String,
    kind: String,
    differing: usize,
    cells: usize,
    first: Mismatch,
    worst: Mismatch,
    causes: Vec<String>,
}

#[derive(DeJson, Debug, PartialEq)]
struct Mismatch {
    cell: String,
    values: Vec<String>,
    absolute: f64,
    relative: f64,
    ulps: u64,
    iteration: Iteration,
}

#[derive(DeJson, Debug, PartialEq)]
struct Iteration {
    counters: Vec<usize>,
}

#[derive(DeJson, Debug, PartialEq)]
struct Race {
    file: String,
    line: u32,
    kind: String,
    variable: String,
    cell: String,
    iterations: Vec<Iteration>,
    accesses: Vec<String>,
}

/// Leaves out the prose, whose wording may change.
fn facts(json: &str) -> File {
    let mut file = File::deserialize_json(json).unwrap();
    file.report.notes.clear();
    file.report.differences.iter_mut().for_each(|difference| difference.causes.clear());
    file
}

#[test]
fn a_report_has_every_field_of_version_1() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("program.results"), RESULTS).unwrap();
    let report = |test, setting| {
        let output = run_alone(test, folder.path(), &[setting, ("OFFLOAD_REPORT", "report.json")]);
        assert!(output.status.success(), "{output:?}");
        facts(&std::fs::read_to_string(folder.path().join("report.json")).unwrap())
    };
    let stored = facts(include_str!("stored/difference.json"));
    assert_eq!((stored.version, stored.report.differences.len()), (1, 1));
    assert_eq!(report("stored::faulty_program", ("OFFLOAD_DIFF_AGAINST", "program.results")), stored);
    let stored = facts(include_str!("stored/race.json"));
    assert_eq!(stored.report.races.len(), 1);
    assert_eq!(report("stored::racing_program", ("OFFLOAD_CHECK", "races")), stored);
    assert_eq!(facts(&Device::cpu().scope(|| offload::tools::check_races(crate::tools::collide)).to_json()), stored);
}
