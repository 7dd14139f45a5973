//! A loop that the threads of one outer iteration share out.

use super::*;

/// Run as it stands, it has its serial meaning. It is never inside another, nor in a function.
///
/// The nest sets no local that is declared outside it, but for the state of its reductions, the
/// variables of its scans and those of [`Kernel::team_shared`].
#[derive(Clone, Debug)]
pub struct Team {
    pub at: Location,
    /// How many of the perfectly nested `For`s of `nest` are shared out.
    pub axes: usize,
    /// One `For` with a `u64` counter. Each of the first `axes - 1` holds only the next, and all
    /// their bounds are set before the `Team`.
    pub nest: Block,
    pub reductions: Option<TeamReductions>,
    pub scan: Option<TeamScan>,
}

/// Code before the `Team` gives `state` a value that every thread may start from. Code after it
/// folds `state` into the user's variables.
#[derive(Clone, Debug)]
pub struct TeamReductions {
    pub state: LocalId,
    pub other: LocalId,
    /// Folds `other` into `state`. It commutes.
    pub merge: Block,
}

/// How a team loop uses memory from outside it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum TeamUse {
    Read,
    Write,
    /// Native code makes a reference to the place. That matters only if other cores take part.
    Reference {
        mutable: bool,
    },
}

/// One of the loops that a team shares out.
#[derive(Clone, Copy)]
pub struct TeamAxis {
    pub counter: LocalId,
    pub start: Operand,
    pub end: Operand,
}

impl Team {
    /// The shared loops, outermost first, and the body of the innermost. `None` if it is ill formed.
    pub fn loops(&self) -> Option<(Vec<TeamAxis>, &Block)> {
        let (mut axes, mut inner) = (Vec::new(), &self.nest);
        for _ in 0..self.axes {
            let [Stmt::For { counter, start, end, body, .. }] = &inner[..] else { return None };
            axes.push(TeamAxis { counter: *counter, start: *start, end: *end });
            inner = body;
        }
        Some((axes, inner))
    }

    /// The body of the innermost shared loop.
    pub fn body_mut(&mut self) -> &mut Block {
        (0..self.axes)
            .fold(&mut self.nest, |block, _| block[0].blocks_mut().next().expect("a loop"))
    }
}

impl Kernel {
    pub fn has_teams(&self) -> bool {
        self.body.iter().any(|stmt| stmt.contains(&Stmt::is_team))
    }
}

impl Stmt {
    pub fn is_team(&self) -> bool {
        matches!(self, Stmt::Team(_))
    }
}
