//! Passes by address the small values that stay on the device, and leaves reductions' results in them.

use super::Context;
use crate::ir::*;

pub fn run(Program { parameters, kernels, .. }: &mut Program, Context { schedule, .. }: Context) {
    let kernel = &mut kernels[0];
    for &capture in &schedule.staying.captures {
        let (Passing::Inline(offset) | Passing::Indirect(offset)) = parameters.captures[capture];
        parameters.captures[capture] = Passing::Indirect(offset);
        let cell = kernel.capture(capture);
        let Some(all) = &mut kernel.reductions else { continue };
        let Some(part) = all.captures.iter().position(|&reduced| reduced == capture) else {
            continue;
        };
        let mut result =
            Place::new(Root::Local(all.state), kernel.locals[all.state.0].ty).field(part);
        // `minloc` and `maxloc` have an iteration beside the value.
        if result.ty != cell.ty {
            result = result.field(0);
        }
        all.finish.push(Stmt::Assign(cell, Rvalue::Load(result)));
    }
}
