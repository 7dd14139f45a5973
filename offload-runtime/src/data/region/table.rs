//! What a region knows of its variables' buffers.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::data::marshal::{Cells, Image, Segment};
use crate::data::plan::{Buffer, Run, each_bundle};
use crate::data::residency::{Blank, Residency, Tracked};
use crate::data::shape::Shape;
use crate::device::Allocation;
use crate::ir::{Location, Step};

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
    /// For elements that hold pointers, which are always current on the host: what was sent lately.
    pub sent: Mutex<Vec<(Image, Arc<Allocation>)>>,
}

// SAFETY: the segments are only reached under the residency's lock, or by a loop that borrows them.
unsafe impl Send for Entry {}
// SAFETY: the same lock and borrows guard the segments when an entry is shared; the rest is `Sync`.
unsafe impl Sync for Entry {}

impl Entry {
    pub fn cells(&self) -> Cells<'_> {
        Cells { shape: self.shape, segments: &self.segments }
    }

    pub fn covers(&self, run: &Run) -> bool {
        self.window.start <= run.window.start && run.window.end <= self.window.end
    }

    pub fn tracked(&self) -> Tracked<'_> {
        // SAFETY: an entry is in its table only while the host leaves its cells alone, or has
        // fetched them in an `update`.
        unsafe { Tracked::packed(&self.residency, self.cells()) }
    }
}

/// Parts of a variable, each as the field names that lead to it.
pub type Parts<'a> = &'a [&'a [&'a str]];

pub const WHOLE: Parts = &[&[]];

/// A bundle, and the numbers of the fields that lead to it.
struct Held {
    key: Key,
    fields: Vec<usize>,
}

#[derive(Default)]
pub struct Variable {
    pub name: &'static str,
    pub scratch: bool,
    pub section: Option<Range<usize>>,
    shape: Option<&'static Shape>,
    /// Whether `held` describes all of the variable as it is now.
    pub tracked: bool,
    held: Vec<Held>,
    /// After `update(host: mut ..)`, its old residencies, whose memory may serve again.
    parked: Vec<Arc<Residency>>,
    changed_at: Option<Location>,
}

impl Variable {
    pub fn new(name: &'static str, scratch: bool, section: Option<Range<usize>>) -> Variable {
        Variable { name, scratch, section, ..Variable::default() }
    }
}

fn fields_to(buffer: &Buffer) -> Vec<usize> {
    let above = buffer.path.steps.iter().take_while(|step| **step != Step::Element);
    above
        .filter_map(|step| if let Step::Field(number) = step { Some(*number) } else { None })
        .collect()
}

/// Whether some names lead to the same place as some field numbers, or above or below it.
fn overlaps(shape: &Shape, names: &[&str], fields: &[usize]) -> bool {
    let mut ty = shape.ty;
    for (name, &number) in names.iter().zip(fields) {
        while let Some(target) = ty.target() {
            ty = target;
        }
        let Some(record) = ty.record() else { break };
        match record.field(None, name) {
            Some(named) if named == number => ty = record.fields[number].ty,
            Some(_) => return false,
            // An unknown name is reached by `Deref`, which may lead anywhere.
            None => return !record.skipped.contains(name),
        }
    }
    true
}

pub fn is_in(buffer: &Buffer, shape: &Shape, parts: Parts) -> bool {
    parts.iter().any(|names| overlaps(shape, names, &fields_to(buffer)))
}

impl Held {
    fn is_in(&self, shape: Option<&Shape>, parts: Parts) -> bool {
        parts.iter().any(|names| shape.is_none_or(|shape| overlaps(shape, names, &self.fields)))
    }
}

pub struct Table {
    pub(super) variables: Mutex<Vec<Variable>>,
    entries: Mutex<HashMap<Key, Arc<Entry>>>,
}

impl Table {
    pub(super) fn new(variables: Vec<Variable>) -> Table {
        Table { variables: variables.into(), entries: Mutex::default() }
    }

    pub fn entry(&self, cell: &Shape, first: &Run, runs: usize) -> Option<Arc<Entry>> {
        self.entries.lock().get(&key(cell, first, runs)).cloned()
    }

    pub(super) fn entries_of(&self, variable: usize, parts: Parts) -> Vec<Arc<Entry>> {
        let (variables, entries) = (self.variables.lock(), self.entries.lock());
        let Variable { held, shape, .. } = &variables[variable];
        let wanted = held.iter().filter(|held| held.is_in(*shape, parts));
        wanted.filter_map(|held| entries.get(&held.key).cloned()).collect()
    }

    /// The entries of the variable that has this run as a bundle.
    pub fn entries_beside(&self, cell: &Shape, run: &Run) -> Vec<Arc<Entry>> {
        let has_it = |v: &Variable| v.held.iter().any(|held| held.key == key(cell, run, 1));
        let variable = self.variables.lock().iter().position(has_it);
        variable.map_or_else(Vec::new, |variable| self.entries_of(variable, WHOLE))
    }

    /// Learns where a variable's buffers are, unless that is known.
    ///
    /// # Safety
    /// `value` is the variable, whose buffers the host leaves alone until they are forgotten.
    pub(super) unsafe fn track(
        &self,
        variable: usize,
        shape: fn() -> &'static Shape,
        value: *const u8,
    ) {
        let mut variables = self.variables.lock();
        let variable = &mut variables[variable];
        if std::mem::replace(&mut variable.tracked, true) {
            return;
        }
        let is_blank =
            variable.scratch && variable.shape.is_none() && variable.changed_at.is_none();
        let shape = *variable.shape.insert(shape());
        let mut parked = std::mem::take(&mut variable.parked).into_iter();
        let mut entries = self.entries.lock();
        variable.held.clear();
        let add = |buffer: &Buffer, cell: &'static Shape, runs: &[&Run]| {
            let is_blank = is_blank && buffer.exclusive && !cell.ty.has_pointers;
            // SAFETY: the run is of these cells, and `value` is borrowed during this call.
            if let Some(array) = unsafe { runs[0].tracked(cell) } {
                // The rest of an array is not scratch because a part of it is.
                if is_blank && array.cells().segments[0].len == runs[0].extent.len {
                    array.discard();
                }
                return;
            }
            let key = key(cell, runs[0], runs.len());
            variable.held.push(Held { key, fields: fields_to(buffer) });
            // An update may have left it here, and two `to` variables may share it.
            entries.entry(key).or_insert_with(|| {
                let blank = is_blank.then_some(Blank::Unspecified);
                let residency = parked.next().unwrap_or_else(|| Arc::new(Residency::new(blank)));
                variable.changed_at.inspect(|&at| residency.wrote(None, at));
                if cell.holds_atomics() {
                    residency.expose();
                }
                let segments = runs.iter().map(|run| run.segment(cell)).collect();
                let (window, sent) = (runs[0].window.clone(), Mutex::default());
                Arc::new(Entry { residency, shape: cell, segments, window, sent })
            });
        };
        // SAFETY: `value` is the variable, and `shape` that of its type.
        unsafe { each_bundle(shape, value, variable.section.as_ref(), add) };
    }

    /// Lets the host change, move or free parts of a variable, which must be current there.
    pub(super) fn forget(&self, variable: usize, parts: Parts, at: Location) {
        let (mut variables, mut entries) = (self.variables.lock(), self.entries.lock());
        let Variable { held, shape, .. } = &mut variables[variable];
        let gone: Vec<_> = held.extract_if(.., |held| held.is_in(*shape, parts)).collect();
        let all_held = variables.iter().flat_map(|variable| &variable.held);
        let kept: HashSet<Key> = all_held.map(|held| held.key).collect();
        let own = gone.iter().filter(|held| !kept.contains(&held.key));
        let variable = &mut variables[variable];
        variable
            .parked
            .extend(own.filter_map(|held| Some(entries.remove(&held.key)?.residency.clone())));
        (variable.tracked, variable.changed_at) = (false, Some(at));
    }

    /// Follows a `mem::swap` of two tracked variables.
    pub(super) fn swap(&self, a: usize, b: usize) {
        if let Ok([a, b]) = self.variables.lock().get_disjoint_mut([a, b]) {
            std::mem::swap(&mut a.held, &mut b.held);
        }
    }
}
