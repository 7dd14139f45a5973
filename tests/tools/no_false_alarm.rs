//! Correct programs pass at the default tolerances, and compute what they do without the tools.

use offload::prelude::*;
use offload::tools::{Diff, Tolerance, check_races};
use offload_tests::{assert_panics, on_copying_devices};

use crate::diff;

on_copying_devices!(
    sums_may_round_and_cancel,
    maths_functions_may_round,
    collectors_fill_in_any_order,
    claimed_slots_are_noted,
    exact_sums_stay_exact,
    regions_and_arrays_stay_coherent,
    present_is_still_checked,
    a_refilled_loop_with_scratch,
    a_section_is_all_that_is_touched,
);

/// Runs `work` under both checks, with each device first.
pub fn assert_clean(work: impl Fn()) {
    let (cpu, device) = (Device::cpu(), Device::current());
    for (first, second) in [(cpu, device), (device, cpu)] {
        let report = Diff::between(first, second).run(|| check_races(&work).assert_clean());
        report.assert_clean();
        assert!(report.launches_compared > 0);
    }
}

#[offload]
fn sums_may_round_and_cancel() {
    let mut random = fastrand::Rng::with_seed(6);
    let mut x = Vec::from_iter((0..50_000).map(|_| random.f32() * 1e4));
    x.extend(x.clone().iter().map(|value| -value));
    random.shuffle(&mut x);
    let work = || {
        let (mut zero, mut size, mut bins) = (0.0f32, 0.0f32, vec![0.0f32; 1]);
        let (mut tally, mut shared) = (Tally::<f64>::zeros(1), Atomic::new(0.0f32));
        #[offload(reduction(+: zero, size, bins), map(tofrom: tally, shared))]
        for i in 0..x.len() {
            zero += x[i];
            size += x[i].abs();
            bins[0] += x[i];
            tally.add(0, f64::from(x[i]) / 3.0);
            shared.fetch_add(x[i]);
        }
        assert!(size > 4e8 && zero.abs() < 1e3 && bins[0].abs() < 1e3);
    };
    assert_clean(work);
    let exact = Diff::between(Device::cpu(), Device::current()).tolerance(Tolerance::exact());
    assert!(!exact.run(work).is_clean(), "the sums do differ");
}

#[offload]
fn maths_functions_may_round() {
    assert_clean(|| {
        let mut y = vec![0.0f32; 10_000];
        #[offload(map(from: y))]
        for i in 0..y.len() {
            let x = i as f32 / 1000.0;
            y[i] = x.sin() * (-x).exp() - x.cos().tanh() + x.powf(0.3).ln_1p();
        }
        assert_eq!(y[0], -1f32.tanh());
    });
}

#[offload]
fn collectors_fill_in_any_order() {
    assert_clean(|| {
        let (mut all, mut few) = (Append::with_capacity(30_001), Append::with_capacity(10));
        let mut tally = Tally::<u32>::zeros(2);
        all.push((0.0, true));
        for _ in 0..2 {
            #[offload(map(tofrom: all, few, tally), schedule(dynamic))]
            for i in 0..15_000 {
                all.push(((i as f32).sin(), i.is_multiple_of(2)));
                few.push(i);
                tally.add(i % 2, 1);
            }
        }
        assert_eq!((all.len(), all.dropped(), few.dropped()), (30_001, 0, 29_990));
        assert_eq!(tally.to_vec(), [15_000; 2]);
    });
}

#[offload]
fn claimed_slots_are_noted() {
    let (mut next, mut order, mut stale) = (Atomic::new(0usize), vec![0; 4], vec![1usize]);
    let report = diff(|| {
        #[offload(map(tofrom: next, order), independent(order), private(stale))]
        for i in 0..4 {
            // The scratch stands in for a schedule that differs.
            order[next.fetch_add(1)] = i ^ (stale[0] << 2);
        }
    });
    report.assert_clean();
    assert!(report.notes[0].contains("`order`"), "{report}");
}

#[offload]
fn regions_and_arrays_stay_coherent() {
    assert_clean(|| {
        let (mut old, mut new) = (vec![vec![0u32; 3]; 6], vec![vec![0u32; 3]; 6]);
        let mut steps = Array::<u32>::zeros(6);
        #[offload(data, map(tofrom: old, new))]
        for _ in 0..3 {
            #[offload(map(tofrom: new, steps), present(steps), nowait)]
            for i in 0..6 {
                new[i][1] = old[i][1] + 1;
                steps[i] += 1;
            }
            std::mem::swap(&mut old, &mut new);
        }
        assert_eq!((old, new), (vec![vec![0, 3, 0]; 6], vec![vec![0, 2, 0]; 6]));
        assert_eq!(steps.as_slice(), [3; 6]);
    });
}

#[offload]
fn present_is_still_checked() {
    let mut a = Array::<u32>::zeros(2);
    let bump = |a: &mut Array<u32>| {
        #[offload(map(tofrom: a), present(a))]
        for i in 0..2 {
            a[i] += 1;
        }
    };
    let report = diff(|| {
        bump(&mut a);
        bump(&mut a);
        a[0] += 10;
        assert_panics(&["`present` failed", "the host wrote it"], || bump(&mut a));
    });
    assert_eq!((report.launches_compared, a.as_slice()), (2, &[12, 2][..]));
}

#[offload]
fn a_refilled_loop_with_scratch() {
    assert_clean(|| {
        let (mut seen, mut steps) = (vec![0u32; 1], 0);
        #[offload(private(seen), reduction(+: steps))]
        for i in 1..100u32 {
            seen[0] = i;
            #[offload(refill)]
            while seen[0] > 1 {
                seen[0] /= 2;
                steps += 1;
            }
        }
        assert_eq!(steps, (1..100u32).map(u32::ilog2).sum::<u32>());
    });
}

#[offload]
fn a_section_is_all_that_is_touched() {
    assert_clean(|| {
        let mut a = vec![7; 6];
        #[offload(map(tofrom: a[2..5]), independent(a))]
        for i in 2..5 {
            a[6 - i] += i;
        }
        assert_eq!(a, [7, 7, 11, 10, 9, 7]);
    });
}

#[offload]
fn exact_sums_stay_exact() {
    assert_clean(|| {
        let mut sums = Tally::<f64>::zeros(1);
        sums.add(0, 0.5);
        // After the second launch the sum is one that no `f64` holds.
        for term in [1e30, 1.0, -1e30] {
            #[offload(reproducible, map(tofrom: sums))]
            for _ in 0..2 {
                sums.add(0, term);
            }
        }
        assert_eq!(sums.to_vec(), [2.5]);
    });
}
