//! Takes the branch out of a binary search in the native code of a release build.
//!
//! Which half holds a key is a coin's toss, so a branch on it is mispredicted at every other step. gcc
//! makes conditional moves of it. LLVM turns them back into a branch unless it is told not to.

use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Expr, ExprIf, Ident, Lit, Pat, Stmt};

use crate::names::{self, hidden};
use crate::place::{bare, variable};
use crate::scope::free_variables;

pub fn without_branches(block: &mut Block) {
    Bisections.visit_block_mut(block);
}

struct Bisections;

impl VisitMut for Bisections {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_expr_while_mut(&mut self, looped: &mut syn::ExprWhile) {
        visit_mut::visit_expr_while_mut(self, looped);
        let statements = &mut looped.body.stmts;
        let Some((middle, ends)) = statements.iter().find_map(midpoint) else { return };
        for statement in statements {
            if let Stmt::Expr(expr, _) = statement
                && let Expr::If(branch) = &*expr
                && let Some(selects) = as_selects(branch, &middle, &ends)
            {
                *expr = selects;
            }
        }
    }
}

/// The variable of a `let` whose value halves something, and the variables that it is made from.
fn midpoint(statement: &Stmt) -> Option<(Ident, Vec<Ident>)> {
    let Stmt::Local(syn::Local { pat: Pat::Ident(name), init: Some(init), .. }) = statement else {
        return None;
    };
    let text = names::spelled(&init.expr);
    let halves = ["/ 2", ">> 1", "midpoint"].iter().any(|half| text.contains(half));
    halves.then(|| (name.ident.clone(), free_variables(&init.expr)))
}

/// A block that only moves one end to the middle, or to a whole number of steps from it.
fn moved_end<'b>(
    block: &'b Block,
    middle: &Ident,
) -> Option<(&'b Ident, Option<(BinOp, &'b Expr)>)> {
    let [Stmt::Expr(Expr::Assign(assign), _)] = &block.stmts[..] else { return None };
    let (value, offset) = match bare(&assign.right) {
        Expr::Binary(sum) if matches!(sum.op, BinOp::Add(_) | BinOp::Sub(_)) => {
            let is_integer =
                matches!(&*sum.right, Expr::Lit(step) if matches!(step.lit, Lit::Int(_)));
            is_integer.then_some((&*sum.left, Some((sum.op, &*sum.right))))?
        }
        other => (other, None),
    };
    (variable(value)? == middle && assign.attrs.is_empty())
        .then_some((variable(&assign.left)?, offset))
}

fn as_selects(branch: &ExprIf, middle: &Ident, ends: &[Ident]) -> Option<Expr> {
    let Expr::Block(otherwise) = &*branch.else_branch.as_ref()?.1 else { return None };
    let moves = [moved_end(&branch.then_branch, middle)?, moved_end(&otherwise.block, middle)?];
    let are_ends = moves[0].0 != moves[1].0 && moves.iter().all(|(end, _)| ends.contains(end));
    if !are_ends || !branch.attrs.is_empty() || names::has_word(&branch.cond, "let") {
        return None;
    }
    let (holds, condition) = (hidden("holds"), &branch.cond);
    let select = quote!(::core::hint::select_unpredictable);
    let moves = moves.iter().zip([quote!(#holds), quote!(!#holds)]).map(|((end, offset), test)| {
        // The step is taken only where the program takes it, as it could overflow elsewhere.
        let step = offset.map(|(op, step)| quote!(#op #select(#test, #step, 0)));
        quote!(#end = #select(#test, #middle, #end) #step;)
    });
    Some(Expr::Verbatim(quote!({
        #[cfg(debug_assertions)]
        #branch;
        #[cfg(not(debug_assertions))]
        {
            let #holds: bool = #condition;
            #(#moves)*
        }
    })))
}
