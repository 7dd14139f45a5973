//! Turns `#[offload(refill)]` loops inside out, so that a lane can start its next iteration while
//! its neighbours are still in theirs.
//!
//! The body becomes one *step*. A step runs passes of the marked loop until enough lanes have left
//! it, and then yields; the next step skips everything before the loop and goes on with it. Locals
//! keep their values between steps, so each branch on the way down is taken again as it was the
//! first time.

use std::collections::HashSet;

use super::Context;
use super::parts::position::Position;
use crate::ir::Scalar::{I32, U32, U64};
use crate::ir::*;
use crate::schedule::{Mapping, Schedule};

/// The passes that each lane of a warp may sit out on average, before the others pause for it.
const PATIENCE: f64 = 1.5;

/// How a step ended.
const DONE: u32 = 0;
const YIELDED: u32 = 1;
const FAILED: u32 = 2;

pub fn run(kernel: &mut Kernel, Context { schedule, .. }: Context) {
    let Mapping::Refilled { dynamic } = schedule.mapping else { return };
    schedule.give_threads(kernel);
    kernel.rebuild(|b, body| {
        let supply = Supply::new(b, schedule, dynamic);
        let (is_working, is_resuming) =
            (b.declare("is_working", true), b.declare("is_resuming", false));
        b.until_left(|b, done| {
            // The vote makes the warp converge before each step.
            let working = schedule.vote(b, is_working);
            let working_lanes = b.compute(U32, Rvalue::Math(Math::CountOnes, vec![working]));
            b.leave_unless(working_lanes.differs(0), done);
            // Or the compiler would turn the steps back into a nest of loops.
            let hidden = pinned(b, is_resuming.to(U32));
            b.set(is_resuming, hidden.differs(0));
            let patience = b.declare(
                "patience",
                Operand::int(I32, (PATIENCE * f64::from(schedule.lanes)) as i128),
            );
            b.when(is_working & !is_resuming, |b| supply.begin_next(b, is_working));
            b.when(is_working, |b| {
                let step =
                    Step { schedule, is_resuming, working_lanes, patience, yielded: b.label() };
                let outcome = step.run(b, body);
                b.set(is_resuming, outcome.equals(YIELDED));
                b.set(is_working, outcome.differs(FAILED));
            });
        });
    });
}

fn pinned(b: &mut Builder, word: impl Into<Term>) -> Operand {
    let word = b.eval(word);
    b.compute(U32, Rvalue::Hide(Hiding::Pinned, word))
}

/// The iterations that a lane has yet to begin.
struct Supply<'a> {
    schedule: &'a Schedule,
    is_claimed: bool,
    next: Operand,
    end: Operand,
}

impl<'a> Supply<'a> {
    fn new(b: &mut Builder, schedule: &'a Schedule, is_claimed: bool) -> Self {
        let (next, end) = match is_claimed {
            true => (0.into(), 0.into()),
            false => (schedule.thread_in_grid(schedule.index), Term::from(Setting::Iterations)),
        };
        let (next, end) =
            (b.declare("next", next.to(schedule.index)), b.declare("end", end.to(schedule.index)));
        Supply { schedule, is_claimed, next, end }
    }

    /// Sets the counters, and `is_working` to whether there was an iteration.
    fn begin_next(&self, b: &mut Builder, is_working: Operand) {
        let Supply { schedule, is_claimed, next, end } = *self;
        if is_claimed {
            b.when(next.equals(end), |b| {
                // Single iterations near the end, so that no lane is left with a whole batch to do.
                let horizon = end.to(U64) + Setting::Batch * 4 * schedule.grid_size(U64);
                let is_far = horizon.below(Setting::Iterations);
                b.either(
                    is_far,
                    |b| self.claim(b, Setting::Batch.into()),
                    |b| self.claim(b, 1.into()),
                );
            });
        }
        b.set(is_working, next.below(end));
        Position::of(b, next).assign_to(b, &b.kernel.own_counters());
        b.set(next, next + if is_claimed { 1.into() } else { schedule.grid_size(schedule.index) });
    }

    fn claim(&self, b: &mut Builder, count: Term) {
        let first = b.update(Mailbox::NextIteration.place(), BinaryOp::Add, count.clone());
        b.set(self.next, first.lesser(Setting::Iterations).to(self.schedule.index));
        b.set(self.end, (first + count).lesser(Setting::Iterations).to(self.schedule.index));
    }
}

struct Step<'a> {
    schedule: &'a Schedule,
    /// True while an iteration is between two steps.
    is_resuming: Operand,
    working_lanes: Operand,
    /// The passes that idle lanes may yet sit out, between them.
    patience: Operand,
    yielded: Label,
}

fn has_refill(stmt: &Stmt) -> bool {
    stmt.contains(&Stmt::refills)
}

impl Step<'_> {
    /// Returns how it ended.
    fn run(&self, b: &mut Builder, body: Block) -> Operand {
        let outcome = b.declare("outcome", Operand::int(U32, DONE.into()));
        b.scope(|b, stepped| {
            b.scope_of(Label::FAILED, |b| {
                b.scope_of(self.yielded, |b| {
                    self.block(b, body);
                    b.emit(Stmt::Break(stepped));
                });
                b.set(outcome, YIELDED);
                b.emit(Stmt::Break(stepped));
            });
            b.set(outcome, FAILED);
        });
        b.emit(Stmt::Line(b.kernel.at));
        outcome
    }

    /// Of several marked loops in a block the first yields; the others run as ordinary loops.
    fn block(&self, b: &mut Builder, mut before: Block) {
        let Some(position) = before.iter().position(has_refill) else { return b.append(before) };
        let mut after = before.split_off(position);
        b.emit(Stmt::If(self.is_resuming, Vec::new(), before));
        self.holder(b, after.remove(0));
        b.append(after);
    }

    fn holder(&self, b: &mut Builder, stmt: Stmt) {
        match stmt {
            Stmt::Loop { body, refill: true } => self.marked_loop(b, body),
            // A `For` would start again, so its counter is stepped by hand.
            Stmt::For { counter, start, end, pace, body } => {
                let counter = Operand::Local(counter);
                let (by_hand, ()) = b.nested(|b| {
                    b.set(counter, start);
                    b.scope(|b, done| {
                        let (body, ()) = b.nested(|b| {
                            b.leave_unless(counter.below(end), done);
                            b.append(body);
                            b.set(counter, counter + 1);
                        });
                        b.emit(Stmt::Loop { body, refill: pace.refill });
                    });
                });
                self.block(b, by_hand);
            }
            mut stmt => {
                for inner in stmt.blocks_mut() {
                    *inner = b.nested(|b| self.block(b, std::mem::take(inner))).0;
                }
                b.emit(stmt);
            }
        }
    }

    /// Every way out of the loop leads to one spot, where the lanes wait for each other. Those that
    /// have left then go on in company, and those that have not, yield.
    fn marked_loop(&self, b: &mut Builder, mut body: Block) {
        b.set(self.is_resuming, false);
        let company = b.compute(self.schedule.mask(), Rvalue::Warp(WarpOp::Active, Vec::new()));
        let way_out = b.declare("way_out", Operand::int(U32, 0));
        let mut exits = vec![(self.yielded, Block::new())];
        let mut inner = HashSet::new();
        walk(&body, &mut |stmt| {
            if let Stmt::Scope(label, _) = stmt {
                inner.insert(*label);
            }
        });
        b.until_left(|b, meeting| {
            let active = b.compute(U32, Rvalue::Warp(WarpOp::CountActive, Vec::new()));
            b.set(self.patience, self.patience - (self.working_lanes - active).to(I32));
            b.leave_unless(self.patience.above(0), meeting);
            each_block(&mut body, &mut |block| {
                let leaves = |stmt: &Stmt| matches!(stmt, Stmt::Break(to) if !inner.contains(to));
                let Some(end) = block.iter().position(leaves) else { return };
                let Stmt::Break(label) = block[end] else { return };
                block.truncate(end);
                let tail = constant_tail(block);
                let known = exits.iter().position(|exit| exit.0 == label && exit.1.is_empty());
                let way = known.filter(|_| tail.is_empty()).unwrap_or_else(|| {
                    exits.push((label, tail));
                    exits.len() - 1
                });
                block.extend(b.nested(|b| b.set(way_out, way)).0);
                block.push(Stmt::Break(meeting));
            });
            b.append(body);
        });
        b.emit(Stmt::Barrier(Barrier::Lanes(company)));
        // A lane that comes back to the loop in this step yields at once, and so rejoins the others.
        b.set(self.patience, 0);
        let way_out = pinned(b, way_out);
        for (way, (label, tail)) in exits.into_iter().enumerate().skip(1) {
            b.when(way_out.equals(way), |b| {
                b.append(tail);
                b.emit(Stmt::Break(label));
            });
        }
        b.emit(Stmt::Break(self.yielded));
    }
}

fn each_block(block: &mut Block, visit: &mut impl FnMut(&mut Block)) {
    block.iter_mut().flat_map(Stmt::blocks_mut).for_each(|inner| each_block(inner, visit));
    visit(block);
}

/// Takes the statements at a block's end that set locals to constants, as `return None` does. Left in
/// the loop, they would be moved ahead of the branch, and so be run in every pass.
fn constant_tail(block: &mut Block) -> Block {
    let is_copy = |stmt: &&Stmt| match stmt {
        Stmt::Assign(to, Rvalue::Zeroed | Rvalue::Use(_) | Rvalue::Load(_)) => to.local().is_some(),
        stmt => matches!(stmt, Stmt::Line(_)),
    };
    let (mut start, mut constant) = (block.len(), HashSet::new());
    start -= block.iter().rev().take_while(is_copy).count();
    for (at, stmt) in block.iter().enumerate().skip(start) {
        if stmt.locals_read().all(|local| constant.contains(&local)) {
            constant.extend(stmt.local_set());
        } else {
            (start, constant) = (at + 1, HashSet::new());
        }
    }
    block.split_off(if constant.is_empty() { block.len() } else { start })
}
