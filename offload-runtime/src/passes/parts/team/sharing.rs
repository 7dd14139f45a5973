//! Gives each thread every n-th iteration of a `team` loop, in batches whose loads are in flight
//! together. A thread runs its iterations' effects in serial order.

use super::Member;
use crate::analysis::memory::Mentions;
use crate::analysis::teamwork::{is_light, loaded_bytes, loads_first};
use crate::ir::BinaryOp::{Add, Mul};
use crate::ir::*;
use crate::schedule::Teams;

/// What a thread holds in registers for one batch.
const BATCH_BYTES: usize = 96;

struct Sharing {
    counter: LocalId,
    start: Operand,
    count: Operand,
    rank: Operand,
    size: u32,
    batch: u32,
    /// The locals that all iterations have in common.
    outer: Vec<LocalId>,
    early: Block,
    late: Block,
}

impl Member<'_> {
    /// The locals of a block that are not its own.
    pub(super) fn named_outside(&self, block: &[Stmt]) -> Vec<LocalId> {
        let inside = Mentions::of(block);
        let is_outer = |local: &LocalId| {
            inside.count(*local) < self.memory.mentions.count(*local)
                || self.memory.shared.contains(local)
        };
        inside.locals().filter(is_outer).collect()
    }
}

/// `rank` is the thread's number among the `teams.size` that share the loop.
pub fn emit(b: &mut Builder, member: &Member, team: &Team, teams: Teams, rank: Operand) {
    assert!(team.scan.is_none(), "internal error: a scan's iterations cannot be dealt out in turn");
    let (axes, body) = team.loops().expect("a team's loops are perfectly nested");
    let [TeamAxis { counter, start, end }] = axes[..] else { unreachable!("they have been fused") };
    let (size, outer) = (teams.size, member.named_outside(&team.nest));
    let is_own = |local: LocalId| {
        !outer.contains(&local) && b.kernel.locals[local.0].kind != LocalKind::Persistent
    };
    let [early, late] = loads_first(body, &member.memory, is_own);
    let known = start.as_int().zip(end.as_int()).map(|(start, end)| (end - start).max(0));
    let batch = match BATCH_BYTES.checked_div(loaded_bytes(&early, &member.memory)) {
        Some(room @ 1..) if is_light(body) => teams.batch.min(1 << room.ilog2()),
        _ => 1,
    };
    let batch = known
        .map_or(batch, |count| (count as u128).div_ceil(size.into()).clamp(1, batch.into()) as u32);
    let ty = b.kernel.scalar(start);
    let count =
        known.map_or_else(|| b.eval(end.greater(start) - start), |count| Operand::int(ty, count));
    let rank = b.eval(rank.to(ty));
    let sharing = Sharing { counter, start, count, rank, size, batch, outer, early, late };
    let span = Operand::int(ty, (size * batch).into());
    let passes = |b: &mut Builder, passes: Term, pass: &dyn Fn(&mut Builder, Operand)| {
        let (passes, unroll) = (b.eval(passes), (batch > 1).then_some(1));
        b.for_each_at(Operand::int(ty, 0), passes, Pace::unrolled(unroll), |b, number| {
            let done = exactly(b, Mul, number, span);
            pass(b, done);
        });
    };
    let has_rest = || rank.below(count % span);
    if batch == 1 || teams.are_short {
        passes(b, count / span + has_rest().to(ty), &|b, done| sharing.batch(b, done, false));
    } else {
        passes(b, count / span, &|b, done| sharing.batch(b, done, true));
        if known.is_none_or(|count| count % i128::from(size * batch) != 0) {
            b.when(has_rest(), |b| {
                let done = b.eval(count - count % span);
                sharing.batch(b, done, false);
            });
        }
    }
}

/// Arithmetic whose result is known to fit.
fn exactly(b: &mut Builder, op: BinaryOp, left: Operand, right: Operand) -> Operand {
    match b.kernel.scalar(left) {
        ty if ty.is_signed() => b.compute(ty, Rvalue::NoWrap(op, left, right)),
        _ => b.eval(left.with(op, right)),
    }
}

impl Sharing {
    /// The thread's next iterations after the team's first `done`, of which it has at least one. In
    /// a batch that is not full, those past the end repeat the loads of the first, and nothing else.
    fn batch(&self, b: &mut Builder, done: Operand, is_full: bool) {
        let ty = b.kernel.scalar(done);
        let offset = exactly(b, Add, done, self.rank);
        let (first, left) = (exactly(b, Add, self.start, offset), b.eval(self.count - offset));
        let part = |part: u32| {
            let (mut copier, mut apart) =
                (Copier::sharing(self.outer.clone()), Operand::int(ty, (part * self.size).into()));
            let exists = (!is_full && part > 0).then(|| b.eval(apart.below(left)));
            if let Some(exists) = exists {
                apart = b.eval(exists.pick(apart, 0));
            }
            let (counter, value) =
                (copier.local(b.kernel, self.counter), exactly(b, Add, first, apart));
            b.set(Operand::Local(counter), value);
            (copier, exists)
        };
        let (mut copiers, exist): (Vec<_>, Vec<_>) = (0..self.batch).map(part).unzip();
        for stmt in &self.early {
            let (copies, ()) = b.nested(|b| {
                copiers.iter_mut().for_each(|copier| copier.emit(b, std::slice::from_ref(stmt)))
            });
            guard_together(b, copies);
        }
        for (mut copier, exists) in copiers.into_iter().zip(exist) {
            match exists {
                Some(exists) => b.when(exists, |b| copier.emit(b, &self.late)),
                None => copier.emit(b, &self.late),
            }
        }
    }
}

/// Emits the copies of one statement. Those of a check take one branch between them.
fn guard_together(b: &mut Builder, mut copies: Block) {
    let condition = |stmt: &Stmt| match stmt {
        Stmt::Guard { holds, .. } => Some(Term::from(*holds)),
        _ => None,
    };
    let Some(all) = copies.iter().filter_map(condition).reduce(|all, next| all & next) else {
        return b.append(copies);
    };
    let Some(Stmt::Guard { otherwise, .. }) = copies.pop() else { unreachable!("all are alike") };
    let holds = b.eval(all);
    b.emit(Stmt::Guard { holds, otherwise: [copies, otherwise].concat() });
}
