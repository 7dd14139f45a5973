//! The names of the functions that the runtime has siblings for.

use std::collections::HashSet;
use std::sync::LazyLock;

use proc_macro2::TokenStream;
use syn::Ident;

use super::glance::texts;
use crate::{flags, names};

/// The methods and associated functions that the runtime has siblings for. Its build checks this.
const LIBRARY_NAMES: &str = include_str!("library_names.txt");

/// Those that it has only for the types of these crates.
const NAMES_OF_CRATES: &str = include_str!("names_of_crates.txt");
const CRATES: &str = "glam:: nalgebra ndarray:: num_complex:: num_traits:: num:: rand::";

pub fn is_of_std(name: &Ident) -> bool {
    static NAMES: LazyLock<HashSet<&str>> =
        LazyLock::new(|| LIBRARY_NAMES.split_whitespace().collect());
    NAMES.contains(&*names::text(name))
}

fn is_of_crates(name: &Ident) -> bool {
    static NAMES: LazyLock<HashSet<&str>> =
        LazyLock::new(|| NAMES_OF_CRATES.split_whitespace().collect());
    NAMES.contains(&*names::text(name))
}

/// Whether the runtime has a sibling of this name for a type that this crate seems to use.
pub fn may_be_of_library(name: &Ident) -> bool {
    if is_of_crates(name) { uses_crates() } else { is_of_std(name) }
}

/// Whether this crate names one of those that have a feature.
pub fn uses_crates() -> bool {
    static USES: LazyLock<bool> =
        LazyLock::new(|| CRATES.split(' ').any(|name| texts().any(|text| text.contains(name))));
    *USES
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
    (is_runtime && !is_of_std(name) && !is_of_crates(name) && is_library()).then(|| {
        let message = format!("add `{name}` to offload-macros/src/forgotten/library_names.txt");
        syn::Error::new(name.span(), message).into_compile_error()
    })
}
