//! Arrays and scratch that a team shares.

use offload::prelude::*;
use offload_tests::on_every_device;

use crate::numbers;

on_every_device!(
    a_tile_is_turned,
    a_tree_sums_a_tile,
    scratch_is_shared,
    rows_are_reached_by_pointers
);

#[offload]
fn a_tile_is_turned() {
    let n = 64;
    let (a, mut out) = (numbers(n * n), vec![0.0; n * n]);
    #[offload(collapse(2), map(from: out))]
    for by in 0..n / 32 {
        for bx in 0..n / 32 {
            let mut tile = [[0.0f32; 33]; 32];
            #[offload(team, collapse(2))]
            for y in 0..32 {
                for x in 0..32 {
                    tile[y][x] = a[(by * 32 + y) * n + bx * 32 + x];
                }
            }
            #[offload(team, collapse(2))]
            for y in 0..32 {
                for x in 0..32 {
                    out[(bx * 32 + y) * n + by * 32 + x] = tile[x][y];
                }
            }
        }
    }
    assert_eq!(out, Vec::from_iter((0..n * n).map(|k| a[k % n * n + k / n])));
}

#[offload]
fn a_tree_sums_a_tile() {
    let (x, mut sums) = (numbers(5 * 64), [(0.0, 0.0); 5]);
    #[offload(map(from: sums))]
    for i in 0..5 {
        let (mut halved, mut paired) = ([0.0; 64], [0.0; 64]);
        #[offload(team)]
        for t in 0..64 {
            (halved[t], paired[t]) = (x[i * 64 + t], x[i * 64 + t]);
        }
        let mut half = 32;
        while half > 0 {
            #[offload(team)]
            for t in 0..half {
                halved[t] += halved[t + half];
            }
            half /= 2;
        }
        let mut stride = 1;
        while stride < 64 {
            #[offload(team)]
            for t in 0..32 / stride {
                paired[2 * stride * t] += paired[2 * stride * t + stride];
            }
            stride *= 2;
        }
        sums[i] = (halved[0], paired[0]);
    }
    for (row, sum) in x.chunks(64).zip(sums) {
        assert_eq!(sum, (row.iter().sum(), row.iter().sum()));
    }
}

#[offload]
fn scratch_is_shared() {
    for n in [45, 3000] {
        let (x, mut y, mut scratch) = (numbers(6 * n), vec![0.0; 6 * n], vec![0.0; n]);
        #[offload(map(from: y), private(scratch))]
        for i in 0..6 {
            #[offload(team)]
            for k in 0..n {
                scratch[k] = x[i * n + k] * 2.0;
            }
            #[offload(team)]
            for k in 0..n {
                y[i * n + k] = scratch[n - 1 - k];
            }
        }
        assert_eq!(
            y,
            Vec::from_iter(x.chunks(n).flat_map(|row| row.iter().rev().map(|v| v * 2.0)))
        );
    }
}

#[offload]
fn rows_are_reached_by_pointers() {
    let body = |out: &mut [f32]| {
        let (mut a, mut b) = ([1.0; 40], [0.0; 40]);
        let (mut now, mut next) = (&mut a, &mut b);
        for _ in 0..3 {
            #[offload(team)]
            for k in 0..40 {
                next[k] = now[k] + now[k / 2] * k as f32;
            }
            std::mem::swap(&mut now, &mut next);
        }
        for row in out.chunks_mut(40) {
            #[offload(team)]
            for k in 0..10 {
                for (cell, value) in row[4 * k..4 * k + 4].iter_mut().zip(now.iter().skip(k)) {
                    *cell += value;
                }
            }
        }
    };
    let (mut y, mut expected) = (numbers(3 * 80), numbers(3 * 80));
    #[offload]
    for rows in y.chunks_mut(80) {
        body(rows);
    }
    expected.chunks_mut(80).for_each(body);
    assert_eq!(y, expected);
}
