//! Puts the loop around the body that gives each thread its iterations.

use super::Context;
use super::parts::position::Position;
use crate::ir::Scalar::{U32, U64};
use crate::ir::*;
use crate::schedule::{Mapping, Schedule, Spacing};

pub fn run(kernel: &mut Kernel, Context { schedule, .. }: Context) {
    if kernel.threads.is_some() {
        return;
    }
    schedule.give_threads(kernel);
    let jammed = kernel.jammed.take();
    kernel.rebuild(|b, body| match (schedule.mapping, jammed) {
        (Mapping::Dynamic, _) if schedule.team_size() > 1 => claimed_by_team(b, schedule, body),
        (Mapping::Dynamic, _) => claimed(b, schedule, body),
        (Mapping::Jammed(jam), Some(jammed)) => b.scope_of(Label::FAILED, |b| match jam.spacing {
            Spacing::Strips => in_strips(b, schedule, jammed, body),
            Spacing::Consecutive if b.kernel.counters.len() > 1 => {
                in_runs(b, schedule, jammed, body)
            }
            spacing => in_tiles(b, schedule, spacing == Spacing::Consecutive, jammed, body),
        }),
        _ => b.scope_of(Label::FAILED, |b| {
            let index = schedule.index;
            let (first, step) = (schedule.worker_in_grid(index), schedule.workers_in_grid(index));
            b.stride(first, Setting::Iterations.to(index), step, |b, k| {
                Position::of(b, k).run(b, body)
            });
        }),
    });
}

fn run_jammed(
    b: &mut Builder,
    Jammed { parts, body }: Jammed,
    position: impl Fn(&mut Builder, usize) -> Position,
) {
    for (part, counters) in parts.iter().enumerate() {
        position(b, part).assign_to(b, counters);
    }
    b.append(body);
    b.emit(Stmt::Line(b.kernel.at));
}

/// A block takes tiles, of which each thread has one jammed body's worth. What is left at the end,
/// and what comes before the first whole cache line, goes singly.
fn in_tiles(
    b: &mut Builder,
    schedule: &Schedule,
    is_consecutive: bool,
    jammed: Jammed,
    body: Block,
) {
    let (index, parts) = (schedule.index, jammed.parts.len());
    let (count, thread) =
        (b.eval(Setting::Iterations.to(index)), b.eval(ThreadId::InBlock.to(index)));
    let threads = b.eval(schedule.block_size().to(index));
    let (apart, first) = match is_consecutive {
        true => (Operand::int(index, 1), thread * parts),
        false => (threads, thread.into()),
    };
    let head = b.eval(head(schedule).lesser(count));
    let (tile, reach) = (b.eval(threads * parts), b.eval(apart * (parts - 1)));
    let first = head + ThreadId::Block.to(index) * tile + first;
    let next =
        b.stride(first, count.greater(reach) - reach, ThreadId::Blocks.to(index) * tile, |b, k| {
            run_jammed(b, jammed, |b, part| {
                let flat = b.eval(k + apart * part);
                Position::of(b, flat)
            });
            k
        });
    let (late, early) =
        (b.declare("late", next), b.declare("early", ThreadId::Block.equals(0).pick(thread, head)));
    b.until_left(|b, done| {
        let is_late = b.eval(late.below(count));
        b.leave_unless(is_late | early.below(head), done);
        let single = b.eval(is_late.pick(late, early));
        b.either(is_late, |b| b.set(late, late + apart), |b| b.set(early, early + threads));
        Position::of(b, single).run(b, body);
    });
}

/// How many iterations of a row come before its first aligned store.
fn head(schedule: &Schedule) -> Term {
    (Term::from(0) - Setting::RowLead.to(schedule.index)) % schedule.lanes
}

/// A thread takes runs of neighbours in a row. Then each takes one of the iterations that are left at
/// the rows' ends, so that no warp waits for a lane that has several.
fn in_runs(b: &mut Builder, schedule: &Schedule, jammed: Jammed, body: Block) {
    let (index, parts, innermost) =
        (schedule.index, jammed.parts.len(), b.kernel.counters.len() - 1);
    let count = |axis| Setting::Count(axis).to(index);
    let rows = b.eval((1..innermost).map(count).fold(count(0), |rows, count| rows * count));
    let (head, runs) = (b.eval(head(schedule)), b.eval(Setting::RowLen.to(index)));
    let (thread, threads) =
        (b.eval(schedule.thread_in_grid(index)), b.eval(schedule.grid_size(index)));
    b.stride(thread, rows * runs, threads, |b, run| {
        let at = Position::of(b, run);
        let first = b.eval(head + at.axes[innermost] * parts);
        run_jammed(b, jammed, |b, part| at.in_column(b, first + part));
    });
    let (covered, left) = (b.eval(runs * parts), b.eval(count(innermost) - runs * parts));
    b.stride(thread, rows * left, threads, |b, single| {
        let (row_start, number) = (b.eval(single / left * runs), b.eval(single % left));
        let column = number.below(head).pick(number, number + covered);
        Position::of(b, row_start).in_column(b, column).run(b, body);
    });
}

/// A thread takes strips, whose iterations differ in the outermost counter alone.
fn in_strips(b: &mut Builder, schedule: &Schedule, jammed: Jammed, body: Block) {
    let (index, parts, innermost) =
        (schedule.index, jammed.parts.len(), b.kernel.counters.len() - 1);
    let count = |axis| Setting::Count(axis).to(index);
    let layers = b.eval(count(0));
    let strips =
        (1..innermost).map(count).fold(layers.parts_of(parts), |strips, count| strips * count);
    let strips = strips * Setting::RowLen.to(index);
    b.stride(schedule.thread_in_grid(index), strips, schedule.grid_size(index), |b, strip| {
        let mut at = Position::of(b, strip);
        let first = b.eval(at.axes[0] * parts);
        // A lane in a row's lead wraps round, and so lies beyond the row too.
        at.axes[innermost] = b.eval(at.axes[innermost] - Setting::RowLead.to(index));
        b.when(at.axes[innermost].below(count(innermost)), |b| {
            b.either(
                (first + parts).at_most(layers),
                |b| run_jammed(b, jammed, |b, part| at.in_layer(b, first + part)),
                |b| b.stride(first, layers, 1, |b, layer| at.in_layer(b, layer).run(b, body)),
            );
        });
    });
}

/// Each team claims batches, until none is left or it has failed.
fn claimed_by_team(b: &mut Builder, schedule: &Schedule, body: Block) {
    b.scope_of(Label::FAILED, |b| {
        b.until_left(|b, done| {
            let first = b.update(Mailbox::NextIteration.place(), BinaryOp::Add, Setting::Batch);
            b.leave_unless(first.below(Setting::Iterations), done);
            b.stride(first, (first + Setting::Batch).lesser(Setting::Iterations), 1, |b, k| {
                let flat = b.eval(k.to(schedule.index));
                Position::of(b, flat).run(b, body);
            });
        });
    });
}

/// Each warp claims a batch for each of its lanes, until none is left or a lane has failed.
fn claimed(b: &mut Builder, schedule: &Schedule, body: Block) {
    let (lane, size) = (b.eval(schedule.lane().to(U64)), b.eval(Setting::Batch * schedule.lanes));
    let has_failed = b.declare("has_failed", false);
    b.until_left(|b, done| {
        let failed_lanes = schedule.vote(b, has_failed);
        b.leave_unless(failed_lanes.equals(0), done);
        let claim = b.declare("claim", Operand::index(0));
        b.when(lane.equals(0), |b| {
            let first = b.update(Mailbox::NextIteration.place(), BinaryOp::Add, size);
            b.set(claim, first);
        });
        let from_first_lane = vec![schedule.all_lanes(), claim, Operand::int(U32, 0)];
        let first = b.compute(U64, Rvalue::Warp(WarpOp::ShuffleFrom, from_first_lane));
        b.leave_unless(first.below(Setting::Iterations), done);
        b.set(has_failed, true);
        b.scope_of(Label::FAILED, |b| {
            b.stride(
                first + lane,
                (first + size).lesser(Setting::Iterations),
                schedule.lanes,
                |b, k| {
                    let flat = b.eval(k.to(schedule.index));
                    Position::of(b, flat).run(b, body);
                },
            );
            b.set(has_failed, false);
        });
    });
}
