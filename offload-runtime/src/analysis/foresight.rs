//! What of a body can run ahead of its turn, when the scans' values are not yet known, and with none of
//! the body's effects.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::memory::{Action, Memory, Region};
use crate::ir::*;

/// Why a value, or whether a statement runs, cannot be known ahead.
#[derive(Clone, PartialEq, Debug)]
pub enum Cause {
    /// It depends on the scan at this position.
    Scan(usize),
    Written(Path),
    /// It has been written, and the stores are in a log that some loads consult.
    Logged(Path),
    Atomic,
    Reduction,
    Scratch(usize),
    /// It is in an array of the outer body, which a team loop's iteration has written.
    Shared(LocalId),
    /// The CPU leaves its statement out.
    Omitted,
}

/// The scans that a body updates.
#[derive(Clone, Copy)]
pub struct Updates<'a> {
    pub variables: &'a [Scanned],
    pub reads: &'a [(LocalId, usize)],
    pub is_omitted: Option<LocalId>,
    /// The locals before this one outlive an iteration.
    pub first_own: LocalId,
    /// The state of the same loop's reductions.
    pub reduced: Option<LocalId>,
    /// The code around the body, which may set pointers that it uses.
    pub around: &'a [Stmt],
}

impl Updates<'_> {
    pub fn memory(&self, kernel: &Kernel, body: &[Stmt]) -> Memory {
        Memory::of(kernel, &[self.around, body].concat())
    }
}

/// How a body is judged.
#[derive(Default)]
pub struct Premises {
    /// What is not known at the start of the iteration.
    pub unknown: Vec<(Region, Cause)>,
    /// Whether the statements that the CPU leaves out count as unknown.
    pub heeds_marks: bool,
    /// A store of one of these locals is logged, and a load into one consults the log.
    pub logged: HashSet<LocalId>,
}

#[derive(Default)]
pub struct Foresight {
    /// The body without all that cannot run ahead.
    pub ahead: Block,
    /// The updates among that: the scan's position, the line and the cause.
    pub late_updates: Vec<(usize, Location, Cause)>,
    /// A check is missing because the way to it is unknown. What it guards may be used later.
    pub has_lost_checks: bool,
    /// Something that is not marked as omitted cannot run ahead.
    pub has_late_unmarked: bool,
}

type Unknown = Vec<(Region, Cause)>;

struct Walk<'a> {
    kernel: &'a Kernel,
    scan: Updates<'a>,
    premises: &'a Premises,
    memory: Memory,
    at: Location,
    unknown: Unknown,
    /// What is unknown on the paths that have left for each open scope.
    leaving: HashMap<Label, Unknown>,
    /// The open scopes that may have been left for an unknown reason. All their rest is unknown.
    in_doubt: BTreeMap<usize, Cause>,
    found: Foresight,
}

impl Foresight {
    pub fn of(kernel: &Kernel, body: &[Stmt], scan: Updates, premises: &Premises) -> Foresight {
        let mut walk = Walk {
            kernel,
            scan,
            premises,
            memory: scan.memory(kernel, body),
            at: kernel.at,
            unknown: premises.unknown.clone(),
            leaving: HashMap::new(),
            in_doubt: BTreeMap::new(),
            found: Foresight::default(),
        };
        let ahead = walk.block(body, None);
        Foresight { ahead, ..walk.found }
    }
}

fn unite(all: &mut Unknown, more: Unknown) {
    for entry in more {
        if !all.contains(&entry) {
            all.push(entry);
        }
    }
}

impl Walk<'_> {
    /// `around` says why it is unknown whether the block runs.
    fn block(&mut self, block: &[Stmt], around: Option<&Cause>) -> Block {
        let (mut ahead, mut is_omitted) = (Vec::new(), false);
        for stmt in block {
            match stmt {
                Stmt::Assign(mark, Rvalue::Use(value))
                    if mark.local().is_some_and(|mark| Some(mark) == self.scan.is_omitted) =>
                {
                    is_omitted = self.premises.heeds_marks && value.as_int() == Some(1);
                }
                Stmt::Touch(_) => {}
                Stmt::Line(at) => {
                    self.at = *at;
                    ahead.push(stmt.clone());
                }
                _ => ahead.extend(
                    self.stmt(stmt, if is_omitted { Some(&Cause::Omitted) } else { around }),
                ),
            }
        }
        ahead
    }

    fn stmt(&mut self, stmt: &Stmt, around: Option<&Cause>) -> Option<Stmt> {
        let control = around.or(self.in_doubt.values().next()).cloned();
        let cause = self.cause(stmt, control.as_ref());
        let is_jump = matches!(stmt, Stmt::Break(_) | Stmt::Scope(..));
        self.found.has_late_unmarked |=
            cause.is_some() && !is_jump && around != Some(&Cause::Omitted);
        let within = around.or(cause.as_ref());
        let ahead = match stmt {
            Stmt::If(condition, then, otherwise) => {
                let before = self.unknown.clone();
                let then = self.block(then, within);
                let after_then = std::mem::replace(&mut self.unknown, before);
                let otherwise = self.block(otherwise, within);
                unite(&mut self.unknown, after_then);
                Stmt::If(*condition, then, otherwise)
            }
            Stmt::Scope(label, body) => {
                let body = self.block(body, within);
                unite(&mut self.unknown, self.leaving.remove(label).unwrap_or_default());
                self.in_doubt.remove(&label.0);
                Stmt::Scope(*label, body)
            }
            Stmt::Break(label) => {
                unite(self.leaving.entry(*label).or_default(), std::mem::take(&mut self.unknown));
                self.in_doubt.extend(cause.clone().map(|cause| (label.0, cause)));
                stmt.clone()
            }
            Stmt::Loop { body, .. } => {
                Stmt::Loop { body: self.repeat(body, None, within)?, refill: false }
            }
            &Stmt::For { counter, start, end, pace, ref body } => Stmt::For {
                counter,
                start,
                end,
                pace,
                body: self.repeat(body, Some(counter), within)?,
            },
            Stmt::Check { .. } if cause.is_some() => {
                self.found.has_lost_checks |= control.is_some();
                return None;
            }
            Stmt::Assign(..) => return self.assignment(stmt, cause, control, around),
            _ => stmt.clone(),
        };
        cause.is_none().then_some(ahead)
    }

    /// `None` if it is unknown how many passes the loop makes.
    fn repeat(
        &mut self,
        body: &[Stmt],
        counter: Option<LocalId>,
        around: Option<&Cause>,
    ) -> Option<Block> {
        loop {
            let cause = around.or(self.in_doubt.values().next()).cloned();
            unite(&mut self.unknown, Vec::from_iter(counter.map(Region::Local).zip(cause)));
            let (before, was_in_doubt) = (self.unknown.clone(), !self.in_doubt.is_empty());
            let ahead = self.block(body, around);
            let after = std::mem::replace(&mut self.unknown, before);
            let (known, is_in_doubt) = (self.unknown.len(), !self.in_doubt.is_empty());
            unite(&mut self.unknown, after);
            if self.unknown.len() == known && is_in_doubt == was_in_doubt {
                return (!is_in_doubt).then_some(ahead);
            }
        }
    }

    /// Why the statement itself cannot run ahead, whatever it writes.
    fn cause(&self, stmt: &Stmt, control: Option<&Cause>) -> Option<Cause> {
        let target = stmt.local_set();
        let is_logged = target.is_some_and(|local| self.premises.logged.contains(&local));
        let of_input = || {
            let effects = self.memory.own_effects(stmt);
            let mut inputs = effects.iter().filter(|effect| effect.action == Action::Read);
            inputs.find_map(|input| {
                let mut causes =
                    self.unknown.iter().filter(|known| known.0.overlaps(&input.region));
                causes.find(|known| !(is_logged && matches!(known.1, Cause::Logged(_))))
            })
        };
        let own = match stmt {
            Stmt::Assign(_, Rvalue::Atomic(..) | Rvalue::Thread(_)) => Some(Cause::Atomic),
            _ => self
                .scan
                .reads
                .iter()
                .find(|read| Some(read.0) == target)
                .map(|read| Cause::Scan(read.1)),
        };
        match control.cloned().or(own).or_else(|| of_input().map(|known| known.1.clone()))? {
            Cause::Logged(path) => Some(Cause::Written(path)),
            cause => Some(cause),
        }
    }

    fn assignment(
        &mut self,
        stmt: &Stmt,
        cause: Option<Cause>,
        control: Option<Cause>,
        around: Option<&Cause>,
    ) -> Option<Stmt> {
        let mut is_ahead = cause.is_none();
        let is_logged = stmt.locals_read().any(|local| self.premises.logged.contains(&local))
            && matches!(stmt, Stmt::Assign(to, _) if matches!(to.root, Root::Capture(_)));
        for effect in self.memory.own_effects(stmt) {
            let is_scan = |variable: &Scanned| effect.region == Region::Local(variable.local);
            let is_reduction =
                self.scan.reduced.map(Region::Local).as_ref() == Some(&effect.region);
            let spoilt = match (&effect.region, effect.action) {
                // Under a test of its variant that is missing, its pointer may be null.
                (Region::Local(local), Action::Read) => {
                    let ty = self.kernel.locals[local.0].ty;
                    let has_variants =
                        ty.contains(&|part| part.record().is_some_and(Record::is_enum));
                    control.clone().filter(|_| ty.has_pointers && has_variants)
                }
                (_, Action::Read) => None,
                (Region::Capture(path), _) => {
                    is_ahead = false;
                    Some(if is_logged { Cause::Logged } else { Cause::Written }(path.clone()))
                }
                _ if is_reduction => {
                    is_ahead = false;
                    Some(Cause::Reduction)
                }
                (&Region::Local(local), _)
                    if local < self.scan.first_own && !self.scan.variables.iter().any(is_scan) =>
                {
                    is_ahead = false;
                    Some(Cause::Shared(local))
                }
                _ => {
                    let late = self.scan.variables.iter().position(is_scan).zip(cause.clone());
                    self.found
                        .late_updates
                        .extend(late.map(|(scan, cause)| (scan, self.at, cause)));
                    cause.clone()
                }
            };
            unite(&mut self.unknown, Vec::from_iter(spoilt.map(|cause| (effect.region, cause))));
        }
        self.found.has_late_unmarked |= !is_ahead && around != Some(&Cause::Omitted);
        is_ahead.then(|| stmt.clone())
    }
}
