//! Maps a nest to threads in tiles, whose iterations share their loads. `README.md` has an example.

mod edges;
mod staging;
mod template;

use edges::Edges;
use staging::Staging;
use template::Template;

use super::Context;
use super::parts::threads::barrier;
use crate::ir::BinaryOp::{Add, Mul};
use crate::ir::Scalar::{Bool, I32, U32, U64};
use crate::ir::*;
use crate::schedule::{Mapping, Schedule, Sharing, Tile};

pub fn run(kernel: &mut Kernel, Context { schedule, usage, .. }: Context) {
    let Mapping::Tiled(tile) = schedule.mapping else { return };
    // With all the registers that it could use, a product's block would be alone on its multiprocessor.
    let resident = matches!(tile.sharing, Sharing::Passes(_)).then_some(512 / schedule.block);
    kernel.threads = Some(Threads { block: schedule.block, resident, is_one_block: false });
    kernel.rebuild(|b, mut body| {
        let edges = tile.has_edges.then(|| Edges::take(usage, &mut body));
        let template = Template::new(b, usage, tile, body);
        let counts = Vec::from_iter(
            (0..b.kernel.counters.len()).map(|axis| b.eval(Setting::Count(axis).to(I32))),
        );
        let size = |axis| {
            tile.axes.iter().position(|own| *own == axis).map_or(1, |side| tile.size()[side])
        };
        let along = Vec::from_iter(
            counts
                .iter()
                .enumerate()
                .map(|(axis, count)| b.eval(count.to(U32).parts_of(size(axis)))),
        );
        let tiles = along[1..].iter().fold(Term::from(along[0]), |all, &count| all * count);
        let run_tile = |b: &mut Builder, mut rest: Operand| {
            let mut origin = counts.clone();
            for axis in (0..counts.len()).rev() {
                let number = if axis == 0 { rest } else { b.eval(rest % along[axis]) };
                (origin[axis], rest) =
                    (b.eval((number * size(axis)).to(I32)), b.eval(rest / along[axis]));
            }
            Corner { tile, counts: &counts, origin }.run(b, schedule, &template, edges.as_ref());
        };
        if schedule.has_block_for_each_tile {
            let own = b.eval(ThreadId::Block);
            run_tile(b, own);
        } else {
            b.stride(ThreadId::Block, tiles, ThreadId::Blocks, run_tile);
        }
    });
}

/// The tile that a block is at. The numbers are `i32`, one for each collapsed loop.
struct Corner<'a> {
    tile: Tile,
    counts: &'a [Operand],
    origin: Vec<Operand>,
}

fn exact(b: &mut Builder, op: BinaryOp, left: Operand, right: impl Into<Term>) -> Operand {
    let right = b.eval(right.into().to(I32));
    b.compute(I32, Rvalue::NoWrap(op, left, right))
}

/// One row or column of a thread.
#[derive(Clone, Copy)]
struct Line {
    /// Its number within the tile.
    slot: Operand,
    counter: Operand,
    is_real: Operand,
}

/// One iteration of a thread.
#[derive(Clone, Copy)]
struct Cell {
    row: Line,
    column: Line,
    /// Whether it is to run in step with the others, if it is within the nest.
    is_wanted: Operand,
}

impl Corner<'_> {
    /// Beyond the edge of the nest, the last row or column stands in.
    fn counter(&self, b: &mut Builder, side: usize, slot: Operand) -> Operand {
        let axis = self.tile.axes[side];
        let wanted = exact(b, Add, self.origin[axis], slot);
        b.eval(wanted.lesser(self.counts[axis] - 1))
    }

    fn lines(&self, b: &mut Builder, side: usize) -> Vec<Line> {
        let Tile { axes, threads, parts, runs, sharing, .. } = self.tile;
        let thread =
            if side == 0 { ThreadId::InBlock / threads[1] } else { ThreadId::InBlock % threads[1] };
        let (run, thread, count) = (runs[side], b.eval(thread.to(I32)), self.counts[axes[side]]);
        let first = exact(b, Mul, thread, run);
        let start = exact(b, Add, self.origin[axes[side]], first);
        // A window's rows must stay neighbours, so at the edge they all move back.
        let moved_back = b.eval(start.lesser(count - run));
        let line = |part: usize| {
            let offset = part / run * threads[side] * run + part % run;
            let slot = exact(b, Add, first, offset);
            if sharing == Sharing::Window {
                let counter = exact(b, Add, moved_back, offset);
                return Line { slot, counter, is_real: b.eval(start.at_most(counter)) };
            }
            let wanted = exact(b, Add, start, offset);
            Line {
                slot,
                counter: b.eval(wanted.lesser(count - 1)),
                is_real: b.eval(wanted.below(count)),
            }
        };
        (0..parts[side]).map(line).collect()
    }

    /// A copier for the iteration at a row and a column of this tile.
    fn iteration(&self, b: &mut Builder, at: [Operand; 2]) -> Copier {
        let (mut copy, mut values) = (Copier::default(), self.origin.clone());
        (values[self.tile.axes[0]], values[self.tile.axes[1]]) = (at[0], at[1]);
        let (counters, mut flat) = (copy.counters(b.kernel), Term::from(Operand::index(0)));
        for ((counter, value), count) in counters.axes.into_iter().zip(values).zip(self.counts) {
            let unsigned = b.compute(U32, Rvalue::Resize(value));
            b.assign(b.kernel.local(counter), Rvalue::Resize(unsigned));
            flat = flat * count.to(U64) + counter;
        }
        b.set(Operand::Local(counters.iteration), flat);
        copy
    }

    fn run(
        &self,
        b: &mut Builder,
        schedule: &Schedule,
        template: &Template,
        edges: Option<&Edges>,
    ) {
        let (rows, columns) = (self.lines(b, 0), self.lines(b, 1));
        let cells = rows.iter().flat_map(|&row| columns.iter().map(move |&column| (row, column)));
        let mut cells = Vec::from_iter(cells.map(|(row, column)| Cell {
            row,
            column,
            is_wanted: b.eval(true),
        }));
        match (edges, self.tile.sharing) {
            (None, _) => self.in_step(b, template, &cells),
            (Some(edges), Sharing::Window) => {
                let is_interior = edges.test_rows(b, self, &rows, columns[0]);
                b.when(is_interior, |b| self.in_step(b, template, &cells));
                edges.share_in_warp(b, schedule, self, is_interior);
            }
            // The block needs all its threads to stage loads, so those outside the interior stand in.
            (Some(edges), _) => {
                let is_any = b.declare("is_any_interior", false);
                for Cell { row, column, is_wanted } in &mut cells {
                    *is_wanted = edges.test(b, self, [row.counter, column.counter]);
                    b.set(is_any, is_any | *is_wanted);
                }
                let is_any = b.compute(Bool, Rvalue::Warp(WarpOp::AnyInBlock, vec![is_any]));
                b.when(is_any, |b| self.in_step(b, template, &cells));
                edges.share_in_block(b, schedule, self);
            }
        }
    }

    fn in_step(&self, b: &mut Builder, template: &Template, cells: &[Cell]) {
        let mut parts = Vec::new();
        for &Cell { row, column, is_wanted } in cells {
            let mut copy = self.iteration(b, [row.counter, column.counter]);
            let given = [
                (template.slots.row, row.slot.into()),
                (template.slots.column, column.slot.into()),
                (template.is_real, row.is_real & column.is_real & is_wanted),
            ];
            for (local, value) in given {
                let own = copy.operand(b.kernel, local);
                b.set(own, value);
            }
            parts.push(copy);
        }
        self.stage(b, &template.turned, None);
        emit_in_step(b, &mut parts, &template.front);
        if let (Some(shared), Sharing::Window) = (&template.shared, self.tile.sharing) {
            let [start, end] = shared.bounds.map(|bound| parts[0].operand(b.kernel, bound));
            b.stride(start, end, 1, |b, pass| {
                for part in &mut parts {
                    let counter = part.operand(b.kernel, shared.counter);
                    b.set(counter, pass);
                }
                emit_in_step(b, &mut parts, &shared.pass);
            });
        }
        if let (Some(shared), Sharing::Passes(passes)) = (&template.shared, self.tile.sharing) {
            let [start, end] = shared.bounds.map(|bound| parts[0].operand(b.kernel, bound));
            let trips = b.eval(start.below(end).pick((end.to(U64) - start.to(U64)).to(I32), 0));
            b.stride(Operand::int(I32, 0), trips, passes, |b, first| {
                let last = b.eval(trips - 1);
                self.stage(
                    b,
                    &shared.staged,
                    Some(Passes { counter: shared.counter, start, first, last }),
                );
                let (count, unroll) =
                    (b.eval((trips - first).lesser(passes)), Some(passes.min(8) as u32));
                b.for_each_at(Operand::int(I32, 0), count, Pace::unrolled(unroll), |b, slot| {
                    let pass = exact(b, Add, first, slot);
                    for part in &mut parts {
                        let [own_slot, counter] = [template.slots.pass, shared.counter]
                            .map(|own| part.operand(b.kernel, own));
                        b.set(own_slot, slot);
                        set_counter(b, counter, start, pass);
                        part.emit(b, &shared.pass);
                    }
                });
            });
        }
        parts.iter_mut().for_each(|part| part.emit(b, &template.rest));
    }

    /// Between barriers: the cells are still being read before, and must all be there after.
    fn stage(&self, b: &mut Builder, staged: &[Staging], passes: Option<Passes>) {
        if !staged.is_empty() {
            barrier(b);
            staged.iter().for_each(|staging| staging.fill(b, self, passes));
            barrier(b);
        }
    }
}

/// Statement by statement, so that a load that several parts share is not kept for long.
fn emit_in_step(b: &mut Builder, parts: &mut [Copier], block: &[Stmt]) {
    for stmts in block.chunk_by(|stmt, _| matches!(stmt, Stmt::Line(_))) {
        parts.iter_mut().for_each(|part| part.emit(b, stmts));
    }
}

/// The passes of the shared loop that are being staged.
#[derive(Clone, Copy)]
struct Passes {
    /// The template's counter, and its value in pass 0.
    counter: Operand,
    start: Operand,
    /// The number of the first of them, and of the loop's last.
    first: Operand,
    last: Operand,
}

fn set_counter(b: &mut Builder, counter: Operand, start: Operand, pass: Operand) {
    let value = match b.kernel.scalar(counter) {
        I32 => exact(b, Add, start, pass),
        ty => b.eval(start + pass.to(ty)),
    };
    b.set(counter, value);
}
