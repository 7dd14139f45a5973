//! Gives generated code the very span of the expression that it stands for.
//!
//! An ordinary mistake is in the native code and in the shadow. rustc prints equal errors once, and two
//! errors are equal only if their spans are. An expression's span runs from its first token to its last.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr};

use crate::names::{self, Runtime};
use crate::{flags, place};

#[derive(Clone, Copy)]
pub struct Ends {
    pub first: Span,
    pub last: Span,
}

fn end(expr: &Expr) -> Span {
    let last = |tokens: TokenStream| {
        tokens.into_iter().last().map_or_else(Span::call_site, |last| last.span())
    };
    match expr {
        Expr::Binary(binary) => end(&binary.right),
        Expr::Unary(syn::ExprUnary { expr, .. })
        | Expr::Reference(syn::ExprReference { expr, .. }) => end(expr),
        Expr::Field(field) => last(field.member.to_token_stream()),
        Expr::Cast(cast) => last(cast.ty.to_token_stream()),
        Expr::Index(index) => index.bracket_token.span.join(),
        Expr::Block(block) => block.block.brace_token.span.join(),
        Expr::Match(choice) => choice.brace_token.span.join(),
        Expr::If(syn::ExprIf { else_branch: Some((_, other)), .. }) => end(other),
        Expr::Call(syn::ExprCall { paren_token, .. })
        | Expr::MethodCall(syn::ExprMethodCall { paren_token, .. })
        | Expr::Paren(syn::ExprParen { paren_token, .. }) => paren_token.span.join(),
        other => last(other.to_token_stream()),
    }
}

/// Writes `f(x)` as `(f)(x)` in native code. The shadow passes `f` as a value, and rustc words the
/// error for an unknown callee differently.
pub fn enclose_callees(block: &mut Block) {
    struct Callees;
    impl VisitMut for Callees {
        fn visit_item_mut(&mut self, _: &mut syn::Item) {}

        fn visit_expr_call_mut(&mut self, call: &mut syn::ExprCall) {
            visit_mut::visit_expr_call_mut(self, call);
            if let Some(name) =
                place::variable(&call.func).filter(|name| !names::is_capitalised(name))
            {
                let callee = &call.func;
                *call.func = Expr::Verbatim(quote_spanned!(name.span()=> (#callee)));
            }
        }
    }
    // An editor would no longer show the function's parameters.
    if !flags::is_editor() {
        Callees.visit_block_mut(block);
    }
}

impl Ends {
    pub fn of(expr: &Expr) -> Ends {
        Ends { first: place::start(expr), last: end(expr) }
    }

    /// A call of a function of the runtime.
    pub fn call(self, function: &str, arguments: TokenStream) -> TokenStream {
        let (rt, function) = (Runtime(self.first), syn::Ident::new(function, self.first));
        quote_spanned!(self.last=> #rt::#function(#arguments))
    }

    /// The place that a reference points to. Parentheses have one span, so they take only the first.
    pub fn deref(self, reference: TokenStream) -> TokenStream {
        quote_spanned!(self.first=> (*#reference))
    }

    pub fn field_of_tuple(self, fields: TokenStream, number: u32) -> TokenStream {
        let (tuple, field) = (
            quote_spanned!(self.first=> (#fields,)),
            syn::Index { index: number, span: self.last },
        );
        quote!(#tuple.#field)
    }
}
