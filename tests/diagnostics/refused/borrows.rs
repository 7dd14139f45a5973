//! Mistakes that the borrow checker finds.

#![allow(unused)]

use offload::prelude::*;

#[offload]
fn not_mutable(a: &[f32]) {
    #[offload(map(tofrom: a))]
    for i in 0..a.len() {
        a[i] = 0.0;
    }
}

#[offload]
fn reduction_not_mutable(a: &[f32]) {
    let sum = 0.0;
    #[offload(reduction(+: sum))]
    for i in 0..a.len() {
        sum += a[i];
    }
}

#[offload]
fn aliased(a: &mut Vec<f32>) {
    let alias = &a[..];
    #[offload(map(tofrom: a))]
    for i in 1..a.len() {
        a[i] = alias[i - 1];
    }
}

fn main() {}
