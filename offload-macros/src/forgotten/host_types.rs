//! A type of `std` that only the host has is reported where offloaded code names or captures it, and
//! not at each use too. Its spelling raises the suspicion, and a second rustc confirms it.

use std::collections::HashSet;
use std::sync::LazyLock;

use proc_macro2::Span;
use syn::Type;

use super::calls::error_of_whole;
use super::functions::texts;
use crate::{Errors, names};

const HOST_TYPES: &str = "String HashMap HashSet BTreeMap BTreeSet";

pub fn check_written_type(ty: &Type, at: Span, errors: &mut Errors) {
    if names::has_word(ty, HOST_TYPES) {
        check(at, "mark a function that only the host calls `#[offload(host)]`", errors);
    }
}

/// For a field that a loop captures.
pub fn check_field(name: &str, at: Span, errors: &mut Errors) {
    static SUSPECTS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let fields = texts().flat_map(|text| text.split(['\n', ',', '{']));
        let suspects = fields.filter_map(|field| field.split_once(": ")).filter(|(name, ty)| {
            let outermost = ty.split(['<', ' ']).next().and_then(|path| path.rsplit(':').next());
            !name.contains('(') && outermost.is_some_and(|ty| names::is_among(HOST_TYPES, ty))
        });
        suspects.filter_map(|(name, _)| name.rsplit(' ').next()).collect()
    });
    if SUSPECTS.contains(name) {
        check(at, "use this field before or after the loop", errors);
    }
}

fn check(at: Span, remedy: &str, errors: &mut Errors) {
    const REFUSAL: &str = "cannot be used in offloaded code";
    let Some(error) = error_of_whole(at, REFUSAL) else { return };
    // The spelling may have misled, and rustc have refused another type.
    let ty = error.split('`').nth(1).unwrap_or_default();
    if ty.split(['<', ':']).any(|word| names::is_among(HOST_TYPES, word)) {
        let remedy = format!("put what it needs in a `Vec` or an array, or {remedy}");
        errors.0.push(syn::Error::new(at, format!("`{ty}` {REFUSAL}; {remedy}")));
    }
}
