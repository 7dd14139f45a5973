//! Data regions and their `update` blocks. Host code may not touch a region's variables, which is
//! what keeps it from reading stale data.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, Ident, Macro};

use crate::clause::{Direction, Directive, Update};
use crate::host::Host;
use crate::names::{self, hidden, runtime};
use crate::place::{self, FieldPath};
use crate::scope::{Arguments, Rewriter};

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
    pub region: Ident,
    pub number: usize,
}

impl Variable {
    pub fn track(&self) -> TokenStream {
        let Variable { path, region, number, .. } = self;
        quote!(unsafe { #region.track(#number, &#path) };)
    }
}

pub struct Region {
    pub handle: Ident,
    variables: Vec<Variable>,
}

fn mentions(tokens: TokenStream, test: &mut impl FnMut(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => test(&ident),
        TokenTree::Group(group) => mentions(group.stream(), test),
        TokenTree::Literal(literal) => match syn::Lit::new(literal) {
            syn::Lit::Str(text) => crate::shadow::named_in_format(&text).iter().any(&mut *test),
            _ => false,
        },
        TokenTree::Punct(_) => false,
    })
}

/// Borrows a place exclusively for a moment, which ends every other borrow of it.
pub fn lend(place: impl ToTokens) -> TokenStream {
    let span = place
        .to_token_stream()
        .into_iter()
        .last()
        .map_or_else(proc_macro2::Span::call_site, |last| last.span());
    let method = Ident::new("__lend", proc_macro2::Span::call_site().located_at(span));
    quote!((#place).#method())
}

impl Host<'_> {
    /// The regions' variables that share memory with a path, unless the host has been given them.
    pub fn held(&self, path: &FieldPath) -> Vec<Variable> {
        self.all_held().into_iter().filter(|variable| variable.path.overlaps(path)).collect()
    }

    pub fn all_held(&self) -> Vec<Variable> {
        let is_visible =
            |v: &&Variable| v.depth.is_none() || v.depth == self.scope.find(&v.path.root);
        let all = self.regions.iter().flat_map(|region| &region.variables);
        all.filter(is_visible).filter(|v| v.updating != Some(Update::HostMut)).cloned().collect()
    }

    fn off_limits(&self, path: &FieldPath) -> Option<Variable> {
        self.held(path).into_iter().find(|variable| variable.updating.is_none())
    }

    fn refuse_use(&mut self, at: impl ToTokens, variable: &Variable) {
        let path = &variable.path;
        self.errors.add(
            at,
            format!(
                "`{path}` is in a data region, so the host's copy may be stale. Use it in a block marked \
                 `#[offload(update(host: {path}))]`, or `update(host: mut {path})` to change it; pass \
                 `{path}.view()` to a function"
            ),
        );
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
            (Some(device), _) => quote!(#rt::device(&(#device))),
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
        for mapped in &directive.maps {
            let (path, number) = (&mapped.path, variables.len());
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
            entries.push(quote!((#name, #scratch, #range)));
            let (depth, region) = (self.scope.find(&path.root), handle.clone());
            variables.push(Variable {
                path: path.clone(),
                depth,
                direction: mapped.direction,
                section,
                updating: None,
                region,
                number,
            });
        }
        // Buffers travel when a loop first needs them, unless something here may assert that they have.
        let is_eager = mentions(body.to_token_stream(), &mut |word| {
            ["present", "view", "view_mut"].iter().any(|w| word == w)
        });
        let entry = variables.iter().map(|variable| {
            let (path, root) = (&variable.path, &variable.path.root);
            let claim =
                if variable.direction == Direction::To { quote!(&#path) } else { lend(path) };
            let send = is_eager.then(|| send(variable, &directive));
            quote!(let _ = #claim; #handle.hold(&raw const #root); #send)
        });
        let entry: TokenStream = entry.collect();
        self.regions.push(Region { handle: handle.clone(), variables });
        self.expr(body);
        self.regions.pop();
        quote!({
            #[allow(unused_imports)]
            use #rt::Lend as _;
            #setup
            let #handle = #rt::Region::new(#device, &[#(#entries),*]);
            #entry
            #body
        })
    }

    pub fn update(&mut self, directive: &Directive, body: &mut Expr) -> TokenStream {
        let mut before = TokenStream::new();
        let saved: Vec<_> = self.regions.iter().map(|region| region.variables.clone()).collect();
        for (update, named) in &directive.updates {
            let held = self.held(named);
            if held.is_empty() {
                self.errors.add(
                    named,
                    format!("no enclosing data region maps `{named}`, so it needs no `update`"),
                );
            }
            for variable in held {
                let Variable { path, region, number, .. } = &variable;
                let (span, guard) = (named.root.span(), hidden("host_copy_is_read_only"));
                before.extend(match update {
                    Update::Device => send(&variable, directive),
                    Update::Host => {
                        let (rt, method) = (runtime(), Ident::new("update", span));
                        quote!(let #guard = #rt::ReadOnly(#region.#method(#number, &#path));)
                    }
                    Update::HostMut => {
                        let (lent, method) = (lend(path), Ident::new("release", span));
                        quote!(let _ = #lent; #region.#method(#number);)
                    }
                });
                if *update != Update::Device {
                    let all = self.regions.iter_mut().flat_map(|region| &mut region.variables);
                    all.filter(|v| v.region == *region && v.number == *number)
                        .for_each(|v| v.updating = Some(*update));
                }
            }
        }
        self.expr(body);
        self.regions
            .iter_mut()
            .zip(saved)
            .for_each(|(region, variables)| region.variables = variables);
        quote!({ #before #body })
    }

    /// Handles a use of a region's variable by host code. Returns whether the expression was one.
    pub fn region_use(&mut self, expr: &mut Expr) -> bool {
        if self.regions.is_empty() {
            return false;
        }
        let whole =
            |expr: &Expr| FieldPath::before_index(expr).filter(|_| !place::is_indexed(expr));
        match expr {
            Expr::MethodCall(call)
                if place::asks_size(call) && place::root(&call.receiver).is_some() =>
            {
                place::each_index(&mut call.receiver, &mut |index| self.expr(index));
                // An element's `len` may be a method of the user's, which reads its data.
                let variable =
                    FieldPath::before_index(&call.receiver).and_then(|path| self.off_limits(&path));
                if let Some(path) =
                    FieldPath::before_index(&call.receiver).filter(|_| variable.is_some())
                {
                    let (rt, receiver, method) = (runtime(), &call.receiver, &call.method);
                    let grid = quote!(#rt::grid(&raw const #path));
                    let grid = match place::is_indexed(receiver) {
                        true => {
                            let buffer = place::raw_pointer(receiver, &grid);
                            quote!(#rt::grid(#buffer))
                        }
                        false => grid,
                    };
                    *expr = Expr::Verbatim(quote!((unsafe { #grid }).#method()));
                }
                true
            }
            Expr::MethodCall(call)
                if call.args.is_empty() && (call.method == "view" || call.method == "view_mut") =>
            {
                let held = whole(&call.receiver)
                    .and_then(|path| self.held(&path).into_iter().find(|v| v.path.contains(&path)));
                let Some(variable) = held else { return false };
                if variable.section.is_some() {
                    self.errors.add(&*call, "a region's section has no view; map all of it");
                } else if call.method == "view_mut" && variable.direction == Direction::To {
                    self.errors.add(
                        &*call,
                        format!(
                            "the region maps `{0}` `to`; write `map(tofrom: {0})` there",
                            variable.path
                        ),
                    );
                }
                let (track, region, method) = (variable.track(), &variable.region, &call.method);
                *expr = Expr::Verbatim(quote!(({ #track &#region }).#method(#call)));
                true
            }
            Expr::Call(call) => self.swap(call).map(|swap| *expr = Expr::Verbatim(swap)).is_some(),
            _ => {
                let Some(path) = FieldPath::of(expr) else { return false };
                self.off_limits(&path).inspect(|variable| self.refuse_use(&*expr, variable));
                true
            }
        }
    }

    fn swap(&mut self, call: &syn::ExprCall) -> Option<TokenStream> {
        let Expr::Path(function) = place::bare(&call.func) else { return None };
        let whole = |argument: &Expr| {
            let target = if let Expr::Reference(borrow) = place::bare(argument) {
                &borrow.expr
            } else {
                argument
            };
            let path = FieldPath::before_index(target).filter(|_| !place::is_indexed(target))?;
            self.off_limits(&path).filter(|variable| variable.path == path)
        };
        let is_swap = ["swap", "mem::swap", "std::mem::swap", "core::mem::swap"]
            .contains(&names::spelled(function).trim_start_matches([':', ' ']));
        let (true, [first, second]) = (is_swap, &Vec::from_iter(&call.args)[..]) else {
            return None;
        };
        let (a, b) = (whole(first)?, whole(second)?);
        if a.region != b.region {
            self.errors.add(call, "these two are in different data regions; map both in one");
        }
        let (rt, tracks, region, (a, b)) =
            (runtime(), [a.track(), b.track()], &a.region, (a.number, b.number));
        Some(
            quote!({ #(#tracks)* #rt::swap_with(#function, #first, #second); #region.swap(#a, #b) }),
        )
    }

    pub fn macro_in_region(&mut self, mac: &mut Macro) {
        if self.regions.is_empty() {
            return;
        }
        let Ok(mut arguments) = mac.parse_body_with(Arguments::parse_terminated) else {
            // `vec![0.0; a.len()]`.
            let tokens = &mac.tokens;
            let Ok(Expr::Repeat(mut repeat)) = syn::parse2(quote!([#tokens])) else {
                return self.check_hidden_uses(mac);
            };
            [&mut repeat.expr, &mut repeat.len].into_iter().for_each(|part| self.expr(part));
            let (element, len) = (&repeat.expr, &repeat.len);
            mac.tokens = quote!(#element; #len);
            return;
        };
        for argument in &mut arguments {
            match argument {
                Expr::Lit(_) => self.check_tokens(argument.to_token_stream()),
                Expr::Assign(named) if place::variable(&named.left).is_some() => {
                    self.expr(&mut named.right)
                }
                _ => self.expr(argument),
            }
        }
        mac.tokens = quote!(#arguments);
    }

    /// A macro whose arguments are not expressions may not name a region's variable at all.
    pub fn check_hidden_uses(&mut self, mac: &Macro) {
        self.check_tokens(mac.tokens.clone());
    }

    fn check_tokens(&mut self, tokens: TokenStream) {
        mentions(tokens, &mut |name| {
            let variable = self.off_limits(&FieldPath { root: name.clone(), fields: Vec::new() });
            variable.inspect(|variable| self.refuse_use(name, variable)).is_some()
        });
    }
}

fn send(variable: &Variable, directive: &Directive) -> TokenStream {
    let Variable { path, region, number, .. } = variable;
    let (track, sent) =
        (variable.track(), settle(quote!(#region.send(#number, &#path)), directive));
    quote!(#track #sent;)
}

/// Passes a failure of the environment on by `?` or as a panic.
pub fn settle(result: TokenStream, directive: &Directive) -> TokenStream {
    match directive.clauses.iter().find(|clause| *clause == "fallible") {
        Some(fallible) => {
            let question = syn::Token![?](fallible.span());
            quote!(#result #question)
        }
        None => {
            let rt = names::Runtime(directive.span());
            quote_spanned!(directive.span()=> #rt::or_panic(#result))
        }
    }
}
