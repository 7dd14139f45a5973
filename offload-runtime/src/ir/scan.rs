//! The variables of a loop's `scan` clauses.

use super::*;

/// Lowering gives the variables and the steps. `passes::find_terms` adds the rest.
///
/// Each variable is also a part of the kernel's [`Reductions`], through which its total reaches the
/// host. Their steps leave that part alone.
#[derive(Clone, Debug)]
pub struct Scan {
    pub variables: Vec<Scanned>,
    /// Here `finish` sets `state` to the variables' values before the loop.
    pub steps: Reductions,
    /// Checks that merging `other` into `state` keeps each counter within its limit.
    pub guard: Block,
    /// The body's updates of the variables and all that they need, with no other effect.
    pub terms: Block,
    /// The temporaries into which the body reads a variable, each with that variable's position.
    pub reads: Vec<(LocalId, usize)>,
    /// The body assigns `true` to this before each statement that the CPU leaves out when it counts,
    /// and `false` after it.
    pub is_omitted: LocalId,
    /// What the CPU runs when it counts does just what `terms` does.
    pub counts_natively: bool,
    /// The sites of the body's checks that can fail although `terms` has passed.
    pub late_checks: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Scanned {
    pub name: &'static str,
    /// It holds the value that the serial loop would see.
    pub local: LocalId,
    /// `None` for `merge`, which need not commute.
    pub op: Option<BinaryOp>,
    /// It is an integer sum that indexes a write, so it must only grow.
    pub is_counter: bool,
}

impl Scan {
    /// The greatest value of a counter. No memory has more cells, and small multiples do not wrap.
    #[inline]
    pub fn limit(ty: Scalar) -> i128 {
        ty.limits().1.min(1 << 56)
    }

    /// The panic of a counter that would go beyond its limits.
    pub fn overflow(name: &str) -> String {
        format!("the scan `{name}` indexes a write, so it must not be negative, fall or overflow")
    }

    pub fn counters(&self) -> impl Iterator<Item = &Scanned> {
        self.variables.iter().filter(|variable| variable.is_counter)
    }

    /// The terms come first.
    pub fn blocks(&self) -> [&Block; 5] {
        [&self.terms, &self.steps.start, &self.steps.merge, &self.steps.finish, &self.guard]
    }

    pub fn blocks_mut(&mut self) -> [&mut Block; 5] {
        let Reductions { start, merge, finish, .. } = &mut self.steps;
        [&mut self.terms, start, merge, finish, &mut self.guard]
    }
}

impl Kernel {
    /// The type of all the scans' variables together.
    pub fn scanned_state(&self) -> Option<Ty> {
        self.scan.as_ref().map(|scan| self.locals[scan.steps.state.0].ty)
    }

    /// The name of the first scan that holds a float, at either level.
    pub fn float_scan(&self) -> Option<&'static str> {
        let in_teams = self.team_scans().into_iter().flat_map(|scan| &scan.variables);
        let mut variables = self.scan.iter().flat_map(|scan| &scan.variables).chain(in_teams);
        let is_float = |part: Ty| part.scalar().is_some_and(Scalar::is_float);
        variables.find(|own| self.locals[own.local.0].ty.contains(&is_float)).map(|own| own.name)
    }
}
