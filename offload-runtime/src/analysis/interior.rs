//! An iteration as it runs away from the edges of its nest.
//!
//! A filter tests each neighbour with `if y + v < height`, or skips the border as a whole. Such a test
//! is *positional*: it compares sums and products of counters and captured numbers. It nearly always
//! goes the same way, and it can be made before the iteration starts.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use super::Usage;
use crate::ir::*;

pub struct Interior {
    /// Clears a flag unless each positional test goes the usual way. It does nothing else, and cannot fail.
    pub tests: Block,
    /// What the iteration does if every test goes the usual way, which is the one with more loads.
    pub body: Block,
    pub has_tests: bool,
}

impl Interior {
    pub fn of(kernel: &Kernel, usage: &Usage, body: &[Stmt], flag: Option<LocalId>) -> Interior {
        let mut weights = Weights::default();
        weights.block(body, 0);
        let positional = kernel.counters.iter().copied().collect();
        let mut walker = Walker {
            kernel,
            usage,
            flag,
            usual: weights.usual,
            positional,
            others: HashSet::new(),
            has_tests: false,
        };
        let (tests, body) = walker.block(body);
        Interior { tests, body, has_tests: walker.has_tests }
    }
}

#[derive(Default)]
struct Weights {
    /// The most loads that can follow the end of each scope.
    after_scopes: HashMap<Label, usize>,
    /// For each `If` with more loads one way, the condition's value that leads there.
    usual: HashMap<*const Stmt, bool>,
}

impl Weights {
    /// The most loads of cells from the start of a block on, if `after` can follow it.
    fn block(&mut self, block: &[Stmt], after: usize) -> usize {
        block.iter().rfold(after, |after, stmt| match stmt {
            Stmt::Assign(_, Rvalue::Load(from)) if from.local().is_none() => {
                after + usize::from(from.operands().next().is_some())
            }
            Stmt::If(_, then, otherwise) => {
                let (then, otherwise) = (self.block(then, after), self.block(otherwise, after));
                let order = then.cmp(&otherwise);
                self.usual.extend(
                    order.is_ne().then_some((&raw const *stmt, order == Ordering::Greater)),
                );
                then.max(otherwise)
            }
            Stmt::Scope(label, body) => {
                self.after_scopes.insert(*label, after);
                self.block(body, after)
            }
            Stmt::For { body, .. } => self.block(body, after).max(after),
            Stmt::Break(label) => self.after_scopes.get(label).copied().unwrap_or(0),
            _ => after,
        })
    }
}

struct Walker<'a> {
    kernel: &'a Kernel,
    usage: &'a Usage,
    flag: Option<LocalId>,
    usual: HashMap<*const Stmt, bool>,
    /// The locals whose present values the tests have computed too, and those that have had others.
    positional: HashSet<LocalId>,
    others: HashSet<LocalId>,
    has_tests: bool,
}

impl Walker<'_> {
    /// The tests, and the usual way.
    fn block(&mut self, block: &[Stmt]) -> (Block, Block) {
        let (mut tests, mut body) = (Vec::new(), Vec::new());
        for stmt in block {
            self.stmt(stmt, &mut tests, &mut body);
            if matches!(body.last(), Some(Stmt::Break(_))) {
                break;
            }
        }
        (tests, body)
    }

    fn stmt(&mut self, stmt: &Stmt, tests: &mut Block, body: &mut Block) {
        match (stmt, self.usual.get(&(&raw const *stmt)).copied()) {
            (Stmt::Assign(to, rvalue), _) if self.is_positional(to, rvalue) => {
                self.positional.extend(to.local());
                tests.push(stmt.clone());
                body.push(stmt.clone());
            }
            (Stmt::If(condition, then, otherwise), Some(usual)) if self.knows(*condition) => {
                tests.extend(self.flag.map(|flag| {
                    let (kept, cleared) = (Operand::Local(flag), Operand::Const(Scalar::Bool, 0));
                    let (if_true, if_false) = if usual { (kept, cleared) } else { (cleared, kept) };
                    Stmt::Assign(
                        self.kernel.local(flag),
                        Rvalue::Select(*condition, if_true, if_false),
                    )
                }));
                self.has_tests = true;
                let (own_tests, own_body) = self.block(if usual { then } else { otherwise });
                tests.extend(own_tests);
                body.extend(own_body);
            }
            (Stmt::Scope(label, inner), _) => {
                let (own_tests, mut own_body) = self.block(inner);
                tests.extend(own_tests);
                let is_exit = |stmt: &Stmt| matches!(stmt, Stmt::Break(to) if to == label);
                own_body.pop_if(|last| is_exit(last));
                if own_body.iter().any(|stmt| stmt.contains(&is_exit)) {
                    self.forget(stmt, false);
                    own_body = vec![Stmt::Scope(*label, own_body)];
                }
                body.extend(own_body);
            }
            (&Stmt::For { counter, start, end, pace, body: ref pass }, _)
                if self.knows(start) && self.knows(end) =>
            {
                self.forget(stmt, false);
                self.positional.insert(counter);
                let (own_tests, own_body) = self.block(pass);
                self.forget(stmt, false);
                self.positional.remove(&counter);
                tests.push(Stmt::For { counter, start, end, pace, body: own_tests });
                body.push(Stmt::For { counter, start, end, pace, body: own_body });
            }
            _ => {
                self.forget(stmt, true);
                body.push(stmt.clone());
            }
        }
    }

    fn knows(&self, operand: Operand) -> bool {
        operand.local().is_none_or(|local| self.positional.contains(&local))
    }

    /// A temporary has the same value by whichever way the code has come to use it.
    fn forget(&mut self, stmt: &Stmt, temporaries_too: bool) {
        walk(std::slice::from_ref(stmt), &mut |stmt| {
            let Some(local) = stmt.local_set() else { return };
            if temporaries_too || self.kernel.locals[local.0].kind != LocalKind::Temporary {
                self.positional.remove(&local);
                self.others.insert(local);
            }
        });
    }

    fn is_positional(&self, to: &Place, rvalue: &Rvalue) -> bool {
        use BinaryOp::{Add, BitAnd, BitOr, Mul, Sub};
        let Some(local) = to.local().filter(|_| to.operands().all(|index| index.local().is_none()))
        else {
            return false;
        };
        let Local { kind, .. } = self.kernel.locals[local.0];
        let is_own = matches!(kind, LocalKind::Temporary | LocalKind::Join | LocalKind::Variable);
        let is_whole = to.path.is_empty() || !self.others.contains(&local);
        let is_total = match rvalue {
            Rvalue::Use(_) | Rvalue::Cast(_) | Rvalue::Unary(..) => true,
            Rvalue::Binary(BitAnd | BitOr, ..) => to.ty.scalar() == Some(Scalar::Bool),
            Rvalue::Binary(op, ..) => matches!(op, Add | Sub | Mul) || op.is_comparison(),
            Rvalue::Load(from) | Rvalue::Len(from)
                if from.operands().all(|index| index.local().is_none()) =>
            {
                match (from.local(), Path::of(from)) {
                    (Some(local), _) => self.positional.contains(&local),
                    (_, Some(path)) => {
                        self.is_always_there(&path, matches!(rvalue, Rvalue::Len(_)))
                    }
                    _ => false,
                }
            }
            _ => false,
        };
        is_own
            && is_whole
            && is_total
            && !to.ty.has_pointers
            && rvalue.operands().into_iter().all(|operand| self.knows(operand))
    }

    /// Whether any iteration may read a part of a capture, and finds the same there.
    fn is_always_there(&self, path: &Path, is_length: bool) -> bool {
        let mut ty = self.kernel.root_ty(Root::Capture(path.capture));
        let is_sure = path.steps.iter().all(|step| {
            let whole = ty;
            ty = step.apply(whole);
            !whole.is_slice() && !whole.record().is_some_and(Record::is_enum)
        });
        is_sure && (is_length || self.usage.is_constant(path))
    }
}
