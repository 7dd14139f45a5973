//! Marks the atomic additions in global memory whose results nothing reads. In a kernel with a
//! fence, a compiler would otherwise have each one wait for its answer.
//!
//! A GPU has no atomics on a thread's own memory, as the array of a team of one is. Those become plain.

use super::Context;
use crate::ir::AtomicOp::{Load, Store, Update};
use crate::ir::*;

pub fn run(kernel: &mut Kernel, _: Context) {
    let mut is_read = vec![false; kernel.locals.len()];
    kernel.walk(|stmt| stmt.locals_read().for_each(|local| is_read[local.0] = true));
    kernel.rewrite(|b, stmt| match stmt {
        Stmt::Assign(to, Rvalue::Atomic(Update(BinaryOp::Add, value), cell))
            if to.local().is_some_and(|local| !is_read[local.0])
                && to.ty == cell.ty
                && b.kernel.space(&cell) == Space::Global =>
        {
            b.compute(Ty::unit(), Rvalue::Atomic(AtomicOp::AddAndForget(value), cell));
        }
        Stmt::Assign(to, Rvalue::Atomic(op @ (Load | Store(_) | Update(..)), cell))
            if to.ty == cell.ty && b.kernel.space(&cell) == Space::Private =>
        {
            let before = b.eval(cell.clone());
            match op {
                Store(value) => b.store(cell, value),
                Update(op, value) => b.store(cell, before.with(op, value)),
                _ => {}
            }
            b.store(to, before);
        }
        stmt => b.emit(stmt),
    });
}
