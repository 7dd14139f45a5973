//! Arrays of the outer body that a `team` loop's iterations reach in no proved pattern: those that it
//! promises `independent`, and its long reductions. Every access of such an array is atomic.

use super::Part;
use crate::ir::*;
use crate::lower::tree::{self, Role};
use crate::lower::value::Value;
use crate::lower::{Flow, Lowerer};

/// Each thread has a copy of a reduction up to this size.
const COPIED_BYTES: usize = 128;

impl Lowerer {
    /// The arrays that a loop promises.
    pub(super) fn promised_arrays(&mut self, team: &tree::Team) -> Flow<Vec<LocalId>> {
        let array = |name: &String| {
            let target = self.variable(name)?.map(|value| self.peel(value)).transpose()?;
            let local = match target {
                Some(Value::At(lvalue)) => lvalue.place.local(),
                _ => None,
            };
            let has_variants = |part: Ty| part.record().is_some_and(Record::is_enum);
            match local.map(|local| (local, &self.kernel.locals[local.0])) {
                Some((local, &Local { ty, kind, .. }))
                    if kind != LocalKind::Persistent && !ty.has_pointers && !ty.contains(&has_variants) =>
                {
                    Ok(local)
                }
                _ => self.refuse(format!(
                    "on a `team` loop, `independent` takes an array of numbers that is declared in the \
                     outer loop's body, and `{name}` is not one. Promise a mapped buffer on the outer loop"
                )),
            }
        };
        team.independent.iter().map(array).collect()
    }

    /// The variable of a reduction, if it is an array that the team is to update where it is. Integers
    /// come out the same in any order.
    pub(super) fn reduced_in_place(&self, part: &Part) -> Option<LocalId> {
        let place = &part.variable.place;
        let number = std::iter::successors(Some(place.ty), |ty| ty.element()).last()?.scalar()?;
        let is_worth_it = place.ty.size > COPIED_BYTES && number.is_int() && number.size() >= 4;
        let is_own = |local: &LocalId| {
            matches!(self.kernel.locals[local.0].kind, LocalKind::Variable | LocalKind::Escaped)
        };
        let is_whole = place.path.is_empty() && matches!(part.role, Role::Reduction(_));
        place.local().filter(|local| is_worth_it && is_whole && is_own(local))
    }
}
