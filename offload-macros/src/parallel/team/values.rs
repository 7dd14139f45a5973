//! The variables that a team loop's closure can take by value. Only speed depends on which they are.

use syn::{Block, Expr, Ident};

use crate::names::{self, is_among};
use crate::place;
use crate::scope::{Rewriter, Scope};
use crate::shadow::Operation;

/// The free variables that must be `Copy`, as the loop uses them by value, and that it does not
/// use in any way that could change them.
pub fn copied(body: &Block) -> Vec<Ident> {
    let mut uses = Uses::default();
    uses.block(&mut body.clone());
    let Uses { mut by_value, in_place, .. } = uses;
    by_value.retain(|name| is_handle(name) || !in_place.contains(name));
    by_value
}

/// Whether it is one of the `Copy` handles through which a loop on the CPU reaches its captures.
pub fn is_handle(name: &Ident) -> bool {
    is_among("__read_only __cells __grid", names::text(name).trim_end_matches(char::is_numeric))
}

#[derive(Default)]
struct Uses {
    scope: Scope,
    by_value: Vec<Ident>,
    in_place: Vec<Ident>,
}

impl Rewriter for Uses {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn expr(&mut self, expr: &mut Expr) {
        let (by_value, in_place): (Vec<&Expr>, Option<&Expr>) = match &*expr {
            Expr::Binary(binary) => match Operation::of(&binary.op) {
                Operation::Assign(_) => (vec![&binary.right], Some(&binary.left)),
                Operation::Value(op) if op.is_comparison() => (Vec::new(), None),
                _ => (vec![&binary.left, &binary.right], None),
            },
            Expr::Index(cell) => (vec![&cell.index], Some(&cell.expr)),
            Expr::Cast(cast) => (vec![&cast.expr], None),
            Expr::Call(call) if names::spelled(&call.func).ends_with("Counter::at") => {
                (call.args.iter().collect(), None)
            }
            Expr::Assign(assign) => (Vec::new(), Some(&assign.left)),
            Expr::MethodCall(call) => (Vec::new(), Some(&call.receiver)),
            Expr::Reference(borrow) => (Vec::new(), Some(&borrow.expr)),
            path if place::variable(path).is_some_and(is_handle) => (vec![path], None),
            other => (Vec::new(), place::base(other)),
        };
        let free = |expr| place::variable(expr).filter(|name| self.scope.find(name).is_none());
        for name in by_value.into_iter().filter_map(free) {
            if !self.by_value.contains(name) {
                self.by_value.push(name.clone());
            }
        }
        self.in_place.extend(in_place.and_then(free).cloned());
        self.descend(expr);
    }
}
