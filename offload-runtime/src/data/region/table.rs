//! What a region knows of its variables' buffers.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::Reached;
use crate::data::images::SentImages;
use crate::data::inline::{InlineArray, part_of};
use crate::data::marshal::{Cells, Segment};
use crate::data::plan::{Buffer, Run, each_bundle};
use crate::data::residency::{Blank, Residency, Tracked};
use crate::data::shape::Shape;
use crate::error::{Result, or_panic};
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
    /// A `&` or an `Arc` leads to it, so the host may write its `Atomic`s by another.
    pub is_shared: bool,
    /// It lies in an enum, and so is gone once that has another variant.
    is_in_enum: bool,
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
    /// The arrays that lie inline in it, each with whether it may stay on a device.
    arrays: Vec<(InlineArray, bool)>,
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

/// The numbers of the fields on a way, up to its first element.
pub(super) fn fields_in(steps: &[Step]) -> Vec<usize> {
    let above = steps.iter().take_while(|step| **step != Step::Element);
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
    parts.iter().any(|names| overlaps(shape, names, &fields_in(&buffer.path.steps)))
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

    /// The values at two addresses are about to be exchanged. The cells of the fixed-size arrays in
    /// them move, and their addresses do not.
    #[track_caller]
    pub(super) fn before_swap(&self, [a, b]: [usize; 2], bytes: usize) -> Result<()> {
        let (mut entries, mut alone) = (self.entries.lock(), Vec::new());
        let mut exchanged = SmallVec::<[_; 4]>::new();
        for (own, other) in [(a, b), (b, a)] {
            let within = entries.range((own, 0, 0, 0)..(own + bytes, 0, 0, 0));
            for (&key, entry) in within.filter(|(_, entry)| entry.is_fixed) {
                match entries.get(&(key.0 - own + other, key.1, key.2, key.3)) {
                    Some(twin) => exchanged.push((
                        key,
                        Entry { residency: twin.residency.clone(), ..(**entry).clone() },
                    )),
                    None => alone.push(key),
                }
            }
        }
        entries.extend(exchanged.into_iter().map(|(key, entry)| (key, Arc::new(entry))));
        drop(entries);
        let at = Location::caller();
        alone.into_iter().try_for_each(|key| self.give_up(key, at))
    }

    /// The value that holds a fixed-size array is about to be written on the host.
    #[track_caller]
    pub fn give_up_array(&self, cell: &Shape, run: &Run, at: Location) -> Result<()> {
        self.give_up(key(cell, run, 1), at)
    }

    #[track_caller]
    fn give_up(&self, key: Key, at: Location) -> Result<()> {
        let Some(entry) = self.entries.lock().get(&key).cloned() else { return Ok(()) };
        entry.tracked().give_to_host(at)?;
        if entry.is_in_enum {
            for variable in self.variables.lock().iter_mut() {
                variable.tracked &= variable.held.iter().all(|held| held.key != key);
            }
            self.entries.lock().remove(&key);
        }
        Ok(())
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
        let shape = *variable.shape.get_or_insert_with(|| {
            let (shape, reached) = (shape(), variable.reached);
            let arrays = InlineArray::all_in(shape).into_iter();
            variable.arrays =
                arrays.map(|one| (one.clone(), reached.lets_stay(shape, &one))).collect();
            shape
        });
        let mut parked = std::mem::take(&mut variable.parked).into_iter();
        let mut entries = self.entries.lock();
        variable.held.clear();
        let mut inline = Vec::new();
        for (array, may_stay) in &variable.arrays {
            // SAFETY: `value` is the variable, and `shape` that of its type.
            let part = unsafe { part_of(shape, value.cast_mut(), &array.steps) };
            let Some((cell, run)) = part.and_then(|(shape, host)| Run::of_fixed_array(shape, host))
            else {
                continue;
            };
            if *may_stay {
                inline.push((array, cell, run));
            } else if !array.is_shared {
                // A swap of pointers may have brought it from a variable where it could stay.
                entries.remove(&key(cell, &run, 1)).inspect(|old| or_panic(old.tracked().fetch()));
            }
        }
        // With no buffer, the cells lie inline.
        let mut add = |buffer: Option<&Buffer>,
                       array: Option<&InlineArray>,
                       cell: &'static Shape,
                       runs: &[&Run]| {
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
            let steps = buffer.map(|buffer| &buffer.path.steps).or(array.map(|array| &array.steps));
            variable.held.push(Held { key, fields: fields_in(steps.expect("it is one of them")) });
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
                let is_shared = buffer.is_some_and(|buffer| !buffer.exclusive)
                    || array.is_some_and(|array| array.is_shared);
                let is_in_enum = array.is_some_and(|array| array.is_in_enum);
                Arc::new(Entry {
                    residency,
                    shape: cell,
                    segments,
                    window,
                    is_fixed,
                    is_shared,
                    is_in_enum,
                })
            });
        };
        inline.into_iter().for_each(|(array, cell, run)| add(None, Some(array), cell, &[&run]));
        let add = |buffer: &Buffer, cell, runs: &[&Run]| add(Some(buffer), None, cell, runs);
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

    /// Follows a `mem::swap` of two tracked variables, whose values are at these addresses. They may
    /// have to be tracked again.
    pub(super) fn swap(&self, numbers: [usize; 2], addresses: [usize; 2], bytes: usize) {
        let mut variables = self.variables.lock();
        let Ok([a, b]) = variables.get_disjoint_mut(numbers) else { return };
        let is_alike =
            |(a, b): (&(InlineArray, bool), &(InlineArray, bool))| a.1 == b.1 && !a.0.is_in_enum;
        if a.arrays.len() != b.arrays.len() || !a.arrays.iter().zip(&b.arrays).all(is_alike) {
            return (a.tracked, b.tracked) = (false, false);
        }
        std::mem::swap(&mut a.held, &mut b.held);
        // Inline arrays have not gone to the other variable, but their cells have.
        for (variable, [own, other]) in [(a, addresses), (b, [addresses[1], addresses[0]])] {
            for Held { key, .. } in &mut variable.held {
                if key.0.wrapping_sub(other) < bytes {
                    key.0 = key.0 - other + own;
                }
            }
        }
    }
}
