//! `#[offload(stands_for = other::f(x))]`: the host and the CPU run that expression, and devices the body.

use proc_macro2::TokenStream;
use syn::{Attribute, Block, Expr, Meta, Stmt, parse_quote};

use crate::clause;

const MARK: &str = "__stands_for";

pub fn expression(arguments: &TokenStream) -> Option<Expr> {
    let argument = syn::parse2::<syn::MetaNameValue>(arguments.clone()).ok()?;
    argument.path.is_ident("stands_for").then_some(argument.value)
}

/// Turns the attribute of a stand-in into a first statement, which [`native`] finds.
pub fn mark(attributes: &mut [Attribute], block: &mut Block) {
    let of = |attribute: &Attribute| match &attribute.meta {
        Meta::List(list) if clause::is_offload(attribute) => expression(&list.tokens),
        _ => None,
    };
    let Some(position) = attributes.iter().position(|attribute| of(attribute).is_some()) else {
        return;
    };
    let (native, mark) = (of(&attributes[position]), quote::format_ident!("{MARK}"));
    attributes[position] = parse_quote!(#[allow(unused_mut)]);
    block.stmts.insert(0, parse_quote!(#mark!(#native);));
}

/// The block that the CPU runs, if this is the body of a stand-in.
pub fn native(body: &Block) -> Option<Block> {
    let Stmt::Macro(syn::StmtMacro { mac, .. }) = body.stmts.first()? else { return None };
    let expression = &mac.tokens;
    mac.path.is_ident(MARK).then(|| parse_quote!({ #expression }))
}

/// Whether this was the body of a stand-in.
pub fn unmark(body: &mut Block) -> bool {
    native(body).map(|_| body.stmts.remove(0)).is_some()
}
