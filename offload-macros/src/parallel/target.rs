//! `#[offload(target)]`: a parallel loop of one iteration, which may also change what it captures.
//!
//! On the CPU its serial code reaches each capture by a plain reference. Each `team` loop then makes
//! handles of its own, as a parallel loop does, since a swap may have come between.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Block, Expr, Ident, parse_quote};

use super::team::{self, Shared};
use super::uses::{self, Collector, Level, Uses};
use super::{Desugared, Launch, exits, native};
use crate::Errors;
use crate::clause::{self, Direction, Directive};
use crate::host::Host;
use crate::names::{hidden, located, runtime};
use crate::place::FieldPath;
use crate::scope::{Rewriter, Scope};
use crate::shadow::normalise_macros;

pub(super) fn desugar(host: &mut Host, directive: &Directive, statement: &Expr) -> Desugared {
    let mut body: Block = parse_quote!({ #statement; });
    exits::check_target(&body, host.errors);
    let mut serial = body.clone();
    clause::strip(&mut serial);
    normalise_macros(&mut body);
    team::desugar_target(&mut body, host.scope.clone(), host.errors);
    let mapped = directive.maps.iter().filter(|mapped| mapped.direction != Direction::To);
    let writable = uses::outermost(mapped.map(|mapped| &mapped.path).chain(&directive.independent));
    let once = hidden("once");
    Desugared {
        axes: vec![(quote!(let #once = 1usize;), once)],
        inner_headers: Vec::new(),
        counters: vec![hidden("counter0")],
        label: None,
        body,
        writable,
        target: Some(serial),
    }
}

impl Launch<'_, '_> {
    /// For `tree::Loop::held`.
    pub(super) fn held_by_regions(&self) -> Vec<(Vec<String>, usize)> {
        if self.desugared.target.is_none() {
            return Vec::new();
        }
        let regions = &self.host.regions;
        let sections =
            self.sections.iter().zip(regions.len()..).map(|((path, _), own)| (path.names(), own));
        let whole = self.host.all_held().into_iter().map(|variable| {
            let region = regions.iter().position(|region| region.handle == variable.region);
            (variable.path.names(), region.expect("it encloses this"))
        });
        sections.chain(whole).collect()
    }

    /// The statements that go before and after the launch.
    pub(super) fn around_target(&self, serial: &Block) -> [TokenStream; 2] {
        let (mut held, follower) = (self.host.all_held(), hidden("follower"));
        held.retain(|variable| {
            let overlaps = |path: &FieldPath| path.overlaps(&variable.path);
            self.uses.whole.iter().any(overlaps) && self.desugared.writable.iter().any(overlaps)
        });
        let followers = held.iter().map(|variable| {
            let (region, number, path) = (&variable.region, variable.number, &variable.path);
            let address = crate::names::seen("seen", quote!(&raw const #path));
            quote!(let #follower = unsafe { #region.follow_swaps(#number, #address) };)
        });
        // The handles of a `team` loop hide from rustc what it borrows. This shows it.
        let checked = quote! {
            #[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            let () = if false #serial;
        };
        [followers.collect(), checked]
    }

    /// The statement that defines `__native`.
    pub(super) fn native_target(&self) -> TokenStream {
        let (rt, Desugared { writable, body, .. }) = (runtime(), self.desugared);
        let (mut handles, mut references) = (TokenStream::new(), TokenStream::new());
        for (number, capture) in self.borrows.captures().iter().enumerate() {
            let (variable, address) = (variable(number, capture), self.borrows.address(capture));
            handles
                .extend(quote!(let #variable = unsafe { #rt::target::Variable::new(#address) };));
            references.extend(if self.borrows.is_lent(capture) {
                quote!(let #variable = #rt::target::Variable::exclusive(#variable);)
            } else if writable.iter().any(|path| path.overlaps(capture)) {
                quote!(#[allow(unused_mut)] let mut #variable = #variable;)
            } else {
                quote!(let #variable = #rt::target::Variable::shared(#variable);)
            });
        }
        let mut body = body.clone();
        clause::strip(&mut body);
        Serial { launch: self, scope: self.host.scope.clone() }.block(&mut body);
        let [cpu, settled, rows] = ["cpu", "settled", "rows"].map(hidden);
        quote! {
            #[allow(unused_unsafe, unused_parens, unused_braces, unused_labels, unreachable_code)]
            #[allow(dangerous_implicit_autorefs)]
            #[allow(clippy::needless_range_loop, clippy::deref_addrof, clippy::borrow_deref_ref)]
            let __native = |#cpu: &#rt::Cpu| {
                #handles
                #cpu.run((), #rt::Buffers::default(), #[inline(always)] move |#settled, mut #rows, _| {
                    if #rows.take().is_some() {
                        #references
                        #body
                    }
                });
            };
        }
    }
}

fn variable(number: usize, at: &FieldPath) -> Ident {
    located(hidden(format_args!("variable{number}")), at.root.span())
}

/// Rewrites a target's body for the CPU.
struct Serial<'s, 'l, 'a> {
    launch: &'s Launch<'l, 'a>,
    /// The host's variables, and then the body's own.
    scope: Scope,
}

impl Serial<'_, '_, '_> {
    /// What stands for a capture or a field of one.
    fn place(&self, path: &FieldPath) -> Option<Expr> {
        self.scope.find(&path.root).filter(|depth| *depth < self.launch.host.scope.depth())?;
        let captures = self.launch.borrows.captures();
        let number = captures.iter().position(|capture| capture.contains(path))?;
        let whole = native::target_of(variable(number, path), path.root.span());
        let fields = &path.fields[captures[number].fields.len()..];
        Some(parse_quote!(#whole #(.#fields)*))
    }

    fn team_loop(&self, looped: &Expr) -> Expr {
        let Launch { host, directive, desugared: Desugared { writable, .. }, .. } = self.launch;
        let mut body: Block = parse_quote!({ #looped });
        let mut collector = Collector {
            level: Level::TeamOfTarget,
            // They have been reported for the whole statement.
            errors: &mut Errors::default(),
            scope: self.scope.clone(),
            outside: host.scope.depth(),
            writable,
            sections: &[],
            uses: Uses::default(),
        };
        collector.block(&mut body);
        let address = |path: &FieldPath| {
            let place = self.place(path);
            quote!(&raw const #place)
        };
        let native::Rewritten { handles, guards, .. } = native::rewrite(
            &mut body,
            &collector.uses,
            &address,
            writable,
            directive,
            self.scope.clone(),
        );
        Expr::Verbatim(quote!({ #handles #guards #body }))
    }
}

impl Rewriter for Serial<'_, '_, '_> {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn expr(&mut self, expr: &mut Expr) {
        if Shared::is(expr) {
            *expr = self.team_loop(expr);
            return;
        }
        match FieldPath::of(expr).and_then(|path| self.place(&path)) {
            Some(place) => *expr = place,
            None => self.descend(expr),
        }
    }
}
