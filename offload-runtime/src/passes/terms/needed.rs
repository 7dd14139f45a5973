//! Cuts code down to what the scans' updates need, and the checks that come before any of that.

use std::collections::HashSet;

use crate::analysis::foresight::Updates;
use crate::analysis::memory::{Action, Memory, Region};
use crate::ir::*;

struct Needs {
    memory: Memory,
    regions: HashSet<Region>,
}

/// `ahead` is a part of `body`.
pub fn for_updates(kernel: &Kernel, body: &[Stmt], updates: Updates, ahead: Block) -> Block {
    let regions = updates.variables.iter().map(|variable| Region::Local(variable.local)).collect();
    let mut needs = Needs { memory: updates.memory(kernel, body), regions };
    loop {
        let known = needs.regions.len();
        let kept = needs.block(&ahead, &mut false);
        if needs.regions.len() == known {
            return kept;
        }
    }
}

impl Needs {
    fn is_needed(&self, stmt: &Stmt) -> bool {
        let effects =
            if let Stmt::Assign(..) = stmt { self.memory.own_effects(stmt) } else { Vec::new() };
        effects
            .iter()
            .any(|effect| effect.action != Action::Read && self.regions.contains(&effect.region))
    }

    /// Goes backwards. `has_more` says whether anything that is kept may run later.
    fn block(&mut self, block: &[Stmt], has_more: &mut bool) -> Block {
        let mut kept = Vec::new();
        for stmt in block.iter().rev() {
            if let Stmt::Line(_) = stmt {
                kept.extend(has_more.then(|| stmt.clone()));
                continue;
            }
            let is_kept = stmt.contains(&|inner| self.is_needed(inner))
                || *has_more && may_end_early(stmt, &mut Vec::new());
            if !is_kept {
                continue;
            }
            let mut stmt = stmt.clone();
            *has_more |= matches!(stmt, Stmt::Loop { .. } | Stmt::For { .. });
            stmt.blocks_mut().for_each(|inner| *inner = self.block(inner, has_more));
            let effects = self.memory.own_effects(&stmt).into_iter();
            self.regions.extend(
                effects.filter(|effect| effect.action == Action::Read).map(|effect| effect.region),
            );
            *has_more = true;
            kept.push(stmt);
        }
        kept.reverse();
        kept
    }
}

/// Whether it may panic, or leave for a scope that is not within it. Those that are go into `inner`.
fn may_end_early(stmt: &Stmt, inner: &mut Vec<Label>) -> bool {
    match stmt {
        Stmt::Scope(label, _) => inner.push(*label),
        Stmt::Break(label) => return !inner.contains(label),
        Stmt::Check { .. } => return true,
        _ => {}
    }
    stmt.blocks().flatten().any(|stmt| may_end_early(stmt, inner))
}
