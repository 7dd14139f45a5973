//! The names that generated code uses.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::Ident;
use syn::ext::IdentExt;

/// The runtime's support module, with every token at the given span.
#[derive(Clone, Copy)]
pub struct Runtime(pub Span);

impl ToTokens for Runtime {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        thread_local!(static NAME: std::cell::RefCell<(String, String)> = Default::default());
        // One server process may expand the macros of several crates.
        let package = std::env::var("CARGO_MANIFEST_DIR").unwrap_or_default();
        let name = NAME.with_borrow_mut(|(known, name)| {
            if name.is_empty() || *known != package {
                *known = package;
                *name = match crate_name("offload-runtime") {
                    Ok(FoundCrate::Name(renamed)) if renamed != "offload_runtime" => renamed,
                    _ => "offload".into(),
                };
            }
            Ident::new(name, self.0)
        });
        tokens.extend(quote_spanned!(self.0=> ::#name::__rt));
    }
}

pub fn runtime() -> Runtime {
    Runtime(Span::call_site())
}

/// The functions of the runtime that ask for `Offload`, or their namesakes for described types.
#[derive(Clone, Copy)]
pub struct Probes(pub Span);

impl ToTokens for Probes {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        Ident::new("__probes", self.0).to_tokens(tokens);
    }
}

/// The imports that give [`Probes`] a meaning in a block. A module is found in the second only where
/// the output of `foreign!` is in scope; elsewhere the glob shows through.
pub fn import_probes() -> TokenStream {
    let rt = runtime();
    quote::quote! {
        #[allow(unused_imports)]
        use {#rt::foreign::otherwise::*, #rt::dead as __foreign_probes, __foreign_probes as __probes};
    }
}

/// A pointer or a reference, to a type that is `Offload` if its own is described.
pub fn seen(function: &str, pointer: TokenStream) -> TokenStream {
    let (import, function) = (import_probes(), quote::format_ident!("{function}"));
    quote::quote!({ #import __probes::#function }(#pointer))
}

/// A variable that the user's code cannot see. Its prefix keeps it apart in the tree as well.
pub fn hidden(name: impl std::fmt::Display) -> Ident {
    Ident::new(&format!("__{name}"), Span::mixed_site())
}

/// A variable that the user's code cannot see, but whose name an error shows.
pub fn shown(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// The same variable, reported at the user's token.
pub fn located(mut hidden: Ident, at: Span) -> Ident {
    hidden.set_span(hidden.span().located_at(at));
    hidden
}

/// A hidden variable as an argument. If a bound rejects it, rustc blames the user's token, where
/// for the bare variable it would blame the macro.
pub fn argument(hidden: impl ToTokens, at: Span) -> TokenStream {
    quote_spanned!(at=> (#hidden,).0)
}

pub const SIBLING_SUFFIX: &str = "__is_not_marked_offload";

/// How the name of a shadow's trait of decoys starts.
pub const DECOY_TRAIT: &str = "AnUnmarkedMethodHidesThisOne";

/// The device twin of a function. Its name says what is wrong, should an error ever show it.
pub fn sibling(function: &Ident) -> Ident {
    Ident::new(&format!("{}{SIBLING_SUFFIX}", function.unraw()), function.span())
}

/// The function that shows where a method has a sibling.
pub fn beacon(method: &Ident) -> Ident {
    Ident::new(&format!("{}__has_sibling", method.unraw()), Span::call_site())
}

pub fn text(ident: &Ident) -> String {
    ident.unraw().to_string()
}

pub fn is_capitalised(ident: &Ident) -> bool {
    text(ident).trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Whether a name is in a list that is separated by spaces.
pub fn is_among(list: &str, name: &(impl PartialEq<str> + ?Sized)) -> bool {
    list.split(' ').any(|known| name == known)
}

pub fn is_primitive(name: &str) -> bool {
    const NAMES: [&str; 14] = [
        "u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "isize", "f32", "f64",
        "bool", "char",
    ];
    NAMES.contains(&name)
}

/// The line and column of a token, counting from 1.
pub fn position(span: Span) -> (u32, u32) {
    let span = span.unwrap();
    (span.line() as u32, span.column() as u32)
}

/// Source text for a message, spaced as a person would.
pub fn spelled(tokens: impl ToTokens) -> String {
    let mut text = tokens.into_token_stream().to_string();
    for (wide, tight) in
        [(" . ", "."), (" [", "["), (" (", "("), ("* ", "*"), (" :: ", "::"), (" .. ", "..")]
    {
        text = text.replace(wide, tight);
    }
    text
}

/// The first identifier or keyword, at any depth, that passes the test.
pub fn find_word(tokens: TokenStream, test: &impl Fn(&Ident) -> bool) -> Option<Ident> {
    tokens.into_iter().find_map(|token| match token {
        TokenTree::Ident(ident) => test(&ident).then_some(ident),
        TokenTree::Group(group) => find_word(group.stream(), test),
        _ => None,
    })
}

/// Whether code holds, at any depth, one of a list of words that is separated by spaces.
pub fn has_word(code: impl ToTokens, list: &str) -> bool {
    find_word(code.into_token_stream(), &|word| is_among(list, word)).is_some()
}
