//! Turns device code, in place, into its shadow, and returns its tree.
//!
//! The shadow stands after a call that never returns. Such code is type-checked but not
//! borrow-checked, so a probe only has to preserve types. Each probe ties a type to a zero-sized
//! *slot*; one closure for each statement carries its slots' types out to live code.

mod call;
mod expr;
mod macros;
mod operator;
mod pattern;

pub use macros::{named_in_format, normalise_macros};
pub use operator::{NUMERIC_METHODS, binary_name};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, Expr, Ident, Item, Pat, Stmt, Type};

use crate::names::{self, Runtime, hidden};
use crate::scope::{Scope, Sort};
use crate::tree::{Json, Node, node};
use crate::{Errors, place};

pub type ProbeId = (usize, usize);

/// The probes of one statement.
#[derive(Default)]
struct Group {
    slots: Vec<Ident>,
    probes: Vec<TokenStream>,
    /// Taken when its first probe is made.
    number: Option<usize>,
}

pub struct Shadow<'a> {
    pub errors: &'a mut Errors,
    pub scope: Scope,
    /// The device library has trees but no shadow: it is typed by its arguments.
    untyped: bool,
    /// In a function, `self` becomes a parameter of the shadow's closure under another name.
    pub renames_self: bool,
    /// Type parameters that stand for closures or iterators, which have no description.
    pub opaque: Vec<Ident>,
    group: Group,
    groups: usize,
    slots: usize,
}

impl<'a> Shadow<'a> {
    pub fn new(errors: &'a mut Errors, scope: Scope) -> Self {
        let (opaque, group) = Default::default();
        Shadow {
            errors,
            scope,
            untyped: false,
            renames_self: false,
            opaque,
            group,
            groups: 0,
            slots: 0,
        }
    }

    pub fn untyped(errors: &'a mut Errors) -> Self {
        Shadow { untyped: true, ..Shadow::new(errors, Scope::default()) }
    }

    pub fn slot(&mut self) -> Ident {
        self.slots += 1;
        let slot = hidden(format_args!("s{}", self.slots));
        self.group.slots.push(slot.clone());
        slot
    }

    pub fn probe(&mut self, probe: TokenStream) -> ProbeId {
        let number = *self.group.number.get_or_insert_with(|| {
            self.groups += 1;
            self.groups - 1
        });
        self.group.probes.push(probe);
        (number, self.group.probes.len() - 1)
    }

    /// Ties the type of a value to a new slot.
    fn watch_value(&mut self, expr: &mut Expr, span: Span) -> Ident {
        let (slot, rt) = (self.slot(), Runtime(span));
        *expr = Expr::Verbatim(quote_spanned!(span=> #rt::val(#slot, #expr)));
        slot
    }

    /// Ties the type of a place to a new slot, and leaves it a place.
    fn watch_place(&mut self, expr: &mut Expr, span: Span) -> Ident {
        let (slot, rt) = (self.slot(), Runtime(span));
        *expr = Expr::Verbatim(quote_spanned!(span=> (*#rt::at(#slot, &(#expr)))));
        slot
    }

    fn probe_type_of(&mut self, expr: &mut Expr, span: Span) -> Option<ProbeId> {
        if self.untyped {
            return None;
        }
        let (slot, rt) = (self.watch_value(expr, span), Runtime(span));
        Some(self.probe(quote_spanned!(span=> #rt::type_in(#slot))))
    }

    /// Whether a written type names a closure or an iterator, or leaves a part to inference.
    fn is_opaque(&self, ty: &Type) -> bool {
        fn mentions(tokens: TokenStream, test: &impl Fn(&Ident) -> bool) -> bool {
            tokens.into_iter().any(|token| match token {
                proc_macro2::TokenTree::Ident(ident) => test(&ident),
                proc_macro2::TokenTree::Group(group) => mentions(group.stream(), test),
                _ => false,
            })
        }
        mentions(ty.to_token_stream(), &|ident| {
            ident == "_" || ident == "impl" || self.opaque.contains(ident)
        })
    }

    pub fn probe_type(&mut self, ty: &Type) -> Option<ProbeId> {
        if self.untyped || matches!(ty, Type::Never(_)) || self.is_opaque(ty) {
            return None;
        }
        let span = syn::spanned::Spanned::span(ty);
        let rt = Runtime(span);
        Some(self.probe(quote_spanned!(span=> #rt::type_of::<#ty>())))
    }

    /// A constant, which the runtime reads by value.
    fn constant(&mut self, expr: &mut Expr) -> Node {
        let span = place::start(expr);
        let (slot, rt, reader) = (self.slot(), Runtime(span), hidden("reader"));
        *expr = Expr::Verbatim(
            quote_spanned!(span=> #rt::konst(#slot, |#reader| #reader.read(&#expr))),
        );
        node!(Const, self.probe(quote_spanned!(span=> #rt::constant(#slot))))
    }

    fn refuse(&mut self, expr: &mut Expr, message: impl std::fmt::Display) -> Node {
        self.errors.add(&*expr, message);
        let rt = names::runtime();
        *expr = Expr::Verbatim(quote!(#rt::anything()));
        node!(Discard)
    }

    /// Runs `translate` with a group of its own, and returns the statements that declare that.
    pub fn grouped<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> (T, TokenStream) {
        let outer = std::mem::take(&mut self.group);
        let result = translate(self);
        let Group { slots, probes, number } = std::mem::replace(&mut self.group, outer);
        let (rt, name) = (names::runtime(), number.map(|number| hidden(format_args!("g{number}"))));
        let tie = name.map(|name| quote!(#rt::group(#name, move || [#(#probes),*]);));
        (result, quote!(#(let #slots = #rt::slot();)* #tie))
    }

    pub fn scoped<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.scope.depth();
        let result = translate(self);
        self.scope.truncate(depth);
        result
    }

    pub fn block(&mut self, block: &mut Block, label: Option<String>) -> Node {
        let (mut statements, mut tail, mut shadow) = (Vec::new(), None, Vec::new());
        let count = block.stmts.len();
        self.scoped(|this| {
            for (index, mut stmt) in std::mem::take(&mut block.stmts).into_iter().enumerate() {
                if let Stmt::Macro(call) = stmt {
                    let expr = Expr::Macro(syn::ExprMacro { attrs: call.attrs, mac: call.mac });
                    stmt = Stmt::Expr(
                        expr,
                        call.semi_token.or((index + 1 < count).then(Default::default)),
                    );
                }
                let ((), declarations) = this.grouped(|this| match &mut stmt {
                    Stmt::Local(local) => statements.push(this.local(local)),
                    Stmt::Expr(expr, None) if index + 1 == count => tail = Some(this.located(expr)),
                    Stmt::Expr(expr, _) => statements.push(node!(Expr, this.located(expr))),
                    Stmt::Item(item) => this.item(item),
                    Stmt::Macro(_) => unreachable!("turned into an expression"),
                });
                shadow.extend([Stmt::Item(Item::Verbatim(declarations)), stmt]);
            }
        });
        block.stmts = shadow;
        node!(Block, label, statements, tail)
    }

    fn item(&mut self, item: &mut Item) {
        match item {
            Item::Fn(function) => {
                crate::clause::take(&mut function.attrs);
                *item = Item::Verbatim(crate::item::function(function.clone(), false, self.errors));
            }
            Item::Impl(_) | Item::Macro(_) | Item::Trait(_) | Item::Mod(_) => {
                self.errors.add(&*item, "move this item out of the offloaded code");
                *item = Item::Verbatim(TokenStream::new());
            }
            _ => {}
        }
    }

    fn refuse_cfg(&mut self, attributes: &mut Vec<syn::Attribute>) {
        for cfg in attributes.extract_if(.., |attribute| attribute.path().is_ident("cfg")) {
            self.errors
                .add(cfg, "`#[cfg]` cannot stand inside offloaded code; write `if cfg!(..)`");
        }
    }

    fn local(&mut self, local: &mut syn::Local) -> Node {
        self.refuse_cfg(&mut local.attrs);
        let (mut init, mut otherwise, mut ty, mut sort) = (None, None, None, Sort::Unknown);
        if let Some(syn::LocalInit { expr, diverge, .. }) = &mut local.init {
            let span = place::start(expr);
            sort = self.sort(expr);
            init = Some(self.located(expr));
            // Only a reference can be coerced to the written type.
            if matches!(&local.pat, Pat::Type(typed) if typed.ty.to_token_stream().to_string().contains('&'))
            {
                ty = self.probe_type_of(expr, span);
            }
            otherwise = diverge.as_mut().map(|(_, block)| self.expr(block));
        }
        let pattern = self.binding_pattern(&mut local.pat, otherwise.is_some(), sort);
        node!(Let, pattern, ty, init, otherwise)
    }

    /// An expression, with its position.
    fn located(&mut self, expr: &mut Expr) -> Node {
        let span = place::start(expr);
        let node = self.expr(expr);
        self.at(span, node)
    }

    fn at(&self, span: Span, node: Node) -> Node {
        if self.untyped || node.0.starts_with("{\"At\"") {
            return node;
        }
        let (line, column) = names::position(span);
        node!(At, line, column, node)
    }

    /// The statements that hold the shadow, which is in `closure`, and an expression for its `Source`.
    pub fn source(self, closure: TokenStream, tree: &Node, at: Span) -> (TokenStream, TokenStream) {
        let (rt, tree) = (names::runtime(), tree.json());
        let groups: Vec<_> =
            (0..self.groups).map(|number| hidden(format_args!("g{number}"))).collect();
        let file = quote_spanned!(at=> ::core::file!());
        let probes = quote! {
            #(let #groups = #rt::slot();)*
            #[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            let () = if false {
                #rt::dead();
                use #rt::methods::*;
                let _ = #closure;
            };
        };
        let source = quote! {
            #rt::source(#file, #tree, ::core::cfg!(debug_assertions), &[#(#rt::probes(#groups)),*])
        };
        (probes, source)
    }
}
