//! Clauses, as the host evaluates them.

mod borrows;
mod cells;
mod header;
pub mod vetting;

use std::borrow::Borrow;
use std::ops::Range;

pub use borrows::*;
pub use cells::*;
pub use header::*;

use crate::data::cells::Span;
use crate::data::number::Int;
use crate::data::shape::{Offload, Shape, shape_of};
use crate::device::Device;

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

#[diagnostic::on_unimplemented(
    message = "`device` takes a `Device`, not a `{Self}`",
    note = "write `Device::cpu()`, `Device::cuda(0)?` or `\"emu\".parse::<Device>()?`"
)]
pub trait Chosen {
    fn chosen(&self) -> Device;
}

#[diagnostic::do_not_recommend]
impl<T: Borrow<Device>> Chosen for T {
    fn chosen(&self) -> Device {
        *self.borrow()
    }
}

pub fn device(device: &impl Chosen) -> Option<Device> {
    Some(device.chosen())
}

pub fn on_cpu() -> Option<Device> {
    Some(Device::cpu())
}

#[diagnostic::on_unimplemented(
    message = "`threads` takes an integer, not a `{Self}`",
    note = "it is the size of a GPU's block, as in `threads(256)`"
)]
pub trait BlockSize {
    fn count(self) -> usize;
}

#[diagnostic::do_not_recommend]
impl<T: Int> BlockSize for T {
    fn count(self) -> usize {
        self.to_f64() as usize
    }
}

pub fn threads(size: impl BlockSize) -> Option<usize> {
    Some(size.count())
}

#[diagnostic::on_unimplemented(
    message = "`team_size` takes an integer, not a `{Self}`",
    note = "it is the number of threads in a team, as in `team_size(32)`"
)]
pub trait TeamSize {
    fn count(self) -> usize;
}

#[diagnostic::do_not_recommend]
impl<T: Int> TeamSize for T {
    fn count(self) -> usize {
        BlockSize::count(self)
    }
}

pub fn team_size(size: impl TeamSize) -> Option<usize> {
    Some(size.count())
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
