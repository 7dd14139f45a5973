//! Reaches each direct buffer through its own parameter, and not through its capture.

use super::Context;
use super::parts::redirect::redirect;
use crate::ir::*;

pub fn run(Program { parameters, kernels, .. }: &mut Program, _: Context) {
    for kernel in kernels {
        let stand_in = |(number, buffer): (usize, &DirectBuffer)| {
            let ty = kernel.ty_at(&buffer.path);
            (buffer.path.clone(), Place::new(Root::Buffer(number, ty), ty))
        };
        let stand_ins = Vec::from_iter(parameters.buffers.iter().enumerate().map(stand_in));
        kernel.rebuild(|b, body| {
            let body = redirect(b, body, &stand_ins);
            b.append(body);
        });
    }
}
