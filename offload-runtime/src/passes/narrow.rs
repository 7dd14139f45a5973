//! Computes in 32 bits the 64-bit integers that the proof has shown to fit.
//!
//! Each such local gets an `i32` twin. Arithmetic on twins cannot overflow, which is what a device's
//! compiler simplifies best. The local itself is then widened from its twin, for whatever needs it.

use std::collections::HashMap;

use super::Context;
use crate::ir::BinaryOp::*;
use crate::ir::Scalar::{I32, U32, U64};
use crate::ir::*;

pub fn run(kernel: &mut Kernel, context: Context) {
    let small = context.proof.small.iter().enumerate().filter(|(_, is_small)| **is_small);
    let mut twins = Twins { is_small: small.map(|(local, _)| (LocalId(local), None)).collect() };
    kernel.rebuild(|b, body| {
        for counter in b.kernel.counters.clone() {
            if let Some(twin) = twins.of(b, counter) {
                b.assign(b.kernel.local(twin), Rvalue::Resize(Operand::Local(counter)));
            }
        }
        let body = b.rewritten(body, &mut |b, stmt| twins.stmt(b, stmt));
        b.append(body);
    });
}

struct Twins {
    /// The small locals, each with its twin once that is needed.
    is_small: HashMap<LocalId, Option<LocalId>>,
}

impl Twins {
    fn of(&mut self, b: &mut Builder, local: LocalId) -> Option<LocalId> {
        let Local { name, kind, .. } = b.kernel.locals[local.0];
        Some(
            *self
                .is_small
                .get_mut(&local)?
                .get_or_insert_with(|| b.kernel.add_local(I32.into(), name, kind)),
        )
    }

    /// The same number as an `i32`, if it is a small one.
    fn narrowed(&mut self, b: &mut Builder, operand: Operand) -> Option<Operand> {
        match operand {
            Operand::Local(local) => self.of(b, local).map(Operand::Local),
            _ => Some(Operand::int(I32, i32::try_from(operand.as_int()?).ok()?.into())),
        }
    }

    fn both(
        &mut self,
        b: &mut Builder,
        left: Operand,
        right: Operand,
    ) -> Option<(Operand, Operand)> {
        self.narrowed(b, left).zip(self.narrowed(b, right))
    }

    fn stmt(&mut self, b: &mut Builder, mut stmt: Stmt) {
        // A signed index lets a compiler fold a constant part of it into the address.
        for proj in stmt.places_mut().flat_map(|place| &mut place.path) {
            if let Proj::Index(index @ Operand::Local(_)) = proj {
                *index = self.narrowed(b, *index).unwrap_or(*index);
            }
        }
        match &mut stmt {
            Stmt::Assign(_, Rvalue::Binary(op, left, right)) if op.is_comparison() => {
                (*left, *right) = self.both(b, *left, *right).unwrap_or((*left, *right));
            }
            Stmt::Assign(to, rvalue) if to.path.is_empty() => {
                if let (Some(local), Rvalue::Hide(_, Operand::Local(hidden))) =
                    (to.local(), &*rvalue)
                    && self.is_small.contains_key(hidden)
                {
                    self.is_small.entry(local).or_default();
                }
                if let Some((local, twin)) =
                    to.local().and_then(|local| Some((local, self.of(b, local)?)))
                {
                    let value = self
                        .value(b, rvalue)
                        .unwrap_or_else(|| Rvalue::Resize(b.compute(to.ty, rvalue.clone())));
                    b.assign(b.kernel.local(twin), value);
                    return widen(b, local, twin);
                }
            }
            Stmt::For { counter, start, end, body, .. } => {
                if let Some(twin) = self.of(b, *counter) {
                    for bound in [start, end] {
                        *bound = self
                            .narrowed(b, *bound)
                            .unwrap_or_else(|| b.compute(I32, Rvalue::Resize(*bound)));
                    }
                    let (widening, ()) = b.nested(|b| widen(b, *counter, twin));
                    body.splice(..0, widening);
                    *counter = twin;
                }
            }
            // Its narrowed bounds go before it.
            Stmt::Team(team) => b.append(team.nest.drain(..team.nest.len() - 1).collect()),
            _ => {}
        }
        b.emit(stmt);
    }

    /// A small value in terms of twins alone.
    fn value(&mut self, b: &mut Builder, rvalue: &Rvalue) -> Option<Rvalue> {
        Some(match *rvalue {
            Rvalue::Binary(op @ (Add | Sub | Mul), left, right) => {
                let (left, right) = self.both(b, left, right)?;
                Rvalue::NoWrap(op, left, right)
            }
            Rvalue::Use(operand) => Rvalue::Use(self.narrowed(b, operand)?),
            Rvalue::Hide(how, operand) => Rvalue::Hide(how, self.narrowed(b, operand)?),
            Rvalue::Load(ref from) if from.path.is_empty() => {
                Rvalue::Use(Operand::Local(self.of(b, from.local()?)?))
            }
            _ => return None,
        })
    }
}

fn widen(b: &mut Builder, local: LocalId, twin: LocalId) {
    let (wide, mut word) = (b.kernel.local(local), Operand::Local(twin));
    if wide.ty.scalar() == Some(U64) {
        word = b.compute(U32, Rvalue::Resize(word));
    }
    b.assign(wide, Rvalue::Resize(word));
}
