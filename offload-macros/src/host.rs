//! Finds the directives in a host function.

use std::collections::HashMap;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::{Block, Expr, Ident, ReturnType, Signature, Stmt, Type};

use crate::clause::{self, Directive, Kind};
use crate::item::closures;
use crate::place::FieldPath;
use crate::region::{LocalMacro, Region, Seen};
use crate::scope::{Rewriter, Scope, primitive_name};
use crate::{Errors, forgotten, names, parallel};

pub struct Host<'a> {
    pub errors: &'a mut Errors,
    pub scope: Scope,
    /// The enclosing data regions, outermost first.
    pub regions: Vec<Region>,
    pub macros: Vec<LocalMacro>,
    pub seen: Seen,
    /// Where a loop first captured each path, by its text and the position of its variable.
    captured: HashMap<(String, Option<(u32, u32)>), Span>,
    in_async: bool,
    /// Whether a `?` here plainly has nowhere to go.
    returns_nothing: bool,
}

impl<'a> Host<'a> {
    /// For an expression that stands in no region.
    pub fn new(errors: &'a mut Errors, scope: Scope) -> Self {
        let (regions, macros, seen, captured, in_async, returns_nothing) = Default::default();
        Host { errors, scope, regions, macros, seen, captured, in_async, returns_nothing }
    }

    /// The address of a capture, which has no type if it or the `previous` one does not suit a loop.
    /// That error is at one spot for all the function's loops, so that rustc reports it once.
    pub fn vetted(
        &mut self,
        path: &FieldPath,
        address: TokenStream,
        previous: Option<&Ident>,
    ) -> TokenStream {
        let declaration = self.scope.find(&path.root).map(|depth| self.scope.declaration(depth));
        let key = (path.to_string(), declaration.map(names::position));
        let held = self.held(path).into_iter().find(|held| held.path == *path);
        let first = held.map_or(path.root.span(), |held| held.path.root.span());
        let at = *self.captured.entry(key).or_insert(first);
        if let [_, .., field] = &path.names()[..] {
            forgotten::suspect::field(field);
        }
        let probes = names::Probes(at);
        quote_spanned!(at=> (#probes::vetting::Capture(#address), #previous).0.vetted().0)
    }
}

pub fn expand(signature: &Signature, block: &mut Block, errors: &mut Errors) {
    let (serial, known_errors) = (block.clone(), errors.0.len());
    closures::copy_into_loops(signature, block, errors);
    let in_async = signature.asyncness.is_some();
    let returns_nothing = match &signature.output {
        ReturnType::Default => true,
        ReturnType::Type(_, ty) => matches!(**ty, Type::Tuple(_)) || primitive_name(ty).is_some(),
    };
    let mut host = Host { in_async, returns_nothing, ..Host::new(errors, Scope::default()) };
    host.scope.bind_parameters(signature);
    host.block(block);
    let captured = host.captured;
    let is_captured = |name: &Ident| {
        captured.contains_key(&(name.to_string(), Some(names::position(name.span()))))
    };
    forgotten::check_captures(signature, &serial, is_captured, errors);
    clause::refuse_leftovers(block, errors);
    if errors.0.len() == known_errors {
        forgotten::reword_errors(&signature.ident, &[signature, &serial], errors);
    }
    if errors.0.len() > known_errors
        || forgotten::is_affected(&signature.ident, &[signature as &dyn ToTokens, &serial])
    {
        // The serial program adds no errors of its own to ours.
        *block = serial;
        crate::parallel::rayon::make_headers_serial(block);
        block.stmts.splice(..0, errors.backstop_after(known_errors));
    }
    clause::strip(block);
}

impl Rewriter for Host<'_> {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn stmt(&mut self, stmt: &mut Stmt) {
        match stmt {
            Stmt::Macro(call) if call.attrs.iter().any(clause::is_offload) => {
                let call = call.clone();
                *stmt = Stmt::Expr(
                    Expr::Macro(syn::ExprMacro { attrs: call.attrs, mac: call.mac }),
                    call.semi_token,
                );
            }
            Stmt::Macro(call) => *stmt = self.macro_statement(call),
            Stmt::Local(local) => {
                let directives = clause::take(&mut local.attrs);
                match local.init.as_mut().and_then(|init| clause::attributes_of(&mut init.expr)) {
                    Some(attributes) => attributes.extend(directives),
                    None => directives.iter().for_each(|at| {
                        self.errors.add(at, "put this directive on a loop or a block")
                    }),
                }
            }
            Stmt::Item(syn::Item::Macro(syn::ItemMacro { ident: Some(name), mac, .. })) => {
                let (name, body, scope) = (name.clone(), mac.tokens.clone(), self.scope.clone());
                self.macros.push(LocalMacro { name, body, scope });
            }
            _ => {}
        }
    }

    fn expr(&mut self, expr: &mut Expr) {
        let attributes = clause::attributes_of(expr).map(clause::take).unwrap_or_default();
        let Some(first) = attributes.first() else {
            let is_async = matches!(
                expr,
                Expr::Async(_) | Expr::Closure(syn::ExprClosure { asyncness: Some(_), .. })
            );
            let outer = (self.in_async, self.returns_nothing);
            self.in_async |= is_async;
            self.returns_nothing &= !matches!(expr, Expr::Closure(_));
            match expr {
                Expr::Macro(call) => {
                    self.macro_expression(call).into_iter().for_each(|new| *expr = new)
                }
                Expr::Closure(syn::ExprClosure { capture, .. })
                | Expr::Async(syn::ExprAsync { capture, .. }) => {
                    let is_move = capture.is_some();
                    self.closure(expr, is_move)
                }
                _ => {
                    if !self.region_use(expr) {
                        self.descend(expr);
                    }
                }
            }
            (self.in_async, self.returns_nothing) = outer;
            return;
        };
        if self.in_async {
            self.errors.add(
                first,
                "a directive cannot stand in `async` code; move the loop into a plain function",
            );
        }
        let known_errors = self.errors.0.len();
        let directive = Directive::parse(&attributes, self.errors);
        // Without the clause that was meant, the body would seem to be wrong too.
        if self.errors.0.len() > known_errors {
            return self.expr(expr);
        }
        if let Some(fallible) = directive.find("fallible").filter(|_| self.returns_nothing) {
            let remedy =
                "make the function return `Result<_, offload::Error>`, or remove the clause";
            self.errors.add(fallible, format!("`fallible` leaves by `?`; {remedy}"));
        }
        let others = clause::attributes_of(expr).map(std::mem::take).unwrap_or_default();
        let expansion = match (directive.kind(), &mut *expr) {
            (Kind::Loop, Expr::ForLoop(looped)) => {
                self.note_loop(&directive, looped);
                parallel::expand(self, directive, looped)
            }
            (Kind::Target, Expr::Block(_) | Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_)) => {
                self.note_target(&directive, expr);
                parallel::expand_target(self, directive, expr)
            }
            (Kind::Target, _) => {
                return self.errors.add(first, "`target` goes on a block, a `for`, a `while` or a `loop`; put braces around this");
            }
            (Kind::Team, Expr::ForLoop(_)) => {
                self.expr(expr);
                quote::quote!(#expr)
            }
            (Kind::Team, _) => return self.errors.add(first, "`team` goes on a `for` loop"),
            (Kind::Data, _) => self.data_region(directive, expr),
            (Kind::Update, _) => self.update(&directive, expr),
            (Kind::Refill, _) => {
                return self.errors.add(first, "`refill` goes on a loop inside a parallel loop");
            }
            (Kind::Loop, _) => {
                let message = "only a `for` loop can run in parallel; write one, or `#[offload(data, map(..))]` to keep data on the device here";
                let advice = parallel::rayon::advice(expr);
                return self.errors.add(first, advice.as_deref().unwrap_or(message));
            }
        };
        *expr = Expr::Verbatim(quote::quote!(#(#others)* #expansion));
    }
}
