//! Collects a block's pushes to an `Append` in shared memory, so that one atomic claims room for them
//! all. A push that finds no room there claims its own.

use super::Context;
use super::parts::threads::barrier;
use crate::analysis::appends::{self, CELLS, PUSHES};
use crate::ir::Scalar::{U32, U64};
use crate::ir::*;
use crate::schedule::Schedule;

pub fn run(kernel: &mut Kernel, Context { schedule, .. }: Context) {
    for (list, capacity) in &schedule.staged {
        kernel.rebuild(|b, body| Stage::new(b, list, *capacity).run(b, schedule, body));
    }
}

struct Stage<'a> {
    list: &'a Place,
    capacity: usize,
    items: Place,
    count: Place,
    /// Where in `items` the thread's latest push goes, if that is within them.
    slot: Operand,
}

impl<'a> Stage<'a> {
    fn new(b: &mut Builder, list: &'a Place, capacity: usize) -> Stage<'a> {
        let items = b.local(appends::item(list).array(capacity), "staged", LocalKind::Shared);
        let count = b.local(U32.into(), "pushes", LocalKind::Shared);
        Stage { list, capacity, items, count, slot: b.declare("slot", Operand::int(U32, 0)) }
    }

    fn run(&self, b: &mut Builder, schedule: &Schedule, body: Block) {
        b.when(ThreadId::InBlock.equals(0), |b| b.store(self.count.clone(), 0));
        barrier(b);
        let body = b.rewritten(body, &mut |b, stmt| self.stmt(b, stmt));
        b.append(body);
        barrier(b);
        let count = b.eval(Term::from(self.count.clone()).lesser(self.capacity).to(U64));
        // In an absent variant the list has no memory, and no push.
        b.when(count.above(0), |b| {
            let first = b.local(U64.into(), "first", LocalKind::Shared);
            b.when(ThreadId::InBlock.equals(0), |b| {
                let claimed = b.update(self.list.field(PUSHES).deref(), BinaryOp::Add, count);
                b.store(first.clone(), claimed);
            });
            barrier(b);
            let (cells, first) = (self.list.field(CELLS).deref(), b.eval(first));
            let room = b.length(&cells);
            let kept = b.eval(count.lesser(room - first.lesser(room)).to(U32));
            schedule.across_block(b, kept, |b, slot| {
                let cell = b.cell(&cells, first + slot.to(U64));
                b.assign(cell, Rvalue::Load(self.items.index(slot)));
            });
        });
    }

    /// A push claims a slot, and then stores to that cell if there is one.
    fn stmt(&self, b: &mut Builder, stmt: Stmt) {
        let cells = self.list.field(CELLS).deref();
        match &stmt {
            Stmt::Assign(claimed, _)
                if appends::pushed_to(b.kernel, &stmt).as_ref() == Some(self.list) =>
            {
                let (claimed, slot) =
                    (claimed.clone(), b.update(self.count.clone(), BinaryOp::Add, 1));
                b.set(self.slot, slot);
                b.either(slot.below(self.capacity), |b| b.store(claimed, 0), |b| b.emit(stmt));
            }
            Stmt::Assign(to, value)
                if to.root == cells.root && to.path.starts_with(&cells.path) =>
            {
                let within = to.path[cells.path.len() + 1..].iter();
                let staged =
                    within.fold(self.items.index(self.slot), |place, proj| place.project(*proj));
                let value = value.clone();
                b.either(
                    self.slot.below(self.capacity),
                    |b| b.assign(staged, value),
                    |b| b.emit(stmt),
                );
            }
            _ => b.emit(stmt),
        }
    }
}
