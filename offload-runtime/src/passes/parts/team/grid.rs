//! The team of a target, which is all the threads of the grid. `README.md` explains how they meet.

mod alone;
mod reduce;
mod scan;

use super::{Member, barriers, is_failure, may_fail, sharing};
use crate::analysis::Usage;
use crate::analysis::memory::Memory;
use crate::analysis::owners::Owners;
use crate::ir::Scalar::{U8, U32, U64};
use crate::ir::*;
use crate::schedule::{Schedule, Teams};

/// What a block that has failed adds to the count of arrivals. No wait is for as many.
const FAILURE: usize = 1 << 48;
/// The shared memory that a block may use to pass values.
const SHARED_BYTES: usize = 32 << 10;
const ALIGNMENT: usize = 16;

struct Grid<'a> {
    member: Member<'a>,
    blocks: u32,
    /// Something in the body can panic.
    may_fail: bool,
    /// The count of arrivals that completes the latest meeting.
    goal: Operand,
    /// Which of two sets of slots the latest exchange has used. While one block is still reading a
    /// set, another can be no further than writing the other.
    side: Operand,
    /// The size of a slot, which holds any value that is exchanged.
    slot_bytes: usize,
    /// The bytes of both sets, and of a block's own slots: one for each warp, and one for a result.
    sets: Place,
    of_block: Place,
}

/// Hands out the launch's scratch memory.
#[derive(Default)]
struct Scratch {
    bytes: usize,
}

impl Scratch {
    fn take(&mut self, b: &mut Builder, cell: Ty, len: usize) -> Place {
        let start = self.bytes;
        self.bytes += (cell.size * len).next_multiple_of(ALIGNMENT);
        let bytes = b.recast(Mailbox::Partials.place(), U8.into(), Operand::index(self.bytes));
        b.recast(bytes.index(Operand::index(start)), cell, Operand::index(len))
    }
}

/// Emits `body` for all the threads of a grid. Returns how much of `Mailbox::Partials` they need.
pub fn run_as_grid(
    b: &mut Builder,
    schedule: &Schedule,
    usage: &Usage,
    teams: Teams,
    body: Block,
) -> usize {
    let mut body = alone::leave_to_leader(b, body);
    let (memory, rank) = (Memory::of(b.kernel, &body), b.eval(schedule.thread_in_grid(U32)));
    let (is_leader, has_failed) = (b.eval(rank.equals(0)), b.declare("has_failed", false));
    let member = Member { schedule, teams, memory, rank, is_leader, has_failed };
    let is_dealt = |team: &Team| {
        team.scan.is_none() && !(teams.has_fixed_grouping && team.reductions.is_some())
    };
    let owners = Owners::of(b.kernel, usage, &member.memory, &body, &is_dealt);
    barriers::insert(b.kernel, &member, &owners, &mut body);

    let (blocks, mut slot_bytes) = (teams.size / schedule.block, size_of::<u64>());
    walk(&body, &mut |stmt| {
        if let Stmt::Team(team) = stmt {
            let states = team
                .reductions
                .iter()
                .map(|all| all.state)
                .chain(team.scan.iter().map(|scan| scan.state));
            slot_bytes =
                states.map(|state| b.kernel.locals[state.0].ty.size).fold(slot_bytes, usize::max);
        }
    });
    let (slot_bytes, mut scratch) = (slot_bytes.next_multiple_of(ALIGNMENT), Scratch::default());
    let slots = if teams.has_fixed_grouping { TeamChunks::MOST } else { 0 }.max(blocks as usize);
    let sets = scratch.take(b, Ty::from(U8).array(slots * slot_bytes), 2);
    let own = Ty::from(U8).array((schedule.warps() as usize + 1) * slot_bytes);
    let of_block = if own.size <= SHARED_BYTES {
        b.local(own, "slots", LocalKind::Shared)
    } else {
        let all = scratch.take(b, own, blocks as usize);
        b.cell(&all, ThreadId::Block)
    };
    let shared = member.memory.shared.clone().into_iter();
    let shared = Vec::from_iter(
        shared.map(|local| (local, scratch.take(b, b.kernel.locals[local.0].ty, 1))),
    );

    let (goal, side) =
        (b.declare("goal", Operand::index(0)), b.declare("side", Operand::int(U32, 0)));
    let may_fail = body.iter().any(|stmt| stmt.contains(&is_failure));
    let grid = Grid { member, blocks, may_fail, goal, side, slot_bytes, sets, of_block };
    let mut body = grid.block(b, body);
    walk_mut(&mut body, &mut |stmt| {
        for place in stmt.places_mut() {
            if let Some((_, cells)) =
                shared.iter().find(|(local, _)| place.root == Root::Local(*local))
            {
                place.root = cells.root;
                place.path.splice(..0, cells.index(Operand::index(0)).path);
            }
        }
    });
    b.append(body);
    scratch.bytes
}

impl Grid<'_> {
    fn block(&self, b: &mut Builder, block: Block) -> Block {
        b.nested(|b| block.into_iter().for_each(|stmt| self.stmt(b, stmt))).0
    }

    fn stmt(&self, b: &mut Builder, mut stmt: Stmt) {
        let member = &self.member;
        match stmt {
            Stmt::Barrier(_) => self.meet(b, |_| {}, |_| {}),
            Stmt::Team(team) if team.reductions.is_some() => self.reducing_loop(b, &team),
            Stmt::Team(team) => {
                self.share_out(b, &team);
                if may_fail(&team) && team.scan.is_none() {
                    self.meet(b, |_| {}, |_| {});
                }
            }
            Stmt::Assign(to, atomic @ Rvalue::Atomic(..)) if !member.memory.is_discarded(&to) => {
                let slot = self.next_set(b, to.ty).index(Operand::index(0));
                b.when(member.is_leader, |b| b.assign(slot.clone(), atomic));
                self.meet(b, |_| {}, |_| {});
                let result = b.compute(to.ty, Rvalue::Atomic(AtomicOp::Load, slot));
                self.stmt(b, Stmt::Assign(to, Rvalue::Use(result)));
            }
            _ if member.is_for_leader(&stmt) => b.when(member.is_leader, |b| b.emit(stmt)),
            _ => {
                stmt.blocks_mut().for_each(|inner| *inner = self.block(b, std::mem::take(inner)));
                b.emit(stmt);
            }
        }
    }

    fn share_out(&self, b: &mut Builder, team: &Team) {
        if let Some(scan) = &team.scan {
            return self.scanning_loop(b, team, scan);
        }
        let member = &self.member;
        let (nest, ()) = b.nested(|b| sharing::emit(b, member, team, member.teams, member.rank));
        member.noting_failure(b, nest);
        b.emit(Stmt::Line(team.at));
    }

    /// The slots for the next exchange between blocks.
    fn next_set(&self, b: &mut Builder, cell: Ty) -> Place {
        b.set(self.side, self.side ^ 1);
        let set = b.cell(&self.sets, self.side);
        let len = Operand::index(set.ty.size / self.slot_bytes);
        b.recast(set, cell, len)
    }

    /// The grid's barrier, after which all have left if any has failed. Each block's first warp runs
    /// `before` when the block has arrived, and `after` when all have.
    fn meet(
        &self,
        b: &mut Builder,
        before: impl FnOnce(&mut Builder),
        after: impl FnOnce(&mut Builder),
    ) {
        let Member { schedule, has_failed, .. } = self.member;
        let in_block = |b: &mut Builder| match self.may_fail {
            true => b.assign(
                b.kernel.local(has_failed.local().expect("a variable")),
                Rvalue::Warp(WarpOp::AnyInBlock, vec![has_failed]),
            ),
            false => b.emit(Stmt::Barrier(Barrier::Block)),
        };
        let in_warp = |b: &mut Builder| {
            b.emit(Stmt::Barrier(Barrier::Lanes(schedule.all_lanes())));
            if self.may_fail {
                let failed_lanes = schedule.vote(b, has_failed);
                b.set(has_failed, failed_lanes.differs(0));
            }
        };
        in_block(b);
        let (before, after) = (b.nested(before).0, b.nested(after).0);
        if self.blocks > 1 || !before.is_empty() || !after.is_empty() {
            b.when(ThreadId::InBlock.below(schedule.lanes), |b| {
                if !before.is_empty() {
                    b.when(!has_failed, |b| b.append(before));
                    in_warp(b);
                }
                if self.blocks > 1 {
                    b.when(ThreadId::InBlock.equals(0), |b| self.arrive(b));
                }
                if !after.is_empty() {
                    in_warp(b);
                    b.when(!has_failed, |b| b.append(after));
                }
            });
            in_block(b);
        }
        if self.may_fail {
            b.leave_unless(!has_failed, Label::FAILED);
        }
    }

    /// A block that has failed does not wait, and ends the wait of every other, now and later.
    fn arrive(&self, b: &mut Builder) {
        let has_failed = self.member.has_failed;
        b.set(self.goal, self.goal + self.blocks);
        let amount = b.eval(has_failed.pick(Operand::index(FAILURE), 1));
        let arrive = AtomicOp::Arrive(amount, self.goal);
        let count = b.compute(U64, Rvalue::Atomic(arrive, Mailbox::NextIteration.place()));
        if self.may_fail {
            b.set(has_failed, !count.below(FAILURE));
        }
    }
}
