//! Once there is a suspect, looks up what a second rustc refuses in a shadow or a derive, and says that in
//! a sentence. That code is then left out. Each mistake is reported at its first use.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::Ident;

use super::glance::{CRATE, Definition, UnmarkedImpl, words};
use super::library_names::uses_crates;
use super::suspect::{self, HOST_TYPES};
use crate::second_check::{self, ERRORS_OF_WHOLE, Lines, Message};
use crate::shadow::HIDDEN_METHOD_REMEDY;
use crate::{Errors, names, plain};

/// The mistakes that have had their error, and the functions that got a shadow before any suspect.
static STATE: Mutex<(BTreeSet<String>, Vec<Lines>)> = Mutex::new((BTreeSet::new(), Vec::new()));

/// For a function or a type, from its name to the end of `code`.
pub fn reword_errors(name: &Ident, code: &[&dyn ToTokens], errors: &mut Errors) {
    if !second_check::may_improve_errors() || plain::is_wanted() {
        return;
    }
    let lines = Lines::of(quote!(#name #(#code)*));
    let (reported, unexamined) = &mut *STATE.lock().unwrap_or_else(PoisonError::into_inner);
    if !suspect::is_there_any() {
        return unexamined.push(lines);
    }
    for earlier in unexamined.drain(..) {
        let refusals = ERRORS_OF_WHOLE.iter().filter(|error| error.is_in(&earlier));
        reported.extend(refusals.filter_map(|error| Some(reword(error, "")?.mistake)));
    }
    let mut found = Vec::from_iter(ERRORS_OF_WHOLE.iter().filter(|error| error.is_in(&lines)));
    found.sort_by_key(|error| error.position());
    let found = Vec::from_iter(found.into_iter().filter_map(|error| {
        let (at, text) = token_at(error, quote!(#(#code)*))?;
        Some((at, reword(error, &text)?))
    }));
    let deepest = found.iter().map(|(_, refusal)| refusal.cause).min();
    for (at, refusal) in found.into_iter().filter(|(_, refusal)| Some(refusal.cause) == deepest) {
        match reported.insert(refusal.mistake) {
            true => errors.0.push(syn::Error::new(at, refusal.message)),
            false => errors.add_repeated(),
        }
    }
}

/// An error of a later kind may only follow from one of an earlier kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Type,
    Code,
    /// The only impl that devices have for an operator is not the one that the program means.
    OtherImpl,
}

struct Refusal {
    cause: Cause,
    /// What tells this mistake from others.
    mistake: String,
    message: String,
}

/// The token at which an error starts or, if that starts a path, the path's last name.
fn token_at(error: &Message, code: TokenStream) -> Option<(Span, String)> {
    let mut tokens = code.into_iter();
    let mut token = loop {
        match tokens.next()? {
            token if error.starts_at(token.span()) => break token,
            TokenTree::Group(group) => match token_at(error, group.stream()) {
                Some(found) => return Some(found),
                None => continue,
            },
            _ => {}
        }
    };
    while tokens.by_ref().take(2).filter(|next| next.to_string() == ":").count() == 2 {
        let Some(name @ TokenTree::Ident(_)) = tokens.next() else { break };
        token = name;
    }
    Some((token.span(), token.to_string()))
}

/// `token` is the text where the error is.
fn reword(error: &Message, token: &str) -> Option<Refusal> {
    let quoted = Vec::from_iter(error.message.split('`').skip(1).step_by(2));
    let (cause, (mistake, message)) = if error.message.ends_with("cannot be used in offloaded code")
    {
        (Cause::Type, unfit_type(quoted.first()?, error))
    } else if error.message.starts_with("type mismatch") && error.message.contains("::AsKnown") {
        let message =
            "offloaded code cannot use the `impl` that this means; add `#[offload]` to it";
        (Cause::OtherImpl, (error.message.clone(), message.into()))
    } else {
        (Cause::Code, unfit_code(error, token, &quoted).or_else(|| without_internals(error))?)
    };
    Some(Refusal { cause, mistake, message })
}

fn unfit_code(error: &Message, token: &str, quoted: &[&str]) -> Option<(String, String)> {
    let text = &error.message;
    let has_note = |part| error.children.iter().any(|note| note.message.contains(part));
    let is_call = ["`", "this"].map(|rest| format!("offloaded code cannot call {rest}"));
    if is_call.iter().any(|start| text.starts_with(start)) || text.contains(names::SIBLING_SUFFIX) {
        // `Append` is the remedy for a `push`, which the runtime's wording has.
        return (!has_note("`Append`"))
            .then(|| unmarked_function(token, text, quoted.last().copied()));
    }
    if text.starts_with("offloaded code cannot use this operator")
        || text.starts_with("offloaded code cannot index")
    {
        let ty = quoted.iter().find(|ty| is_own(ty))?;
        let (what, remedy) = if text.contains("cannot index") {
            ("index a".into(), "its `impl Index` and `impl IndexMut`")
        } else if token.starts_with(char::is_alphabetic) {
            (format!("call `{token}` for"), "the `impl` that this uses")
        } else {
            ("use this operator on".into(), "the operator's `impl`")
        };
        let message = format!("offloaded code cannot {what} `{ty}`; add `#[offload]` to {remedy}");
        let sign = token.chars().next().filter(|sign| sign.is_ascii_punctuation() && *sign != '[');
        return Some((format!("operator {sign:?} {ty}"), message));
    }
    has_note(names::DECOY_TRAIT).then(|| {
        let problem = format!("an unmarked `{token}` hides the `{token}` that a device would run");
        (format!("hidden {token}"), format!("{problem}; {HIDDEN_METHOD_REMEDY}"))
    })
}

/// An error from the runtime's traits, without the notes that name what the user has not written.
fn without_internals(error: &Message) -> Option<(String, String)> {
    let is_internal = |text: &str| text.contains("macro_support") || text.contains("__");
    let has_internals = error.children.iter().any(|note| is_internal(&note.message));
    (has_internals && !is_internal(&error.message)).then_some(())?;
    let label = error.label().filter(|label| !label.contains("trait") && !is_internal(label));
    let label = label.map(|label| format!(": {label}")).unwrap_or_default();
    let line = error.position()?.0;
    Some((
        format!("{line} {}", error.message),
        format!("{}{label}{}", error.message, advice(error)),
    ))
}

/// The notes that the runtime has written, each on a line of its own.
fn advice(error: &Message) -> String {
    const OF_RUSTC: [&str; 6] =
        ["required", "redundant", "originates", "macro invocation", "full name", "`--verbose`"];
    let notes = error.children.iter().filter(|note| note.level == "note" && note.spans.is_empty());
    let notes =
        notes.map(|note| &note.message).filter(|note| !OF_RUSTC.iter().any(|it| note.contains(it)));
    notes.map(|note| format!("\n{note}")).collect()
}

fn is_own(ty: &str) -> bool {
    words(ty).any(|word| CRATE.types.contains_key(word))
}

fn unfit_type(ty: &str, error: &Message) -> (String, String) {
    const ON_HOST: &str = "keep this on the host: a field with `#[offload(skip)]`, a function with `#[offload(host)]`";
    let ty = without_borrow(ty);
    let remedy = if words(ty).any(|word| names::is_among(HOST_TYPES, word)) {
        format!("; put what it needs in a `Vec` or an array, or {ON_HOST}")
    } else if names::is_among("u128 i128", ty) {
        "; it has numbers of up to 64 bits, so use `u64` or `i64`".into()
    } else if ty.contains("fn(") || ty.starts_with("dyn Fn") {
        "; take an `impl Fn`, or choose among functions by an enum".into()
    } else if let Some(name) = ty.strip_prefix("dyn ").and_then(|bounds| words(bounds).next()) {
        format!("; if `{name}` is your own, add `#[offload]` to it and to its `impl`s")
    } else if words(ty).last().is_some_and(is_own) && !ty.contains('<') {
        format!("; add `#[derive(Offload)]` to it, or {ON_HOST}")
    } else {
        advice(error)
    };
    (ty.into(), format!("`{ty}` cannot be used in offloaded code{remedy}"))
}

/// `quoted` is the last name in rustc's message: the function's type if it is free, or else its owner.
fn unmarked_function(name: &str, text: &str, quoted: Option<&str>) -> (String, String) {
    const ELSE: &str = "call it before or after the loop";
    let problem = format!("offloaded code cannot call `{name}`");
    let has_function = |block: &&UnmarkedImpl| block.functions.iter().any(|own| own == name);
    let unmarked = CRATE.unmarked_impls.iter().find(has_function);
    let is_free = text.starts_with("offloaded code cannot call `");
    let has_loops = |ty: &str| words(ty).any(|word| CRATE.with_loops.contains(word));
    let is_of_host = CRATE.functions.get(name) == Some(&Definition::Marked)
        && (is_free || quoted.is_some_and(has_loops));
    let hint = match is_of_host {
        true => {
            ". A function that holds directives, calls such a neighbour or is `#[offload(host)]` runs only on the host"
        }
        false => "",
    };
    if is_free {
        return (
            format!("{name}()"),
            format!("{problem}; add `#[offload]` to it, or {ELSE}{hint}"),
        );
    }
    let guess = unmarked.and_then(|block| block.on.iter().find(|word| is_own(word)));
    let owner = quoted.map(without_borrow).or(guess.map(String::as_str));
    // One attribute marks all the functions of an `impl`.
    let mistake = match owner.filter(|_| unmarked.is_some()) {
        Some(owner) => format!("impl {}", words(owner).find(|word| is_own(word)).unwrap_or(owner)),
        None => format!("{owner:?}::{name}"),
    };
    let owner = owner.map(|owner| format!(" of `{owner}`")).unwrap_or_default();
    let remedy =
        "If it is your own, add `#[offload]` to its `impl`, and to its trait if it has one";
    let features = match unmarked.is_none() && uses_crates() {
        true => {
            "\nwhat the manual lists of `glam`, `nalgebra`, `ndarray`, `num-complex`, `num-traits` and `rand` needs the feature of that name on `offload-runtime`"
        }
        false => "",
    };
    (mistake, format!("{problem}{owner}. {remedy}; otherwise {ELSE}{hint}{features}"))
}

fn without_borrow(ty: &str) -> &str {
    ty.trim_start_matches('&').trim_start_matches("mut ")
}
