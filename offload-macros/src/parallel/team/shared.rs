//! A desugared team loop, as devices and as the CPU get it.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprForLoop, Ident, Label};

use super::borrows::{Borrows, Passed, pairs};
use super::reductions::FIRST_COPY;
use super::values;
use crate::clause::{Direction, Directive, Operator};
use crate::names::{self, hidden, runtime};
use crate::parallel::partials::Partial;
use crate::parallel::scan::guard_counters;
use crate::scope::{Sort, bound_names, free_variables};
use crate::shadow::Shadow;
use crate::tree::{self, Node};
use crate::{Errors, place};

pub struct Shared {
    label: Option<Label>,
    counters: Vec<Ident>,
    /// For each axis, the variable that holds its count, and for a plain range those of its bounds.
    extents: Vec<Vec<Ident>>,
    partials: Vec<Partial>,
    /// One for each of those that is a scan.
    keys: Vec<String>,
    independent: Vec<String>,
    /// The copies of the outer loop's array reductions that the body updates.
    outer_arrays: Vec<String>,
    /// The variables that the body can take by value.
    values: Vec<Ident>,
    borrows: Borrows,
    body: Block,
}

/// Where team loops stand.
#[derive(Clone, Copy)]
pub enum Site<'a> {
    Function,
    Body {
        is_target: bool,
        /// The handles whose variables must not be copied.
        pinned: &'a [Ident],
    },
}

impl Shared {
    pub fn is(expr: &Expr) -> bool {
        let Expr::ForLoop(looped) = expr else { return false };
        looped.attrs.first().is_some_and(|attribute| attribute.path().is_ident("__team"))
    }

    pub fn of(expr: &Expr) -> Option<Shared> {
        let (true, Expr::ForLoop(ExprForLoop { attrs, label, pat, expr, body, .. })) =
            (Shared::is(expr), expr)
        else {
            return None;
        };
        let directive = Directive::parse(&attrs[..1], &mut Errors::default());
        let Expr::Tuple(extents) = &**expr else { unreachable!("as it was desugared") };
        let partial = |(number, (operator, copy)): (usize, &(Operator, Expr))| {
            let mut partial = Partial::new(FIRST_COPY + number, Some(*operator), copy);
            partial.is_scan = directive.scans.contains(copy);
            partial
        };
        let key = |attribute: &syn::Attribute| {
            let text = attribute.meta.require_name_value().ok()?.value.to_token_stream();
            syn::parse2::<syn::LitStr>(text).ok().map(|key| key.value())
        };
        let mapped = |direction| {
            let maps = directive.maps.iter().filter(|mapped| mapped.direction == direction);
            maps.map(|mapped| mapped.path.clone()).collect()
        };
        Some(Shared {
            borrows: Borrows { held: mapped(Direction::To), lent: mapped(Direction::ToFrom) },
            label: label.clone(),
            counters: bound_names(pat, false).cloned().collect(),
            extents: extents.elems.iter().map(free_variables).collect(),
            partials: directive.reductions.iter().enumerate().map(partial).collect(),
            independent: directive.independent.iter().map(|path| names::text(&path.root)).collect(),
            keys: attrs.iter().filter_map(key).collect(),
            outer_arrays: directive.present.iter().map(ToString::to_string).collect(),
            values: directive.specialize.into_iter().map(|path| path.root).collect(),
            body: body.clone(),
        })
    }

    /// Its tree and its shadow.
    pub fn shadow(mut self, shadow: &mut Shadow) -> (Node, TokenStream) {
        let (rt, iteration) = (runtime(), hidden("iteration"));
        let (mut reductions, mut copies) = (Vec::new(), TokenStream::new());
        let calls_closure = self.borrows.calls_any(&self.body);
        for partial in &self.partials {
            let (Partial { copy, pointer, .. }, (role, declaration)) =
                (partial, partial.shadow(shadow));
            copies.extend(quote!(let #pointer = #rt::team::lent(#copy); #declaration));
            reductions.push((copy.to_string(), role));
        }
        let body = shadow.scoped(|shadow| {
            for name in self.counters.iter().chain([&iteration]) {
                shadow.scope.add(name.clone(), Sort::Primitive);
            }
            shadow.block(&mut self.body, None)
        });
        let axis = |(counter, extent): (&Ident, &Vec<Ident>)| tree::TeamAxis {
            counter: counter.to_string(),
            count: extent[0].to_string(),
            bounds: extent[1..].iter().map(Ident::to_string).collect(),
        };
        let team = tree::Team {
            label: self.label.as_ref().map(|label| label.name.ident.to_string()),
            axes: self.counters.iter().zip(&self.extents).map(axis).collect(),
            iteration: iteration.to_string(),
            reductions,
            scans: self.scans().map(|(scan, key)| (scan.copy.to_string(), key.clone())).collect(),
            outer_arrays: self.outer_arrays,
            independent: self.independent,
            lent: self.borrows.lent.iter().map(place::FieldPath::names).collect(),
            calls_closure,
            body,
        };
        let Shared { label, counters, body, .. } = self;
        let code = quote!({
            #copies
            #label for #iteration in 0..1usize { #(let #counters = #iteration;)* #body }
        });
        (Node::Team(Box::new(team)), code)
    }

    fn scans(&self) -> impl Iterator<Item = (&Partial, &String)> {
        self.partials.iter().filter(|partial| partial.is_scan).zip(&self.keys)
    }

    /// The body with checks on its counters, and the statements that find out which those are.
    fn guarded(&self) -> (Block, TokenStream) {
        let (mut scans, mut counters, mut before) = (Vec::new(), Vec::new(), TokenStream::new());
        for (scan, key) in self.scans().filter(|(scan, _)| scan.operator == Some(Operator::Add)) {
            let (counter, copy) = (hidden(format_args!("counter_name{}", scans.len())), &scan.copy);
            let (rt, name) = (runtime(), key.rsplit_once('@').expect("a key").0);
            before.extend(
                quote!(#[allow(unused)] let #counter = #rt::scan::counter(#key, #name, &*#copy);),
            );
            scans.push(scan);
            counters.push(counter.to_token_stream());
        }
        let mut body = self.body.clone();
        guard_counters(&mut body, &scans, &counters);
        (body, before)
    }

    /// A scan's variable is simply borrowed by the closure, which then runs in serial order.
    fn for_cpu(&self, site: Site) -> Expr {
        let (rt, iteration, Shared { label, counters, .. }) =
            (runtime(), hidden("iteration"), self);
        let (mut body, before) = self.guarded();
        // A promise may be false, and the CPU's accesses are not atomic.
        let is_free = self.keys.is_empty() && self.independent.is_empty();
        let mut handlers = if is_free { quote!(()) } else { quote!(#rt::team::InOrder) };
        let mut copies = quote!(());
        for partial in self.partials.iter().rev().filter(|partial| !partial.is_scan) {
            let (handler, copy) = (handler(partial), &partial.copy);
            (handlers, copies) = (quote!((#handler, #handlers)), quote!((#copy, #copies)));
        }
        let settled = hidden("settled");
        let (site, pinned) = match site {
            Site::Function => (quote!(Function), &[][..]),
            Site::Body { is_target: true, pinned } => (quote!(Target(#settled)), pinned),
            Site::Body { pinned, .. } => {
                let (calls_closure, has_far) = (self.borrows.calls_any(&body), hidden("has_far"));
                (
                    quote!(Body { settled: #settled, is_entangled: #calls_closure || #has_far }),
                    pinned,
                )
            }
        };
        let mut handles = values::copied(&body);
        handles.retain(|name| values::is_handle(name) && !pinned.contains(name));
        let variables = &self.values;
        let (variables, handles) =
            (quote!(#rt::team::Variables((#(#variables,)*))), pairs(handles));
        let Passed { imports, held, lent } = self.borrows.redirect(&mut body);
        let [values, values_pattern] = held.map(|held| quote!((#variables, (#handles, #held))));
        let [lent, lent_pattern] = lent;
        let counts = self.extents.iter().map(|extent| &extent[0]);
        let at = self.partials.first().map_or(iteration.span(), |first| place::start(&first.place));
        let (run, handlers) = (Ident::new("run", at), names::argument(handlers, at));
        syn::parse_quote!({
            #before
            #imports
            #[allow(unused_parens, unused_braces, unused_labels, unused_variables, unreachable_code)]
            #[allow(clippy::needless_range_loop, clippy::never_loop)]
            #rt::team::#run(#handlers, [#(#counts),*], #rt::team::Site::#site, #values, #lent,
                #[inline(always)] |[#(#counters),*], #iteration, #copies, #values_pattern, #lent_pattern| {
                #label for _ in 0..1 #body
            });
        })
    }
}

/// The runtime's `team::Reduction` for a variable.
fn handler(partial: &Partial) -> TokenStream {
    let at = place::start(&partial.place);
    let (rt, variable) = (names::Runtime(at), names::argument(partial.place.to_token_stream(), at));
    let op = partial.op();
    match partial.operator {
        Some(Operator::Merge) => quote_spanned!(at=> #rt::team::merged(#variable)),
        Some(Operator::MinLoc | Operator::MaxLoc) => {
            quote_spanned!(at=> #rt::team::located(#rt::op::#op, #variable))
        }
        _ => quote_spanned!(at=> #rt::team::numbers(#rt::op::#op, #variable)),
    }
}

/// Turns each desugared loop into a call of the runtime.
pub fn expand_for_cpu(block: &mut Block, site: Site) {
    struct Expander<'a>(Site<'a>);
    impl VisitMut for Expander<'_> {
        fn visit_item_mut(&mut self, _: &mut syn::Item) {}

        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            match Shared::of(expr) {
                Some(shared) => *expr = shared.for_cpu(self.0),
                None => visit_mut::visit_expr_mut(self, expr),
            }
        }
    }
    Expander(site).visit_block_mut(block);
}
