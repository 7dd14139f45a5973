//! However a device groups, shifts or refills iterations, each runs once and means what Rust says.

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

on_every_device!(
    strips_cover_the_interior,
    a_shifted_range_is_covered,
    runs_keep_the_earliest_tie,
    iterations_share_an_inner_loop,
    a_refilled_loop_is_left_and_entered_again,
);

#[offload]
fn strips_cover_the_interior() {
    // Rows that are padded to a line, rows that are not, and layers that do not fill a strip.
    for (layers, width, halo) in [(9, 128, 1), (4, 264, 3), (7, 131, 2), (1, 5, 2), (6, 3, 1)] {
        let mut visits = vec![0; layers * 3 * width];
        #[offload(collapse(3), map(tofrom: visits))]
        for z in 0..layers {
            for y in 0..3 {
                for x in halo..width - halo {
                    visits[(z * 3 + y) * width + x] += 1 + z;
                }
            }
        }
        let is_inside = |i: usize| (halo..width - halo).contains(&(i % width));
        let expected = (0..visits.len()).map(|i| if is_inside(i) { 1 + i / width / 3 } else { 0 });
        assert_eq!(visits, Vec::from_iter(expected), "{layers} layers of {width}");
    }
}

#[offload]
fn a_shifted_range_is_covered() {
    for (start, end) in [(1, 2), (5, 31), (31, 1056), (33, 4100), (64, 1088)] {
        let mut visits = vec![0; end + 9];
        #[offload(map(tofrom: visits))]
        for i in start..end {
            visits[i] += 1;
        }
        let expected = (0..visits.len()).map(|i| i32::from((start..end).contains(&i)));
        assert_eq!(visits, Vec::from_iter(expected), "{start}..{end}");
    }
}

#[offload]
fn runs_keep_the_earliest_tie() {
    for len in [1, 3, 4, 1023, 1026, 2_000_003] {
        let values = Vec::from_iter((0..len).map(|i| u32::from(i < len / 2)));
        let (mut best, mut sum) = ((u32::MAX, 0), 0);
        #[offload(reduction(minloc: best), reduction(+: sum))]
        for i in 0..len {
            sum += values[i];
            if values[i] < best.0 {
                best = (values[i], i);
            }
        }
        assert_eq!((best, sum as usize), ((0, len / 2), len / 2));
    }
}

#[offload]
fn product(a: &[i64], b: &[i64], [rows, inner, columns]: [usize; 3]) -> Vec<i64> {
    let mut c = vec![0; rows * columns];
    #[offload(collapse(2), map(from: c))]
    for i in 0..rows {
        for j in 0..columns {
            let mut sum = 0;
            for k in 0..inner {
                sum += a[i * inner + k] * b[k * columns + j];
            }
            c[i * columns + j] = sum;
        }
    }
    c
}

#[offload]
fn iterations_share_an_inner_loop() {
    // Enough iterations for a GPU to pair them.
    let sizes @ [rows, inner, columns] = [403, 11, 401];
    let numbers = |len: usize| Vec::from_iter((0..len as i64).map(|i| i * i % 23 - 11));
    let (a, b) = (numbers(rows * inner), numbers(inner * columns));
    let cell = |i: usize, j: usize| (0..inner).map(|k| a[i * inner + k] * b[k * columns + j]).sum();
    let expected: Vec<i64> = (0..rows * columns).map(|n| cell(n / columns, n % columns)).collect();
    assert!(product(&a, &b, sizes) == expected);
    assert_panics(&["index out of bounds"], || product(&a, &b[1..], sizes));

    let (centres, mut nearest) = (numbers(13), 0);
    #[offload(reduction(+: nearest))]
    for i in 0..expected.len() {
        let mut least = i64::MAX;
        for &centre in centres.iter() {
            least = least.min((expected[i] - centre).abs());
        }
        nearest += least;
    }
    let least = |point: &i64| centres.iter().map(|centre| (point - centre).abs()).min();
    assert_eq!(nearest, expected.iter().filter_map(least).sum());
}

/// Collatz steps to 1, counted by the table's entry at each multiple of 5 on the way.
#[offload]
fn tolls(mut n: u64, table: &[u64]) -> u64 {
    let mut total = 0;
    'journey: loop {
        #[offload(refill)]
        loop {
            if n == 1 {
                break 'journey;
            } else if n == 40 {
                return total + 1000;
            } else if n & 1 == 1 {
                n = 3 * n + 1;
                continue;
            }
            n /= 2;
            total += table[n as usize % 7];
            if n.is_multiple_of(5) {
                break;
            }
        }
        total *= 2;
        total %= 1_000_003;
    }
    total
}

#[offload]
fn all_tolls(table: &[u64]) -> Vec<u64> {
    let mut totals = vec![0; 3000];
    #[offload(map(from: totals), schedule(dynamic))]
    for i in 0..totals.len() {
        totals[i] = tolls(i as u64 + 1, table);
    }
    totals
}

fn a_refilled_loop_is_left_and_entered_again() {
    let table = [3, 1, 4, 1, 5, 9, 2];
    assert!(all_tolls(&table) == Vec::from_iter((1..=3000).map(|n| tolls(n, &table))));
    assert_panics(&["the len is 6 but the index is 6"], || all_tolls(&table[..6]));
}
