//! How values pass between the threads of a team: by shuffles within a warp, and through shared
//! memory beyond it.

use super::Member;
use crate::ir::Scalar::U32;
use crate::ir::*;

impl Member<'_> {
    /// Gives every thread the leader's value of a local.
    pub(super) fn take_leaders(&self, b: &mut Builder, value: &Place) {
        self.take_from(b, value, Operand::int(U32, 0));
    }

    /// The same for the thread of any rank.
    pub(super) fn take_from(&self, b: &mut Builder, value: &Place, source: Operand) {
        if self.is_in_warp() {
            let abreast = self.teams.abreast;
            let lane = b.eval(self.schedule.lane() - self.rank * abreast + source * abreast);
            return self.shuffle(b, value, value, WarpOp::ShuffleFrom, lane);
        }
        let slots =
            b.local(value.ty.array(self.teams.abreast as usize), "slots", LocalKind::Shared);
        let is_source = source.local().map_or(self.is_leader, |_| b.eval(self.rank.equals(source)));
        self.broadcast(b, value, &slots, is_source);
        // That thread may soon be here again.
        b.emit(self.barrier());
    }

    /// Leaves the merge of all threads' states in each of them. The upper half of the team folds into
    /// the lower until one thread is left, so the grouping depends on the team's size alone.
    pub(super) fn reduce(&self, b: &mut Builder, reductions: &TeamReductions) {
        let [state, other] =
            [reductions.state, reductions.other].map(|local| b.kernel.local(local));
        let (size, abreast, rank) = (self.teams.size, self.teams.abreast, self.rank);
        let slots = (!self.is_in_warp()).then(|| {
            b.local(state.ty.array((size * abreast) as usize), "slots", LocalKind::Shared)
        });
        for half in (0..size.next_power_of_two().ilog2()).rev().map(|round| 1u32 << round) {
            let (pairs, distance) = (half.min(size - half), half * abreast);
            let merge = |b: &mut Builder| {
                let mut copier = Copier::sharing(self.named_outside(&reductions.merge));
                let (merge, ()) = b.nested(|b| copier.emit(b, &reductions.merge));
                self.noting_failure(b, merge);
            };
            match slots.as_ref().filter(|_| distance >= self.schedule.lanes) {
                // No slot is written in two rounds, so a round needs one barrier.
                Some(slots) => {
                    b.when((rank - half).below(pairs), |b| {
                        let own = b.cell(slots, ThreadId::InBlock);
                        b.assign(own, Rvalue::Load(state.clone()));
                    });
                    b.emit(self.barrier());
                    b.when(rank.below(pairs), |b| {
                        let above = b.cell(slots, ThreadId::InBlock + distance);
                        b.assign(other.clone(), Rvalue::Load(above));
                        merge(b);
                    });
                }
                None => {
                    let distance = Operand::int(U32, distance.into());
                    self.shuffle(b, &other, &state, WarpOp::ShuffleDown, distance);
                    b.when(rank.below(pairs), merge);
                }
            }
        }
        match slots {
            Some(slots) => self.broadcast(b, &state, &slots, self.is_leader),
            None => self.take_leaders(b, &state),
        }
    }

    fn broadcast(&self, b: &mut Builder, value: &Place, slots: &Place, is_source: Operand) {
        let slot = b.cell(slots, ThreadId::InBlock % self.teams.abreast);
        b.when(is_source, |b| b.assign(slot.clone(), Rvalue::Load(value.clone())));
        b.emit(self.barrier());
        b.assign(value.clone(), Rvalue::Load(slot));
    }

    /// A shuffle sets only a temporary, since idle teams take part in it too.
    pub(super) fn shuffle(
        &self,
        b: &mut Builder,
        to: &Place,
        from: &Place,
        op: WarpOp,
        lane: Operand,
    ) {
        b.zip_scalars([to.clone(), from.clone()], &|b, [to, from]| {
            let operands = vec![self.schedule.all_lanes(), b.eval(from), lane];
            let moved = b.compute(to.ty, Rvalue::Warp(op, operands));
            b.store(to, moved);
        });
    }
}
