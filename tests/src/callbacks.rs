//! Functions that call back into another crate, which may so recurse through them.

use offload::prelude::*;

#[offload]
pub trait Countdown {
    fn rest(&self) -> u32;
}

#[offload]
pub fn one_more(countdown: &impl Countdown) -> u32 {
    countdown.rest() + 1
}

#[offload]
pub fn unless_zero(n: u32, then: impl Fn(u32) -> u32) -> u32 {
    if n == 0 { 0 } else { then(n - 1) }
}

/// Lookup finds this `any` before that of `Iterator`, which borrows its receiver.
#[offload]
pub trait Unanimous: Sized {
    fn any(self, test: impl Fn(usize) -> bool) -> bool {
        test(0) && test(1)
    }
}

#[offload]
impl Unanimous for std::ops::Range<usize> {}

#[offload]
impl Unanimous for u8 {}
