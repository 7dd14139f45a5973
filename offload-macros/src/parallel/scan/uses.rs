//! Sorts the uses of a scan's variable into updates and reads.

use quote::quote_spanned;
use syn::{Block, Expr, Stmt, parse_quote, parse_quote_spanned};

use crate::clause::Operator;
use crate::names;
use crate::parallel::partials::{Partial, Partials};
use crate::place::{self, bare, bare_mut};
use crate::shadow::Operation;

impl Partial {
    /// The thread's copy, as a place that can only be read.
    pub(in crate::parallel) fn observed(&self, at: &Expr) -> Expr {
        let (span, own) = (place::start(at), self.own(at));
        let rt = names::Runtime(span);
        let reference = quote_spanned!(span=> #rt::Reducer::observe(&#own));
        parse_quote_spanned!(span=> (*#reference))
    }
}

impl Partials<'_> {
    /// The scan that a place is, or lies within.
    fn scan_around(&self, place: &Expr) -> Option<usize> {
        match self.named(place) {
            Some(number) => self.partials[number].is_scan.then_some(number),
            None => self.scan_around(place::base(place)?),
        }
    }

    fn merged_scan_around(&self, place: &Expr) -> Option<usize> {
        self.scan_around(place).filter(|&n| self.partials[n].operator == Some(Operator::Merge))
    }

    /// Makes a place within a scan the same one of the thread's copy, to be changed.
    fn lend(&mut self, place: &mut Expr, number: usize) {
        self.partials[number].is_used = true;
        if self.named(place).is_some() {
            *place = self.partials[number].own(place);
        } else if let Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Index(syn::ExprIndex { expr: inner, .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, .. }) = bare_mut(place)
        {
            self.lend(inner, number);
        }
    }

    /// Lends the first operand, receiver or argument that is `target`. Any other is a read.
    fn lend_operand(&mut self, value: &mut Expr, target: &Expr, number: usize) -> bool {
        if bare(value) == bare(target) {
            self.lend(value, number);
            return true;
        }
        let operands: Vec<&mut Expr> = match bare_mut(value) {
            Expr::Binary(binary) => vec![&mut binary.left, &mut binary.right],
            Expr::MethodCall(call) => {
                [&mut *call.receiver].into_iter().chain(&mut call.args).collect()
            }
            Expr::Call(call) => call.args.iter_mut().collect(),
            Expr::Reference(borrow) => vec![&mut borrow.expr],
            _ => Vec::new(),
        };
        operands.into_iter().any(|operand| self.lend_operand(operand, target, number))
    }

    /// Handles an assignment or a `&mut` that is none of an operator's updates. Under `merge` it is
    /// one all the same.
    pub(in crate::parallel) fn change_scan(&mut self, expr: &mut Expr) {
        let (target, value) = match expr {
            Expr::Assign(assign) => (&mut *assign.left, Some(&mut *assign.right)),
            Expr::Binary(binary) if Operation::of(&binary.op).assigns() => {
                (&mut *binary.left, None)
            }
            Expr::Reference(borrow) if borrow.mutability.is_some() => (&mut *borrow.expr, None),
            Expr::MethodCall(call) if call.method == "merge" => (&mut *call.receiver, None),
            _ => return,
        };
        let Some(number) = self.scan_around(target) else { return };
        let partial = &self.partials[number];
        if partial.operator != Some(Operator::Merge) {
            let (name, forms) = (names::spelled(&partial.place), partial.forms());
            self.errors.add(
                &*target,
                format!("`{name}` is a scan, so the body may only change it as {forms}"),
            );
        }
        if let Some(value) = value {
            self.lend_operand(value, target, number);
        }
        self.lend(target, number);
    }

    /// Under `merge`, a method whose result is not used may update the variable.
    pub(in crate::parallel) fn call_on_scan(&mut self, stmt: &mut Stmt) {
        match stmt {
            Stmt::Expr(Expr::MethodCall(call), Some(_)) => {
                if let Some(number) = self.merged_scan_around(&call.receiver) {
                    self.lend(&mut call.receiver, number);
                }
            }
            Stmt::Expr(expr, Some(_))
            | Stmt::Expr(expr @ (Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_)), _)
            | Stmt::Expr(expr @ Expr::If(syn::ExprIf { else_branch: None, .. }), _) => {
                self.discard(expr)
            }
            _ => {}
        }
    }

    /// Gives a semicolon to each such call that an unused value ends in.
    fn discard(&self, expr: &mut Expr) {
        let within = |block: &mut Block| {
            for stmt in &mut block.stmts {
                if let Stmt::Expr(inner, None) = stmt {
                    self.discard(inner);
                }
            }
        };
        match expr {
            Expr::MethodCall(call) if self.merged_scan_around(&call.receiver).is_some() => {
                *expr = parse_quote!({ #call; });
            }
            Expr::If(branch) => {
                within(&mut branch.then_branch);
                branch.else_branch.iter_mut().for_each(|(_, otherwise)| self.discard(otherwise));
            }
            Expr::Match(choice) => {
                choice.arms.iter_mut().for_each(|arm| self.discard(&mut arm.body))
            }
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::ForLoop(syn::ExprForLoop { body: block, .. })
            | Expr::While(syn::ExprWhile { body: block, .. })
            | Expr::Loop(syn::ExprLoop { body: block, .. }) => within(block),
            _ => {}
        }
    }
}
