//! From the macros' syntax trees to a typed [`Kernel`].
//!
//! rustc has already checked the code, so types only need to be carried forwards; probes supply
//! the ones that flow backwards. Calls are inlined, and references, tuples and closures stay
//! compile-time values for as long as they can. So `self.cells[i]`, three calls deep, is still a
//! plain path into a captured variable, which is all that the analyses need to read.

mod call;
mod compare;
mod control;
mod copies;
mod expr;
pub mod foreign;
mod intrinsic;
mod iterate;
mod lent;
pub mod objects;
mod operator;
mod outline;
mod parallel;
mod pattern;
mod place;
mod positions;
pub mod recursion;
mod scan;
mod stand_in;
pub mod standard;
mod target;
mod team;
pub mod tree;
mod value;

use std::any::TypeId;
use std::collections::HashMap;
use std::rc::Rc;

pub use parallel::{Input, lower};
use tree::{Library, Probe, ProbeId, Source};
use value::Value;

use crate::ir::*;

/// Why lowering did not reach the end of an expression.
enum Stop {
    /// Control cannot get there either.
    Diverged,
    Refused(Refusal),
    /// It has learnt of recursion or of a tree of calls, and has to start again.
    Again,
}

type Flow<T = Value> = Result<T, Stop>;

#[derive(Clone)]
enum Binding {
    Value(Value),
    /// `let x;`, which gets its type from the first assignment.
    Deferred(usize),
}

/// The function or closure being inlined.
#[derive(Clone, Default)]
struct Frame {
    source: Rc<Source>,
    /// Library code reports its caller's position, as `#[track_caller]` does.
    in_library: bool,
    /// The code is an `unsafe` stand-in's, or what that calls. It reports its caller's position too,
    /// and its small arrays are unrolled, as the crate's own are.
    is_promised: bool,
    /// The library functions that are running, outermost first, since the user's code called one.
    within: Vec<&'static str>,
    /// The result type that the caller of a library function asks for.
    result: Option<Ty>,
    names: Vec<(&'static str, Binding)>,
    /// Whether unbound names are the loop's captures.
    sees_captures: bool,
    /// The buffers that the team loop around has borrowed once, for all its iterations.
    lent: &'static [Vec<String>],
    breakables: Vec<control::Breakable>,
    returns_to: Option<Label>,
}

struct Lowerer {
    kernel: Kernel,
    library: Library,
    spec: &'static tree::Loop,
    inputs: Vec<Input>,
    block: Block,
    at: Location,
    frame: Frame,
    implementors: Rc<[tree::Implementor]>,
    recursion: recursion::Recursion,
    large: HashMap<TypeId, outline::Large>,
    /// An attempt has found several large functions that are called again.
    is_call_tree: bool,
    closures: Vec<call::Code>,
    deferred: Vec<Option<LocalId>>,
    exits: HashMap<Label, Vec<control::Exit>>,
    /// Code that belongs where an empty `Scope` of this label stands.
    patches: HashMap<Label, Block>,
    teams: team::Teams,
}

/// More than a device compiler gets through in reasonable time.
const MAX_LOCALS: usize = 500_000;

impl Lowerer {
    fn refuse<T>(&self, message: impl Into<String>) -> Flow<T> {
        Err(Stop::Refused(Refusal { at: self.at, message: message.into() }))
    }

    fn probe(&self, id: ProbeId) -> Flow<Probe> {
        self.probe_in(&self.frame.source, id)
    }

    fn probe_in(&self, source: &Source, (group, index): ProbeId) -> Flow<Probe> {
        match source.probes[group][index]() {
            Probe::Refused(why) => self.refuse(why),
            Probe::Indexer(index, _) => Ok(Probe::Callee(index)),
            probe => Ok(probe),
        }
    }

    fn probed_ty_in(&self, source: &Source, id: Option<ProbeId>) -> Flow<Option<Ty>> {
        match id.map(|id| self.probe_in(source, id)).transpose()? {
            Some(Probe::Type(ty)) => Ok(Some(ty)),
            _ => Ok(None),
        }
    }

    fn probed_ty(&self, id: Option<ProbeId>) -> Flow<Option<Ty>> {
        self.probed_ty_in(&self.frame.source, id)
    }

    /// Forgets the names that `build` binds.
    fn scoped<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.frame.names.len();
        let result = build(self);
        self.frame.names.truncate(depth);
        result
    }

    /// Panics on the device unless `holds`. Each `{}` of the message shows one of the values.
    fn check(&mut self, holds: Operand, message: &str, values: &[Operand]) {
        self.check_pieces(holds, message.split("{}").map(String::from).collect(), values);
    }

    fn check_pieces(&mut self, holds: Operand, pieces: Vec<String>, values: &[Operand]) {
        if self.frame.is_promised && holds == Operand::Const(Scalar::Bool, 1) {
            return;
        }
        let types = values.iter().map(|&value| self.kernel.scalar(value)).collect();
        self.kernel.sites.push(Site { at: self.at, pieces, values: types });
        let site = self.kernel.sites.len() - 1;
        self.emit(Stmt::Check { holds, site, values: values.to_vec() });
    }
}

impl Build for Lowerer {
    fn parts(&mut self) -> (&mut Kernel, &mut Block) {
        (&mut self.kernel, &mut self.block)
    }

    fn folded(&self, op: BinaryOp, left: Operand, right: Operand) -> Option<Operand> {
        self.of_positions(op, left, right)
    }
}

/// Turns divergence into `None`, for code that goes on after a branch.
fn reached<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Diverged) => Ok(None),
        Err(refused) => Err(refused),
    }
}
