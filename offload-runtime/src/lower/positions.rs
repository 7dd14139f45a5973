//! Arithmetic on the constant positions in an `unsafe` stand-in, so that `v[k + 1]` is a plain field.

use super::Lowerer;
use crate::ir::BinaryOp::*;
use crate::ir::{BinaryOp, Operand, Scalar};

impl Lowerer {
    /// The result, if this is such code and the operation neither overflows nor fails.
    pub(super) fn of_positions(
        &self,
        op: BinaryOp,
        left: Operand,
        right: Operand,
    ) -> Option<Operand> {
        let (Operand::Const(Scalar::U64, a), Operand::Const(Scalar::U64, b)) = (left, right) else {
            return None;
        };
        self.frame.is_promised.then_some(())?;
        let truth = |holds: bool| Some(Operand::Const(Scalar::Bool, holds.into()));
        let number = match op {
            Eq => return truth(a == b),
            Ne => return truth(a != b),
            Lt => return truth(a < b),
            Le => return truth(a <= b),
            Gt => return truth(a > b),
            Ge => return truth(a >= b),
            Add => a.checked_add(b),
            Sub => a.checked_sub(b),
            Mul => a.checked_mul(b),
            Div => a.checked_div(b),
            Rem => a.checked_rem(b),
            Shr => a.checked_shr(b.try_into().ok()?),
            BitAnd => Some(a & b),
            _ => None,
        };
        number.map(|number| Operand::Const(Scalar::U64, number))
    }
}
