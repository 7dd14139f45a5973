//! Arithmetic and comparisons, in the form that a device compiler handles best, and handles correctly.

use super::body::Printer;
use crate::ir::BinaryOp::*;
use crate::ir::*;

impl Printer<'_> {
    /// Whether the launch has shown that a 64-bit integer fits an `i32`.
    pub(super) fn is_small(&self, operand: Operand) -> bool {
        match operand {
            Operand::Const(ty, bits) => !ty.is_float() && i32::try_from(ty.decode(bits)).is_ok(),
            Operand::Local(local) => self.proof.small.get(local.0) == Some(&true),
        }
    }

    /// Arithmetic on `int`, which cannot overflow, is what a device compiler simplifies best.
    pub(super) fn small(&mut self, rvalue: &Rvalue, ty: Ty) -> String {
        let symbols = [(Add, '+'), (Sub, '-'), (Mul, '*')];
        if let Rvalue::Binary(op, a, b) = *rvalue
            && let Some((_, symbol)) = symbols.iter().find(|(known, _)| *known == op)
            && self.is_small(a)
            && self.is_small(b)
        {
            return format!("i32({}) {symbol} i32({})", self.operand(a), self.operand(b));
        }
        let word = if ty.scalar() == Some(Scalar::U64) { "u32" } else { "i32" };
        format!("{word}({})", self.rvalue(rvalue, ty))
    }

    /// The head of a `For`, with its opening brace.
    pub(super) fn counting(&self, counter: LocalId, start: Operand, end: Operand) -> String {
        let (local, start, end) = (self.local(counter), self.operand(start), self.operand(end));
        if self.is_small(Operand::Local(counter)) {
            format!("for (i32 pass = {start}; pass < i32({end}); ++pass) {{ {local} = pass;")
        } else {
            format!("for ({local} = {start}; {local} < {end}; ++{local}) {{")
        }
    }

    pub(super) fn binary(&self, op: BinaryOp, left: Operand, right: Operand) -> String {
        let (a, mut b) = (self.operand(left), self.operand(right));
        let is_hidden = match self.kernel.scalar(left).is_float() {
            true => matches!(op, Lt | Le | Gt | Ge) && self.could_lose_sign([left, right]),
            false => matches!(op, Lt | Le | Gt | Ge | Min | Max) && self.could_mislead(left, right),
        };
        if is_hidden {
            b = format!("unrelated({b})");
        }
        let symbols = [(Eq, "=="), (Ne, "!="), (Lt, "<"), (Le, "<="), (Gt, ">"), (Ge, ">=")];
        match symbols.iter().find(|(known, _)| *known == op) {
            Some((_, symbol)) if self.is_small(left) && self.is_small(right) => {
                format!("i32({a}) {symbol} i32({b})")
            }
            Some((_, symbol)) => format!("{a} {symbol} {b}"),
            None => format!("{op:?}::of({a}, {b})"),
        }
    }

    pub(super) fn fits(&self, op: BinaryOp, left: Operand, right: Operand) -> String {
        let wrapper = if self.could_mislead(left, right) { "unrelated" } else { "" };
        format!(
            "{op:?}::fits({wrapper}({}), {wrapper}({}))",
            self.operand(left),
            self.operand(right)
        )
    }

    /// NVRTC 12 and 13 miscount a loop that goes on while a counter moves away from a bound at a
    /// known distance: `j = x; while j >= x && j < n { j += 1 }` leaves `j` at `x`. So no comparison
    /// in a loop may show how its sides are related. An iterator's ends only approach each other.
    fn could_mislead(&self, left: Operand, right: Operand) -> bool {
        let (Operand::Local(a), Operand::Local(b)) = (left, right) else { return false };
        let are_ends = self.iterator_ends.contains(&a) && self.iterator_ends.contains(&b);
        self.loops > 0 && !are_ends
    }

    /// NVRTC turns `if x < 0.0 { x } else { 0.0 }` into a minimum, which gives -0.0 for -0.0. It
    /// does so wherever it finds out that a side is zero.
    fn could_lose_sign(&self, sides: [Operand; 2]) -> bool {
        let is_nonzero = |side| match side {
            Operand::Const(ty, bits) => bits << (65 - ty.bits()) != 0,
            Operand::Local(_) => false,
        };
        !self.tuning.fast_math && !sides.into_iter().any(is_nonzero)
    }

    pub(super) fn is_iterator_end(&self, place: &Place) -> bool {
        let [outer @ .., Proj::Field(field)] = &place.path[..] else { return false };
        let holder = outer.iter().fold(self.kernel.root_ty(place.root), |ty, proj| proj.apply(ty));
        holder.record().is_some_and(|record| {
            record.origin == Origin::Library
                && record.field(None, "source").is_some()
                && matches!(&*record.fields[*field].name, "start" | "end")
        })
    }
}
