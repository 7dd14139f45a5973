//! A body that tests for the edges of the nest. A thread makes those tests first, and the iterations
//! that are not in the interior run one by one, as they were written.

use std::collections::HashSet;

use super::{Corner, Line, exact};
use crate::analysis::Usage;
use crate::analysis::symbolic::Symbolic;
use crate::ir::Scalar::U32;
use crate::ir::*;
use crate::schedule::{Schedule, Tile};

pub struct Edges<'a> {
    usage: &'a Usage,
    /// The tests clear this for an iteration that is near an edge.
    is_interior: Operand,
    tests: Block,
    whole_body: Block,
}

impl<'a> Edges<'a> {
    /// From the form that the pass `interior` makes. Leaves the body as it is in the interior.
    pub fn take(usage: &'a Usage, body: &mut Block) -> Edges<'a> {
        let Some(Stmt::If(is_interior, usual, whole)) = body.pop() else {
            unreachable!("`interior` has ended the body so")
        };
        let tests = body.clone();
        // Both ways use some of the numbers that the tests compute, but none from within their loops.
        body.retain(|stmt| !matches!(stmt, Stmt::For { .. }));
        let whole_body = [&body[..], &whole].concat();
        body.extend(usual);
        Edges { usage, is_interior, tests, whole_body }
    }

    /// Whether the iteration at a row and a column is in the interior.
    pub(super) fn test(&self, b: &mut Builder, corner: &Corner, at: [Operand; 2]) -> Operand {
        let mut copy = corner.iteration(b, at);
        copy.emit(b, &self.tests);
        copy.operand(b.kernel, self.is_interior)
    }

    /// Whether a thread's neighbouring rows are all in the interior.
    pub(super) fn test_rows(
        &self,
        b: &mut Builder,
        corner: &Corner,
        rows: &[Line],
        column: Line,
    ) -> Operand {
        let (all_are, mut parts) = (b.declare("is_interior", true), Vec::new());
        for row in rows {
            let mut copy = corner.iteration(b, [row.counter, column.counter]);
            let (tests, ()) = b.nested(|b| copy.emit(b, &self.tests));
            parts.push((
                copy.counters(b.kernel).axes,
                copy.operand(b.kernel, self.is_interior),
                tests,
            ));
        }
        // Each row and each column is tested once, however many passes of however many parts meet it.
        let (mut values, mut made) = (Symbolic::new(b.kernel, self.usage), HashSet::new());
        for (number, (counters, is_interior, mut tests)) in parts.into_iter().enumerate() {
            values.define_neighbour(&counters, corner.tile.axes[0], number);
            tests.retain(|stmt| match stmt {
                Stmt::Assign(to, Rvalue::Select(condition, if_true, _))
                    if to.local() == is_interior.local() =>
                {
                    made.insert((values.number(*condition), if_true.local().is_some()))
                }
                _ => {
                    values.step(stmt);
                    true
                }
            });
            b.append(tests);
            b.set(all_are, all_are & is_interior);
        }
        all_are
    }

    /// Runs the rows of the threads that are not in the interior, with their tests. The whole warp
    /// shares them out, as it would otherwise wait for a few lanes to run several each.
    pub(super) fn share_in_warp(
        &self,
        b: &mut Builder,
        schedule: &Schedule,
        corner: &Corner,
        is_interior: Operand,
    ) {
        let Tile { threads, parts: [rows, _], .. } = corner.tile;
        let is_near_edge = b.eval(!is_interior);
        let waiting = schedule.vote(b, is_near_edge);
        let count = b.compute(U32, Rvalue::Math(Math::CountOnes, vec![waiting]));
        b.stride(schedule.lane(), count * rows, schedule.lanes, |b, number| {
            let later = b.declare("later", waiting);
            b.stride(0, number % count, 1, |b, _| b.set(later, later & (later - 1)));
            let lane = b.compute(U32, Rvalue::Math(Math::TrailingZeros, vec![later]));
            let thread = b.eval(ThreadId::InBlock - schedule.lane() + lane);
            let slots = [thread / threads[1] * rows + number / count, thread % threads[1]];
            corner.if_within_nest(b, slots, |b, at| self.run_whole(b, corner, at));
        });
    }

    /// Runs all of the tile's iterations that are not in the interior.
    pub(super) fn share_in_block(&self, b: &mut Builder, schedule: &Schedule, corner: &Corner) {
        let [rows, columns] = corner.tile.size();
        schedule.across_block(b, Operand::int(U32, (rows * columns) as i128), |b, cell| {
            corner.if_within_nest(b, [cell / columns, cell % columns], |b, at| {
                let is_interior = self.test(b, corner, at);
                b.when(!is_interior, |b| self.run_whole(b, corner, at));
            });
        });
    }

    fn run_whole(&self, b: &mut Builder, corner: &Corner, at: [Operand; 2]) {
        let mut copy = corner.iteration(b, at);
        copy.emit(b, &[Stmt::Scope(Label::FAILED, self.whole_body.clone())]);
    }
}

impl Corner<'_> {
    /// `run` gets the counters of the iteration at a row and a column of the tile.
    fn if_within_nest(
        &self,
        b: &mut Builder,
        [row, column]: [Term; 2],
        run: impl FnOnce(&mut Builder, [Operand; 2]),
    ) {
        let [down, across] = self.tile.axes;
        let row = exact(b, BinaryOp::Add, self.origin[down], row);
        let column = exact(b, BinaryOp::Add, self.origin[across], column);
        b.when(row.below(self.counts[down]) & column.below(self.counts[across]), |b| {
            run(b, [row, column])
        });
    }
}
