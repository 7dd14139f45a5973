//! Places and operations as C++.

use super::{Printer, types};
use crate::ir::BinaryOp::*;
use crate::ir::*;

/// C++'s operator, where that means the same on numbers that do not overflow.
fn symbol(op: BinaryOp) -> &'static str {
    match op {
        Add => "+",
        Sub => "-",
        Mul => "*",
        Eq => "==",
        Ne => "!=",
        Lt => "<",
        Le => "<=",
        Gt => ">",
        Ge => ">=",
        _ => unreachable!("the prelude has a function for it"),
    }
}

impl Printer<'_> {
    pub(super) fn local(&self, id: LocalId) -> String {
        let name = || match types::identifier(self.kernel.locals[id.0].name).trim_start_matches('_')
        {
            "" => format!("v{}", id.0),
            name => format!("v{}_{name}", id.0),
        };
        self.names[id.0].get_or_init(name).clone()
    }

    /// The name of a capture or a setting in `Arguments`.
    pub(super) fn member(&self, root: Root) -> String {
        match root {
            Root::Capture(capture) => {
                format!("c{capture}_{}", types::identifier(&self.kernel.captures[capture].name))
            }
            Root::Setting(setting) => setting.name(),
            _ => unreachable!("not a parameter"),
        }
    }

    pub(super) fn operand(&self, operand: Operand) -> String {
        match operand {
            Operand::Const(ty, bits) => types::literal(ty, bits),
            Operand::Local(local) => self.local(local),
        }
    }

    fn list(&self, operands: &[Operand]) -> String {
        Vec::from_iter(operands.iter().map(|&operand| self.operand(operand))).join(", ")
    }

    fn root(&mut self, root: Root) -> String {
        match root {
            Root::Local(local) => self.local(local),
            Root::Table(table) => {
                format!("(*({}*)table{table})", self.types.name(self.kernel.root_ty(root)))
            }
            Root::Buffer(buffer, _) => format!("b{buffer}"),
            Root::Capture(capture)
                if matches!(self.parameters.captures[capture], Passing::Indirect(_)) =>
            {
                format!("(*args.{})", self.member(root))
            }
            Root::Capture(_) | Root::Setting(_) => format!("args.{}", self.member(root)),
        }
    }

    /// An lvalue; for a slice, its `Slice`.
    pub(super) fn place(&mut self, place: &Place) -> String {
        let mut ty = self.kernel.root_ty(place.root);
        let has_storage = |ty: Ty| ty.size > 0 || ty.is_slice();
        let mut text =
            if has_storage(ty) { self.root(place.root) } else { "nothing<Empty>()".into() };
        for (depth, &proj) in place.path.iter().enumerate() {
            let part = proj.apply(ty);
            let is_bare = depth == 0 && matches!(place.root, Root::Buffer(..));
            let cells = || if is_bare { text.clone() } else { format!("{text}.at") };
            text = match proj {
                Proj::Range { start, len } => {
                    let cells = if has_storage(ty) { cells() } else { "8".into() };
                    let element = self.types.name(Step::Element.apply(ty));
                    let (start, len) = (self.operand(start), self.operand(len));
                    format!("Slice<{element}>{{({element}*){cells} + {start}, {len}}}")
                }
                Proj::Deref if part.is_slice() => text,
                _ if !has_storage(ty) || part.size == 0 => {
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

    pub(super) fn rvalue(&mut self, rvalue: &Rvalue, ty: Ty) -> String {
        let name = self.types.name(ty);
        let infix = |op, a, b| format!("{} {} {}", self.operand(a), symbol(op), self.operand(b));
        match *rvalue {
            Rvalue::Use(operand) => self.operand(operand),
            Rvalue::Load(ref place) => self.place(place),
            Rvalue::Address(ref place) if place.ty.is_slice() => self.place(place),
            Rvalue::Address(ref place) => format!("({name})&{}", self.place(place)),
            Rvalue::Len(ref place) => format!("{}.len", self.place(place)),
            Rvalue::Recast(ref place, len) => {
                let cell = self.types.name(Step::Element.apply(Step::Deref.apply(ty)));
                let (address, cells) = if place.ty.is_slice() { ("", ".at") } else { ("&", "") };
                let (start, len) = (self.place(place), self.operand(len));
                format!("{name}{{({cell}*){address}{start}{cells}, {len}}}")
            }
            Rvalue::Unary(op, a) => format!("{op:?}::of({})", self.operand(a)),
            Rvalue::Binary(op, a, b) if op.is_comparison() => infix(op, a, b),
            Rvalue::NoWrap(op, a, b) => infix(op, a, b),
            Rvalue::Binary(op, a, b) => format!("{op:?}::of({})", self.list(&[a, b])),
            Rvalue::Fits(op, a, b) => format!("{op:?}::fits({})", self.list(&[a, b])),
            Rvalue::Select(condition, a, b) => {
                format!("{} ? {} : {}", self.operand(condition), self.operand(a), self.operand(b))
            }
            Rvalue::Cast(a) | Rvalue::Resize(a) => format!("cast<{name}>({})", self.operand(a)),
            Rvalue::Transmute(a) => format!("transmute<{name}>({})", self.operand(a)),
            Rvalue::Math(function, ref arguments) => {
                format!("rust_{}({})", function.name(), self.list(arguments))
            }
            Rvalue::Call(function, ref arguments) => {
                let has_bytes = |argument: &&Operand| {
                    argument.local().is_none_or(|id| self.kernel.locals[id.0].ty.size > 0)
                };
                let passed = arguments
                    .iter()
                    .filter(has_bytes)
                    .map(|&argument| format!(", {}", self.operand(argument)));
                format!(
                    "{}(THIS_THREAD args{})",
                    self.function_name(function),
                    String::from_iter(passed)
                )
            }
            Rvalue::Zeroed => format!("zeroed<{name}>()"),
            Rvalue::Atomic(op, ref cell) => self.atomic(op, cell, ty),
            Rvalue::Hide(Hiding::Unrelated, a) => format!("unrelated({})", self.operand(a)),
            Rvalue::Hide(Hiding::Remade, a) => format!("{name}(remade({}))", self.operand(a)),
            Rvalue::Hide(Hiding::Pinned, a) => format!("pinned({})", self.operand(a)),
            Rvalue::Thread(ThreadId::InBlock) => "thread_in_block()".into(),
            Rvalue::Thread(ThreadId::BlockSize) => "block_size()".into(),
            Rvalue::Thread(ThreadId::Block) => "block_in_grid()".into(),
            Rvalue::Thread(ThreadId::Blocks) => "grid_size()".into(),
            Rvalue::Thread(ThreadId::Multiprocessor) => "multiprocessor()".into(),
            Rvalue::Warp(op, ref arguments) => {
                let function = match op {
                    WarpOp::Vote => "lanes_where",
                    WarpOp::AnyInBlock => "any_in_block",
                    WarpOp::Active => "lanes_here",
                    WarpOp::CountActive => "count_lanes_here",
                    WarpOp::ShuffleFrom => "from_lane",
                    WarpOp::ShuffleDown => "from_lane_above",
                };
                format!("{function}({})", self.list(arguments))
            }
        }
    }

    fn atomic(&mut self, op: AtomicOp, cell: &Place, result: Ty) -> String {
        let (function, operands) = match op {
            AtomicOp::Load => ("atomic_load".into(), vec![]),
            AtomicOp::Store(a) => ("atomic_store".into(), vec![a]),
            AtomicOp::Swap(a) => ("atomic_update<Replace>".into(), vec![a]),
            AtomicOp::Update(op, a) => (format!("atomic_update<{op:?}>"), vec![a]),
            AtomicOp::CompareExchange(a, b) => ("atomic_compare_exchange".into(), vec![a, b]),
            AtomicOp::Arrive(a, b) => ("arrive".into(), vec![a, b]),
            AtomicOp::AddAndForget(a) => ("atomic_add_and_forget".into(), vec![a]),
        };
        let ty = self.types.name(if result.size > 0 { result } else { cell.ty });
        let operands = String::from_iter(
            operands.iter().map(|&operand| format!(", {}", self.operand(operand))),
        );
        format!("{function}(({ty}*)&{}{operands})", self.place(cell))
    }
}
