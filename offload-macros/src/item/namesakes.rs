//! What a marked trait and its impls tell a call, so that it can check that no unmarked inherent
//! method hides theirs. `macro_support/probe/README.md` in the runtime explains the check.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Ident, ItemTrait, Meta, Path, Token, TraitItemFn, Type, parse_quote};

use crate::names::{self, runtime};

/// The methods of a trait that the user has deprecated, each with its condition.
#[derive(Default)]
pub struct Deprecations(Vec<TokenStream>);

impl Deprecations {
    /// Makes every call of a method raise a lint that is off by default. A method has room for one
    /// `#[deprecated]`, so the user's own serves instead. Returns the kind of its sibling.
    pub fn tag(&mut self, method: &mut TraitItemFn) -> TokenStream {
        let mut found = Vec::new();
        for attribute in &method.attrs {
            find_deprecations(&attribute.meta, quote!(all()), &mut found);
        }
        // An editor would strike the method's name through.
        if !crate::flags::is_editor() {
            let note = "only a tag, by which `#[offload]` knows the methods of a marked trait";
            let taken = found.iter().map(|(condition, _)| condition);
            let tag = quote!(deprecated(since = "TBD", note = #note));
            method.attrs.push(parse_quote!(#[cfg_attr(not(any(doc, #(#taken),*)), #tag)]));
        }
        found.retain(|(_, is_in_effect)| *is_in_effect);
        let rt = runtime();
        if found.is_empty() {
            return quote!(#rt::OfMarkedTrait<false>);
        }
        let conditions = found.iter().map(|(condition, _)| condition);
        let is_deprecated = quote!({ ::core::cfg!(any(#(#conditions),*)) });
        let name = names::text(&method.sig.ident);
        self.0.push(quote!((#name, #is_deprecated)));
        quote!(#rt::OfMarkedTrait<#is_deprecated>)
    }

    /// A macro and, if need be, a constant of the trait's name. `use` imports them with the trait,
    /// and so they reach its impls.
    pub fn companions(&self, item: &ItemTrait) -> TokenStream {
        let (rt, quiet, ItemTrait { vis, ident, .. }) = (runtime(), crate::sibling::quiet(), item);
        let (conditions, methods) = (super::conditions(&item.attrs), &self.0);
        let start = quote!(#conditions #quiet #vis);
        match methods.is_empty() {
            true => quote!(#start use #rt::trait_is_marked as #ident;),
            false => quote! {
                #start use #rt::trait_has_deprecations as #ident;
                #start const #ident: &[(&str, bool)] = &[#(#methods),*];
            },
        }
    }
}

/// Each `deprecated` in an attribute: its condition, and whether it is in effect.
fn find_deprecations(meta: &Meta, condition: TokenStream, found: &mut Vec<(TokenStream, bool)>) {
    if meta.path().is_ident("deprecated") {
        found.push((condition, !names::spelled(meta).contains(r#"since = "TBD""#)));
    } else if let Meta::List(list) = meta
        && list.path.is_ident("cfg_attr")
        && let Ok(parts) = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
    {
        let own = parts.first();
        for inner in parts.iter().skip(1) {
            find_deprecations(inner, quote!(all(#condition, #own)), found);
        }
    }
}

/// For an impl of the trait at `path`, what [`Deprecations::tag`] returned for this method.
pub fn kind(path: &Path, method: &Ident) -> TokenStream {
    let name = names::text(method);
    quote!(#path!(kind of #name in #path))
}

/// A constant that tells whether a type has an unmarked inherent method of this name.
///
/// In a module with no other trait in scope, a name is either inherent or `Absent`'s. Only an `impl`
/// of its own takes the trait around it out of scope.
pub fn is_hidden(ty: &Type, method: &Ident) -> TokenStream {
    let (rt, sibling) = (runtime(), names::sibling(method));
    quote!({
        #[no_implicit_prelude]
        mod __inherent {
            pub(super) enum Key {}
            pub(super) trait Names { type This: ?::core::marker::Sized; }
            trait Absent { const #method: u8 = 0; const #sibling: u8 = 0; }
            impl<T: ?::core::marker::Sized> Absent for T {}
            type This = <Key as Names>::This;
            impl Key {
                pub(super) const IS_HIDDEN: bool = #rt::lacks_sibling(&This::#method, &This::#sibling);
            }
        }
        impl __inherent::Names for __inherent::Key { type This = #ty; }
        __inherent::Key::IS_HIDDEN
    })
}
