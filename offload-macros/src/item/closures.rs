//! A closure that a host function defines and a parallel loop uses is defined again in the loop's
//! body, where devices can see its code. One that is a parameter, or is marked, is captured instead.

use quote::quote;
use syn::{Block, Expr, ExprForLoop, Ident, Local, Pat, Signature, Stmt, parse_quote};

use super::marked_closure;
use crate::clause::{self, Directive, Kind};
use crate::names::runtime;
use crate::scope::{Rewriter, Scope, Sort};
use crate::sibling::Sibling;
use crate::{Errors, bounds, place};

/// A variable, and the depth in the scope of the binding that it meant.
type Use = (Ident, usize);

struct Definition {
    depth: usize,
    local: Local,
    /// A `mut` variable that it copied, and that may have changed since.
    snapshot: Option<Ident>,
    captures: Vec<Use>,
}

struct Closures<'a> {
    errors: &'a mut Errors,
    scope: Scope,
    uses: Vec<Use>,
    definitions: Vec<Definition>,
    /// The depths of the variables whose type leads to a marked closure's code, if there is one.
    typed: Vec<usize>,
    /// The depths of the parameters that are a `dyn Fn` or a function pointer.
    pointers: Vec<usize>,
    in_loop: bool,
}

pub fn copy_into_loops(signature: &Signature, block: &mut Block, errors: &mut Errors) {
    let mut scope = Scope::default();
    scope.bind_parameters(signature);
    let closures =
        bounds::closure_parameters(&Sibling::new(signature, &Default::default()).signature);
    let [typed, pointers] = [true, false].map(|wanted| {
        let chosen = closures.iter().filter(|(_, is_typed)| *is_typed == wanted);
        chosen.filter_map(|(name, _)| scope.find(name)).collect()
    });
    let (uses, definitions) = Default::default();
    Closures { errors, scope, uses, definitions, typed, pointers, in_loop: false }.block(block);
}

/// Takes the `#[offload]` off a closure or the name of a function, and tells whether it had one.
fn take_mark(expr: &mut Expr) -> bool {
    match expr {
        Expr::Closure(syn::ExprClosure { attrs, .. }) | Expr::Path(syn::ExprPath { attrs, .. })
            if attrs.iter().all(|attribute| matches!(attribute.meta, syn::Meta::Path(_))) =>
        {
            !clause::take(attrs).is_empty()
        }
        _ => false,
    }
}

impl Closures<'_> {
    /// The variables from outside that `visit` meets.
    fn captures(&mut self, visit: impl FnOnce(&mut Self)) -> Vec<Use> {
        let (first, outside) = (self.uses.len(), self.scope.depth());
        visit(self);
        self.uses[first..].iter().filter(|(_, depth)| *depth < outside).cloned().collect()
    }

    /// The definitions that a loop needs, directly or through one another, in source order.
    /// Adds what those capture to `captures`.
    fn needed(&mut self, captures: &mut Vec<Use>, body_scope: &Scope) -> Vec<(Ident, Stmt)> {
        let mut needed = Vec::new();
        for definition in self.definitions.iter().rev() {
            let Some((name, _)) = captures.iter().find(|(_, depth)| *depth == definition.depth)
            else {
                continue;
            };
            let is_hidden = |(name, depth): &&Use| body_scope.find(name) != Some(*depth);
            if let Some(copied) = &definition.snapshot {
                let problem = format!(
                    "a parallel loop cannot call `{name}`, which holds a copy of `mut {copied}`"
                );
                self.errors.add(
                    name,
                    format!("{problem}; remove its `move`, or define it inside the loop"),
                );
            } else if let Some((other, _)) = definition.captures.iter().find(is_hidden) {
                let problem =
                    format!("`{name}` uses a `{other}` that a later one hides from this loop");
                self.errors.add(name, format!("{problem}; rename one of them"));
            }
            needed.insert(0, (name.clone(), Stmt::Local(definition.local.clone())));
            captures.extend(definition.captures.iter().cloned());
        }
        if let Some((name, _)) = captures.iter().find(|(_, depth)| self.pointers.contains(depth)) {
            let problem = format!(
                "a parallel loop cannot call the parameter `{name}`, whose code it cannot see"
            );
            let remedy = "take an `impl Fn` instead, and mark the closure: `#[offload] |x| ..`";
            self.errors.add(name, format!("{problem}; {remedy}"));
        }
        needed
    }

    fn parallel_loop(&mut self, mut looped: ExprForLoop, collapse: usize) -> Option<Expr> {
        let (mut serial, outside) = (parse_quote!({ #looped }), self.scope.clone());
        let mut innermost = &mut looped;
        self.scope.bind(&innermost.pat, Sort::Unknown);
        for _ in 1..collapse {
            let [Stmt::Expr(Expr::ForLoop(inner), _)] = &mut innermost.body.stmts[..] else {
                self.scope = outside;
                return None;
            };
            self.scope.bind(&inner.pat, Sort::Unknown);
            innermost = inner;
        }
        let was_in_loop = std::mem::replace(&mut self.in_loop, true);
        let mut captures = self.captures(|this| this.block(&mut innermost.body));
        self.in_loop = was_in_loop;
        let body_scope = std::mem::replace(&mut self.scope, outside);
        let (names, locals): (Vec<_>, Vec<_>) =
            self.needed(&mut captures, &body_scope).into_iter().unzip();
        captures.retain(|(_, depth)| self.typed.contains(depth));
        captures.sort_by_key(|(_, depth)| *depth);
        captures.dedup_by_key(|(_, depth)| *depth);
        let marked: Vec<_> = captures.into_iter().map(|(name, _)| name).collect();
        names.first().or(marked.first())?;
        let (rt, body) = (runtime(), &innermost.body);
        innermost.body =
            parse_quote!({ #(let #marked = #rt::Code::get(&#marked);)* #(#locals)* #body; });
        // The originals take their types from the serial loop, which is never run.
        clause::strip(&mut serial);
        let typed = quote!({
            #(let _ = &#names;)*
            #[allow(warnings, unused, clippy::all)]
            let () = if false { #rt::dead(); #serial };
        });
        // A call through two references goes by a function that may not be inlined.
        let stars = marked.iter().map(|name| self.scope.borrow(name).map(|_| quote!(*)));
        let mut block: Block = parse_quote!({ #(let #marked = #rt::Code(&#stars #marked);)* });
        block.stmts.splice(..0, names.first().map(|_| Stmt::Expr(Expr::Verbatim(typed), None)));
        block.stmts.push(Stmt::Expr(Expr::ForLoop(looped), None));
        Some(Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block }))
    }
}

impl Rewriter for Closures<'_> {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn stmt(&mut self, stmt: &mut Stmt) {
        let Stmt::Local(local) = stmt else { return };
        if !matches!(&local.pat, Pat::Ident(name) if name.mutability.is_none()) {
            return;
        }
        let mut value = local.init.as_ref().map(|init| (*init.expr).clone());
        if !self.in_loop && value.as_mut().is_some_and(take_mark) {
            self.typed.push(self.scope.depth());
        } else if let Some(closure @ Expr::Closure(_)) = &mut value {
            let is_move = matches!(closure, Expr::Closure(c) if c.capture.is_some());
            let captures = self.captures(|this| this.expr(closure));
            let copied = captures.iter().find(|(_, depth)| is_move && self.scope.is_mut(*depth));
            let (depth, snapshot) = (self.scope.depth(), copied.map(|(name, _)| name.clone()));
            self.definitions.push(Definition { depth, local: local.clone(), snapshot, captures });
        }
    }

    fn block(&mut self, block: &mut Block) {
        let known = (self.definitions.len(), self.typed.len());
        Statements(self).block(block);
        self.definitions.truncate(known.0);
        self.typed.truncate(known.1);
    }

    fn expr(&mut self, expr: &mut Expr) {
        if !self.in_loop && take_mark(expr) {
            let defined = self.definitions.iter().map(|definition| definition.depth);
            let closures = Vec::from_iter(defined.chain(self.typed.iter().copied()));
            *expr = marked_closure::expand(expr, &self.scope, &closures, self.errors);
            return;
        }
        let found =
            place::variable(expr).and_then(|name| Some((name.clone(), self.scope.find(name)?)));
        self.uses.extend(found);
        if let Expr::ForLoop(looped) = expr
            && let attributes @ [_, ..] = &clause::take(&mut looped.attrs.clone())[..]
            && let directive = Directive::parse(attributes, &mut Errors::default())
            && matches!(directive.kind(), Kind::Loop)
        {
            if let Some(block) = self.parallel_loop(looped.clone(), directive.collapse.unwrap_or(1))
            {
                *expr = block;
            }
            return;
        }
        // A closure is not in scope in its own body, whose first variable takes its depth.
        let depth = self.scope.depth();
        let own = self.definitions.pop_if(|definition| definition.depth == depth);
        self.descend(expr);
        self.definitions.extend(own);
    }
}

/// Gives [`Closures::block`] the walk that it overrides.
struct Statements<'c, 'a>(&'c mut Closures<'a>);

impl Rewriter for Statements<'_, '_> {
    fn scope(&mut self) -> &mut Scope {
        self.0.scope()
    }

    fn stmt(&mut self, stmt: &mut Stmt) {
        self.0.stmt(stmt);
    }

    fn expr(&mut self, expr: &mut Expr) {
        self.0.expr(expr);
    }
}
