//! Which memory a statement may read and write, with pointers followed.

use std::collections::HashMap;

use crate::ir::*;

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Region {
    Local(LocalId),
    /// All that lies under the path.
    Capture(Path),
    /// What the launch's settings point to.
    Mailbox,
}

impl Region {
    pub fn overlaps(&self, other: &Region) -> bool {
        match (self, other) {
            (Region::Capture(own), Region::Capture(other)) => own.overlaps(other),
            _ => self == other,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Action {
    Read,
    Write,
    /// An atomic update whose result is not used, so that its order among its like cannot show.
    Accumulate(BinaryOp),
}

#[derive(Clone, PartialEq, Debug)]
pub struct Effect {
    pub region: Region,
    pub action: Action,
}

impl Effect {
    /// Whether their order matters.
    pub fn conflicts(&self, other: &Effect) -> bool {
        (self.action != other.action || self.action == Action::Write)
            && self.region.overlaps(&other.region)
    }
}

/// How often some code names each local.
#[derive(Clone, Default)]
pub struct Mentions(HashMap<LocalId, usize>);

impl Mentions {
    pub fn of(block: &[Stmt]) -> Mentions {
        let mut counts = HashMap::new();
        walk(block, &mut |stmt| {
            stmt.locals().into_iter().for_each(|local| *counts.entry(local).or_default() += 1)
        });
        Mentions(counts)
    }

    pub fn count(&self, local: LocalId) -> usize {
        self.0.get(&local).copied().unwrap_or(0)
    }

    pub fn locals(&self) -> impl Iterator<Item = LocalId> {
        self.0.keys().copied()
    }
}

/// What is true of one body, wherever in it.
#[derive(Clone)]
pub struct Memory {
    /// What the pointers in each local may lead to.
    pointees: HashMap<LocalId, Vec<Region>>,
    pub mentions: Mentions,
    /// The locals of which a team has one copy.
    pub shared: Vec<LocalId>,
}

impl Memory {
    pub fn of(kernel: &Kernel, body: &[Stmt]) -> Memory {
        let (pointees, shared) = Default::default();
        let mut memory = Memory { pointees, mentions: Mentions::of(body), shared };
        for &(capture, local) in &kernel.privates {
            let cells = match kernel.team_shared.contains(&local) {
                true => Region::Capture(Path { capture, steps: Vec::new() }),
                false => Region::Local(local),
            };
            memory.pointees.insert(local, vec![cells]);
        }
        while memory.follow_pointers(body) {}
        for &local in &kernel.team_shared {
            let mut cells = kernel.local(local);
            if cells.ty.target().is_some() {
                cells = cells.deref();
            }
            let regions = memory.regions(&cells).into_iter();
            memory.shared.extend(regions.filter_map(|region| match region {
                Region::Local(local) => Some(local),
                _ => None,
            }));
        }
        memory
    }

    /// Whether it found a new target.
    fn follow_pointers(&mut self, body: &[Stmt]) -> bool {
        let mut has_grown = false;
        walk(body, &mut |stmt| {
            let Stmt::Assign(to, rvalue) = stmt else { return };
            if !to.ty.has_pointers {
                return;
            }
            let targets = match rvalue {
                Rvalue::Address(place) | Rvalue::Recast(place, _) => self.regions(place),
                Rvalue::Load(place) => self.behind(self.regions(place)),
                _ => self.behind(locals(&rvalue.operands())),
            };
            for holder in self.regions(to) {
                let Region::Local(holder) = holder else { continue };
                let known = self.pointees.entry(holder).or_default();
                for target in &targets {
                    if !known.contains(target) {
                        known.push(target.clone());
                        has_grown = true;
                    }
                }
            }
        });
        has_grown
    }

    /// What the pointers in these regions may lead to.
    fn behind(&self, holders: Vec<Region>) -> Vec<Region> {
        let targets = |holder| match holder {
            Region::Local(local) => self.pointees.get(&local).cloned().unwrap_or_default(),
            other => vec![other],
        };
        holders.into_iter().flat_map(targets).collect()
    }

    /// Where a place may lie. What nothing can write is left out.
    pub fn regions(&self, place: &Place) -> Vec<Region> {
        let pointers = place.path.iter().filter(|proj| **proj == Proj::Deref);
        match place.root {
            Root::Local(local) => {
                pointers.fold(vec![Region::Local(local)], |holders, _| self.behind(holders))
            }
            Root::Capture(capture) => vec![Region::Capture(Path { capture, steps: place.steps() })],
            Root::Setting(_) => Vec::from_iter(pointers.take(1).map(|_| Region::Mailbox)),
            Root::Table(_) => Vec::new(),
            Root::Buffer(..) => unreachable!("only the last passes make these"),
        }
    }

    /// Whether all the threads of a team see one copy of it.
    pub fn is_common(&self, region: &Region) -> bool {
        !matches!(region, Region::Local(local) if !self.shared.contains(local))
    }

    pub fn is_surely_common(&self, place: &Place) -> bool {
        let regions = self.regions(place);
        !regions.is_empty() && regions.iter().all(|region| self.is_common(region))
    }

    /// Those of the statement itself, and not of the statements within it.
    pub fn own_effects(&self, stmt: &Stmt) -> Vec<Effect> {
        let mut effects = Vec::new();
        let mut add = |regions: Vec<Region>, action| {
            effects.extend(regions.into_iter().map(|region| Effect { region, action }))
        };
        let Stmt::Assign(to, rvalue) = stmt else {
            add(stmt.locals_read().map(Region::Local).collect(), Action::Read);
            add(Vec::from_iter(stmt.local_set().map(Region::Local)), Action::Write);
            return effects;
        };
        add(locals(&Vec::from_iter(to.operands().chain(rvalue.operands()))), Action::Read);
        for place in [to].into_iter().chain(rvalue.place()) {
            let Root::Local(local) = place.root else { continue };
            let mut holders = vec![Region::Local(local)];
            for _ in place.path.iter().filter(|proj| **proj == Proj::Deref) {
                add(holders.clone(), Action::Read);
                holders = self.behind(holders);
            }
        }
        add(self.regions(to), Action::Write);
        match rvalue {
            Rvalue::Load(from) | Rvalue::Atomic(AtomicOp::Load, from) => {
                add(self.regions(from), Action::Read)
            }
            Rvalue::Atomic(AtomicOp::Update(op, _), cell) if self.is_discarded(to) => {
                add(self.regions(cell), Action::Accumulate(*op))
            }
            Rvalue::Atomic(_, cell) => add(self.regions(cell), Action::Write),
            Rvalue::Call(_, arguments) => add(self.behind(locals(arguments)), Action::Write),
            _ => {}
        }
        effects
    }

    pub fn effects(&self, block: &[Stmt]) -> Vec<Effect> {
        let mut effects = Vec::new();
        walk(block, &mut |stmt| effects.extend(self.own_effects(stmt)));
        effects
    }

    /// Whether nothing reads the result of an assignment to this place.
    pub fn is_discarded(&self, to: &Place) -> bool {
        to.ty.size == 0 || to.local().is_some_and(|local| self.mentions.count(local) == 1)
    }

    /// Whether other threads can tell that the statement itself has run.
    pub fn is_visible(&self, stmt: &Stmt) -> bool {
        let shows =
            |effect: &Effect| effect.action != Action::Read && self.is_common(&effect.region);
        self.own_effects(stmt).iter().any(shows)
    }
}

fn locals(operands: &[Operand]) -> Vec<Region> {
    operands.iter().filter_map(|operand| operand.local()).map(Region::Local).collect()
}
