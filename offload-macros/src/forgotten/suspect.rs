//! What in offloaded code suggests that it uses something which only the host has.
//!
//! From the first suspect on, `rewording.rs` asks a second rustc. So a false suspicion costs only
//! that check's time, and a missed one only leaves an error as rustc words it. A small crate is
//! always checked.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use quote::ToTokens;
use syn::{Expr, Ident};

use super::glance::{CRATE, Definition, UnmarkedImpl, texts, words};
use super::library_names::may_be_of_library;
use crate::{names, plain, second_check};

/// Types of `std` that a device lacks.
pub(super) const HOST_TYPES: &str = "String HashMap HashSet BTreeMap BTreeSet VecDeque BinaryHeap";
const OTHER_HOST_TYPES: &str = "u128 i128 Duration Instant Cell RefCell Mutex RwLock Rc";

static HAS_SUSPECT: AtomicBool = AtomicBool::new(false);

pub(super) fn is_there_any() -> bool {
    HAS_SUSPECT.load(Relaxed) || plain::is_whole_checked()
}

fn note(is_suspect: impl FnOnce() -> bool) {
    if second_check::may_improve_errors() && !is_there_any() && is_suspect() {
        HAS_SUSPECT.store(true, Relaxed);
    }
}

fn lacks_derive(name: &str) -> bool {
    CRATE.types.get(name) == Some(&Definition::Unmarked)
}

/// The crate's unmarked impls for types that a device may have.
fn unmarked_impls() -> impl Iterator<Item = &'static UnmarkedImpl> {
    CRATE.unmarked_impls.iter().filter(|block| !block.on.iter().any(|word| lacks_derive(word)))
}

pub fn free_call(name: &Ident) {
    note(|| CRATE.functions.get(&names::text(name)) == Some(&Definition::Unmarked));
}

/// Of a method, or of a function of `owner`. `is_searched` unless the shadow would call the sibling
/// without having looked for it.
pub fn associated_call(name: &Ident, owner: Option<&str>, is_searched: bool) {
    note(|| {
        let text = names::text(name);
        let declares =
            |word| CRATE.unmarked_traits.get(word).is_some_and(|all| all.contains(&text));
        let may_be_meant = |block: &'static UnmarkedImpl| match &block.of[..] {
            [] => block.functions.contains(&text) && block.on.iter().any(|ty| Some(&**ty) == owner),
            words => words.iter().any(declares),
        };
        match CRATE.functions.get(&text) {
            Some(Definition::Unmarked) if !may_be_of_library(name) => true,
            Some(_) => unmarked_impls().any(may_be_meant),
            None => !is_searched && !may_be_of_library(name),
        }
    });
    match &*names::text(name) {
        "from" | "into" => of_trait("From", owner),
        "try_from" | "try_into" => of_trait("TryFrom", owner),
        "sum" => of_trait("Sum", None),
        "product" => of_trait("Product", None),
        _ => {}
    }
}

/// An operator or a conversion that may be overloaded, for the type `on` if that is written.
pub fn of_trait(name: &str, on: Option<&str>) {
    let may_be_meant = |block: &'static UnmarkedImpl| {
        block.of.iter().any(|word| word == name)
            && on.is_none_or(|ty| ty == "Self" || block.on.iter().any(|word| word == ty))
    };
    note(|| unmarked_impls().any(may_be_meant));
}

/// A type, or a path that starts with one.
pub fn written_type(ty: impl ToTokens) {
    let is_of_host = |name: &Ident| {
        let text = names::text(name);
        match CRATE.types.contains_key(&text) {
            // The marked methods of a solver may name it, though it stays on the host.
            true => lacks_derive(&text) && !CRATE.with_loops.contains(&text),
            false => [HOST_TYPES, OTHER_HOST_TYPES].iter().any(|all| names::is_among(all, &*text)),
        }
    };
    note(|| names::find_word(ty.to_token_stream(), &is_of_host).is_some());
}

/// The type that an expression names itself.
pub fn expression(expr: &Expr) {
    match expr {
        Expr::Call(call) => expression(&call.func),
        Expr::Cast(cast) => written_type(&cast.ty),
        Expr::Struct(literal) => written_type(&literal.path),
        Expr::Path(syn::ExprPath { path, .. }) => {
            // Any type may have a constant that a device can use.
            let is_constant = |last: &syn::PathSegment| {
                let name = names::text(&last.ident);
                path.segments.len() > 1 && name.len() > 1 && !name.contains(char::is_lowercase)
            };
            if !path.segments.last().is_some_and(is_constant) {
                written_type(path);
            }
        }
        _ => {}
    }
}

/// A field that a loop captures.
pub fn field(name: &str) {
    static OF_HOST: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let fields = texts().flat_map(|text| text.split(['\n', ',', '{']));
        let suspects = fields.filter_map(|field| field.split_once(": ")).filter(|(name, ty)| {
            let outermost = ty.split(['<', ' ']).next().and_then(|path| words(path).last());
            !name.contains('(') && outermost.is_some_and(|ty| names::is_among(HOST_TYPES, ty))
        });
        suspects.filter_map(|(name, _)| name.rsplit(' ').next()).collect()
    });
    note(|| OF_HOST.contains(&name));
}
