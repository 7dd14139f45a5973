//! `update` blocks. Of a struct they move the fields that the clause names or the block uses.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Attribute, Expr, parse_quote};

use super::{Variable, lend, mentions, settle};
use crate::Errors;
use crate::clause::{self, Direction, Directive, Update};
use crate::host::Host;
use crate::names::{hidden, runtime};
use crate::place::FieldPath;
use crate::scope::Rewriter;

/// The runtime's `Parts`: for each path, the field names below the variable.
pub(super) fn parts<'p>(
    variable: &Variable,
    paths: impl IntoIterator<Item = &'p FieldPath>,
) -> TokenStream {
    let below = paths.into_iter().map(|path| {
        let names = path.names().into_iter().skip(1 + variable.path.fields.len());
        quote!(&[#(#names),*])
    });
    quote!(&[#(#below),*])
}

pub fn send(variable: &Variable, named: &FieldPath, directive: &Directive) -> TokenStream {
    let Variable { path, region, number, .. } = variable;
    // Ending every borrow shows that the host cannot write an `Atomic` behind the copy's back.
    let is_exclusive = variable.direction != Direction::To && variable.updating.is_none();
    let (lent, parts) = (is_exclusive.then(|| lend(path)).into_iter(), parts(variable, [named]));
    let value = crate::names::seen("seen_ref", quote!(&#path));
    let sent = settle(quote!(#region.send(#number, #parts, #value, #is_exclusive)), directive);
    let track = variable.track();
    quote!(#(let _ = #lent;)* #track #sent;)
}

/// Gives the host what a block needs of one variable. `used` is all that the block mentions.
fn fetch(
    variable: &Variable,
    read: &[FieldPath],
    changed: &[FieldPath],
    used: &[FieldPath],
) -> TokenStream {
    let (rt, Variable { path, region, number, .. }) = (runtime(), variable);
    let span = read.iter().chain(changed).next().expect("it is named").root.span();
    // The runtime reports the place of the call as the line where the host took the data.
    let update = |parts| quote_spanned!(span=> #region.update(#number, #parts););
    let guard = hidden("host_copy_is_read_only");
    let unnamed =
        used.iter().filter(|used| used.overlaps(path) && !read.iter().any(|r| r.contains(used)));
    if changed.is_empty() {
        let fetched = update(parts(variable, read.iter().chain(unnamed)));
        return quote!(#fetched let #guard = #rt::ReadOnly(&#path););
    }
    let (lent, released) = (lend(path), parts(variable, changed.iter().chain(unnamed)));
    let released = quote_spanned!(span=> #region.release(#number, #released););
    let fetched = update(parts(variable, read));
    let read = read.iter().map(|named| if named.contains(path) { path } else { named });
    quote!(let _ = #lent; #released #fetched #(let #guard = #rt::ReadOnly(&#read);)*)
}

/// Whether code has an `update(host: mut ..)`.
pub fn changes_any(code: &Expr) -> bool {
    let changes = |attribute: &&Attribute| {
        let directive = Directive::parse(&[(*attribute).clone()], &mut Errors::default());
        directive.updates.iter().any(|(update, _)| *update == Update::HostMut)
    };
    clause::directives(&parse_quote!({ #code })).iter().any(changes)
}

impl Host<'_> {
    /// A loop lends a cell, as in `reduction(+: a[k])`, through the host, so that must have its buffer.
    pub fn before_lending(&self, place: &Expr) -> TokenStream {
        let path = FieldPath::before_index(place).filter(|_| crate::place::is_indexed(place));
        let Some(path) = path else { return TokenStream::new() };
        let give = |variable: &Variable| {
            let (Variable { region, number, .. }, parts) = (variable, parts(variable, [&path]));
            quote_spanned!(path.root.span()=> #region.give_to_host(#number, #parts);)
        };
        self.held(&path).iter().map(give).collect()
    }

    pub fn update(&mut self, directive: &Directive, body: &mut Expr) -> TokenStream {
        for (_, named) in &directive.updates {
            if self.held(named).is_empty() {
                let message =
                    format!("no enclosing data region maps `{named}`, so it needs no `update`");
                self.errors.add(named, message);
            }
        }
        let by_macros = mentions::through_macros(body.to_token_stream(), &self.macros);
        let mut used = mentions::paths(body.to_token_stream());
        used.extend(by_macros.into_iter().map(|(path, _)| path));
        for Variable { path: FieldPath { root, .. }, .. } in self.all_held() {
            if self.may_hide(body.to_token_stream(), &root) {
                used.push(FieldPath { root, fields: Vec::new() });
            }
        }
        let saved: Vec<_> = self.regions.iter().map(|region| region.variables.clone()).collect();
        let mut before = TokenStream::new();
        for variable in self.all_held() {
            let named = |wanted: Update| -> Vec<FieldPath> {
                let all = directive.updates.iter().filter(|(update, _)| *update == wanted);
                all.map(|(_, named)| named.clone())
                    .filter(|named| named.overlaps(&variable.path))
                    .collect()
            };
            before.extend(
                named(Update::Device).iter().map(|named| send(&variable, named, directive)),
            );
            let (read, changed) = (named(Update::Host), named(Update::HostMut));
            if read.is_empty() && changed.is_empty() {
                continue;
            }
            before.extend(fetch(&variable, &read, &changed, &used));
            let inside = &mut self.region_of(&variable).variables[variable.number];
            inside.updating = Some(if changed.is_empty() { Update::Host } else { Update::HostMut });
            let widest = if changed.is_empty() { &read } else { &changed };
            inside.is_all_updated = widest.iter().any(|named| named.contains(&variable.path));
        }
        for (update, named) in &directive.updates {
            self.note_use(named, *update != Update::HostMut);
        }
        self.expr(body);
        self.regions
            .iter_mut()
            .zip(saved)
            .for_each(|(region, variables)| region.variables = variables);
        quote!({ #before #body })
    }
}
