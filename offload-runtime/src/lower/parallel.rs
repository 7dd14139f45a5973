//! The parallel loop itself: its captures, clauses and reductions.

use std::rc::Rc;

use super::recursion::{Heads, Recursion};
use super::tree::{self, Expr, Library, Role, Source};
use super::value::{Lvalue, Value};
use super::{Binding, Flow, Frame, Lowerer, Stop, reached};
use crate::ir::*;

/// The type of one capture.
#[derive(Clone, Copy)]
pub struct Input {
    pub ty: Ty,
    /// The variable is a reference to `ty`, which the launch has followed.
    pub by_reference: bool,
    /// Some element of it is a `&mut`.
    pub contains_unique_refs: bool,
}

/// Array reductions up to this size stay in each thread's registers.
const SMALL_ARRAY_BYTES: usize = 64;

/// Whether a reduction is an array whose cells are updated where they are.
fn is_reduced_in_place(ty: Ty) -> bool {
    match ty.record() {
        Some(record) => record.origin == Origin::Library && ty.has_pointers,
        None => ty.has_pointers || ty.size > SMALL_ARRAY_BYTES,
    }
}

pub fn lower(
    at: Location,
    source: Source,
    inputs: Vec<Input>,
    implementors: Vec<tree::Implementor>,
    library: Library,
) -> Result<Kernel, Refusal> {
    let spec = tree::parse::<tree::Loop>(source.tree);
    let captures = spec.captures.iter().zip(&inputs);
    let captures = captures.map(|(c, input)| Capture { name: c.name.clone(), ty: input.ty });
    let kernel = Kernel::new(at, captures.collect(), spec.counters.len());
    let (source, implementors) = (Rc::new(source), Rc::<[_]>::from(implementors));
    let mut heads = Heads::default();
    let mut is_call_tree = false;
    loop {
        let mut lowerer = Lowerer {
            kernel: kernel.clone(),
            library,
            spec,
            inputs: inputs.clone(),
            block: Vec::new(),
            at,
            frame: Frame { source: source.clone(), sees_captures: true, ..Frame::default() },
            implementors: implementors.clone(),
            is_call_tree,
            recursion: Recursion::knowing(heads),
            large: Default::default(),
            closures: Vec::new(),
            deferred: Vec::new(),
            exits: Default::default(),
            patches: Default::default(),
            teams: Default::default(),
        };
        match lowerer.parallel_loop() {
            Err(Stop::Again) => {
                (heads, is_call_tree) = (lowerer.recursion.heads, lowerer.is_call_tree)
            }
            Err(Stop::Refused(refusal)) => return Err(refusal),
            _ => {
                lowerer.kernel.check_lent_stores()?;
                lowerer.kernel.check_teams()?;
                lowerer.kernel.read_copies_in_place();
                return Ok(lowerer.kernel);
            }
        }
    }
}

impl Lowerer {
    fn parallel_loop(&mut self) -> Flow<()> {
        let spec = self.spec;
        self.refuse_device_only_captures()?;
        self.kernel.writable = self.clause_paths(&spec.writable)?;
        self.kernel.independent = self.clause_paths(&spec.independent)?;
        self.kernel.present = self.clause_paths(&spec.present)?;
        self.kernel.specialized = self.clause_paths(&spec.specialized)?;
        self.bind_privates()?;
        self.teams.are_plain = true;
        self.bind_scans()?;
        self.bind_reductions()?;
        self.teams.are_plain = self.kernel.scan.is_some();
        for (number, name) in [&spec.iteration].into_iter().chain(&spec.counters).enumerate() {
            let counter = self.kernel.local(LocalId(number));
            self.frame.names.push((name, Binding::Value(counter.into())));
        }
        let variables = self.start_target();
        self.kernel.body = self.piece(|this| {
            let never_taken = this.label();
            this.pass(spec.label.as_deref(), never_taken, |this| this.expr(&spec.body, None))
        })?;
        variables.map_or(Ok(()), |variables| self.finish_target(variables))
    }

    pub(super) fn piece(&mut self, build: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<Block> {
        let (block, end) = self.nested(build);
        reached(end)?;
        Ok(self.finish(block))
    }

    fn capture_place(&self, capture: usize) -> Place {
        Place::new(Root::Capture(capture), self.inputs[capture].ty)
    }

    /// The capture that an expression such as `self.rho` names, if it names one exactly.
    pub(super) fn captured(&mut self, expr: &'static Expr) -> Flow<Option<Value>> {
        if !self.frame.sees_captures {
            return Ok(None);
        }
        let Some(path) = expr.path().filter(|_| !matches!(expr, Expr::At(..))) else {
            return Ok(None);
        };
        let named = |spec: &tree::CaptureSpec| spec.path.iter().eq(path.iter().copied());
        let capture = self.spec.captures.iter().position(named);
        let Some(capture) = capture.filter(|_| self.binding(path[0]).is_none()) else {
            return Ok(None);
        };
        let place = self.capture_place(capture);
        if !self.inputs[capture].by_reference {
            return Ok(Some(place.into()));
        }
        Ok(Some(Value::Referent(place.into())))
    }

    /// The parts of captures that a clause's places cover.
    pub(super) fn clause_paths(&mut self, places: &[Vec<String>]) -> Flow<Vec<Path>> {
        let mut paths = Vec::new();
        for place in places {
            for (capture, spec) in self.spec.captures.iter().enumerate() {
                if !spec.path.starts_with(place) && !place.starts_with(&spec.path) {
                    continue;
                }
                let mut value = Value::from(self.capture_place(capture));
                for field in place.iter().skip(spec.path.len()) {
                    value = self.field(value, field)?;
                }
                paths.extend(Path::of(&self.spill(value)?.place));
            }
        }
        Ok(paths)
    }

    pub(super) fn bind_role(&mut self, capture: usize, place: Place) {
        let name = self.spec.captures[capture].path[0].as_str();
        let lvalue = Lvalue { borrowed_at: Some(place.path.len()), place };
        self.frame.names.push((name, Binding::Value(Value::Ref(lvalue, true))));
    }

    fn bind_privates(&mut self) -> Flow<()> {
        for (capture, spec) in self.spec.captures.iter().enumerate() {
            if spec.role == Role::Private {
                let ty = self.inputs[capture].ty;
                let cells = ty.target().filter(|target| target.is_slice());
                if cells.unwrap_or(ty).contains(&Ty::is_tied_to_host) {
                    return self.refuse(format!(
                        "`private({})` needs a Vec, slice or array of plain data, not a `{ty}`",
                        spec.name
                    ));
                }
                let local = self.kernel.add_local(ty, "scratch", LocalKind::Persistent);
                self.kernel.privates.push((capture, local));
                let mut place = self.kernel.local(local);
                if matches!(ty.kind, Kind::Ref(_)) {
                    place = place.project(Proj::Deref);
                }
                self.bind_role(capture, place);
            }
        }
        Ok(())
    }

    fn bind_reductions(&mut self) -> Flow<()> {
        let mut parts = Vec::new();
        for (capture, spec) in self.spec.captures.iter().enumerate() {
            let ty = self.inputs[capture].ty;
            match spec.role {
                Role::Mapped | Role::Private => {}
                _ if self.spec.scans.contains(&capture) => parts.push((capture, ty)),
                Role::Reduction(op) if is_reduced_in_place(ty) => {
                    let cells = self.kernel.reduced_cells(&ArrayReduction { capture, op }).ty;
                    if cells.contains(&|part| part.record().is_some() && part.is_tied_to_host()) {
                        return self.refuse(format!(
                            "`{}` cannot be reduced, as its cells are not plain data; use arrays in them",
                            spec.name
                        ));
                    }
                    self.kernel.array_reductions.push(ArrayReduction { capture, op });
                    self.kernel.writable.push(Path { capture, steps: Vec::new() });
                    self.bind_role(capture, self.capture_place(capture));
                }
                _ if ty.contains(&Ty::is_tied_to_host) => {
                    return self.refuse(format!(
                        "`{}` cannot be reduced, as a `{ty}` is not plain data; use arrays in it",
                        spec.name
                    ));
                }
                Role::Location(_) => parts.push((capture, Ty::tuple([ty, Scalar::U64.into()]))),
                _ => parts.push((capture, ty)),
            }
        }
        if parts.is_empty() {
            return Ok(());
        }
        let ty = Ty::tuple(parts.iter().map(|&(_, ty)| ty));
        let captures: Vec<_> = parts.iter().map(|&(capture, _)| capture).collect();
        let state = self.kernel.add_local(ty, "reduced", LocalKind::Persistent);
        let other = self.kernel.add_local(ty, "other", LocalKind::Persistent);
        let is_scan = |(_, capture): &(usize, usize)| self.spec.scans.contains(capture);
        let parts =
            Vec::from_iter(captures.iter().copied().enumerate().filter(|part| !is_scan(part)));
        let mut step = |build| self.step_of_parts(&parts, [state, other], build);
        let start = step(|this, capture, state, _| this.start_reduction(capture, state))?;
        let merge = step(Self::merge_reduction)?;
        let finish = step(|this, capture, state, other| {
            this.initialise(other.clone(), state.clone().into())?;
            this.initial_value(capture, state.clone())?;
            this.merge_reduction(capture, state, other)
        })?;
        for (index, capture) in parts {
            self.bind_role(capture, self.kernel.local(state).field(index));
        }
        self.kernel.reductions = Some(Reductions { state, other, captures, start, merge, finish });
        Ok(())
    }

    /// One step for some parts of two states, each given by its position and its capture.
    pub(super) fn step_of_parts(
        &mut self,
        parts: &[(usize, usize)],
        states: [LocalId; 2],
        build: fn(&mut Self, usize, Place, Place) -> Flow<()>,
    ) -> Flow<Block> {
        self.piece(|this| {
            parts.iter().try_for_each(|&(index, capture)| {
                let [state, other] = states.map(|local| this.kernel.local(local).field(index));
                build(this, capture, state, other)
            })
        })
    }

    pub(super) fn initial_value(&mut self, capture: usize, state: Place) -> Flow<()> {
        let mut value = self.read(self.capture_place(capture).into())?;
        if let Role::Location(_) = self.spec.captures[capture].role {
            value = Value::Tuple(vec![value, self.value(Operand::index(0))]);
        }
        self.initialise(state, value)
    }

    pub(super) fn start_reduction(&mut self, capture: usize, state: Place) -> Flow<()> {
        match self.spec.captures[capture].role {
            Role::Reduction(op) if op.identity(Scalar::U8).is_some() => {
                self.each_scalar(state.clone(), state, &|this, cell, _| {
                    let identity = cell.ty.scalar().and_then(|scalar| op.identity(scalar));
                    this.initialise(cell, this.value(identity.expect("as for any type")))
                })
            }
            Role::Merge(identity, _) => {
                let identity = self.call_with(self.callee(identity)?, Vec::new())?;
                self.initialise(state, identity)
            }
            // The other operators may meet the initial value any number of times.
            _ => self.initial_value(capture, state),
        }
    }

    pub(super) fn merge_reduction(
        &mut self,
        capture: usize,
        state: Place,
        other: Place,
    ) -> Flow<()> {
        self.merge_by(self.spec.captures[capture].role, state, other)
    }

    pub(super) fn merge_by(&mut self, role: Role, state: Place, other: Place) -> Flow<()> {
        match role {
            Role::Reduction(op) => self.each_scalar(state, other, &|this, cell, other| {
                let (left, right) =
                    (this.operand(cell.clone().into())?, this.operand(other.into())?);
                let merged = this.binary(op, left, right);
                this.initialise(cell, this.value(merged))
            }),
            Role::Location(better) => {
                let name = if better == BinaryOp::Lt { "keep_least" } else { "keep_greatest" };
                let arguments = vec![self.borrow(state.into(), true)?, self.read(other.into())?];
                let support = self.library_record("Located", Vec::new())?;
                self.method(None, name, support, arguments).map(drop)
            }
            Role::Merge(_, merge) => {
                let arguments = vec![self.borrow(state.into(), true)?, self.read(other.into())?];
                self.call_with(self.callee(merge)?, arguments).map(drop)
            }
            Role::Mapped | Role::Private => unreachable!("not a reduction"),
        }
    }
}
