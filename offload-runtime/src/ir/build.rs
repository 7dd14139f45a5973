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

    /// The result of an operation that needs no statement.
    fn folded(&self, _: BinaryOp, _: Operand, _: Operand) -> Option<Operand> {
        None
    }

    fn binary(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Operand {
        if let Some(known) = self.folded(op, left, right) {
            return known;
        }
        let ty = if op.is_comparison() { Scalar::Bool } else { self.parts().0.scalar(left) };
        self.compute(ty, Rvalue::Binary(op, left, right))
    }

    fn eval(&mut self, term: impl Into<Term>) -> Operand {
        term.into().flatten(self, None)
    }

    /// A new variable, which as an operand stands for its value at the time.
    fn declare(&mut self, name: &'static str, initial: impl Into<Term>) -> Operand {
        let initial = self.eval(initial);
        let kernel = self.parts().0;
        let local = kernel.add_local(kernel.scalar(initial).into(), name, LocalKind::Variable);
        self.set(Operand::Local(local), initial);
        Operand::Local(local)
    }

    fn set(&mut self, variable: Operand, value: impl Into<Term>) {
        let place = self.parts().0.local(variable.local().expect("a variable"));
        self.store(place, value);
    }

    fn store(&mut self, place: Place, value: impl Into<Term>) {
        let value = value.into().flatten(self, place.ty.scalar());
        self.assign(place, Rvalue::Use(value));
    }

    fn assign(&mut self, place: Place, rvalue: Rvalue) {
        self.emit(Stmt::Assign(place, rvalue));
    }

    fn copy(&mut self, to: &Place, from: &Place) {
        self.assign(to.clone(), Rvalue::Load(from.clone()));
    }

    /// The same, but field by field of each pair of records that `is_split` picks.
    fn copy_by_fields(
        &mut self,
        to: &Place,
        from: &Place,
        is_split: &impl Fn(&Place, &Place) -> bool,
    ) {
        match to.ty.record().filter(|_| is_split(to, from)) {
            Some(record) => (0..record.fields.len())
                .for_each(|n| self.copy_by_fields(&to.field(n), &from.field(n), is_split)),
            None => self.copy(to, from),
        }
    }

    /// A cell of an array or slice.
    fn cell(&mut self, cells: &Place, index: impl Into<Term>) -> Place {
        cells.index(index.into().flatten(self, Some(Scalar::U64)))
    }

    /// The length of an array or slice.
    fn length(&mut self, cells: &Place) -> Operand {
        match cells.ty.kind {
            Kind::Array(_, len) => Operand::index(len),
            _ => self.compute(Scalar::U64, Rvalue::Len(cells.clone())),
        }
    }

    /// A pointer to a place.
    fn address(&mut self, place: Place) -> Operand {
        self.compute(place.ty.reference(), Rvalue::Address(place))
    }

    /// The memory that starts at a place, as a slice of another type.
    fn recast(&mut self, start: Place, element: Ty, len: Operand) -> Place {
        let pointer = self.local(element.slice().reference(), "", LocalKind::Temporary);
        self.assign(pointer.clone(), Rvalue::Recast(start, len));
        pointer.project(Proj::Deref)
    }

    /// Atomically combines a value into a cell, and yields what was there.
    fn update(&mut self, cell: Place, op: BinaryOp, value: impl Into<Term>) -> Operand {
        let value = value.into().flatten(self, cell.ty.scalar());
        self.compute(cell.ty, Rvalue::Atomic(AtomicOp::Update(op, value), cell))
    }

    /// Calls a function for its effects.
    fn perform(&mut self, function: FunctionId, arguments: Vec<Operand>) {
        self.compute(Ty::unit(), Rvalue::Call(function, arguments));
    }

    /// A new function with no result, which is to be inlined. `build` gets its parameters.
    fn function<const N: usize>(
        &mut self,
        name: &'static str,
        parameters: [(&'static str, Ty); N],
        build: impl FnOnce(&mut Self, [LocalId; N]),
    ) -> FunctionId {
        let kernel = self.parts().0;
        let parameters =
            parameters.map(|(name, ty)| kernel.add_local(ty, name, LocalKind::Temporary));
        let (body, ()) = self.nested(|this| build(this, parameters));
        let (functions, parameters) = (&mut self.parts().0.functions, parameters.into());
        functions.push(Function { name, parameters, result: None, body, is_inlined: true });
        FunctionId(functions.len() - 1)
    }

    fn when(&mut self, condition: impl Into<Term>, build: impl FnOnce(&mut Self)) {
        self.either(condition, build, |_| {});
    }

    fn either(
        &mut self,
        condition: impl Into<Term>,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let condition = self.eval(condition);
        let (then, otherwise) = (self.nested(then).0, self.nested(otherwise).0);
        self.emit(Stmt::If(condition, then, otherwise));
    }

    /// A block that `build` may leave by the label that it gets.
    fn scope(&mut self, build: impl FnOnce(&mut Self, Label)) {
        let label = self.label();
        self.scope_of(label, |this| build(this, label));
    }

    fn scope_of(&mut self, label: Label, build: impl FnOnce(&mut Self)) {
        let (body, ()) = self.nested(build);
        self.emit(Stmt::Scope(label, body));
    }

    fn leave_unless(&mut self, condition: impl Into<Term>, label: Label) {
        self.either(condition, |_| {}, |this| this.emit(Stmt::Break(label)));
    }

    /// A loop that `build` leaves by the label that it gets.
    fn until_left(&mut self, build: impl FnOnce(&mut Self, Label)) {
        self.scope(|this, done| {
            let (body, ()) = this.nested(|this| build(this, done));
            this.emit(Stmt::Loop { body, refill: false });
        });
    }

    /// A counted loop.
    fn for_each<T>(
        &mut self,
        start: impl Into<Term>,
        end: impl Into<Term>,
        build: impl FnOnce(&mut Self, Operand) -> T,
    ) -> T {
        let [start, end] = Term::flatten_alike([start.into(), end.into()], self, Some(Scalar::U64));
        self.for_each_at(start, end, Pace::default(), build)
    }

    /// A counted loop in steps, which is not unrolled.
    fn stride<T>(
        &mut self,
        start: impl Into<Term>,
        end: impl Into<Term>,
        step: impl Into<Term>,
        build: impl FnOnce(&mut Self, Operand) -> T,
    ) -> T {
        let [start, end, step] =
            Term::flatten_alike([start.into(), end.into(), step.into()], self, None);
        self.for_each_at(start, end, Pace { step: Some(step), ..Pace::unrolled(Some(1)) }, build)
    }

    fn for_each_at<T>(
        &mut self,
        start: Operand,
        end: Operand,
        pace: Pace,
        build: impl FnOnce(&mut Self, Operand) -> T,
    ) -> T {
        let kernel = self.parts().0;
        let counter = kernel.add_local(kernel.scalar(start).into(), "", LocalKind::Temporary);
        let (body, result) = self.nested(|this| build(this, Operand::Local(counter)));
        self.emit(Stmt::For { counter, start, end, pace, body });
        result
    }

    /// Goes through the scalars of several places of one type, in step.
    fn zip_scalars<const N: usize>(
        &mut self,
        places: [Place; N],
        visit: &impl Fn(&mut Self, [Place; N]),
    ) {
        /// A short array can stay in registers only if each index is a constant.
        const UNROLLED: usize = 16;
        let into = |this: &mut Self, proj| {
            this.zip_scalars(places.clone().map(|place| place.project(proj)), visit);
        };
        match *places[0].ty.kind() {
            Kind::Scalar(_) => visit(self, places),
            Kind::Array(_, len @ ..=UNROLLED) => {
                (0..len).for_each(|n| into(self, Proj::Index(Operand::index(n))))
            }
            Kind::Array(_, len) => self.for_each(0, len, |this, n| into(this, Proj::Index(n))),
            Kind::Record(ref record) => {
                (0..record.fields.len()).for_each(|n| into(self, Proj::Field(n)))
            }
            _ => {}
        }
    }

    fn append(&mut self, block: Block) {
        self.parts().1.extend(block);
    }

    /// A block with each statement replaced by what `visit` emits for it. Inner ones come first.
    fn rewritten(&mut self, block: Block, visit: &mut impl FnMut(&mut Self, Stmt)) -> Block {
        let each = |this: &mut Self| {
            for mut stmt in block {
                for inner in stmt.blocks_mut() {
                    *inner = this.rewritten(std::mem::take(inner), visit);
                }
                visit(this, stmt);
            }
        };
        self.nested(each).0
    }
}

/// The builder for code that needs no state of its own.
pub struct Builder<'a> {
    pub kernel: &'a mut Kernel,
    block: Block,
}

impl Build for Builder<'_> {
    fn parts(&mut self) -> (&mut Kernel, &mut Block) {
        (self.kernel, &mut self.block)
    }
}

impl Kernel {
    /// Replaces the body by what `build` emits, which gets the old one.
    pub fn rebuild<T>(&mut self, build: impl FnOnce(&mut Builder, Block) -> T) -> T {
        let body = std::mem::take(&mut self.body);
        let mut builder = Builder { kernel: self, block: Vec::new() };
        let result = build(&mut builder, body);
        self.body = builder.block;
        result
    }

    /// Replaces each of its blocks by what `change` makes of it.
    pub fn replace_blocks(&mut self, mut change: impl FnMut(&mut Builder, Block) -> Block) {
        let blocks: Vec<_> = self.blocks_mut().map(std::mem::take).collect();
        let mut builder = Builder { kernel: self, block: Vec::new() };
        let blocks: Vec<_> = blocks.into_iter().map(|block| change(&mut builder, block)).collect();
        self.blocks_mut().zip(blocks).for_each(|(old, new)| *old = new);
    }

    /// Replaces every statement by what `visit` emits for it.
    pub fn rewrite(&mut self, mut visit: impl FnMut(&mut Builder, Stmt)) {
        self.replace_blocks(|builder, block| {
            builder.rewritten(block, &mut |b, stmt| visit(b, stmt))
        });
    }
}
