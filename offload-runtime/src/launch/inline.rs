//! Fixed-size arrays within a captured struct, as when a loop calls one of its methods.
//!
//! A struct reaches a device as one value. So that an array in it need not travel with it, the kernel
//! is changed to keep that array [apart](crate::data::inline), and the mapper then treats it as a boxed
//! one. An array that is left in its place has to be current on the host.

use super::input::Input;
use super::{Captured, Prepared, Request};
use crate::analysis::writes;
use crate::data::inline::{InlineArray, part_of};
use crate::data::plan::{Buffer, Run};
use crate::device::Device;
use crate::error::Result;
use crate::ir::*;

/// A smaller array is sent with its struct, unless only a device has its cells.
const LARGE_BYTES: usize = 256;
/// Outside a region, each array that is apart takes up one of the few images that are remembered.
const MOST_OUTSIDE_REGIONS: usize = 4;

/// What a loop does with an array that is in its place.
pub struct ArrayUse {
    path: Path,
    bytes: usize,
    is_used: bool,
    is_written: bool,
    /// The kernel needs no value or pointer that has the array in it.
    is_separable: bool,
}

impl ArrayUse {
    fn all(kernel: &Kernel, inputs: &[Input], wanted: impl Fn(usize) -> bool) -> Vec<ArrayUse> {
        let mut all = Vec::new();
        for (capture, input) in inputs.iter().enumerate().filter(|(capture, _)| wanted(*capture)) {
            let is_private = kernel.privates.iter().any(|&(private, _)| private == capture);
            let is_reduced = kernel.reductions.iter().any(|all| all.captures.contains(&capture));
            for InlineArray { steps, shape, .. } in InlineArray::all_in(input.shape) {
                let path = Path { capture, steps };
                let changes = is_reduced || kernel.is_swapped(&path);
                all.extend((!path.steps.is_empty() && !is_private).then_some(ArrayUse {
                    path,
                    bytes: shape.ty.size,
                    is_used: changes,
                    is_written: changes,
                    is_separable: !changes,
                }));
            }
        }
        if !all.is_empty() {
            kernel.walk(|stmt| all.iter_mut().for_each(|array| array.note(kernel, stmt)));
        }
        all
    }

    fn note(&mut self, kernel: &Kernel, stmt: &Stmt) {
        let meets = |place: &Place| {
            let mut steps = place.path.iter().zip(&self.path.steps);
            place.root == Root::Capture(self.path.capture)
                && steps.all(|(proj, step)| proj.step() == *step)
        };
        match stmt {
            Stmt::Touch(Touch { usage: Use::Borrow { .. } | Use::InTeam(_), .. }) => {}
            Stmt::Touch(Touch { place, usage, .. }) if meets(place) => {
                let is_atomic = kernel.ty_at(&self.path).contains(&|ty| ty.is(LangItem::Atomic));
                self.is_used = true;
                self.is_written |= writes(*usage) || is_atomic;
            }
            Stmt::Assign(to, rvalue) => {
                let is_blocked = |place: &Place| {
                    let is_copy = matches!(rvalue, Rvalue::Load(_));
                    meets(place)
                        && place.path.len() < self.path.steps.len()
                        && !(is_copy && holds_as_field(place, &self.path))
                };
                self.is_separable &= !([to].into_iter().chain(rvalue.place()).any(is_blocked));
            }
            _ => {}
        }
    }
}

/// Whether only fields of structs lie between a place and an array below it.
fn holds_as_field(place: &Place, array: &Path) -> bool {
    let is_above = Path::of(place).is_some_and(|path| path.contains(array) && path != *array);
    let into_field = |ty: Ty, step: &Step| {
        ty.record().is_some_and(|record| !record.is_enum()).then(|| step.apply(ty))
    };
    is_above && array.steps[place.path.len()..].iter().try_fold(place.ty, into_field).is_some()
}

impl Kernel {
    fn keep_apart(&mut self, array: &Path) {
        let holds_it = |place: &Place| holds_as_field(place, array);
        self.rewrite(|b, stmt| match &stmt {
            Stmt::Assign(to, Rvalue::Load(from)) => {
                b.copy_by_fields(to, from, &|to, from| holds_it(to) || holds_it(from))
            }
            _ => b.emit(stmt),
        });
        let (boxed, depth) = (self.ty_at(array).owned(), array.steps.len());
        let capture = &mut self.captures[array.capture];
        capture.ty = capture.ty.with_part(&array.steps, boxed);
        let whole = capture.ty;
        self.walk_mut(|stmt| {
            let mut is_within = false;
            for place in stmt.places_mut().filter(|at| at.root == Root::Capture(array.capture)) {
                is_within = place.steps().starts_with(&array.steps);
                if is_within {
                    place.path.insert(depth, Proj::Deref);
                }
                place.ty = place.path.iter().fold(whole, |ty, proj| proj.apply(ty));
            }
            if let Stmt::Touch(Touch { borrowed_at: Some(steps), .. }) = stmt {
                *steps += usize::from(is_within && *steps >= depth);
            }
        });
    }
}

impl Prepared {
    /// The arrays in their places that a region may have on a device, if the loop uses them.
    pub(super) fn arrays_in_regions(
        kernel: &Kernel,
        inputs: &[Input],
        captures: &[Captured],
    ) -> Vec<ArrayUse> {
        let mut all = ArrayUse::all(kernel, inputs, |number| !captures[number].regions.is_empty());
        all.retain(|array| array.is_used);
        all
    }

    /// Keeps apart the arrays that would otherwise travel at each launch on resident data.
    pub(super) fn with_large_arrays_apart(self, captures: &[Captured]) -> Prepared {
        let is_in_region = |capture: usize| !captures[capture].regions.is_empty();
        let has_resident = |(capture, input): (usize, &Input)| {
            let is_resident = |buffer: &Buffer| buffer.used && buffer.may_be_resident();
            is_in_region(capture) || input.buffers.iter().any(is_resident)
        };
        if !self.inputs.iter().enumerate().any(has_resident) {
            return self;
        }
        let mut arrays = ArrayUse::all(&self.kernel, &self.inputs, |_| true);
        arrays.retain(|ArrayUse { path, bytes, is_written, is_separable, .. }| {
            let is_parameter = matches!(self.parameters.captures[path.capture], Passing::Inline(_))
                && !path.steps.contains(&Step::Deref);
            *is_separable
                && (*bytes >= LARGE_BYTES && !is_parameter
                    || *is_written && is_in_region(path.capture))
        });
        let is_outside = |array: &ArrayUse| array.is_used && !is_in_region(array.path.capture);
        if arrays.iter().filter(|array| is_outside(array)).count() > MOST_OUTSIDE_REGIONS {
            arrays.retain(|array| !is_outside(array));
        }
        self.with_apart(arrays.iter(), captures).unwrap_or(self)
    }

    /// `None` if there are no arrays.
    fn with_apart<'a>(
        &self,
        arrays: impl Iterator<Item = &'a ArrayUse>,
        captures: &[Captured],
    ) -> Option<Prepared> {
        let mut kernel = None;
        for array in arrays {
            kernel.get_or_insert_with(|| self.kernel.clone()).keep_apart(&array.path);
        }
        Some(Prepared::of_changed(kernel?, captures))
    }
}

impl Request<'_> {
    /// The form of the loop to run, with each array that it uses in its place made current on the host.
    ///
    /// # Safety
    /// The captures are borrowed for the call, and are those that `prepared` was made for.
    #[inline(never)]
    #[track_caller]
    pub(super) unsafe fn with_current_arrays<'p>(
        &self,
        prepared: &'p Prepared,
        device: Device,
    ) -> Result<&'p Prepared> {
        let find = |ArrayUse { path, .. }: &ArrayUse| {
            let (input, captured) = (&prepared.inputs[path.capture], &self.captures[path.capture]);
            // SAFETY: the capture is a borrowed value of its input's shape.
            let (shape, host) =
                unsafe { part_of(input.shape, input.locate(captured), &path.steps)? };
            Some((captured.scope(), shape, host))
        };
        let tracked = |array| find(array).and_then(|(scope, at, host)| scope.fixed_array(at, host));
        let is_away = |array: &&'p ArrayUse| {
            array.is_separable && tracked(array).is_some_and(|cells| !cells.host_is_current())
        };
        let mut away = prepared.arrays_in_place.iter().filter(is_away).peekable();
        if !device.is_cpu() && away.peek().is_some() {
            let more = || prepared.with_apart(away, self.captures).expect("there is one").into();
            // SAFETY: it has been made for the same captures.
            return unsafe {
                self.with_current_arrays(prepared.with_more_apart.get_or_init(more), device)
            };
        }
        for array in &prepared.arrays_in_place {
            if !array.is_written {
                tracked(array).map_or(Ok(()), |cells| cells.fetch())?;
            } else if let Some((scope, shape, host)) = find(array) {
                let (cell, run) = Run::of_fixed_array(shape, host).expect("it is one");
                let at = self.directive.at;
                scope.regions.iter().try_for_each(|table| table.give_up_array(cell, &run, at))?;
            }
        }
        Ok(prepared)
    }
}
