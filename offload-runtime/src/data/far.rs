//! What a launch has settled, for the arrays whose headers no task can copy.
//!
//! A task marks the arrays in its own copy of a capture (`local.rs`). Those in a `Vec`, an `Arc`, an enum,
//! a closure or a trait object are *far*: the copy does not hold them. A loop that captures any tells its
//! threads instead, and an array with no mark asks the thread. Where the optimiser sees both, the question
//! folds away. The loop also takes the buffers that it writes as `&mut` parameters (`launch/cpu/buffers.rs`),
//! so that the headers stay in registers across its stores.

use std::cell::Cell;
use std::hint::assert_unchecked;

use super::local::Settled;

thread_local!(static SETTLED: Cell<Settled> = const { Cell::new(Settled::Nothing) });

/// Puts back what the thread knew before, when it is dropped.
pub struct Told(Settled);

/// # Safety
/// `settled` holds for every array that this thread indexes until the result is dropped. Under
/// `Residency` a panic's hook is excepted.
#[inline(always)]
pub unsafe fn tell_thread(settled: Settled) -> Told {
    Told(SETTLED.replace(settled))
}

impl Drop for Told {
    #[inline(always)]
    fn drop(&mut self) {
        SETTLED.set(self.0);
    }
}

/// Keeps the optimiser informed through one loop of a body. It does nothing unless the body has far arrays.
#[doc(hidden)]
pub struct Reminder {
    told: Settled,
    /// A store to a buffer within a buffer may, for all the optimiser knows, change what was told.
    is_needed_in_each_pass: bool,
    is_first_pass: bool,
}

impl Reminder {
    /// # Safety
    /// If the body `has_far`, the thread has been told just this.
    #[inline(always)]
    pub unsafe fn new(has_far: bool, has_nested: bool, told: Settled) -> Reminder {
        // SAFETY: as the caller promises.
        unsafe { assert_unchecked(!has_far || SETTLED.get() == told) };
        let is_first_pass = has_far && told != Settled::Bounds;
        Reminder { told, is_needed_in_each_pass: has_far && has_nested, is_first_pass }
    }

    /// No header's load can be hoisted past a bounds check. But a first pass that differs from the rest is
    /// peeled off, and the rest then use the headers that it has loaded.
    #[inline(always)]
    pub fn begin_pass(&mut self) {
        if std::mem::take(&mut self.is_first_pass) {
            restate(self.told);
        }
        // SAFETY: the flag is set only if the thread was told this.
        unsafe { assert_unchecked(!self.is_needed_in_each_pass || SETTLED.get() == self.told) };
    }
}

#[inline(always)]
pub fn told() -> Settled {
    SETTLED.get()
}

/// After a fetch, shows the optimiser that `told` still holds. Else the mere chance of a fetch in a
/// loop would keep it from knowing that none is made.
#[inline(always)]
pub(super) fn restate(told: Settled) {
    SETTLED.set(told);
}
