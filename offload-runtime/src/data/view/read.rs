//! Reading a view on the host, which first fetches what is stale there.

use std::ops::RangeBounds;

use super::View;
use crate::data::cells::{Position, Span, bounds};
use crate::data::marshal::{Cells, Segment};
use crate::data::residency::{Need, Residency};
use crate::data::shape::{Offload, shape_of};
use crate::device::Device;
use crate::device::watch::blame;
use crate::error::{Result, or_panic};
use crate::ir::Location;

impl<'a, T: Offload, const N: usize> View<'a, T, N> {
    /// Calls `act` with the residency and the cells that it tracks, if there is one.
    #[cold]
    #[track_caller]
    pub(super) fn tracked<R>(&self, act: impl FnOnce(&Residency, Cells) -> Result<R>) -> Option<R> {
        let _blame = blame(Location::caller());
        let segments = &[Segment { data: self.grid.data.cast(), len: self.len() }];
        Some(or_panic(act(self.residency?, Cells { shape: shape_of::<T>(), segments })))
    }

    #[inline]
    #[track_caller]
    pub(super) fn prepare(&self, writes: bool) {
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

    /// An `Atomic` can be written through a `&`, for as long as that lasts.
    #[inline]
    #[track_caller]
    fn prepare_to_share(&self) {
        if T::__INTERIOR {
            self.residency.inspect(|residency| residency.expose());
        }
        self.prepare(T::__INTERIOR);
    }

    /// The elements in row-major order, brought up to date on the host.
    #[inline]
    #[track_caller]
    pub fn as_slice(&self) -> &'a [T] {
        self.prepare_to_share();
        // SAFETY: the host copy is current, and stays so while it is borrowed.
        unsafe { &*self.grid.all() }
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
            residency.send(cells, Device::try_current()?, Need::Read, "an array")
        });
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
                    self.tracked(|residency, _| residency.settle(memory.device));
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

    #[inline]
    #[track_caller]
    pub(crate) fn cell<I: Position<T, N>>(self, index: I) -> &'a I::Output {
        self.prepare_to_share();
        // SAFETY: the host copy is current, and the position is checked.
        unsafe { &*self.grid.locate(index) }
    }
}
