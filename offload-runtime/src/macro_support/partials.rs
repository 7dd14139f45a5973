//! Reductions and `private` scratch on the CPU.
//!
//! Each constructor is unsafe, for the same two reasons. Its variable must stay borrowed exclusively
//! until the launch ends. And lowering must have accepted the loop, which it does only if the variable
//! is plain data or a buffer of that: no reference, no skipped field and no `Drop`.

#![allow(clippy::missing_safety_doc, reason = "the module's note covers them all")]

use std::borrow::BorrowMut;
use std::marker::PhantomData;
use std::ops::{Deref, Index, IndexMut};

use super::directive::Lent;
use super::op;
use super::probe::{Call, DeviceFn, Slot, dead};
use crate::data::cells::{Grid, Position};
use crate::data::number::{Number, Primitive};
use crate::data::shape::Offload;
pub use crate::ir::BinaryOp;
use crate::ir::Operand;
use crate::launch::cpu::Partials;
use crate::lower::tree::Probe;

/// A type for `reduction(merge: ..)`. Its `impl` takes `#[offload]`.
///
/// Each thread starts from `identity`, and the threads' values are merged in no fixed order. So
/// `merge` must be associative and commutative. In `scan(merge: ..)` it need not commute.
#[crate::offload]
#[diagnostic::on_unimplemented(
    message = "`reduction(merge: ..)` needs `{Self}` to implement `Reduce`",
    note = "write `#[offload] impl Reduce`; for a number, name an operator as in `reduction(+: ..)`"
)]
pub trait Reduce: Sized {
    /// The value that changes nothing when merged.
    fn identity() -> Self;

    /// Folds `other` into `self`.
    fn merge(&mut self, other: Self);
}

pub trait Operator: Sync {
    const OP: BinaryOp;
}

macro_rules! operators {
    ($($name:ident)*) => {$(
        impl Operator for op::$name {
            const OP: BinaryOp = BinaryOp::$name;
        }
    )*};
}

operators!(Add Mul Min Max BitAnd BitOr BitXor Lt Gt);

/// The right side of an update: a number, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be folded into a reduction of a `{T}`",
    note = "both must be numbers of one type; for a type of your own, use `reduction(merge: ..)`"
)]
pub trait Term<T> {
    fn value(self) -> T;
}

#[diagnostic::do_not_recommend]
impl<T: Numbers + Copy> Term<T> for T {
    #[inline(always)]
    fn value(self) -> T {
        self
    }
}

impl<T: Numbers + Copy> Term<T> for &T {
    #[inline(always)]
    fn value(self) -> T {
        *self
    }
}

/// The updates of a reduction, under which integers wrap.
pub enum Reducer {}

impl Reducer {
    #[track_caller]
    #[allow(clippy::eq_op)]
    pub fn start_comparing<T: PartialEq>(first: T) {
        assert!(first == first, "a reduction that is written with `if` cannot start from NaN");
    }

    /// The `e` of `if e > most { most = e }`, which is evaluated once. Lowering refuses one with effects.
    #[inline(always)]
    pub fn compared<T, F: FnOnce() -> T>(value: F) -> T {
        value()
    }
}

impl Reducer {
    #[inline(always)]
    #[allow(clippy::should_implement_trait)]
    pub fn add<T: Summed, V: Term<T>>(total: &mut T, term: V) {
        total.merge(BinaryOp::Add, &term.value());
    }

    #[inline(always)]
    #[allow(clippy::should_implement_trait)]
    pub fn sub<T: Summed, V: Term<T>>(total: &mut T, term: V) {
        total.merge(BinaryOp::Sub, &term.value());
    }
}

/// A type whose `+` and `-` are known to work number by number.
#[diagnostic::on_unimplemented(
    message = "a reduction cannot add a whole `{Self}`, as its `+` could do anything",
    note = "update each field by itself, as in `p.x += v.x`, or use `reduction(merge: ..)`"
)]
pub trait Summed: Numbers {}

#[diagnostic::do_not_recommend]
impl<T: Number> Summed for T {}

/// Lets another crate's type be reduced, and added whole. Its `+` is that of these fields.
#[cfg(any(feature = "glam", feature = "num-complex"))]
macro_rules! summed_by_fields {
    ([$($generics:tt)*] $ty:ty, $part:ty, $($field:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> crate::__rt::partials::Numbers for $ty {
            const HAS_FLOATS: bool = <$part>::HAS_FLOATS;

            #[inline(always)]
            fn starting(&self, op: crate::ir::BinaryOp) -> Self {
                let mut start = *self;
                $(start.$field = self.$field.starting(op);)*
                start
            }

            #[inline(always)]
            fn merge(&mut self, op: crate::ir::BinaryOp, other: &Self) {
                $(self.$field.merge(op, &other.$field);)*
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> crate::__rt::partials::Summed for $ty {}
    };
}

#[cfg(any(feature = "glam", feature = "num-complex"))]
pub(super) use summed_by_fields;

macro_rules! updates {
    ($($name:ident $op:ident $bound:ident),*) => {
        impl Reducer {$(
            #[inline(always)]
            #[allow(clippy::should_implement_trait)]
            pub fn $name<T: $bound, V: Term<T>>(total: &mut T, term: V) {
                *total = total.__combine(BinaryOp::$op, term.value());
            }
        )*}
    };
}

updates!(mul Mul Number, min Min Primitive, max Max Primitive,
    and BitAnd Primitive, or BitOr Primitive, xor BitXor Primitive);

/// A number, or arrays or structs of them. The derive implements it for each struct whose fields do.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be reduced by an operator",
    note = "reduce numbers, or arrays or structs of them, as in `h[k] += 1` or `f[k].x += v`; for any other type, use `reduction(merge: ..)`"
)]
pub trait Numbers {
    const HAS_FLOATS: bool;

    fn starting(&self, op: BinaryOp) -> Self;
    fn merge(&mut self, op: BinaryOp, other: &Self);

    /// Whether it may grow by `sign * other` as a scan's counter, which only an integer is.
    fn has_room(&self, _sign: i128, _other: &Self) -> bool {
        true
    }
}

#[diagnostic::do_not_recommend]
impl<T: Primitive> Numbers for T {
    const HAS_FLOATS: bool = matches!(T::__SCALAR, crate::ir::Scalar::F32 | crate::ir::Scalar::F64);

    /// An operator without an identity may meet the initial value any number of times.
    #[inline(always)]
    fn starting(&self, op: BinaryOp) -> T {
        if let Some(Operand::Const(_, bits)) = op.identity(T::__SCALAR) {
            T::__from_word(bits)
        } else {
            *self
        }
    }

    #[inline(always)]
    fn merge(&mut self, op: BinaryOp, other: &T) {
        *self = self.__combine(op, *other);
    }

    #[inline(always)]
    fn has_room(&self, sign: i128, other: &T) -> bool {
        let [before, growth] = [self, other].map(|number| T::__SCALAR.decode(number.__to_word()));
        !T::__SCALAR.is_int() || super::scan::has_room(T::__SCALAR, before, sign * growth)
    }
}

impl<T: Numbers, const N: usize> Numbers for [T; N] {
    const HAS_FLOATS: bool = T::HAS_FLOATS;

    fn starting(&self, op: BinaryOp) -> Self {
        self.each_ref().map(|part| part.starting(op))
    }

    fn merge(&mut self, op: BinaryOp, other: &Self) {
        merge_cells(op, self, other);
    }
}

impl<T: Numbers> Numbers for Vec<T> {
    const HAS_FLOATS: bool = T::HAS_FLOATS;

    fn starting(&self, op: BinaryOp) -> Self {
        starting_cells(op, self)
    }

    fn merge(&mut self, op: BinaryOp, other: &Self) {
        merge_cells(op, self, other);
    }
}

fn starting_cells<T: Numbers>(op: BinaryOp, cells: &[T]) -> Vec<T> {
    cells.iter().map(|cell| cell.starting(op)).collect()
}

fn merge_cells<T: Numbers>(op: BinaryOp, cells: &mut [T], later: &[T]) {
    cells.iter_mut().zip(later).for_each(|(cell, other)| cell.merge(op, other));
}

/// The user's variable, which tasks only read.
pub(super) struct Original<T: ?Sized>(Lent<T>);

// SAFETY: the variable is plain data, so a `&` to it reaches only numbers, which threads can share.
unsafe impl<T: ?Sized> Sync for Original<T> {}

impl<T: ?Sized> Original<T> {
    #[inline(always)]
    pub(super) fn get(&self) -> &T {
        // SAFETY: the variable is lent for the launch, and `change` waits for this borrow to end.
        unsafe { &*self.0.get() }
    }

    /// # Safety
    /// No result of `get` is in use, on any thread.
    pub(super) unsafe fn change(&self, change: impl FnOnce(&mut T)) {
        // SAFETY: the variable is lent for the launch, and no other reference to it is in use.
        change(unsafe { &mut *self.0.get() });
    }
}

pub struct Scalar<Op, T>(pub(super) Original<T>, PhantomData<Op>);

pub unsafe fn scalar<Op: Operator, T: Numbers>(_: Op, total: Lent<T>) -> Scalar<Op, T> {
    Scalar(Original(total), PhantomData)
}

// SAFETY: a state is numbers, which belong to no thread.
unsafe impl<Op: Operator, T: Numbers> Partials for Scalar<Op, T> {
    type State = T;
    const WANTS_LANES: bool = T::HAS_FLOATS;
    const IS_SMALL: bool = true;

    #[inline(always)]
    fn start(&self) -> T {
        self.0.get().starting(Op::OP)
    }

    #[inline(always)]
    fn merge(&self, state: &mut T, later: T) {
        state.merge(Op::OP, &later);
    }

    unsafe fn finish(&self, state: T) {
        // SAFETY: `get` is used only within `start`, which no other thread is in.
        unsafe { self.0.change(|total| self.merge(total, state)) }
    }
}

pub struct Cells<Op, T, const N: usize>(Grid<T, N>, PhantomData<Op>);

pub unsafe fn array<Op: Operator, T: Numbers, const N: usize>(
    _: Op,
    totals: Grid<T, N>,
) -> Cells<Op, T, N> {
    Cells(totals, PhantomData)
}

/// One task's copy of an array reduction, indexed as the original is.
pub struct OwnCells<T, const N: usize> {
    cells: Vec<T>,
    original: Grid<T, N>,
}

impl<T, const N: usize> OwnCells<T, N> {
    #[inline(always)]
    fn grid(&self, first: *mut T) -> Grid<T, N> {
        Grid::new(first, self.original.shape())
    }
}

/// For its length and shape.
impl<T, const N: usize> Deref for OwnCells<T, N> {
    type Target = Grid<T, N>;

    #[inline(always)]
    fn deref(&self) -> &Grid<T, N> {
        &self.original
    }
}

impl<T, const N: usize, I: Position<T, N, Output = T>> Index<I> for OwnCells<T, N> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &T {
        // SAFETY: the position is checked, and there is a cell for each of the original's.
        unsafe { &*self.grid(self.cells.as_ptr().cast_mut()).locate(index) }
    }
}

impl<T, const N: usize, I: Position<T, N, Output = T>> IndexMut<I> for OwnCells<T, N> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        let first = self.cells.as_mut_ptr();
        // SAFETY: as in `index`, and the cells are borrowed exclusively.
        unsafe { &mut *self.grid(first).locate(index) }
    }
}

// SAFETY: a state is numbers and the bounds of their array, which belong to no thread.
unsafe impl<Op: Operator, T: Numbers, const N: usize> Partials for Cells<Op, T, N> {
    type State = OwnCells<T, N>;

    fn weight(&self) -> usize {
        // A row that is a `Vec` may be of any length.
        if std::mem::needs_drop::<T>() { usize::MAX } else { self.0.len() * size_of::<T>() }
    }

    fn start(&self) -> Self::State {
        // SAFETY: the cells are lent and current, and only `finish` writes them, after every task.
        OwnCells { cells: starting_cells(Op::OP, unsafe { &*self.0.all() }), original: self.0 }
    }

    fn merge(&self, state: &mut Self::State, later: Self::State) {
        merge_cells(Op::OP, &mut state.cells, &later.cells);
    }

    unsafe fn finish(&self, state: Self::State) {
        // SAFETY: the cells are lent and current, and no other thread is in `start` to read them.
        merge_cells(Op::OP, unsafe { &mut *self.0.all() }, &state.cells);
    }
}

/// `minloc` and `maxloc`. Beside the best so far is 1 more than its iteration, or 0 at the start.
pub struct Located<Op, V, I>(Original<(V, I)>, PhantomData<Op>);

pub unsafe fn located<Op: Operator, V: Primitive, I: Copy>(
    _: Op,
    best: Lent<(V, I)>,
) -> Located<Op, V, I> {
    Located(Original(best), PhantomData)
}

// SAFETY: a state is plain data or a buffer of it: numbers, which belong to no thread.
unsafe impl<Op: Operator, V: Primitive, I: Copy> Partials for Located<Op, V, I> {
    type State = ((V, I), usize);
    const IS_ORDERED: bool = true;

    fn start(&self) -> Self::State {
        (*self.0.get(), 0)
    }

    fn merge(&self, state: &mut Self::State, other: Self::State) {
        keep_better(Op::OP == BinaryOp::Lt, state, other);
    }

    unsafe fn finish(&self, state: Self::State) {
        // SAFETY: `get` is used only within `start`, which no other thread is in.
        unsafe { self.0.change(|best| *best = state.0) }
    }
}

/// Of two equal values the earlier one wins.
#[inline(always)]
pub(super) fn keep_better<V: Primitive, I>(
    least: bool,
    state: &mut ((V, I), usize),
    other: ((V, I), usize),
) {
    let (ours, theirs) = (state.0.0, other.0.0);
    let is_better = if least { theirs < ours } else { theirs > ours };
    if is_better || (theirs == ours && other.1 < state.1) {
        *state = other;
    }
}

pub struct Merged<T>(pub(super) Original<T>);

pub unsafe fn merged<T: Reduce>(total: Lent<T>) -> Merged<T> {
    Merged(Original(total))
}

// SAFETY: a state is plain data or a buffer of it: numbers, which belong to no thread.
unsafe impl<T: Reduce> Partials for Merged<T> {
    type State = T;

    fn start(&self) -> T {
        T::identity()
    }

    fn merge(&self, state: &mut T, later: T) {
        state.merge(later);
    }

    unsafe fn finish(&self, state: T) {
        // SAFETY: a reduction never reads its merged variable through `get`.
        unsafe { self.0.change(|total| total.merge(state)) }
    }
}

pub struct Private<T: ?Sized>(Original<T>);

pub unsafe fn private<T: ToOwned + ?Sized>(template: Lent<T>) -> Private<T> {
    Private(Original(template))
}

/// One task's scratch.
pub struct Scratch<T: ToOwned + ?Sized>(T::Owned);

impl<T: ToOwned<Owned: BorrowMut<T>> + ?Sized> Scratch<T> {
    /// As the type of the user's variable.
    #[inline(always)]
    pub fn get(&mut self) -> &mut T {
        self.0.borrow_mut()
    }
}

// SAFETY: a state is plain data or a buffer of it: numbers, which belong to no thread.
unsafe impl<T: ToOwned + ?Sized> Partials for Private<T> {
    type State = Scratch<T>;

    /// Copies are made side by side, and never merged. What a `Vec` holds is not counted.
    fn weight(&self) -> usize {
        if std::mem::needs_drop::<T::Owned>() { 1024 } else { size_of_val(self.0.get()) / 16 }
    }

    fn start(&self) -> Scratch<T> {
        Scratch(self.0.get().to_owned())
    }

    fn merge(&self, _: &mut Scratch<T>, _: Scratch<T>) {}

    unsafe fn finish(&self, _: Scratch<T>) {}
}

// These give a thread's copy its type in the shadow.

pub fn imagine<'a, T: ?Sized>(_: Lent<T>) -> &'a mut T {
    dead()
}

pub fn imagine_located<'a, T>(_: Lent<T>) -> &'a mut (T, usize) {
    dead()
}

pub fn imagine_merged<'a, T>(_: Slot<T>, _: Lent<T>) -> &'a mut T {
    dead()
}

fn probe_of<R, F: DeviceFn, E, At>(_: impl FnOnce() -> Call<R, F, E, At>) -> fn() -> Probe {
    F::probe
}

pub fn reduce_identity<T: Reduce + Offload>(_: Slot<T>) -> fn() -> Probe {
    probe_of(|| T::identity__is_not_marked_offload())
}

#[allow(unreachable_code)]
pub fn reduce_merge<T: Reduce + Offload>(_: Slot<T>) -> fn() -> Probe {
    probe_of(|| T::merge__is_not_marked_offload(super::anything(), super::anything()))
}
