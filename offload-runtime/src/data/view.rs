//! Borrowed arrays that leave their data where it is.

use std::marker::PhantomData;
use std::mem::offset_of;
use std::ops::{Index, IndexMut};

use super::cells::{Grid, Indexable, Position, Span};
use super::marshal::{Cells, Segment};
use super::plan::Run;
use super::residency::Residency;
use super::shape::*;
use crate::device::{Allocation, Device};
use crate::error::{Result, or_panic};
use crate::ir::{Location, Origin};

/// A shared borrow of an [`Array`](crate::Array), a data region's variable, a `Vec` or a slice.
///
/// A slice parameter is copied at every call; a view of data that is on the device is not.
pub struct View<'a, T, const N: usize = 1> {
    grid: Grid<T, N>,
    residency: Option<&'a Residency>,
    borrow: PhantomData<&'a [T]>,
}

/// An exclusive borrow of an [`Array`](crate::Array), a data region's variable, a `Vec` or a slice.
#[repr(transparent)]
pub struct ViewMut<'a, T, const N: usize = 1>(View<'a, T, N>, PhantomData<&'a mut [T]>);

impl<T, const N: usize> Clone for View<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Copy for View<'_, T, N> {}

impl<'a, T, const N: usize> View<'a, T, N> {
    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.grid.len()
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.grid.is_empty()
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> [usize; N] {
        self.grid.shape
    }

    /// Another view of the same data.
    pub fn view(&self) -> View<'a, T, N> {
        *self
    }
}

impl<'a, T: Offload, const N: usize> View<'a, T, N> {
    /// # Safety
    /// The grid's cells are borrowed for `'a`, and are valid whenever the residency says so.
    #[inline]
    pub(super) unsafe fn new(grid: Grid<T, N>, residency: Option<&'a Residency>) -> Self {
        const {
            assert!(
                T::PLAIN,
                "an Array or a View holds plain data: no Vec, reference or skipped field"
            )
        };
        View { grid, residency, borrow: PhantomData }
    }

    pub(super) fn tracked_by(self, residency: &'a Residency) -> Self {
        View { residency: self.residency.or(Some(residency)), ..self }
    }

    pub(super) fn run(&self) -> Run {
        let residency = self.residency.map_or(std::ptr::null(), std::ptr::from_ref);
        let extent = Extent { data: self.grid.data.cast(), len: self.len(), residency };
        Run { extent, window: 0..self.len(), row: None }
    }

    /// Calls `act` with the residency and the cells that it tracks, if there is one.
    #[cold]
    #[track_caller]
    fn tracked<R>(&self, act: impl FnOnce(&Residency, Cells) -> Result<R>) -> Option<R> {
        let segments = &[Segment { data: self.grid.data.cast(), len: self.len() }];
        Some(or_panic(act(self.residency?, Cells { shape: shape_of::<T>(), segments })))
    }

    #[inline]
    #[track_caller]
    fn prepare(&self, writes: bool) {
        let ready = if writes { Residency::host_is_exclusive } else { Residency::host_is_current };
        if self.residency.is_some_and(|residency| !ready(residency)) {
            let at = Location::caller();
            self.tracked(|residency, cells| {
                // SAFETY: these are the cells that it tracks.
                unsafe { residency.fetch(cells)? };
                if writes {
                    residency.wrote(None, at);
                }
                Ok(())
            });
        }
    }

    /// The elements in row-major order, brought up to date on the host.
    #[inline]
    #[track_caller]
    pub fn as_slice(&self) -> &'a [T] {
        // An `Atomic` can be written through the result.
        self.prepare(T::INTERIOR);
        // SAFETY: the host copy is current, and stays so while it is borrowed.
        unsafe { &*self.grid.all() }
    }

    /// Iterates over [`as_slice`](Self::as_slice).
    #[track_caller]
    pub fn iter(&self) -> std::slice::Iter<'a, T> {
        self.as_slice().iter()
    }

    /// Brings the host up to date now.
    #[track_caller]
    pub fn update_host(&self) {
        self.prepare(false);
    }

    /// Brings the current device up to date now. A view of a plain slice has no copy there.
    #[track_caller]
    pub fn update_device(&self) {
        // SAFETY: these are the cells that it tracks.
        self.tracked(|residency, cells| unsafe {
            residency.send(cells, Device::try_current()?, false, "an array")
        });
    }

    /// Copies out a range of the row-major elements, moving only those from a device.
    #[track_caller]
    pub fn read(&self, range: impl Span) -> Vec<T>
    where
        T: Clone,
    {
        let range = range.within(self.len());
        let is_zeros = self.residency.is_some_and(|r| r.is_zeros() && !r.host_is_current());
        let away = self.residency.and_then(Residency::away);
        if away.is_none() && !is_zeros {
            self.update_host();
            // SAFETY: the host copy is current.
            return unsafe { &*self.grid.all() }[range].to_vec();
        }
        let mut values = Vec::<T>::with_capacity(range.len());
        let segments = &[Segment { data: values.as_mut_ptr().cast(), len: range.len() }];
        let cells = Cells { shape: shape_of::<T>(), segments };
        // SAFETY: the vector has room, and plain data is whole once it is decoded.
        unsafe {
            match away {
                Some(memory) => {
                    or_panic(memory.device.settle());
                    or_panic(cells.download(&memory, range.start * cells.shape.ty.size));
                }
                None => cells.zero(),
            }
            values.set_len(range.len());
        }
        values
    }

    /// Copies out all the elements.
    #[track_caller]
    pub fn to_vec(&self) -> Vec<T>
    where
        T: Clone,
    {
        self.update_host();
        self.read(..)
    }
}

impl<'a, T: Offload, const N: usize> ViewMut<'a, T, N> {
    /// # Safety
    /// The view's cells are borrowed exclusively.
    #[inline]
    pub(super) unsafe fn new(view: View<'a, T, N>) -> Self {
        ViewMut(view, PhantomData)
    }

    pub(super) fn map(self, retrack: impl FnOnce(View<'a, T, N>) -> View<'a, T, N>) -> Self {
        ViewMut(retrack(self.0), PhantomData)
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> [usize; N] {
        self.0.shape()
    }

    /// A shared view of the same data.
    #[inline]
    pub fn view(&self) -> View<'_, T, N> {
        self.0
    }

    /// Lends the view for a shorter time.
    #[inline]
    pub fn view_mut(&mut self) -> ViewMut<'_, T, N> {
        ViewMut(self.0, PhantomData)
    }

    #[inline]
    #[track_caller]
    pub(super) fn into_mut_slice(self) -> &'a mut [T] {
        self.0.prepare(true);
        // SAFETY: the host copy is current, and borrowed exclusively.
        unsafe { &mut *self.0.grid.all() }
    }

    #[inline]
    #[track_caller]
    pub(super) fn into_cell<I: Position<T, N>>(self, index: I) -> &'a mut I::Output {
        self.0.prepare(true);
        // SAFETY: as above, and the position is checked.
        unsafe { &mut *self.0.grid.locate(index) }
    }

    #[track_caller]
    pub(super) fn write_at(self, start: usize, values: &[T])
    where
        T: Copy,
    {
        let range = (start..start.saturating_add(values.len())).within(self.len());
        let values = Segment { data: values.as_ptr().cast_mut().cast(), len: values.len() };
        // SAFETY: the cells are borrowed exclusively, and the range is checked.
        unsafe {
            if self.0.tracked(|residency, cells| residency.patch(cells, start, values)).is_none() {
                self.0
                    .grid
                    .data
                    .add(range.start)
                    .copy_from_nonoverlapping(values.data.cast(), range.len());
            }
        }
    }

    /// Replaces every element, on a device by `there` or else on the host by `here`.
    #[track_caller]
    fn overwrite(
        self,
        device: Option<Device>,
        there: impl FnOnce(&Allocation) -> Result<()>,
        here: impl FnOnce(*mut T),
    ) {
        let (at, data) = (Location::caller(), self.0.grid.data);
        let Some(residency) = self.0.residency else { return here(data) };
        match device.filter(|device| !device.is_cpu()) {
            Some(device) => drop(self.0.tracked(|residency, cells| {
                // SAFETY: these are the cells that it tracks.
                unsafe { residency.send(cells, device, true, "an array")? };
                there(&residency.memory_on(device).expect("just sent"))
            })),
            None => here(data),
        }
        residency.wrote(device, at);
    }

    #[track_caller]
    pub(super) fn fill_with(self, value: T)
    where
        T: Copy,
    {
        let (len, device) = (self.len(), self.0.residency.and_then(Residency::on_device));
        let there = |memory: &Allocation| {
            let first = [Segment { data: (&raw const value).cast_mut().cast(), len: len.min(1) }];
            let first = Cells { shape: shape_of::<T>(), segments: &first };
            // SAFETY: `value` is one element.
            unsafe { first.upload(memory, 0)? };
            let mut filled = first.device_bytes();
            while filled < memory.bytes {
                memory.copy_from(filled, memory, filled.min(memory.bytes - filled))?;
                filled *= 2;
            }
            Ok(())
        };
        self.overwrite(device, there, |data| {
            // SAFETY: the host memory holds `len` elements, and is borrowed exclusively.
            (0..len).for_each(|i| unsafe { data.add(i).write(value) })
        });
    }

    #[track_caller]
    pub(super) fn assign(self, source: View<'_, T, N>) {
        assert_eq!(self.shape(), source.shape(), "`copy_from` needs the same shape on both sides");
        let device =
            source.residency.and_then(Residency::on_device).filter(|_| self.0.residency.is_some());
        let memory = device.zip(source.residency).and_then(|(device, from)| from.memory_on(device));
        if memory.is_none() {
            source.update_host();
        }
        let there =
            |to: &Allocation| to.copy_from(0, memory.as_ref().expect("it is there"), to.bytes);
        // SAFETY: plain data of one shape, in two borrows of which one is exclusive. `Atomic`s are
        // kept out by the callers' bounds.
        self.overwrite(device, there, |data| unsafe {
            data.copy_from_nonoverlapping(source.grid.data, source.len())
        });
    }
}

/// The host methods that `Array` and `ViewMut` share, by way of their views.
macro_rules! host_methods {
    () => {
        /// The elements in row-major order, brought up to date on the host. Use it in host loops.
        #[inline]
        #[track_caller]
        pub fn as_slice(&self) -> &[T] {
            self.view().as_slice()
        }

        /// As [`as_slice`](Self::as_slice); every device's copy becomes stale.
        #[inline]
        #[track_caller]
        pub fn as_mut_slice(&mut self) -> &mut [T] {
            self.view_mut().into_mut_slice()
        }

        /// Iterates over [`as_slice`](Self::as_slice).
        #[track_caller]
        pub fn iter(&self) -> std::slice::Iter<'_, T> {
            self.as_slice().iter()
        }

        /// Iterates over [`as_mut_slice`](Self::as_mut_slice).
        #[track_caller]
        pub fn iter_mut(&mut self) -> std::slice::IterMut<'_, T> {
            self.as_mut_slice().iter_mut()
        }

        /// Splits [`as_slice`](Self::as_slice) as [`slice::chunks`] does.
        #[track_caller]
        pub fn chunks(&self, size: usize) -> std::slice::Chunks<'_, T> {
            self.as_slice().chunks(size)
        }

        /// Splits [`as_mut_slice`](Self::as_mut_slice) as [`slice::chunks_mut`] does.
        #[track_caller]
        pub fn chunks_mut(&mut self, size: usize) -> std::slice::ChunksMut<'_, T> {
            self.as_mut_slice().chunks_mut(size)
        }

        /// Brings the host up to date now.
        #[track_caller]
        pub fn update_host(&self) {
            self.view().update_host();
        }

        /// Brings the current device up to date now.
        #[track_caller]
        pub fn update_device(&self) {
            self.view().update_device();
        }

        /// Copies out a range of the row-major elements, moving only those from a device.
        #[track_caller]
        pub fn read(&self, range: impl Span) -> Vec<T>
        where
            T: Clone,
        {
            self.view().read(range)
        }

        /// Copies out all the elements.
        #[track_caller]
        pub fn to_vec(&self) -> Vec<T>
        where
            T: Clone,
        {
            self.view().to_vec()
        }

        /// Overwrites the row-major elements from `start` on, moving only those to a device.
        #[track_caller]
        pub fn write(&mut self, start: usize, values: &[T])
        where
            T: Copy,
        {
            self.view_mut().write_at(start, values);
        }

        /// Sets every element, where the data is.
        #[track_caller]
        pub fn fill(&mut self, value: T)
        where
            T: Copy,
        {
            self.view_mut().fill_with(value);
        }

        /// Copies an array or view of the same shape, where its data is.
        #[track_caller]
        pub fn copy_from<'s>(&mut self, source: impl Into<View<'s, T, N>>)
        where
            T: Copy + 's,
        {
            self.view_mut().assign(source.into());
        }
    };
}

pub(super) use host_methods;

impl<T: Offload, const N: usize> ViewMut<'_, T, N> {
    host_methods!();
}

impl<T: Offload, const N: usize, I: Position<T, N>> Index<I> for View<'_, T, N> {
    type Output = I::Output;

    #[inline]
    #[track_caller]
    fn index(&self, index: I) -> &I::Output {
        self.cell(index)
    }
}

impl<'a, T: Offload, const N: usize> View<'a, T, N> {
    #[inline]
    #[track_caller]
    pub(super) fn cell<I: Position<T, N>>(self, index: I) -> &'a I::Output {
        self.prepare(T::INTERIOR);
        // SAFETY: the host copy is current, and the position is checked.
        unsafe { &*self.grid.locate(index) }
    }
}

impl<T: Offload, const N: usize, I: Position<T, N>> Index<I> for ViewMut<'_, T, N> {
    type Output = I::Output;

    #[inline]
    #[track_caller]
    fn index(&self, index: I) -> &I::Output {
        self.0.cell(index)
    }
}

impl<T: Offload, const N: usize, I: Position<T, N>> IndexMut<I> for ViewMut<'_, T, N> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        self.view_mut().into_cell(index)
    }
}

/// Gives slices, and so `Vec`s and arrays, a `view` method.
pub trait AsView<T> {
    /// A view of the elements. Inside a data region it refers to the region's copy.
    fn view(&self) -> View<'_, T>;
}

/// Gives slices, and so `Vec`s and arrays, a `view_mut` method.
pub trait AsViewMut<T> {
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

/// On a device all three array types are a struct "Array" of `cells` and `shape`.
pub(super) fn describe_array<A, T: Offload, const N: usize>(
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
            type Same = Self;
        }

        // SAFETY: both types are laid out as a `View`, which the function reads.
        unsafe impl<T: Offload, const N: usize> Offload for $view<'_, T, N> {
            const PLAIN: bool = false;
            fn describe() -> Shape {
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
                // SAFETY: as the caller promises.
                unsafe { (*this.cast::<View<T, N>>()).grid }
            }
        }

        impl<T: Offload + std::fmt::Debug, const N: usize> std::fmt::Debug for $view<'_, T, N> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.as_slice().fmt(f)
            }
        }
    )*};
}

views!(View false, ViewMut true);
