//! Jumps that would leave a parallel loop.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Lifetime};

use crate::{Errors, names};

struct Exits<'a> {
    errors: &'a mut Errors,
    kind: &'static str,
    own_label: Option<&'a Lifetime>,
    inner_labels: Vec<Lifetime>,
    inner_loops: usize,
}

pub fn check(body: &Block, own_label: Option<&Lifetime>, errors: &mut Errors) {
    check_as("parallel", body, own_label, errors);
}

pub fn check_team(body: &Block, own_label: Option<&Lifetime>, errors: &mut Errors) {
    check_as("`team`", body, own_label, errors);
}

pub fn check_target(body: &Block, errors: &mut Errors) {
    check_as(TARGET, body, None, errors);
}

const TARGET: &str = "`target`";

fn check_as(kind: &'static str, body: &Block, own_label: Option<&Lifetime>, errors: &mut Errors) {
    Exits { errors, kind, own_label, inner_labels: Vec::new(), inner_loops: 0 }.visit_block(body);
}

impl Exits<'_> {
    fn stays_inside(&self, label: Option<&Lifetime>) -> bool {
        label.map_or(self.inner_loops > 0, |label| self.inner_labels.contains(label))
    }

    fn refuse(&mut self, at: impl quote::ToTokens, what: &str) {
        let kind = self.kind;
        if kind == TARGET {
            let remedy = "set a variable that it maps `tofrom`, leave its own loop by `break`, and test the variable after it";
            return self.errors.add(
                at,
                format!("{what} cannot leave a `target`, which runs on the device; {remedy}"),
            );
        }
        self.errors.add(
            at,
            format!(
                "{what} cannot leave a {kind} loop, whose iterations have no order. `continue` ends one \
                 iteration; a `reduction(||: found)` or `reduction(min: first)` carries a result out"
            ),
        );
    }
}

impl Visit<'_> for Exits<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_expr(&mut self, expr: &Expr) {
        let (label, is_loop) = match expr {
            Expr::Closure(_) => return,
            // Nothing leaves a team loop, which has a check of its own.
            Expr::ForLoop(e)
                if e.attrs.iter().any(crate::clause::is_team) && self.kind != "`team`" =>
            {
                return self.visit_expr(&e.expr);
            }
            Expr::ForLoop(e) => (e.label.as_ref(), true),
            Expr::While(e) => (e.label.as_ref(), true),
            Expr::Loop(e) => (e.label.as_ref(), true),
            Expr::Block(e) => (e.label.as_ref(), false),
            _ => (None, false),
        };
        match expr {
            Expr::Return(jump) => self.refuse(jump.return_token, "`return`"),
            Expr::Try(attempt) => self.refuse(attempt.question_token, "`?`"),
            Expr::Break(jump) if !self.stays_inside(jump.label.as_ref()) => {
                self.refuse(jump.break_token, "`break`")
            }
            Expr::Continue(syn::ExprContinue { label: Some(label), .. })
                if !self.stays_inside(Some(label)) && Some(label) != self.own_label =>
            {
                self.refuse(label, "a `continue` of an outer loop");
            }
            Expr::Continue(jump) if self.kind == TARGET && self.inner_loops == 0 => {
                self.refuse(jump.continue_token, "`continue`")
            }
            _ => {}
        }
        let (labels, loops) = (self.inner_labels.len(), self.inner_loops);
        self.inner_labels.extend(label.map(|label| label.name.clone()));
        self.inner_loops += usize::from(is_loop);
        visit::visit_expr(self, expr);
        self.inner_labels.truncate(labels);
        self.inner_loops = loops;
    }
}

/// Whether a `break` or a `continue` may leave a statement.
pub fn may_leave(stmt: &syn::Stmt) -> bool {
    struct Search {
        inner_loops: usize,
        has_exit: bool,
    }
    impl Visit<'_> for Search {
        fn visit_expr(&mut self, expr: &Expr) {
            if let Expr::Break(syn::ExprBreak { label, .. })
            | Expr::Continue(syn::ExprContinue { label, .. }) = expr
            {
                self.has_exit |= label.is_some() || self.inner_loops == 0;
            }
            let is_loop = matches!(expr, Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_));
            self.inner_loops += usize::from(is_loop);
            visit::visit_expr(self, expr);
            self.inner_loops -= usize::from(is_loop);
        }
    }
    let mut search = Search { inner_loops: 0, has_exit: false };
    search.visit_stmt(stmt);
    search.has_exit
}

/// Whether code has a `return` or a `?`, at any depth.
pub fn has_return(code: &syn::Expr) -> bool {
    struct Search(bool);
    impl syn::visit::Visit<'_> for Search {
        fn visit_expr(&mut self, expr: &syn::Expr) {
            self.0 |= matches!(expr, syn::Expr::Return(_) | syn::Expr::Try(_));
            syn::visit::visit_expr(self, expr);
        }
    }
    let mut search = Search(false);
    syn::visit::Visit::visit_expr(&mut search, code);
    search.0
}

/// An iteration's body as a statement that `continue` does not leave. If need be it is a loop of one
/// pass, which takes the parallel loop's label.
pub fn to_the_end(label: &[&Lifetime], body: TokenStream) -> TokenStream {
    if !names::has_word(&body, "continue") {
        return quote!({ #body };);
    }
    let is_due = names::hidden("is_due");
    quote! {
        let mut #is_due = true;
        #(#label:)* while ::core::mem::take(&mut #is_due) { #body }
    }
}
