//! Mistakes around `team` loops.

#![allow(unused)]

use offload::prelude::*;

#[offload]
fn among_a_macros_arguments(x: &[f32]) {
    let mut sum = 0.0;
    assert!({
        #[offload(team, reduction(+: sum))]
        for k in 0..x.len() {
            sum += x[k];
        }
        sum > 0.0
    });
}

#[offload]
fn size_is_no_integer(y: &mut [f32]) {
    #[offload(map(from: y), team_size(1.5))]
    for i in 0..y.len() {
        y[i] = 0.0;
    }
}

#[offload]
fn lacks_its_reduction(x: &[f32]) -> f32 {
    let mut sum = 0.0;
    #[offload(team)]
    for k in 0..x.len() {
        sum += x[k];
    }
    sum
}

#[offload]
fn maps(y: &mut [f32]) {
    #[offload(team, map(from: y))]
    for k in 0..y.len() {
        y[k] = 0.0;
    }
}

#[offload]
fn leaves(x: &[f32]) {
    #[offload(team)]
    for k in 0..x.len() {
        if x[k] < 0.0 {
            break;
        }
    }
}

#[offload]
fn is_no_for_loop(mut n: u32) {
    #[offload(team)]
    while n > 0 {
        n -= 1;
    }
}

fn main() {}
