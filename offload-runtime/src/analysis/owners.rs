//! Which `team` loops of a target give each cell of a buffer to the same thread, so that no thread has
//! to wait for another between them.
//!
//! An iteration's thread depends only on its *position*, the number of iterations before it. If two
//! loops select cells by one function of the position, and that gives no cell twice, they agree.

use std::collections::HashMap;

use super::Usage;
use super::memory::{Memory, Region};
use super::symbolic::{Address, Inputs, Part, Polynomial, Symbolic};
use super::teamwork::exits;
use crate::ir::*;

/// A step up to this cannot wrap round to the same cell.
const MAX_STEP: u64 = 1 << 16;

/// The one cell of a buffer that each iteration of a loop uses.
#[derive(Clone, PartialEq)]
pub struct OwnCell {
    address: Address,
    /// The loop's trip count, unless the cells are evenly spaced, and so distinct for any.
    trips: Option<Polynomial>,
    is_distinct: bool,
}

impl OwnCell {
    pub fn has_same_owner(&self, other: &OwnCell) -> bool {
        (&self.address, &self.trips) == (&other.address, &other.trips)
            && (self.is_distinct || other.is_distinct)
    }
}

/// By a loop's counter, and by what it accesses.
#[derive(Default)]
pub struct Owners(HashMap<(LocalId, Region), Option<OwnCell>>);

impl Owners {
    /// The `team` loops have one counter each. `is_dealt` says of one whether threads take its
    /// iterations in turn.
    pub fn of(
        kernel: &Kernel,
        usage: &Usage,
        memory: &Memory,
        body: &Block,
        is_dealt: &dyn Fn(&Team) -> bool,
    ) -> Owners {
        let mut values = Symbolic::new(kernel, usage);
        let position = values.position();
        let owners = Owners::default();
        let mut survey = Survey { values, memory, is_dealt, position, team: None, owners };
        survey.block(&flattened(body.clone()), false);
        survey.owners
    }

    pub fn cell(&self, team: &Team, region: &Region) -> Option<OwnCell> {
        self.0.get(&(team.loops()?.0[0].counter, region.clone()))?.clone()
    }
}

struct Survey<'a> {
    values: Symbolic<'a>,
    memory: &'a Memory,
    is_dealt: &'a dyn Fn(&Team) -> bool,
    position: Polynomial,
    /// The counter and the trip count of the loop that is being gone through.
    team: Option<(LocalId, Polynomial)>,
    owners: Owners,
}

impl Survey<'_> {
    /// It `is_certain` if every iteration of a `team` loop gets to it.
    fn block(&mut self, block: &[Stmt], mut is_certain: bool) {
        for stmt in block {
            let whole = std::slice::from_ref(stmt);
            match stmt {
                Stmt::Assign(..) => {
                    self.assignment(stmt, is_certain);
                    self.values.step(stmt);
                    continue;
                }
                Stmt::Team(team) if (self.is_dealt)(team) => self.team(team),
                Stmt::Team(_) => {}
                Stmt::Scope(_, body) => self.block(body, is_certain),
                Stmt::For { body, .. } | Stmt::Loop { body, .. } => {
                    self.values.lose(whole);
                    self.block(body, false);
                }
                _ => stmt.blocks().for_each(|inner| {
                    self.block(inner, false);
                    self.values.lose(inner);
                }),
            }
            self.values.lose(whole);
            is_certain &= exits(stmt).iter().all(|&label| label == Label::FAILED);
        }
    }

    fn team(&mut self, team: &Team) {
        let (axes, body) = team.loops().expect("they are perfectly nested");
        let TeamAxis { counter, start, end } = axes[0];
        let (start, end) = (self.values.number(start), self.values.number(end));
        self.values.lose(&team.nest);
        self.values.define(counter, start.plus(1, &self.position));
        self.team = Some((counter, end.plus(-1, &start)));
        self.block(body, true);
        self.team = None;
        for effect in team.reductions.iter().flat_map(|all| self.memory.effects(&all.merge)) {
            self.owners.0.insert((counter, effect.region), None);
        }
    }

    fn assignment(&mut self, stmt: &Stmt, is_certain: bool) {
        let (Some((counter, _)), Stmt::Assign(to, rvalue)) = (self.team.clone(), stmt) else {
            return;
        };
        let place = match rvalue {
            Rvalue::Atomic(..) | Rvalue::Call(..) => None,
            Rvalue::Load(from) if to.local().is_some() => Some((from, false)),
            Rvalue::Load(from) if from.local().is_none() => None,
            _ => Some((to, is_certain)),
        };
        let cell = place.and_then(|(place, is_written)| self.cell(place, is_written));
        let cells = place.map_or(Vec::new(), |(place, _)| self.memory.regions(place));
        let mut effects = self.memory.own_effects(stmt);
        effects.retain(|effect| self.memory.is_common(&effect.region));
        for effect in effects {
            let cell = cell.clone().filter(|_| cells.contains(&effect.region));
            let known = self.owners.0.entry((counter, effect.region)).or_insert(cell.clone());
            *known = known.take().zip(cell).and_then(|(known, new)| {
                let is_distinct = known.is_distinct || new.is_distinct;
                (known.address == new.address).then_some(OwnCell { is_distinct, ..new })
            });
        }
    }

    /// The proof has shown that no two iterations write one cell. So if each `is_written`, all differ.
    fn cell(&mut self, place: &Place, is_written: bool) -> Option<OwnCell> {
        let mut address = self.values.address(place).filter(|address| address.path().is_some())?;
        let last = address.parts.iter().rposition(|part| matches!(part, Part::Index(_)))?;
        let is_inline = !address.parts.split_off(last + 1).contains(&Part::Deref);
        let (values, trips) = (&self.values, &self.team.as_ref()?.1);
        let allowed: Inputs = values.inputs(&self.position);
        (is_inline && values.inputs_of_address(&address) == allowed).then_some(())?;
        let is_spaced = |index: &Polynomial| {
            let step = self.position.atoms().next().and_then(|own| index.slope(own).as_constant());
            step.is_some_and(|step| {
                (1..=MAX_STEP).contains(&step.unsigned_abs())
                    && values.inputs(&index.plus(-step, &self.position)) == 0
            })
        };
        if address.indices().any(is_spaced) {
            return Some(OwnCell { address, trips: None, is_distinct: true });
        }
        let trips = Some(trips.clone()).filter(|trips| values.inputs(trips) == 0)?;
        Some(OwnCell { address, trips: Some(trips), is_distinct: is_written })
    }
}
