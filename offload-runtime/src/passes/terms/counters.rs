//! Counters: the integer sums that index a write. Each iteration owns the cells that its counter goes
//! past, as long as that only grows. The terms check that, before the body writes anything.

use std::collections::HashSet;

use super::{check, scan_of};
use crate::analysis::writes;
use crate::ir::Scalar::U64;
use crate::ir::*;

pub fn mark(kernel: &mut Kernel) {
    for position in 0..scan_of(kernel).variables.len() {
        let Scanned { local, op, .. } = scan_of(kernel).variables[position];
        let is_integer = kernel.locals[local.0].ty.scalar().is_some_and(Scalar::is_int);
        let is_counter = op == Some(BinaryOp::Add) && is_integer && indexes_a_write(kernel, local);
        scan_of(kernel).variables[position].is_counter = is_counter;
    }
}

/// A promise of `independent` needs no counter.
fn indexes_a_write(kernel: &Kernel, variable: LocalId) -> bool {
    let mut derived = HashSet::from([variable]);
    loop {
        let known = derived.len();
        walk(&kernel.body, &mut |stmt| {
            if stmt.locals_read().any(|local| derived.contains(&local)) {
                derived.extend(stmt.local_set());
            }
        });
        if derived.len() == known {
            break;
        }
    }
    kernel.touches().into_iter().filter(|touch| writes(touch.usage)).any(|touch| {
        let is_promised =
            |path: Path| kernel.independent.iter().any(|promised| promised.contains(&path));
        let mut indices = touch.place.operands().filter_map(Operand::local);
        !Path::of(&touch.place).is_some_and(is_promised)
            && indices.any(|index| derived.contains(&index))
    })
}

pub fn add_checks(kernel: &mut Kernel) {
    let mut scan = kernel.scan.take().expect("the loop has a scan");
    let counters =
        scan.variables.iter().copied().enumerate().filter(|(_, variable)| variable.is_counter);
    let counters = Vec::from_iter(counters);
    kernel.rebuild(|b, body| {
        scan.terms = b.rewritten(std::mem::take(&mut scan.terms), &mut |b, stmt| {
            if let Stmt::Assign(to, Rvalue::Binary(op, before, term)) = &stmt
                && let Some((_, counter)) =
                    counters.iter().find(|(_, own)| to.local() == Some(own.local))
            {
                let growth = match (op, b.kernel.scalar(*term).is_signed()) {
                    (BinaryOp::Add, _) => term.to(U64),
                    (_, true) => Term::from(0) - term.to(U64),
                    (_, false) => term.equals(0).pick(Operand::index(0), u64::MAX),
                };
                check_room(b, counter, (*before).into(), growth);
            }
            b.emit(stmt);
        });
        let [state, other] =
            [scan.steps.state, scan.steps.other].map(|local| b.kernel.local(local));
        for (part, counter) in &counters {
            let [own, later] = [&state, &other].map(|place| Term::from(place.field(*part)));
            scan.guard.extend(b.nested(|b| check_room(b, counter, own.clone(), later)).0);
            scan.steps.finish.extend(b.nested(|b| check_room(b, counter, 0.into(), own)).0);
        }
        b.append(body);
    });
    kernel.scan = Some(scan);
}

/// `before` is within the limit. As a `u64`, a negative `growth` is beyond it.
fn check_room(b: &mut Builder, counter: &Scanned, before: Term, growth: Term) {
    let limit = Operand::int(U64, Scan::limit(b.kernel.scalar(Operand::Local(counter.local))));
    let message = Scan::overflow(&b.kernel.captures[counter.capture].name);
    check(b, growth.to(U64).at_most(limit - before.to(U64)), message);
}
