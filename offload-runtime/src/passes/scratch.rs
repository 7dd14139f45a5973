//! Gives each thread its own cells for each `private` variable.

use super::Context;
use crate::ir::*;
use crate::schedule::Scratch;

pub fn run(kernel: &mut Kernel, Context { schedule, .. }: Context) {
    let privates = std::mem::take(&mut kernel.privates);
    kernel.rebuild(|b, body| {
        for (&(capture, local), scratch) in privates.iter().zip(&schedule.scratch) {
            let own = b.kernel.local(local);
            let Some(cell) = own.ty.target().and_then(Ty::element) else {
                b.assign(own, Rvalue::Zeroed);
                continue;
            };
            let template = b.kernel.capture(capture).deref();
            let len = b.length(&template);
            let (cells, start) = match *scratch {
                Scratch::Local(capacity) => {
                    let cells = b.local(cell.array(capacity), "cells", LocalKind::Persistent);
                    b.assign(cells.clone(), Rvalue::Zeroed);
                    (cells, Operand::index(0))
                }
                Scratch::Global => (template, b.eval(schedule.worker_in_grid(Scalar::U64) * len)),
            };
            b.assign(own, Rvalue::Address(cells.project(Proj::Range { start, len })));
        }
        b.append(body);
    });
}
