//! The names of the functions that offloaded code may mean: the runtime's, and this crate's own.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use proc_macro2::TokenStream;
use syn::Ident;

use crate::{flags, names};

/// The methods and associated functions that the runtime has siblings for. Its build checks this.
const LIBRARY_NAMES: &str = include_str!("library_names.txt");

/// Those that it has only for the types of these crates.
const NAMES_OF_CRATES: &str = include_str!("names_of_crates.txt");
const CRATES: &str = "glam:: nalgebra ndarray:: num_complex:: num_traits:: num:: rand::";

pub fn is_of_library(name: &Ident) -> bool {
    static NAMES: LazyLock<HashSet<&str>> =
        LazyLock::new(|| LIBRARY_NAMES.split_whitespace().collect());
    NAMES.contains(&*names::text(name)) || is_of_crates(name)
}

fn is_of_crates(name: &Ident) -> bool {
    static NAMES: LazyLock<HashSet<&str>> =
        LazyLock::new(|| NAMES_OF_CRATES.split_whitespace().collect());
    NAMES.contains(&*names::text(name))
}

/// Whether the runtime has a sibling of this name for a type that this crate seems to use.
pub fn may_be_of_library(name: &Ident) -> bool {
    static USES_CRATES: LazyLock<bool> =
        LazyLock::new(|| CRATES.split(' ').any(|name| texts().any(|text| text.contains(name))));
    if is_of_crates(name) { *USES_CRATES } else { is_of_library(name) }
}

/// An error, if this is the runtime's build and the list lacks one of its functions.
pub fn check_library_name(name: &Ident) -> Option<TokenStream> {
    let is_runtime = std::env::var("CARGO_PKG_NAME").is_ok_and(|name| name == "offload-runtime");
    // The package also has unit tests, examples, and examples in its documentation.
    let is_library = || {
        let arguments = flags::arguments();
        arguments.windows(2).any(|pair| pair == ["--crate-name", "offload"])
            && !arguments.iter().any(|argument| argument == "--test")
    };
    (is_runtime && !is_of_library(name) && is_library()).then(|| {
        let message = format!("add `{name}` to offload-macros/src/forgotten/library_names.txt");
        syn::Error::new(name.span(), message).into_compile_error()
    })
}

/// What a glance at the crate's text suggests of the functions of some name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Definition {
    None,
    Unmarked,
    Marked,
}

#[derive(Default)]
struct Crate {
    functions: HashMap<String, Definition>,
    modules: HashSet<String>,
    texts: Vec<String>,
}

static CRATE: LazyLock<Option<Crate>> = LazyLock::new(|| {
    let root = flags::arguments().into_iter().find(|argument| argument.ends_with(".rs"))?;
    Some(read_crate(root.into()))
});

/// The functions of this crate, if its files can be found.
pub fn definition_of(name: &Ident) -> Option<Definition> {
    let functions = &CRATE.as_ref()?.functions;
    Some(functions.get(&names::text(name)).copied().unwrap_or(Definition::None))
}

/// Whether a path starts at a module of this crate, and ends in a name that no function here has.
pub fn is_missing_from_module(path: &syn::Path) -> bool {
    let [first, .., last] = Vec::from_iter(&path.segments)[..] else { return false };
    let is_own = |own: &Crate| own.modules.contains(&names::text(&first.ident));
    (names::is_among("crate super self", &first.ident) || CRATE.as_ref().is_some_and(is_own))
        && definition_of(&last.ident) == Some(Definition::None)
}

/// Whether this crate's text has these words, such as `trait Zero`.
pub fn mentions(words: &str) -> bool {
    let ends_there = |rest: &str| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    texts().any(|text| text.split(words).skip(1).any(ends_there))
}

/// The text of each of this crate's files.
pub fn texts() -> impl Iterator<Item = &'static str> {
    CRATE.iter().flat_map(|own| &own.texts).map(String::as_str)
}

fn read_crate(root: PathBuf) -> Crate {
    let (mut all, mut seen, mut files) = (Crate::default(), HashSet::new(), vec![root]);
    while let Some(file) = files.pop() {
        let text = std::fs::read_to_string(&file).ok().filter(|_| seen.insert(file.clone()));
        // The indent of the marked item that a line is in, and whether only attributes have been seen.
        let mut marked: Option<(usize, bool)> = None;
        for line in text.iter().flat_map(|text| text.lines()) {
            let code = line.trim_start();
            let indent = line.len() - code.len();
            let words = code.split(|c: char| !c.is_alphanumeric() && c != '_');
            let words = words.filter(|word| !word.is_empty());
            let starts_item = code.starts_with(|c: char| c == '#' || c.is_alphabetic());
            if starts_item && !code.starts_with("where") {
                marked =
                    marked.filter(|&(own, is_pending)| indent > own || is_pending && indent == own);
            }
            // A macro may mark what it is given.
            if code.contains("! {") || code.starts_with("#[") && code.contains("offload") {
                marked = marked.or(Some((indent, true)));
            }
            marked = marked.map(|(own, is_pending)| (own, is_pending && !code.contains('{')));
            // As in `#[path = ..]` and `include!(..)`.
            let named = code.split('"').nth(1).filter(|text| text.ends_with(".rs"));
            files.extend(named.and_then(|name| file.with_file_name(name).canonicalize().ok()));
            if !code.contains("fn ") && !code.contains("mod ") {
                continue;
            }
            for pair in words.clone().zip(words.skip(1)) {
                match pair {
                    ("fn", name) => {
                        let own = marked.map_or(Definition::Unmarked, |_| Definition::Marked);
                        let known = all.functions.entry(name.to_string()).or_insert(own);
                        *known = own.max(*known);
                    }
                    ("mod", name) => {
                        all.modules.insert(name.to_string());
                        files.extend(files_of_module(&file, name));
                    }
                    _ => {}
                }
            }
        }
        all.texts.extend(text);
    }
    all
}

/// Where a module that is declared in a file may be.
fn files_of_module(parent: &Path, name: &str) -> impl Iterator<Item = PathBuf> {
    let modules = [parent.with_file_name(name), parent.with_extension("").join(name)];
    modules.into_iter().flat_map(|module| [module.with_extension("rs"), module.join("mod.rs")])
}
