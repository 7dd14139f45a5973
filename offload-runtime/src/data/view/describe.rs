//! How loops see a view.

use std::mem::offset_of;

use super::{View, ViewMut};
use crate::data::cells::{Grid, Indexable};
use crate::data::local::{Rooms, Settled};
use crate::data::shape::{Extent, FieldInfo, Known, Offload, PointerKind, Shape};
use crate::ir::Origin;

/// On a device every array type is a struct "Array" of `cells` and `shape`.
pub(crate) fn describe_array<A, T: Offload, const N: usize>(
    kind: PointerKind,
    shape_offset: usize,
    open: unsafe fn(*const u8) -> Extent,
) -> Shape {
    let cells = Box::leak(Box::new(Shape::pointer::<(), [T]>(kind, open)));
    let cells = FieldInfo { name: "cells", offset: 0, shape: cells, read_only: false };
    let fields = vec![cells, FieldInfo::new::<[usize; N]>("shape", shape_offset, false)];
    Shape::of_builtin::<A>("Array", Origin::Library, fields)
}

macro_rules! views {
    ($($view:ident $exclusive:literal),*) => {$(
        impl<T, const N: usize> Known for $view<'_, T, N> {
            type AsKnown = Self;
        }

        // SAFETY: both types are laid out as a `View`, which the function reads.
        unsafe impl<T: Offload, const N: usize> Offload for $view<'_, T, N> {
            const __PLAIN: bool = false;
            #[inline(always)]
            unsafe fn __settle(copy: *mut Self, _: Rooms, settled: Settled) {
                let view = copy.cast::<View<T, N>>();
                // SAFETY: the view is the task's own copy, and `settled` holds for every use of it.
                unsafe { *view = (*view).with(settled) }
            }
            fn __describe() -> Shape {
                let shape_offset = offset_of!(View<T, N>, grid.shape);
                // SAFETY: the caller passes the address of such a view.
                let open = |view: *const u8| unsafe { &*view.cast::<View<T, N>>() }.run().extent;
                describe_array::<Self, T, N>(PointerKind::Viewed($exclusive), shape_offset, open)
            }
        }

        impl<T, const N: usize> Indexable<N> for $view<'_, T, N> {
            type Cell = T;

            #[inline(always)]
            unsafe fn grid(this: *const Self) -> Grid<T, N> {
                // SAFETY: `this` points to a live view, and a `ViewMut` is a `View`, transparently.
                unsafe { (*this.cast::<View<T, N>>()).grid }
            }

            #[inline(always)]
            unsafe fn is_current(this: *const Self) -> bool {
                // SAFETY: `this` points to a live view, and a `ViewMut` is a `View`, transparently.
                let view = unsafe { &*this.cast::<View<T, N>>() };
                view.whole.is_none_or(|whole| whole.residency.host_is_current())
            }
        }
    )*};
}

views!(View false, ViewMut true);
