//! `#[offload(stands_for = other::f(x))]`: the host and the CPU run that expression, and devices the body.

use proc_macro2::TokenStream;
use syn::{Attribute, Block, Expr, ImplItem, Item, Meta, Stmt, parse_quote};

use crate::clause;

const MARK: &str = "__stands_for";

fn expression(arguments: &TokenStream) -> Option<Expr> {
    let argument = syn::parse2::<syn::MetaNameValue>(arguments.clone()).ok()?;
    argument.path.is_ident("stands_for").then_some(argument.value)
}

/// Moves the argument of an item's own attribute to where that of a nested item would be.
pub fn adopt(arguments: TokenStream, item: &mut Item) -> TokenStream {
    match item {
        Item::Fn(function) if expression(&arguments).is_some() => {
            function.attrs.push(parse_quote!(#[offload(#arguments)]));
            TokenStream::new()
        }
        _ => arguments,
    }
}

/// Turns the attribute of each stand-in in an item into a first statement, which [`native`] finds.
pub fn mark(item: &mut Item) {
    match item {
        Item::Fn(function) => mark_function(&mut function.attrs, &mut function.block),
        Item::Impl(block) => block.items.iter_mut().for_each(|member| {
            if let ImplItem::Fn(method) = member {
                mark_function(&mut method.attrs, &mut method.block);
            }
        }),
        Item::Mod(module) => module.content.iter_mut().flat_map(|(_, items)| items).for_each(mark),
        _ => {}
    }
}

fn mark_function(attributes: &mut [Attribute], block: &mut Block) {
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
