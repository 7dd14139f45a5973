//! Unrolls short loops of constant length in the native code of a release build, and has those over
//! `a..=b` count their passes.
//!
//! A lattice code loops over a table of directions, and a filter over its taps. Unrolled, what the
//! counter selects folds into the code, and the loop around can be vectorised. A device compiler does
//! that by itself; rustc stops at far smaller loops, and has no attribute to ask for more.
//!
//! Three facts decide: the header uses no variable, the copies fit a budget, and the iterator has no
//! more items than there are copies. Only rustc knows the last, so both forms are emitted, under a
//! test that it folds.

use quote::{ToTokens, quote};
use syn::visit::Visit;
use syn::{Block, Expr, ExprForLoop, parse_quote};

use crate::names::{hidden, runtime};
use crate::optimise::size;
use crate::place::bare;
use crate::scope::{Rewriter, Scope, bound_names, free_variables};

/// Enough for a 27-point stencil.
const MAX_PASSES: usize = 27;
/// rustc unrolls this many by itself.
const FEW_PASSES: usize = 4;
/// For all the copies of one loop.
const MAX_TOKENS: usize = 16_000;

pub fn constant_loops(block: &mut Block, scope: Scope) {
    Unroller { scope, budget: MAX_TOKENS }.block(block);
}

struct Unroller {
    scope: Scope,
    budget: usize,
}

impl Rewriter for Unroller {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn mac(&mut self, _: &mut syn::Macro) {}

    fn expr(&mut self, expr: &mut Expr) {
        let Expr::ForLoop(original) = &*expr else { return self.descend(expr) };
        let Some((passes, is_exact)) = self.passes(original) else {
            self.descend(expr);
            return count_closed_range(expr);
        };
        let (original, mut copied, budget) = (original.clone(), expr.clone(), self.budget);
        // The copies share what is left for inner loops, if they are sure to be used.
        self.budget = if is_exact { budget / passes } else { 0 };
        self.descend(&mut copied);
        self.budget = if is_exact { 0 } else { budget };
        self.descend(expr);
        self.budget = budget;
        count_closed_range(&mut copied);
        if let (Expr::ForLoop(copied), Expr::ForLoop(long)) = (&copied, &*expr) {
            *expr = unrolled(&original, copied, long, passes);
        }
    }
}

/// Has a loop over `a..=b` count its passes. Otherwise it is neither vectorised, nor unrolled in time
/// for the loop around it to be.
fn count_closed_range(looped: &mut Expr) {
    let Expr::ForLoop(ExprForLoop { expr: header, .. }) = looped else { return };
    if let Expr::Range(syn::ExprRange { limits: syn::RangeLimits::Closed(_), .. }) = bare(header) {
        let (rt, range) = (runtime(), hidden("range"));
        **header = parse_quote!(match #header {
            #[cfg(debug_assertions)]
            #range => #range,
            #[cfg(not(debug_assertions))]
            #range => #rt::counted(#range),
        });
    }
}

/// Whether code defines a type, which each copy would define anew.
#[derive(Default)]
struct DefinesType(bool);

impl Visit<'_> for DefinesType {
    fn visit_expr(&mut self, expr: &Expr) {
        self.0 |= matches!(expr, Expr::Closure(_) | Expr::Async(_));
        syn::visit::visit_expr(self, expr);
    }

    fn visit_item(&mut self, _: &syn::Item) {
        self.0 = true;
    }
}

/// The length of a range between two literals.
fn literal_len(header: &Expr) -> Option<usize> {
    let Expr::Range(syn::ExprRange { start: Some(start), end: Some(end), limits, .. }) = header
    else {
        return None;
    };
    let value =
        |bound: &Expr| bound.to_token_stream().to_string().replace(' ', "").parse::<i64>().ok();
    let is_closed = matches!(limits, syn::RangeLimits::Closed(_));
    usize::try_from(value(end)?.checked_sub(value(start)?)?.checked_add(is_closed.into())?).ok()
}

impl Unroller {
    /// How many copies to make, if any, and whether that is known to be the loop's length.
    fn passes(&self, looped: &ExprForLoop) -> Option<(usize, bool)> {
        let ExprForLoop { attrs, pat, expr, body, .. } = looped;
        let is_constant = free_variables(expr).iter().all(|name| self.scope.find(name).is_none());
        // With no use for its item, each copy would be the same code.
        if !is_constant || bound_names(pat, false).next().is_none() || !attrs.is_empty() {
            return None;
        }
        let mut defines_type = DefinesType::default();
        defines_type.visit_expr_for_loop(looped);
        let (len, most) = (literal_len(expr), MAX_PASSES.min(self.budget / size(body)));
        let passes = len.unwrap_or(most);
        ((FEW_PASSES + 1..=most).contains(&passes) && !defines_type.0)
            .then_some((passes, len.is_some()))
    }
}

/// Each copy takes the iterator's next item, so the meaning is the same for any number of passes.
fn unrolled(
    original: &ExprForLoop,
    copied: &ExprForLoop,
    long: &ExprForLoop,
    passes: usize,
) -> Expr {
    let (ExprForLoop { label, pat, expr, body, .. }, long) = (copied, &long.body);
    let items = hidden("items");
    let pass = quote! {
        match ::core::iter::Iterator::next(&mut #items) {
            ::core::option::Option::Some(#pat) => #body
            ::core::option::Option::None => break,
        }
    };
    let copies = std::iter::repeat_n(pass, passes + 1);
    Expr::Verbatim(quote!({
        #[cfg(debug_assertions)]
        #original;
        #[cfg(not(debug_assertions))]
        #[allow(unreachable_code)]
        match ::core::iter::IntoIterator::into_iter(#expr) {
            #items if ::core::iter::Iterator::size_hint(&#items).0 > #passes => {
                #label for #pat in #items #long
            }
            mut #items => #label loop { #(#copies)* },
        };
    }))
}
