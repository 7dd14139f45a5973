//! `target` statements: a whole solver in one launch.

// The expansion must add no warning of its own.
#![deny(warnings)]
#![forbid(unsafe_code)]
#![allow(clippy::needless_range_loop, clippy::assign_op_pattern)]

mod barriers;
mod failures;
mod idioms;
mod solvers;
mod strides;
mod swaps;
mod variables;

use offload::Device;

/// A length that takes every block of the current device, and leaves the last threads a remainder.
fn large() -> usize {
    if Device::current().to_string().starts_with("cuda") { 700_001 } else { 1_501 }
}

/// Small whole numbers, whose float sums are exact in any order.
fn numbers(len: usize) -> Vec<f64> {
    (0..len).map(|k| (k * 37 % 23) as f64 - 11.0).collect()
}

fn launches(work: impl FnOnce()) -> u64 {
    let before = Device::current().stats().launches;
    work();
    Device::current().stats().launches - before
}
