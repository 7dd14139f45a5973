//! Flags of the rustc that is running this macro, for which stable Rust has no `cfg`.

use std::path::PathBuf;

use proc_macro2::TokenStream;
use quote::quote;

/// An expression that tells whether this crate's integer arithmetic panics on overflow.
pub fn overflow_checks() -> TokenStream {
    let is_on = |value: String| matches!(&*value, "y" | "yes" | "on" | "true");
    match codegen_option("overflow-checks").map(is_on) {
        Some(is_on) => quote!(#is_on),
        None => quote!(::core::cfg!(debug_assertions)),
    }
}

/// The last `-C name` or `-C name=value`, in any of rustc's spellings.
pub fn codegen_option(name: &str) -> Option<String> {
    let (mut arguments, mut last) = (arguments().into_iter(), None);
    while let Some(argument) = arguments.next() {
        let option = match argument.strip_prefix("--codegen=").or(argument.strip_prefix("-C")) {
            Some("") => arguments.next()?,
            Some(option) => option.to_string(),
            None if argument == "--codegen" => arguments.next()?,
            None => continue,
        };
        let (key, value) = option.split_once('=').unwrap_or((&option, "yes"));
        if key.replace('_', "-") == name {
            last = Some(value.to_string());
        }
    }
    last
}

/// rustc's arguments, with each `@file` replaced by its lines.
pub fn arguments() -> Vec<String> {
    let expand = |argument: std::ffi::OsString| {
        let argument = argument.to_string_lossy().into_owned();
        match argument.strip_prefix('@').map(std::fs::read_to_string) {
            Some(Ok(text)) => text.lines().map(String::from).collect(),
            _ => vec![argument],
        }
    };
    std::env::args_os().flat_map(expand).collect()
}

/// The crate's first file, unless rustc reads standard input.
pub fn crate_root() -> Option<PathBuf> {
    arguments().into_iter().find(|argument| argument.ends_with(".rs")).map(PathBuf::from)
}

/// As cargo has them in a crate from a registry or git.
pub fn are_lints_capped() -> bool {
    arguments().iter().any(|argument| argument.starts_with("--cap-lints"))
}

/// Whether an editor runs this macro, and not rustc.
pub fn is_editor() -> bool {
    let program = std::env::args_os().next();
    program.is_some_and(|program| program.to_string_lossy().contains("rust-analyzer"))
}
