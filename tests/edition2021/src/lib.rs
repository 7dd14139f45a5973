//! A user's crate in the 2021 edition, with strict lints. What the macros add must trip none.

#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, missing_debug_implementations, unreachable_pub)]
#![deny(rust_2018_idioms, trivial_casts, trivial_numeric_casts, unused_qualifications)]
#![deny(unused_lifetimes, unused_results, let_underscore_drop)]
#![deny(clippy::all, clippy::pedantic, clippy::undocumented_unsafe_blocks, clippy::unwrap_used)]
#![allow(clippy::must_use_candidate, clippy::missing_errors_doc, reason = "they judge the API")]

pub mod program;

/// The workspace builds this crate with debug assertions, and without overflow checks.
#[offload::offload]
pub fn triple(x: u8) -> u8 {
    x * 3
}
