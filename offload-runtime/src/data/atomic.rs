//! A number that any iteration may update.

use std::cell::UnsafeCell;
use std::ops::{BitAnd, Not};

use super::number::{Number, Primitive};
use super::shape::{FieldInfo, Known, Offload, Shape};
use crate::ir::{BinaryOp, Origin};

/// An integer, float or `bool` that iterations share. Every operation is relaxed, and integers wrap.
///
/// Whatever holds one must be mapped `tofrom`.
///
/// ```
/// use offload::prelude::*;
///
/// #[offload]
/// fn count_odd(values: &[u32]) -> u32 {
///     let mut odd = Atomic::new(0);
///     #[offload(map(tofrom: odd))]
///     for value in values.iter() {
///         odd.fetch_add(value % 2);
///     }
///     odd.into_inner()
/// }
///
/// assert_eq!(count_odd(&[1, 2, 3]), 2);
/// ```
#[derive(Default)]
#[repr(transparent)]
pub struct Atomic<T>(UnsafeCell<T>);

// SAFETY: every access through `&self` is atomic.
unsafe impl<T: Send> Sync for Atomic<T> {}

impl<T> std::panic::RefUnwindSafe for Atomic<T> {}

impl<T> Known for Atomic<T> {
    type AsKnown = Self;
}

// SAFETY: it is a `T`, transparently.
unsafe impl<T: Offload> Offload for Atomic<T> {
    const __PLAIN: bool = T::__PLAIN;
    const __INTERIOR: bool = true;
    fn __describe() -> Shape {
        Shape::of_builtin::<Self>(
            "Atomic",
            Origin::Library,
            vec![FieldInfo::new::<T>("value", 0, false)],
        )
    }
}

macro_rules! fetch {
    ($($(#[$doc:meta])* $name:ident $op:ident),*) => {$(
        $(#[$doc])*
        /// Returns the value before.
        #[inline]
        pub fn $name(&self, value: T) -> T {
            self.replace_with(|before| before.__combine(BinaryOp::$op, value))
        }
    )*};
}

impl<T: Primitive> Atomic<T> {
    /// Holds `value`.
    pub const fn new(value: T) -> Self {
        Atomic(UnsafeCell::new(value))
    }

    /// The value.
    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }

    /// The value, with no atomic access needed.
    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }

    /// Reads the value.
    #[inline]
    pub fn load(&self) -> T {
        // SAFETY: every access through `&self` is atomic.
        unsafe { T::__load_relaxed(self.0.get()) }
    }

    /// Sets the value.
    #[inline]
    pub fn store(&self, value: T) {
        // SAFETY: the cell is `self`'s, and every access through `&self` is atomic.
        unsafe { T::__store_relaxed(self.0.get(), value) }
    }

    /// Sets the value, and returns the one before.
    #[inline]
    pub fn swap(&self, value: T) -> T {
        self.replace_with(|_| value)
    }

    /// Sets `new` if the value has the bits of `current`. Returns the value before, as `Ok` if so.
    #[inline]
    pub fn compare_exchange(&self, current: T, new: T) -> Result<T, T> {
        self.fetch_update(|before| (before.__to_word() == current.__to_word()).then_some(new))
    }

    /// The same as [`compare_exchange`](Self::compare_exchange), for code that is ported from `std`.
    #[inline]
    pub fn compare_exchange_weak(&self, current: T, new: T) -> Result<T, T> {
        self.compare_exchange(current, new)
    }

    /// Sets what `update` returns, unless that is `None`. It may be called more than once. Returns
    /// the value before, as `Ok` if it was replaced.
    #[inline]
    pub fn fetch_update(&self, update: impl Fn(T) -> Option<T>) -> Result<T, T> {
        // SAFETY: the cell is `self`'s, and every access through `&self` is atomic.
        unsafe { T::__update_relaxed(self.0.get(), update) }
    }

    #[inline]
    fn replace_with(&self, update: impl Fn(T) -> T) -> T {
        self.fetch_update(|before| Some(update(before))).unwrap_or_else(|before| before)
    }
}

impl<T: Number> Atomic<T> {
    fetch! {
        /// Adds.
        fetch_add Add,
        /// Subtracts.
        fetch_sub Sub,
        /// Keeps the lesser; of floats, as [`f32::min`] does.
        fetch_min Min,
        /// Keeps the greater; of floats, as [`f32::max`] does.
        fetch_max Max
    }
}

impl<T: Primitive + BitAnd<Output = T> + Not<Output = T>> Atomic<T> {
    /// Bitwise "not and". Returns the value before.
    #[inline]
    pub fn fetch_nand(&self, value: T) -> T {
        self.replace_with(|before| !(before & value))
    }

    fetch! {
        /// Bitwise "and".
        fetch_and BitAnd,
        /// Bitwise "or".
        fetch_or BitOr,
        /// Bitwise "exclusive or".
        fetch_xor BitXor
    }
}

impl<T: Primitive> From<T> for Atomic<T> {
    fn from(value: T) -> Self {
        Atomic::new(value)
    }
}

impl<T: Primitive> Clone for Atomic<T> {
    fn clone(&self) -> Self {
        Atomic::new(self.load())
    }
}

impl<T: Primitive> std::fmt::Debug for Atomic<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(&self.load(), f)
    }
}
