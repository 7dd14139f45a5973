//! Neighbouring cells that are held in words, and their way from and to memory.

use super::Member;
use crate::ir::Scalar::{U8, U32, U64};
use crate::ir::*;

pub const WORD_BYTES: usize = 4;

pub struct Run {
    words: Vec<Operand>,
    /// What the cells' type makes sure of, and what the wide way needs.
    narrow: Scalar,
    alignment: usize,
}

/// A run, and the memory that it stands for.
pub struct Located<'a> {
    run: &'a Run,
    first: Place,
}

/// Words that are loaded or stored at once.
fn piece_ty(words: usize) -> Ty {
    let field = |n| Field { offset: n * WORD_BYTES, ..Field::new(n, U32.into()) };
    let record = Record::new("Wide", Origin::Library, (0..words).map(field).collect());
    record.into_ty_at_offsets(words * WORD_BYTES, words * WORD_BYTES)
}

impl Run {
    pub fn new(b: &mut Builder, least_alignment: usize, words: usize, alignment: usize) -> Run {
        let word = |_| Operand::Local(b.kernel.add_local(U32.into(), "word", LocalKind::Variable));
        let narrow = Scalar::unsigned(least_alignment.min(WORD_BYTES));
        Run { words: (0..words).map(word).collect(), narrow, alignment }
    }

    pub fn extract(&self, b: &mut Builder, byte: usize, cell: Scalar) -> Operand {
        let (words, size) = (&self.words[byte / WORD_BYTES..], cell.size());
        let bits = b.eval(match size > WORD_BYTES {
            true => words[0].to(U64) | (words[1].to(U64) << (8 * WORD_BYTES)),
            false => (words[0] >> (8 * (byte % WORD_BYTES))).to(Scalar::unsigned(size)),
        });
        b.compute(cell, Rvalue::Transmute(bits))
    }

    /// `keeps_rest` unless nothing else of the word has a value yet.
    pub fn insert(&self, b: &mut Builder, byte: usize, value: Operand, keeps_rest: bool) {
        let (word, size) = (self.words[byte / WORD_BYTES], b.kernel.scalar(value).size());
        let bits = b.compute(Scalar::unsigned(size), Rvalue::Transmute(value));
        let shift = 8 * (byte % WORD_BYTES);
        let shifted = bits.to(U32) << shift;
        if keeps_rest && size < WORD_BYTES {
            b.set(word, shifted | word & !(((1u32 << (8 * size)) - 1) << shift));
        } else {
            b.set(word, shifted);
        }
        if size > WORD_BYTES {
            b.set(self.words[byte / WORD_BYTES + 1], (bits >> (8 * WORD_BYTES)).to(U32));
        }
    }

    /// By way of a member's element. `start` is the offset of the first word.
    pub fn locate(&self, b: &mut Builder, member: &Member, start: i64) -> Located<'_> {
        let size = member.elements.ty.element().expect("it is indexed").size as i64;
        let away = (start - member.element_offset).div_euclid(size);
        let away = Operand::int(b.kernel.scalar(member.index), away.into());
        let mut first = b.cell(&member.elements, member.index + away);
        let within = start.rem_euclid(size) as usize;
        if within > 0 {
            first = b
                .recast(first, U8.into(), Operand::index(within + 1))
                .index(Operand::index(within));
        }
        Located { run: self, first }
    }
}

impl Located<'_> {
    pub fn load(&self, b: &mut Builder) {
        self.access(b, false);
    }

    pub fn store(&self, b: &mut Builder) {
        self.access(b, true);
    }

    fn access(&self, b: &mut Builder, is_store: bool) {
        let widest = 1 << self.run.words.len().min(self.run.alignment / WORD_BYTES).ilog2();
        let pointer = b.address(self.first.clone());
        let is_aligned =
            (b.compute(U64, Rvalue::Transmute(pointer)) % (widest * WORD_BYTES)).equals(0);
        b.either(
            is_aligned,
            |b| self.in_pieces(b, widest, is_store),
            |b| self.cell_by_cell(b, is_store),
        );
    }

    /// The memory at a byte, as one of a slice of this type.
    fn at(&self, b: &mut Builder, byte: usize, ty: Ty) -> Place {
        let len = self.run.words.len() * WORD_BYTES / ty.size;
        b.recast(self.first.clone(), ty, Operand::index(len)).index(Operand::index(byte / ty.size))
    }

    fn in_pieces(&self, b: &mut Builder, widest: usize, is_store: bool) {
        let (all, mut done) = (&self.run.words, 0);
        while done < all.len() {
            let words = &all[done..][..1 << (all.len() - done).min(widest).ilog2()];
            let ty = piece_ty(words.len());
            let memory = self.at(b, done * WORD_BYTES, ty);
            let piece = b.local(ty, "", LocalKind::Variable);
            if is_store {
                words.iter().enumerate().for_each(|(n, &word)| b.store(piece.field(n), word));
                b.copy(&memory, &piece);
            } else {
                b.copy(&piece, &memory);
                words.iter().enumerate().for_each(|(n, &word)| b.set(word, piece.field(n)));
            }
            done += words.len();
        }
    }

    fn cell_by_cell(&self, b: &mut Builder, is_store: bool) {
        let Run { ref words, narrow, .. } = *self.run;
        let len = words.len() * WORD_BYTES / narrow.size();
        let cells = b.recast(self.first.clone(), narrow.into(), Operand::index(len));
        for number in 0..len {
            let (cell, byte) = (cells.index(Operand::index(number)), number * narrow.size());
            if is_store {
                let value = self.run.extract(b, byte, narrow);
                b.store(cell, value);
            } else {
                let value = b.eval(cell);
                self.run.insert(b, byte, value, byte % WORD_BYTES > 0);
            }
        }
    }
}
