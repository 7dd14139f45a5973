//! Each warp takes a *span* of consecutive iterations, in *rounds* of one for each lane.

use super::totals::Totals;
use crate::analysis::uniformity::is_ordered;
use crate::ir::Scalar::{U32, U64};
use crate::ir::*;
use crate::passes::parts::position::Position;
use crate::passes::parts::threads::{barrier, has_launch_failed};

/// One lane's iteration in a round.
struct Turn {
    flat: Operand,
    /// What it adds.
    term: Place,
    /// Whether there is such an iteration, unless there surely is, and it is not the loop's last.
    exists: Option<Operand>,
}

/// Stores the total of each warp, and that of the block.
pub fn count(b: &mut Builder, totals: &Totals, parts: usize) {
    let (schedule, total) = (totals.schedule, totals.neutral(b, "total"));
    if totals.scan.variables.iter().all(|variable| variable.op.is_some()) {
        let own = totals.neutral(b, "own");
        sweep(b, totals, parts, |b, turn| totals.merge(b, &own, &turn.term));
        by_shuffles(b, totals, &total, &own);
    } else {
        sweep(b, totals, parts, |b, turn| _ = by_shuffles(b, totals, &total, &turn.term));
    }
    let warp = b.eval(ThreadId::InBlock / schedule.lanes);
    b.when(schedule.lane().equals(0), |b| {
        let own = totals.warp(b, warp);
        b.copy(&own, &total);
    });
    barrier(b);
    b.when(ThreadId::InBlock.equals(0), |b| {
        merge_warps(b, totals, &total, 1, Operand::int(U32, schedule.warps().into()));
        let block = b.eval(ThreadId::Block);
        let piece = totals.piece(b, block);
        b.copy(&piece, &total);
    });
}

/// Runs each iteration's body, with the values that it starts from.
pub fn run(b: &mut Builder, totals: &Totals, parts: usize, body: Block) {
    let (schedule, body) = (totals.schedule, [Stmt::Scope(Label::FAILED, body)]);
    let has_failed = has_launch_failed(b);
    let failed_lanes = schedule.vote(b, has_failed);
    b.when(failed_lanes.equals(0), |b| {
        let (carry, block) = (totals.variable(b, "carry"), b.eval(ThreadId::Block));
        let (piece, warp) = (totals.piece(b, block), b.eval(ThreadId::InBlock / schedule.lanes));
        b.copy(&carry, &piece);
        merge_warps(b, totals, &carry, 0, warp);
        sweep(b, totals, parts, |b, Turn { flat, term, exists }| {
            let start = match totals.scan.variables.iter().all(|variable| variable.is_counter) {
                true => by_votes(b, totals, &carry, &term),
                false => by_shuffles(b, totals, &carry, &term),
            };
            totals.resume(b, &start);
            let iteration = |b: &mut Builder| {
                at(b, flat).emit(b, &body);
                b.emit(Stmt::Line(b.kernel.at));
            };
            let Some(exists) = exists else { return iteration(b) };
            b.when(exists, |b| {
                iteration(b);
                totals.keep_if_last(b, flat);
            });
        });
    });
}

fn merge_warps(b: &mut Builder, totals: &Totals, state: &Place, first: u32, end: Operand) {
    b.stride(first, end, 1, |b, warp| {
        let total = totals.warp(b, warp);
        totals.merge(b, state, &total);
    });
}

/// A copier whose code runs as this iteration.
fn at(b: &mut Builder, flat: Operand) -> Copier {
    let mut copier = Copier::default();
    let counters = copier.counters(b.kernel);
    Position::of(b, flat).assign_to(b, &counters);
    copier
}

/// Goes through the warp's span. All its lanes reach each `round`, in serial order. While there are
/// enough iterations left, the terms of `parts` rounds come first, so that their loads overlap.
fn sweep(b: &mut Builder, totals: &Totals, parts: usize, round: impl Fn(&mut Builder, Turn)) {
    let (index, lanes) = (totals.schedule.index, totals.schedule.lanes as usize);
    let start = b.eval(totals.schedule.thread_in_grid(U64) / lanes * Setting::Batch);
    let end = b.eval((start + Setting::Batch).lesser(Setting::Iterations).to(index));
    let next = b.declare("next", start.lesser(Setting::Iterations).to(index));
    let lane = b.eval(totals.schedule.lane().to(index));
    let is_early = |stmt: &&Stmt| match stmt {
        Stmt::Assign(to, _) => to.local().is_some() && !is_ordered(b.kernel, stmt),
        _ => matches!(stmt, Stmt::Line(_)),
    };
    let terms = &totals.scan.terms;
    let (front, rest) = terms.split_at(terms.iter().take_while(is_early).count());
    let rest = [Stmt::Scope(Label::FAILED, rest.to_vec())];
    let turn = |b: &mut Builder, flat, exists| {
        let term = totals.variable(b, "term");
        b.emit(Stmt::Line(b.kernel.at));
        totals.save(b, &term);
        Turn { flat, term, exists }
    };
    if parts > 1 {
        let before_last = b.eval(end.lesser(Setting::Iterations.to(index) - 1));
        b.until_left(|b, done| {
            b.leave_unless((next + parts * lanes).at_most(before_last), done);
            let begun = Vec::from_iter((0..parts).map(|part| {
                let flat = b.eval(next + lane + part * lanes);
                let mut copier = at(b, flat);
                copier.emit(b, front);
                (flat, copier)
            }));
            let turns = Vec::from_iter(begun.into_iter().map(|(flat, mut copier)| {
                totals.restart(b);
                copier.emit(b, &rest);
                turn(b, flat, None)
            }));
            turns.into_iter().for_each(|turn| round(b, turn));
            b.set(next, next + parts * lanes);
        });
    }
    b.until_left(|b, done| {
        b.leave_unless(next.below(end), done);
        let flat = b.eval(next + lane);
        let exists = b.eval(flat.below(end));
        totals.restart(b);
        b.when(exists, |b| at(b, flat).emit(b, &[front, &rest].concat()));
        let turn = turn(b, flat, Some(exists));
        round(b, turn);
        b.set(next, next + lanes);
    });
}

fn shuffle(b: &mut Builder, totals: &Totals, to: &Place, from: &Place, lane: Term) {
    let lane = b.eval(lane.to(U32) % totals.schedule.lanes);
    b.zip_scalars([to.clone(), from.clone()], &|b, [to, from]| {
        let operands = vec![totals.schedule.all_lanes(), b.eval(from), lane];
        b.assign(to, Rvalue::Warp(WarpOp::ShuffleFrom, operands));
    });
}

/// Yields the value before each lane's `term`, which is used up. In lane 0, `carry` is the value before
/// the round, and becomes that after it.
fn by_shuffles(b: &mut Builder, totals: &Totals, carry: &Place, term: &Place) -> Place {
    let [earlier, start] = ["earlier", "start"].map(|name| totals.variable(b, name));
    let (lane, steps) = (b.eval(totals.schedule.lane()), totals.schedule.lanes.ilog2());
    let take_in = |b: &mut Builder| {
        totals.merge(b, &earlier, term);
        b.copy(term, &earlier);
    };
    b.copy(&earlier, carry);
    b.when(lane.equals(0), take_in);
    let [first, end] = [0, steps].map(|step| Operand::int(U32, step.into()));
    b.for_each_at(first, end, Pace::unrolled(Some(steps)), |b, step| {
        let distance = b.eval(Term::from(1) << step);
        shuffle(b, totals, &earlier, term, lane - distance);
        b.when(distance.at_most(lane), take_in);
    });
    // Lane 0 gets the last lane's.
    shuffle(b, totals, &earlier, term, lane - 1);
    b.either(lane.equals(0), |b| b.copy(&start, carry), |b| b.copy(&start, &earlier));
    b.copy(carry, &earlier);
    start
}

/// The same for counters, with `carry` in every lane. Most add 0 or 1, which a vote can count.
fn by_votes(b: &mut Builder, totals: &Totals, carry: &Place, term: &Place) -> Place {
    let (schedule, start) = (totals.schedule, totals.variable(b, "start"));
    let parts = 0..totals.scan.variables.len();
    let adds_more = parts.clone().map(|part| Term::from(term.field(part)).above(1));
    let adds_more = b.eval(adds_more.reduce(|one, other| one | other).expect("a counter"));
    let lanes_adding_more = schedule.vote(b, adds_more);
    let vote = |b: &mut Builder| {
        let below =
            b.eval((Term::from(1).to(schedule.mask()) << schedule.lane().to(schedule.mask())) - 1);
        for part in parts {
            let (before, adds) =
                (b.eval(carry.field(part)), b.eval(Term::from(term.field(part)).equals(1)));
            let (lanes, ty) = (schedule.vote(b, adds), b.kernel.scalar(before));
            for (sum, lanes) in [(&start, b.eval(lanes & below)), (carry, lanes)] {
                b.store(
                    sum.field(part),
                    before + Term::Of(U32, Rvalue::Math(Math::CountOnes, vec![lanes])).to(ty),
                );
            }
        }
    };
    b.either(lanes_adding_more.equals(0), vote, |b| {
        let own = by_shuffles(b, totals, carry, term);
        b.copy(&start, &own);
        shuffle(b, totals, carry, carry, 0.into());
    });
    start
}
