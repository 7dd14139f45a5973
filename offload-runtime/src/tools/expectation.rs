//! How much a loop's operations entitle two devices to differ.

use std::collections::HashSet;

use super::probe::Terms;
use super::tolerance::{Tolerance, epsilon};
use crate::ir::*;
use crate::launch::Options;

/// In epsilons: a few for each call of `sin` or its like, and some growth after it.
const MATHS_ERROR: f64 = 64.0;
const FAST_MATH_ERROR: f64 = 4096.0;

pub struct Expectation {
    /// The epsilon of the coarsest type in a call of `sin` or its like; 0 without one.
    maths: f64,
    /// The epsilon of the coarsest type under `fast_math`; 0 without it.
    fast_math: f64,
    reproducible: bool,
    /// A team loop regroups a float reduction.
    pub regroups: bool,
    /// The name of a scan whose floats are regrouped.
    pub regrouped_scan: Option<String>,
    has_promises: bool,
    /// What an `Atomic` returned steers the loop, so any result may depend on the schedule.
    follows_atomics: bool,
    /// The `Atomic`s where the last writer wins.
    replaced: Vec<Path>,
}

/// Whether this lies in one of the user's `Atomic`s.
pub fn is_in_atomic(kernel: &Kernel, place: &Place) -> bool {
    let mut ty = kernel.root_ty(place.root);
    place.path.iter().any(|proj| {
        let holder = ty;
        ty = proj.apply(holder);
        holder.is(LangItem::Atomic)
    })
}

fn follows_atomics(kernel: &Kernel) -> bool {
    let (mut tainted, mut follows) = (HashSet::new(), false);
    loop {
        let known = tainted.len();
        walk(&kernel.body, &mut |stmt| {
            let any = |operands: &[Operand]| {
                operands.iter().any(|one| matches!(one, Operand::Local(id) if tainted.contains(id)))
            };
            match stmt {
                Stmt::If(condition, ..) => follows |= any(&[*condition]),
                Stmt::For { start, end, .. } => follows |= any(&[*start, *end]),
                Stmt::Assign(place, rvalue) => {
                    let mut inputs = rvalue.operands();
                    inputs.extend(place.operands());
                    if let Some(Place { root: Root::Local(local), .. }) = rvalue.place() {
                        inputs.push(Operand::Local(*local));
                    }
                    let atomic =
                        if let Rvalue::Atomic(_, cell) = rvalue { Some(cell) } else { None };
                    let own = place
                        .local()
                        .filter(|id| kernel.locals[id.0].kind != LocalKind::Persistent);
                    follows |= any(&inputs) && (own.is_none() || atomic.is_some());
                    if any(&inputs) || atomic.is_some_and(|cell| is_in_atomic(kernel, cell)) {
                        tainted.extend(own);
                    }
                }
                _ => {}
            }
        });
        if follows || tainted.len() == known {
            return follows;
        }
    }
}

impl Expectation {
    pub fn of(kernel: &Kernel, options: Options) -> Expectation {
        let (mut maths, mut coarsest, mut replaced) = (0.0, 0.0, Vec::new());
        for block in kernel.blocks() {
            walk(block, &mut |stmt| {
                let Stmt::Assign(place, rvalue) = stmt else { return };
                let step = place.ty.scalar().filter(|ty| ty.is_float()).map_or(0.0, epsilon);
                match rvalue {
                    Rvalue::Math(function, _) if !function.is_exact() => maths = step.max(maths),
                    Rvalue::Atomic(
                        AtomicOp::Store(_) | AtomicOp::Swap(_) | AtomicOp::CompareExchange(..),
                        cell,
                    ) if is_in_atomic(kernel, cell) => {
                        replaced.extend(Path::of(cell));
                    }
                    _ => {}
                }
                coarsest = step.max(coarsest);
            });
        }
        Expectation {
            maths,
            fast_math: if options.fast_math { coarsest } else { 0.0 },
            reproducible: options.reproducible,
            regroups: !options.reproducible && super::probe::regroups(kernel),
            regrouped_scan: kernel.float_scan().filter(|_| !options.reproducible).map(String::from),
            has_promises: !kernel.independent.is_empty() || !kernel.privates.is_empty(),
            follows_atomics: follows_atomics(kernel),
            replaced,
        }
    }

    /// Whether two correct runs may leave anything at all in these cells.
    pub fn is_unordered(&self, cells: &Path) -> bool {
        self.follows_atomics || self.replaced.iter().any(|atomic| atomic.overlaps(cells))
    }

    /// Whether the order of a sum of this type can show.
    pub fn reorders(&self, cell: Ty) -> bool {
        !self.reproducible || cell.contains(&|ty| ty.is(LangItem::Atomic))
    }

    /// For a float in a variable whose largest value is `scale`, and which may be a sum of `terms`.
    pub fn tolerance(&self, scalar: Scalar, scale: f64, terms: Option<Terms>) -> Tolerance {
        let own = epsilon(scalar);
        let error = |step: f64, factor: f64| if step > 0.0 { step.max(own) * factor } else { 0.0 };
        let (maths, fast_math) =
            (error(self.maths, MATHS_ERROR), error(self.fast_math, FAST_MATH_ERROR));
        // A rounding error is relative to what was subtracted, not to what is left. But `fast_math`
        // earns no absolute allowance: a cancellation that it spoils is what its user looks for.
        let (mut relative, mut absolute) = (maths + fast_math, maths * scale);
        if let Some(Terms { count, magnitude, are_in_place }) = terms {
            // Such a cell may hold half the magnitude for most of the way. The roundings of two runs
            // then part by about 0.1 √count ε of the magnitude, and this allows five times that.
            let drift = if are_in_place { 0.5 * count.sqrt() } else { 0.0 };
            absolute += (relative + (4.0 + drift) * own) * magnitude;
            // Each addition rounds once, and most of those errors cancel.
            relative += own * (4.0 + count.min(16.0 * count.sqrt()));
        }
        Tolerance::exact().relative(relative).absolute(absolute)
    }

    /// What could explain a difference.
    pub fn causes(&self) -> Vec<String> {
        let causes = [
            (
                self.has_promises,
                "a false `independent` or `private` would do this; OFFLOAD_CHECK=races tests them",
            ),
            (
                self.fast_math > 0.0,
                "`fast_math` fuses and approximates, and a cancellation magnifies that",
            ),
            (
                self.maths > 0.0,
                "`sin`, `exp` and their like differ in their last bits, which a branch or a cancellation magnifies; those of `offload::math` do not",
            ),
            (
                self.regroups,
                "a `team` loop's float reduction is grouped differently on each device, and a branch or a cast magnifies that; `reproducible` fixes the grouping",
            ),
        ];
        causes.into_iter().filter(|cause| cause.0).map(|cause| cause.1.into()).collect()
    }
}
