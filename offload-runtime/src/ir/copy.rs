//! Copies of code that can stand beside the original.

use std::collections::HashMap;

use super::*;

/// Gives a copy locals and labels of its own, except for what outlives an iteration. Pieces that go
/// through one copier belong to one copy.
#[derive(Default)]
pub struct Copier {
    locals: HashMap<LocalId, LocalId>,
    labels: HashMap<Label, Label>,
    keeps_locals: bool,
}

impl Copier {
    /// One whose copy has these locals in common with the original too.
    pub fn sharing(locals: Vec<LocalId>) -> Copier {
        Copier {
            locals: locals.into_iter().map(|local| (local, local)).collect(),
            ..Copier::default()
        }
    }

    /// For code that runs again after the original, as the next pass of a loop does.
    pub fn of_labels() -> Copier {
        Copier { keeps_locals: true, ..Copier::default() }
    }

    pub fn local(&mut self, kernel: &mut Kernel, local: LocalId) -> LocalId {
        let Local { ty, name, kind } = kernel.locals[local.0];
        if self.keeps_locals || matches!(kind, LocalKind::Persistent | LocalKind::Shared) {
            return local;
        }
        *self.locals.entry(local).or_insert_with(|| kernel.add_local(ty, name, kind))
    }

    pub fn operand(&mut self, kernel: &mut Kernel, operand: Operand) -> Operand {
        operand.local().map_or(operand, |local| Operand::Local(self.local(kernel, local)))
    }

    pub fn counters(&mut self, kernel: &mut Kernel) -> Counters {
        let Counters { iteration, axes } = kernel.own_counters();
        let iteration = self.local(kernel, iteration);
        Counters {
            iteration,
            axes: axes.into_iter().map(|axis| self.local(kernel, axis)).collect(),
        }
    }

    /// Emits a copy of the block. A `Break` out of it keeps its label.
    pub fn emit(&mut self, to: &mut impl Build, block: &[Stmt]) {
        let mut copy = block.to_vec();
        walk_mut(&mut copy, &mut |stmt| {
            match stmt {
                Stmt::Scope(label, _) => {
                    let new = to.label();
                    self.labels.insert(std::mem::replace(label, new), new);
                }
                Stmt::Break(label) => *label = self.labels.get(label).copied().unwrap_or(*label),
                Stmt::For { counter, .. } => *counter = self.local(to.parts().0, *counter),
                Stmt::Team(team) => {
                    let Team { reductions, scan, .. } = &mut **team;
                    let reduced =
                        reductions.iter_mut().flat_map(|all| [&mut all.state, &mut all.other]);
                    for local in reduced.chain(scan.iter_mut().flat_map(TeamScan::locals_mut)) {
                        *local = self.local(to.parts().0, *local);
                    }
                }
                _ => {}
            }
            let kernel = to.parts().0;
            stmt.each_operand_mut(|operand| *operand = self.operand(kernel, *operand));
            for place in stmt.places_mut() {
                if let Root::Local(local) = &mut place.root {
                    *local = self.local(kernel, *local);
                }
            }
        });
        to.append(copy);
    }
}
