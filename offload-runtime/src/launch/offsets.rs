//! Checks the offsets that a verdict rests on, where they live, before the loop writes anything.

use std::ops::Range;
use std::sync::Arc;

use super::cpu;
use super::host_values::{Reader, Spot};
use super::verdicts::CachedVerdict;
use super::{Captured, Prepared, Request, refuse};
use crate::analysis::{Key, Offsets};
use crate::data::marshal::Segment;
use crate::data::plan::Run;
use crate::data::residency::{Need, Rise, Tracked};
use crate::data::shape::{Form, Shape};
use crate::device::{Allocation, Device};
use crate::error::Result;
use crate::ir::*;

/// The check on a device is itself a loop, so it is written above this layer.
pub(crate) trait CheckOnDevice {
    /// The number of the first integer that is below the one before it, or outside its limits.
    fn first_fault(memory: &Allocation, rise: Rise) -> Result<Option<usize>>;
}

/// An integer that fails the check.
struct Fault {
    index: usize,
    /// The bits of the one before it, unless it is the first, and then its own.
    bits: (Option<u64>, u64),
}

/// The host memory of an array.
struct Elements {
    data: *mut u8,
    len: usize,
    ty: Ty,
    /// `None` for a table, which has the layout of a device.
    shape: Option<&'static Shape>,
}

impl Request<'_> {
    /// A verdict whose offsets have passed their check. `reader` is as for [`Prepared::verdict`].
    #[inline(never)]
    #[track_caller]
    pub(super) fn with_checked_offsets<'a>(
        &self,
        prepared: &Prepared,
        known: Arc<CachedVerdict>,
        reader: &dyn Fn(bool) -> Reader<'a>,
        device: Device,
    ) -> Result<Arc<CachedVerdict>> {
        let check = |cached: &CachedVerdict| {
            self.first_refusal(&prepared.kernel, &cached.verdict.offsets, &reader(true), device)
        };
        if check(&known)?.is_none() {
            return Ok(known);
        }
        // One that was made for other launches too, or with less in sight, may ask for too much.
        let own = prepared.judge(self.counts, reader(true), None);
        let own = own.unwrap_or_else(|refusal| refuse(self.directive, &refusal));
        match check(&own)? {
            None => Ok(own),
            Some(refusal) => refuse(self.directive, &refusal),
        }
    }

    fn first_refusal(
        &self,
        kernel: &Kernel,
        all: &[Offsets],
        reader: &Reader,
        device: Device,
    ) -> Result<Option<Refusal>> {
        for offsets in all {
            let column = &offsets.column;
            let fault = match column.root {
                Root::Table(table) => in_table(&kernel.tables[table], offsets),
                Root::Capture(capture) => {
                    let (captured, spot) =
                        (&self.captures[capture], reader.find(capture, &column.array));
                    // SAFETY: the reader has found the spot in this capture, which is borrowed.
                    let check = |spot| unsafe { in_capture(captured, spot, offsets, device) };
                    match spot.and_then(check) {
                        Some(fault) => fault?,
                        None => return Ok(Some(out_of_reach(kernel, offsets))),
                    }
                }
                _ => unreachable!("a column is in a capture or a table"),
            };
            if let Some(fault) = fault {
                return Ok(Some(fault.refusal(kernel, offsets)));
            }
        }
        Ok(None)
    }
}

/// Where some keys lead within a value in device layout.
fn device_offset(mut ty: Ty, keys: &[Key]) -> (usize, Ty) {
    let mut offset = 0;
    for key in keys {
        (offset, ty) = match (*key, ty.record()) {
            (Key::Field(field), Some(record)) => {
                (offset + record.fields[field].offset, record.fields[field].ty)
            }
            (Key::Index(index), _) => {
                let element = Step::Element.apply(ty);
                (offset + index * element.size, element)
            }
            _ => unreachable!("no pointer is on the way"),
        };
    }
    (offset, ty)
}

/// The same on the host. `None` if the keys lead to no number.
fn host_offset(mut shape: &Shape, keys: &[Key]) -> Option<usize> {
    let mut offset = 0;
    for key in keys {
        (offset, shape) = match (*key, &shape.form) {
            (Key::Field(field), Form::Fields(fields)) => {
                (offset + fields[field].0, fields[field].1)
            }
            (Key::Index(index), &Form::Array(element, len)) if index < len => {
                (offset + index * element.host_size, element)
            }
            _ => return None,
        };
    }
    matches!(shape.form, Form::Scalar).then_some(offset)
}

impl Elements {
    fn checked(&self, offsets: &Offsets) -> Range<usize> {
        let end = offsets.elements.1.saturating_add(1).min(self.len);
        offsets.elements.0.min(end)..end
    }

    /// The integers to check, if the array starts after `skipped` elements of a device's memory.
    fn on_device(&self, offsets: &Offsets, skipped: usize) -> Rise {
        let within = device_offset(self.ty, &offsets.column.within).0;
        self.rise(offsets, skipped * self.ty.size + within, self.ty.size)
    }

    fn rise(&self, offsets: &Offsets, first: usize, stride: usize) -> Rise {
        let (Offsets { column, limits, .. }, checked) = (offsets, self.checked(offsets));
        let (order, (least, most)) = (column.order(), column.order().limits());
        // The casts keep the order, so the values within the limits are a range of these.
        let first_where = |holds: &dyn Fn(i128) -> bool| {
            let (mut low, mut high) = (least, most + 1);
            while low < high {
                let middle = (low + high) >> 1;
                (low, high) =
                    if holds(column.cast(middle)) { (low, middle) } else { (middle + 1, high) };
            }
            low
        };
        let allowed = match *limits == column.ty().limits() {
            true => (least, most),
            false => (
                first_where(&|value| value >= limits.0),
                first_where(&|value| value > limits.1) - 1,
            ),
        };
        Rise {
            first: first + checked.start * stride,
            stride,
            count: checked.len(),
            width: order.size(),
            flip: least.unsigned_abs() as u64,
            limits: [allowed.0, allowed.1].map(|limit| (limit - least) as u64),
        }
    }

    /// # Safety
    /// The elements are current, and nothing writes their integers meanwhile.
    unsafe fn check_on_host(&self, offsets: &Offsets) -> Option<Fault> {
        let rise = match self.shape {
            Some(shape) => {
                self.rise(offsets, host_offset(shape, &offsets.column.within)?, shape.host_size)
            }
            None => self.on_device(offsets, 0),
        };
        let (address, start) =
            (self.data.expose_provenance() + rise.first, self.checked(offsets).start);
        let bits = |width: usize, number: usize| {
            let (cell, mut bits) = (address + number * rise.stride, [0; 8]);
            // SAFETY: these are the low bytes of an integer in an element, as `number` is below the count.
            unsafe {
                bits.as_mut_ptr()
                    .copy_from_nonoverlapping(std::ptr::with_exposed_provenance(cell), width)
            };
            u64::from_le_bytes(bits)
        };
        // A constant width makes each read one load.
        let number = cpu::find_first(rise.count, &|numbers| match rise.width {
            4 => rise.first_fault(numbers, |number| bits(4, number)),
            8 => rise.first_fault(numbers, |number| bits(8, number)),
            width => rise.first_fault(numbers, |number| bits(width, number)),
        })?;
        let before = number.checked_sub(1).map(|before| bits(rise.width, before));
        Some(Fault { index: start + number, bits: (before, bits(rise.width, number)) })
    }

    /// # Safety
    /// The elements are a part of what is tracked, in one segment, and are borrowed.
    unsafe fn check_tracked(
        &self,
        tracked: Tracked,
        offsets: &Offsets,
        device: Device,
    ) -> Result<Option<Fault>> {
        let (cells, start) = (tracked.cells(), self.checked(offsets).start);
        let Segment { data: whole, .. } = cells.segments[0];
        let rise =
            self.on_device(offsets, (self.data.addr() - whole.addr()) / cells.shape.host_size);
        if rise.count == 0 || tracked.is_known_to(rise) || tracked.is_zeros() {
            return Ok(None);
        }
        let fault = if tracked.away().is_some_and(|memory| memory.device == device) {
            let memory = tracked.send(device, Need::Read, "offsets")?.memory.expect("it is there");
            let read = |number: usize| {
                let mut bits = [0; 8];
                // SAFETY: no integer is wider than the target.
                unsafe {
                    memory.download(
                        rise.first + number * rise.stride,
                        bits.as_mut_ptr(),
                        rise.width,
                    )
                }
                .map(|()| u64::from_le_bytes(bits))
            };
            match crate::OffsetChecker::first_fault(&memory, rise)? {
                Some(number) => {
                    let before = number.checked_sub(1).map(read).transpose()?;
                    Some(Fault { index: start + number, bits: (before, read(number)?) })
                }
                None => None,
            }
        } else {
            tracked.fetch()?;
            // SAFETY: the host has just been made current, and the loop does not write these.
            unsafe { self.check_on_host(offsets) }
        };
        if fault.is_none() {
            tracked.note(rise);
        }
        Ok(fault)
    }
}

fn in_table(table: &Table, offsets: &Offsets) -> Option<Fault> {
    let (offset, array) = device_offset(table.ty, &offsets.column.array);
    let Kind::Array(ty, len) = array.kind else { unreachable!("a table has no pointers") };
    let data = table.bytes.get(offset..offset + array.size)?.as_ptr().cast_mut();
    // SAFETY: the bytes are the whole array, and never change.
    unsafe { Elements { data, len, ty, shape: None }.check_on_host(offsets) }
}

/// `None` if nothing says where the array is current.
///
/// # Safety
/// The spot is an array or a slice under the capture.
unsafe fn in_capture(
    captured: &Captured,
    Spot { shape, host, extent, in_element, .. }: Spot,
    offsets: &Offsets,
    device: Device,
) -> Option<Result<Option<Fault>>> {
    let (cell, len) = match shape.form {
        Form::Array(cell, len) => (cell, len),
        Form::Slice(cell) => (cell, extent.len),
        _ => return None,
    };
    host_offset(cell, &offsets.column.within)?;
    let elements = Elements { data: host, len, ty: cell.ty, shape: Some(cell) };
    // SAFETY: the elements are borrowed, and each use below comes after the host was made current.
    let on_host = || unsafe { elements.check_on_host(offsets) };
    if !shape.ty.is_slice() {
        let array = captured.scope().fixed_array(shape, host).filter(|_| !in_element);
        return Some(array.map_or(Ok(()), |array| array.fetch()).map(|()| on_host()));
    }
    let run = Run { extent, window: 0..len, row: None };
    let entry = captured.regions.iter().find_map(|table| table.entry(cell, &run, 1));
    // SAFETY: the run was opened from the capture, and is all of an entry's cells if that covers it.
    unsafe {
        match (run.tracked(cell), &entry) {
            (Some(tracked), _) => Some(elements.check_tracked(tracked, offsets, device)),
            (None, Some(entry)) if entry.covers(&run) && !cell.ty.has_pointers => {
                Some(elements.check_tracked(entry.tracked(), offsets, device))
            }
            (None, Some(entry)) => Some(entry.tracked().fetch().map(|()| on_host())),
            (None, None) => {
                let is_on_host = captured.regions.is_empty() || !in_element || cell.ty.has_pointers;
                is_on_host.then(|| Ok(on_host()))
            }
        }
    }
}

/// The array as the user would write it.
fn name(kernel: &Kernel, Offsets { column, .. }: &Offsets) -> String {
    let Root::Capture(capture) = column.root else { return "a constant table".into() };
    let step = |key: &Key| match *key {
        Key::Field(field) => Step::Field(field),
        Key::Deref => Step::Deref,
        Key::Index(_) => Step::Element,
    };
    format!("`{}`", kernel.name(&Path { capture, steps: column.array.iter().map(step).collect() }))
}

fn out_of_reach(kernel: &Kernel, offsets: &Offsets) -> Refusal {
    let message = format!(
        "the offsets in {} cannot be checked, as they are absent, or a data region has packed them \
         with other rows. Keep them in an `Array`, and borrow that before the loop",
        name(kernel, offsets)
    );
    Refusal { at: offsets.at, message }
}

impl Fault {
    fn refusal(&self, kernel: &Kernel, offsets: &Offsets) -> Refusal {
        let (Fault { index, bits }, column, name) = (self, &offsets.column, name(kernel, offsets));
        let value = |bits| column.cast(column.order().decode(bits));
        let cast = match column.types.len() {
            1 => String::new(),
            _ => format!(", as a `{}`,", column.ty().name()),
        };
        let problem = match (bits.0.map(value), value(bits.1)) {
            (Some(before), own) if own < before => format!("falls from {before} to {own}"),
            (_, own) => format!("has {own}, which no array is long enough for,"),
        };
        let message = format!(
            "each iteration has cells of its own only if the offsets in {name} never fall, but \
             that{cast} {problem} at index {index}. Put the rows in order, or add `independent` for \
             the cells if you know that no two rows overlap"
        );
        Refusal { at: offsets.at, message }
    }
}
