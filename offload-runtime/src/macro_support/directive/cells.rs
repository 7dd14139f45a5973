//! Lends a reduced cell without bringing it to the host, as indexing would.

use super::Lent;
use crate::data::cells::{Indexable, Position};
use crate::data::shape::{Offload, shape_of};
pub use crate::launch::BufferOfCell;

/// A container and an index. Method lookup tries [`LendCell`], then [`LendOther`].
pub struct CellAt<'a, B, I>(pub *const B, pub &'a I);

pub struct FoundCell(*mut u8, BufferOfCell);

impl FoundCell {
    /// # Safety
    /// The cell is a `T`, and its buffer stays borrowed exclusively while the result is used.
    #[inline(always)]
    pub unsafe fn lend<T>(self) -> (Lent<T>, Option<BufferOfCell>) {
        (Lent(self.0.cast()), Some(self.1))
    }
}

pub trait LendCell<const N: usize> {
    /// # Safety
    /// The container is live.
    #[track_caller]
    unsafe fn __find_cell(&self) -> Option<FoundCell>;
}

impl<B, I, const N: usize> LendCell<N> for CellAt<'_, B, I>
where
    B: Indexable<N, Cell: Offload> + Offload,
    I: Position<B::Cell, N, Output = B::Cell> + Copy,
{
    #[inline(always)]
    unsafe fn __find_cell(&self) -> Option<FoundCell> {
        // SAFETY: the buffer is live, and only an address is taken from its grid.
        let cell = unsafe { B::grid(self.0) }.locate(*self.1);
        let buffer = BufferOfCell { value: self.0.cast(), shape: shape_of::<B> };
        <B::Cell>::__PLAIN.then_some(FoundCell(cell.cast(), buffer))
    }
}

pub trait LendOther {
    /// # Safety
    /// None is needed: it has the signature of the other.
    #[inline(always)]
    unsafe fn __find_cell(&self) -> Option<FoundCell> {
        None
    }
}

impl<B, I> LendOther for &CellAt<'_, B, I> {}
