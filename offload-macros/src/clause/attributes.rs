//! Finds and removes `#[offload]` attributes in code.

use syn::{Attribute, Expr};

use crate::scope::Arguments;
use crate::{Errors, names};

pub fn is_offload(attribute: &Attribute) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == "offload")
}

/// Whether it is a directive with the clause `team`.
pub fn is_team(attribute: &Attribute) -> bool {
    let is_word = |token| matches!(token, proc_macro2::TokenTree::Ident(word) if word == "team");
    let clauses = attribute.meta.require_list();
    is_offload(attribute) && clauses.is_ok_and(|list| list.tokens.clone().into_iter().any(is_word))
}

/// Removes the `#[offload]` attributes from a list, and returns them.
pub fn take(attributes: &mut Vec<Attribute>) -> Vec<Attribute> {
    attributes.extract_if(.., |attribute| is_offload(attribute)).collect()
}

/// The attributes of the expressions that may carry a directive.
pub fn attributes_of(expr: &mut Expr) -> Option<&mut Vec<Attribute>> {
    macro_rules! of {
        ($($kind:ident)*) => {
            match expr {
                $(Expr::$kind(inner) => Some(&mut inner.attrs),)*
                _ => None,
            }
        };
    }
    of!(ForLoop While Loop Block Unsafe If Match Call MethodCall Macro Path Index Field Unary Assign Binary Paren Closure)
}

/// Refuses the directives that expansion did not reach, such as one on a `match` arm.
pub fn refuse_leftovers(block: &syn::Block, errors: &mut Errors) {
    for attribute in directives(block) {
        errors.add(attribute, "put this directive on a loop or a block");
    }
}

/// Removes every directive from code, which leaves the serial program.
pub fn strip(block: &mut syn::Block) {
    struct Strip;
    impl syn::visit_mut::VisitMut for Strip {
        fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
            take(attributes);
        }
        fn visit_item_mut(&mut self, _: &mut syn::Item) {}
    }
    syn::visit_mut::VisitMut::visit_block_mut(&mut Strip, block);
}

/// Whether code has a directive other than `refill` and `team`, which makes its function a host
/// function.
pub fn has_directives(block: &syn::Block) -> bool {
    struct Search(bool);
    impl syn::visit::Visit<'_> for Search {
        fn visit_attribute(&mut self, attribute: &Attribute) {
            let is_refill = attribute.parse_args::<syn::Ident>().is_ok_and(|name| name == "refill");
            self.0 |= is_offload(attribute) && !is_refill && !is_team(attribute);
        }
        // A team loop's clauses may be spread over several attributes.
        fn visit_expr_for_loop(&mut self, looped: &syn::ExprForLoop) {
            if !looped.attrs.iter().any(is_team) {
                looped.attrs.iter().for_each(|attribute| self.visit_attribute(attribute));
            }
            self.visit_expr(&looped.expr);
            self.visit_block(&looped.body);
        }
        fn visit_item(&mut self, _: &syn::Item) {}
    }
    let mut search = Search(false);
    syn::visit::Visit::visit_block(&mut search, block);
    search.0
}

/// Those of nested items are their own.
pub fn directives(block: &syn::Block) -> Vec<&Attribute> {
    struct Search<'a>(Vec<&'a Attribute>);
    impl<'a> syn::visit::Visit<'a> for Search<'a> {
        fn visit_attribute(&mut self, attribute: &'a Attribute) {
            self.0.extend(is_offload(attribute).then_some(attribute));
        }
        fn visit_item(&mut self, _: &syn::Item) {}
    }
    let mut search = Search(Vec::new());
    syn::visit::Visit::visit_block(&mut search, block);
    search.0
}

/// Refuses and removes the directives among the arguments of `std`'s macros, where none can be expanded.
pub fn refuse_in_macros(block: &mut syn::Block, errors: &mut Errors) {
    const MACROS: &str = "assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne \
                          panic print println eprint eprintln format vec dbg";
    struct Refuse<'a>(&'a mut Errors);
    impl syn::visit_mut::VisitMut for Refuse<'_> {
        fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
            let is_of_std = call.path.get_ident().is_some_and(|name| names::is_among(MACROS, name));
            if !is_of_std || !names::has_word(&call.tokens, "offload") {
                return;
            }
            let Ok(arguments) = call.parse_body_with(Arguments::parse_terminated) else { return };
            let mut block: syn::Block = syn::parse_quote!({ [#arguments] });
            // A bare attribute marks a closure.
            let has_clauses = |attribute: &&Attribute| attribute.meta.require_list().is_ok();
            let Some(directive) = directives(&block).into_iter().find(has_clauses) else { return };
            let remedy = "give the value a name with `let` first";
            self.0.add(
                directive,
                format!("a directive cannot stand among a macro's arguments; {remedy}"),
            );
            strip(&mut block);
            if let [syn::Stmt::Expr(Expr::Array(stripped), _)] = &block.stmts[..] {
                call.tokens = quote::ToTokens::to_token_stream(&stripped.elems);
            }
        }

        fn visit_item_mut(&mut self, _: &mut syn::Item) {}
    }
    syn::visit_mut::VisitMut::visit_block_mut(&mut Refuse(errors), block);
}
