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

#[derive(Offload)]
struct Counter(u32);

#[offload]
impl Counter {
    fn bump(&mut self) {
        self.0 += 1;
    }
}

#[offload]
fn mutating_method(mut counter: Counter) {
    #[offload(map(tofrom: counter))]
    for i in 0..4 {
        counter.bump();
    }
}

#[offload]
fn mutating_method_of_a_cell(counters: &mut [Counter]) {
    #[offload]
    for i in 0..4 {
        counters[i].bump();
    }
}

fn main() {}
