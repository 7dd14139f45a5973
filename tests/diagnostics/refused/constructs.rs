//! Rust that a device cannot run.

#![allow(unused)]

use offload::prelude::*;

macro_rules! square {
    ($x:expr) => {
        $x * $x
    };
}

#[offload]
fn heap(a: &[f32]) {
    let list = vec![0.0; 3];
    let boxed = Box::new(1.0);
    let copy = a.to_vec();
    let doubled: Vec<f32> = a.iter().map(|x| 2.0 * x).collect();
}

#[offload]
fn macros(x: f32) -> f32 {
    println!("{x}");
    assert!(x > 0.0, concat!("not ", "positive"));
    square!(x)
}

#[offload]
fn expressions(a: &[f32]) {
    let wide = 1u128;
    let first = unsafe { *a.get_unchecked(0) };
    let later = async { 1 };
    let address = &raw const a;
    let bytes = b"abc";
}

#[offload]
fn items() {
    struct Local;
    impl Local {}
}

#[offload]
trait Shape {
    fn area(&self) -> f32;
}

#[offload]
fn dynamic(shape: &dyn Fn() -> f32) -> f32 {
    shape()
}

macro_rules! two_of_one_name {
    ($t:ident, $e:expr) => {
        #[offload]
        fn hygiene($t: u32) -> u32 {
            let t = 1;
            t + $e
        }
    };
}

two_of_one_name!(t, t);

#[offload]
fn conditional_arm(n: u32) -> u32 {
    match n {
        #[cfg(test)]
        0 => 1,
        _ => n,
    }
}

fn main() {}
