//! Finds the loop, the cell and the cause of a result that is right on the CPU and wrong on a GPU.
//!
//! `smooth` leans on what its scratch held before the loop, which `private` says it does not.

#![forbid(unsafe_code)]

use offload::prelude::*;
use offload::tools::{Diff, RaceKind, check_races};

const WALL: f64 = 100.0;

#[offload]
fn smooth(heat: &[f64], smoothed: &mut [f64], is_fixed: bool) {
    let mut window = vec![WALL; 2];
    #[offload(map(from: smoothed), private(window))]
    for i in 0..heat.len() {
        if i > 0 {
            window[0] = heat[i - 1];
        } else if is_fixed {
            window[0] = WALL;
        }
        window[1] = heat[i];
        smoothed[i] = window.iter().sum::<f64>() / 2.0;
    }
}

#[offload]
fn total_heat(is_fixed: bool) -> f64 {
    let (mut heat, mut smoothed) = (vec![0.0; 1000], vec![0.0; 1000]);
    #[offload(map(from: heat))]
    for i in 0..heat.len() {
        heat[i] = 20.0 + (i as f64).sin();
    }
    smooth(&heat, &mut smoothed, is_fixed);
    let mut total = 0.0;
    #[offload(reduction(+: total))]
    for i in 0..smoothed.len() {
        total += smoothed[i];
    }
    total
}

pub fn main() {
    let other = match Device::current() {
        device if device.is_cpu() => Device::emu().expect("a GPU or a C++ compiler"),
        device => device,
    };
    let diff = |is_fixed| Diff::between(Device::cpu(), other).run(|| _ = total_heat(is_fixed));

    // Of three loops, only the guilty one shows: `sin` and the sum stay within their tolerances.
    let report = diff(false);
    println!("{report}\n");
    let [difference] = &report.differences[..] else { panic!("expected one difference") };
    assert_eq!((&*difference.first.cell, difference.differing), ("smoothed[0]", 1));

    let report = check_races(|| _ = total_heat(false));
    println!("{report}\n");
    let [race] = &report.races[..] else { panic!("expected one race") };
    assert_eq!((race.kind, &*race.cell), (RaceKind::ReadBeforeWrite, "window[0]"));

    let report = diff(true);
    println!("after the fix: {report}");
    report.assert_clean();
    check_races(|| _ = total_heat(true)).assert_clean();
}
