//! The verdict against brute force, on random loop nests over one buffer.

mod enumerate;
mod general;
mod generate;
mod rows;
mod shapes;

use rayon::prelude::*;

use super::{HostValues, Key, Usage, Varying, Verdict, judge};
use generate::{Nest, Style};

impl HostValues for &Nest {
    fn read(&mut self, capture: usize, path: &[Key]) -> Option<i128> {
        match (capture, path) {
            (0, [Key::Deref]) => Some(self.len as i128),
            (1, []) => Some(self.captured as i128),
            _ => None,
        }
    }
}

/// What became of one nest.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Conflict,
    SafeButRefused,
    Accepted { overwritten: bool },
}

fn check(style: Style, seed: u64) -> Outcome {
    let nest = Nest::random(style, seed);
    let usage = Usage::of(&nest.kernel).expect("the buffer is writable");
    let seen = enumerate::run(&nest);
    let verdict = match judge(&nest.kernel, &usage, &nest.counts, &Varying::default(), &mut &nest) {
        Ok(verdict) => verdict,
        Err(_) if seen.has_conflict => return Outcome::Conflict,
        Err(_) => return Outcome::SafeButRefused,
    };
    assert_true_of(&verdict, &nest, &seen, seed);
    Outcome::Accepted { overwritten: !verdict.overwritten.is_empty() }
}

fn assert_true_of(verdict: &Verdict, nest: &Nest, seen: &enumerate::Seen, seed: u64) {
    assert!(!seen.has_conflict, "seed {seed}: a conflict was accepted");
    for &site in &seen.failed_sites {
        assert!(!verdict.proof.proven[site], "seed {seed}: a proven check failed");
    }
    if !verdict.overwritten.is_empty() && seen.failed_sites.is_empty() {
        assert_eq!(seen.cells_written, nest.len, "seed {seed}: a cell was not overwritten");
    }
    for (local, extremes) in seen.extremes.iter().enumerate() {
        let fits = i32::try_from(extremes.0).is_ok() && i32::try_from(extremes.1).is_ok();
        assert!(fits || !verdict.proof.small[local], "seed {seed}: local {local} does not fit");
    }
}

/// Checks the nests, and returns the share of the safe ones that were refused. An unoptimised
/// build checks only the first few thousand.
fn check_many(style: Style, nests: u64) -> f64 {
    let nests = if cfg!(debug_assertions) { nests / 50 } else { nests };
    let outcomes: Vec<_> = (0..nests).into_par_iter().map(|seed| check(style, seed)).collect();
    let count = |wanted| outcomes.iter().filter(|&&outcome| outcome == wanted).count();
    let (conflicts, refused) = (count(Outcome::Conflict), count(Outcome::SafeButRefused));
    let (safe, overwritten) =
        (outcomes.len() - conflicts, count(Outcome::Accepted { overwritten: true }));
    println!(
        "{conflicts} conflict, {safe} are safe, {refused} of those refused, {overwritten} overwrite"
    );
    assert!(conflicts.min(safe) > outcomes.len() / 5);
    assert!(overwritten > outcomes.len() / 500 || style == Style::StridedTeams);
    refused as f64 / safe as f64
}

#[test]
fn affine_nests_with_wrap_around_and_truncating_casts() {
    assert!(check_many(Style::Affine, 100_000) < 0.04);
}

#[test]
fn nests_with_guards_exits_and_divisions() {
    assert!(check_many(Style::Irregular, 20_000) < 0.15);
}

#[test]
fn nests_with_shifts_and_masks() {
    assert!(check_many(Style::Bits, 10_000) < 0.3);
}

#[test]
fn nests_with_a_team_loop() {
    assert!(check_many(Style::Teams, 20_000) < 0.15);
}

#[test]
fn team_loops_whose_stride_depends_on_the_outer_iteration() {
    assert!(check_many(Style::StridedTeams, 2_000) < 0.5);
}

#[test]
fn only_integers_that_fit_32_bits_are_narrowed() {
    let count = |seed| {
        let mut nest = Nest::random(Style::Wide, seed);
        // Conflicts are beside the point here.
        nest.kernel.independent = nest.kernel.writable.clone();
        let usage = Usage::of(&nest.kernel).expect("the buffer is writable");
        let Ok(verdict) =
            judge(&nest.kernel, &usage, &nest.counts, &Varying::default(), &mut &nest)
        else {
            return (0, 0);
        };
        let (mut barely_fit, mut barely_miss) = (0, 0);
        for (local, (least, greatest)) in enumerate::run(&nest).extremes.into_iter().enumerate() {
            let room = (i128::from(i32::MAX) - greatest).min(least - i128::from(i32::MIN));
            assert!(
                room >= 0 || !verdict.proof.small[local],
                "seed {seed}: local {local} does not fit"
            );
            barely_fit += usize::from(verdict.proof.small[local] && room < 4);
            barely_miss += usize::from((-4..0).contains(&room));
        }
        (barely_fit, barely_miss)
    };
    let nests = if cfg!(debug_assertions) { 1000 } else { 100_000 };
    let sum = |a: (usize, usize), b: (usize, usize)| (a.0 + b.0, a.1 + b.1);
    let (barely_fit, barely_miss) = (0..nests).into_par_iter().map(count).reduce(|| (0, 0), sum);
    println!(
        "{barely_fit} narrowed values come within 4 of a limit, and {barely_miss} just pass it"
    );
    assert!(barely_fit.min(barely_miss) > nests as usize / 100);
}
