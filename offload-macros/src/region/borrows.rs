//! The borrows through which rustc keeps host code away from a region's variables.
//!
//! The region borrows each variable when it starts, which ends every older borrow. From then on code
//! can reach the variable in four ways. By its name: `uses` decides those, and words the errors. And
//! in three that spelling does not show, which stand under a real borrow:
//!
//! - a macro may do anything with a name that it is given, or that it saw where it was defined;
//! - a `move` closure takes a variable with it, even to ask its length;
//! - `self.u` may be `self.base.u`, by way of `Deref`.
//!
//! One borrow for the whole region would not do: loops, views and `update` blocks borrow the variable
//! themselves, and what they borrow may outlive them.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, ExprForLoop, Ident, Macro, Stmt};

use super::{Variable, mentions};
use crate::clause::{Direction, Directive};
use crate::host::Host;
use crate::names::{self, hidden, runtime};
use crate::place::{self, FieldPath};
use crate::scope::{self, Rewriter};

/// What the walk of a host function has seen, as far as borrows depend on it.
#[derive(Default)]
pub struct Seen {
    /// The root of each use of a region's variable that was allowed, in order.
    allowed: Vec<Ident>,
    /// The root of each use of a region's variable or of a field beside it, in order.
    named: Vec<Ident>,
    /// The roots that a `move` closure or a macro may have copied, if their type is `Copy`.
    pub may_copy: Vec<Ident>,
    /// The macros that have been called, in order.
    called: Vec<Ident>,
    /// Names that a statement's macro was given, and so may have defined another macro with. Each has
    /// the number of calls by then: the macros among those are older.
    given: Vec<(Ident, usize)>,
}

/// What a closure in a region needs of the borrows around it. None can stand inside it, since the
/// closure would capture them.
#[derive(Default)]
pub struct InClosure {
    /// The variables that its macros may name.
    suspected: Vec<Ident>,
    /// The variables that it, or a closure in it, names under `move`.
    moved: Vec<Ident>,
}

/// What stands before and after a macro call.
#[derive(Default)]
struct Bracket {
    borrows: Vec<TokenStream>,
    /// Statements that compile if the variables have not been moved.
    unmoved: TokenStream,
}

impl Variable {
    /// An expression that borrows it until its value is dropped, for the borrow checker alone.
    fn borrow(&self, is_exclusive: bool) -> TokenStream {
        let (rt, path) = (names::Runtime(self.path.root.span()), &self.path);
        let borrow = match is_exclusive && self.direction != Direction::To {
            true => quote_spanned!(path.root.span()=> (#path).__keep()),
            false => quote_spanned!(path.root.span()=> #rt::keep(&#path)),
        };
        quote!(if false { ::core::option::Option::Some(#borrow) } else { ::core::option::Option::None })
    }

    /// A block that compiles unless `other`, another field of the same root, may be this variable.
    fn differs_from(&self, other: &FieldPath) -> TokenStream {
        let (rt, at) = (runtime(), other.root.span());
        let common = self.path.fields.iter().zip(&other.fields).take_while(|(a, b)| a == b).count();
        let holder =
            FieldPath { root: self.path.root.clone(), fields: other.fields[..common].to_vec() };
        let (own, rest) = (&self.path.fields[common], &other.fields[common..]);
        let (theirs, used) = (&rest[0], hidden("used"));
        // rustc shows this name in its error.
        let twin = Ident::new("may_alias_through_deref", at);
        let (borrow, lend) =
            (quote_spanned!(at=> &#twin.#theirs), quote_spanned!(at=> &mut #twin.#own));
        quote! {
            #[allow(unreachable_code, unused_variables)]
            if false {
                let #twin = #rt::Twin::of(&raw const #holder).__peel().__peel().__peel().get();
                #rt::Twin::of(&raw const #twin #(.#rest)*).__stop_if_copy();
                let #used = #borrow;
                let _ = #lend;
                let _ = #rt::keep(#used);
            }
        }
    }
}

impl Host<'_> {
    /// Notes a use of a place in a region. `only_reads` is whether it surely changes nothing.
    pub fn note_use(&mut self, path: &FieldPath, only_reads: bool) {
        for variable in self.with_root(&path.root) {
            self.seen.named.push(path.root.clone());
            if variable.path.overlaps(path) {
                self.seen.allowed.push(path.root.clone());
            } else if !(variable.is_all_updated
                || only_reads && variable.direction == Direction::To)
            {
                let region = self.region_of(&variable);
                if !region.beside.contains(&(variable.number, path.clone())) {
                    region.beside.push((variable.number, path.clone()));
                    region.checks.extend(variable.differs_from(path));
                }
            }
        }
    }

    pub fn note_loop(&mut self, directive: &Directive, looped: &ExprForLoop) {
        if self.regions.is_empty() {
            return;
        }
        let mapped = directive.maps.iter().filter(|mapped| mapped.direction != Direction::To);
        let own = directive.reductions.iter().map(|(_, place)| place).chain(&directive.private);
        let mut written: Vec<_> = mapped.map(|mapped| mapped.path.clone()).collect();
        written
            .extend(own.filter_map(FieldPath::before_index).chain(directive.independent.clone()));
        // A header such as `a.iter_mut()` needs no clause.
        let lends =
            names::find_word(looped.to_token_stream(), &|word| word.to_string().ends_with("_mut"))
                .is_some()
                || names::has_word(&looped.expr, "mut");
        for path in scope::free_paths(&Expr::ForLoop(looped.clone())) {
            self.note_use(&path, !lends && !written.iter().any(|place| place.overlaps(&path)));
        }
    }

    pub fn note_target(&mut self, directive: &Directive, statement: &Expr) {
        let mapped = directive.maps.iter().filter(|mapped| mapped.direction != Direction::To);
        let written =
            Vec::from_iter(mapped.map(|mapped| &mapped.path).chain(&directive.independent));
        for path in scope::free_paths(statement) {
            self.note_use(&path, !written.iter().any(|place| place.overlaps(&path)));
        }
    }

    /// Whether some tokens call a macro that may have been defined, unseen, with this name in it.
    pub fn may_hide(&self, tokens: TokenStream, name: &Ident) -> bool {
        let mut given = self.seen.given.iter().filter(|(given, _)| given == name);
        given.any(|&(_, calls)| {
            let mut called = mentions::macro_names(tokens.clone()).into_iter();
            called.any(|one| !self.is_plain(&one) && !self.seen.called[..calls].contains(&one))
        })
    }

    fn is_plain(&self, name: &Ident) -> bool {
        mentions::is_plain_macro(name) && self.macros.iter().all(|local| local.name != *name)
    }

    /// Walks a macro's arguments, and returns what must stand around it.
    fn bracket(&mut self, mac: &mut Macro, is_statement: bool) -> Bracket {
        let (tokens, name) =
            (mac.to_token_stream(), mac.path.segments.last().map(|last| last.ident.clone()));
        let is_plain = name.as_ref().is_some_and(|name| self.is_plain(name));
        let by_macros = mentions::through_macros(tokens.clone(), &self.macros);
        let mut names =
            Vec::from_iter(mentions::paths(mac.tokens.clone()).into_iter().map(|path| path.root));
        names.extend(by_macros.into_iter().map(|(path, _)| path.root));
        let mut suspected = self.all_held();
        suspected.retain(|Variable { path, updating, .. }| {
            !is_plain
                && updating.is_none()
                && (names.contains(&path.root) || self.may_hide(tokens.clone(), &path.root))
        });
        let allowed = self.seen.allowed.len();
        self.macro_in_region(mac);
        self.seen.called.extend(name);
        self.seen
            .may_copy
            .extend(self.seen.allowed[allowed..].iter().filter(|_| !is_plain).cloned());
        if is_statement && !is_plain {
            self.seen.given.extend(names.into_iter().map(|name| (name, self.seen.called.len())));
        }
        let mut bracket = Bracket::default();
        for variable in suspected {
            let (path, root) = (&variable.path, &variable.path.root);
            if self.seen.allowed[allowed..].contains(root) {
                // Its arguments borrow the variable themselves, and the walk has seen how.
                let (rt, used) = (runtime(), quote_spanned!(root.span()=> &raw const #path));
                bracket.unmoved.extend(quote!(if false { let _ = #used; #rt::stop() }));
            } else if let Some(closure) = &mut self.region_of(&variable).in_closure {
                closure.suspected.push(root.clone());
            } else {
                bracket.borrows.push(variable.borrow(true));
            }
        }
        bracket
    }

    /// Handles a statement that is a macro call, which may declare variables.
    pub fn macro_statement(&mut self, call: &mut syn::StmtMacro) -> Stmt {
        let bracket = self.bracket(&mut call.mac, true);
        let (Bracket { borrows, unmoved }, held) =
            (&bracket, names::shown("borrowed_by_the_data_region"));
        let tokens = match call.semi_token {
            _ if borrows.is_empty() && unmoved.is_empty() => call.to_token_stream(),
            Some(_) => quote! {
                let #held = (#(#borrows,)*);
                #call
                #[allow(unreachable_code, dropping_copy_types)]
                { ::core::mem::drop(#held); #unmoved };
            },
            None => bracket.around(call.to_token_stream()),
        };
        Stmt::Expr(Expr::Verbatim(tokens), None)
    }

    pub fn macro_expression(&mut self, call: &mut syn::ExprMacro) -> Option<Expr> {
        let bracket = self.bracket(&mut call.mac, false);
        let is_needed = !(bracket.borrows.is_empty() && bracket.unmoved.is_empty());
        is_needed.then(|| {
            let bracketed = bracket.around(call.to_token_stream());
            Expr::Verbatim(quote!((#bracketed)))
        })
    }

    /// Walks a closure or an `async` block, and makes it under the borrows that it needs.
    pub fn closure(&mut self, expr: &mut Expr, is_move: bool) {
        let first = self.regions.iter().position(|region| region.in_closure.is_none());
        let first = first.unwrap_or(self.regions.len());
        self.regions[first..]
            .iter_mut()
            .for_each(|region| region.in_closure = Some(InClosure::default()));
        let (allowed, named) = (self.seen.allowed.len(), self.seen.named.len());
        self.descend(expr);
        for closure in self.regions.iter_mut().filter_map(|region| region.in_closure.as_mut()) {
            closure.moved.extend(self.seen.named[named..].iter().filter(|_| is_move).cloned());
        }
        self.seen.may_copy.extend(self.seen.named[named..].iter().filter(|_| is_move).cloned());
        let (held, mut borrows) = (self.all_held(), Vec::new());
        for region in &mut self.regions[first..] {
            let InClosure { suspected, moved } = region.in_closure.take().expect("set above");
            for variable in held.iter().filter(|variable| variable.region == region.handle) {
                let root = &variable.path.root;
                let is_exclusive =
                    suspected.contains(root) && !self.seen.allowed[allowed..].contains(root);
                borrows.extend(
                    (is_exclusive || moved.contains(root)).then(|| variable.borrow(is_exclusive)),
                );
            }
        }
        if !borrows.is_empty() {
            let at = Span::mixed_site().located_at(place::start(expr));
            let bracketed =
                Bracket { borrows, ..Bracket::default() }.around(expr.to_token_stream());
            *expr = Expr::Verbatim(quote_spanned!(at=> (#bracketed)));
        }
    }
}

impl Bracket {
    /// A block with the value of an expression.
    fn around(&self, value: TokenStream) -> TokenStream {
        let (Bracket { borrows, unmoved }, held) =
            (self, names::shown("borrowed_by_the_data_region"));
        let value = match unmoved.is_empty() {
            true => value,
            false => quote!((#value, #[allow(unreachable_code)] { #unmoved }).0),
        };
        quote!({ let #held = (#(#borrows,)*); #value })
    }
}
