//! The variables of a `team` loop's `scan` clauses.

use super::*;

/// The body of such a loop starts with three branches on `aside`, which is always false. So the loop
/// keeps its serial meaning, while the proof and the passes see the code that several threads need:
///
/// 1. the *merge*, which folds `other` into `state`, and need not commute;
/// 2. the *guard*, which checks that doing so keeps each counter within its limit;
/// 3. the *terms*, which set `term` to what the iteration adds, and have no other effect.
///
/// Lowering gives the first, and `passes::find_terms` the others. Each state has a part for each variable.
#[derive(Clone, Debug)]
pub struct TeamScan {
    pub variables: Vec<Scanned>,
    /// By these the CPU's code asks whether a variable is a counter.
    pub keys: Vec<&'static str>,
    /// As in a [`Scan`].
    pub reads: Vec<(LocalId, usize)>,
    pub late_checks: Vec<usize>,
    /// The proof is to find which cells the counters share out.
    pub is_followed: bool,
    pub aside: LocalId,
    /// A state that changes nothing when it is merged.
    pub neutral: LocalId,
    pub term: LocalId,
    pub state: LocalId,
    pub other: LocalId,
}

/// The body of a `team` loop with scans.
pub struct ScanBody<'a> {
    /// What passes have put first, such as the counters of collapsed loops.
    pub front: &'a [Stmt],
    pub merge: &'a [Stmt],
    pub guard: &'a [Stmt],
    pub terms: &'a [Stmt],
    /// Where a pass has left this empty, the loop only adds up its terms.
    pub rest: &'a [Stmt],
}

impl TeamScan {
    pub fn is_aside(&self, stmt: &Stmt) -> bool {
        matches!(stmt, Stmt::If(condition, ..) if *condition == Operand::Local(self.aside))
    }

    pub fn split<'a>(&self, body: &'a [Stmt]) -> ScanBody<'a> {
        let mut asides = body.iter().enumerate().filter(|(_, stmt)| self.is_aside(stmt));
        let [(first, merge), (_, guard), (last, terms)] = [(); 3].map(|()| {
            let (position, branch) = asides.next().expect("there are three");
            (position, &branch.blocks().next().expect("a branch")[..])
        });
        ScanBody { front: &body[..first], merge, guard, terms, rest: &body[last + 1..] }
    }

    pub fn counters(&self) -> impl Iterator<Item = &Scanned> {
        self.variables.iter().filter(|variable| variable.is_counter)
    }

    pub fn locals(&self) -> impl Iterator<Item = LocalId> {
        let own = [self.aside, self.neutral, self.term, self.state, self.other];
        self.variables.iter().map(|variable| variable.local).chain(own)
    }

    pub fn locals_mut(&mut self) -> impl Iterator<Item = &mut LocalId> {
        let TeamScan { variables, aside, neutral, term, state, other, .. } = self;
        variables.iter_mut().map(|own| &mut own.local).chain([aside, neutral, term, state, other])
    }
}

impl Kernel {
    /// Where a `team` loop has both a scan and a reduction of floats.
    pub fn scan_beside_float_sum(&self) -> Option<Location> {
        let (mut found, is_float) = (None, |part: Ty| part.scalar().is_some_and(Scalar::is_float));
        walk(&self.body, &mut |stmt| {
            if let Stmt::Team(team) = stmt
                && let (Some(_), Some(all)) = (&team.scan, &team.reductions)
                && self.locals[all.state.0].ty.contains(&is_float)
            {
                found = Some(team.at);
            }
        });
        found
    }

    pub fn team_scans(&self) -> Vec<&TeamScan> {
        let mut scans = Vec::new();
        walk(&self.body, &mut |stmt| {
            if let Stmt::Team(team) = stmt {
                scans.extend(&team.scan);
            }
        });
        scans
    }
}
