//! Puts what one loop can touch on its device, and brings back what it wrote.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::marshal::{Cells, Found, Image, Segment};
use super::plan::{Buffer, Few, Run, bundle};
use super::region::{Entry, Table};
use super::residency::{Need, Residency};
use super::shape::{Extent, Form, Shape, Sink};
use crate::analysis::{Hull, Verdict};
use crate::device::{Address, Allocation, Device, Launcher};
use crate::error::{Error, Result};
use crate::ir::{Kind, Location, Ty};

/// A buffer that the loop writes.
enum Written {
    Resident(*const Residency),
    Transient { memory: Arc<Allocation>, shape: &'static Shape, segments: Vec<Segment> },
}

/// The variable being mapped.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub regions: &'a [&'a Table],
    pub section: Option<&'a Range<usize>>,
}

pub struct Mapper<'a> {
    device: Device,
    verdict: &'a Verdict,
    at: Location,
    /// Uploads may be skipped only if a fault is seen before anything else reads the buffer.
    waits: bool,
    memory: SmallVec<[Arc<Allocation>; 8]>,
    written: SmallVec<[Written; 2]>,
    /// Residencies that got memory for this loop, which they give back if it cannot run.
    grown: Vec<*const Residency>,
    grown_sinks: Vec<*const dyn Sink>,
    /// Whether some buffer lives on the device only for this loop.
    pub has_transients: bool,
}

/// Loops that use different fields of the elements need different tables of pointers.
const REMEMBERED_TABLES: usize = 4;

fn includes(hull: Option<Hull>, row: Option<usize>) -> bool {
    row.is_none_or(|row| hull.is_some_and(|(first, last)| first <= row && row <= last))
}

/// Writes device words at a byte offset.
pub fn put_words(image: &mut [MaybeUninit<u8>], offset: usize, words: &[u64]) {
    for (slot, word) in image[offset..][..size_of_val(words)].chunks_exact_mut(8).zip(words) {
        slot.copy_from_slice(&word.to_ne_bytes().map(MaybeUninit::new));
    }
}

impl<'a> Mapper<'a> {
    pub fn new(device: Device, verdict: &'a Verdict, at: Location, waits: bool) -> Self {
        let (memory, written, grown, grown_sinks) = Default::default();
        Mapper {
            device,
            verdict,
            at,
            waits,
            memory,
            written,
            grown,
            grown_sinks,
            has_transients: false,
        }
    }

    /// Maps the buffers under some values, and stores their addresses in the values' device image.
    /// The CPU has no images, and only brings resident buffers up to date.
    ///
    /// # Safety
    /// The runs are values of `shape`. They stay borrowed, exclusively where they are written, for
    /// as long as the mapper lives.
    #[track_caller]
    pub unsafe fn map(
        &mut self,
        buffers: &[Buffer],
        (shape, runs, in_slice): (&'static Shape, &[Run], bool),
        scope: Scope,
        image: &mut [MaybeUninit<u8>],
    ) -> Result<()> {
        let on_cpu = self.device.is_cpu();
        for buffer in buffers.iter().filter(|buffer| buffer.used || !on_cpu) {
            // SAFETY: as the caller promises; what the values point to is borrowed with them.
            unsafe {
                if let ([Run { extent, row: None, .. }], false) = (runs, in_slice)
                    && self.map_array(buffer, shape, extent.data, image)?
                {
                    continue;
                }
                let found = buffer.find(shape, runs, in_slice);
                let Some(target) = buffer.target() else {
                    self.bind_sinks(buffer, &found, image)?;
                    continue;
                };
                let runs = buffer.open(&found, scope.section);
                if buffer.used && runs.iter().any(|run| run.extent.data.is_null()) {
                    self.not_contiguous(buffer);
                }
                let addresses = match buffer.used {
                    true => self.place(buffer, target, &runs, scope)?,
                    false => smallvec![0; runs.len()],
                };
                for ((one, run), address) in
                    found.iter().zip(&runs).zip(addresses).filter(|_| !on_cpu)
                {
                    let words = [address, run.extent.len as u64];
                    put_words(image, one.device_offset, &words[..buffer.holder.ty.size / 8]);
                }
            }
        }
        Ok(())
    }

    /// The short way for what most launches map: one resident array of plain cells. Returns whether
    /// the buffer is that.
    #[inline]
    #[track_caller]
    unsafe fn map_array(
        &mut self,
        buffer: &Buffer,
        shape: &'static Shape,
        value: *mut u8,
        image: &mut [MaybeUninit<u8>],
    ) -> Result<bool> {
        let (Form::Pointer { open, target, .. }, Some((host, device))) =
            (&buffer.holder.form, buffer.offsets(shape))
        else {
            return Ok(false);
        };
        // SAFETY: as the caller of `map` promises. A residency lives as long as what it tracks.
        unsafe {
            let Extent { data, len, residency } = open(value.add(host));
            let is_plain = buffer.used && buffer.inner.is_empty() && len > 0 && !data.is_null();
            let Some(residency) = residency.as_ref().filter(|_| is_plain) else { return Ok(false) };
            let cells = Cells { shape: target.cell(), segments: &[Segment { data, len }] };
            let address = self.resident(buffer, residency, cells, buffer.written)?;
            if !self.device.is_cpu() {
                put_words(image, device, &[address, len as u64][..buffer.holder.ty.size / 8]);
            }
        }
        Ok(true)
    }

    unsafe fn bind_sinks(
        &mut self,
        buffer: &Buffer,
        found: &[Found],
        image: &mut [MaybeUninit<u8>],
    ) -> Result<()> {
        let Form::Sink(open) = buffer.holder.form else { unreachable!("not a pointer") };
        for one in found.iter().filter(|_| buffer.used && !self.device.is_cpu()) {
            // SAFETY: `one.host` is a sink of the holder's type.
            let sink = unsafe { &*open(one.host) };
            let is_new = !sink.is_on(self.device);
            let words = sink.bind(self.device, &buffer.name)?;
            self.grown_sinks.extend(is_new.then_some(std::ptr::from_ref(sink)));
            if !self.waits {
                Launcher::writes_collector();
            }
            put_words(image, one.device_offset, &words);
        }
        Ok(())
    }

    /// The device address of element 0 of each run.
    #[track_caller]
    unsafe fn place(
        &mut self,
        buffer: &Buffer,
        target: &'static Shape,
        runs: &[Run],
        scope: Scope,
    ) -> Result<Few<Address>> {
        let cell = target.cell();
        let mut addresses = smallvec![0; runs.len()];
        let bundles = match buffer.inner.is_empty() {
            true => bundle(cell, runs),
            false => Few::from_iter((!runs.is_empty()).then(|| (0..runs.len()).collect())),
        };
        let is_row = buffer.inner.is_empty() && runs.iter().any(|run| run.row.is_some());
        let rows = is_row.then(|| self.verdict.rows.get(&buffer.path)).flatten();
        for members in bundles {
            let reached = |hull| members.iter().any(|&index| includes(hull, runs[index].row));
            if rows.is_some_and(|rows| !reached(rows.0)) {
                continue;
            }
            let written = buffer.written && rows.is_none_or(|rows| reached(rows.1));
            let first = &runs[members[0]];
            let segments: Few<_> = members.iter().map(|&index| runs[index].segment(cell)).collect();
            let cells = Cells { shape: cell, segments: &segments };
            let entry =
                scope.regions.iter().find_map(|table| table.entry(cell, first, members.len()));
            // Lists of shared rows may start alike, and go on differently.
            let is_this =
                |entry: &Arc<Entry>| members.len() == 1 || entry.segments[..] == segments[..];
            let entry = entry.filter(|entry| target.ty.is_slice() && is_this(entry));
            let mut start = first.window.start;
            // SAFETY: as the caller promises. A residency lives as long as what it tracks.
            let base = unsafe {
                match (first.extent.residency.as_ref(), entry) {
                    (Some(residency), _) => self.resident(buffer, residency, cells, written)?,
                    // The region has bundled the rows of its own section, which may be wider.
                    (None, Some(entry)) if !buffer.inner.is_empty() && runs.len() == 1 => {
                        if entry.covers(first) {
                            start = entry.window.start;
                            let wider = [Run { window: entry.window.clone(), ..first.clone() }];
                            self.nested(buffer, entry.cells(), &wider, scope, Some(&entry))?
                        } else {
                            let mut rows = scope
                                .regions
                                .iter()
                                .flat_map(|table| table.entries_beside(cell, first));
                            rows.try_for_each(|rows| rows.give_to_host(self.at))?;
                            self.nested(buffer, cells, runs, Scope { regions: &[], ..scope }, None)?
                        }
                    }
                    (None, entry) if !buffer.inner.is_empty() => {
                        self.nested(buffer, cells, runs, scope, entry.as_deref())?
                    }
                    (None, Some(entry)) if entry.covers(first) => {
                        start = entry.window.start;
                        self.resident(buffer, &entry.residency, entry.cells(), written)?
                    }
                    (None, entry) => {
                        // A swap has left a section of another variable here.
                        entry.map_or(Ok(()), |entry| entry.give_to_host(self.at))?;
                        self.transient(buffer, cells, written)?
                    }
                }
            };
            let mut address = base.wrapping_sub((start * cell.ty.size) as u64);
            for &index in &members {
                addresses[index] = address;
                address = address.wrapping_add((runs[index].window.len() * cell.ty.size) as u64);
            }
        }
        Ok(addresses)
    }

    #[track_caller]
    fn not_contiguous(&self, buffer: &Buffer) -> ! {
        let (name, at) = (&buffer.name, self.at);
        panic!(
            "cannot offload the loop at {at}: the cells of `{name}` are not consecutive in \
             row-major order. Map the whole array and index the part that you need, or copy it \
             with `.as_standard_layout().into_owned()`"
        )
    }

    #[track_caller]
    fn not_present(&self, buffer: &Buffer, why: &str) -> ! {
        let (name, at, device) = (&buffer.name, self.at, self.device);
        panic!(
            "`present` failed in the loop at {at}: `{name}` would be copied to {device}, because {why}"
        )
    }

    #[track_caller]
    unsafe fn resident(
        &mut self,
        buffer: &Buffer,
        residency: &Residency,
        cells: Cells,
        written: bool,
    ) -> Result<Address> {
        let overwritten = self.waits && self.verdict.overwritten.contains(&buffer.path);
        if buffer.present
            && !overwritten
            && let Some(why) = residency.why_stale(self.device)
        {
            self.not_present(buffer, &why);
        }
        let need = match written {
            true if overwritten => Need::Overwrite,
            true => Need::Change,
            false => Need::Read,
        };
        // SAFETY: the cells are what this residency tracks.
        let (memory, is_new) = unsafe { residency.send(cells, self.device, need, &buffer.name)? };
        self.grown.extend(is_new.then_some(std::ptr::from_ref(residency)));
        if written {
            self.written.push(Written::Resident(residency));
        }
        // Another thread that shares the array may give its memory back meanwhile.
        Ok(memory.map_or(0, |memory| self.keep(memory, None)))
    }

    #[track_caller]
    fn require_no_copy(&self, buffer: &Buffer) {
        if buffer.present && buffer.target().is_some_and(|target| target.ty.is_slice()) {
            self.not_present(
                buffer,
                "it is neither an `Array`, nor a view of one, nor in a data region",
            );
        }
    }

    #[track_caller]
    unsafe fn transient(
        &mut self,
        buffer: &Buffer,
        cells: Cells,
        written: bool,
    ) -> Result<Address> {
        self.require_no_copy(buffer);
        if self.device.is_cpu() {
            return Ok(0);
        }
        let memory = Arc::new(Allocation::new(self.device, cells.device_bytes(), &buffer.name)?);
        if !self.verdict.overwritten.contains(&buffer.path) {
            // SAFETY: as the caller of `map` promises.
            unsafe { cells.upload(&memory, 0)? };
        }
        self.has_transients = true;
        Ok(self.keep(memory, written.then_some(cells)))
    }

    /// Elements that hold pointers. They are encoded afresh, and in a region sent only if changed.
    #[track_caller]
    unsafe fn nested(
        &mut self,
        buffer: &Buffer,
        cells: Cells,
        runs: &[Run],
        scope: Scope,
        entry: Option<&Entry>,
    ) -> Result<Address> {
        let in_slice = buffer.target().is_some_and(|target| target.ty.is_slice());
        // SAFETY: as the caller of `map` promises.
        unsafe {
            let mut image = if self.device.is_cpu() { Image::new() } else { cells.encode() };
            self.map(&buffer.inner, (cells.shape, runs, in_slice), scope, &mut image)?;
            if self.device.is_cpu() {
                return Ok(0);
            }
            let mut sent = entry.map(|entry| entry.sent.lock());
            let reusable = sent.as_mut().and_then(|sent| {
                let index = sent.iter().rposition(|(known, memory)| {
                    memory.device == self.device && same_cells(cells.shape, known, &image)
                })?;
                Some(sent.remove(index).1)
            });
            let memory = reusable.map_or_else(|| self.send_image(&image, &buffer.name), Ok)?;
            if let Some(sent) = sent.as_mut().filter(|_| !buffer.written) {
                if sent.len() == REMEMBERED_TABLES {
                    sent.remove(0);
                }
                sent.push((image, memory.clone()));
            }
            Ok(self.keep(memory, buffer.written.then_some(cells)))
        }
    }

    pub fn send_image(&self, image: &[MaybeUninit<u8>], name: &str) -> Result<Arc<Allocation>> {
        let memory = Allocation::new(self.device, image.len(), name)?;
        // SAFETY: the image is that long.
        unsafe { memory.upload(0, image.as_ptr().cast(), image.len())? };
        Ok(Arc::new(memory))
    }

    /// Holds memory until the loop has run, and then copies it back into `written`.
    pub fn keep(&mut self, memory: Arc<Allocation>, written: Option<Cells>) -> Address {
        if let Some(Cells { shape, segments }) = written {
            self.has_transients = true;
            self.written.push(Written::Transient {
                memory: memory.clone(),
                shape,
                segments: segments.to_vec(),
            });
        }
        let address = memory.address;
        self.memory.push(memory);
        address
    }

    /// The loop could not be started.
    pub fn abandon(self, error: Error) -> Error {
        // SAFETY: the variables are still borrowed.
        unsafe {
            self.grown.iter().for_each(|&residency| (*residency).release(self.device));
            self.grown_sinks.iter().for_each(|&sink| (*sink).unbind(self.device));
        }
        error
    }

    /// The loop has been started and, unless it is `nowait`, has ended. After a fault the host keeps
    /// what it had wherever the device holds no faithful copy of the unwritten cells.
    pub fn finish(self, faulted: bool) -> Result<()> {
        for written in &self.written {
            // SAFETY: the variables are still borrowed exclusively.
            unsafe {
                match written {
                    Written::Resident(residency) => {
                        if !faulted || (**residency).is_current_on(self.device) {
                            (**residency).wrote(Some(self.device), self.at);
                        }
                        if !self.waits {
                            (**residency).wrote_without_waiting();
                        }
                    }
                    Written::Transient { .. } if faulted => {}
                    Written::Transient { memory, shape, segments } => {
                        Cells { shape, segments }.download(memory, 0)?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// Compares two images number by number, as their padding may be uninitialised.
fn same_cells(shape: &Shape, a: &Image, b: &Image) -> bool {
    fn same(ty: Ty, a: &[MaybeUninit<u8>], b: &[MaybeUninit<u8>]) -> bool {
        match ty.kind() {
            Kind::Record(record) => record
                .fields
                .iter()
                .all(|field| same(field.ty, &a[field.offset..], &b[field.offset..])),
            Kind::Array(element, len) => {
                (0..*len).all(|i| same(*element, &a[i * element.size..], &b[i * element.size..]))
            }
            // SAFETY: encoding initialises every number and pointer.
            _ => unsafe { (0..ty.size).all(|i| a[i].assume_init() == b[i].assume_init()) },
        }
    }
    let size = shape.ty.size.max(1);
    a.len() == b.len() && a.chunks(size).zip(b.chunks(size)).all(|(a, b)| same(shape.ty, a, b))
}
