//! Small kernels with `team` loops, as lowering would give them.

use super::Scalar::{F32, U32, U64};
use super::samples::*;
use super::*;

pub fn team(
    b: &mut Builder,
    [start, end]: [Operand; 2],
    reductions: Option<TeamReductions>,
    body: impl FnOnce(&mut Builder, Operand),
) {
    let (nest, ()) = b.nested(|b| b.for_each(start, end, body));
    b.emit(Stmt::Team(Team { at: b.kernel.at, axes: 1, nest, reductions, scan: None }.into()));
}

/// The sum of `term(k)`, by a team.
fn team_sum(
    b: &mut Builder,
    range: [Operand; 2],
    term: impl FnOnce(&mut Builder, Operand) -> Operand,
) -> Operand {
    let sum = b.declare("sum", Operand::Const(F32, 0));
    let (state, other) =
        (sum.local().unwrap(), b.kernel.add_local(F32.into(), "other", LocalKind::Variable));
    let (merge, ()) = b.nested(|b| b.set(sum, sum + other));
    team(b, range, Some(TeamReductions { state, other, merge }), |b, k| {
        let term = term(b, k);
        b.set(sum, sum + term);
    });
    sum
}

/// `y[i] += (0..len).map(|k| x[i * outer + k * inner]).sum()`.
pub fn sums(len: usize, outer: usize, inner: usize) -> Kernel {
    kernel(&[("x", slice(F32)), ("y", slice(F32))], 1, |b, i| {
        let sum = team_sum(b, [0, len].map(Operand::index), |b, k| {
            let index = b.eval(i * outer + k * inner);
            load(b, 0, index)
        });
        let before = load(b, 1, i);
        store(b, 1, i, before + sum);
    })
}

/// `y[i] = x[starts[i]..starts[i + 1]].iter().sum()`.
pub fn ragged_sums() -> Kernel {
    kernel(&[("x", slice(F32)), ("y", slice(F32)), ("starts", slice(U32))], 1, |b, i| {
        let range = [i, b.eval(i + 1)].map(|index| {
            let bound = load(b, 2, index);
            b.eval(bound.to(U64))
        });
        let sum = team_sum(b, range, |b, k| {
            let len = b.length(&b.kernel.capture(0).deref());
            check(b, k.below(len), "index {} is out of bounds", &[k]);
            load(b, 0, k)
        });
        store(b, 1, i, sum);
    })
}

/// Reverses each run of `len` cells of `x` through an array, which starts as `[0.0; len]`.
pub fn reversal(len: usize) -> Kernel {
    kernel(&[("x", slice(F32))], 1, |b, i| {
        let [zeros, tile] =
            ["", "tile"].map(|name| b.local(Ty::from(F32).array(len), name, LocalKind::Variable));
        b.for_each(0, len, |b, k| b.store(zeros.index(k), Operand::Const(F32, 0)));
        b.assign(tile.clone(), Rvalue::Load(zeros));
        b.kernel.team_shared.extend(tile.local());
        let range = [0, len].map(Operand::index);
        team(b, range, None, |b, k| {
            let index = b.eval(i * len + k);
            let value = load(b, 0, index);
            b.store(tile.index(k), value);
        });
        team(b, range, None, |b, k| {
            let (index, mirrored) = (b.eval(i * len + k), b.cell(&tile, Term::from(len - 1) - k));
            store(b, 0, index, mirrored);
        });
    })
}

/// Sets a tile of 3 by 5 cells for each outer iteration, in collapsed `team` loops.
pub fn tiles() -> Kernel {
    kernel(&[("x", slice(U64))], 1, |b, i| {
        let (nest, ()) = b.nested(|b| {
            b.for_each(0, 3, |b, row| {
                b.for_each(0, 5, |b, column| {
                    let index = b.eval(i * 15 + row * 5 + column);
                    store(b, 0, index, row);
                });
            });
        });
        b.emit(Stmt::Team(
            Team { at: b.kernel.at, axes: 2, nest, reductions: None, scan: None }.into(),
        ));
    })
}

/// A target that twice sets `y[k] = x[len - 1 - k]`, adds those up in `y[0]`, and swaps `x` and `y`.
pub fn rounds(len: usize) -> Kernel {
    let paths = [0, 1].map(|capture| Path { capture, steps: Vec::new() });
    let mut kernel = kernel(&[("x", slice(F32)), ("y", slice(F32))], 1, |b, _| {
        b.for_each(0, 2, |b, _| {
            let sum = team_sum(b, [0, len].map(Operand::index), |b, k| {
                let mirrored = b.eval(Term::from(len - 1) - k);
                let value = load(b, 0, mirrored);
                store(b, 1, k, value);
                value
            });
            store(b, 1, Operand::index(0), sum);
            b.emit(Stmt::Swap(paths.clone().into()));
        });
    });
    kernel.writable = paths.to_vec();
    kernel.target = Some(Target { swapped: vec![paths.into()], ..Target::default() });
    kernel
}
