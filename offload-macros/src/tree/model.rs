// The syntax of offloaded code. Both crates compile this file: the macros write its types as JSON,
// and the runtime reads them. Each supplies `Json`, `UnaryOp` and `BinaryOp`.

/// A probe's group, which is one statement's, and its position in it.
pub type ProbeId = (usize, usize);

#[derive(Json)]
pub struct Function {
    pub name: String,
    pub receiver: Option<Receiver>,
    /// Each with its type, unless that is a closure or an iterator.
    pub params: Vec<(Pat, Option<ProbeId>)>,
    pub result: Option<ProbeId>,
    /// The CPU runs other code in place of its body, and nothing is known of that.
    pub is_stand_in: bool,
    /// The CPU runs other code, which by an `unsafe` promise does the same.
    pub is_promised: bool,
    /// The CPU counts how many calls of it are active.
    pub counts_calls: bool,
    pub body: Expr,
}

#[derive(Json, Clone, Copy, PartialEq)]
pub enum Receiver {
    Value,
    Shared,
    Mutable,
}

/// A parallel loop: its clauses, and its body with the header desugared to counters.
#[derive(Json)]
pub struct Loop {
    pub captures: Vec<CaptureSpec>,
    pub counters: Vec<String>,
    pub iteration: String,
    pub label: Option<String>,
    pub writable: Vec<Vec<String>>,
    pub independent: Vec<Vec<String>>,
    pub present: Vec<Vec<String>>,
    pub specialized: Vec<Vec<String>>,
    /// The captures that are scans.
    pub scans: Vec<usize>,
    pub is_target: bool,
    /// For a target, the variables that a data region holds, each with the number of its region.
    /// One of which only a section is mapped has a number to itself.
    pub held: Vec<(Vec<String>, usize)>,
    pub body: Expr,
}

#[derive(Json)]
pub struct CaptureSpec {
    /// As the user wrote it.
    pub name: String,
    /// The variable and fields by which the body reaches it.
    pub path: Vec<String>,
    pub role: Role,
}

#[derive(Json, Clone, Copy, PartialEq)]
pub enum Role {
    Mapped,
    Private,
    Reduction(BinaryOp),
    /// `minloc` with `Lt`, `maxloc` with `Gt`.
    Location(BinaryOp),
    /// The probes of `Reduce::identity` and `Reduce::merge`.
    Merge(ProbeId, ProbeId),
}

#[derive(Json)]
pub enum TypeRef {
    /// Follows from the context.
    Inferred,
    Primitive(String),
    Probe(ProbeId),
}

#[derive(Json)]
pub enum Expr {
    /// The line and column of the expression inside.
    At(u32, u32, Box<Expr>),
    Int(String, TypeRef),
    Float(String, TypeRef),
    Bool(bool),
    Char(u32),
    Text(String),
    Name(String),
    /// A constant, or a function passed by name.
    Const(ProbeId),
    Field(Box<Expr>, String),
    Index(Box<Expr>, Box<Expr>, Option<ProbeId>),
    Deref(Box<Expr>),
    Borrow(bool, Box<Expr>),
    Cast(Box<Expr>, TypeRef),
    Unary(UnaryOp, Box<Expr>, Option<ProbeId>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>, Option<ProbeId>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Assign(Box<Expr>, Box<Expr>),
    Compound(BinaryOp, Box<Expr>, Box<Expr>, Option<ProbeId>),
    /// `_` on the left of an assignment.
    Discard,
    Tuple(Vec<Expr>),
    Array(Vec<Expr>, Option<ProbeId>),
    /// An element, and the type of the array.
    Repeat(Box<Expr>, ProbeId),
    Range(Option<Box<Expr>>, Option<Box<Expr>>, bool),
    /// A struct or variant by name, its type, its fields and the base after `..`.
    Construct(String, Option<ProbeId>, Vec<(String, Expr)>, Option<Box<Expr>>),
    Call(ProbeId, Vec<Expr>),
    Method(String, Option<ProbeId>, Box<Expr>, Vec<Expr>),
    /// A call of a closure.
    Invoke(Box<Expr>, Vec<Expr>),
    Intrinsic(String, Vec<Expr>),
    Closure(Box<Closure>),
    Block(Option<String>, Vec<Statement>, Option<Box<Expr>>),
    If(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    Let(Pat, Box<Expr>),
    Match(Box<Expr>, Vec<(Pat, Option<Expr>, Expr)>),
    /// A label, whether to refill, and the body.
    Loop(Option<String>, bool, Box<Expr>),
    For(Option<String>, bool, Pat, Box<Expr>, Box<Expr>),
    Team(Box<Team>),
    Break(Option<String>, Option<Box<Expr>>),
    Continue(Option<String>),
    Return(Option<Box<Expr>>),
    /// `?`, and how it converts an error.
    Try(Box<Expr>, Option<ProbeId>),
    /// The message, cut at each spot where one of the values goes.
    Panic(Vec<String>, Vec<Expr>),
}

/// A `team` loop. The variables that it names are set just before it.
#[derive(Json)]
pub struct Team {
    pub label: Option<String>,
    pub axes: Vec<TeamAxis>,
    pub iteration: String,
    /// Each name holds a `&mut` to the user's variable, and in the body to a thread's copy.
    pub reductions: Vec<(String, Role)>,
    /// The same for the outer loop's array reductions that the body updates.
    pub outer_arrays: Vec<String>,
    /// The names among `reductions` that are scans, each with a key: the user's name, `@` and its position.
    pub scans: Vec<(String, String)>,
    /// Arrays of the outer body.
    pub independent: Vec<String>,
    /// The buffers that the CPU borrows before the loop, and then indexes as slices or views.
    pub lent: Vec<Vec<String>>,
    /// It calls a variable of the function or of the outer body.
    pub calls_closure: bool,
    pub body: Expr,
}

#[derive(Json)]
pub struct TeamAxis {
    /// It counts from 0.
    pub counter: String,
    pub count: String,
    /// The start and the end, if the header is a plain range.
    pub bounds: Vec<String>,
}

#[derive(Json)]
pub struct Closure {
    /// The outer variables that a `move` closure mentions.
    pub moved: Vec<String>,
    pub params: Vec<(Pat, Option<ProbeId>)>,
    pub result: Option<ProbeId>,
    pub body: Expr,
}

#[derive(Json)]
pub enum Statement {
    /// A pattern, its type if that can cause a coercion, the value and the `else` block.
    Let(Pat, Option<ProbeId>, Option<Expr>, Option<Expr>),
    Expr(Expr),
    /// The value of a `#[cfg]`, and the statement under it.
    Configured(Expr, Box<Statement>),
}

#[derive(Json)]
pub enum Pat {
    Wild,
    /// `..` among the parts of a tuple or slice.
    Rest,
    /// A name, whether it is `mut`, whether it is `ref` (and then `ref mut`), and what follows `@`.
    Bind(String, bool, Option<bool>, Option<Box<Pat>>),
    Equal(Box<Expr>),
    Range(Option<Box<Expr>>, Option<Box<Expr>>, bool),
    Tuple(Vec<Pat>),
    /// A tuple struct, or a tuple or unit variant.
    Positional(String, Vec<Pat>),
    Named(String, Vec<(String, Pat)>),
    Slice(Vec<Pat>),
    Deref(Box<Pat>),
    Or(Vec<Pat>),
}
