//! Data regions and their `update` blocks. Host code may not touch a region's variables, which is
//! what keeps it from reading stale data.

mod borrows;
mod mentions;
mod update;
mod uses;

use borrows::InClosure;
pub use borrows::Seen;
pub use mentions::LocalMacro;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, Ident};

use crate::clause::{Direction, Directive, Update};
use crate::host::Host;
use crate::names::{self, hidden, runtime};
use crate::parallel::owns;
use crate::place::{self, FieldPath};
use crate::scope::{Rewriter, Sort};

#[derive(Clone)]
pub struct Variable {
    pub path: FieldPath,
    /// Where its root is in the scope, to tell it from a later variable of the same name.
    depth: Option<usize>,
    pub direction: Direction,
    /// The hidden variable that holds its section.
    pub section: Option<Ident>,
    /// The `update` block that the walk is in, if any.
    pub updating: Option<Update>,
    /// That block has all of it, and not only some fields.
    is_all_updated: bool,
    /// The region tracks it on entry, and no `update(host: mut ..)` makes it forget.
    stays_tracked: bool,
    pub region: Ident,
    pub number: usize,
}

impl Variable {
    pub fn track(&self) -> TokenStream {
        let Variable { path, region, number, .. } = self;
        let address = names::seen("seen", quote!(&raw const #path));
        let address = names::argument(address, path.root.span());
        quote!(unsafe { #region.track(#number, #address) };)
    }
}

pub struct Region {
    pub handle: Ident,
    variables: Vec<Variable>,
    /// Statements that compile only if what host code uses owns none of the variables' buffers.
    checks: TokenStream,
    /// The fields beside each variable that have such a check.
    beside: Vec<(usize, FieldPath)>,
    /// The places whose own bytes are used in the region, each with the number of its variable.
    reached: Vec<(usize, FieldPath, Reach)>,
    /// Set while the walk is in a closure that is itself in the region.
    in_closure: Option<InClosure>,
}

/// How code in a region uses a place, which decides whether the fixed-size arrays that lie inline
/// in a variable can stay on the device.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// The host uses its bytes.
    ByHost,
    /// A loop or a swap does, which tells the region.
    Tracked,
}

/// Borrows a place exclusively for a moment, which ends every other borrow of it.
pub fn lend(place: impl ToTokens) -> TokenStream {
    let span = place
        .to_token_stream()
        .into_iter()
        .last()
        .map_or_else(proc_macro2::Span::call_site, |last| last.span());
    let method = Ident::new("__lend", span);
    quote_spanned!(span=> (#place).#method())
}

impl Host<'_> {
    /// The regions' variables that share memory with a path, unless the host has been given them.
    pub fn held(&self, path: &FieldPath) -> Vec<Variable> {
        let mut held = self.with_root(&path.root);
        held.retain(|one| one.path.overlaps(path) && one.updating != Some(Update::HostMut));
        held
    }

    pub fn all_held(&self) -> Vec<Variable> {
        let is_visible = |v: &&Variable| v.depth == self.scope.resolve(&v.path.root);
        let held = self.variables().filter(|v| v.updating != Some(Update::HostMut));
        held.filter(is_visible).cloned().collect()
    }

    fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.regions.iter().flat_map(|region| &region.variables)
    }

    /// The regions' variables that are this one, or fields of it.
    fn with_root(&self, root: &Ident) -> Vec<Variable> {
        let is_meant = |v: &&Variable| v.path.root == *root && v.depth == self.scope.resolve(root);
        self.variables().filter(is_meant).cloned().collect()
    }

    pub fn note_reach(&mut self, path: &FieldPath, reach: Reach) {
        for variable in self.held(path).iter().filter(|variable| variable.updating.is_none()) {
            self.region_of(variable).reached.push((variable.number, path.clone(), reach));
        }
    }

    fn region_of(&mut self, variable: &Variable) -> &mut Region {
        let region = self.regions.iter_mut().find(|region| region.handle == variable.region);
        region.expect("it encloses this")
    }

    /// The `device` and `if` clauses, as an `Option<Device>`.
    pub fn device(&mut self, directive: &mut Directive) -> TokenStream {
        let rt = runtime();
        directive
            .device
            .iter_mut()
            .chain(&mut directive.condition)
            .for_each(|expr| self.expr(expr));
        let chosen = match (&directive.device, self.regions.last()) {
            (Some(device), _) => {
                let rt = names::Runtime(place::start(device));
                quote_spanned!(place::start(device)=> #rt::device(&(#device)))
            }
            (None, Some(Region { handle, .. })) => quote!(#handle.device()),
            (None, None) => quote!(::core::option::Option::None),
        };
        match &directive.condition {
            Some(condition) => quote!(if #condition { #chosen } else { #rt::on_cpu() }),
            None => chosen,
        }
    }

    /// Evaluates and checks a section once, into a hidden variable.
    pub fn section(
        &mut self,
        name: &Ident,
        path: &FieldPath,
        range: &syn::ExprRange,
    ) -> TokenStream {
        let (rt, mut range) = (runtime(), Expr::Range(range.clone()));
        self.expr(&mut range);
        let new = Ident::new("new", place::start(&range));
        quote!(let #name = #rt::Section::#new(#range, #path.len());)
    }

    pub fn data_region(&mut self, mut directive: Directive, body: &mut Expr) -> TokenStream {
        let (rt, handle) = (runtime(), hidden(format_args!("region{}", self.regions.len())));
        let device = self.device(&mut directive);
        let (mut setup, mut entries, mut variables) =
            (TokenStream::new(), Vec::new(), Vec::<Variable>::new());
        // Buffers travel when a loop first needs them, unless something here may assert that
        // they have, or the region itself is to report that they do not fit.
        let is_eager = directive.has("fallible") || names::has_word(&body, "present view view_mut");
        let stays_tracked = is_eager && !update::changes_any(body);
        let outside = self.scope.depth();
        for mapped in &directive.maps {
            let (path, number) = (&mapped.path, variables.len());
            // It is a variable, even if a macro declared it.
            if self.scope.find(&path.root).is_none() && !names::is_capitalised(&path.root) {
                self.scope.add(path.root.clone(), Sort::Unknown);
            }
            self.note_use(path, mapped.direction == Direction::To);
            if variables.iter().any(|other| other.path.overlaps(path)) {
                self.errors.add(path, format!("this region maps `{path}` twice"));
            }
            if let Some(outer) = self.held(path).first() {
                if !outer.path.contains(path)
                    || (outer.direction == Direction::To && mapped.direction != Direction::To)
                {
                    self.errors.add(
                        path,
                        format!(
                            "an enclosing region maps `{}`; map `{path}` there instead",
                            outer.path
                        ),
                    );
                }
                continue;
            }
            let section = mapped.section.as_ref().map(|range| {
                let name = hidden(format_args!("section_of_region{}_{number}", self.regions.len()));
                setup.extend(self.section(&name, path, range));
                name
            });
            let (name, scratch) = (path.to_string(), mapped.direction == Direction::Alloc);
            let range = section
                .as_ref()
                .map_or(quote!(::core::option::Option::None), |section| quote!(#section.range()));
            entries.push(quote!(#name, #scratch, #range));
            let (depth, region) = (self.scope.resolve(&path.root), handle.clone());
            variables.push(Variable {
                path: path.clone(),
                depth,
                direction: mapped.direction,
                section,
                updating: None,
                is_all_updated: false,
                stays_tracked,
                region,
                number,
            });
        }
        let entry = variables.iter().map(|variable| {
            let (path, root) = (&variable.path, &variable.path.root);
            let claim =
                if variable.direction == Direction::To { quote!(&#path) } else { lend(path) };
            let send = is_eager.then(|| update::send(variable, path, &directive));
            quote!(let _ = #claim; #handle.hold(&raw const #root); #send)
        });
        let entry: TokenStream = entry.collect();
        let (checks, beside, reached, in_closure) = Default::default();
        self.regions.push(Region {
            handle: handle.clone(),
            variables,
            checks,
            beside,
            reached,
            in_closure,
        });
        let copies = self.seen.may_copy.len();
        self.expr(body);
        self.scope.truncate(outside);
        let Region { variables, checks, reached, .. } = self.regions.pop().expect("it was pushed");
        let entries = entries.iter().zip(&variables).map(|(entry, variable)| {
            let path = &variable.path;
            // Behind a `Deref`, a field may have another name too.
            let is_owned = owns(&FieldPath { fields: Vec::new(), ..path.clone() }, path);
            let is_copied = self.seen.may_copy[copies..].contains(&path.root);
            let [by_host, tracked] = [Reach::ByHost, Reach::Tracked].map(|reach| {
                let own = reached.iter().filter(|one| (one.0, one.2) == (variable.number, reach));
                update::parts(variable, own.map(|one| &one.1))
            });
            quote!((#entry, #rt::Reached { stays_put: !#is_copied & #is_owned, by_host: #by_host, tracked: #tracked }))
        });
        let (entries, guard) = (Vec::from_iter(entries), hidden("guard"));
        let at = names::Runtime(directive.span());
        let new = quote_spanned!(directive.span()=> #at::Region::new(#device, &[#(#entries),*]));
        quote!({
            #[allow(unused_imports)]
            use #rt::{AnyHolder as _, AnyTwin as _, Keep as _, Lend as _};
            #setup
            // What is written in the region gets only a reference, so it cannot move or forget this.
            let #guard = #new;
            let #handle = &#guard;
            #entry
            #checks
            #body
        })
    }
}

/// Passes a failure of the environment on by `?` or as a panic.
pub fn settle(result: TokenStream, directive: &Directive) -> TokenStream {
    match directive.find("fallible") {
        Some(fallible) => {
            let question = syn::Token![?](fallible.span());
            let at = fallible.span();
            let result = result.into_iter().map(|mut token| {
                token.set_span(token.span().located_at(at));
                token
            });
            quote!(#(#result)* #question)
        }
        None => {
            let rt = names::Runtime(directive.span());
            quote_spanned!(directive.span()=> #rt::or_panic(#result))
        }
    }
}
