//! Puts a barrier between two accesses whose order matters, unless one thread makes both.

use std::collections::HashMap;

use super::{Member, may_fail};
use crate::analysis::memory::{Effect, Region};
use crate::analysis::owners::{OwnCell, Owners};
use crate::ir::*;

/// An access to memory that the team has in common.
#[derive(Clone, PartialEq)]
struct Access {
    effect: Effect,
    is_by_leader: bool,
    cell: Option<OwnCell>,
    /// A barrier has come since.
    is_settled: bool,
}

impl Access {
    fn races(&self, other: &Access) -> bool {
        let cells = self.cell.as_ref().zip(other.cell.as_ref());
        let is_one_thread = self.is_by_leader && other.is_by_leader
            || cells.is_some_and(|(own, other)| own.has_same_owner(other));
        !is_one_thread && self.effect.conflicts(&other.effect)
    }
}

/// The accesses that may have been made on the way to some point.
type Past = Vec<Access>;

struct Placer<'a> {
    kernel: &'a Kernel,
    member: &'a Member<'a>,
    owners: &'a Owners,
    leaving: HashMap<Label, Past>,
    exchanged: Vec<Path>,
}

/// Returns the parts of captures on which threads of a team would otherwise race.
pub fn insert(kernel: &Kernel, member: &Member, owners: &Owners, body: &mut Block) -> Vec<Path> {
    let mut placer =
        Placer { kernel, member, owners, leaving: HashMap::new(), exchanged: Vec::new() };
    placer.block(body, &mut Past::new());
    placer.exchanged
}

/// Whether anything was new.
fn join(past: &mut Past, more: impl IntoIterator<Item = Access>) -> bool {
    let before = past.len();
    for access in more {
        if !past.contains(&access) {
            past.push(access);
        }
    }
    past.len() > before
}

fn settle(past: &mut Past) {
    let settled = std::mem::take(past).into_iter();
    join(past, settled.map(|access| Access { is_settled: true, ..access }));
}

impl Placer<'_> {
    /// Those of a statement and of all within it.
    fn accesses(&self, stmt: &Stmt, team: Option<&Team>, into: &mut Past) {
        let memory = &self.member.memory;
        let common = memory.own_effects(stmt).into_iter().filter(|e| memory.is_common(&e.region));
        let is_by_leader = team.is_none() && self.member.is_for_leader(stmt);
        let access = |effect: Effect| {
            let cell = team.and_then(|team| self.owners.cell(team, &effect.region));
            Access { effect, is_by_leader, cell, is_settled: false }
        };
        join(into, common.map(access));
        let team = if let Stmt::Team(own) = stmt { Some(&**own) } else { team };
        for inner in stmt.blocks().flatten() {
            self.accesses(inner, team, into);
        }
    }

    fn needs_barrier(&mut self, past: &Past, coming: &Past) -> bool {
        let mut is_needed = false;
        for earlier in past.iter().filter(|earlier| coming.iter().any(|later| later.races(earlier)))
        {
            is_needed |= !earlier.is_settled;
            if let Region::Capture(path) = &earlier.effect.region {
                self.exchanged.push(path.clone());
            }
        }
        is_needed
    }

    fn block(&mut self, block: &mut Block, past: &mut Past) {
        for mut stmt in std::mem::take(block) {
            // One barrier before a loop saves one in every pass.
            let is_taken_whole =
                !matches!(stmt, Stmt::If(..) | Stmt::Scope(..)) || !stmt.contains(&Stmt::is_team);
            let mut coming = Past::new();
            if is_taken_whole {
                self.accesses(&stmt, None, &mut coming);
            }
            if self.needs_barrier(past, &coming) {
                block.push(self.member.barrier());
                settle(past);
            }
            self.stmt(&mut stmt, coming, past);
            block.push(stmt);
        }
    }

    fn stmt(&mut self, stmt: &mut Stmt, coming: Past, past: &mut Past) {
        match stmt {
            Stmt::Barrier(_) => settle(past),
            // An access by one name has now been made by the other.
            Stmt::Swap(pair) => {
                let [a, b] = pair.clone().map(Region::Capture);
                for (from, to) in [(&a, &b), (&b, &a)] {
                    let moved = past.iter().filter(|access| access.effect.region.overlaps(from));
                    let moved = moved.map(|access| Access {
                        effect: Effect { region: to.clone(), ..access.effect },
                        cell: None,
                        ..*access
                    });
                    let moved = Vec::from_iter(moved);
                    join(past, moved);
                }
            }
            Stmt::Break(label) => {
                join(self.leaving.entry(*label).or_default(), std::mem::take(past));
            }
            Stmt::Scope(label, body) => {
                self.block(body, past);
                join(past, self.leaving.remove(label).unwrap_or_default());
            }
            Stmt::If(_, then, otherwise) => {
                let mut other = past.clone();
                self.block(then, past);
                self.block(otherwise, &mut other);
                join(past, other);
            }
            Stmt::Guard { otherwise, .. } => self.block(otherwise, &mut past.clone()),
            Stmt::For { body, .. } | Stmt::Loop { body, .. } => loop {
                let mut after = past.clone();
                self.block(body, &mut after);
                if !join(past, after) {
                    break;
                }
            },
            Stmt::Team(team) => {
                join(past, coming);
                if !self.member.is_in_warp() && (team.reductions.is_some() || may_fail(team)) {
                    settle(past);
                }
                join(self.leaving.entry(Label::FAILED).or_default(), past.clone());
            }
            // The proof has shown that one outer iteration leaves the cells of another alone.
            _ if stmt.local_set() == Some(self.kernel.iteration) => past.retain(|access| {
                !matches!(&access.effect.region, Region::Capture(path)
                    if self.kernel.writable.iter().any(|mapped| mapped.capture == path.capture))
            }),
            _ => _ = join(past, coming),
        }
    }
}
