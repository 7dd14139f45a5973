//! Merges the threads' own reductions: in each warp, then in each block, and then in the block that
//! finishes last. No step depends on timing, so under a static schedule every run has the same bits.

use super::Context;
use super::parts::merging::Merging;
use super::parts::threads::is_last_block;
use crate::ir::*;
use crate::schedule::Schedule;

pub fn run(kernel: &mut Kernel, Context { schedule, .. }: Context) {
    kernel.rebuild(|b, body| {
        let merging = Merging::take(b);
        merging.iter().for_each(|merging| merging.start(b));
        b.append(body);
        // All the threads of a team have the same result, which must count once.
        if let Some((merging, teams)) = merging.as_ref().zip(schedule.teams.filter(|t| t.size > 1))
        {
            b.when(teams.rank().differs(0), |b| merging.start(b));
        }
        match merging {
            Some(merging) => across_grid(b, schedule, &merging),
            // The counter of claims still has to be cleared.
            None if schedule.mapping.is_dynamic() => _ = is_last_block(b),
            None => {}
        }
    });
}

fn across_grid(b: &mut Builder, schedule: &Schedule, merging: &Merging) {
    let (Merging { state, other, .. }, merge_block) = (merging, merging.across_block(b, schedule));
    let (thread, blocks) = (b.eval(ThreadId::InBlock), b.eval(ThreadId::Blocks));
    let count = b.eval(blocks.to(Scalar::U64));
    let of_block = b.recast(Mailbox::Partials.place(), state.ty, count);
    merge_block(b, schedule.block_size());
    b.when(blocks.above(1) & thread.equals(0), |b| {
        let own = b.cell(&of_block, ThreadId::Block);
        b.assign(own, Rvalue::Load(state.clone()));
    });
    let is_last = is_last_block(b);
    b.when(is_last, |b| {
        b.when(blocks.above(1), |b| {
            schedule.across_block(b, blocks, |b, block| {
                // An ordinary load could find an old value in this multiprocessor's cache.
                b.zip_scalars([other.clone(), of_block.index(block)], &|b, [to, from]| {
                    b.assign(to, Rvalue::Atomic(AtomicOp::Load, from));
                });
                let take = |b: &mut Builder| b.assign(state.clone(), Rvalue::Load(other.clone()));
                b.either(block.equals(thread), take, |b| merging.merge(b));
            });
            merge_block(b, schedule.block_size().lesser(blocks));
        });
        merging.report(b, schedule);
    });
}
