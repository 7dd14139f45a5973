//! `reproducible`: each thread folds fixed chunks of iterations in serial order, into rows of partial
//! results. A second kernel, of one block, merges the rows by a fixed tree.

use super::Context;
use super::parts::merging::{FlatArray, Merging};
use super::parts::position::Position;
use super::parts::redirect::redirect;
use super::parts::threads::barrier;
use crate::ir::Scalar::{U8, U64};
use crate::ir::*;
use crate::schedule::{Mapping, Schedule};

pub fn run(program: &mut Program, Context { schedule, .. }: Context) {
    if schedule.mapping != Mapping::Chunks {
        return;
    }
    let first = program.kernels.last_mut().expect("the loop's own kernel");
    schedule.give_threads(first);
    let (merging, body) = first.rebuild(|b, body| (Merging::take(b), body));
    let mut second = Kernel { privates: Vec::new(), ..first.clone() };
    second.threads = first.threads.map(|threads| Threads { is_one_block: true, ..threads });
    first.rebuild(|b, _| Rows::new(b, merging.clone()).fill(b, schedule, body));
    second.rebuild(|b, _| Rows::new(b, merging).merge(b, schedule));
    program.kernels.push(second);
}

/// One row for each chunk, of each thing that is reduced.
struct Rows {
    chunks: Operand,
    states: Option<(Merging, Place)>,
    arrays: Vec<(FlatArray, Place)>,
}

impl Rows {
    /// They take as much of the mailbox's partial results as `Facts::chunks` has set aside.
    fn new(b: &mut Builder, merging: Option<Merging>) -> Rows {
        let chunks = b.eval(Setting::Iterations.parts_of(Setting::Batch));
        let (memory, mut taken) =
            (b.recast(Mailbox::Partials.place(), U8.into(), chunks), Operand::index(0));
        let mut take = |b: &mut Builder, ty: Ty, len: Operand| {
            let total = b.eval(chunks * len);
            if ty.align > 8 {
                taken = b.eval(taken.parts_of(ty.align) * ty.align);
            }
            let rows = b.recast(memory.index(taken), ty, total);
            taken = b.eval(taken + chunks * ((len * ty.size).parts_of(8) * 8));
            rows
        };
        let states = merging.map(|merging| {
            let rows = take(b, merging.state.ty, Operand::index(1));
            (merging, rows)
        });
        let arrays = b.kernel.array_reductions.clone().into_iter().map(|array| {
            let flat = FlatArray::of(b, &array);
            let rows = take(b, flat.item, flat.len);
            (flat, rows)
        });
        Rows { chunks, states, arrays: arrays.collect() }
    }

    fn fill(&self, b: &mut Builder, schedule: &Schedule, body: Block) {
        b.stride(
            schedule.worker_in_grid(U64),
            self.chunks,
            schedule.workers_in_grid(U64),
            |b, chunk| {
                let own = self.arrays.iter().map(|(flat, rows)| start_row(b, flat, rows, chunk));
                let own = Vec::from_iter(own);
                let body = without_atomics(b, body, &own);
                let body = redirect(b, body, &own);
                self.states.iter().for_each(|(merging, _)| merging.start(b));
                let first = b.eval(chunk * Setting::Batch);
                b.scope_of(Label::FAILED, |b| {
                    b.stride(
                        first,
                        (first + Setting::Batch).lesser(Setting::Iterations),
                        1,
                        |b, k| {
                            let flat = b.eval(k.to(schedule.index));
                            Position::of(b, flat).run(b, body);
                        },
                    );
                });
                if let Some((merging, rows)) = &self.states {
                    b.assign(rows.index(chunk), Rvalue::Load(merging.state.clone()));
                }
            },
        );
    }

    fn merge(&self, b: &mut Builder, schedule: &Schedule) {
        for (flat, rows) in &self.arrays {
            let fold = |b: &mut Builder, into: Place, later: Place| {
                b.zip_scalars([into, later], &|b, [into, later]| {
                    b.store(into.clone(), Term::from(into).with(flat.op, later));
                });
            };
            self.by_tree(b, schedule, rows, flat.len, fold);
            schedule.across_block(b, flat.len, |b, n| fold(b, flat.totals.index(n), rows.index(n)));
        }
        if let Some((merging, rows)) = &self.states {
            self.by_tree(b, schedule, rows, Operand::index(1), |b, earlier, later| {
                b.assign(merging.state.clone(), Rvalue::Load(earlier.clone()));
                b.assign(merging.other.clone(), Rvalue::Load(later));
                merging.merge(b);
                b.assign(earlier, Rvalue::Load(merging.state.clone()));
            });
            b.assign(merging.state.clone(), Rvalue::Load(rows.index(Operand::index(0))));
            // The host goes on as soon as it has the report, so the arrays' totals must be there.
            b.emit(Stmt::Fence(Fence::Device));
            barrier(b);
            merging.report(b, schedule);
        }
    }

    /// Leaves the total in row 0. Neighbours merge first, then pairs of them, and so on.
    fn by_tree(
        &self,
        b: &mut Builder,
        schedule: &Schedule,
        rows: &Place,
        len: Operand,
        merge: impl FnOnce(&mut Builder, Place, Place),
    ) {
        let apart = b.declare("apart", Operand::index(1));
        b.until_left(|b, done| {
            b.leave_unless(apart.below(self.chunks), done);
            let cells = b.eval((self.chunks + apart - 1) / (apart * 2) * len);
            schedule.across_block(b, cells, |b, k| {
                let earlier = b.eval(k / len * 2 * apart * len + k % len);
                let later = b.cell(rows, earlier + apart * len);
                merge(b, rows.index(earlier), later);
            });
            barrier(b);
            b.set(apart, apart * 2);
        });
    }
}

/// Sets a chunk's row to its starting values. Returns the array's path, and the row as its cells.
fn start_row(b: &mut Builder, flat: &FlatArray, rows: &Place, chunk: Operand) -> (Path, Place) {
    let first = b.eval(chunk * flat.len);
    b.for_each(0, flat.len, |b, n| {
        let item = b.cell(rows, first + n);
        flat.start(b, item, n);
    });
    let (cell, count) = (Step::Element.apply(flat.cells.ty), b.length(&flat.cells));
    (Path::of(&flat.cells).expect("a capture"), b.recast(rows.index(first), cell, count))
}

/// No other thread touches a chunk's rows.
fn without_atomics(b: &mut Builder, body: Block, own: &[(Path, Place)]) -> Block {
    let is_own =
        |cell: &Place| own.iter().any(|(path, _)| cell.root == Root::Capture(path.capture));
    b.rewritten(body, &mut |b, stmt| match stmt {
        Stmt::Assign(before, Rvalue::Atomic(AtomicOp::Update(op, value), cell))
            if is_own(&cell) =>
        {
            b.assign(before.clone(), Rvalue::Load(cell.clone()));
            b.store(cell, Term::from(before).with(op, value));
        }
        stmt => b.emit(stmt),
    })
}
