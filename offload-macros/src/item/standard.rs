//! What a type's description says of its `==`, `<`, `clone`, `next` and `default`.
//!
//! Devices compare and clone field by field only where that is what the type's impl does, which is
//! where `std` derives it. rustc shows a derive no list of its neighbours, and stable Rust cannot
//! tell a derived impl from another, so the list is read from the tokens of the source file. Where
//! those leave any doubt, the impl counts as hand-written, and a loop that needs it is refused.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::{DeriveInput, Meta, Path, Token, UseTree};

use crate::names::{self, runtime};

/// Each trait, and the attributes by which other crates' derives of its name are steered.
const TRAITS: [(&str, &str); 6] = [
    ("PartialEq", "partial_eq eq"),
    ("PartialOrd", "partial_ord ord"),
    ("Ord", "ord"),
    ("Clone", "clone"),
    ("Iterator", ""),
    ("Default", ""),
];

/// Put into the source text just before this derive's name.
const HERE: &str = "__this_derive_of_offload";

/// A statement for the description of the type that is being derived.
pub fn declaration(input: &DeriveInput) -> TokenStream {
    let (rt, file) = (runtime(), SourceFile::around_this_derive().unwrap_or_default());
    let impls = TRAITS.map(|(name, helpers)| {
        let op = format_ident!("{name}");
        let find = quote!((&#rt::find::<Self, #rt::op::#op, Self>()));
        match name {
            "Iterator" => quote!(#find.overload()),
            _ if file.derives_from_std(name) && !has_attribute(input, helpers) => {
                quote!(#rt::Impl::Derived)
            }
            "Default" => quote!(#rt::Impl::Unknown),
            "Clone" => quote!(#find.overload().or(#find.copied())),
            _ => quote!(#find.overload()),
        }
    });
    quote!({
        #[allow(unused_imports)]
        use #rt::lookup::*;
        #rt::declare::<Self>([#(#impls),*], (&#rt::find::<Self, #rt::op::Clone, Self>()).is_copy());
    })
}

fn has_attribute(input: &DeriveInput, names: &str) -> bool {
    struct Search<'a>(&'a str, bool);
    impl Visit<'_> for Search<'_> {
        fn visit_attribute(&mut self, attribute: &syn::Attribute) {
            self.1 |=
                attribute.path().get_ident().is_some_and(|name| names::is_among(self.0, name));
        }
    }
    let mut search = Search(names, false);
    search.visit_derive_input(input);
    search.1
}

#[derive(Default)]
struct SourceFile {
    /// The derives on the same item as this one.
    derives: Vec<Path>,
    /// The names that a `use` anywhere in the file may give to another derive. A glob import
    /// cannot: rustc refuses one that competes with the prelude.
    rebound: Vec<String>,
}

impl SourceFile {
    fn around_this_derive() -> Option<SourceFile> {
        let here = proc_macro::Span::call_site();
        let text = std::fs::read_to_string(here.local_file()?).ok()?;
        let mut text = text.trim_start_matches('\u{feff}').to_string();
        let line: usize = text.split_inclusive('\n').take(here.line() - 1).map(str::len).sum();
        let (column, _) = text[line..].char_indices().nth(here.column() - 1)?;
        text.insert_str(line + column, &format!("{HERE}, "));
        let mut file = SourceFile::default();
        file.scan(text.parse().ok()?);
        Some(file)
    }

    fn derives_from_std(&self, name: &str) -> bool {
        self.derives.iter().any(|path| match &Vec::from_iter(&path.segments)[..] {
            [only] => only.ident == name && !self.rebound.iter().any(|other| other == name),
            [root, .., last] => last.ident == name && is_std(&root.ident),
            [] => false,
        })
    }

    fn scan(&mut self, tokens: TokenStream) {
        let (mut tokens, mut attributes) = (Vec::from_iter(tokens).into_iter(), Vec::new());
        while let Some(token) = tokens.next() {
            match token {
                TokenTree::Punct(hash) if hash.as_char() == '#' => {
                    if let Some(TokenTree::Group(group)) = tokens.as_slice().first()
                        && group.delimiter() == Delimiter::Bracket
                    {
                        attributes.push(group.stream());
                        tokens.next();
                        continue;
                    }
                }
                TokenTree::Ident(word) if word == "use" => {
                    let is_end = |token: &TokenTree| matches!(token, TokenTree::Punct(end) if end.as_char() == ';');
                    let tree: TokenStream = tokens
                        .as_slice()
                        .iter()
                        .take_while(|token| !is_end(token))
                        .cloned()
                        .collect();
                    if let Ok(import) = syn::parse2::<syn::ItemUse>(quote!(use #tree;)) {
                        self.note_import(&import.tree, None);
                    }
                }
                TokenTree::Group(group) => self.scan(group.stream()),
                _ => {}
            }
            if attributes.iter().any(|attribute| names::has_word(attribute, HERE)) {
                attributes.iter().for_each(|attribute| self.note_derives(attribute.clone()));
            }
            attributes.clear();
        }
    }

    fn note_import(&mut self, tree: &UseTree, root: Option<&syn::Ident>) {
        match tree {
            UseTree::Path(path) => self.note_import(&path.tree, root.or(Some(&path.ident))),
            UseTree::Group(group) => {
                group.items.iter().for_each(|tree| self.note_import(tree, root))
            }
            UseTree::Name(name) if !root.is_some_and(is_std) => {
                self.rebound.push(name.ident.to_string());
            }
            UseTree::Rename(alias) => self.rebound.push(alias.rename.to_string()),
            _ => {}
        }
    }

    fn note_derives(&mut self, attribute: TokenStream) {
        let Ok(Meta::List(list)) = syn::parse2(attribute) else { return };
        if list.path.is_ident("derive") {
            // Not every entry is a path: in a `macro_rules!` body one may be `$name`.
            let entries = Vec::from_iter(list.tokens);
            let is_comma = |token: &TokenTree| matches!(token, TokenTree::Punct(comma) if comma.as_char() == ',');
            let paths =
                entries.split(is_comma).map(|entry| syn::parse2(entry.iter().cloned().collect()));
            self.derives.extend(paths.flatten());
        } else if list.path.is_ident("cfg_attr") && names::has_word(&list.tokens, HERE) {
            // Its condition holds, or this derive would not be running.
            let inner = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
            for meta in inner.iter().flatten().skip(1) {
                self.note_derives(meta.to_token_stream());
            }
        }
    }
}

fn is_std(root: &syn::Ident) -> bool {
    root == "std" || root == "core"
}
