//! A `team` loop of a target that has scans. Each warp takes a *span* of consecutive iterations, and adds
//! up its terms. After one meeting it merges the totals before its own, and scans its span from there.

use super::super::Member;
use super::super::scanning::{self, Span};
use super::Grid;
use crate::ir::Scalar::{U32, U64};
use crate::ir::*;
use crate::schedule::Teams;

/// The rounds of a warp's tile.
const ROUNDS: u32 = 4;

impl Grid<'_> {
    pub(super) fn scanning_loop(&self, b: &mut Builder, team: &Team, scan: &TeamScan) {
        let member = &self.member;
        let ty = b.kernel.locals[scan.term.0].ty;
        let has_floats = ty.contains(&|part| part.scalar().is_some_and(Scalar::is_float));
        // Serial order is the grouping that every device can follow.
        let has_total = if member.teams.has_fixed_grouping && has_floats {
            let (nest, ()) = b.nested(|b| Copier::of_labels().emit(b, &team.nest));
            b.when(member.is_leader, |b| member.noting_failure(b, nest));
            member.is_leader
        } else {
            self.in_spans(b, team, scan)
        };
        b.emit(Stmt::Line(team.at));
        let slot = self.next_set(b, ty).index(Operand::index(0));
        b.when(has_total, |b| scanning::save(b, scan, &slot));
        self.meet(b, |_| {}, |_| {});
        scanning::resume(b, scan, &slot);
    }

    /// Yields whether this is the thread that is to give the total.
    fn in_spans(&self, b: &mut Builder, team: &Team, scan: &TeamScan) -> Operand {
        let (member, schedule) = (&self.member, self.member.schedule);
        let (lanes, lane) = (schedule.lanes, b.eval(schedule.lane()));
        let teams = Teams { size: lanes, batch: ROUNDS, ..member.teams };
        let (is_leader, memory) = (b.eval(lane.equals(0)), member.memory.clone());
        let warp = Member { teams, rank: lane, is_leader, memory, ..*member };

        let TeamAxis { start, end, .. } = team.loops().expect("they are perfectly nested").0[0];
        let (ty, word) = (b.kernel.scalar(start), Scalar::unsigned(b.kernel.scalar(start).size()));
        let count = b.eval((end.greater(start).to(word) - start.to(word)).to(U64));
        let last = b.eval(count.greater(1) - 1);
        let len = b.eval((last / (member.teams.size * ROUNDS) + 1) * (lanes * ROUNDS));
        let number = b.eval((member.rank / lanes).to(U64));
        let [start, end] = [0, 1].map(|more| {
            let before = ((number + more) * len).lesser(count);
            b.eval((start.to(word) + before.to(word)).to(ty))
        });
        let sweep = |b: &mut Builder, runs_bodies| {
            let span = Span { start, end, runs_bodies };
            let (code, ()) = b.nested(|b| scanning::emit_span(b, &warp, team, scan, span));
            member.noting_failure(b, code);
        };

        let neutral = b.kernel.local(scan.neutral);
        let before = b.local(neutral.ty, "before", LocalKind::Variable);
        scanning::save(b, scan, &before);
        scanning::resume(b, scan, &neutral);
        sweep(b, false);
        let of_warps = Operand::index(schedule.warps() as usize);
        let of_warps = b.recast(self.of_block.clone(), neutral.ty, of_warps);
        let in_block = b.eval(ThreadId::InBlock / lanes);
        b.when(is_leader, |b| scanning::save(b, scan, &of_warps.index(in_block)));

        let fold = |b: &mut Builder, into: &Place, slots: &Place, count: Term| {
            b.for_each(Operand::int(U32, 0), count, |b, slot| {
                scanning::guarded_merge(b, member, team, scan, into, &slots.index(slot));
            });
        };
        let of_blocks = self.next_set(b, neutral.ty);
        let add_up_block = |b: &mut Builder| {
            b.when(is_leader, |b| {
                let (total, own) = (
                    b.local(neutral.ty, "total", LocalKind::Variable),
                    b.cell(&of_blocks, ThreadId::Block),
                );
                b.assign(total.clone(), Rvalue::Load(neutral.clone()));
                fold(b, &total, &of_warps, schedule.warps().into());
                b.assign(own, Rvalue::Load(total));
            });
        };
        self.meet(b, add_up_block, |_| {});
        fold(b, &before, &of_blocks, ThreadId::Block.into());
        fold(b, &before, &of_warps, in_block.into());
        scanning::resume(b, scan, &before);
        sweep(b, true);
        b.eval(is_leader & number.equals(last / len))
    }
}
