//! Scans on the CPU.

use super::partials::{Merged, Numbers, Operator, Reduce, Reducer, Scalar, Summed, Term};
use crate::ir::{BinaryOp, Scan};
use crate::launch::cpu::Scans;

impl Reducer {
    /// Marks a read of a scan's variable.
    #[inline(always)]
    pub fn observe<T>(variable: &T) -> &T {
        variable
    }

    /// Marks the start or the end of a statement that the CPU leaves out when it counts.
    pub fn omit(_is_start: bool) {}
}

#[cold]
#[track_caller]
fn overflow(name: &str) -> ! {
    panic!("{}", Scan::overflow(name))
}

/// Whether a counter of this type may grow so.
#[inline(always)]
pub(super) fn has_room(ty: crate::ir::Scalar, before: i128, growth: i128) -> bool {
    before >= 0 && growth >= 0 && before + growth <= Scan::limit(ty)
}

/// Before a `team` loop: the variable's name, if the scan with this key is a counter.
#[inline(always)]
#[track_caller]
pub fn counter<T: Numbers>(key: &str, name: &'static str, initial: &T) -> Option<&'static str> {
    let is_counter = crate::launch::cpu::team::is_counter(key);
    if is_counter && !initial.has_room(0, initial) {
        overflow(name);
    }
    is_counter.then_some(name)
}

macro_rules! updates {
    ($($name:ident $op:ident $sign:literal),*) => {$(
        /// `counter` is the variable's name, if it must only grow.
        #[inline(always)]
        #[track_caller]
        pub fn $name<T: Summed, V: Term<T>>(total: &mut T, term: V, counter: Option<&str>) {
            let term = term.value();
            if let Some(name) = counter
                && !total.has_room($sign, &term)
            {
                overflow(name);
            }
            total.merge(BinaryOp::$op, &term);
        }
    )*};
}

updates!(add Add 1, sub Sub -1);

impl<Op: Operator, T: Numbers + Clone> Scans for Scalar<Op, T> {
    fn initial(&self) -> T {
        self.0.get().clone()
    }

    fn copy(state: &T) -> T {
        state.clone()
    }

    fn has_room(state: &T, later: &T, counters: &[bool]) -> bool {
        !counters[0] || state.has_room(1, later)
    }

    unsafe fn set(&self, state: T) {
        // SAFETY: `get` is used only within `start` and `initial`, which no other thread is in.
        unsafe { self.0.change(|total| *total = state) }
    }
}

impl<T: Reduce> Scans for Merged<T> {
    fn initial(&self) -> T {
        Self::copy(self.0.get())
    }

    fn copy(state: &T) -> T {
        // SAFETY: lowering accepts a scan only of plain data, which owns nothing and has no `Drop`.
        unsafe { std::ptr::read(state) }
    }

    fn has_room(_: &T, _: &T, _: &[bool]) -> bool {
        true
    }

    unsafe fn set(&self, state: T) {
        // SAFETY: `get` is used only within `initial`, which no other thread is in.
        unsafe { self.0.change(|total| *total = state) }
    }
}
