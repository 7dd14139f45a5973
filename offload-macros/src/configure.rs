//! Has rustc settle each `#[cfg]` in a host function before the macro reads the function.
//!
//! An attribute macro gets its item with the inner `#[cfg]`s still on it. A `let` that is configured
//! out would then seem to hide a variable that it does not. So the item is handed back twice, each
//! time marked again: once as it is if a predicate holds, under `#[cfg(predicate)]`, and once as it
//! is if not, under the opposite. rustc drops one, and calls the macro on the other.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Item, Meta, Stmt, Token, parse_quote};

use crate::clause;
use crate::names::{self, runtime};

/// The two forms of an item, unless it has no predicate left to settle.
pub fn split(arguments: &TokenStream, tokens: &TokenStream) -> Option<TokenStream> {
    if !names::has_word(tokens, "cfg cfg_attr") {
        return None;
    }
    let item: Item = syn::parse2(tokens.clone()).ok()?;
    let mut predicate = None;
    let [with, without] = [true, false].map(|is_true| {
        let mut item = item.clone();
        Settle { predicate: &mut predicate, is_true, in_host_function: false }
            .visit_item_mut(&mut item);
        item
    });
    let (rt, predicate) = (runtime(), predicate?);
    Some(quote! {
        #[cfg(#predicate)] #[#rt::offload(#arguments)] #with
        #[cfg(not(#predicate))] #[#rt::offload(#arguments)] #without
    })
}

struct Settle<'a> {
    /// The first one that is met.
    predicate: &'a mut Option<TokenStream>,
    is_true: bool,
    in_host_function: bool,
}

/// The predicate of a `cfg` or a `cfg_attr`, and the attributes that the latter stands for.
fn condition(attribute: &Attribute) -> Option<(TokenStream, Vec<Meta>)> {
    let name =
        attribute.path().get_ident().filter(|name| names::is_among("cfg cfg_attr", *name))?;
    let mut tokens = attribute.meta.require_list().ok()?.tokens.clone().into_iter();
    let predicate = tokens.by_ref().take_while(|token| token.to_string() != ",").collect();
    let metas = syn::parse::Parser::parse2(
        Punctuated::<Meta, Token![,]>::parse_terminated,
        tokens.collect(),
    );
    Some((
        predicate,
        metas.ok().filter(|metas| metas.is_empty() == (name == "cfg"))?.into_iter().collect(),
    ))
}

impl Settle<'_> {
    /// Removes the attributes that test the predicate. Returns whether what they are on stays.
    fn keeps(&mut self, attributes: Option<&mut Vec<Attribute>>) -> bool {
        let Some(attributes) = attributes.filter(|_| self.in_host_function) else { return true };
        let mut stays = true;
        for attribute in std::mem::take(attributes) {
            let is_this = |(own, _): &(TokenStream, _)| {
                self.predicate.get_or_insert_with(|| own.clone()).to_string() == own.to_string()
            };
            match condition(&attribute).filter(is_this) {
                None => attributes.push(attribute),
                Some((_, metas)) if self.is_true => {
                    attributes.extend(metas.iter().map(|meta| parse_quote!(#[#meta])))
                }
                Some((_, metas)) => stays &= !metas.is_empty(),
            }
        }
        stays
    }
}

impl VisitMut for Settle<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        let outer = self.in_host_function;
        self.in_host_function = outer || clause::has_directives(block);
        block.stmts.retain_mut(|stmt| {
            self.keeps(match stmt {
                Stmt::Local(local) => Some(&mut local.attrs),
                Stmt::Macro(call) => Some(&mut call.attrs),
                Stmt::Item(Item::Macro(definition)) => Some(&mut definition.attrs),
                Stmt::Item(_) => None,
                Stmt::Expr(expr, _) => clause::attributes_of(expr),
            })
        });
        visit_mut::visit_block_mut(self, block);
        self.in_host_function = outer;
    }

    fn visit_expr_match_mut(&mut self, choice: &mut syn::ExprMatch) {
        choice.arms.retain_mut(|arm| self.keeps(Some(&mut arm.attrs)));
        visit_mut::visit_expr_match_mut(self, choice);
    }

    fn visit_pat_struct_mut(&mut self, pattern: &mut syn::PatStruct) {
        let pairs = std::mem::take(&mut pattern.fields).into_pairs();
        let kept = |mut pair: syn::punctuated::Pair<syn::FieldPat, _>| {
            self.keeps(Some(&mut pair.value_mut().attrs)).then_some(pair)
        };
        pattern.fields = pairs.filter_map(kept).collect();
        visit_mut::visit_pat_struct_mut(self, pattern);
    }

    fn visit_expr_closure_mut(&mut self, closure: &mut syn::ExprClosure) {
        let pairs = std::mem::take(&mut closure.inputs).into_pairs();
        let kept = |mut pair: syn::punctuated::Pair<syn::Pat, _>| {
            let attributes = match pair.value_mut() {
                syn::Pat::Type(typed) => Some(&mut typed.attrs),
                syn::Pat::Ident(name) => Some(&mut name.attrs),
                _ => None,
            };
            self.keeps(attributes).then_some(pair)
        };
        closure.inputs = pairs.filter_map(kept).collect();
        visit_mut::visit_expr_closure_mut(self, closure);
    }
}
