//! Each function has one mistake, which gives one error on the line that is marked.

#![allow(unused)]

use std::collections::HashMap;

use offload::prelude::*;

#[derive(Clone, Copy, Offload)]
struct Point(f32);

#[offload]
impl Point {
    fn new(x: f32) -> Point {
        Point(x)
    }

    fn scaled(&self, by: f32) -> f32 {
        self.0 * by
    }

    fn misspelled_in_a_method(&self) -> f32 {
        self.scaeld(2.0) // error
    }
}

mod elsewhere {
    impl super::Point {
        pub fn zero() -> Self {
            Self(0.0)
        }

        pub fn length(&self) -> f32 {
            self.0
        }
    }
}

#[derive(Clone, Copy, Offload)]
struct Pair<T>(T, T);

impl<T: Copy> Pair<T> {
    fn first(&self) -> T {
        self.0
    }
}

trait Shape {
    fn norm(&self) -> f32;
}

#[offload]
impl Shape for Point {
    fn norm(&self) -> f32 {
        0.0
    }
}

#[offload]
fn square(x: f32) -> f32 {
    x * x
}

#[offload]
fn misspelled_method(a: &mut [f32]) {
    #[offload(map(tofrom: a))]
    for i in 0..a.len() {
        a[i] = a[i].sqroot(); // error
    }
}

#[offload]
fn misspelled_function(x: f32) -> f32 {
    sqare(x) // error
}

#[offload]
fn misspelled_associated_function(x: f32) -> Point {
    Point::nwe(x) // error
}

#[offload]
fn method_of_std(a: &Vec<f32>) -> usize {
    a.rchunks(2).filter(|chunk| chunk.len() == 2).count() // error
}

#[offload]
fn function_of_std() -> u32 {
    u32::from_str_radix("ff", 16).unwrap() // error
}

#[offload]
fn method_in_another_module(points: &[Point]) -> f32 {
    points[0].length() // error
}

#[offload]
fn function_in_another_module() -> f32 {
    Point::zero().scaled(2.0) // error
}

#[offload]
fn method_of_a_generic_type(pair: &mut Pair<f32>) -> f32 {
    pair.first().cbrt() // error
}

#[offload]
fn method_of_an_unmarked_trait(point: Point) -> f32 {
    point.norm() // error
}

#[offload]
fn bound_by_an_unmarked_trait<S: Shape + Offload>(shape: &S) -> f32 {
    shape.norm() // error
}

#[offload]
fn wrong_argument(i: usize) -> f32 {
    square(i) // error
}

#[offload]
fn wrong_number_of_arguments(x: f32) -> f32 {
    square(x, x) // error
}

#[offload]
fn wrong_result(x: f32) -> f64 {
    x.cbrt() * square(x) // error
}

#[offload]
fn semicolon(x: f32) -> f32 /* error */ {
    x * x;
}

#[offload]
fn table(a: &mut [f32], table: &HashMap<usize, f32>) {
    #[offload(map(tofrom: a))]
    for i in 0..a.len() {
        a[i] = table[&i] + table.get(&0).unwrap(); // error
    }
}

struct Local(f32);

#[offload]
fn local_in_two_loops(a: &mut [f32]) {
    let mut locals = vec![Local(0.0)];
    #[offload(map(tofrom: locals))]
    for i in 0..a.len() {
        locals[i].0 = a[i]; // error
    }
    #[offload(map(tofrom: a))]
    for i in 0..a.len() {
        a[i] = locals[i].0;
    }
}

#[offload]
fn items(table: &HashMap<usize, f32>) {
    #[offload]
    for entry in table.iter() {} // error
}

#[offload]
fn added_to_another_type(a: &[f32], mut sum: f64) {
    #[offload(reduction(+: sum))]
    for i in 0..a.len() {
        sum += a[i]; // error
    }
}

#[offload]
fn root_of_an_integer(a: &mut [f32]) {
    #[offload(map(from: a))]
    for i in 0..a.len() {
        a[i] = (i + 1).sqrt(); // error
    }
}

#[offload]
fn power_of_a_float(a: &[f32]) -> f32 {
    a[0].pow(2) // error
}

fn main() {}
