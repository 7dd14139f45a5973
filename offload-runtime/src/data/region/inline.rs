//! The fixed-size arrays that lie inline in a region's variable. They are a part of its own bytes, so
//! one can go stale on the host only if nothing in the region uses those bytes behind the table's back.

use super::table::{Parts, fields_in, overlaps};
use crate::data::inline::InlineArray;
use crate::data::shape::Shape;

/// What the macro has seen of the code in a region, for one variable.
#[derive(Clone, Copy, Default)]
#[doc(hidden)]
pub struct Reached {
    /// No code copies or moves the variable, or can reach it by another name.
    pub stays_put: bool,
    /// The parts that host code uses outside an `update`.
    pub by_host: Parts<'static>,
    /// The parts that a loop captures or that are swapped, which the table hears of.
    pub tracked: Parts<'static>,
}

impl Reached {
    /// Whether an array in a variable of this shape may stay on a device.
    pub(super) fn lets_stay(&self, shape: &Shape, array: &InlineArray) -> bool {
        let fields = fields_in(&array.steps);
        let reaches = |names: &&[&str]| overlaps(shape, names, &fields);
        self.stays_put
            && !self.by_host.iter().any(reaches)
            && self
                .tracked
                .iter()
                .filter(|names| reaches(names))
                .all(|own| spells(shape, own, &fields))
    }
}

/// Whether the names are those of the first of these fields. A `Deref` would run on the host.
fn spells(shape: &Shape, names: &[&str], fields: &[usize]) -> bool {
    let end = names.iter().zip(fields).try_fold(shape.ty, |ty, (name, &number)| {
        let record = std::iter::successors(Some(ty), |ty| ty.target()).last()?.record()?;
        (record.field(None, name)? == number).then(|| record.fields[number].ty)
    });
    names.len() <= fields.len() && end.is_some()
}
