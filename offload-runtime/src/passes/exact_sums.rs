//! Under `reproducible`, adds to a float `Tally` exactly, so that the order cannot show.

use super::Context;
use crate::ir::Scalar::{F64, U64};
use crate::ir::*;

pub fn run(kernel: &mut Kernel, context: Context) {
    if !context.schedule.exact_sums {
        return;
    }
    let mut function = None;
    kernel.rewrite(|b, stmt| {
        let Some((tally, index, value)) = addition(b.kernel, &stmt) else { return b.emit(stmt) };
        let field = |field: TallyField| tally.field(field as usize);
        let (words, skipped) =
            (b.eval(field(TallyField::Words)), b.eval(field(TallyField::Skipped)));
        let first = b.cell(&field(TallyField::Cells).deref(), index.to(U64) * words);
        let sum = b.compute(Ty::from(U64).slice().reference(), Rvalue::Recast(first, words));
        let function = *function.get_or_insert_with(|| add_exactly(b));
        b.perform(function, vec![sum, skipped, value]);
    });
}

/// The tally, the index and the value, if the statement adds to a float `Tally`.
fn addition(kernel: &Kernel, stmt: &Stmt) -> Option<(Place, Operand, Operand)> {
    let Stmt::Assign(_, Rvalue::Atomic(AtomicOp::Update(_, value), cell)) = stmt else {
        return None;
    };
    let [outer @ .., Proj::Field(_), Proj::Deref, Proj::Index(index)] = &cell.path[..] else {
        return None;
    };
    let root = Place::new(cell.root, kernel.root_ty(cell.root));
    let tally = outer.iter().fold(root, |place, proj| place.project(*proj));
    (tally.ty.is(LangItem::Tally) && cell.ty.scalar() == Some(F64))
        .then_some((tally, *index, *value))
}

/// As `ExactSum::add` on the host: word 0 flags infinities and NaN, and the rest are one long
/// integer that starts at word `skipped` of the full range of an `f64`.
fn add_exactly(b: &mut Builder) -> FunctionId {
    let parameters = [
        ("sum", Ty::from(U64).slice().reference()),
        ("skipped", U64.into()),
        ("value", F64.into()),
    ];
    b.function("add_exactly", parameters, |b, [sum, skipped, value]| {
        let (sum, bits) =
            (b.kernel.local(sum).deref(), b.compute(U64, Rvalue::Transmute(Operand::Local(value))));
        let (exponent, fraction) = (b.eval((bits >> 52) & 0x7ff), b.eval(bits & (u64::MAX >> 12)));
        let sign = b.eval(bits >> 63);
        let flag = |b: &mut Builder| {
            let flags = b.cell(&sum, 0);
            b.update(flags, BinaryOp::BitOr, fraction.differs(0).pick(3, sign + 1));
        };
        b.either(exponent.equals(0x7ff), flag, |b| {
            let position = b.eval(exponent.greater(1) - 1);
            let (digits, shift) =
                (b.eval(fraction | (exponent.lesser(1) << 52)), b.eval(position % 64));
            let part = b.declare("part", digits << shift);
            let next = b.declare("next", (digits >> 1) >> (Term::from(63) - shift));
            let (words, is_negative) = (b.length(&sum), b.eval(sign.differs(0)));
            b.scope(|b, done| {
                b.for_each(position / 64 + 1 - skipped, words, |b, word| {
                    b.leave_unless((part | next).differs(0), done);
                    let before = b.declare("before", Operand::index(0));
                    b.when(part.differs(0), |b| {
                        let signed = is_negative.pick(Term::from(0) - part, part);
                        let found = b.update(sum.index(word), BinaryOp::Add, signed);
                        b.set(before, found);
                    });
                    let carry = is_negative.pick(before.below(part), (before + part).below(before));
                    b.set(part, next + carry.to(U64));
                    b.set(next, 0);
                });
            });
        });
    })
}
