//! What a team loop does to memory from outside it. It may write only cells, and each use that
//! could meet such a write gets a `Touch`, from which the proof shows that no two iterations do.
//!
//! Uses are compared only if they start from the same variable. That is enough because rustc has
//! borrow-checked the loop: what it writes by one variable, it cannot reach by another.

use std::collections::HashMap;

use super::pointers::{Owner, Pointers, Storage};
use crate::ir::*;

impl Kernel {
    /// Fills in `team_shared` and the touches, or refuses a write that is not to a cell.
    pub(in crate::lower) fn check_teams(&mut self) -> Result<(), Refusal> {
        if !self.has_teams() {
            return Ok(());
        }
        let before = self.clone();
        let (pointers, mut body, mut outcome) =
            (Pointers::of(&before), before.body.clone(), Ok(()));
        walk_mut(&mut body, &mut |stmt| {
            let has_team = stmt.contains(&Stmt::is_team);
            match stmt {
                Stmt::Loop { refill, .. } | Stmt::For { pace: Pace { refill, .. }, .. }
                    if has_team =>
                {
                    *refill = false
                }
                Stmt::Team(team) if outcome.is_ok() => {
                    outcome = Nest::new(&before, &pointers, team).check(team, self);
                }
                _ => {}
            }
        });
        self.body = body;
        outcome
    }

    /// Notes that a team loop updates cells of one of the outer loop's array reductions.
    pub(super) fn note_outer_array(&mut self, cells: Ty, at: Location) {
        self.teams_keep_to_core = true;
        if cells.contains(&|part| part.scalar().is_some_and(Scalar::is_float)) {
            self.unordered_team_sum.get_or_insert(at);
        }
    }
}

struct Nest<'a> {
    kernel: &'a Kernel,
    pointers: &'a Pointers<'a>,
    /// Locals are numbered as they are made, so the nest's own are this one and those after it.
    first: LocalId,
    /// The state of its reductions, and the variables of its scans.
    states: Vec<LocalId>,
    /// The nest's copies of pointers from outside, and where each came from.
    copies: HashMap<LocalId, Place>,
    /// What it writes outside itself, and what of that it writes through pointers of its own.
    written: Vec<Storage>,
    lent: Vec<Storage>,
    /// The arrays from outside that it uses atomically.
    scattered: Vec<LocalId>,
    at: Location,
}

impl<'a> Nest<'a> {
    fn new(kernel: &'a Kernel, pointers: &'a Pointers, team: &Team) -> Nest<'a> {
        let first = team.loops().expect("lowering nests them").0[0].counter;
        let scanned = team.scan.iter().flat_map(|scan| &scan.variables).map(|own| own.local);
        let states = team.reductions.iter().map(|all| all.state).chain(scanned).collect();
        let (copies, written, lent, scattered) = Default::default();
        Nest { kernel, pointers, first, states, copies, written, lent, scattered, at: team.at }
    }

    fn check(mut self, team: &mut Team, kernel: &mut Kernel) -> Result<(), Refusal> {
        let mut outcome = Ok(());
        walk(&team.nest, &mut |stmt| match stmt {
            Stmt::Line(at) => self.at = *at,
            Stmt::Assign(to, rvalue) if outcome.is_ok() => outcome = self.survey(to, rvalue),
            Stmt::Touch(touch) if touch.usage == Use::Reduce => {
                kernel.note_outer_array(touch.place.ty, touch.at);
            }
            _ => {}
        });
        outcome?;
        self.share_scattered(team, kernel)?;
        let mut unfollowed = self.lent.clone();
        walk(&team.nest, &mut |stmt| {
            if let Stmt::Assign(_, Rvalue::Address(place)) = stmt
                && self.outside(place).is_some()
            {
                let storages = self.pointers.storages(place);
                unfollowed.retain(|lent| !storages.iter().any(|storage| storage.overlaps(lent)));
            }
        });
        if let Some(storage) = unfollowed.first() {
            let name = self.name(storage);
            let message = format!(
                "the `team` loop writes `{name}` through a reference that the proof cannot follow; \
                 index `{name}` in the loop"
            );
            return Err(Refusal { at: team.at, message });
        }
        for storage in &self.written {
            if let Owner::Local(local) = storage.owner
                && !kernel.team_shared.contains(&local)
            {
                kernel.team_shared.push(local);
            }
        }
        self.at = team.at;
        self.add_touches(&mut team.nest);
        Ok(())
    }

    fn share_scattered(&self, team: &Team, kernel: &mut Kernel) -> Result<(), Refusal> {
        for &local in &self.scattered {
            let is_plain_use = |stmt: &Stmt| {
                !matches!(stmt, Stmt::Assign(_, Rvalue::Atomic(..)))
                    && stmt.locals().contains(&local)
            };
            if team.nest.iter().any(|stmt| stmt.contains(&is_plain_use)) {
                let name = kernel.locals[local.0].name;
                let message =
                    format!("`{name}` is `independent`, so this loop can use it only cell by cell");
                return Err(Refusal { at: team.at, message });
            }
            // The proof does not see what an atomic stores.
            kernel.locals[local.0].kind = LocalKind::Escaped;
            if !kernel.team_shared.contains(&local) {
                kernel.team_shared.push(local);
            }
        }
        Ok(())
    }

    fn is_outside(&self, local: LocalId) -> bool {
        local < self.first && !self.states.contains(&local)
    }

    /// The same place, if a variable from outside the nest leads to it.
    fn outside(&self, place: &Place) -> Option<Place> {
        match place.root {
            Root::Capture(_) => Some(place.clone()),
            Root::Local(local) if self.is_outside(local) => Some(place.clone()),
            Root::Local(local) if place.local().is_none() => {
                let pointer = self.copies.get(&local)?;
                let path = [&pointer.path[..], &place.path].concat();
                Some(Place { root: pointer.root, path, ty: place.ty })
            }
            _ => None,
        }
    }

    /// What the place may be, apart from the nest's own variables and the slots of an `Append`.
    fn storages(&self, place: &Place) -> Vec<Storage> {
        let mut storages = self.pointers.storages(place);
        storages.retain(|storage| match storage.owner {
            Owner::Local(local) => self.is_outside(local),
            Owner::Capture(capture) => !(0..storage.steps.len()).any(|len| {
                let above = Path { capture, steps: storage.steps[..len].to_vec() };
                self.kernel.ty_at(&above).is(LangItem::Append)
            }),
            Owner::Table => false,
        });
        storages
    }

    fn name(&self, storage: &Storage) -> String {
        match storage.owner {
            Owner::Capture(capture) => {
                self.kernel.name(&Path { capture, steps: storage.steps.clone() })
            }
            Owner::Local(local) => self.kernel.local_name(local, &storage.steps),
            Owner::Table => unreachable!("no table is written"),
        }
    }

    fn survey(&mut self, to: &Place, rvalue: &Rvalue) -> Result<(), Refusal> {
        if let (Some(copy), Rvalue::Load(from)) = (to.local(), rvalue)
            && to.path.is_empty()
            && to.ty.target().is_some()
            && self.kernel.locals[copy.0].kind == LocalKind::Temporary
            && let Some(pointer) = self.outside(from)
        {
            self.copies.insert(copy, pointer);
        }
        let is_local = |storage: &Storage| matches!(storage.owner, Owner::Local(_));
        let is_numbers = |local: &LocalId| {
            !self.kernel.locals[local.0].ty.contains(&|part| part.is(LangItem::Atomic))
        };
        let mut atomic = Vec::new();
        if let Rvalue::Atomic(_, cell) = rvalue {
            match cell.local().filter(is_numbers) {
                Some(local) => {
                    self.scattered.extend(Some(local).filter(|own| !self.scattered.contains(own)))
                }
                None => atomic = self.storages(cell),
            }
        }
        let written = self.storages(to);
        let is_cell =
            |storage: &&Storage| storage.steps.contains(&Step::Element) && !to.ty.has_pointers;
        if let Some(storage) =
            written.iter().find(|storage| !is_cell(storage)).or(atomic.iter().find(|s| is_local(s)))
        {
            let name = self.name(storage);
            let message = format!(
                "every iteration of the `team` loop may change `{name}`. Add a reduction such as \
                 `reduction(+: {name})` and update it in the loop's own body, or give each \
                 iteration a cell of an array of numbers"
            );
            return Err(Refusal { at: self.at, message });
        }
        if self.outside(to).is_none() {
            self.lent.extend_from_slice(&written);
        }
        self.written.extend(written);
        Ok(())
    }

    /// `among` has what it must overlap to matter.
    fn touch(&self, place: &Place, usage: TeamUse, among: &[Storage]) -> Option<Stmt> {
        let (outside, storages) = (self.outside(place)?, self.storages(place));
        let meets =
            storages.iter().any(|storage| among.iter().any(|other| storage.overlaps(other)));
        // A closure from outside that writes anything is called through a `&mut`.
        let is_closure =
            matches!(place.ty.record(), Some(Record { origin: Origin::Closure(_), .. }));
        let is_called =
            is_closure && matches!(usage, TeamUse::Reference { .. }) && !among.is_empty();
        let usage = if is_called { TeamUse::Reference { mutable: true } } else { usage };
        let is_unique = usage == TeamUse::Reference { mutable: true };
        let touch =
            Touch { place: outside, usage: Use::InTeam(usage), borrowed_at: None, at: self.at };
        (meets || is_unique).then_some(Stmt::Touch(touch))
    }

    fn add_touches(&mut self, block: &mut Block) {
        for mut stmt in std::mem::take(block) {
            match &stmt {
                Stmt::Line(at) => self.at = *at,
                Stmt::Touch(Touch { place, usage: Use::InTeam(usage), .. }) => {
                    block.extend(self.touch(place, *usage, &self.written));
                    continue;
                }
                Stmt::Assign(to, rvalue) => {
                    let read = |place| self.touch(place, TeamUse::Read, &self.written);
                    block.extend(match rvalue {
                        // A copy of a pointer reads none of what it points to.
                        Rvalue::Load(from) if from.ty.target().is_none() => read(from),
                        Rvalue::Address(lent) => {
                            self.touch(lent, TeamUse::Write, &self.lent).or_else(|| read(lent))
                        }
                        _ => None,
                    });
                    block.extend(self.touch(to, TeamUse::Write, &self.written));
                }
                _ => {}
            }
            stmt.blocks_mut().for_each(|inner| self.add_touches(inner));
            block.push(stmt);
        }
    }
}
