//! `#[cfg]` in offloaded code. On a statement the tree records it; anywhere else it is refused.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Block, Item, Meta, Stmt};

use crate::{Errors, clause, names};

/// Takes a statement's `#[cfg]`s, and returns them as one predicate.
pub fn condition_of(stmt: &mut Stmt) -> Option<TokenStream> {
    let attributes = match stmt {
        Stmt::Local(local) => &mut local.attrs,
        Stmt::Expr(expr, _) => clause::attributes_of(expr)?,
        _ => return None,
    };
    let conditions = attributes.extract_if(.., |attribute| attribute.path().is_ident("cfg"));
    let predicates: Vec<_> = conditions
        .filter_map(|cfg| if let Meta::List(list) = cfg.meta { Some(list.tokens) } else { None })
        .collect();
    (!predicates.is_empty()).then(|| quote!(all(#(#predicates),*)))
}

/// Refuses and removes what conditions are left in a statement, but for those of its blocks.
pub fn refuse_conditions_inside(stmt: &mut Stmt, errors: &mut Errors) {
    struct Refuse<'a>(&'a mut Errors);
    impl VisitMut for Refuse<'_> {
        fn visit_block_mut(&mut self, _: &mut Block) {}

        fn visit_item_mut(&mut self, _: &mut Item) {}

        fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
            for cfg in attributes.extract_if(.., |attribute| is_condition(attribute)) {
                let message = "in offloaded code `#[cfg]` goes on a whole statement; write `if cfg!(..)` here";
                self.0.add(cfg, message);
            }
        }
    }
    Refuse(errors).visit_stmt_mut(stmt);
}

fn is_condition(attribute: &Attribute) -> bool {
    let path = attribute.path();
    path.is_ident("cfg") || path.is_ident("cfg_attr") && names::has_word(attribute, "cfg")
}
