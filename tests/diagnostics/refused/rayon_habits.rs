//! Each habit of rayon's gives one error, which shows the loop to write.

use std::sync::atomic::{AtomicUsize, Ordering};

use offload::prelude::*;
use rayon::prelude::*;

#[offload]
fn directive_on_a_chain(x: &mut [f32]) {
    #[offload]
    x.par_iter_mut().enumerate().for_each(|(i, v)| *v *= i as f32);
}

#[offload]
fn counter(count: &AtomicUsize) {
    #[offload]
    for _ in 0..100 {
        count.fetch_add(1, Ordering::Relaxed);
    }
}

#[offload]
fn argmin(x: &[f32]) -> (f32, usize) {
    let (mut least, mut at) = (f32::INFINITY, 0);
    #[offload(reduction(min: least))]
    for i in 0..x.len() {
        if x[i] < least {
            least = x[i];
            at = i;
        }
    }
    (least, at)
}

#[offload]
fn parallel_header(x: &mut [f32]) {
    #[offload]
    for v in x.par_iter_mut() {
        *v = 0.0;
    }
}

#[offload]
fn indexed_cells(a: &mut ndarray::Array2<usize>) {
    #[offload]
    for ((row, _), cell) in a.indexed_iter_mut() {
        *cell = row;
    }
}

fn main() {}
