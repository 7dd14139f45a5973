//! Makes code that was written for one thread the code of every thread of a team. `README.md` beside
//! this file explains how.

mod barriers;
mod exchange;
mod grid;
mod lockstep;
mod scanning;
mod sharing;

pub use self::grid::run_as_grid;
pub use self::scanning::{resume, save};
use super::failure::{is_failure, noting_failure};
use crate::analysis::memory::{Action, Memory};
use crate::analysis::owners::Owners;
use crate::ir::Scalar::{Bool, U32};
use crate::ir::*;
use crate::schedule::{Schedule, Teams};

/// One thread's view of its team.
struct Member<'a> {
    schedule: &'a Schedule,
    teams: Teams,
    memory: Memory,
    /// Its number in the team. Number 0 is the leader.
    rank: Operand,
    is_leader: Operand,
    has_failed: Operand,
}

/// Emits `body` for teams of this shape. Returns the parts of captures through which a team's threads
/// pass values to each other.
pub fn run_as_team(
    b: &mut Builder,
    schedule: &Schedule,
    teams: Teams,
    mut body: Block,
) -> Vec<Path> {
    let (memory, rank) = (Memory::of(b.kernel, &body), b.eval(teams.rank()));
    let (is_leader, has_failed) = (b.eval(rank.equals(0)), b.declare("has_failed", false));
    let member = Member { schedule, teams, memory, rank, is_leader, has_failed };
    let exchanged = barriers::insert(b.kernel, &member, &Owners::default(), &mut body);
    let mut body = member.block(b, body);
    member.move_to_shared_memory(b, &mut body);
    if teams.abreast > 1 || teams.size < schedule.lanes {
        lockstep::emit(b, &member, body);
    } else {
        b.append(body);
    }
    exchanged
}

impl Teams {
    pub fn rank(&self) -> Term {
        ThreadId::InBlock / self.abreast % self.size
    }

    /// The number of a thread's team among those of its block.
    pub fn in_block(&self) -> Term {
        let thread = || Term::from(ThreadId::InBlock);
        thread() / (self.abreast * self.size) * self.abreast + thread() % self.abreast
    }
}

impl Member<'_> {
    fn is_in_warp(&self) -> bool {
        self.teams.is_in_warp(self.schedule.lanes)
    }

    /// Whether the leader alone runs this statement, when it is outside the `team` loops. A store
    /// that may be to a thread's own memory is made by all, each with the same value.
    fn is_for_leader(&self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Assign(_, Rvalue::Atomic(..)) => true,
            Stmt::Assign(_, Rvalue::Call(..)) => {
                let effects = self.memory.own_effects(stmt).into_iter();
                effects
                    .filter(|e| e.action != Action::Read)
                    .any(|e| self.memory.is_common(&e.region))
            }
            Stmt::Assign(to, _) => self.memory.is_surely_common(to),
            _ => false,
        }
    }

    fn block(&self, b: &mut Builder, block: Block) -> Block {
        b.nested(|b| block.into_iter().for_each(|stmt| self.stmt(b, stmt))).0
    }

    fn stmt(&self, b: &mut Builder, mut stmt: Stmt) {
        match stmt {
            Stmt::Team(team) => self.team_loop(b, *team),
            Stmt::Assign(to, atomic @ Rvalue::Atomic(..)) if !self.memory.is_discarded(&to) => {
                let result = b.local(to.ty, "", LocalKind::Join);
                b.assign(result.clone(), Rvalue::Zeroed);
                b.when(self.is_leader, |b| b.assign(result.clone(), atomic));
                self.take_leaders(b, &result);
                self.stmt(b, Stmt::Assign(to, Rvalue::Load(result)));
            }
            _ if self.is_for_leader(&stmt) => b.when(self.is_leader, |b| b.emit(stmt)),
            _ => {
                stmt.blocks_mut().for_each(|inner| *inner = self.block(b, std::mem::take(inner)));
                b.emit(stmt);
            }
        }
    }

    fn team_loop(&self, b: &mut Builder, team: Team) {
        let may_fail = may_fail(&team);
        let (nest, ()) = b.nested(|b| match &team.scan {
            Some(scan) => scanning::emit(b, self, &team, scan),
            None => sharing::emit(b, self, &team, self.teams, self.rank),
        });
        self.noting_failure(b, nest);
        b.emit(Stmt::Line(team.at));
        if let Some(reductions) = &team.reductions {
            self.reduce(b, reductions);
        }
        if may_fail {
            let has_any_failed = self.any(b, self.has_failed);
            b.leave_unless(!has_any_failed, Label::FAILED);
        }
    }

    /// Emits code in which this thread may fail alone. It then goes on to meet the others.
    fn noting_failure(&self, b: &mut Builder, block: Block) {
        noting_failure(b, self.has_failed, block);
    }

    /// The statement at which the team meets, together with the other teams of its warp or block.
    fn barrier(&self) -> Stmt {
        let lanes = Barrier::Lanes(self.schedule.all_lanes());
        Stmt::Barrier(if self.is_in_warp() { lanes } else { Barrier::Block })
    }

    /// Whether a condition holds for any of the threads that meet at a barrier.
    fn any(&self, b: &mut Builder, condition: Operand) -> Term {
        match self.is_in_warp() {
            true => self.schedule.vote(b, condition).differs(0),
            false => b.compute(Bool, Rvalue::Warp(WarpOp::AnyInBlock, vec![condition])).into(),
        }
    }

    fn move_to_shared_memory(&self, b: &mut Builder, body: &mut Block) {
        let count = (self.schedule.block / self.teams.size) as usize;
        for &local in &self.memory.shared {
            let own = if count == 1 { Operand::int(U32, 0) } else { b.eval(self.teams.in_block()) };
            let Local { ty, name, .. } = b.kernel.locals[local.0];
            let of_teams = b.kernel.add_local(ty.array(count), name, LocalKind::Shared);
            walk_mut(body, &mut |stmt| {
                for place in stmt.places_mut().filter(|place| place.root == Root::Local(local)) {
                    place.root = Root::Local(of_teams);
                    place.path.insert(0, Proj::Index(own));
                }
            });
        }
    }
}

fn may_fail(team: &Team) -> bool {
    let merge = team.reductions.iter().flat_map(|all| &all.merge);
    team.nest.iter().chain(merge).any(|stmt| stmt.contains(&is_failure))
}
