//! The loads that an iteration is sure to make before it has any effect.
//!
//! A thread that runs several iterations issues these for all of them first, so that they are in
//! flight together. The device compiler cannot do that across a branch or an atomic, but the proof
//! has shown that no iteration writes what another reads.

use crate::ir::*;

/// A body with more has enough in flight by itself, and would only run short of registers.
const MAX_LOADS: usize = 4;

#[derive(Default)]
pub struct Early {
    /// Straight-line code that makes the loads.
    pub block: Block,
    pub loaded: Vec<LocalId>,
}

impl Early {
    pub fn of(kernel: &Kernel, proven: &[bool]) -> Early {
        let mut early = Early::default();
        early.take(kernel, proven, &kernel.body);
        if early.loaded.len() > MAX_LOADS { Early::default() } else { early }
    }

    /// Returns whether it took the whole block.
    fn take(&mut self, kernel: &Kernel, proven: &[bool], block: &[Stmt]) -> bool {
        let kind = |local: LocalId| kernel.locals[local.0].kind;
        let is_own =
            |place: &Place| place.local().is_some_and(|local| kind(local) != LocalKind::Persistent);
        block.iter().all(|stmt| match stmt {
            Stmt::Line(_) | Stmt::Touch(_) => true,
            Stmt::Check { site, .. } => proven[*site],
            Stmt::Scope(_, body) => self.take(kernel, proven, body),
            Stmt::Assign(to, rvalue) if is_own(to) && !matches!(rvalue, Rvalue::Atomic(..)) => {
                if let Rvalue::Load(from) | Rvalue::Len(from) = rvalue {
                    match (from.root, to.local()) {
                        (Root::Local(_), _) if !is_own(from) => return false,
                        (Root::Capture(_), Some(local))
                            if from.steps().contains(&Step::Element)
                                && kind(local) == LocalKind::Temporary
                                && to.path.is_empty()
                                && to.ty.size > 0 =>
                        {
                            self.loaded.push(local);
                        }
                        _ => {}
                    }
                }
                self.block.push(stmt.clone());
                true
            }
            _ => false,
        })
    }
}
