//! What the top level of a source file leaves unmarked.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::{Attribute, Ident, ImplItem, Item, UseTree};

use crate::{flags, names};

/// Plain text, since tokens do not outlive the macro that has made them.
#[derive(Default)]
pub struct Outline {
    /// The types with no derive whose names mean nothing else anywhere in the file.
    pub underived: Vec<String>,
    /// For a type, the header of each function in its unmarked `impl`s that no trait there has too.
    pub unmarked: HashMap<String, Vec<String>>,
}

/// What a name may lack.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lack {
    Derive,
    MarkOnImpl,
}

struct File {
    text: String,
    /// What a glance at the text suggests. It spares most files being parsed.
    suspects: HashSet<(Lack, String)>,
    outline: Option<Arc<Outline>>,
}

impl File {
    fn read(path: &Path) -> File {
        let text = std::fs::read_to_string(path).unwrap_or_default();
        let (mut suspects, mut is_marked) = (HashSet::new(), false);
        for line in text.lines().filter(|line| !line.starts_with([' ', '/'])) {
            is_marked |= line.contains("ffload") && line.starts_with("#[");
            let mut words = line
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .filter(|word| !word.is_empty());
            let lack = words.find_map(|word| match word {
                "struct" | "enum" => Some(Lack::Derive),
                "impl" => Some(Lack::MarkOnImpl),
                _ => None,
            });
            suspects.extend(lack.zip(words.next().map(String::from)).filter(|_| !is_marked));
            is_marked &= line.starts_with("#[") && line.ends_with(']');
        }
        File { text, suspects, outline: None }
    }
}

/// The outline of the file in which a name is written, if there it may have this lack.
pub fn around(name: &Ident, lack: Lack) -> Option<Arc<Outline>> {
    static FILES: LazyLock<Mutex<HashMap<PathBuf, File>>> = LazyLock::new(Mutex::default);
    // An editor's text is not the file's.
    let at = Some(name.span().unwrap()).filter(|_| !flags::is_editor())?;
    let mut files = FILES.lock().unwrap_or_else(PoisonError::into_inner);
    let File { text, suspects, outline } =
        files.entry(at.local_file()?).or_insert_with_key(|path| File::read(path));
    suspects.get(&(lack, names::text(name)))?;
    // An example in a comment has the file of that comment.
    let line = text.lines().nth(at.line() - 1)?;
    let is_there =
        String::from_iter(line.chars().skip(at.column() - 1)).starts_with(&name.to_string());
    (is_there && !line.trim_start().starts_with("//")).then_some(())?;
    let parse = || syn::parse_file(text).map(|file| Outline::of(&file)).unwrap_or_default();
    Some(outline.get_or_insert_with(|| Arc::new(parse())).clone())
}

/// Whether these attributes surely leave their item as it is, and unmarked.
fn are_inert(attributes: &[Attribute]) -> bool {
    attributes.iter().all(|attribute| match attribute.path().get_ident() {
        Some(name) if name == "derive" => {
            let is_other = |word: &Ident| {
                !names::is_among(
                    "derive Clone Copy Debug Default PartialEq Eq PartialOrd Ord Hash",
                    word,
                )
            };
            names::find_word(attribute.meta.to_token_stream(), &is_other).is_none()
        }
        Some(name) => names::is_among("doc allow expect inline must_use repr", name),
        None => false,
    })
}

/// Counts the places that may give each name a meaning, those in macros too.
fn count_definitions(tokens: TokenStream, counts: &mut HashMap<String, usize>) {
    let mut is_after_keyword = false;
    for token in tokens {
        match &token {
            TokenTree::Group(group) => count_definitions(group.stream(), counts),
            TokenTree::Ident(name) if is_after_keyword => {
                *counts.entry(names::text(name)).or_default() += 1
            }
            _ => {}
        }
        is_after_keyword = matches!(&token, TokenTree::Ident(word) if names::is_among("struct enum union type trait as", word));
    }
}

/// The names that the imports below the top level bring from elsewhere, with `*` for a glob.
#[derive(Default)]
struct InnerImports(Vec<String>);

impl Visit<'_> for InnerImports {
    fn visit_use_path(&mut self, path: &syn::UsePath) {
        let is_from_above =
            path.ident == "super" && matches!(*path.tree, UseTree::Glob(_) | UseTree::Name(_));
        // The names in this library's prelude have type arguments, which `derives.rs` leaves alone.
        if !is_from_above && path.ident != "offload" {
            visit::visit_use_path(self, path);
        }
    }

    fn visit_use_name(&mut self, name: &syn::UseName) {
        self.0.push(names::text(&name.ident));
    }

    fn visit_use_glob(&mut self, _: &syn::UseGlob) {
        self.0.push("*".into());
    }
}

impl Outline {
    fn of(file: &syn::File) -> Outline {
        let (mut outline, mut counts) = (Outline::default(), HashMap::new());
        count_definitions(file.to_token_stream(), &mut counts);
        let is_unique = |name: &Ident| counts.get(&names::text(name)) == Some(&1);
        let mut imports = InnerImports::default();
        let others = file.items.iter().filter(|item| !matches!(item, Item::Use(_)));
        others.for_each(|item| imports.visit_item(item));
        for item in &file.items {
            match item {
                Item::Struct(syn::ItemStruct { attrs, ident, .. })
                | Item::Enum(syn::ItemEnum { attrs, ident, .. })
                    if is_unique(ident) =>
                {
                    let is_imported = imports.0.iter().any(|name| name == "*" || ident == name);
                    let is_underived = are_inert(attrs) && !is_imported;
                    outline.underived.extend(is_underived.then(|| names::text(ident)));
                    outline.unmarked.entry(names::text(ident)).or_default();
                }
                _ => {}
            }
        }
        for item in &file.items {
            let Item::Impl(block @ syn::ItemImpl { trait_: None, .. }) = item else { continue };
            let Some(headers) = outline.unmarked.get_mut(&names::spelled(&block.self_ty)) else {
                continue;
            };
            for member in block.items.iter().filter(|_| are_inert(&block.attrs)) {
                if let ImplItem::Fn(syn::ImplItemFn { attrs, vis, sig, .. }) = member
                    && are_inert(attrs)
                    && !is_in_a_trait(file, &sig.ident)
                {
                    headers.push(quote!(#vis #sig {}).to_string());
                }
            }
        }
        outline
    }
}

/// A method that may hide a trait's has a check of its own.
fn is_in_a_trait(file: &syn::File, method: &Ident) -> bool {
    file.items.iter().any(|item| match item {
        Item::Trait(declared) => declared
            .items
            .iter()
            .any(|member| matches!(member, syn::TraitItem::Fn(own) if own.sig.ident == *method)),
        Item::Impl(block) if block.trait_.is_some() => block
            .items
            .iter()
            .any(|member| matches!(member, ImplItem::Fn(own) if own.sig.ident == *method)),
        _ => false,
    })
}
