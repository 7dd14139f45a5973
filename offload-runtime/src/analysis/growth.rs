//! How much one iteration can add to an integer scan.

use crate::ir::*;

/// A number up to this is the same in every integer type.
const SMALL: i128 = i8::MAX as i128;

/// The most that a body adds to a sum, if it adds only small constants and truth values.
pub fn most_added(kernel: &Kernel, body: &[Stmt], counter: LocalId) -> Option<i128> {
    Growth { kernel, body, counter }.of_block(body)
}

struct Growth<'a> {
    kernel: &'a Kernel,
    body: &'a [Stmt],
    counter: LocalId,
}

impl Growth<'_> {
    fn of_block(&self, block: &[Stmt]) -> Option<i128> {
        let of = |stmt: &Stmt| match stmt {
            Stmt::Assign(to, rvalue) if to.local() == Some(self.counter) => match rvalue {
                Rvalue::Binary(BinaryOp::Add, _, term) => self.greatest(*term, 0),
                _ => None,
            },
            _ => {
                let mut inner = stmt.blocks().map(|block| self.of_block(block));
                let most = inner.try_fold(0, |most, next| Some(next?.max(most)))?;
                let repeats = matches!(stmt, Stmt::Loop { .. } | Stmt::For { .. });
                (most == 0 || !repeats).then_some(most)
            }
        };
        block.iter().map(of).sum()
    }

    /// The greatest value of a term that is made of small constants and truth values.
    fn greatest(&self, term: Operand, depth: usize) -> Option<i128> {
        let Operand::Local(local) = term else {
            return term.as_int().filter(|value| (0..=SMALL).contains(value));
        };
        let Local { ty, kind, .. } = self.kernel.locals[local.0];
        if ty == Scalar::Bool.into() {
            return Some(1);
        }
        if !matches!(kind, LocalKind::Temporary | LocalKind::Join) || depth > 4 {
            return None;
        }
        let mut values = Vec::new();
        walk(self.body, &mut |stmt| match stmt {
            _ if stmt.local_set() != Some(local) => {}
            Stmt::Assign(_, Rvalue::Use(source) | Rvalue::Cast(source)) => {
                values.push(self.greatest(*source, depth + 1));
            }
            _ => values.push(None),
        });
        values.into_iter().collect::<Option<Vec<_>>>()?.into_iter().max()
    }
}
