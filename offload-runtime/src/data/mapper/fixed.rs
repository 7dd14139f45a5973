//! Captures whose own bytes go to device memory, and not into the kernel's parameters: large
//! values, and fixed-size arrays that the loop writes or that a region keeps.

use std::sync::Arc;

use super::{Label, Mapper, Scope};
use crate::data::images::{self, SentImages};
use crate::data::marshal::Image;
use crate::data::plan::{Buffer, Few, Run};
use crate::data::residency::Tracked;
use crate::data::shape::Shape;
use crate::device::{Address, Allocation};
use crate::error::Result;
use crate::ir::{Path, Ty};

impl<'a> Scope<'a> {
    /// What a region knows of the value at this address, if that is a fixed-size array that it keeps.
    #[inline]
    pub fn fixed_array(self, shape: &'static Shape, host: *const u8) -> Option<Tracked<'a>> {
        if self.regions.is_empty() {
            return None;
        }
        let (cell, run) = Run::of_fixed_array(shape, host)?;
        self.tracked(cell, &run)
    }

    /// What a region knows of a buffer of plain cells, or of a section of it.
    pub fn tracked(self, cell: &Shape, run: &Run) -> Option<Tracked<'a>> {
        let entry = self.regions.iter().find_map(|table| table.entry(cell, run, 1))?;
        // SAFETY: an entry leaves its table only in an `update` or a swap, which need the variable,
        // and a scope exists only while a loop borrows that.
        Some(unsafe { &*Arc::as_ptr(&entry) }.tracked())
    }
}

impl<'a> Mapper<'a> {
    /// Has the loop use a region's fixed-size array, or the buffer of a reduced cell, where it is.
    /// `present` does not apply to it.
    #[track_caller]
    pub fn fixed_array(
        &mut self,
        array: Tracked<'a>,
        path: &Path,
        name: &str,
        is_written: bool,
    ) -> Result<Address> {
        self.resident(Label { path, name, present: false }, array, is_written, true)
    }

    /// Sends a value that the loop may write.
    pub fn send_variable(&mut self, image: &Image, name: &str) -> Result<Arc<Allocation>> {
        let memory = images::send(image, self.device, name)?;
        self.keep(memory.clone(), None);
        Ok(memory)
    }

    /// Sends a value that the loop only reads, unless a loop on the same resident data lately has.
    ///
    /// # Safety
    /// The image is an encoded value of `ty`.
    pub unsafe fn send_constant(
        &mut self,
        ty: Ty,
        image: Image,
        name: &str,
        scope: Scope,
    ) -> Result<Address> {
        let region = scope.regions.first().map(|table| &table.images);
        let remembered = region.or(self.images_beside(0));
        // SAFETY: the image is a value of `ty`.
        let memory = unsafe { self.send_or_reuse(remembered, ty, image, name)? };
        Ok(self.keep(memory, None))
    }

    /// Looks for resident data in a capture, beside which images can be remembered.
    ///
    /// # Safety
    /// The buffers are those under the value's shape, and it is borrowed for as long as the mapper lives.
    pub unsafe fn seek_home(
        &mut self,
        buffers: &[Buffer],
        (shape, value): (&Shape, *const u8),
        scope: Scope<'a>,
    ) {
        let beside = |buffer: &Buffer| {
            let mut found = Few::new();
            // SAFETY: the one run is a value of the shape, and what it points to is borrowed with it.
            let array = unsafe {
                buffer.find(shape, &[Run::single(value)], false, &mut found);
                buffer.open(found.first()?, None).tracked(buffer.target()?.cell())?
            };
            Some(&array.residency().images)
        };
        let mut arrays = buffers.iter().filter(|buffer| buffer.used && buffer.may_be_resident());
        let region = scope.regions.first().map(|table| &table.images);
        self.home = self.home.or(region).or_else(|| arrays.find_map(beside));
    }

    pub(super) fn has_home(&self) -> bool {
        self.home.is_some()
    }

    /// Where the resident buffer that the loop has mapped as this number remembers images.
    pub(super) fn images_beside(&self, resident: usize) -> Option<&'a SentImages> {
        Some(&self.residents.get(resident)?.tracked.residency().images)
    }

    /// # Safety
    /// The image is encoded values of `ty`.
    pub(super) unsafe fn send_or_reuse(
        &self,
        remembered: Option<&SentImages>,
        ty: Ty,
        image: Image,
        name: &str,
    ) -> Result<Arc<Allocation>> {
        match remembered {
            // SAFETY: the image is values of `ty`.
            Some(sent) => unsafe { sent.find_or_send(ty, image, self.device, name) },
            None => images::send(&image, self.device, name),
        }
    }
}
