//! Keeps a small team from holding up the device with a very long row.
//!
//! A team that finds its first `team` loop too long gives the iteration up, before it has had any
//! effect. When the block's teams are done, the whole block runs those iterations as one team.

use super::Context;
use super::parts::position::Position;
use super::parts::team::run_as_team;
use super::parts::threads::barrier;
use crate::ir::Scalar::{Bool, U32};
use crate::ir::*;
use crate::schedule::{Schedule, Teams};

pub fn run(program: &mut Program, Context { schedule, .. }: Context) {
    let Some(teams @ Teams { long_row: Some(limit), .. }) = schedule.teams else { return };
    let (kernel, index, count) =
        (&mut program.kernels[0], schedule.index, schedule.workers_in_block());
    schedule.give_threads(kernel);
    let exchanged = kernel.rebuild(|b, body| {
        let is_long = b.local(Bool.into(), "is_long", LocalKind::Persistent);
        let are_long = b.local(Ty::from(Bool).array(count as usize), "are_long", LocalKind::Shared);
        let (own, iterations) = (b.eval(teams.in_block()), b.eval(Setting::Iterations.to(index)));
        let first = ThreadId::Block.to(index) * count;
        b.stride(first, iterations, schedule.workers_in_grid(index), |b, first| {
            b.store(is_long.clone(), false);
            let by_team = giving_up(b, body.clone(), limit, &is_long);
            let by_team = iteration(b, first + own.to(index), &by_team);
            let mut exchanged = run_apart(b, schedule, teams, by_team);
            let operands = vec![b.eval(is_long.clone())];
            let is_any_long = b.compute(Bool, Rvalue::Warp(WarpOp::AnyInBlock, operands));
            b.when(is_any_long, |b| {
                b.when(teams.rank().equals(0), |b| b.store(are_long.index(own), is_long.clone()));
                barrier(b);
                b.stride(Operand::int(U32, 0), count, 1, |b, team| {
                    b.when(are_long.index(team), |b| {
                        let whole = teams.for_long_rows(schedule.block);
                        let by_block = iteration(b, first + team.to(index), &body);
                        exchanged.extend(run_apart(b, schedule, whole, by_block));
                    });
                });
            });
            exchanged
        })
    });
    program.parameters.stop_restricting(&exchanged);
}

/// Runs the block as a team, with a label of its own for failures.
fn run_apart(b: &mut Builder, schedule: &Schedule, teams: Teams, block: Block) -> Vec<Path> {
    let (mut block, exchanged) = b.nested(|b| run_as_team(b, schedule, teams, block));
    let own = b.label();
    walk_mut(&mut block, &mut |stmt| {
        if let Stmt::Scope(label @ Label::FAILED, _) | Stmt::Break(label @ Label::FAILED) = stmt {
            *label = own;
        }
    });
    b.append(block);
    exchanged
}

/// A copy of the body for one iteration, if there is such.
fn iteration(b: &mut Builder, number: Term, body: &[Stmt]) -> Block {
    let mut copier = Copier::default();
    let counters = copier.counters(b.kernel);
    let (block, ()) = b.nested(|b| {
        b.scope_of(Label::FAILED, |b| {
            let number = b.eval(number);
            b.leave_unless(
                number.below(Setting::Iterations.to(b.kernel.scalar(number))),
                Label::FAILED,
            );
            Position::of(b, number).assign_to(b, &counters);
            copier.emit(b, body);
        });
    });
    block
}

fn giving_up(b: &mut Builder, body: Block, limit: u32, is_long: &Place) -> Block {
    let mut is_first = true;
    b.rewritten(body, &mut |b, stmt| {
        if let Stmt::Team(team) = &stmt
            && std::mem::take(&mut is_first)
        {
            let (axes, _) = team.loops().expect("a team's loops are perfectly nested");
            let TeamAxis { start, end, .. } = axes[0];
            b.store(is_long.clone(), (end.greater(start) - start).above(limit));
            b.leave_unless(!Term::from(is_long.clone()), Label::FAILED);
        }
        b.emit(stmt);
    })
}
