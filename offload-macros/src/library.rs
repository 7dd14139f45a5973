//! `device_library!`: the runtime's own description of the methods of `std` and of its types.
//!
//! ```text
//! impl<T: Real> Floats for T as float { fn recip(self) -> T { 1.0 / self } }
//! impl Indexed { fn next(&mut self) { .. } }
//! #[native(core::mem::swap::<u8>)] fn swap<T>(a: &mut T, b: &mut T) { .. }
//! ```
//!
//! The first form gives the type siblings, through a trait of that name, and gives the class
//! (`float`) the bodies. The second has bodies alone, for the library's own use. Signatures are
//! checked by rustc; bodies are not, and any plain call in them is an intrinsic. A function with no
//! body is the intrinsic of its name, unless its class already has it.
//!
//! `#[typed]` passes the result type on to the body, and `#[typed(T)]` another. Under
//! `#[overload(From, T, S)]` a marked `impl From<S> for T` takes the place of the body.

use nanoserde::SerJson;
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{FnArg, Generics, Ident, Token, TraitItemFn, Type, parse_quote};

use crate::Errors;
use crate::names::{self, runtime};
use crate::shadow::Shadow;
use crate::sibling::{Origin, Sibling};

#[derive(Default)]
struct Library {
    entries: Vec<TokenStream>,
    items: TokenStream,
}

pub fn expand(input: TokenStream, errors: &mut Errors) -> TokenStream {
    let mut library = Library::default();
    let parser = |input: ParseStream| {
        while !input.is_empty() {
            match input.peek(Token![impl]) {
                true => library.class(input, errors)?,
                false => library.free_function(&input.parse()?, errors)?,
            }
        }
        Ok(())
    };
    let parsed = parser.parse2(input);
    errors.keep(parsed);
    let Library { entries, items } = library;
    quote!(#items pub(crate) const FUNCTIONS: &[(&str, &str, &str)] = &[#(#entries),*];)
}

impl Library {
    /// Adds a function's tree, and returns its sibling and a closure that names it.
    fn add(
        &mut self,
        class: &str,
        function: &TraitItemFn,
        errors: &mut Errors,
    ) -> (Sibling, TokenStream) {
        let (mut sibling, ident) =
            (Sibling::new(&function.sig, &Generics::default()), &function.sig.ident);
        let arguments = function.sig.inputs.iter().map(|input| match input {
            FnArg::Receiver(syn::Receiver { self_token, .. }) => quote!(#self_token),
            FnArg::Typed(syn::PatType { pat, .. }) => quote!(#pat),
        });
        let mut body = function
            .default
            .clone()
            .unwrap_or_else(|| parse_quote!({ intrinsic::#ident(#(#arguments),*) }));
        let (name, tree) =
            (names::text(ident), sibling.translate(&mut Shadow::untyped(errors), &mut body).0);
        let tree = tree.serialize_json();
        self.entries.push(quote!((#class, #name, #tree)));
        let attribute =
            |name| function.attrs.iter().find(|attribute| attribute.path().is_ident(name));
        let rt = runtime();
        let result = attribute("typed").map_or(quote!(None), |typed| {
            let ty = typed.parse_args().unwrap_or_else(|_| sibling.result());
            quote!(Some(#rt::ty::<#ty>()))
        });
        let mut callee =
            quote!(#rt::Callee::Library { class: #class, name: #name, result: #result });
        let types = Punctuated::<Type, Token![,]>::parse_terminated;
        if let Some(types) =
            attribute("overload").and_then(|a| errors.keep(a.parse_args_with(types)))
        {
            let (op, this, right) = (&types[0], &types[1], &types[2]);
            let (same, overload) = (
                quote!(<#this as #rt::Known>::AsKnown),
                quote!(#rt::Overload<#rt::op::#op, <#right as #rt::Known>::AsKnown>),
            );
            let bounds: syn::WhereClause =
                parse_quote!(where #this: #rt::Known, #right: #rt::Known, #same: #overload);
            sibling.signature.generics.make_where_clause().predicates.extend(bounds.predicates);
            callee = quote!(#rt::marked_or(<#same as #overload>::__probe(), #callee));
        }
        (sibling, quote!(|| #callee))
    }

    fn class(&mut self, input: ParseStream, errors: &mut Errors) -> syn::Result<()> {
        let (_, generics, name): (Token![impl], Generics, Ident) =
            (input.parse()?, input.parse()?, input.call(Ident::parse_any)?);
        let mut target = None;
        let mut class = name.clone();
        if input.parse::<Option<Token![for]>>()?.is_some() {
            target = Some(input.parse::<Type>()?);
            input.parse::<Token![as]>()?;
            class = input.call(Ident::parse_any)?;
        }
        let content;
        syn::braced!(content in input);
        let (rt, mut siblings) = (runtime(), Vec::new());
        let is_of_trait = class == "any" || class == "Iterator";
        let origin = if is_of_trait { Origin::TraitOfStd } else { Origin::Inherent };
        while !content.is_empty() {
            let function: TraitItemFn = content.parse()?;
            let (mut sibling, callee) = self.add(&class.to_string(), &function, errors);
            if !matches!(function.sig.receiver(), Some(receiver) if receiver.reference.is_some()) {
                sibling
                    .signature
                    .generics
                    .make_where_clause()
                    .predicates
                    .push(parse_quote!(Self: Sized));
            }
            let header = sibling.method_header(&syn::Visibility::Inherited, origin.clone());
            siblings.push(quote!(#header { #rt::library(#callee) }));
        }
        if let Some(target) = target {
            let (parameters, arguments, _) = generics.split_for_impl();
            self.items.extend(quote! {
                pub trait #name #parameters { #(#siblings)* }
                impl #parameters #name #arguments for #target {}
            });
        }
        Ok(())
    }

    fn free_function(&mut self, function: &TraitItemFn, errors: &mut Errors) -> syn::Result<()> {
        let native = function.attrs.iter().find(|attribute| attribute.path().is_ident("native"));
        let native: syn::Expr = native
            .ok_or_else(|| syn::Error::new_spanned(function, "needs `#[native]`"))?
            .parse_args()?;
        let ((sibling, callee), rt) = (self.add("std", function, errors), runtime());
        let body = quote!(#rt::std_function::<_, __Native, _, _>(|| ::core::any::type_name_of_val(&#native), #callee));
        self.items.extend(sibling.free_function(&parse_quote!(pub), &body));
        Ok(())
    }
}
