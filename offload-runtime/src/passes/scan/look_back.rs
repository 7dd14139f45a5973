//! A scan in one pass. A block takes one *piece* after another, by ticket. It counts each piece a turn
//! before it runs it: late enough for the earlier totals to be there, and soon enough for the cache.

use super::nodes::Nodes;
use super::spans;
use super::totals::Totals;
use crate::ir::Scalar::{Bool, U32, U64};
use crate::ir::*;
use crate::passes::parts::threads::barrier;
use crate::schedule::{SCAN_LEVELS, Schedule};

struct Looking<'a> {
    schedule: &'a Schedule,
    /// Its steps check the counters, and set `has_failed`.
    totals: Totals<'a>,
    has_failed: Operand,
    nodes: Nodes,
    warp: Operand,
    /// In shared memory: what the nodes of each level add before the piece.
    of_levels: Place,
    /// In shared memory: each warp's total, and then what the piece adds before that warp.
    of_warps: Place,
}

/// A thread loads for `counted` iterations at a time while it counts, and for `parts` while it runs them.
pub fn run(b: &mut Builder, unchecked: &Totals, [counted, parts]: [usize; 2], body: Block) {
    let (schedule, has_failed) = (unchecked.schedule, b.declare("has_failed", false));
    let mut shared =
        |name, len: u32| b.local(unchecked.state().array(len as usize), name, LocalKind::Shared);
    let this = Looking {
        schedule,
        totals: unchecked.noting_failure_in(has_failed),
        has_failed,
        of_levels: shared("of_levels", SCAN_LEVELS),
        of_warps: shared("of_warps", schedule.warps()),
        nodes: Nodes::new(b, unchecked),
        warp: b.eval(ThreadId::InBlock / schedule.lanes),
    };
    let ticket = b.local(U32.into(), "ticket", LocalKind::Shared);
    let take_ticket = |b: &mut Builder| {
        b.when(ThreadId::InBlock.equals(schedule.block - 1), |b| {
            let taken = b.update(Mailbox::NextIteration.place(), BinaryOp::Add, 1);
            b.store(ticket.clone(), taken.to(U32));
        });
    };
    let first_of = |b: &mut Builder, piece: Operand| {
        b.eval((piece * schedule.warps() + this.warp).to(U64) * Setting::Batch)
    };
    // The piece to run, what it adds before this warp's span, and what it adds in it.
    let pieces = b.eval(unchecked.pieces.to(U32));
    let old = b.declare("old", pieces);
    let [before, within] = ["before", "within"].map(|name| unchecked.neutral(b, name));
    take_ticket(b);
    barrier(b);
    // A block that has failed goes on too, as others wait for the pieces that it has tickets for.
    b.until_left(|b, done| {
        let new = b.eval(ticket.clone());
        let (has_new, has_old) = (b.eval(new.below(pieces)), b.eval(old.below(pieces)));
        b.leave_unless(has_new | has_old, done);
        let total = unchecked.neutral(b, "total");
        b.when(has_new, |b| {
            let first = first_of(b, new);
            let counted = spans::total(b, &this.totals, counted, first);
            b.copy(&total, &counted);
            b.when(schedule.lane().equals(0), |b| b.copy(&this.of_warps.index(this.warp), &total));
        });
        this.meet(b);
        b.when(has_new, take_ticket);
        b.when(has_new & this.warp.equals(0), |b| this.publish_piece(b, new));
        b.when(has_old, |b| {
            // The first warp is busy, so it comes last.
            let own = (this.warp + (schedule.warps() - 1)) % schedule.warps();
            b.stride(own, SCAN_LEVELS, schedule.warps(), |b, level| this.look(b, old, level));
        });
        this.meet(b);
        b.when(has_old, |b| {
            let carry = this.start_of_span(b, &before, &within);
            let failed_lanes = schedule.vote(b, has_failed);
            b.when(failed_lanes.equals(0), |b| {
                let first = first_of(b, old);
                spans::run_from(b, unchecked, parts, first, &carry, body);
            });
        });
        b.set(old, new);
        b.copy(&within, &total);
        b.when(has_new & schedule.lane().equals(0), |b| b.copy(&before, &this.of_warps.index(this.warp)));
    });
}

impl Looking<'_> {
    /// The block's barrier, after which all its threads have failed if one has.
    fn meet(&self, b: &mut Builder) {
        let any = b.compute(Bool, Rvalue::Warp(WarpOp::AnyInBlock, vec![self.has_failed]));
        b.set(self.has_failed, any);
    }

    /// For one warp: scans the warps' totals, and publishes their sum. The last piece under a parent
    /// goes on to publish that.
    fn publish_piece(&self, b: &mut Builder, piece: Operand) {
        let [sum, term] = ["sum", "term"].map(|name| self.totals.neutral(b, name));
        let (lanes, lane) = (self.schedule.lanes, b.eval(self.schedule.lane()));
        let has_warp = b.eval(lane.below(self.schedule.warps()));
        b.when(has_warp, |b| b.copy(&term, &self.of_warps.index(lane)));
        let before = spans::by_shuffles(b, &self.totals, &sum, &term);
        b.when(has_warp, |b| b.copy(&self.of_warps.index(lane), &before));
        let (level, number) = (b.declare("level", Operand::int(U32, 0)), b.declare("node", piece));
        b.until_left(|b, done| {
            let failed_lanes = self.schedule.vote(b, self.has_failed);
            b.when(lane.equals(0), |b| {
                let has_failed = b.eval(failed_lanes.differs(0));
                self.nodes.publish(b, level, number, &sum, has_failed);
            });
            b.leave_unless((number % lanes).equals(lanes - 1), done);
            let end = b.eval(number + 1);
            let siblings = self.merge_nodes(b, level, number, end);
            b.copy(&sum, &siblings);
            b.set(level, level + 1);
            b.set(number, number / lanes);
        });
    }

    /// For one warp: merges the earlier siblings of the piece's node on this level.
    fn look(&self, b: &mut Builder, piece: Operand, level: Operand) {
        let number = b.eval(piece >> (level * self.schedule.lanes.ilog2()));
        let sum = self.merge_nodes(b, level, number, number);
        b.when(self.schedule.lane().equals(0), |b| b.copy(&self.of_levels.index(level), &sum));
    }

    /// For one warp: waits for a node's siblings before `end`, and yields their merge in lane 0.
    fn merge_nodes(&self, b: &mut Builder, level: Operand, node: Operand, end: Operand) -> Place {
        let [sum, term] = ["sum", "term"].map(|name| self.totals.neutral(b, name));
        let sibling = b.eval(node - node % self.schedule.lanes + self.schedule.lane());
        b.when(sibling.below(end), |b| {
            let is_spoilt = self.nodes.wait_for(b, level, sibling, &term);
            b.when(is_spoilt, |b| {
                let neutral = self.totals.neutral(b, "neutral");
                b.copy(&term, &neutral);
                b.set(self.has_failed, true);
            });
        });
        spans::by_shuffles(b, &self.totals, &sum, &term);
        sum
    }

    /// What the warp's span starts from. It fails if a counter goes too far by the span's end. Only
    /// lane 0 has `before` and `within`.
    fn start_of_span(&self, b: &mut Builder, before: &Place, within: &Place) -> Place {
        let carry = self.totals.initial(b);
        b.when(self.schedule.lane().equals(0), |b| {
            b.for_each(Operand::int(U32, 0), SCAN_LEVELS, |b, from_top| {
                let of_level = b.cell(&self.of_levels, Term::from(SCAN_LEVELS - 1) - from_top);
                self.totals.merge(b, &carry, &of_level);
            });
            self.totals.merge(b, &carry, before);
            if self.totals.scan.counters().next().is_some() {
                let end = self.totals.variable(b, "end");
                b.copy(&end, &carry);
                self.totals.merge(b, &end, within);
            }
        });
        spans::shuffle(b, &self.totals, &carry, &carry, 0.into());
        carry
    }
}
