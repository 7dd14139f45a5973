//! The fixed-size arrays that lie inline in a region's variable. They are a part of its own bytes, so
//! one can go stale on the host only if nothing in the region uses those bytes behind the table's back.

use super::table::{Parts, overlaps};
use crate::data::marshal::each_field;
use crate::data::plan::Run;
use crate::data::shape::{Form, Shape};
use crate::ir::Origin;

/// What the macro has seen of the code in a region, for one variable.
#[derive(Clone, Copy, Default)]
#[doc(hidden)]
pub struct Reached {
    /// No code copies or moves the variable, or can reach it by another name.
    pub stays_put: bool,
    /// The parts that host code uses outside an `update`.
    pub by_host: Parts<'static>,
    /// The parts that a loop captures or that are swapped. The table hears of it if one is an array,
    /// but not if it holds one.
    pub tracked: Parts<'static>,
}

/// An array that may stay on a device.
pub struct InlineArray {
    /// The numbers of the fields that lead to it.
    pub fields: Vec<usize>,
    pub cell: &'static Shape,
    pub run: Run,
}

impl Reached {
    /// # Safety
    /// `value` is the variable, and `shape` that of its type.
    pub(super) unsafe fn arrays(
        &self,
        shape: &'static Shape,
        value: *const u8,
    ) -> Vec<InlineArray> {
        let mut arrays = Vec::new();
        let mut pending = Vec::from_iter(self.stays_put.then(|| (shape, value, Vec::new())));
        while let Some((part, host, fields)) = pending.pop() {
            let is_struct = |shape: &Shape| {
                matches!(shape.form, Form::Fields(_))
                    && shape.ty.record().is_some_and(|record| record.origin != Origin::Library)
            };
            if let Some((cell, run)) = Run::of_fixed_array(part, host) {
                arrays.push(InlineArray { fields, cell, run });
            } else if is_struct(part) {
                let visit = |number, field, host: *mut u8| {
                    pending.push((field, host.cast_const(), [&fields[..], &[number]].concat()))
                };
                // SAFETY: `host` is a value of this shape.
                unsafe { each_field(part, host.cast_mut(), visit) };
            } else if let Form::Pointer { target, open, .. } = part.form
                && is_struct(target)
            {
                // SAFETY: `host` is a pointer of the kind that `open` is for.
                pending.push((target, unsafe { open(host) }.data.cast_const(), fields));
            }
        }
        arrays.retain(|array| {
            let reaches = |names: &&[&str]| overlaps(shape, names, &array.fields);
            !self.by_host.iter().any(reaches)
                && self
                    .tracked
                    .iter()
                    .filter(|names| reaches(names))
                    .all(|names| spells(shape, names, &array.fields))
        });
        arrays
    }
}

/// Whether the names are those of just these fields.
fn spells(shape: &Shape, names: &[&str], fields: &[usize]) -> bool {
    let end = names.iter().zip(fields).try_fold(shape.ty, |ty, (name, &number)| {
        let record = std::iter::successors(Some(ty), |ty| ty.target()).last()?.record()?;
        (record.field(None, name)? == number).then(|| record.fields[number].ty)
    });
    names.len() == fields.len() && end.is_some()
}
