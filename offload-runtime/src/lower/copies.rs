//! Reads a large value where it is, in place of a copy that is never written.
//!
//! `f(params)` and `let p = params;` copy a capture, and on a GPU each thread would keep its copy in
//! slow memory of its own. If the source cannot change, nobody can tell the two apart.

use std::collections::HashMap;

use crate::ir::*;

/// A copy up to this size lives in registers,
const SMALL_BYTES: usize = 64;
/// or up to this size, where it gathers one cell of a buffer in a few wide loads.
const SMALL_CELL_BYTES: usize = 256;

/// A local, or a field of one, that only ever holds what is at `source`.
struct Copy {
    own: Place,
    source: Place,
    /// It may be used only in the block that made it, since an index of the source may change after that.
    is_scoped: bool,
    is_open: bool,
    /// The integers that are read of a cell. The proof knows that two reads agree only if they are one.
    integers: Vec<(Place, Operand)>,
}

struct Copies {
    /// What the loop may change.
    changed: Vec<Path>,
    /// The parts of each local that some statement sets. `None` if it may change in other ways too.
    sets: Vec<Option<Vec<Vec<Proj>>>>,
    known: HashMap<LocalId, Vec<Copy>>,
}

fn is_fixed(place: &Place) -> bool {
    place.operands().all(|index| index.local().is_none())
}

/// Whether a place is a fixed part of its local, so that it can be read before any check.
fn is_surely_there(kernel: &Kernel, place: &Place) -> bool {
    let step = |ty: Ty, proj: &Proj| match (*proj, ty.kind()) {
        (Proj::Field(_), _) => Some(proj.apply(ty)),
        (Proj::Index(Operand::Const(_, index)), &Kind::Array(cell, len)) => {
            (index < len as u64).then_some(cell)
        }
        _ => None,
    };
    place.path.iter().try_fold(kernel.root_ty(place.root), step).is_some()
}

/// The fields that a path starts with.
fn fields(path: &[Proj]) -> &[Proj] {
    &path[..path.iter().take_while(|proj| matches!(proj, Proj::Field(_))).count()]
}

fn overlap(a: &[Proj], b: &[Proj]) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

impl Kernel {
    pub(super) fn read_copies_in_place(&mut self) {
        let is_large_load = |stmt: &Stmt| {
            matches!(stmt, Stmt::Assign(to, Rvalue::Load(from))
                if to.ty.size > SMALL_BYTES && !matches!(from.root, Root::Local(_)))
        };
        if !self.blocks().flatten().any(|stmt| stmt.contains(&is_large_load)) {
            return;
        }
        let mut copies = Copies::new(self);
        self.rebuild(|b, body| copies.block(b, body));
        // A function comes after those that it calls.
        for function in (0..self.functions.len()).rev() {
            copies.pass_in_place(self, FunctionId(function));
            let code = std::mem::take(&mut self.functions[function].body);
            self.functions[function].body = self.rebuild(|b, body| {
                b.append(body);
                b.nested(|b| copies.block(b, code)).0
            });
        }
        copies.drop_unread(self);
    }
}

impl Copies {
    fn new(kernel: &Kernel) -> Copies {
        let changes = |touch: &&Touch| {
            matches!(touch.usage, Use::Write | Use::Lend | Use::Shared | Use::Reduce)
        };
        let touched = kernel.touches().into_iter().filter(changes);
        let swapped = kernel.target.iter().flat_map(Target::all_swapped).cloned();
        let changed = touched.filter_map(|touch| Path::of(&touch.place)).chain(swapped).collect();
        let is_plain = |local: &Local| {
            matches!(local.kind, LocalKind::Temporary | LocalKind::Join | LocalKind::Variable)
        };
        let mut sets = Vec::from_iter(kernel.locals.iter().map(|own| is_plain(own).then(Vec::new)));
        kernel.walk(|stmt| match stmt {
            Stmt::Assign(to, rvalue) => {
                if let Some(Some(parts)) = to.local().map(|local| &mut sets[local.0]) {
                    parts.push(fields(&to.path).to_vec());
                }
                if let Rvalue::Atomic(_, cell) | Rvalue::Recast(cell, _) = rvalue {
                    cell.local().inspect(|local| sets[local.0] = None);
                }
            }
            Stmt::Team(_) => stmt.locals().iter().for_each(|local| sets[local.0] = None),
            _ => {}
        });
        let results = kernel.functions.iter().filter_map(|function| function.result);
        results.chain(kernel.team_shared.iter().copied()).for_each(|local| sets[local.0] = None);
        Copies { changed, sets, known: HashMap::new() }
    }

    fn of(&self, place: &Place) -> &[Copy] {
        let Root::Local(local) = place.root else { return &[] };
        self.known.get(&local).map_or(&[], Vec::as_slice)
    }

    fn block(&mut self, b: &mut Builder, block: Block) {
        let mut made = Vec::new();
        for mut stmt in block {
            let Stmt::Assign(to, Rvalue::Load(from)) = &stmt else {
                if let Stmt::Assign(_, rvalue) = &mut stmt {
                    rvalue.place_mut().into_iter().for_each(|place| self.redirect(place));
                }
                for inner in stmt.blocks_mut() {
                    *inner = b.nested(|b| self.block(b, std::mem::take(inner))).0;
                }
                b.emit(stmt);
                continue;
            };
            let holds_copy = |_: &Place, from: &Place| {
                let is_below = |own: &[Proj]| own.starts_with(&from.path) && own != from.path;
                self.of(from).iter().any(|copy| is_below(&copy.own.path))
            };
            for part in b.nested(|b| b.copy_by_fields(to, from, &holds_copy)).0 {
                let Stmt::Assign(to, Rvalue::Load(from)) = part else { unreachable!("a copy") };
                let value = self.read(b, from);
                if let Rvalue::Load(source) = &value {
                    made.extend(self.note(b.kernel, &to, source));
                }
                b.assign(to, value);
            }
        }
        for (local, number) in made {
            let copy = &mut self.known.get_mut(&local).expect("it was noted")[number];
            copy.is_open = !copy.is_scoped;
        }
    }

    fn around(&mut self, place: &Place) -> Option<&mut Copy> {
        let Root::Local(local) = place.root else { return None };
        let mut copies = self.known.get_mut(&local)?.iter_mut();
        copies.find(|copy| copy.is_open && place.path.starts_with(&copy.own.path))
    }

    fn redirect(&mut self, place: &mut Place) {
        if let Some(Copy { own, source, .. }) = self.around(place) {
            place.path.splice(..own.path.len(), source.path.iter().copied());
            place.root = source.root;
        }
    }

    fn read(&mut self, b: &mut Builder, own: Place) -> Rvalue {
        let mut source = own.clone();
        self.redirect(&mut source);
        let is_integer = own.ty.scalar().is_some_and(|ty| !ty.is_float());
        let may_be_early = is_integer && !is_fixed(&source) && is_surely_there(b.kernel, &own);
        let Some(copy) = self.around(&own).filter(|_| may_be_early) else {
            return Rvalue::Load(source);
        };
        if let Some((_, value)) = copy.integers.iter().find(|(known, _)| *known == source) {
            return Rvalue::Use(*value);
        }
        let value = Operand::Local(b.kernel.add_local(own.ty, "", LocalKind::Temporary));
        copy.integers.push((source, value));
        Rvalue::Use(value)
    }

    /// Returns the local and its number there, if this assignment makes a copy that need not be read.
    fn note(&mut self, kernel: &Kernel, own: &Place, source: &Place) -> Option<(LocalId, usize)> {
        let local = own.local().filter(|_| fields(&own.path) == own.path)?;
        let least = if is_fixed(source) { SMALL_BYTES } else { SMALL_CELL_BYTES };
        let is_constant = || match Path::of(source) {
            Some(path) => !self.changed.iter().any(|changed| changed.overlaps(&path)),
            None => matches!(source.root, Root::Table(_)),
        };
        let is_temporary = |local: LocalId| kernel.locals[local.0].kind == LocalKind::Temporary;
        let sets = self.sets[local.0].as_ref()?.iter().filter(|part| overlap(part, &own.path));
        let is_frozen = own.ty.size > least
            && sets.count() == 1
            && source.operands().filter_map(Operand::local).all(is_temporary)
            && !own.ty.contains(&|part| part.is(LangItem::Atomic))
            && is_constant();
        let is_scoped = !is_fixed(source) && !is_temporary(local);
        is_frozen.then(|| self.add(local, own.clone(), source.clone(), is_scoped))
    }

    fn add(
        &mut self,
        local: LocalId,
        own: Place,
        source: Place,
        is_scoped: bool,
    ) -> (LocalId, usize) {
        let copies = self.known.entry(local).or_default();
        copies.push(Copy { own, source, is_scoped, is_open: true, integers: Vec::new() });
        (local, copies.len() - 1)
    }

    /// Removes each parameter for which every call passes a copy of the same place.
    fn pass_in_place(&mut self, kernel: &mut Kernel, function: FunctionId) {
        for position in (0..kernel.functions[function.0].parameters.len()).rev() {
            let (mut sources, parameter) =
                (Vec::new(), kernel.functions[function.0].parameters[position]);
            kernel.walk(|stmt| {
                if let Stmt::Assign(_, Rvalue::Call(callee, arguments)) = stmt
                    && *callee == function
                {
                    let copies = arguments[position].local().and_then(|own| self.known.get(&own));
                    let whole = copies.into_iter().flatten().find(|copy| copy.own.path.is_empty());
                    sources.push(whole.map(|copy| copy.source.clone()));
                }
            });
            sources.dedup();
            let [Some(source)] = &sources[..] else { continue };
            if !is_fixed(source)
                || self.sets[parameter.0].as_ref().is_none_or(|all| !all.is_empty())
            {
                continue;
            }
            kernel.walk_mut(|stmt| match stmt {
                Stmt::Assign(_, Rvalue::Call(callee, arguments)) if *callee == function => {
                    arguments.remove(position);
                }
                _ => {}
            });
            let start = Stmt::Assign(kernel.local(parameter), Rvalue::Load(source.clone()));
            self.sets[parameter.0] = Some(vec![Vec::new()]);
            kernel.functions[function.0].parameters.remove(position);
            kernel.functions[function.0].body.insert(0, start);
        }
    }

    /// The parts that are still needed of each local that holds a copy.
    fn needed(&self, kernel: &Kernel) -> HashMap<LocalId, Vec<Vec<Proj>>> {
        let mut needed: HashMap<LocalId, Vec<_>> =
            self.known.keys().map(|&local| (local, Vec::new())).collect();
        kernel.walk(|stmt| {
            let (places, operands) = match stmt {
                Stmt::Assign(to, rvalue) => {
                    ([rvalue.place(), to.local().is_none().then_some(to)], rvalue.operands())
                }
                Stmt::Touch(touch) => ([Some(&touch.place), None], Few::new()),
                _ => return,
            };
            let parts = places.into_iter().flatten().filter_map(|place| match place.root {
                Root::Local(local) => Some((local, fields(&place.path))),
                _ => None,
            });
            let wholes = operands.into_iter().filter_map(Operand::local);
            for (local, part) in parts.chain(wholes.map(|local| (local, &[][..]))) {
                needed.entry(local).and_modify(|parts| parts.push(part.to_vec()));
            }
        });
        needed
    }

    fn drop_unread(&self, kernel: &mut Kernel) {
        let needed = self.needed(kernel);
        kernel.rewrite(|b, stmt| {
            let Stmt::Assign(to, _) = &stmt else { return b.emit(stmt) };
            let Some(copy) = self.of(to).iter().find(|copy| copy.own == *to) else {
                return b.emit(stmt);
            };
            for (source, value) in &copy.integers {
                b.copy(&b.kernel.local(value.local().expect("a temporary")), source);
            }
            let local = to.local().expect("a copy is in one");
            if needed[&local].iter().any(|part| overlap(part, &to.path)) {
                return b.emit(stmt);
            }
            // A device's compiler may keep room for all of a struct, if it has to for a part.
            let holder = &mut b.kernel.locals[local.0].ty;
            *holder = holder.with_part(&to.steps(), Ty::unit());
        });
    }
}
