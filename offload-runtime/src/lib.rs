//! Put an ordinary `for` loop on a GPU, on stable Rust.
//!
//! ```
//! use offload::prelude::*;
//!
//! #[offload]
//! fn saxpy_norm(a: f32, x: &[f32], y: &mut [f32]) -> f32 {
//!     let mut sum = 0.0;
//!     #[offload(map(to: x), map(tofrom: y), reduction(+: sum))]
//!     for i in 0..y.len() {
//!         y[i] += a * x[i];
//!         sum += y[i] * y[i];
//!     }
//!     sum.sqrt()
//! }
//!
//! assert_eq!(saxpy_norm(2.0, &[1.0, 1.0], &mut [1.0, 2.0]), 5.0);
//! ```
//!
//! The same body runs on CUDA or on rayon, whichever [`Device`] is current. Delete the attributes
//! and it is a serial program with the same result.

#![warn(missing_docs)]

// The layers, each using only those before it.
mod ir;

mod lower;

mod analysis;

mod codegen;

mod error;

mod device;

mod data;

mod launch;

pub mod tools;

#[doc(hidden)]
#[path = "support/mod.rs"]
pub mod __rt;

mod doctor;

pub mod math;

extern crate self as offload;

pub use __rt::partials::Reduce;
pub use data::number::{Int, Real};
pub use data::{Append, Array, AsView, AsViewMut, Atomic, Offload, Tally, View, ViewMut};
pub use device::{Device, Stats};
pub use doctor::doctor;
pub use error::Error;
/// Implements [`Offload`](trait@Offload) for a struct or an enum, so that `map` copies it deeply.
///
/// A field may be marked `#[offload(map(to))]`, never written, or `#[offload(skip)]`, left on the
/// host.
pub use offload_macros::Offload;
/// Marks a function, an `impl`, a trait or an inline module.
///
/// A marked function that contains directives, which are `#[offload(..)]` attributes on its loops
/// and blocks, is a host function. Every other one can also be called from offloaded code, unless it
/// is marked `#[offload(host)]`. The manual's clause reference lists the directives.
pub use offload_macros::offload;

/// All that most programs need.
pub mod prelude {
    pub use crate::{
        Append, Array, AsView, AsViewMut, Atomic, Device, Int, Offload, Real, Reduce, Tally, View,
        ViewMut, offload,
    };
}
