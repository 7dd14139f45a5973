//! The functions of `std` that take a closure, in forms that a release build always inlines.
//!
//! In `(0..n).map(|k| a[k] * b[k]).sum()` the closure is inlined into `sum` first. An `Array`'s tests have not
//! folded away by then, so `sum` looks too large to inline: they never do, and it keeps the narrowest vectors.
//! So the macros write `Start(0..n).if_known().if_iterator().map(..).sum()`. For a type that may have such a
//! method of its own, that is the value again.

mod adaptors;
mod consumers;

use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Range;

use self::adaptors::{Base, Links, links};
use super::Known;

/// The receiver of the first method. Lookup tries these types' own methods, then those of [`Otherwise`].
pub struct Start<T>(pub T);

/// One whose type devices know by name, as they do every type of the user's.
pub struct Named<T>(T);

impl<T: Known> Start<T> {
    #[inline(always)]
    pub fn if_known(self) -> Named<T> {
        Named(self.0)
    }
}

macro_rules! wrap {
    ($(impl[$($generics:tt)*] $from:ty { $method:ident => $make:ident: $to:ty })*) => {$(
        impl<$($generics)*> $from {
            #[inline(always)]
            pub fn $method(self) -> $to {
                $make(self.0)
            }
        }
    )*};
}

wrap! {
    impl[I: Iterator] Start<I> { if_iterator => links: Links<Base<I>> }
    impl[T] Named<Range<T>> { if_iterator => links: Links<Base<Range<T>>> }
    impl[] Named<bool> { if_bool => Value: Value<bool> }
    impl[T] Named<Option<T>> { if_option => Value: Value<Option<T>> }
    impl[T] Named<Option<T>> { if_mappable => Value: Value<Option<T>> }
    impl[T, const N: usize] Named<[T; N]> { if_mappable => Value: Value<[T; N]> }
}

macro_rules! unwrap {
    ($($method:ident)*) => {
        pub trait Otherwise: Sized {
            type Receiver;

            fn receiver(self) -> Self::Receiver;

            #[inline(always)]
            fn if_known(self) -> Self {
                self
            }

            $(#[inline(always)]
            fn $method(self) -> Self::Receiver {
                self.receiver()
            })*
        }
    };
}

unwrap!(if_iterator if_bool if_option if_mappable);

macro_rules! otherwise {
    ($($wrapper:ident),*) => {$(
        impl<T> Otherwise for $wrapper<T> {
            type Receiver = T;

            #[inline(always)]
            fn receiver(self) -> T {
                self.0
            }
        }
    )*};
}

otherwise!(Start, Named);

/// A receiver that is no iterator. Its methods give the results that `std`'s do.
pub struct Value<T>(T);

impl Value<bool> {
    #[inline(always)]
    pub fn then<T, F: FnOnce() -> T>(self, f: F) -> Option<T> {
        if self.0 { Some(f()) } else { None }
    }
}

impl<T> Value<Option<T>> {
    #[inline(always)]
    pub fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Option<U> {
        Some(f(self.0?))
    }

    #[inline(always)]
    pub fn and_then<U, F: FnOnce(T) -> Option<U>>(self, f: F) -> Option<U> {
        f(self.0?)
    }

    #[inline(always)]
    pub fn filter<P: FnOnce(&T) -> bool>(self, keep: P) -> Option<T> {
        let value = self.0?;
        keep(&value).then_some(value)
    }

    #[inline(always)]
    pub fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        match self.0 {
            Some(value) => f(value),
            None => default,
        }
    }
}

impl<T, const N: usize> Value<[T; N]> {
    #[inline(always)]
    pub fn map<F: FnMut(T) -> U, U>(self, mut f: F) -> [U; N] {
        if const { std::mem::needs_drop::<(T, U)>() } {
            return self.0.map(f);
        }
        let items = ManuallyDrop::new(self.0);
        filled(
            #[inline(always)]
            // SAFETY: each item is read once, and the array is not dropped.
            |position| f(unsafe { std::ptr::read(&items[position]) }),
        )
    }
}

/// `named(f)`, where that is spelled as `array::from_fn`.
#[inline(always)]
pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(
    named: impl FnOnce(F) -> [T; N],
    f: F,
) -> [T; N] {
    #[inline(always)]
    fn are_same<A, B>(_: &A, _: B) -> bool {
        typeid::of::<A>() == typeid::of::<B>()
    }
    let is_of_std = are_same(&named, std::array::from_fn::<T, N, F>);
    if const { !std::mem::needs_drop::<T>() } && is_of_std { filled(f) } else { named(f) }
}

/// A panic leaks the items so far.
#[inline(always)]
fn filled<T, const N: usize>(mut item: impl FnMut(usize) -> T) -> [T; N] {
    let mut items = MaybeUninit::<[T; N]>::uninit();
    // SAFETY: the loop writes every item, and no more.
    unsafe {
        for position in 0..N {
            items.as_mut_ptr().cast::<T>().add(position).write(item(position));
        }
        items.assume_init()
    }
}
