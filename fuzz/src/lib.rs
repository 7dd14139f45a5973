//! A differential fuzzer: random functions must do on a device just what they do in native Rust.

#![forbid(unsafe_code)]
#![allow(confusable_idents, mixed_script_confusables)]

mod compare;
pub mod fixture;
mod inputs;
mod ulp;

pub use compare::{Report, compare};
use fixture::{Case, Rules};
pub use ulp::ulp_table;

struct Function {
    number: u32,
    /// The names of their types.
    parameters: &'static [&'static str],
    source: &'static str,
}

/// Functions that share one loop. Each case selects one of them by its number.
struct Kernel {
    native: fn(Case, usize, &[i32], &Rules) -> u64,
    offloaded: fn(&[Case], &[i32], &Rules, &mut [u64]),
    functions: &'static [Function],
}

// Random code overflows, divides by zero and wastes work on purpose.
#[allow(warnings, arithmetic_overflow, unconditional_panic, clippy::all)]
mod batch {
    use offload::offload;

    use crate::fixture::*;
    use crate::{Function, Kernel};

    include!(concat!(env!("OUT_DIR"), "/batch.rs"));
}
