//! The handles through which a loop's native body reaches its captures.
//!
//! Threads share them although `Offload` does not imply `Sync`. A type that is `Offload` is made of
//! numbers, atomics and pointers to more of those, which threads can share, and of skipped fields,
//! which may be anything. Lowering refuses a loop that touches a skipped field, and it sees all the
//! code that the body runs. The one exception is the `Display` of a value in a panic's message: a loop
//! that formats more than plain data stays on the calling thread.

mod route;

use std::mem::MaybeUninit;
use std::ops::{Deref, Index};

pub use route::*;

use crate::data::cells::{Grid, Indexable, Position};
use crate::data::shape::Offload;

/// A variable that the body only reads. A small one is copied, so that no store can seem to change
/// it. The name is what rustc shows to a user who calls a `&mut self` method on it.
pub struct SharedByAllIterations<T> {
    copy: MaybeUninit<[u128; 4]>,
    original: *const T,
}

impl<T> Clone for SharedByAllIterations<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for SharedByAllIterations<T> {}

// SAFETY: other threads read only the parts of the variable that are not skipped, which are `Sync`.
unsafe impl<T: Offload> Sync for SharedByAllIterations<T> {}

const fn is_copied<T: Offload>() -> bool {
    !T::__INTERIOR
        && size_of::<T>() <= size_of::<[u128; 4]>()
        && align_of::<T>() <= align_of::<u128>()
}

impl<T: Offload> Deref for SharedByAllIterations<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the variable is borrowed for the launch, and a copy is never dropped or changed.
        unsafe {
            &*if const { is_copied::<T>() } { self.copy.as_ptr().cast() } else { self.original }
        }
    }
}

/// # Safety
/// The variable stays borrowed while the result is used.
#[inline(always)]
pub unsafe fn hold<T: Offload>(original: *const T) -> SharedByAllIterations<T> {
    let mut copy = MaybeUninit::<[u128; 4]>::uninit();
    if const { is_copied::<T>() } {
        // SAFETY: the variable is borrowed, and `is_copied` has compared size and alignment.
        unsafe { copy.as_mut_ptr().cast::<T>().copy_from_nonoverlapping(original, 1) };
    }
    SharedByAllIterations { copy, original }
}

/// A variable that the body only indexes. A built-in buffer is held as its grid, anything else whole.
pub struct Indexed<T>(pub *const T);

/// The handle of a built-in buffer, which derefs as that of any other does.
pub struct ReadCells<T, const N: usize>(NotMappedTofrom<T, N>);

/// The name is what rustc shows to a user who calls a `&mut self` method on a cell.
pub struct NotMappedTofrom<T, const N: usize>(Grid<T, N>);

macro_rules! wrappers {
    ($($name:ident => $inner:ident),*) => {$(
        impl<T, const N: usize> Clone for $name<T, N> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T, const N: usize> Copy for $name<T, N> {}

        impl<T, const N: usize> Deref for $name<T, N> {
            type Target = $inner<T, N>;

            #[inline(always)]
            fn deref(&self) -> &$inner<T, N> {
                &self.0
            }
        }
    )*};
}

wrappers!(ReadCells => NotMappedTofrom, NotMappedTofrom => Grid);

impl<T, const N: usize, I: Position<T, N>> Index<I> for NotMappedTofrom<T, N> {
    type Output = I::Output;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &I::Output {
        &self.0[index]
    }
}

pub trait HoldCells<T, const N: usize> {
    /// # Safety
    /// As for [`hold`].
    unsafe fn hold(&self) -> ReadCells<T, N>;
}

impl<B: Indexable<N>, const N: usize> HoldCells<B::Cell, N> for Indexed<B> {
    #[inline(always)]
    unsafe fn hold(&self) -> ReadCells<B::Cell, N> {
        // SAFETY: the buffer stays borrowed, and this handle only lends its cells shared.
        ReadCells(NotMappedTofrom(unsafe { B::grid(self.0) }))
    }
}

pub trait HoldWhole<T> {
    /// # Safety
    /// As for [`hold`].
    unsafe fn hold(&self) -> SharedByAllIterations<T>;
}

impl<T: Offload> HoldWhole<T> for &Indexed<T> {
    #[inline(always)]
    unsafe fn hold(&self) -> SharedByAllIterations<T> {
        // SAFETY: the variable stays borrowed while the handle is used.
        unsafe { hold(self.0) }
    }
}

/// # Safety
/// The buffer stays borrowed, and each cell is used only as the proof allows.
#[inline(always)]
pub unsafe fn grid<B: Indexable<N> + ?Sized, const N: usize>(buffer: *const B) -> Grid<B::Cell, N> {
    // SAFETY: the buffer is live, and its borrow covers every use of the grid.
    unsafe { B::grid(buffer) }
}

/// Reads an `independent` cell.
///
/// # Safety
/// The cell is valid, made of numbers, and only accessed through this and [`store`].
#[inline(always)]
pub unsafe fn load<T: Offload>(cell: *mut T) -> T {
    let mut value = MaybeUninit::uninit();
    // SAFETY: every access to the cell is atomic, and a copy of each number makes a whole `T`.
    unsafe {
        T::__copy_relaxed(cell, value.as_mut_ptr());
        value.assume_init()
    }
}

/// # Safety
/// As for [`load`].
#[inline(always)]
pub unsafe fn store<T: Offload>(cell: *mut T, mut value: T) {
    // SAFETY: every access to the cell is atomic, and `value` is this thread's own.
    unsafe { T::__copy_relaxed(&raw mut value, cell) }
}
