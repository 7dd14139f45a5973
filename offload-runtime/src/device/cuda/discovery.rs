//! What the driver says of itself and its GPUs. None of it needs a context.

use std::ffi::CStr;

use cudarc::driver::sys::{CUdevice, CUdevice_attribute as Attribute};

use super::driver::{Driver, Status};
use crate::device::Gpu;
use crate::error::{Error, Result};

/// Whether the machine has an NVIDIA GPU that the user has not hidden, usable or not.
pub fn gpu_is_fitted() -> bool {
    let hidden =
        std::env::var("CUDA_VISIBLE_DEVICES").is_ok_and(|list| ["", "-1"].contains(&&*list));
    let says = |path: std::path::PathBuf, prefix| {
        std::fs::read_to_string(path).is_ok_and(|text| text.starts_with(prefix))
    };
    let mut cards = std::fs::read_dir("/sys/bus/pci/devices").into_iter().flatten().flatten();
    let on_bus = cards.any(|card| {
        says(card.path().join("vendor"), "0x10de") && says(card.path().join("class"), "0x03")
    });
    !hidden && (on_bus || count_gpus().is_ok_and(|count| count > 0))
}

fn started_driver() -> Result<&'static Driver> {
    let Some(driver) = Driver::get() else {
        let reason = "the NVIDIA driver (libcuda) was not found. Install it from your distribution \
                      or nvidia.com/drivers, or set OFFLOAD_DEVICE=cpu";
        return Err(Error::Unavailable { reason: reason.into() });
    };
    // SAFETY: it takes no pointer, and may be called any number of times.
    let reason = match unsafe { driver.cuInit(0) } {
        Status::SUCCESS => return Ok(driver),
        Status::STUB_LIBRARY => format!(
            "{} is the CUDA toolkit's stub, not the NVIDIA driver. Take its folder off \
             LD_LIBRARY_PATH, and install the driver if `nvidia-smi` fails",
            loaded_file().unwrap_or("the libcuda that was found".into())
        ),
        status => format!(
            "the NVIDIA driver did not start: {status}. Check `nvidia-smi` and CUDA_VISIBLE_DEVICES"
        ),
    };
    Err(Error::Unavailable { reason })
}

/// Where the loader found the driver's library, on Linux.
fn loaded_file() -> Option<String> {
    let maps = std::fs::read_to_string("/proc/self/maps").ok()?;
    let line = maps.lines().find(|line| line.contains("/libcuda.so"))?;
    Some(line[line.find('/')?..].into())
}

pub fn count_gpus() -> Result<usize> {
    let mut count = 0;
    // SAFETY: it writes one int, to a local.
    unsafe { started_driver()?.cuDeviceGetCount(&mut count) }.check()?;
    Ok(count as usize)
}

/// The newest CUDA that the driver supports, as 1000 * major + 10 * minor.
pub fn driver_version() -> Result<i32> {
    let mut version = 0;
    // SAFETY: it writes one int, to a local.
    unsafe { started_driver()?.cuDriverGetVersion(&mut version) }.check()?;
    if version < 12000 {
        let reason = "the NVIDIA driver is older than CUDA 12; install 525 or newer".into();
        return Err(Error::Unavailable { reason });
    }
    Ok(version)
}

pub fn describe_gpu(ordinal: usize) -> Result<Gpu> {
    Card::find(ordinal)?.describe()
}

/// A GPU that the started driver has.
#[derive(Clone, Copy)]
pub struct Card {
    pub driver: &'static Driver,
    pub device: CUdevice,
    ordinal: usize,
}

impl Card {
    pub fn find(ordinal: usize) -> Result<Card> {
        let count = count_gpus()?;
        if ordinal >= count {
            let reason = format!("there is no cuda:{ordinal}; the driver sees {count} GPUs");
            return Err(Error::Unavailable { reason });
        }
        let (driver, mut device) = (started_driver()?, 0);
        // SAFETY: it writes one int, to a local.
        unsafe { driver.cuDeviceGet(&mut device, ordinal as i32) }.check()?;
        Ok(Card { driver, device, ordinal })
    }

    pub fn attribute(self, which: Attribute) -> Result<u32> {
        let mut value = 0;
        // SAFETY: it writes one int, to a local.
        unsafe { self.driver.cuDeviceGetAttribute(&mut value, which, self.device) }.check()?;
        Ok(value as u32)
    }

    pub fn describe(self) -> Result<Gpu> {
        let (mut name, mut bytes) = ([0u8; 256], 0);
        // SAFETY: the first writes at most 255 bytes of `name`, and the second one `size_t`.
        unsafe {
            self.driver.cuDeviceGetName(name.as_mut_ptr().cast(), 255, self.device).check()?;
            self.driver.cuDeviceTotalMem_v2(&mut bytes, self.device).check()?;
        }
        let name = CStr::from_bytes_until_nul(&name).expect("the last byte stays 0");
        Ok(Gpu {
            ordinal: self.ordinal,
            name: name.to_string_lossy().into(),
            capability: (
                self.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                self.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            ),
            memory_bytes: bytes as u64,
            multiprocessors: self.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        })
    }
}
