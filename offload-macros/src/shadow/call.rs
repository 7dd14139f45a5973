//! Calls. The shadow calls the callee's sibling, so rustc resolves it as it does the original.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, ExprPath, Ident, PathArguments, parse_quote};

use super::{ProbeId, Shadow};
use crate::names::{self, Runtime, hidden};
use crate::place;
use crate::tree::{Node, node};

/// Free functions of `std` that the device library has.
const STD_FUNCTIONS: &str =
    "swap replace take from_fn min max zip once repeat successors drop black_box";

/// The inherent methods of floats that a user's trait is likely to have as well.
const FLOAT_METHODS: &str = "abs sqrt cbrt floor ceil round trunc fract exp exp2 ln log2 log10 sin cos \
    tan asin acos atan atan2 sinh cosh tanh powi powf hypot mul_add min max clamp recip signum \
    copysign is_nan is_finite";

/// Traits of `std` whose methods have siblings, though not in the trait itself.
const STD_TRAITS: &str = "From Into TryFrom TryInto Clone Ord PartialOrd Iterator IntoIterator";

fn is_among(names: &str, name: &Ident) -> bool {
    names.split(' ').any(|known| name == known)
}

/// Functions that give the same value at every call, so the host can make it once.
const CONSTANT_FUNCTIONS: [&str; 3] = ["default", "size_of", "align_of"];

/// For functions that take a function last, how many arguments that takes.
fn callback_arity(name: &str) -> Option<usize> {
    match name {
        "unwrap_or_else" | "or_else" | "ok_or_else" | "then" | "then_with" => Some(0),
        "map"
        | "filter"
        | "filter_map"
        | "flat_map"
        | "for_each"
        | "any"
        | "all"
        | "position"
        | "find"
        | "and_then"
        | "map_or"
        | "map_err"
        | "is_some_and"
        | "is_none_or"
        | "take_while"
        | "skip_while"
        | "min_by_key"
        | "max_by_key"
        | "partition_point"
        | "from_fn"
        | "find_map"
        | "map_while"
        | "inspect"
        | "rposition"
        | "sort_by_key"
        | "sort_unstable_by_key"
        | "binary_search_by"
        | "map_or_else"
        | "successors" => Some(1),
        "fold" | "reduce" | "min_by" | "max_by" | "sort_by" | "sort_unstable_by" => Some(2),
        _ => None,
    }
}

fn last_name(path: &ExprPath) -> &Ident {
    &path.path.segments.last().expect("a path has a segment").ident
}

/// The type or trait that a function is associated with.
fn owner(path: &ExprPath) -> Option<String> {
    let before_last = path.path.segments.iter().nth_back(1).map(|segment| &segment.ident);
    match (before_last, &path.qself) {
        (None, Some(qself)) => Some(names::spelled(&qself.ty)),
        (Some(name), qself) => {
            let text = names::text(name);
            (qself.is_some() || names::is_capitalised(name) || names::is_primitive(&text))
                .then_some(text)
        }
        (None, None) => None,
    }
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
        arguments.iter_mut().map(|argument| self.argument(argument)).collect()
    }

    /// A name in lower case that is no variable is a function or a constant; rustc tells which.
    fn argument(&mut self, argument: &mut Expr) -> Node {
        match place::bare(argument).clone() {
            Expr::Path(path)
                if !self.untyped
                    && owner(&path).is_none()
                    && !names::is_capitalised(last_name(&path))
                    && place::variable(argument)
                        .is_none_or(|name| self.scope.find(name).is_none()) =>
            {
                let span = last_name(&path).span();
                let (slot, rt) = (self.slot(), Runtime(span));
                let named = with_callee(
                    &path,
                    quote_spanned!(span=> #rt::NotAFunction),
                    |sibling| quote_spanned!(span=> #rt::named(#slot, || #path, #sibling)),
                );
                *argument = Expr::Verbatim(named);
                node!(Const, self.probe(quote_spanned!(span=> #rt::function_or_constant(#slot))))
            }
            _ => self.expr(argument),
        }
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
        if is_among(FLOAT_METHODS, &name) {
            let (rt, receiver) = (Runtime(span), &call.receiver);
            *call.receiver = Expr::Verbatim(quote_spanned!(span=> #rt::value_of(&(#receiver))));
        }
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
        let owner = owner(&path);
        if matches!(owner.as_deref(), Some("Vec" | "Box" | "String" | "Rc" | "Arc")) {
            return self.refuse(expr, HEAP);
        }
        let arguments = self.arguments(&name, &mut call.args);
        let (rt, sibling, mut inputs) = (Runtime(span), names::sibling(&name), call.args.iter());
        let sibling_call = match owner.as_deref() {
            None => free_call(&path, &call.args),
            Some(float @ ("f32" | "f64"))
                if is_among(FLOAT_METHODS, &name) && !call.args.is_empty() =>
            {
                let (float, first) = (Ident::new(float, span), inputs.next());
                quote_spanned!(span=> #rt::value_of::<#float>(&(#first)).#sibling(#(#inputs),*))
            }
            Some(name) if STD_TRAITS.split(' ').any(|known| known == name) => {
                let ty = path.qself.as_ref().map_or(quote!(_), |qself| qself.ty.to_token_stream());
                quote_spanned!(span=> <#ty>::#sibling(#(#inputs),*))
            }
            Some(_) => {
                path.path.segments.last_mut().expect("not empty").ident = sibling;
                quote_spanned!(span=> #path(#(#inputs),*))
            }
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
fn with_callee(
    path: &ExprPath,
    fallback: TokenStream,
    inside: impl FnOnce(TokenStream) -> TokenStream,
) -> TokenStream {
    let (span, mut import) = (last_name(path).span(), path.path.clone());
    let last = import.segments.last_mut().expect("not empty");
    let generics = std::mem::replace(&mut last.arguments, PathArguments::None);
    let inside = inside(quote_spanned!(span=> __Callee::sibling #generics));
    quote_spanned!(span=> { use #fallback as __Callee; { use #import as __Callee; #inside } })
}

fn free_call(path: &ExprPath, arguments: &crate::scope::Arguments) -> TokenStream {
    let (name, span) = (last_name(path), last_name(path).span());
    let (rt, arity) = (Runtime(span), Ident::new(&format!("Of{}", arguments.len().min(16)), span));
    let fallback = match is_among(STD_FUNCTIONS, name) {
        true => quote_spanned!(span=> #rt::functions::#name),
        false => quote_spanned!(span=> #rt::unmarked::#arity),
    };
    with_callee(path, fallback, |sibling| quote_spanned!(span=> #sibling(#path, #arguments)))
}
