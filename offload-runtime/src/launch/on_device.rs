//! A launch on a device with memory of its own: map, run, report, copy back.

use std::mem::MaybeUninit;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::Launch;
use super::tuning::Grid;
use crate::codegen::{HEADER_WORDS, Passing};
use crate::data::mapper::{Mapper, put_words};
use crate::data::marshal::{self, Found, blank_image};
use crate::data::plan::Run;
use crate::device::{Allocation, Fault};
use crate::error::Result;

/// Where the channel's three addresses go in the header.
const CHANNEL_WORD: usize = HEADER_WORDS - 3;

type Words = SmallVec<[MaybeUninit<u64>; 64]>;

/// A capture in device memory whose inline part the loop may write.
type WrittenInline = (usize, Arc<Allocation>);

impl Launch<'_> {
    /// # Safety
    /// As for [`Request::run`](super::Request::run).
    #[track_caller]
    pub(super) unsafe fn on_device(&self) -> Result<()> {
        let (directive, kernel) = (self.request.directive, &self.prepared.kernel);
        let may_defer = directive.options.nowait && kernel.reductions.is_none();
        let mut mapper = self.mapper(!may_defer);
        // SAFETY: as the caller promises.
        unsafe {
            let grid = self.grid()?;
            let (mut words, written_inline) = match self.parameters(&grid, &mut mapper) {
                Ok(mapped) => mapped,
                Err(error) => return Err(mapper.abandon(error)),
            };
            let channel_word = self.prepared.parameters.direct.len() + CHANNEL_WORD;
            let mut start = |addresses: [u64; 3]| {
                words[channel_word..][..3].copy_from_slice(&addresses.map(MaybeUninit::new));
                self.device.count_launch();
                grid.variant.module.launch(grid.blocks, grid.threads, &words)
            };
            if may_defer && !mapper.has_transients && written_inline.is_empty() {
                self.device.with_deferred_channel(|channel| start(channel.addresses()))?;
                return mapper.finish(false, self.reduced_addresses());
            }
            let state =
                kernel.reductions.as_ref().map_or(0, |all| kernel.locals[all.state.0].ty.size);
            let partials = grid.partial_bytes;
            let fault: Option<Fault> = self.device.with_channel(state, partials, |channel| {
                start(channel.addresses())?;
                channel.wait(kernel.reductions.is_some())?;
                let fault = channel.take_fault()?;
                mapper.finish(fault.is_some(), self.reduced_addresses())?;
                if fault.is_none() {
                    for (capture, memory) in &written_inline {
                        self.fetch_inline(*capture, memory)?;
                    }
                    // Last, as a reduced cell may lie in something that has just come back.
                    self.store_reductions(channel.result());
                }
                Ok(fault)
            })?;
            match self.device.deferred_fault()?.or(fault) {
                Some(fault) => fault.raise(),
                None => Ok(()),
            }
        }
    }

    #[track_caller]
    unsafe fn parameters<'m>(
        &'m self,
        grid: &Grid,
        mapper: &mut Mapper<'m>,
    ) -> Result<(Words, Vec<WrittenInline>)> {
        let layout = &self.prepared.parameters;
        let mut words: Words = smallvec![
            MaybeUninit::new(0u64);
            layout.direct.len() + HEADER_WORDS + layout.capture_bytes / 8
        ];
        let (direct, rest) = words.split_at_mut(layout.direct.len());
        let (header, captures) = rest.split_at_mut(HEADER_WORDS);
        self.fill_header(header, grid);
        // SAFETY: any bytes may be seen as `MaybeUninit`.
        let (_, captures, _) = unsafe { captures.align_to_mut::<MaybeUninit<u8>>() };
        let mut written_inline = Vec::new();
        for (number, (input, passing)) in
            self.prepared.inputs.iter().zip(&layout.captures).enumerate()
        {
            let name = &self.prepared.kernel.captures[number].name;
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
                let value = input.locate(&self.request.captures[number]);
                marshal::encode(input.shape, value, image.as_mut_ptr().cast());
                if !input.buffers.is_empty() {
                    let value = (input.shape, &[Run::single(value)][..], false);
                    mapper.map(&input.buffers, value, self.scope(number), image)?;
                }
            }
            if let Some(&(_, bytes)) = grid.scratch_bytes.iter().find(|rows| rows.0 == number) {
                let rows = Allocation::zeroed(self.device, bytes, name)?;
                put_words(image, 0, &[mapper.keep(Arc::new(rows), None)]);
            }
            for ((word, buffer), &offset) in
                direct.iter_mut().zip(&layout.direct).zip(&self.prepared.direct_offsets)
            {
                if buffer.path.capture == number {
                    // SAFETY: the slice is one word long.
                    *word = unsafe {
                        image[offset..][..8].as_ptr().cast::<MaybeUninit<u64>>().read_unaligned()
                    };
                }
            }
            if let Passing::Indirect(offset) = *passing {
                let memory = mapper.send_image(&indirect, name)?;
                written_inline
                    .extend((!input.written.is_empty()).then(|| (number, memory.clone())));
                put_words(captures, offset, &[mapper.keep(memory, None)]);
            }
        }
        Ok((words, written_inline))
    }

    /// `Launch` in the prelude, up to the channel's addresses.
    fn fill_header(&self, header: &mut [MaybeUninit<u64>], grid: &Grid) {
        header[0].write(self.iterations as u64);
        let innermost = self.request.counts.len() - 1;
        for (axis, &count) in self.request.counts.iter().enumerate() {
            let divisor = if axis == innermost { grid.row.len } else { count };
            header[1 + axis].write(count as u64);
            header[5 + axis].write((u64::MAX / divisor as u64).wrapping_add(1));
        }
        header[9].write(grid.batch as u64);
        header[10].write(self.prepared.fault_id);
        header[11].write(grid.row.len as u64);
        header[12].write(grid.row.lead as u64);
    }

    unsafe fn store_reductions(&self, result: *const u8) {
        let kernel = &self.prepared.kernel;
        let Some(reductions) = &kernel.reductions else { return };
        let state = kernel.locals[reductions.state.0].ty.record().expect("a tuple");
        for (part, &capture) in state.fields.iter().zip(&reductions.captures) {
            let input = &self.prepared.inputs[capture];
            // SAFETY: each part starts with a value of its variable's type, which is borrowed.
            unsafe {
                marshal::decode(
                    input.shape,
                    result.add(part.offset),
                    input.locate(&self.request.captures[capture]),
                )
            };
        }
    }

    unsafe fn fetch_inline(&self, capture: usize, memory: &Allocation) -> Result<()> {
        let (input, mut image) = (&self.prepared.inputs[capture], blank_image(memory.bytes));
        // SAFETY: the image has the allocation's size, and the routes lead to borrowed parts.
        unsafe {
            memory.download(0, image.as_mut_ptr().cast(), image.len())?;
            let host = input.locate(&self.request.captures[capture]);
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
