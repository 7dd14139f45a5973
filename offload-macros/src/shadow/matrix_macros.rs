//! nalgebra's `vector!`, `point!` and `matrix!`, as the conversions from arrays that they stand for.

use quote::{format_ident, quote};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Expr, Macro, Stmt, Token, parse_quote, parse_quote_spanned};

use crate::forgotten::mentions;
use crate::names::is_among;

/// What it stands for, and an item that compiles only if the macro is nalgebra's.
pub fn expand(mac: &Macro) -> Option<(Expr, Stmt)> {
    let (path, name) = (&mac.path, &mac.path.segments.last()?.ident);
    (is_among("vector point matrix", name) && mentions("nalgebra")).then_some(())?;
    (!mentions(&format!("macro_rules! {name}"))).then_some(())?;
    let rows = mac.parse_body_with(rows).ok()?;
    let (height, width, first) = (rows.len(), rows.first()?.len(), &rows[0]);
    let (ty, items) = if name == "matrix" && rows.iter().all(|row| row.len() == width) {
        let columns = (0..width).map(|column| rows.iter().map(move |row| &row[column]));
        let columns = columns.map(|items| quote!([#(#items),*]));
        (quote!(SMatrix::<_, #height, #width>), quote!(#(#columns),*))
    } else if height == 1 {
        let ty = format_ident!("{}", if name == "point" { "Point" } else { "SVector" });
        (quote!(#ty::<_, #width>), quote!(#(#first),*))
    } else {
        return None;
    };
    let alias = format_ident!("only_the_{name}_of_nalgebra_can_be_offloaded", span = name.span());
    // A name that a glob import shares with an outer scope is an error, unless both mean one macro.
    let check = parse_quote! {
        #[allow(unused, clippy::all, clippy::restriction)]
        const _: () = {
            mod of_nalgebra { pub use ::nalgebra::#name as #alias; }
            use #path as #alias;
            { use of_nalgebra::*; use #alias as _; }
        };
    };
    Some((parse_quote_spanned!(name.span()=> ::nalgebra::#ty::from([#items])), check))
}

fn rows(input: ParseStream) -> syn::Result<Vec<Vec<Expr>>> {
    let row = |input: ParseStream| {
        let mut items = Vec::new();
        while !input.is_empty() && !input.peek(Token![;]) {
            items.push(input.parse()?);
            if !input.is_empty() && !input.peek(Token![;]) {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(items)
    };
    Ok(Vec::from_iter(Punctuated::<_, Token![;]>::parse_terminated_with(input, row)?))
}
