//! Turns `#[offload(refill)]` loops inside out, so that a GPU lane can start its next iteration
//! while its neighbours are still in theirs.
//!
//! The body becomes one *step*. A step runs passes of the marked loop until enough lanes have left
//! it, and then yields; the next step skips everything before the loop and goes on with it. Locals
//! keep their values between steps, so each branch on the way down is taken again as it was the
//! first time. The marked loop is left as a `Loop` whose last statement is `Yield`.

use crate::ir::*;

pub fn apply(kernel: &Kernel) -> Option<Kernel> {
    if !kernel.body.iter().any(holds_refill) {
        return None;
    }
    let mut kernel = kernel.clone();
    let resuming = kernel.add_local(Scalar::Bool.into(), "resuming", LocalKind::Persistent);
    kernel.resuming = Some(resuming);
    let mut labels = 0;
    walk(&kernel.body, &mut |stmt| {
        if let Stmt::Scope(label, _) = stmt {
            labels = labels.max(label.0);
        }
    });
    let body = std::mem::take(&mut kernel.body);
    kernel.body = Pass { kernel: &mut kernel, resuming, labels }.block(body);
    Some(kernel)
}

fn holds_refill(stmt: &Stmt) -> bool {
    stmt.contains(&|stmt| matches!(stmt, Stmt::Loop { refill: true, .. }))
}

struct Pass<'a> {
    kernel: &'a mut Kernel,
    resuming: LocalId,
    labels: usize,
}

impl Pass<'_> {
    fn unless_resuming(&self, block: Block) -> Stmt {
        Stmt::If(Operand::Local(self.resuming), Vec::new(), block)
    }

    /// Of several marked loops in a block the first yields; the others run as ordinary loops.
    fn block(&mut self, mut block: Block) -> Block {
        let Some(position) = block.iter().position(holds_refill) else { return block };
        let mut after = block.split_off(position);
        let holder = after.remove(0);
        [vec![self.unless_resuming(block)], self.holder(holder), after].concat()
    }

    fn holder(&mut self, stmt: Stmt) -> Block {
        match stmt {
            Stmt::Loop { body, refill: true } => {
                let resumed = Rvalue::Use(Operand::Const(Scalar::Bool, 0));
                let resumed = Stmt::Assign(self.kernel.local(self.resuming), resumed);
                let body = [body, vec![Stmt::Yield]].concat();
                vec![resumed, Stmt::Loop { body, refill: false }]
            }
            Stmt::For { counter, start, end, body } => {
                let ty = self.kernel.scalar(start);
                let more = self.kernel.add_local(Scalar::Bool.into(), "", LocalKind::Variable);
                let (place, position) = (self.kernel.local(counter), Operand::Local(counter));
                self.labels += 1;
                let done = Label(self.labels);
                let test = vec![
                    Stmt::Assign(
                        self.kernel.local(more),
                        Rvalue::Binary(BinaryOp::Lt, position, end),
                    ),
                    Stmt::If(Operand::Local(more), Vec::new(), vec![Stmt::Break(done)]),
                ];
                let advance = Rvalue::Binary(BinaryOp::Add, position, Operand::Const(ty, 1));
                let body = [test, body, vec![Stmt::Assign(place.clone(), advance)]].concat();
                let passes = Stmt::Scope(done, vec![Stmt::Loop { body, refill: false }]);
                self.block(vec![Stmt::Assign(place, Rvalue::Use(start)), passes])
            }
            mut stmt => {
                stmt.blocks_mut().for_each(|inner| *inner = self.block(std::mem::take(inner)));
                vec![stmt]
            }
        }
    }
}
