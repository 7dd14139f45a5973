//! One piece of memory under two names.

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

impl std::ops::DerefMut for Solver {
    fn deref_mut(&mut self) -> &mut Base {
        &mut self.base
    }
}

#[offload]
fn read_by_deref(s: &mut Solver) {
    #[offload(map(tofrom: s.base.u))]
    for i in 1..9 {
        s.base.u[i] = s.u[i - 1] + 1;
    }
}

#[offload]
fn written_under_both_names(s: &mut Solver) {
    #[offload(map(tofrom: s))]
    for i in 1..9 {
        s.base.u[i] = 1;
        s.u[i - 1] = 2;
    }
}

#[offload]
fn a_reduction(s: &mut Solver) {
    #[offload(reduction(+: s.base.total))]
    for i in 0..9 {
        s.base.total += s.total;
    }
}

#[offload]
fn scratch(s: &mut Solver, out: &mut [u64]) {
    #[offload(private(s.base.u), map(from: out))]
    for i in 0..9 {
        s.base.u[0] = 1;
        out[i] = s.u[0];
    }
}

#[offload]
fn a_reduction_spelled_another_way(total: &mut u64) {
    #[offload(reduction(+: *total))]
    for i in 0..9 {
        *total += total.pow(2);
    }
}

#[offload]
fn a_reduction_within_scratch(pair: &mut (u64, u64)) {
    #[offload(private(pair), reduction(+: pair.0))]
    for i in 0..9 {
        pair.0 += 1;
    }
}

fn main() {}
