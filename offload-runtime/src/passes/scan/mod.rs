//! Runs a loop with scans, in one pass over its inputs or in two. `README.md` beside this file has the
//! design.

mod look_back;
mod nodes;
mod spans;
mod totals;

use self::nodes::Nodes;
use self::totals::Totals;
use super::Context;
use super::parts::position::Position;
use super::parts::threads::has_launch_failed;
use crate::ir::Scalar::U64;
use crate::ir::*;
use crate::schedule::{Mapping, Schedule};

pub fn run(program: &mut Program, Context { schedule, .. }: Context) {
    let Some(scan) = program.kernels[0].scan.take() else { return };
    let main = &mut program.kernels[0];
    let mut first = Kernel { reductions: None, array_reductions: Vec::new(), ..main.clone() };
    schedule.give_threads(&mut first);
    let before = match schedule.mapping {
        Mapping::Spans { look_back: Some(_), .. } => vec![clearing(first, schedule, &scan)],
        _ => first_pass(first, schedule, &scan).into(),
    };
    if schedule.mapping != Mapping::Chunks {
        schedule.give_threads(main);
    }
    main.rebuild(|b, body| {
        let totals = Totals::new(b, schedule, &scan, Vec::new());
        match schedule.mapping {
            Mapping::Spans { parts, look_back: Some(_) } => look_back::run(b, &totals, parts, body),
            Mapping::Spans { parts, .. } => spans::run(b, &totals, parts, body),
            _ => in_chunk(b, schedule, &totals, body),
        }
        totals.report(b);
    });
    program.kernels.splice(..0, before);
}

fn clearing(mut kernel: Kernel, schedule: &Schedule, scan: &Scan) -> Kernel {
    kernel.privates.clear();
    kernel.rebuild(|b, _| {
        let totals = Totals::new(b, schedule, scan, Vec::new());
        Nodes::clear(b, &totals);
    });
    kernel
}

/// One kernel counts the pieces, and the next finds what each starts from.
fn first_pass(mut counting: Kernel, schedule: &Schedule, scan: &Scan) -> [Kernel; 2] {
    let mut adding = Kernel { privates: Vec::new(), ..counting.clone() };
    adding.threads = counting.threads.map(|threads| Threads { is_one_block: true, ..threads });
    counting.rebuild(|b, _| {
        let totals = Totals::guarded(b, schedule, scan);
        match schedule.mapping {
            Mapping::Spans { parts, .. } => spans::count(b, &totals, parts),
            _ => count_chunks(b, schedule, &totals),
        }
    });
    adding.rebuild(|b, _| Totals::guarded(b, schedule, scan).accumulate(b));
    [counting, adding]
}

/// Under `reproducible` a thread folds a chunk in serial order.
fn count_chunks(b: &mut Builder, schedule: &Schedule, totals: &Totals) {
    b.stride(schedule.thread_in_grid(U64), totals.pieces, schedule.grid_size(U64), |b, chunk| {
        totals.restart(b);
        let first = b.eval(chunk * Setting::Batch);
        b.scope_of(Label::FAILED, |b| {
            b.stride(first, (first + Setting::Batch).lesser(Setting::Iterations), 1, |b, k| {
                let flat = b.eval(k.to(schedule.index));
                Position::of(b, flat).run(b, totals.scan.terms.clone());
            });
        });
        let piece = totals.piece(b, chunk);
        totals.save(b, &piece);
    });
}

/// The body stays one iteration, for the pass `chunks`.
fn in_chunk(b: &mut Builder, schedule: &Schedule, totals: &Totals, body: Block) {
    let iteration = Operand::Local(b.kernel.iteration);
    let (flat, len) =
        (b.eval(iteration.to(schedule.index)), b.eval(Setting::Batch.to(schedule.index)));
    b.when((flat % len).equals(0), |b| {
        let has_failed = has_launch_failed(b);
        b.leave_unless(!has_failed, Label::FAILED);
        let chunk = b.eval((flat / len).to(U64));
        let piece = totals.piece(b, chunk);
        totals.resume(b, &piece);
    });
    b.append(body);
    totals.keep_if_last(b, iteration);
}
