//! What offloaded code stores in a capture through a pointer, where lowering has lost the path.

use super::team::pointers::{Owner, Pointers};
use crate::ir::*;

/// Why a capture cannot be given a value of this type.
pub(super) fn cannot_come_back(ty: Ty) -> String {
    format!(
        "a `{ty}` holds a reference or a skipped field, so it cannot come back from a device; \
         assign its plain fields one by one"
    )
}

impl Kernel {
    /// Refuses such a store of a value that the host's copy would not get.
    pub(super) fn check_lent_stores(&self) -> Result<(), Refusal> {
        let (mut at, mut stores) = (self.at, Vec::new());
        walk(&self.body, &mut |stmt| match stmt {
            Stmt::Line(line) => at = *line,
            Stmt::Assign(to @ Place { root: Root::Local(_), .. }, _)
                if to.local().is_none() && to.ty.contains(&Ty::is_tied_to_host) =>
            {
                stores.push((to, at))
            }
            _ => {}
        });
        let Some(pointers) = stores.first().map(|_| Pointers::of(self)) else { return Ok(()) };
        let is_in_capture =
            |to| pointers.storages(to).iter().any(|at| matches!(at.owner, Owner::Capture(_)));
        match stores.into_iter().find(|(to, _)| is_in_capture(to)) {
            Some((to, at)) => Err(Refusal { at, message: cannot_come_back(to.ty) }),
            None => Ok(()),
        }
    }
}
