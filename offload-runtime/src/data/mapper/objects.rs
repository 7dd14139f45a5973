//! Maps the values behind trait objects, which a loop only reads.

use std::collections::BTreeMap;

use smallvec::smallvec;

use super::{Mapper, Scope};
use crate::data::objects::shape_by_number;
use crate::data::plan::{Buffer, Few, Run};
use crate::device::Address;
use crate::error::Result;

impl<'a> Mapper<'a> {
    /// The device address of each object. Those of one type travel together, and one that is shared
    /// among them travels once.
    ///
    /// # Safety
    /// The runs were opened from this buffer's pointers, which are to trait objects, and are borrowed
    /// as for [`map`](Self::map).
    #[track_caller]
    pub(super) unsafe fn place_objects(
        &mut self,
        buffer: &Buffer,
        objects: &[Run],
        scope: Scope<'a>,
    ) -> Result<Few<Address>> {
        let mut by_type = BTreeMap::<usize, BTreeMap<*mut u8, Address>>::new();
        for Run { extent, .. } in objects {
            by_type.entry(extent.len).or_default().insert(extent.data, 0);
        }
        for (&number, values) in &mut by_type {
            // Lowering refuses to call a method of any other type.
            let Some(shape) = shape_by_number(number) else { continue };
            let runs = Vec::from_iter(values.keys().map(|&value| Run::single(value)));
            let scope = Scope { section: None, ..scope };
            // SAFETY: an object's number is that of its type, so the runs are values of this shape.
            let addresses =
                unsafe { self.place(&buffer.of_object(shape), None, shape, &runs, scope)? };
            values.values_mut().zip(addresses).for_each(|(slot, address)| *slot = address);
        }
        let mut addresses = smallvec![];
        addresses.extend(objects.iter().map(|run| by_type[&run.extent.len][&run.extent.data]));
        Ok(addresses)
    }
}
