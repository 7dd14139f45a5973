//! Views of slices, and of other views.

use super::{View, ViewMut};
use crate::data::array::Array;
use crate::data::cells::Indexable;
use crate::data::shape::Offload;

/// It cannot be named outside the crate.
pub trait Sealed {}

impl<T> Sealed for [T] {}

/// Gives slices, and so `Vec`s and arrays, a `view` method. It is sealed.
pub trait AsView<T>: Sealed {
    /// A view of the elements. Inside a data region it refers to the region's copy.
    fn view(&self) -> View<'_, T>;
}

/// Gives slices, and so `Vec`s and arrays, a `view_mut` method. It is sealed.
pub trait AsViewMut<T>: Sealed {
    /// An exclusive view of the elements. Inside a data region it refers to the region's copy.
    fn view_mut(&mut self) -> ViewMut<'_, T>;
}

impl<T: Offload> AsView<T> for [T] {
    fn view(&self) -> View<'_, T> {
        // SAFETY: the slice is borrowed.
        unsafe { View::new(<[T]>::grid(self), None) }
    }
}

impl<T: Offload> AsViewMut<T> for [T] {
    fn view_mut(&mut self) -> ViewMut<'_, T> {
        // SAFETY: the slice is borrowed exclusively.
        unsafe { ViewMut::new(View::new(<[T]>::grid(std::ptr::from_mut(self)), None)) }
    }
}

impl<'a, T: Offload> From<&'a [T]> for View<'a, T> {
    fn from(slice: &'a [T]) -> Self {
        slice.view()
    }
}

impl<'a, T: Offload> From<&'a Vec<T>> for View<'a, T> {
    fn from(vec: &'a Vec<T>) -> Self {
        vec.view()
    }
}

impl<'a, T, const N: usize> From<&View<'a, T, N>> for View<'a, T, N> {
    fn from(view: &View<'a, T, N>) -> Self {
        *view
    }
}

impl<'a, T, const N: usize> From<&'a ViewMut<'_, T, N>> for View<'a, T, N> {
    fn from(view: &'a ViewMut<'_, T, N>) -> Self {
        view.0
    }
}

impl<'a, T: Offload, const LEN: usize> From<&'a [T; LEN]> for View<'a, T> {
    fn from(array: &'a [T; LEN]) -> Self {
        array.view()
    }
}

impl<'a, T: Offload> From<&'a mut [T]> for ViewMut<'a, T> {
    fn from(slice: &'a mut [T]) -> Self {
        slice.view_mut()
    }
}

impl<'a, T: Offload> From<&'a mut Vec<T>> for ViewMut<'a, T> {
    fn from(vec: &'a mut Vec<T>) -> Self {
        vec.view_mut()
    }
}

/// `impl Into` does not turn a `&mut` into a `&`, as a plain parameter would.
macro_rules! from_exclusive {
    ($([$($generics:tt)*] $source:ty => $axes:tt),*) => {$(
        impl<'a, T: Offload, $($generics)*> From<&'a mut $source> for View<'a, T, $axes> {
            fn from(source: &'a mut $source) -> Self {
                Self::from(&*source)
            }
        }
    )*};
}

from_exclusive!(
    [] [T] => 1,
    [] Vec<T> => 1,
    [const N: usize] Array<T, N> => N,
    [const N: usize] ViewMut<'_, T, N> => N
);
