//! The locals that an index, a bound or a branch depends on. The interpreter skips the rest, so a
//! seed or a time step that changes at each launch does not cost a new verdict.

use crate::ir::*;

pub fn relevant_locals(kernel: &Kernel) -> Vec<bool> {
    let mut sources = vec![Vec::new(); kernel.locals.len()];
    let mut pending = Vec::new();
    let mut visit = |stmt: &Stmt| match stmt {
        Stmt::Assign(Place { root: Root::Local(local), .. }, rvalue)
            if is_followed(kernel, rvalue) =>
        {
            sources[local.0].extend(rvalue.operands());
            if let Some(Place { root: Root::Local(from), .. }) = rvalue.place() {
                sources[local.0].push(Operand::Local(*from));
            }
        }
        Stmt::If(condition, ..) | Stmt::Check { holds: condition, .. } => pending.push(*condition),
        Stmt::For { start, end, .. } => pending.extend([start, end]),
        Stmt::Touch(touch) => pending.extend(touch.place.operands()),
        _ => {}
    };
    walk(&kernel.body, &mut visit);
    kernel.scan.iter().for_each(|scan| walk(&scan.terms, &mut visit));
    let mut relevant = vec![false; kernel.locals.len()];
    while let Some(operand) = pending.pop() {
        if let Operand::Local(local) = operand
            && !kernel.locals[local.0].ty.scalar().is_some_and(Scalar::is_float)
            && !std::mem::replace(&mut relevant[local.0], true)
        {
            pending.append(&mut sources[local.0]);
        }
    }
    relevant
}

/// An exclusive or mixes a seed, unless it just flips between two buffers. A target's launch is long
/// beside a proof, so there it may also find a partner, and a count of bits the number of stages.
fn is_followed(kernel: &Kernel, rvalue: &Rvalue) -> bool {
    use Rvalue::*;
    match rvalue {
        Binary(BinaryOp::BitXor, _, mask) => {
            matches!(mask, Operand::Const(_, 1)) || kernel.target.is_some()
        }
        Math(function, _) => function.counts_bits() && kernel.target.is_some(),
        _ => !matches!(rvalue, Call(..) | Thread(_) | Atomic(..) | Transmute(_)),
    }
}
