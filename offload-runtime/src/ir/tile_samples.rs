//! Small kernels whose iterations can share loads, for the tests of schedules and passes.

use super::Scalar::{F32, U8};
use super::samples::{kernel, load, slice, store};
use super::*;

/// No test has longer rows.
const PITCH: usize = 8192;

/// `out[i][j] = value(i, j)`, which may load from `a` and `b`.
fn nest(value: impl FnOnce(&mut Builder, Operand, Operand) -> Operand) -> Kernel {
    kernel(&[("a", slice(F32)), ("b", slice(F32)), ("out", slice(F32))], 2, |b, j| {
        let i = Operand::Local(b.kernel.counters[0]);
        let (value, at) = (value(b, i, j), b.eval(i * PITCH + j));
        store(b, 2, at, value);
    })
}

fn at(b: &mut Builder, capture: usize, row: impl Into<Term>, column: Operand) -> Operand {
    let index = b.eval(row.into() * PITCH + column);
    load(b, capture, index)
}

fn sum_over(
    b: &mut Builder,
    passes: usize,
    term: impl FnOnce(&mut Builder, Operand) -> Term,
) -> Operand {
    let sum = b.declare("sum", Operand::Const(F32, 0));
    b.for_each(0, passes, |b, k| {
        let term = term(b, k);
        b.set(sum, sum + term);
    });
    sum
}

pub fn product(inner: usize) -> Kernel {
    nest(|b, i, j| sum_over(b, inner, |b, k| at(b, 0, i, k) * at(b, 1, k, j)))
}

pub fn transpose() -> Kernel {
    nest(|b, i, j| at(b, 0, j, i))
}

/// The sum of so many cells down a column.
pub fn filter(height: usize) -> Kernel {
    nest(|b, i, j| sum_over(b, height, |b, k| at(b, 0, i + k, j).into()))
}

/// The same, centred, with each cell above the picture left out.
pub fn guarded_filter(height: usize) -> Kernel {
    nest(|b, i, j| {
        sum_over(b, height, |b, k| {
            let term = b.declare("term", Operand::Const(F32, 0));
            b.when((i + k).above(height / 2), |b| {
                let cell = at(b, 0, i + k - height / 2, j);
                b.set(term, cell);
            });
            term.into()
        })
    })
}

/// `out[i][j + 1] = bytes[i][j]`, with rows of this length.
pub fn shifted_picture(pitch: usize) -> Kernel {
    kernel(&[("bytes", slice(U8)), ("out", slice(U8))], 2, |b, j| {
        let from = b.eval(Operand::Local(b.kernel.counters[0]) * pitch + j);
        let (byte, to) = (load(b, 0, from), b.eval(from + 1));
        store(b, 1, to, byte);
    })
}

/// `out[i] = bytes[i] as f32`.
pub fn conversion() -> Kernel {
    kernel(&[("bytes", slice(U8)), ("out", slice(F32))], 1, |b, i| {
        let byte = load(b, 0, i);
        store(b, 1, i, byte.to(F32));
    })
}
