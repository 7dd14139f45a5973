//! Makes a target's body that of every thread of the grid, and has the last block report to the host.

use super::Context;
use super::parts::merging::report;
use super::parts::team::run_as_grid;
use super::parts::threads::is_last_block;
use crate::ir::*;

pub fn run(program: &mut Program, Context { schedule, usage, .. }: Context) {
    let kernel = &mut program.kernels[0];
    let Some((target, report_ty)) = kernel.target.clone().zip(kernel.target_report()) else {
        return;
    };
    kernel.threads =
        Some(Threads { block: schedule.block, resident: Some(1), is_one_block: false });
    let scratch_bytes = kernel.rebuild(|b, body| {
        let told = b.local(report_ty, "report", LocalKind::Variable);
        let Counters { iteration, axes } = b.kernel.own_counters();
        axes.into_iter().chain([iteration]).for_each(|counter| b.set(Operand::Local(counter), 0));
        let values = target.values.map(|values| b.kernel.local(values));
        values.iter().for_each(|values| b.assign(values.clone(), Rvalue::Zeroed));
        let (body, scratch_bytes) = b.nested(|b| match schedule.teams {
            Some(teams) => run_as_grid(b, schedule, usage, teams, body),
            None => {
                b.when(ThreadId::InBlock.equals(0), |b| b.append(body));
                0
            }
        });
        let body = with_swaps_in_locals(b, &target, &told.field(1), body);
        b.scope_of(Label::FAILED, |b| b.append(body));
        b.emit(Stmt::Line(b.kernel.at));
        values.into_iter().for_each(|values| b.assign(told.field(0), Rvalue::Load(values)));
        let is_last = is_last_block(b);
        b.when(is_last & ThreadId::InBlock.equals(0), |b| report(b, &told));
        scratch_bytes
    });
    kernel.target = Some(Target { scratch_bytes, ..target });
    // A compiler may keep what it has read of a direct buffer, or read it through a cache that does
    // not hear of other blocks' writes.
    let changed =
        usage.regions.iter().filter(|(path, region)| region.changes() && !path.steps.is_empty());
    program.parameters.stop_restricting(&Vec::from_iter(changed.map(|(path, _)| path.clone())));
}

/// Every thread has its own copy of each swapped variable, and notes in `origins` whose it was at first.
fn with_swaps_in_locals(
    b: &mut Builder,
    target: &Target,
    origins: &Place,
    mut body: Block,
) -> Block {
    let mut variables = Vec::new();
    for (number, path) in target.all_swapped().enumerate() {
        let (captured, origin) = (b.kernel.place_at(path), origins.index(Operand::index(number)));
        let own = b.local(captured.ty, "swapped", LocalKind::Variable);
        b.assign(own.clone(), Rvalue::Load(captured));
        b.store(origin.clone(), number);
        walk_mut(&mut body, &mut |stmt| {
            stmt.places_mut().for_each(|place| place.relocate(path, &own))
        });
        variables.push((path, [own, origin]));
    }
    b.rewritten(body, &mut |b, stmt| {
        let Stmt::Swap(pair) = stmt else { return b.emit(stmt) };
        let [first, second] = pair
            .map(|path| &variables.iter().find(|known| *known.0 == path).expect("it is listed").1);
        for (first, second) in first.iter().zip(second) {
            let kept = b.local(first.ty, "", LocalKind::Temporary);
            for (to, from) in [(&kept, first), (first, second), (second, &kept)] {
                b.assign(to.clone(), Rvalue::Load(from.clone()));
            }
        }
    })
}
