//! Bounds for the variables that loops forget, but that only ever get copies of bounded values. The
//! row that a pivot search finds is one: it is some value of the search's counter.
//!
//! One run notes where each integer comes from, and a later one uses the bounds that follow.

use std::collections::{HashMap, HashSet};

use super::{Interpreter, Value};
use crate::analysis::linear::{FAR, Interval};
use crate::ir::*;

/// An integer in a local, by the fields that lead to it. All the cells of an array are one.
type Slot = (LocalId, Vec<usize>);

const ANY: Interval = (-FAR, FAR);

#[derive(Default)]
pub struct Sources {
    /// The bounds of what each slot gets other than by a copy.
    computed: HashMap<Slot, Interval>,
    /// From the first to the second.
    copies: HashSet<[Slot; 2]>,
}

/// All that a slot can hold, anywhere in the body.
pub struct Contents(HashMap<Slot, Interval>);

/// Whether the bounds have grown.
fn widen(all: &mut HashMap<Slot, Interval>, slot: Slot, (low, high): Interval) -> bool {
    let old = all.get(&slot).copied();
    let new = old.map_or((low, high), |old| (old.0.min(low), old.1.max(high)));
    all.insert(slot, new) != Some(new)
}

impl Sources {
    pub fn contents(self) -> Contents {
        let (mut all, mut has_grown) = (self.computed, true);
        while std::mem::take(&mut has_grown) {
            for [from, to] in &self.copies {
                if let Some(&bounds) = all.get(from) {
                    has_grown |= widen(&mut all, to.clone(), bounds);
                }
            }
        }
        Contents(all)
    }
}

impl Contents {
    pub fn of(&self, kernel: &Kernel, place: &Place) -> Option<Interval> {
        self.0.get(&slot_of(kernel, place)?).copied()
    }
}

/// `None` if anything but a plain assignment in the body may set it.
fn slot_of(kernel: &Kernel, place: &Place) -> Option<Slot> {
    let is_plain = |local: &LocalId| {
        use LocalKind::*;
        matches!(kernel.locals[local.0].kind, Temporary | Join | Variable)
            && *local != kernel.iteration
    };
    let field = |proj: &Proj| if let Proj::Field(field) = proj { Some(*field) } else { None };
    Some((place.local().filter(is_plain)?, place.path.iter().filter_map(field).collect()))
}

/// The fields that lead to each integer in a value.
fn integers(ty: Ty) -> Vec<Vec<usize>> {
    match ty.kind() {
        Kind::Scalar(scalar) if !scalar.is_float() => vec![Vec::new()],
        Kind::Array(cell, _) => integers(*cell),
        Kind::Record(record) => {
            let fields = record.fields.iter().enumerate();
            let inner =
                fields.flat_map(|(n, field)| integers(field.ty).into_iter().map(move |i| (n, i)));
            inner.map(|(number, inner)| [vec![number], inner].concat()).collect()
        }
        _ => Vec::new(),
    }
}

fn within((local, fields): &Slot, more: &[usize]) -> Slot {
    (*local, [fields, more].concat())
}

impl Interpreter<'_> {
    /// Notes that a place gets a value, which is one of those in `copied` if there are any.
    pub(super) fn note_source(&mut self, to: &Place, copied: &[Place], value: &Value) {
        let Some(slot) = self.trace.sources.as_ref().and_then(|_| slot_of(self.kernel, to)) else {
            return;
        };
        let followed = |from| slot_of(self.kernel, from).filter(|own| self.usage.relevant[own.0.0]);
        let from: Option<Vec<_>> = copied.iter().map(followed).collect();
        let bounds = if let Value::Int(form) = value { self.interval(form) } else { ANY };
        let sources = self.trace.sources.as_mut().expect("just tested");
        for fields in integers(to.ty) {
            let to = within(&slot, &fields);
            match from.as_ref().filter(|from| !from.is_empty()) {
                Some(from) => sources
                    .copies
                    .extend(from.iter().map(|from| [within(from, &fields), to.clone()])),
                None => _ = widen(&mut sources.computed, to, bounds),
            }
        }
    }

    pub(super) fn note_assignment(&mut self, to: &Place, rvalue: &Rvalue, value: &Value) {
        if self.trace.sources.is_none() {
            return;
        }
        let copied = match *rvalue {
            Rvalue::Load(ref from) => vec![from.clone()],
            Rvalue::Use(Operand::Local(from)) => vec![self.kernel.local(from)],
            Rvalue::Binary(BinaryOp::Min | BinaryOp::Max, Operand::Local(a), Operand::Local(b)) => {
                [a, b].map(|from| self.kernel.local(from)).into()
            }
            _ => Vec::new(),
        };
        let zero = matches!(rvalue, Rvalue::Zeroed).then(|| Value::Int(0.into()));
        self.note_source(to, &copied, zero.as_ref().unwrap_or(value));
    }

    /// Notes what threads put in a team loop's locals as they combine their results.
    pub(super) fn note_exchanges(&mut self, team: &Team) {
        let kernel = self.kernel;
        if let Some(all) = &team.reductions {
            self.note_source(&kernel.local(all.other), &[kernel.local(all.state)], &Value::Unknown);
        }
        for local in team.scan.iter().flat_map(TeamScan::locals) {
            self.note_source(&kernel.local(local), &[], &Value::Unknown);
        }
    }
}
