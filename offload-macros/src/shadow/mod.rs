//! Turns device code, in place, into its shadow, and returns its tree.
//!
//! The shadow stands after a call that never returns. Such code is type-checked but not
//! borrow-checked, so a probe only has to preserve types. Each probe ties a type to a zero-sized
//! *slot*; one closure for each statement carries its slots' types out to live code.

mod agreement;
mod call;
mod conditions;
mod expr;
mod macros;
mod matrix_macros;
mod operator;
mod operator_paths;
mod pattern;
mod search;
mod sort;
mod statement;

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub use agreement::HIDDEN_METHOD_REMEDY;
pub use macros::{named_in_format, normalise_macros};
use nanoserde::SerJson;
pub use operator::Operation;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
pub use sort::NUMERIC_METHODS;
use syn::{Expr, Ident, Type};

use crate::ends::Ends;
use crate::names::{self, Probes, Runtime, hidden};
use crate::place::FieldPath;
use crate::scope::Scope;
use crate::tree::{Node, ProbeId};
use crate::{Errors, place};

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
    /// `self` has become a variable of the shadow's closure, under another name.
    pub renames_self: bool,
    /// Type parameters that stand for closures or iterators, which have no description.
    pub opaque: Vec<Ident>,
    /// In a loop, how much of the scope is the host's, and what of that the body may write.
    pub captured: usize,
    pub writable: &'a [FieldPath],
    /// The code is a target's, which may also change those as a whole.
    pub is_in_target: bool,
    /// Where the code itself bound a variable, by its depth in the scope.
    bound_at: HashMap<usize, syn::Ident>,
    /// The methods that the code calls, and with how many arguments.
    decoys: BTreeMap<String, BTreeSet<usize>>,
    sought: search::Sought,
    group: Group,
    groups: usize,
    slots: usize,
}

impl<'a> Shadow<'a> {
    pub fn new(errors: &'a mut Errors, scope: Scope) -> Self {
        let (opaque, bound_at, sought, group) = Default::default();
        Shadow {
            errors,
            scope,
            untyped: false,
            renames_self: false,
            opaque,
            captured: 0,
            writable: &[],
            is_in_target: false,
            bound_at,
            decoys: BTreeMap::new(),
            sought,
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
        let slot = names::located(self.slot(), span);
        *expr = Expr::Verbatim(Ends::of(expr).call("val", quote!(#slot, #expr)));
        slot
    }

    /// Ties the type of a place to a new slot, and leaves it a place.
    fn watch_place(&mut self, expr: &mut Expr, span: Span) -> Ident {
        let (slot, ends) = (names::located(self.slot(), span), Ends::of(expr));
        let borrowed = quote_spanned!(span=> #slot, &(#expr));
        *expr = Expr::Verbatim(ends.deref(ends.call("at", borrowed)));
        slot
    }

    fn probe_type_of(&mut self, expr: &mut Expr, span: Span) -> Option<ProbeId> {
        if self.untyped {
            return None;
        }
        let slot = self.watch_value(expr, span);
        Some(self.probe_type_in(slot, span))
    }

    fn probe_type_in(&mut self, slot: Ident, span: Span) -> ProbeId {
        let (slot, probes) = (names::argument(slot, span), Probes(span));
        self.probe(quote_spanned!(span=> #probes::type_in(#slot)))
    }

    /// Whether a written type names a closure or an iterator of `std`, or leaves a part to inference.
    fn is_opaque(&self, ty: &Type) -> bool {
        const WORDS: &str = "_ impl AnyIterator RangeInclusive RangeFrom Iter IterMut IntoIter Chunks \
            ChunksExact Windows Copied Cloned Enumerate Rev StepBy Zip";
        let is_opaque =
            |ident: &Ident| names::is_among(WORDS, ident) || self.opaque.contains(ident);
        names::find_word(ty.to_token_stream(), &is_opaque).is_some()
    }

    pub fn probe_type(&mut self, ty: &Type) -> Option<ProbeId> {
        if self.untyped || matches!(ty, Type::Never(_)) || self.is_opaque(ty) {
            return None;
        }
        let span = syn::spanned::Spanned::span(ty);
        crate::forgotten::suspect::written_type(ty);
        let probes = Probes(span);
        Some(self.probe(quote_spanned!(span=> #probes::type_of::<#ty, _>(()))))
    }

    /// A constant, which the runtime reads by value.
    fn constant(&mut self, expr: &mut Expr) -> Node {
        let span = place::start(expr);
        let (slot, rt, reader) =
            (names::located(self.slot(), span), Runtime(span), hidden("reader"));
        let probes = Probes(span);
        let (read, reading) = match place::bare(expr) {
            Expr::Call(syn::ExprCall { func, .. }) => {
                ("constant_call", quote_spanned!(span=> #probes::reader(#reader).call(#func)))
            }
            _ => ("constant", quote_spanned!(span=> #probes::reader(#reader).read(&#expr))),
        };
        let read = Ident::new(read, span);
        let value = quote_spanned!(span=> #rt::konst(#slot, |#reader| #reading));
        // As for a call's result, a field keeps rustc from expecting the type after a coercion.
        *expr = Expr::Verbatim(Ends::of(expr).field_of_tuple(value, 0));
        Node::Const(self.probe(quote_spanned!(span=> #rt::#read(#slot))))
    }

    fn refuse(&mut self, expr: &mut Expr, message: impl std::fmt::Display) -> Node {
        self.errors.add(&*expr, message);
        let rt = names::runtime();
        *expr = Expr::Verbatim(quote!(#rt::anything()));
        Node::Discard
    }

    /// Runs `translate` with a group of its own, and returns the statements that declare that.
    pub fn grouped<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> (T, TokenStream) {
        let (result, statements) = self.grouped_parts(translate);
        (result, statements.into_iter().collect())
    }

    fn grouped_parts<T>(
        &mut self,
        translate: impl FnOnce(&mut Self) -> T,
    ) -> (T, Vec<TokenStream>) {
        let outer = std::mem::take(&mut self.group);
        let result = translate(self);
        let Group { slots, probes, number } = std::mem::replace(&mut self.group, outer);
        let (rt, name) = (names::runtime(), number.map(group_name));
        let tie = name.map(|name| quote!(#rt::group(#name, move || [#(#probes),*]);));
        (result, slots.iter().map(|slot| quote!(let #slot = #rt::slot();)).chain(tie).collect())
    }

    pub fn scoped<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.scope.depth();
        let result = translate(self);
        self.scope.truncate(depth);
        result
    }

    /// An expression, with its position.
    fn located(&mut self, expr: &mut Expr) -> Node {
        let span = place::start(expr);
        let node = self.expr(expr);
        self.at(span, node)
    }

    fn at(&self, span: Span, node: Node) -> Node {
        if self.untyped || matches!(node, Node::At(..)) {
            return node;
        }
        let (line, column) = names::position(span);
        Node::At(line, column, Box::new(node))
    }

    /// The statements that hold the shadow, which is in `closure`, and an expression for its `Source`.
    pub fn source(
        self,
        closure: TokenStream,
        tree: &impl SerJson,
        at: Span,
    ) -> (TokenStream, TokenStream) {
        let Parts { slots, dead_code, source } = self.parts(closure, tree, at);
        (quote!(#slots #dead_code), source)
    }

    pub fn parts(self, shadow: TokenStream, tree: &impl SerJson, at: Span) -> Parts {
        let (rt, tree) = (names::runtime(), tree.serialize_json());
        let groups: Vec<_> = (0..self.groups).map(group_name).collect();
        let file = quote_spanned!(at=> ::core::file!());
        let (decoys, overflow_checks) = (self.decoys(at), crate::flags::overflow_checks());
        let (import_probes, searches) = (names::import_probes(), self.sought.declarations());
        Parts {
            slots: quote!(#(let #groups = #rt::slot();)*),
            dead_code: quote! {
                #[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
                let () = if false {
                    #rt::dead();
                    use #rt::methods::*;
                    #import_probes
                    #decoys
                    #searches
                    let _ = #shadow;
                };
            },
            source: quote!(#rt::source(#file, #tree, #overflow_checks, &[#(#rt::probes(#groups)),*])),
        }
    }
}

pub struct Parts {
    /// Statements that declare what the other two share.
    pub slots: TokenStream,
    /// The statement that holds the shadow.
    pub dead_code: TokenStream,
    /// An expression for the `Source`.
    pub source: TokenStream,
}

fn group_name(number: usize) -> Ident {
    hidden(format_args!("g{number}"))
}
