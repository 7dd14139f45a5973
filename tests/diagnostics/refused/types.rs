//! Mistakes that only types reveal.

#![allow(unused)]

use offload::prelude::*;

use std::collections::{HashMap, VecDeque};

#[offload]
fn header(table: &HashMap<u32, f32>) {
    #[offload]
    for value in table.values() {}
}

#[offload]
fn written_buffer(queue: &mut VecDeque<f32>) {
    #[offload(map(tofrom: queue))]
    for i in 0..4 {
        queue[i] = 0.0;
    }
}

#[offload]
fn reduced_type(times: &[std::time::Duration], mut total: std::time::Duration) {
    #[offload(reduction(+: total))]
    for i in 0..times.len() {
        total += times[i];
    }
}

#[offload]
fn clause_arguments() {
    #[offload(device("cuda"))]
    for i in 0..4 {}
    #[offload(if(1))]
    for i in 0..4 {}
    #[offload(threads(1.5))]
    for i in 0..4 {}
}

#[offload]
fn nowhere_to_leave() -> f32 {
    #[offload(fallible)]
    for i in 0..4 {}
    0.0
}

#[offload]
fn unbounded<T: Copy>(from: &[T], to: &mut [T]) {
    #[offload(map(from: to))]
    for i in 0..4 {
        to[i] = from[i];
    }
}

#[offload]
fn closure_parameter(f: &dyn Fn(usize) -> f32, out: &mut [f32]) {
    #[offload(map(from: out))]
    for i in 0..4 {
        out[i] = f(i);
    }
}

#[offload]
trait Norm {
    fn norm(&self) -> f32;
}

#[offload]
impl Norm for [f32] {
    fn norm(&self) -> f32 {
        self[0].abs()
    }
}

#[offload]
fn growing(a: &[f32], out: &mut Vec<f32>) {
    #[offload(map(tofrom: out))]
    for i in 0..a.len() {
        out.push(a[i]);
    }
}

#[offload]
fn items(queue: &VecDeque<f32>) {
    #[offload]
    for item in queue.iter() {}
}

#[offload]
fn widened_error(result: Result<u8, u8>) -> Result<u8, Option<u8>> {
    Ok(result?)
}

#[offload]
fn reduced_pair(mut pair: (u32, u32)) {
    #[offload(reduction(max: pair))]
    for i in 0..4 {
        pair = pair.max((i, i));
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

#[offload]
fn merge_without_reduce(mut total: f32) {
    #[offload(reduction(merge: total))]
    for i in 0..4 {
        let _ = &total;
    }
}

fn main() {}
