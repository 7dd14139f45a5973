//! Functions, methods, operators and types that lack their attribute.

#![allow(unused)]

use offload::prelude::*;

fn helper(x: f32) -> f32 {
    x
}

#[offload(host)]
fn host_helper(x: f32) -> f32 {
    x
}

#[derive(Clone, Copy, Offload)]
struct Point(f32);

impl Point {
    fn origin() -> Point {
        Point(0.0)
    }

    fn norm(self) -> f32 {
        self.0.abs()
    }
}

impl std::ops::Add for Point {
    type Output = Point;
    fn add(self, other: Point) -> Point {
        Point(self.0 + other.0)
    }
}

impl std::ops::Index<usize> for Point {
    type Output = f32;
    fn index(&self, _: usize) -> &f32 {
        &self.0
    }
}

#[offload]
fn function(a: &mut [f32]) {
    #[offload(map(tofrom: a))]
    for i in 0..a.len() {
        a[i] = helper(a[i]);
    }
}

#[offload]
fn host_function(x: f32) -> f32 {
    host_helper(x)
}

#[offload]
fn associated_function() -> Point {
    Point::origin()
}

#[offload]
fn method(point: Point) -> f32 {
    point.norm()
}

#[offload]
fn method_of_std(a: &mut [u32]) {
    a.sort();
}

#[offload]
fn operator(point: Point) -> Point {
    point + point
}

#[offload]
fn index(point: Point) -> f32 {
    point[0]
}

struct Settings {
    scale: f32,
}

#[offload]
fn plain_type(a: &mut [f32], settings: &[Settings]) {
    #[offload(map(tofrom: a))]
    for i in 0..a.len() {
        a[i] *= settings[i].scale;
    }
}

#[offload]
fn unbounded_parameter<T: Copy>(a: &mut [T], value: T) {
    #[offload(map(tofrom: a))]
    for i in 0..a.len() {
        a[i] = value;
    }
}

#[offload]
trait Shape {
    fn area(&self) -> f32;
}

impl Shape for Point {
    fn area(&self) -> f32 {
        0.0
    }
}

#[offload]
impl std::ops::Mul<f32> for Point {
    type Output = Point;
    fn mul(self, scale: f32) -> Point {
        Point(self.0 * scale)
    }
}

impl std::ops::Mul<f64> for Point {
    type Output = Point;
    fn mul(self, _: f64) -> Point {
        self
    }
}

#[offload]
fn literal_picks_the_unmarked_operator(point: Point) -> Point {
    point * 0.1
}

#[offload]
impl Point {
    #[offload(host)]
    fn print(self) {
        println!("{}", self.0);
    }
}

#[offload]
fn host_method(point: Point) {
    point.print()
}

fn main() {}
