//! Reads the lengths and strides that a verdict rests on, and remembers what it read.

use super::Captured;
use super::prepared::Input;
use crate::analysis::{HostValues, Key};
use crate::data::marshal::{each_field, field_of};
use crate::data::plan::Run;
use crate::data::shape::{Form, Shape};

pub struct Observation {
    capture: usize,
    path: Vec<Key>,
    value: Option<i128>,
}

pub struct Reader<'a> {
    inputs: &'a [Input],
    captures: &'a [Captured<'a>],
    /// Whether to bring a stale buffer up to date, or to call its cells unknown.
    may_fetch: bool,
    pub observations: Vec<Observation>,
}

impl<'a> Reader<'a> {
    /// # Safety
    /// The captures are valid, and match the inputs.
    pub unsafe fn new(inputs: &'a [Input], captures: &'a [Captured<'a>], may_fetch: bool) -> Self {
        Reader { inputs, captures, may_fetch, observations: Vec::new() }
    }

    /// Whether a verdict that made these observations holds now. One that did without a value
    /// holds whatever that value is.
    pub fn confirms(&self, observations: &[Observation]) -> bool {
        observations
            .iter()
            .all(|seen| seen.value.is_none() || self.value(seen.capture, &seen.path) == seen.value)
    }

    /// The bits of the scalar at a place, or the length of the slice there.
    pub fn value(&self, capture: usize, path: &[Key]) -> Option<i128> {
        let (input, captured) = (&self.inputs[capture], &self.captures[capture]);
        // SAFETY: each step stays within a valid value, and stale cells are not entered.
        unsafe {
            let (mut shape, mut host) = (input.shape, input.locate(captured));
            let (mut run, mut in_element) = (Run::single(host), false);
            for key in path {
                match (key, &shape.form) {
                    (Key::Field(0), Form::Enum { .. }) => {
                        return each_field(shape, host, |_, _, _| ()).map(|tag| tag as i128);
                    }
                    (&Key::Field(number), _) => (shape, host) = field_of(shape, host, number)?,
                    (Key::Deref, Form::Pointer { target, open, .. }) => {
                        let extent = open(host);
                        run = Run { extent, window: 0..extent.len, row: None };
                        (shape, host) = (target, extent.data);
                    }
                    (&Key::Index(index), &Form::Array(element, len)) if index < len => {
                        (shape, host, in_element) =
                            (element, host.add(index * element.host_size), true);
                    }
                    (&Key::Index(index), &Form::Slice(element)) if index < run.extent.len => {
                        self.make_current(captured, element, &run, in_element)?;
                        (shape, host, in_element) =
                            (element, host.add(index * element.host_size), true);
                    }
                    _ => return None,
                }
            }
            let Some(scalar) = shape.ty.scalar() else { return Some(run.extent.len as i128) };
            let mut bits = [0; 8];
            bits.as_mut_ptr().copy_from_nonoverlapping(host, scalar.size());
            Some(scalar.decode(u64::from_le_bytes(bits)))
        }
    }

    /// # Safety
    /// The run is cells of this shape, under the capture.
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
            Some(tracked) => tracked.host_is_current() || self.may_fetch && tracked.fetch().is_ok(),
            // A row that a region has packed with others is not worth finding.
            None => captured.regions.is_empty() || !in_element || shape.ty.has_pointers,
        };
        is_current.then_some(())
    }
}

impl HostValues for Reader<'_> {
    fn read(&mut self, capture: usize, path: &[Key]) -> Option<i128> {
        if let Some(seen) =
            self.observations.iter().find(|seen| seen.capture == capture && seen.path == path)
        {
            return seen.value;
        }
        let value = self.value(capture, path);
        self.observations.push(Observation { capture, path: path.to_vec(), value });
        value
    }
}
