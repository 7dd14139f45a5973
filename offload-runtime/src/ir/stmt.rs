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
    For {
        counter: LocalId,
        start: Operand,
        end: Operand,
        body: Block,
    },
    /// Panics unless `holds`. The values fill the `{}` of the site's message.
    Check {
        holds: Operand,
        site: usize,
        values: Vec<Operand>,
    },
    Touch(Touch),
    Line(Location),
    /// Ends a pass of the refilled loop, after which the lane may pause until the next step.
    Yield,
}

impl Stmt {
    /// The locals that the statement itself names. The destination of an assignment is the first.
    pub fn locals(&self) -> Vec<LocalId> {
        let (places, operands) = match self {
            Stmt::Assign(to, rvalue) => {
                let operands = to.operands().chain(rvalue.operands()).collect();
                ([Some(to), rvalue.place()], operands)
            }
            Stmt::If(condition, ..) => ([None; 2], vec![*condition]),
            Stmt::For { counter, start, end, .. } => {
                ([None; 2], vec![Operand::Local(*counter), *start, *end])
            }
            Stmt::Check { holds, values, .. } => ([None; 2], [&[*holds], &values[..]].concat()),
            _ => ([None; 2], Vec::new()),
        };
        let roots = places.into_iter().flatten().filter_map(|place| match place.root {
            Root::Local(local) => Some(local),
            _ => None,
        });
        let operands = operands.into_iter().filter_map(|operand| match operand {
            Operand::Local(local) => Some(local),
            Operand::Const(..) => None,
        });
        roots.chain(operands).collect()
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
