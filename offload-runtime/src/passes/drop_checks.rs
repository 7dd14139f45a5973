//! Removes the checks that the proof has shown cannot fail.

use super::Context;
use crate::ir::*;

pub fn run(kernel: &mut Kernel, context: Context) {
    kernel.retain(|stmt| !matches!(stmt, Stmt::Check { site, .. } if context.proof.proven[*site]));
}
