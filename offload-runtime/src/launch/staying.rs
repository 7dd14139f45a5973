//! Small values that stay on a device, where a launch would otherwise pass them among its parameters:
//! reduced cells of resident buffers, and a region's fixed-size arrays that a loop has written.

use super::Launch;
use crate::data::mapper::Mapper;
use crate::data::marshal::field_of;
use crate::data::plan::Run;
use crate::data::residency::Tracked;
use crate::data::shape::{Extent, Form, Shape};
use crate::device::Address;
use crate::error::{Result, or_panic};
use crate::ir::{Path, Reductions};
use crate::schedule::Staying;

/// The variable whose cell a reduction goes into.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct BufferOfCell {
    pub value: *const u8,
    pub shape: fn() -> &'static Shape,
}

/// The cells of a buffer.
///
/// # Safety
/// `host` is a value of this shape: a built-in buffer, or a pointer to one.
unsafe fn cells_of(mut shape: &'static Shape, mut host: *mut u8) -> Option<Run> {
    loop {
        // SAFETY: each step leads from a value to a part of it, or to what it points to.
        let extent = unsafe {
            match shape.form {
                Form::Array(_, len) => Extent::on_host(host, len),
                Form::Pointer { target, open, .. } if target.ty.is_slice() => open(host),
                Form::Pointer { target, open, .. } => {
                    (shape, host) = (target, open(host).data);
                    continue;
                }
                _ => {
                    (shape, host) = field_of(shape, host, 0)?;
                    continue;
                }
            }
        };
        return Some(Run { extent, window: 0..extent.len, row: None });
    }
}

impl Launch<'_> {
    /// If a capture is a cell of a resident buffer: that buffer, and the cell's position in it.
    #[inline]
    pub(super) fn staying_cell(&self, capture: usize) -> Option<(Tracked<'_>, usize)> {
        let (input, captured) = (&self.prepared.inputs[capture], &self.request.captures[capture]);
        // SAFETY: the variable has the holder's shape, and is borrowed with its cell.
        let run = unsafe { cells_of(input.holder?, captured.buffer?.value.cast_mut())? };
        // SAFETY: the run is cells of the capture's shape, and stays borrowed as long as the launch.
        let buffer = unsafe { run.tracked(input.shape) }
            .or_else(|| captured.scope().tracked(input.shape, &run))?;
        let cells = buffer.cells().segments[0];
        if cells.len < run.extent.len {
            // A swap has left a region's section of another variable here.
            or_panic(buffer.give_to_host(self.prepared.kernel.at));
            return None;
        }
        let position = || (self.locate(capture).addr() - cells.data.addr()) / input.shape.host_size;
        (input.shape.ty.size > 0).then(|| (buffer, position()))
    }

    /// Makes such a cell current where the loop runs, and returns its address there.
    #[inline]
    #[track_caller]
    pub(super) fn map_staying_cell<'m>(
        &'m self,
        capture: usize,
        mapper: &mut Mapper<'m>,
    ) -> Result<Option<Address>> {
        let Some((buffer, position)) = self.staying_cell(capture) else { return Ok(None) };
        let (path, own) =
            (Path { capture, steps: Vec::new() }, &self.prepared.kernel.captures[capture]);
        let name = own.name.split('[').next().unwrap_or(&own.name);
        let start = mapper.fixed_array(buffer, &path, name, true)?;
        Ok(Some(start + (position * own.ty.size) as Address))
    }

    #[inline]
    pub(super) fn staying(&self) -> Staying {
        let mut staying = Staying::default();
        for &capture in &self.prepared.may_stay {
            let is_away = || {
                let array = self
                    .scope(capture)
                    .fixed_array(self.prepared.inputs[capture].shape, self.locate(capture));
                array.is_some_and(|array| !array.host_is_current())
                    && !self.prepared.reduced.contains(&capture)
            };
            if self.staying_cell(capture).is_some() || is_away() {
                staying.captures.push(capture);
            }
        }
        let has_all = |all: &Reductions| {
            all.captures.iter().all(|capture| staying.captures.contains(capture))
        };
        staying.is_unreported =
            self.options().nowait && self.prepared.kernel.reductions.as_ref().is_some_and(has_all);
        staying
    }
}
