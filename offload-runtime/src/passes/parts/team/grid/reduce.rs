//! A `team` loop of a target that has reductions. Each block, or under `reproducible` each chunk,
//! leaves its result in a slot. After one meeting every block merges all the slots, in one order.

use super::super::sharing;
use super::Grid;
use crate::ir::Scalar::{U32, U64};
use crate::ir::*;
use crate::schedule::Teams;

const LOADED_AHEAD: u32 = 5;
const LOADED_AHEAD_BYTES: usize = 16;

/// The states of one loop's reductions.
struct States<'a> {
    merge: &'a Block,
    own: Place,
    other: Place,
    /// What any number of copies may start from.
    start: Place,
}

impl Grid<'_> {
    pub(super) fn reducing_loop(&self, b: &mut Builder, team: &Team) {
        let (all, schedule) = (team.reductions.as_ref().expect("it reduces"), self.member.schedule);
        let [own, other] = [all.state, all.other].map(|local| b.kernel.local(local));
        let start = b.local(own.ty, "start", LocalKind::Variable);
        b.copy(&start, &own);
        let states = States { merge: &all.merge, own: own.clone(), other, start };
        let warps = schedule.warps() as usize;
        let of_warps = b.recast(self.of_block.clone(), own.ty, Operand::index(warps));
        let last_slot = self.of_block.index(Operand::index(warps * self.slot_bytes));
        let result = b.recast(last_slot, own.ty, Operand::index(1)).index(Operand::index(0));
        let has_floats = own.ty.contains(&|part| part.scalar().is_some_and(Scalar::is_float));
        if self.member.teams.has_fixed_grouping && has_floats {
            let set = self.next_set(b, own.ty);
            let chunks = self.in_chunks(b, team, &states, &set);
            self.meet(b, |_| {}, |b| self.gather(b, &states, &set, chunks, &result));
        } else {
            self.share_out(b, team);
            let of_warp = b.cell(&of_warps, ThreadId::InBlock / schedule.lanes);
            self.fold_into(b, &states, &of_warp);
            let [warps, blocks] =
                [schedule.warps(), self.blocks].map(|n| Operand::int(U32, n.into()));
            if self.blocks == 1 {
                self.meet(b, |b| self.gather(b, &states, &of_warps, warps, &result), |_| {});
            } else {
                let set = self.next_set(b, own.ty);
                let of_block = b.cell(&set, ThreadId::Block);
                self.meet(
                    b,
                    |b| self.gather(b, &states, &of_warps, warps, &of_block),
                    |b| self.gather(b, &states, &set, blocks, &result),
                );
            }
        }
        b.copy(&own, &result);
    }

    /// Each warp reduces whole chunks, into their slots. Returns how many there are.
    fn in_chunks(&self, b: &mut Builder, team: &Team, states: &States, slots: &Place) -> Operand {
        let (member, lanes) = (&self.member, self.member.schedule.lanes);
        let TeamAxis { start, end, .. } = team.loops().expect("they are perfectly nested").0[0];
        let (ty, lane) = (b.kernel.scalar(start), b.eval(member.schedule.lane()));
        let count = b.eval((end.greater(start) - start).to(U64));
        let len = b.eval(TeamChunks::len_of(count));
        let chunks = b.eval(((count.greater(1) - 1) / len + 1).to(U32));
        let warp = Teams { size: lanes, batch: 4, are_short: true, ..member.teams };
        b.stride(member.rank / lanes, chunks, member.teams.size / lanes, |b, chunk| {
            let before = b.eval(chunk.to(U64) * len);
            let first = b.eval(start + before.to(ty));
            let past = b.eval(first + (count - before).lesser(len).to(ty));
            let mut part = team.clone();
            if let Stmt::For { start, end, .. } = &mut part.nest[0] {
                (*start, *end) = (first, past);
            }
            b.copy(&states.own, &states.start);
            let (nest, ()) = b.nested(|b| sharing::emit(b, member, &part, warp, lane));
            member.noting_failure(b, nest);
            b.emit(Stmt::Line(team.at));
            self.fold_into(b, states, &slots.index(chunk));
        });
        chunks
    }

    /// One warp merges the first `count` slots into `result`. Slot `k` goes to lane `k % lanes`.
    fn gather(
        &self,
        b: &mut Builder,
        states: &States,
        slots: &Place,
        count: Operand,
        result: &Place,
    ) {
        let schedule = self.member.schedule;
        b.copy(&states.own, &states.start);
        let (lane, step) = (b.eval(schedule.lane()), Operand::int(U32, schedule.lanes.into()));
        // A lane loads for several slots before it merges any, so that it waits for memory once.
        let ahead = if states.own.ty.size <= LOADED_AHEAD_BYTES { LOADED_AHEAD } else { 1 };
        let ahead =
            count.as_int().map_or(ahead, |n| ahead.min((n as u32).div_ceil(schedule.lanes)));
        b.stride(lane, count, step * ahead, |b, first| {
            let load = |part: u32| {
                let (slot, loaded) =
                    (b.eval(first + step * part), b.local(states.own.ty, "", LocalKind::Temporary));
                let from = b.cell(slots, slot.lesser(count - 1));
                b.copy(&loaded, &from);
                (slot, loaded)
            };
            for (slot, loaded) in Vec::from_iter((0..ahead).map(load)) {
                b.when(slot.below(count), |b| {
                    b.copy(&states.other, &loaded);
                    self.merge(b, states);
                });
            }
        });
        self.fold_into(b, states, result);
    }

    /// Merges a warp's states by halves, and stores the result.
    fn fold_into(&self, b: &mut Builder, states: &States, result: &Place) {
        let (member, lanes) = (&self.member, self.member.schedule.lanes);
        let lane = b.eval(member.schedule.lane());
        b.for_each(Operand::int(U32, 0), lanes.ilog2(), |b, round| {
            let half = b.eval(Term::from(lanes / 2) >> round);
            member.shuffle(b, &states.other, &states.own, WarpOp::ShuffleDown, half);
            b.when(lane.below(half), |b| self.merge(b, states));
        });
        b.when(lane.equals(0), |b| b.copy(result, &states.own));
    }

    fn merge(&self, b: &mut Builder, states: &States) {
        let mut copier = Copier::sharing(self.member.named_outside(states.merge));
        let (merge, ()) = b.nested(|b| copier.emit(b, states.merge));
        self.member.noting_failure(b, merge);
    }
}
