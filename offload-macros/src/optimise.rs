//! What a release build does to native code, so that a loop's body reaches the optimiser whole.
//!
//! The runtime compiles a body once for each width of vector. A function that is called, not inlined,
//! keeps the width of the oldest CPU, has no `fma`, and stops the loop from being vectorised. A device
//! inlines everything, and here the CPU is asked to do the same.

use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, FnArg, ImplItem, Item, Meta, Signature, TraitItem, parse_quote};

use crate::scope::Scope;
use crate::{bisection, clause, names, unroll};

/// A larger function does enough work for a call, and its copies would be slow to compile.
const MAX_INLINED_TOKENS: usize = 6000;

pub fn always_inline() -> Attribute {
    parse_quote!(#[cfg_attr(not(debug_assertions), inline(always))])
}

/// Marks the device functions of an item. Those in a module have their own turn.
pub fn inline_functions(item: &mut Item) {
    match item {
        Item::Fn(item) => inline(&mut item.attrs, &item.sig, &item.block),
        Item::Impl(item) => item.items.iter_mut().for_each(|member| {
            if let ImplItem::Fn(method) = member {
                inline(&mut method.attrs, &method.sig, &method.block);
            }
        }),
        Item::Trait(item) => item.items.iter_mut().for_each(|member| {
            if let TraitItem::Fn(syn::TraitItemFn { attrs, sig, default: Some(block), .. }) = member
            {
                inline(attrs, sig, block);
            }
        }),
        _ => {}
    }
}

fn inline(attributes: &mut Vec<Attribute>, signature: &Signature, body: &Block) {
    let is_hint = |attribute: &Attribute| matches!(&attribute.meta, Meta::Path(path) if path.is_ident("inline"));
    let rules_it_out = |attribute: &Attribute| {
        let words = "inline cold host test target_feature no_mangle export_name";
        !is_hint(attribute) && names::has_word(&attribute.meta, words)
    };
    if attributes.iter().any(rules_it_out) || clause::has_directives(body) {
        return;
    }
    if size(body) <= MAX_INLINED_TOKENS && !may_multiply(signature, body) {
        attributes.retain(|attribute| !is_hint(attribute));
        attributes.push(always_inline());
    } else if !attributes.iter().any(is_hint) {
        attributes.push(parse_quote!(#[cfg_attr(not(debug_assertions), inline)]));
    }
}

/// Functions that each call the next several times grow exponentially when inlined. Of those that take
/// no reference or view the optimiser is a fair judge, as they hold no test that would fold away.
fn may_multiply(signature: &Signature, body: &Block) -> bool {
    #[derive(Default)]
    struct Calls(Vec<String>, bool);
    impl Visit<'_> for Calls {
        fn visit_expr_call(&mut self, call: &syn::ExprCall) {
            let callee = names::spelled(&call.func);
            self.1 |= self.0.contains(&callee);
            self.0.push(callee);
            visit::visit_expr_call(self, call);
        }
    }
    let is_value = |input: &FnArg| {
        let FnArg::Typed(syn::PatType { ty, .. }) = input else { return false };
        !names::spelled(ty).contains(['&', '\'']) && !names::has_word(ty, "View ViewMut impl")
    };
    let mut calls = Calls::default();
    calls.visit_block(body);
    calls.1 && signature.inputs.iter().all(is_value) && !names::has_word(body, "mul_add")
}

/// The number of tokens.
pub fn size(code: impl ToTokens) -> usize {
    let of = |token| match token {
        proc_macro2::TokenTree::Group(group) => 1 + size(group.stream()),
        _ => 1,
    };
    code.into_token_stream().into_iter().map(of).sum()
}

/// Rewrites the body of a loop or of a device function. `scope` has the variables around it.
pub fn body(block: &mut Block, scope: Scope) {
    unroll::constant_loops(block, scope);
    Closures.visit_block_mut(block);
    bisection::without_branches(block);
}

struct Closures;

impl Closures {
    /// Stable Rust allows an attribute on a closure as an argument, or as the value of a block.
    fn mark(expr: &mut Expr) -> bool {
        let Expr::Closure(closure) = expr else { return false };
        let is_bare = closure.attrs.is_empty();
        closure.attrs.extend(is_bare.then(always_inline));
        is_bare
    }
}

impl VisitMut for Closures {
    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Call(syn::ExprCall { args, .. })
        | Expr::MethodCall(syn::ExprMethodCall { args, .. }) = expr
        {
            args.iter_mut().for_each(|argument| _ = Closures::mark(argument));
        }
    }

    fn visit_local_init_mut(&mut self, init: &mut syn::LocalInit) {
        visit_mut::visit_local_init_mut(self, init);
        if Closures::mark(&mut init.expr) {
            let closure = &init.expr;
            *init.expr = Expr::Verbatim(quote!({ #closure }));
        }
    }
}
