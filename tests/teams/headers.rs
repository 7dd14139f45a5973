//! Every header of a parallel loop, and every spot where a team loop may stand.

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

use crate::numbers;

on_every_device!(
    rows_by_offsets,
    headers_give_the_serial_items,
    a_team_loop_stands_anywhere,
    a_panic_names_its_index
);

#[offload]
fn rows_by_offsets() {
    let start: Vec<u32> = (0..=40).map(|i| i * i / 3).collect();
    let (value, mut y) = (numbers(600), vec![0.0; 40]);
    #[offload(map(from: y), team_size(8))]
    for i in 0..y.len() {
        let mut sum = 0.0;
        #[offload(team, reduction(+: sum))]
        for k in start[i]..start[i + 1] {
            sum += value[k as usize];
        }
        y[i] = sum;
    }
    let row = |ends: &[u32]| value[ends[0] as usize..ends[1] as usize].iter().sum::<f32>();
    assert_eq!(y, Vec::from_iter(start.windows(2).map(row)));
}

/// On the host these are plain loops.
#[offload]
fn by_every_header(row: &[f32], grid: &Array<f32, 2>, out: &mut [f32], i: i32) -> [f32; 8] {
    let mut sums = [0.0; 8];
    #[offload(team, reduction(+: sums))]
    for k in -3..i {
        sums[0] += k as f32;
    }
    #[offload(team, reduction(+: sums[1]))]
    for (n, k) in (2..=i).rev().step_by(3).enumerate() {
        sums[1] += (n as i32 * k) as f32;
    }
    #[offload(team, reduction(+: sums))]
    for (&a, b) in row.iter().skip(1).zip(row[5..].iter().copied()).take(50) {
        sums[2] += a * b;
    }
    #[offload(team, reduction(+: sums))]
    for pair in row.windows(2) {
        sums[3] += pair[0] * pair[1];
    }
    #[offload(team, collapse(2), reduction(+: sums))]
    for piece in row.chunks(7) {
        for weight in [1.0, 3.0] {
            sums[4] += piece[piece.len() - 1] * weight;
        }
    }
    #[offload(team, reduction(+: sums))]
    for value in row {
        if *value < 0.0 {
            continue;
        }
        sums[5] += value;
    }
    #[offload(team, reduction(+: sums))]
    for (value, k) in grid.iter().zip(1u8..) {
        sums[6] += value * f32::from(k);
    }
    #[offload(team)]
    for (cell, value) in out.iter_mut().zip(row) {
        *cell = value + i as f32;
    }
    #[offload(team)]
    for piece in out[1..].chunks_exact_mut(3) {
        piece.swap(0, 2);
    }
    #[offload(team, reduction(max: sums))]
    for cell in &mut out[..9] {
        *cell *= 2.0;
        sums[7] = sums[7].max(*cell);
    }
    sums
}

#[offload]
fn headers_give_the_serial_items() {
    let (x, grid) = (numbers(70 * 12), Array::from_fn([3, 5], |[a, b]| (a * 7 + b) as f32));
    let (mut out, mut sums) = (vec![0.0; x.len()], [[0.0; 8]; 12]);
    #[offload(map(from: sums))]
    for (i, (row, cells)) in x.chunks(70).zip(out.chunks_mut(70)).enumerate() {
        sums[i] = by_every_header(row, &grid, cells, i as i32 * 5 - 6);
    }
    for (i, (row, cells)) in x.chunks(70).zip(out.chunks(70)).enumerate() {
        let (mut expected, n) = ([0.0; 70], i as i32 * 5 - 6);
        assert_eq!(sums[i], by_every_header(row, &grid, &mut expected, n));
        assert_eq!(cells, expected);
        let stepped = (2..=n).rev().step_by(3).enumerate().map(|(n, k)| n as i32 * k);
        assert_eq!(sums[i][..2], [(-3..n).sum::<i32>() as f32, stepped.sum::<i32>() as f32]);
        assert_eq!(sums[i][2], (0..50).map(|k| row[k + 1] * row[k + 5]).sum::<f32>());
    }
}

#[offload]
fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    let mut sum = T::default();
    #[offload(team, reduction(+: sum))]
    for k in 0..a.len() {
        sum += a[k] * b[k];
    }
    sum
}

#[offload]
fn a_team_loop_stands_anywhere() {
    let (x, mut y) = (numbers(100), vec![0.0; 9]);
    let body = |i: usize| {
        let mut total = 0.0;
        let below = |end: usize| {
            let mut count = 0.0;
            #[offload(team, reduction(+: count))]
            for k in 0..end {
                count += x[k].abs();
            }
            count
        };
        for pass in 0..i {
            if pass % 2 == 0 {
                total += below(pass * 9) + dot(&x[pass..], &x);
                continue;
            }
            #[offload(team, reduction(+: total))]
            'rows: for row in 0..40 {
                let mut inner = below(3);
                #[offload(team, reduction(+: inner))]
                for k in 0..row {
                    inner += x[k];
                }
                for k in 0..3 {
                    if x[row + k] > 9.0 {
                        continue 'rows;
                    }
                }
                total += inner + dot(&x[row..row + 4], &x);
            }
        }
        total
    };
    #[offload(map(from: y))]
    for i in 0..y.len() {
        y[i] = body(i);
    }
    assert_eq!(y, Vec::from_iter((0..9).map(body)));
}

#[offload]
fn a_panic_names_its_index() {
    let (x, mut y) = (numbers(100), vec![0.0; 5]);
    assert_panics(&["the len is 100 but the index is 100"], || {
        #[offload(map(from: y))]
        for i in 0..y.len() {
            let mut sum = 0.0;
            #[offload(team, reduction(+: sum))]
            for k in 0..97 {
                sum += x[i + k];
            }
            y[i] = sum;
        }
    });
}
