//! What a launch has settled, for the arrays whose headers no task can copy.
//!
//! A task marks the arrays in its own copy of a capture (`local.rs`). Those in a `Vec`, an `Arc`, an enum,
//! a closure or a trait object are *far*: the copy does not hold them. A loop that captures any tells its
//! threads instead, and an array with no mark asks the thread. Where the optimiser sees both, the question
//! folds away. The loop also takes the buffers that it writes as `&mut` parameters (`launch/cpu/buffers.rs`),
//! so that the headers stay in registers across its stores.

use std::cell::Cell;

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

/// Tells the optimiser again, after a call that it cannot see into.
///
/// # Safety
/// The thread has been told just this.
#[inline(always)]
pub unsafe fn recall(settled: Settled) {
    // SAFETY: as the caller promises.
    unsafe { std::hint::assert_unchecked(SETTLED.get() == settled) }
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
