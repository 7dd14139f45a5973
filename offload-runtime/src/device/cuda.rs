//! A GPU, through cudarc's driver bindings. All work goes on one stream of the primary context.

mod staging;

use std::ffi::{CStr, CString, c_void};
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};

use self::staging::Direction;
use super::nvrtc::Nvrtc;
use super::{Address, Backend, Limits, Module};
use crate::codegen::ENTRY;
use crate::error::{Error, Result};

pub struct Cuda {
    context: sys::CUcontext,
    stream: sys::CUstream,
    /// Absent where the driver has no stream-ordered allocator.
    pool: Option<sys::CUmemoryPool>,
    limits: Limits,
    model: String,
    architecture: String,
    nvrtc: &'static Nvrtc,
    staging: parking_lot::Mutex<Vec<staging::Lane>>,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Cuda {}
// SAFETY: as above.
unsafe impl Sync for Cuda {}

fn describe(status: CUresult) -> String {
    let mut text = null();
    // SAFETY: the driver is loaded, since it gave the status; it returns a static string or null.
    unsafe {
        sys::cuGetErrorString(status, &mut text);
        let text = if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) };
        format!("{} ({status:?})", text.to_string_lossy())
    }
}

fn check(status: CUresult) -> Result<()> {
    match status {
        CUresult::CUDA_SUCCESS => Ok(()),
        _ => {
            Err(Error::Device { message: format!("the CUDA driver failed: {}", describe(status)) })
        }
    }
}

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

pub fn count_gpus() -> Result<usize> {
    let unavailable = |reason| Err(Error::Unavailable { reason });
    // SAFETY: cudarc panics on a call without the library, so that is tested first.
    unsafe {
        if !sys::is_culib_present() {
            return unavailable(
                "the NVIDIA driver (libcuda) was not found. Install it from your distribution or \
                 nvidia.com/drivers, or set OFFLOAD_DEVICE=cpu"
                    .into(),
            );
        }
        let status = sys::cuInit(0);
        if status != CUresult::CUDA_SUCCESS {
            return unavailable(format!(
                "the NVIDIA driver did not start: {}. Check `nvidia-smi` and CUDA_VISIBLE_DEVICES",
                describe(status)
            ));
        }
        let mut count = 0;
        check(sys::cuDeviceGetCount(&mut count))?;
        Ok(count as usize)
    }
}

pub fn describe_gpu(ordinal: usize) -> Result<super::Gpu> {
    count_gpus()?;
    let (mut device, mut name, mut bytes) = (0, [0; 256], 0);
    // SAFETY: the driver is started, since it counted the GPUs. Each call gets a valid place to
    // write, and the last byte of `name` stays 0.
    unsafe {
        check(sys::cuDeviceGet(&mut device, ordinal as i32))?;
        check(sys::cuDeviceGetName(name.as_mut_ptr(), 255, device))?;
        check(sys::cuDeviceTotalMem_v2(&mut bytes, device))?;
        let attribute = |which| {
            let mut value = 0;
            check(sys::cuDeviceGetAttribute(&mut value, which, device)).map(|()| value as u32)
        };
        Ok(super::Gpu {
            ordinal,
            name: CStr::from_ptr(name.as_ptr()).to_string_lossy().into(),
            capability: (
                attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            ),
            memory_bytes: bytes as u64,
            multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        })
    }
}

/// The newest CUDA that the driver supports, as 1000 * major + 10 * minor.
pub fn driver_version() -> Result<i32> {
    count_gpus()?;
    let mut version = 0;
    // SAFETY: the driver is loaded, since it counted the GPUs.
    check(unsafe { sys::cuDriverGetVersion(&mut version) })?;
    if version < 12000 {
        let reason = "the NVIDIA driver is older than CUDA 12; install 525 or newer".into();
        return Err(Error::Unavailable { reason });
    }
    Ok(version)
}

impl Cuda {
    pub fn open(ordinal: usize) -> Result<Cuda> {
        let count = count_gpus()?;
        if ordinal >= count {
            let reason = format!("there is no cuda:{ordinal}; the driver sees {count} GPUs");
            return Err(Error::Unavailable { reason });
        }
        // SAFETY: the driver is loaded and started, and each call gets a valid place to write.
        unsafe {
            let (version, mut device) = (driver_version()?, 0);
            check(sys::cuDeviceGet(&mut device, ordinal as i32))?;
            let attribute = |which| {
                let mut value = 0;
                check(sys::cuDeviceGetAttribute(&mut value, which, device)).map(|()| value as u32)
            };
            let limits = Limits {
                multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
                threads_each: attribute(
                    Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
                )?,
                max_block: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
                warp: attribute(Attribute::CU_DEVICE_ATTRIBUTE_WARP_SIZE)?,
                l2_bytes: attribute(Attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)? as usize,
            };
            let super::Gpu { name, capability: (major, minor), memory_bytes: bytes, .. } =
                describe_gpu(ordinal)?;
            if major < 6 {
                let reason =
                    format!("cuda:{ordinal} has compute capability {major}.{minor}; 6.0 is needed");
                return Err(Error::Unavailable { reason });
            }
            // NVRTC 13 compiles for nothing older than 7.5.
            let newest = if (major, minor) < (7, 5) { 12 } else { version / 1000 };
            // Loading it takes as long as the pool's first allocation, so the two overlap.
            let nvrtc = std::thread::spawn(move || Nvrtc::find(newest));
            let model = format!("{name}, {} MiB", bytes >> 20);
            let (mut context, mut stream, mut pool) = (null_mut(), null_mut(), None);
            check(sys::cuDevicePrimaryCtxRetain(&mut context, device))?;
            check(sys::cuCtxSetCurrent(context))?;
            check(sys::cuStreamCreate(
                &mut stream,
                sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32,
            ))?;
            if attribute(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0 {
                let pool = pool.insert(null_mut());
                check(sys::cuDeviceGetDefaultMemPool(pool, device))?;
                // Freed memory stays in the pool, or each launch would pay to map it again.
                let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
                let mut keep = u64::MAX;
                check(sys::cuMemPoolSetAttribute(*pool, threshold, (&raw mut keep).cast()))?;
                let mut first = 0;
                if sys::cuMemAllocAsync(&mut first, 1, stream) == CUresult::CUDA_SUCCESS {
                    check(sys::cuMemFreeAsync(first, stream))?;
                }
            }
            let nvrtc = nvrtc.join().expect("a search does not panic").inspect_err(|_| {
                sys::cuStreamDestroy_v2(stream);
                sys::cuDevicePrimaryCtxRelease_v2(device);
            })?;
            Ok(Cuda {
                context,
                stream,
                pool,
                limits,
                model,
                staging: Default::default(),
                architecture: format!("sm_{major}{minor}"),
                nvrtc,
            })
        }
    }

    /// Makes a driver call with this GPU's context current on the calling thread.
    fn call(&self, call: impl FnOnce() -> CUresult) -> Result<()> {
        // SAFETY: the context is retained for the life of the process.
        check(unsafe { sys::cuCtxSetCurrent(self.context) })?;
        check(call())
    }
}

impl Backend for Cuda {
    fn describe(&self) -> String {
        let Cuda { model, architecture, limits, .. } = self;
        format!("{model}, {architecture}, {} multiprocessors", limits.multiprocessors)
    }

    fn limits(&self) -> Limits {
        self.limits
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Address>> {
        let (mut address, mut full) = (0, false);
        // SAFETY: the stream and the pool are this device's.
        let outcome = self.call(|| unsafe {
            let status = match self.pool {
                Some(_) => sys::cuMemAllocAsync(&mut address, bytes, self.stream),
                None => sys::cuMemAlloc_v2(&mut address, bytes),
            };
            full = status == CUresult::CUDA_ERROR_OUT_OF_MEMORY;
            if let Some(pool) = self.pool.filter(|_| full) {
                sys::cuStreamSynchronize(self.stream);
                sys::cuMemPoolTrimTo(pool, 0);
                let status = sys::cuMemAllocAsync(&mut address, bytes, self.stream);
                full = status == CUresult::CUDA_ERROR_OUT_OF_MEMORY;
                return status;
            }
            status
        });
        if full { Ok(None) } else { outcome.map(|()| Some(address)) }
    }

    unsafe fn free(&self, address: Address, _bytes: usize) {
        // SAFETY: it came from `allocate`. A failure means a lost context, which frees everything.
        let _lost = self.call(|| unsafe {
            match self.pool {
                Some(_) => sys::cuMemFreeAsync(address, self.stream),
                None => sys::cuMemFree_v2(address),
            }
        });
    }

    fn mailbox(&self, bytes: usize) -> Result<*mut u8> {
        let mut memory = null_mut();
        // SAFETY: on success the driver returns `bytes` of memory, mapped at the same address.
        unsafe {
            self.call(|| sys::cuMemHostAlloc(&mut memory, bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP))?;
            memory.cast::<u8>().write_bytes(0, bytes);
        }
        Ok(memory.cast())
    }

    unsafe fn upload(&self, to: Address, from: *const u8, bytes: usize) -> Result<()> {
        if bytes >= staging::THRESHOLD_BYTES {
            self.wait()?;
            // SAFETY: as the caller promises; the host range is only read.
            return unsafe { self.staged_copy(Direction::ToDevice, from.cast_mut(), to, bytes) };
        }
        // SAFETY: as the caller promises. The driver has staged pageable memory when it returns.
        self.call(|| unsafe { sys::cuMemcpyHtoDAsync_v2(to, from.cast(), bytes, self.stream) })
    }

    unsafe fn download(&self, to: *mut u8, from: Address, bytes: usize) -> Result<()> {
        if bytes >= staging::THRESHOLD_BYTES {
            self.wait()?;
            // SAFETY: as the caller promises.
            return unsafe { self.staged_copy(Direction::ToHost, to, from, bytes) };
        }
        // SAFETY: as the caller promises.
        self.call(|| unsafe { sys::cuMemcpyDtoHAsync_v2(to.cast(), from, bytes, self.stream) })?;
        self.wait()
    }

    unsafe fn copy(&self, to: Address, from: Address, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises.
        self.call(|| unsafe { sys::cuMemcpyDtoDAsync_v2(to, from, bytes, self.stream) })
    }

    unsafe fn zero(&self, at: Address, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises.
        self.call(|| unsafe { sys::cuMemsetD8Async(at, 0, bytes, self.stream) })
    }

    fn compile(&'static self, source: &str, fast_math: bool) -> Result<Box<dyn Module>> {
        let cubin = self.nvrtc.cubin(source, &self.architecture, fast_math)?;
        let entry = CString::new(ENTRY).expect("a plain name");
        let (mut module, mut function) = (null_mut(), null_mut());
        // SAFETY: the image is NVRTC's, checked by the cache, and the module is never unloaded.
        unsafe {
            self.call(|| sys::cuModuleLoadData(&mut module, cubin.as_ptr().cast()))?;
            self.call(|| sys::cuModuleGetFunction(&mut function, module, entry.as_ptr()))?;
        }
        Ok(Box::new(Kernel { cuda: self, function }))
    }

    fn stream(&self) -> Option<*mut c_void> {
        Some(self.stream.cast())
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the stream is this device's.
        self.call(|| unsafe { sys::cuStreamSynchronize(self.stream) })
    }
}

struct Kernel {
    cuda: &'static Cuda,
    function: sys::CUfunction,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Kernel {}
// SAFETY: as above.
unsafe impl Sync for Kernel {}

impl Module for Kernel {
    fn registers(&self) -> Option<u32> {
        let (mut count, attribute) = (0, sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_NUM_REGS);
        // SAFETY: the function is loaded in this context.
        let asked = self
            .cuda
            .call(|| unsafe { sys::cuFuncGetAttribute(&mut count, attribute, self.function) });
        asked.ok().map(|()| count as u32)
    }

    fn resident_blocks(&self, threads: u32) -> Result<u32> {
        let mut blocks = 0;
        // SAFETY: the function is loaded in this context.
        self.cuda.call(|| unsafe {
            sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut blocks,
                self.function,
                threads as i32,
                0,
            )
        })?;
        Ok(blocks.max(1) as u32)
    }

    unsafe fn launch(
        &self,
        blocks: u32,
        threads: u32,
        parameters: &[MaybeUninit<u64>],
    ) -> Result<()> {
        let mut bytes = size_of_val(parameters);
        // CU_LAUNCH_PARAM_BUFFER_POINTER, CU_LAUNCH_PARAM_BUFFER_SIZE and CU_LAUNCH_PARAM_END.
        let tag = std::ptr::without_provenance_mut::<c_void>;
        let mut extra = [
            tag(1),
            parameters.as_ptr().cast_mut().cast(),
            tag(2),
            (&raw mut bytes).cast(),
            tag(0),
        ];
        let (function, stream, extra) = (self.function, self.cuda.stream, extra.as_mut_ptr());
        // SAFETY: the caller promises that the parameters match the source; the driver copies them.
        self.cuda.call(|| unsafe {
            sys::cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, stream, null_mut(), extra)
        })
    }
}
