//! From the kernel of one iteration to the program that a device's threads run.
//!
//! Each pass is a file with one function `run`, from IR to IR. It does what the [`Schedule`] says,
//! and makes no choice of its own. `parts/` holds the pieces of code that several passes emit.

mod buffers;
mod chunks;
mod dead_code;
mod drop_checks;
mod exact_sums;
mod faults;
mod forget_results;
mod interior;
mod jam;
mod long_rows;
mod map_to_threads;
mod narrow;
mod parts;
mod privatise;
mod reciprocal_roots;
mod reductions;
mod refill;
mod scan;
mod scratch;
mod settings;
mod share_copies;
mod share_loads;
mod share_values;
mod simplify;
mod slices;
mod specialise;
mod stage_pushes;
mod staying;
mod target;
mod team_loops;
mod teams;
mod terms;
#[cfg(test)]
mod tests;
mod tile;
mod unroll;
mod widen;
mod workarounds;

pub use self::terms::find_terms;
use crate::analysis::{Proof, Usage};
use crate::ir::*;
use crate::schedule::Schedule;

/// What the passes go by.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub schedule: &'a Schedule,
    pub usage: &'a Usage,
    pub proof: &'a Proof,
    /// The values of the places that `specialize` names.
    pub constants: &'a [(Place, u64)],
}

#[derive(Clone, Copy)]
enum Pass {
    OnEachKernel(fn(&mut Kernel, Context)),
    OnProgram(fn(&mut Program, Context)),
}

macro_rules! passes {
    ($($kind:ident $name:ident,)*) => { &[$((stringify!($name), Pass::$kind($name::run))),*] };
}

const PASSES: &[(&str, Pass)] = passes![
    // The body is one iteration.
    OnProgram staying,
    OnEachKernel specialise,
    OnEachKernel drop_checks,
    OnEachKernel simplify,
    OnEachKernel share_copies,
    OnEachKernel team_loops,
    OnEachKernel interior,
    OnEachKernel unroll,
    OnEachKernel reciprocal_roots,
    OnEachKernel workarounds,
    OnEachKernel narrow,
    OnEachKernel share_values,
    OnEachKernel exact_sums,
    OnEachKernel jam,
    OnEachKernel widen,
    OnEachKernel faults,
    // One of these makes it the body of a thread.
    OnProgram target,
    OnProgram scan,
    OnEachKernel tile,
    OnEachKernel refill,
    OnProgram chunks,
    OnProgram long_rows,
    OnProgram slices,
    OnEachKernel map_to_threads,
    // These add what a thread does before and after its iterations.
    OnEachKernel scratch,
    OnProgram teams,
    OnEachKernel privatise,
    OnEachKernel stage_pushes,
    OnEachKernel reductions,
    // These fit it to the launch.
    OnEachKernel share_loads,
    OnEachKernel forget_results,
    OnProgram buffers,
    OnEachKernel dead_code,
    OnProgram settings,
];

/// Runs every pass. `after` sees the program as it starts, and then after each one, by its name.
pub fn run(
    kernel: Kernel,
    parameters: Parameters,
    context: Context,
    mut after: impl FnMut(&'static str, &Program),
) -> Program {
    let mut program =
        Program { parameters, kernels: vec![kernel], fast_math: context.schedule.fast_math };
    after("lower", &program);
    for &(name, pass) in PASSES {
        match pass {
            Pass::OnEachKernel(run) => {
                program.kernels.iter_mut().for_each(|kernel| run(kernel, context))
            }
            Pass::OnProgram(run) => run(&mut program, context),
        }
        after(name, &program);
    }
    program
}

/// Panics if a pass has left the program ill formed.
pub fn verify(pass: &str, program: &Program) {
    for kernel in &program.kernels {
        if let Err(why) = kernel.verify() {
            panic!("internal error: after `{pass}`, the loop at {} has {why}", kernel.at);
        }
    }
}
