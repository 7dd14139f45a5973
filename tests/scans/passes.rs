//! How a scan is shared among blocks: in one pass, in which they wait for each other, or in two.

use offload::prelude::*;
use offload::tools::profile;
use offload_tests::{assert_panics, on_copying_devices};

use crate::numbers;
use crate::totals::Affine;

on_copying_devices!(
    totals_pass_through_several_levels,
    floats_have_the_same_bits_in_every_run,
    no_body_runs_after_a_counter_has_failed,
    a_few_long_rows_are_scanned_in_slices,
    a_few_long_columns_are_scanned_in_slices,
);

fn length(on_emu: usize) -> usize {
    if Device::current().to_string().starts_with("cuda") { 20_000_003 } else { on_emu }
}

#[track_caller]
fn assert_takes(passes: &str, work: impl FnOnce()) {
    let report = profile(work).to_string();
    assert!(report.contains(&format!("a scan in {passes}")), "{report}");
}

/// A block of one warp has short pieces, and that warp looks at every level.
#[offload]
fn totals_pass_through_several_levels() {
    let step = |i: usize| Affine { scale: 2 * i as u32 + 1, shift: i as u32 };
    let (mut y, mut map) = (vec![0; length(600_000)], Affine { scale: 1, shift: 1 });
    assert_takes("one pass", || {
        #[offload(map(from: y), scan(merge: map), threads(32))]
        for i in 0..y.len() {
            map.merge(Affine { scale: 2 * i as u32 + 1, shift: i as u32 });
            y[i] = map.shift;
        }
    });
    let mut serial = Affine { scale: 1, shift: 1 };
    for (i, found) in y.into_iter().enumerate() {
        serial.merge(step(i));
        assert_eq!(found, serial.shift, "at {i}");
    }
    assert_eq!(map, serial);
}

#[offload]
fn floats_have_the_same_bits_in_every_run() {
    let x =
        Array::from(Vec::from_iter(numbers(length(20_000), 999).iter().map(|&v| v as f32 / 7.0)));
    let exact: f64 = x.iter().map(|&v| f64::from(v)).sum();
    let run = || {
        let (mut y, mut totals, mut moment) = (vec![[0; 2]; x.len()], [0.0f32; 2], 0.0f32);
        assert_takes("one pass", || {
            #[offload(map(tofrom: y), scan(+: totals[0]))]
            for i in 0..x.len() {
                totals[0] += x[i];
                y[i][0] = totals[0].to_bits();
            }
        });
        assert_takes("two passes", || {
            #[offload(map(tofrom: y), scan(+: totals[1]), reduction(+: moment))]
            for i in 0..x.len() {
                totals[1] += x[i];
                y[i][1] = totals[1].to_bits();
                moment += totals[1];
            }
        });
        assert!(totals.iter().all(|&total| (f64::from(total) / exact - 1.0).abs() < 1e-4));
        (y, moment.to_bits())
    };
    let first = run();
    assert!((0..3).all(|_| run() == first));
}

/// Each step marks the cells that it passes. A state of many words takes two passes.
#[offload]
fn walk<const WORDS: usize>(steps: &[i32], marks: &mut Array<u32>) -> [u32; WORDS] {
    let (mut n, mut tally) = (0, [0; WORDS]);
    #[offload(map(tofrom: marks), scan(+: n, tally))]
    for (i, &step) in steps.iter().enumerate() {
        tally[i % WORDS] += 1;
        if step == 1 {
            marks[n as usize] += 1;
        }
        n += step;
    }
    tally
}

fn no_body_runs_after_a_counter_has_failed() {
    fn check<const WORDS: usize>(passes: &str, len: usize) {
        let (mut steps, mut marks) = (vec![1; len], Array::zeros(len));
        let mut tally = [0; WORDS];
        assert_takes(passes, || tally = walk(&steps, &mut marks));
        assert!(marks.iter().all(|&mark| mark == 1) && tally[0] as usize == len.div_ceil(WORDS));
        for (at, step) in [(0, -1), (len / 3, -1000), (len / 2, i32::MAX), (len - 1, i32::MAX)] {
            let mut marks = Array::zeros(len);
            steps[at] = step;
            assert_panics(&["the scan `n` indexes a write"], || walk::<WORDS>(&steps, &mut marks));
            let (before, after) = marks.as_slice().split_at(at);
            assert!(before.iter().all(|&mark| mark <= 1) && after.iter().all(|&mark| mark == 0));
            steps[at] = 1;
        }
    }
    check::<1>("one pass", length(40_000));
    check::<17>("two passes", 1500);
}

#[track_caller]
fn assert_sliced(work: impl FnOnce()) {
    let report = profile(work).to_string();
    assert!(report.contains("many of which share each `team` loop"), "{report}");
}

/// What a row ends on: its hash, how many it keeps, their sum, and the bits of a float total.
type Ends = (u32, i32, u64, u32);

/// On the host it is the serial loop.
#[offload]
fn digest(row: &[u32], len: usize, kept: &mut [[u32; 2]], mut n: i32) -> Ends {
    let (mut map, mut sum, mut total) = (Affine { scale: 1, shift: 7 }, 0, 0.5f32);
    #[offload(team, scan(merge: map), scan(+: n, total), reduction(+: sum))]
    for k in 0..len {
        map.merge(Affine { scale: 31, shift: row[k] });
        total += (row[k] % 2) as f32;
        if row[k] < 40 {
            kept[n as usize] = [map.shift, total.to_bits()];
            n += 1;
            sum += u64::from(row[k]);
        }
    }
    (map.shift, n, sum, total.to_bits())
}

#[offload]
fn a_few_long_rows_are_scanned_in_slices() {
    let len = length(4201).min(3_000_001);
    let xs = numbers(len, 100);
    let offloaded = |used: usize, first: i32| {
        let (mut kept, mut ends) = (vec![[0; 2]; len], [Ends::default()]);
        #[offload(map(tofrom: kept, ends))]
        for i in 0..1 {
            ends[i] = digest(&xs, used, &mut kept[i * len..(i + 1) * len], first);
        }
        (kept, ends[0])
    };
    let mut kept = vec![[0; 2]; len];
    let ends = digest(&xs, len, &mut kept, 3);
    assert_sliced(|| assert!(offloaded(len, 3) == (kept, ends)));
    assert_panics(&["the scan `n` indexes a write"], || offloaded(len, -1));
    assert_panics(&[&format!("the len is {len}")], || offloaded(len + 1, 0));
}

#[offload]
fn a_few_long_columns_are_scanned_in_slices() {
    let (height, width) = (length(4201).min(300_007), 5);
    let (mut table, mut greatest) = (numbers(height * width, 9), vec![0; width]);
    let mut expected = table.clone();
    assert_sliced(|| {
        #[offload(map(tofrom: table, greatest))]
        for x in 0..width {
            let (mut sum, mut most) = (0, 0);
            #[offload(team, scan(+: sum))]
            for y in 0..height {
                sum += table[y * width + x];
                table[y * width + x] = sum;
            }
            #[offload(team, scan(max: most))]
            for y in 0..height {
                most = most.max(sum - table[y * width + x]);
            }
            greatest[x] = most;
        }
    });
    (width..expected.len()).for_each(|cell| expected[cell] += expected[cell - width]);
    assert!(table == expected);
    let last = &expected[expected.len() - width..];
    assert_eq!(greatest, Vec::from_iter((0..width).map(|x| last[x] - expected[x])));
}
