//! Large copies to and from pageable memory.
//!
//! The driver stages such a copy through pinned memory with one thread, which is far slower than
//! the bus. Here several threads each move pieces through a pinned buffer and a stream of their own.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cudarc::driver::sys;

use super::{Cuda, check};
use crate::device::Address;
use crate::error::Result;

const PIECE_BYTES: usize = 2 << 20;
const MAX_LANES: usize = 12;
/// Below this, starting the threads costs more than they gain.
pub const THRESHOLD_BYTES: usize = 16 << 20;

pub struct Lane {
    pinned: *mut u8,
    stream: sys::CUstream,
}

// SAFETY: the buffer is plain memory, and the driver's handles may be used from any thread.
unsafe impl Send for Lane {}

#[derive(Clone, Copy)]
pub enum Direction {
    ToDevice,
    ToHost,
}

impl Lane {
    fn new(cuda: &Cuda) -> Result<Lane> {
        let (mut pinned, mut stream) = (null_mut(), null_mut());
        // SAFETY: each call gets a valid place to write.
        unsafe {
            cuda.call(|| sys::cuMemHostAlloc(&mut pinned, PIECE_BYTES, 0))?;
            check(sys::cuStreamCreate(
                &mut stream,
                sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32,
            ))?;
        }
        Ok(Lane { pinned: pinned.cast(), stream })
    }

    unsafe fn copy(
        &mut self,
        cuda: &Cuda,
        direction: Direction,
        host: *mut u8,
        device: Address,
        bytes: usize,
    ) -> Result<()> {
        let Lane { pinned, stream } = *self;
        // SAFETY: the piece fits the buffer, and the caller vouches for both ends.
        unsafe {
            match direction {
                Direction::ToDevice => {
                    pinned.copy_from_nonoverlapping(host, bytes);
                    cuda.call(|| sys::cuMemcpyHtoDAsync_v2(device, pinned.cast(), bytes, stream))?;
                    check(sys::cuStreamSynchronize(stream))
                }
                Direction::ToHost => {
                    cuda.call(|| sys::cuMemcpyDtoHAsync_v2(pinned.cast(), device, bytes, stream))?;
                    check(sys::cuStreamSynchronize(stream))?;
                    host.copy_from_nonoverlapping(pinned, bytes);
                    Ok(())
                }
            }
        }
    }
}

impl Cuda {
    /// Returns when the copy is complete.
    ///
    /// # Safety
    /// Both ranges are valid, and the main stream has finished with the device's.
    pub(super) unsafe fn staged_copy(
        &self,
        direction: Direction,
        host: *mut u8,
        device: Address,
        bytes: usize,
    ) -> Result<()> {
        let mut lanes = self.staging.lock();
        while lanes.len()
            < std::thread::available_parallelism().map_or(1, usize::from).min(MAX_LANES)
        {
            lanes.push(Lane::new(self)?);
        }
        let (next, host) = (AtomicUsize::new(0), host.expose_provenance());
        let work = |lane: &mut Lane| loop {
            let offset = next.fetch_add(PIECE_BYTES, Relaxed);
            if offset >= bytes {
                return Ok(());
            }
            let (host, len) = (
                std::ptr::with_exposed_provenance_mut(host + offset),
                PIECE_BYTES.min(bytes - offset),
            );
            // SAFETY: the piece lies within the caller's ranges, and no other thread takes it.
            unsafe { lane.copy(self, direction, host, device + offset as u64, len)? };
        };
        // Not rayon: a worker that waits may steal a job that needs the lanes.
        std::thread::scope(|scope| {
            let threads: Vec<_> = lanes.iter_mut().map(|lane| scope.spawn(|| work(lane))).collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().expect("copying does not panic"))
        })
    }
}
