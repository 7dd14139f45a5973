//! Stops recursion in a loop at the depth where a device stops it, and before the stack overflows.

use std::cell::Cell;
use std::thread::LocalKey;

use crate::lower::recursion::{MAX_DEPTH, too_deep};

thread_local!(static IS_LIMITED: Cell<bool> = const { Cell::new(false) });

/// While this lives, the thread runs a loop that has recursion. Host code has no limit.
pub(super) struct Limited(bool);

impl Limited {
    pub fn start() -> Limited {
        Limited(IS_LIMITED.replace(true))
    }
}

impl Drop for Limited {
    fn drop(&mut self) {
        IS_LIMITED.set(self.0);
    }
}

/// One call of a recursive function, which has a counter of its own.
#[doc(hidden)]
pub struct ActiveCall(&'static LocalKey<Cell<usize>>);

impl ActiveCall {
    #[inline]
    #[track_caller]
    #[allow(missing_docs, reason = "only the macro's output names it")]
    pub fn start(counter: &'static LocalKey<Cell<usize>>, name: &str) -> ActiveCall {
        let active = counter.get();
        if active >= MAX_DEPTH && IS_LIMITED.get() {
            panic!("{}", too_deep(name));
        }
        counter.set(active + 1);
        ActiveCall(counter)
    }
}

impl Drop for ActiveCall {
    #[inline]
    fn drop(&mut self) {
        self.0.set(self.0.get() - 1);
    }
}
