//! Tells the optimiser which of a loop's buffers its stores reach.
//!
//! Without that, each row of a vectorised loop begins by comparing the address of each store with that
//! of each load, and a header in memory is loaded again after each store. Rust has one way to say it: a
//! reference that is a function's parameter. So each copy of a body takes the buffers as parameters, and
//! the body reaches them through those.

#![allow(missing_docs, reason = "only the macros' claim names these")]

use std::mem::MaybeUninit;

/// The bytes of a buffer of plain numbers that the loop only reads.
pub type Input<'a> = &'a [MaybeUninit<u8>];

/// The start of a buffer that the loop writes, or whose cells own buffers. It spans no cells, since each
/// thread has one. So the thread claims just the cells that it touches, as Tree Borrows and LLVM's `noalias` have it.
#[cfg(not(debug_assertions))]
pub type Claim<'a> = &'a mut [MaybeUninit<u8>; 0];

/// What the macros say of a loop's captures.
#[derive(Clone, Copy, Default)]
pub struct Buffers<'a> {
    pub inputs: &'a [Input<'a>],
    /// Only one handle reaches the written cells of each. A body goes through them if it `has_far`, and through
    /// those of numbers if it reads any buffer that is not among the inputs.
    pub claims: &'a [*mut u8],
    /// See `data/far.rs`.
    pub has_far: bool,
}

// SAFETY: it only hands addresses to the body's copies, which use them as the proof allows.
unsafe impl Sync for Buffers<'_> {}

impl<'a> Buffers<'a> {
    #[inline(always)]
    pub(super) fn input(&self, position: usize) -> Input<'a> {
        self.inputs.get(position).copied().unwrap_or(&[])
    }

    #[inline(always)]
    pub(super) fn claim(&self, position: usize) -> *mut u8 {
        self.claims.get(position).copied().unwrap_or(std::ptr::dangling_mut())
    }
}

/// Where the first buffers of each kind start. Further ones keep their comparisons.
#[derive(Clone, Copy)]
pub struct Starts {
    pub inputs: [*const u8; 12],
    pub claims: [*mut u8; 8],
}
