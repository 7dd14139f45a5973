//! The emulator: device source built by the system's C++ compiler, run in memory of its own.

use std::alloc::Layout;
use std::mem::MaybeUninit;
use std::path::PathBuf;
use std::process::Command;

use parking_lot::Mutex;

use super::nvrtc::Nvrtc;
use super::{Address, Backend, Limits, Module, cache};
use crate::error::{Error, Result};

pub struct Emu {
    compiler: PathBuf,
    version: String,
    /// Held by whatever is running, as a GPU stream runs one thing at a time.
    stream: Mutex<()>,
}

const OPTIONS: [&str; 7] =
    ["-std=c++17", "-O1", "-shared", "-fPIC", "-ffp-contract=off", "-fno-strict-aliasing", "-w"];

/// Fresh memory is filled with this, so that a missed upload shows.
const POISON: u8 = 0xA5;

fn layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes, 256).ok()
}

fn failure(error: impl std::fmt::Display) -> Error {
    Error::Device { message: format!("emu could not build a kernel: {error}") }
}

/// Generated source that does not compile is a fault of this library, and is kept for its report.
pub fn compiler_failure(compiler: &str, source: &str, log: &str) -> Error {
    let kept =
        tempfile::Builder::new().prefix("offload-").suffix(".cu").tempfile().and_then(|file| {
            std::fs::write(&file, format!("{source}\n#if 0\n{log}\n#endif\n"))?;
            Ok(file.keep()?.1)
        });
    let details =
        kept.map_or(log.into(), |path| format!("its source and log are in {}", path.display()));
    let message =
        format!("{compiler} rejected a generated kernel, which is a bug in offload; {details}");
    Error::Device { message }
}

impl Emu {
    pub fn open() -> Result<Emu> {
        let compiler = crate::setting::path("CXX").unwrap_or("c++".into());
        let output = Command::new(&compiler).arg("--version").output().map_err(|error| {
            let reason = format!(
                "emu needs a C++ compiler, and `{}` did not run ({error}). Install g++ or clang, \
                 or set CXX",
                compiler.display()
            );
            Error::Unavailable { reason }
        })?;
        let version = String::from_utf8_lossy(&output.stdout).into();
        Ok(Emu { compiler, version, stream: Mutex::new(()) })
    }
}

impl Backend for Emu {
    fn describe(&self) -> String {
        format!("built by {}", self.version.lines().next().unwrap_or_default())
    }

    fn limits(&self) -> Limits {
        Limits {
            multiprocessors: 3,
            threads_each: 1,
            max_block: 1,
            warp: 1,
            l2_bytes: 1 << 16,
            memory_bytes: usize::MAX,
        }
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Address>> {
        // SAFETY: `Allocation` never asks for 0 bytes.
        let memory = layout(bytes).map(|layout| unsafe { std::alloc::alloc(layout) });
        Ok(memory.filter(|memory| !memory.is_null()).map(|memory| {
            // SAFETY: just allocated.
            unsafe { memory.write_bytes(POISON, bytes) };
            memory as Address
        }))
    }

    unsafe fn free(&self, address: Address, bytes: usize) {
        // SAFETY: it came from `allocate` with this size.
        unsafe { std::alloc::dealloc(address as *mut u8, layout(bytes).expect("it was allocated")) }
    }

    fn mailbox(&self, bytes: usize) -> Result<*mut u8> {
        Ok(vec![0u128; bytes.div_ceil(16)].leak().as_mut_ptr().cast())
    }

    unsafe fn upload(&self, to: Address, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.copy(to, from as Address, bytes) }
    }

    unsafe fn download(&self, to: *mut u8, from: Address, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.copy(to as Address, from, bytes) }
    }

    unsafe fn copy(&self, to: Address, from: Address, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { (to as *mut u8).copy_from_nonoverlapping(from as *const u8, bytes) };
        Ok(())
    }

    unsafe fn zero(&self, at: Address, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { (at as *mut u8).write_bytes(0, bytes) };
        Ok(())
    }

    fn compile(&'static self, source: &str, fast_math: bool) -> Result<Box<dyn Module>> {
        if let Some(architecture) = crate::setting::text("OFFLOAD_EMU_NVRTC") {
            Nvrtc::find(i32::MAX)?.cubin(source, &architecture, fast_math)?;
        }
        let directory = tempfile::tempdir().map_err(failure)?;
        let (input, output) = (directory.path().join("loop.cpp"), directory.path().join("loop.so"));
        let key = [&[&self.version, std::env::consts::ARCH, source], &OPTIONS[..]].concat();
        let code = cache::get_or_build(&key, || {
            std::fs::write(&input, source).map_err(failure)?;
            let mut command = Command::new(&self.compiler);
            let run = command.args(OPTIONS).arg(&input).arg("-o").arg(&output).output();
            match run.map_err(failure)? {
                run if run.status.success() => std::fs::read(&output).map_err(failure),
                run => Err(compiler_failure(
                    "the C++ compiler",
                    source,
                    &String::from_utf8_lossy(&run.stderr),
                )),
            }
        })?;
        std::fs::write(&output, code).map_err(failure)?;
        // SAFETY: the library is our own generated code, which defines this function so.
        unsafe {
            let library = Box::leak(Box::new(libloading::Library::new(&output).map_err(failure)?));
            let run_block = *library.get("offload_emulate").map_err(failure)?;
            Ok(Box::new(Kernel { emu: self, run_block }))
        }
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }
}

struct Kernel {
    emu: &'static Emu,
    run_block: unsafe extern "C" fn(*const u64, u32, u32),
}

impl Module for Kernel {
    fn resident_blocks(&self, _threads: u32) -> Result<u32> {
        Ok(1)
    }

    unsafe fn launch(
        &self,
        blocks: u32,
        _threads: u32,
        parameters: &[MaybeUninit<u64>],
    ) -> Result<()> {
        let _stream = self.emu.stream.lock();
        // SAFETY: the caller promises that the parameters match the source.
        let run = |block| unsafe { (self.run_block)(parameters.as_ptr().cast(), block, blocks) };
        // Not rayon: a worker that waits may steal a job that needs the stream.
        std::thread::scope(|scope| {
            for block in (0..blocks).rev() {
                let thread = std::thread::Builder::new().stack_size(16 << 20);
                thread.spawn_scoped(scope, move || run(block)).map_err(failure)?;
            }
            Ok(())
        })
    }
}
