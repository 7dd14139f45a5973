//! In a tile whose inner loops are unrolled, makes each load of constant memory only once.

use std::collections::HashMap;

use super::Context;
use crate::analysis::symbolic::Symbolic;
use crate::ir::*;
use crate::schedule::{Mapping, Sharing, Tile};

pub fn run(kernel: &mut Kernel, Context { schedule, usage, .. }: Context) {
    if !matches!(schedule.mapping, Mapping::Tiled(Tile { sharing: Sharing::Window, .. })) {
        return;
    }
    let mut values = Symbolic::new(kernel, usage);
    kernel.rebuild(|b, body| share(b, &mut values, body));
}

fn share(b: &mut Builder, values: &mut Symbolic, block: Block) {
    let mut loaded = HashMap::new();
    for mut stmt in block {
        if let Stmt::For { counter, body, .. } = &mut stmt {
            values.enter(*counter, body);
            let (shared, ()) = b.nested(|b| share(b, values, body.clone()));
            values.leave(*counter, body);
            *body = shared;
            b.emit(stmt);
            continue;
        }
        if let Stmt::If(condition, then, otherwise) = &stmt {
            let (shared, ()) = b.nested(|b| share(b, values, then.clone()));
            values.step(&stmt);
            b.emit(Stmt::If(*condition, shared, otherwise.clone()));
            continue;
        }
        let address = match &stmt {
            Stmt::Assign(_, Rvalue::Load(from)) if !from.ty.has_pointers => values.address(from),
            _ => None,
        };
        let address = address.filter(|address| values.is_constant(address));
        values.step(&stmt);
        match (stmt, address) {
            (Stmt::Assign(to, load), Some(address)) => {
                let first = *loaded.entry(address).or_insert_with(|| b.compute(to.ty, load));
                b.assign(to, Rvalue::Use(first));
            }
            (stmt, _) => b.emit(stmt),
        }
    }
}
