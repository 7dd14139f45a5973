//! The body as the CPU runs it.
//!
//! Threads share the captured variables, so each is reached through a small `Copy` handle, which
//! the optimiser can keep in registers. A written buffer's handle gives out one checked cell at a
//! time, through a guard that borrow-checks as the buffer itself would.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Block, Expr, Ident, parse_quote};

use super::uses::{Uses, outermost};
use crate::names::{hidden, located, runtime};
use crate::place::{self, FieldPath};
use crate::scope::{Rewriter, Scope};
use crate::shadow::binary_name;

pub struct Native<'a> {
    uses: &'a Uses,
    whole: Vec<FieldPath>,
    independent: &'a [FieldPath],
    scope: Scope,
    /// How many times each written buffer has been rewritten so far.
    mentions: Vec<usize>,
}

pub struct Rewritten {
    /// Takes the variables' addresses, before the launch.
    pub addresses: TokenStream,
    /// Makes the handles, once the launch has brought the buffers up to date.
    pub handles: TokenStream,
    /// At the start of each task.
    pub guards: TokenStream,
}

fn name(kind: &str, number: usize) -> Ident {
    hidden(format_args!("{kind}{number}"))
}

pub fn rewrite(body: &mut Block, uses: &Uses, independent: &[FieldPath]) -> Rewritten {
    let (rt, whole) = (runtime(), outermost(uses.whole.iter()));
    let (mut addresses, mut handles, mut guards) =
        (TokenStream::new(), TokenStream::new(), TokenStream::new());
    let read = uses.indexed.iter().enumerate().filter(|(_, path)| !uses.written.contains(path));
    let all = (whole.iter().enumerate().map(|(number, path)| ("read_only", number, path)))
        .chain(read.map(|(number, path)| ("cells", number, path)))
        .chain(uses.written.iter().enumerate().map(|(number, path)| ("grid", number, path)));
    for (kind, number, path) in all {
        let handle = located(name(kind, number), path.root.span());
        addresses.extend(quote!(let #handle = &raw const #path;));
        handles.extend(match kind {
            "read_only" => quote!(let #handle = unsafe { #rt::hold(#handle) };),
            "cells" => quote!(let #handle = unsafe { (&#rt::Indexed(#handle)).hold() };),
            _ => quote!(let #handle = unsafe { #rt::grid(#handle) };),
        });
        guards.extend(quote!(let #handle = #handle;));
        if kind == "grid" {
            let guard = name("written", number);
            guards.extend(quote!(#[allow(unused)] let mut #guard = #rt::Guard;));
        }
    }
    Native {
        uses,
        whole,
        independent,
        scope: Scope::default(),
        mentions: vec![0; uses.written.len()],
    }
    .block(body);
    Rewritten { addresses, handles, guards }
}

impl Native<'_> {
    fn path(&self, place: &Expr) -> Option<FieldPath> {
        FieldPath::before_index(place).filter(|path| self.scope.find(&path.root).is_none())
    }

    /// The written buffer that an indexed place is in, and whether it is `independent`.
    fn written(&self, place: &Expr) -> Option<(usize, bool)> {
        let path = self.path(place).filter(|_| place::is_indexed(place))?;
        let number = self.uses.written.iter().position(|written| *written == path)?;
        Some((number, self.independent.iter().any(|promised| promised.contains(&path))))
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
        let written = position(&self.uses.written)
            .map(|number| at("grid", number))
            .map(|grid| parse_quote!(#grid));
        written.or_else(|| {
            position(&self.uses.indexed)
                .map(|number| at("cells", number))
                .map(|cells| parse_quote!((*#cells)))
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
        let (rt, value, cell, pointer) =
            (runtime(), hidden("value"), hidden("cell"), hidden("pointer"));
        let (target, right, op) = match expr {
            Expr::Assign(assign) => (&mut assign.left, &mut assign.right, None),
            Expr::Binary(binary) if binary_name(&binary.op).1 => {
                (&mut binary.left, &mut binary.right, Some(binary.op))
            }
            _ => return None,
        };
        if let Expr::Tuple(targets) = place::bare(target).clone() {
            targets
                .elems
                .iter()
                .find(|part| self.written(part).is_some_and(|(_, independent)| independent))?;
            let (parts, targets) =
                ((0..targets.elems.len()).map(syn::Index::from), targets.elems.iter());
            let mut expanded: Expr =
                parse_quote!({ let __parts = #right; #(#targets = __parts.#parts;)* });
            self.expr(&mut expanded);
            return Some(expanded);
        }
        let (number, _) = self.written(target).filter(|(_, independent)| *independent)?;
        self.expr(right);
        let address = self.pointer(target, number);
        let update = match op {
            Some(op) => quote!(let mut #cell = unsafe { #rt::load(#pointer) }; #cell #op #value;),
            None => quote!(let #cell = #value;),
        };
        Some(
            parse_quote!({ let #value = #right; let #pointer = #address; #update unsafe { #rt::store(#pointer, #cell) } }),
        )
    }

    /// `a[i] += a[j]` borrows the guard twice where a slice would not mind, so the right goes first.
    fn with_operands_first(&mut self, expr: &mut Expr) -> Option<Expr> {
        let (target, operands): (_, Vec<_>) = match expr {
            Expr::Binary(binary) if binary_name(&binary.op).1 => {
                (&mut *binary.left, vec![&mut *binary.right])
            }
            Expr::MethodCall(call) => (&mut *call.receiver, call.args.iter_mut().collect()),
            _ => return None,
        };
        let (number, _) = self.written(target)?;
        let mut early = TokenStream::new();
        for (position, operand) in operands.into_iter().enumerate() {
            let (before, temporary) = (self.mentions[number], name("operand", position));
            let is_movable = !matches!(operand, Expr::Closure(_) | Expr::Reference(_));
            self.expr(operand);
            if self.mentions[number] > before && is_movable {
                early.extend(quote!(let #temporary = #operand;));
                *operand = parse_quote!(#temporary);
            }
        }
        self.expr(target);
        Some(if early.is_empty() { expr.clone() } else { parse_quote!(({ #early #expr })) })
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
                *expr = parse_quote!((unsafe { #rt::load(#pointer) }));
            }
            // Fields after the last index stay fields, so that rustc checks them as usual.
            (Some((number, false)), _) if matches!(expr, Expr::Index(_)) => {
                let guard = located(name("written", number), place::start(expr));
                let pointer = self.pointer(expr, number);
                *expr = parse_quote!(#guard[#rt::Cell(#pointer)]);
            }
            (None, Some(path)) if place::is_indexed(expr) && self.uses.indexed.contains(&path) => {
                let buffer = self.buffer(&path).expect("it is indexed");
                self.read_indexed(expr, &buffer);
            }
            (None, Some(path)) if FieldPath::of(expr).is_some() => {
                if let Some(number) = self.whole.iter().position(|held| held.contains(&path)) {
                    let handle = located(name("read_only", number), path.root.span());
                    let fields = &path.fields[self.whole[number].fields.len()..];
                    *expr = parse_quote!((*#handle) #(.#fields)*);
                }
            }
            _ => self.descend(expr),
        }
    }
}
