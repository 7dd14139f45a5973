//! Attributes in the wrong place.

#![allow(unused)]

use offload::prelude::*;

fn function_is_not_marked(a: &mut [f32]) {
    #[offload(map(tofrom: a))]
    for i in 0..a.len() {
        a[i] = 0.0;
    }
}

#[offload]
struct Type;

#[offload]
const CONSTANT: u32 = 1;

#[offload(map(tofrom: a))]
fn clauses_on_the_function(a: &mut [f32]) {}

#[offload]
fn not_a_for_loop(a: &mut [f32], mut n: usize) {
    #[offload]
    while n > 0 {
        n -= 1;
    }
    #[offload]
    let x = 1;
    #[offload(map(tofrom: a))]
    a.iter_mut().for_each(|x| *x = 0.0);
    #[offload]
    a[0] += 1.0;
    #[offload]
    unsafe {}
    match n {
        #[offload]
        _ => {}
    }
}

#[offload]
fn refill(n: usize) {
    #[offload(refill)]
    while n == 0 {}
    #[offload]
    for i in 0..n {
        #[offload(refill)]
        if i > 0 {}
    }
}

#[offload]
fn nested(n: usize) {
    #[offload]
    for i in 0..n {
        #[offload]
        for j in 0..n {}
    }
}

#[offload]
async fn asynchronous(n: usize) {
    #[offload]
    for i in 0..n {}
}

#[offload]
async fn asynchronous_callee() {}

#[offload]
unsafe fn unsafe_callee() {}

#[offload]
extern "C" fn foreign_callee() {}

#[offload]
fn opaque_callee() -> impl std::fmt::Debug {}

fn main() {}
