//! Whole solvers against their serial programs, and under the tools.

use offload::prelude::*;
use offload::tools::{Diff, Tolerance};
use offload_tests::{on_copying_devices, on_every_device};

use crate::{large, launches, numbers};

on_every_device!(
    relaxation_stops_on_its_residual,
    conjugate_gradients_call_functions_with_team_loops,
    elimination_pivots_in_serial_code,
    shortest_paths_are_proved_by_a_guard,
    a_reproducible_sum_has_one_grouping,
);
on_copying_devices!(the_diff_allows_for_regrouping, the_diff_finds_a_real_difference);

#[offload]
fn relax(u: &mut [f64], next: &mut [f64], tolerance: f64) -> (i32, f64) {
    let (n, mut steps, mut residual) = (u.len(), 0, f64::INFINITY);
    #[offload(target, map(tofrom: u, next, steps, residual))]
    while residual > tolerance {
        let mut change = 0.0f64;
        #[offload(team, reduction(max: change))]
        for i in 1..n - 1 {
            next[i] = 0.5 * (u[i - 1] + u[i + 1]);
            change = change.max((next[i] - u[i]).abs());
        }
        #[offload(team)]
        for i in 1..n - 1 {
            u[i] = 0.5 * (u[i] + next[i]);
        }
        (steps, residual) = (steps + 1, change);
    }
    (steps, residual)
}

fn relaxation_stops_on_its_residual() {
    for n in [2, 50, large()] {
        let (mut u, mut next) = (numbers(n), vec![0.0; n]);
        let (mut expected, mut steps, mut residual) = (u.clone(), 0, f64::INFINITY);
        while residual > 0.2 {
            let before = expected.clone();
            residual = 0.0;
            for i in 1..n - 1 {
                let mean = 0.5 * (before[i - 1] + before[i + 1]);
                residual = residual.max((mean - before[i]).abs());
                expected[i] = 0.5 * (before[i] + mean);
            }
            steps += 1;
        }
        assert_eq!(launches(|| assert_eq!(relax(&mut u, &mut next, 0.2), (steps, residual))), 1);
        assert_eq!(u, expected);
    }
}

#[offload]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let mut sum = 0.0;
    #[offload(team, reduction(+: sum))]
    for i in 0..a.len() {
        sum += a[i] * b[i];
    }
    sum
}

/// `y = a * x + b * y`.
#[offload]
fn combine(y: &mut [f64], b: f64, x: &[f64], a: f64) {
    #[offload(team)]
    for (y, x) in y.iter_mut().zip(x) {
        *y = a * x + b * *y;
    }
}

#[offload]
fn apply(q: &mut [f64], p: &[f64]) {
    #[offload(team)]
    for i in 0..q.len() {
        let left = if i > 0 { p[i - 1] } else { 0.0 };
        q[i] = 4.0 * p[i] - left - if i + 1 < p.len() { p[i + 1] } else { 0.0 };
    }
}

#[offload]
fn solve(b: &[f64], most: usize) -> (Vec<f64>, usize) {
    let (mut x, mut q, mut steps) = (vec![0.0; b.len()], vec![0.0; b.len()], 0);
    let (mut r, mut p) = (b.to_vec(), b.to_vec());
    #[offload(target, map(tofrom: x, r, p, q, steps))]
    {
        let mut rr = dot(&r, &r);
        for _ in 0..most {
            apply(&mut q, &p);
            let alpha = rr / dot(&p, &q);
            combine(&mut x, 1.0, &p, alpha);
            combine(&mut r, 1.0, &q, -alpha);
            let next = dot(&r, &r);
            steps += 1;
            if next < 1e-18 {
                break;
            }
            combine(&mut p, next / rr, &r, 1.0);
            rr = next;
        }
    }
    (x, steps)
}

fn conjugate_gradients_call_functions_with_team_loops() {
    let b = numbers(large());
    let ((x, steps), mut product) = (solve(&b, 100), vec![0.0; b.len()]);
    assert!((10..40).contains(&steps), "{steps} steps");
    apply(&mut product, &x);
    assert!(product.iter().zip(&b).all(|(found, b)| (found - b).abs() < 1e-8));
    assert_eq!(solve(&b, 100), (x, steps), "a second run has the same bits");
}

fn against_cpu() -> Diff {
    Diff::between(Device::cpu(), Device::current())
}

fn the_diff_allows_for_regrouping() {
    let b = numbers(large());
    let exact = against_cpu().tolerance(Tolerance::exact()).run(|| drop(solve(&b, 5)));
    assert!(!exact.is_clean(), "the two devices group the sums differently");
    let mut compared = None;
    against_cpu().run(|| compared = Some(solve(&b, 5))).assert_clean();
    assert_eq!(compared, Some(Device::cpu().scope(|| solve(&b, 5))));
}

/// Its sum is exact only in some orders, and it makes much of the difference.
#[offload]
fn the_diff_finds_a_real_difference() {
    let (x, mut found) = ([1e16, 1.0, -1e16, 1.0], 0.0);
    let report = against_cpu().tolerance(Tolerance::exact()).run(|| {
        #[offload(target, map(tofrom: found))]
        {
            #[offload(team, reduction(+: found))]
            for value in x.iter() {
                found += value;
            }
        }
    });
    assert_eq!(found, 1.0);
    assert_eq!(report.differences[0].variable, "found");
}

fn eliminate_serially(a: &mut [f64], order: &mut [usize]) {
    let n = order.len();
    for k in 0..n - 1 {
        let size = |i: &usize| a[i * n + k].abs();
        let p = (k..n).max_by(|i, j| size(i).total_cmp(&size(j))).unwrap();
        order.swap(k, p);
        (0..n).for_each(|j| a.swap(k * n + j, p * n + j));
        for i in k + 1..n {
            for j in k + 1..n {
                a[i * n + j] -= a[i * n + k] / a[k * n + k] * a[k * n + j];
            }
        }
    }
}

#[offload]
fn eliminate(a: &mut [f64], order: &mut [usize]) {
    let n = order.len();
    #[offload(target, map(tofrom: a, order))]
    for k in 0..n - 1 {
        let mut best = (-1.0, k);
        #[offload(team, reduction(maxloc: best))]
        for i in k..n {
            let size = a[i * n + k].abs();
            if size > best.0 {
                best = (size, i);
            }
        }
        let p = best.1;
        if p > k {
            order.swap(k, p);
            #[offload(team)]
            for j in 0..n {
                a.swap(k * n + j, p * n + j);
            }
        }
        let pivot = a[k * n + k];
        #[offload(team, collapse(2))]
        for i in k + 1..n {
            for j in k + 1..n {
                a[i * n + j] -= a[i * n + k] / pivot * a[k * n + j];
            }
        }
    }
}

fn elimination_pivots_in_serial_code() {
    let n = large().isqrt().min(200);
    let mut random = fastrand::Rng::with_seed(1);
    let mut a = Vec::from_iter((0..n * n).map(|_| random.f64() - 0.5));
    let (mut order, mut expected) = (Vec::from_iter(0..n), (a.clone(), Vec::from_iter(0..n)));
    eliminate_serially(&mut expected.0, &mut expected.1);
    eliminate(&mut a, &mut order);
    assert_eq!((a, order), expected);
}

#[offload]
fn shortest_paths_are_proved_by_a_guard() {
    let n = large().isqrt().min(200);
    let mut d = Array::from_fn([n, n], |[i, j]| {
        if j == (i + 1) % n {
            1
        } else if i == j {
            0
        } else {
            10_000
        }
    });
    #[offload(target, map(tofrom: d), nowait)]
    for k in 0..n {
        #[offload(team, collapse(2))]
        for i in 0..n {
            for j in 0..n {
                if i != k && j != k {
                    d[[i, j]] = d[[i, j]].min(d[[i, k]] + d[[k, j]]);
                }
            }
        }
    }
    assert!((0..n * n).all(|c| d[[c / n, c % n]] == (c % n + n - c / n) % n));
}

/// 32 lanes that take terms in turn, merged by halves.
fn in_lanes(terms: &[f32]) -> f32 {
    let mut lanes = [-0.0; 32];
    terms.iter().enumerate().for_each(|(k, term)| lanes[k % 32] += term);
    for half in [16, 8, 4, 2, 1] {
        (0..half).for_each(|lane| lanes[lane] += lanes[lane + half]);
    }
    lanes[0]
}

#[offload]
fn a_reproducible_sum_has_one_grouping() {
    for (len, chunk) in [(0, 256), (200, 256), (9_001, 256), (530_000, 512)] {
        let (x, mut sum) = (Vec::from_iter((0..len).map(|k| (k as f32 * 0.7).sin())), 0.5);
        #[offload(target, map(tofrom: sum), reproducible)]
        {
            #[offload(team, reduction(+: sum))]
            for i in 0..len {
                sum += x[i];
            }
        }
        assert_eq!(sum, 0.5 + in_lanes(&Vec::from_iter(x.chunks(chunk).map(in_lanes))), "{len}");
    }
}
