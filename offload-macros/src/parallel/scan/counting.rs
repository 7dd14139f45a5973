//! The body without the statements that its scans' updates do not need. The CPU runs that first, to
//! learn what each task starts from.
//!
//! This goes by names, so it is a guess. The shadow has marks around what is left out, and the runtime
//! uses the guess only if it can show that the rest has no effect and adds what the whole body adds.

use std::collections::HashSet;

use quote::quote;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Ident, Stmt, parse_quote};

use super::reducer_function;
use crate::names::{hidden, runtime};
use crate::parallel::partials::Partial;
use crate::scope::{bound_names, free_variables, is_refutable};
use crate::shadow::Operation;
use crate::{parallel::exits, place};

/// What stays of the body. What is left out is still there as dead code, for the types that it decides.
pub fn counting_body(body: &Block, partials: &[Partial]) -> Block {
    sliced(body, partials, |stmt| {
        let (rt, values) = (runtime(), hidden("omitted"));
        let dead = |code| quote!(if false { #rt::dead(); #code });
        let Stmt::Local(local) = &stmt else {
            let omitted = dead(quote!(#stmt));
            return parse_quote!(#omitted);
        };
        // Dead code is not borrow-checked, so it may use a variable that is never set.
        let names = Vec::from_iter(bound_names(&local.pat, is_refutable(local)));
        let bound = dead(quote!(#stmt #values = (#(#names,)*);));
        let passed_on = dead(quote!((#(#names,)*) = #values;));
        parse_quote!(let #values; #bound let (#(mut #names,)*); #passed_on)
    })
}

/// The whole body, with a mark before and after each statement that `counting_body` leaves out.
pub fn mark_omitted(body: &Block, partials: &[Partial]) -> Block {
    let rt = runtime();
    sliced(body, partials, |stmt| {
        vec![
            parse_quote!(#rt::Reducer::omit(true);),
            stmt,
            parse_quote!(#rt::Reducer::omit(false);),
        ]
    })
}

fn sliced(body: &Block, partials: &[Partial], omit: impl Fn(Stmt) -> Vec<Stmt>) -> Block {
    let mut variables = Variables::default();
    variables.visit_block(body);
    let scratch = partials.iter().filter(|partial| partial.operator.is_none());
    variables.mutable.extend(scratch.map(|partial| partial.copy.to_string()));
    let scans = partials.iter().filter(|partial| partial.is_scan).map(|partial| &partial.copy);
    let mut slicer =
        Slicer { scans: scans.collect(), variables, needed: HashSet::new(), omit: &omit };
    let mut body = body.clone();
    slicer.block(&mut body);
    body
}

/// The names of the body's variables that can change, and of those that are declared without a value.
#[derive(Default)]
struct Variables {
    mutable: HashSet<String>,
    deferred: HashSet<String>,
}

impl Visit<'_> for Variables {
    fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
        self.mutable.extend(binding.mutability.map(|_| binding.ident.to_string()));
        visit::visit_pat_ident(self, binding);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        let names = bound_names(&local.pat, false).filter(|_| local.init.is_none());
        self.deferred.extend(names.map(Ident::to_string));
        visit::visit_local(self, local);
    }
}

/// The variables that some code may change.
#[derive(Default)]
struct Changes<'c>(Vec<&'c Ident>);

impl<'c> Changes<'c> {
    fn target(&mut self, target: &'c Expr) {
        match place::bare(target) {
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => {
                elems.iter().for_each(|part| self.target(part));
            }
            other => self.0.extend(place::root(other)),
        }
    }
}

impl<'c> Visit<'c> for Changes<'c> {
    fn visit_expr(&mut self, expr: &'c Expr) {
        match expr {
            Expr::Assign(assign) => self.target(&assign.left),
            Expr::Binary(binary) if Operation::of(&binary.op).assigns() => {
                self.target(&binary.left)
            }
            Expr::Reference(borrow) if borrow.mutability.is_some() => self.target(&borrow.expr),
            Expr::MethodCall(call) => self.target(&call.receiver),
            Expr::Call(call) if reducer_function(call).is_none() => self.target(&call.func),
            _ => {}
        }
        visit::visit_expr(self, expr);
    }
}

/// Goes backwards through the statements.
struct Slicer<'a> {
    scans: Vec<&'a Ident>,
    variables: Variables,
    /// The names that the statements kept so far use.
    needed: HashSet<String>,
    omit: &'a dyn Fn(Stmt) -> Vec<Stmt>,
}

impl Slicer<'_> {
    fn need(&mut self, expr: &Expr) {
        self.needed.extend(free_variables(expr).iter().map(Ident::to_string));
    }

    /// Whether the statement may change a needed variable that is among these.
    fn changes(&self, stmt: &Stmt, among: &HashSet<String>) -> bool {
        let mut changes = Changes::default();
        changes.visit_stmt(stmt);
        let mut names = changes.0.iter().map(ToString::to_string);
        names.any(|name| among.contains(&name) && self.needed.contains(&name))
    }

    fn keeps(&self, stmt: &Stmt) -> bool {
        let is_declaration = match stmt {
            Stmt::Item(_) => true,
            Stmt::Local(local) => {
                let mut names = bound_names(&local.pat, is_refutable(local));
                local.init.is_none()
                    || local.attrs.iter().any(|attribute| attribute.path().is_ident("cfg"))
                    || names.any(|name| self.needed.contains(&name.to_string()))
            }
            _ => false,
        };
        let mut changes = Changes::default();
        changes.visit_stmt(stmt);
        is_declaration
            || changes.0.iter().any(|name| self.scans.contains(name))
            || self.changes(stmt, &self.variables.mutable)
            || self.changes(stmt, &self.variables.deferred)
            || !self.needed.is_empty() && exits::may_leave(stmt)
    }

    fn block(&mut self, block: &mut Block) {
        let mut backwards = Vec::new();
        for mut stmt in std::mem::take(&mut block.stmts).into_iter().rev() {
            if let Stmt::Expr(_, end) | Stmt::Macro(syn::StmtMacro { semi_token: end, .. }) =
                &mut stmt
            {
                end.get_or_insert_default();
            }
            if !self.keeps(&stmt) {
                backwards.extend((self.omit)(stmt).into_iter().rev());
                continue;
            }
            // Without its `panic!`, a branch might seem to leave a variable unset.
            let is_whole = self.changes(&stmt, &self.variables.deferred);
            match &mut stmt {
                Stmt::Expr(expr, _) if !is_whole => self.statement(expr),
                Stmt::Item(_) => {}
                other => self.need(&parse_quote!({ #other })),
            }
            backwards.push(stmt);
        }
        block.stmts = backwards.into_iter().rev().collect();
    }

    /// An expression that stays, and whose value is not used.
    fn statement(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Block(inner) if inner.label.is_none() => self.block(&mut inner.block),
            Expr::If(branch) => {
                let after = self.needed.clone();
                self.block(&mut branch.then_branch);
                let then = std::mem::replace(&mut self.needed, after);
                branch.else_branch.iter_mut().for_each(|(_, otherwise)| self.statement(otherwise));
                self.needed.extend(then);
                self.need(&branch.cond);
            }
            Expr::Match(choice) => {
                for syn::Arm { guard, body, .. } in &mut choice.arms {
                    let mut block = parse_quote!({ #body; });
                    self.block(&mut block);
                    **body = parse_quote!(#block);
                    guard.iter().for_each(|(_, guard)| self.need(guard));
                }
                self.need(&choice.expr);
            }
            Expr::ForLoop(syn::ExprForLoop { expr: head, body, .. })
            | Expr::While(syn::ExprWhile { cond: head, body, .. }) => {
                self.need(head);
                self.repeated(body);
            }
            Expr::Loop(looped) => self.repeated(&mut looped.body),
            _ => self.need(expr),
        }
    }

    /// A loop's body, which may prepare what its next pass needs.
    fn repeated(&mut self, body: &mut Block) {
        loop {
            let (known, mut sliced) = (self.needed.len(), body.clone());
            self.block(&mut sliced);
            if self.needed.len() == known {
                *body = sliced;
                return;
            }
        }
    }
}
