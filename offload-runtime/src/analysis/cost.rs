//! A rough count of the operations in some code.

use crate::ir::*;

/// What a function such as `exp`, or an atomic counts for.
pub const CALL_COST: usize = 50;

/// The passes assumed for a loop of unknown length.
const PASSES: usize = 1000;

pub fn cost(block: &[Stmt]) -> usize {
    let of = |stmt: &Stmt| {
        let inner = stmt.blocks().map(|block| cost(block)).fold(0, usize::saturating_add);
        match stmt {
            Stmt::For { start: Operand::Const(ty, start), end: Operand::Const(_, end), .. } => {
                inner.saturating_mul((ty.decode(*end) - ty.decode(*start)).max(0) as usize)
            }
            Stmt::For { .. } | Stmt::Loop { .. } => inner.saturating_mul(PASSES),
            Stmt::Guard { .. } => 1,
            // Only large functions are called.
            Stmt::Assign(_, Rvalue::Call(..)) => PASSES,
            Stmt::Assign(_, Rvalue::Math(function, _))
                if function.is_exact() && *function != Math::Sqrt =>
            {
                1
            }
            Stmt::Assign(_, Rvalue::Math(..) | Rvalue::Thread(_) | Rvalue::Atomic(..)) => CALL_COST,
            Stmt::Assign(..) => 1,
            _ => inner,
        }
    };
    block.iter().map(of).fold(0, usize::saturating_add)
}
