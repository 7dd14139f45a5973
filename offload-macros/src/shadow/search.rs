//! Keeps the shadow from calling a sibling that does not exist, which rustc would report by its name.
//!
//! `macro_support/probe/README.md` in the runtime explains how.

use std::collections::BTreeSet;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Expr, ExprMethodCall, Ident};

use super::Shadow;
use crate::ends::Ends;
use crate::names::{self, hidden, is_among, runtime};

/// The methods by which a collection changes its length.
const RESIZING: &str = "push pop insert remove extend extend_from_slice append clear resize \
    truncate retain drain push_back push_front pop_back pop_front swap_remove";

/// What a shadow looks for: names, each with a number of arguments.
#[derive(Default)]
pub struct Sought {
    methods: BTreeSet<(usize, String)>,
    functions: BTreeSet<(usize, String)>,
}

/// How many types a search tries: the receiver's, and those that it derefs to.
const TYPES: usize = 3;

impl Shadow<'_> {
    /// Makes the receiver of `call`, whose type is in the slot `receiver`, of an unknown type if the
    /// method has no sibling. rustc has then given one error: its own if there is no such method at
    /// all, and otherwise the runtime's. `slots` are those of the arguments and of the call.
    /// `is_of_value` if the sibling is called on a `ValueOf` the receiver.
    pub(super) fn search(
        &mut self,
        call: &mut ExprMethodCall,
        receiver: &Ident,
        slots: TokenStream,
        is_of_value: bool,
    ) {
        let (name, arity, ends) = (&call.method, call.args.len(), Ends::of(&call.receiver));
        self.sought.methods.insert((arity, names::text(name)));
        let (rt, beacon, verdict) = (runtime(), names::beacon(name), hidden("verdict"));
        let (look, decoy) = (quote!(.#beacon(#slots)), quote!(__search::Settled));
        let start = match is_of_value {
            true => quote!(#rt::search_value(#receiver) #look.inner(#decoy)),
            false => quote!(#rt::search(#receiver)),
        };
        let each = std::iter::repeat_n(quote!(#look.exclusive(#decoy) #look), TYPES);
        let mut each = Vec::from_iter(each);
        let last = each.pop();
        let suspect = takes_units(arity);
        let suspect = quote!(#verdict.suspect(#receiver, __search::#suspect));
        let suspect = ends.deref(ends.field_of_tuple(suspect, 0));
        let arguments = std::iter::repeat_n(quote!(#rt::anything()), arity);
        let (dot, arguments) =
            (call.dot_token, quote_spanned!(call.paren_token.span.join()=> (#(#arguments),*)));
        let pass = if is_among(RESIZING, name) { "collection" } else { "receiver" };
        let (pass, receiver) =
            (Ident::new(pass, name.span()), names::argument(receiver, name.span()));
        // A tuple with a mistake in it has no type, and neither has anything that is made from it.
        let passed = quote!({
            let #verdict = #start #(#each.inner(#decoy))* #last.verdict();
            (#verdict, #suspect #dot #name #arguments).0.#pass(#receiver)
        });
        let watched = &call.receiver;
        let both = ends.field_of_tuple(quote!(&#watched, #passed), 1);
        *call.receiver = Expr::Verbatim(ends.deref(both));
    }

    /// `sibling_call`, of an associated function, with an error of ours if there is no such sibling.
    pub(super) fn or_refused(
        &mut self,
        name: &Ident,
        arity: usize,
        sibling_call: TokenStream,
    ) -> TokenStream {
        self.sought.functions.insert((arity, names::text(name)));
        let module = functions_of(arity);
        quote_spanned!(name.span()=> { use __search::#module::HasMarkedFunction as _; #sibling_call })
    }
}

fn takes_units(arity: usize) -> Ident {
    format_ident!("TakesUnits{arity}")
}

fn functions_of(arity: usize) -> Ident {
    format_ident!("of{arity}")
}

/// The names in a set, grouped by their number of arguments.
fn by_arity(set: &BTreeSet<(usize, String)>) -> impl Iterator<Item = (usize, Vec<Ident>)> {
    let arities = BTreeSet::from_iter(set.iter().map(|(arity, _)| *arity));
    arities.into_iter().map(|arity| {
        let names = set.iter().filter(|(own, _)| *own == arity);
        (arity, names.map(|(_, name)| Ident::new_raw(name, Span::call_site())).collect())
    })
}

impl Sought {
    /// The items that the searches use.
    pub fn declarations(&self) -> Option<TokenStream> {
        self.methods.first().or(self.functions.first())?;
        let rt = runtime();
        let methods = BTreeSet::from_iter(self.methods.iter().map(|(_, name)| name));
        let beacons = methods.iter().map(|name| Ident::new_raw(name, Span::call_site()));
        let beacons = Vec::from_iter(beacons.map(|name| names::beacon(&name)));
        let suspects = by_arity(&self.methods).map(|(arity, names)| {
            let (decoy, units) = (takes_units(arity), "_: (),".repeat(arity));
            let units: TokenStream = units.parse().expect("parameters");
            quote!(pub struct #decoy; impl #decoy { #(pub fn #names(self, #units) {})* })
        });
        // Lookup by path also tries `&mut T`, and last. The call is then checked for a `T`, and fails.
        // rustc cannot infer `Open`, and so does not suggest that borrow.
        let fallbacks = by_arity(&self.functions).map(|(arity, names)| {
            let (module, siblings) = (functions_of(arity), names.iter().map(names::sibling));
            let parameters = std::iter::repeat_n(quote!(_: impl Sized), arity);
            let rest = quote!(<R, F, E, At>(#(#parameters),*) -> #rt::Call<R, F, E, At> { #rt::dead() });
            quote!(pub mod #module {
                #[diagnostic::on_unimplemented(
                    message = "offloaded code cannot call this function of `{Self}`",
                    label = "only the host can run it",
                    note = "for a function of your own, add `#[offload]` to its `impl`, and to its trait if it has one",
                    note = "call any other before or after the loop",
                    note = "a function of `glam`, `nalgebra`, `num-complex`, `num-traits` or `rand` needs the feature of that name on `offload-runtime`"
                )]
                pub trait HasMarkedFunction<Open> { #(fn #siblings #rest)* }
                #[diagnostic::do_not_recommend]
                impl<T: ?Sized, Open: Copy> HasMarkedFunction<Open> for &mut T {}
            })
        });
        Some(quote! {
            use __search::NoBeacon as _;
            mod __search {
                pub struct Settled<V>(pub V);
                impl<V> Settled<V> { #(pub fn #beacons<S>(&self, _: S) -> V { #rt::dead() })* }
                pub trait NoBeacon { #(fn #beacons<S>(&mut self, _: S) -> #rt::Missing<Self, ()> { #rt::dead() })* }
                impl<T: ?Sized> NoBeacon for &T {}
                #(#suspects)*
                #(#fallbacks)*
            }
        })
    }
}
