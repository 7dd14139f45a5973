//! Gives each `team` loop to a team of one thread.

use super::Context;
use crate::ir::*;

pub fn run(kernel: &mut Kernel, _: Context) {
    kernel.rewrite(|b, stmt| match stmt {
        Stmt::Team(team) => b.append(team.nest),
        other => b.emit(other),
    });
}
