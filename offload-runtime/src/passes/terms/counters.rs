//! Counters: the integer sums that index a write. Each iteration owns the cells that its counter goes
//! past, as long as that only grows. The terms check that, before the body writes anything.

use std::collections::HashSet;

use super::{check, scan_of};
use crate::analysis::writes;
use crate::ir::Scalar::U64;
use crate::ir::*;

pub fn mark(kernel: &mut Kernel) {
    // A promise of `independent` needs no counter.
    let is_promised = |path: Path| kernel.independent.iter().any(|all| all.contains(&path));
    let written = kernel.touches().into_iter().filter(|touch| writes(touch.usage));
    let written = written.map(|touch| &touch.place);
    let written = Vec::from_iter(written.filter(|place| !Path::of(place).is_some_and(is_promised)));
    let variables = kernel.scan.iter().flat_map(|scan| &scan.variables);
    let marks =
        Vec::from_iter(variables.map(|own| is_counter(kernel, own, &kernel.body, &written)));
    for (variable, is_counter) in scan_of(kernel).variables.iter_mut().zip(marks) {
        variable.is_counter = is_counter;
    }
}

/// Whether it is an integer sum on which an index of one of the `written` places depends.
pub fn is_counter(kernel: &Kernel, variable: &Scanned, body: &[Stmt], written: &[&Place]) -> bool {
    let is_integer = kernel.locals[variable.local.0].ty.scalar().is_some_and(Scalar::is_int);
    if variable.op != Some(BinaryOp::Add) || !is_integer {
        return false;
    }
    let mut derived = HashSet::from([variable.local]);
    loop {
        let known = derived.len();
        walk(body, &mut |stmt| {
            if stmt.locals_read().any(|local| derived.contains(&local)) {
                derived.extend(stmt.local_set());
            }
        });
        if derived.len() == known {
            break;
        }
    }
    let mut indices = written.iter().flat_map(|place| place.operands()).filter_map(Operand::local);
    indices.any(|index| derived.contains(&index))
}

pub fn add_checks(b: &mut Builder, scan: &mut Scan) {
    scan.terms = with_checks(b, &scan.variables, std::mem::take(&mut scan.terms));
    let Reductions { state, other, .. } = scan.steps;
    scan.guard = b.nested(|b| guard(b, &scan.variables, [state, other])).0;
    for (part, counter) in scan.variables.iter().enumerate().filter(|(_, own)| own.is_counter) {
        let initial = b.kernel.local(state).field(part).into();
        scan.steps.finish.extend(b.nested(|b| check_room(b, counter, 0.into(), initial)).0);
    }
}

/// The block with a check before each update of a counter.
pub fn with_checks(b: &mut Builder, variables: &[Scanned], block: Block) -> Block {
    b.rewritten(block, &mut |b, stmt| {
        if let Stmt::Assign(to, Rvalue::Binary(op, before, term)) = &stmt
            && let Some(counter) =
                variables.iter().find(|own| own.is_counter && to.local() == Some(own.local))
        {
            let growth = match (op, b.kernel.scalar(*term).is_signed()) {
                (BinaryOp::Add, _) => term.to(U64),
                (_, true) => Term::from(0) - term.to(U64),
                (_, false) => term.equals(0).pick(Operand::index(0), u64::MAX),
            };
            check_room(b, counter, (*before).into(), growth);
        }
        b.emit(stmt);
    })
}

/// Checks that the second state can be merged into the first. Each has passed a check of its own, so
/// their sum cannot wrap.
pub fn guard(b: &mut Builder, variables: &[Scanned], states: [LocalId; 2]) {
    for (part, counter) in variables.iter().enumerate().filter(|(_, own)| own.is_counter) {
        let [own, later] = states.map(|state| Term::from(b.kernel.local(state).field(part)));
        check_room(b, counter, 0.into(), own.to(U64) + later.to(U64));
    }
}

/// `before` is within the limit. As a `u64`, a negative `growth` is beyond it.
pub fn check_room(b: &mut Builder, counter: &Scanned, before: Term, growth: Term) {
    let limit = Operand::int(U64, Scan::limit(b.kernel.scalar(Operand::Local(counter.local))));
    check(b, growth.to(U64).at_most(limit - before.to(U64)), Scan::overflow(counter.name));
}
