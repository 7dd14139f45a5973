//! Tells the optimiser that no store of a loop reaches the buffers that it only reads.
//!
//! Without that, each row of a vectorised loop begins by comparing the address of each store with that
//! of each load. Rust has one way to say it: a `&` that is a function's parameter. So each copy of a body
//! takes those buffers as parameters, and the body reads through them.

use std::mem::MaybeUninit;

/// The bytes of a buffer of plain numbers.
pub type Input<'a> = &'a [MaybeUninit<u8>];

/// Where each input starts. The macros pass no more, and further buffers keep their comparisons.
pub type Starts = [*const u8; 12];

#[inline(always)]
pub(super) fn nth<'a>(inputs: &[Input<'a>], position: usize) -> Input<'a> {
    inputs.get(position).copied().unwrap_or(&[])
}
