//! What host code may do with a region's variables outside an `update` block.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, Ident, Macro};

use super::{Reach, Variable, mentions};
use crate::clause::Direction;
use crate::host::Host;
use crate::names::{self, runtime};
use crate::place::{self, FieldPath};
use crate::scope::{Arguments, Rewriter};

fn may_be_stale(path: &FieldPath) -> String {
    format!(
        "`{path}` is in a data region, so the host's copy may be stale. Use it in a block marked \
         `#[offload(update(host: {path}))]`, or `update(host: mut {path})` to change it; pass \
         `{path}.view()` to a function"
    )
}

impl Host<'_> {
    fn off_limits(&self, path: &FieldPath) -> Option<Variable> {
        self.held(path).into_iter().find(|variable| variable.updating.is_none())
    }

    fn refuse_use(&mut self, at: impl ToTokens, variable: &Variable) {
        self.errors.add(at, may_be_stale(&variable.path));
    }

    /// A `Copy` field owns no buffer, so it is always current on the host. Only rustc can tell.
    fn allow_plain_field(&mut self, field: &FieldPath, variable: &Variable) {
        let message = may_be_stale(field);
        let call = quote_spanned!(field.root.span()=> host_may_use(&raw const #field));
        self.region_of(variable).checks.extend(quote!({
            #[diagnostic::on_unimplemented(message = #message)]
            trait PlainField {}
            #[diagnostic::do_not_recommend]
            impl<T: ::core::marker::Copy> PlainField for *const T {}
            fn host_may_use(_: impl PlainField) {}
            #call;
        }));
    }

    /// Handles a use of a region's variable by host code. Returns whether the expression was one.
    pub fn region_use(&mut self, expr: &mut Expr) -> bool {
        if self.regions.is_empty() {
            return false;
        }
        match expr {
            Expr::MethodCall(call)
                if place::asks_size(call) && place::root(&call.receiver).is_some() =>
            {
                place::each_index(&mut call.receiver, &mut |index| self.expr(index));
                FieldPath::before_index(&call.receiver).inspect(|path| self.note_use(path, true));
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
            Expr::MethodCall(call) => {
                self.view(call).map(|view| *expr = Expr::Verbatim(view)).is_some()
            }
            Expr::Call(call) => self.swap(call).map(|swap| *expr = Expr::Verbatim(swap)).is_some(),
            _ => {
                let Some(path) = FieldPath::of(expr) else { return false };
                self.note_use(&path, false);
                self.note_reach(&path, Reach::ByHost);
                match self.off_limits(&path) {
                    Some(variable) if path.contains(&variable.path) => {
                        self.refuse_use(&*expr, &variable)
                    }
                    Some(variable) => self.allow_plain_field(&path, &variable),
                    None => {}
                }
                true
            }
        }
    }

    /// `view`, `slice` and their `_mut` forms, tied to the region's copy.
    fn view(&mut self, call: &mut syn::ExprMethodCall) -> Option<TokenStream> {
        let (is_mut, is_part) = match (call.method.to_string().as_str(), call.args.len()) {
            (name @ ("view" | "view_mut"), 0) => (name == "view_mut", false),
            (name @ ("slice" | "slice_mut"), 1) => (name == "slice_mut", true),
            _ => return None,
        };
        let receiver = &call.receiver;
        let path = FieldPath::before_index(receiver).filter(|_| !place::is_indexed(receiver))?;
        let variable = self.held(&path).into_iter().find(|v| v.path.contains(&path))?;
        // In an `update`, `slice` may be any type's method.
        if is_part && variable.updating.is_some() {
            return None;
        }
        self.note_use(&path, !is_mut);
        if variable.section.is_some() {
            self.errors.add(&*call, "a region's section has no view; map all of it");
        } else if is_mut && variable.direction == Direction::To {
            let message = format!(
                "the region maps `{0}` `to`; write `map(tofrom: {0})` there",
                variable.path
            );
            self.errors.add(&*call, message);
        }
        // Tracking borrows the whole variable, of which another field may have a view.
        let (region, track) =
            (&variable.region, (!variable.stays_tracked).then(|| variable.track()));
        let at = call.method.span();
        let method = Ident::new(if is_mut { "view_mut" } else { "view" }, at);
        let buffer = if is_mut { quote!(&raw const #path) } else { quote!(&#path) };
        let whole = syn::ExprMethodCall {
            method: method.clone(),
            args: Default::default(),
            ..call.clone()
        };
        let view = quote!(({ #track #region }).#method(#buffer, #whole));
        let Some(range) = call.args.first_mut() else { return Some(view) };
        self.expr(range);
        let (rt, rows) = (names::Runtime(at), names::hidden("rows"));
        let part = match is_mut {
            true => quote_spanned!(at=> #rt::part_mut(#view, #rows)),
            false => quote_spanned!(at=> #view.slice(#rows)),
        };
        let check = quote_spanned!(at=> #rt::has_parts(&raw const #path));
        Some(quote!(({ let #rows = #range; #check; #part })))
    }

    fn swap(&mut self, call: &syn::ExprCall) -> Option<TokenStream> {
        let Expr::Path(function) = place::bare(&call.func) else { return None };
        let held = |argument: &Expr| {
            let target = if let Expr::Reference(borrow) = place::bare(argument) {
                &borrow.expr
            } else {
                argument
            };
            let path = FieldPath::before_index(target).filter(|_| !place::is_indexed(target))?;
            let variable = self.off_limits(&path).filter(|v| v.path.contains(&path))?;
            Some((path, variable))
        };
        let is_swap = ["swap", "mem::swap", "std::mem::swap", "core::mem::swap"]
            .contains(&names::spelled(function).trim_start_matches([':', ' ']));
        let (true, [first, second]) = (is_swap, &Vec::from_iter(&call.args)[..]) else {
            return None;
        };
        let ((a_path, a), (b_path, b)) = (held(first)?, held(second)?);
        let are_whole = a.path == a_path && b.path == b_path;
        if !are_whole && (a.section.is_some() || b.section.is_some()) {
            return None;
        }
        [&a, &b].into_iter().for_each(|variable| self.note_use(&variable.path, false));
        [&a_path, &b_path].into_iter().for_each(|path| self.note_reach(path, Reach::Tracked));
        if a.region != b.region {
            self.errors.add(call, "these two are in different data regions; map both in one");
        }
        let (tracks, region, (a, b)) = ([a.track(), b.track()], &a.region, (a.number, b.number));
        let (wholes, follow) = match are_whole {
            true => (quote!(Some([#a, #b])), TokenStream::new()),
            false => (quote!(None), quote!(#region.rearranged(#a); #region.rearranged(#b);)),
        };
        let swap =
            quote!(#region.swap(::core::option::Option::#wholes, #function, #first, #second));
        Some(quote!({ #(#tracks)* #swap; #follow #(#tracks)* }))
    }

    pub fn macro_in_region(&mut self, mac: &mut Macro) {
        if self.regions.is_empty() {
            return;
        }
        for (path, depth) in mentions::through_macros(mac.to_token_stream(), &self.macros) {
            // A later variable of the same name hides nothing from a macro.
            let is_meant = |v: &&Variable| v.path.overlaps(&path) && v.depth == depth;
            let meant = self.variables().filter(|v| v.updating.is_none()).find(is_meant).cloned();
            if let Some(variable) = meant {
                return self.refuse_use(&mac.path, &variable);
            }
        }
        let Ok(mut arguments) = mac.parse_body_with(Arguments::parse_terminated) else {
            // `vec![0.0; a.len()]`.
            let tokens = &mac.tokens;
            let Ok(Expr::Repeat(mut repeat)) = syn::parse2(quote!([#tokens])) else {
                return self.check_tokens(mac.tokens.clone());
            };
            [&mut repeat.expr, &mut repeat.len].into_iter().for_each(|part| self.expr(part));
            let (element, len) = (&repeat.expr, &repeat.len);
            mac.tokens = quote!(#element; #len);
            return;
        };
        for argument in &mut arguments {
            match argument {
                Expr::Lit(_) => self.check_tokens(argument.to_token_stream()),
                _ => self.expr(argument),
            }
        }
        mac.tokens = quote!(#arguments);
    }

    /// Tokens that are not expressions may not name a region's variable at all.
    fn check_tokens(&mut self, tokens: TokenStream) {
        for FieldPath { root, .. } in mentions::paths(tokens) {
            let whole = FieldPath { root, fields: Vec::new() };
            self.off_limits(&whole).inspect(|variable| self.refuse_use(&whole, variable));
        }
    }
}
