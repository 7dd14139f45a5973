//! `scan`: a reduction that the body may also read.
//!
//! Its updates are rewritten as a reduction's are. Each read becomes a call of `Reducer::observe`,
//! so that lowering can tell what depends on the variable, and rustc that nothing else changes it.

mod counting;
mod uses;

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Ident, parse_quote_spanned};

pub use self::counting::{counting_body, mark_omitted};
use super::partials::Partial;
use crate::names::{self, hidden};
use crate::place;

/// Makes the native `+=` and `-=` of each variable test whether it is a counter that must only grow.
/// For each there is an expression that says so.
pub fn guard_counters(body: &mut Block, scans: &[&Partial], counters: &[TokenStream]) {
    struct Guard<'a>(&'a [&'a Partial], &'a [TokenStream]);
    impl VisitMut for Guard<'_> {
        fn visit_expr_call_mut(&mut self, call: &mut syn::ExprCall) {
            visit_mut::visit_expr_call_mut(self, call);
            let (Some(function), Some(Expr::Reference(total))) =
                (reducer_function(call), call.args.first())
            else {
                return;
            };
            let is_target = |scan: &&Partial| {
                place::root(&total.expr) == Some(&scan.copy) && !place::is_indexed(&total.expr)
            };
            if let Some(number) = self.0.iter().position(is_target)
                && names::is_among("add sub", function)
            {
                let (rt, arguments) = (names::Runtime(function.span()), &call.args);
                let counter = &self.1[number];
                *call = parse_quote_spanned!(function.span()=> #rt::scan::#function(#arguments, #counter));
            }
        }
    }
    Guard(scans, counters).visit_block_mut(body);
}

/// Those expressions for the scans of a parallel loop.
pub fn counter_of_pass(scans: &[&Partial]) -> Vec<TokenStream> {
    let (pass, names) = (hidden("pass"), scans.iter().map(|scan| names::spelled(&scan.place)));
    names.enumerate().map(|(number, name)| quote!(#pass.counter(#number, #name))).collect()
}

/// The name of the `Reducer`'s function that this calls.
fn reducer_function(call: &syn::ExprCall) -> Option<&Ident> {
    let Expr::Path(function) = &*call.func else { return None };
    let names = Vec::from_iter(function.path.segments.iter().map(|segment| &segment.ident));
    let [.., module, class, name] = names[..] else { return None };
    (module == "__rt" && class == "Reducer").then_some(name)
}

/// Runs one of two loops, by the pass that the task's state asks for.
pub fn either_pass(counting: TokenStream, whole: TokenStream) -> TokenStream {
    let (pass, states) = (hidden("pass"), hidden("states"));
    quote! {
        let #pass = unsafe { #states[0].assume_init_ref() }.0;
        if #pass.is_counting {
            #[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            let () = { #counting };
        } else {
            #whole
        }
    }
}
