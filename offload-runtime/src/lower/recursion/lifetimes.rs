//! Which locals of a head outlast a call.

use std::collections::BTreeMap;

use super::{has_site, is_site};
use crate::ir::*;

/// Where a local is named, by the numbers of statements in the order of the text.
struct Span {
    first: usize,
    last: usize,
    /// The stretch that it is named in, if that is just one. A stretch has no site in it.
    stretch: Option<usize>,
    is_lent: bool,
    is_counter: bool,
}

#[derive(Default)]
pub struct Lifetimes {
    spans: BTreeMap<LocalId, Span>,
    sites: Vec<usize>,
    /// The first and last statement of each loop that has a site.
    loops: Vec<(usize, usize)>,
    position: usize,
    stretch: usize,
}

impl Lifetimes {
    /// Only a `Scope` or a `Loop` may have a site in it.
    pub fn of(parameters: impl Iterator<Item = LocalId>, body: &Block) -> Lifetimes {
        let mut lifetimes = Lifetimes::default();
        parameters.for_each(|parameter| lifetimes.name(parameter).stretch = None);
        lifetimes.block(body);
        lifetimes
    }

    fn name(&mut self, local: LocalId) -> &mut Span {
        let (at, stretch) = (self.position, Some(self.stretch));
        let new = Span { first: at, last: at, stretch, is_lent: false, is_counter: false };
        let span = self.spans.entry(local).or_insert(new);
        span.last = at;
        span.stretch = span.stretch.filter(|_| span.stretch == stretch);
        span
    }

    fn block(&mut self, block: &Block) {
        for stmt in block {
            self.position += 1;
            let (start, splits) = (self.position, usize::from(has_site(stmt)));
            self.stretch += splits;
            stmt.locals().into_iter().for_each(|local| _ = self.name(local));
            match stmt {
                Stmt::Assign(_, Rvalue::Address(place) | Rvalue::Recast(place, _)) => {
                    place.local().into_iter().for_each(|local| self.name(local).is_lent = true);
                }
                Stmt::For { counter, .. } => self.name(*counter).is_counter = true,
                Stmt::Touch(Touch { place, .. }) => {
                    let root = if let Root::Local(root) = place.root { Some(root) } else { None };
                    let named = place.operands().filter_map(Operand::local).chain(root);
                    named.for_each(|local| _ = self.name(local));
                }
                _ if is_site(stmt) => self.sites.push(start),
                _ => {}
            }
            stmt.blocks().for_each(|inner| self.block(inner));
            self.stretch += splits;
            if splits > 0 && matches!(stmt, Stmt::Loop { .. }) {
                self.loops.push((start, self.position));
            }
        }
    }

    /// Each local that is named in more than one stretch or needs a frame, and whether it needs one.
    pub fn lasting(&self) -> impl Iterator<Item = (LocalId, bool)> {
        self.spans.iter().filter_map(|(&local, span @ &Span { first, last, .. })| {
            let spans_site = self.sites.iter().any(|&site| first < site && site < last);
            // What is named only within a loop starts afresh in each pass.
            let crosses = |&(start, end): &(usize, usize)| {
                first <= end && start <= last && (first < start || end < last)
            };
            // A `For` has no site, and its counter is in scope nowhere else.
            let is_lent = span.is_lent && !span.is_counter;
            let needs_frame = spans_site || is_lent || self.loops.iter().any(crosses);
            (needs_frame || span.stretch.is_none()).then_some((local, needs_frame))
        })
    }
}
