//! The typed form of one loop. Every call is inlined and every expression is flattened into
//! assignments, so a kernel is one structured function whose evaluation order is explicit.

mod place;
mod ty;

use std::fmt;

use nanoserde::DeJson;
pub use place::{Path, Place, Proj, Root, Step};
pub use ty::{Field, Kind, Origin, Record, Scalar, Ty};

/// A position in the user's source.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Location {
    pub file: &'static str,
    pub line: u32,
    pub column: u32,
}

impl Location {
    #[track_caller]
    pub fn caller() -> Location {
        let caller = std::panic::Location::caller();
        Location { file: caller.file(), line: caller.line(), column: caller.column() }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Why a loop cannot be run faithfully. It is the program's fault, so it ends in a panic.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub at: Location,
    pub message: String,
}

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

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Operand {
    /// A type and its bit pattern.
    Const(Scalar, u64),
    /// A scalar local.
    Local(LocalId),
}

impl Operand {
    pub fn index(value: usize) -> Operand {
        Operand::Const(Scalar::U64, value as u64)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, DeJson)]
pub enum UnaryOp {
    Neg,
    Not,
}

/// Integer arithmetic wraps, a shift takes its count modulo the width, and a divisor is never 0.
#[derive(Clone, Copy, PartialEq, Eq, Debug, DeJson)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Min,
    Max,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Eq | Ne | Lt | Le | Gt | Ge)
    }

    /// What a sum or a product starts from. Only -0.0 leaves every float sum as it is.
    pub fn identity(self, ty: Scalar) -> Option<Operand> {
        let (float, int): (f64, u64) = match self {
            BinaryOp::Add => (-0.0, 0),
            BinaryOp::Mul => (1.0, 1),
            BinaryOp::BitXor => (0.0, 0),
            _ => return None,
        };
        let bits = match ty {
            Scalar::F32 => (float as f32).to_bits().into(),
            Scalar::F64 => float.to_bits(),
            _ => int,
        };
        Some(Operand::Const(ty, bits))
    }
}

/// A relaxed atomic access to a scalar. Each yields the value that was there before.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum AtomicOp {
    Load,
    Store(Operand),
    Swap(Operand),
    Update(BinaryOp, Operand),
    CompareExchange(Operand, Operand),
}

#[derive(Clone, PartialEq, Debug)]
pub enum Rvalue {
    Use(Operand),
    Load(Place),
    Address(Place),
    /// The length of a slice.
    Len(Place),
    Unary(UnaryOp, Operand),
    Binary(BinaryOp, Operand, Operand),
    /// Whether `Add`, `Sub` or `Mul` stays within its type.
    Fits(BinaryOp, Operand, Operand),
    /// Rust's `as`, to the type of the destination.
    Cast(Operand),
    /// The same bits, as the type of the destination.
    Transmute(Operand),
    /// A function of the device prelude.
    Call(&'static str, Vec<Operand>),
    Zeroed,
    Atomic(AtomicOp, Place),
}

impl Rvalue {
    pub fn place(&self) -> Option<&Place> {
        use Rvalue::*;
        match self {
            Load(place) | Address(place) | Len(place) | Atomic(_, place) => Some(place),
            _ => None,
        }
    }

    /// The operands that it reads, those of its place included.
    pub fn operands(&self) -> Vec<Operand> {
        use {AtomicOp::*, Rvalue::*};
        let mut operands = match *self {
            Use(a) | Unary(_, a) | Cast(a) | Transmute(a) => vec![a],
            Atomic(Store(a) | Swap(a) | Update(_, a), _) => vec![a],
            Binary(_, a, b) | Fits(_, a, b) | Atomic(CompareExchange(a, b), _) => vec![a, b],
            Call(_, ref arguments) => arguments.clone(),
            _ => Vec::new(),
        };
        operands.extend(self.place().into_iter().flat_map(Place::operands));
        operands
    }
}

/// How the loop uses a part of a captured variable.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Use {
    /// Reads the place, and may read whatever it points to.
    Read,
    /// Assigns the place.
    Write,
    /// Hands out a `&mut` through which anything under the place may be read or written.
    Lend,
    /// Reads the length of the slice that the place points to.
    Length,
    /// Takes a reference. Its accesses follow as uses of their own.
    Borrow { mutable: bool },
    /// An `Atomic`, `Tally` or `Append`.
    Shared,
    /// One cell of an array reduction.
    Reduce,
}

/// A note to the analyses; it generates no code.
#[derive(Clone, Debug)]
pub struct Touch {
    pub place: Place,
    pub usage: Use,
    /// How many projections had been applied when the body first took a reference on the way here.
    pub borrowed_at: Option<usize>,
    pub at: Location,
}

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub enum Stmt {
    Assign(Place, Rvalue),
    If(Operand, Block, Block),
    /// A block that `Break` can leave.
    Scope(Label, Block),
    Break(Label),
    Loop {
        body: Block,
        refill: bool,
    },
    For {
        counter: LocalId,
        start: Operand,
        end: Operand,
        body: Block,
    },
    /// Panics unless `holds`. The values fill the `{}` of the site's message.
    Check {
        holds: Operand,
        site: usize,
        values: Vec<Operand>,
    },
    Touch(Touch),
    Line(Location),
    /// Ends a pass of the refilled loop, after which the lane may pause until the next step.
    Yield,
}

impl Stmt {
    /// The locals that the statement itself names. The destination of an assignment is the first.
    pub fn locals(&self) -> Vec<LocalId> {
        let (places, operands) = match self {
            Stmt::Assign(to, rvalue) => {
                let operands = to.operands().chain(rvalue.operands()).collect();
                ([Some(to), rvalue.place()], operands)
            }
            Stmt::If(condition, ..) => ([None; 2], vec![*condition]),
            Stmt::For { counter, start, end, .. } => {
                ([None; 2], vec![Operand::Local(*counter), *start, *end])
            }
            Stmt::Check { holds, values, .. } => ([None; 2], [&[*holds], &values[..]].concat()),
            _ => ([None; 2], Vec::new()),
        };
        let roots = places.into_iter().flatten().filter_map(|place| match place.root {
            Root::Local(local) => Some(local),
            _ => None,
        });
        let operands = operands.into_iter().filter_map(|operand| match operand {
            Operand::Local(local) => Some(local),
            Operand::Const(..) => None,
        });
        roots.chain(operands).collect()
    }

    /// Whether it, or a statement within it, passes the test.
    pub fn holds(&self, test: &impl Fn(&Stmt) -> bool) -> bool {
        test(self) || self.blocks().flatten().any(|inner| inner.holds(test))
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        match self {
            Stmt::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            Stmt::Scope(_, body) | Stmt::Loop { body, .. } | Stmt::For { body, .. } => {
                [Some(body), None]
            }
            _ => [None, None],
        }
        .into_iter()
        .flatten()
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        match self {
            Stmt::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            Stmt::Scope(_, body) | Stmt::Loop { body, .. } | Stmt::For { body, .. } => {
                [Some(body), None]
            }
            _ => [None, None],
        }
        .into_iter()
        .flatten()
    }
}

/// Visits every statement, outer ones first.
pub fn walk<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks().for_each(|inner| walk(inner, visit));
    }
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
    /// Set by the refill pass: true while an iteration is between two steps.
    pub resuming: Option<LocalId>,
}

impl Kernel {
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
