//! Joins the loads and stores that jammed iterations make of neighbouring cells.
//!
//! The cells are held in 32-bit words, which are loaded before the first access and stored after the
//! last. A buffer may start anywhere, so each run of words tests its address and has a narrow way too.

mod groups;
mod run;

use groups::{Group, Member};
use run::{Run, WORD_BYTES};

use super::Context;
use crate::analysis::WIDE_BYTES;
use crate::analysis::symbolic::Symbolic;
use crate::ir::*;

pub fn run(kernel: &mut Kernel, Context { schedule, usage, .. }: Context) {
    if !schedule.mapping.jam().is_some_and(|jam| jam.is_wide) {
        return;
    }
    let Jammed { parts, body } = kernel.jammed.take().expect("the pass before has jammed it");
    let body = kernel.rebuild(|b, single| {
        let (body, ()) = b.nested(|b| body.into_iter().for_each(|stmt| field_by_field(b, stmt)));
        let mut values = Symbolic::new(b.kernel, usage);
        let along = b.kernel.counters.len() - 1;
        (0..)
            .zip(&parts)
            .for_each(|(number, part)| values.define_neighbour(&part.axes, along, number));
        let counter = values.counter(along);
        let groups = groups::find(b.kernel, &mut values, &body, &counter);
        let stored = groups.iter().find(|group| group.stores().next().is_some() && group.step > 0);
        let spans = Vec::from_iter(groups.iter().map(|group| Span::of(group, stored, parts.len())));
        let mut code = Vec::from_iter(body.into_iter().map(|stmt| vec![stmt]));
        spans.iter().flatten().for_each(|span| span.join(b, &mut code));
        b.append(single);
        code.concat()
    });
    kernel.jammed = Some(Jammed { parts, body });
}

/// Splits a copy of a small struct or array of narrow numbers, such as a pixel.
fn field_by_field(b: &mut Builder, stmt: Stmt) {
    let Stmt::Assign(to, Rvalue::Load(from)) = &stmt else { return b.emit(stmt) };
    let is_narrow = to.ty.scalar().is_none() && to.ty.align < WORD_BYTES;
    let is_plain = !to.ty.contains(&|ty| ty.record().is_some_and(Record::is_enum));
    let is_captured = Path::of(to).or(Path::of(from)).is_some();
    if !(is_narrow && is_plain && is_captured && to.ty.size <= WIDE_BYTES) {
        return b.emit(stmt);
    }
    b.zip_scalars([to.clone(), from.clone()], &|b, [to, from]| {
        let value = b.eval(from);
        b.store(to, value);
    });
}

/// The whole words among a group's bytes.
struct Span<'a> {
    group: &'a Group,
    /// The offset of the first, which is likely to be a multiple of `alignment` in memory.
    start: i64,
    alignment: usize,
    words: usize,
    members: Vec<&'a Member>,
    /// Whether the words' old values are needed.
    is_loaded: bool,
}

impl<'a> Span<'a> {
    /// The launch makes a run begin where the first cell that it has `stored` is aligned.
    fn of(group: &'a Group, stored: Option<&Group>, parts: usize) -> Option<Span<'a>> {
        let elements = || group.members.iter().map(|member| member.element_offset);
        let (least, end) = (elements().min()?, elements().max()? + group.element.size as i64);
        let alignment = 1 << ((group.step * parts as i64) | WIDE_BYTES as i64).trailing_zeros();
        let is_halo = group.stores().next().is_none() && group.step > 0;
        let matching = stored.filter(|_| is_halo).and_then(|stored| {
            let first = stored.stores().map(|member| member.element_offset).min()?;
            (first / stored.step).checked_mul(group.step)
        });
        let is_in_first_half = |start: &i64| (least..least.midpoint(end)).contains(start);
        let start =
            matching.filter(is_in_first_half).map_or(least, |at| least + (at - least) % alignment);
        let words = (end - start) as usize / WORD_BYTES;
        let bytes = start..start + (words * WORD_BYTES) as i64;
        let is_inside =
            |member: &&Member| bytes.start <= member.offset && member.end() <= bytes.end;
        let members = Vec::from_iter(group.members.iter().filter(is_inside));
        let size = members.iter().map(|member| member.cell.size()).max()?;
        // A load may take cells that nothing needs, as long as they lie between others.
        if words * WORD_BYTES <= size || words * WORD_BYTES > 4 * size * members.len() {
            return None;
        }
        let is_stored = |byte: i64| group.stores().any(|member| member.covers(byte));
        let has_stores = members.iter().any(|member| member.is_store);
        let has_gaps = has_stores && !bytes.clone().all(is_stored);
        let is_own = |byte: i64| is_stored(byte) || group.is_never_stored(byte);
        let is_loaded = has_gaps || members.iter().any(|member| !member.is_store);
        let is_whole = |member: &Member| {
            let is_beside = member.end() <= bytes.start || bytes.end <= member.offset;
            is_beside
                || is_inside(&member) && (member.offset - start) % member.cell.size() as i64 == 0
        };
        let is_safe = group.members.iter().all(is_whole)
            && group.may_be_words()
            && (!has_gaps || !group.has_passed_check && bytes.clone().all(is_own));
        let alignment = alignment as usize;
        (is_safe && alignment >= WORD_BYTES).then_some(Span {
            group,
            start,
            alignment,
            words,
            members,
            is_loaded,
        })
    }

    /// `code` holds what stands for each statement so far.
    fn join(&self, b: &mut Builder, code: &mut [Block]) {
        let run = Run::new(b, self.group.element.align, self.words, self.alignment);
        let mut known = vec![self.is_loaded; self.words];
        let last_store = self.members.iter().rposition(|member| member.is_store);
        for (number, member) in self.members.iter().enumerate() {
            let Some(Stmt::Assign(to, rvalue)) = code[member.position].pop() else {
                unreachable!("a member")
            };
            let byte = (member.offset - self.start) as usize;
            let build = |b: &mut Builder| {
                if number == 0 && self.is_loaded {
                    run.locate(b, member, self.start).load(b);
                }
                if member.is_store {
                    let value = b.compute(member.cell, rvalue);
                    run.insert(
                        b,
                        byte,
                        value,
                        std::mem::replace(&mut known[byte / WORD_BYTES], true),
                    );
                } else {
                    let value = run.extract(b, byte, member.cell);
                    b.store(to, value);
                }
                if Some(number) == last_store {
                    run.locate(b, member, self.start).store(b);
                }
            };
            code[member.position] = b.nested(build).0;
        }
    }
}
