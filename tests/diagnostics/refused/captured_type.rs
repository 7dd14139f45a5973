//! A type without the derive that only loops use gives one error, however many loops do.

use offload::prelude::*;

struct Body(f32);

#[offload]
fn fall(bodies: &mut [Body]) /* error */ {
    #[offload(map(tofrom: bodies))]
    for i in 0..bodies.len() {
        bodies[i].0 -= 1.0;
    }
}

#[offload]
fn heights(bodies: &[Body], out: &mut [f32]) {
    #[offload(map(from: out))]
    for i in 0..out.len() {
        out[i] = bodies[i].0;
    }
}

fn main() {}
