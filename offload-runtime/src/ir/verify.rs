//! Checks that a kernel is well formed, so that a pass's mistake is found right after that pass.

use std::collections::HashSet;

use super::print::Printer;
use super::*;

type Checked = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(rule) }
}

impl Kernel {
    /// The first statement that breaks a rule, and the rule.
    pub fn verify(&self) -> Result<(), String> {
        let mut is_set = vec![false; self.locals.len()];
        let jammed = self.jammed.iter().flat_map(|jammed| jammed.parts.iter().cloned());
        let counters = jammed.chain(self.threads.is_none().then(|| self.own_counters()));
        let given =
            counters.flat_map(|counters| counters.axes.into_iter().chain([counters.iteration]));
        let parameters =
            self.functions.iter().flat_map(|function| function.parameters.iter().copied());
        given.chain(parameters).for_each(|local| is_set[local.0] = true);
        self.walk(|stmt| {
            let lent = match stmt {
                Stmt::Assign(_, Rvalue::Address(place) | Rvalue::Recast(place, _)) => place.local(),
                _ => None,
            };
            stmt.local_set().into_iter().chain(lent).for_each(|local| is_set[local.0] = true);
        });
        let (owners, (function, open, defined)) = (vec![None; is_set.len()], Default::default());
        let mut verifier = Verifier { kernel: self, is_set, owners, function, open, defined };
        let first_function = self.blocks().count() - self.functions.len();
        for (number, block) in self.blocks().enumerate() {
            verifier.function = number.checked_sub(first_function);
            verifier.defined.clear();
            let is_step = number > 0 && verifier.function.is_none();
            verifier.open =
                Vec::from_iter((is_step || self.threads.is_none()).then_some(Label::FAILED));
            verifier.block(block)?;
        }
        Ok(())
    }
}

struct Verifier<'a> {
    kernel: &'a Kernel,
    /// For each local, whether anything gives it a value.
    is_set: Vec<bool>,
    /// For each local that has been seen, the function that it was in.
    owners: Vec<Option<Option<usize>>>,
    function: Option<usize>,
    open: Vec<Label>,
    defined: HashSet<Label>,
}

impl Verifier<'_> {
    fn block(&mut self, block: &[Stmt]) -> Result<(), String> {
        for stmt in block {
            let depth = self.open.len();
            self.stmt(stmt)
                .map_err(|rule| format!("`{}`: {rule}", Printer(self.kernel).head(stmt)))?;
            stmt.blocks().try_for_each(|inner| self.block(inner))?;
            self.open.truncate(depth);
        }
        Ok(())
    }

    fn stmt(&mut self, stmt: &Stmt) -> Checked {
        let (kernel, truth) = (self.kernel, Ty::from(Scalar::Bool));
        for local in stmt.locals() {
            let owner = *self.owners[local.0].get_or_insert(self.function);
            require(owner == self.function, "a local belongs to one function")?;
        }
        for local in stmt.locals_read() {
            let Local { ty, kind, .. } = kernel.locals[local.0];
            let is_given = ty.size == 0 || kind == LocalKind::Persistent;
            require(is_given || self.is_set[local.0], "it reads a local that nothing sets")?;
        }
        match stmt {
            Stmt::Assign(to, rvalue) => {
                [to].into_iter().chain(rvalue.place()).try_for_each(|place| self.place(place))?;
                require(kernel.space(to) != Space::Constant, "constant memory cannot be written")?;
                self.rvalue(to.ty, rvalue)
            }
            Stmt::If(holds, ..) | Stmt::Guard { holds, .. } => {
                require(self.ty(*holds) == truth, "a condition is a bool")
            }
            Stmt::Scope(label, _) => {
                self.open.push(*label);
                require(self.defined.insert(*label), "a label names one scope")
            }
            Stmt::Break(label) => {
                require(self.open.contains(label), "a break leaves an open scope")
            }
            Stmt::For { counter, start, end, pace, .. } => {
                let ty = kernel.locals[counter.0].ty;
                let is_alike =
                    [start, end].into_iter().chain(&pace.step).all(|&a| self.ty(a) == ty);
                require(is_alike && ty.scalar().is_some(), "a counter and its bounds have one type")
            }
            Stmt::Check { holds, site, values } => {
                require(kernel.threads.is_none(), "a thread reports its faults explicitly")?;
                let shown = kernel.sites[*site].values.iter().map(|&ty| Ty::from(ty));
                let is_alike = values.iter().map(|&value| self.ty(value)).eq(shown);
                require(self.ty(*holds) == truth && is_alike, "a check matches its site")
            }
            Stmt::Team(team) => {
                require(self.function.is_none(), "a function has no team loops")?;
                let is_nested = stmt.blocks().flatten().any(|inner| inner.contains(&Stmt::is_team));
                require(!is_nested, "a team loop is not inside another")?;
                require(team.loops().is_some(), "a team's loops are perfectly nested")
            }
            Stmt::Touch(touch) => self.place(&touch.place),
            Stmt::Barrier(_) | Stmt::Pause => self.needs_threads(),
            Stmt::Swap(pair) => {
                let [a, b] = pair.each_ref().map(|path| kernel.ty_at(path));
                require(a == b && kernel.target.is_some(), "a target swaps variables of one type")
            }
            Stmt::Loop { .. } | Stmt::Line(_) | Stmt::Fence(_) => Ok(()),
        }
    }

    fn needs_threads(&self) -> Checked {
        require(self.kernel.threads.is_some(), "an iteration knows nothing of threads")
    }

    fn ty(&self, operand: Operand) -> Ty {
        match operand {
            Operand::Const(ty, _) => ty.into(),
            Operand::Local(local) => self.kernel.locals[local.0].ty,
        }
    }

    fn place(&self, place: &Place) -> Checked {
        let mut ty = self.kernel.root_ty(place.root);
        for (position, &proj) in place.path.iter().enumerate() {
            let applies = match proj {
                Proj::Field(field) => ty.record().is_some_and(|record| field < record.fields.len()),
                Proj::Deref => ty.target().is_some(),
                Proj::Index(_) => ty.element().is_some(),
                Proj::Range { .. } => ty.element().is_some() && position + 1 == place.path.len(),
            };
            require(applies, "a projection suits its type")?;
            ty = proj.apply(ty);
        }
        require(ty == place.ty, "a place has the type that its path leads to")?;
        let is_int = |index| self.ty(index).scalar().is_some_and(Scalar::is_int);
        require(place.operands().all(is_int), "an index is an integer")?;
        let is_buffer = matches!(place.root, Root::Buffer(..));
        require(!is_buffer || !place.path.is_empty(), "a direct buffer has no length")?;
        require(!is_buffer || self.function.is_none(), "a function has no direct buffers")
    }

    fn rvalue(&self, to: Ty, rvalue: &Rvalue) -> Checked {
        use Rvalue::*;
        let (truth, word) = (Ty::from(Scalar::Bool), Ty::from(Scalar::U32));
        let all = |operands: &[Operand], ty| operands.iter().all(|&operand| self.ty(operand) == ty);
        let is_typed = match *rvalue {
            Use(a) | Unary(_, a) | Hide(_, a) => all(&[a], to),
            Load(ref place) => place.ty == to,
            Address(ref place) => to.target() == Some(place.ty),
            Len(ref place) => place.ty.is_slice() && to == Scalar::U64.into(),
            Binary(BinaryOp::Shl | BinaryOp::Shr, a, _) => all(&[a], to),
            Binary(op, a, b) if op.is_comparison() => all(&[a], self.ty(b)) && to == truth,
            Fits(_, a, b) => all(&[a], self.ty(b)) && to == truth,
            Binary(_, a, b) => all(&[a, b], to),
            NoWrap(_, a, b) => all(&[a, b], to) && to.scalar().is_some_and(Scalar::is_signed),
            Cast(a) | Resize(a) => to.scalar().is_some() && self.ty(a).scalar().is_some(),
            Transmute(a) => to.size == self.ty(a).size,
            Math(function, ref arguments) => {
                let first = self.ty(arguments[0]);
                let result = first.scalar().map(|ty| function.result(ty));
                arguments.len() == function.arity()
                    && all(arguments, first)
                    && result == to.scalar()
            }
            Call(function, ref arguments) => {
                let Function { parameters, result, .. } = &self.kernel.functions[function.0];
                let ty = |local: &LocalId| self.kernel.locals[local.0].ty;
                arguments.iter().map(|&argument| self.ty(argument)).eq(parameters.iter().map(ty))
                    && to == result.as_ref().map_or(Ty::unit(), ty)
            }
            Zeroed => true,
            Atomic(AtomicOp::AddAndForget(a), ref cell) => {
                require(self.kernel.space(cell) == Space::Global, "it needs global memory")?;
                all(&[a], cell.ty) && to == Ty::unit()
            }
            // The tools keep floats in a ledger of words.
            Atomic(_, ref cell) => to.scalar().is_some() && to.size == cell.ty.size,
            Select(condition, a, b) => all(&[condition], truth) && all(&[a, b], to),
            Recast(..) => to.target().is_some_and(Ty::is_slice),
            Thread(ThreadId::Multiprocessor) => to == word,
            Thread(_) => self.needs_threads().map(|()| to == word)?,
            Warp(op, ref arguments) => {
                self.needs_threads()?;
                match (op, &arguments[..]) {
                    (WarpOp::Vote, &[lanes, vote]) => all(&[lanes], to) && all(&[vote], truth),
                    (WarpOp::AnyInBlock, &[vote]) => all(&[vote], truth) && to == truth,
                    (WarpOp::Active | WarpOp::CountActive, []) => to.scalar().is_some(),
                    (WarpOp::ShuffleFrom | WarpOp::ShuffleDown, &[_, value, lane]) => {
                        all(&[value], to) && all(&[lane], word)
                    }
                    _ => false,
                }
            }
        };
        require(is_typed, "the types do not agree")
    }
}
