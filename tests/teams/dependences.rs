//! A dependence inside a team is refused by name, on every device and for every size of team.

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

on_every_device!(in_a_buffer, in_an_array_of_the_body, in_scratch, through_calls_and_pointers);

const DEPENDENCE: &str = "so the loop has a dependence";

#[offload]
fn in_a_buffer() {
    let mut y = vec![1; 400];
    let mut shift = |by: usize, size: usize| {
        #[offload(map(tofrom: y), team_size(size))]
        for i in 0..4 {
            #[offload(team)]
            for k in 0..50 {
                y[i * 100 + k] += y[i * 100 + k + by];
            }
        }
    };
    for size in [1, 32] {
        assert_panics(&["`team` loop", "`y`", DEPENDENCE], || shift(49, size));
    }
    shift(50, 32);
    assert_eq!(y.iter().sum::<i32>(), 600);
    assert_panics(&["`team` loop", "`y`", "writes too"], || {
        #[offload]
        for row in y.chunks_mut(100) {
            #[offload(team)]
            for k in 0..100 {
                row[k / 2] = k as i32;
            }
        }
    });
    assert_panics(&["one iteration may write a cell of `y`"], || {
        #[offload(map(tofrom: y))]
        for i in 0..4 {
            #[offload(team)]
            for k in 0..51 {
                y[i * 50 + k] = 0;
            }
        }
    });
}

#[offload]
fn in_an_array_of_the_body() {
    let (mut y, bins) = ([0; 4], [3, 1, 3]);
    assert_panics(&["`tile`", DEPENDENCE], || {
        #[offload(map(from: y))]
        for i in 0..4 {
            let mut tile = [[i; 8]; 8];
            #[offload(team, collapse(2))]
            for a in 0..8 {
                for b in 0..8 {
                    tile[a][b] = tile[b][a] + a;
                }
            }
            y[i] = tile[1][2];
        }
    });
    assert_panics(&["cannot prove", "`counts`"], || {
        #[offload(map(from: y))]
        for i in 0..4 {
            let mut counts = [0; 4];
            #[offload(team)]
            for bin in bins {
                counts[bin] += 1;
            }
            y[i] = counts[i];
        }
    });
}

#[offload]
fn in_scratch() {
    let (mut y, mut sums) = ([0; 4], vec![0; 20]);
    assert_panics(&["`sums`", DEPENDENCE], || {
        #[offload(map(from: y), private(sums))]
        for i in 0..4 {
            sums[0] = i;
            #[offload(team)]
            for k in 1..sums.len() {
                sums[k] = sums[k - 1] + 1;
            }
            y[i] = sums[19];
        }
    });
}

#[offload]
fn bump(count: &mut usize) {
    *count += 1;
}

#[offload]
fn through_calls_and_pointers() {
    let mut y = [0; 40];
    assert_panics(&["every iteration of the `team` loop may change `count`"], || {
        #[offload(map(from: y))]
        for i in 0..4 {
            let mut count = 0;
            #[offload(team)]
            for _ in 0..9 {
                bump(&mut count);
            }
            y[i] = count;
        }
    });
    assert_panics(&["`team` loop", "`y`"], || {
        #[offload]
        for row in y.chunks_mut(10) {
            #[offload(team)]
            for k in 0..5 {
                row[k..k + 2].iter_mut().for_each(bump);
            }
        }
    });
    assert_panics(&["`team` loop", "`part`", DEPENDENCE], || {
        #[offload]
        for row in y.chunks_mut(10) {
            let mut part = &mut row[..];
            while part.len() > 5 {
                #[offload(team)]
                for k in 0..4 {
                    part[k] = part[k + 1];
                }
                part = &mut part[5..];
            }
        }
    });
}
