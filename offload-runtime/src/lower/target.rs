//! What only a `target` may do: assign plain variables from outside it, and swap buffers.

use super::tree::Function;
use super::value::{Lvalue, Value};
use super::{Flow, Lowerer};
use crate::ir::*;

/// A part of a capture, and the local that may stand in for it.
type Variable = (Path, LocalId);

impl Lowerer {
    /// If this is a target, the variables that it might assign. Their locals are made first, since a
    /// `team` loop tells its own by their numbers.
    pub(super) fn start_target(&mut self) -> Option<Vec<Variable>> {
        self.kernel.target = self.spec.is_target.then(Target::default);
        self.kernel.target.as_ref()?;
        let (mut pending, mut variables) = (self.kernel.writable.clone(), Vec::<Variable>::new());
        pending.retain(|path| !path.steps.contains(&Step::Deref));
        while let Some(path) = pending.pop() {
            let ty = self.kernel.ty_at(&path);
            let has_cells = |part: Ty| part.element().is_some() || part.is(LangItem::Atomic);
            if !ty.contains(&|part| part.is_tied_to_host() || has_cells(part)) {
                if variables.iter().all(|(known, _)| !known.overlaps(&path)) {
                    let name = self.kernel.name(&path).leak();
                    variables.push((path, self.kernel.add_local(ty, name, LocalKind::Variable)));
                }
            } else if let Some(record) =
                ty.record().filter(|r| !r.is_enum() && r.origin != Origin::Library)
            {
                pending.extend((0..record.fields.len()).map(|field| path.join(Step::Field(field))));
            }
        }
        Some(variables)
    }

    /// Keeps the assigned variables in locals, where the proof follows them and every thread has its
    /// own. One that is also reached as a part of its struct stays in memory.
    pub(super) fn finish_target(&mut self, mut variables: Vec<Variable>) -> Flow<()> {
        let (mut written, mut used_whole) = (Vec::new(), Vec::new());
        walk(&self.kernel.body, &mut |stmt| match stmt {
            Stmt::Touch(Touch { place, usage: Use::Write | Use::Lend, .. }) => {
                written.extend(Path::of(place))
            }
            Stmt::Assign(to, rvalue) => {
                used_whole.extend([to].into_iter().chain(rvalue.place()).filter_map(Path::of))
            }
            _ => {}
        });
        let holder =
            |path: &Path| used_whole.iter().find(|whole| whole.contains(path) && *whole != path);
        let swapped =
            Vec::from_iter(self.kernel.target.iter().flat_map(Target::all_swapped).cloned());
        for path in &swapped {
            let within = swapped.iter().find(|other| other.contains(path) && *other != path);
            if let Some(whole) = holder(path).or(within) {
                let [name, whole] = [path, whole].map(|path| self.kernel.name(path));
                return self.refuse(format!(
                    "the `target` swaps `{name}`, so it cannot also swap all of `{whole}`, or keep a \
                     reference to that in a variable; name its fields instead"
                ));
            }
        }
        variables.retain(|(path, _)| {
            written.iter().any(|part| path.contains(part))
                && holder(path).is_none()
                && !swapped.iter().any(|other| other.overlaps(path))
        });
        self.kernel.keep_in_locals(&variables);
        Ok(())
    }

    /// `mem::swap` of two variables from outside a target, if that is what this call is.
    pub(super) fn swap_in_target(
        &mut self,
        function: &Function,
        arguments: &[Value],
    ) -> Option<Flow> {
        let [Value::Ref(a, _), Value::Ref(b, _)] = arguments else { return None };
        let is_swap = function.name == "swap" && function.receiver.is_none();
        if !is_swap || !self.spec.is_target || self.teams.are_plain {
            return None;
        }
        let paths = [Path::of(&a.place)?, Path::of(&b.place)?];
        let done = match a.place.ty.kind {
            _ if a.place.ty.has_pointers => paths
                .iter()
                .all(|path| !path.steps.contains(&Step::Element))
                .then(|| self.swap_buffers(paths))?,
            Kind::Array(_, len) => self.swap_cells([a, b], len),
            _ => return None,
        };
        Some(done.map(|()| Value::UNIT))
    }

    fn swap_buffers(&mut self, paths: [Path; 2]) -> Flow<()> {
        for Path { capture, steps } in &paths {
            let holder =
                |len| self.kernel.ty_at(&Path { capture: *capture, steps: steps[..len].to_vec() });
            if let Some(ty) =
                (0..steps.len()).map(holder).find(|ty| ty.record().is_some_and(Record::is_enum))
            {
                return self.refuse(format!(
                    "a `target` cannot swap a part of a `{ty}`; borrow that part before it"
                ));
            }
        }
        if self.region_of(&paths[0])? != self.region_of(&paths[1])? {
            let [a, b] = paths.each_ref().map(|path| self.kernel.name(path));
            return self.refuse(format!(
                "to swap `{a}` and `{b}`, map all of both in one data region, or neither in any"
            ));
        }
        let groups = &mut self.kernel.target.as_mut().expect("this is one").swapped;
        let joined = groups.extract_if(.., |group| paths.iter().any(|path| group.contains(path)));
        let mut group = Vec::from_iter(joined.flatten());
        group.retain(|path| !paths.contains(path));
        groups.push([&group[..], &paths].concat());
        self.emit(Stmt::Swap(paths.into()));
        Ok(())
    }

    /// The number of the data region that holds a variable. One that holds a part has none in common.
    fn region_of(&mut self, variable: &Path) -> Flow<Option<Result<usize, Path>>> {
        for (place, region) in &self.spec.held {
            for held in self.clause_paths(std::slice::from_ref(place))? {
                if held.overlaps(variable) {
                    return Ok(Some(if held.contains(variable) {
                        Ok(*region)
                    } else {
                        Err(variable.clone())
                    }));
                }
            }
        }
        Ok(None)
    }

    /// Arrays of fixed length are their cells, so the team exchanges those.
    fn swap_cells(&mut self, arrays: [&Lvalue; 2], len: usize) -> Flow<()> {
        let (nest, end) = self.nested(|this| {
            this.count(Operand::index(0), Operand::index(len), |this, index| {
                let [a, b] = arrays.map(|array| array.clone().project(Proj::Index(index)));
                let (first, second) =
                    (this.read(Value::At(a.clone()))?, this.read(Value::At(b.clone()))?);
                this.assign(a, second)?;
                this.assign(b, first)
            })
        });
        self.emit(Stmt::Team(
            Team { at: self.at, axes: 1, nest, reductions: None, scan: None }.into(),
        ));
        end
    }
}

impl Kernel {
    fn keep_in_locals(&mut self, variables: &[Variable]) {
        let ty = Ty::tuple(variables.iter().map(|(_, local)| self.locals[local.0].ty));
        let values = self.add_local(ty, "assigned", LocalKind::Persistent);
        for (path, local) in variables {
            let (own, mut has_escaped) = (self.local(*local), false);
            self.retain(|stmt| match stmt {
                Stmt::Touch(Touch { usage: Use::InTeam(_), .. }) => true,
                Stmt::Touch(touch) => {
                    !Path::of(&touch.place).is_some_and(|part| path.contains(&part))
                }
                _ => true,
            });
            self.walk_mut(|stmt| {
                stmt.places_mut().for_each(|place| place.relocate(path, &own));
                has_escaped |=
                    matches!(stmt, Stmt::Assign(_, Rvalue::Address(lent)) if lent.root == own.root);
            });
            if has_escaped {
                self.locals[local.0].kind = LocalKind::Escaped;
            }
        }
        self.rebuild(|b, body| {
            for (path, local) in variables {
                let (place, at) = (b.kernel.place_at(path), b.kernel.at);
                b.emit(Stmt::Touch(Touch {
                    place: place.clone(),
                    usage: Use::Read,
                    borrowed_at: None,
                    at,
                }));
                b.assign(b.kernel.local(*local), Rvalue::Load(place));
            }
            b.append(body);
            for (field, (_, local)) in variables.iter().enumerate() {
                b.assign(b.kernel.local(values).field(field), Rvalue::Load(b.kernel.local(*local)));
            }
        });
        let target = self.target.as_mut().expect("this is one");
        target.assigned = variables.iter().map(|(path, _)| path.clone()).collect();
        target.values = Some(values);
    }
}
