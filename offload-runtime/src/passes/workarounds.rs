//! Hides from a device's compiler what NVRTC is known to draw wrong conclusions from.

use std::collections::HashSet;

use super::Context;
use crate::ir::BinaryOp::*;
use crate::ir::*;

pub fn run(kernel: &mut Kernel, context: Context) {
    let mut pass = Workarounds {
        keeps_signs: !context.schedule.fast_math,
        iterator_ends: HashSet::new(),
        never_zero: HashSet::new(),
    };
    kernel.replace_blocks(|b, block| pass.block(b, block, false));
}

struct Workarounds {
    keeps_signs: bool,
    /// The locals that hold an end of an `Indexed` iterator.
    iterator_ends: HashSet<LocalId>,
    /// Temporaries that have a bit set, whatever they come from.
    never_zero: HashSet<LocalId>,
}

impl Workarounds {
    fn block(&mut self, b: &mut Builder, block: Block, in_loop: bool) -> Block {
        let each = |b: &mut Builder| {
            for mut stmt in block {
                let in_loop = in_loop || matches!(stmt, Stmt::Loop { .. } | Stmt::For { .. });
                for inner in stmt.blocks_mut() {
                    *inner = self.block(b, std::mem::take(inner), in_loop);
                }
                if let Stmt::Assign(to, rvalue) = &mut stmt {
                    self.separate_bits(b, to, rvalue);
                    self.assignment(b, to, rvalue, in_loop);
                }
                b.emit(stmt);
            }
        };
        b.nested(each).0
    }

    fn assignment(&mut self, b: &mut Builder, to: &Place, rvalue: &mut Rvalue, in_loop: bool) {
        let hidden = match rvalue {
            Rvalue::Load(from) if is_iterator_end(b.kernel, from) => {
                return self.iterator_ends.extend(to.local().filter(|_| to.path.is_empty()));
            }
            Rvalue::Binary(op, left, right) if b.kernel.scalar(*left).is_float() => {
                let is_hidden =
                    matches!(op, Lt | Le | Gt | Ge) && self.could_lose_sign([*left, *right]);
                Vec::from_iter(is_hidden.then_some(right))
            }
            Rvalue::Binary(Lt | Le | Gt | Ge | Min | Max, left, right)
                if in_loop && self.could_mislead(*left, *right) =>
            {
                vec![right]
            }
            Rvalue::Fits(_, left, right) if in_loop && self.could_mislead(*left, *right) => {
                vec![left, right]
            }
            _ => return,
        };
        for side in hidden {
            *side = b.compute(b.kernel.scalar(*side), Rvalue::Hide(Hiding::Unrelated, *side));
        }
    }

    /// NVIDIA's assembler takes a truth value that has become 1, or 1.0, to stay so through
    /// `from_bits` and `to_bits`: it makes 1 of `(flag as u8 as f32).to_bits() as u64`.
    fn separate_bits(&mut self, b: &mut Builder, to: &Place, rvalue: &mut Rvalue) {
        let is_no_truth =
            |value: Operand| value.local().is_none_or(|local| self.never_zero.contains(&local));
        match *rvalue {
            Rvalue::Binary(BitOr, _, Operand::Const(_, 1..)) => {
                let is_fixed =
                    |local: &LocalId| b.kernel.locals[local.0].kind == LocalKind::Temporary;
                self.never_zero
                    .extend(to.local().filter(|local| to.path.is_empty() && is_fixed(local)));
            }
            Rvalue::Transmute(from) if !is_no_truth(from) => {
                let from_ty = from.local().and_then(|local| b.kernel.locals[local.0].ty.scalar());
                match (from_ty, to.ty.scalar()) {
                    (Some(Scalar::F32), Some(ty)) if ty.is_int() => {
                        *rvalue = Rvalue::Hide(Hiding::Remade, b.compute(ty, rvalue.clone()));
                    }
                    (Some(ty), Some(Scalar::F32)) if ty.is_int() => {
                        *rvalue =
                            Rvalue::Transmute(b.compute(ty, Rvalue::Hide(Hiding::Remade, from)));
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// NVRTC 12 and 13 miscount a loop that goes on while a counter moves away from a bound at a
    /// known distance: `j = x; while j >= x && j < n { j += 1 }` leaves `j` at `x`. So no comparison
    /// in a loop may show how its sides are related. An iterator's ends only approach each other.
    fn could_mislead(&self, left: Operand, right: Operand) -> bool {
        let (Operand::Local(a), Operand::Local(b)) = (left, right) else { return false };
        !(self.iterator_ends.contains(&a) && self.iterator_ends.contains(&b))
    }

    /// NVRTC turns `if x < 0.0 { x } else { 0.0 }` into a minimum, which gives -0.0 for -0.0. It
    /// does so wherever it finds out that a side is zero.
    fn could_lose_sign(&self, sides: [Operand; 2]) -> bool {
        let is_nonzero = |side| match side {
            Operand::Const(ty, bits) => bits << (65 - ty.bits()) != 0,
            Operand::Local(_) => false,
        };
        self.keeps_signs && !sides.into_iter().any(is_nonzero)
    }
}

/// The ends are the only numbers that such an iterator holds directly.
fn is_iterator_end(kernel: &Kernel, place: &Place) -> bool {
    let [outer @ .., Proj::Field(_)] = &place.path[..] else { return false };
    kernel.ty_along(place.root, outer).is(LangItem::Indexed) && place.ty.scalar().is_some()
}
