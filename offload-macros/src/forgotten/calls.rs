//! Calls and lines that are likely to be wrong in a way that a shadow would report badly.
//!
//! A second rustc tells whether they are, so a false suspicion costs only its time. If they are, the
//! code around them gets no shadow.
//!
//! - A misspelled method is left to rustc's own error. A shadow declares a trait with each method that
//!   it calls, and rustc would suggest importing that.
//! - A function that lacks its attribute is reported at its first call, and not at each.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, PoisonError};

use proc_macro2::Span;
use syn::Ident;

use super::functions::{Definition, definition_of, is_of_library, may_be_of_library};
use crate::{Errors, names, second_check};

/// The second rustc checks the program without shadows, or as it is.
const SERIAL: &str = "serial";
const WHOLE: &str = "whole";

fn messages(purpose: &str) -> String {
    second_check::run(purpose, &["--cap-lints=allow", "--error-format=short"]).unwrap_or_default()
}

static IS_POSSIBLE: LazyLock<bool> = LazyLock::new(second_check::is_possible);
static OF_SERIAL: LazyLock<String> = LazyLock::new(|| messages(SERIAL));
static OF_WHOLE: LazyLock<String> = LazyLock::new(|| messages(WHOLE));

/// Whether this is a second rustc for which no code gets a shadow.
pub fn wants_serial_program() -> bool {
    second_check::purpose().is_some_and(|purpose| purpose == SERIAL)
}

/// The errors that rustc reports at a token, each from its code on.
fn errors_at(messages: &str, at: Span) -> impl Iterator<Item = &str> {
    let (line, column) = names::position(at);
    let start = format!("{}:{line}:{column}: error", at.unwrap().file());
    messages.lines().filter_map(move |message| message.strip_prefix(&start))
}

/// Leaves it to rustc if the serial program has an error on this line.
pub fn check_line(at: Span, errors: &mut Errors) {
    let start = format!("{}:{}:", at.unwrap().file(), names::position(at).0);
    let is_there = |message: &str| message.starts_with(&start) && message.contains(": error[");
    if *IS_POSSIBLE && OF_SERIAL.lines().any(is_there) {
        errors.leave_to_rustc();
    }
}

/// The error with these words that the program as it is has at a token.
pub fn error_of_whole(at: Span, words: &str) -> Option<&'static str> {
    IS_POSSIBLE.then(|| errors_at(&OF_WHOLE, at))?.find(|error| error.contains(words))
}

pub enum Callee<'a> {
    Function,
    /// An associated function: the start of its path, and its type or trait.
    Of(Span, &'a str),
    Method,
}

/// `is_searched` unless the shadow would call the sibling without having looked for it.
pub fn check_call(name: &Ident, callee: Callee, is_searched: bool, errors: &mut Errors) {
    let Some(definition) = IS_POSSIBLE.then(|| definition_of(name)).flatten() else { return };
    let is_free = matches!(callee, Callee::Function);
    let is_unlisted = is_free || !is_of_library(name);
    let is_unheard_of = !is_free && !may_be_of_library(name) && definition == Definition::None;
    if is_unheard_of && errors_at(&OF_SERIAL, name.span()).any(|error| error.starts_with("[E0599]"))
    {
        return errors.leave_to_rustc();
    }
    // From the first suspect on, each call is looked up.
    static HAS_SUSPECT: AtomicBool = AtomicBool::new(false);
    if is_unlisted && definition == Definition::Unmarked || is_unheard_of && !is_searched {
        HAS_SUSPECT.store(true, Relaxed);
    }
    if HAS_SUSPECT.load(Relaxed) && definition != Definition::Marked {
        report_once(name, callee, &OF_WHOLE, errors);
    }
}

fn report_once(name: &Ident, callee: Callee, messages: &str, errors: &mut Errors) {
    static REPORTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let start = if let Callee::Of(start, _) = callee { start } else { name.span() };
    let sibling = names::sibling(name).to_string();
    let is_refusal =
        |error: &&str| error.contains("offloaded code cannot call") || error.contains(&sibling);
    let mut found = errors_at(messages, name.span()).chain(errors_at(messages, start));
    let Some(error) = found.find(is_refusal) else { return };
    let owner = match callee {
        Callee::Function => None,
        Callee::Of(_, owner) => Some(owner),
        // The last of the quoted names in a message's first part is the receiver's type.
        Callee::Method => error.split(": ").nth(1).and_then(|text| text.rsplit('`').nth(1)),
    };
    let owner = owner.map(|ty| ty.trim_start_matches('&').trim_start_matches("mut "));
    let message = match owner {
        Some(owner) => format!(
            "offloaded code cannot call `{name}` of `{owner}`. If it is your own, add `#[offload]` \
             to its `impl`, and to its trait if it has one; otherwise call it before or after the loop"
        ),
        None => format!(
            "offloaded code cannot call `{name}`; add `#[offload]` to it, or call it before or after the loop"
        ),
    };
    // One attribute marks all the functions of an `impl`.
    let mistake = owner.map_or(names::text(name), |ty| ty.split('<').take(1).collect());
    match REPORTED.lock().unwrap_or_else(PoisonError::into_inner).insert(mistake) {
        true => errors.add(name, message),
        false => errors.leave_to_rustc(),
    }
}
