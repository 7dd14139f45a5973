//! What the body does with the variables around it.

use proc_macro2::Span;
use quote::ToTokens;
use syn::{Expr, Ident, Stmt, parse_quote, parse_quote_spanned};

use super::team::Shared;
use crate::Errors;
use crate::clause::Operator;
use crate::names::{self, hidden, runtime};
use crate::place::{self, FieldPath};
use crate::scope::{Rewriter, Scope, free_paths};
use crate::shadow::{NUMERIC_METHODS, Operation};

#[derive(Default)]
pub struct Uses {
    /// Used as a whole, not only by index or for their length.
    pub whole: Vec<FieldPath>,
    pub indexed: Vec<FieldPath>,
    /// The indexed ones whose cells the body assigns or borrows mutably.
    pub written: Vec<FieldPath>,
    /// The writable ones on whose cells it calls a method that may take `&mut self`.
    called: Vec<FieldPath>,
    /// The variables that a target assigns, or borrows mutably, themselves.
    pub assigned: Vec<FieldPath>,
    /// Those that it plainly assigns, also through a `*`.
    pub changed: Vec<FieldPath>,
}

impl Uses {
    pub fn may_write(&self) -> impl Iterator<Item = &FieldPath> {
        self.written.iter().chain(&self.called).chain(&self.assigned)
    }

    /// The shortest paths that cover every use.
    pub fn captures(&self) -> Vec<FieldPath> {
        outermost(self.whole.iter().chain(&self.indexed))
    }
}

pub fn outermost<'p>(paths: impl Iterator<Item = &'p FieldPath> + Clone) -> Vec<FieldPath> {
    let mut kept = Vec::new();
    for path in paths.clone() {
        if !paths.clone().any(|other| other.contains(path) && other != path) {
            add(&mut kept, path);
        }
    }
    kept
}

fn add(paths: &mut Vec<FieldPath>, path: &FieldPath) {
    if !paths.contains(path) {
        paths.push(path.clone());
    }
}

/// How often code may run at once.
#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Loop,
    /// A target's serial code.
    Target,
    TeamOfTarget,
}

pub struct Collector<'a> {
    pub level: Level,
    pub errors: &'a mut Errors,
    /// The host's variables, and from `outside` on the body's own.
    pub scope: Scope,
    pub outside: usize,
    pub writable: &'a [FieldPath],
    /// Each with the hidden variable that holds its bounds.
    pub sections: &'a [(FieldPath, Ident)],
    pub uses: Uses,
}

impl Collector<'_> {
    /// The captured part of a place.
    fn captured(&self, place: &Expr) -> Option<FieldPath> {
        FieldPath::before_index(place)
            .filter(|path| self.scope.find(&path.root).is_some_and(|depth| depth < self.outside))
    }

    fn is_writable(&self, path: &FieldPath) -> bool {
        self.writable.iter().any(|allowed| allowed.contains(path))
    }

    fn write(&mut self, target: &Expr, assigns: bool) {
        match place::bare(target) {
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. })
                if assigns =>
            {
                return elems.iter().for_each(|part| self.write(part, true));
            }
            _ => {}
        }
        let Some(path) = self.captured(target) else { return };
        let name = names::spelled(target);
        let message = match (place::is_indexed(target), self.is_writable(&path)) {
            (true, true) => return add(&mut self.uses.written, &path),
            (false, _) if self.level == Level::TeamOfTarget && assigns => return,
            (false, true) if self.level == Level::Target => {
                self.uses.changed.extend(assigns.then_some(path));
                return FieldPath::of(target)
                    .iter()
                    .for_each(|path| add(&mut self.uses.assigned, path));
            }
            (is_cell, false)
                if self.level == Level::Target || is_cell && self.level != Level::Loop =>
            {
                format!(
                    "this `target` only reads `{path}`; to change it, list it in `map(tofrom: {path})`"
                )
            }
            (true, false) => {
                format!(
                    "this loop only reads `{path}`; to write it, list it in `map(tofrom: {path})`"
                )
            }
            (false, _) if assigns => format!(
                "every iteration would assign the same `{name}`. To combine their values, add a reduction such as \
                 `reduction(+: {name})` or `reduction(max: {name})`; for a temporary, declare it inside the loop"
            ),
            (false, _) => format!(
                "every iteration would borrow all of `{name}` mutably. Pass `&mut {name}[i]` or `&mut {name}[lo..hi]`, \
                 or add `private({name})` if it is scratch"
            ),
        };
        self.errors.add_once(target.to_token_stream(), message);
    }

    /// Refuses `if v < least { least = v; at = i }` with one error, where each variable would have its own.
    fn refuse_extreme_and_place(&mut self, branch: &syn::ExprIf) -> Option<()> {
        let Expr::Binary(test) = place::bare(&branch.cond) else { return None };
        let assigned = branch.then_branch.stmts.iter().filter_map(|stmt| match stmt {
            Stmt::Expr(Expr::Assign(assign), _) if !place::is_indexed(&assign.left) => {
                self.captured(&assign.left).map(|_| place::bare(&assign.left))
            }
            _ => None,
        });
        let assigned = Vec::from_iter(assigned);
        (self.level == Level::Loop && assigned.len() > 1).then_some(())?;
        let (smaller, larger) = place::ordered(test)?;
        let (value, operator) = match assigned.contains(&place::bare(larger)) {
            true => (smaller, Operator::Min),
            false => assigned.contains(&place::bare(smaller)).then_some((larger, Operator::Max))?,
        };
        let remedy = super::partials::keep_a_pair(operator, value);
        self.errors.add(test, format!("every iteration would assign the same extreme. {remedy}"));
        Some(())
    }

    /// `a.swap(i, j)` on a written buffer, as the two cells that it touches.
    fn swap(&self, expr: &Expr) -> Option<Expr> {
        let Expr::MethodCall(syn::ExprMethodCall { receiver, method, args, .. }) = expr else {
            return None;
        };
        self.captured(receiver).filter(|path| self.is_writable(path))?;
        let (i, j) = (hidden("first"), hidden("second"));
        (method == "swap" && args.len() == 2 && !place::is_indexed(receiver)).then(|| {
            let span = Span::mixed_site().located_at(method.span());
            parse_quote_spanned!(span=> ({
                let (#i, #j) = (#args);
                (#receiver[#i], #receiver[#j]) = (#receiver[#j], #receiver[#i]);
            }))
        })
    }

    /// Checks the first index of a place against its buffer's section.
    fn confine(&mut self, place: &mut Expr, path: &FieldPath) {
        let Some((_, section)) = self.sections.iter().find(|(mapped, _)| mapped == path) else {
            return;
        };
        let (rt, name, check) =
            (runtime(), path.to_string(), Ident::new("check", place::start(place)));
        let mut is_first = true;
        place::each_index(place, &mut |index| {
            if std::mem::take(&mut is_first) {
                *index = parse_quote!(#rt::Section::#check(#section, #name, #index));
            }
        });
    }
}

impl Rewriter for Collector<'_> {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn expr(&mut self, expr: &mut Expr) {
        if self.level == Level::Target && Shared::is(expr) {
            self.level = Level::TeamOfTarget;
            self.descend(expr);
            self.level = Level::Target;
            return;
        }
        if let (Expr::Closure(closure), Level::Target) = (&*expr, self.level)
            && closure.capture.is_some()
        {
            let is_changed = |path: &&FieldPath| {
                self.scope.find(&path.root).is_some_and(|depth| depth < self.outside)
                    && self.writable.iter().any(|other| other.overlaps(path))
            };
            if let Some(path) = free_paths(expr).iter().find(is_changed) {
                let message = format!(
                    "in a `target`, a `move` closure cannot take `{path}`, which is mapped `tofrom`; remove `move`, or copy it into a variable first"
                );
                self.errors.add(path, message);
            }
        }
        if let Expr::If(branch) = &*expr
            && self.refuse_extreme_and_place(branch).is_some()
        {
            return;
        }
        if let Some(swap) = self.swap(expr) {
            *expr = swap;
        }
        match &*expr {
            Expr::Assign(assign) => self.write(&assign.left, true),
            Expr::Binary(binary) if Operation::of(&binary.op).assigns() => {
                self.write(&binary.left, true)
            }
            Expr::Reference(borrow) if borrow.mutability.is_some() => {
                self.write(&borrow.expr, false)
            }
            Expr::MethodCall(call) => match self.captured(&call.receiver) {
                Some(path) if !place::is_indexed(&call.receiver) && place::asks_size(call) => {
                    return add(&mut self.uses.indexed, &path);
                }
                // It may take `&mut self`; only rustc knows.
                Some(path)
                    if place::is_indexed(&call.receiver)
                        && self.is_writable(&path)
                        && !place::asks_size(call)
                        && !NUMERIC_METHODS.iter().any(|name| call.method == name) =>
                {
                    add(&mut self.uses.called, &path);
                }
                _ => {}
            },
            _ => {}
        }
        match self.captured(expr) {
            Some(path) if place::is_indexed(expr) => {
                add(&mut self.uses.indexed, &path);
                self.confine(expr, &path);
                place::each_index(expr, &mut |index| self.expr(index));
            }
            Some(path) if FieldPath::of(expr).is_some() => {
                if self.sections.iter().any(|(mapped, _)| *mapped == path) {
                    self.errors.add(
                        &path,
                        format!(
                            "only a section of `{path}` is mapped, so the body can only index it; write `{path}[i]` or `&{path}[lo..hi]`, or map all of it"
                        ),
                    );
                }
                add(&mut self.uses.whole, &path);
            }
            _ => self.descend(expr),
        }
    }
}
