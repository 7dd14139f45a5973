//! The diff, the race check and the profile.

use offload::prelude::*;
use offload::tools::{Diff, RaceKind, check_races, profile};
use offload_tests::on_copying_devices;

use crate::numbers;

on_copying_devices!(
    the_diff_judges_all_but_regrouped_floats,
    a_false_promise_beside_a_scan_is_found,
    a_false_promise_on_a_team_loop_is_found
);

#[offload]
fn the_diff_judges_all_but_regrouped_floats() {
    let (x, mut y, mut kept) = (numbers(3000, 1000), vec![0.0; 3000], vec![0; 3000]);
    let (mut sum, mut n) = (0.0, 0);
    let report = Diff::between(Device::cpu(), Device::current()).run(|| {
        #[offload(map(tofrom: kept), scan(+: n))]
        for &v in &x {
            if v < 100 {
                kept[n] = v;
                n += 1;
            }
        }
        #[offload(map(from: y), scan(+: sum))]
        for i in 0..x.len() {
            sum += x[i] as f32 / 7.0;
            y[i] = sum;
        }
    });
    report.assert_clean();
    assert_eq!(kept[..n], Vec::from_iter(x.into_iter().filter(|&v| v < 100)));
    assert!(report.notes[0].contains("`y` differs") && report.notes[0].contains("`reproducible`"));
}

#[offload]
fn a_false_promise_beside_a_scan_is_found() {
    let (mut last, mut n) = ([0; 100], 0);
    let report = check_races(|| {
        #[offload(independent(last), scan(+: n))]
        for i in 0..100 {
            last[n] = i;
            n += usize::from(i != 70);
        }
    });
    let race = &report.races[0];
    assert_eq!((race.kind, &*race.cell, n), (RaceKind::WriteWrite, "last[70]", 99));
}

/// Reverses each row through a tile, but for an iteration that goes astray in rows from the third.
#[offload]
fn reverse_rows(out: &mut [[u16; 50]; 70], stray_write: usize, stray_read: usize) {
    #[offload(map(from: out))]
    for i in 0..70 {
        let (mut tile, mut counts) = ([(0u8, 0u16); 50], [0u32; 50]);
        for _ in 0..2 {
            #[offload(team, independent(tile), reduction(+: counts))]
            for k in 0..50 {
                let place = |stray| if i >= 2 && k == stray { 44 } else { 49 - k };
                tile[place(stray_write)].1 = tile[place(stray_read)].1 + k as u16;
                counts[k / 2] += 1;
            }
        }
        out[i] = tile.map(|cell| cell.1 + counts[0] as u16);
    }
}

fn a_false_promise_on_a_team_loop_is_found() {
    let mut out = [[0; 50]; 70];
    let report = check_races(|| reverse_rows(&mut out, 50, 50));
    assert!(report.is_clean() && out[69][0] == 102, "{report}");
    for (write, read, members) in [(3, 3, [3, 5]), (50, 9, [5, 9]), (9, 50, [9, 5])] {
        let races = check_races(|| reverse_rows(&mut out, write, read)).races;
        let [race] = &races[..] else { panic!("{races:?}") };
        assert_eq!(
            (race.kind, &*race.variable, &*race.cell),
            (RaceKind::WriteRead, "tile", "tile[44].1")
        );
        let iterations = Vec::from_iter(race.iterations.iter().map(|own| own.counters.clone()));
        assert_eq!(iterations, members.map(|member| vec![2, member]));
    }
}

/// Whether the profile says that a loop of `work` stays on one core of the CPU.
fn is_serial(work: impl FnOnce()) -> bool {
    profile(|| Device::cpu().scope(work)).to_string().contains("the scan stays on one core")
}

#[test]
#[offload]
fn the_profile_says_when_the_cpu_cannot_count_ahead() {
    let (x, mut y, mut n) = (numbers(100, 9), vec![0; 1000], 0);
    let counts_apart = is_serial(|| {
        #[offload(map(tofrom: y), scan(+: n))]
        for &v in &x {
            let (mut count, first) = (0, v);
            let label = n as u32 + first;
            for k in 0..v {
                if k % 2 == 0 {
                    count += 1;
                }
            }
            for k in 0..count {
                y[n + k] = label;
            }
            n += count;
        }
    });
    let counts_by_writing = is_serial(|| {
        #[offload(map(tofrom: y), scan(+: n))]
        for i in 0..x.len() {
            n += std::mem::replace(&mut y[i], x[i]) as usize;
        }
    });
    assert_eq!((counts_apart, counts_by_writing), (false, true));
}
