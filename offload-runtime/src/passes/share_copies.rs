//! Makes `team` loops of the code that fills or copies an array which the team has in common. The
//! leader would otherwise do it alone.

use std::collections::HashMap;

use super::Context;
use crate::analysis::memory::{Action, Memory, Mentions};
use crate::ir::*;

/// Fewer cells than this are not worth sharing out.
const LEAST_CELLS: usize = 8;

pub fn run(kernel: &mut Kernel, Context { schedule, .. }: Context) {
    if schedule.team_size() > 1 {
        kernel.rebuild(|b, body| {
            let memory = Memory::of(b.kernel, &body);
            let repeated = repeated_values(b.kernel, &body, &memory);
            Copies { memory, repeated }.block(b, body);
        });
    }
}

struct Copies {
    memory: Memory,
    /// The arrays that only ever hold one value in every cell, at any depth, with its type.
    repeated: HashMap<LocalId, (Rvalue, Ty)>,
}

/// Lowering builds `[[x; M]; N]` row by row, and copies it from local to local.
fn repeated_values(
    kernel: &Kernel,
    body: &[Stmt],
    memory: &Memory,
) -> HashMap<LocalId, (Rvalue, Ty)> {
    let mut sets = vec![0; kernel.locals.len()];
    walk(body, &mut |stmt| {
        let lent = match stmt {
            Stmt::Assign(_, Rvalue::Address(place)) => place.local(),
            _ => None,
        };
        stmt.local_set().into_iter().chain(lent).for_each(|local| sets[local.0] += 1);
    });
    let is_fixed = |local: LocalId| sets[local.0] == 1 && !memory.shared.contains(&local);
    let is_value =
        |local: LocalId| is_fixed(local) && kernel.locals[local.0].kind == LocalKind::Temporary;
    let mut repeated: HashMap<LocalId, (Rvalue, Ty)> = HashMap::new();
    walk(body, &mut |stmt| {
        let (to, rvalue, counter) = match stmt {
            Stmt::Assign(to, rvalue) if to.path.is_empty() => (to, rvalue, None),
            Stmt::For { counter, start: Operand::Const(_, 0), end, body, .. } => {
                let mut code = body.iter().filter(|stmt| !matches!(stmt, Stmt::Line(_)));
                let (Some(Stmt::Assign(to, rvalue)), None) = (code.next(), code.next()) else {
                    return;
                };
                let Kind::Array(_, len) = kernel.root_ty(to.root).kind else { return };
                if to.path != [Proj::Index(Operand::Local(*counter))] || *end != Operand::index(len)
                {
                    return;
                }
                (to, rvalue, Some(*counter))
            }
            _ => return,
        };
        let source = match rvalue {
            Rvalue::Use(operand) => operand.local(),
            Rvalue::Load(Place { root: Root::Local(local), path, .. }) if path.is_empty() => {
                Some(*local)
            }
            _ => return,
        };
        let is_cell = counter.is_some() && source != counter && source.is_none_or(is_value);
        let known = source.and_then(|source| repeated.get(&source)).cloned();
        let value = known.or_else(|| is_cell.then(|| (rvalue.clone(), to.ty)));
        repeated.extend(to.local().filter(|&local| is_fixed(local)).zip(value));
    });
    repeated
}

impl Copies {
    fn block(&self, b: &mut Builder, mut block: Block) {
        self.skip_temporaries(b.kernel, &mut block);
        for mut stmt in block {
            match &stmt {
                Stmt::Team(_) => b.emit(stmt),
                Stmt::Assign(to, rvalue @ (Rvalue::Load(_) | Rvalue::Zeroed))
                    if self.is_worth_sharing(to) =>
                {
                    self.assign(b, to.clone(), rvalue.clone())
                }
                Stmt::For { .. } if self.fills_cells(&stmt) => share(b, 1, vec![stmt]),
                _ => {
                    for inner in stmt.blocks_mut() {
                        *inner = b.nested(|b| self.block(b, std::mem::take(inner))).0;
                    }
                    b.emit(stmt);
                }
            }
        }
    }

    fn is_worth_sharing(&self, to: &Place) -> bool {
        let is_long = |ty: Ty| matches!(ty.kind, Kind::Array(..)) && cells(ty) >= LEAST_CELLS;
        to.ty.contains(&is_long) && !to.ty.has_pointers && self.memory.is_surely_common(to)
    }

    /// Copies an array straight from its source, if nothing can have changed that since.
    fn skip_temporaries(&self, kernel: &Kernel, block: &mut Block) {
        for position in 0..block.len() {
            let Stmt::Assign(to, Rvalue::Load(from)) = &block[position] else { continue };
            let Some(temporary) = from.local().filter(|_| from.path.is_empty()) else { continue };
            let is_harmless = |stmt: &&Stmt| match stmt {
                Stmt::Assign(to, rvalue) => {
                    let is_new =
                        |local: LocalId| kernel.locals[local.0].kind == LocalKind::Temporary;
                    to.ty.scalar().is_some()
                        && to.local().is_some_and(is_new)
                        && !rvalue.has_effect()
                }
                _ => matches!(stmt, Stmt::Line(_) | Stmt::Check { .. }),
            };
            if let Some(Stmt::Assign(copy, source @ Rvalue::Load(_))) =
                block[..position].iter().rfind(|stmt| !is_harmless(stmt))
                && copy == from
                && !self.repeated.contains_key(&temporary)
                && self.is_worth_sharing(to)
            {
                block[position] = Stmt::Assign(to.clone(), source.clone());
            }
        }
    }

    fn assign(&self, b: &mut Builder, to: Place, mut rvalue: Rvalue) {
        let whole = rvalue.place().and_then(|from| from.local().filter(|_| from.path.is_empty()));
        let repeated = whole.and_then(|local| self.repeated.get(&local));
        if let Some(record) = to.ty.record() {
            return (0..record.fields.len()).for_each(|field| {
                let part = rvalue.place().map(|from| Rvalue::Load(from.field(field)));
                self.assign(b, to.field(field), part.unwrap_or(Rvalue::Zeroed));
            });
        }
        if cells(to.ty) < LEAST_CELLS {
            return b.assign(to, rvalue);
        }
        let (mut cell, mut loops) = (to, Vec::new());
        while let Kind::Array(_, len) = cell.ty.kind
            && repeated.is_none_or(|(_, ty)| *ty != cell.ty)
        {
            let counter = b.kernel.add_local(Scalar::U64.into(), "", LocalKind::Temporary);
            cell = cell.index(Operand::Local(counter));
            rvalue
                .place_mut()
                .into_iter()
                .for_each(|from| *from = from.index(Operand::Local(counter)));
            loops.push((counter, Operand::index(len)));
        }
        let copy = Stmt::Assign(cell, repeated.map_or(rvalue, |(value, _)| value.clone()));
        let nest = loops.iter().rfold(vec![copy], |body, &(counter, end)| {
            vec![Stmt::For { counter, start: Operand::index(0), end, pace: Pace::default(), body }]
        });
        share(b, loops.len(), nest);
    }

    /// Whether each pass of a loop stores to a cell of its own, and does nothing else that lasts.
    fn fills_cells(&self, stmt: &Stmt) -> bool {
        let Stmt::For { counter, start, end, body, .. } = stmt else { return false };
        let whole = std::slice::from_ref(stmt);
        let (inside, effects) = (Mentions::of(whole), self.memory.effects(body));
        let is_own = |local| {
            inside.count(local) == self.memory.mentions.count(local)
                && !self.memory.shared.contains(&local)
        };
        let mut lasting = body.iter().filter(|stmt| match stmt {
            Stmt::Assign(to, rvalue) => rvalue.has_effect() || !to.local().is_some_and(is_own),
            _ => !matches!(stmt, Stmt::Line(_) | Stmt::Check { .. }),
        });
        let (Some(Stmt::Assign(cell, rvalue)), None) = (lasting.next(), lasting.next()) else {
            return false;
        };
        let setters = |local| body.iter().filter(move |stmt| stmt.local_set() == Some(local));
        let is_invariant = |operand: Operand| {
            operand.local().is_none_or(|local| local != *counter && setters(local).next().is_none())
        };
        let counts = |index: Operand| {
            let counter = Operand::Local(*counter);
            let mut setters = index.local().into_iter().flat_map(setters);
            index == counter
                || matches!((setters.next(), setters.next()),
                    (Some(Stmt::Assign(_, Rvalue::Binary(BinaryOp::Add, left, right))), None)
                        if (*left == counter && is_invariant(*right))
                            || (*right == counter && is_invariant(*left)))
        };
        let is_fixed_array = match cell.root {
            Root::Local(root) => cell.local().is_some() || is_invariant(Operand::Local(root)),
            _ => true,
        };
        let written = self.memory.regions(cell);
        let mut read = effects.iter().filter(|effect| effect.action == Action::Read);
        let trips = start.as_int().zip(end.as_int()).map(|(start, end)| end - start);
        self.memory.is_surely_common(cell)
            && !rvalue.has_effect()
            && is_own(*counter)
            && is_fixed_array
            && cell.operands().any(counts)
            && cell.operands().all(|index| counts(index) || is_invariant(index))
            && !read.any(|read| written.iter().any(|region| region.overlaps(&read.region)))
            && trips.is_none_or(|trips| trips >= LEAST_CELLS as i128)
    }
}

fn cells(ty: Ty) -> usize {
    if let Kind::Array(element, len) = ty.kind { len * cells(element) } else { 1 }
}

fn share(b: &mut Builder, axes: usize, nest: Block) {
    b.emit(Stmt::Team(Team { at: b.kernel.at, axes, nest, reductions: None, scan: None }.into()));
}
