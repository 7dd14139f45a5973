//! Random nests. Strides lie near those of a dense layout, so that many nests are only just safe.

use fastrand::Rng;

use crate::ir::BinaryOp::*;
use crate::ir::Scalar::*;
use crate::ir::*;

const AT: Location = Location { file: "nest", line: 1, column: 1 };
const INTEGERS: [Scalar; 8] = [U8, I8, U16, I16, U32, I32, U64, I64];

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Affine,
    /// Also guards, early exits, variables, and operators that are not linear.
    Irregular,
    /// Irregular, in 64 bits, with values on both sides of the limits of 32.
    Wide,
    /// Irregular, and the inner loop is a team's.
    Teams,
    /// Irregular, and a captured integer takes part as the counters do.
    Capturing,
    /// Irregular, and the captured integer is a stride and a modulus.
    Strided,
    /// Irregular, and the captured integer is a shift's count or a mask.
    Bits,
    /// As `Teams`, with a stride and a modulus that grow with the outer counter.
    StridedTeams,
}

impl Style {
    fn has_team(self) -> bool {
        matches!(self, Style::Teams | Style::StridedTeams)
    }
}

pub struct Nest {
    pub kernel: Kernel,
    pub counts: Vec<usize>,
    /// Of the buffer.
    pub len: usize,
    pub captured: usize,
}

struct Builder {
    rng: Rng,
    style: Style,
    kernel: Kernel,
    block: Block,
    /// The type that indices are computed in.
    ty: Scalar,
    /// The counters in scope, each with its stride.
    terms: Vec<(Operand, i128)>,
    offset: i128,
    /// A stride, and the variable that stands in its place.
    variable_stride: Option<(i128, Operand)>,
    /// The variable that shifts and masks.
    bits: Option<Operand>,
    open_scopes: Vec<Label>,
    is_own_array: bool,
}

impl Nest {
    /// `a[i << captured] = ..`.
    pub fn shifting(count: usize, len: usize, captured: usize) -> Nest {
        let mut kernel = empty_kernel(1);
        kernel.sites.push(Site { at: AT, pieces: Vec::new(), values: Vec::new() });
        kernel.rebuild(|b, _| {
            let (cells, counter) = (b.kernel.capture(0).deref(), b.kernel.counters[0]);
            let by = b.compute(U64, Rvalue::Load(b.kernel.capture(1)));
            let (index, len) = (b.binary(Shl, Operand::Local(counter), by), b.length(&cells));
            let holds = b.binary(Lt, index, len);
            b.emit(Stmt::Check { holds, site: 0, values: Vec::new() });
            let place = cells.index(index);
            b.emit(Stmt::Touch(Touch { place, usage: Use::Write, borrowed_at: None, at: AT }));
        });
        Nest { kernel, counts: vec![count], len, captured }
    }

    pub fn random(style: Style, seed: u64) -> Nest {
        let mut rng = Rng::with_seed(seed);
        let axes = [1, 1, 2, 2, 3][rng.usize(..5)];
        let counts: Vec<_> = (0..axes).map(|_| rng.usize(2..[0, 20, 7, 4][axes])).collect();
        let extents = [
            counts.clone(),
            vec![if !style.has_team() && rng.bool() { 1 } else { rng.usize(2..5) }],
        ]
        .concat();
        let (mut order, is_dense) = ((0..=axes).collect::<Vec<_>>(), rng.u8(..3) == 0);
        rng.shuffle(&mut order);
        let mut span = if is_dense { 1 } else { [1, 1, 2, 16, 64][rng.usize(..5)] };
        let (mut strides, mut offset) = (vec![0; axes + 1], 0);
        for axis in order {
            let (extent, is_reversed) = (extents[axis] as i128, rng.u8(..4) == 0);
            strides[axis] = if is_reversed { -span } else { span };
            offset += if is_reversed { span * (extent - 1) } else { 0 };
            span = span * extent + if is_dense { 0 } else { rng.i128(-1..2) };
        }
        let len = if is_dense { span as usize + rng.usize(..5) / 4 } else { 1 << 40 };
        let (kernel, mut ty) = (empty_kernel(axes), INTEGERS[rng.usize(..8)]);
        if style == Style::Wide {
            let scale = [1, 1, (1 << 31) / span.max(1), 1 << 27][rng.usize(..4)];
            strides.iter_mut().for_each(|stride| *stride *= scale);
            let limit = [0, 1 << 31, 1 << 31, -(1 << 31), 1 << 32][rng.usize(..5)];
            offset = offset * scale + limit - rng.i128(0..2 * span.max(1));
            ty = [U64, I64][rng.usize(..2)];
        }
        let counters = kernel.counters.iter().map(|&counter| Operand::Local(counter));
        let terms = counters.zip(strides.iter().copied()).collect();
        let (block, open_scopes, is_own_array, variable_stride) = Default::default();
        let mut builder = Builder {
            rng,
            style,
            kernel,
            block,
            ty,
            terms,
            offset,
            variable_stride,
            bits: None,
            open_scopes,
            is_own_array,
        };
        if style == Style::Capturing {
            let load = Rvalue::Load(Place::new(Root::Capture(1), U64.into()));
            let term = (builder.compute(U64, load), builder.pick(&[0, 1, -1, span]));
            builder.terms.push(term);
        }
        let mut stride = None;
        if matches!(style, Style::Strided | Style::StridedTeams) {
            let of_axis = if style.has_team() { strides[axes] } else { builder.pick(&strides) };
            builder.vary_stride(*stride.insert(of_axis.abs().max(1)));
        }
        if style == Style::Bits {
            let captured =
                builder.compute(U64, Rvalue::Load(Place::new(Root::Capture(1), U64.into())));
            builder.ty = builder.pick(&[U64, I64, U32, builder.ty]);
            builder.bits = Some(builder.compute(builder.ty, Rvalue::Cast(captured)));
        }
        builder.scope(|this| this.inner_loop(extents[axes], strides[axes]));
        let captured = stride.map_or_else(|| builder.rng.usize(..5), |stride| stride as usize);
        Nest { kernel: Kernel { body: builder.block, ..builder.kernel }, counts, len, captured }
    }
}

fn empty_kernel(axes: usize) -> Kernel {
    let buffer = Capture { name: "a".into(), ty: Ty::from(F32).slice().reference() };
    let writable = vec![Path { capture: 0, steps: Vec::new() }];
    let integer = Capture { name: "k".into(), ty: U64.into() };
    Kernel { writable, ..Kernel::new(AT, vec![buffer, integer], axes) }
}

fn constant(ty: Scalar, value: i128) -> Operand {
    Operand::Const(ty, ty.encode(value))
}

impl Build for Builder {
    fn parts(&mut self) -> (&mut Kernel, &mut Block) {
        (&mut self.kernel, &mut self.block)
    }
}

impl Builder {
    fn one_in(&mut self, odds: u8) -> bool {
        self.rng.u8(..odds) == 0
    }

    fn irregular(&mut self, odds: u8) -> bool {
        self.style != Style::Affine && self.one_in(odds)
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn scalar_local(&mut self, ty: Scalar, kind: LocalKind) -> LocalId {
        self.kernel.add_local(ty.into(), "", kind)
    }

    fn assign(&mut self, local: LocalId, rvalue: Rvalue) {
        self.block.push(Stmt::Assign(self.kernel.local(local), rvalue));
    }

    fn by_constant(&mut self, op: BinaryOp, a: Operand, b: i128) -> Operand {
        self.binary(op, a, constant(self.kernel.scalar(a), b))
    }

    fn check(&mut self, holds: Operand) {
        self.kernel.sites.push(Site { at: AT, pieces: Vec::new(), values: Vec::new() });
        self.block.push(Stmt::Check {
            holds,
            site: self.kernel.sites.len() - 1,
            values: Vec::new(),
        });
    }

    fn block_of(&mut self, build: impl FnOnce(&mut Self)) -> Block {
        self.nested(build).0
    }

    fn scope(&mut self, build: impl FnOnce(&mut Self)) {
        let label = self.label();
        self.open_scopes.push(label);
        let body = self.block_of(build);
        self.open_scopes.pop();
        self.block.push(Stmt::Scope(label, body));
    }

    fn leave_if(&mut self, condition: Operand, label: Label) {
        self.block.push(Stmt::If(condition, vec![Stmt::Break(label)], Vec::new()));
    }

    fn vary_stride(&mut self, stride: i128) {
        let mut variable =
            self.compute(U64, Rvalue::Load(Place::new(Root::Capture(1), U64.into())));
        if self.style.has_team() {
            let less = self.rng.i128(0..2);
            variable = self.by_constant(Add, self.terms[0].0, stride - less);
        }
        self.ty = self.pick(&[U64, U64, I64, U32, self.ty]);
        self.variable_stride = Some((stride, self.compute(self.ty, Rvalue::Cast(variable))));
    }

    /// A counter times its stride.
    fn scaled(&mut self, mut term: Operand, stride: i128) -> Operand {
        let Some((number, variable)) = self.variable_stride else {
            return self.by_constant(Mul, term, stride);
        };
        if self.one_in(5) {
            let is_positive = self.by_constant(Gt, variable, 0);
            self.check(is_positive);
            let (shift, op) = (self.rng.i128(0..3), self.pick(&[Div, Rem, Rem]));
            let shifted = self.by_constant(Add, term, shift);
            term = self.binary(op, shifted, variable);
        }
        if stride % number != 0 {
            return self.by_constant(Mul, term, stride);
        }
        let product = self.binary(Mul, term, variable);
        self.by_constant(Mul, product, stride / number)
    }

    fn inner_loop(&mut self, extent: usize, stride: i128) {
        if extent == 1 {
            return self.statements();
        }
        let (counter, mut end) =
            (self.scalar_local(U64, LocalKind::Temporary), Operand::index(extent));
        if self.irregular(4) {
            end = self.binary(Min, self.terms[0].0, end);
        }
        if self.style == Style::Capturing && self.one_in(3) {
            end = self.terms[self.kernel.counters.len()].0;
        }
        self.terms.push((Operand::Local(counter), stride));
        if self.style.has_team() {
            return self.team_loop(counter, end);
        }
        let (is_search, is_while) = (self.irregular(4), self.irregular(5));
        self.scope(|this| {
            let done = Label(this.kernel.labels);
            let pass = |this: &mut Self| match is_search {
                true => {
                    let found = this.condition();
                    this.leave_if(found, done);
                }
                false => this.scope(Self::statements),
            };
            if is_while {
                let next = this.scalar_local(U64, LocalKind::Variable);
                this.assign(next, Rvalue::Use(Operand::index(0)));
                let body = this.block_of(|this| {
                    this.assign(counter, Rvalue::Use(Operand::Local(next)));
                    let is_over = this.binary(Ge, Operand::Local(counter), end);
                    this.leave_if(is_over, done);
                    this.assign(
                        next,
                        Rvalue::Binary(Add, Operand::Local(counter), Operand::index(1)),
                    );
                    pass(this);
                });
                return this.block.push(Stmt::Loop { body, refill: false });
            }
            let body = this.block_of(pass);
            let (start, pace) = (Operand::index(0), Pace::default());
            this.block.push(Stmt::For { counter, start, end, pace, body });
            // With one way out of a scope, lowering goes on using the temporaries in it.
            this.block.extend(is_search.then_some(Stmt::Break(this.open_scopes[0])));
        });
        if is_search {
            self.statements();
        }
    }

    fn team_loop(&mut self, counter: LocalId, end: Operand) {
        // As for an array of the outer body, only the team's iterations can meet.
        self.is_own_array = self.one_in(2);
        let outer = std::mem::take(&mut self.open_scopes);
        let (start, pace, axes) = (Operand::index(0), Pace::default(), self.pick(&[1, 1, 2]));
        let mut nest = vec![(counter, end)];
        if axes == 2 {
            let (inner, stride) =
                (self.scalar_local(U64, LocalKind::Temporary), self.pick(&[1, 2, 5, 1000]));
            self.terms.push((Operand::Local(inner), stride));
            nest.push((inner, Operand::index(2)));
        }
        let body = self.block_of(|this| this.scope(Self::statements));
        let nest = nest.into_iter().rfold(body, |body, (counter, end)| {
            vec![Stmt::For { counter, start, end, pace, body }]
        });
        self.block.push(Stmt::Team(Box::new(Team {
            at: AT,
            axes,
            nest,
            reductions: None,
            scan: None,
        })));
        self.open_scopes = outer;
    }

    fn statements(&mut self) {
        for number in 0..self.pick(&[1, 1, 2, 3]) {
            let usage = if number == 0 || self.one_in(3) { Use::Write } else { Use::Read };
            if self.irregular(4) {
                let condition = self.condition();
                let then = self.block_of(|this| this.access(usage));
                let otherwise = self.block_of(|this| {
                    if this.rng.u8(..3) == 0 {
                        this.access(usage);
                    }
                });
                self.block.push(Stmt::If(condition, then, otherwise));
            } else {
                self.access(usage);
            }
            if self.irregular(4) {
                let (condition, scopes) = (self.condition(), self.open_scopes.clone());
                let label = self.pick(&scopes);
                self.leave_if(condition, label);
            }
        }
    }

    fn condition(&mut self) -> Operand {
        if self.one_in(4) {
            let (op, a, b) = (self.pick(&[BitAnd, BitOr]), self.condition(), self.condition());
            if self.one_in(2) {
                return self.binary(op, a, b);
            }
            let (short_circuit, last) = (self.condition(), constant(Bool, (op == BitOr).into()));
            return self.select(short_circuit, a, last);
        }
        let terms = self.terms.clone();
        let (mut left, right) = (self.pick(&terms).0, self.pick(&terms).0);
        if self.one_in(3) {
            left = self.by_constant(Rem, left, 2);
        }
        let right = if self.one_in(4) { right } else { Operand::index(self.rng.usize(..4)) };
        let op = self.pick(&[Eq, Ne, Lt, Le, Gt, Ge]);
        self.binary(op, left, right)
    }

    fn select(&mut self, condition: Operand, a: Operand, b: Operand) -> Operand {
        let ty = self.kernel.scalar(a);
        let join = self.scalar_local(ty, LocalKind::Join);
        let [then, otherwise] =
            [a, b].map(|v| self.block_of(|this| this.assign(join, Rvalue::Use(v))));
        self.block.push(Stmt::If(condition, then, otherwise));
        self.compute(ty, Rvalue::Use(Operand::Local(join)))
    }

    fn distort(&mut self, value: Operand) -> Operand {
        let (ty, small) = (self.kernel.scalar(value), self.rng.i128(1..8));
        let shifted = self.by_constant(Sub, value, small / 2);
        match self.rng.u8(..8) {
            0 => {
                let condition = self.condition();
                self.select(condition, value, shifted)
            }
            1 => {
                let op = self.pick(&[UnaryOp::Neg, UnaryOp::Not]);
                self.compute(ty, Rvalue::Unary(op, shifted))
            }
            2 => {
                let op = self.pick(&[Mul, BitAnd, Min, Max]);
                self.binary(op, value, shifted)
            }
            3 => {
                let rest = self.by_constant(Rem, shifted, small);
                self.by_constant(Add, rest, small / 2)
            }
            _ => {
                let op = self.pick(&[Div, Rem, BitAnd, BitOr, BitXor, Shl, Shr, Min, Max]);
                self.by_constant(op, shifted, small)
            }
        }
    }

    fn by_bits(&mut self, value: Operand, bits: Operand) -> Operand {
        let more = self.rng.i128(-1..2);
        let count = self.by_constant(Add, bits, more);
        let count = self.pick(&[bits, count]);
        let bit = self.binary(Shl, constant(self.ty, 1), count);
        let low = self.by_constant(Sub, bit, 1);
        let high = self.compute(self.ty, Rvalue::Unary(UnaryOp::Not, low));
        let (op, mask) =
            (self.pick(&[BitAnd, BitAnd, BitOr, BitXor]), self.pick(&[bits, bit, low, high]));
        match self.rng.u8(..6) {
            0 | 1 => self.binary(Shl, value, count),
            2 => self.binary(Shr, value, count),
            3 => self.binary(op, mask, value),
            4 => self.binary(op, value, mask),
            _ => {
                let [above, below] = [high, low].map(|mask| self.binary(BitAnd, value, mask));
                let spread = self.by_constant(Shl, above, 1);
                self.binary(Add, spread, below)
            }
        }
    }

    fn index(&mut self) -> Operand {
        let (near, far) = (self.rng.i128(-2..3), self.rng.i128(..).rem_euclid(300));
        let mut index = constant(self.ty, self.offset + self.pick(&[0, 0, 0, near, near, far]));
        for (counter, mut stride) in self.terms.clone() {
            if self.one_in(16) {
                stride = self.rng.i128(-3..4);
            }
            let mut term = self.compute(self.ty, Rvalue::Cast(counter));
            if let Some(bits) = self.bits.filter(|_| self.one_in(2)) {
                term = self.by_bits(term, bits);
            } else if self.irregular(6) {
                term = self.distort(term);
            }
            term = self.scaled(term, stride);
            if self.one_in(16) {
                let fits = self.compute(Bool, Rvalue::Fits(Add, index, term));
                self.check(fits);
            }
            index = self.binary(Add, index, term);
        }
        if self.one_in(4) {
            let narrow = self.pick(&INTEGERS[..4]);
            index = self.compute(narrow, Rvalue::Cast(index));
        }
        self.compute(U64, Rvalue::Cast(index))
    }

    fn access(&mut self, mut usage: Use) {
        let cells = Place::new(Root::Capture(0), self.kernel.captures[0].ty).project(Proj::Deref);
        let (start, len) = (self.index(), self.compute(U64, Rvalue::Len(cells.clone())));
        let inside = self.binary(Lt, start, len);
        self.check(inside);
        let mut selected = Proj::Index(start);
        if self.one_in(8) {
            selected = Proj::Range { start, len: Operand::index(self.rng.usize(..4)) };
            usage = if usage == Use::Write { Use::Borrow { mutable: true } } else { usage };
        }
        let place = cells.project(selected);
        let by_team = Use::InTeam(if usage == Use::Read { TeamUse::Read } else { TeamUse::Write });
        let levels = [(usage, !self.is_own_array), (by_team, self.style.has_team())];
        for (usage, _) in levels.into_iter().filter(|level| level.1) {
            self.block.push(Stmt::Touch(Touch {
                place: place.clone(),
                usage,
                borrowed_at: None,
                at: AT,
            }));
        }
    }
}
