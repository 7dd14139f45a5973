//! `team` loops: a second level of parallelism inside a parallel loop.

// The expansion must add no warning of its own.
#![deny(warnings)]
#![forbid(unsafe_code)]
#![allow(clippy::needless_range_loop, clippy::assign_op_pattern)]

mod cores;
mod dependences;
mod headers;
mod reductions;
mod shapes;
mod sharing;
mod slices;
mod tools;

/// Small whole numbers, whose float sums are exact in any order.
fn numbers(len: usize) -> Vec<f32> {
    (0..len).map(|k| (k * 37 % 23) as f32 - 11.0).collect()
}
