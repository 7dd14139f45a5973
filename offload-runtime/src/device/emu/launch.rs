//! Hands a kernel's blocks to a few host threads, which run them through `blocks.cpp`.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use parking_lot::Mutex;

use super::build::{Compiler, failure};
use crate::codegen::{EMULATED_THREAD, Source};
use crate::device::CompiledKernel;
use crate::error::{Error, Result};

/// The host threads that run blocks at once, as in `blocks.cpp`.
pub const WORKERS: u32 = 3;

/// `Job` in `blocks.cpp`. The first two are addresses.
#[repr(C)]
struct Job {
    entry: usize,
    words: usize,
    seed: u64,
    blocks: u32,
    threads: u32,
    claimed: AtomicU32,
    has_failed: AtomicU32,
}

type RunBlocks = unsafe extern "C" fn(&Job, u32, *mut u8, usize) -> bool;

/// Held by whatever is running, as a GPU's stream runs one thing at a time.
static STREAM: Mutex<()> = Mutex::new(());

/// It decides the order in which blocks, warps and lanes run.
pub fn seed() -> Result<u64> {
    crate::setting::text("OFFLOAD_EMU_SEED").map_or(Ok(0), |text| {
        let reason = format!("OFFLOAD_EMU_SEED is `{text}`, which is not a whole number from 0 up");
        text.trim().parse().map_err(|_| Error::Unavailable { reason })
    })
}

fn runner(compiler: &Compiler) -> Result<RunBlocks> {
    static RUNNER: OnceLock<Result<RunBlocks>> = OnceLock::new();
    let load = || {
        // A fortified `longjmp` refuses to go to another stack.
        let options = ["-O2", "-U_FORTIFY_SOURCE"];
        let library =
            compiler.load(&[EMULATED_THREAD, include_str!("blocks.cpp")].concat(), &options)?;
        // SAFETY: `blocks.cpp` defines the function with this signature, and stays loaded.
        Ok(*unsafe { library.get("offload_run_blocks") }.map_err(failure)?)
    };
    RUNNER.get_or_init(load).clone()
}

pub fn load(
    compiler: &Compiler,
    source: &Source,
    seed: u64,
) -> Result<Vec<Box<dyn CompiledKernel>>> {
    let (run_blocks, library) = std::thread::scope(|scope| {
        let runner = scope.spawn(|| runner(compiler));
        let library = compiler.load(&source.text, &["-O1"]);
        Ok((runner.join().expect("loading does not panic")?, library?))
    })?;
    let find = |name: &String| {
        // SAFETY: the symbol is data, and only its address is taken.
        let entry = unsafe { library.get::<*const c_void>(format!("{name}_entry").as_str()) };
        let entry = entry.map_err(failure)?.expose_provenance();
        Ok(Box::new(Kernel { run_blocks, entry, seed }) as _)
    };
    source.entries.iter().map(find).collect()
}

struct Kernel {
    run_blocks: RunBlocks,
    /// The address of its `Entry`.
    entry: usize,
    seed: u64,
}

impl CompiledKernel for Kernel {
    fn resident_blocks(&self, _threads: u32) -> Result<u32> {
        Ok(1)
    }

    unsafe fn launch(
        &self,
        blocks: u32,
        threads: u32,
        parameters: &[MaybeUninit<u64>],
    ) -> Result<()> {
        // SAFETY: the trait asks for the same.
        unsafe { self.run(blocks, threads, parameters, false) }
    }

    unsafe fn launch_together(
        &self,
        blocks: u32,
        threads: u32,
        parameters: &[MaybeUninit<u64>],
        _buffers: usize,
    ) -> Result<()> {
        assert!(blocks <= WORKERS, "internal error: so many blocks cannot run at once");
        // SAFETY: the trait asks for the same.
        unsafe { self.run(blocks, threads, parameters, true) }
    }
}

impl Kernel {
    /// # Safety
    /// The parameters match the entry, and a block is whole warps within the limits.
    unsafe fn run(
        &self,
        blocks: u32,
        threads: u32,
        parameters: &[MaybeUninit<u64>],
        needs_all: bool,
    ) -> Result<()> {
        let _stream = STREAM.lock();
        let (&Kernel { entry, seed, .. }, words) = (self, parameters.as_ptr().expose_provenance());
        let (claimed, has_failed) = Default::default();
        let job = Job { entry, words, seed, blocks, threads, claimed, has_failed };
        let work = |worker| {
            let mut message = [0; 1024];
            // SAFETY: the parameters match the entry, and a block is whole warps within the
            // limits. Under the stream's lock, no other thread has this worker's number.
            if unsafe { (self.run_blocks)(&job, worker, message.as_mut_ptr(), message.len()) } {
                return Ok(());
            }
            let why = CStr::from_bytes_until_nul(&message).unwrap_or_default().to_string_lossy();
            Err(Error::Device { message: format!("emu stopped a kernel: {why}") })
        };
        // Not rayon: a worker that waits may steal a job that needs the stream.
        std::thread::scope(|scope| {
            let start =
                |worker| std::thread::Builder::new().spawn_scoped(scope, move || work(worker));
            // If a thread cannot be started, the others take its blocks.
            let others = Vec::from_iter((1..blocks.min(WORKERS)).flat_map(start));
            if needs_all && others.len() + 1 < blocks as usize {
                job.has_failed.store(1, Relaxed);
                return Err(Error::Device {
                    message: "emu cannot start a thread for each block of a `target`".into(),
                });
            }
            work(0)?;
            others.into_iter().try_for_each(|other| other.join().expect("a worker does not panic"))
        })
    }
}
