//! The one way to write IR, which lowering, the tools and the passes share.

use super::*;

/// Something that adds statements to a block of a kernel.
pub trait Build: Sized {
    /// The kernel, and the block that statements now go to.
    fn parts(&mut self) -> (&mut Kernel, &mut Block);

    fn emit(&mut self, stmt: Stmt) {
        self.parts().1.push(stmt);
    }

    /// Collects what `build` emits into a block of its own.
    fn nested<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> (Block, T) {
        let outer = std::mem::take(self.parts().1);
        let result = build(self);
        (std::mem::replace(self.parts().1, outer), result)
    }

    fn label(&mut self) -> Label {
        let kernel = self.parts().0;
        kernel.labels += 1;
        Label(kernel.labels)
    }

    fn local(&mut self, ty: Ty, name: &'static str, kind: LocalKind) -> Place {
        let kernel = self.parts().0;
        let local = kernel.add_local(ty, name, kind);
        kernel.local(local)
    }

    /// A new temporary that holds the value.
    fn compute(&mut self, ty: impl Into<Ty>, rvalue: Rvalue) -> Operand {
        let (kernel, block) = self.parts();
        let local = kernel.add_local(ty.into(), "", LocalKind::Temporary);
        block.push(Stmt::Assign(kernel.local(local), rvalue));
        Operand::Local(local)
    }

    fn binary(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Operand {
        let ty = if op.is_comparison() { Scalar::Bool } else { self.parts().0.scalar(left) };
        self.compute(ty, Rvalue::Binary(op, left, right))
    }

    fn when(&mut self, condition: Operand, build: impl FnOnce(&mut Self)) {
        let (then, ()) = self.nested(build);
        self.emit(Stmt::If(condition, then, Vec::new()));
    }

    /// A counted loop.
    fn for_each<T>(
        &mut self,
        start: Operand,
        end: Operand,
        build: impl FnOnce(&mut Self, Operand) -> T,
    ) -> T {
        let kernel = self.parts().0;
        let counter = kernel.add_local(kernel.scalar(start).into(), "", LocalKind::Temporary);
        let (body, result) = self.nested(|this| build(this, Operand::Local(counter)));
        self.emit(Stmt::For { counter, start, end, body });
        result
    }
}
