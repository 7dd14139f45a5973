//! What particle codes and sparse solvers need: scans, sorts, rows by offsets and sums into structs.

#![deny(warnings)]
#![forbid(unsafe_code)]
#![allow(clippy::needless_range_loop, clippy::assign_op_pattern, clippy::explicit_counter_loop)]

mod compaction;
mod examples;
mod fields;
mod passes;
mod refusals;
mod rows;
mod scatter;
mod sorts;
mod teams;
mod tools;
mod totals;

use offload::prelude::*;

/// Defines functions that run a loop twice: offloaded, and without its attribute.
#[macro_export]
macro_rules! scanned_and_serial {
    ($(fn $name:ident($($parameter:ident: $ty:ty),*) -> $result:ty {
        let $state:pat = $start:expr;
        #[offload $clauses:tt]
        for $item:pat in ($items:expr) $body:block
        $end:expr
    })*) => {$(
        /// The result of the offloaded loop, and that of the serial one.
        #[offload]
        fn $name($($parameter: $ty),*) -> [$result; 2] {
            let scanned = {
                let $state = $start;
                #[offload $clauses]
                for $item in $items $body
                $end
            };
            let $state = $start;
            for $item in $items $body
            [scanned, $end]
        }
    )*};
}

#[track_caller]
fn assert_same<T: PartialEq>([scanned, serial]: [T; 2], len: usize) {
    assert!(scanned == serial, "the results differ for {len} items");
}

/// Around a warp, a block and a group of blocks, and enough for the CPU to share the loop out.
fn lengths() -> Vec<usize> {
    let large = if Device::current().to_string().starts_with("cuda") { 9_000_001 } else { 30_011 };
    vec![0, 1, 31, 32, 33, 128, 129, 2048, 2049, 4500, large]
}

fn numbers(len: usize, below: u32) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| random.u32(..below)).collect()
}
