//! Runs a `team` loop that has scans. The team takes a *tile* of iterations at a time: it computes their
//! terms, turns those into the values that the iterations start from, and then runs their bodies.
//!
//! A *segment* is the threads of a team that are in one warp. It has consecutive iterations of the tile,
//! in a few *rounds* of one for each thread, so it needs only its own shuffles and the earlier
//! segments' totals.

use super::{Member, is_failure};
use crate::analysis::cost;
use crate::analysis::teamwork::is_light;
use crate::ir::Scalar::U32;
use crate::ir::*;

/// The most that a thread holds of one tile's terms.
const TERMS_BYTES: usize = 32;
/// A costlier merge is not worth copying for more rounds.
const LIGHT_MERGE: usize = 24;

struct Scanning<'a> {
    member: &'a Member<'a>,
    scan: &'a TeamScan,
    body: ScanBody<'a>,
    /// The threads of a segment, and this one's number among them.
    width: u32,
    position: Operand,
}

/// One thread's iteration in a round.
struct Turn {
    copier: Copier,
    exists: Operand,
    term: Place,
}

/// Some of a loop's iterations. Without their bodies, they only add their terms to the variables.
pub struct Span {
    pub start: Operand,
    pub end: Operand,
    pub runs_bodies: bool,
}

/// Copies the variables into a state.
pub fn save(b: &mut Builder, scan: &TeamScan, state: &Place) {
    for (part, variable) in scan.variables.iter().enumerate() {
        b.copy(&state.field(part), &b.kernel.local(variable.local));
    }
}

pub fn resume(b: &mut Builder, scan: &TeamScan, state: &Place) {
    for (part, variable) in scan.variables.iter().enumerate() {
        b.copy(&b.kernel.local(variable.local), &state.field(part));
    }
}

/// Runs the merge or the guard on two states, and yields the first as that leaves it.
fn step(
    b: &mut Builder,
    member: &Member,
    scan: &TeamScan,
    code: &[Stmt],
    [earlier, later]: [&Place; 2],
) -> Place {
    let [state, other] = [scan.state, scan.other].map(|local| b.kernel.local(local));
    b.copy(&state, earlier);
    b.copy(&other, later);
    let (code, ()) = b.nested(|b| Copier::sharing(member.named_outside(code)).emit(b, code));
    member.noting_failure(b, code);
    state
}

/// Folds `later` into `state`, and fails if that takes a counter too far.
pub fn guarded_merge(
    b: &mut Builder,
    member: &Member,
    team: &Team,
    scan: &TeamScan,
    state: &Place,
    later: &Place,
) {
    let body = scan.split(team.loops().expect("a team's loops are perfectly nested").1);
    let merged = step(b, member, scan, &[body.guard, body.merge].concat(), [state, later]);
    b.copy(state, &merged);
}

pub fn emit(b: &mut Builder, member: &Member, team: &Team, scan: &TeamScan) {
    let (axes, body) = team.loops().expect("they are perfectly nested");
    let (TeamAxis { start, end, .. }, runs_bodies) = (axes[0], !scan.split(body).rest.is_empty());
    emit_span(b, member, team, scan, Span { start, end, runs_bodies });
}

pub fn emit_span(
    b: &mut Builder,
    member: &Member,
    team: &Team,
    scan: &TeamScan,
    Span { start, end, runs_bodies }: Span,
) {
    let (axes, whole) = team.loops().expect("a team's loops are perfectly nested");
    let [TeamAxis { counter, .. }] = axes[..] else { unreachable!("they have been fused") };
    let (mut body, size, term) = (scan.split(whole), member.teams.size, b.kernel.local(scan.term));
    if !runs_bodies {
        body.rest = &[];
    }
    let rounds = match is_light(whole) && cost(body.merge) <= LIGHT_MERGE {
        true => member.teams.batch.min((TERMS_BYTES / term.ty.size.max(1)).max(1) as u32),
        false => 1,
    };
    let known = start.as_int().zip(end.as_int()).map(|(start, end)| (end - start).max(1) as u128);
    let rounds =
        known.map_or(rounds, |count| count.div_ceil(size.into()).min(rounds.into()) as u32);
    let width = size.min(member.schedule.lanes / member.teams.abreast);
    let this = Scanning { member, scan, body, width, position: b.eval(member.rank % width) };
    let (ty, outer) = (b.kernel.scalar(start), member.named_outside(&team.nest));
    let (word, span) = (Scalar::unsigned(ty.size()), size * rounds);
    let count = b.eval(end.greater(start).to(word) - start.to(word));
    let own = b.eval((member.rank / width * (width * rounds) + this.position).to(word));
    let carry = this.state(b, "carry");
    save(b, scan, &carry);
    let tiles = b.eval(count / span + (count % span).differs(0).to(word));
    b.stride(0, tiles, 1, |b, tile| {
        let done = b.eval(tile * span);
        let left = b.eval(count - done);
        let turns = Vec::from_iter((0..rounds).map(|round| {
            // A thread with no iteration repeats the last one's terms, so that no load is under a branch.
            let (offset, mut copier) =
                (b.eval(own + round * width), Copier::sharing(outer.clone()));
            let (exists, counter) = (b.eval(offset.below(left)), copier.local(b.kernel, counter));
            b.set(
                Operand::Local(counter),
                (start.to(word) + done + offset.lesser(left - 1)).to(ty),
            );
            let (own, neutral) = (this.state(b, "term"), b.kernel.local(scan.neutral));
            copier.emit(b, this.body.front);
            b.copy(&term, &neutral);
            this.run(b, &mut copier, this.body.terms);
            b.either(exists, |b| b.copy(&own, &term), |b| b.copy(&own, &neutral));
            Turn { copier, exists, term: own }
        }));
        this.finish_tile(b, &carry, turns);
    });
    // A float total is what the last iteration has left, to the bit.
    if runs_bodies && term.ty.contains(&|part| part.scalar().is_some_and(Scalar::is_float)) {
        let last = b.eval(((count.greater(1) - 1) % span).to(U32));
        let source = b.eval(last / (width * rounds) * width + last % width);
        save(b, scan, &carry);
        member.take_from(b, &carry, source);
    }
    resume(b, scan, &carry);
}

impl Scanning<'_> {
    fn state(&self, b: &mut Builder, name: &'static str) -> Place {
        b.local(b.kernel.locals[self.scan.term.0].ty, name, LocalKind::Variable)
    }

    fn run(&self, b: &mut Builder, copier: &mut Copier, code: &[Stmt]) {
        let (code, ()) = b.nested(|b| copier.emit(b, code));
        self.member.noting_failure(b, code);
    }

    /// `into` may be either of the others.
    fn merge(&self, b: &mut Builder, into: &Place, earlier: &Place, later: &Place) {
        let merged = step(b, self.member, self.scan, self.body.merge, [earlier, later]);
        b.copy(into, &merged);
    }

    fn finish_tile(&self, b: &mut Builder, carry: &Place, turns: Vec<Turn>) {
        let (starts, ScanBody { merge, guard, terms, rest, .. }) =
            (self.starts(b, carry, &turns), &self.body);
        let may_fail = |code: &[Stmt]| code.iter().any(|stmt| stmt.contains(&is_failure));
        // The merges wrap, but the first iteration that takes a counter too far has its true start.
        for (turn, start) in turns.iter().zip(&starts).filter(|_| may_fail(guard)) {
            b.when(turn.exists, |b| {
                _ = step(b, self.member, self.scan, guard, [start, &turn.term])
            });
        }
        // After such a fault the starts mean nothing, so no body may run.
        if [merge, guard, terms].into_iter().any(|code| may_fail(code)) {
            let has_any_failed = self.member.any(b, self.member.has_failed);
            b.leave_unless(!has_any_failed, Label::FAILED);
        }
        for (Turn { mut copier, exists, .. }, start) in turns.into_iter().zip(starts) {
            b.when(exists, |b| {
                resume(b, self.scan, &start);
                self.run(b, &mut copier, rest);
            });
        }
    }

    /// What each turn's iteration starts from. `carry` goes from the value before the tile to that
    /// after it.
    fn starts(&self, b: &mut Builder, carry: &Place, turns: &[Turn]) -> Vec<Place> {
        let Member { teams, rank, .. } = *self.member;
        if self.member.is_in_warp() {
            return self.in_segment(b, carry, turns);
        }
        let [total, before] = ["total", "before"].map(|name| self.state(b, name));
        b.copy(&total, &b.kernel.local(self.scan.neutral));
        let starts = self.in_segment(b, &total, turns);
        let (segment, segments) = (b.eval(rank / self.width), teams.size / self.width);
        let slots = total.ty.array((segments * teams.abreast) as usize);
        let slots = b.local(slots, "slots", LocalKind::Shared);
        let slot = |b: &mut Builder, segment: Operand| {
            b.cell(&slots, segment * teams.abreast + ThreadId::InBlock % teams.abreast)
        };
        b.when(self.position.equals(0), |b| {
            let own = slot(b, segment);
            b.copy(&own, &total);
        });
        b.emit(self.member.barrier());
        b.copy(&before, carry);
        b.for_each(Operand::int(U32, 0), segments, |b, earlier| {
            b.when(earlier.equals(segment), |b| b.copy(&before, carry));
            let total = slot(b, earlier);
            self.merge(b, carry, carry, &total);
        });
        b.emit(self.member.barrier());
        starts.iter().for_each(|start| self.merge(b, start, &before, start));
        starts
    }

    /// The same within a segment. The rounds take each step together, so that their shuffles overlap.
    fn in_segment(&self, b: &mut Builder, carry: &Place, turns: &[Turn]) -> Vec<Place> {
        let (width, abreast) = (self.width, self.member.teams.abreast);
        let mut states = |name| Vec::from_iter(turns.iter().map(|_| self.state(b, name)));
        let (sums, earlier, starts) = (states("sum"), states("earlier"), states("start"));
        let first_lane = b.eval(self.member.schedule.lane() - self.position * abreast);
        let take = |b: &mut Builder, into: &[Place], position: Term| {
            let lane = b.eval(first_lane + position % width * abreast);
            for (to, sum) in into.iter().zip(&sums) {
                self.member.shuffle(b, to, sum, WarpOp::ShuffleFrom, lane);
            }
        };
        sums.iter().zip(turns).for_each(|(sum, turn)| b.copy(sum, &turn.term));
        for distance in (0..width.ilog2()).map(|step| 1 << step) {
            take(b, &earlier, self.position + (width - distance));
            b.when(self.position.above(distance - 1), |b| {
                sums.iter().zip(&earlier).for_each(|(sum, below)| self.merge(b, sum, below, sum));
            });
        }
        take(b, &earlier, self.position + (width - 1));
        take(b, &sums, Term::from(width - 1).to(U32));
        for ((start, below), total) in starts.iter().zip(&earlier).zip(&sums) {
            b.copy(start, carry);
            b.when(self.position.above(0), |b| self.merge(b, start, start, below));
            self.merge(b, carry, carry, total);
        }
        starts
    }
}
