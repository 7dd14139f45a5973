//! A scan in one pass. A block takes one *piece* after another, by ticket. It counts the piece, learns
//! what the earlier ones have added, and runs it while its inputs are still in the cache.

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
    nodes: Nodes<'a>,
    warp: Operand,
    /// In shared memory: what the nodes of each level add before the piece.
    of_levels: Place,
    /// In shared memory: each warp's total, and then what the piece adds before that warp.
    of_warps: Place,
}

pub fn run(b: &mut Builder, unchecked: &Totals, parts: usize, body: Block) {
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
    let held = b.declare("held", Operand::int(U32, 0));
    let take_ticket = |b: &mut Builder| {
        b.when(ThreadId::InBlock.equals(0), |b| {
            let taken = b.update(Mailbox::NextIteration.place(), BinaryOp::Add, 1);
            b.set(held, taken.to(U32));
        });
    };
    take_ticket(b);
    b.until_left(|b, done| {
        b.when(ThreadId::InBlock.equals(0), |b| b.store(ticket.clone(), held));
        barrier(b);
        let piece = b.eval(ticket.clone());
        b.leave_unless(piece.to(U64).below(unchecked.pieces), done);
        let first = b.eval((piece * schedule.warps() + this.warp).to(U64) * Setting::Batch);
        let total = spans::total(b, &this.totals, parts, first);
        b.when(schedule.lane().equals(0), |b| b.copy(&this.of_warps.index(this.warp), &total));
        this.meet(b);
        b.when(this.warp.equals(0), |b| this.publish_piece(b, piece));
        b.stride(this.warp, SCAN_LEVELS, schedule.warps(), |b, level| this.look(b, piece, level));
        this.meet(b);
        // Every later piece will find the failure among its nodes.
        b.leave_unless(!has_failed, done);
        // The answer arrives while the bodies run.
        take_ticket(b);
        let carry = this.start_of_warp(b, &total);
        let failed_lanes = schedule.vote(b, has_failed);
        b.when(failed_lanes.equals(0), |b| {
            spans::run_from(b, unchecked, parts, first, &carry, body)
        });
    });
}

impl Looking<'_> {
    /// The block's barrier, after which all its threads have failed if one has.
    fn meet(&self, b: &mut Builder) {
        let any = b.compute(Bool, Rvalue::Warp(WarpOp::AnyInBlock, vec![self.has_failed]));
        b.set(self.has_failed, any);
    }

    /// For one warp: scans the warps' totals, and makes their sum a node.
    fn publish_piece(&self, b: &mut Builder, piece: Operand) {
        let [sum, term] = ["sum", "term"].map(|name| self.totals.neutral(b, name));
        let lane = b.eval(self.schedule.lane());
        let has_warp = b.eval(lane.below(self.schedule.warps()));
        b.when(has_warp, |b| b.copy(&term, &self.of_warps.index(lane)));
        let before = spans::by_shuffles(b, &self.totals, &sum, &term);
        self.publish(b, Operand::int(U32, 0), piece, &sum);
        b.when(has_warp, |b| b.copy(&self.of_warps.index(lane), &before));
    }

    /// For one warp, whose lane 0 has the total.
    fn publish(&self, b: &mut Builder, level: Operand, number: Operand, total: &Place) {
        let failed_lanes = self.schedule.vote(b, self.has_failed);
        b.when(self.schedule.lane().equals(0), |b| {
            let has_failed = b.eval(failed_lanes.differs(0));
            self.nodes.publish(b, level, number, total, has_failed);
        });
    }

    /// For one warp: merges the earlier siblings of the piece's node on this level. A piece that is the
    /// last under their parent waits for its own node too, and publishes the parent.
    fn look(&self, b: &mut Builder, piece: Operand, level: Operand) {
        let (lanes, lane) = (self.schedule.lanes, b.eval(self.schedule.lane()));
        let shift = b.eval(level * lanes.ilog2());
        let (number, parent_len) = (b.eval(piece >> shift), b.eval(Term::from(lanes) << shift));
        let (siblings, is_last) =
            (b.eval(number % lanes), b.eval(((piece + 1) & (parent_len - 1)).equals(0)));
        let [sum, term] = ["sum", "term"].map(|name| self.totals.neutral(b, name));
        let [sibling, is_needed] =
            [number - siblings + lane, lane.below(siblings) | is_last].map(|term| b.eval(term));
        let is_spoilt = self.nodes.wait_for(b, level, sibling, is_needed, &term);
        b.when(is_spoilt, |b| b.set(self.has_failed, true));
        let before = spans::by_shuffles(b, &self.totals, &sum, &term);
        b.when(is_last, |b| {
            let [level, parent] = [level + 1, number / lanes].map(|term| b.eval(term));
            self.publish(b, level, parent, &sum);
        });
        b.when(lane.equals(siblings), |b| b.copy(&self.of_levels.index(level), &before));
    }

    /// What the warp's span starts from. It fails if a counter goes too far by the span's end.
    fn start_of_warp(&self, b: &mut Builder, total: &Place) -> Place {
        let (carry, end) = (self.totals.initial(b), self.totals.variable(b, "end"));
        b.for_each(Operand::int(U32, 0), SCAN_LEVELS, |b, from_top| {
            let of_level = b.cell(&self.of_levels, Term::from(SCAN_LEVELS - 1) - from_top);
            self.totals.merge(b, &carry, &of_level);
        });
        self.totals.merge(b, &carry, &self.of_warps.index(self.warp));
        if self.totals.scan.counters().next().is_some() {
            b.copy(&end, &carry);
            b.when(self.schedule.lane().equals(0), |b| self.totals.merge(b, &end, total));
        }
        carry
    }
}
