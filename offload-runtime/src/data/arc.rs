//! `Offload` for `Arc`, which a loop can only read.

use std::sync::Arc;

use super::shape::{Extent, Known, Offload, PointerKind, Shape};

impl<T: ?Sized> Known for Arc<T> {
    type AsKnown = Self;
}

// SAFETY: the function reads an `Arc<T>`, whose target lives as long as it does, and the kind keeps
// every loop from writing there.
unsafe impl<T: Offload + ?Sized> Offload for Arc<T> {
    const __PLAIN: bool = false;
    const __FAR: bool = true;

    fn __describe() -> Shape {
        Shape::pointer::<Self, T>(PointerKind::Counted, |arc| {
            // SAFETY: a shape's functions are given the address of a live value of its type.
            let target = Arc::as_ptr(unsafe { &*arc.cast::<Self>() });
            // SAFETY: the `Arc` keeps its target alive.
            Extent::on_host(target.cast_mut().cast(), unsafe { T::__count(target) })
        })
    }
}
