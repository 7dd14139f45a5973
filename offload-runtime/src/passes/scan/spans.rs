//! Each warp takes a *span* of consecutive iterations, in *rounds* of one for each lane.

use super::totals::Totals;
use crate::analysis::growth::most_added;
use crate::analysis::uniformity::is_ordered;
use crate::ir::Scalar::{I32, U32, U64};
use crate::ir::*;
use crate::passes::parts::position::Position;
use crate::passes::parts::threads::{barrier, has_launch_failed};
use crate::schedule::Schedule;

/// One lane's iteration in a round.
struct Turn {
    flat: Operand,
    /// What it adds.
    term: Place,
    /// Whether there is such an iteration, unless there surely is, and it is not the loop's last.
    exists: Option<Operand>,
}

/// Yields, in lane 0, what the warp's span adds.
pub fn total(b: &mut Builder, totals: &Totals, parts: usize, first: Operand) -> Place {
    let total = totals.neutral(b, "total");
    if totals.scan.variables.iter().all(|variable| variable.op.is_some()) {
        let own = totals.neutral(b, "own");
        sweep(b, totals, parts, first, |b, turns| {
            // In pairs, so that a compiler sees how small these sums are, and drops their checks.
            for apart in (0..turns.len().ilog2()).map(|step| 1 << step) {
                for pair in turns.chunks(2 * apart) {
                    totals.merge(b, &pair[0].term, &pair[apart].term);
                }
            }
            totals.merge(b, &own, &turns[0].term);
        });
        by_shuffles(b, totals, &total, &own);
    } else {
        sweep(b, totals, parts, first, |b, turns| {
            turns.iter().for_each(|turn| _ = by_shuffles(b, totals, &total, &turn.term));
        });
    }
    total
}

/// In two passes each warp has one span, by its place in the grid.
fn own_span(b: &mut Builder, schedule: &Schedule) -> Operand {
    b.eval(schedule.thread_in_grid(U64) / schedule.lanes * Setting::Batch)
}

/// The first of two passes: stores the total of each warp, and that of the block.
pub fn count(b: &mut Builder, totals: &Totals, parts: usize) {
    let (schedule, first) = (totals.schedule, own_span(b, totals.schedule));
    let total = total(b, totals, parts, first);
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

/// The second of two passes.
pub fn run(b: &mut Builder, totals: &Totals, parts: usize, body: Block) {
    let (schedule, has_failed) = (totals.schedule, has_launch_failed(b));
    let failed_lanes = schedule.vote(b, has_failed);
    b.when(failed_lanes.equals(0), |b| {
        let (carry, block) = (totals.variable(b, "carry"), b.eval(ThreadId::Block));
        let (piece, warp) = (totals.piece(b, block), b.eval(ThreadId::InBlock / schedule.lanes));
        b.copy(&carry, &piece);
        merge_warps(b, totals, &carry, 0, warp);
        let first = own_span(b, schedule);
        run_from(b, totals, parts, first, &carry, body);
    });
}

/// Runs each body of the warp's span with the values that it starts from. Every lane's `carry` has
/// those of the first.
pub fn run_from(
    b: &mut Builder,
    totals: &Totals,
    parts: usize,
    first: Operand,
    carry: &Place,
    body: Block,
) {
    let body = [Stmt::Scope(Label::FAILED, body)];
    let variables = &totals.scan.variables;
    let are_flags = variables.iter().all(|own| {
        own.op == Some(BinaryOp::Add)
            && b.kernel.locals[own.local.0].ty.scalar().is_some_and(Scalar::is_int)
            && most_added(b.kernel, &totals.scan.terms, own.local).is_some_and(|most| most <= 1)
    });
    let round = |b: &mut Builder, Turn { flat, term, exists }| {
        let start = if are_flags {
            by_votes(b, totals, carry, &term)
        } else if variables.iter().all(|variable| variable.is_counter) {
            by_votes_if_possible(b, totals, carry, &term)
        } else {
            by_shuffles(b, totals, carry, &term)
        };
        totals.resume(b, &start);
        let iteration = |b: &mut Builder| {
            at(b, totals, flat).emit(b, &body);
            b.emit(Stmt::Line(b.kernel.at));
        };
        let Some(exists) = exists else { return iteration(b) };
        b.when(exists, |b| {
            iteration(b);
            totals.keep_if_last(b, flat);
        });
    };
    sweep(b, totals, parts, first, |b, turns| turns.into_iter().for_each(|turn| round(b, turn)));
}

fn merge_warps(b: &mut Builder, totals: &Totals, state: &Place, first: u32, end: Operand) {
    b.stride(first, end, 1, |b, warp| {
        let total = totals.warp(b, warp);
        totals.merge(b, state, &total);
    });
}

/// A copier whose code runs as this iteration.
fn at(b: &mut Builder, totals: &Totals, flat: Operand) -> Copier {
    let mut copier = Copier::sharing(Vec::from_iter(totals.has_failed.and_then(Operand::local)));
    let counters = copier.counters(b.kernel);
    Position::of(b, flat).assign_to(b, &counters);
    copier
}

/// Goes through the warp's span. All its lanes reach each call of `rounds`, in serial order. While there
/// are enough iterations left, that gets `parts` turns at once, whose loads overlap.
fn sweep(
    b: &mut Builder,
    totals: &Totals,
    parts: usize,
    start: Operand,
    rounds: impl Fn(&mut Builder, Vec<Turn>),
) {
    let (index, lanes) = (totals.schedule.index, totals.schedule.lanes as usize);
    let end = b.eval((start + Setting::Batch).lesser(Setting::Iterations).to(index));
    let next = b.declare("next", start.lesser(Setting::Iterations).to(index));
    let lane = b.eval(totals.schedule.lane().to(index));
    let is_early = |stmt: &&Stmt| match stmt {
        Stmt::Assign(to, _) => to.local().is_some() && !is_ordered(b.kernel, stmt),
        _ => matches!(stmt, Stmt::Line(_)),
    };
    let terms = &totals.scan.terms;
    let (front, rest) = terms.split_at(terms.iter().take_while(is_early).count());
    let (rest, ()) = b.nested(|b| totals.attempt(b, rest.to_vec()));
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
            let first = b.eval(next + lane);
            let begun = Vec::from_iter((0..parts).map(|part| {
                let flat = later(b, first, part * lanes);
                let mut copier = at(b, totals, flat);
                copier.emit(b, front);
                (flat, copier)
            }));
            let turns = Vec::from_iter(begun.into_iter().map(|(flat, mut copier)| {
                totals.restart(b);
                copier.emit(b, &rest);
                turn(b, flat, None)
            }));
            rounds(b, turns);
            b.set(next, next + parts * lanes);
        });
    }
    b.until_left(|b, done| {
        b.leave_unless(next.below(end), done);
        let flat = b.eval(next + lane);
        let exists = b.eval(flat.below(end));
        totals.restart(b);
        b.when(exists, |b| at(b, totals, flat).emit(b, &[front, &rest].concat()));
        let turn = turn(b, flat, Some(exists));
        rounds(b, vec![turn]);
        b.set(next, next + lanes);
    });
}

/// A later iteration. A signed sum, as the body's indices are, lets a compiler fold the distance into
/// addresses, and see that the terms and the body make the same loads.
fn later(b: &mut Builder, flat: Operand, distance: usize) -> Operand {
    if b.kernel.scalar(flat) != U32 || b.kernel.counters.len() > 1 {
        return b.eval(flat + distance);
    }
    let [flat, distance] = [flat.to(I32), Term::from(distance).to(I32)].map(|term| b.eval(term));
    b.compute(I32, Rvalue::NoWrap(BinaryOp::Add, flat, distance))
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
pub fn by_shuffles(b: &mut Builder, totals: &Totals, carry: &Place, term: &Place) -> Place {
    let [earlier, start, own] = ["earlier", "start", "own"].map(|name| totals.variable(b, name));
    b.copy(&own, term);
    let (lane, steps) = (b.eval(totals.schedule.lane()), totals.schedule.lanes.ilog2());
    let take_in = |b: &mut Builder| {
        totals.merge_unchecked(b, &earlier, term);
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
    // The merges wrap, but the first lane that takes a counter too far has its true start.
    totals.check(b, &start, &own);
    start
}

/// The same for integer sums whose terms are 0 or 1, with `carry` in every lane.
fn by_votes(b: &mut Builder, totals: &Totals, carry: &Place, term: &Place) -> Place {
    let (schedule, start) = (totals.schedule, totals.variable(b, "start"));
    let below =
        b.eval((Term::from(1).to(schedule.mask()) << schedule.lane().to(schedule.mask())) - 1);
    for part in 0..totals.scan.variables.len() {
        let (before, adds) =
            (b.eval(carry.field(part)), b.eval(Term::from(term.field(part)).equals(1)));
        let (lanes, ty) = (schedule.vote(b, adds), b.kernel.scalar(before));
        for (sum, lanes) in [(&start, b.eval(lanes & below)), (carry, lanes)] {
            let count = Term::Of(U32, Rvalue::Math(Math::CountOnes, vec![lanes]));
            b.store(sum.field(part), before + count.to(ty));
        }
    }
    start
}

/// The same for any counters, most of whose terms are 0 or 1.
fn by_votes_if_possible(b: &mut Builder, totals: &Totals, carry: &Place, term: &Place) -> Place {
    let (start, parts) = (totals.variable(b, "start"), 0..totals.scan.variables.len());
    let adds_more = parts.map(|part| Term::from(term.field(part)).above(1));
    let adds_more = b.eval(adds_more.reduce(|one, other| one | other).expect("a counter"));
    let lanes_adding_more = totals.schedule.vote(b, adds_more);
    let vote = |b: &mut Builder| {
        let own = by_votes(b, totals, carry, term);
        b.copy(&start, &own);
    };
    b.either(lanes_adding_more.equals(0), vote, |b| {
        let own = by_shuffles(b, totals, carry, term);
        b.copy(&start, &own);
        shuffle(b, totals, carry, carry, 0.into());
    });
    start
}
