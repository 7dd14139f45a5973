//! Joins the loads, and the stores, that jammed iterations make of neighbouring cells.
//!
//! A buffer may start anywhere, so each group tests its address and has a narrow way too.

use std::collections::BTreeMap;

use super::Context;
use crate::analysis::WIDE_BYTES;
use crate::analysis::front::Overflows;
use crate::analysis::symbolic::{Address, Part, Polynomial, Symbolic};
use crate::ir::Scalar::{U32, U64};
use crate::ir::*;

const WORD_BYTES: usize = 4;

pub fn run(kernel: &mut Kernel, Context { schedule, usage, .. }: Context) {
    if !schedule.mapping.jam().is_some_and(|jam| jam.is_wide) {
        return;
    }
    let Jammed { parts, body } = kernel.jammed.take().expect("the pass before has jammed it");
    let mut values = Symbolic::new(kernel, usage);
    let first = values.number(Operand::Local(kernel.counters[0]));
    for (number, part) in parts.iter().enumerate() {
        values.define(part.axes[0], first.plus(number as i64, &Polynomial::constant(1)));
    }
    let groups = groups(&mut values, &body);
    let body = kernel.rebuild(|b, single| {
        let mut code = Vec::from_iter(body.into_iter().map(|stmt| vec![stmt]));
        groups.iter().for_each(|group| group.join(b, &mut code));
        b.append(single);
        code.concat()
    });
    kernel.jammed = Some(Jammed { parts, body });
}

/// Accesses of one buffer whose indices differ by constants, with nothing between them that they
/// cannot move across.
struct Group {
    /// With the constant taken off its index.
    base: Address,
    is_store: bool,
    cell: Scalar,
    /// The position of each statement, and its constant.
    members: Vec<(usize, i64)>,
}

fn groups(values: &mut Symbolic, body: &[Stmt]) -> Vec<Group> {
    let (mut closed, mut open, overflows) = (Vec::new(), Vec::<Group>::new(), Overflows::of(body));
    for (position, stmt) in body.iter().enumerate() {
        let member = member(values, stmt, position);
        let is_joined = |group: &Group| {
            member
                .as_ref()
                .is_some_and(|own| (&own.base, own.is_store) == (&group.base, group.is_store))
        };
        let is_crossed = |group: &Group| {
            !is_joined(group)
                && is_in_the_way(stmt, group, values.is_constant(&group.base), &overflows)
        };
        closed.extend(open.extract_if(.., |group| is_crossed(group)));
        match (open.iter().position(is_joined), member) {
            (Some(known), Some(own)) => open[known].members.extend(own.members),
            (_, own) => open.extend(own),
        }
        values.step(stmt);
    }
    closed.into_iter().chain(open).collect()
}

fn member(values: &mut Symbolic, stmt: &Stmt, position: usize) -> Option<Group> {
    let (place, is_store) = match stmt {
        Stmt::Assign(to, Rvalue::Load(from)) if to.local().is_some() => (from, false),
        Stmt::Assign(to, Rvalue::Load(from)) if from.local().is_some() => (to, true),
        Stmt::Assign(to, Rvalue::Use(_)) => (to, true),
        _ => return None,
    };
    let cell = place
        .ty
        .scalar()
        .filter(|cell| cell.size() <= 2 * WORD_BYTES && (cell.is_int() || cell.is_float()))?;
    let mut base = values.address(place).filter(|_| Path::of(place).is_some())?;
    let Some(Part::Index(index)) = base.parts.last_mut() else { return None };
    let constant;
    (*index, constant) = index.split();
    Some(Group { base, is_store, cell, members: vec![(position, constant)] })
}

/// Whether the statement may end the iterations, or meet the group's cells.
fn is_in_the_way(stmt: &Stmt, group: &Group, is_constant: bool, overflows: &Overflows) -> bool {
    let may_meet = |place: &Place| {
        place.root == group.base.root
            || (place.local().is_none() && matches!(place.root, Root::Local(_)))
    };
    stmt.contains(&|stmt| match stmt {
        Stmt::Assign(_, Rvalue::Call(..)) | Stmt::Loop { .. } => true,
        Stmt::Check { .. } => !overflows.has(stmt),
        Stmt::Assign(_, Rvalue::Len(_)) => false,
        Stmt::Assign(to, rvalue) => {
            !is_constant && (may_meet(to) || rvalue.place().is_some_and(may_meet))
        }
        _ => false,
    })
}

/// Words that are loaded or stored at once.
fn piece_ty(words: usize) -> Ty {
    let field = |n| Field { offset: n * WORD_BYTES, ..Field::new(n, U32.into()) };
    let record = Record::new("Wide", Origin::Library, (0..words).map(field).collect());
    record.into_ty_at_offsets(words * WORD_BYTES, words * WORD_BYTES)
}

impl Group {
    /// `code` holds what stands for each statement so far.
    fn join(&self, b: &mut Builder, code: &mut [Block]) {
        let by_cell: BTreeMap<i64, usize> =
            self.members.iter().map(|&(position, cell)| (cell, position)).collect();
        let (Some((&least, _)), Some((&greatest, _))) =
            (by_cell.first_key_value(), by_cell.last_key_value())
        else {
            return;
        };
        let (size, span) = (self.cell.size(), greatest.abs_diff(least).saturating_add(1) as usize);
        // A load may take cells that nothing needs, as long as they lie between others.
        let is_dense = if self.is_store {
            span == self.members.len() && span == by_cell.len()
        } else {
            span <= 2 * by_cell.len()
        };
        let words = span.saturating_mul(size) / WORD_BYTES;
        if !is_dense || words * WORD_BYTES <= size {
            return;
        }
        let word_of = |cell: i64| {
            Some((cell - least) as usize * size).filter(|byte| byte / WORD_BYTES < words)
        };
        let members = Vec::from_iter(
            self.members
                .iter()
                .filter_map(|&(position, cell)| Some((position, cell, word_of(cell)?))),
        );
        let &(anchor, constant, _) =
            if self.is_store { members.last() } else { members.first() }.expect("the least is one");
        let Stmt::Assign(to, rvalue) = code[anchor][0].clone() else { unreachable!("a member") };
        let mut cells = if self.is_store { to } else { rvalue.place().expect("a load").clone() };
        let Some(Proj::Index(index)) = cells.path.pop() else { unreachable!("an element") };
        cells.ty = b.kernel.ty_along(cells.root, &cells.path);
        let words =
            Vec::from_iter((0..words).map(|_| {
                Operand::Local(b.kernel.add_local(U32.into(), "word", LocalKind::Variable))
            }));
        let run = Run { cells, index, offset: least - constant, cell: self.cell, words };
        let mut started = vec![false; run.words.len()];
        for (position, _, byte) in members {
            let Stmt::Assign(to, rvalue) = code[position].remove(0) else {
                unreachable!("a member")
            };
            code[position] = b
                .nested(|b| {
                    if self.is_store {
                        let value = b.compute(self.cell, rvalue);
                        run.insert(
                            b,
                            byte,
                            value,
                            std::mem::replace(&mut started[byte / WORD_BYTES], true),
                        );
                    } else {
                        let value = run.extract(b, byte);
                        b.assign(to, Rvalue::Use(value));
                    }
                })
                .0;
        }
        let (access, ()) = b.nested(|b| run.access(b, self.is_store));
        let at = if self.is_store { code[anchor].len() } else { 0 };
        code[anchor].splice(at..at, access);
    }
}

/// Neighbouring cells, held in words.
struct Run {
    cells: Place,
    /// The first is at `index + offset`.
    index: Operand,
    offset: i64,
    cell: Scalar,
    words: Vec<Operand>,
}

impl Run {
    fn extract(&self, b: &mut Builder, byte: usize) -> Operand {
        let (words, size) = (&self.words[byte / WORD_BYTES..], self.cell.size());
        let bits = b.eval(match size > WORD_BYTES {
            true => words[0].to(U64) | (words[1].to(U64) << (8 * WORD_BYTES)),
            false => (words[0] >> (8 * (byte % WORD_BYTES))).to(Scalar::unsigned(size)),
        });
        b.compute(self.cell, Rvalue::Transmute(bits))
    }

    fn insert(&self, b: &mut Builder, byte: usize, value: Operand, is_started: bool) {
        let (word, bits) = (
            self.words[byte / WORD_BYTES],
            b.compute(Scalar::unsigned(self.cell.size()), Rvalue::Transmute(value)),
        );
        let shifted = bits.to(U32) << (8 * (byte % WORD_BYTES));
        b.set(word, if is_started { shifted | word } else { shifted });
        if self.cell.size() > WORD_BYTES {
            b.set(self.words[byte / WORD_BYTES + 1], (bits >> (8 * WORD_BYTES)).to(U32));
        }
    }

    fn cell_at(&self, b: &mut Builder, byte: usize) -> Place {
        let offset = Operand::int(
            b.kernel.scalar(self.index),
            i128::from(self.offset) + (byte / self.cell.size()) as i128,
        );
        b.cell(&self.cells, self.index + offset)
    }

    fn access(&self, b: &mut Builder, is_store: bool) {
        let widest = 1 << self.words.len().min(WIDE_BYTES / WORD_BYTES).ilog2();
        let first = self.cell_at(b, 0);
        let pointer = b.address(first);
        let is_aligned =
            (b.compute(U64, Rvalue::Transmute(pointer)) % (widest * WORD_BYTES)).equals(0);
        b.either(
            is_aligned,
            |b| self.in_pieces(b, widest, is_store),
            |b| self.cell_by_cell(b, is_store),
        );
    }

    fn in_pieces(&self, b: &mut Builder, widest: usize, is_store: bool) {
        let mut done = 0;
        while done < self.words.len() {
            let words = &self.words[done..][..1 << (self.words.len() - done).min(widest).ilog2()];
            let (ty, start) = (piece_ty(words.len()), self.cell_at(b, done * WORD_BYTES));
            let (memory, piece) = (
                b.recast(start, ty, Operand::index(1)).index(Operand::index(0)),
                b.local(ty, "", LocalKind::Variable),
            );
            if is_store {
                words.iter().enumerate().for_each(|(n, &word)| b.store(piece.field(n), word));
                b.assign(memory, Rvalue::Load(piece));
            } else {
                b.assign(piece.clone(), Rvalue::Load(memory));
                words.iter().enumerate().for_each(|(n, &word)| b.set(word, piece.field(n)));
            }
            done += words.len();
        }
    }

    fn cell_by_cell(&self, b: &mut Builder, is_store: bool) {
        for byte in (0..self.words.len() * WORD_BYTES).step_by(self.cell.size()) {
            let cell = self.cell_at(b, byte);
            if is_store {
                let value = self.extract(b, byte);
                b.store(cell, value);
            } else {
                let value = b.eval(cell);
                self.insert(b, byte, value, byte % WORD_BYTES > 0);
            }
        }
    }
}
