//! `#[offload(team)]` loops.
//!
//! [`desugar`] gives each one a plain form, which the rest of the macro reads as ordinary Rust:
//!
//! ```text
//! let count = ..;                    // the headers
//! let own = &mut sum;                // so rustc refuses any other use of `sum` in the loop
//! #[__team(reduction(+: own))]
//! for (counter,) in ((count,),) { let item = ..; Reducer::add(&mut *own, ..); }
//! ```
//!
//! That loop is a [`Shared`], which has a shadow for devices and a closure for the CPU.

mod borrows;
mod changes;
mod reductions;
mod shared;
mod values;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Block, Expr, ExprForLoop, Ident, parse_quote};

use self::borrows::Borrows;
use self::reductions::Reductions;
pub use self::shared::{Shared, Site, expand_for_cpu};
use super::header::Header;
use super::partials::Partial;
use super::{bounds, exits, nest_of};
use crate::host::Host;
use crate::names::{self, hidden};
use crate::scope::{Rewriter, Scope};
use crate::{Errors, clause};

/// Desugars the team loops of a marked function.
pub fn desugar_function(signature: &syn::Signature, body: &mut Block, errors: &mut Errors) {
    let mut scope = Scope::default();
    scope.bind_parameters(signature);
    Desugarer { scope, captured: 0, outer: &mut [], errors }.block(body);
}

/// Desugars those of a parallel loop's body. `outer` has that loop's reductions.
pub(super) fn desugar(body: &mut Block, outer: &mut [Partial], errors: &mut Errors) {
    Desugarer { scope: Scope::default(), captured: 0, outer, errors }.block(body);
}

/// Desugars those of a target, to which the variables of the host's `scope` are as its own.
pub(super) fn desugar_target(body: &mut Block, scope: Scope, errors: &mut Errors) {
    Desugarer { captured: scope.depth(), scope, outer: &mut [], errors }.block(body);
}

/// Makes plain loops of them, as a team of one thread runs them.
pub(super) fn make_plain(body: &mut Block, errors: &mut Errors) {
    Nested(errors).visit_block_mut(body);
}

struct Desugarer<'a> {
    /// The variables of the function or of the outer body, without those that it captures.
    scope: Scope,
    /// In a target the scope has those too, up to this depth.
    captured: usize,
    outer: &'a mut [Partial],
    errors: &'a mut Errors,
}

impl Rewriter for Desugarer<'_> {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn expr(&mut self, expr: &mut Expr) {
        match expr {
            Expr::ForLoop(looped) if looped.attrs.iter().any(clause::is_team) => {
                *expr = self.team_loop(looped);
            }
            _ => self.descend(expr),
        }
    }
}

impl Desugarer<'_> {
    fn team_loop(&mut self, looped: &mut ExprForLoop) -> Expr {
        let directive = clause::Directive::parse(&clause::take(&mut looped.attrs), self.errors);
        let others = std::mem::take(&mut looped.attrs);
        let nest = nest_of(looped, &directive, self.errors);
        let innermost = nest[nest.len() - 1];
        let (label, mut user_body) = (&innermost.label, innermost.body.clone());
        exits::check_team(&user_body, label.as_ref().map(|label| &label.name), self.errors);
        Nested(self.errors).visit_block_mut(&mut user_body);

        let mut host = Host::new(self.errors, self.scope.clone());
        let mut header = Header::of_team(&mut host);
        let counters: Vec<_> =
            (0..nest.len()).map(|axis| hidden(format_args!("member{axis}"))).collect();
        let (mut setups, mut extents, mut items) = (Vec::new(), Vec::new(), TokenStream::new());
        for (looped, counter) in nest.iter().zip(&counters) {
            let (axis, bounds) = header.team_axis(&looped.expr);
            let (pattern, item) = (&looped.pat, (axis.item)(counter.to_token_stream()));
            items.extend(quote!(let #pattern = #item;));
            let count = axis.count;
            extents.push(quote!((#count, #(#bounds),*)));
            setups.push((std::mem::take(&mut header.setup), count));
        }
        let around = host.scope;
        let mut body: Block = parse_quote!({ #items #user_body; });

        let Reductions { before, clauses, keys, after, mut changed } =
            self.reductions(&directive, &mut body);
        changed.extend(changes::check(&mut body, &self.scope, self.errors));
        for inner in &nest[1..] {
            bounds::check(&inner.expr, &changed, self.errors);
        }
        // Any other name may be a constant's.
        let mut variables = values::copied(&body);
        let is_own = |name: &Ident| around.find(name).is_some_and(|depth| depth >= self.captured);
        variables.retain(|name| name != "self" && is_own(name));
        let Borrows { held, lent } = Borrows::of(&body, &around, |name| {
            is_own(name) && !variables.contains(name) && !names::text(name).starts_with("__")
        });
        let variables = variables.iter().map(|name| quote!(specialize(#name),));
        let promised = &directive.independent;
        for path in promised
            .iter()
            .filter(|path| !path.fields.is_empty() || around.find(&path.root).is_none())
        {
            let message = "on a `team` loop, `independent` takes an array that is declared in the outer \
                           loop's body; promise anything else on the outer loop";
            self.errors.add(path, message);
        }
        let mut code = quote! {
            #before
            #[__team(#clauses #(#variables)* #(independent(#promised),)* #(map(to: #held),)* #(map(tofrom: #lent),)*)]
            #(#[doc = #keys])*
            #label for (#(#counters,)*) in (#(#extents,)*) #body
            #after
        };
        // As in the serial program, an inner header is not evaluated if an outer loop is empty.
        for (axis, (setup, _)) in setups.iter().enumerate().rev() {
            code = quote!(#setup #code);
            if let Some((_, outer)) = axis.checked_sub(1).map(|outer| &setups[outer]) {
                code = quote!(if #outer > 0 { #code });
            }
        }
        parse_quote!(#(#others)* { #code })
    }
}

/// Makes plain loops of the team loops inside another.
struct Nested<'a>(&'a mut Errors);

impl VisitMut for Nested<'_> {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_expr_for_loop_mut(&mut self, looped: &mut ExprForLoop) {
        if looped.attrs.iter().any(clause::is_team) {
            let directives: Vec<Attribute> = clause::take(&mut looped.attrs);
            clause::Directive::parse(&directives, self.0);
        }
        syn::visit_mut::visit_expr_for_loop_mut(self, looped);
    }
}
