//! Unrolls short loops over constant tables in the native code of a release build.
//!
//! A lattice or stencil code loops over a table of directions. Unrolled, the table's entries fold
//! into the code, which about halves it. A device compiler does that by itself; rustc stops at far
//! smaller loops, and has no attribute to ask for more.

use quote::{ToTokens, quote};
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprForLoop};

use crate::names::hidden;

/// Enough for a 27-point stencil.
const MAX_PASSES: usize = 27;
/// rustc unrolls this many by itself.
const FEW_PASSES: usize = 4;
const MAX_BODY_CHARACTERS: usize = 2000;

pub fn table_loops(block: &mut Block) {
    Unroller.visit_block_mut(block);
}

struct Unroller;

impl VisitMut for Unroller {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::ForLoop(original) = expr
            && let Some(passes) = passes(original)
        {
            *expr = unrolled(original, passes);
        } else {
            visit_mut::visit_expr_mut(self, expr);
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

#[derive(Default)]
struct Survey {
    has_variable: bool,
    has_constant: bool,
    indexes_table: bool,
    /// It defines a type, which each copy would define anew.
    cannot_be_copied: bool,
}

fn is_constant(expr: &Expr) -> bool {
    let Expr::Path(syn::ExprPath { path, .. }) = expr else { return false };
    path.segments.last().is_some_and(|last| !last.ident.to_string().contains(char::is_lowercase))
}

impl Visit<'_> for Survey {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Path(_) if is_constant(expr) => self.has_constant = true,
            Expr::Path(_) => self.has_variable = true,
            Expr::Index(cell) => self.indexes_table |= is_constant(&cell.expr),
            Expr::Closure(_) | Expr::Async(_) => self.cannot_be_copied = true,
            _ => {}
        }
        syn::visit::visit_expr(self, expr);
    }

    fn visit_item(&mut self, _: &syn::Item) {
        self.cannot_be_copied = true;
    }
}

/// The most passes that are worth a copy each, if the loop is to be unrolled.
fn passes(ExprForLoop { attrs, expr, body, .. }: &ExprForLoop) -> Option<usize> {
    let (mut header, mut inside) = (Survey::default(), Survey::default());
    header.visit_expr(expr);
    inside.visit_block(body);
    let is_range = matches!(**expr, Expr::Range(_));
    let reads_table = inside.indexes_table || (header.has_constant && !is_range);
    let is_short = || body.to_token_stream().to_string().len() <= MAX_BODY_CHARACTERS;
    if header.has_variable || !reads_table || inside.cannot_be_copied || !attrs.is_empty() {
        return None;
    }
    let passes = match &**expr {
        Expr::Range(syn::ExprRange { end: Some(end), limits, .. }) if !header.has_constant => {
            let end: usize = end.to_token_stream().to_string().parse().ok()?;
            end.saturating_add(matches!(limits, syn::RangeLimits::Closed(_)).into())
        }
        _ => MAX_PASSES,
    };
    ((FEW_PASSES + 1..=MAX_PASSES).contains(&passes) && is_short()).then_some(passes)
}

/// Each copy takes the iterator's next item, so the meaning is the same for any number of passes.
fn unrolled(original: &ExprForLoop, passes: usize) -> Expr {
    let ExprForLoop { label, pat, expr, body, .. } = original;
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
                #label for #pat in #items #body
            }
            mut #items => #label loop { #(#copies)* },
        };
    }))
}
