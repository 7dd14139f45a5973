//! One load of a tile's iterations, which the block makes together, into shared memory.

use super::{Corner, Passes, exact, set_counter};
use crate::analysis::front::Touched;
use crate::ir::Scalar::{I32, U32};
use crate::ir::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Along {
    Rows,
    Columns,
    Passes,
}

/// The locals through which an iteration finds its cells in shared memory.
#[derive(Clone, Copy)]
pub struct Slots {
    pub row: Operand,
    pub column: Operand,
    pub pass: Operand,
}

/// For each of two dimensions: what it goes along, its length, and its length with spare cells.
type Shape = [(Along, usize, usize); 2];

pub struct Staging {
    cells: Place,
    shape: Shape,
    /// The dimension that neighbouring lanes go along as they load.
    lanes_along: usize,
    /// The load's own place, and the code that computes its indices from the counters.
    source: Place,
    address: Block,
}

impl Staging {
    /// Changes the load to one from shared memory.
    pub fn new(
        b: &mut Builder,
        block: &mut [Stmt],
        load: &Touched,
        address: Block,
        shape: Shape,
        lanes_along: usize,
        slots: Slots,
    ) -> Staging {
        let cells =
            b.local(load.ty.array(shape[1].2).array(shape[0].2), "staged", LocalKind::Shared);
        let [outer, inner] = shape.map(|(along, ..)| match along {
            Along::Rows => slots.row,
            Along::Columns => slots.column,
            Along::Passes => slots.pass,
        });
        let mut replace = |position: usize| {
            let Stmt::Assign(_, Rvalue::Load(from)) = &mut block[position] else {
                unreachable!("a load")
            };
            std::mem::replace(from, cells.index(outer).index(inner))
        };
        let source = replace(load.position);
        load.repeats.iter().for_each(|&position| _ = replace(position));
        Staging { cells, shape, lanes_along, source, address }
    }

    /// Every load is one that some iteration makes, so the proof has shown it to be in bounds.
    pub(super) fn fill(&self, b: &mut Builder, corner: &Corner, passes: Option<Passes>) {
        let (threads, total) = (corner.tile.block(), self.shape[0].1 * self.shape[1].1);
        let near = self.shape[self.lanes_along].1;
        let (thread, mut loaded) = (b.eval(ThreadId::InBlock % total.min(threads)), Vec::new());
        // Both are powers of two, so a round adds a constant to each slot.
        let own = [thread % near, thread / near].map(|slot| b.eval(slot.to(I32)));
        for first in (0..total).step_by(threads) {
            let mut slots = [
                exact(b, BinaryOp::Add, own[0], first % near),
                exact(b, BinaryOp::Add, own[1], first / near),
            ];
            slots.rotate_left(self.lanes_along);
            let slot = |along| {
                self.shape
                    .iter()
                    .position(|own| own.0 == along)
                    .map_or(Operand::int(I32, 0), |n| slots[n])
            };
            let at = [
                corner.counter(b, 0, slot(Along::Rows)),
                corner.counter(b, 1, slot(Along::Columns)),
            ];
            let mut copy = corner.iteration(b, at);
            if let Some(Passes { counter, start, first, last }) = passes {
                let wanted = exact(b, BinaryOp::Add, first, slot(Along::Passes));
                let (pass, counter) =
                    (b.eval(wanted.lesser(last)), copy.operand(b.kernel, counter));
                set_counter(b, counter, start, pass);
            }
            let value = b.kernel.add_local(self.source.ty, "", LocalKind::Temporary);
            copy.emit(b, &self.address);
            copy.emit(b, &[Stmt::Assign(b.kernel.local(value), Rvalue::Load(self.source.clone()))]);
            loaded.push((self.cells.index(slots[0]).index(slots[1]), copy.local(b.kernel, value)));
        }
        // Where there are more threads than cells, only the first have one of their own.
        b.when(ThreadId::InBlock.below(Term::from(total).to(U32)), |b| {
            loaded
                .into_iter()
                .for_each(|(cell, value)| b.assign(cell, Rvalue::Use(Operand::Local(value))));
        });
    }
}
