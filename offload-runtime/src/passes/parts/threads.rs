//! Where a thread is in its warp, block and grid, and what those do together.

use crate::ir::Scalar::{Bool, U32, U64};
use crate::ir::*;
use crate::schedule::Schedule;

impl Schedule {
    /// Makes the body that of a thread.
    pub fn give_threads(&self, kernel: &mut Kernel) {
        // Told that one block is enough, a compiler spends registers on loading ahead.
        let resident = self.mapping.jam().filter(|jam| jam.shares_loop).map(|_| 1);
        kernel.threads = Some(Threads { block: self.block, resident, is_one_block: false });
    }

    pub fn block_size(&self) -> Term {
        if self.may_shrink { ThreadId::BlockSize.into() } else { Term::from(self.block).to(U32) }
    }

    pub fn thread_in_grid(&self, ty: Scalar) -> Term {
        ThreadId::Block.to(ty) * self.block_size().to(ty) + ThreadId::InBlock.to(ty)
    }

    pub fn grid_size(&self, ty: Scalar) -> Term {
        ThreadId::Blocks.to(ty) * self.block_size().to(ty)
    }

    /// A worker is what takes an iteration: a team, or else a thread.
    pub fn worker_in_grid(&self, ty: Scalar) -> Term {
        match self.teams.filter(|teams| teams.size > 1) {
            Some(teams) => {
                ThreadId::Block.to(ty) * self.workers_in_block() + teams.in_block().to(ty)
            }
            None => self.thread_in_grid(ty),
        }
    }

    pub fn workers_in_grid(&self, ty: Scalar) -> Term {
        match self.team_size() {
            1 => self.grid_size(ty),
            _ => ThreadId::Blocks.to(ty) * self.workers_in_block(),
        }
    }

    pub fn workers_in_block(&self) -> u32 {
        self.block / self.team_size()
    }

    pub fn lane(&self) -> Term {
        ThreadId::InBlock % self.lanes
    }

    /// The type of a mask of lanes.
    pub fn mask(&self) -> Scalar {
        if self.lanes <= U32.bits() { U32 } else { U64 }
    }

    pub fn all_lanes(&self) -> Operand {
        Operand::int(self.mask(), (1 << self.lanes) - 1)
    }

    /// The mask of the lanes for which a condition holds. The whole warp must ask.
    pub fn vote(&self, b: &mut Builder, condition: Operand) -> Operand {
        b.compute(self.mask(), Rvalue::Warp(WarpOp::Vote, vec![self.all_lanes(), condition]))
    }

    /// Shares `0..len` among a block's threads.
    pub fn across_block(
        &self,
        b: &mut Builder,
        len: Operand,
        each: impl FnOnce(&mut Builder, Operand),
    ) {
        let ty = b.kernel.scalar(len);
        b.stride(ThreadId::InBlock.to(ty), len, self.block_size().to(ty), each);
    }
}

pub fn barrier(b: &mut Builder) {
    b.emit(Stmt::Barrier(Barrier::Block));
}

/// After a fault in an earlier kernel what that has handed on means nothing, so no body may run.
pub fn has_launch_failed(b: &mut Builder) -> Operand {
    let claimed = b.compute(U32, Rvalue::Atomic(AtomicOp::Load, Mailbox::FaultClaimed.place()));
    b.eval(claimed.differs(0))
}

/// True in the block that finishes last, which also clears the counters for the next launch. It sees
/// what the first thread of every other block has written.
pub fn is_last_block(b: &mut Builder) -> Operand {
    let is_last = b.local(Bool.into(), "is_last", LocalKind::Shared);
    barrier(b);
    b.when(ThreadId::InBlock.equals(0), |b| {
        b.emit(Stmt::Fence(Fence::Device));
        let finished = b.update(Mailbox::FinishedBlocks.place(), BinaryOp::Add, 1);
        let are_all = b.eval((finished + 1).equals(ThreadId::Blocks));
        b.store(is_last.clone(), are_all);
        b.when(are_all, |b| {
            b.store(Mailbox::FinishedBlocks.place(), 0);
            b.store(Mailbox::NextIteration.place(), 0);
        });
        b.emit(Stmt::Fence(Fence::Device));
    });
    barrier(b);
    b.eval(is_last)
}
