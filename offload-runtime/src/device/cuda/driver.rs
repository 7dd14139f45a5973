//! The driver's library, and the functions of it that are used.
//!
//! They are not called through cudarc, whose result type is an enum: a code that a newer driver
//! has added would be undefined behaviour. The compiler checks each signature against cudarc's.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::fmt;
use std::ptr::null;
use std::sync::LazyLock;

use cudarc::driver::sys::{self, *};
use libloading::Library;

use crate::error::{Error, Result};

/// A `CUresult`, which may be one that is newer than this code.
#[derive(Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct Status(c_int);

impl Status {
    pub const SUCCESS: Status = Status(CUresult::CUDA_SUCCESS as c_int);
    pub const OUT_OF_MEMORY: Status = Status(CUresult::CUDA_ERROR_OUT_OF_MEMORY as c_int);
    pub const STUB_LIBRARY: Status = Status(CUresult::CUDA_ERROR_STUB_LIBRARY as c_int);
    const NOT_FOUND: Status = Status(CUresult::CUDA_ERROR_NOT_FOUND as c_int);
    const LAUNCH_TIMEOUT: Status = Status(CUresult::CUDA_ERROR_LAUNCH_TIMEOUT as c_int);

    #[inline]
    pub fn check(self) -> Result<()> {
        if self == Status::SUCCESS { Ok(()) } else { Err(self.error()) }
    }

    #[cold]
    fn error(self) -> Error {
        let advice = match self {
            Status::LAUNCH_TIMEOUT => {
                ". A display's watchdog ended a loop, and this process cannot use the GPU again. \
                 Split the loop into shorter ones, or use a GPU that drives no display"
            }
            _ => "",
        };
        Error::Device { message: format!("the CUDA driver failed: {self}{advice}") }
    }
}

/// `cuGetErrorName` and `cuGetErrorString`.
type Explain = unsafe extern "C" fn(c_int, *mut *const c_char) -> c_int;

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ask = |function: &str| {
            let mut text = null();
            // SAFETY: both functions have this signature, take any code, and give null or a string
            // that lasts as long as the library, which is never unloaded.
            unsafe {
                Driver::get()?.library.get::<Explain>(function).ok()?(self.0, &mut text);
                (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
            }
        };
        match (ask("cuGetErrorString"), ask("cuGetErrorName")) {
            (Some(text), Some(name)) => write!(f, "{text} ({name}, error {})", self.0),
            _ => write!(f, "error {}", self.0),
        }
    }
}

/// A context, stream, pool, event or function of the driver.
pub struct Handle<T>(pub *mut T);

// SAFETY: Rust never follows the pointer, and the driver takes its handles from any thread.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: the driver locks around calls that several threads make with one handle.
unsafe impl<T> Sync for Handle<T> {}

/// Toolkits hold a `libcuda.so` that is only a stub to link against, so that name comes last.
const NAMES: &[&str] =
    if cfg!(windows) { &["nvcuda.dll"] } else { &["libcuda.so.1", "libcuda.so"] };

impl Driver {
    /// `None` if the machine has no such library.
    pub fn get() -> Option<&'static Driver> {
        static DRIVER: LazyLock<Option<Driver>> = LazyLock::new(|| {
            // SAFETY: a library of this name is trusted to be NVIDIA's driver, which asks nothing
            // of the program that loads it.
            NAMES.iter().find_map(|name| unsafe { Some(Driver::new(Library::new(*name).ok()?)) })
        });
        DRIVER.as_ref()
    }
}

/// Each function becomes a method, which is as unsafe as NVIDIA documents the function to be. One
/// that the library lacks, as a driver that is too old may, fails with `CUDA_ERROR_NOT_FOUND`.
macro_rules! functions {
    ($($name:ident($($argument:ident: $ty:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub struct Driver {
            library: Library,
            $($name: Option<unsafe extern "C" fn($($ty),*) -> c_int>,)*
        }

        $(const _: unsafe fn($($ty),*) -> CUresult = sys::$name;)*

        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl Driver {
            /// # Safety
            /// The library is the CUDA driver.
            unsafe fn new(library: Library) -> Driver {
                // SAFETY: each symbol has the type of cudarc's binding, and the library is kept.
                unsafe { Driver { $($name: library.get(stringify!($name)).ok().map(|f| *f),)* library } }
            }

            $(#[inline]
            pub unsafe fn $name(&self, $($argument: $ty),*) -> Status {
                // SAFETY: the library is loaded, and this method has the function's own conditions.
                self.$name.map_or(Status::NOT_FOUND, |call| Status(unsafe { call($($argument),*) }))
            })*
        }
    };
}

functions! {
    cuInit(flags: c_uint);
    cuDriverGetVersion(version: *mut c_int);
    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
    cuDeviceGetName(name: *mut c_char, len: c_int, device: CUdevice);
    cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);
    cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
    cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    cuDevicePrimaryCtxRelease_v2(device: CUdevice);
    cuCtxGetCurrent(context: *mut CUcontext);
    cuCtxSetCurrent(context: CUcontext);
    cuStreamCreate(stream: *mut CUstream, flags: c_uint);
    cuStreamDestroy_v2(stream: CUstream);
    cuStreamQuery(stream: CUstream);
    cuStreamSynchronize(stream: CUstream);
    cuEventCreate(event: *mut CUevent, flags: c_uint);
    cuEventRecord(event: CUevent, stream: CUstream);
    cuEventSynchronize(event: CUevent);
    cuMemPoolCreate(pool: *mut CUmemoryPool, properties: *const CUmemPoolProps);
    cuMemPoolDestroy(pool: CUmemoryPool);
    cuMemPoolSetAttribute(pool: CUmemoryPool, attribute: CUmemPool_attribute, value: *mut c_void);
    cuMemPoolTrimTo(pool: CUmemoryPool, bytes_to_keep: usize);
    cuMemAllocFromPoolAsync(address: *mut CUdeviceptr, bytes: usize, pool: CUmemoryPool, stream: CUstream);
    cuMemFreeAsync(address: CUdeviceptr, stream: CUstream);
    cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
    cuMemFree_v2(address: CUdeviceptr);
    cuMemHostAlloc(memory: *mut *mut c_void, bytes: usize, flags: c_uint);
    cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, bytes: usize, stream: CUstream);
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize, stream: CUstream);
    cuMemcpyDtoDAsync_v2(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream);
    cuMemsetD8Async(at: CUdeviceptr, value: u8, bytes: usize, stream: CUstream);
    cuModuleLoadData(module: *mut CUmodule, image: *const c_void);
    cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    cuFuncGetAttribute(value: *mut c_int, attribute: CUfunction_attribute, function: CUfunction);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: *mut c_int, function: CUfunction, threads: c_int, shared_bytes: usize
    );
    cuLaunchKernel(
        function: CUfunction, blocks_x: c_uint, blocks_y: c_uint, blocks_z: c_uint,
        threads_x: c_uint, threads_y: c_uint, threads_z: c_uint, shared_bytes: c_uint,
        stream: CUstream, parameters: *mut *mut c_void, extra: *mut *mut c_void
    );
    cuLaunchCooperativeKernel(
        function: CUfunction, blocks_x: c_uint, blocks_y: c_uint, blocks_z: c_uint,
        threads_x: c_uint, threads_y: c_uint, threads_z: c_uint, shared_bytes: c_uint,
        stream: CUstream, parameters: *mut *mut c_void
    );
}
