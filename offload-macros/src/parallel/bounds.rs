//! The host evaluates a collapsed loop's inner bounds once, so the body must not change them.

use syn::Expr;
use syn::visit::{self, Visit};

use crate::Errors;
use crate::place::{self, FieldPath};

struct Bounds<'a> {
    changed: &'a [FieldPath],
    errors: &'a mut Errors,
    in_bound: bool,
}

/// `changed` holds the reductions, and the buffers whose cells the body assigns.
pub fn check(inner_header: &Expr, changed: &[FieldPath], errors: &mut Errors) {
    Bounds { changed, errors, in_bound: false }.visit_expr(inner_header);
}

impl Visit<'_> for Bounds<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        let path = FieldPath::before_index(expr).filter(|_| self.in_bound);
        match (expr, path) {
            (Expr::MethodCall(call), _) if place::asks_size(call) => {}
            (_, Some(path)) if self.changed.iter().any(|changed| changed.contains(&path)) => {
                let message = format!(
                    "collapsed loops must be rectangular, but the body changes `{path}`; compute this \
                     bound before the loops, or collapse fewer"
                );
                self.errors.add(expr, message);
            }
            _ => {
                let outer = self.in_bound;
                self.in_bound |= matches!(expr, Expr::Range(_));
                visit::visit_expr(self, expr);
                self.in_bound = outer;
            }
        }
    }
}
