//! The locals that an index, a bound or a branch depends on. The interpreter skips the rest, so a
//! seed or a time step that changes at each launch does not cost a new verdict.

use std::collections::HashSet;

use crate::ir::*;

pub fn relevant_locals(kernel: &Kernel) -> Vec<bool> {
    let mut sources = vec![Vec::new(); kernel.locals.len()];
    let (mut pending, partners) = (Vec::new(), partners(kernel));
    let mut visit = |stmt: &Stmt| match stmt {
        Stmt::Assign(Place { root: Root::Local(local), .. }, rvalue)
            if is_followed(kernel, rvalue) || partners[local.0] =>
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

/// Whether one of the relevant locals is a shift by a variable, or is masked by one.
pub fn has_variable_bits(kernel: &Kernel, relevant: &[bool]) -> bool {
    use BinaryOp::*;
    let is_one = |stmt: &Stmt| match stmt {
        Stmt::Assign(
            to,
            Rvalue::Binary(Shl | Shr | BitAnd | BitOr | BitXor, _, Operand::Local(by)),
        ) => {
            to.ty.scalar().is_some_and(Scalar::is_int)
                && relevant[by.0]
                && to.local().is_some_and(|local| relevant[local.0])
        }
        _ => false,
    };
    kernel.body.iter().any(|stmt| stmt.contains(&is_one))
}

/// For each local, whether it is an exclusive or that may find a partner, as in a bitonic sort: an index
/// of a written buffer depends on it, and nothing has cut it down to size as it would a hash.
fn partners(kernel: &Kernel) -> Vec<bool> {
    use {BinaryOp::*, Rvalue::*};
    let (mut touches, mut sets) = (Vec::new(), vec![Vec::new(); kernel.locals.len()]);
    walk(&kernel.body, &mut |stmt| match stmt {
        Stmt::Touch(touch) if touch.place.operands().next().is_some() => touches.push(touch),
        Stmt::Assign(to, rvalue) => to.local().into_iter().for_each(|own| sets[own.0].push(rvalue)),
        _ => {}
    });
    let buffer = |touch: &Touch| {
        let depth = touch.place.path.iter().position(|proj| proj.step() == Step::Element);
        (touch.place.root, depth.map(|depth| touch.place.steps()[..depth].to_vec()))
    };
    let is_proved_write = |touch: &&&Touch| {
        let is_promised = |path| kernel.independent.iter().any(|all| all.contains(&path));
        (super::writes(touch.usage) || touch.usage == crate::ir::Use::InTeam(TeamUse::Write))
            && !Path::of(&touch.place).is_some_and(is_promised)
    };
    let written =
        HashSet::<_>::from_iter(touches.iter().filter(is_proved_write).map(|t| buffer(t)));
    let of_written = touches.iter().filter(|touch| written.contains(&buffer(touch)));
    let mut pending = Vec::from_iter(of_written.flat_map(|touch| touch.place.operands()));
    let mut partners = vec![false; sets.len()];
    while let Some(operand) = pending.pop() {
        let Some(local) = operand.local() else { continue };
        for rvalue in std::mem::take(&mut sets[local.0]) {
            partners[local.0] |= matches!(rvalue, Binary(BitXor, ..));
            match rvalue {
                Load(from) => pending.extend(from.local().map(Operand::Local)),
                Use(_)
                | Cast(_)
                | Binary(Add | Sub | Mul | Shl | BitOr | BitXor | Min | Max, ..) => {
                    pending.extend(rvalue.operands())
                }
                _ => {}
            }
        }
    }
    partners
}

/// An exclusive or mixes a seed, unless it just flips between two buffers. A target's launch is long
/// beside a proof, so there any may find a partner, and a count of bits the number of stages.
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
