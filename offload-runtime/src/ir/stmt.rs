//! Statements, and the ways to walk them.

use super::*;

/// How the loop uses a part of a captured variable.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Use {
    /// Reads the place, and may read whatever it points to.
    Read,
    /// Assigns the place.
    Write,
    /// Hands out a `&mut` through which anything under the place may be read or written.
    Lend,
    /// Reads the length of the slice that the place points to.
    Length,
    /// Takes a reference. Its accesses follow as uses of their own.
    Borrow { mutable: bool },
    /// An `Atomic`, `Tally` or `Append`.
    Shared,
    /// One cell of an array reduction.
    Reduce,
    /// For the proof among the iterations of a team loop. The place need not be in a capture.
    InTeam(TeamUse),
}

/// A note to the analyses; it generates no code.
#[derive(Clone, Debug)]
pub struct Touch {
    pub place: Place,
    pub usage: Use,
    /// How many projections had been applied when the body first took a reference on the way here.
    pub borrowed_at: Option<usize>,
    pub at: Location,
}

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub enum Stmt {
    Assign(Place, Rvalue),
    If(Operand, Block, Block),
    /// A block that `Break` can leave.
    Scope(Label, Block),
    Break(Label),
    Loop {
        body: Block,
        refill: bool,
    },
    /// After the last pass the counter holds its first value that is not below `end`.
    For {
        counter: LocalId,
        start: Operand,
        end: Operand,
        pace: Pace,
        body: Block,
    },
    Team(Box<Team>),
    /// Exchanges two variables of a target that hold buffers. No cell moves.
    Swap(Box<[Path; 2]>),
    /// Panics unless `holds`. The values fill the `{}` of the site's message.
    Check {
        holds: Operand,
        site: usize,
        values: Vec<Operand>,
    },
    Touch(Touch),
    Line(Location),
    /// Runs the block unless the condition holds, as it nearly always does.
    Guard {
        holds: Operand,
        otherwise: Block,
    },
    /// Waits for other threads, and then sees what they have written. All of them must reach it.
    Barrier(Barrier),
    /// Makes this thread's writes so far visible before its later ones.
    Fence(Fence),
    /// Gives way to other threads, in a loop that waits for another block.
    Pause,
}

/// How a `For` goes through its range. Only passes set its step and its unrolling.
#[derive(Clone, Copy, Default, PartialEq, Debug)]
pub struct Pace {
    /// What each pass adds to the counter, if not 1.
    pub step: Option<Operand>,
    /// How many passes to unroll, unless the device's compiler is to choose.
    pub unroll: Option<u32>,
    pub refill: bool,
}

impl Pace {
    pub fn unrolled(unroll: Option<u32>) -> Pace {
        Pace { unroll, ..Pace::default() }
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Barrier {
    Block,
    /// The lanes of this warp that are in the mask.
    Lanes(Operand),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Fence {
    Device,
    Host,
}

impl Stmt {
    /// The locals that the statement itself names. The destination of an assignment is the first.
    pub fn locals(&self) -> Few<LocalId> {
        let mut locals = Few::new();
        let mut add = |operand: Operand| locals.extend(operand.local());
        match self {
            Stmt::Assign(to, rvalue) => {
                for place in [Some(to), rvalue.place()] {
                    if let Some(&Place { root: Root::Local(root), .. }) = place {
                        add(Operand::Local(root));
                    }
                }
                to.operands().for_each(&mut add);
                rvalue.operands().iter().copied().for_each(add);
            }
            Stmt::If(only, ..)
            | Stmt::Guard { holds: only, .. }
            | Stmt::Barrier(Barrier::Lanes(only)) => add(*only),
            Stmt::For { counter, start, end, pace, .. } => {
                [Operand::Local(*counter), *start, *end].into_iter().chain(pace.step).for_each(add);
            }
            Stmt::Team(team) => {
                let named = team.reductions.iter().flat_map(|all| [all.other, all.state]);
                let named = named.chain(team.scan.iter().flat_map(TeamScan::locals));
                named.map(Operand::Local).for_each(add);
            }
            Stmt::Check { holds, values, .. } => {
                [holds].into_iter().chain(values).copied().for_each(add)
            }
            _ => {}
        }
        locals
    }

    /// Those of its locals whose values it needs.
    pub fn locals_read(&self) -> impl Iterator<Item = LocalId> {
        self.locals().into_iter().skip(self.local_set().is_some().into())
    }

    /// Whether it is a loop that is marked `refill`.
    pub fn refills(&self) -> bool {
        matches!(
            self,
            Stmt::Loop { refill: true, .. } | Stmt::For { pace: Pace { refill: true, .. }, .. }
        )
    }

    /// The local that it sets, in whole or in part.
    pub fn local_set(&self) -> Option<LocalId> {
        match self {
            Stmt::Assign(to, _) => to.local(),
            Stmt::For { counter, .. } => Some(*counter),
            Stmt::Team(team) => team.reductions.as_ref().map(|all| all.other),
            _ => None,
        }
    }

    pub fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        match self {
            Stmt::Assign(to, rvalue) => [Some(to), rvalue.place_mut()],
            Stmt::Touch(touch) => [Some(&mut touch.place), None],
            _ => [None, None],
        }
        .into_iter()
        .flatten()
    }

    /// Visits each operand that the statement itself reads.
    pub fn each_operand_mut(&mut self, mut visit: impl FnMut(&mut Operand)) {
        self.places_mut().flat_map(Place::operands_mut).for_each(&mut visit);
        let own = match self {
            Stmt::Assign(_, rvalue) => rvalue.own_operands_mut(),
            Stmt::If(only, ..)
            | Stmt::Guard { holds: only, .. }
            | Stmt::Barrier(Barrier::Lanes(only)) => Few::from_iter([only]),
            Stmt::For { start, end, pace, .. } => {
                [start, end].into_iter().chain(&mut pace.step).collect()
            }
            Stmt::Check { holds, values, .. } => [holds].into_iter().chain(values).collect(),
            _ => Few::new(),
        };
        own.into_iter().for_each(visit);
    }

    /// Whether it, or a statement within it, passes the test.
    pub fn contains(&self, test: &impl Fn(&Stmt) -> bool) -> bool {
        test(self) || self.blocks().flatten().any(|inner| inner.contains(test))
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        match self {
            Stmt::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            Stmt::Scope(_, body) | Stmt::Loop { body, .. } | Stmt::For { body, .. } => {
                [Some(body), None]
            }
            Stmt::Guard { otherwise, .. } => [Some(otherwise), None],
            Stmt::Team(team) => [Some(&team.nest), team.reductions.as_ref().map(|all| &all.merge)],
            _ => [None, None],
        }
        .into_iter()
        .flatten()
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        match self {
            Stmt::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            Stmt::Scope(_, body) | Stmt::Loop { body, .. } | Stmt::For { body, .. } => {
                [Some(body), None]
            }
            Stmt::Guard { otherwise, .. } => [Some(otherwise), None],
            Stmt::Team(team) => {
                [Some(&mut team.nest), team.reductions.as_mut().map(|all| &mut all.merge)]
            }
            _ => [None, None],
        }
        .into_iter()
        .flatten()
    }
}

/// Visits every statement, outer ones first.
pub fn walk<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks().for_each(|inner| walk(inner, visit));
    }
}

pub fn walk_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks_mut().for_each(|inner| walk_mut(inner, visit));
    }
}

/// The same block, with all that comes before a scope's first `Break` moved out of that scope.
pub fn flattened(block: Block) -> Block {
    let mut flat = Vec::with_capacity(block.len());
    for mut stmt in block {
        stmt.blocks_mut().for_each(|inner| *inner = flattened(std::mem::take(inner)));
        let Stmt::Scope(label, mut body) = stmt else {
            flat.push(stmt);
            continue;
        };
        let is_exit = |stmt: &Stmt| matches!(stmt, Stmt::Break(to) if *to == label);
        body.pop_if(|last| is_exit(last));
        let first_exit = body.iter().position(|stmt| stmt.contains(&is_exit));
        let guarded = first_exit.map(|first| Stmt::Scope(label, body.split_off(first)));
        flat.extend(body.into_iter().chain(guarded));
    }
    flat
}
