//! All that a loop header may say of an array, so that the loop is also serial Rust.

use std::slice::{Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, Windows};

use super::{View, ViewMut};
use crate::data::array::Array;
use crate::data::shape::Offload;

macro_rules! as_on_a_slice {
    ([$($mut:tt)?] $slice:ident $name:ident($($size:ident)?) -> $result:ty) => {
        #[doc = concat!("As [`slice::", stringify!($name), "`], on [`", stringify!($slice), "`](Self::", stringify!($slice), ").")]
        #[inline]
        #[track_caller]
        pub fn $name(&$($mut)? self $(, $size: usize)?) -> $result {
            self.$slice().$name($($size)?)
        }
    };
}

macro_rules! shared {
    ($($array:ty, for $borrow:lifetime;)*) => {$(
        #[allow(clippy::extra_unused_lifetimes)]
        impl<'a, T: Offload, const N: usize> $array {
            as_on_a_slice!([] as_slice iter() -> Iter<$borrow, T>);
            as_on_a_slice!([] as_slice chunks(size) -> Chunks<$borrow, T>);
            as_on_a_slice!([] as_slice chunks_exact(size) -> ChunksExact<$borrow, T>);
            as_on_a_slice!([] as_slice windows(size) -> Windows<$borrow, T>);
        }

        impl<'a, 'b, T: Offload, const N: usize> IntoIterator for &'b $array {
            type Item = &'b T;
            type IntoIter = Iter<'b, T>;

            #[inline]
            #[track_caller]
            fn into_iter(self) -> Self::IntoIter {
                self.iter()
            }
        }
    )*};
}

shared! {
    Array<T, N>, for '_;
    View<'a, T, N>, for 'a;
    ViewMut<'a, T, N>, for '_;
}

macro_rules! exclusive {
    ($($array:ty),*) => {$(
        impl<T: Offload, const N: usize> $array {
            as_on_a_slice!([mut] as_mut_slice iter_mut() -> IterMut<'_, T>);
            as_on_a_slice!([mut] as_mut_slice chunks_mut(size) -> ChunksMut<'_, T>);
            as_on_a_slice!([mut] as_mut_slice chunks_exact_mut(size) -> ChunksExactMut<'_, T>);
        }

        impl<'b, T: Offload, const N: usize> IntoIterator for &'b mut $array {
            type Item = &'b mut T;
            type IntoIter = IterMut<'b, T>;

            #[inline]
            #[track_caller]
            fn into_iter(self) -> Self::IntoIter {
                self.iter_mut()
            }
        }
    )*};
}

exclusive!(Array<T, N>, ViewMut<'_, T, N>);

impl<'a, T: Offload, const N: usize> IntoIterator for View<'a, T, N> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;

    #[inline]
    #[track_caller]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: Offload, const N: usize> IntoIterator for ViewMut<'a, T, N> {
    type Item = &'a mut T;
    type IntoIter = IterMut<'a, T>;

    #[inline]
    #[track_caller]
    fn into_iter(self) -> Self::IntoIter {
        self.into_mut_slice().iter_mut()
    }
}
