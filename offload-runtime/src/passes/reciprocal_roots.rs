//! Under `fast_math`, turns `a / b.sqrt()` into a product with the reciprocal root.

use std::collections::HashMap;

use super::Context;
use crate::ir::*;

pub fn run(kernel: &mut Kernel, context: Context) {
    if !context.schedule.fast_math {
        return;
    }
    let mut squares = HashMap::new();
    kernel.rewrite(|b, stmt| {
        match &stmt {
            Stmt::Assign(to, Rvalue::Math(Math::Sqrt, of)) => {
                let is_fixed =
                    |local: LocalId| b.kernel.locals[local.0].kind == LocalKind::Temporary;
                let root =
                    to.local().filter(|&root| is_fixed(root) && of[0].local().is_none_or(is_fixed));
                squares.extend(root.map(|root| (root, of[0])));
            }
            Stmt::Assign(to, Rvalue::Binary(BinaryOp::Div, dividend, Operand::Local(root))) => {
                if let Some(&square) = squares.get(root) {
                    let reciprocal =
                        b.compute(to.ty, Rvalue::Math(Math::ReciprocalRoot, vec![square]));
                    return b
                        .assign(to.clone(), Rvalue::Binary(BinaryOp::Mul, *dividend, reciprocal));
                }
            }
            _ => {}
        }
        b.emit(stmt);
    });
}
