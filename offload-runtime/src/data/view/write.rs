//! Writing a view from the host: there, or on the device that has the data.

use std::ops::Range;

use super::{View, ViewMut};
use crate::data::cells::{Position, Span};
use crate::data::local::Settled;
use crate::data::marshal::{Cells, Segment};
use crate::data::residency::{Need, Residency};
use crate::data::shape::{Offload, shape_of};
use crate::device::{Allocation, Device};
use crate::error::Result;
use crate::ir::Location;

impl<'a, T: Offload, const N: usize> ViewMut<'a, T, N> {
    #[inline]
    #[track_caller]
    pub(crate) fn into_mut_slice(self) -> &'a mut [T] {
        self.0.prepare(true);
        // SAFETY: the host copy is current, and borrowed exclusively.
        unsafe { &mut *self.0.grid.all() }
    }

    /// Brings the cells to the host once, so that no access has to ask.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn into_host_view(self) -> Self {
        self.0.prepare(true);
        self.map(|view| View { whole: None, ..view })
    }

    /// # Safety
    /// What is settled holds for every use of the view.
    #[inline(always)]
    pub(crate) unsafe fn mark(&mut self, settled: Settled) {
        // SAFETY: as the caller promises.
        self.0 = unsafe { self.0.with(settled) };
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn into_cell<I: Position<T, N>>(self, index: I) -> &'a mut I::Output {
        // SAFETY: the host copy is current and borrowed exclusively, and the position is checked.
        unsafe { &mut *self.0.ready(true).locate(index) }
    }

    #[track_caller]
    pub(crate) fn write_at(self, start: usize, values: &[T])
    where
        T: Copy,
    {
        let range = (start..start.saturating_add(values.len())).within(self.len());
        let (before, from) = (self.0.whole.map_or(0, |whole| whole.before), values.as_ptr());
        let values = Segment { data: from.cast_mut().cast(), len: values.len() };
        // SAFETY: an array is one segment, the range lies in this view, and that is exclusive.
        if self.0.transfer(|all| unsafe { all.patch(before + start, values) }).is_none() {
            // SAFETY: the range lies in this view, which is exclusive and so apart from the values.
            unsafe {
                self.0.grid.data.add(range.start).copy_from_nonoverlapping(from, range.len())
            };
        }
    }

    /// Replaces every element: on a device by `there`, which gets the memory and the view's bytes in
    /// it, or else on the host by `here`. `there` returns whether it has copied data that a `nowait`
    /// loop's fault may have spoilt.
    #[track_caller]
    fn overwrite(
        self,
        device: Option<Device>,
        there: impl FnOnce(&Allocation, Range<usize>) -> Result<bool>,
        here: impl FnOnce(*mut T),
    ) {
        let (at, view) = (Location::caller(), self.0);
        let Some(residency) = view.residency() else { return here(view.grid.data) };
        let Some(gpu) = device.filter(|device| !device.is_cpu()) else {
            // The rest of the array has to be where the part is.
            if view.is_part() {
                view.update_host();
            }
            here(view.grid.data);
            return residency.wrote(device, at);
        };
        let need = if view.is_part() { Need::Change } else { Need::Overwrite };
        let is_unchecked = view.transfer(|all| {
            let memory = all.send(gpu, need, "an array")?.memory.expect("only the CPU has none");
            there(&memory, view.device_bytes())
        });
        match is_unchecked {
            Some(true) => residency.wrote_unchecked(gpu, at),
            _ => residency.wrote(device, at),
        }
    }

    #[track_caller]
    pub(crate) fn fill_with(self, value: T)
    where
        T: Copy,
    {
        let (len, device) = (self.len(), self.0.residency().and_then(Residency::on_device));
        let there = |memory: &Allocation, bytes: Range<usize>| {
            let first = [Segment { data: (&raw const value).cast_mut().cast(), len: len.min(1) }];
            let first = Cells { shape: shape_of::<T>(), segments: &first };
            // SAFETY: `value` is one element.
            unsafe { first.upload(memory, bytes.start)? };
            let mut filled = first.device_bytes();
            while filled < bytes.len() {
                let copied = bytes.start..bytes.start + filled.min(bytes.len() - filled);
                memory.copy_from(bytes.start + filled, memory, copied)?;
                filled *= 2;
            }
            Ok(false)
        };
        self.overwrite(device, there, |data| {
            // SAFETY: the host memory holds `len` elements, and is borrowed exclusively.
            (0..len).for_each(|i| unsafe { data.add(i).write(value) })
        });
    }

    #[track_caller]
    pub(crate) fn assign(self, source: View<'_, T, N>) {
        assert_eq!(self.shape(), source.shape(), "`copy_from` needs the same shape on both sides");
        let device = self.0.residency().and(source.residency()).and_then(Residency::on_device);
        if device.is_none_or(|device| device.is_cpu()) {
            source.update_host();
        }
        let there = |to: &Allocation, bytes: Range<usize>| {
            let all = source.tracked().expect("it is on a device");
            let from = all.send(to.device, Need::Read, "an array")?.memory;
            to.copy_from(
                bytes.start,
                &from.expect("only the CPU has none"),
                source.device_bytes(),
            )?;
            Ok(all.is_unchecked())
        };
        // SAFETY: plain data of one shape, in two borrows of which one is exclusive. `Atomic`s are
        // kept out by the callers' bounds.
        self.overwrite(device, there, |data| unsafe {
            data.copy_from_nonoverlapping(source.grid.data, source.len())
        });
    }
}
