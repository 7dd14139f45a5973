//! Clauses that are misspelled or malformed.

#![allow(unused)]

use offload::prelude::*;

#[offload]
fn misspelled(a: &mut [f32], rows: &[Vec<f32>], n: usize, mut sum: f32) {
    #[offload(reducton(+: sum))]
    for i in 0..n {}
    #[offload(frobnicate)]
    for i in 0..n {}
    #[offload(map(tofrm: a))]
    for i in 0..n {}
    #[offload(map(sideways: a))]
    for i in 0..n {}
    #[offload(reduction(mxa: sum))]
    for i in 0..n {}
    #[offload(reduction(/: sum))]
    for i in 0..n {}
    #[offload(Map(to: a))]
    for i in 0..n {}
}

#[offload]
fn malformed(a: &mut [f32], rows: &[Vec<f32>], n: usize, mut sum: f32) {
    #[offload = "parallel"]
    for i in 0..n {}
    #[offload(42)]
    for i in 0..n {}
    #[offload(threads = 64)]
    for i in 0..n {}
    #[offload(map[to: a])]
    for i in 0..n {}
    #[offload(nowait(true))]
    for i in 0..n {}
    #[offload(map)]
    for i in 0..n {}
    #[offload(map())]
    for i in 0..n {}
    #[offload(map(a))]
    for i in 0..n {}
    #[offload(map(to:))]
    for i in 0..n {}
    #[offload(map(: a))]
    for i in 0..n {}
    #[offload(map(to: a b))]
    for i in 0..n {}
    #[offload(map(to: a + 1))]
    for i in 0..n {}
    #[offload(map(to: a, from: rows))]
    for i in 0..n {}
    #[offload(map(to: rows[0][1..n]))]
    for i in 0..n {}
    #[offload(reduction(sum))]
    for i in 0..n {}
    #[offload(reduction(+, sum))]
    for i in 0..n {}
    #[offload(collapse(0))]
    for i in 0..n {}
    #[offload(collapse(n))]
    for i in 0..n {}
    #[offload(threads(32), threads(64))]
    for i in 0..n {}
    #[offload(threads(32, 8))]
    for i in 0..n {}
    #[offload(device(,))]
    for i in 0..n {}
    #[offload(map(to: a),, nowait)]
    for i in 0..n {}
    #[offload(map(to: a); nowait)]
    for i in 0..n {}
    #[offload(host)]
    for i in 0..n {}
    #[offload(present(a[0..n]))]
    for i in 0..n {}
    #[offload(private(a[0..n]))]
    for i in 0..n {}
    #[offload(reduction(+: a[0..n]))]
    for i in 0..n {}
}

#[offload]
fn contradictory(a: &mut [f32], rows: &[Vec<f32>], n: usize, mut sum: f32) {
    #[offload(data, nowait)]
    for i in 0..n {}
    #[offload(map(alloc: a))]
    for i in 0..n {}
    #[offload(map(to: a[..n]), map(to: a[n..]))]
    for i in 0..n {}
    #[offload(reduction(+: sum), reduction(max: sum))]
    for i in 0..n {}
    #[offload(map(to: a), map(tofrom: a))]
    for i in 0..n {}
    #[offload(map(tofrom: sum), reduction(+: sum))]
    for i in 0..n {}
}

#[offload]
fn misspelled_variable(values: &[f32]) {
    #[offload(map(to: valeus))]
    for i in 0..values.len() {}
}

fn main() {}
