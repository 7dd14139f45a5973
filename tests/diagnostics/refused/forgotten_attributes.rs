//! A forgotten attribute gives one error, however many calls need it.

#![allow(unused)]

use offload::prelude::*;

fn halve(x: f32) -> f32 {
    x / 2.0
}

#[derive(Clone, Copy, Offload)]
struct Body(f32);

impl Body {
    fn at_rest() -> Body {
        Body(0.0)
    }

    fn energy(&self) -> f32 {
        self.0 * self.0
    }

    fn length(&self) -> f32 {
        self.0
    }
}

#[derive(Clone, Copy, Offload)]
struct Wide(f64);

trait Narrow {
    fn narrowed<T: Default>(self) -> T;
}

impl Narrow for Wide {
    fn narrowed<T: Default>(self) -> T {
        T::default()
    }
}

#[offload]
fn quarter(x: f32) -> f32 {
    let half = halve(x); // error
    halve(half)
}

#[offload]
fn energies(bodies: &[Body], out: &mut [f32]) {
    #[offload(map(from: out))]
    for i in 0..out.len() {
        out[i] = bodies[i].energy(); // error
        out[i] -= halve(Body::at_rest().0);
    }
}

#[offload]
fn speed(body: &Body) -> f32 {
    body.length()
}

#[offload]
fn with_generic_arguments(wide: Wide) -> f32 {
    wide.narrowed::<f32>() // error
}

#[offload]
fn misspelled_clause(a: &mut [f32]) {
    #[offload(mapp(tofrom: a))] // error
    for i in 0..a.len() {
        a[i] = 0.0;
    }
}

fn main() {}
