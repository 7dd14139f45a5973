//! Passes by address the small values that stay on the device, and leaves reductions' results in them.

use super::Context;
use crate::ir::*;

pub fn run(Program { parameters, kernels, .. }: &mut Program, Context { schedule, .. }: Context) {
    let kernel = &mut kernels[0];
    for &capture in &schedule.staying.captures {
        let (Passing::Inline(offset) | Passing::Indirect(offset)) = parameters.captures[capture];
        parameters.captures[capture] = Passing::Indirect(offset);
        let Some(mut all) = kernel.reductions.take() else { continue };
        if let Some(part) = all.captures.iter().position(|&reduced| reduced == capture) {
            let result = Rvalue::Load(kernel.reduced_value(&all, part));
            all.finish.push(Stmt::Assign(kernel.capture(capture), result));
        }
        kernel.reductions = Some(all);
    }
}
