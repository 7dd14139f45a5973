//! Small kernels with scans, as lowering would give them.

use super::Scalar::{Bool, U32};
use super::samples::*;
use super::*;

/// `y[i] = total; total += x[i]`. Returns the temporary that `total` is read into.
fn step(b: &mut Builder, total: LocalId, index: Operand) -> LocalId {
    let seen = b.eval(b.kernel.local(total));
    store(b, 1, index, seen);
    let (term, before) = (load(b, 0, index), b.eval(b.kernel.local(total)));
    b.assign(b.kernel.local(total), Rvalue::Binary(BinaryOp::Add, before, term));
    seen.local().unwrap()
}

/// An exclusive sum of `x` into `y`.
pub fn running_total() -> Kernel {
    kernel(&[("x", slice(U32)), ("y", slice(U32)), ("total", U32.into())], 1, |b, i| {
        let steps = |b: &mut Builder, name, is_scan: bool| {
            let [state, other] = [name, "other"].map(|name| {
                b.kernel.add_local(Ty::tuple([U32.into()]), name, LocalKind::Persistent)
            });
            let [own, later] = [state, other].map(|local| b.kernel.local(local).field(0));
            let values = [0.into(), Term::from(own.clone()) + later, b.kernel.capture(2).into()];
            let [start, merge, finish] = values.map(|value: Term| match is_scan {
                true => b.nested(|b| b.store(own.clone(), value)).0,
                false => Vec::new(),
            });
            Reductions { state, other, captures: vec![2], start, merge, finish }
        };
        let local = b.kernel.add_local(U32.into(), "running", LocalKind::Persistent);
        b.kernel.reductions = Some(steps(b, "reduced", false));
        b.kernel.scan = Some(Scan {
            variables: vec![Scanned {
                name: "total",
                local,
                op: Some(BinaryOp::Add),
                is_counter: false,
            }],
            steps: steps(b, "scanned", true),
            guard: Vec::new(),
            terms: Vec::new(),
            reads: vec![(step(b, local, i), 0)],
            is_omitted: b.kernel.add_local(Bool.into(), "omitted", LocalKind::Variable),
            counts_natively: false,
            late_checks: Vec::new(),
        });
    })
}

/// The same along each row of `len` cells, by a team.
pub fn row_totals(len: usize) -> Kernel {
    kernel(&[("x", slice(U32)), ("y", slice(U32))], 1, |b, i| {
        let escaped = |b: &mut Builder, ty: Ty, name| {
            let local = b.local(ty, name, LocalKind::Escaped);
            b.assign(local.clone(), Rvalue::Zeroed);
            local.local().unwrap()
        };
        let (local, aside) = (escaped(b, U32.into(), "running"), escaped(b, Bool.into(), "aside"));
        let [neutral, term, state, other] = ["neutral", "term", "scanned", "other"]
            .map(|name| escaped(b, Ty::tuple([U32.into()]), name));
        let (nest, seen) = b.nested(|b| {
            b.for_each(0, len, |b, k| {
                let [own, later] = [state, other].map(|local| b.kernel.local(local).field(0));
                b.when(aside, |b| b.store(own.clone(), Term::from(own) + later));
                let index = b.eval(i * len + k);
                step(b, local, index)
            })
        });
        let scan = TeamScan {
            variables: vec![Scanned {
                name: "total",
                local,
                op: Some(BinaryOp::Add),
                is_counter: false,
            }],
            keys: vec!["total"],
            reads: vec![(seen, 0)],
            late_checks: Vec::new(),
            is_followed: false,
            aside,
            neutral,
            term,
            state,
            other,
        };
        let team = Team { at: b.kernel.at, axes: 1, nest, reductions: None, scan: Some(scan) };
        b.emit(Stmt::Team(team.into()));
    })
}
