//! Writing a view from the host: there, or on the device that has the data.

use super::{View, ViewMut};
use crate::data::cells::{Position, Span};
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

    #[inline]
    #[track_caller]
    pub(crate) fn into_cell<I: Position<T, N>>(self, index: I) -> &'a mut I::Output {
        self.0.prepare(true);
        // SAFETY: as above, and the position is checked.
        unsafe { &mut *self.0.grid.locate(index) }
    }

    #[track_caller]
    pub(crate) fn write_at(self, start: usize, values: &[T])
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
                let (memory, _) =
                    unsafe { residency.send(cells, device, Need::Overwrite, "an array")? };
                there(&memory.expect("only the CPU has none"))
            })),
            None => here(data),
        }
        residency.wrote(device, at);
    }

    #[track_caller]
    pub(crate) fn fill_with(self, value: T)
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
    pub(crate) fn assign(self, source: View<'_, T, N>) {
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
