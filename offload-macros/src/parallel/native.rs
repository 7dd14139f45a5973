//! The body as the CPU runs it.
//!
//! Threads share the captured variables, so each is reached through a small `Copy` handle, which
//! the optimiser can keep in registers. A written buffer's handle gives out one checked cell at a
//! time, through a guard that borrow-checks as the buffer itself would.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, Expr, Ident, parse_quote, parse_quote_spanned};

use super::guard::Guard;
use super::handles::Handles;
use super::team;
use super::uses::{Uses, outermost};
use crate::clause::Directive;
use crate::ends::{self, Ends};
use crate::names::{self, Runtime, hidden, located, runtime};
use crate::place::{self, FieldPath};
use crate::scope::{Arguments, Rewriter, Scope, Sort};
use crate::shadow::Operation;
use crate::{callbacks, optimise};

/// A longer body would be slow to compile in several copies.
const MAX_SPECIALIZED_TOKENS: usize = 500;

struct Native<'a> {
    whole: Vec<FieldPath>,
    /// The indexed buffers that the body cannot write, and those that it can.
    read: Vec<FieldPath>,
    written: Vec<FieldPath>,
    independent: &'a [FieldPath],
    scope: Scope,
    /// For each written buffer, its guard and how many times it has been rewritten so far.
    guards: Vec<Guard>,
    mentions: Vec<usize>,
    has_nested: bool,
}

pub struct Rewritten {
    /// Makes the handles, once the launch has brought the buffers up to date.
    pub handles: TokenStream,
    /// At the start of each task.
    pub guards: TokenStream,
    pub names: Handles,
    /// The handle of a variable for whose small values the loop is worth copying.
    pub specialized: Option<Ident>,
}

fn name(kind: &str, number: usize) -> Ident {
    hidden(format_args!("{kind}{number}"))
}

/// Statements that replace a handle by a task's own. Each space is a variable apart from the others.
fn local(handle: &Ident) -> TokenStream {
    let (rt, spaces, settled) = (runtime(), hidden("spaces"), hidden("settled"));
    let space = quote!(&mut #rt::Space::uninit());
    quote! {
        let #spaces = (#space, #space, #space);
        #[allow(unused)]
        let #handle = unsafe { #rt::Handle::local(#handle, #spaces, #settled) };
    }
}

fn covers(places: &[FieldPath], path: &FieldPath) -> bool {
    places.iter().any(|place| place.contains(path))
}

/// `around` has the variables outside the body that are not captures.
pub fn rewrite(
    body: &mut Block,
    uses: &Uses,
    address: &dyn Fn(&FieldPath) -> TokenStream,
    writable: &[FieldPath],
    directive: &Directive,
    mut around: Scope,
) -> Rewritten {
    let independent = &directive.independent;
    let is_short_nest =
        names::has_word(&body, "for") && optimise::size(&body) <= MAX_SPECIALIZED_TOKENS;
    // A method, a pattern or a reborrow may write a cell too; only rustc knows.
    let (written, read): (Vec<_>, _) = uses.indexed.iter().cloned().partition(|path| {
        uses.written.contains(path) || (covers(writable, path) && !covers(independent, path))
    });
    let mut native = Native {
        whole: outermost(uses.whole.iter()),
        guards: written.iter().map(|_| Guard::default()).collect(),
        mentions: vec![0; written.len()],
        read,
        written,
        independent,
        scope: Scope::default(),
        has_nested: false,
    };
    native.block(body);
    let (mut handles, mut guards, mut pinned) =
        (TokenStream::new(), TokenStream::new(), Vec::new());
    let mut names = Handles { has_nested: native.has_nested, ..Handles::default() };
    let kinds = [("read_only", &native.whole), ("cells", &native.read), ("grid", &native.written)];
    for (kind, paths) in kinds {
        for (number, path) in paths.iter().enumerate() {
            let handle = located(name(kind, number), path.root.span());
            let (span, rt) = (handle.span(), Runtime(handle.span()));
            let held = match kind {
                "read_only" => quote_spanned!(span=> __probes::hold(#handle)),
                _ if uses.written.contains(path) => quote_spanned!(span=> #rt::grid(#handle)),
                _ => quote_spanned!(span=> (&#rt::Indexed(#handle), #handle).0.hold()),
            };
            let address = address(path);
            handles.extend(quote!(let #handle = #address; let #handle = unsafe { #held };));
            // A buffer that is written must not be copied, even for code that never runs.
            guards.extend(match kind == "read_only" && native.written.contains(path) {
                true => {
                    pinned.push(handle.clone());
                    quote!(#[allow(unused)] let #handle = #handle;)
                }
                false => {
                    names.all.push(handle.clone());
                    local(&handle)
                }
            });
            let is_output = uses.written.contains(path)
                && !independent.iter().any(|promised| promised.overlaps(path));
            names.inputs.extend((kind == "cells").then(|| handle.clone()));
            names.outputs.extend((kind == "grid" && is_output).then(|| handle.clone()));
            around.add(handle, Sort::Unknown);
        }
    }
    for (number, guard) in native.guards.iter().enumerate() {
        let variable = name("written", number);
        guards.extend(quote!(#[allow(unused)] let mut #variable = #guard;));
    }
    let is_target = directive.has("target");
    guards.extend(callbacks::inline(body, None).into_token_stream());
    team::expand_for_cpu(body, team::Site::Body { is_target, pinned: &pinned });
    optimise::body(body, around);
    ends::enclose_callees(body);
    let held = |path| native.whole.iter().position(|whole| whole == path);
    let specialized = directive.specialize.iter().find_map(held).filter(|_| is_short_nest);
    Rewritten {
        handles,
        guards,
        names,
        specialized: specialized.map(|number| name("read_only", number)),
    }
}

// rustc reports an expression where the user wrote it only if its ends have one hygiene context.

pub(super) fn target_of(handle: Ident, at: Span) -> Expr {
    parse_quote_spanned!(at=> (*(#handle)))
}

fn cell_of(guard: &TokenStream, route: impl ToTokens, at: Ends) -> Expr {
    let (rt, guard) = (runtime(), quote_spanned!(at.first=> (#guard)));
    parse_quote_spanned!(at.last=> #guard[#rt::Cell(#route)])
}

/// The runtime's `Route` to an indexed place, from the handle of its buffer.
fn route(place: &Expr, handle: &Ident) -> TokenStream {
    let (rt, holder) = (runtime(), hidden("holder"));
    let base = place::base(place).expect("an indexed place");
    let part = match place::bare(place) {
        Expr::Index(cell) => {
            let (method, index) = (|name| Ident::new(name, place::start(place)), &cell.index);
            if !place::is_indexed(base) {
                let locate = method("locate");
                return quote!(#handle.#locate(#index));
            }
            let (container, enter) = (route(base, handle), method("enter"));
            return quote!((&#rt::Container(#container)).#enter(#index));
        }
        Expr::Field(syn::ExprField { member, .. }) => place::field_behind(quote!(#holder), member),
        _ => quote!(**#holder),
    };
    let before = route(base, handle);
    quote!(#rt::Route::then(#before, #[inline(always)] |#holder| unsafe { (&raw const #part).cast_mut() }))
}

/// The pattern of a destructuring assignment, with a variable for each of its places.
fn destructure(target: &Expr, places: &mut Vec<(Ident, Expr)>) -> TokenStream {
    let mut parts = |parts: &Arguments| -> Vec<_> {
        parts.iter().map(|part| destructure(part, places)).collect()
    };
    match place::bare(target) {
        Expr::Tuple(tuple) => {
            let parts = parts(&tuple.elems);
            quote!((#(#parts,)*))
        }
        Expr::Array(array) => {
            let parts = parts(&array.elems);
            quote!([#(#parts),*])
        }
        ignored @ (Expr::Infer(_) | Expr::Range(_)) => quote!(#ignored),
        place => {
            let variable = name("part", places.len());
            places.push((variable.clone(), place.clone()));
            quote!(#variable)
        }
    }
}

impl Native<'_> {
    fn path(&self, place: &Expr) -> Option<FieldPath> {
        FieldPath::before_index(place).filter(|path| self.scope.find(&path.root).is_none())
    }

    /// The written buffer that an indexed place is in, and whether it is `independent`.
    fn written(&self, place: &Expr) -> Option<(usize, bool)> {
        let path = self.path(place).filter(|_| place::is_indexed(place))?;
        let number = self.written.iter().position(|written| *written == path)?;
        Some((number, covers(self.independent, &path)))
    }

    fn note_nesting(&mut self, place: &Expr) {
        self.has_nested |= place::indices(place) > 1;
    }

    /// The part of its guard that a place borrows, and the route to it.
    fn guarded(&mut self, place: &mut Expr, number: usize) -> (TokenStream, TokenStream) {
        self.note_nesting(place);
        place::each_index(place, &mut |index| self.expr(index));
        self.mentions[number] += 1;
        let (guard, part) = (name("written", number), self.guards[number].part_for(place));
        let guard = located(guard, place::start(place));
        (quote!(#guard #part), route(place, &name("grid", number)))
    }

    fn pointer(&mut self, place: &mut Expr, number: usize) -> TokenStream {
        place::each_index(place, &mut |index| self.expr(index));
        self.mentions[number] += 1;
        let grid = name("grid", number);
        let pointer = place::raw_pointer(place, &quote!(#grid));
        quote!(unsafe { #pointer })
    }

    /// What stands for a buffer that is only indexed or measured.
    fn buffer(&self, path: &FieldPath) -> Option<Expr> {
        let position = |paths: &[FieldPath]| paths.iter().position(|known| known == path);
        let at = |kind, number| located(name(kind, number), path.root.span());
        let written = position(&self.written)
            .map(|number| at("grid", number))
            .map(|grid| parse_quote!(#grid));
        written.or_else(|| {
            position(&self.read)
                .map(|number| at("cells", number))
                .map(|cells| target_of(cells, path.root.span()))
        })
    }

    fn read_indexed(&mut self, place: &mut Expr, buffer: &Expr) {
        match place::bare_mut(place) {
            Expr::Index(cell) => {
                match place::is_indexed(&cell.expr) {
                    true => self.read_indexed(&mut cell.expr, buffer),
                    false => *cell.expr = buffer.clone(),
                }
                self.expr(&mut cell.index);
            }
            Expr::Field(field) => self.read_indexed(&mut field.base, buffer),
            Expr::Unary(unary) => self.read_indexed(&mut unary.expr, buffer),
            _ => {}
        }
    }

    /// Assignments to `independent` cells, which go by value.
    fn relaxed_write(&mut self, expr: &mut Expr) -> Option<Expr> {
        let (value, cell, pointer) = (hidden("value"), hidden("cell"), hidden("pointer"));
        let (target, right, op) = match expr {
            Expr::Assign(assign) => (&mut assign.left, &mut assign.right, None),
            Expr::Binary(binary) if Operation::of(&binary.op).assigns() => {
                (&mut binary.left, &mut binary.right, Some(binary.op))
            }
            _ => return None,
        };
        if matches!(place::bare(target), Expr::Tuple(_) | Expr::Array(_)) {
            let mut steps = Vec::new();
            let pattern = destructure(target, &mut steps);
            steps
                .iter()
                .find(|(_, part)| self.written(part).is_some_and(|(_, relaxed)| relaxed))?;
            let steps = steps.iter().map(|(value, part)| quote!(#part = #value;));
            let mut expanded: Expr = parse_quote!({ let #pattern = #right; #(#steps)* });
            self.expr(&mut expanded);
            return Some(expanded);
        }
        let (number, _) = self.written(target).filter(|(_, independent)| *independent)?;
        self.expr(right);
        let address = self.pointer(target, number);
        let update = match op {
            Some(op) => {
                quote!(let mut #cell = unsafe { __probes::load(#pointer) }; #cell #op #value;)
            }
            None => quote!(let #cell = #value;),
        };
        Some(
            parse_quote!({ let #value = #right; let #pointer = #address; #update unsafe { __probes::store(#pointer, #cell) } }),
        )
    }

    /// `a[i] += a[j]` borrows the guard twice where a slice would not mind, so its parts go first.
    fn with_operands_first(&mut self, expr: &mut Expr) -> Option<Expr> {
        let is_call = matches!(expr, Expr::MethodCall(_));
        let (target, operands): (_, Vec<_>) = match expr {
            Expr::Binary(binary) if Operation::of(&binary.op).assigns() => {
                (&mut *binary.left, vec![&mut *binary.right])
            }
            Expr::Assign(assign) => (&mut *assign.left, vec![&mut *assign.right]),
            Expr::MethodCall(call) => (&mut *call.receiver, call.args.iter_mut().collect()),
            _ => return None,
        };
        let (number, _) = self.written(target).filter(|(_, independent)| !independent)?;
        let mut early = Vec::new();
        let (at, cell, before) = (Ends::of(target), hidden("cell"), self.mentions[number]);
        let (guard, route) = self.guarded(target, number);
        let indexes_itself = self.mentions[number] > before + 1;
        for (position, operand) in operands.into_iter().enumerate() {
            let (before, temporary) = (self.mentions[number], name("operand", position));
            let is_movable = !matches!(operand, Expr::Closure(_) | Expr::Reference(_));
            self.expr(operand);
            if is_movable && (self.mentions[number] > before || (indexes_itself && !is_call)) {
                early.push(quote!(let #temporary = #operand;));
                *operand = parse_quote!(#temporary);
            }
        }
        if early.is_empty() && !indexes_itself {
            *target = cell_of(&guard, route, at);
            return Some(expr.clone());
        }
        // Rust's own order: a receiver before its arguments, a value before where it goes.
        early.insert(if is_call { 0 } else { early.len() }, quote!(let #cell = #route;));
        *target = cell_of(&guard, cell, at);
        Some(parse_quote!(({ #(#early)* #expr })))
    }
}

impl Rewriter for Native<'_> {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn expr(&mut self, expr: &mut Expr) {
        let rt = runtime();
        if let Expr::MethodCall(call) = expr
            && place::asks_size(call)
            && let Some(path) = self.path(&call.receiver)
        {
            if let Some(buffer) = self.buffer(&path).filter(|_| !place::is_indexed(&call.receiver))
            {
                *call.receiver = buffer;
                return;
            }
            if let Some((number, true)) = self.written(&call.receiver) {
                let row = self.pointer(&mut call.receiver, number);
                *call.receiver = parse_quote!((unsafe { #rt::grid(#row) }));
                return;
            }
        }
        if let Some(rewritten) = self.relaxed_write(expr).or_else(|| self.with_operands_first(expr))
        {
            *expr = rewritten;
            return;
        }
        match (self.written(expr), self.path(expr)) {
            (Some((number, true)), _) => {
                let pointer = self.pointer(expr, number);
                *expr = parse_quote!((unsafe { __probes::load(#pointer) }));
            }
            (Some((number, false)), _) => {
                let (at, (guard, route)) = (Ends::of(expr), self.guarded(expr, number));
                *expr = cell_of(&guard, route, at);
            }
            (None, Some(path)) if place::is_indexed(expr) && self.read.contains(&path) => {
                let buffer = self.buffer(&path).expect("it is indexed");
                self.note_nesting(expr);
                self.read_indexed(expr, &buffer);
            }
            (None, Some(path)) if FieldPath::of(expr).is_some() => {
                if let Some(number) = self.whole.iter().position(|held| held.contains(&path)) {
                    let handle = located(name("read_only", number), path.root.span());
                    let fields = &path.fields[self.whole[number].fields.len()..];
                    let whole = target_of(handle, path.root.span());
                    *expr = parse_quote!(#whole #(.#fields)*);
                }
            }
            _ => self.descend(expr),
        }
    }
}
