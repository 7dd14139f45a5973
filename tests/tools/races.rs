use offload::prelude::*;
use offload::tools::{Race, RaceKind, check_races};
use offload_tests::on_every_device;

use crate::only;

on_every_device!(
    two_writes_to_one_cell,
    a_write_and_a_read,
    fields_of_a_cell_are_apart,
    scratch_read_before_it_is_written,
    scratch_of_structs_in_an_array,
);

fn counters(race: &Race) -> Vec<&[usize]> {
    race.iterations.iter().map(|iteration| &iteration.counters[..]).collect()
}

const SCATTER_LINE: u32 = line!() + 3;
#[offload]
pub fn scatter(targets: &[usize], out: &mut [usize]) {
    #[offload(map(tofrom: out), independent(out))]
    for i in 0..targets.len() {
        out[targets[i]] += i;
    }
}

fn two_writes_to_one_cell() {
    let mut targets = Vec::from_iter((0..100_000).rev());
    let mut out = vec![0; targets.len()];
    let report = check_races(|| scatter(&targets, &mut out));
    report.assert_clean();
    assert_eq!((report.launches_checked, &out), (1, &targets));

    targets[90_000] = targets[12];
    let report = check_races(|| (0..2).for_each(|_| scatter(&targets, &mut out)));
    let race = only(&report.races);
    assert_eq!((&*race.file, race.line), (file!(), SCATTER_LINE));
    assert_eq!((&*race.variable, &*race.cell), ("out", "out[99987]"));
    let mut pair = counters(race);
    pair.sort();
    assert_eq!(pair, [[12], [90_000]]);
    assert_eq!(race.accesses[0], format!("{}:{}", file!(), SCATTER_LINE + 2));
}

#[offload]
fn a_write_and_a_read() {
    let mut grid = Array::<f32, 2>::zeros([4, 5]);
    let report = check_races(|| {
        #[offload(collapse(2), map(tofrom: grid), independent(grid))]
        for x in 0..4 {
            for y in 0..5 {
                grid[[x, y]] = if (x, y) == (3, 1) { grid[[1, 2]] } else { 1.0 };
            }
        }
    });
    let race = only(&report.races);
    assert_eq!((race.kind, &*race.cell), (RaceKind::WriteRead, "grid[[1, 2]]"));
    assert_eq!(counters(race), [[1, 2], [3, 1]]);
    assert!(race.to_string().contains("iteration [3, 1] reads grid[[1, 2]]"), "{race}");
}

#[derive(Offload, Clone, Copy, Default)]
struct Link {
    weight: u8,
    ends: [u32; 2],
}

#[offload]
fn fields_of_a_cell_are_apart() {
    let mut rows = vec![vec![Link::default(); 1], vec![Link::default(); 4]];
    let mut fill = |ends: &[usize]| {
        #[offload(map(tofrom: rows), independent(rows))]
        for i in 0..ends.len() {
            rows[1][3].ends[ends[i]] = u32::from(rows[1][3].weight);
        }
    };
    check_races(|| fill(&[0, 1])).assert_clean();
    let report = check_races(|| fill(&[1, 0, 1]));
    let race = only(&report.races);
    assert_eq!((race.kind, &*race.cell), (RaceKind::WriteWrite, "rows[1][3].ends[1]"));
    assert_eq!(counters(race), [[0], [2]]);
}

#[offload]
fn sum_of(cells: &[f32]) -> f32 {
    cells.iter().sum()
}

#[offload]
fn scratch_read_before_it_is_written() {
    for len in [5, 3000] {
        let (mut scratch, mut out) = (vec![0.0f32; len], vec![0.0; 300]);
        let mut run = |lazy_from: usize| {
            #[offload(map(from: out), private(scratch))]
            for i in 0..out.len() {
                let filled = if i >= lazy_from { 3 } else { scratch.len() };
                for cell in scratch[..filled].iter_mut() {
                    *cell = 1.0;
                }
                out[i] = sum_of(&scratch);
            }
        };
        let report = check_races(|| run(211));
        let race = only(&report.races);
        assert_eq!((race.kind, &*race.cell), (RaceKind::ReadBeforeWrite, "scratch[3]"));
        assert_eq!(counters(race), [[211]]);
        check_races(|| run(usize::MAX)).assert_clean();
        assert_eq!(out, [len as f32; 300]);
    }
}

#[offload]
fn scratch_of_structs_in_an_array() {
    let (mut links, mut total) = ([Link::default(); 3], 0);
    let report = check_races(|| {
        #[offload(reduction(+: total), private(links))]
        for i in 0..50usize {
            links[i % 3].weight = 1;
            links[i % 3].ends[0] = 2;
            if i != 17 {
                links[i % 3].ends[1] = 3;
            }
            let link = links[i % 3];
            total += link.ends[0] + u32::from(link.weight);
        }
    });
    assert_eq!((&*only(&report.races).cell, total), ("links[2].ends[1]", 150));
}
