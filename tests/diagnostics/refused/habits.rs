//! What OpenMP and OpenACC users write.

#![allow(unused)]

use offload::prelude::*;

#[offload]
fn habits(a: &mut [f32], rows: &[Vec<f32>], n: usize, mut sum: f32) {
    #[offload(copyin(a))]
    for i in 0..n {}
    #[offload(copy(a))]
    for i in 0..n {}
    #[offload(create(a))]
    for i in 0..n {}
    #[offload(firstprivate(n))]
    for i in 0..n {}
    #[offload(lastprivate(sum))]
    for i in 0..n {}
    #[offload(shared(a))]
    for i in 0..n {}
    #[offload(target teams distribute parallel for)]
    for i in 0..n {}
    #[offload(num_threads(64))]
    for i in 0..n {}
    #[offload(num_gangs(8))]
    for i in 0..n {}
    #[offload(async(1))]
    for i in 0..n {}
    #[offload(atomic)]
    for i in 0..n {}
    #[offload(seq)]
    for i in 0..n {}
    #[offload(enter data)]
    for i in 0..n {}
    #[offload(deviceptr(a))]
    for i in 0..n {}
    #[offload(tile(8, 8))]
    for i in 0..n {}
    #[offload(independent)]
    for i in 0..n {}
    #[offload(map(to: a[0:n]))]
    for i in 0..n {}
    #[offload(map(to: a[:n]))]
    for i in 0..n {}
    #[offload(map(always, to: a))]
    for i in 0..n {}
    #[offload(map(delete: a))]
    for i in 0..n {}
    #[offload(reduction(-: sum))]
    for i in 0..n {}
    #[offload(schedule(dynamic, 64))]
    for i in 0..n {}
    #[offload(update(self: a))]
    for i in 0..n {}
    #[offload(update host(a))]
    for i in 0..n {}
    #[offload(data, present(a))]
    for i in 0..n {}
}

#[offload]
fn shared_variables(a: &[f32], out: &mut [f32]) {
    let (mut largest, mut total, mut temporary) = (0.0, 0.0, 0.0);
    #[offload(map(tofrom: out))]
    for i in 0..a.len() {
        if a[i] > largest {
            largest = a[i];
        }
        total += a[i];
        temporary = 2.0 * a[i];
        out[i] = temporary;
    }
}

#[offload]
fn synchronisation(n: usize) {
    #[offload(wait, ordered)]
    for i in 0..n {}
}

fn main() {}
