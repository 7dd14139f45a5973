//! `#[offload(data, ..)]`: keeps ordinary Rust data on the device for a while.
//!
//! A region finds a buffer by its host address. That is sound because the macro lets no host code
//! touch a region's variables, except in an `update` block, which makes the region forget them,
//! and in `mem::swap`, where the addresses travel with the contents.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::marshal::{Cells, Image, Segment};
use super::plan::{Buffer, Run, bundle};
use super::residency::{Blank, Residency};
use super::shape::{Offload, Shape, shape_of};
use super::view::{View, ViewMut};
use crate::device::{Allocation, Device};
use crate::error::{Result, or_panic};
use crate::ir::{Location, Path};

/// The first run's address and whole length, the number of runs, and their element's shape.
type Key = (usize, usize, usize, usize);

fn key(cell: &Shape, first: &Run, runs: usize) -> Key {
    (first.extent.data as usize, first.extent.len, runs, std::ptr::from_ref(cell) as usize)
}

/// One bundle of a region's variable.
pub struct Entry {
    pub residency: Arc<Residency>,
    pub shape: &'static Shape,
    pub segments: Vec<Segment>,
    /// The mapped part of the first run.
    pub window: Range<usize>,
    /// For elements that hold pointers, which are always current on the host: what was last sent.
    pub sent: Mutex<Option<(Image, Arc<Allocation>)>>,
}

// SAFETY: the segments are only reached under the residency's lock, or by a loop that borrows them.
unsafe impl Send for Entry {}
// SAFETY: as above.
unsafe impl Sync for Entry {}

impl Entry {
    pub fn cells(&self) -> Cells<'_> {
        Cells { shape: self.shape, segments: &self.segments }
    }
}

struct Variable {
    name: &'static str,
    scratch: bool,
    section: Option<Range<usize>>,
    /// Whether `keys` describes the variable as it is now.
    tracked: bool,
    keys: Vec<Key>,
    /// After `update(host: mut ..)`, its old residencies, whose memory may serve again.
    parked: Vec<Arc<Residency>>,
    changed_at: Option<Location>,
}

#[derive(Default)]
pub struct Table {
    variables: Mutex<Vec<Variable>>,
    entries: Mutex<HashMap<Key, Arc<Entry>>>,
}

impl Table {
    pub fn entry(&self, cell: &Shape, first: &Run, runs: usize) -> Option<Arc<Entry>> {
        self.entries.lock().get(&key(cell, first, runs)).cloned()
    }

    fn entries_of(&self, variable: usize) -> Vec<Arc<Entry>> {
        let keys = self.variables.lock()[variable].keys.clone();
        let entries = self.entries.lock();
        keys.iter().filter_map(|key| entries.get(key).cloned()).collect()
    }

    #[track_caller]
    fn fetch(&self, variable: usize) -> Result<()> {
        for entry in self.entries_of(variable) {
            // SAFETY: the variable has not been touched since it was tracked.
            unsafe { entry.residency.fetch(entry.cells())? };
        }
        Ok(())
    }
}

/// Copies back when dropped. `'a` keeps whatever the variables borrow borrowed until then.
#[doc(hidden)]
pub struct Region<'a> {
    table: Table,
    device: Option<Device>,
    borrows: PhantomData<fn(&'a ()) -> &'a ()>,
}

/// Visits each bundle under a value: its element's shape and its runs.
unsafe fn each_bundle(
    buffers: &[Buffer],
    (shape, runs, in_slice): (&'static Shape, &[Run], bool),
    section: Option<&Range<usize>>,
    visit: &mut impl FnMut(&'static Shape, &[&Run]),
) {
    for buffer in buffers {
        let Some(target) = buffer.target() else { continue };
        // SAFETY: the caller passes values of the shape that the buffers are under.
        let runs = unsafe { buffer.open(&buffer.find(shape, runs, in_slice), section) };
        let (cell, is_slice) = (target.cell(), target.ty.is_slice());
        if buffer.inner.is_empty() && is_slice {
            for members in bundle(cell, &runs) {
                visit(cell, &members.iter().map(|&index| &runs[index]).collect::<Vec<_>>());
            }
        } else if !runs.is_empty() {
            if is_slice {
                visit(cell, &runs.iter().collect::<Vec<_>>());
            }
            // SAFETY: the runs are what the pointers point to.
            unsafe {
                each_bundle(
                    &buffer.inner,
                    (cell, &runs, is_slice),
                    section.filter(|_| !is_slice),
                    visit,
                )
            };
        }
    }
}

unsafe fn each_bundle_of(
    shape: &'static Shape,
    value: *const u8,
    section: Option<&Range<usize>>,
    mut visit: impl FnMut(&'static Shape, &[&Run]),
) {
    let buffers = Buffer::under(shape, &Path { capture: 0, steps: Vec::new() }, true);
    // SAFETY: the caller passes a value of this shape.
    unsafe { each_bundle(&buffers, (shape, &[Run::single(value)], false), section, &mut visit) }
}

impl<'a> Region<'a> {
    /// Each variable is its name, whether it is `alloc`, and its section.
    pub fn new(
        device: Option<Device>,
        variables: &[(&'static str, bool, Option<Range<usize>>)],
    ) -> Self {
        let variables = variables.iter().cloned().map(|(name, scratch, section)| {
            let (keys, parked) = Default::default();
            Variable { name, scratch, section, tracked: false, keys, parked, changed_at: None }
        });
        let table = Table { variables: Mutex::new(variables.collect()), ..Table::default() };
        Region { table, device, borrows: PhantomData }
    }

    pub fn hold<T: ?Sized + 'a>(&self, _: *const T) {}

    /// The device of the region's `device` and `if` clauses, which its loops inherit.
    pub fn device(&self) -> Option<Device> {
        self.device
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    /// Learns where a variable's buffers are, unless that is known.
    ///
    /// # Safety
    /// Until the region ends, host code may touch the variable only after `update` or `release`.
    pub unsafe fn track<T: Offload>(&self, variable: usize, value: &T) {
        let mut variables = self.table.variables.lock();
        let variable = &mut variables[variable];
        if std::mem::replace(&mut variable.tracked, true) {
            return;
        }
        let blank =
            (variable.scratch && variable.changed_at.is_none()).then_some(Blank::Unspecified);
        let mut parked = std::mem::take(&mut variable.parked).into_iter();
        let mut entries = self.table.entries.lock();
        let add = |shape, runs: &[&Run]| {
            if !runs[0].extent.residency.is_null() {
                return;
            }
            let blank = blank.filter(|_| !Shape::any(shape, &|part| part.ty.has_pointers));
            let residency = parked.next().unwrap_or_else(|| Arc::new(Residency::new(blank)));
            if let Some(at) = variable.changed_at {
                residency.wrote(None, at);
            }
            let segments = runs.iter().map(|run| run.segment(shape)).collect();
            let entry = Entry {
                residency,
                shape,
                segments,
                window: runs[0].window.clone(),
                sent: None.into(),
            };
            variable.keys.push(key(shape, runs[0], runs.len()));
            // Two `to` variables may share a buffer.
            entries.entry(key(shape, runs[0], runs.len())).or_insert(Arc::new(entry));
        };
        // SAFETY: `value` is a `T`.
        unsafe {
            each_bundle_of(
                shape_of::<T>(),
                std::ptr::from_ref(value).cast(),
                variable.section.as_ref(),
                add,
            )
        };
    }

    /// `update(device: ..)`, for a tracked variable.
    #[track_caller]
    pub fn send<T: Offload>(&self, variable: usize, value: &T) -> Result<()> {
        let device = self.device.map_or_else(Device::try_current, Ok)?;
        let name = self.table.variables.lock()[variable].name;
        let mut result = Ok(());
        let send_resident = |shape, runs: &[&Run]| {
            // SAFETY: `value` is borrowed, so its residencies are alive and track these runs.
            unsafe {
                if let Some(residency) =
                    runs[0].extent.residency.as_ref().filter(|_| result.is_ok())
                {
                    let cells = Cells { shape, segments: &[runs[0].segment(shape)] };
                    result = residency.send(cells, device, false, name).map(drop);
                }
            }
        };
        // SAFETY: `value` is a `T`.
        unsafe {
            each_bundle_of(shape_of::<T>(), std::ptr::from_ref(value).cast(), None, send_resident)
        };
        for entry in
            self.table.entries_of(variable).iter().filter(|entry| !entry.shape.ty.has_pointers)
        {
            // SAFETY: the variable has not been touched since it was tracked.
            unsafe { entry.residency.send(entry.cells(), device, false, name)? };
        }
        result
    }

    /// `update(host: ..)`. The macro keeps the result alive, so that the block cannot write.
    #[track_caller]
    pub fn update<'v, T: Offload>(&self, variable: usize, value: &'v T) -> &'v T {
        or_panic(self.table.fetch(variable));
        let has_atomics = |shape: &Shape| shape.ty.library_name() == Some("Atomic");
        for entry in
            self.table.entries_of(variable).iter().filter(|entry| entry.shape.any(&has_atomics))
        {
            entry.residency.wrote(None, Location::caller());
        }
        value
    }

    /// `update(host: mut ..)`: the host may do anything to the variable until it is tracked again.
    #[track_caller]
    pub fn release(&self, variable: usize) {
        or_panic(self.table.fetch(variable));
        let mut variables = self.table.variables.lock();
        let keys = std::mem::take(&mut variables[variable].keys);
        let mut entries = self.table.entries.lock();
        let is_shared = |key: &Key| variables.iter().any(|other| other.keys.contains(key));
        let own = keys.iter().filter(|key| !is_shared(key)).filter_map(|key| entries.remove(key));
        let parked: Vec<_> = own.map(|entry| entry.residency.clone()).collect();
        let variable = &mut variables[variable];
        variable.parked.extend(parked);
        (variable.tracked, variable.changed_at) = (false, Some(Location::caller()));
    }

    /// Follows a `mem::swap` of two tracked variables.
    pub fn swap(&self, a: usize, b: usize) {
        let mut variables = self.table.variables.lock();
        if let Ok([a, b]) = variables.get_disjoint_mut([a, b]) {
            std::mem::swap(&mut a.keys, &mut b.keys);
        }
    }

    /// Refuses a loop's section that reaches outside the region's.
    #[track_caller]
    pub fn require_section(&self, variable: usize, inner: Option<Range<usize>>) {
        let Variable { name, section, .. } = &self.table.variables.lock()[variable];
        if let (Some(outer), Some(inner)) = (section, inner)
            && !inner.is_empty()
            && (inner.start < outer.start || inner.end > outer.end)
        {
            panic!(
                "the loop at {} maps `{name}[{inner:?}]`, but its data region maps only \
                 `{name}[{outer:?}]`; widen the region's section",
                Location::caller()
            );
        }
    }

    /// Ties a view of a tracked variable to the region's copy of it.
    pub fn view<'v, T: Offload, const N: usize>(&'v self, view: View<'v, T, N>) -> View<'v, T, N> {
        let entry = self.table.entry(shape_of::<T>(), &view.run(), 1);
        // SAFETY: the entry stays until `release`, which needs the variable that the view borrows.
        entry.map_or(view, |entry| view.tracked_by(unsafe { &*Arc::as_ptr(&entry.residency) }))
    }

    pub fn view_mut<'v, T: Offload, const N: usize>(
        &'v self,
        view: ViewMut<'v, T, N>,
    ) -> ViewMut<'v, T, N> {
        view.map(|view| self.view(view))
    }
}

impl Drop for Region<'_> {
    fn drop(&mut self) {
        let scratch: Vec<_> = self.table.variables.get_mut().iter().map(|v| v.scratch).collect();
        let kept = || (0..scratch.len()).filter(|&variable| !scratch[variable]);
        // A `nowait` loop's panic must wait until every variable is back.
        let entries = kept().flat_map(|variable| self.table.entries_of(variable));
        let devices: Vec<_> =
            entries.filter_map(|entry| Some(entry.residency.away()?.device)).collect();
        let fault = devices.iter().find_map(|device| {
            device.backend().wait().and_then(|()| device.deferred_fault()).ok().flatten()
        });
        let copied = kept().try_for_each(|variable| self.table.fetch(variable));
        if !std::thread::panicking() {
            or_panic(copied);
            if let Some(fault) = fault {
                fault.raise();
            }
        }
    }
}
