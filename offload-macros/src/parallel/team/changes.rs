//! Assignments to variables from outside a team loop. This is for the sake of an early message:
//! lowering sees every write, and refuses the ones that syntax does not show.

use syn::{Block, Expr};

use crate::place::{self, FieldPath};
use crate::scope::{Rewriter, Scope};
use crate::shadow::Operation;
use crate::{Errors, names};

/// Returns the buffers whose cells the body assigns. `outside` has the variables around it.
pub fn check(body: &mut Block, outside: &Scope, errors: &mut Errors) -> Vec<FieldPath> {
    let mut changes = Changes { outside, scope: Scope::default(), errors, buffers: Vec::new() };
    changes.block(body);
    changes.buffers
}

struct Changes<'a> {
    outside: &'a Scope,
    scope: Scope,
    errors: &'a mut Errors,
    buffers: Vec<FieldPath>,
}

impl Changes<'_> {
    fn assigned(&mut self, target: &Expr) {
        if let Expr::Tuple(syn::ExprTuple { elems, .. })
        | Expr::Array(syn::ExprArray { elems, .. }) = place::bare(target)
        {
            return elems.iter().for_each(|part| self.assigned(part));
        }
        let path = FieldPath::before_index(target);
        let Some(path) = path.filter(|path| self.scope.find(&path.root).is_none()) else { return };
        if place::is_indexed(target) {
            self.buffers.push(path);
        } else if self.outside.find(&path.root).is_some() {
            let name = names::spelled(target);
            let message = format!(
                "every iteration of the `team` loop would assign the same `{name}`. To combine their values, add \
                 a reduction such as `reduction(+: {name})`; for a temporary, declare it inside the loop"
            );
            self.errors.add(target, message);
        }
    }
}

impl Rewriter for Changes<'_> {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn expr(&mut self, expr: &mut Expr) {
        match &*expr {
            Expr::Assign(assign) => self.assigned(&assign.left),
            Expr::Binary(binary) if Operation::of(&binary.op).assigns() => {
                self.assigned(&binary.left)
            }
            _ => {}
        }
        self.descend(expr);
    }
}
