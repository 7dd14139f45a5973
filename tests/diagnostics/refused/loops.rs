//! Loops that cannot run in parallel as written.

#![allow(unused)]

use offload::prelude::*;

#[offload]
fn exits(a: &[f32]) -> Option<usize> {
    'steps: loop {
        #[offload]
        for i in 0..a.len() {
            if a[i] < 0.0 {
                break;
            }
            if a[i] > 1.0 {
                return Some(i);
            }
            if a[i] == 0.5 {
                continue 'steps;
            }
            i.checked_sub(1)?;
        }
    }
}

#[offload]
fn collapse(n: usize) {
    #[offload(collapse(2))]
    for i in 0..n {
        let row = i * n;
        for j in 0..n {}
    }
    #[offload(collapse(2))]
    for i in 0..n {
        for j in 0..i {}
    }
    #[offload(collapse(2))]
    for i in 0..n {
        #[offload]
        for j in 0..n {}
    }
}

#[offload]
fn filtered_header(n: usize) {
    #[offload]
    for i in (0..n).filter(|i| i % 2 == 0) {}
}

#[offload]
fn clear(cells: &mut [f32]) {
    cells[0] = 0.0;
}

#[offload]
fn writes(mut a: Vec<f32>, n: usize) {
    #[offload]
    for i in 0..n {
        a[i] = 0.0;
    }
    #[offload(map(to: a))]
    for i in 0..n {
        a[i] += 1.0;
    }
    #[offload(map(tofrom: a))]
    for i in 0..n {
        clear(&mut a);
    }
    #[offload(map(to: a[..n]))]
    for i in 0..n {
        let first = a.first();
    }
}

#[offload]
fn reductions(a: &mut [f32], mut sum: f32, mut best: (f32, usize)) {
    #[offload(map(tofrom: a), reduction(+: sum))]
    for i in 0..a.len() {
        sum += a[i];
        a[i] = sum;
    }
    #[offload(reduction(+: sum))]
    for i in 0..a.len() {
        sum *= a[i];
    }
    #[offload(reduction(max: sum))]
    for i in 0..a.len() {
        sum = a[i];
    }
    #[offload(reduction(minloc: best))]
    for i in 0..a.len() {
        best = (a[i], i);
    }
}

#[offload]
fn closures(mut n: usize) {
    let moved = move |i: usize| i + n;
    let shifted = |i: usize| i + n;
    let n = 2 * n;
    #[offload]
    for i in 0..n {
        moved(i);
        shifted(i);
    }
}

#[offload]
fn a_reduced_cell(stages: &mut [u32], k: usize) {
    #[offload(reduction(+: stages[k]))]
    for i in 0..4 {
        stages[k] += stages.iter().sum::<u32>();
    }
    #[offload(reduction(+: stages[k]))]
    for k in 0..4 {
        stages[k] += 1;
    }
}

fn main() {}

#[offload]
fn changing_bounds(sizes: &mut [usize], mut count: usize) {
    #[offload(collapse(2), map(tofrom: sizes))]
    for i in 0..2 {
        for j in 0..sizes[0] {
            sizes[4 * i + j] = 3;
        }
    }
    #[offload(collapse(2), reduction(+: count))]
    for _ in 0..2 {
        for _ in 0..count {
            count += 1;
        }
    }
}
