//! A launch on a device with memory of its own: map, run, report, copy back.

use std::mem::MaybeUninit;
use std::sync::Arc;

use smallvec::SmallVec;

use super::variants::Variant;
use super::{Dispatch, Launch};
use crate::data::mapper::{Mapper, put_words};
use crate::data::marshal::{self, Found, blank_image};
use crate::data::plan::Run;
use crate::device::{Allocation, Channel, Fault};
use crate::error::Result;
use crate::ir::{Passing, Setting};
use crate::schedule::{Geometry, Mapping, Staying};

type Words = SmallVec<[MaybeUninit<u64>; 64]>;

/// A capture in device memory whose inline part the loop may write.
type WrittenInline = (usize, Arc<Allocation>);

impl Launch<'_> {
    #[track_caller]
    pub(super) fn on_device(&self) -> Result<()> {
        let (directive, kernel) = (self.request.directive, &self.prepared.kernel);
        let staying = self.staying();
        let report = self.prepared.report_bytes.filter(|_| !staying.is_unreported);
        let may_defer =
            directive.options.nowait && (kernel.reductions.is_none() || staying.is_unreported);
        let mut mapper = self.mapper(!may_defer);
        let repeated = self.repeated_dispatch(&staying)?;
        let new: Dispatch;
        let (variant, geometry): (&Variant, &Geometry) = match &repeated {
            Some((variant, geometry)) => (variant, geometry),
            None => {
                new = self.dispatch_with(staying)?;
                (&new.variant, &new.geometry)
            }
        };
        let mut words = Words::new();
        let written_inline = match self.parameters(variant, geometry, &mut words, &mut mapper) {
            Ok(mapped) => mapped,
            Err(error) => return Err(mapper.abandon(error)),
        };
        // SAFETY: the words are this dispatch's, and the mapper keeps what they point to until it
        // finishes, which is after the launch is in the device's queue.
        let mut start =
            |channel: &Channel| unsafe { self.start(variant, geometry, &mut words, channel) };
        let partials = geometry.partial_bytes;
        let fits = partials <= Channel::LEAST_PARTIAL_BYTES;
        if may_defer && mapper.transients == 0 && written_inline.is_empty() && fits {
            self.device.with_deferred_channel(start)?;
            return mapper.finish(false, self.reduced_addresses());
        }
        let fault: Option<Fault> =
            self.device.with_channel(report.unwrap_or(0), partials, |channel| {
                start(channel)?;
                channel.wait(report.is_some())?;
                let fault = channel.take_fault()?;
                mapper.finish(fault.is_some(), self.reduced_addresses())?;
                if fault.is_none() {
                    for (capture, memory) in &written_inline {
                        // SAFETY: `parameters` has put this capture's image there.
                        unsafe { self.fetch_inline(*capture, memory)? };
                    }
                    // Last, as a reduced cell may lie in something that has just come back.
                    // SAFETY: the kernel has reported its state there.
                    unsafe {
                        self.store_reductions(channel.result(), &variant.schedule.staying);
                        self.store_target_report(channel.result());
                    }
                }
                Ok(fault)
            })?;
        match self.device.deferred_fault()?.or(fault) {
            Some(fault) => fault.raise(),
            None => Ok(()),
        }
    }

    #[track_caller]
    fn parameters<'m>(
        &'m self,
        variant: &Variant,
        geometry: &Geometry,
        words: &mut Words,
        mapper: &mut Mapper<'m>,
    ) -> Result<Vec<WrittenInline>> {
        let layout = &variant.parameters;
        words.resize(layout.words(), MaybeUninit::new(0));
        let [direct, captures, _] = layout.split(words);
        // SAFETY: any bytes may be seen as `MaybeUninit`.
        let (_, captures, _) = unsafe { captures.align_to_mut::<MaybeUninit<u8>>() };
        if self.prepared.has_spines {
            for (number, input) in self.prepared.inputs.iter().enumerate() {
                let value = (input.shape, self.locate(number).cast_const());
                // SAFETY: the capture is a value of this shape, and is borrowed for the launch.
                unsafe { mapper.seek_home(&input.buffers, value, self.scope(number)) };
            }
        }
        let (mut written_inline, mut constants) = (Vec::new(), Vec::new());
        for (number, (input, passing)) in
            self.prepared.inputs.iter().zip(&layout.captures).enumerate()
        {
            let name = &self.prepared.kernel.captures[number].name;
            let is_parameter = matches!(passing, Passing::Inline(_));
            if let Passing::Indirect(offset) = *passing
                && let Some(address) = self.map_staying_cell(number, mapper)?
            {
                put_words(captures, offset, &[address]);
                continue;
            }
            if input.is_fixed_array()
                && let (Some(address), &Passing::Indirect(offset)) =
                    (self.map_fixed_array(number, is_parameter, mapper)?, passing)
            {
                put_words(captures, offset, &[address]);
                continue;
            }
            let mut indirect = Vec::new();
            let image = match *passing {
                Passing::Inline(offset) => &mut captures[offset..][..input.shape.ty.size],
                Passing::Indirect(_) => {
                    indirect = blank_image(input.shape.ty.size);
                    &mut indirect[..]
                }
            };
            // SAFETY: the capture is a value of this shape, and the image has its device size.
            unsafe {
                let value = self.locate(number);
                marshal::encode(input.shape, value, image.as_mut_ptr().cast());
                if !input.buffers.is_empty() {
                    let value = (input.shape, &[Run::single(value)][..], false);
                    mapper.map(&input.buffers, value, self.scope(number), image)?;
                }
            }
            if let Some(&(_, bytes)) = geometry.scratch_bytes.iter().find(|rows| rows.0 == number) {
                let rows = Allocation::zeroed(self.device, bytes, name)?;
                put_words(image, 0, &[mapper.keep(Arc::new(rows), None)]);
            }
            for (word, buffer) in direct.iter_mut().zip(&layout.buffers) {
                if buffer.path.capture == number {
                    // SAFETY: the slice is one word long.
                    *word = unsafe {
                        image[buffer.offset..][..8]
                            .as_ptr()
                            .cast::<MaybeUninit<u64>>()
                            .read_unaligned()
                    };
                }
            }
            match *passing {
                Passing::Inline(_) => {}
                Passing::Indirect(offset) if input.written.is_empty() => {
                    constants.push((number, offset, indirect))
                }
                Passing::Indirect(offset) => {
                    let memory = mapper.send_variable(&indirect, name)?;
                    put_words(captures, offset, &[memory.address]);
                    written_inline.push((number, memory));
                }
            }
        }
        // Last, as they are remembered beside the loop's resident buffers.
        for (number, offset, image) in constants {
            let (ty, name) = (
                self.prepared.inputs[number].shape.ty,
                &self.prepared.kernel.captures[number].name,
            );
            // SAFETY: the image was encoded above, from a value of this type.
            let address = unsafe { mapper.send_constant(ty, image, name, self.scope(number))? };
            put_words(captures, offset, &[address]);
        }
        Ok(written_inline)
    }

    /// Fills in the settings, and starts the program's kernels.
    ///
    /// # Safety
    /// The other words are those that `parameters` gave, and what they point to is still mapped.
    #[inline]
    unsafe fn start(
        &self,
        variant: &Variant,
        geometry: &Geometry,
        words: &mut Words,
        channel: &Channel,
    ) -> Result<()> {
        let [.., settings] = variant.parameters.split(words);
        for (word, &setting) in settings.iter_mut().zip(&variant.parameters.settings) {
            word.write(self.setting(setting, geometry, channel));
        }
        self.device.count_launch();
        variant.kernels.iter().try_for_each(|(kernel, is_one_block)| {
            let blocks = if *is_one_block { 1 } else { geometry.blocks };
            // SAFETY: the words and the kernel's source were both derived from `variant.parameters`.
            unsafe {
                match variant.schedule.mapping {
                    Mapping::Whole { blocks: 2.. } => kernel.launch_together(
                        blocks,
                        geometry.threads,
                        words,
                        variant.parameters.buffers.len(),
                    ),
                    _ => kernel.launch(blocks, geometry.threads, words),
                }
            }
        })
    }

    #[inline]
    fn setting(&self, setting: Setting, geometry: &Geometry, channel: &Channel) -> u64 {
        let counts = self.request.counts;
        match setting {
            Setting::Iterations => self.iterations as u64,
            Setting::Count(axis) => counts[axis] as u64,
            Setting::Reciprocal(axis) => {
                let len = if axis + 1 == counts.len() { geometry.row_len } else { counts[axis] };
                (u64::MAX / len as u64).wrapping_add(1)
            }
            Setting::RowLen => geometry.row_len as u64,
            Setting::RowLead => geometry.row_lead as u64,
            Setting::Batch => geometry.batch as u64,
            Setting::Slices => geometry.slices as u64,
            Setting::RelayOffset => geometry.relay_offset as u64,
            Setting::KernelId => self.prepared.fault_id,
            Setting::Mailbox(part) => channel.address(part),
        }
    }

    /// # Safety
    /// `result` is the reductions' state, in device layout, unless all of that stays.
    unsafe fn store_reductions(&self, result: *const u8, staying: &Staying) {
        let kernel = &self.prepared.kernel;
        let Some(reductions) = &kernel.reductions else { return };
        let state = kernel.locals[reductions.state.0].ty.record().expect("a tuple");
        for (part, &capture) in state.fields.iter().zip(&reductions.captures) {
            if staying.captures.contains(&capture) {
                continue;
            }
            let input = &self.prepared.inputs[capture];
            // SAFETY: each part starts with a value of its variable's type, which is borrowed.
            unsafe { marshal::decode(input.shape, result.add(part.offset), self.locate(capture)) };
        }
    }

    /// # Safety
    /// The memory holds the capture's inline part, in device layout.
    unsafe fn fetch_inline(&self, capture: usize, memory: &Allocation) -> Result<()> {
        let (input, mut image) = (&self.prepared.inputs[capture], blank_image(memory.bytes));
        // SAFETY: the image has the allocation's size, and the routes lead to borrowed parts.
        unsafe {
            memory.download(0, image.as_mut_ptr().cast(), image.len())?;
            let host = self.locate(capture);
            for route in &input.written {
                marshal::each_at(
                    Found { shape: input.shape, host, device_offset: 0, row: None },
                    route,
                    &mut |part| {
                        marshal::decode(
                            part.shape,
                            image[part.device_offset..].as_ptr().cast(),
                            part.host,
                        );
                    },
                );
            }
        }
        Ok(())
    }
}
