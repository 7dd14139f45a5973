//! Reads the lengths and strides that a verdict rests on, and remembers what it read.

use std::collections::HashMap;

use super::Captured;
use super::input::Input;
use crate::analysis::{HostValues, Key, Route};
use crate::data::marshal::{each_field, field_of};
use crate::data::plan::Run;
use crate::data::residency::Tracked;
use crate::data::shape::{Extent, Form, Shape};

/// Each launch reads again what its verdict rests on. So the cells of one array are called unknown
/// beyond this many, unless the proof then fails.
const CELLS_OF_ONE_ARRAY: usize = 256;

pub struct Observation {
    pub route: Route,
    pub value: i128,
}

/// A place in a capture.
pub struct Spot {
    pub shape: &'static Shape,
    pub host: *mut u8,
    /// What the last pointer on the way points to.
    pub extent: Extent,
    pub in_element: bool,
    /// The variant, if the place is the tag of the enum at `host`.
    pub tag: Option<usize>,
}

pub struct Reader<'a> {
    inputs: &'a [Input],
    captures: &'a [Captured<'a>],
    /// Whether to bring a stale buffer up to date, and to read all of a large array, or to call their
    /// cells unknown.
    pub may_fetch: bool,
    pub observations: Vec<Observation>,
    /// Made only for a proof, as each launch makes a reader.
    index: Option<Box<Index>>,
}

#[derive(Default)]
struct Index {
    values: HashMap<Route, Option<i128>>,
    /// How many places have been read in each outermost array.
    cells: HashMap<Route, usize>,
}

impl<'a> Reader<'a> {
    /// # Safety
    /// The captures are valid, and match the inputs.
    pub unsafe fn new(inputs: &'a [Input], captures: &'a [Captured<'a>], may_fetch: bool) -> Self {
        Reader { inputs, captures, may_fetch, observations: Vec::new(), index: None }
    }

    /// Whether a verdict that made these observations holds now. One that did without a value
    /// holds whatever that value is.
    #[inline]
    pub fn confirms(&self, observations: &[Observation]) -> bool {
        observations.iter().all(|seen| self.value(seen.route.0, &seen.route.1) == Some(seen.value))
    }

    /// The bits of the scalar at a place, or the length of the slice there.
    #[inline(always)]
    pub fn value(&self, capture: usize, path: &[Key]) -> Option<i128> {
        let Spot { shape, host, extent, tag, .. } = self.find(capture, path)?;
        let Some(scalar) = shape.ty.scalar() else {
            return Some(tag.unwrap_or(extent.len) as i128);
        };
        // SAFETY: the spot is a scalar of this size, and is current.
        Some(scalar.decode(unsafe {
            match scalar.size() {
                1 => host.read().into(),
                2 => host.cast::<u16>().read().into(),
                4 => host.cast::<u32>().read().into(),
                _ => host.cast::<u64>().read(),
            }
        }))
    }

    #[inline(always)]
    pub fn find(&self, capture: usize, path: &[Key]) -> Option<Spot> {
        let (input, captured) = (&self.inputs[capture], &self.captures[capture]);
        // SAFETY: each step stays within a valid value, and stale cells are not entered.
        unsafe {
            let (mut shape, mut host) = (input.shape, input.locate(captured));
            let (mut extent, mut in_element) = (Extent::on_host(host, 1), false);
            for key in path {
                if !in_element && let Some(array) = captured.scope().fixed_array(shape, host) {
                    self.is_readable(array).then_some(())?;
                }
                match (key, &shape.form) {
                    (Key::Field(0), Form::Enum { .. }) => {
                        let tag = Some(each_field(shape, host, |_, _, _| ())?);
                        return Some(Spot { shape, host, extent, in_element, tag });
                    }
                    (&Key::Field(number), _) => (shape, host) = field_of(shape, host, number)?,
                    (Key::Deref, Form::Pointer { target, open, .. }) => {
                        extent = open(host);
                        (shape, host) = (target, extent.data);
                    }
                    (&Key::Index(index), &Form::Array(element, len)) if index < len => {
                        (shape, host, in_element) =
                            (element, host.add(index * element.host_size), true);
                    }
                    (&Key::Index(index), &Form::Slice(element)) if index < extent.len => {
                        let run = Run { extent, window: 0..extent.len, row: None };
                        self.make_current(captured, element, &run, in_element)?;
                        (shape, host, in_element) =
                            (element, host.add(index * element.host_size), true);
                    }
                    _ => return None,
                }
            }
            Some(Spot { shape, host, extent, in_element, tag: None })
        }
    }

    #[inline(never)]
    fn is_readable(&self, buffer: Tracked) -> bool {
        buffer.host_is_current() || self.may_fetch && buffer.fetch().is_ok()
    }

    /// # Safety
    /// The run is cells of this shape, under the capture.
    #[inline(never)]
    unsafe fn make_current(
        &self,
        captured: &Captured,
        shape: &'static Shape,
        run: &Run,
        in_element: bool,
    ) -> Option<()> {
        let entry = captured.regions.iter().find_map(|table| table.entry(shape, run, 1));
        // SAFETY: the run was opened from a capture, which stays borrowed while the reader lives.
        let own = unsafe { run.tracked(shape) };
        let is_current = match own.or_else(|| Some(entry.as_ref()?.tracked())) {
            Some(tracked) => self.is_readable(tracked),
            // A row that a region has packed with others is not worth finding.
            None => captured.regions.is_empty() || !in_element || shape.ty.has_pointers,
        };
        is_current.then_some(())
    }
}

impl HostValues for Reader<'_> {
    fn read(&mut self, capture: usize, path: &[Key]) -> Option<i128> {
        let (index, route) = (self.index.get_or_insert_default(), (capture, path.to_vec()));
        if let Some(&seen) = index.values.get(&route) {
            return seen;
        }
        if let Some(depth) = path.iter().position(|key| matches!(key, Key::Index(_))) {
            let count = index.cells.entry((capture, path[..depth].to_vec())).or_default();
            *count += 1;
            if *count > CELLS_OF_ONE_ARRAY && !self.may_fetch {
                return None;
            }
        }
        let value = self.value(capture, path);
        self.index.get_or_insert_default().values.insert(route.clone(), value);
        self.observations.extend(value.map(|value| Observation { route, value }));
        value
    }
}
