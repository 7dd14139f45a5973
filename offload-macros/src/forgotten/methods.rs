//! The functions of a derived type's unmarked `impl`s get siblings whose only use is their error.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, ImplItemFn};

use super::outline::{self, Lack};
use crate::names::{self, runtime};
use crate::sibling::{Sibling, opaque_result};

pub fn siblings_of_unmarked(input: &DeriveInput) -> Option<TokenStream> {
    let (rt, ident, name) = (runtime(), &input.ident, names::text(&input.ident));
    let outline =
        outline::around(ident, Lack::MarkOnImpl).filter(|_| input.generics.params.is_empty())?;
    let functions = outline.unmarked.get(&name)?.iter().flat_map(|header| syn::parse_str(header));
    let siblings = functions.filter_map(|ImplItemFn { vis, sig, .. }| {
        let returns_impl = opaque_result(&sig).is_some();
        (Sibling::obstacle(&sig).is_none() && !returns_impl).then_some(())?;
        let header = Sibling::new(&sig, &input.generics).unmarked_header(&vis);
        Some(quote!(#header { #rt::dead() }))
    });
    Some(quote!(impl #ident { #(#siblings)* }))
}
