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
    Point::zero().scaled(2.0) // The same `impl` has had its error.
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
fn items(table: &HashMap<u8, f32>) {
    #[offload]
    for entry in table.iter() {} // error
}

#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

#[offload]
fn pick<T: Copy>(first: T, second: T, is_first: bool) -> T {
    if is_first { first } else { second }
}

#[offload]
fn generic_of_a_type_with_no_derive(a: &mut [u32]) {
    #[offload(map(from: a))]
    for i in 0..a.len() {
        a[i] = pick(Side::Left, Side::Right, i > 3) as u32; // error
    }
}

#[offload]
fn generic_of_a_wide_number(x: u64) -> u64 {
    (pick(x as u128, 3, x > 3) * 5 >> 64) as u64 // error
}

impl std::ops::Sub for Point {
    type Output = Point;
    fn sub(self, other: Point) -> Point {
        Point(self.0 - other.0)
    }
}

#[offload]
fn unmarked_operator_used_twice(point: Point) -> Point {
    point - point - point // error
}

mod described {
    offload::foreign! {
        struct std::ops::RangeTo<u32> { end: u32 }
    }
}

mod importer {
    use offload::prelude::*;

    use super::described::*;

    #[offload]
    fn capture_beside_described_types(a: &mut [f32], cell: &std::cell::Cell<f32>) {
        #[offload(map(from: a))]
        for i in 0..a.len() {
            a[i] = cell.get() * cell.get(); // error
        }
    }
}

fn main() {}
