//! From a number that a thread has been given to the counters of an iteration.

use crate::ir::Scalar::{U32, U64};
use crate::ir::*;

/// An iteration: its place in serial order, and the counter of each collapsed loop.
#[derive(Clone)]
pub struct Position {
    pub iteration: Operand,
    pub axes: Vec<Operand>,
}

impl Position {
    /// The innermost axis is `Setting::RowLen` long here, and the outermost has no end.
    pub fn of(b: &mut Builder, flat: Operand) -> Position {
        let (ty, innermost) = (b.kernel.scalar(flat), b.kernel.counters.len() - 1);
        let mut axes = vec![flat; innermost + 1];
        for axis in (1..=innermost).rev() {
            let len = b.eval(
                if axis == innermost { Setting::RowLen } else { Setting::Count(axis) }.to(ty),
            );
            let outer = quotient(b, axes[0], len, Setting::Reciprocal(axis));
            (axes[axis], axes[0]) = (b.eval(axes[0] - outer * len), outer);
        }
        Position { iteration: flat, axes }
    }

    /// The iteration with another outermost counter.
    pub fn in_layer(&self, b: &mut Builder, layer: impl Into<Term>) -> Position {
        let axes = [&[b.eval(layer)], &self.axes[1..]].concat();
        Position::at(b, axes)
    }

    /// The iteration with another innermost counter.
    pub fn in_column(&self, b: &mut Builder, column: impl Into<Term>) -> Position {
        let axes = [&self.axes[..self.axes.len() - 1], &[b.eval(column)]].concat();
        Position::at(b, axes)
    }

    fn at(b: &mut Builder, axes: Vec<Operand>) -> Position {
        let ty = b.kernel.scalar(axes[0]);
        let digit = |higher: Term, axis| higher * Setting::Count(axis).to(ty) + axes[axis];
        Position { iteration: b.eval((1..axes.len()).fold(axes[0].into(), digit)), axes }
    }

    pub fn assign_to(&self, b: &mut Builder, counters: &Counters) {
        let values = [&self.iteration].into_iter().chain(&self.axes);
        for (&counter, value) in [&counters.iteration].into_iter().chain(&counters.axes).zip(values)
        {
            b.set(Operand::Local(counter), value.to(U64));
        }
    }

    /// Runs the kernel's single iteration here.
    pub fn run(&self, b: &mut Builder, body: Block) {
        self.assign_to(b, &b.kernel.own_counters());
        b.append(body);
        b.emit(Stmt::Line(b.kernel.at));
    }
}

/// In 32 bits a division is a multiplication by the reciprocal, which the host has worked out.
fn quotient(b: &mut Builder, dividend: Operand, divisor: Operand, reciprocal: Setting) -> Operand {
    if b.kernel.scalar(dividend) != U32 {
        return b.eval(dividend / divisor);
    }
    let factors = vec![b.eval(reciprocal), b.eval(dividend.to(U64))];
    let product = Term::Of(U64, Rvalue::Math(Math::HighProduct, factors));
    b.eval(divisor.equals(1).pick(dividend, product.to(U32)))
}
