//! Prints a kernel as CUDA C++. The same text builds for `emu`: the prelude hides the difference.

mod arithmetic;
mod body;
mod reductions;
mod refill;
mod schedule;
mod types;

use std::fmt::Write;

pub use schedule::{Spacing, Together};

use crate::ir::*;

const PRELUDE: &str = concat!(
    include_str!("prelude/platform.cuh"),
    include_str!("prelude/numbers.cuh"),
    include_str!("prelude/atomics.cuh"),
    include_str!("prelude/schedule.cuh"),
    include_str!("prelude/refill.cuh"),
    include_str!("prelude/reductions.cuh"),
    include_str!("prelude/reproducible.cuh"),
);

pub const ENTRY: &str = "offload_loop";

/// The words of `Launch` in the prelude, which come after the buffer pointers in the parameters.
pub const HEADER_WORDS: usize = 16;

/// Where a capture's inline part lives.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Passing {
    /// In the parameters, at this offset among the captures.
    Inline(usize),
    /// In device memory, with its address at this offset.
    Indirect(usize),
}

/// A buffer at a fixed position in a capture. As a `__restrict__` parameter of its own it tells the
/// device compiler what Rust's borrows guarantee.
#[derive(Clone, Debug)]
pub struct Direct {
    pub path: Path,
    pub written: bool,
}

/// The layout of a kernel's parameters.
#[derive(Clone, Debug)]
pub struct Parameters {
    pub direct: Vec<Direct>,
    pub captures: Vec<Passing>,
    pub capture_bytes: usize,
}

/// Where one `private` variable's cells are.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Scratch {
    /// An array of this capacity in each thread's local memory, which the GPU interleaves.
    Local(usize),
    /// Consecutive rows of the buffer that the capture points to, one for each thread.
    Global,
}

/// The choices that make one compiled form of a kernel.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Tuning {
    pub dynamic: bool,
    pub fast_math: bool,
    pub reproducible: bool,
    /// If the loop runs in chunks, the arrays of which each chunk has a copy.
    pub chunked: Option<Vec<Path>>,
    pub together: Option<Together>,
    /// The iteration count fits in 32 bits.
    pub narrow: bool,
    /// The block size.
    pub threads: u32,
    /// Blocks may be smaller than that.
    pub may_shrink: bool,
    pub scratch: Vec<Scratch>,
    /// Array reductions that each block gathers in shared memory, with the cells set aside for it.
    pub gathered: Vec<(Path, usize)>,
    pub constants: Vec<(Place, u64)>,
}

/// What one compiled form takes for granted. The fields are those of a `Verdict`.
pub struct Proof {
    pub checks: Vec<bool>,
    pub small: Vec<bool>,
}

pub fn source(kernel: &Kernel, parameters: &Parameters, tuning: &Tuning, proof: &Proof) -> String {
    let mut printer = body::Printer::new(kernel, parameters, tuning, proof);
    let definition = definition(&mut printer).expect("writing to a string");
    let mut tables = String::new();
    for (index, table) in kernel.tables.iter().enumerate().filter(|(_, table)| table.ty.size > 0) {
        let bytes: Vec<_> = table.bytes.iter().map(u8::to_string).collect();
        tables += &format!("alignas(16) TABLE u8 table{index}[] = {{{}}};\n", bytes.join(","));
    }
    let (threads, types) = (tuning.threads, printer.types.definitions);
    let size = if tuning.may_shrink { "blockDim.x".into() } else { threads.to_string() };
    // Told that one block is enough, the compiler spends registers on loading ahead.
    let blocks = if tuning.together.is_some_and(|all| all.shares_loop) { ", 1" } else { "" };
    let settings = format!("#define THREADS {size}\n#define BOUNDS {threads}{blocks}");
    format!("{settings}\n{PRELUDE}\n{types}{tables}\n{definition}")
}

fn definition(printer: &mut body::Printer) -> Result<String, std::fmt::Error> {
    let (kernel, parameters, tuning) = (printer.kernel, printer.parameters, printer.tuning);
    let mut out = String::new();
    let mut fields = Vec::new();
    for (index, (capture, passing)) in kernel.captures.iter().zip(&parameters.captures).enumerate()
    {
        fields.push(match *passing {
            Passing::Inline(offset) => (format!("c{index}"), capture.ty, offset),
            Passing::Indirect(offset) => (format!("c{index}"), capture.ty.reference(), offset),
        });
    }
    let captures = printer.types.members(fields, parameters.capture_bytes);
    writeln!(out, "struct Arguments {{\n  Launch launch;\n{captures}}};\n")?;

    let (mut declared, mut unpacked, mut aligned) = (String::new(), String::new(), String::new());
    for (index, direct) in parameters.direct.iter().enumerate() {
        let element = printer.types.name(kernel.ty_at(&direct.path.join(Step::Element)));
        let pointer = format!("{}{element}*", if direct.written { "" } else { "const " });
        write!(declared, "{pointer} __restrict__ b{index}, ")?;
        // Allocations are aligned to 16 bytes, so wide elements can be loaded in one piece.
        let cell = kernel.ty_at(&direct.path.join(Step::Element));
        let align = 1 << (cell.size | 16).trailing_zeros();
        if align > cell.align {
            writeln!(
                aligned,
                "  b{index} = ({pointer})__builtin_assume_aligned(b{index}, {align});"
            )?;
        }
        write!(unpacked, "({pointer})words[{index}], ")?;
    }
    writeln!(out, "KERNEL void LAUNCH_BOUNDS {ENTRY}({declared}PARAMETER Arguments args) {{")?;
    out += &aligned;
    out += &printer.declarations(true);
    out += &printer.scratch();
    let (gather_begin, gather_end) = printer.gathering();
    out += &gather_begin;
    if let Some(reductions) = &kernel.reductions {
        out += &printer.reduction_steps(reductions);
        out += "  start();\n";
    }
    out.extend(tuning.chunked.as_ref().map(|arrays| printer.chunk_rows(arrays)));

    out += &printer.iterations();
    out += &gather_end;
    if let Some(reductions) = kernel.reductions.as_ref().filter(|_| tuning.chunked.is_none()) {
        let (state, other) = (printer.local(reductions.state), printer.local(reductions.other));
        writeln!(out, "  reduce_grid(args.launch, {state}, {other}, merge, finish);")?;
    } else if tuning.dynamic {
        writeln!(out, "  is_last_block(args.launch);")?;
    }
    let arguments = format!("{unpacked}unpack<Arguments>(words + {})", parameters.direct.len());
    writeln!(out, "}}\nEMULATED_ENTRY({ENTRY}({arguments}))")?;
    Ok(out)
}
