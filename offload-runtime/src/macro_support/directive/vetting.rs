//! Has rustc report once a variable whose type does not suit a loop.
//!
//! Each wrapper gives its pointer back, as a tuple's field, if the type suits. Otherwise method lookup goes on to a second
//! `vetted`, whose bound fails and whose result is of an unknown type. After an error, rustc says
//! nothing about a field of such a type, so the uses of the pointer add none.

use std::marker::PhantomData;
use std::ops::Deref;

use super::Lent;
use crate::__rt::dead;
use crate::__rt::partials::{Numbers, Reduce};
use crate::data::shape::Offload;

macro_rules! vetting {
    ($($wrapper:ident $unfit:ident: $bound:path, $pointer:ty;)*) => {$(
        pub struct $wrapper<T: ?Sized>(pub $pointer);

        pub struct $unfit<T: ?Sized>(PhantomData<T>);

        impl<T: $bound + ?Sized> $wrapper<T> {
            #[inline(always)]
            pub fn vetted(self) -> ($pointer,) {
                (self.0,)
            }
        }

        impl<T: ?Sized> Deref for $wrapper<T> {
            type Target = $unfit<T>;

            fn deref(&self) -> &$unfit<T> {
                dead()
            }
        }

        impl<T: ?Sized> $unfit<T> {
            pub fn vetted<Unknown>(&self) -> Unknown
            where
                T: $bound,
            {
                dead()
            }
        }
    )*};
}

vetting! {
    Capture UnfitCapture: Offload, *const T;
    Scratch UnfitScratch: Offload, Lent<T>;
    Total UnfitTotal: Numbers, Lent<T>;
    Merged UnfitMerged: Reduce, Lent<T>;
}

/// A capture, as the shadow has it.
pub fn value_at<T>(_: *const T) -> T {
    dead()
}
