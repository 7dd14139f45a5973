//! Sharing device memory with other CUDA code, such as cuBLAS.

use std::mem::MaybeUninit;

use super::{View, ViewMut};
use crate::data::array::{IntoShape, count};
use crate::data::cells::Grid;
use crate::data::residency::{Need, Residency};
use crate::data::shape::{Offload, shape_of};
use crate::device::{Allocation, Device};
use crate::error::{Error, Result};
use crate::ir::Location;

#[track_caller]
fn require_memory<T: Offload>(device: Device) -> Result<()> {
    let name = std::any::type_name::<T>();
    assert!(
        shape_of::<T>().mirrored,
        "a `{name}` has another layout on a device; share numbers, or arrays or structs of them"
    );
    match device.is_cpu() {
        true => Err(Error::Unavailable {
            reason: "the CPU has no device memory; use `as_slice`".into(),
        }),
        false => Ok(()),
    }
}

impl<T: Offload, const N: usize> View<'_, T, N> {
    #[track_caller]
    fn address_on(&self, device: Device, need: Need) -> Result<u64> {
        require_memory::<T>(device)?;
        let sent = self.transfer(|all| Ok(all.send(device, need, "an array")));
        let sent = sent.expect(
            "a view of a plain slice has no device memory; use an `Array` or a data region",
        );
        Ok(sent?.memory.expect("only the CPU has none").address + self.device_bytes().start as u64)
    }

    /// Brings a device up to date, and returns the address (a `CUdeviceptr`) of the elements there.
    ///
    /// # Errors
    /// If the device is the CPU, or has no room.
    ///
    /// # Panics
    /// If this is a view of a plain slice, or the elements hold an enum.
    ///
    /// # Safety
    /// The memory may only be read, by work that is queued on [`Device::cuda_stream`] before the
    /// array is next changed or dropped.
    #[track_caller]
    pub unsafe fn device_ptr(&self, device: Device) -> Result<u64> {
        self.address_on(device, Need::Read)
    }
}

impl<T: Offload, const N: usize> ViewMut<'_, T, N> {
    /// As [`View::device_ptr`], and makes every other copy stale.
    ///
    /// # Safety
    /// The memory may be used by work that is queued on [`Device::cuda_stream`] before the array is
    /// next used or dropped. That work must leave valid values of `T`.
    #[track_caller]
    pub unsafe fn device_ptr_mut(&mut self, device: Device) -> Result<u64> {
        let address = self.0.address_on(device, Need::Change)?;
        let at = Location::caller();
        self.0.residency().inspect(|residency| residency.wrote(Some(device), at));
        Ok(address)
    }

    /// Gives `work` a view of device memory that other code allocated. Loops on that device use it
    /// in place. When this returns, the memory holds every write and the device is idle.
    ///
    /// # Errors
    /// If the device is the CPU, or fails.
    ///
    /// # Panics
    /// If `address` is not a multiple of the largest power of two, up to 16, that divides the size of `T`.
    ///
    /// # Safety
    /// `address` points to row-major values of `T` of this shape, in
    /// memory of the device's primary context. All other work on it has finished or is queued on
    /// [`Device::cuda_stream`], and nothing else uses or frees it during the call.
    #[track_caller]
    pub unsafe fn with_device_memory<R>(
        device: Device,
        address: u64,
        shape: impl IntoShape<N>,
        work: impl FnOnce(ViewMut<'_, T, N>) -> R,
    ) -> Result<R> {
        require_memory::<T>(device)?;
        // Kernels load an element in the widest pieces that its size allows.
        let alignment = 1u64 << size_of::<T>().trailing_zeros().min(4);
        assert!(
            address.is_multiple_of(alignment),
            "device memory for these elements must be aligned to {alignment} bytes"
        );
        let shape = shape.into_shape();
        let mut host: Box<[MaybeUninit<T>]> = Box::new_uninit_slice(count(shape));
        // SAFETY: the memory is this call's alone until it returns, and the residency ends before that.
        let residency = Residency::held_by(unsafe {
            Allocation::foreign(device, address, size_of_val(&*host))
        });
        // SAFETY: the host cells are this function's, and the residency has them stale.
        let mut view = unsafe {
            ViewMut::new(View::new(Grid::new(host.as_mut_ptr().cast(), shape), Some(&residency)))
        };
        let result = work(view.view_mut());
        view.0.address_on(device, Need::Change)?;
        residency.check_before_download_from(device)?;
        Ok(result)
    }
}
