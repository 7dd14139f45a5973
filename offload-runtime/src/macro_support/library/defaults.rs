//! The methods that need a type's `Default`, which only a typed body can ask the host for.

use crate::{Offload, foreign};

foreign! {
    // SAFETY: each body is what `std` documents.
    unsafe impl<T: Offload + Default> Option<T> {
        fn unwrap_or_default(self) -> T { self.unwrap_or(T::default()) }
    }

    unsafe impl<T: Offload + Default, E> Result<T, E> {
        fn unwrap_or_default(self) -> T { self.unwrap_or(T::default()) }
    }
}
