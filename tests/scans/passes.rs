//! The two schedules of a scan on a device: one pass, in which blocks wait for each other, and two.

use offload::prelude::*;
use offload::tools::profile;
use offload_tests::{assert_panics, on_copying_devices};

use crate::numbers;
use crate::totals::Affine;

on_copying_devices!(
    totals_pass_through_several_levels,
    floats_have_the_same_bits_in_every_run,
    no_body_runs_after_a_counter_has_failed,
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
