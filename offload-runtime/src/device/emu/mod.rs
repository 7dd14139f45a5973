//! The emulator: device source built by the system's C++ compiler, run in memory of its own.
//! `README.md` beside this file explains how it runs blocks and warps.

mod build;
mod launch;

use std::alloc::Layout;

pub use build::compiler_failure;

use super::nvrtc::Nvrtc;
use super::{Address, Backend, CompiledKernel, Limits};
use crate::codegen::Source;
use crate::error::Result;

pub struct Emu {
    compiler: build::Compiler,
    seed: u64,
}

/// Fresh memory is filled with this, so that a missed upload shows.
const POISON: u8 = 0xA5;

fn layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes, 256).ok()
}

impl Emu {
    pub fn open() -> Result<Emu> {
        Ok(Emu { compiler: build::Compiler::find()?, seed: launch::seed()? })
    }
}

impl Backend for Emu {
    fn describe(&self) -> String {
        format!("built by {}", self.compiler.name())
    }

    fn limits(&self) -> Limits {
        Limits {
            multiprocessors: launch::WORKERS,
            // Small, for speed, yet with several warps.
            threads_each: 64,
            usual_block: 64,
            max_block: 1024,
            // To start a thread costs as much as some ten iterations of a light loop.
            max_blocks: 3 * launch::WORKERS,
            lanes: 32,
            unrolled_cost: 1000,
            lanes_can_meet: true,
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
        // SAFETY: `Backend` asks for two valid ranges, and host addresses are this device's too.
        unsafe { self.copy(to, from as Address, bytes) }
    }

    unsafe fn download(&self, to: *mut u8, from: Address, bytes: usize) -> Result<()> {
        // SAFETY: `Backend` asks for two valid ranges, and host addresses are this device's too.
        unsafe { self.copy(to as Address, from, bytes) }
    }

    unsafe fn copy(&self, to: Address, from: Address, bytes: usize) -> Result<()> {
        // SAFETY: `Backend` asks for two valid ranges, which lie in different allocations.
        unsafe { (to as *mut u8).copy_from_nonoverlapping(from as *const u8, bytes) };
        Ok(())
    }

    unsafe fn zero(&self, at: Address, bytes: usize) -> Result<()> {
        // SAFETY: `Backend` asks for a valid range, and no kernel is using it: launches here wait.
        unsafe { (at as *mut u8).write_bytes(0, bytes) };
        Ok(())
    }

    fn compile(&'static self, source: &Source) -> Result<Vec<Box<dyn CompiledKernel>>> {
        if let Some(architecture) = crate::setting::text("OFFLOAD_EMU_NVRTC") {
            Nvrtc::find(i32::MAX)?.cubin(&source.text, &architecture, source.fast_math)?;
        }
        launch::load(&self.compiler, source, self.seed)
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }
}
