//! Removes what only the analyses needed, and what dropped checks have left behind.

use super::{Context, dead_code};
use crate::ir::*;

pub fn run(kernel: &mut Kernel, context: Context) {
    kernel.retain(|stmt| !matches!(stmt, Stmt::Touch(_)));
    kernel.replace_blocks(|_, block| flattened(block));
    dead_code::run(kernel, context);
    kernel.retain(|stmt| !matches!(stmt, Stmt::Scope(..)) || !is_inert(stmt, &mut Vec::new()));
    dead_code::run(kernel, context);
}

/// Whether it does nothing but leave the scopes in it, which are added to `open`.
fn is_inert(stmt: &Stmt, open: &mut Vec<Label>) -> bool {
    match stmt {
        Stmt::Scope(label, _) => open.push(*label),
        Stmt::Break(label) => return open.contains(label),
        Stmt::If(..) | Stmt::Line(_) => {}
        _ => return false,
    }
    stmt.blocks().flatten().all(|inner| is_inert(inner, open))
}
