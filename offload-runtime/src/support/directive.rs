//! Clauses and loop headers, as the host evaluates them.

use std::borrow::Borrow;
use std::ops::{Range, RangeFrom, RangeInclusive};

use crate::data::cells::Span;
use crate::data::number::Int;
use crate::data::shape::{Known, Offload, Shape, shape_of};
use crate::device::Device;

/// A variable that is borrowed exclusively. Described to a launch, it is the `&mut` that it came from.
#[repr(transparent)]
pub struct Lent<T: ?Sized>(pub(super) *mut T);

impl<T: ?Sized> Clone for Lent<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Lent<T> {}

// SAFETY: it is only used by the launch that it was lent to.
unsafe impl<T: ?Sized> Sync for Lent<T> {}

impl<T: ?Sized> Lent<T> {
    pub fn get(self) -> *mut T {
        self.0
    }
}

impl<T: ?Sized> Known for Lent<T> {
    type Same = Self;
}

// SAFETY: it has the layout of a `&mut T`.
unsafe impl<T: Offload + ?Sized> Offload for Lent<T> {
    const PLAIN: bool = false;
    fn describe() -> Shape {
        <&mut T>::describe()
    }
}

/// As a method, this reborrows a `&mut` variable and borrows any other.
pub trait Lend {
    #[inline(always)]
    fn __lend(&mut self) -> Lent<Self> {
        Lent(self)
    }
}

impl<T: ?Sized> Lend for T {}

/// Keeps a shared borrow alive to the end of an `update(host: ..)` block.
pub struct ReadOnly<'a, T>(pub &'a T);

impl<T> Drop for ReadOnly<'_, T> {
    fn drop(&mut self) {}
}

#[inline(always)]
pub fn address<T>(value: *const T) -> *const u8 {
    value.cast()
}

#[inline(always)]
pub fn shape<T: Offload>(_: *const T) -> fn() -> &'static Shape {
    shape_of::<T>
}

pub fn device(device: &impl Borrow<Device>) -> Option<Device> {
    Some(*device.borrow())
}

pub fn on_cpu() -> Option<Device> {
    Some(Device::cpu())
}

pub fn threads(count: impl Int) -> Option<usize> {
    Some(count.to_f64() as usize)
}

/// A region follows a swap of its variables, so the function must be the real one.
#[track_caller]
pub fn swap_with<T, F: FnOnce(&mut T, &mut T)>(swap: F, a: &mut T, b: &mut T) {
    let is_std = typeid::of::<F>() == typeid_of(&std::mem::swap::<T>);
    assert!(is_std, "only `std::mem::swap` can exchange the variables of a data region");
    swap(a, b);
}

fn typeid_of<T>(_: &T) -> std::any::TypeId {
    typeid::of::<T>()
}

/// The part of a buffer that is mapped.
#[derive(Clone, Copy, crate::Offload)]
pub struct Section {
    start: usize,
    end: usize,
    len: usize,
}

pub trait SectionIndex {
    type Checked;

    #[track_caller]
    fn check(self, section: Section, name: &str) -> Self::Checked;
}

impl SectionIndex for usize {
    type Checked = usize;

    #[inline(always)]
    fn check(self, Section { start, end, .. }: Section, name: &str) -> usize {
        assert!(
            start <= self && self < end,
            "index {self} is outside the mapped section {name}[{start}..{end}]"
        );
        self
    }
}

impl<R: Span> SectionIndex for R {
    type Checked = Range<usize>;

    #[inline(always)]
    fn check(self, Section { start, end, len }: Section, name: &str) -> Range<usize> {
        let range = self.within(len);
        let is_inside = range.is_empty() || (start <= range.start && range.end <= end);
        assert!(is_inside, "range {range:?} is outside the mapped section {name}[{start}..{end}]");
        range
    }
}

impl Section {
    #[track_caller]
    pub fn new(range: impl Span, len: usize) -> Section {
        let Range { start, end } = range.within(len);
        Section { start, end, len }
    }

    pub fn range(self) -> Option<Range<usize>> {
        Some(self.start..self.end)
    }

    #[inline(always)]
    #[track_caller]
    pub fn check<I: SectionIndex>(self, name: &str, index: I) -> I::Checked {
        index.check(self, name)
    }
}

/// A header that is not a chain of adaptors.
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot run over a `{Self}`",
    note = "write a range of integers or `x.iter()`, `x.iter_mut()` or `x.chunks(n)` in the header itself, with \
            any of `rev`, `step_by`, `skip`, `take`, `zip` and `enumerate`"
)]
pub trait Sequence {
    type Start: Start;

    /// What the items are computed from, and how many there are.
    fn parts(self) -> (Self::Start, usize);
}

pub trait Start: Copy {
    type Item;

    fn at(self, counter: usize) -> Self::Item;
}

impl<T: Int> Start for T {
    type Item = T;

    #[inline(always)]
    fn at(self, counter: usize) -> T {
        self.wrapping_add(T::from_usize(counter))
    }
}

impl<'a, T> Start for &'a [T] {
    type Item = &'a T;

    #[inline(always)]
    fn at(self, counter: usize) -> &'a T {
        &self[counter]
    }
}

impl<T: Int> Sequence for Range<T> {
    type Start = T;

    #[inline]
    fn parts(self) -> (T, usize) {
        (self.start, self.end.max(self.start).abs_diff(self.start).to_usize())
    }
}

impl<T: Int> Sequence for RangeInclusive<T> {
    type Start = T;

    #[inline]
    fn parts(self) -> (T, usize) {
        let (start, count) = (*self.start()..*self.end()).parts();
        (start, if self.is_empty() { 0 } else { count.saturating_add(1) })
    }
}

impl<T: Int> Sequence for RangeFrom<T> {
    type Start = T;

    fn parts(self) -> (T, usize) {
        (self.start, usize::MAX)
    }
}

macro_rules! slices {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<'a, T, $($generics)*> Sequence for &'a $ty {
            type Start = &'a [T];

            fn parts(self) -> (&'a [T], usize) {
                (self, self.len())
            }
        }
    )*};
}

slices!([] [T], [] Vec<T>, [const N: usize] [T; N]);

#[inline]
pub fn sequence<S: Sequence>(sequence: S) -> (S::Start, usize) {
    sequence.parts()
}

pub enum Counter {}

impl Counter {
    #[inline(always)]
    pub fn at<S: Start>(start: S, counter: usize) -> S::Item {
        start.at(counter)
    }

    #[track_caller]
    pub fn nonzero(argument: usize, method: &str) {
        assert!(argument != 0, "the argument of `{method}` must not be 0");
    }
}
