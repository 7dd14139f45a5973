//! Removes assignments whose values nothing needs, and line marks that cover no code.

use super::Context;
use crate::ir::*;

pub fn run(kernel: &mut Kernel, _: Context) {
    let is_kept =
        Vec::from_iter(kernel.locals.iter().map(|local| local.kind == LocalKind::Persistent));
    // The local that is all that a statement changes.
    let only_set = |stmt: &Stmt| match stmt {
        Stmt::Assign(to, rvalue) if !rvalue.has_effect() => {
            to.local().filter(|local| !is_kept[local.0])
        }
        _ => None,
    };
    let mut sources = vec![Few::new(); kernel.locals.len()];
    let mut pending =
        Vec::from_iter(kernel.functions.iter().filter_map(|function| function.result));
    kernel.walk(|stmt| match only_set(stmt) {
        Some(local) => sources[local.0].extend(stmt.locals_read()),
        None => pending.extend(stmt.locals_read()),
    });
    let mut is_needed = vec![false; kernel.locals.len()];
    while let Some(local) = pending.pop() {
        is_needed[local.0] = true;
        pending.extend(sources[local.0].drain(..));
    }
    kernel.retain(|stmt| only_set(stmt).is_none_or(|local| is_needed[local.0]));
    kernel.blocks_mut().for_each(drop_idle_lines);
}

fn drop_idle_lines(block: &mut Block) {
    block.dedup_by(|later, earlier| {
        let are_lines = matches!((&*earlier, &*later), (Stmt::Line(_), Stmt::Line(_)));
        if are_lines {
            std::mem::swap(earlier, later);
        }
        are_lines
    });
    block.iter_mut().flat_map(Stmt::blocks_mut).for_each(drop_idle_lines);
}
