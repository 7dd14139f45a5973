//! Devices: choosing one, and its memory, compiler and faults.

mod backend;
pub(crate) mod cache;
mod channel;
pub(crate) mod cuda;
mod deferred;
mod emu;
mod gpus;
mod memory;
pub(crate) mod nvrtc;
mod rank;
pub(crate) mod watch;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};

pub(crate) use backend::{Address, Backend, CompiledKernel};
pub(crate) use channel::{Channel, Fault, register_sites};
pub(crate) use deferred::Unchecked;
pub use gpus::{Gpu, gpus};
pub(crate) use memory::Allocation;
use parking_lot::Mutex;
pub use rank::Rank;

use crate::error::{Error, Result, or_panic};
use crate::schedule::Limits;

/// Where loops run: the CPU, a CUDA GPU, or the emulator.
///
/// A loop takes the first of: its `device(..)` clause, the innermost [`scope`](Device::scope) on
/// its thread, and `OFFLOAD_DEVICE`.
#[derive(Clone, Copy)]
pub struct Device(&'static State);

struct State {
    name: String,
    /// The CPU has none.
    backend: Option<&'static dyn Backend>,
    memory_limit: usize,
    bytes_in_use: AtomicUsize,
    launches: AtomicU64,
    copies: AtomicU64,
    bytes_to_device: AtomicU64,
    bytes_to_host: AtomicU64,
    compile_nanos: AtomicU64,
    channels: channel::Channels,
    deferred: deferred::Deferred,
}

/// Running totals of one device, over all threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Loops run.
    pub launches: u64,
    /// Transfers, in either direction.
    pub copies: u64,
    /// Bytes of buffers sent. Kernel parameters do not count.
    pub bytes_to_device: u64,
    /// Bytes of buffers fetched. The results of scalar reductions do not count.
    pub bytes_to_host: u64,
    /// Device memory that holds the program's data now.
    pub bytes_in_use: u64,
    /// Time spent translating, compiling and loading loops.
    pub compile_time: std::time::Duration,
}

thread_local! {
    static SCOPED: Cell<Option<Device>> = const { Cell::new(None) };
}

impl Device {
    fn new(name: String, backend: Option<&'static dyn Backend>, memory_limit: usize) -> Device {
        Device(Box::leak(Box::new(State {
            name,
            backend,
            memory_limit,
            bytes_in_use: AtomicUsize::new(0),
            launches: AtomicU64::new(0),
            copies: AtomicU64::new(0),
            bytes_to_device: AtomicU64::new(0),
            bytes_to_host: AtomicU64::new(0),
            compile_nanos: AtomicU64::new(0),
            channels: channel::Channels::default(),
            deferred: deferred::Deferred::default(),
        })))
    }

    /// The loop's own Rust body, on rayon. Nothing is copied.
    ///
    /// Where several [ranks](crate::ranks) share a node, the first call gives rayon's global pool
    /// this one's share of the cores, unless the pool exists or `RAYON_NUM_THREADS` is set.
    pub fn cpu() -> Device {
        static CPU: LazyLock<Device> = LazyLock::new(|| {
            if let Some(rank) = Rank::of_process() {
                rank.share_cores();
            }
            Device::new("cpu".into(), None, usize::MAX)
        });
        *CPU
    }

    /// The CUDA GPU with this number, counting from 0.
    ///
    /// # Errors
    /// If the driver, that GPU or NVRTC is missing or unusable.
    pub fn cuda(ordinal: usize) -> Result<Device> {
        static OPEN: Mutex<BTreeMap<usize, Device>> = Mutex::new(BTreeMap::new());
        let mut open = OPEN.lock();
        if let Some(device) = open.get(&ordinal) {
            return Ok(*device);
        }
        let backend = Box::leak(Box::new(cuda::Cuda::open(ordinal)?));
        let device = Device::new(format!("cuda:{ordinal}"), Some(backend), usize::MAX);
        open.insert(ordinal, device);
        Ok(device)
    }

    /// The generated device source, built by the system's C++ compiler and run on the CPU in
    /// memory of its own. It tests translation and mapping where there is no GPU.
    ///
    /// `OFFLOAD_EMU_MEMORY` limits its memory to that many bytes.
    ///
    /// # Errors
    /// If there is no C++ compiler, or that limit is not a number.
    pub fn emu() -> Result<Device> {
        static EMU: LazyLock<Result<Device>> = LazyLock::new(|| {
            let text = crate::setting::text("OFFLOAD_EMU_MEMORY");
            let limit = text.map_or(Ok(usize::MAX), |text| {
                let reason = format!("OFFLOAD_EMU_MEMORY is `{text}`, not a number of bytes");
                text.parse().map_err(|_| Error::Unavailable { reason })
            })?;
            let backend = Box::leak(Box::new(emu::Emu::open()?));
            Ok(Device::new("emu".into(), Some(backend), limit))
        });
        EMU.clone()
    }

    /// The first GPU, or the one that falls to this rank.
    fn own_gpu() -> Result<Device> {
        Device::cuda(match Rank::of_process() {
            Some(rank) => rank.gpu(cuda::count_gpus()?),
            None => 0,
        })
    }

    fn auto() -> Device {
        static AUTO: LazyLock<Device> = LazyLock::new(|| {
            Device::own_gpu().unwrap_or_else(|error| {
                if cuda::gpu_is_fitted() {
                    eprintln!("offload: running on the CPU, because {error}");
                }
                Device::cpu()
            })
        });
        *AUTO
    }

    /// The device that a loop without a `device` clause would use on this thread.
    ///
    /// # Panics
    /// If `OFFLOAD_DEVICE` names one that cannot be used; see [`try_current`](Device::try_current).
    #[track_caller]
    pub fn current() -> Device {
        or_panic(Device::try_current())
    }

    /// As [`current`](Device::current), with an error in place of the panic.
    ///
    /// # Errors
    /// If `OFFLOAD_DEVICE` is not the name of a device, or names one that cannot be used.
    #[inline]
    pub fn try_current() -> Result<Device> {
        static CONFIGURED: OnceLock<Result<Device>> = OnceLock::new();
        let configured = || match crate::setting::text("OFFLOAD_DEVICE") {
            Some(name) => name.parse(),
            None => Ok(Device::auto()),
        };
        SCOPED.get().map_or_else(|| CONFIGURED.get_or_init(configured).clone(), Ok)
    }

    /// Makes this the current device of the calling thread while `work` runs. Other threads,
    /// rayon's among them, are not affected: there, use the `device` clause.
    pub fn scope<R>(&self, work: impl FnOnce() -> R) -> R {
        struct Restore(Option<Device>);
        impl Drop for Restore {
            fn drop(&mut self) {
                SCOPED.set(self.0);
            }
        }
        let _restore = Restore(SCOPED.replace(Some(*self)));
        work()
    }

    /// A new device on the same hardware that may hold at most `bytes`, with statistics of its
    /// own. It lasts as long as the process. The CPU holds nothing, so there the limit is moot.
    pub fn with_memory_limit(&self, bytes: usize) -> Device {
        Device::new(self.0.name.clone(), self.0.backend, bytes)
    }

    /// Whether this runs the native body on the host.
    pub fn is_cpu(&self) -> bool {
        self.0.backend.is_none()
    }

    /// The `CUstream` on which a GPU does all its work, in its primary context. Other CUDA code
    /// that uses [`View::device_ptr`](crate::View::device_ptr) must queue its work there.
    pub fn cuda_stream(&self) -> Option<*mut std::ffi::c_void> {
        self.0.backend?.stream()
    }

    /// Waits for every `nowait` loop.
    ///
    /// # Panics
    /// If one did that this thread started, or a thread that has ended.
    #[track_caller]
    pub fn wait(&self) {
        or_panic(self.settle());
    }

    /// What this device has done so far.
    pub fn stats(&self) -> Stats {
        Stats {
            launches: self.0.launches.load(Relaxed),
            copies: self.0.copies.load(Relaxed),
            bytes_to_device: self.0.bytes_to_device.load(Relaxed),
            bytes_to_host: self.0.bytes_to_host.load(Relaxed),
            bytes_in_use: self.0.bytes_in_use.load(Relaxed) as u64,
            compile_time: std::time::Duration::from_nanos(self.0.compile_nanos.load(Relaxed)),
        }
    }

    pub(crate) fn backend(self) -> &'static dyn Backend {
        self.0.backend.expect("the CPU has no memory or compiler of its own")
    }

    pub(crate) fn shares_hardware(self, other: Device) -> bool {
        std::ptr::addr_eq(self.backend(), other.backend())
    }

    pub(crate) fn count_launch(self) {
        self.0.launches.fetch_add(1, Relaxed);
    }

    /// Counts the time that `work` takes as compile time.
    pub(crate) fn compiling<R>(self, work: impl FnOnce() -> R) -> R {
        let start = std::time::Instant::now();
        let result = work();
        self.0.compile_nanos.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        result
    }
}

impl FromStr for Device {
    type Err = Error;

    /// Accepts what `OFFLOAD_DEVICE` does: `auto`, `cpu`, `cuda`, `cuda:N` and `emu`.
    /// Under `mpirun` or Slurm, `auto` and `cuda` choose the GPU by the [rank](crate::ranks).
    fn from_str(name: &str) -> Result<Device> {
        match name.trim().to_ascii_lowercase().as_str() {
            "auto" => Ok(Device::auto()),
            "cpu" => Ok(Device::cpu()),
            "emu" => Device::emu(),
            "cuda" => Device::own_gpu(),
            other => match other.strip_prefix("cuda:").and_then(|number| number.parse().ok()) {
                Some(ordinal) => Device::cuda(ordinal),
                None => Err(Error::UnknownDevice { name: name.into() }),
            },
        }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Device) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Device {}

impl Hash for Device {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.name)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

// A device's state stays consistent through a panic, so tests may catch one around a loop.
impl std::panic::RefUnwindSafe for State {}
