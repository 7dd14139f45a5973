//! Small uploads, which must not wait for the device.
//!
//! The driver may read the source of a copy after the call has returned, and does if the source is
//! pinned. The caller may have changed or freed it by then. So the bytes are first copied into a
//! *tray*, which stays as it is until the stream has passed its last upload. There are two trays,
//! so that one fills while the other drains.
//!
//! They are ordinary memory: pinning takes long, and the driver has a fast path for small copies
//! from memory that is not pinned.

use std::mem::MaybeUninit;
use std::ptr::{NonNull, null_mut};

use cudarc::driver::sys::{CUevent_flags, CUevent_st};

use super::context::Current;
use super::driver::Handle;
use crate::device::Address;
use crate::error::Result;

/// Beyond this, the extra copy takes longer than waiting for the upload does.
pub const MAX_BYTES: usize = 256 << 10;
const TRAY_BYTES: usize = 1 << 20;

struct Tray {
    /// Never freed. It is no `Box`, as the driver reads one part while another is written.
    memory: NonNull<u8>,
    /// Stands in the stream after the uploads of the last filling. Null until the first is full.
    drained: Handle<CUevent_st>,
}

// SAFETY: the memory is plain bytes that only this tray points to.
unsafe impl Send for Tray {}

pub struct Outbox {
    /// The one that is filling comes first.
    trays: [Tray; 2],
    used: usize,
}

impl Outbox {
    pub fn new() -> Outbox {
        let tray = || {
            let memory: &mut [MaybeUninit<u8>] = Box::leak(Box::new_uninit_slice(TRAY_BYTES));
            Tray { memory: NonNull::from(memory).cast(), drained: Handle(null_mut()) }
        };
        Outbox { trays: [tray(), tray()], used: 0 }
    }

    /// Queues an upload, and has finished with `from` when it returns.
    ///
    /// # Safety
    /// Both ranges are valid for `bytes`, and `gpu` is the same in every call.
    pub unsafe fn send(
        &mut self,
        gpu: &Current,
        to: Address,
        from: *const u8,
        bytes: usize,
    ) -> Result<()> {
        assert!(bytes <= MAX_BYTES);
        if self.used + bytes > TRAY_BYTES {
            self.change_trays(gpu)?;
        }
        let copy = self.trays[0].memory.as_ptr().wrapping_add(self.used);
        self.used += bytes.next_multiple_of(16);
        // SAFETY: `bytes` fit at `copy`, where no queued upload reads: the tray drained before this
        // filling began. They stay until it has drained again.
        unsafe {
            copy.copy_from_nonoverlapping(from, bytes);
            gpu.cuMemcpyHtoDAsync_v2(to, copy.cast(), bytes, gpu.stream).check()
        }
    }

    fn change_trays(&mut self, gpu: &Current) -> Result<()> {
        let [full, next] = &mut self.trays;
        // SAFETY: the events are made here, in this GPU's context, and never destroyed.
        unsafe {
            if full.drained.0.is_null() {
                let flags = CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;
                gpu.cuEventCreate(&mut full.drained.0, flags).check()?;
            }
            gpu.cuEventRecord(full.drained.0, gpu.stream).check()?;
            if !next.drained.0.is_null() {
                gpu.cuEventSynchronize(next.drained.0).check()?;
            }
        }
        self.trays.swap(0, 1);
        self.used = 0;
        Ok(())
    }
}
