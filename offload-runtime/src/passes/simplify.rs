//! Removes what only the analyses needed, and what dropped checks have left behind.

use super::{Context, dead_code};
use crate::ir::*;

pub fn run(kernel: &mut Kernel, context: Context) {
    kernel.retain(|stmt| !matches!(stmt, Stmt::Touch(_)));
    kernel.replace_blocks(|_, block| flattened(block));
    dead_code::run(kernel, context);
}
