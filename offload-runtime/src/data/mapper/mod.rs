//! Puts what one loop can touch on its device, and brings back what it wrote.

mod fixed;
mod objects;

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::images::SentImages;
use super::marshal::{Cells, Found, Image, Segment};
use super::plan::{Buffer, Few, Run};
use super::region::{Entry, Table};
use super::residency::{Need, Sent, Tracked};
use super::shape::{Binding, Form, Shape, Sink};
use crate::analysis::{Hull, Verdict};
use crate::device::{Address, Allocation, Device};
use crate::error::{Error, Result};
use crate::ir::{Location, Path};

/// A buffer that the loop uses where it stays.
struct Resident<'a> {
    tracked: Tracked<'a>,
    /// The number of the capture that it was found under.
    capture: usize,
    is_written: bool,
    /// It got memory for this loop, which it gives back if the loop cannot run.
    is_new: bool,
}

/// A buffer that the loop writes in memory of its own, from which it has to come back.
struct Transient {
    memory: Arc<Allocation>,
    shape: &'static Shape,
    segments: Vec<Segment>,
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
    /// The loop is `reproducible`, so its tallies sum exactly.
    is_exact: bool,
    memory: SmallVec<[Arc<Allocation>; 8]>,
    residents: SmallVec<[Resident<'a>; 4]>,
    /// Where images are remembered that lead to no resident buffer of their own.
    home: Option<&'a SentImages>,
    written: Vec<Transient>,
    /// Collectors that got memory for this loop, which they give back if it cannot run.
    grown_sinks: Vec<&'a dyn Sink>,
    /// Collectors that sum exactly on the host for as long as the mapper lives.
    exact_sinks: Vec<ExactSums<'a>>,
    /// How many buffers live on the device only for this loop.
    pub transients: usize,
}

struct ExactSums<'a>(&'a dyn Sink);

impl Drop for ExactSums<'_> {
    fn drop(&mut self) {
        self.0.sum_exactly(false);
    }
}

/// What the mapper is told of a resident buffer.
#[derive(Clone, Copy)]
struct Label<'a> {
    path: &'a Path,
    name: &'a str,
    present: bool,
}

impl<'a> From<&'a Buffer> for Label<'a> {
    #[inline]
    fn from(buffer: &'a Buffer) -> Self {
        Label { path: &buffer.path, name: &buffer.name, present: buffer.present }
    }
}

/// Whether the loop uses a run of a buffer at all, and whether it writes it.
#[inline]
fn usage(buffer: &Buffer, rows: Option<&Rows>, run: &Run) -> (bool, bool) {
    let Some((&(used, written), row)) = rows.zip(run.row) else { return (true, buffer.written) };
    let includes =
        |hull: Option<Hull>| hull.is_some_and(|(first, last)| first <= row && row <= last);
    (includes(used), buffer.written && includes(written))
}

/// The rows of a nested buffer that the loop uses, and those that it writes.
type Rows = (Option<Hull>, Option<Hull>);

/// Writes device words at a byte offset.
pub fn put_words(image: &mut [MaybeUninit<u8>], offset: usize, words: &[u64]) {
    for (slot, word) in image[offset..][..size_of_val(words)].chunks_exact_mut(8).zip(words) {
        slot.copy_from_slice(&word.to_ne_bytes().map(MaybeUninit::new));
    }
}

impl<'a> Mapper<'a> {
    #[inline]
    pub fn new(
        device: Device,
        verdict: &'a Verdict,
        at: Location,
        waits: bool,
        is_exact: bool,
    ) -> Self {
        Mapper {
            device,
            verdict,
            at,
            waits,
            is_exact,
            memory: SmallVec::new(),
            residents: SmallVec::new(),
            home: None,
            written: Vec::new(),
            grown_sinks: Vec::new(),
            exact_sinks: Vec::new(),
            transients: 0,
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
        scope: Scope<'a>,
        image: &mut [MaybeUninit<u8>],
    ) -> Result<()> {
        let on_cpu = self.device.is_cpu();
        for buffer in buffers.iter().filter(|buffer| buffer.used || !on_cpu) {
            let mut found = Few::new();
            // SAFETY: the runs are values of the shape that the buffers are under.
            unsafe { buffer.find(shape, runs, in_slice, &mut found) };
            let Some(target) = buffer.target() else {
                // SAFETY: `find` has returned these, from values that stay borrowed.
                unsafe { self.bind_sinks(buffer, &found, image)? };
                continue;
            };
            let mut point = |offset, address: Address, run: &Run| {
                if !on_cpu {
                    let words = [address, run.extent.len as u64];
                    put_words(image, offset, &words[..buffer.holder.ty.size / 8]);
                }
            };
            let rows = self.verdict.rows.get(&buffer.path).filter(|_| buffer.inner.is_empty());
            let mut untracked = None::<(Few<_>, Few<_>)>;
            for one in &found {
                // SAFETY: `find` has returned it, and what it points to is borrowed with it.
                let run = unsafe { buffer.open(one, scope.section) };
                if buffer.used && run.extent.data.is_null() {
                    self.not_contiguous(buffer);
                }
                // SAFETY: the run is cells of the target, and stays borrowed while the mapper lives.
                match unsafe { run.tracked(target.cell()) } {
                    _ if !buffer.used => point(one.device_offset, 0, &run),
                    Some(tracked) => point(
                        one.device_offset,
                        self.place_array(buffer, rows, tracked, &run)?,
                        &run,
                    ),
                    None => {
                        let (offsets, runs) = untracked.get_or_insert_default();
                        offsets.push(one.device_offset);
                        runs.push(run);
                    }
                }
            }
            if let Some((offsets, untracked)) = untracked {
                // SAFETY: the runs are values of the target, and stay borrowed as those above them do.
                let addresses = unsafe { self.place(buffer, rows, target, &untracked, scope)? };
                for ((offset, address), run) in offsets.into_iter().zip(addresses).zip(&untracked) {
                    point(offset, address, run);
                }
            }
        }
        Ok(())
    }

    /// # Safety
    /// What was found is sinks of the buffer's type, which stay borrowed while the mapper lives.
    #[inline(never)]
    #[track_caller]
    unsafe fn bind_sinks(
        &mut self,
        buffer: &Buffer,
        found: &[Found],
        image: &mut [MaybeUninit<u8>],
    ) -> Result<()> {
        let Form::Sink(open) = buffer.holder.form else { unreachable!("not a pointer") };
        let Mapper { device, is_exact, waits, .. } = *self;
        for one in found.iter().filter(|_| buffer.used) {
            // SAFETY: `one.host` is a borrowed sink, of the type that `open` is for.
            let sink = unsafe { &*open(one.host) };
            if !device.is_cpu() {
                let is_new = !sink.is_on(device);
                let words = sink.bind(Binding { device, name: &buffer.name, is_exact, waits })?;
                self.grown_sinks.extend(is_new.then_some(sink));
                put_words(image, one.device_offset, &words);
            } else if is_exact && buffer.written {
                sink.sum_exactly(true);
                self.exact_sinks.push(ExactSums(sink));
            }
        }
        Ok(())
    }

    /// The device address of element 0 of an `Array` or a view, which may be a part of one.
    #[inline]
    #[track_caller]
    fn place_array(
        &mut self,
        buffer: &Buffer,
        rows: Option<&Rows>,
        tracked: Tracked<'a>,
        run: &Run,
    ) -> Result<Address> {
        let (is_used, is_written) = usage(buffer, rows, run);
        if !is_used || run.extent.len == 0 {
            return Ok(0);
        }
        let Cells { shape: cell, segments: &[whole] } = tracked.cells() else {
            unreachable!("an array is one segment")
        };
        let is_whole = run.extent.len == whole.len;
        let start = self.resident(buffer.into(), tracked, is_written, is_whole)?;
        if is_whole {
            return Ok(start);
        }
        let before = (run.extent.data.addr() - whole.data.addr()) / cell.host_size.max(1);
        Ok(start + (before * cell.ty.size) as u64)
    }

    /// The device address of element 0 of each run. They have no residency of their own, but a
    /// region may have one for them.
    ///
    /// # Safety
    /// The runs are values of `target`, borrowed as for [`map`](Self::map).
    #[inline(never)]
    #[track_caller]
    unsafe fn place(
        &mut self,
        buffer: &Buffer,
        rows: Option<&Rows>,
        target: &'static Shape,
        runs: &[Run],
        scope: Scope<'a>,
    ) -> Result<Few<Address>> {
        if target.ty.is_object() {
            // SAFETY: the runs are this buffer's, and are borrowed as the caller's are.
            return unsafe { self.place_objects(buffer, runs, scope) };
        }
        let cell = target.cell();
        let mut addresses = smallvec![0; runs.len()];
        // A region keeps the cells of slices, and trait objects, whose pointers look like those.
        let may_be_kept = buffer.target().is_some_and(|target| target.ty.is_slice());
        for members in buffer.bundles(cell, runs) {
            let each = members.iter().map(|&index| usage(buffer, rows, &runs[index]));
            let (is_used, written) = each.fold((false, false), |a, b| (a.0 || b.0, a.1 || b.1));
            if !is_used {
                continue;
            }
            let first = &runs[members[0]];
            if let ([only], Some(array)) =
                (&members[..], scope.fixed_array(target, first.extent.data))
            {
                addresses[*only] = self.fixed_array(array, &buffer.path, &buffer.name, written)?;
                continue;
            }
            let segments: Few<_> = members.iter().map(|&index| runs[index].segment(cell)).collect();
            let cells = Cells { shape: cell, segments: &segments };
            let entry =
                scope.regions.iter().find_map(|table| table.entry(cell, first, members.len()));
            // Lists of shared rows may start alike, and go on differently.
            let is_this =
                |entry: &Arc<Entry>| members.len() == 1 || entry.segments[..] == segments[..];
            let entry = entry.filter(|entry| may_be_kept && is_this(entry));
            let mut start = first.window.start;
            // SAFETY: `cells` is the memory of the runs, or of a region's window on the same buffer.
            // An entry leaves its table only in an `update`, which the loop's borrows rule out.
            let base = unsafe {
                match entry {
                    // The region has bundled the rows of its own section, which may be wider.
                    Some(entry) if !buffer.inner.is_empty() && runs.len() == 1 => {
                        if entry.covers(first) {
                            start = entry.window.start;
                            let wider = [Run { window: entry.window.clone(), ..first.clone() }];
                            self.nested(buffer, entry.cells(), &wider, scope, Some(&entry))?
                        } else {
                            let mut rows = scope
                                .regions
                                .iter()
                                .flat_map(|table| table.entries_beside(cell, first));
                            rows.try_for_each(|rows| rows.tracked().give_to_host(self.at))?;
                            self.nested(buffer, cells, runs, Scope { regions: &[], ..scope }, None)?
                        }
                    }
                    entry if !buffer.inner.is_empty() => {
                        self.nested(buffer, cells, runs, scope, entry.as_deref())?
                    }
                    Some(entry) if entry.covers(first) => {
                        start = entry.window.start;
                        self.resident(
                            buffer.into(),
                            (*Arc::as_ptr(&entry)).tracked(),
                            written,
                            true,
                        )?
                    }
                    None if !may_be_kept && !buffer.written && self.has_home() => {
                        self.nested(buffer, cells, runs, scope, None)?
                    }
                    entry => {
                        // A swap has left a section of another variable here.
                        entry.map_or(Ok(()), |entry| entry.tracked().give_to_host(self.at))?;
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
    fn not_present(&self, name: &str, why: &str) -> ! {
        let (at, device) = (self.at, self.device);
        panic!(
            "`present` failed in the loop at {at}: `{name}` would be copied to {device}, because {why}"
        )
    }

    /// `is_whole` says that the loop's buffer has every cell that is tracked.
    #[inline(always)]
    #[track_caller]
    fn resident(
        &mut self,
        buffer: Label,
        tracked: Tracked<'a>,
        is_written: bool,
        is_whole: bool,
    ) -> Result<Address> {
        let need = match is_written {
            true if is_whole && self.waits && self.verdict.overwritten.contains(buffer.path) => {
                Need::Overwrite
            }
            true => Need::Change,
            false => Need::Read,
        };
        if buffer.present
            && need != Need::Overwrite
            && let Some(why) = tracked.why_stale(self.device)
        {
            self.not_present(buffer.name, &why);
        }
        let Sent { memory, is_new } = tracked.send(self.device, need, buffer.name)?;
        self.residents.push(Resident { tracked, capture: buffer.path.capture, is_written, is_new });
        // Another thread that shares the array may give its memory back meanwhile.
        Ok(memory.map_or(0, |memory| self.keep(memory, None)))
    }

    #[track_caller]
    fn require_no_copy(&self, buffer: &Buffer) {
        if buffer.present && buffer.target().is_some_and(|target| target.ty.is_slice()) {
            self.not_present(
                &buffer.name,
                "it is neither an `Array`, nor a view of one, nor in a data region",
            );
        }
    }

    /// # Safety
    /// The cells are current on the host, and borrowed as for [`map`](Self::map).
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
            // SAFETY: the cells are valid values. What is written is borrowed exclusively, and of
            // the rest only `Atomic`s can change.
            unsafe {
                if written { cells.upload(&memory, 0) } else { cells.upload_shared(&memory) }
            }?;
        }
        self.transients += 1;
        Ok(self.keep(memory, written.then_some(cells)))
    }

    /// Elements that hold pointers, or boxed values. They are encoded afresh, and if all that they
    /// point to stays on the device, sent only if they have changed.
    ///
    /// # Safety
    /// `cells` is the memory of the runs, which are borrowed as for [`map`](Self::map).
    #[track_caller]
    unsafe fn nested(
        &mut self,
        buffer: &Buffer,
        cells: Cells,
        runs: &[Run],
        scope: Scope<'a>,
        entry: Option<&Entry>,
    ) -> Result<Address> {
        let in_slice = buffer.target().is_some_and(|target| target.ty.is_slice());
        // SAFETY: elements with pointers are always current on the host, and the buffers in `inner`
        // are those under their shape.
        unsafe {
            let mut image = if self.device.is_cpu() { Image::new() } else { cells.encode() };
            let (residents, transients) = (self.residents.len(), self.transients);
            self.map(&buffer.inner, (cells.shape, runs, in_slice), scope, &mut image)?;
            if self.device.is_cpu() {
                return Ok(0);
            }
            let beside_rows = self.images_beside(residents).or(self.home);
            let beside_rows = beside_rows.filter(|_| transients == self.transients);
            let remembered = entry.map(|entry| &entry.residency.images).or(beside_rows);
            let remembered = remembered.filter(|_| !buffer.written);
            let memory = self.send_or_reuse(remembered, cells.shape.ty, image, &buffer.name)?;
            Ok(self.keep(memory, buffer.written.then_some(cells)))
        }
    }

    /// Holds memory until the loop has run, and then copies it back into `written`.
    pub fn keep(&mut self, memory: Arc<Allocation>, written: Option<Cells>) -> Address {
        if let Some(Cells { shape, segments }) = written {
            self.transients += 1;
            self.written.push(Transient {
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
        let grown = self.residents.iter().filter(|resident| resident.is_new);
        grown.for_each(|resident| resident.tracked.release(self.device));
        self.grown_sinks.iter().for_each(|sink| sink.unbind(self.device));
        error
    }

    /// The loop has been started and, unless it is `nowait`, has ended. After a fault the host keeps
    /// what it had wherever the device holds no faithful copy of the unwritten cells.
    ///
    /// `reduced` has each reduction's capture, and the host address that its result goes to. In
    /// `reduction(+: a[1])` that lies in another capture's buffer, which only the host may then hold.
    #[inline]
    #[track_caller]
    pub fn finish(
        &self,
        faulted: bool,
        reduced: impl Iterator<Item = (usize, *const u8)>,
    ) -> Result<()> {
        for Resident { tracked, .. } in self.residents.iter().filter(|one| one.is_written) {
            if !self.waits {
                tracked.wrote_unchecked(self.device, self.at);
            } else if !faulted || tracked.is_current_on(self.device) {
                tracked.wrote(Some(self.device), self.at);
            }
        }
        for (capture, address) in reduced {
            for other in self.residents.iter().filter(|resident| resident.capture != capture) {
                let Cells { shape, segments } = other.tracked.cells();
                if segments.iter().any(|segment| segment.contains(shape, address)) {
                    other.tracked.give_to_host(self.at)?;
                }
            }
        }
        for Transient { memory, shape, segments } in self.written.iter().filter(|_| !faulted) {
            // SAFETY: the cells are still borrowed exclusively, and the loop has left valid values.
            unsafe { Cells { shape, segments }.download(memory, 0)? };
        }
        Ok(())
    }
}
