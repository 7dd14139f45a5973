//! Solvers whose strides change within the statement, against their serial programs.

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

use crate::{large, numbers};

on_every_device!(
    a_bitonic_sort_finds_partners_by_exclusive_or,
    butterflies_double_their_span_in_every_round,
    multigrid_goes_down_and_up_its_levels,
    each_level_has_a_size_of_its_own,
    a_sieve_strides_by_each_prime,
    a_pivot_row_is_bounded_by_its_search,
    a_row_that_may_be_anything_needs_a_bound,
    a_stride_may_come_from_data,
    a_stride_that_lets_iterations_meet_is_refused,
);

#[offload]
fn a_bitonic_sort_finds_partners_by_exclusive_or() {
    let n = large().next_power_of_two().min(4096) / 4;
    let (mut x, mut expected) = (numbers(n), numbers(n));
    #[offload(target, map(tofrom: x))]
    {
        let mut run = 2;
        while run <= n {
            let mut apart = run / 2;
            while apart > 0 {
                #[offload(team)]
                for i in 0..n {
                    let partner = i ^ apart;
                    if partner > i && (x[i] > x[partner]) == (i & run == 0) {
                        x.swap(i, partner);
                    }
                }
                apart /= 2;
            }
            run *= 2;
        }
    }
    expected.sort_by(f64::total_cmp);
    assert_eq!(x, expected);
}

/// A Walsh-Hadamard transform is its own inverse, but for a factor.
#[offload]
fn butterflies_double_their_span_in_every_round() {
    const N: usize = 256;
    let mut x = numbers(N);
    #[offload(target, map(tofrom: x))]
    for _ in 0..2 {
        for stage in 0..N.trailing_zeros() {
            let half = 1 << stage;
            #[offload(team)]
            for pair in 0..N / 2 {
                let i = pair / half * 2 * half + pair % half;
                (x[i], x[i + half]) = (x[i] + x[i + half], x[i] - x[i + half]);
            }
        }
    }
    assert_eq!(x, Vec::from_iter(numbers(N).iter().map(|x| x * N as f64)));
}

/// One red-black sweep over every `step`-th point of a square.
#[offload]
fn smooth(u: &mut [f64], n: usize, step: usize) {
    for colour in 0..2 {
        #[offload(team, collapse(2))]
        for y in 1..(n - 1) / step {
            for x in 1..(n - 1) / step {
                if (x + y) % 2 == colour {
                    let k = (y * n + x) * step;
                    u[k] = 0.25 * (u[k - step] + u[k + step] + u[k - n * step] + u[k + n * step]);
                }
            }
        }
    }
}

#[offload]
fn cycles(u: &mut [f64], n: usize) {
    for _ in 0..30 {
        let mut step = 1;
        while 4 * step < n {
            smooth(u, n, step);
            step *= 2;
        }
        while step > 0 {
            smooth(u, n, step);
            step /= 2;
        }
    }
}

#[offload]
fn multigrid_goes_down_and_up_its_levels() {
    let n = 17;
    let (mut u, mut expected) = (numbers(n * n), numbers(n * n));
    #[offload(target, map(tofrom: u))]
    {
        cycles(&mut u, n);
    }
    cycles(&mut expected, n);
    assert_eq!(u, expected);
}

#[derive(Offload, Clone, PartialEq, Debug)]
struct Level {
    n: usize,
    u: Vec<f64>,
}

#[offload]
fn restrict_all(levels: &mut [Level]) {
    for number in 1..levels.len() {
        let (finer, rest) = levels.split_at_mut(number);
        let (fine, coarse) = (&finer[number - 1], &mut rest[0]);
        #[offload(team, collapse(2))]
        for y in 0..coarse.n {
            for x in 0..coarse.n {
                coarse.u[y * coarse.n + x] += fine.u[2 * y * fine.n + 2 * x];
            }
        }
    }
}

#[offload]
fn each_level_has_a_size_of_its_own() {
    let mut levels = Vec::from([33, 17, 9].map(|n| Level { n, u: numbers(n * n) }));
    let mut expected = levels.clone();
    #[offload(target, map(tofrom: levels))]
    {
        restrict_all(&mut levels);
    }
    restrict_all(&mut expected);
    assert_eq!(levels, expected);
    // A size that the statement changes is not taken from the host.
    assert_panics(&["`team` loop", "`levels[_].u`"], || {
        #[offload(target, map(tofrom: levels))]
        {
            levels[0].n = 0;
            #[offload(team)]
            for y in 0..9 {
                let k = y * levels[0].n;
                levels[0].u[k] += 1.0;
            }
        }
    });
}

#[offload]
fn a_sieve_strides_by_each_prime() {
    let n = 10_000;
    let mut is_prime = vec![true; n];
    #[offload(target, map(tofrom: is_prime))]
    for p in 2..100 {
        if is_prime[p] {
            #[offload(team)]
            for k in p..(n - 1) / p + 1 {
                is_prime[k * p] = false;
            }
        }
    }
    assert_eq!(is_prime[2..].iter().filter(|&&is_prime| is_prime).count(), 1229);
}

/// For each width, adds to each cell of the even rows that below it, or `further` on.
#[offload]
fn fold_rows(x: &mut [f64], widths: &[u32], further: usize) {
    for round in 0..widths.len() {
        let width = widths[round] as usize;
        #[offload(team, collapse(2))]
        for pair in 0..x.len() / (2 * width) {
            for column in 0..width {
                x[2 * pair * width + column] += x[(2 * pair + 1) * width + column + further];
            }
        }
    }
}

#[offload]
fn fold_rows_in_one_launch(x: &mut [f64], further: usize) {
    let widths = Vec::from_iter(1..40);
    #[offload(target, map(tofrom: x))]
    {
        fold_rows(x, &widths, further);
    }
}

fn a_stride_may_come_from_data() {
    let (mut x, mut expected) = (numbers(200), numbers(200));
    fold_rows_in_one_launch(&mut x, 0);
    fold_rows(&mut expected, &Vec::from_iter(1..40), 0);
    assert_eq!(x, expected);
}

fn a_stride_that_lets_iterations_meet_is_refused() {
    assert_panics(&["`team` loop", "`x`"], || fold_rows_in_one_launch(&mut numbers(200), 1));
}

#[offload]
fn exchange_rows(a: &mut [f64], n: usize, [k, p]: [usize; 2]) {
    #[offload(team)]
    for j in 0..n {
        a.swap(k * n + j, p * n + j);
    }
}

#[offload]
fn pivot(a: &mut [f64], n: usize) {
    for k in 0..n - 1 {
        let mut best = (f64::MIN, k);
        #[offload(team, reduction(maxloc: best))]
        for i in k..n {
            if a[i * n + k] > best.0 {
                best = (a[i * n + k], i);
            }
        }
        exchange_rows(a, n, [k, best.1]);
        let mut least = k + 1;
        for i in k + 2..n {
            if a[i * n + k] < a[least * n + k] {
                least = i;
            }
        }
        exchange_rows(a, n, [k + 1, least]);
    }
}

#[offload]
fn a_pivot_row_is_bounded_by_its_search() {
    let n = 40;
    let (mut a, mut expected) = (numbers(n * n), numbers(n * n));
    #[offload(target, map(tofrom: a))]
    {
        pivot(&mut a, n);
    }
    pivot(&mut expected, n);
    assert_eq!(a, expected);
}

/// The row is a counter, or else one that is loaded.
#[offload]
fn permute(a: &mut [f64], rows: &[usize], is_bounded: bool) {
    let n = rows.len();
    #[offload(target, map(tofrom: a))]
    for k in 0..n {
        let mut p = k;
        for i in 0..n {
            if i == k {
                p = rows[i];
            }
        }
        assert!(!is_bounded || p < n);
        exchange_rows(a, n, [k, p]);
    }
}

fn a_row_that_may_be_anything_needs_a_bound() {
    let (mut a, rows) = (numbers(1600), [39; 40]);
    assert_panics(&["`a`", "`assert!(p < n)`"], || permute(&mut a, &rows, false));
    permute(&mut a, &rows, true);
    assert_eq!(a[40..], numbers(1560));
}
