//! The states that a scan's kernels hand on to each other, and how they are merged.
//!
//! A *piece* is the iterations that a block takes at a time, or one chunk. In memory there is one state
//! for the result. In two passes there follow one for each piece, each group of pieces, and each warp.

use crate::ir::Scalar::{U8, U64};
use crate::ir::*;
use crate::passes::parts::failure::{is_failure, noting_failure};
use crate::passes::parts::merging::Merging;
use crate::passes::parts::threads::barrier;
use crate::schedule::{Mapping, SCAN_GROUP, Schedule};

#[derive(Clone)]
pub struct Totals<'a> {
    pub schedule: &'a Schedule,
    pub scan: &'a Scan,
    pub pieces: Operand,
    groups: Operand,
    steps: Merging,
    memory: Place,
    /// If there is one, the steps check the counters, and it is set when they or the terms fail.
    pub has_failed: Option<Operand>,
}

/// The memory in which blocks hand totals on, from this byte.
pub fn relayed(b: &mut Builder, offset: usize, cell: Ty) -> Place {
    // Nothing asks for the lengths.
    let bytes = b.recast(Mailbox::Partials.place(), U8.into(), Operand::index(0));
    let first = b.cell(&bytes, Setting::RelayOffset + offset);
    b.recast(first, cell, Operand::index(0))
}

impl<'a> Totals<'a> {
    /// Each merge runs `guard` first.
    pub fn new(b: &mut Builder, schedule: &'a Schedule, scan: &'a Scan, guard: Block) -> Self {
        let merge = [guard, scan.steps.merge.clone()].concat();
        let steps = Merging::of(b, Reductions { merge, ..scan.steps.clone() });
        let batches = if schedule.mapping == Mapping::Chunks { 1 } else { schedule.warps() };
        let pieces = b.eval(Setting::Iterations.parts_of(Setting::Batch * batches));
        let (groups, memory) = (b.eval(pieces.parts_of(SCAN_GROUP)), relayed(b, 0, steps.state.ty));
        Totals { schedule, scan, pieces, groups, steps, memory, has_failed: None }
    }

    /// With merges that check the counters.
    pub fn guarded(b: &mut Builder, schedule: &'a Schedule, scan: &'a Scan) -> Self {
        Totals::new(b, schedule, scan, scan.guard.clone())
    }

    pub fn noting_failure_in(&self, has_failed: Operand) -> Self {
        Totals { has_failed: Some(has_failed), ..self.clone() }
    }

    /// Emits code after whose failure the thread goes on.
    pub fn attempt(&self, b: &mut Builder, code: Block) {
        match self.has_failed {
            Some(has_failed) => noting_failure(b, has_failed, code),
            None => b.emit(Stmt::Scope(Label::FAILED, code)),
        }
    }

    /// The type of all the variables together.
    pub fn state(&self) -> Ty {
        self.steps.state.ty
    }

    pub fn piece(&self, b: &mut Builder, number: Operand) -> Place {
        b.cell(&self.memory, number.to(U64) + 1)
    }

    fn group(&self, b: &mut Builder, number: Operand) -> Place {
        b.cell(&self.memory, self.pieces + number + 1)
    }

    /// The total of one warp of this block.
    pub fn warp(&self, b: &mut Builder, number: Operand) -> Place {
        let in_grid = ThreadId::Block.to(U64) * self.schedule.warps() + number.to(U64);
        b.cell(&self.memory, self.pieces + self.groups + in_grid + 1)
    }

    /// A state of the thread's own.
    pub fn variable(&self, b: &mut Builder, name: &'static str) -> Place {
        b.local(self.steps.state.ty, name, LocalKind::Escaped)
    }

    /// A new state that changes nothing when it is merged.
    pub fn neutral(&self, b: &mut Builder, name: &'static str) -> Place {
        let state = self.variable(b, name);
        self.steps.on(&state, &self.steps.other).start(b);
        state
    }

    pub fn merge(&self, b: &mut Builder, state: &Place, later: &Place) {
        self.check(b, state, later);
        self.merge_unchecked(b, state, later);
    }

    /// Where failures are noted: checks that a merge would keep the counters within their limits.
    pub fn check(&self, b: &mut Builder, state: &Place, later: &Place) {
        if self.has_failed.is_some() && !self.scan.guard.is_empty() {
            self.in_line(b, &self.scan.guard, [state, later]);
        }
    }

    /// Where failures are noted, this leaves [`check`](Self::check) to the caller.
    pub fn merge_unchecked(&self, b: &mut Builder, state: &Place, later: &Place) {
        let merge = &self.scan.steps.merge;
        if self.has_failed.is_none() || !merge.iter().any(|stmt| stmt.contains(&is_failure)) {
            return self.steps.on(state, later).merge(b);
        }
        self.in_line(b, merge, [state, later]);
        b.copy(state, &self.steps.state);
    }

    /// A new state with the variables' values before the loop.
    pub fn initial(&self, b: &mut Builder) -> Place {
        let state = self.variable(b, "initial");
        b.assign(state.clone(), Rvalue::Zeroed);
        self.in_line(b, &self.scan.steps.finish, [&state, &state]);
        b.copy(&state, &self.steps.state);
        state
    }

    /// Runs a step on copies of two states. Its function would not tell that it has failed.
    fn in_line(&self, b: &mut Builder, step: &[Stmt], [state, later]: [&Place; 2]) {
        b.copy(&self.steps.state, state);
        b.copy(&self.steps.other, later);
        let (code, ()) = b.nested(|b| Copier::default().emit(b, step));
        self.attempt(b, code);
    }

    /// Gives the loop's variables a state's values.
    pub fn resume(&self, b: &mut Builder, state: &Place) {
        for (part, variable) in self.scan.variables.iter().enumerate() {
            b.copy(&b.kernel.local(variable.local), &state.field(part));
        }
    }

    pub fn save(&self, b: &mut Builder, state: &Place) {
        for (part, variable) in self.scan.variables.iter().enumerate() {
            b.copy(&state.field(part), &b.kernel.local(variable.local));
        }
    }

    pub fn restart(&self, b: &mut Builder) {
        let neutral = self.neutral(b, "neutral");
        self.resume(b, &neutral);
    }

    /// The result is what the last iteration leaves, to the bit.
    pub fn keep_if_last(&self, b: &mut Builder, iteration: Operand) {
        b.when((iteration.to(U64) + 1).equals(Setting::Iterations), |b| {
            self.save(b, &self.memory.index(Operand::index(0)));
            b.emit(Stmt::Fence(Fence::Device));
        });
    }

    /// Has the result go to the host with the loop's reductions.
    pub fn report(&self, b: &mut Builder) {
        let mut reductions = b.kernel.reductions.take().expect("each scan is among them");
        let (fetch, ()) = b.nested(|b| {
            let result = relayed(b, 0, self.steps.state.ty).index(Operand::index(0));
            for (part, scanned) in self.scan.steps.captures.iter().enumerate() {
                let own = reductions.captures.iter().position(|capture| capture == scanned);
                let own = b.kernel.local(reductions.state).field(own.expect("it is among them"));
                // An ordinary load could find an old value in this multiprocessor's cache.
                b.zip_scalars([own, result.field(part)], &|b, [to, from]| {
                    b.assign(to, Rvalue::Atomic(AtomicOp::Load, from));
                });
            }
        });
        reductions.finish.extend(fetch);
        b.kernel.reductions = Some(reductions);
    }

    /// For one block: replaces each piece's total by the value that the piece starts from. The CPU has
    /// the same order of merges, whatever the size of the block.
    pub fn accumulate(&self, b: &mut Builder) {
        let (running, later) = (self.variable(b, "running"), self.variable(b, "later"));
        let members = |b: &mut Builder, group: Operand| {
            let first = b.eval(group * SCAN_GROUP);
            (first, b.eval((first + SCAN_GROUP).lesser(self.pieces)))
        };
        let pass = |b: &mut Builder, total: Place| {
            b.copy(&later, &total);
            b.copy(&total, &running);
            self.merge(b, &running, &later);
        };
        self.schedule.across_block(b, self.groups, |b, group| {
            let (first, end) = members(b, group);
            let piece = self.piece(b, first);
            b.copy(&running, &piece);
            b.for_each(first + 1, end, |b, number| {
                let piece = self.piece(b, number);
                self.merge(b, &running, &piece);
            });
            let group = self.group(b, group);
            b.copy(&group, &running);
        });
        barrier(b);
        b.when(ThreadId::InBlock.equals(0), |b| {
            self.steps.on(&running, &later).finish(b);
            b.for_each(0, self.groups, |b, number| {
                let group = self.group(b, number);
                pass(b, group);
            });
        });
        barrier(b);
        self.schedule.across_block(b, self.groups, |b, group| {
            let ((first, end), group) = (members(b, group), self.group(b, group));
            b.copy(&running, &group);
            b.for_each(first, end, |b, number| {
                let piece = self.piece(b, number);
                pass(b, piece);
            });
        });
    }
}
