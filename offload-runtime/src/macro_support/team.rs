//! Team loops in native code: on the host, and in a loop on the CPU.

use std::marker::PhantomData;

use super::directive::Lent;
use super::partials::{Numbers, Operator, Reduce};
use super::probe::dead;
use crate::data::number::Primitive;
use crate::ir::BinaryOp;
pub use crate::launch::cpu::team::*;

pub struct OfNumbers<'a, Op, T>(&'a mut T, PhantomData<Op>);

#[inline(always)]
pub fn numbers<Op: Operator, T: Numbers + Copy>(_: Op, total: &mut T) -> OfNumbers<'_, Op, T> {
    OfNumbers(total, PhantomData)
}

impl<Op: Operator, T: Numbers + Copy> Reduction for OfNumbers<'_, Op, T> {
    type State = T;
    const WANTS_LANES: bool = T::HAS_FLOATS;
    const HAS_GROUPING: bool = T::HAS_FLOATS;

    #[inline(always)]
    fn take(&mut self) -> T {
        *self.0
    }

    #[inline(always)]
    fn put(&mut self, state: T) {
        *self.0 = state;
    }

    #[inline(always)]
    fn start(&self) -> T {
        self.0.starting(Op::OP)
    }

    #[inline(always)]
    fn merge(state: &mut T, other: T) {
        state.merge(Op::OP, &other);
    }
}

/// `minloc` and `maxloc`. Beside the best so far is 1 more than its iteration, or 0 at the start.
pub struct Located<'a, Op, V, I>(&'a mut (V, I), PhantomData<Op>);

#[inline(always)]
pub fn located<Op: Operator, V: Primitive, I: Copy>(
    _: Op,
    best: &mut (V, I),
) -> Located<'_, Op, V, I> {
    Located(best, PhantomData)
}

impl<Op: Operator, V: Primitive, I: Copy> Reduction for Located<'_, Op, V, I> {
    type State = ((V, I), usize);

    #[inline(always)]
    fn take(&mut self) -> Self::State {
        self.start()
    }

    #[inline(always)]
    fn put(&mut self, state: Self::State) {
        *self.0 = state.0;
    }

    #[inline(always)]
    fn start(&self) -> Self::State {
        (*self.0, 0)
    }

    #[inline(always)]
    fn merge(state: &mut Self::State, other: Self::State) {
        super::partials::keep_better(Op::OP == BinaryOp::Lt, state, other);
    }
}

pub struct Merged<'a, T>(&'a mut T);

#[inline(always)]
pub fn merged<T: Reduce>(total: &mut T) -> Merged<'_, T> {
    Merged(total)
}

impl<T: Reduce> Reduction for Merged<'_, T> {
    type State = T;
    const HAS_GROUPING: bool = true;

    #[inline(always)]
    fn take(&mut self) -> T {
        std::mem::replace(self.0, T::identity())
    }

    #[inline(always)]
    fn put(&mut self, state: T) {
        *self.0 = state;
    }

    #[inline(always)]
    fn start(&self) -> T {
        T::identity()
    }

    #[inline(always)]
    fn merge(state: &mut T, other: T) {
        state.merge(other);
    }
}

/// Gives a variable's copy its type in the shadow.
pub fn lent<T: ?Sized>(_: &mut T) -> Lent<T> {
    dead()
}
