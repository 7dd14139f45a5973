//! `#[offload] |i| ..` in host code: a closure that may reach a loop in another function.
//!
//! A closure's type can implement no trait of ours, and its captures have no known layout. So the
//! macro gathers the captures in one struct, which is then all that the closure holds, and the code
//! that makes the closure *offers* the runtime that struct's shape and the body's tree.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Block, Expr, ExprClosure, Ident, Stmt, parse_quote};

use crate::names::{hidden, runtime};
use crate::place::{self, FieldPath};
use crate::scope::{Rewriter, Scope, Sort};
use crate::shadow::{Shadow, normalise_macros};
use crate::tree::{Function, Node, Pattern};
use crate::{Errors, derive, optimise};

/// Turns each use of a variable from outside into one of a field of `__captured`.
struct Captures<'a> {
    scope: Scope,
    outside: usize,
    is_move: bool,
    /// The depths of the variables that are closures themselves.
    closures: &'a [usize],
    /// Each field's name, and the expression that fills it.
    fields: Vec<(Ident, Expr)>,
}

impl Rewriter for Captures<'_> {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn expr(&mut self, expr: &mut Expr) {
        // As in Rust, a borrowing closure takes just the fields that it names.
        let path = FieldPath::of(expr).filter(|path| !self.is_move || path.fields.is_empty());
        let depth = path.as_ref().and_then(|path| self.scope.find(&path.root));
        let (Some(path), Some(depth)) = (path, depth.filter(|depth| *depth < self.outside)) else {
            return self.descend(expr);
        };
        let (rt, captured, is_closure) =
            (runtime(), hidden("captured"), self.closures.contains(&depth));
        let name = format_ident!("r#{}", path.names().join("_").replace("self", "this"));
        let mut value: Expr = if self.is_move { parse_quote!(#path) } else { parse_quote!(&#path) };
        if is_closure {
            value = parse_quote!(#rt::Code(#value));
        }
        let known = self.fields.iter().find(|(_, known)| *known == value);
        let name = known.map(|(name, _)| name.clone()).unwrap_or_else(|| {
            let is_taken = self.fields.iter().any(|(other, _)| *other == name);
            let name = if is_taken { format_ident!("{name}_{}", self.fields.len()) } else { name };
            self.fields.push((name.clone(), value));
            name
        });
        *expr = match (is_closure, self.is_move) {
            (true, _) => parse_quote!((#rt::Code::get(&#captured.#name))),
            (false, true) => parse_quote!(#captured.#name),
            (false, false) => parse_quote!((*#captured.#name)),
        };
    }
}

/// The expansion of a marked closure, or of a marked path to a function.
pub fn expand(marked: &Expr, scope: &Scope, closures: &[usize], errors: &mut Errors) -> Expr {
    match marked {
        Expr::Closure(closure) => of_closure(closure.clone(), scope, closures, errors),
        path => Expr::Verbatim(of_function(path, errors)),
    }
}

fn of_closure(
    mut closure: ExprClosure,
    scope: &Scope,
    closures: &[usize],
    errors: &mut Errors,
) -> Expr {
    let (rt, [captured, owned, this]) = (runtime(), ["captured", "owned", "this"].map(hidden));
    let (body, is_move) = (&closure.body, closure.capture.is_some());
    let mut body: Block = parse_quote!({ #body });
    normalise_macros(&mut body);
    let (outside, fields) = (scope.depth(), Vec::new());
    let mut captures = Captures { scope: scope.clone(), outside, is_move, closures, fields };
    closure.inputs.iter().for_each(|input| captures.scope.bind(input, Sort::Unknown));
    captures.block(&mut body);
    let mut parameters = Scope::default();
    parameters.add(captured.clone(), Sort::Unknown);
    closure.inputs.iter().for_each(|input| parameters.bind(input, Sort::Unknown));
    let (names, values): (Vec<_>, Vec<_>) = captures.fields.into_iter().unzip();

    let mut shadow = Shadow::new(errors, Scope::default());
    shadow.scope.add(captured.clone(), Sort::Unknown);
    let mut params = vec![(Pattern::Bind(captured.to_string(), false, None, None), None)];
    let ((), declarations) = shadow.grouped(|shadow| {
        for input in &closure.inputs {
            let ty =
                if let syn::Pat::Type(typed) = input { shadow.probe_type(&typed.ty) } else { None };
            params.push((shadow.binding_pattern(&mut input.clone(), false, Sort::Unknown), ty));
        }
    });
    let mut copy = body.clone();
    let tree = function(params, shadow.block(&mut copy, None));
    // Inside the closure itself, the shadow has its parameters with their inferred types.
    let parts = shadow.parts(quote!(return { #declarations #copy }), &tree, closure.or1_token.span);
    let (slots, dead_code, source) = (parts.slots, parts.dead_code, parts.source);
    closure.capture = Some(Default::default());
    crate::clause::strip(&mut body);
    let import = crate::callbacks::inline(&mut body, None);
    body.stmts.splice(..0, import);
    optimise::body(&mut body, parameters);
    closure.attrs.push(optimise::always_inline());
    *closure.body = Expr::Verbatim(quote!({
        #[allow(unused_variables)]
        let #captured = &#owned;
        #dead_code
        #[allow(unused_braces, unused_parens)]
        #body
    }));

    let types: Vec<_> = (0..names.len()).map(|number| format_ident!("T{number}")).collect();
    let holder = parse_quote!(struct __Captures<#(#types),*> { #(#names: #types),* });
    let described = derive::expand(&holder, errors);
    let offer = quote! {
        #slots
        let #this = #rt::slot();
        unsafe { #rt::offer_closure(#this, &#owned, move || #source) };
        // The closure is the block's value, and so learns its signature from the context.
        if false { break '__closure #rt::value_in(#this); }
        #closure
    };
    let mut block: syn::ExprBlock = parse_quote!('__closure: {
        #[derive(Clone, Copy)]
        #[allow(non_snake_case, dead_code)]
        #holder
        let #owned = __Captures { #(#names: #values),* };
    });
    block.block.stmts.insert(1, Stmt::Item(syn::Item::Verbatim(described)));
    block.block.stmts.push(Stmt::Expr(Expr::Verbatim(offer), None));
    Expr::Block(block)
}

/// The tree is that of a function with no parameters, which returns the one that is named.
fn of_function(path: &Expr, errors: &mut Errors) -> TokenStream {
    let (rt, this, mut copy) = (runtime(), hidden("this"), path.clone());
    let mut shadow = Shadow::new(errors, Scope::default());
    let (body, declarations) = shadow.grouped(|shadow| shadow.passed(&mut copy));
    let tied = quote!({ #declarations #rt::val(#this, #copy) });
    let (probes, source) = shadow.source(tied, &function(Vec::new(), body), place::start(path));
    let path = path.to_token_stream();
    quote!({
        let #this = #rt::slot();
        #probes
        unsafe { #rt::offer_closure(#this, &(), move || #source) };
        #rt::val(#this, #path)
    })
}

fn function(params: Vec<(Pattern, Option<crate::tree::ProbeId>)>, body: Node) -> Function {
    Function {
        name: "a closure".into(),
        receiver: None,
        params,
        result: None,
        is_stand_in: false,
        is_promised: false,
        counts_calls: false,
        body,
    }
}
