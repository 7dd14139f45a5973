//! The printed form of the IR, for dumps and snapshots.
//!
//! `%3` is a local, `@x` a capture and `$Batch` a setting. A temporary shows its type where it is
//! set; other locals are declared at the top of their function.

use std::collections::BTreeSet;
use std::fmt::{Display, Formatter, Result};

use super::*;

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let settings =
            self.parameters.settings.iter().map(|setting| format!("${}", setting.name()));
        if !self.parameters.settings.is_empty() {
            writeln!(f, "settings {}", listed(settings))?;
        }
        self.kernels.iter().try_for_each(|kernel| kernel.fmt(f))
    }
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let printer = Printer(self);
        for (number, function) in self.functions.iter().enumerate() {
            let typed =
                |&local: &LocalId| format!("{}: {}", printer.local(local), self.locals[local.0].ty);
            let result =
                function.result.map_or(String::new(), |local| format!(" -> {}", typed(&local)));
            let (name, parameters) = (function.name, listed(function.parameters.iter().map(typed)));
            let inline = if function.is_inlined { "inline " } else { "" };
            printer.unit(
                f,
                &format!("{inline}fn {name}#{number}({parameters}){result}"),
                &function.body,
            )?;
        }
        if let Some(Reductions { start, merge, finish, .. }) = &self.reductions {
            for (name, step) in [("start", start), ("merge", merge), ("finish", finish)] {
                printer.unit(f, &format!("{name} reductions"), step)?;
            }
        }
        for (name, block) in ["terms of", "start", "merge", "initial", "guard"]
            .iter()
            .zip(self.scan.iter().flat_map(Scan::blocks))
        {
            printer.unit(f, &format!("{name} scans"), block)?;
        }
        if let Some(Jammed { parts, body }) = &self.jammed {
            let parts = listed(parts.iter().map(|part| printer.counters(part)));
            printer.unit(f, &format!("jammed iterations {parts}"), body)?;
        }
        let head = match self.threads {
            None => format!("iteration {}", printer.counters(&self.own_counters())),
            Some(Threads { block, is_one_block: true, .. }) => {
                format!("thread of one block of {block}")
            }
            Some(Threads { block, .. }) => format!("thread in blocks of {block}"),
        };
        printer.unit(f, &head, &self.body)
    }
}

fn listed(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

#[derive(Clone, Copy)]
pub(super) struct Printer<'a>(pub &'a Kernel);

impl Printer<'_> {
    fn unit(self, f: &mut Formatter, head: &str, body: &[Stmt]) -> Result {
        writeln!(f, "{head} {{")?;
        let mut locals = BTreeSet::new();
        walk(body, &mut |stmt| locals.extend(stmt.locals()));
        for id in locals {
            let Local { ty, kind, .. } = self.0.locals[id.0];
            if kind != LocalKind::Temporary
                || ty.scalar().is_none() && ty.target().is_none() && ty.size > 0
            {
                writeln!(f, "  {} {}: {ty}", format!("{kind:?}").to_lowercase(), self.local(id))?;
            }
        }
        self.block(f, body, 1)?;
        writeln!(f, "}}")
    }

    fn block(self, f: &mut Formatter, block: &[Stmt], depth: usize) -> Result {
        let indent = "  ".repeat(depth);
        for stmt in block {
            write!(f, "{indent}{}", self.head(stmt))?;
            let filled =
                stmt.blocks().enumerate().filter(|(n, inner)| *n == 0 || !inner.is_empty());
            for (number, inner) in filled {
                let second = if stmt.is_team() { " merge {" } else { " else {" };
                write!(f, "{}", if number == 0 { " {" } else { second })?;
                match &inner[..] {
                    [] => write!(f, "}}")?,
                    [only @ Stmt::Break(_)] => write!(f, " {} }}", self.head(only))?,
                    _ => {
                        writeln!(f)?;
                        self.block(f, inner, depth + 1)?;
                        write!(f, "{indent}}}")?;
                    }
                }
            }
            writeln!(f)?;
        }
        Ok(())
    }

    /// A statement without the blocks in it.
    pub fn head(self, stmt: &Stmt) -> String {
        let label = |label: &Label| match *label {
            Label::FAILED => "'failed".into(),
            Label(number) => format!("'{number}"),
        };
        match stmt {
            Stmt::Assign(to, rvalue) if to.ty == Ty::unit() && rvalue.has_effect() => {
                self.rvalue(rvalue)
            }
            Stmt::Assign(to, rvalue) => {
                let whole = to.local().filter(|_| to.path.is_empty());
                let is_new =
                    whole.is_some_and(|local| self.0.locals[local.0].kind == LocalKind::Temporary);
                let ty = if is_new { format!(": {}", to.ty) } else { String::new() };
                format!("{}{ty} = {}", self.place(to), self.rvalue(rvalue))
            }
            Stmt::If(condition, ..) => format!("if {}", self.operand(*condition)),
            Stmt::Scope(name, _) => format!("{}:", label(name)),
            Stmt::Break(name) => format!("break {}", label(name)),
            Stmt::Loop { refill, .. } => if *refill { "refill loop" } else { "loop" }.into(),
            Stmt::For { counter, start, end, pace: Pace { step, unroll, refill }, .. } => {
                let step =
                    step.map_or(String::new(), |step| format!(" step {}", self.operand(step)));
                let unroll = unroll.map_or(String::new(), |passes| format!(" unroll {passes}"));
                let [start, end] = [start, end].map(|bound| self.operand(*bound));
                let refill = if *refill { "refill " } else { "" };
                format!("{refill}for {} in {start}..{end}{step}{unroll}", self.local(*counter))
            }
            Stmt::Team(team) => {
                let reduced = team.reductions.as_ref().map_or(String::new(), |all| {
                    format!(" reducing {} with {}", self.local(all.state), self.local(all.other))
                });
                let variables = team.scan.iter().flat_map(|scan| &scan.variables);
                let scanned = variables.map(|own| format!(" scanning {}", self.local(own.local)));
                format!("team over {}{reduced}{}", team.axes, String::from_iter(scanned))
            }
            Stmt::Check { holds, site, values } => {
                let message = self.0.sites[*site].pieces.join("{}");
                let values: String =
                    values.iter().map(|&value| format!(", {}", self.operand(value))).collect();
                format!("check {} else panic#{site}({message:?}{values})", self.operand(*holds))
            }
            Stmt::Touch(touch) => format!("touch {:?} {}", touch.usage, self.place(&touch.place)),
            Stmt::Line(at) => format!("line {}:{}", at.line, at.column),
            Stmt::Guard { holds, .. } => format!("guard {} else", self.operand(*holds)),
            Stmt::Swap(pair) => {
                format!("swap {}, {}", self.0.name(&pair[0]), self.0.name(&pair[1]))
            }
            Stmt::Barrier(Barrier::Block) => "barrier block".into(),
            Stmt::Barrier(Barrier::Lanes(lanes)) => {
                format!("barrier lanes {}", self.operand(*lanes))
            }
            Stmt::Pause => "pause".into(),
            Stmt::Fence(scope) => format!("fence {scope:?}"),
        }
    }

    fn rvalue(self, rvalue: &Rvalue) -> String {
        use Rvalue::*;
        let name = match rvalue {
            Use(operand) => return self.operand(*operand),
            Load(place) => return self.place(place),
            Address(place) => return format!("&{}", self.place(place)),
            Thread(id) => return format!("thread.{id:?}"),
            Len(_) => "Len".into(),
            Unary(op, _) => format!("{op:?}"),
            Binary(op, ..) => format!("{op:?}"),
            Fits(op, ..) => format!("Fits{op:?}"),
            NoWrap(op, ..) => format!("NoWrap{op:?}"),
            Cast(_) => "Cast".into(),
            Resize(_) => "Resize".into(),
            Transmute(_) => "Transmute".into(),
            Math(function, _) => function.name().into(),
            Call(function, _) => format!("{}#{}", self.0.functions[function.0].name, function.0),
            Zeroed => "Zeroed".into(),
            Atomic(AtomicOp::Load, _) => "atomic.Load".into(),
            Atomic(AtomicOp::Store(_), _) => "atomic.Store".into(),
            Atomic(AtomicOp::Swap(_), _) => "atomic.Swap".into(),
            Atomic(AtomicOp::Update(op, _), _) => format!("atomic.{op:?}"),
            Atomic(AtomicOp::CompareExchange(..), _) => "atomic.CompareExchange".into(),
            Atomic(AtomicOp::AddAndForget(_), _) => "atomic.AddAndForget".into(),
            Atomic(AtomicOp::Arrive(..), _) => "atomic.Arrive".into(),
            Select(..) => "Select".into(),
            Recast(..) => "Recast".into(),
            Hide(how, _) => format!("{how:?}"),
            Warp(op, _) => format!("warp.{op:?}"),
        };
        let mut own = rvalue.clone();
        let operands = own.own_operands_mut().into_iter().map(|operand| self.operand(*operand));
        let place = rvalue.place().map(|place| self.place(place));
        format!("{name}({})", listed(place.into_iter().chain(operands)))
    }

    fn counters(self, Counters { iteration, axes }: &Counters) -> String {
        format!(
            "{} at [{}]",
            self.local(*iteration),
            listed(axes.iter().map(|&axis| self.local(axis)))
        )
    }

    fn local(self, local: LocalId) -> String {
        format!("{}%{}", self.0.locals[local.0].name, local.0)
    }

    fn operand(self, operand: Operand) -> String {
        match operand {
            Operand::Const(Scalar::Bool, bits) => Scalar::Bool.display(bits),
            Operand::Const(ty, bits) => format!("{}{}", ty.display(bits), ty.name()),
            Operand::Local(local) => self.local(local),
        }
    }

    fn place(self, place: &Place) -> String {
        let mut text = match place.root {
            Root::Local(local) => self.local(local),
            Root::Capture(capture) => format!("@{}", self.0.captures[capture].name),
            Root::Table(table) => format!("table{table}"),
            Root::Setting(setting) => format!("${}", setting.name()),
            Root::Buffer(buffer, _) => format!("buffer{buffer}"),
        };
        let mut ty = self.0.root_ty(place.root);
        for &proj in &place.path {
            text += &match (proj, ty.record()) {
                (Proj::Field(field), Some(record)) => format!(".{}", record.fields[field].name),
                (Proj::Index(index), _) => format!("[{}]", self.operand(index)),
                (Proj::Range { start, len }, _) => {
                    format!("[{}..+{}]", self.operand(start), self.operand(len))
                }
                _ => ".*".into(),
            };
            ty = proj.apply(ty);
        }
        text
    }
}
