//! The scans of a `team` loop.

use super::Part;
use crate::ir::*;
use crate::lower::tree::Role;
use crate::lower::value::{Lvalue, Value};
use crate::lower::{Binding, Flow, Lowerer, reached};

/// A loop's scans, while its nest is lowered.
pub struct OpenScan {
    roles: Vec<Role>,
    pub scan: TeamScan,
}

impl Lowerer {
    /// Gives each variable a local for the body to use.
    pub(super) fn bind_team_scans(&mut self, parts: &[Part]) -> Flow<Vec<Scanned>> {
        let bind = |part: &Part| {
            let running = self.local(part.variable.place.ty, "running", LocalKind::Variable);
            self.load_variable(part, running.clone())?;
            let local = running.local().expect("a local");
            let copy = Lvalue { place: running, borrowed_at: Some(0) };
            self.frame.names.push((part.name, Binding::Value(Value::Ref(copy, true))));
            let op = if let Role::Reduction(op) = part.role { Some(op) } else { None };
            let name = part.scan.and_then(|key| key.rsplit_once('@')).expect("a scan's key").0;
            Ok(Scanned { name, local, op, is_counter: false })
        };
        parts.iter().map(bind).collect()
    }

    /// What comes before the nest of a loop that is not a plain one.
    pub(super) fn open_scan(&mut self, parts: &[Part], variables: &[Scanned]) -> Flow<OpenScan> {
        // The proof follows no escaped local, so it sees any value there.
        let aside = self.local(Scalar::Bool.into(), "aside", LocalKind::Escaped);
        self.store(aside.clone(), false);
        let ty = Ty::tuple(parts.iter().map(|part| part.variable.place.ty));
        let neutral = self.local(ty, "neutral", LocalKind::Escaped);
        for (index, part) in parts.iter().enumerate() {
            self.start_part(part, neutral.field(index))?;
        }
        let [aside, neutral] = [aside, neutral].map(|place| place.local().expect("a local"));
        let scan = TeamScan {
            variables: variables.to_vec(),
            keys: parts.iter().filter_map(|part| part.scan).collect(),
            reads: Vec::new(),
            late_checks: Vec::new(),
            is_followed: false,
            aside,
            neutral,
            term: neutral,
            state: neutral,
            other: neutral,
        };
        Ok(OpenScan { roles: parts.iter().map(|part| part.role).collect(), scan })
    }

    /// Starts the body with the merge. Its states are made here, so that they count as the nest's own.
    pub(super) fn set_merge_aside(&mut self) -> Flow<()> {
        let Some(OpenScan { roles, mut scan }) = self.teams.scan.take() else { return Ok(()) };
        let neutral = self.kernel.local(scan.neutral);
        let states = ["term", "scanned", "other"]
            .map(|name| self.local(neutral.ty, name, LocalKind::Escaped));
        let [_, state, other] = &states;
        let (merge, end) = self.nested(|this| {
            let mut parts = roles.iter().enumerate();
            parts.try_for_each(|(index, &role)| {
                this.merge_part(role, state.field(index), other.field(index))
            })
        });
        reached(end)?;
        let starts = states.clone().map(|state| Stmt::Assign(state, Rvalue::Load(neutral.clone())));
        self.emit(Stmt::If(Operand::Local(scan.aside), merge, starts.into()));
        [scan.term, scan.state, scan.other] = states.map(|state| state.local().expect("a local"));
        self.teams.scan = Some(OpenScan { roles, scan });
        Ok(())
    }

    pub(super) fn store_team_scans(&mut self, parts: Vec<Part>, all: &[Scanned]) -> Flow<()> {
        let mut pairs = parts.into_iter().zip(all);
        pairs.try_for_each(|(part, own)| {
            self.assign(part.variable, self.kernel.local(own.local).into())
        })
    }
}
