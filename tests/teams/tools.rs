//! The diff and the race check.

use offload::prelude::*;
use offload::tools::{Diff, RaceKind, Tolerance, check_races};
use offload_tests::{on_copying_devices, on_every_device};

on_copying_devices!(a_regrouped_sum_is_no_false_alarm, a_real_fault_beside_one_is_found);
on_every_device!(a_race_within_a_team_is_found, scratch_that_a_team_fills_is_no_race);

fn waves(len: usize) -> Vec<f32> {
    (0..len).map(|k| (k as f32 * 0.7).sin() * 1e3).collect()
}

fn against_cpu() -> Diff {
    Diff::between(Device::cpu(), Device::current())
}

/// What is left of a row's sum when its mean is taken out: nothing but rounding.
#[offload]
fn residues(x: &[f32], out: &mut [[f32; 2]]) {
    #[offload(map(from: out))]
    for (i, row) in x.chunks(x.len() / out.len()).enumerate() {
        let (mut sum, mut rest, mut product) = (0.0, 0.0, 1.0);
        #[offload(team, reduction(+: sum), reduction(*: product))]
        for value in row {
            sum += value;
            product *= 1.0 + value * 1e-5;
        }
        #[offload(team, reduction(+: rest))]
        for value in row {
            rest += value - sum / row.len() as f32;
        }
        out[i] = [rest * 1e6, product];
    }
}

fn a_regrouped_sum_is_no_false_alarm() {
    let (x, mut out) = (waves(6 * 700), [[0.0; 2]; 6]);
    let exact = against_cpu().tolerance(Tolerance::exact()).run(|| residues(&x, &mut out));
    assert_eq!(exact.differences.len(), 1, "the two devices group the sums differently");
    against_cpu().run(|| residues(&x, &mut out)).assert_clean();
    let mut on_cpu = out;
    Device::cpu().scope(|| residues(&x, &mut on_cpu));
    assert_eq!(out, on_cpu, "the program goes on with the first side's results");
}

#[offload]
fn a_real_fault_beside_one_is_found() {
    let (x, mut y, mut window) = (waves(300), [0.0; 3], vec![50.0f32; 1]);
    let report = against_cpu().run(|| {
        #[offload(map(from: y), private(window))]
        for i in 0..3 {
            let (mut sum, mut top) = (0.0, f32::MIN);
            #[offload(team, reduction(+: sum), reduction(max: top))]
            for k in 0..100 {
                sum += x[i * 100 + k];
                top = top.max(x[k]);
            }
            y[i] = sum + top + window[0];
        }
    });
    assert_eq!(report.differences[0].variable, "y");
}

#[offload]
fn scatter_twice(targets: &[usize], out: &mut [usize]) {
    #[offload(independent(out))]
    for i in 0..4 {
        out[i * 50] = 0;
        for pass in 0..2 {
            #[offload(team)]
            for k in 0..50 {
                out[i * 50 + targets[i * 50 + (k + pass) % 50]] += k;
            }
        }
    }
}

fn a_race_within_a_team_is_found() {
    let (mut targets, mut out) = (Vec::from_iter((0..200).map(|k| k * 7 % 50)), [0; 200]);
    check_races(|| scatter_twice(&targets, &mut out)).assert_clean();
    targets[140] = targets[103];
    let report = check_races(|| scatter_twice(&targets, &mut out));
    let [race] = &report.races[..] else { panic!("{report}") };
    assert_eq!((&*race.cell, race.kind), ("out[121]", RaceKind::WriteRead));
    assert!(race.iterations.iter().map(|at| &at.counters).eq(&[[2, 3], [2, 40]]), "{race}");
}

#[offload]
fn scratch_that_a_team_fills_is_no_race() {
    let (mut y, mut scratch) = ([0; 5], vec![0; 40]);
    let mut filled_from = |first: usize| {
        check_races(|| {
            #[offload(map(from: y), private(scratch))]
            for i in 0..5 {
                #[offload(team)]
                for k in first..40 {
                    scratch[k] = i + k;
                }
                #[offload(team, reduction(+: y[i]))]
                for k in 0..40 {
                    y[i] += scratch[39 - k];
                }
            }
        })
    };
    filled_from(0).assert_clean();
    assert_eq!(filled_from(1).races[0].cell, "scratch[0]");
}
