//! Branches, loops and the joins after them.

use super::pattern::borrows_mutably;
use super::tree::{Expr, Pat, Probe, ProbeId, Statement};
use super::value::{Value, common_ty};
use super::{Binding, Flow, Lowerer, Stop, reached};
use crate::ir::*;

/// A path into a join. Its code is filled in once every path's type is known.
pub struct Exit {
    patch: Label,
    value: Value,
}

#[derive(Clone)]
pub struct Breakable {
    pub name: Option<&'static str>,
    pub exit: Label,
    /// Where `continue` goes; a labelled block has none.
    pub next: Option<Label>,
}

impl Lowerer {
    /// Runs `build`, which may leave early by `exit` to the label, and merges what arrives.
    pub(super) fn join(
        &mut self,
        expected: Option<Ty>,
        build: impl FnOnce(&mut Self, Label) -> Flow,
    ) -> Flow {
        let label = self.label();
        let (mut body, end) = self.nested(|this| {
            let value = this.scoped(|this| build(this, label))?;
            this.read(value)
        });
        let end = reached(end)?;
        let mut exits = self.exits.remove(&label).unwrap_or_default();
        if exits.is_empty() {
            self.block.append(&mut body);
        } else {
            if let Some(value) = &end {
                let patch = self.label();
                body.push(Stmt::Scope(patch, Vec::new()));
                exits.push(Exit { patch, value: value.clone() });
            }
            self.emit(Stmt::Scope(label, body));
        }
        let only = match exits.as_slice() {
            [] => end.ok_or(Stop::Diverged)?,
            [exit] => exit.value.clone(),
            _ => return self.merge(expected, exits),
        };
        match expected {
            Some(ty) => self.coerce(only, ty),
            None => Ok(only),
        }
    }

    fn merge(&mut self, expected: Option<Ty>, exits: Vec<Exit>) -> Flow {
        let types = exits.iter().map(|exit| exit.value.ty());
        let ty = expected.or(types.reduce(common_ty)).expect("at least two exits");
        if ty == Ty::unit() {
            return Ok(Value::UNIT);
        }
        let result = self.local(ty, "", LocalKind::Join);
        for Exit { patch, value } in exits {
            let (code, done) = self.nested(|this| this.initialise(result.clone(), value));
            reached(done)?;
            self.patches.insert(patch, code);
        }
        self.read(result.into())
    }

    pub(super) fn exit<T>(&mut self, label: Label, value: Value) -> Flow<T> {
        let value = self.read(value)?;
        let patch = self.label();
        self.exits.entry(label).or_default().push(Exit { patch, value });
        self.emit(Stmt::Scope(patch, Vec::new()));
        self.emit(Stmt::Break(label));
        Err(Stop::Diverged)
    }

    /// Runs `build`, which leaves by the label if it does not apply. Code after it is reached
    /// then, or when `build` runs to its end.
    pub(super) fn attempt(&mut self, build: impl FnOnce(&mut Self, Label) -> Flow) -> Flow<()> {
        self.join(None, |this, fail| build(this, fail).map(|_| Value::UNIT)).map(drop)
    }

    /// Leaves by the label unless the condition holds.
    pub(super) fn require(&mut self, holds: Operand, fail: Label) -> Flow<()> {
        match holds {
            Operand::Const(_, 0) => self.exit(fail, Value::UNIT),
            Operand::Const(..) => Ok(()),
            Operand::Local(_) => {
                let (leave, _) = self.nested(|this| this.exit::<()>(fail, Value::UNIT));
                self.emit(Stmt::If(holds, Vec::new(), leave));
                Ok(())
            }
        }
    }

    /// Ends a path that rustc has shown cannot be taken.
    pub(super) fn unreachable<T>(&mut self) -> Flow<T> {
        self.check(Operand::Const(Scalar::Bool, 0), "internal error: no pattern matched", &[]);
        Err(Stop::Diverged)
    }

    /// Goes on if the condition holds, with its `let` bindings in scope.
    pub(super) fn condition(&mut self, condition: &'static Expr, fail: Label) -> Flow<()> {
        match condition.bare() {
            Expr::And(left, right) => {
                self.condition(left, fail)?;
                self.condition(right, fail)
            }
            Expr::Or(left, right) => self.attempt(|this, holds| {
                this.attempt(|this, otherwise| {
                    this.condition(left, otherwise)?;
                    this.exit(holds, Value::UNIT)
                })?;
                this.condition(right, fail).map(|()| Value::UNIT)
            }),
            Expr::Let(pattern, subject) => {
                let subject = self.subject(subject, [pattern])?;
                self.matches(pattern, subject, Some(fail))
            }
            _ => {
                let holds = self.scalar(condition)?;
                self.require(holds, fail)
            }
        }
    }

    pub(super) fn branch(
        &mut self,
        condition: &'static Expr,
        expected: Option<Ty>,
        then: impl FnOnce(&mut Self) -> Flow,
        otherwise: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        self.join(expected, |this, done| {
            this.attempt(|this, fail| {
                this.condition(condition, fail)?;
                let value = then(this)?;
                this.exit(done, value)
            })?;
            otherwise(this)
        })
    }

    /// An `if` and each `else if` after it, side by side rather than one within another.
    pub(super) fn if_chain(&mut self, first: &'static Expr, expected: Option<Ty>) -> Flow {
        self.join(expected, |this, done| {
            let mut rest = Some(first);
            while let Some(Expr::If(condition, then, otherwise)) = rest {
                this.attempt(|this, fail| {
                    this.condition(condition, fail)?;
                    let value = this.expr(then, expected)?;
                    this.exit(done, value)
                })?;
                rest = otherwise.as_deref();
            }
            rest.map_or(Ok(Value::UNIT), |last| this.expr(last, expected))
        })
    }

    pub(super) fn match_arms(
        &mut self,
        subject: &'static Expr,
        arms: &'static [(Pat, Option<Expr>, Expr)],
        expected: Option<Ty>,
    ) -> Flow {
        let subject = self.subject(subject, arms.iter().map(|arm| &arm.0))?;
        self.join(expected, |this, done| {
            for (number, (pattern, guard, body)) in arms.iter().enumerate() {
                this.attempt(|this, fail| {
                    // rustc has checked that the last arm takes whatever is left.
                    let last = number + 1 == arms.len() && guard.is_none();
                    this.arm(pattern, guard.as_ref(), subject.clone(), (!last).then_some(fail))?;
                    let value = this.expr(body, expected)?;
                    this.exit(done, value)
                })?;
            }
            this.unreachable()
        })
    }

    pub(super) fn block(
        &mut self,
        name: Option<&'static str>,
        statements: &'static [Statement],
        tail: Option<&'static Expr>,
        expected: Option<Ty>,
    ) -> Flow {
        let contents = |this: &mut Self| {
            statements.iter().try_for_each(|statement| this.statement(statement))?;
            tail.map_or(Ok(Value::UNIT), |tail| this.expr(tail, expected))
        };
        match name {
            None => self.scoped(contents),
            Some(_) => self.join(expected, |this, exit| {
                this.breakable(Breakable { name, exit, next: None }, contents)
            }),
        }
    }

    fn statement(&mut self, statement: &'static Statement) -> Flow<()> {
        match statement {
            Statement::Expr(expr) => self.expr(expr, None).map(drop),
            Statement::Configured(holds, statement) => match self.scalar(holds)? {
                Operand::Const(_, 0) => Ok(()),
                _ => self.statement(statement),
            },
            Statement::Let(pattern, ty, None, _) => {
                let ty = self.probed_ty(*ty)?.filter(|_| matches!(pattern, Pat::Bind(..)));
                for name in super::pattern::bound_names(pattern) {
                    self.frame.names.push((name, Binding::Deferred(self.deferred.len())));
                    self.deferred
                        .push(ty.map(|ty| self.kernel.add_local(ty, name, LocalKind::Variable)));
                }
                Ok(())
            }
            Statement::Let(pattern, ty, Some(init), otherwise) => {
                let subject = match self.probed_ty(*ty)? {
                    Some(ty) if !borrows_mutably(pattern) => self.expr_as(init, ty)?,
                    _ => self.subject(init, [pattern])?,
                };
                let Some(otherwise) = otherwise else {
                    return self.matches(pattern, subject, None);
                };
                let mut bound = Vec::new();
                self.attempt(|this, matched| {
                    this.attempt(|this, fail| {
                        let depth = this.frame.names.len();
                        this.matches(pattern, subject, Some(fail))?;
                        bound = this.frame.names.split_off(depth);
                        this.exit(matched, Value::UNIT)
                    })?;
                    this.expr(otherwise, None)
                })?;
                self.frame.names.append(&mut bound);
                Ok(())
            }
        }
    }

    fn breakable(&mut self, target: Breakable, build: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.frame.breakables.push(target);
        let result = build(self);
        self.frame.breakables.pop();
        result
    }

    /// One pass through the body of a loop.
    pub(super) fn pass(
        &mut self,
        name: Option<&'static str>,
        exit: Label,
        build: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow<()> {
        self.attempt(|this, next| this.breakable(Breakable { name, exit, next: Some(next) }, build))
    }

    pub(super) fn repeat(
        &mut self,
        refill: bool,
        pass: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow {
        let (body, end) = self.nested(pass);
        reached(end)?;
        self.emit(Stmt::Loop { body, refill });
        Err(Stop::Diverged)
    }

    pub(super) fn count(
        &mut self,
        start: Operand,
        end: Operand,
        pass: impl FnOnce(&mut Self, Operand) -> Flow<()>,
    ) -> Flow<()> {
        self.count_with(start, end, false, pass)
    }

    pub(super) fn count_with(
        &mut self,
        start: Operand,
        end: Operand,
        refill: bool,
        pass: impl FnOnce(&mut Self, Operand) -> Flow<()>,
    ) -> Flow<()> {
        reached(self.for_each_at(start, end, Pace { refill, ..Pace::default() }, pass)).map(drop)
    }

    pub(super) fn jump(&mut self, name: Option<&str>, again: bool, value: Value) -> Flow {
        let wanted = |target: &&Breakable| match name {
            Some(_) => target.name == name,
            None => target.next.is_some(),
        };
        let target = self.frame.breakables.iter().rfind(wanted).expect("rustc checked the label");
        self.exit(if again { target.next.expect("a loop") } else { target.exit }, value)
    }

    pub(super) fn return_value(&mut self, value: Value) -> Flow {
        self.exit(self.frame.returns_to.expect("the macro refuses `return` from a loop"), value)
    }

    /// The `?` operator.
    pub(super) fn propagate(&mut self, value: Value, conversion: Option<ProbeId>) -> Flow {
        let is_option = value.ty().is(LangItem::Option);
        self.join(None, |this, done| {
            this.attempt(|this, fail| {
                let payload = this.payload(value.clone(), is_option.into(), fail)?;
                this.exit(done, payload)
            })?;
            let failure = if is_option {
                Value::Variant(Ty::option(Ty::never()), 0, Vec::new())
            } else {
                let error = this.variant_part(value, 1, 2)?;
                let mut error = this.read(error)?;
                if let Some(Probe::Callee(from)) =
                    conversion.map(|id| this.probe(id)).transpose()?
                {
                    error = this.call_with(from, vec![error])?;
                }
                Value::Variant(Ty::result(Ty::never(), error.ty()), 1, vec![error])
            };
            this.return_value(failure)
        })
    }

    /// Splices the patches in, and drops a `Break` that only reaches the end of its own scope.
    pub(super) fn finish(&mut self, block: Block) -> Block {
        let mut finished = Vec::with_capacity(block.len());
        for mut stmt in block {
            if let Stmt::Scope(label, body) = &stmt
                && body.is_empty()
            {
                let patch = self.patches.remove(label).unwrap_or_default();
                finished.extend(self.finish(patch));
                continue;
            }
            for inner in stmt.blocks_mut() {
                *inner = self.finish(std::mem::take(inner));
            }
            if let Stmt::Scope(label, body) = &mut stmt {
                body.pop_if(|last| matches!(last, Stmt::Break(target) if target == label));
            }
            finished.push(stmt);
        }
        finished
    }
}
