//! Cuts a body into stages, for a thread that runs several iterations together: each stage is run
//! for all of them before the next. The proof has shown that no iteration touches what another
//! writes, so the only order to keep is that of a thread's own state and of atomics.

use super::usage::cost;
use crate::ir::*;

/// Sharing a longer loop would cost more in registers than it saves in loads.
const SHARED_LOOP_COST: usize = 250;

pub struct Stages {
    pub front: Block,
    /// A `For` that the iterations go through in step, so that they share some of its loads.
    pub shared_loop: Option<Stmt>,
    pub rest: Block,
}

impl Stages {
    /// The front is all that an iteration is sure to compute before it has any effect. Its loads are
    /// then in flight together, which the device compiler cannot arrange across a branch or an atomic.
    pub fn loads_first(kernel: &Kernel, proven: &[bool]) -> Stages {
        let is_early = |stmt: &Stmt| match stmt {
            Stmt::Line(_) | Stmt::Touch(_) => true,
            Stmt::Check { site, .. } => proven[*site],
            Stmt::Assign(to, _) => to.local().is_some() && !is_ordered(kernel, stmt),
            _ => false,
        };
        let mut front = flattened(kernel.body.clone());
        let rest = front.split_off(front.iter().take_while(|stmt| is_early(stmt)).count());
        Stages { front, shared_loop: None, rest }
    }

    /// If an inner loop has the same bounds in every iteration and loads cells that do not depend on
    /// the iteration, as in an n-body sum or a matrix product. The iterations differ in `differing`.
    pub fn sharing_loop(kernel: &Kernel, differing: &[LocalId]) -> Option<Stages> {
        let mut front = flattened(kernel.body.clone());
        let varying = Varying::of(kernel, &front, differing);
        let mut free = front.iter().take_while(|stmt| !is_ordered(kernel, stmt));
        let position = free.position(|stmt| varying.shares_loads(stmt))?;
        let rest = front.split_off(position + 1);
        Some(Stages { shared_loop: front.pop(), front, rest })
    }
}

/// Moves out of each scope all that comes before its first `Break`.
fn flattened(block: Block) -> Block {
    let mut flat = Vec::new();
    for mut stmt in block {
        stmt.blocks_mut().for_each(|inner| *inner = flattened(std::mem::take(inner)));
        let Stmt::Scope(label, mut body) = stmt else {
            flat.push(stmt);
            continue;
        };
        let is_exit = |stmt: &Stmt| matches!(stmt, Stmt::Break(to) if *to == label);
        body.pop_if(|last| is_exit(last));
        let first_exit = body.iter().position(|stmt| stmt.contains(&is_exit));
        let guarded = first_exit.map(|first| Stmt::Scope(label, body.split_off(first)));
        flat.extend(body.into_iter().chain(guarded));
    }
    flat
}

/// Whether it may use an atomic, or what a thread keeps from one iteration to the next.
fn is_ordered(kernel: &Kernel, stmt: &Stmt) -> bool {
    let is_kept = |local: LocalId| kernel.locals[local.0].kind == LocalKind::Persistent;
    stmt.contains(&|stmt| match stmt {
        Stmt::Assign(_, Rvalue::Atomic(..)) => true,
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

    fn reaches(&self, stmt: &Stmt) -> bool {
        stmt.locals().iter().any(|local| self.0[local.0])
    }

    fn spread(&mut self, block: &[Stmt], may_part: bool) {
        for stmt in block {
            let varies = may_part || self.reaches(stmt);
            match stmt {
                Stmt::Assign(to, rvalue) => {
                    let is_own = match rvalue {
                        Rvalue::Address(place) => place.local().is_some(),
                        _ => matches!(rvalue, Rvalue::Atomic(..)),
                    };
                    to.local().into_iter().for_each(|local| self.0[local.0] |= varies || is_own);
                }
                Stmt::For { counter, .. } => self.0[counter.0] |= varies,
                _ => {}
            }
            let is_left_early = matches!(stmt, Stmt::Scope(..) | Stmt::Loop { .. });
            stmt.blocks().for_each(|inner| self.spread(inner, varies || is_left_early));
        }
    }

    fn shares_loads(&self, stmt: &Stmt) -> bool {
        let Stmt::For { end: Operand::Local(_), body, .. } = stmt else { return false };
        let is_shared_load = |stmt: &Stmt| match stmt {
            Stmt::Assign(_, Rvalue::Load(from)) => {
                from.path.contains(&Proj::Deref)
                    && from.operands().any(|index| matches!(index, Operand::Local(_)))
                    && !self.reaches(stmt)
            }
            _ => false,
        };
        !self.reaches(stmt) && cost(body) <= SHARED_LOOP_COST && body.iter().any(is_shared_load)
    }
}
