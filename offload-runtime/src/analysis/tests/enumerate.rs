//! Runs every iteration of a nest on actual numbers.

use std::collections::HashMap;
use std::ops::ControlFlow::{self, Break, Continue};

use super::generate::Nest;
use crate::ir::BinaryOp::*;
use crate::ir::*;

#[derive(Default)]
pub struct Seen {
    pub has_conflict: bool,
    pub failed_sites: Vec<usize>,
    pub cells_written: usize,
    /// For each local, its least and greatest value, 0 included.
    pub extremes: Vec<(i128, i128)>,
}

struct Cell {
    first_user: usize,
    has_other_users: bool,
    is_written: bool,
}

struct Machine<'a> {
    nest: &'a Nest,
    iteration: usize,
    values: Vec<i128>,
    extremes: Vec<(i128, i128)>,
    /// The iteration of the team loop, counted through the whole nest.
    member: usize,
    cells: HashMap<i128, Cell>,
    /// By outer iteration, what the iterations of its team loop use.
    team_cells: HashMap<(usize, i128), Cell>,
    failed_sites: Vec<usize>,
}

pub fn run(nest: &Nest) -> Seen {
    let values = vec![0; nest.kernel.locals.len()];
    let (extremes, cells, failed_sites) = (vec![(0, 0); values.len()], HashMap::new(), Vec::new());
    let team_cells = HashMap::new();
    let mut machine = Machine {
        nest,
        iteration: 0,
        member: 0,
        team_cells,
        values,
        extremes,
        cells,
        failed_sites,
    };
    for iteration in 0..nest.counts.iter().product() {
        let mut rest = iteration;
        for (counter, count) in nest.kernel.counters.iter().zip(&nest.counts) {
            machine.set(*counter, (rest % count) as i128);
            rest /= count;
        }
        machine.iteration = iteration;
        let _ = machine.block(&nest.kernel.body);
    }
    let written = || machine.cells.values().filter(|cell| cell.is_written);
    Seen {
        has_conflict: (machine.cells.values().chain(machine.team_cells.values()))
            .any(|cell| cell.is_written && cell.has_other_users),
        cells_written: written().count(),
        failed_sites: machine.failed_sites,
        extremes: machine.extremes,
    }
}

impl Machine<'_> {
    fn set(&mut self, local: LocalId, value: i128) {
        let (least, greatest) = self.extremes[local.0];
        self.extremes[local.0] = (least.min(value), greatest.max(value));
        self.values[local.0] = value;
    }

    fn value(&self, operand: Operand) -> i128 {
        match operand {
            Operand::Const(ty, bits) => ty.decode(bits),
            Operand::Local(local) => self.values[local.0],
        }
    }

    /// It breaks with the label that is being left, or with none on a panic.
    fn block(&mut self, block: &[Stmt]) -> ControlFlow<Option<Label>> {
        block.iter().try_for_each(|stmt| self.stmt(stmt))
    }

    fn stmt(&mut self, stmt: &Stmt) -> ControlFlow<Option<Label>> {
        match stmt {
            Stmt::Assign(place, rvalue) => {
                let (local, ty) = place.local().zip(place.ty.scalar()).expect("a scalar local");
                self.set(local, ty.decode(ty.encode(self.compute(rvalue))));
            }
            Stmt::If(holds, then, otherwise) => {
                self.block(if self.value(*holds) != 0 { then } else { otherwise })?;
            }
            Stmt::Scope(label, body) => match self.block(body) {
                Break(left) if left != Some(*label) => return Break(left),
                _ => {}
            },
            Stmt::Break(label) => return Break(Some(*label)),
            Stmt::For { counter, start, end, body, .. } => {
                for position in self.value(*start)..self.value(*end) {
                    self.set(*counter, position);
                    self.block(body)?;
                }
            }
            Stmt::Team(team) => {
                let (axes, body) = team.loops().expect("it is well formed");
                self.team(&axes, body)?;
            }
            Stmt::Loop { body, .. } => loop {
                self.block(body)?;
            },
            Stmt::Check { holds, site, .. } if self.value(*holds) == 0 => {
                self.failed_sites.push(*site);
                return Break(None);
            }
            Stmt::Touch(touch) => self.touch(touch),
            _ => {}
        }
        Continue(())
    }

    fn touch(&mut self, touch: &Touch) {
        let operands: Vec<_> = touch.place.operands().map(|operand| self.value(operand)).collect();
        for index in operands[0]..operands[0] + operands.get(1).unwrap_or(&1) {
            let user = if let Use::InTeam(_) = touch.usage { self.member } else { self.iteration };
            let new = Cell { first_user: user, has_other_users: false, is_written: false };
            let cell = match touch.usage {
                Use::InTeam(_) => self.team_cells.entry((self.iteration, index)).or_insert(new),
                _ => self.cells.entry(index).or_insert(new),
            };
            cell.has_other_users |= cell.first_user != user;
            cell.is_written |= !matches!(touch.usage, Use::Read | Use::InTeam(TeamUse::Read));
        }
    }

    /// A panic in one iteration does not stop the others, as they may have run already.
    fn team(&mut self, axes: &[TeamAxis], body: &[Stmt]) -> ControlFlow<Option<Label>> {
        let Some((axis, inner)) = axes.split_first() else {
            self.member += 1;
            return self.block(body);
        };
        let mut outcome = Continue(());
        for position in self.value(axis.start)..self.value(axis.end) {
            self.set(axis.counter, position);
            if let panic @ Break(_) = self.team(inner, body) {
                outcome = panic;
            }
        }
        outcome
    }

    fn compute(&self, rvalue: &Rvalue) -> i128 {
        match *rvalue {
            Rvalue::Use(a) | Rvalue::Cast(a) => self.value(a),
            Rvalue::Load(_) => self.nest.captured as i128,
            Rvalue::Len(_) => self.nest.len as i128,
            Rvalue::Unary(UnaryOp::Neg, a) => -self.value(a),
            Rvalue::Unary(UnaryOp::Not, a) => !self.value(a),
            Rvalue::Binary(op @ (Shl | Shr), a, b) => {
                let count = self.value(b).rem_euclid(self.nest.kernel.scalar(a).bits().into());
                binary(op, self.value(a), count)
            }
            Rvalue::Binary(op, a, b) => binary(op, self.value(a), self.value(b)),
            Rvalue::Fits(op, a, b) => {
                let (least, greatest) = self.nest.kernel.scalar(a).limits();
                (least..=greatest).contains(&binary(op, self.value(a), self.value(b))).into()
            }
            _ => unreachable!("not generated"),
        }
    }
}

fn binary(op: BinaryOp, a: i128, b: i128) -> i128 {
    match op {
        Add => a + b,
        Sub => a - b,
        Mul => a.wrapping_mul(b),
        Div => a / b,
        Rem => a % b,
        BitAnd => a & b,
        BitOr => a | b,
        BitXor => a ^ b,
        Shl => a << b,
        Shr => a >> b,
        Min => a.min(b),
        Max => a.max(b),
        Eq => (a == b).into(),
        Ne => (a != b).into(),
        Lt => (a < b).into(),
        Le => (a <= b).into(),
        Gt => (a > b).into(),
        Ge => (a >= b).into(),
    }
}
