//! The handles through which a loop's native body reaches its captures.
//!
//! Threads share them although `Offload` does not imply `Sync`. A type that is `Offload` is made of
//! numbers, atomics and pointers to more of those, which threads can share, and of skipped fields,
//! which may be anything. Lowering refuses a loop that touches a skipped field, and it sees all the
//! code that the body runs. The one exception is the `Display` of a value in a panic's message: a loop
//! that formats more than plain data stays on the calling thread.

mod coordinates;
mod route;

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Deref, Index, RangeInclusive};

pub use coordinates::*;
pub use route::*;

use crate::data::cells::{Grid, Indexable, Position};
use crate::data::local::{Room, Settled, Space, repoint};
use crate::data::shape::Offload;
use crate::launch::cpu::{Input, team};

/// What a task makes of a handle before its first iteration.
pub trait Handle: Sized {
    /// It may lead to a far array; see `data/far.rs`.
    const IS_FAR: bool;

    #[inline(always)]
    fn is_far(&self) -> bool {
        Self::IS_FAR
    }

    /// It may lead to a buffer that is no [`input`](Self::input) of the body.
    #[inline(always)]
    fn hides_buffers(&self) -> bool {
        false
    }

    /// Its cells are numbers, among which no atomic can hide.
    #[inline(always)]
    fn has_numbers(&self) -> bool {
        false
    }

    /// # Safety
    /// `settled` holds for the launch, no thread writes a variable that is held whole unless nothing is
    /// settled, and the spaces outlive the result.
    unsafe fn local(self, spaces: (&mut Space, &mut Space, &mut Space), settled: Settled) -> Self;

    /// The cells of a buffer that the loop does not write, if nothing else can change them either.
    #[inline(always)]
    fn input(&self) -> Input<'_> {
        &[]
    }

    /// # Safety
    /// `start` is that of this handle's [`input`](Self::input), if the body has a parameter for it.
    #[inline(always)]
    unsafe fn read_from(self, _start: Option<&*const u8>) -> Self {
        self
    }

    /// The start of a buffer that the loop writes, or whose cells own buffers.
    #[inline(always)]
    fn claim(&self) -> *mut u8 {
        std::ptr::dangling_mut()
    }

    /// # Safety
    /// As for `read_from`, of this handle's [`claim`](Self::claim).
    #[inline(always)]
    unsafe fn claim_from(self, _start: Option<&*mut u8>) -> Self {
        self
    }
}

/// A variable that the body only reads. The name is what rustc shows to a user who calls a
/// `&mut self` method on it. `As` is what describes it.
pub struct SharedByAllIterations<T, As = T>(*const T, PhantomData<As>);

impl<T, As> SharedByAllIterations<T, As> {
    /// # Safety
    /// The variable stays borrowed while the result is used, and `As` has its layout and describes it.
    #[inline(always)]
    pub(super) unsafe fn new(original: *const T) -> Self {
        SharedByAllIterations(original, PhantomData)
    }
}

impl<T, As> Clone for SharedByAllIterations<T, As> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, As> Copy for SharedByAllIterations<T, As> {}

// SAFETY: other threads read only the parts of the variable that are not skipped, which are `Sync`.
unsafe impl<T, As: Offload> Sync for SharedByAllIterations<T, As> {}

impl<T, As: Offload> Handle for SharedByAllIterations<T, As> {
    const IS_FAR: bool = As::__FAR;

    #[inline(always)]
    fn hides_buffers(&self) -> bool {
        !As::__PLAIN
    }

    #[inline(always)]
    unsafe fn local(
        mut self,
        spaces: (&mut Space, &mut Space, &mut Space),
        settled: Settled,
    ) -> Self {
        if !cfg!(debug_assertions) && settled != Settled::Nothing {
            let further = (&mut Room::new(spaces.1), &mut Room::new(spaces.2));
            let mut variable = self.0.cast::<As>();
            // SAFETY: the variable is borrowed for the launch and not written, and the spaces last.
            unsafe { repoint(&mut variable, &mut Room::new(spaces.0), further, settled) };
            self.0 = variable.cast();
        }
        self
    }
}

impl<T, const N: usize> Handle for Grid<T, N> {
    // A cell that owns a buffer has to free it.
    const IS_FAR: bool = std::mem::needs_drop::<T>();

    #[inline(always)]
    unsafe fn local(self, _: (&mut Space, &mut Space, &mut Space), settled: Settled) -> Self {
        // SAFETY: only the body indexes this grid, and `settled` is about the body's indices.
        unsafe { self.with(settled) }
    }

    #[inline(always)]
    fn has_numbers(&self) -> bool {
        is_number::<T>()
    }

    #[inline(always)]
    fn claim(&self) -> *mut u8 {
        self.all().cast()
    }

    #[inline(always)]
    unsafe fn claim_from(self, start: Option<&*mut u8>) -> Self {
        start.map_or(self, |start| self.starting_at(start.cast()))
    }
}

impl<T, const N: usize> Handle for ReadCells<T, N> {
    const IS_FAR: bool = Grid::<T, N>::IS_FAR;

    #[inline(always)]
    unsafe fn local(self, _: (&mut Space, &mut Space, &mut Space), settled: Settled) -> Self {
        // SAFETY: only the body indexes these cells, and `settled` is about the body's indices.
        ReadCells(NotMappedTofrom(unsafe { self.0.0.with(settled) }), self.1)
    }

    #[inline(always)]
    fn input(&self) -> Input<'_> {
        let cells = self.0.0.all();
        let bytes = if is_number::<T>() && self.1 { cells.len() * size_of::<T>() } else { 0 };
        // SAFETY: the cells are borrowed and current, and a number does not change behind a `&`.
        unsafe { std::slice::from_raw_parts(cells.cast(), bytes) }
    }

    #[inline(always)]
    unsafe fn read_from(mut self, start: Option<&*const u8>) -> Self {
        if let Some(start) = start.filter(|_| is_number::<T>()) {
            self.0.0 = self.0.0.starting_at(start.cast_mut().cast());
        }
        self
    }

    #[inline(always)]
    fn claim(&self) -> *mut u8 {
        if Self::IS_FAR { self.0.0.claim() } else { std::ptr::dangling_mut() }
    }

    #[inline(always)]
    unsafe fn claim_from(mut self, start: Option<&*mut u8>) -> Self {
        // SAFETY: it is the start of these cells, as the caller promises.
        self.0.0 = unsafe { self.0.0.claim_from(start.filter(|_| Self::IS_FAR)) };
        self
    }
}

#[inline(always)]
pub(super) fn is_number<T>() -> bool {
    macro_rules! is_any {
        ($($number:ty),*) => { $(typeid::of::<T>() == typeid::of::<$number>())||* };
    }
    is_any!(f32, f64, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize)
}

impl<H: Handle + Copy> team::Values for H {
    const IS_FAR: bool = H::IS_FAR;

    #[inline(always)]
    unsafe fn copied<R>(self, settled: Settled, then: impl FnOnce(Self) -> R) -> R {
        let spaces = (&mut Space::uninit(), &mut Space::uninit(), &mut Space::uninit());
        // SAFETY: the macros pass only handles that the task has made local in the same way.
        then(unsafe { self.local(spaces, settled) })
    }
}

impl<T, As> Deref for SharedByAllIterations<T, As> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: it points to the variable, which is borrowed for the launch, or to a task's copy.
        unsafe { &*self.0 }
    }
}

/// # Safety
/// The variable stays borrowed while the result is used.
#[inline(always)]
pub unsafe fn hold<T: Offload>(original: *const T) -> SharedByAllIterations<T> {
    SharedByAllIterations(original, PhantomData)
}

/// `specialize(variable)` on the CPU, which cannot compile at run time. It has a copy of the loop for
/// each small value of an integer, such as the radius or the width of a filter.
#[inline(always)]
pub fn specialized<T: Offload>(
    variable: SharedByAllIterations<T>,
    settled: Settled,
    mut run: impl FnMut(SharedByAllIterations<T>),
) {
    let id = typeid::of::<T>();
    let is_integer =
        id == typeid::of::<usize>() || id == typeid::of::<u32>() || id == typeid::of::<i32>();
    // The host is little-endian, so a `u64` starts with the bytes of a narrower integer of its value.
    let mut value = 0u64;
    if is_integer && settled == Settled::Bounds {
        // SAFETY: `T` is an integer, so it has no padding, and it fits.
        unsafe { (&raw mut value).cast::<T>().copy_from_nonoverlapping(variable.0, 1) };
    }
    macro_rules! copies {
        ($($small:literal)*) => {
            match value {
                $(#[cfg(not(debug_assertions))]
                $small => run(SharedByAllIterations(std::ptr::from_ref::<u64>(&$small).cast(), PhantomData)),)*
                _ => run(variable),
            }
        };
    }
    copies!(1 2 3 4 5 7 9)
}

/// The items of `a..=b`, by a counter that the optimiser can follow. No loop lives to see the end of a
/// range with more items than a `usize` counts.
#[inline(always)]
pub fn counted<T>(range: RangeInclusive<T>) -> impl Iterator<Item = T>
where
    RangeInclusive<T>: Iterator<Item = T> + Clone,
{
    (0..range.size_hint().0).map(
        #[inline(always)]
        // SAFETY: the standard library's range has at least as many items as it says.
        move |position| unsafe { range.clone().nth(position).unwrap_unchecked() },
    )
}

/// A variable that the body only indexes. A built-in buffer is held as its grid, anything else whole.
pub struct Indexed<T>(pub *const T);

/// The handle of a built-in buffer, which derefs as that of any other does, and whether its cells are
/// current on the host.
pub struct ReadCells<T, const N: usize>(NotMappedTofrom<T, N>, bool);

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
        unsafe { ReadCells(NotMappedTofrom(B::grid(self.0)), B::is_current(self.0)) }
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
