//! The little that a device with memory of its own has to provide.

use crate::codegen::Source;
use crate::error::Result;
use crate::schedule::Limits;
use std::mem::MaybeUninit;

/// An address in device memory.
pub type Address = u64;

/// Work is done in the order of the calls, from whichever thread.
///
/// The unsafe methods need their addresses to be valid for the given sizes, and a kernel's
/// parameters to match its source. A block is whole warps, within the limits.
pub trait Backend: Send + Sync {
    /// One line for `doctor`.
    fn describe(&self) -> String;
    fn limits(&self) -> Limits;
    /// `None` if there is no room.
    fn allocate(&self, bytes: usize) -> Result<Option<Address>>;
    unsafe fn free(&self, address: Address, bytes: usize);
    /// Zeroed host memory that kernels can write, at the same address. It is never freed.
    fn mailbox(&self, bytes: usize) -> Result<*mut u8>;
    /// The host memory may be reused as soon as this returns.
    unsafe fn upload(&self, to: Address, from: *const u8, bytes: usize) -> Result<()>;
    /// Returns when the bytes have arrived.
    unsafe fn download(&self, to: *mut u8, from: Address, bytes: usize) -> Result<()>;
    unsafe fn copy(&self, to: Address, from: Address, bytes: usize) -> Result<()>;
    unsafe fn zero(&self, at: Address, bytes: usize) -> Result<()>;
    /// One kernel for each of the source's entries.
    fn compile(&'static self, source: &Source) -> Result<Vec<Box<dyn CompiledKernel>>>;
    fn wait(&self) -> Result<()>;
    /// Starts work that the driver is holding back, as Windows' WDDM does until it is next called.
    fn flush(&self) {}
    /// The `CUstream` that all work goes on, if this is a GPU.
    fn stream(&self) -> Option<*mut std::ffi::c_void> {
        None
    }
}

pub trait CompiledKernel: Send + Sync {
    /// The registers that each thread uses, on a device that has such a thing.
    fn registers(&self) -> Option<u32> {
        None
    }
    /// How many blocks of this size one multiprocessor runs at once.
    fn resident_blocks(&self, threads: u32) -> Result<u32>;
    unsafe fn launch(
        &self,
        blocks: u32,
        threads: u32,
        parameters: &[MaybeUninit<u64>],
    ) -> Result<()>;
    /// As `launch`, for blocks that wait for each other: it fails unless all can run at once. The
    /// first `buffers` words are a parameter each, and the rest are one.
    unsafe fn launch_together(
        &self,
        blocks: u32,
        threads: u32,
        parameters: &[MaybeUninit<u64>],
        buffers: usize,
    ) -> Result<()>;
}
