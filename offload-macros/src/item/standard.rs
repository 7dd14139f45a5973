//! What a type's description says of its `==`, `<`, `clone` and `next`.
//!
//! Devices compare and clone field by field only where that is what the type's impl does, which is
//! where the impl is derived. rustc shows a derive no list of its neighbours, and stable Rust
//! cannot tell a derived impl from another, so the list is read from the source text.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::names::runtime;

/// A statement for the `describe` of the type that is being derived.
pub fn declaration() -> TokenStream {
    let (rt, derived) = (runtime(), derives_beside_this_one().unwrap_or_default());
    let impls = ["PartialEq", "PartialOrd", "Ord", "Clone", "Iterator"].map(|name| {
        let (op, is_derived) = (format_ident!("{name}"), derived.iter().any(|d| d == name));
        let find = quote!((&#rt::find::<Self, #rt::op::#op, Self>()));
        match name {
            _ if is_derived => quote!(#rt::Impl::Derived),
            "Clone" => quote!(if #find.is_copy() { #rt::Impl::Derived } else { #find.overload() }),
            _ => quote!(#find.overload()),
        }
    });
    quote!({
        #[allow(unused_imports)]
        use #rt::lookup::*;
        #rt::declare::<Self>([#(#impls),*]);
    })
}

fn derives_beside_this_one() -> Option<Vec<String>> {
    const BOUNDARIES: [char; 3] = ['{', '}', ';'];
    let here = proc_macro::Span::call_site();
    let text = std::fs::read_to_string(here.local_file()?).ok()?;
    let mut lines = text.lines();
    let mut before: String = lines.by_ref().take(here.line() - 1).flat_map(|l| [l, "\n"]).collect();
    let mut line = lines.next()?.chars();
    before.extend(line.by_ref().take(here.column() - 1));
    let after: String = [line.as_str()].into_iter().chain(lines).flat_map(|l| [l, "\n"]).collect();
    let (before, after) = (without_comments(&before), without_comments(&after));
    let attributes = [before.rsplit(BOUNDARIES).next()?, after.split(BOUNDARIES).next()?].concat();
    // Under `cfg_attr` a list is known to apply only if it holds this derive.
    let lists = attributes.match_indices("derive(").filter_map(|(at, opening)| {
        let list = attributes[at + opening.len()..].split(')').next()?;
        (attributes[..at].ends_with("#[") || list.contains("Offload")).then_some(list)
    });
    let paths = lists.flat_map(|list| list.split(','));
    Some(paths.filter_map(|path| Some(path.rsplit(':').next()?.trim().to_string())).collect())
}

fn without_comments(text: &str) -> String {
    let code: String = text.lines().filter_map(|line| line.split("//").next()).collect();
    let mut pieces = code.split("/*");
    let first = pieces.next();
    let rest = pieces.map(|piece| piece.split_once("*/").map_or(piece, |(_, code)| code));
    first.into_iter().chain(rest).collect()
}
