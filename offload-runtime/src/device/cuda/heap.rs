//! Where device memory comes from.
//!
//! A pool allocates and frees in the order of the stream, so neither waits, and it keeps freed
//! memory, so a launch does not pay to map it again. It is a pool of our own, because other CUDA
//! code can replace or tune the device's default one.

use std::ffi::{c_int, c_uint};
use std::ptr::null_mut;

use cudarc::driver::sys::{
    CUdevice_attribute as Attribute, CUmemAllocationType, CUmemLocationType, CUmemPool_attribute,
    CUmemPoolHandle_st, CUmemPoolProps,
};

use super::context::Current;
use super::discovery::Card;
use super::driver::{Handle, Status};
use crate::device::Address;
use crate::error::Result;

pub enum Heap {
    Pool(Handle<CUmemPoolHandle_st>),
    /// For a GPU that has no pools, or a process that cannot reserve the addresses for one.
    Plain,
}

/// `CUmemPoolProps`, whose fields cudarc spells differently under each of its CUDA versions.
#[repr(C)]
struct Properties {
    allocation_type: CUmemAllocationType,
    handle_types: c_uint,
    location_type: CUmemLocationType,
    location: c_int,
    /// Zero asks for the default of each.
    others: [u64; 9],
}

const _: () = {
    assert!(size_of::<Properties>() == size_of::<CUmemPoolProps>());
    assert!(align_of::<Properties>() == align_of::<CUmemPoolProps>());
    assert!(
        std::mem::offset_of!(Properties, location_type)
            == std::mem::offset_of!(CUmemPoolProps, location)
    );
};

impl Heap {
    pub fn new(card: Card, gpu: &Current) -> Heap {
        if card.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED).unwrap_or(0) == 0 {
            return Heap::Plain;
        }
        let properties = Properties {
            allocation_type: CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            handle_types: 0,
            location_type: CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
            location: card.device,
            others: [0; 9],
        };
        let threshold = CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        let (mut pool, mut keep, mut first) = (null_mut(), u64::MAX, 0);
        // SAFETY: the properties have the driver's layout, the threshold is the 64-bit number that
        // it expects, and a pool that is destroyed is not returned.
        unsafe {
            if gpu.cuMemPoolCreate(&mut pool, (&raw const properties).cast()) != Status::SUCCESS {
                return Heap::Plain;
            }
            // The first allocation is slow, and shows whether the pool works.
            let works = gpu.cuMemPoolSetAttribute(pool, threshold, (&raw mut keep).cast())
                == Status::SUCCESS
                && gpu.cuMemAllocFromPoolAsync(&mut first, 1, pool, gpu.stream) == Status::SUCCESS
                && gpu.cuMemFreeAsync(first, gpu.stream) == Status::SUCCESS;
            if !works {
                let _ = gpu.cuMemPoolDestroy(pool);
                return Heap::Plain;
            }
        }
        Heap::Pool(Handle(pool))
    }

    /// `None` if there is no room.
    pub fn allocate(&self, gpu: &Current, bytes: usize) -> Result<Option<Address>> {
        let mut address = 0;
        // SAFETY: each writes one address, to a local, and the pool lasts as long as `self`.
        let mut attempt = || unsafe {
            match self {
                Heap::Pool(pool) => {
                    gpu.cuMemAllocFromPoolAsync(&mut address, bytes, pool.0, gpu.stream)
                }
                Heap::Plain => gpu.cuMemAlloc_v2(&mut address, bytes),
            }
        };
        let mut status = attempt();
        if let (Status::OUT_OF_MEMORY, Heap::Pool(pool)) = (status, self) {
            gpu.wait()?;
            // SAFETY: it gives back only memory that has been freed.
            unsafe { gpu.cuMemPoolTrimTo(pool.0, 0) }.check()?;
            status = attempt();
        }
        match status {
            Status::OUT_OF_MEMORY => Ok(None),
            _ => status.check().map(|()| Some(address)),
        }
    }

    /// Frees memory after the work that is queued so far.
    ///
    /// # Safety
    /// It came from this heap, and no later work uses it.
    pub unsafe fn free(&self, gpu: &Current, address: Address) -> Result<()> {
        match self {
            // SAFETY: the stream orders this after every use.
            Heap::Pool(_) => unsafe { gpu.cuMemFreeAsync(address, gpu.stream) }.check(),
            // SAFETY: every use has ended, once the wait has.
            Heap::Plain => gpu.wait().and_then(|()| unsafe { gpu.cuMemFree_v2(address) }.check()),
        }
    }

    /// For a GPU that will not be used after all.
    pub fn close(self, gpu: &Current) {
        if let Heap::Pool(pool) = self {
            // SAFETY: the handle is consumed. The driver waits for what is still allocated from it.
            let _ = unsafe { gpu.cuMemPoolDestroy(pool.0) };
        }
    }
}
