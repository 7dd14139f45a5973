//! Keeps the teams of one warp or block in step, so that all their threads reach every barrier,
//! vote and shuffle, whichever way each team's iteration goes.
//!
//! A team never jumps over such a meeting. It notes the label that it is going to, and idles through
//! the code up to there.

use super::Member;
use crate::analysis::memory::Mentions;
use crate::analysis::teamwork::exits;
use crate::ir::Scalar::U32;
use crate::ir::*;

/// Larger locals are not kept in registers.
const REGISTER_BYTES: usize = 64;

struct Lockstep<'a> {
    member: &'a Member<'a>,
    /// 0 while the team is at work, and else the `code` of the label that it is going to.
    going_to: Operand,
    mentions: Mentions,
    lent: Vec<LocalId>,
    /// Locals that one stretch of work sets for another.
    passed_on: Vec<LocalId>,
}

pub fn emit(b: &mut Builder, member: &Member, body: Block) {
    let body = b.rewritten(body, &mut with_only_breaks);
    let mut lent = Vec::new();
    walk(&body, &mut |stmt| {
        if let Stmt::Assign(_, Rvalue::Address(place) | Rvalue::Recast(place, _)) = stmt {
            lent.extend(place.local());
        }
    });
    let (going_to, mentions) = (b.declare("going_to", Operand::int(U32, 0)), Mentions::of(&body));
    let mut lockstep = Lockstep { member, going_to, mentions, lent, passed_on: Vec::new() };
    lockstep.afresh(b, body, |this, b, body| this.block(b, body));
}

fn code(label: Label) -> usize {
    label.0 + 1
}

fn is_meeting(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Barrier(_) | Stmt::Assign(_, Rvalue::Warp(..)))
}

/// Writes a branch or a counted loop that holds a meeting with scopes and breaks. A loop with
/// constant bounds stays, since it is the same for all teams.
fn with_only_breaks(b: &mut Builder, stmt: Stmt) {
    let is_fixed = |bound: Operand| bound.local().is_none();
    match stmt {
        _ if !stmt.contains(&is_meeting) => b.emit(stmt),
        Stmt::If(condition, then, otherwise) => b.scope(|b, done| {
            b.scope(|b, skipped| {
                b.leave_unless(condition, skipped);
                b.append(then);
                b.emit(Stmt::Break(done));
            });
            b.append(otherwise);
        }),
        Stmt::For { counter, start, end, pace, body }
            if !(is_fixed(start) && is_fixed(end) && pace.step.is_none()) =>
        {
            let counter = Operand::Local(counter);
            b.set(counter, start);
            b.until_left(|b, done| {
                b.leave_unless(counter.below(end), done);
                b.append(body);
                b.set(counter, counter + pace.step.map_or(Term::from(1), Term::from));
            });
        }
        _ => b.emit(stmt),
    }
}

impl Lockstep<'_> {
    fn block(&mut self, b: &mut Builder, block: Block) {
        let mut work = Vec::new();
        for stmt in block {
            if !stmt.contains(&is_meeting) {
                work.push(stmt);
                continue;
            }
            self.work(b, std::mem::take(&mut work));
            match stmt {
                Stmt::Scope(label, body) => {
                    self.block(b, body);
                    b.set(self.going_to, self.going_to.equals(code(label)).pick(0, self.going_to));
                }
                Stmt::For { counter, start, end, pace, body } => {
                    let (body, ()) = b.nested(|b| self.afresh(b, body, Self::block));
                    b.emit(Stmt::For { counter, start, end, pace, body });
                }
                Stmt::Loop { body, .. } => b.until_left(|b, done| {
                    self.afresh(b, body, |this, b, mut body| {
                        let first_meeting = body.iter().position(|stmt| stmt.contains(&is_meeting));
                        let rest = body.split_off(first_meeting.expect("it holds one"));
                        this.work(b, body);
                        let is_working = b.eval(this.going_to.equals(0));
                        let is_any_working = this.member.any(b, is_working);
                        b.leave_unless(is_any_working, done);
                        this.block(b, rest);
                    });
                }),
                meeting => b.emit(meeting),
            }
        }
        self.work(b, work);
    }

    /// Code without meetings, which an idle team skips.
    fn work(&mut self, b: &mut Builder, work: Block) {
        if work.iter().all(|stmt| matches!(stmt, Stmt::Line(_))) {
            return b.append(work);
        }
        let inside = Mentions::of(&work);
        walk(&work, &mut |stmt| {
            let is_passed_on = |local: &LocalId| inside.count(*local) < self.mentions.count(*local);
            self.passed_on.extend(stmt.local_set().filter(is_passed_on));
        });
        let (going_to, exits) = (self.going_to, Vec::from_iter(work.iter().flat_map(exits)));
        b.when(going_to.equals(0), |b| {
            if exits.is_empty() {
                return b.append(work);
            }
            b.scope(|b, idle| {
                let work = b.rewritten(work, &mut |b, stmt| match stmt {
                    Stmt::Break(label) if exits.contains(&label) => {
                        b.set(going_to, code(label));
                        b.emit(Stmt::Break(idle));
                    }
                    _ => b.emit(stmt),
                });
                b.append(work);
            });
        });
    }

    /// Emits a body after clearing the locals that only it uses. An idle team then shuffles defined
    /// values, and a compiler need not keep them from one pass to the next.
    fn afresh(
        &mut self,
        b: &mut Builder,
        body: Block,
        emit: impl FnOnce(&mut Self, &mut Builder, Block),
    ) {
        let (inside, outer) = (Mentions::of(&body), std::mem::take(&mut self.passed_on));
        let (body, ()) = b.nested(|b| emit(self, b, body));
        let mut passed_on = std::mem::replace(&mut self.passed_on, outer);
        passed_on.sort_unstable();
        passed_on.dedup();
        for local in passed_on {
            let Local { ty, kind, .. } = b.kernel.locals[local.0];
            let is_plain =
                matches!(kind, LocalKind::Temporary | LocalKind::Join | LocalKind::Variable)
                    && ty.size <= REGISTER_BYTES
                    && !self.lent.contains(&local)
                    && self.member.has_failed != Operand::Local(local);
            if inside.count(local) < self.mentions.count(local) {
                self.passed_on.push(local);
            } else if is_plain {
                b.assign(b.kernel.local(local), Rvalue::Zeroed);
            }
        }
        b.append(body);
    }
}
