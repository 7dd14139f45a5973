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
