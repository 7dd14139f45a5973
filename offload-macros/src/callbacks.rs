//! Has offloaded code pass its closures to the runtime's `inlined` forms of `map`, `sum` and their like.
//!
//! This picks the calls by their names. rustc picks by the receiver's type whether they are those of `std`.

use std::collections::HashMap;

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident};
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Expr, ExprCall, ExprMethodCall, Ident, RangeLimits, Signature, Stmt, TypeParamBound,
    parse_quote,
};

use crate::forgotten::{is_of_std, mentions};
use crate::names::{self, is_among, runtime};
use crate::place::{bare, bare_mut, variable};
use crate::shadow::NUMERIC_METHODS;

const ADAPTORS: &str = "map filter filter_map flat_map take_while copied enumerate zip chain";
const CONSUMERS: &str = "fold for_each reduce min_by max_by min_by_key max_by_key";
/// These borrow their receiver, so a trait of the user's could have one that lookup finds first.
const SEARCHES: &str = "any all find find_map position";
const OTHERS: &str = "sum product count min max and_then map_or then from_fn";

/// Returns the import that the body then needs. `signature` is that of the function whose body this is.
#[must_use]
pub fn inline(block: &mut Block, signature: Option<&Signature>) -> Option<Stmt> {
    if !names::has_word(&block, &format!("{ADAPTORS} {CONSUMERS} {SEARCHES} {OTHERS}")) {
        return None;
    }
    let mut calls = Calls::default();
    count_words(block.to_token_stream(), &mut calls.words);
    if signature.is_some_and(returns_any_iterator) {
        calls.last_of(block);
    }
    calls.visit_block_mut(block);
    let rt = runtime();
    calls
        .has_started
        .then(|| parse_quote!(#[allow(unused_imports)] use #rt::inlined::Otherwise as _;))
}

/// Whether it asks nothing more of its result.
fn returns_any_iterator(signature: &Signature) -> bool {
    let syn::ReturnType::Type(_, ty) = &signature.output else { return false };
    matches!(&**ty, syn::Type::ImplTrait(result) if result.bounds.iter().all(|bound| match bound {
        TypeParamBound::Trait(bound) => bound.path.segments.last().is_some_and(|it| it.ident == "Iterator"),
        _ => true,
    }))
}

#[derive(Default)]
struct Calls {
    has_started: bool,
    /// How often each word occurs in the body.
    words: HashMap<String, usize>,
    /// The variables that are used once, and were declared since the start of the innermost loop or closure.
    movable: Vec<Ident>,
    /// Those of them at which a chain starts.
    chained: Vec<Ident>,
}

fn count_words(code: TokenStream, counts: &mut HashMap<String, usize>) {
    for token in code {
        match token {
            TokenTree::Ident(word) => *counts.entry(word.to_string()).or_default() += 1,
            TokenTree::Group(group) => count_words(group.stream(), counts),
            _ => {}
        }
    }
}

/// The name and the value of a `let` with no type and no `mut`.
fn binding(stmt: &mut Stmt) -> Option<(&Ident, &mut Expr)> {
    match stmt {
        Stmt::Local(syn::Local { pat: syn::Pat::Ident(name), init: Some(init), .. }) => {
            Some((&name.ident, &mut *init.expr))
                .filter(|_| name.by_ref.is_none() && name.mutability.is_none())
        }
        _ => None,
    }
}

impl VisitMut for Calls {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    /// It goes backwards, to meet a variable's use before its value.
    fn visit_block_mut(&mut self, block: &mut Block) {
        let declared = block.stmts.iter_mut().filter_map(|stmt| Some(binding(stmt)?.0.clone()));
        self.movable.extend(declared.filter(|name| self.words.get(&name.to_string()) == Some(&2)));
        for stmt in block.stmts.iter_mut().rev() {
            if let Some((name, value)) = binding(stmt) {
                self.movable.retain(|other| other != name);
                if self.chained.contains(name) {
                    self.chain(value);
                }
            }
            self.visit_stmt_mut(stmt);
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::ForLoop(looped) => self.chain(&mut looped.expr),
            Expr::MethodCall(call) if is_consumer(call) => self.chain(expr),
            Expr::MethodCall(call) => self.value(call),
            Expr::Call(call) => from_fn(call),
            _ => {}
        }
        let may_repeat =
            matches!(expr, Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_) | Expr::Closure(_));
        let around = may_repeat.then(|| std::mem::take(&mut self.movable));
        visit_mut::visit_expr_mut(self, expr);
        self.movable.extend(around.into_iter().flatten());
    }
}

impl Calls {
    /// A chain whose type nothing else sees.
    fn chain(&mut self, end: &mut Expr) {
        let links = links(end);
        let base = links.last().map_or(&*end, |innermost| &innermost.receiver);
        self.chained.extend(self.movable(base).cloned());
        if links.last().is_none_or(|innermost| is_started(innermost)) {
            return;
        }
        // A marked function may return such a chain.
        let hides_closures = match bare(base) {
            Expr::MethodCall(call) => !is_of_std(&call.method),
            base => matches!(base, Expr::Call(_)),
        };
        let is_costly = |link: &&ExprMethodCall| {
            hides_closures
                || !is_among("zip chain", &link.method) && link.args.last().is_some_and(may_index)
        };
        // Before that, `std`'s adaptors will do, but for those that have loops of their own.
        let is_needed =
            |link: &&ExprMethodCall| is_costly(link) || is_among("flat_map chain", &link.method);
        let first = links.iter().rposition(is_needed).filter(|_| links.iter().any(is_costly));
        let Some(first) = first else { return };
        let mut link = end;
        for depth in (0..=first).rev() {
            let Expr::MethodCall(call) = bare_mut(link) else { unreachable!("it is a link") };
            match call.args.last_mut() {
                Some(other) if is_among("zip chain", &call.method) => self.chain(other),
                Some(Expr::Closure(inner)) if call.method == "flat_map" => {
                    self.result(&mut inner.body)
                }
                _ => {}
            }
            if depth == 0 {
                return self.start(call, "if_iterator");
            }
            link = &mut call.receiver;
        }
    }

    fn movable<'e>(&self, expr: &'e Expr) -> Option<&'e Ident> {
        variable(expr).filter(|name| self.movable.contains(name))
    }

    fn result(&mut self, body: &mut Expr) {
        match body {
            Expr::Block(body) => self.last_of(&mut body.block),
            _ => self.chain(body),
        }
    }

    /// Other results would have another type.
    fn last_of(&mut self, block: &mut Block) {
        if !names::has_word(&block, "return")
            && let Some(Stmt::Expr(last, None)) = block.stmts.last_mut()
        {
            self.chain(last);
        }
    }

    fn value(&mut self, call: &mut ExprMethodCall) {
        let kind = match &*names::text(&call.method) {
            "map" => "if_mappable",
            "filter" | "and_then" | "map_or" => "if_option",
            "then" => "if_bool",
            _ => return,
        };
        if call.turbofish.is_none() && call.args.last().is_some_and(may_index) && !is_started(call)
        {
            self.start(call, kind);
        }
    }

    fn start(&mut self, call: &mut ExprMethodCall, kind: &str) {
        let (rt, kind, mut receiver) =
            (runtime(), format_ident!("{kind}"), bare(&call.receiver).clone());
        // A method may only borrow a place.
        let is_value = match &receiver {
            Expr::Path(_) if self.movable(&receiver).is_some() => true,
            Expr::Path(_) => variable(&receiver)
                .is_some_and(|name| is_constant(name) && !mentions(&format!("static {name}"))),
            Expr::Range(range)
                if range.start.is_some() && matches!(range.limits, RangeLimits::Closed(_)) =>
            {
                receiver = parse_quote!(#rt::counted(#receiver));
                true
            }
            other => matches!(
                other,
                Expr::MethodCall(_)
                    | Expr::Call(_)
                    | Expr::Range(_)
                    | Expr::Array(_)
                    | Expr::Binary(_)
            ),
        };
        if is_value {
            *call.receiver = parse_quote!(#rt::inlined::Start(#receiver).if_known().#kind());
            self.has_started = true;
        }
    }
}

fn is_constant(name: &Ident) -> bool {
    name.to_string().len() > 1 && !name.to_string().contains(char::is_lowercase)
}

fn is_consumer(call: &ExprMethodCall) -> bool {
    match &*names::text(&call.method) {
        "sum" | "product" => call.args.is_empty(),
        _ if call.turbofish.is_some() => false,
        "min" | "max" | "count" => call.args.is_empty(),
        name => is_among(CONSUMERS, name) || is_search(&call.method),
    }
}

/// Whether a call of this name on an iterator is taken for that of `std`. The shadow has rustc confirm it.
pub fn is_search(name: &Ident) -> bool {
    is_among(SEARCHES, name) && !mentions(&format!("fn {}", names::text(name)))
}

/// The calls of a chain that the runtime has, from the last one back.
fn links(end: &Expr) -> Vec<&ExprMethodCall> {
    let (mut links, mut rest) = (Vec::new(), end);
    while let Expr::MethodCall(call) = bare(rest)
        && (is_among(ADAPTORS, &call.method) && call.turbofish.is_none()
            || links.is_empty() && is_consumer(call))
    {
        links.push(call);
        rest = &call.receiver;
    }
    links
}

fn is_start(call: &ExprMethodCall) -> bool {
    matches!(&*call.receiver, Expr::MethodCall(before) if before.method == "if_known")
}

/// Whether the call is a link of a chain that has been rewritten.
fn is_started(call: &ExprMethodCall) -> bool {
    let first = links(&call.receiver).last().copied().unwrap_or(call);
    matches!(&*first.receiver, Expr::MethodCall(start) if is_start(start))
}

fn from_fn(call: &mut ExprCall) {
    let ExprCall { func, args, .. } = &*call;
    if let Expr::Path(syn::ExprPath { path, .. }) = &**func
        && let [.., module, function] = Vec::from_iter(&path.segments)[..]
        && (module.ident == "array" && function.ident == "from_fn")
        && (args.len() == 1 && may_index(&args[0]) && !mentions("mod array"))
    {
        let rt = runtime();
        *call = parse_quote!(#rt::inlined::from_fn(#func, #args));
    }
}

/// Whether an argument may be a function that indexes something, or calls one that does.
fn may_index(argument: &Expr) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_expr(&mut self, expr: &Expr) {
            self.0 |= match expr {
                Expr::Index(_) => true,
                Expr::Call(call) => !names::has_word(&call.func, "Some Ok Err"),
                Expr::MethodCall(call) => {
                    !NUMERIC_METHODS.iter().any(|name| call.method == name)
                        && !is_among("cmp partial_cmp total_cmp unwrap len", &call.method)
                }
                _ => false,
            };
            visit::visit_expr(self, expr);
        }
    }
    let Expr::Closure(closure) = bare(argument) else { return variable(argument).is_some() };
    let mut search = Search(false);
    search.visit_expr(&closure.body);
    search.0
}
