//! How the partial results of reductions start, meet and reach the host.

use super::threads::barrier;
use crate::ir::Scalar::U32;
use crate::ir::*;
use crate::schedule::Schedule;

/// The reductions that threads keep to themselves, with their steps as functions of two states.
#[derive(Clone)]
pub struct Merging {
    pub state: Place,
    pub other: Place,
    start: FunctionId,
    merge: FunctionId,
    finish: FunctionId,
}

impl Merging {
    /// Takes the reductions out of the kernel.
    pub fn take(b: &mut Builder) -> Option<Merging> {
        b.kernel.reductions.take().map(|reductions| Merging::of(b, reductions))
    }

    /// A fault in a step merely ends that step.
    pub fn of(b: &mut Builder, reductions: Reductions) -> Merging {
        let Reductions { state, other, start, merge, finish, .. } = reductions;
        let pointer = b.kernel.locals[state.0].ty.reference();
        let mut function = |name, mut step: Block| {
            b.function(name, [("state", pointer), ("other", pointer)], |b, parameters| {
                walk_mut(&mut step, &mut |stmt| {
                    for place in stmt.places_mut() {
                        if let Some(which) =
                            [state, other].iter().position(|&own| place.root == Root::Local(own))
                        {
                            place.root = Root::Local(parameters[which]);
                            place.path.insert(0, Proj::Deref);
                        }
                    }
                });
                b.scope_of(Label::FAILED, |b| b.append(step));
            })
        };
        let (start, merge, finish) =
            (function("start", start), function("merge", merge), function("finish", finish));
        Merging { state: b.kernel.local(state), other: b.kernel.local(other), start, merge, finish }
    }

    /// The same steps on other states.
    pub fn on(&self, state: &Place, other: &Place) -> Merging {
        Merging { state: state.clone(), other: other.clone(), ..*self }
    }

    fn call(&self, b: &mut Builder, step: FunctionId) {
        let states = vec![b.address(self.state.clone()), b.address(self.other.clone())];
        b.perform(step, states);
    }

    /// Sets `state` for a thread that has done nothing yet.
    pub fn start(&self, b: &mut Builder) {
        b.assign(self.state.clone(), Rvalue::Zeroed);
        b.assign(self.other.clone(), Rvalue::Zeroed);
        self.call(b, self.start);
    }

    /// Folds `other` into `state`.
    pub fn merge(&self, b: &mut Builder) {
        self.call(b, self.merge);
    }

    pub fn finish(&self, b: &mut Builder) {
        self.call(b, self.finish);
    }

    /// The first thread of the block folds the variables' initial values in, and tells the host.
    pub fn report(&self, b: &mut Builder, schedule: &Schedule) {
        b.when(ThreadId::InBlock.equals(0), |b| {
            self.finish(b);
            if !schedule.staying.is_unreported {
                report(b, &self.state);
            }
        });
    }

    /// Leaves in lane 0 the merge of the first `lanes` lanes, by a fixed tree.
    fn across_warp(&self, b: &mut Builder, schedule: &Schedule, lanes: Operand) {
        let lane = b.eval(schedule.lane());
        b.for_each(Operand::int(U32, 0), schedule.lanes.ilog2(), |b, round| {
            let distance = b.eval(Term::from(schedule.lanes / 2) >> round);
            b.zip_scalars([self.other.clone(), self.state.clone()], &|b, [other, own]| {
                let operands = vec![schedule.all_lanes(), b.eval(own), distance];
                b.assign(other, Rvalue::Warp(WarpOp::ShuffleDown, operands));
            });
            b.when(lane.below(distance) & (lane + distance).below(lanes), |b| self.merge(b));
        });
    }

    /// A function that leaves in thread 0 the merge of the block's first so many threads.
    pub fn across_block(
        &self,
        b: &mut Builder,
        schedule: &Schedule,
    ) -> impl Fn(&mut Builder, Term) + use<> {
        let (pointer, lanes) = (self.state.ty.reference(), schedule.lanes);
        let parameters = [("state", pointer), ("other", pointer), ("threads", U32.into())];
        let function = b.function("merge_block", parameters, |b, [state, other, threads]| {
            let [state, other] = [state, other].map(|pointer| b.kernel.local(pointer).deref());
            let (this, threads) = (Merging { state, other, ..*self }, Operand::Local(threads));
            let (warp, warps) =
                (b.eval(ThreadId::InBlock / lanes), b.eval(threads.parts_of(lanes)));
            let own_lanes = b.eval(warp.below(warps).pick(threads - warp * lanes, 0));
            this.across_warp(b, schedule, own_lanes);
            // A number at a time, so that a state of any size fits.
            let words =
                b.local(Ty::from(Scalar::U64).array(lanes as usize), "of_warp", LocalKind::Shared);
            b.zip_scalars([this.state.clone()], &|b, [number]| {
                let of_warp = b.recast(words.clone(), number.ty, Operand::index(lanes as usize));
                b.when(schedule.lane().equals(0), |b| b.store(of_warp.index(warp), number.clone()));
                barrier(b);
                let thread = b.eval(ThreadId::InBlock);
                b.when(thread.below(warps), |b| b.store(number, of_warp.index(thread)));
                barrier(b);
            });
            b.when(warp.equals(0), |b| this.across_warp(b, schedule, warps));
        });
        let states = [self.state.clone(), self.other.clone()];
        move |b, threads| {
            let [state, other] = states.clone().map(|state| b.address(state));
            let threads = b.eval(threads);
            b.perform(function, vec![state, other, threads]);
        }
    }
}

/// Gives the host a launch's results, which tells it that the launch is over.
pub fn report(b: &mut Builder, results: &Place) {
    let mailbox = b.recast(Mailbox::Results.place(), results.ty, Operand::index(1));
    b.assign(mailbox.index(Operand::index(0)), Rvalue::Load(results.clone()));
    b.emit(Stmt::Fence(Fence::Host));
    let reported = Rvalue::Atomic(AtomicOp::Store(Operand::index(1)), Mailbox::Reported.place());
    b.compute(Scalar::U64, reported);
}

/// An array reduction, seen as a flat run of numbers, or of structs of them.
pub struct FlatArray {
    pub op: BinaryOp,
    /// The array or slice as the body indexes it.
    pub cells: Place,
    pub item: Ty,
    /// The items that the launch's results go into.
    pub totals: Place,
    pub len: Operand,
}

impl FlatArray {
    pub fn of(b: &mut Builder, array: &ArrayReduction) -> FlatArray {
        let cells = b.kernel.reduced_cells(array);
        let first = cells.index(Operand::index(0));
        let item = std::iter::successors(Some(first.ty), |ty| ty.element()).last().expect("a cell");
        let count = b.length(&cells);
        let len = b.eval(count * (first.ty.size / item.size.max(1)));
        FlatArray { op: array.op, cells, item, totals: b.recast(first, item, len), len }
    }

    /// Gives a copy of an item what it starts from. An operator without an identity is idempotent, so
    /// it can start from the total so far.
    pub fn start(&self, b: &mut Builder, copy: Place, index: Operand) {
        b.zip_scalars([copy, self.totals.index(index)], &|b, [number, total]| {
            let identity = number.ty.scalar().and_then(|ty| self.op.identity(ty));
            let value = identity
                .unwrap_or_else(|| b.compute(total.ty, Rvalue::Atomic(AtomicOp::Load, total)));
            b.store(number, value);
        });
    }
}
