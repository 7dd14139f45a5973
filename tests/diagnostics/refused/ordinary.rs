//! Ordinary Rust mistakes are reported once, as they are without the attributes.

#![allow(unused)]

use offload::prelude::*;

#[offload]
fn misspelled_in_the_body(a: &mut [f32], scale: f32) {
    #[offload(map(tofrom: a))]
    for i in 0..a.len() {
        a[i] *= scael;
    }
}

#[offload]
fn misspelled_in_a_clause(values: &[f32]) {
    #[offload(map(to: valeus))]
    for i in 0..values.len() {}
}

#[offload]
fn mismatched(a: &mut [f32], b: &[f64]) {
    #[offload(map(tofrom: a))]
    for i in 0..a.len() {
        a[i] = b[i];
    }
}

#[offload]
fn mismatched_operands(x: f32, n: usize) -> f32 {
    x * n
}

#[offload]
fn no_such_method(x: f32) -> f32 {
    x.squareroot()
}

fn main() {}
