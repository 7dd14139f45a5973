//! A general verdict against brute force, at other launches that meet its condition.

use fastrand::Rng;
use rayon::prelude::*;

use super::generate::{Nest, Style};
use super::{assert_true_of, enumerate};
use crate::analysis::{Key, Structure, Usage, Varying, Verdict, judge};

/// Of the nests that are accepted: 1, whether the general verdict is as good as the exact one, how
/// many other launches met its condition, and how many did not.
fn check(style: Style, seed: u64) -> [usize; 4] {
    let (mut nest, mut rng) = (Nest::random(style, seed), Rng::with_seed(!seed));
    let usage = Usage::of(&nest.kernel).expect("the buffer is writable");
    let axes = Vec::from_iter((0..nest.counts.len()).filter(|_| rng.u8(..4) > 0));
    let places = vec![(0, vec![Key::Deref]), (1, Vec::new())];
    let varying = Varying {
        axes,
        places,
        has_strides: true,
        follows_shifts: style == Style::Bits && rng.bool(),
    };
    let judge = |varying| judge(&nest.kernel, &usage, &nest.counts, varying, &mut &nest);
    let nothing = Varying::default();
    let Ok(exact) = judge(&nothing) else { return [0; 4] };
    let Ok(general) = judge(&varying) else { return [1, 0, 0, 0] };
    let is_as_good = general.is_as_good(&exact, &Structure::default());
    let (counts, len, captured) = (nest.counts.clone(), nest.len, nest.captured);
    let mut outcome = [1, is_as_good.into(), 0, 0];
    for launch in 0..24 {
        let values = varying.axes.iter().map(|&axis| nest.counts[axis]);
        let values = Vec::from_iter(values.chain([nest.len, nest.captured]).map(|v| v as i128));
        let holds = general.condition.holds(&values);
        assert!(holds || launch > 0, "seed {seed}: its own launch does not meet the condition");
        if holds {
            assert_true_of(&general, &nest, &enumerate::run(&nest), seed);
        }
        outcome[if holds { 2 } else { 3 }] += usize::from(launch > 0);
        let mut near = |value: usize| match rng.u8(..4) {
            0 => rng.usize(..=2 * value + 2),
            1 => (value + rng.usize(..3)).saturating_sub(1),
            _ => value,
        };
        varying.axes.iter().for_each(|&axis| nest.counts[axis] = near(counts[axis]).max(1));
        (nest.len, nest.captured) = (near(len), near(captured));
    }
    outcome
}

#[test]
fn one_verdict_serves_every_count_of_a_shift() {
    let nest = Nest::shifting(1000, 1 << 26, 3);
    let usage = Usage::of(&nest.kernel).expect("the buffer is writable");
    let (axes, places) = (vec![0], vec![(0, vec![Key::Deref]), (1, Vec::new())]);
    let varying = Varying { axes, places, has_strides: true, follows_shifts: true };
    let verdict = judge(&nest.kernel, &usage, &nest.counts, &varying, &mut &nest);
    let Verdict { condition, proof, .. } = verdict.expect("the cells are apart");
    assert_eq!(proof.proven, [true]);
    for count in 1..26 {
        assert!(condition.holds(&[1 << (26 - count), 1 << 26, count]), "{count}");
        assert!(!condition.holds(&[(1 << (26 - count)) + 1, 1 << 26, count]), "{count}");
    }
}

#[test]
fn a_general_verdict_is_true_wherever_its_condition_holds() {
    let nests = if cfg!(debug_assertions) { 150 } else { 30_000 };
    for style in
        [Style::Affine, Style::Capturing, Style::Wide, Style::Teams, Style::Strided, Style::Bits]
    {
        let nests = if style == Style::Strided { nests / 4 } else { nests };
        let sum = |a: [usize; 4], b: [usize; 4]| std::array::from_fn(|k| a[k] + b[k]);
        let [accepted, as_good, met, unmet] =
            (0..nests).into_par_iter().map(|seed| check(style, seed)).reduce(|| [0; 4], sum);
        println!("{accepted} accepted, {as_good} as good; {met} launches met it, {unmet} did not");
        assert!(as_good > accepted / 2 && met.min(unmet) > accepted);
    }
}
