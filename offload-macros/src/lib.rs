//! The macros of the `offload` library, which re-exports and documents them.
//!
//! They see syntax but no types. So beside the user's code, which runs on the CPU, they emit a
//! *shadow*: a copy that never runs, with probes through which rustc reports types and callees. The
//! runtime joins those to a plain tree of the same code. Nothing here knows about CUDA.

mod beacon;
mod bisection;
mod bounds;
mod callbacks;
mod capped_lints;
mod clause;
mod configure;
mod derive;
mod ends;
mod flags;
mod foreign;
mod forgotten;
mod fragments;
mod host;
mod item;
mod library;
mod names;
mod number_traits;
mod optimise;
mod parallel;
mod place;
mod plain;
mod region;
mod scope;
mod second_check;
mod shadow;
mod sibling;
mod tree;
mod unroll;

use proc_macro::TokenStream;

/// Problems found so far, so that all are reported together.
#[derive(Default)]
struct Errors(Vec<syn::Error>);

impl Errors {
    fn add(&mut self, at: impl quote::ToTokens, message: impl std::fmt::Display) {
        self.0.push(syn::Error::new_spanned(at, message));
    }

    /// For a message about a variable, which one change mends at all its uses.
    fn add_once(&mut self, at: impl quote::ToTokens, message: String) {
        match self.0.iter().any(|error| error.to_string() == message) {
            true => self.add_repeated(),
            false => self.add(at, message),
        }
    }

    /// Notes a mistake that has its error elsewhere. The code around it then gets no shadow.
    fn add_repeated(&mut self) {
        self.0.push(syn::Error::new(proc_macro2::Span::call_site(), ""));
    }

    /// If a mistake after the first `known` was a repeated one, the [`backstop`](Self::backstop).
    fn backstop_after(&self, known: usize) -> Option<syn::Stmt> {
        self.0[known..].iter().any(|error| error.to_string().is_empty()).then(Errors::backstop)
    }

    /// An item that fails the build, should rustc not find the error for which code went without a
    /// shadow. Its constant is evaluated only when code is generated, so never after an error.
    fn backstop() -> syn::Stmt {
        let message = "this code cannot be offloaded: a first check found an error that \
                       rustc has not reported. Build again, and report a bug if this stays";
        syn::parse_quote!(
            const _: () = {
                fn not_offloaded<T>() {
                    const { ::core::panic!(#message) }
                }
                #[used]
                static NOT_OFFLOADED: fn() = not_offloaded::<()>;
            };
        )
    }

    fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    fn around<T: From<proc_macro2::TokenStream>>(
        expand: impl FnOnce(&mut Errors) -> proc_macro2::TokenStream,
    ) -> T {
        let mut errors = Errors::default();
        let mut tokens = expand(&mut errors);
        errors.0.retain(|error| !error.to_string().is_empty() && !plain::is_echo(error));
        tokens.extend(errors.0.into_iter().map(syn::Error::into_compile_error));
        tokens.into()
    }
}

#[proc_macro_attribute]
pub fn offload(arguments: TokenStream, item: TokenStream) -> TokenStream {
    // Every walk recurses once for each term of a sum, in frames that a debug build makes large.
    // Only the part of the stack that is used takes memory.
    stacker::grow(1 << 30, || expand_attribute(arguments, item))
}

fn expand_attribute(arguments: TokenStream, item: TokenStream) -> TokenStream {
    if let Ok(
        syn::Expr::ForLoop(_) | syn::Expr::While(_) | syn::Expr::Loop(_) | syn::Expr::Block(_),
    ) = syn::parse(item.clone())
    {
        // rustc calls the macro on a directive that no marked function has taken. Only one
        // expression may come back.
        let message = "a directive needs a bare `#[offload]` on the function around it, \
                       and cannot stand among another macro's arguments. That also mends rustc's \
                       errors E0658 here";
        let error = syn::Error::new(proc_macro2::Span::call_site(), message).into_compile_error();
        let item = proc_macro2::TokenStream::from(item);
        return quote::quote!({ #error #item }).into();
    }
    let (arguments, item) = (arguments.into(), fragments::parenthesise(item.into()));
    if plain::is_wanted() {
        return Errors::around(|errors| {
            // Only for its errors. Under a `#[cfg]` they might be false.
            if !plain::is_being_checked() && configure::split(&arguments, &item).is_none() {
                item::expand(arguments, item.clone(), errors);
            }
            plain::item(item)
        });
    }
    Errors::around(|errors| {
        capped_lints::check(errors);
        configure::split(&arguments, &item).unwrap_or_else(|| item::expand(arguments, item, errors))
    })
}

#[proc_macro_derive(Offload, attributes(offload))]
pub fn derive_offload(input: TokenStream) -> TokenStream {
    Errors::around(|errors| match errors.keep(syn::parse2(fragments::parenthesise(input.into()))) {
        Some(input) => derive::expand(&input, errors),
        None => Default::default(),
    })
}

#[proc_macro]
pub fn foreign(input: TokenStream) -> TokenStream {
    Errors::around(|errors| foreign::expand(fragments::parenthesise(input.into()), errors))
}

#[doc(hidden)]
#[proc_macro]
pub fn device_library(input: TokenStream) -> TokenStream {
    Errors::around(|errors| library::expand(input.into(), errors))
}

#[doc(hidden)]
#[proc_macro]
pub fn tree_model(_: TokenStream) -> TokenStream {
    tree::model().into()
}
