//! `team` loops: their nests and their reductions. `cells.rs` then checks what they write.

mod cells;
pub(super) mod pointers;
mod scans;
mod scatter;

use super::tree::{self, Role};
use super::value::{Lvalue, Value};
use super::{Binding, Flow, Lowerer, reached};
use crate::ir::*;

/// What lowering knows of the team loops so far.
#[derive(Default)]
pub struct Teams {
    /// Here a team loop is a plain one: inside another, or in a reduction's steps.
    pub are_plain: bool,
    pub is_in_nest: bool,
    /// How many have been met, plain ones included.
    pub met: usize,
    pub scan: Option<scans::OpenScan>,
    /// The arrays that the present one promises, and those that it reduces where they are.
    pub promised: Vec<LocalId>,
    pub reduced: Vec<LocalId>,
}

/// One reduction or scan.
struct Part {
    /// A scan's key.
    scan: Option<&'static str>,
    name: &'static str,
    role: Role,
    variable: Lvalue,
}

/// The bounds of one `For`, and the number of its passes.
#[derive(Clone, Copy)]
struct Extent {
    start: Operand,
    end: Operand,
    count: Operand,
}

impl Lowerer {
    pub(super) fn team_loop(&mut self, team: &'static tree::Team) -> Flow {
        self.teams.met += 1;
        let is_plain = std::mem::replace(&mut self.teams.are_plain, true);
        let lowered = self.scoped(|this| this.lower_team(team, is_plain));
        self.teams.are_plain = is_plain;
        lowered.map(|()| Value::UNIT)
    }

    /// Notes a reference that the CPU makes inside a team loop. Where those of two iterations could
    /// meet, the loop stays on one core.
    pub(super) fn note_reference(&mut self, lvalue: &Lvalue, mutable: bool) {
        if self.teams.is_in_nest {
            let (place, usage) =
                (lvalue.place.clone(), Use::InTeam(TeamUse::Reference { mutable }));
            self.emit(Stmt::Touch(Touch { place, usage, borrowed_at: None, at: self.at }));
        }
    }

    /// The same for a reference that the user's code passes on.
    pub(super) fn note_reborrow(&mut self, value: &Value) {
        if let (Value::Ref(lvalue, mutable), false) =
            (value, self.frame.in_library || self.frame.is_promised)
        {
            self.note_reference(lvalue, *mutable);
        }
    }

    /// The same for a use that borrows all of a value, unless it is a capture, which has a handle.
    pub(super) fn note_whole_use(&mut self, value: &Value) {
        if let Value::At(lvalue) = value
            && (lvalue.borrowed_at.is_some() || !matches!(lvalue.place.root, Root::Capture(_)))
        {
            self.note_reference(lvalue, false);
        }
    }

    pub(super) fn is_lent_to_team(&self, buffer: &tree::Expr) -> bool {
        let is = |lent: &Vec<String>| buffer.path().is_some_and(|path| lent.iter().eq(path));
        self.frame.lent.iter().any(is)
    }

    /// Only a number as the index of an array or a slice needs no call of `Index`. A `Vec` that is lent
    /// to the loop is a slice there, and of an `Array` each task has a view of its own.
    pub(super) fn note_indexing(&mut self, container: &Value, index: &Value, is_lent: bool) {
        let Value::At(Lvalue { place, .. }) = container else { return };
        let is_range = index.ty().record().is_some_and(|record| record.origin != Origin::Tuple);
        if is_lent && !is_range {
            return;
        }
        let is_vec = place.path.split_last().is_some_and(|(_, holder)| {
            matches!(self.kernel.ty_along(place.root, holder).kind, Kind::Owned(_))
        });
        if is_vec || place.ty.element().is_none() || index.ty().scalar().is_none() {
            self.note_whole_use(container);
        }
    }

    fn lower_team(&mut self, team: &'static tree::Team, is_plain: bool) -> Flow<()> {
        let extents = team.axes.iter().map(|axis| self.extent(axis)).collect::<Flow<Vec<_>>>()?;
        let parts = self.team_parts(team, is_plain)?.into_iter();
        let (scans, parts): (Vec<_>, Vec<_>) = parts.partition(|part| part.scan.is_some());
        let scanned = self.bind_team_scans(&scans)?;
        // Such a part keeps its name, which leads to the user's variable.
        let in_place = |part: &Part| self.reduced_in_place(part).filter(|_| !is_plain);
        let reduced = Vec::from_iter(parts.iter().filter_map(in_place));
        let parts = Vec::from_iter(parts.into_iter().filter(|part| in_place(part).is_none()));
        let ty = Ty::tuple(parts.iter().map(|part| match part.role {
            Role::Location(_) => Ty::tuple([part.variable.place.ty, Scalar::U64.into()]),
            _ => part.variable.place.ty,
        }));
        // The user's code can read a merged value, which differs from thread to thread.
        let is_read = parts.iter().any(|part| matches!(part.role, Role::Merge(..)));
        let kind = if is_read { LocalKind::Escaped } else { LocalKind::Variable };
        let [state, other] = ["partial", "other"].map(|name| self.local(ty, name, kind));
        for (index, part) in parts.iter().enumerate() {
            match is_plain {
                true => self.load_variable(part, state.field(index))?,
                false => self.start_part(part, state.field(index))?,
            }
            let copy = Lvalue { place: state.field(index), borrowed_at: Some(1) };
            self.frame.names.push((part.name, Binding::Value(Value::Ref(copy, true))));
        }
        if is_plain {
            self.team_nest(team, &extents, &[], false)?;
        } else {
            self.teams.scan =
                (!scans.is_empty()).then(|| self.open_scan(&scans, &scanned)).transpose()?;
            (self.teams.promised, self.teams.reduced) = (self.promised_arrays(team)?, reduced);
            self.teams.is_in_nest = true;
            self.kernel.teams_call_closures |= team.calls_closure && self.frame.sees_captures;
            self.frame.lent = &team.lent;
            let (nest, end) = self.nested(|this| this.team_nest(team, &extents, &[], true));
            let scan = self.teams.scan.take().map(|open| open.scan);
            (self.teams.is_in_nest, self.frame.lent) = (false, &[]);
            (self.teams.promised, self.teams.reduced) = Default::default();
            end?;
            let (merge, end) = self.nested(|this| {
                parts.iter().enumerate().try_for_each(|(index, part)| {
                    this.merge_part(part.role, state.field(index), other.field(index))
                })
            });
            reached(end)?;
            let [state, other] = [&state, &other].map(|place| place.local().expect("a local"));
            let reductions = (!parts.is_empty()).then_some(TeamReductions { state, other, merge });
            let (at, axes) = (self.at, extents.len());
            self.emit(Stmt::Team(Box::new(Team { at, axes, nest, reductions, scan })));
        }
        for (index, part) in parts.into_iter().enumerate() {
            let mut total = state.field(index);
            if !is_plain {
                total = self.local(total.ty, "total", LocalKind::Variable);
                self.load_variable(&part, total.clone())?;
                self.merge_part(part.role, total.clone(), state.field(index))?;
            }
            let result = if let Role::Location(_) = part.role { total.field(0) } else { total };
            self.assign(part.variable, result.into())?;
        }
        self.store_team_scans(scans, &scanned)
    }

    /// Gives a copy a value that any number of threads may start from.
    fn start_part(&mut self, part: &Part, copy: Place) -> Flow<()> {
        match part.role {
            Role::Reduction(op) if op.identity(Scalar::U8).is_some() => {
                self.zip_scalars([copy], &|this, [cell]| {
                    let identity = cell.ty.scalar().and_then(|scalar| op.identity(scalar));
                    Build::assign(this, cell, Rvalue::Use(identity.expect("as for any type")));
                });
                Ok(())
            }
            Role::Merge(identity, _) => {
                let identity = self.call_with(self.callee(identity)?, Vec::new())?;
                self.initialise(copy, identity)
            }
            // The other operators may meet the variable's value any number of times.
            _ => self.load_variable(part, copy),
        }
    }

    fn named(&mut self, name: &str) -> Flow {
        Ok(self.variable(name)?.expect("the macro has declared it"))
    }

    /// A range of unsigned numbers keeps its bounds, which is what the proof reads best.
    fn extent(&mut self, axis: &tree::TeamAxis) -> Flow<Extent> {
        let mut number = |name| self.named(name).and_then(|value| self.operand(value));
        let count = number(&axis.count)?;
        let bounds = axis.bounds.iter().map(|name| number(name)).collect::<Flow<Vec<_>>>()?;
        Ok(match bounds[..] {
            [start, end] if !self.kernel.scalar(start).is_signed() => {
                let [start, end] = [start, end].map(|bound| self.cast(bound, Scalar::U64));
                Extent { start, end, count }
            }
            _ => Extent { start: Operand::index(0), end: count, count },
        })
    }

    fn team_parts(&mut self, team: &'static tree::Team, is_plain: bool) -> Flow<Vec<Part>> {
        let outer_arrays = team.outer_arrays.iter().filter(|_| !is_plain).map(|name| {
            let spec = self.spec.captures.iter().find(|spec| spec.path[0] == *name);
            (name, spec.expect("a reduction of the outer loop").role, true)
        });
        let own = team.reductions.iter().map(|(name, role)| (name, *role, false));
        let mut parts = Vec::new();
        for (name, role, is_outer) in Vec::from_iter(own.chain(outer_arrays)) {
            let reference = self.named(name)?;
            let variable = self.deref(reference).and_then(|target| self.spill(target))?;
            let ty = variable.place.ty;
            if is_outer {
                // A large array is updated atomically, which suits a team as it is.
                if variable.place.local().is_none() {
                    continue;
                }
                self.kernel.note_outer_array(ty, self.at);
            } else if ty.contains(&Ty::is_tied_to_host) || ty.is_slice() {
                return self.refuse(format!(
                    "a `team` loop cannot reduce a `{ty}`, as each thread needs a copy of it. Reduce \
                     into an array of fixed length, and copy that out after the loop"
                ));
            }
            let scan = team.scans.iter().find(|scan| scan.0 == *name).map(|scan| &*scan.1);
            parts.push(Part { scan, name, role, variable });
        }
        Ok(parts)
    }

    /// The loops inside those whose `counters` are given.
    fn team_nest(
        &mut self,
        team: &'static tree::Team,
        extents: &[Extent],
        counters: &[Operand],
        is_shared: bool,
    ) -> Flow<()> {
        if let Some(&Extent { start, end, .. }) = extents.get(counters.len()) {
            return self.count(start, end, |this, counter| {
                this.team_nest(team, extents, &[counters, &[counter]].concat(), is_shared)
            });
        }
        if is_shared {
            self.set_merge_aside()?;
        }
        let mut position = Operand::index(0);
        for ((axis, extent), &counter) in team.axes.iter().zip(extents).zip(counters) {
            let passes = self.binary(BinaryOp::Sub, counter, extent.start);
            self.frame.names.push((&axis.counter, Binding::Value(self.value(passes))));
            let row = self.binary(BinaryOp::Mul, position, extent.count);
            position = self.binary(BinaryOp::Add, row, passes);
        }
        self.frame.names.push((&team.iteration, Binding::Value(self.value(position))));
        let never_taken = self.label();
        self.pass(team.label.as_deref(), never_taken, |this| this.expr(&team.body, None))
    }

    fn load_variable(&mut self, part: &Part, copy: Place) -> Flow<()> {
        let mut value = self.read(Value::At(part.variable.clone()))?;
        if let Role::Location(_) = part.role {
            value = Value::Tuple(vec![value, self.value(Operand::index(0))]);
        }
        self.initialise(copy, value)
    }

    fn merge_part(&mut self, role: Role, state: Place, other: Place) -> Flow<()> {
        let Role::Reduction(op) = role else { return self.merge_by(role, state, other) };
        self.zip_scalars([state, other], &|this, [cell, other]| {
            let [left, right] =
                [cell.clone(), other].map(|place| this.compute(place.ty, Rvalue::Load(place)));
            Build::assign(this, cell, Rvalue::Binary(op, left, right));
        });
        Ok(())
    }
}
