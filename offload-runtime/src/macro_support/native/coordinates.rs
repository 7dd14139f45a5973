//! The way to a field such as `x` of a vector that has it only through `Deref`. That would form a `&` to
//! all of the vector, through which nothing may be written.

use std::ops::Deref;

/// # Safety
/// A value of this type is also a `Named`, which is what it derefs to.
pub unsafe trait Coordinates {
    type Named;
}

/// A pointer to what holds such a field. Lookup reaches the method of [`Plain`] only if the type
/// is not `Coordinates`.
pub struct WithFields<T: ?Sized>(Plain<T>);

pub struct Plain<T: ?Sized>(*mut T);

#[inline(always)]
pub fn with_fields<T: ?Sized>(pointer: *mut T) -> WithFields<T> {
    WithFields(Plain(pointer))
}

impl<T: Coordinates> WithFields<T> {
    #[inline(always)]
    pub fn fields(&self) -> *mut T::Named {
        self.0.0.cast()
    }
}

impl<T: ?Sized> Deref for WithFields<T> {
    type Target = Plain<T>;

    #[inline(always)]
    fn deref(&self) -> &Plain<T> {
        &self.0
    }
}

impl<T: ?Sized> Plain<T> {
    #[inline(always)]
    pub fn fields(&self) -> *mut T {
        self.0
    }
}
