//! Computes each number only once in unrolled code, whose passes repeat most of each other's indices.
//! A device's compiler would find the same, but it takes seconds over so long a source.

use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};

use super::{Context, dead_code};
use crate::analysis::Usage;
use crate::ir::*;

pub fn run(kernel: &mut Kernel, context: Context) {
    if context.schedule.unrolled.is_empty() {
        return;
    }
    let fixed = kernel.counters.iter().map(|&counter| (counter, Operand::Local(counter))).collect();
    let mut known = Known { usage: context.usage, fixed, computed: HashMap::new() };
    kernel.rebuild(|b, body| known.block(b, body));
    dead_code::run(kernel, context);
}

/// What a number is computed from.
#[derive(PartialEq, Eq, Hash)]
enum Recipe {
    Capture(Path),
    Operation(Discriminant<Rvalue>, u8, Ty, Few<Operand>),
}

struct Known<'a> {
    usage: &'a Usage,
    /// For a local, its present value as a constant, or as a new local that is set only once. The old
    /// local is still set, for code that comes by several ways.
    fixed: HashMap<LocalId, Operand>,
    computed: HashMap<Recipe, Operand>,
}

impl Known<'_> {
    fn block(&mut self, b: &mut Builder, block: Block) {
        let mut own = Vec::new();
        for mut stmt in block {
            let Stmt::Assign(to, _) = &stmt else {
                self.compound(b, stmt);
                continue;
            };
            let is_plain = |local: &LocalId| {
                let Local { ty, kind, .. } = b.kernel.locals[local.0];
                ty.scalar().is_some() && matches!(kind, LocalKind::Temporary | LocalKind::Join)
            };
            let (old, are_fixed) = (to.local().filter(is_plain), self.replace_operands(&mut stmt));
            let (Some(old), Stmt::Assign(to, rvalue)) = (old, &stmt) else {
                b.emit(stmt);
                continue;
            };
            let recipe = are_fixed.then(|| self.recipe(to.ty, rvalue)).flatten();
            let value = match (rvalue, recipe) {
                (&Rvalue::Use(value), _) if are_fixed => value,
                (_, Some(recipe)) => *self.computed.entry(recipe).or_insert_with(|| {
                    let new = b.compute(to.ty, rvalue.clone());
                    own.push(new);
                    new
                }),
                _ => b.compute(to.ty, rvalue.clone()),
            };
            self.fixed.insert(old, value);
            b.store(to.clone(), value);
        }
        if let Some(&Operand::Local(first)) = own.first() {
            self.computed.retain(|_, value| value.local() < Some(first));
        }
    }

    fn compound(&mut self, b: &mut Builder, mut stmt: Stmt) {
        let mut changed = Vec::new();
        walk(std::slice::from_ref(&stmt), &mut |stmt| changed.extend(stmt.local_set()));
        let forget = |this: &mut Self| changed.iter().for_each(|old| _ = this.fixed.remove(old));
        forget(self);
        self.replace_operands(&mut stmt);
        for inner in stmt.blocks_mut() {
            *inner = b.nested(|b| self.block(b, std::mem::take(inner))).0;
            forget(self);
        }
        b.emit(stmt);
    }

    /// Returns whether all of them are fixed.
    fn replace_operands(&self, stmt: &mut Stmt) -> bool {
        let mut are_fixed = true;
        stmt.each_operand_mut(|operand| match operand.local().map(|old| self.fixed.get(&old)) {
            Some(Some(&value)) => *operand = value,
            Some(None) => are_fixed = false,
            None => {}
        });
        are_fixed
    }

    fn recipe(&self, ty: Ty, rvalue: &Rvalue) -> Option<Recipe> {
        let op = match *rvalue {
            Rvalue::Load(ref from) if from.operands().next().is_none() => {
                return Path::of(from)
                    .filter(|path| self.usage.is_constant(path))
                    .map(Recipe::Capture);
            }
            Rvalue::Binary(op, ..) | Rvalue::NoWrap(op, ..) | Rvalue::Fits(op, ..) => op as u8,
            Rvalue::Cast(_) | Rvalue::Resize(_) => 0,
            _ => return None,
        };
        Some(Recipe::Operation(discriminant(rvalue), op, ty, rvalue.operands()))
    }
}
