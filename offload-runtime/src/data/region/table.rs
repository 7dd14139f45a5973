//! What a region knows of its variables' buffers.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Reached;
use crate::data::images::SentImages;
use crate::data::marshal::{Cells, Segment};
use crate::data::plan::{Buffer, Run, each_bundle};
use crate::data::residency::{Blank, Residency, Tracked};
use crate::data::shape::Shape;
use crate::error::Result;
use crate::ir::{Location, Step};

/// The first run's address and whole length, the number of runs, and their element's shape.
type Key = (usize, usize, usize, usize);

fn key(cell: &Shape, first: &Run, runs: usize) -> Key {
    (first.extent.data as usize, first.extent.len, runs, std::ptr::from_ref(cell) as usize)
}

/// One bundle of a region's variable.
#[derive(Clone)]
pub struct Entry {
    pub residency: Arc<Residency>,
    pub shape: &'static Shape,
    pub segments: Vec<Segment>,
    /// The mapped part of the first run.
    pub window: Range<usize>,
    /// It is a `[T; N]`, and not the cells of a slice.
    pub is_fixed: bool,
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
    reached: Reached,
    shape: Option<&'static Shape>,
    /// Whether `held` describes all of the variable as it is now.
    pub tracked: bool,
    held: Vec<Held>,
    /// After `update(host: mut ..)`, its old residencies, whose memory may serve again.
    parked: Vec<Arc<Residency>>,
    changed_at: Option<Location>,
}

impl Variable {
    pub fn new((name, scratch, section, reached): Description) -> Variable {
        Variable { name, scratch, section, reached, ..Variable::default() }
    }
}

/// A variable's name, whether it is `alloc`, its section, and how the region's code reaches it.
pub type Description = (&'static str, bool, Option<Range<usize>>, Reached);

fn fields_to(buffer: &Buffer) -> Vec<usize> {
    let above = buffer.path.steps.iter().take_while(|step| **step != Step::Element);
    above
        .filter_map(|step| if let Step::Field(number) = step { Some(*number) } else { None })
        .collect()
}

/// Whether some names lead to the same place as some field numbers, or above or below it.
pub(super) fn overlaps(shape: &Shape, names: &[&str], fields: &[usize]) -> bool {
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
    entries: Mutex<BTreeMap<Key, Arc<Entry>>>,
    /// The large plain values among the variables, as loops have sent them.
    pub images: SentImages,
}

impl Table {
    pub(super) fn new(variables: Vec<Variable>) -> Table {
        Table {
            variables: variables.into(),
            entries: Mutex::default(),
            images: SentImages::default(),
        }
    }

    pub fn entry(&self, cell: &Shape, first: &Run, runs: usize) -> Option<Arc<Entry>> {
        self.entries.lock().get(&key(cell, first, runs)).cloned()
    }

    /// The values at two addresses are about to be exchanged. If they are fixed-size arrays, their
    /// cells move and their addresses do not. Returns whether that is so.
    #[track_caller]
    pub(super) fn before_swap(&self, addresses: [*const u8; 2], bytes: usize) -> Result<bool> {
        let mut entries = self.entries.lock();
        let lies_at = |address: *const u8| {
            let is_it = |entry: &Entry| {
                entry.is_fixed && entry.segments[0].data.addr().wrapping_sub(address.addr()) < bytes
            };
            entries.iter().find(|(_, entry)| is_it(entry)).map(|(key, entry)| (*key, entry.clone()))
        };
        match addresses.map(lies_at) {
            [None, None] => return Ok(false),
            [Some((a, first)), Some((b, second))] => {
                let with_state_of = |own: &Entry, other: &Entry| {
                    Arc::new(Entry { residency: other.residency.clone(), ..own.clone() })
                };
                entries.insert(a, with_state_of(&first, &second));
                entries.insert(b, with_state_of(&second, &first));
            }
            [Some((_, only)), None] | [None, Some((_, only))] => {
                only.tracked().give_to_host(Location::caller())?;
            }
        }
        Ok(true)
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
        // SAFETY: `value` is the variable, and `shape` that of its type.
        let inline = unsafe { variable.reached.arrays(shape, value) };
        // With no buffer, the cells lie inline.
        let mut add = |buffer: Option<&Buffer>, fields, cell: &'static Shape, runs: &[&Run]| {
            let is_own = buffer.map_or(!shape.ty.has_pointers, |buffer| buffer.exclusive);
            let is_blank = is_blank && is_own && !cell.ty.has_pointers;
            // SAFETY: the run is of these cells, and `value` is borrowed during this call.
            if let Some(array) = unsafe { runs[0].tracked(cell) } {
                // The rest of an array is not scratch because a part of it is.
                if is_blank && array.cells().segments[0].len == runs[0].extent.len {
                    array.discard();
                }
                return;
            }
            let key = key(cell, runs[0], runs.len());
            variable.held.push(Held { key, fields });
            // An update may have left it here, and two `to` variables may share it.
            entries.entry(key).or_insert_with(|| {
                let blank = is_blank.then_some(Blank::Unspecified);
                let residency = parked.next().unwrap_or_else(|| Arc::new(Residency::new(blank)));
                variable.changed_at.inspect(|&at| residency.wrote(None, at));
                if cell.contains_atomics() {
                    residency.expose();
                }
                let segments = runs.iter().map(|run| run.segment(cell)).collect();
                let is_fixed = !buffer.and_then(Buffer::target).is_some_and(|to| to.ty.is_slice());
                let window = runs[0].window.clone();
                Arc::new(Entry { residency, shape: cell, segments, window, is_fixed })
            });
        };
        inline.into_iter().for_each(|array| add(None, array.fields, array.cell, &[&array.run]));
        let add =
            |buffer: &Buffer, cell, runs: &[&Run]| add(Some(buffer), fields_to(buffer), cell, runs);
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
