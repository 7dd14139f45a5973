//! Shares the long `team` loops of a short outer loop among many blocks.
//!
//! Each `team` loop gets a kernel, in which a team runs one *slice* of it and stores what that reduces.
//! Every kernel starts the iteration again, and merges the stored results where it comes to a loop that
//! has been run. The last one goes on to the iteration's end. So no block ever waits for another.

mod scans;

use self::scans::Relay;
use super::Context;
use super::parts::position::Position;
use super::parts::threads::has_launch_failed;
use crate::analysis::memory::Mentions;
use crate::ir::Scalar::{U8, U32, U64};
use crate::ir::*;
use crate::schedule::{SLICE_ALIGN, Schedule, Teams};

pub fn run(program: &mut Program, Context { schedule, .. }: Context) {
    let Some(teams @ Teams { is_sliced: true, .. }) = schedule.teams else { return };
    let whole = program.kernels.remove(0);
    let (mut loops, mut may_fail) = (0, false);
    walk(&whole.body, &mut |stmt| {
        if let Stmt::Team(team) = stmt {
            loops += 1 + usize::from(team.scan.is_some());
        }
        may_fail |= matches!(stmt, Stmt::Break(Label::FAILED));
    });
    let kernels = (0..=loops).map(|sliced| {
        let mut kernel = whole.clone();
        kernel.rebuild(|b, body| {
            let (mentions, slice) = (Mentions::of(&body), b.declare("slice", Operand::index(0)));
            let mut stage = Stage { teams, mentions, slice, sliced, passed: 0, bytes_before: 0 };
            let (body, ()) = b.nested(|b| {
                // After a fault the stored results mean nothing.
                if may_fail && sliced > 0 {
                    let has_failed = has_launch_failed(b);
                    b.leave_unless(!has_failed, Label::FAILED);
                }
                stage.block(b, body);
            });
            if sliced < loops { each_slice(b, schedule, slice, body) } else { b.append(body) }
        });
        kernel
    });
    program.kernels.splice(..0, Vec::from_iter(kernels));
}

/// Neighbouring teams take the same slice of neighbouring iterations.
fn each_slice(b: &mut Builder, schedule: &Schedule, slice: Operand, body: Block) {
    schedule.give_threads(b.kernel);
    b.kernel.reductions = None;
    let iterations = b.eval(Setting::Iterations.to(U32));
    let all = iterations * Setting::Slices.to(U32);
    b.scope_of(Label::FAILED, |b| {
        b.stride(schedule.worker_in_grid(U32), all, schedule.workers_in_grid(U32), |b, number| {
            b.set(slice, (number / iterations).to(U64));
            let flat = b.eval(number % iterations);
            Position::of(b, flat).run(b, body);
        });
    });
}

/// Makes one kernel's part of an iteration.
struct Stage {
    teams: Teams,
    mentions: Mentions,
    slice: Operand,
    /// The number of the `team` loop that this kernel runs, and how many have been passed. One with
    /// scans counts as two.
    sliced: usize,
    passed: usize,
    /// What one slice of each of those stores.
    bytes_before: usize,
}

/// The iterations of a loop, and those of a whole slice.
struct Slicing {
    count: Operand,
    len: Operand,
}

impl Stage {
    /// All that is written after the sliced loop is left out.
    fn block(&mut self, b: &mut Builder, block: Block) {
        for mut stmt in block {
            if self.passed > self.sliced {
                return;
            }
            let Stmt::Team(team) = stmt else {
                for inner in stmt.blocks_mut() {
                    *inner = b.nested(|b| self.block(b, std::mem::take(inner))).0;
                }
                b.emit(stmt);
                continue;
            };
            self.team_loop(b, *team);
            self.passed += 1;
        }
    }

    fn team_loop(&mut self, b: &mut Builder, team: Team) {
        let relay = Relay::of(b, self, &team);
        if let Some(relay) = &relay {
            if self.passed == self.sliced {
                return relay.count_slice(b, self, team);
            }
            self.passed += 1;
        }
        let state = team.reductions.as_ref().map(|all| b.kernel.local(all.state));
        let stored = state.as_ref().map(|state| self.next_results(b, state.ty));
        if self.passed == self.sliced {
            relay.iter().for_each(|relay| relay.start_slice(b, self, &team));
            self.run_slice(b, team);
            relay.iter().for_each(|relay| relay.end_slice(b, self));
            if let Some((stored, state)) = stored.zip(state) {
                let own = result(b, &stored, self.slice);
                b.assign(own, Rvalue::Load(state));
            }
            return;
        }
        if let Some(relay) = relay {
            let slicing = self.slicing(b, &team);
            relay.end_loop(b, slicing);
        }
        if let Some(stored) = stored {
            self.merge_slices(b, team, &stored);
        }
    }

    fn next_results(&mut self, b: &mut Builder, state: Ty) -> Place {
        // Nothing asks for the lengths.
        let bytes = b.recast(Mailbox::Partials.place(), U8.into(), Operand::index(0));
        let before = Setting::Iterations * Setting::Slices * self.bytes_before;
        let first = b.cell(&bytes, before + Setting::RelayOffset);
        self.bytes_before += state.size.next_multiple_of(SLICE_ALIGN);
        b.recast(first, state, Operand::index(0))
    }

    fn slicing(&self, b: &mut Builder, team: &Team) -> Slicing {
        let TeamAxis { start, end, .. } = team.loops().expect("they are nested").0[0];
        let span = self.teams.size * self.teams.batch;
        let count = b.eval((end.greater(start) - start).to(U64));
        Slicing { count, len: b.eval(count.parts_of(Setting::Slices * span) * span) }
    }

    fn run_slice(&self, b: &mut Builder, mut team: Team) {
        let Slicing { count, len } = self.slicing(b, &team);
        let [Stmt::For { start, end, .. }] = &mut team.nest[..] else {
            unreachable!("its loops have been fused")
        };
        let ty = b.kernel.scalar(*start);
        let before = b.eval((len * self.slice).lesser(count));
        *start = b.eval(*start + before.to(ty));
        *end = b.eval(*start + len.lesser(count - before).to(ty));
        b.emit(Stmt::Team(team.into()));
    }

    /// Whether a local is also used outside some piece of the body.
    fn is_outside(&self, piece: &Mentions, local: LocalId) -> bool {
        piece.count(local) < self.mentions.count(local)
    }

    fn merge_slices(&self, b: &mut Builder, team: Team, stored: &Place) {
        let TeamReductions { other, merge, .. } = team.reductions.as_ref().expect("it stored some");
        let inside = Mentions::of(merge);
        let is_outer = |local: &LocalId| local != other && self.is_outside(&inside, *local);
        let mut copier = Copier::sharing(inside.locals().filter(is_outer).collect());
        let (other, slices) = (copier.local(b.kernel, *other), b.eval(Setting::Slices));
        let (nest, ()) = b.nested(|b| {
            b.for_each(Operand::index(0), slices, |b, slice| {
                let result = result(b, stored, slice);
                b.assign(b.kernel.local(other), Rvalue::Load(result));
                copier.emit(b, merge);
            });
        });
        b.emit(Stmt::Team(Team { nest, scan: None, ..team }.into()));
    }
}

fn result(b: &mut Builder, stored: &Place, slice: Operand) -> Place {
    b.cell(stored, slice * Setting::Iterations + Operand::Local(b.kernel.iteration))
}
