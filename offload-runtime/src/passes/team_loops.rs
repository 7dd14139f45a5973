//! Leaves each `team` loop with a single counter, or as a plain loop if a team is one thread.

use super::Context;
use crate::ir::Scalar::U64;
use crate::ir::*;
use crate::schedule::FIXED_LANES;

pub fn run(kernel: &mut Kernel, Context { schedule, .. }: Context) {
    let Some(teams) = schedule.teams else { return };
    if teams.size == 1 {
        kernel.walk_mut(drop_asides);
    }
    kernel.rewrite(|b, stmt| match stmt {
        Stmt::Team(team) if teams.size > 1 => {
            let team = fused(b, *team, teams.index);
            b.emit(Stmt::Team(team.into()));
        }
        Stmt::Team(team) if teams.has_fixed_grouping && team.reductions.is_some() => {
            let team = fused(b, *team, U64);
            in_fixed_groups(b, &team);
        }
        Stmt::Team(team) => b.append(team.nest),
        other => b.emit(other),
    });
}

/// One thread runs a scan as it is written.
fn drop_asides(stmt: &mut Stmt) {
    if let Stmt::Team(team) = stmt
        && let Some(scan) = team.scan.take()
    {
        team.body_mut().retain(|stmt| !scan.is_aside(stmt));
    }
}

fn fused(b: &mut Builder, team: Team, index: Scalar) -> Team {
    if team.axes == 1 {
        return team;
    }
    let (axes, body) = team.loops().expect("a team's loops are perfectly nested");
    let count = |axis: &TeamAxis| match axis.start.as_int().zip(axis.end.as_int()) {
        Some((start, end)) => Operand::int(index, (end - start).max(0)),
        None => b.eval((axis.end.greater(axis.start) - axis.start).to(index)),
    };
    let counts = Vec::from_iter(axes.iter().map(count));
    let total = b.eval(counts[1..].iter().fold(Term::from(counts[0]), |all, &count| all * count));
    let (nest, ()) = b.nested(|b| {
        b.for_each(Operand::int(index, 0), total, |b, mut rest| {
            for (number, (axis, &count)) in axes.iter().zip(&counts).enumerate().rev() {
                let higher =
                    if number == 0 { Operand::int(index, 0) } else { b.eval(rest / count) };
                b.set(Operand::Local(axis.counter), axis.start + (rest - higher * count).to(U64));
                rest = higher;
            }
            b.append(body.clone());
        });
    });
    Team { axes: 1, nest, ..team }
}

/// One thread keeps the state of every lane.
fn in_fixed_groups(b: &mut Builder, team: &Team) {
    let (axes, body) = team.loops().expect("a team's loops are perfectly nested");
    let (TeamAxis { counter, start, end }, Some(reductions)) = (axes[0], &team.reductions) else {
        unreachable!("it reduces")
    };
    let [state, other] = [reductions.state, reductions.other].map(|local| b.kernel.local(local));
    let lanes = b.local(state.ty.array(FIXED_LANES as usize), "lanes", LocalKind::Variable);
    let in_lane = |b: &mut Builder, lane: Term, work: &Block| {
        let lane = b.cell(&lanes, lane);
        b.copy(&state, &lane);
        b.append(work.clone());
        b.copy(&lane, &state);
    };
    b.for_each(0, FIXED_LANES, |b, lane| b.copy(&lanes.index(lane), &state));
    let (body, ()) =
        b.nested(|b| in_lane(b, (Operand::Local(counter) - start) % FIXED_LANES, body));
    b.emit(Stmt::For { counter, start, end, pace: Pace::default(), body });
    b.for_each(0, FIXED_LANES.ilog2(), |b, round| {
        let half = b.eval(Term::from(FIXED_LANES / 2) >> round);
        b.for_each(0, half, |b, lane| {
            let above = b.cell(&lanes, lane + half);
            b.copy(&other, &above);
            in_lane(b, lane.into(), &reductions.merge);
        });
    });
    b.copy(&state, &lanes.index(Operand::index(0)));
}
