//! Reading a view on the host, which first fetches what is stale there.

use std::ops::RangeBounds;

use super::View;
use crate::data::cells::{Grid, Position, Span, bounds};
use crate::data::far;
use crate::data::local::Settled;
use crate::data::marshal::{Cells, Segment};
use crate::data::residency::{Need, Residency, Tracked};
use crate::data::shape::{Offload, shape_of};
use crate::device::Device;
use crate::device::watch::blame;
use crate::error::{Result, or_panic};
use crate::ir::Location;

impl<'a, T: Offload, const N: usize> View<'a, T, N> {
    /// The whole of the array that this is a view of, if that knows where it is current.
    pub(super) fn tracked(&self) -> Option<Tracked<'a>> {
        // SAFETY: the run is this view's, whose cells are `T`s and are borrowed for `'a`.
        unsafe { self.run().tracked(shape_of::<T>()) }
    }

    /// A device where the cells are current, if any is.
    pub(crate) fn device(&self) -> Option<Device> {
        self.residency().and_then(Residency::on_device)
    }

    /// Calls `act`, if the array is tracked, and puts its transfers down to the caller's line.
    #[cold]
    #[track_caller]
    pub(super) fn transfer<R>(&self, act: impl FnOnce(Tracked) -> Result<R>) -> Option<R> {
        let _blame = blame(Location::caller());
        Some(or_panic(act(self.tracked()?)))
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn prepare(&self, writes: bool) {
        let ready = if writes { Residency::host_is_exclusive } else { Residency::host_is_current };
        if self.residency().is_some_and(|residency| !ready(residency)) {
            // A copy, so that the view itself can stay in registers.
            { *self }.bring_to_host(writes);
        }
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn bring_to_host(&self, writes: bool) {
        let at = Location::caller();
        self.transfer(|all| if writes { all.give_to_host(at) } else { all.fetch() });
    }

    /// The cells, made ready for a `&mut` to them, or else for a `&`.
    #[inline(always)]
    #[track_caller]
    pub(super) fn ready(&self, is_unique: bool) -> Grid<T, N> {
        let Some(residency) = self.residency() else { return self.grid };
        let told = far::told();
        if told == Settled::Bounds {
            // SAFETY: the launch has proved every index that this thread uses.
            return unsafe { self.grid.with(told) };
        }
        // An `Atomic` can be written through a `&`, for as long as that lasts.
        if T::__INTERIOR && !is_unique {
            residency.expose();
        }
        self.prepare(is_unique || T::__INTERIOR);
        far::restate(told);
        self.grid
    }

    /// The elements in row-major order, brought up to date on the host.
    #[inline(always)]
    #[track_caller]
    pub fn as_slice(&self) -> &'a [T] {
        // SAFETY: the host copy is current, and stays so while it is borrowed.
        unsafe { &*self.ready(false).all() }
    }

    /// Brings the host up to date now.
    #[track_caller]
    pub fn update_host(&self) {
        self.prepare(false);
    }

    /// Brings the current device up to date now. A view of a plain slice has no copy there.
    #[track_caller]
    pub fn update_device(&self) {
        self.transfer(|all| all.send(Device::try_current()?, Need::Read, "an array"));
    }

    /// Copies out a range of the row-major elements, moving only those from a device.
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[track_caller]
    pub fn read(&self, range: impl RangeBounds<usize>) -> Vec<T>
    where
        T: Clone,
    {
        let range = bounds(range).within(self.len());
        let _blame = blame(Location::caller());
        let is_zeros = self.residency().is_some_and(|r| r.is_zeros() && !r.host_is_current());
        let away = self.residency().and_then(Residency::away);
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
                    self.transfer(|all| all.check_before_download_from(memory.device));
                    let start = self.device_bytes().start + range.start * cells.shape.ty.size;
                    or_panic(cells.download(&memory, start));
                }
                None => cells.zero(),
            }
            values.set_len(range.len());
        }
        values
    }

    /// Copies out all the elements. Of a part of an array, only that part moves from a device.
    #[track_caller]
    pub fn to_vec(&self) -> Vec<T>
    where
        T: Clone,
    {
        if !self.is_part() {
            self.update_host();
        }
        self.read(..)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn cell<I: Position<T, N>>(self, index: I) -> &'a I::Output {
        let grid = match self.residency() {
            Some(residency) if !T::__INTERIOR && far::told() == Settled::Residency => {
                // SAFETY: the launch has fetched all that the loop indexes.
                unsafe { residency.assert_current() };
                self.grid
            }
            _ => self.ready(false),
        };
        // SAFETY: the host copy is current, and the position is checked.
        unsafe { &*grid.locate(index) }
    }
}
