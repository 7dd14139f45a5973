//! How a target's serial code reaches its captures on the CPU.

use std::ops::{Deref, DerefMut};

/// The address of a capture. As a pointer it makes a `&mut` only where the code needs one, which the
/// serial program shows to be allowed.
pub struct Variable<T>(*mut T);

impl<T> Clone for Variable<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Variable<T> {}

// SAFETY: one thread runs the serial code, and touches only parts that are not skipped.
unsafe impl<T> Sync for Variable<T> {}

impl<T> Variable<T> {
    /// # Safety
    /// The launch has the shape of the capture, which stays borrowed while this is used, exclusively
    /// where it is written. Each run of the body makes one reference or pointer of it.
    #[inline(always)]
    pub unsafe fn new(address: *const T) -> Self {
        Variable(address.cast_mut())
    }

    #[inline(always)]
    pub fn shared<'a>(this: Self) -> &'a T {
        // SAFETY: it is borrowed for the launch, which the reference does not outlive.
        unsafe { &*this.0 }
    }

    #[inline(always)]
    pub fn exclusive<'a>(this: Self) -> &'a mut T {
        // SAFETY: the macro asks this only of what the launch borrows exclusively.
        unsafe { &mut *this.0 }
    }
}

impl<T> Deref for Variable<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        Variable::shared(*self)
    }
}

impl<T> DerefMut for Variable<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        Variable::exclusive(*self)
    }
}
