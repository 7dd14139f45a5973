//! The facts about a body's shape that a schedule is chosen by.

use super::cost::cost;
use super::interior::Interior;
use super::reuse::{Counted, Filter, Pattern, Reuse};
use super::teamwork::Teamwork;
use super::uniformity::{Differing, shared_loop};
use super::{Runs, Usage};
use crate::ir::*;

/// What is the same for every launch of a loop.
#[derive(Clone, Default, Debug)]
pub struct Structure {
    /// A rough count of the operations in one iteration.
    pub cost: usize,
    /// What the statements that store to memory store together.
    pub stored_bytes: usize,
    pub has_loops: bool,
    pub has_refill: bool,
    pub teamwork: Option<Teamwork>,
    /// The cost of one pass of an inner loop that makes some of the same loads in all iterations,
    pub loop_shared_by_all: Option<usize>,
    /// or at least in those that differ in their outermost counter alone.
    pub loop_shared_along_outermost: Option<usize>,
    pub reuse: Option<Reuse>,
    /// For a product under a test such as `if j <= i`: the loop without that test.
    pub untested: Option<Box<Kernel>>,
    pub filter: Option<Filter>,
    /// Only of a loop that may have [`Runs`].
    pub counted: Option<Counted>,
    /// The lists that it pushes to, and in how many statements.
    pub appends: Vec<(Place, usize)>,
}

impl Structure {
    pub fn of(kernel: &Kernel, usage: &Usage) -> Structure {
        let mut structure = Structure { cost: cost(&kernel.body), ..Structure::default() };
        walk(&kernel.body, &mut |stmt| {
            structure.has_loops |= matches!(stmt, Stmt::Loop { .. } | Stmt::For { .. });
            structure.has_refill |= stmt.refills();
            if let Stmt::Assign(to, _) = stmt {
                structure.stored_bytes += to.local().map_or(to.ty.size, |_| 0);
            }
        });
        structure.teamwork = Teamwork::of(kernel);
        structure.appends = super::appends::pushed(kernel);
        if structure.has_refill || kernel.target.is_some() {
            return structure;
        }
        let is_nest = kernel.counters.len() > 1;
        let (may_reuse, may_have_runs) =
            (structure.has_loops || is_nest, Runs::are_possible(kernel));
        if !(may_reuse || may_have_runs) {
            return structure;
        }
        let body = flattened(kernel.body.clone());
        structure.counted = may_have_runs.then(|| Counted::of(&body)).flatten();
        if may_reuse {
            let pass_cost = |differing| {
                Some(cost(body[shared_loop(kernel, &body, differing)?].blocks().next()?))
            };
            structure.loop_shared_by_all = pass_cost(Differing::All);
            structure.loop_shared_along_outermost = pass_cost(Differing::Outermost);
            structure.filter = Filter::of(kernel, usage, &body);
        }
        if is_nest {
            let interior = Interior::of(kernel, usage, &body, None);
            structure.reuse = Reuse::of(kernel, usage, &body, &interior);
            if let Some(Reuse { pattern: Pattern::Product { .. }, has_edges: true, .. }) =
                structure.reuse
            {
                structure.untested = Some(Kernel { body: interior.body, ..kernel.clone() }.into());
            }
        }
        structure
    }
}
