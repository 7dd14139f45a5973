//! Failed checks in threads that others wait for.

use crate::ir::*;

pub fn is_failure(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Break(Label::FAILED))
}

/// Emits code whose failure only sets a variable, so that the thread can go on to meet the others.
pub fn noting_failure(b: &mut Builder, has_failed: Operand, mut block: Block) {
    if !block.iter().any(|stmt| stmt.contains(&is_failure)) {
        return b.append(block);
    }
    b.scope(|b, done| {
        b.scope(|b, failed| {
            walk_mut(&mut block, &mut |stmt| {
                if is_failure(stmt) {
                    *stmt = Stmt::Break(failed);
                }
            });
            b.append(block);
            b.emit(Stmt::Break(done));
        });
        b.set(has_failed, true);
    });
}
