//! Nothing in the text shows these mistakes. In a small crate each still gives one error.

use std::sync::atomic::{AtomicU32, Ordering};

use offload::prelude::*;

#[offload]
fn method_of_std_used_twice(a: &[u32]) -> usize {
    let runs = a.chunk_by(|x, y| x == y).count(); // error
    runs + a.chunk_by(|x, y| x < y).count()
}

#[offload]
fn method_that_only_another_crate_has(a: &ndarray::Array2<f32>) -> f32 {
    a.column(1)[0] // error
}

#[offload]
fn function_pointer(f: fn(f32) -> f32) -> f32 /* error */ {
    f(1.0) + f(2.0)
}

#[offload]
fn visit(f: &mut dyn FnMut(u32)) /* error */ {
    f(1)
}

#[offload]
fn caller_of_a_refused_function(mut total: u32) -> u32 {
    visit(&mut |term| total += term);
    total
}

trait Shape {
    fn area(&self) -> f32;
}

#[offload]
fn objects_of_an_unmarked_trait(a: &mut [f32], shapes: &[Box<dyn Shape>]) {
    #[offload(map(from: a))]
    for i in 0..a.len() {
        a[i] = shapes[i].area() + shapes[0].area(); // error
    }
}

#[offload]
fn two_atomics(counts: &[AtomicU32]) {
    #[offload]
    for i in 0..100 {
        counts[i % 2].fetch_add(1, Ordering::Relaxed); // error
        counts[2].fetch_max(i as u32, Ordering::Relaxed);
    }
}

#[offload]
fn argmax_with_no_clause(x: &[f32]) -> (f32, usize) {
    let (mut most, mut at) = (f32::MIN, 0);
    #[offload]
    for i in 0..x.len() {
        if most < x[i] /* error */ {
            at = i;
            most = x[i];
        }
    }
    (most, at)
}

fn main() {}
