//! Large copies to and from pageable memory.
//!
//! The driver stages such a copy through pinned memory with one thread, which is far slower than
//! the bus. Here several threads each move pieces through a pinned buffer and a stream of their own.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cudarc::driver::sys::CUstream_st;
use parking_lot::Mutex;

use super::context::{Context, Current};
use super::driver::Handle;
use crate::device::Address;
use crate::error::Result;

const PIECE_BYTES: usize = 2 << 20;
const MAX_LANES: usize = 12;
/// Below this, starting the threads costs more than they gain.
const THRESHOLD_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Staging(Mutex<Vec<Lane>>);

/// Between copies, its stream is idle.
struct Lane {
    pinned: *mut u8,
    stream: Handle<CUstream_st>,
}

// SAFETY: the buffer is plain bytes that only this lane points to.
unsafe impl Send for Lane {}

#[derive(Clone, Copy)]
pub enum Direction {
    ToDevice,
    ToHost,
}

impl Direction {
    /// Copies on a stream, and waits for that stream.
    ///
    /// # Safety
    /// Both ranges are valid for `bytes`, and the stream is of the current context.
    unsafe fn copy(
        self,
        gpu: &Current,
        stream: *mut CUstream_st,
        host: *mut u8,
        device: Address,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: the ranges are valid until this returns, and by then the copy has ended.
        unsafe {
            match self {
                Direction::ToDevice => gpu.cuMemcpyHtoDAsync_v2(device, host.cast(), bytes, stream),
                Direction::ToHost => gpu.cuMemcpyDtoHAsync_v2(host.cast(), device, bytes, stream),
            }
            .check()?;
            gpu.cuStreamSynchronize(stream).check()
        }
    }
}

impl Lane {
    fn new(gpu: &Current) -> Result<Lane> {
        Ok(Lane { pinned: gpu.pinned(PIECE_BYTES, 0)?, stream: gpu.new_stream()? })
    }

    /// # Safety
    /// Both ranges are valid for `bytes`, and nothing else uses them meanwhile.
    unsafe fn copy(
        &mut self,
        gpu: &Current,
        direction: Direction,
        host: *mut u8,
        device: Address,
        bytes: usize,
    ) -> Result<()> {
        assert!(bytes <= PIECE_BYTES);
        // SAFETY: the piece fits the buffer, which the device uses only within `Direction::copy`.
        unsafe {
            if let Direction::ToDevice = direction {
                self.pinned.copy_from_nonoverlapping(host, bytes);
            }
            direction.copy(gpu, self.stream.0, self.pinned, device, bytes)?;
            if let Direction::ToHost = direction {
                host.copy_from_nonoverlapping(self.pinned, bytes);
            }
        }
        Ok(())
    }
}

impl Staging {
    /// Copies after the work that is queued so far, and returns when the copy is complete.
    ///
    /// # Safety
    /// Both ranges are valid for `bytes`, and `context` is the same in every call.
    pub unsafe fn copy(
        &self,
        context: &Context,
        direction: Direction,
        host: *mut u8,
        device: Address,
        bytes: usize,
    ) -> Result<()> {
        let gpu = context.enter()?;
        // SAFETY: the ranges are the ones given, and the stream is the context's.
        let directly = || unsafe { direction.copy(&gpu, gpu.stream, host, device, bytes) };
        if bytes < THRESHOLD_BYTES {
            return directly();
        }
        gpu.wait()?;
        let mut lanes = self.0.lock();
        let wanted = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_LANES);
        let missing = lanes.len()..wanted;
        // The system may limit pinned memory, and lanes are only a shortcut.
        lanes.extend(missing.map_while(|_| Lane::new(&gpu).ok()));
        if lanes.is_empty() {
            return directly();
        }
        let (next, host) = (AtomicUsize::new(0), host.expose_provenance());
        let work = |lane: &mut Lane| {
            let gpu = context.enter()?;
            loop {
                let offset = next.fetch_add(PIECE_BYTES, Relaxed);
                if offset >= bytes {
                    return Ok(());
                }
                let host = std::ptr::with_exposed_provenance_mut(host + offset);
                let len = PIECE_BYTES.min(bytes - offset);
                // SAFETY: the piece lies within the ranges, no other thread takes it, and the main
                // stream has finished with it.
                unsafe { lane.copy(&gpu, direction, host, device + offset as u64, len)? };
            }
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
