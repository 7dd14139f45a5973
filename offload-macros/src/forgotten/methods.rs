//! The functions of a derived type's unmarked `impl`s get siblings whose only use is their error.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, ImplItemFn};

use super::outline::{self, Lack};
use crate::names;
use crate::sibling::Sibling;

pub fn siblings_of_unmarked(input: &DeriveInput) -> Option<TokenStream> {
    if crate::plain::is_wanted() {
        return None;
    }
    let (ident, name) = (&input.ident, names::text(&input.ident));
    let outline =
        outline::around(ident, Lack::MarkOnImpl).filter(|_| input.generics.params.is_empty())?;
    let functions = outline.unmarked.get(&name)?.iter().flat_map(|header| syn::parse_str(header));
    let siblings =
        functions.filter_map(|ImplItemFn { vis, sig, .. }| Sibling::of_unmarked(&sig, &vis));
    Some(quote!(impl #ident { #(#siblings)* }))
}
