//! A kernel: its variables, its body and its clauses.

use super::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct LocalId(pub usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Label(pub usize);

impl Label {
    /// Where a failed check goes. It is open in an iteration until a pass maps that to threads.
    pub const FAILED: Label = Label(0);
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FunctionId(pub usize);

#[derive(Clone, Debug)]
pub struct Local {
    pub ty: Ty,
    pub name: &'static str,
    pub kind: LocalKind,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum LocalKind {
    /// Built in one spot and never changed.
    Temporary,
    /// Set on each path into a join, and never changed after it.
    Join,
    Variable,
    /// A variable that may also change through a pointer.
    Escaped,
    /// Lives as long as its thread, across iterations.
    Persistent,
    /// One for each block, in its shared memory.
    Shared,
}

/// A spot where the body can panic.
#[derive(Clone, Debug)]
pub struct Site {
    pub at: Location,
    /// The message, cut at each spot where a value goes.
    pub pieces: Vec<String>,
    pub values: Vec<Scalar>,
}

impl Site {
    /// As many as a fault record has room for.
    pub const MAX_VALUES: usize = 4;

    pub fn message(&self, values: &[u64]) -> String {
        let mut shown = self.values.iter().zip(values).map(|(ty, &bits)| ty.display(bits));
        self.pieces.iter().map(|piece| piece.clone() + &shown.next().unwrap_or_default()).collect()
    }
}

/// A host variable, or a field of one, that the loop uses.
#[derive(Clone, Debug)]
pub struct Capture {
    pub name: String,
    pub ty: Ty,
}

/// A constant array, in device layout.
#[derive(Clone, PartialEq, Debug)]
pub struct Table {
    pub ty: Ty,
    pub bytes: Vec<u8>,
}

/// The reductions that each thread accumulates by itself.
#[derive(Clone, Debug)]
pub struct Reductions {
    /// A tuple with one part for each reduction.
    pub state: LocalId,
    pub other: LocalId,
    /// The capture that each part starts from and ends up in.
    pub captures: Vec<usize>,
    /// Sets `state` for a thread that has done nothing yet.
    pub start: Block,
    /// Folds `other` into `state`.
    pub merge: Block,
    /// Folds the variables' initial values into `state`.
    pub finish: Block,
}

/// A reduction whose cells are updated in place, atomically.
#[derive(Clone, Debug)]
pub struct ArrayReduction {
    pub capture: usize,
    pub op: BinaryOp,
}

/// Code that is called. Its locals are among the kernel's, and are used nowhere else.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: &'static str,
    pub parameters: Vec<LocalId>,
    /// What this holds at the end of the body is returned.
    pub result: Option<LocalId>,
    pub body: Block,
    /// Whether the device's compiler must inline it, or else must not.
    pub is_inlined: bool,
}

/// The locals that say which iteration a body runs.
#[derive(Clone, Debug)]
pub struct Counters {
    pub iteration: LocalId,
    pub axes: Vec<LocalId>,
}

/// Several iterations in one body, as unroll-and-jam leaves them.
#[derive(Clone, Debug)]
pub struct Jammed {
    pub parts: Vec<Counters>,
    pub body: Block,
}

/// The threads that run a kernel's body.
#[derive(Clone, Copy, Debug)]
pub struct Threads {
    /// How many a block has, or at most has.
    pub block: u32,
    /// How many blocks must fit on a multiprocessor, which bounds each thread's registers.
    pub resident: Option<u32>,
    /// The grid is a single block.
    pub is_one_block: bool,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub at: Location,
    pub captures: Vec<Capture>,
    pub locals: Vec<Local>,
    pub tables: Vec<Table>,
    pub sites: Vec<Site>,
    pub sampled: Vec<Sampled>,
    /// One for each collapsed loop, outermost first; each counts from 0.
    pub counters: Vec<LocalId>,
    /// The position of the iteration in serial order.
    pub iteration: LocalId,
    pub body: Block,
    pub functions: Vec<Function>,
    pub jammed: Option<Jammed>,
    /// `None` while the body is one iteration.
    pub threads: Option<Threads>,
    pub reductions: Option<Reductions>,
    pub scan: Option<Scan>,
    pub target: Option<Target>,
    pub array_reductions: Vec<ArrayReduction>,
    /// The captures that only give the type and length of each thread's scratch, and that scratch.
    pub privates: Vec<(usize, LocalId)>,
    /// The locals that `team` loops write cells of: arrays, records that hold one, and scratch.
    pub team_shared: Vec<LocalId>,
    /// On the CPU, a team loop changes something that other cores cannot share, or the body runs
    /// unmarked code.
    pub teams_keep_to_core: bool,
    /// The buffers that the body indexes, whether or not it then uses the cell.
    pub indexed: Vec<Path>,
    /// The CPU calls code that lowering has not seen, such as what a stand-in is for.
    pub calls_unseen_code: bool,
    /// A team loop in the body itself calls a closure that the body has made.
    pub teams_call_closures: bool,
    /// Where a team loop updates floats of the outer loop's array reductions, in no fixed order.
    pub unordered_team_sum: Option<Location>,
    /// What `map(tofrom: ..)` and its like allow the loop to write.
    pub writable: Vec<Path>,
    pub independent: Vec<Path>,
    pub present: Vec<Path>,
    pub specialized: Vec<Path>,
    /// A panic's message shows a value that is not plain data, by code that lowering has not seen.
    pub formats_host_values: bool,
    /// It has recursion, which on the CPU must be stopped at the limit.
    pub recurses: bool,
    /// How many labels have been given out.
    pub labels: usize,
}

impl Kernel {
    /// An empty body within this many collapsed loops.
    pub fn new(at: Location, captures: Vec<Capture>, axes: usize) -> Kernel {
        let index = |name| Local { ty: Scalar::U64.into(), name, kind: LocalKind::Temporary };
        Kernel {
            at,
            captures,
            locals: [vec![index("iteration")], vec![index("counter"); axes]].concat(),
            tables: Vec::new(),
            sites: Vec::new(),
            sampled: Vec::new(),
            iteration: LocalId(0),
            counters: (1..=axes).map(LocalId).collect(),
            body: Vec::new(),
            reductions: None,
            scan: None,
            target: None,
            array_reductions: Vec::new(),
            privates: Vec::new(),
            team_shared: Vec::new(),
            teams_keep_to_core: false,
            indexed: Vec::new(),
            calls_unseen_code: false,
            teams_call_closures: false,
            unordered_team_sum: None,
            writable: Vec::new(),
            independent: Vec::new(),
            present: Vec::new(),
            specialized: Vec::new(),
            formats_host_values: false,
            recurses: false,
            functions: Vec::new(),
            jammed: None,
            threads: None,
            labels: 0,
        }
    }

    pub fn root_ty(&self, root: Root) -> Ty {
        match root {
            Root::Local(local) => self.locals[local.0].ty,
            Root::Capture(capture) => self.captures[capture].ty,
            Root::Table(table) => self.tables[table].ty,
            Root::Setting(setting) => setting.ty(),
            Root::Buffer(_, ty) => ty,
        }
    }

    pub fn ty_along(&self, root: Root, path: &[Proj]) -> Ty {
        path.iter().fold(self.root_ty(root), |ty, proj| proj.apply(ty))
    }

    pub fn space(&self, place: &Place) -> Space {
        match (place.root, place.path.contains(&Proj::Deref)) {
            (Root::Local(_), true) => Space::Generic,
            (Root::Local(local), _) if self.locals[local.0].kind == LocalKind::Shared => {
                Space::Shared
            }
            (Root::Local(_), _) => Space::Private,
            (Root::Table(_), _) | (Root::Setting(_), false) => Space::Constant,
            (Root::Capture(_) | Root::Buffer(..) | Root::Setting(_), _) => Space::Global,
        }
    }

    pub fn capture(&self, capture: usize) -> Place {
        Place::new(Root::Capture(capture), self.captures[capture].ty)
    }

    /// Where a thread has the value of one of its reductions. `minloc` and `maxloc` keep an iteration beside it.
    pub fn reduced_value(&self, all: &Reductions, part: usize) -> Place {
        let state = self.local(all.state).field(part);
        if state.ty == self.captures[all.captures[part]].ty { state } else { state.field(0) }
    }

    /// Whether it has a `minloc` or a `maxloc`, whose ties need each thread to keep the serial order.
    pub fn reduces_to_location(&self) -> bool {
        self.reductions.as_ref().is_some_and(|all| {
            (0..all.captures.len()).any(|part| self.reduced_value(all, part).path.len() > 1)
        })
    }

    /// The array or slice that an array reduction updates.
    pub fn reduced_cells(&self, array: &ArrayReduction) -> Place {
        let mut place = self.capture(array.capture);
        while place.ty.element().is_none() {
            place = if place.ty.record().is_some() { place.field(0) } else { place.deref() };
        }
        place
    }

    /// The type of the reductions that each thread accumulates by itself.
    pub fn reduced_state(&self) -> Option<Ty> {
        self.reductions.as_ref().map(|all| self.locals[all.state.0].ty)
    }

    /// The counters of `body`.
    pub fn own_counters(&self) -> Counters {
        Counters { iteration: self.iteration, axes: self.counters.clone() }
    }

    /// All of its code. The functions come last.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        let steps = self.reductions.iter().flat_map(|all| [&all.start, &all.merge, &all.finish]);
        let jammed = self.jammed.iter().map(|jammed| &jammed.body);
        let functions = self.functions.iter().map(|function| &function.body);
        let scan = self.scan.iter().flat_map(Scan::blocks);
        [&self.body].into_iter().chain(scan).chain(steps).chain(jammed).chain(functions)
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        let steps = self.reductions.iter_mut();
        let steps = steps.flat_map(|all| [&mut all.start, &mut all.merge, &mut all.finish]);
        let jammed = self.jammed.iter_mut().map(|jammed| &mut jammed.body);
        let functions = self.functions.iter_mut().map(|function| &mut function.body);
        let scan = self.scan.iter_mut().flat_map(Scan::blocks_mut);
        [&mut self.body].into_iter().chain(scan).chain(steps).chain(jammed).chain(functions)
    }

    pub fn walk<'a>(&'a self, mut visit: impl FnMut(&'a Stmt)) {
        self.blocks().for_each(|block| walk(block, &mut visit));
    }

    /// Removes the statements that fail the test, at any depth.
    pub fn retain(&mut self, keeps: impl Fn(&Stmt) -> bool) {
        self.blocks_mut().for_each(|block| block.retain(&keeps));
        self.walk_mut(|stmt| stmt.blocks_mut().for_each(|block| block.retain(&keeps)));
    }

    pub fn walk_mut(&mut self, mut visit: impl FnMut(&mut Stmt)) {
        self.blocks_mut().for_each(|block| walk_mut(block, &mut visit));
    }

    pub fn local(&self, local: LocalId) -> Place {
        Place::new(Root::Local(local), self.locals[local.0].ty)
    }

    pub fn add_local(&mut self, ty: Ty, name: &'static str, kind: LocalKind) -> LocalId {
        self.locals.push(Local { ty, name, kind });
        LocalId(self.locals.len() - 1)
    }

    pub fn scalar(&self, operand: Operand) -> Scalar {
        match operand {
            Operand::Const(scalar, _) => scalar,
            Operand::Local(local) => {
                self.locals[local.0].ty.scalar().expect("operands are scalars")
            }
        }
    }

    pub fn ty_at(&self, path: &Path) -> Ty {
        path.steps.iter().fold(self.captures[path.capture].ty, |ty, step| step.apply(ty))
    }

    /// A path as the user would write it, such as `scene.rows[_].cells`.
    pub fn name(&self, path: &Path) -> String {
        let Capture { name, ty } = self.captures[path.capture].clone();
        Kernel::name_within(name, ty, &path.steps)
    }

    /// The same, from a local.
    pub fn local_name(&self, local: LocalId, steps: &[Step]) -> String {
        let Local { name, ty, .. } = self.locals[local.0];
        match self.privates.iter().find(|(_, own)| *own == local) {
            Some(&(capture, _)) => self.name(&Path { capture, steps: steps.to_vec() }),
            None => match (&self.reductions, steps) {
                (Some(all), [Step::Field(part), ..]) if all.state == local => {
                    self.captures[all.captures[*part]].name.clone()
                }
                _ if name.is_empty() => "a borrowed slice".into(),
                _ => Kernel::name_within(name.into(), ty, steps),
            },
        }
    }

    /// The same, from a capture or a local.
    pub fn name_from(&self, root: Root, steps: &[Step]) -> String {
        match root {
            Root::Capture(capture) => self.name(&Path { capture, steps: steps.to_vec() }),
            Root::Local(local) => self.local_name(local, steps),
            _ => unreachable!("nothing else is written"),
        }
    }

    fn name_within(mut name: String, mut ty: Ty, steps: &[Step]) -> String {
        let named = steps.iter().rposition(|step| *step != Step::Element);
        for step in &steps[..named.map_or(0, |last| last + 1)] {
            match (step, ty.record()) {
                _ if ty.is_object() => break,
                (Step::Field(field), Some(record)) if record.origin != Origin::Library => {
                    name = format!("{name}.{}", record.fields[*field].name);
                }
                (Step::Element, _) => name += "[_]",
                _ => {}
            }
            ty = step.apply(ty);
        }
        name
    }

    pub fn touches(&self) -> Vec<&Touch> {
        let mut touches = Vec::new();
        let steps = self.reductions.iter().chain(self.scan.iter().map(|scan| &scan.steps));
        let reductions = steps.flat_map(|all| [&all.start, &all.finish]);
        for block in reductions.chain([&self.body]) {
            walk(block, &mut |stmt| {
                if let Stmt::Touch(touch) = stmt
                    && !matches!(touch.usage, Use::InTeam(_))
                {
                    touches.push(touch);
                }
            });
        }
        touches
    }
}

/// A call of a hand-written `default()` whose value is compiled in. Each launch asks whether that still holds.
#[derive(Clone, Copy, Debug)]
pub struct Sampled {
    pub at: Location,
    pub ty: &'static str,
    pub is_unchanged: fn() -> bool,
}

impl Sampled {
    pub fn changed(ty: &str) -> String {
        format!(
            "`{ty}::default()` gives another value from one call or thread to the next, so it \
             cannot be compiled in; call it before the loop"
        )
    }

    pub fn check(&self) -> Result<(), Refusal> {
        let refusal = || Refusal { at: self.at, message: Sampled::changed(self.ty) };
        (self.is_unchanged)().then_some(()).ok_or_else(refusal)
    }
}
