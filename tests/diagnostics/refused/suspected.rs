//! Mistakes that the text suggests and a second rustc confirms give one error each.

#![allow(unused)]

use offload::prelude::*;

#[derive(Clone, Copy, Offload)]
struct Point(f32);

#[offload]
impl Point {
    fn new(x: f32) -> Point {
        Point(x)
    }

    fn stretched(&self, by: f32) -> f32 {
        self.0 * by
    }
}

#[offload]
mod powers {
    pub fn square(x: f32) -> f32 {
        x * x
    }
}

#[offload]
fn method_of_another_crate(point: Point) -> f32 {
    point.length() // error
}

#[offload]
fn method_of_another_type(a: &[f32]) -> f32 {
    a.stretched(2.0) // error
}

#[offload]
fn misspelled_in_a_module(a: &mut [f32]) {
    #[offload(map(tofrom: a))]
    for i in 0..a.len() {
        a[i] = powers::sqare(a[i]); // error
    }
}

#[offload]
fn integer_for_a_function() -> f32 {
    powers::square(2) // error
}

#[offload]
fn integer_for_a_constructor(i: usize) -> Point {
    Point::new(i) // error
}

#[offload]
fn integer_for_a_method(point: Point, i: usize) -> f32 {
    point.stretched(i) // error
}

#[offload]
fn missing_argument(point: Point) -> f32 {
    point.stretched() // error
}

fn main() {}
