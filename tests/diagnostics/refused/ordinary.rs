//! Ordinary Rust mistakes, one in each item, give the errors that they give without the attributes.

#![allow(unused)]

use offload::prelude::*;

#[derive(Clone, Copy, Offload)]
struct Point(f32);

#[offload]
impl Point {
    fn new(x: f32) -> Point {
        Point(x)
    }

    fn dot(&self, other: &Point) -> f32 {
        self.0 * other.0
    }
}

#[offload]
mod shapes {
    pub trait Shape {
        fn area(&self, scale: f32) -> f32;
    }

    pub fn area_of(shape: &impl Shape) -> f32 {
        shape.area(1.0)
    }
}

#[offload]
impl shapes::Shape for Point {
    fn area(&self, scale: f64) -> f32 {
        self.0
    }
}

#[offload]
fn misspelled_in_the_body(a: &mut [f32], scale: f32) {
    #[offload(map(tofrom: a))]
    for i in 0..a.len() {
        a[i] *= scael;
    }
}

#[offload]
fn misspelled_in_another_crate(x: f32) -> f32 {
    offload::math::sqroot(x)
}

#[offload]
fn mixed_floats(a: &[f32], mut sum: f64) {
    #[offload(reduction(+: sum))]
    for i in 0..a.len() {
        sum += a[i];
    }
}

#[offload]
fn missing_borrow(points: &[Point], a: &mut [f32]) {
    #[offload(map(from: a))]
    for i in 0..a.len() {
        #[offload(team)]
        for k in 0..1 {
            a[i + k] = points[i].dot(points[0]);
        }
    }
}

#[offload]
fn missing_dereference(a: &mut [f32]) {
    #[offload]
    for cell in a.iter_mut() {
        cell = 1.0;
    }
}

#[offload]
fn wrong_argument(x: f64) -> Point {
    Point::new(x)
}

#[offload]
fn method_of_another_type(x: f32, point: Point) -> f32 {
    x.dot(&point)
}

#[offload]
fn missing_operator(point: Point) -> Point {
    point - point
}

#[offload]
fn missing_impl(x: f32) -> f32 {
    shapes::area_of(&x)
}

#[offload]
fn missing_result(x: f32) {
    x * x
}

#[offload]
fn dimensions(grid: &mut Array<f32, 2>) {
    #[offload(map(tofrom: grid))]
    for i in 0..4 {
        grid[[i, 0, 0]] = 0.0;
    }
}

#[offload]
fn merge_without_reduce(mut total: f32) {
    #[offload(reduction(merge: total))]
    for i in 0..4 {
        total.merge(1.0);
    }
}

fn main() {}
