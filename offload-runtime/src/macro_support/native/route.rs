//! The way from a written buffer to one place in it, such as `rows[k][i].x`.
//!
//! The proof is about that place alone, so no reference to anything around it may be formed: other
//! iterations may be using `rows[k][j]` or `rows[k][i].y`. A route is therefore a raw pointer. Only a
//! user's `Index` needs a reference, which the proof has seen borrowed. That step waits until rustc
//! has chosen between the guard's `index` and `index_mut`, and then takes the same kind.

use std::mem::needs_drop;
use std::ops::{Index, IndexMut};

use super::SharedByAllIterations;
use crate::data::cells::{Indexable, Position};
use crate::data::far;
use crate::data::local::Settled;
use crate::data::shape::Offload;

pub trait Route: Sized {
    type Target: ?Sized;
    type Then<U: ?Sized, F>;

    /// Goes on to a part of the target.
    fn then<U: ?Sized, F: Fn(*mut Self::Target) -> *mut U>(self, part: F) -> Self::Then<U, F>;

    /// # Safety
    /// No other iteration writes the target, nor any user's container on the way to it.
    unsafe fn follow(self) -> *mut Self::Target;
}

pub trait RouteMut: Route {
    /// # Safety
    /// As for `follow`, and none reads them either.
    unsafe fn follow_mut(self) -> *mut Self::Target;
}

impl<T: ?Sized> Route for *mut T {
    type Target = T;
    type Then<U: ?Sized, F> = *mut U;

    #[inline(always)]
    fn then<U: ?Sized, F: Fn(*mut T) -> *mut U>(self, part: F) -> *mut U {
        part(self)
    }

    #[inline(always)]
    unsafe fn follow(self) -> *mut T {
        self
    }
}

impl<T: ?Sized> RouteMut for *mut T {
    #[inline(always)]
    unsafe fn follow_mut(self) -> *mut T {
        self
    }
}

macro_rules! waits {
    () => {
        type Then<V: ?Sized, G> = Part<Self, G>;

        #[inline(always)]
        fn then<V: ?Sized, G: Fn(*mut Self::Target) -> *mut V>(self, part: G) -> Part<Self, G> {
            Part(self, part)
        }
    };
}

/// A user's container that all iterations share.
impl<T> Route for &T {
    type Target = T;
    waits!();

    #[inline(always)]
    unsafe fn follow(self) -> *mut T {
        std::ptr::from_ref(self).cast_mut()
    }
}

impl<T, As: Offload> SharedByAllIterations<T, As> {
    /// As a grid's `locate`.
    #[inline(always)]
    pub fn locate<I>(&self, index: I) -> Entry<&T, I> {
        Entry(self, index)
    }
}

/// An entry of a user's container.
#[derive(Clone)]
pub struct Entry<R, I>(R, I);

impl<R: Route<Target: Index<I>>, I> Route for Entry<R, I> {
    type Target = <R::Target as Index<I>>::Output;
    waits!();

    #[inline(always)]
    unsafe fn follow(self) -> *mut Self::Target {
        // SAFETY: the container is on the way to the target, so no other iteration writes it.
        std::ptr::from_ref(unsafe { &*self.0.follow() }.index(self.1)).cast_mut()
    }
}

impl<R: RouteMut<Target: IndexMut<I>>, I> RouteMut for Entry<R, I> {
    #[inline(always)]
    unsafe fn follow_mut(self) -> *mut Self::Target {
        // SAFETY: the container is on the way to the target, so no other iteration touches it.
        unsafe { &mut *self.0.follow_mut() }.index_mut(self.1)
    }
}

/// A field of an [`Entry`].
#[derive(Clone)]
pub struct Part<R, F>(R, F);

impl<R: Route, U: ?Sized, F: Fn(*mut R::Target) -> *mut U> Route for Part<R, F> {
    type Target = U;
    waits!();

    #[inline(always)]
    unsafe fn follow(self) -> *mut U {
        // SAFETY: the containers on the way to the entry are on the way to its field: none is written.
        self.1(unsafe { self.0.follow() })
    }
}

impl<R: RouteMut, U: ?Sized, F: Fn(*mut R::Target) -> *mut U> RouteMut for Part<R, F> {
    #[inline(always)]
    unsafe fn follow_mut(self) -> *mut U {
        // SAFETY: the containers on the way to the entry are on the way to its field: none is touched.
        self.1(unsafe { self.0.follow_mut() })
    }
}

/// A route that is about to be indexed. Method lookup tries [`IntoBuffer`], then [`IntoOther`].
pub struct Container<R>(pub R);

pub trait IntoBuffer<T, const N: usize> {
    #[track_caller]
    fn enter<I: Position<T, N>>(&self, index: I) -> *mut I::Output;
}

impl<B: Indexable<N> + ?Sized, const N: usize> IntoBuffer<B::Cell, N> for Container<*mut B> {
    #[inline(always)]
    fn enter<I: Position<B::Cell, N>>(&self, index: I) -> *mut I::Output {
        // Only the cell of a far buffer owns another, and elsewhere the question would not fold away.
        let settled = if const { needs_drop::<B>() } { far::told() } else { Settled::Nothing };
        // SAFETY: the macro passes a checked position, no loop changes a buffer's extent, and the
        // thread is told of the bounds only if all are proved.
        unsafe { B::grid(self.0).with(settled) }.locate(index)
    }
}

pub trait IntoOther<R> {
    fn enter<I>(&self, index: I) -> Entry<R, I>;
}

impl<R: Clone> IntoOther<R> for &Container<R> {
    #[inline(always)]
    fn enter<I>(&self, index: I) -> Entry<R, I> {
        Entry(self.0.clone(), index)
    }
}

/// Stands for a written buffer in borrow checking, so that one iteration cannot alias its own cells.
pub struct Guard<P> {
    /// A guard for each field of a cell.
    pub parts: P,
}

/// A place that the proof has given to this iteration.
pub struct Cell<R>(pub R);

impl<P, R: Route> Index<Cell<R>> for Guard<P> {
    type Output = R::Target;

    #[inline(always)]
    fn index(&self, cell: Cell<R>) -> &R::Target {
        // SAFETY: the macro passes a checked position, which no other iteration writes.
        unsafe { &*cell.0.follow() }
    }
}

impl<P, R: RouteMut> IndexMut<Cell<R>> for Guard<P> {
    #[inline(always)]
    fn index_mut(&mut self, cell: Cell<R>) -> &mut R::Target {
        // SAFETY: the macro passes a checked position, which no other iteration touches.
        unsafe { &mut *cell.0.follow_mut() }
    }
}
