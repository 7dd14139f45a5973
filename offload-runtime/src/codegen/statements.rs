//! Statements as C++, under `#line` directives that lead back to the user's source.

use super::Printer;
use crate::ir::*;

impl Printer<'_> {
    fn print(&mut self, depth: usize, code: &str) {
        const INDENT: &str = "                                        ";
        self.text.extend([&INDENT[..INDENT.len().min(2 * depth)], code, "\n"]);
    }

    /// Prints one Rust line's statements on one C++ line, so that a single directive covers them.
    fn print_code(&mut self, depth: usize, code: &str) {
        let here = Location { column: 0, ..self.line };
        if self.printed_line == Some(here) && self.text.ends_with(";\n") {
            self.text.pop();
            self.text.extend([" ", code, "\n"]);
        } else {
            let safe = |c: char| if c == '"' || c == '\\' || c.is_control() { '/' } else { c };
            let file = self
                .files
                .entry(here.file)
                .or_insert_with(|| here.file.chars().map(safe).collect());
            self.text.extend(["#line ", &here.line.max(1).to_string(), " \"", file, "\"\n"]);
            self.print(depth, code);
        }
        self.printed_line = Some(here);
    }

    fn nested(&mut self, head: &str, block: &[Stmt], depth: usize) {
        self.print(depth, &format!("{head}{{"));
        self.statements(block, depth + 1);
        self.print(depth, "}");
    }

    pub(super) fn statements(&mut self, block: &[Stmt], depth: usize) {
        for stmt in block {
            if let Some(code) = self.simple(stmt) {
                self.print_code(depth, &code);
                continue;
            }
            match stmt {
                Stmt::If(condition, then, otherwise) => {
                    self.nested(&format!("if ({}) ", self.operand(*condition)), then, depth);
                    if !otherwise.is_empty() {
                        self.nested("else ", otherwise, depth);
                    }
                }
                Stmt::Guard { holds, otherwise } => {
                    self.nested(
                        &format!("if (UNLIKELY(!{})) ", self.operand(*holds)),
                        otherwise,
                        depth,
                    );
                }
                Stmt::Scope(label, body) => {
                    self.nested("", body, depth);
                    self.print(depth, &format!("after{}: {{}}", label.0));
                }
                Stmt::Loop { body, .. } => self.nested("for (;; keep_looping()) ", body, depth),
                Stmt::For { counter, start, end, pace, body } => {
                    let (counter, start, end) =
                        (self.local(*counter), self.operand(*start), self.operand(*end));
                    let advance = match pace.step {
                        Some(step) => format!("{counter} += {}, share_time()", self.operand(step)),
                        None => format!("++{counter}"),
                    };
                    self.text
                        .extend(pace.unroll.map(|passes| format!("#pragma unroll {passes}\n")));
                    self.nested(
                        &format!("for ({counter} = {start}; {counter} < {end}; {advance}) "),
                        body,
                        depth,
                    );
                }
                Stmt::Line(at) => self.line = *at,
                Stmt::Check { .. } | Stmt::Touch(_) => unreachable!("the passes remove these"),
                _ => {}
            }
        }
    }

    /// The code of a statement that takes no more than a line.
    fn simple(&mut self, stmt: &Stmt) -> Option<String> {
        let code = match stmt {
            Stmt::Assign(to, rvalue) if to.ty.size > 0 => {
                [&self.place(to), " = ", &self.rvalue(rvalue, to.ty)].concat()
            }
            Stmt::Assign(to, rvalue) if rvalue.has_effect() => self.rvalue(rvalue, to.ty),
            Stmt::If(condition, then, otherwise) => {
                let ([], [Stmt::Break(label)]) = (&then[..], &otherwise[..]) else { return None };
                format!("if (!{}) goto after{}", self.operand(*condition), label.0)
            }
            Stmt::Break(label) => format!("goto after{}", label.0),
            Stmt::Barrier(Barrier::Block) => "sync_block()".into(),
            Stmt::Barrier(Barrier::Lanes(lanes)) => format!("sync_lanes({})", self.operand(*lanes)),
            Stmt::Pause => "give_way()".into(),
            Stmt::Fence(Fence::Device) => "fence()".into(),
            Stmt::Fence(Fence::Host) => "fence_for_host()".into(),
            _ => return None,
        };
        Some(code + ";")
    }
}
