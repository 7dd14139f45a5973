//! Owned device memory. Every transfer goes through here, and is counted.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::{Address, Device, watch};
use crate::error::{Error, Result};

pub struct Allocation {
    pub device: Device,
    pub address: Address,
    pub bytes: usize,
    /// The user's variable.
    pub name: Box<str>,
    /// Other code allocated it, and frees it.
    is_foreign: bool,
}

/// Atomics on bytes work on the word around them, so sizes are rounded up.
fn padded(bytes: usize) -> Option<usize> {
    bytes.max(1).checked_next_multiple_of(16)
}

impl Allocation {
    pub fn new(device: Device, bytes: usize, name: &str) -> Result<Allocation> {
        let state = device.0;
        let out_of_memory = || Error::OutOfMemory { name: name.into(), bytes };
        let size = padded(bytes).ok_or_else(out_of_memory)?;
        let reserve =
            |used: usize| used.checked_add(bytes).filter(|&sum| sum <= state.memory_limit);
        state.bytes_in_use.fetch_update(Relaxed, Relaxed, reserve).map_err(|_| out_of_memory())?;
        let address = device.backend().allocate(size).and_then(|a| a.ok_or_else(out_of_memory));
        if address.is_err() {
            state.bytes_in_use.fetch_sub(bytes, Relaxed);
        }
        Ok(Allocation { device, address: address?, bytes, name: name.into(), is_foreign: false })
    }

    /// # Safety
    /// The memory outlives the result, and nothing else uses it meanwhile.
    pub unsafe fn foreign(device: Device, address: Address, bytes: usize) -> Allocation {
        Allocation { device, address, bytes, name: "foreign memory".into(), is_foreign: true }
    }

    pub fn zeroed(device: Device, bytes: usize, name: &str) -> Result<Allocation> {
        let allocation = Allocation::new(device, bytes, name)?;
        allocation.zero()?;
        Ok(allocation)
    }

    fn at(&self, offset: usize, bytes: usize) -> Address {
        let is_inside = offset.checked_add(bytes).is_some_and(|end| end <= self.bytes);
        assert!(is_inside, "a transfer stays within its allocation");
        self.address + offset as u64
    }

    pub fn zero(&self) -> Result<()> {
        self.zero_first(self.bytes)
    }

    pub fn zero_first(&self, bytes: usize) -> Result<()> {
        // SAFETY: `at` checks that the range is in this allocation.
        unsafe { self.device.backend().zero(self.at(0, bytes), bytes) }
    }

    /// # Safety
    /// `from` is readable for `bytes`, which may include padding.
    pub unsafe fn upload(&self, offset: usize, from: *const u8, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        self.device.0.copies.fetch_add(1, Relaxed);
        self.device.0.bytes_to_device.fetch_add(bytes as u64, Relaxed);
        // SAFETY: `at` checks the device range, and `from` is readable for `bytes` during this call.
        let copy = || unsafe { self.device.backend().upload(self.at(offset, bytes), from, bytes) };
        watch::transfer(self.device, &self.name, true, bytes, copy)
    }

    /// # Safety
    /// `to` is writable for `bytes`.
    pub unsafe fn download(&self, offset: usize, to: *mut u8, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        self.device.0.copies.fetch_add(1, Relaxed);
        self.device.0.bytes_to_host.fetch_add(bytes as u64, Relaxed);
        // SAFETY: `at` checks the device range, and `to` is writable for `bytes` during this call.
        let copy = || unsafe { self.device.backend().download(to, self.at(offset, bytes), bytes) };
        watch::transfer(self.device, &self.name, false, bytes, copy)
    }

    /// Copies a range of `source`, on the same device, to `offset`. The two do not overlap.
    pub fn copy_from(&self, offset: usize, source: &Allocation, from: Range<usize>) -> Result<()> {
        let bytes = from.len();
        let (to, from) = (self.at(offset, bytes), source.at(from.start, bytes));
        assert!(self.device == source.device && to.abs_diff(from) >= bytes as u64);
        // SAFETY: `at` checks both ranges, and the assertion that they are apart.
        unsafe { self.device.backend().copy(to, from, bytes) }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.is_foreign {
            return;
        }
        self.device.0.bytes_in_use.fetch_sub(self.bytes, Relaxed);
        let size = padded(self.bytes).expect("it was allocated");
        // SAFETY: it came from this backend, which frees it after the work queued so far.
        unsafe { self.device.backend().free(self.address, size) }
    }
}
