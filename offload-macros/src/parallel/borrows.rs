//! The borrows that a launch holds.
//!
//! The runtime gets addresses, and the proof takes two captures to be two pieces of memory. Names
//! cannot show that: `self.u` may be `self.base.u`, by way of `Deref`. So every capture is also
//! borrowed, all of them at once and until the launch has ended, and rustc finds the overlaps.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::Ident;

use super::partials::Partial;
use super::uses::{Uses, outermost};
use crate::host::Host;
use crate::names::{self, hidden, located, runtime};
use crate::place::{self, FieldPath};
use crate::region;

pub struct Borrows<'a> {
    captures: Vec<FieldPath>,
    writable: &'a [FieldPath],
    partials: &'a [Partial],
    /// What is borrowed exclusively because the body may write its cells.
    lent: Vec<FieldPath>,
    assigned: Vec<FieldPath>,
}

/// The places that lead from `outer`, which is the first of them, to `inner`.
fn on_the_way(outer: &FieldPath, inner: &FieldPath) -> impl Iterator<Item = FieldPath> {
    (outer.fields.len()..inner.fields.len())
        .map(|len| FieldPath { root: inner.root.clone(), fields: inner.fields[..len].to_vec() })
}

/// An expression for whether `outer` owns `inner`: no `&` and no `Deref` lies between them.
pub fn owns(outer: &FieldPath, inner: &FieldPath) -> TokenStream {
    let (rt, holders) = (runtime(), on_the_way(outer, inner));
    quote!(true #(& #rt::holder(&raw const #holders).__inner().__inner().__owns_fields())*)
}

impl<'a> Borrows<'a> {
    pub fn new(uses: &Uses, writable: &'a [FieldPath], partials: &'a [Partial]) -> Self {
        let captures = uses.captures();
        // `map(tofrom: self)` also covers fields that cannot be lent, such as those behind a `&`.
        // Of those, only the ones that the body assigns are.
        let named = writable.iter().filter(|path| captures.iter().any(|all| all.contains(path)));
        let assigned = captures
            .iter()
            .filter(|capture| uses.written.contains(capture) || uses.assigned.contains(capture));
        let lent = outermost(named.chain(assigned));
        Borrows { captures, writable, partials, lent, assigned: uses.assigned.clone() }
    }

    pub fn captures(&self) -> &[FieldPath] {
        &self.captures
    }

    pub fn is_lent(&self, capture: &FieldPath) -> bool {
        self.lent.contains(capture)
    }

    /// The variable that holds the address of a capture, and the fields that lead on to `path`.
    fn within<'p>(&self, path: &'p FieldPath) -> (Ident, &'p [syn::Member]) {
        let number = self.captures.iter().position(|capture| capture.contains(path));
        let number = number.expect("every use is in a capture");
        let variable = located(hidden(format_args!("capture{number}")), path.root.span());
        (variable, &path.fields[self.captures[number].fields.len()..])
    }

    /// An expression for the address of a capture or a field of one. It runs no `Deref` again, which
    /// could give another answer.
    pub fn address(&self, path: &FieldPath) -> TokenStream {
        match self.within(path) {
            (capture, []) => capture.into_token_stream(),
            (capture, fields) => quote!(unsafe { &raw const (*#capture) #(.#fields)* }),
        }
    }

    /// An expression for whether a clause's exclusive borrow reaches as far as this capture.
    pub fn is_owned(&self, capture: &FieldPath) -> TokenStream {
        let clause = self.writable.iter().find(|path| path.contains(capture));
        let clause = clause.filter(|_| !self.lent.contains(capture));
        clause.map_or(quote!(true), |clause| owns(clause, capture))
    }

    /// Statements that take the captures' addresses.
    pub fn addresses(&self, host: &mut Host) -> TokenStream {
        let lends = self.writable.iter().map(region::lend);
        let mut statements = quote!(#(let _ = #lends;)*);
        let mut previous = self.partials.last().map(|partial| partial.pointer.clone());
        for path in &self.captures {
            let (variable, name) = (self.within(path).0, path.to_string());
            let address = match self.assigned.contains(path) {
                true => quote_spanned!(path.root.span()=> (&raw mut #path).cast_const()),
                false => quote_spanned!(path.root.span()=> &raw const #path),
            };
            statements.extend(if self.lent.contains(path) && !path.fields.is_empty() {
                let (lent, rt) = (region::lend(path), names::Runtime(path.root.span()));
                let agreed = quote_spanned!(path.root.span()=> #rt::agreed(#lent, #address, #name));
                quote!(let #variable = unsafe { #agreed };)
            } else {
                quote!(let #variable = #address;)
            });
            let vetted = host.vetted(path, variable.to_token_stream(), previous.as_ref());
            statements.extend(quote!(let #variable = #vetted;));
            previous = Some(variable);
        }
        for partial in self.partials.iter().filter(|partial| !place::is_indexed(&partial.place)) {
            let (own, name) = (partial.path(), names::spelled(&partial.place));
            for capture in self.captures.iter().filter(|capture| capture.overlaps(&own)) {
                if own.contains(capture) {
                    let message = format!(
                        "each thread has its own `{name}`, but this is the original; spell it `{name}`"
                    );
                    host.errors.add(capture, message);
                }
                // Lowering finds uses of the original within a capture, but only field by field.
                let (owns, at) = (owns(capture, &own), place::start(&partial.place));
                let message = format!(
                    "each thread has its own `{own}`, but the body also uses `{capture}`, which may \
                     reach the original through `Deref`; name the fields that lead to it"
                );
                let rt = names::Runtime(at);
                statements.extend(quote_spanned!(at=> #rt::require(#owns, #message);));
            }
        }
        statements
    }

    /// Statements that give the shadow's variables the types that were vetted.
    pub fn as_vetted(&self, is_variable: impl Fn(&Ident) -> bool) -> TokenStream {
        let is_whole = |path: &&FieldPath| path.fields.is_empty();
        let name = |root: &Ident| if root == "self" { hidden("self") } else { root.clone() };
        let whole = self.captures.iter().filter(is_whole).filter(|path| is_variable(&path.root));
        let (names, addresses): (Vec<_>, Vec<_>) =
            whole.map(|path| (name(&path.root), self.address(path))).unzip();
        let rt = runtime();
        quote!(#(let mut #names = #rt::vetting::value_at(#addresses);)*)
    }

    /// The statements that begin and end the borrows. They exist for the borrow checker alone.
    pub fn hold(&self) -> (TokenStream, TokenStream) {
        let own: Vec<_> = self.partials.iter().map(Partial::path).collect();
        let exclusive = outermost(self.lent.iter().chain(&own));
        let lent = exclusive.iter().map(|path| {
            let span = path.to_token_stream().into_iter().last().expect("a name").span();
            let (method, is_whole) = (Ident::new("__borrow", span), |p: &&Partial| {
                p.path() == *path && !place::is_indexed(&p.place)
            });
            // As the clause spells it: `*total` needs no `mut total`.
            let spelled = self.partials.iter().find(is_whole).map(|partial| &partial.place);
            let place = spelled.map_or_else(|| path.to_token_stream(), ToTokens::to_token_stream);
            quote_spanned!(span=> (#place).#method())
        });
        // A capture that holds an exclusive place is one value to the proof, which sees both uses.
        let is_apart = |capture: &&FieldPath| !exclusive.iter().any(|path| path.overlaps(capture));
        let shared = self.captures.iter().filter(is_apart);
        let shared = shared.map(|path| quote_spanned!(path.root.span()=> &#path));
        let (rt, held) = (runtime(), hidden("held"));
        let begin = quote! {
            let #held = if false {
                ::core::option::Option::Some((#(#lent,)* #(#shared,)*))
            } else {
                ::core::option::Option::None
            };
        };
        (begin, quote!(#rt::release(#held);))
    }
}
