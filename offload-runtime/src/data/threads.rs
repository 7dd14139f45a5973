//! Small, dense numbers for threads, so that each can have a part of a collector to itself.

use std::cell::Cell;

use parking_lot::Mutex;

/// Whether each number belongs to a live thread.
static TAKEN: Mutex<Vec<bool>> = Mutex::new(Vec::new());

struct Lease(usize);

impl Drop for Lease {
    fn drop(&mut self) {
        NUMBER.set(usize::MAX);
        TAKEN.lock()[self.0] = false;
    }
}

thread_local! {
    static NUMBER: Cell<usize> = const { Cell::new(usize::MAX) };
    static LEASE: Lease = {
        let mut taken = TAKEN.lock();
        let free = taken.iter().position(|taken| !taken).unwrap_or(taken.len());
        if free == taken.len() {
            taken.push(true);
        }
        taken[free] = true;
        NUMBER.set(free);
        Lease(free)
    };
}

/// No other live thread has this number, except that exiting threads all get `usize::MAX`.
#[inline]
pub fn number() -> usize {
    match NUMBER.get() {
        usize::MAX => LEASE.try_with(|lease| lease.0).unwrap_or(usize::MAX),
        number => number,
    }
}

/// Enough parts for the usual pool and the threads around it.
pub fn expected() -> usize {
    2 * std::thread::available_parallelism().map_or(1, usize::from) + 8
}
