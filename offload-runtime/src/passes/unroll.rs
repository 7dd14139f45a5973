//! Writes out the passes of the inner loops that the schedule names, whose trip counts the launch has shown.

use super::Context;
use crate::ir::*;

pub fn run(kernel: &mut Kernel, Context { schedule, .. }: Context) {
    if schedule.unrolled.is_empty() {
        return;
    }
    kernel.rewrite(|b, stmt| {
        let Stmt::For { counter, start, body, pace: Pace { unroll: None, .. }, .. } = &stmt else {
            return b.emit(stmt);
        };
        let Some(&(_, trips)) = schedule.unrolled.iter().find(|known| known.0 == *counter) else {
            return b.emit(stmt);
        };
        for pass in 0..trips {
            let offset = Operand::int(b.kernel.scalar(*start), pass as i128);
            b.assign(b.kernel.local(*counter), Rvalue::Binary(BinaryOp::Add, *start, offset));
            Copier::of_labels().emit(b, body);
        }
    });
}
