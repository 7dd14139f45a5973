//! What has been checked of a buffer's offsets since it was last written.

use std::ops::Range;

use super::{EXCLUSIVE, Ordering, Residency};

const MOST_REMEMBERED: usize = 8;

/// That some evenly spaced integers never fall, and stay within limits.
#[derive(Clone, Copy, PartialEq)]
pub struct Rise {
    /// In bytes: where the first one is, how far apart they are, and how wide.
    pub first: usize,
    pub stride: usize,
    pub width: usize,
    pub count: usize,
    /// They are compared as unsigned numbers, after these bits are flipped.
    pub flip: u64,
    pub limits: [u64; 2],
}

impl Rise {
    /// The first of these numbers whose integer breaks the rule.
    #[inline(always)]
    pub fn first_fault(&self, numbers: Range<usize>, bits: impl Fn(usize) -> u64) -> Option<usize> {
        let (key, [least, most]) = (|number| bits(number) ^ self.flip, self.limits);
        let mut before = numbers.start.checked_sub(1).map_or(least, key);
        numbers.into_iter().find(|&number| {
            let own = key(number);
            own < std::mem::replace(&mut before, own) || own > most
        })
    }
}

impl Residency {
    pub fn is_known_to(&self, rise: Rise) -> bool {
        self.state.lock().rises.contains(&rise)
    }

    /// Remembers a check until the next write, unless the host may write with no bookkeeping.
    pub fn note(&self, rise: Rise) {
        let mut state = self.state.lock();
        if self.host.load(Ordering::Acquire) != EXCLUSIVE && state.blank.is_none() {
            state.rises.truncate(MOST_REMEMBERED - 1);
            state.rises.insert(0, rise);
        }
    }
}
