//! `independent` makes each access of a cell atomic, which a borrowed slice cannot be. So a buffer that
//! the body takes a slice of is proved like any other, as rows by offsets can be.

use syn::visit::{self, Visit};
use syn::{Block, Expr};

use crate::clause::{Direction, Directive, Mapped};
use crate::place::{self, FieldPath};

/// Turns the promise for each such buffer into `map(tofrom: ..)`.
pub fn drop_for_slices(directive: &mut Directive, body: &Block) {
    if directive.independent.is_empty() {
        return;
    }
    let mut sliced = Sliced(Vec::new());
    sliced.visit_block(body);
    for path in directive.independent.extract_if(.., |path| sliced.0.contains(path)) {
        let is_same = |mapped: &&mut Mapped| mapped.path == path;
        match directive.maps.iter_mut().find(is_same) {
            Some(mapped) => mapped.direction = Direction::ToFrom,
            None => {
                directive.maps.push(Mapped { direction: Direction::ToFrom, path, section: None })
            }
        }
    }
}

/// The buffers of which a range is used for more than a cell or its length.
struct Sliced(Vec<FieldPath>);

impl Visit<'_> for Sliced {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::MethodCall(call) if place::asks_size(call) => {}
            Expr::Index(cell) => {
                if matches!(place::bare(&cell.index), Expr::Range(_)) {
                    self.0.extend(FieldPath::before_index(expr));
                }
                self.visit_expr(&cell.index);
            }
            _ => visit::visit_expr(self, expr),
        }
    }
}
