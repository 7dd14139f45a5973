//! Which values are the same in several iterations.

use crate::ir::*;

/// The counters in which the iterations differ.
#[derive(Clone, Copy)]
pub enum Differing {
    All,
    Outermost,
}

/// The position of a `For` that has the same bounds in all the iterations, and loads cells that do
/// not depend on the iteration, as in an n-body sum. Nothing up to its end is ordered.
pub fn shared_loop(kernel: &Kernel, body: &[Stmt], differing: Differing) -> Option<usize> {
    let axes = match differing {
        Differing::All => &kernel.counters[..],
        Differing::Outermost => &kernel.counters[..1],
    };
    let varying = Varying::of(kernel, body, &[axes, &[kernel.iteration]].concat());
    let mut free = body.iter().take_while(|stmt| !is_ordered(kernel, stmt));
    free.position(|stmt| varying.shares_loads(stmt))
}

/// Whether it may use an atomic, or what a thread keeps from one iteration to the next. All else
/// may be reordered among iterations, as the proof has shown that none touches what another writes.
pub fn is_ordered(kernel: &Kernel, stmt: &Stmt) -> bool {
    let is_kept = |local: LocalId| kernel.locals[local.0].kind == LocalKind::Persistent;
    stmt.contains(&|stmt| match stmt {
        Stmt::Assign(_, Rvalue::Atomic(..) | Rvalue::Call(..)) => true,
        _ => stmt.locals().into_iter().any(is_kept),
    })
}

/// For each local, whether it may differ between the iterations.
struct Varying(Vec<bool>);

impl Varying {
    fn of(kernel: &Kernel, body: &[Stmt], differing: &[LocalId]) -> Varying {
        let is_untracked = |kind| matches!(kind, LocalKind::Escaped | LocalKind::Persistent);
        let mut varying = Varying(kernel.locals.iter().map(|l| is_untracked(l.kind)).collect());
        differing.iter().for_each(|local| varying.0[local.0] = true);
        loop {
            let before = varying.0.clone();
            varying.spread(body, false);
            if varying.0 == before {
                return varying;
            }
        }
    }

    fn affects(&self, stmt: &Stmt) -> bool {
        stmt.locals().iter().any(|local| self.0[local.0])
    }

    fn spread(&mut self, block: &[Stmt], may_part: bool) {
        for stmt in block {
            let varies = may_part || self.affects(stmt);
            let is_own = match stmt {
                Stmt::Assign(_, Rvalue::Address(place)) => place.local().is_some(),
                _ => matches!(stmt, Stmt::Assign(_, Rvalue::Atomic(..))),
            };
            stmt.local_set().into_iter().for_each(|local| self.0[local.0] |= varies || is_own);
            let is_left_early = matches!(stmt, Stmt::Scope(..) | Stmt::Loop { .. });
            stmt.blocks().for_each(|inner| self.spread(inner, varies || is_left_early));
        }
    }

    fn shares_loads(&self, stmt: &Stmt) -> bool {
        let Stmt::For { end: Operand::Local(_), body, .. } = stmt else { return false };
        let is_shared_load = |stmt: &Stmt| match stmt {
            Stmt::Assign(_, Rvalue::Load(from)) => {
                from.path.contains(&Proj::Deref)
                    && from.operands().any(|index| index.local().is_some())
                    && !self.affects(stmt)
            }
            _ => false,
        };
        !self.affects(stmt) && body.iter().any(is_shared_load)
    }
}
