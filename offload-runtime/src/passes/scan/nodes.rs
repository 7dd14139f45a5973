//! The totals that blocks publish during a scan in one pass. They are the *nodes* of a tree, in which
//! level 0 has the pieces, and a parent has as many children as a warp has lanes.
//!
//! Each word of a node holds 32 bits of the total beside a mark, so a reader needs no fence: a word
//! that is not 0 is complete. Every word is written once.

use std::cell::Cell;

use super::totals::{Totals, relayed};
use crate::ir::Scalar::{U32, U64};
use crate::ir::*;
use crate::schedule::{SCAN_LEVELS, Schedule, node_words};

const SOUND: u64 = 1 << 32;
/// A check has failed under the node, so its total means nothing.
const SPOILT: u64 = 2 << 32;

pub struct Nodes<'a> {
    schedule: &'a Schedule,
    words: Place,
    each: usize,
    /// The room of each level but the lowest, which comes last.
    parents: Operand,
}

impl<'a> Nodes<'a> {
    pub fn new(b: &mut Builder, totals: &Totals<'a>) -> Self {
        // The result comes first.
        let words = relayed(b, totals.state().size.next_multiple_of(U64.size()), U64.into());
        let parents = b.eval((totals.pieces / totals.schedule.lanes).to(U32));
        let each = node_words(totals.state()).expect("the schedule has asked");
        Nodes { schedule: totals.schedule, words, each, parents }
    }

    /// For the kernel before: other launches have used the memory.
    pub fn clear(b: &mut Builder, totals: &Totals) {
        let (nodes, schedule) = (Nodes::new(b, totals), totals.schedule);
        let end = nodes.first_word(Operand::int(U32, 0), totals.pieces.to(U32));
        b.stride(schedule.thread_in_grid(U32), end, schedule.grid_size(U32), |b, word| {
            b.store(nodes.words.index(word), 0);
        });
    }

    fn first_word(&self, level: Operand, number: impl Into<Term>) -> Term {
        ((Term::from(SCAN_LEVELS - 1) - level) * self.parents + number) * self.each
    }

    fn cells(&self, b: &mut Builder, level: Operand, number: Operand) -> Vec<Place> {
        let first = b.eval(self.first_word(level, number));
        (0..self.each).map(|word| b.cell(&self.words, first + word)).collect()
    }

    pub fn publish(
        &self,
        b: &mut Builder,
        level: Operand,
        number: Operand,
        total: &Place,
        has_failed: Operand,
    ) {
        let cells = self.cells(b, level, number);
        let mark = b.eval(has_failed.pick(Operand::Const(U64, SPOILT), SOUND));
        each_number(b, total, &cells, |b, number, cells| {
            let (value, bits) = (b.eval(number.clone()), Scalar::unsigned(number.ty.size));
            let bits = b.compute(bits, Rvalue::Transmute(value));
            for (half, cell) in cells.iter().enumerate() {
                let word = b.eval((bits.to(U64) >> (32 * half)).to(U32).to(U64) | mark);
                b.compute(U64, Rvalue::Atomic(AtomicOp::Store(word), cell.clone()));
            }
        });
    }

    /// For a whole warp: each lane that needs a node reads it into `total`, once it is there and unless
    /// it is spoilt. Yields whether it is.
    pub fn wait_for(
        &self,
        b: &mut Builder,
        level: Operand,
        number: Operand,
        is_needed: Operand,
        total: &Place,
    ) -> Operand {
        let (cells, is_missing) =
            (self.cells(b, level, number), b.declare("is_missing", is_needed));
        let words = Vec::from_iter(cells.iter().map(|_| b.declare("word", Operand::index(0))));
        // The lanes leave together. Apart, they would be slow to shuffle.
        b.until_left(|b, done| {
            b.when(is_missing, |b| {
                for (&word, cell) in words.iter().zip(cells) {
                    let found = b.compute(U64, Rvalue::Atomic(AtomicOp::Load, cell));
                    b.set(word, found);
                }
                let any = words.iter().map(|word| word.equals(0)).reduce(|one, next| one | next);
                b.set(is_missing, any.expect("a node has a word"));
            });
            let waiting_lanes = self.schedule.vote(b, is_missing);
            b.leave_unless(waiting_lanes.differs(0), done);
            b.emit(Stmt::Pause);
        });
        b.when((words[0] & SOUND).differs(0), |b| {
            each_number(b, total, &words, |b, number, words| {
                let halves = words.iter().enumerate();
                let bits = halves.map(|(half, word)| word.to(U32).to(U64) << (32 * half));
                let bits = bits.reduce(|low, high| low | high).expect("a number has a word");
                let bits = b.eval(bits.to(Scalar::unsigned(number.ty.size)));
                b.assign(number, Rvalue::Transmute(bits));
            });
        });
        b.eval((words[0] & SPOILT).differs(0))
    }
}

/// Visits each number of a state with its own one or two of the node's words.
fn each_number<T>(
    b: &mut Builder,
    state: &Place,
    words: &[T],
    visit: impl Fn(&mut Builder, Place, &[T]),
) {
    let left = Cell::new(words);
    b.zip_scalars([state.clone()], &|b, [number]| {
        let (own, rest) = left.get().split_at(number.ty.size.div_ceil(U32.size()));
        left.set(rest);
        visit(b, number, own);
    });
}
