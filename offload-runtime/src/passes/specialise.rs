//! Puts the launch's value in place of each load that `specialize` covers.

use super::Context;
use crate::ir::*;

pub fn run(kernel: &mut Kernel, context: Context) {
    kernel.walk_mut(|stmt| {
        if let Stmt::Assign(_, rvalue) = stmt
            && let Rvalue::Load(place) = rvalue
            && let Some((_, bits)) = context.constants.iter().find(|(known, _)| known == place)
        {
            let ty = place.ty.scalar().expect("constants are scalars");
            *rvalue = Rvalue::Use(Operand::Const(ty, *bits));
        }
    });
}
