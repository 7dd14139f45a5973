//! The variables of `scan` clauses: their steps, and the body's reads of them.

use super::tree::Role;
use super::value::{Lvalue, Value};
use super::{Flow, Lowerer};
use crate::ir::*;

impl Lowerer {
    pub(super) fn bind_scans(&mut self) -> Flow<()> {
        let captures = self.spec.scans.clone();
        if captures.is_empty() {
            return Ok(());
        }
        let mut variables = Vec::new();
        for &capture in &captures {
            let (spec, ty) = (&self.spec.captures[capture], self.inputs[capture].ty);
            if ty.has_pointers || ty.contains(&Ty::is_tied_to_host) {
                return self.refuse(format!(
                    "`{}` cannot be a scan, as each thread needs a copy of it and a `{ty}` is not \
                     plain data; use numbers, or arrays of fixed length",
                    spec.name
                ));
            }
            let local = self.kernel.add_local(ty, "running", LocalKind::Persistent);
            self.bind_role(capture, self.kernel.local(local));
            let op = if let Role::Reduction(op) = spec.role { Some(op) } else { None };
            variables.push(Scanned { name: &spec.name, local, op, is_counter: false });
        }
        let ty = Ty::tuple(captures.iter().map(|&capture| self.inputs[capture].ty));
        let [state, other] =
            ["scanned", "other"].map(|name| self.kernel.add_local(ty, name, LocalKind::Persistent));
        let parts = Vec::from_iter(captures.iter().copied().enumerate());
        let mut step = |build| self.step_of_parts(&parts, [state, other], build);
        let start = step(|this, capture, state, _| this.start_reduction(capture, state))?;
        let merge = step(Self::merge_reduction)?;
        let finish = step(|this, capture, state, _| this.initial_value(capture, state))?;
        self.kernel.scan = Some(Scan {
            variables,
            steps: Reductions { state, other, captures, start, merge, finish },
            guard: Vec::new(),
            terms: Vec::new(),
            reads: Vec::new(),
            is_omitted: self.kernel.add_local(Scalar::Bool.into(), "omitted", LocalKind::Variable),
            counts_natively: false,
            late_checks: Vec::new(),
        });
        Ok(())
    }

    /// If a place is within a scan's variable: that one's position, and the reads of its loop's scans.
    pub(super) fn scan_at(&mut self, place: &Place) -> Option<(usize, &mut Vec<(LocalId, usize)>)> {
        let (variables, reads) = match (&mut self.kernel.scan, &mut self.teams.scan) {
            (Some(scan), _) => (&scan.variables, &mut scan.reads),
            (_, Some(open)) => (&open.scan.variables, &mut open.scan.reads),
            _ => return None,
        };
        Some((variables.iter().position(|own| place.local() == Some(own.local))?, reads))
    }

    /// A reference to a copy of a scan's variable. In a plain loop that is an ordinary variable.
    pub(super) fn observe(&mut self, variable: Lvalue) -> Flow {
        let copy = self.local(variable.place.ty, "", LocalKind::Temporary);
        if let Some((position, reads)) = self.scan_at(&variable.place) {
            reads.extend(copy.local().map(|local| (local, position)));
        }
        self.emit(Stmt::Assign(copy.clone(), Rvalue::Load(variable.place)));
        self.borrow(copy.into(), false)
    }

    pub(super) fn mark_omitted(&mut self, is_omitted: Value) -> Flow {
        let mark = self.kernel.scan.as_ref().expect("only a scan's body has marks").is_omitted;
        self.initialise(self.kernel.local(mark), is_omitted).map(|()| Value::UNIT)
    }
}
