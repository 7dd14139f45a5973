//! Calls. The shadow calls the callee's sibling, so rustc resolves it as it does the original.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, ExprPath, Ident, PathArguments, parse_quote};

use super::{ProbeId, Shadow};
use crate::names::{self, Runtime, hidden};
use crate::place;
use crate::tree::{Node, node};

/// Free functions of `std` that the device library has.
const STD_FUNCTIONS: [&str; 8] =
    ["swap", "replace", "from_fn", "min", "max", "zip", "drop", "black_box"];

/// Functions that give the same value at every call, so the host can make it once.
const CONSTANT_FUNCTIONS: [&str; 3] = ["default", "size_of", "align_of"];

/// For functions that take a function last, how many arguments that takes.
fn callback_arity(name: &str) -> Option<usize> {
    match name {
        "unwrap_or_else" | "or_else" | "ok_or_else" | "then" | "then_with" => Some(0),
        "map" | "filter" | "filter_map" | "flat_map" | "for_each" | "any" | "all" | "position"
        | "find" | "and_then" | "map_or" | "map_err" | "is_some_and" | "is_none_or"
        | "take_while" | "skip_while" | "min_by_key" | "max_by_key" | "partition_point"
        | "from_fn" => Some(1),
        "fold" | "reduce" | "min_by" | "max_by" => Some(2),
        _ => None,
    }
}

fn last_name(path: &ExprPath) -> &Ident {
    &path.path.segments.last().expect("a path has a segment").ident
}

impl Shadow<'_> {
    /// Turns a function passed by name, as in `.map(f32::abs)`, into a closure that calls it.
    fn arguments(&mut self, callee: &Ident, arguments: &mut crate::scope::Arguments) -> Vec<Node> {
        if let (Some(arity), Some(last)) =
            (callback_arity(&names::text(callee)), arguments.last_mut())
            && let Expr::Path(path) = place::bare(last)
            && place::variable(last).is_none_or(|name| self.scope.find(name).is_none())
            && names::text(last_name(path)).contains(char::is_lowercase)
        {
            let inputs: Vec<_> = (0..arity).map(|index| hidden(format_args!("a{index}"))).collect();
            *last = parse_quote!(|#(#inputs),*| #path(#(#inputs),*));
        }
        self.exprs(arguments)
    }

    fn probe_callee(&mut self, expr: &mut Expr, sibling_call: TokenStream, span: Span) -> ProbeId {
        let (slot, rt) = (self.slot(), Runtime(span));
        *expr = Expr::Verbatim(quote_spanned!(span=> #rt::call(#slot, #sibling_call)));
        self.probe(quote_spanned!(span=> #rt::callee(#slot)))
    }

    pub(super) fn method_call(&mut self, expr: &mut Expr) -> Node {
        let Expr::MethodCall(call) = expr else { unreachable!("the caller checked") };
        let (name, span) = (call.method.clone(), call.method.span());
        if let Some(advice) = refusal_of_method(&names::text(&name)) {
            self.errors.add(&name, advice);
            *expr = Expr::Verbatim({
                let rt = names::runtime();
                quote!(#rt::anything())
            });
            return node!(Discard);
        }
        let (receiver, arguments) =
            (self.expr(&mut call.receiver), self.arguments(&name, &mut call.args));
        call.method = names::sibling(&name);
        let sibling_call = quote!(#call);
        let probe = (!self.untyped).then(|| self.probe_callee(expr, sibling_call, span));
        self.at(span, node!(Method, names::text(&name), probe, receiver, arguments))
    }

    pub(super) fn call(&mut self, expr: &mut Expr) -> Node {
        let start = place::start(expr);
        let Expr::Call(call) = expr else { unreachable!("the caller checked") };
        let is_variable =
            place::variable(&call.func).is_some_and(|name| self.scope.find(name).is_some());
        let Expr::Path(mut path) = place::bare(&call.func).clone() else {
            return self.invoke(call);
        };
        if is_variable {
            return self.invoke(call);
        }
        let name = last_name(&path).clone();
        let (text, span, segments) = (names::text(&name), name.span(), path.path.segments.len());
        if names::is_capitalised(&name) {
            let fields: Vec<_> = call
                .args
                .iter_mut()
                .enumerate()
                .map(|(i, arg)| (i.to_string(), self.hinted(arg)))
                .collect();
            return node!(Construct, text, self.probe_type_of(expr, span), fields, None::<Node>);
        }
        if self.untyped {
            return node!(Intrinsic, text, self.exprs(&mut call.args));
        }
        if call.args.is_empty() && segments > 1 && CONSTANT_FUNCTIONS.contains(&&*text)
            || text == "size_of"
        {
            return self.constant(expr);
        }
        let owner = segments.checked_sub(2).map(|index| path.path.segments[index].ident.clone());
        if owner.as_ref().is_some_and(|owner| {
            ["Vec", "Box", "String", "Rc", "Arc"].iter().any(|heap| owner == heap)
        }) {
            return self.refuse(expr, HEAP);
        }
        let arguments = self.arguments(&name, &mut call.args);
        let is_type = |owner: Ident| {
            names::is_capitalised(&owner) || names::is_primitive(&names::text(&owner))
        };
        let sibling_call = if path.qself.is_some() || owner.is_some_and(is_type) {
            path.path.segments.last_mut().expect("not empty").ident = names::sibling(&name);
            let arguments = &call.args;
            quote_spanned!(span=> #path(#arguments))
        } else {
            free_call(&path, &call.args)
        };
        let probe = self.probe_callee(expr, sibling_call, span);
        self.at(start, node!(Call, probe, arguments))
    }

    fn invoke(&mut self, call: &mut syn::ExprCall) -> Node {
        node!(Invoke, self.expr(&mut call.func), self.exprs(&mut call.args))
    }
}

pub const HEAP: &str = "offloaded code has no heap. Use an array, or `private(tmp)` scratch for a length \
                        known only at run time; mark a function that only the host calls `#[offload(host)]`";

fn refusal_of_method(name: &str) -> Option<&'static str> {
    matches!(name, "collect" | "to_vec" | "to_owned" | "to_string").then_some(HEAP)
}

/// A free function's sibling hangs on a type of the same name. A `use` imports only the namespaces
/// that exist, so where there is no such type the outer one shows through.
fn free_call(path: &ExprPath, arguments: &crate::scope::Arguments) -> TokenStream {
    let (name, mut import) = (last_name(path), path.path.clone());
    let last = import.segments.last_mut().expect("not empty");
    let generics = std::mem::replace(&mut last.arguments, PathArguments::None);
    let (span, rt) = (name.span(), Runtime(name.span()));
    let fallback = match STD_FUNCTIONS.iter().any(|known| name == known) {
        true => quote_spanned!(span=> #rt::functions::#name),
        false => {
            let arity = Ident::new(&format!("Of{}", arguments.len().min(16)), span);
            quote_spanned!(span=> #rt::unmarked::#arity)
        }
    };
    quote_spanned! {span=>
        { use #fallback as __Callee; { use #import as __Callee; __Callee::sibling #generics(#path, #arguments) } }
    }
}
