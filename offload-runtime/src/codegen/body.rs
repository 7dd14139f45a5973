//! Statements, places and operations as C++.

use std::collections::BTreeSet;

use super::refill::Marked;
use super::types::{self, Types};
use super::{Parameters, Passing, Proof, Scratch, Tuning};
use crate::ir::*;

pub struct Printer<'a> {
    pub kernel: &'a Kernel,
    pub parameters: &'a Parameters,
    pub tuning: &'a Tuning,
    pub types: Types,
    pub proof: &'a Proof,
    /// Which of the iterations that a thread runs together is being printed.
    pub part: Option<usize>,
    /// How many loops are around the statement that is being printed.
    pub loops: usize,
    /// The locals that hold an end of one of `std`'s iterators.
    pub iterator_ends: BTreeSet<LocalId>,
    /// The locals that something reads.
    read: BTreeSet<LocalId>,
    /// The block is the step of a refilled loop, which is not a function of its own.
    pub is_step: bool,
    /// The refilled loop that is being printed.
    pub marked: Option<Marked>,
    /// Under `fast_math`, the locals that hold a square root, and of what.
    roots: Vec<(Operand, Operand)>,
    text: String,
    line: Location,
    printed_line: Option<Location>,
}

impl<'a> Printer<'a> {
    pub fn new(
        kernel: &'a Kernel,
        parameters: &'a Parameters,
        tuning: &'a Tuning,
        proof: &'a Proof,
    ) -> Self {
        let (types, text) = Default::default();
        Printer {
            kernel,
            parameters,
            tuning,
            types,
            proof,
            part: None,
            loops: 0,
            iterator_ends: BTreeSet::new(),
            read: read_in(&kernel.body),
            is_step: false,
            marked: None,
            roots: Vec::new(),
            text,
            line: kernel.at,
            printed_line: None,
        }
    }

    /// What tells one part's locals and labels from another's.
    fn suffix(&self) -> String {
        self.part.map_or(String::new(), |part| format!("p{part}"))
    }

    pub fn local(&self, id: LocalId) -> String {
        let local = &self.kernel.locals[id.0];
        let part = if local.kind == LocalKind::Persistent { String::new() } else { self.suffix() };
        match types::identifier(local.name).trim_start_matches('_') {
            "" => format!("v{}{part}", id.0),
            name => format!("v{}{part}_{name}", id.0),
        }
    }

    pub(super) fn label(&self, label: &Label) -> String {
        format!("after{}{}", label.0, self.suffix())
    }

    /// The locals that outlive an iteration, or else those of the body.
    pub fn declarations(&mut self, persistent: bool) -> String {
        let kernel = self.kernel;
        if !persistent {
            let mut locals = mentioned(&kernel.body);
            locals.extend(kernel.counters.iter().chain([&kernel.iteration]));
            return self.declare(locals, false);
        }
        self.declare((0..kernel.locals.len()).map(LocalId).collect(), true)
    }

    fn declare(&mut self, locals: BTreeSet<LocalId>, persistent: bool) -> String {
        let mut text = String::new();
        for id in locals {
            let local = &self.kernel.locals[id.0];
            if (local.kind == LocalKind::Persistent) == persistent && local.ty.size > 0 {
                let zeroed = if persistent { "{}" } else { "" };
                text += &format!("    {} {}{zeroed};\n", self.types.name(local.ty), self.local(id));
            }
        }
        text
    }

    /// Points each `private` slice at this thread's cells.
    pub fn scratch(&mut self) -> String {
        let mut text = String::new();
        for (&(capture, local), scratch) in self.kernel.privates.iter().zip(&self.tuning.scratch) {
            let Some(cells) = self.kernel.locals[local.0].ty.target() else { continue };
            let element = self.types.name(cells.element().unwrap_or(cells));
            let (name, template) = (self.local(local), self.root(Root::Capture(capture)));
            text += &match scratch {
                Scratch::Local(capacity) => format!(
                    "  {element} {name}_cells[{capacity}] = {{}};\n  \
                     {name} = {{{name}_cells, {template}.len}};\n"
                ),
                Scratch::Global => format!("  {name} = own_row({template});\n"),
            };
        }
        text
    }

    /// With `standalone`, the block declares its own locals and a fault merely ends it.
    pub fn block(&mut self, block: &[Stmt], standalone: bool) -> String {
        self.printed_line = None;
        self.statements(block, 2);
        let text = std::mem::take(&mut self.text);
        if !standalone {
            return text;
        }
        let locals = self.declare(mentioned(block), false);
        format!("  [&]() INLINE {{\n{locals}{text}    return Done;\n  }}();\n")
    }

    pub(super) fn printed_len(&self) -> usize {
        self.text.len()
    }

    pub(super) fn print(&mut self, depth: usize, code: &str) {
        self.text += &format!("{:1$}{code}\n", "", 2 * depth.min(20));
    }

    /// Prints one Rust line's statements on one C++ line, so that a single directive covers them.
    fn print_code(&mut self, depth: usize, code: &str) {
        let here = Location { column: 0, ..self.line };
        if self.printed_line == Some(here) && self.text.ends_with(";\n") {
            self.text.pop();
            self.text += &format!(" {code}\n");
        } else {
            let safe = |c: char| if c == '"' || c == '\\' || c.is_control() { '/' } else { c };
            let file: String = here.file.chars().map(safe).collect();
            self.text += &format!("#line {} \"{file}\"\n", here.line.max(1));
            self.print(depth, code);
        }
        self.printed_line = Some(here);
    }

    pub(super) fn nested(&mut self, head: &str, block: &[Stmt], depth: usize) {
        self.print(depth, &format!("{head}{{"));
        self.statements(block, depth + 1);
        self.print(depth, "}");
    }

    pub(super) fn statements(&mut self, block: &[Stmt], depth: usize) {
        for stmt in block {
            let is_loop = usize::from(matches!(stmt, Stmt::Loop { .. } | Stmt::For { .. }));
            self.loops += is_loop;
            match stmt {
                Stmt::Assign(place, _) if place.ty.size == 0 => {}
                Stmt::Assign(place, rvalue) => {
                    let code = self.assignment(place, rvalue);
                    self.print_code(depth, &code);
                }
                Stmt::If(condition, then, otherwise) => {
                    let condition = self.operand(*condition);
                    if let ([], [Stmt::Break(label)]) = (&then[..], &otherwise[..]) {
                        let jump = self.jump(*label);
                        self.print_code(depth, &format!("if (!{condition}) {jump};"));
                    } else if then.is_empty() {
                        self.nested(&format!("if (!{condition}) "), otherwise, depth);
                    } else {
                        self.nested(&format!("if ({condition}) "), then, depth);
                        self.nested("else ", otherwise, depth);
                    }
                }
                Stmt::Scope(label, body) => {
                    self.nested("", body, depth);
                    self.print(depth, &format!("{}: {{}}", self.label(label)));
                }
                Stmt::Break(label) => {
                    let jump = self.jump(*label);
                    self.print_code(depth, &format!("{jump};"));
                }
                Stmt::Loop { body, .. } if matches!(body.last(), Some(Stmt::Yield)) => {
                    self.marked_loop(body, depth);
                }
                Stmt::Loop { body, .. } => self.nested("for (;; keep_looping()) ", body, depth),
                Stmt::For { counter, start, end, body } => {
                    self.print(depth, &self.counting(*counter, *start, *end));
                    self.statements(body, depth + 1);
                    self.print(depth, "}");
                }
                Stmt::Check { site, .. } if self.proof.checks[*site] => {}
                Stmt::Check { holds, site, values } => {
                    let values =
                        values.iter().map(|value| format!(", bits_of({})", self.operand(*value)));
                    let (values, holds): (String, _) = (values.collect(), self.operand(*holds));
                    let leave = self.failure(&format!("fail(args.launch, {site}{values})"));
                    self.print_code(depth, &format!("if (UNLIKELY(!{holds})) {leave};"));
                }
                Stmt::Line(at) => self.line = *at,
                Stmt::Touch(_) | Stmt::Yield => {}
            }
            self.loops -= is_loop;
        }
    }

    fn assignment(&mut self, place: &Place, rvalue: &Rvalue) -> String {
        let whole = place.local().filter(|_| place.path.is_empty());
        match (rvalue, whole) {
            (Rvalue::Math(Math::Sqrt, of), Some(local)) if self.tuning.fast_math => {
                self.roots.push((Operand::Local(local), of[0]));
            }
            (Rvalue::Load(from), Some(local)) if self.is_iterator_end(from) => {
                self.iterator_ends.insert(local);
            }
            (Rvalue::Atomic(AtomicOp::Update(BinaryOp::Add, value), cell), Some(local))
                if !self.read.contains(&local) && self.is_in_global_memory(cell) =>
            {
                return self.exact_addition(cell, *value).unwrap_or_else(|| {
                    let (ty, cell) = (self.types.name(place.ty), self.place(cell));
                    format!("atomic_add_and_forget(({ty}*)&{cell}, {})", self.operand(*value))
                }) + ";";
            }
            _ => {}
        }
        let value = match whole {
            Some(local) if self.is_small(Operand::Local(local)) => self.small(rvalue, place.ty),
            _ => self.rvalue(rvalue, place.ty),
        };
        format!("{} = {value};", self.place(place))
    }

    fn is_in_global_memory(&self, cell: &Place) -> bool {
        let copied = self.tuning.gathered.iter().map(|(path, _)| path);
        let mut copied = copied.chain(self.tuning.chunked.iter().flatten());
        Path::of(cell).is_some_and(|cell| copied.all(|array| array.capture != cell.capture))
    }

    pub(super) fn operand(&self, operand: Operand) -> String {
        match operand {
            Operand::Const(ty, bits) => types::literal(ty, bits),
            Operand::Local(local) => self.local(local),
        }
    }

    fn root(&mut self, root: Root) -> String {
        let ty = self.types.name(self.kernel.root_ty(root));
        match root {
            Root::Local(local) => self.local(local),
            Root::Table(table) => format!("(*({ty}*)table{table})"),
            Root::Capture(capture) => match self.parameters.captures[capture] {
                Passing::Inline(_) => format!("args.c{capture}"),
                Passing::Indirect(_) => format!("(*args.c{capture})"),
            },
        }
    }

    /// An lvalue; for a slice, its `Slice`.
    pub(super) fn place(&mut self, place: &Place) -> String {
        let mut ty = self.kernel.root_ty(place.root);
        let mut text = if ty.size == 0 { "nothing<Empty>()".into() } else { self.root(place.root) };
        for (depth, &proj) in place.path.iter().enumerate() {
            let part = proj.apply(ty);
            let has_storage = ty.size > 0 || ty.is_slice();
            let cells = || self.cells(place, depth).unwrap_or(format!("{text}.at"));
            text = match proj {
                Proj::Range { start, len } => {
                    let cells = if has_storage { cells() } else { "8".into() };
                    let element = self.types.name(Step::Element.apply(ty));
                    let (start, len) = (self.operand(start), self.operand(len));
                    format!("Slice<{element}>{{({element}*){cells} + {start}, {len}}}")
                }
                Proj::Deref if part.is_slice() => text,
                _ if !has_storage || part.size == 0 => {
                    format!("nothing<{}>()", self.types.name(part))
                }
                Proj::Deref => format!("(*{text})"),
                Proj::Field(field) => {
                    format!("{text}.{}", types::field(ty.record().expect("a record"), field))
                }
                Proj::Index(index) => format!("{}[{}]", cells(), self.operand(index)),
            };
            ty = part;
        }
        text
    }

    /// The pointer that stands in for the buffer at the first `depth` projections, if one does.
    fn cells(&self, place: &Place, depth: usize) -> Option<String> {
        let mut path = Path::of(place)?;
        path.steps.truncate(depth);
        let chunked = self.tuning.chunked.iter().flatten().position(|known| *known == path);
        let gathered = self.tuning.gathered.iter().position(|(known, _)| *known == path);
        let direct = self.parameters.direct.iter().position(|known| known.path == path);
        let named = [("own", chunked), ("gathered", gathered), ("b", direct)];
        named.into_iter().find_map(|(name, index)| Some(format!("{name}{}", index?)))
    }

    pub(super) fn rvalue(&mut self, rvalue: &Rvalue, ty: Ty) -> String {
        let name = self.types.name(ty);
        let list = |this: &Self, operands: &[Operand]| {
            operands.iter().map(|operand| this.operand(*operand)).collect::<Vec<_>>().join(", ")
        };
        match rvalue {
            Rvalue::Use(operand) => self.operand(*operand),
            Rvalue::Load(place) => {
                match self.tuning.constants.iter().find(|known| known.0 == *place) {
                    Some((_, bits)) => {
                        types::literal(ty.scalar().expect("constants are scalars"), *bits)
                    }
                    None => self.place(place),
                }
            }
            Rvalue::Address(place) if place.ty.is_slice() => {
                match self.cells(place, place.path.len()) {
                    Some(cells) => {
                        let element = self.types.name(Step::Element.apply(place.ty));
                        format!("{name}{{({element}*){cells}, {}.len}}", self.place(place))
                    }
                    None => self.place(place),
                }
            }
            Rvalue::Address(place) => format!("({name})&{}", self.place(place)),
            Rvalue::Len(place) => format!("{}.len", self.place(place)),
            Rvalue::Unary(op, a) => format!("{op:?}::of({})", self.operand(*a)),
            Rvalue::Binary(op, a, b) => {
                if let (BinaryOp::Div, Some(&(_, square))) =
                    (op, self.roots.iter().find(|root| root.0 == *b))
                {
                    return format!(
                        "{} * reciprocal_root({})",
                        self.operand(*a),
                        self.operand(square)
                    );
                }
                self.binary(*op, *a, *b)
            }
            Rvalue::Fits(op, a, b) => self.fits(*op, *a, *b),
            Rvalue::Cast(a) => format!("cast<{name}>({})", self.operand(*a)),
            Rvalue::Transmute(a) => format!("transmute<{name}>({})", self.operand(*a)),
            Rvalue::Math(function, arguments) => {
                format!("rust_{}({})", function.name(), list(self, arguments))
            }
            Rvalue::Multiprocessor => "multiprocessor()".into(),
            Rvalue::Zeroed => format!("zeroed<{name}>()"),
            Rvalue::Atomic(op, place) => {
                if let AtomicOp::Update(_, value) = *op
                    && let Some(addition) = self.exact_addition(place, value)
                {
                    return addition;
                }
                let mut chunked = self.tuning.chunked.iter().flatten();
                let is_own = chunked.any(|rows| place.root == Root::Capture(rows.capture));
                let cell = format!("({name}*)&{}", self.place(place));
                let (function, operands) = match *op {
                    AtomicOp::Load => return format!("atomic_load({cell})"),
                    AtomicOp::Store(a) => ("atomic_store".into(), vec![a]),
                    AtomicOp::Swap(a) => ("atomic_update<Replace>".into(), vec![a]),
                    AtomicOp::Update(op, a) if is_own => (format!("own_update<{op:?}>"), vec![a]),
                    AtomicOp::Update(op, a) => (format!("atomic_update<{op:?}>"), vec![a]),
                    AtomicOp::CompareExchange(a, b) => {
                        ("atomic_compare_exchange".into(), vec![a, b])
                    }
                };
                format!("{function}({cell}, {})", list(self, &operands))
            }
        }
    }
}

fn mentioned(block: &[Stmt]) -> BTreeSet<LocalId> {
    let mut locals = BTreeSet::new();
    walk(block, &mut |stmt| match stmt {
        Stmt::Assign(place, rvalue) => {
            for place in rvalue.place().into_iter().chain([place]) {
                if let Root::Local(local) = place.root {
                    locals.insert(local);
                }
            }
        }
        Stmt::For { counter, .. } => drop(locals.insert(*counter)),
        _ => {}
    });
    locals
}

fn read_in(block: &[Stmt]) -> BTreeSet<LocalId> {
    let mut read = BTreeSet::new();
    walk(block, &mut |stmt| {
        // The destination comes first.
        let sets_local = matches!(stmt, Stmt::Assign(to, _) if to.local().is_some());
        read.extend(stmt.locals().into_iter().skip(sets_local.into()));
    });
    read
}
