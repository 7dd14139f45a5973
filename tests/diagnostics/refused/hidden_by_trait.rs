//! Method lookup reaches an unmarked method before a marked or built-in one.

#![allow(unused)]

use offload::prelude::*;

trait Vector {
    fn len(&self) -> usize {
        7
    }

    fn reverse(&mut self) {}
}

impl Vector for [f32; 2] {}

#[offload]
fn before_a_slice(vector: &mut [f32; 2]) -> usize {
    vector.reverse();
    vector.len()
}

trait Signed {
    fn abs(&self) -> f32 {
        0.0
    }
}

impl Signed for f32 {}

#[offload]
fn before_a_number(x: &f32) -> f32 {
    x.abs()
}

#[derive(Clone, Copy, Offload)]
struct Point(f32);

#[offload]
impl Point {
    fn norm(&self) -> f32 {
        self.0
    }
}

trait Norm: Sized {
    fn norm(self) -> f32 {
        0.0
    }
}

impl Norm for Point {}

#[offload]
fn before_a_marked_method(point: Point) -> f32 {
    point.norm()
}

impl Point {
    fn clone(&self) -> Point {
        Point(0.0)
    }
}

#[offload]
fn before_a_trait_of_std(point: &Point) -> Point {
    point.clone()
}

#[allow(non_snake_case)]
fn Clamped(x: f32) -> Point {
    Point(x.min(1.0))
}

#[offload]
fn function_named_like_a_constructor(x: f32) -> Point {
    Clamped(x)
}

fn main() {}
