//! What a team loop's body takes by value.
//!
//! Whatever the body borrows may reach other threads, so the optimiser would load it again after
//! every store. That goes for a captured number too, which a handle only points to.

use std::mem::MaybeUninit;

/// Room for the numbers behind a body's handles.
pub type Room = [MaybeUninit<u64>];

/// Variables and handles, as nested pairs.
pub trait Values: Copy {
    /// The same values, of which those that point to a number now point to a copy.
    ///
    /// # Safety
    /// The room outlives the result.
    #[inline(always)]
    unsafe fn copying(self, _room: &mut Room) -> Self {
        self
    }
}

/// A tuple of variables, which are copies already.
#[derive(Clone, Copy)]
pub struct Variables<T>(pub T);

impl<T: Copy> Values for Variables<T> {}

impl Values for () {}

impl<A: Values, B: Values> Values for (A, B) {
    #[inline(always)]
    unsafe fn copying(self, room: &mut Room) -> Self {
        if cfg!(debug_assertions) || room.is_empty() {
            return self;
        }
        let (first, rest) = room.split_at_mut(1);
        // SAFETY: both parts of the room outlive the result.
        unsafe { (self.0.copying(first), self.1.copying(rest)) }
    }
}

#[inline(always)]
pub(super) fn room() -> [MaybeUninit<u64>; 24] {
    [const { MaybeUninit::uninit() }; 24]
}
