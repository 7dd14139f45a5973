//! A kernel: its variables, its body and its clauses.

use super::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct LocalId(pub usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Label(pub usize);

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

#[derive(Clone, Debug)]
pub struct Kernel {
    pub at: Location,
    pub captures: Vec<Capture>,
    pub locals: Vec<Local>,
    pub tables: Vec<Table>,
    pub sites: Vec<Site>,
    /// One for each collapsed loop, outermost first; each counts from 0.
    pub counters: Vec<LocalId>,
    /// The position of the iteration in serial order.
    pub iteration: LocalId,
    pub body: Block,
    pub reductions: Option<Reductions>,
    pub array_reductions: Vec<ArrayReduction>,
    /// The captures that only give the type and length of each thread's scratch, and that scratch.
    pub privates: Vec<(usize, LocalId)>,
    /// What `map(tofrom: ..)` and its like allow the loop to write.
    pub writable: Vec<Path>,
    pub independent: Vec<Path>,
    pub present: Vec<Path>,
    pub specialized: Vec<Path>,
    /// A panic's message shows a value that is not plain data, by code that lowering has not seen.
    pub formats_host_values: bool,
    /// Set by the refill pass: true while an iteration is between two steps.
    pub resuming: Option<LocalId>,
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
            iteration: LocalId(0),
            counters: (1..=axes).map(LocalId).collect(),
            body: Vec::new(),
            reductions: None,
            array_reductions: Vec::new(),
            privates: Vec::new(),
            writable: Vec::new(),
            independent: Vec::new(),
            present: Vec::new(),
            specialized: Vec::new(),
            formats_host_values: false,
            resuming: None,
            labels: 0,
        }
    }

    pub fn root_ty(&self, root: Root) -> Ty {
        match root {
            Root::Local(local) => self.locals[local.0].ty,
            Root::Capture(capture) => self.captures[capture].ty,
            Root::Table(table) => self.tables[table].ty,
        }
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
        let Capture { mut name, mut ty } = self.captures[path.capture].clone();
        let named = path.steps.iter().rposition(|step| *step != Step::Element);
        for step in &path.steps[..named.map_or(0, |last| last + 1)] {
            match (step, ty.record()) {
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
        let reductions = self.reductions.iter().flat_map(|all| [&all.start, &all.finish]);
        for block in reductions.chain([&self.body]) {
            walk(block, &mut |stmt| {
                if let Stmt::Touch(touch) = stmt {
                    touches.push(touch);
                }
            });
        }
        touches
    }
}
