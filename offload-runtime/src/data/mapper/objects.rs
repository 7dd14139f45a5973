//! Maps the values behind trait objects.

use std::collections::HashMap;

use super::{Mapper, Scope};
use crate::data::objects::by_type;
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
        let mut placed = HashMap::new();
        for (number, shape, runs) in by_type(objects) {
            let (buffer, scope) =
                (buffer.of_object(number, shape), Scope { section: None, ..scope });
            // SAFETY: an object's number is that of its type, so the runs are values of this shape.
            let addresses = unsafe { self.place(&buffer, None, shape, &runs, scope)? };
            placed.extend(runs.iter().map(|run| (run.extent.data, number)).zip(addresses));
        }
        // Lowering refuses to call a method of any other type.
        let address =
            |run: &Run| placed.get(&(run.extent.data, run.extent.len)).map_or(0, |at| *at);
        Ok(objects.iter().map(address).collect())
    }
}
