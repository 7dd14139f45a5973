//! The reductions of a team loop: those that it names, and those of the outer loop that it updates.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Block, Expr};

use super::Desugarer;
use crate::Errors;
use crate::clause::{Directive, Operator};
use crate::names::{self, hidden, located};
use crate::parallel::partials::{Partial, Partials};
use crate::place::{self, FieldPath};
use crate::scope::{Rewriter, Scope, free_variables};

/// A team's copies are numbered from here, to keep their names apart from the outer loop's.
pub const FIRST_COPY: usize = 1000;

#[derive(Default)]
pub struct Reductions {
    /// The statements that go around the loop.
    pub before: TokenStream,
    pub after: TokenStream,
    /// The clauses of the desugared loop.
    pub clauses: TokenStream,
    /// A key for each scan, as `tree::Team` describes it.
    pub keys: Vec<String>,
    pub changed: Vec<FieldPath>,
}

fn rewrite(body: &mut Block, partials: &mut [Partial], scope: Scope, errors: &mut Errors) {
    Partials { partials, errors, scope }.block(body);
    for partial in partials.iter().filter(|partial| partial.is_compared && partial.is_scan) {
        let message = "in a `team` loop, write this scan with `min` or `max` rather than `if`";
        errors.add(&partial.place, message);
    }
}

/// Whether a place is another, or a part of it.
fn is_within(part: &Expr, whole: &Expr) -> bool {
    place::bare(part) == place::bare(whole)
        || place::base(part).is_some_and(|base| is_within(base, whole))
}

impl Reductions {
    /// `variable` is where the result goes.
    fn add(&mut self, partial: &Partial, variable: TokenStream) {
        let at = place::start(&partial.place);
        let copy = located(partial.copy.clone(), at);
        let operator: TokenStream =
            partial.operator.expect("a reduction").symbol().parse().expect("an operator");
        let borrow = quote_spanned!(at=> &mut #variable);
        self.before.extend(quote!(let #copy = #borrow;));
        if partial.is_scan {
            let (line, column) = names::position(at);
            self.keys.push(format!("{}@{line}:{column}", names::spelled(&partial.place)));
            self.clauses.extend(quote!(scan(#operator: #copy),));
        } else {
            self.clauses.extend(quote!(reduction(#operator: #copy),));
        }
        self.changed.push(partial.path());
    }

    /// No `if` replaces a NaN, though the `min` or `max` that it stands for does.
    fn keep_first_nan(&mut self, partial: &Partial, variable: &TokenStream) {
        let first = hidden(format_args!("first{}", partial.copy));
        self.before.extend(quote!(let #first = #variable;));
        self.after.extend(quote!(if #first != #first { #variable = #first; }));
    }

    /// The outer loop's copy also holds an iteration, which is noted if the team finds a better value.
    fn add_outer_location(&mut self, partial: &Partial, outer: &Partial) {
        let (own, iteration) = (&outer.copy, hidden("iteration"));
        let best = hidden(format_args!("best{}", partial.copy));
        let is_better =
            if outer.operator == Some(Operator::MinLoc) { quote!(<) } else { quote!(>) };
        self.before.extend(quote!(let mut #best = (*#own).0;));
        self.add(partial, quote!(#best));
        self.after
            .extend(quote!(if #best.0 #is_better (*#own).0.0 { *#own = (#best, #iteration + 1); }));
    }
}

impl Desugarer<'_> {
    /// Rewrites the body to use the copies.
    pub(super) fn reductions(&mut self, directive: &Directive, body: &mut Block) -> Reductions {
        let (mut all, mut own) = (Reductions::default(), self.named_reductions(directive));
        rewrite(body, &mut own, Scope::default(), self.errors);
        for partial in &own {
            let place = &partial.place;
            let is_reference = place::variable(place).and_then(|name| self.scope.borrow(name));
            let variable = if is_reference.is_some() { quote!(*#place) } else { quote!(#place) };
            if partial.is_compared {
                all.keep_first_nan(partial, &variable);
            }
            all.add(partial, variable);
        }
        // A trial shows which of the outer loop's reductions the body updates, and how.
        let mut tried: Vec<_> = self.outer.iter().map(Partial::unused).collect();
        rewrite(&mut body.clone(), &mut tried, self.scope.clone(), &mut Errors::default());
        let mut inherited = Vec::new();
        for (outer, tried) in self.outer.iter_mut().zip(&tried) {
            let Some(operator) = outer.operator.filter(|_| tried.is_used) else { continue };
            let copy = &outer.copy;
            if tried.is_array {
                all.clauses.extend(quote!(present(#copy),));
                continue;
            }
            outer.is_used = true;
            outer.is_compared |= tried.is_compared;
            let partial = team_partial(own.len() + inherited.len(), operator, &outer.place);
            match operator {
                Operator::MinLoc | Operator::MaxLoc => all.add_outer_location(&partial, outer),
                _ => all.add(&partial, quote!(*#copy)),
            }
            inherited.push(partial);
        }
        rewrite(body, &mut inherited, Scope::default(), self.errors);
        all
    }

    /// The clause's reductions, without those that the outer loop has too.
    fn named_reductions(&mut self, directive: &Directive) -> Vec<Partial> {
        let mut partials: Vec<Partial> = Vec::new();
        for (operator, place) in &directive.reductions {
            let is_captured = |name: &syn::Ident| self.scope.find(name).is_none();
            let means = |outer: &&Partial| {
                is_within(place, &outer.place)
                    && free_variables(&outer.place).iter().all(is_captured)
            };
            let (name, outer) = (names::spelled(place), self.outer.iter().find(means));
            let is_scan = directive.scans.contains(place);
            let is_outside =
                place::root(place).is_some_and(is_captured) && !place::is_indexed(place);
            let message = match outer.map(|outer| outer.operator) {
                Some(Some(_)) | None if is_scan && (is_outside || outer.is_some()) => format!(
                    "`{name}` is declared outside the parallel loop; declare it inside to scan each \
                     iteration by itself, or move `scan` to that loop to scan them all as one"
                ),
                Some(Some(same)) if same == *operator => continue,
                Some(Some(other)) if other != Operator::Merge => {
                    format!(
                        "the outer loop reduces `{name}` by `{}`; use that here too",
                        other.symbol()
                    )
                }
                None if is_outside => {
                    format!(
                        "`{name}` is declared outside the parallel loop; declare it inside, or add \
                         `reduction({}: {name})` to that loop too",
                        operator.symbol()
                    )
                }
                _ if partials.iter().any(|other| other.place == *place::bare(place)) => {
                    "this is already a reduction".into()
                }
                _ => {
                    let mut partial = team_partial(partials.len(), *operator, place);
                    partial.is_scan = is_scan;
                    partials.push(partial);
                    continue;
                }
            };
            self.errors.add(place, message);
        }
        partials
    }
}

/// The variable is borrowed for the whole loop, so no other cell needs a test against it.
fn team_partial(number: usize, operator: Operator, place: &Expr) -> Partial {
    let mut partial = Partial::new(FIRST_COPY + number, Some(operator), place);
    partial.positions.clear();
    partial
}
