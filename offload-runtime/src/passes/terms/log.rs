//! Lets the terms see what their iteration has stored, as in `y[i] = f(x); total += y[i]`, although they
//! store nothing. Each store outside a loop also goes to a log of locals, which later loads consult.

use std::collections::HashSet;

use crate::ir::*;

/// One store: whether it has run, where to and what.
struct Entry {
    path: Path,
    has_run: Operand,
    indices: Vec<Operand>,
    value: Place,
}

#[derive(Default)]
struct Log {
    entries: Vec<Entry>,
    /// The values of the logged stores, and the results of the loads that consult all that they should.
    locals: HashSet<LocalId>,
}

/// A copy of the body that keeps the log, and the locals by which its stores and loads are known.
pub fn with_log(b: &mut Builder, body: &[Stmt]) -> (Block, HashSet<LocalId>) {
    let mut log = Log::default();
    let (logging, ()) = b.nested(|b| log.block(b, body.to_vec(), false));
    let (start, ()) =
        b.nested(|b| log.entries.iter().for_each(|entry| b.set(entry.has_run, false)));
    ([start, logging].concat(), log.locals)
}

/// The path of a place of plain data in a capture.
fn cell(place: &Place) -> Option<Path> {
    Path::of(place).filter(|_| !place.ty.has_pointers && !place.ty.is_slice())
}

impl Log {
    fn block(&mut self, b: &mut Builder, block: Block, in_loop: bool) {
        for mut stmt in block {
            let in_loop = in_loop || matches!(stmt, Stmt::Loop { .. } | Stmt::For { .. });
            for inner in stmt.blocks_mut() {
                *inner = b.nested(|b| self.block(b, std::mem::take(inner), in_loop)).0;
            }
            match stmt {
                Stmt::Assign(to, rvalue) if !in_loop && cell(&to).is_some() => {
                    self.store(b, to, rvalue)
                }
                Stmt::Assign(to, Rvalue::Load(from))
                    if to.local().is_some() && self.covers(&from) =>
                {
                    self.load(b, to, from);
                }
                other => b.emit(other),
            }
        }
    }

    fn store(&mut self, b: &mut Builder, to: Place, rvalue: Rvalue) {
        let value = b.local(to.ty, "stored", LocalKind::Variable);
        let has_run = b.declare("has_run", true);
        let indices = Vec::from_iter(to.operands().map(|index| b.declare("stored_at", index)));
        b.assign(value.clone(), rvalue);
        self.locals.extend(value.local());
        self.entries.push(Entry {
            path: cell(&to).expect("a cell"),
            has_run,
            indices,
            value: value.clone(),
        });
        b.assign(to, Rvalue::Load(value));
    }

    /// Whether there are stores that a load could meet, each of which holds all that it reads.
    fn covers(&self, from: &Place) -> bool {
        cell(from).is_some_and(|path| {
            let mut met = self.entries.iter().filter(|entry| entry.path.overlaps(&path)).peekable();
            met.peek().is_some() && met.all(|entry| entry.path.contains(&path))
        })
    }

    fn load(&mut self, b: &mut Builder, to: Place, from: Place) {
        let (path, value) =
            (cell(&from).expect("a cell"), b.local(to.ty, "loaded", LocalKind::Variable));
        b.assign(value.clone(), Rvalue::Load(from.clone()));
        for entry in self.entries.iter().filter(|entry| entry.path.contains(&path)) {
            let pairs = entry.indices.iter().zip(from.operands());
            let is_same =
                pairs.fold(Term::from(true), |all, (stored, own)| all & stored.equals(own));
            let within = &from.path[entry.path.steps.len()..];
            let part = within.iter().fold(entry.value.clone(), |place, proj| place.project(*proj));
            b.when(entry.has_run, |b| {
                b.when(is_same, |b| b.assign(value.clone(), Rvalue::Load(part)))
            });
        }
        self.locals.extend(value.local());
        // Through a temporary, so that no store is taken for a logged one.
        let result = b.compute(to.ty, Rvalue::Load(value));
        b.assign(to, Rvalue::Load(b.kernel.local(result.local().expect("a temporary"))));
    }
}
