//! Has rustc check that a call and its sibling's call mean the same function.
//!
//! An unmarked method has no sibling, so where it hides another the two calls part. Beside each
//! sibling's call the shadow therefore holds the real call, on the same types, and three checks.
//! `macro_support/probe/README.md` in the runtime explains them.

use std::collections::BTreeSet;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Expr, ExprMethodCall, ExprPath, Ident, Index, Pat, PatType};

use super::Shadow;
use crate::ends::Ends;
use crate::names::{self, Runtime, hidden};
use crate::scope::Arguments;
use crate::{callbacks, place};

pub const HIDDEN_METHOD_REMEDY: &str = "add `#[offload]` to it, or name the trait in the call";

/// The arguments of the real call.
pub struct StandIns {
    values: Vec<TokenStream>,
    slots: Vec<Ident>,
    /// Whether each has the very type of the sibling's argument, so that the results have one too.
    exact: bool,
}

impl StandIns {
    /// What the beacon of a generic trait takes, if it can be given. `call` is the slot of the call.
    pub fn for_beacon(&self, call: &Ident) -> Option<TokenStream> {
        let slots = &self.slots;
        self.exact.then(|| quote!((#(#slots,)* #call,)))
    }

    /// A call of the function at `path` whose result is not used.
    pub fn unchecked_call(&self, path: &ExprPath, span: Span) -> TokenStream {
        let values = &self.values;
        quote_spanned!(span=> #path(#(#values),*))
    }

    /// The real call. `call` is the slot of the sibling's.
    fn call(self, callee: TokenStream, call: &Ident, span: Span) -> TokenStream {
        let (rt, StandIns { values, exact, .. }) = (Runtime(span), self);
        match exact {
            true => quote_spanned!(span=> #rt::same_result(#call, #callee(#(#values),*))),
            false => quote_spanned!(span=> let _ = #callee(#(#values),*)),
        }
    }
}

impl Shadow<'_> {
    /// Ties the type of each argument to a slot, and returns a value of each for the real call.
    pub(super) fn watch_arguments(&mut self, arguments: &mut Arguments) -> StandIns {
        let is_closure = |argument: &Expr| matches!(place::bare(argument), Expr::Closure(_));
        let last_plain = arguments.iter().rposition(|argument| !is_closure(argument));
        let (rt, mut stand_ins) =
            (names::runtime(), StandIns { values: Vec::new(), slots: Vec::new(), exact: true });
        for (index, argument) in arguments.iter_mut().enumerate() {
            let (slot, ends) = (self.slot(), Ends::of(argument));
            let mut value = ends.call("value_in", quote!(#slot));
            match place::bare_mut(argument) {
                // rustc types a closure after the arguments that follow it, if nothing is around it.
                Expr::Closure(closure) if Some(index) < last_plain => {
                    let inputs = closure.inputs.iter().map(|input| match input {
                        Pat::Type(PatType { ty, .. }) => quote!(_: #ty),
                        _ => quote!(_),
                    });
                    value = quote!(|#(#inputs),*| { #rt::dead(); #value });
                    stand_ins.exact = false;
                    let body = &closure.body;
                    *closure.body = Expr::Verbatim(quote!({ #rt::dead(); #rt::val(#slot, #body) }));
                }
                // As the argument of a probe, a closure would not learn the types of its parameters.
                Expr::Closure(_) => {
                    *argument = Expr::Verbatim(
                        quote!('__closure: { if false { break '__closure #value; } #argument }),
                    );
                }
                _ => *argument = Expr::Verbatim(ends.call("val", quote!(#slot, #argument))),
            }
            stand_ins.values.push(value);
            stand_ins.slots.push(slot);
        }
        stand_ins
    }

    /// `sibling_call`, with the check that a call of the function at `path` agrees.
    pub(super) fn agreeing_function(
        &mut self,
        name: &Ident,
        sibling_call: TokenStream,
        path: &impl quote::ToTokens,
        arguments: StandIns,
    ) -> TokenStream {
        let (call, rt) = (self.slot(), Runtime(name.span()));
        let real = arguments.call(quote!(#path), &call, name.span());
        let check = at_the_same_step(name, &call, real);
        quote_spanned!(name.span()=> #rt::agreeing(#call, #sibling_call, { #check }))
    }

    /// `sibling_call`, with the checks that the method `name` agrees. The slots are the receiver's and
    /// the call's.
    pub(super) fn agreeing_method(
        &mut self,
        name: &Ident,
        sibling_call: &ExprMethodCall,
        [receiver, call]: &[Ident; 2],
        arguments: StandIns,
    ) -> TokenStream {
        let (span, arity) = (name.span(), arguments.values.len());
        let (rt, turbofish) = (Runtime(span), &sibling_call.turbofish);
        self.decoys.entry(names::text(name)).or_default().insert(arity);
        // Nothing hides an inherent method at its own step, so a decoy takes that call. The
        // receiver may be a number whose type is not known yet, which has no inherent methods.
        let decoy = decoy_of_arity(arity);
        let this = match turbofish.is_some() || !arguments.exact {
            true => quote!(#rt::place_in(#receiver)),
            false => {
                quote!(#rt::origin_of(#call).choose(#receiver, __decoys::#decoy(#rt::result_of(#call))))
            }
        };
        let real = arguments.call(quote_spanned!(span=> (*#this).#name #turbofish), call, span);
        let checks = [at_earlier_steps(name, receiver, call), at_the_same_step(name, call, real)];
        let of_std = callbacks::is_search(name).then(
            || quote_spanned!(span=> #rt::is_no_namesake(#rt::search_on(#receiver, #call).meaning());),
        );
        quote_spanned!(span=> #rt::agreeing(#call, #sibling_call, { #of_std #(#checks)* }))
    }

    /// The module of methods that have the names of those that the code calls.
    pub(super) fn decoys(&self, at: Span) -> Option<TokenStream> {
        // rustc prints a name that is unique in the crate without its path.
        let hidden = format_ident!("{}AfterLine{}", names::DECOY_TRAIT, names::position(at).0);
        let raw = |name: &String| Ident::new_raw(name, Span::call_site());
        let names: Vec<_> = self.decoys.keys().map(raw).collect();
        let arities: BTreeSet<_> = self.decoys.values().flatten().collect();
        let callable = arities.into_iter().map(|&arity| {
            let (decoy, types) = (decoy_of_arity(arity), (0..arity).map(|n| format_ident!("A{n}")));
            let types: Vec<_> = types.collect();
            let signature = quote!(<#(#types),*>(self, #(_: #types),*) -> R);
            let names = self.decoys.iter().filter(|(_, arities)| arities.contains(&arity));
            let names = names.map(|(name, _)| raw(name));
            quote!(pub struct #decoy<R>(pub R); impl<R> #decoy<R> { #(pub fn #names #signature { self.0 })* })
        });
        names.first()?;
        Some(quote! {
            mod __decoys {
                #[derive(Clone, Copy)]
                pub struct NoUnmarkedMethodHidesThisOne;
                use NoUnmarkedMethodHidesThisOne as Unhidden;
                impl Unhidden { #(pub fn #names(self) -> Unhidden { self })* }
                pub(super) trait #hidden: Sized { #(fn #names(self) -> Unhidden { Unhidden })* }
                impl<T> #hidden for T {}
                pub(super) use #hidden as Earlier;
                #(#callable)*
            }
        })
    }
}

fn decoy_of_arity(arity: usize) -> Ident {
    format_ident!("Takes{arity}")
}

/// Calls a decoy on each type that method lookup tries before it reaches the sibling's `self`.
/// A method of that name on one of them makes the call ambiguous, or of the wrong type.
fn at_earlier_steps(name: &Ident, receiver: &Ident, call: &Ident) -> TokenStream {
    let (rt, unhidden) = (Runtime(name.span()), quote!(__decoys::NoUnmarkedMethodHidesThisOne));
    let tried = quote_spanned!(name.span()=> #rt::lookup_of(#receiver, #call).earlier(#unhidden));
    let (last, pointers) = (hidden("last"), hidden("pointers"));
    // `earlier` gives two types, and three more for each of five pointers.
    let steps = [(&last, 2), (&pointers, 3 * 5)].into_iter().flat_map(|(tuple, count)| {
        (0..count).map(Index::from).map(move |step| quote!(#tuple.#step))
    });
    let calls = quote_spanned!(name.span()=> [#unhidden, #(#steps.#name()),*]);
    quote!({
        use __decoys::Earlier as _;
        let (#last, #pointers) = #tried;
        #calls;
    })
}

/// Where the sibling is a trait's, the real call must be that of a trait too, and no inherent
/// method. Only lints can tell: a marked trait's method raises one, and one of `std` uses an import.
/// Where either check does not apply, `vouch` satisfies it.
pub(super) fn at_the_same_step(name: &Ident, call: &Ident, real_call: TokenStream) -> TokenStream {
    let (rt, text) = (Runtime(name.span()), names::text(name));
    let reason = format!(
        "an unmarked `{text}` hides the trait's `{text}` here, and a device would run the trait's; \
         {HIDDEN_METHOD_REMEDY}"
    );
    quote_spanned! {name.span()=>
        #[deny(unused_imports, unfulfilled_lint_expectations, reason = #reason)]
        {
            use #rt::traits_of_std::*;
            #[expect(deprecated, deprecated_in_future, reason = #reason)]
            {
                #real_call;
                #rt::origin_of(#call).vouch().0;
            }
        }
    }
}
