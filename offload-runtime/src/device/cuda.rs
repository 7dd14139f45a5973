//! A GPU, through NVIDIA's driver. All work goes on one stream of the primary context.

mod context;
mod discovery;
mod driver;
mod heap;
mod outbox;
mod staging;

use std::ffi::{CString, c_void};
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute};
use parking_lot::Mutex;
use smallvec::SmallVec;

use self::context::Context;
use self::discovery::Card;
pub use self::discovery::{count_gpus, describe_gpu, driver_version, gpu_is_fitted};
use self::driver::Handle;
use self::heap::Heap;
use self::outbox::Outbox;
use self::staging::{Direction, Staging};
use super::nvrtc::{Compiler, Target};
use super::{Address, Backend, CompiledKernel, Gpu, Limits};
use crate::codegen::Source;
use crate::error::{Error, Result};

pub struct Cuda {
    context: Context,
    heap: Heap,
    outbox: Mutex<Outbox>,
    staging: Staging,
    compiler: Compiler,
    gpu: Gpu,
    limits: Limits,
    /// A display's watchdog ends kernels that run for long.
    has_watchdog: bool,
}

impl Cuda {
    pub fn open(ordinal: usize) -> Result<Cuda> {
        let (card, version) = (Card::find(ordinal)?, driver_version()?);
        let gpu = card.describe()?;
        let (major, minor) = gpu.capability;
        if major < 6 {
            let reason =
                format!("cuda:{ordinal} has compute capability {major}.{minor}; 6.0 is needed");
            return Err(Error::Unavailable { reason });
        }
        let attribute = |which| card.attribute(which);
        let limits = Limits {
            multiprocessors: gpu.multiprocessors,
            threads_each: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
            max_block: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            usual_block: 256,
            max_blocks: i32::MAX as u32,
            unrolled_cost: 12_000,
            lanes: attribute(Attribute::CU_DEVICE_ATTRIBUTE_WARP_SIZE)?,
            // Before Volta a warp has one program counter.
            lanes_can_meet: major >= 7,
            l2_bytes: attribute(Attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)? as usize,
            memory_bytes: gpu.memory_bytes as usize,
        };
        let has_watchdog = attribute(Attribute::CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)? != 0;

        // Loading NVRTC takes as long as the pool's first allocation, so the two overlap.
        let search = std::thread::spawn(move || Compiler::find(version / 1000, 10 * major + minor));
        let context = Context::open(card)?;
        let current = context.enter()?;
        let heap = Heap::new(card, &current);
        let compiler = search.join().expect("a search does not panic");
        match compiler.and_then(|compiler| require_loadable(&context, compiler)) {
            Ok(compiler) => {
                let (outbox, staging) = (Mutex::new(Outbox::new()), Staging::default());
                Ok(Cuda { context, heap, outbox, staging, compiler, gpu, limits, has_watchdog })
            }
            Err(error) => {
                heap.close(&current);
                Err(error)
            }
        }
    }
}

/// A driver may be unable to compile PTX. That has to show while `auto` can still choose the CPU.
fn require_loadable(context: &Context, compiler: Compiler) -> Result<Compiler> {
    if let Target::Ptx(_) = compiler.target {
        load(context, compiler, "extern \"C\" __global__ void offload_loop() {}", false).map_err(
            |error| Error::Unavailable {
                reason: format!(
                    "the GPU is newer than NVRTC {}, and takes no PTX in place of machine code: \
                 {error}. Install a newer NVRTC",
                    compiler.nvrtc
                ),
            },
        )?;
    }
    Ok(compiler)
}

/// Compiles a module and loads it for good.
fn load(
    context: &Context,
    compiler: Compiler,
    source: &str,
    fast_math: bool,
) -> Result<sys::CUmodule> {
    let (image, mut module) = (compiler.image(source, fast_math)?, null_mut());
    // SAFETY: the image is a whole cubin, or PTX that ends in a NUL, as NVRTC made it; the cache
    // checks what it returns.
    unsafe { context.enter()?.cuModuleLoadData(&mut module, image.as_ptr().cast()) }.check()?;
    Ok(module)
}

impl Backend for Cuda {
    fn describe(&self) -> String {
        let Gpu { name, capability: (major, minor), memory_bytes, multiprocessors, .. } = &self.gpu;
        let watchdog = match self.has_watchdog {
            true => "; a display's watchdog ends any loop that takes more than a few seconds",
            false => "",
        };
        format!(
            "{name}, {} MiB, sm_{major}{minor}, {multiprocessors} multiprocessors; {}{watchdog}",
            memory_bytes >> 20,
            self.compiler
        )
    }

    fn limits(&self) -> Limits {
        self.limits
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Address>> {
        self.heap.allocate(&self.context.enter()?, bytes)
    }

    unsafe fn free(&self, address: Address, _bytes: usize) {
        // SAFETY: `Backend::free` takes only what `allocate` gave, and only once.
        let freed = self.context.enter().and_then(|gpu| unsafe { self.heap.free(&gpu, address) });
        // A failure means a lost context, which frees everything.
        drop(freed);
    }

    fn mailbox(&self, bytes: usize) -> Result<*mut u8> {
        let memory = self.context.enter()?.pinned(bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP)?;
        // SAFETY: the driver has just allocated that many.
        unsafe { memory.write_bytes(0, bytes) };
        Ok(memory)
    }

    unsafe fn upload(&self, to: Address, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: `Backend` asks for valid ranges during the call. Both ways have finished with the
        // host's by its end, and only read it.
        unsafe {
            if bytes <= outbox::MAX_BYTES {
                return self.outbox.lock().send(&self.context.enter()?, to, from, bytes);
            }
            self.staging.copy(&self.context, Direction::ToDevice, from.cast_mut(), to, bytes)
        }
    }

    unsafe fn download(&self, to: *mut u8, from: Address, bytes: usize) -> Result<()> {
        // SAFETY: `Backend` asks for valid ranges during the call, and the copy ends within it.
        unsafe { self.staging.copy(&self.context, Direction::ToHost, to, from, bytes) }
    }

    unsafe fn copy(&self, to: Address, from: Address, bytes: usize) -> Result<()> {
        let gpu = self.context.enter()?;
        // SAFETY: `Backend` asks for valid ranges, and a later `free` comes after this in the stream.
        unsafe { gpu.cuMemcpyDtoDAsync_v2(to, from, bytes, gpu.stream) }.check()
    }

    unsafe fn zero(&self, at: Address, bytes: usize) -> Result<()> {
        let gpu = self.context.enter()?;
        // SAFETY: `Backend` asks for a valid range, and a later `free` comes after this in the stream.
        unsafe { gpu.cuMemsetD8Async(at, 0, bytes, gpu.stream) }.check()
    }

    fn compile(&'static self, source: &Source) -> Result<Vec<Box<dyn CompiledKernel>>> {
        let module = load(&self.context, self.compiler, &source.text, source.fast_math)?;
        let find = |entry: &String| {
            let (entry, mut function) = (CString::new(&**entry).expect("a plain name"), null_mut());
            // SAFETY: the module is loaded in this context, and the name ends in a NUL.
            unsafe {
                self.context.enter()?.cuModuleGetFunction(&mut function, module, entry.as_ptr())
            }
            .check()?;
            Ok(Box::new(Kernel { context: &self.context, function: Handle(function) }) as _)
        };
        source.entries.iter().map(find).collect()
    }

    fn stream(&self) -> Option<*mut c_void> {
        Some(self.context.stream())
    }

    fn flush(&self) {
        // Whatever has gone wrong, the wait that follows reports it.
        if let Ok(gpu) = self.context.enter() {
            // SAFETY: the stream is the current context's, and lasts as long.
            let _not_ready = unsafe { gpu.cuStreamQuery(self.context.stream().cast()) };
        }
    }

    fn wait(&self) -> Result<()> {
        self.context.enter()?.wait()
    }
}

/// A function of a module that is loaded in `context`, and is never unloaded.
struct Kernel {
    context: &'static Context,
    function: Handle<sys::CUfunc_st>,
}

impl CompiledKernel for Kernel {
    fn registers(&self) -> Option<u32> {
        let (mut count, attribute) = (0, sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_NUM_REGS);
        let gpu = self.context.enter().ok()?;
        // SAFETY: it writes one int, to a local, about a function of the current context.
        unsafe { gpu.cuFuncGetAttribute(&mut count, attribute, self.function.0) }.check().ok()?;
        Some(count as u32)
    }

    fn resident_blocks(&self, threads: u32) -> Result<u32> {
        let (gpu, function, mut blocks) = (self.context.enter()?, self.function.0, 0);
        // SAFETY: it writes one int, to a local, about a function of the current context.
        unsafe {
            gpu.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut blocks,
                function,
                threads as i32,
                0,
            )
        }
        .check()?;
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
        let (gpu, function, extra) = (self.context.enter()?, self.function.0, extra.as_mut_ptr());
        // SAFETY: `Module::launch` asks for parameters that match the source, and the driver has
        // copied them when it returns.
        unsafe {
            gpu.cuLaunchKernel(
                function,
                blocks,
                1,
                1,
                threads,
                1,
                1,
                0,
                gpu.stream,
                null_mut(),
                extra,
            )
        }
        .check()
    }

    unsafe fn launch_together(
        &self,
        blocks: u32,
        threads: u32,
        parameters: &[MaybeUninit<u64>],
        buffers: usize,
    ) -> Result<()> {
        let starts = parameters[..=buffers].iter().map(|word| word.as_ptr().cast_mut().cast());
        let mut starts = SmallVec::<[*mut c_void; 8]>::from_iter(starts);
        let (gpu, function, starts) = (self.context.enter()?, self.function.0, starts.as_mut_ptr());
        // SAFETY: there is an address for each of the source's parameters, and the driver has copied
        // them when it returns.
        unsafe {
            gpu.cuLaunchCooperativeKernel(
                function, blocks, 1, 1, threads, 1, 1, 0, gpu.stream, starts,
            )
        }
        .check()
    }
}
