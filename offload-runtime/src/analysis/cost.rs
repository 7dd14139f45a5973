//! A rough count of the operations in some code.

use std::collections::HashSet;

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

/// Whether a kernel has inner loops other than those between constants, such as `for q in 0..4`.
pub fn has_loops_of_any_length(kernel: &Kernel) -> bool {
    let mut varying = HashSet::new();
    let mut has_any = false;
    walk(&kernel.body, &mut |stmt| {
        let varies = |local: LocalId| {
            kernel.locals[local.0].kind != LocalKind::Temporary || varying.contains(&local)
        };
        let is_of_constants = !stmt.locals_read().any(varies);
        match stmt {
            Stmt::Assign(_, Rvalue::Use(_)) if is_of_constants => {}
            Stmt::Assign(_, Rvalue::Load(from)) if is_of_constants && from.local().is_some() => {}
            Stmt::Assign(to, _) => varying.extend(to.local()),
            Stmt::For { counter, .. } => {
                has_any |= !is_of_constants;
                varying.insert(*counter);
            }
            Stmt::Loop { .. } => has_any = true,
            _ => {}
        }
    });
    has_any
}
