//! Mistakes that the borrow checker finds.

#![allow(unused)]

use offload::prelude::*;

struct Base {
    u: Vec<u64>,
    total: u64,
}

struct Solver {
    base: Base,
}

impl std::ops::Deref for Solver {
    type Target = Base;
    fn deref(&self) -> &Base {
        &self.base
    }
}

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

#[offload]
fn a_header(s: &mut Solver) {
    #[offload]
    for (next, before) in s.base.u.iter_mut().skip(1).zip(s.u.iter()) {
        *next = before + 1;
    }
}

#[offload]
fn written_through_a_shared_field(pair: &mut (&Base, u64)) {
    #[offload(map(tofrom: pair))]
    for i in 0..9 {
        pair.0.u[i] = 1;
    }
}

#[offload]
fn aliased_in_a_target(x: &mut [f64]) {
    #[offload(target, map(tofrom: x))]
    {
        let rest = &x[1..];
        #[offload(team)]
        for i in 0..rest.len() {
            x[i] = rest[i];
        }
    }
}

fn main() {}
