//! Once there is a suspect, looks up what a second rustc refuses in a function's shadow, and says
//! that in a sentence. The function then gets no shadow. Each mistake is reported at its first use.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Block, Signature};

use super::glance::{CRATE, words};
use super::suspect::{self, HOST_TYPES};
use crate::second_check::{self, ERRORS_OF_WHOLE, Lines, Message};
use crate::shadow::HIDDEN_METHOD_REMEDY;
use crate::{Errors, names, plain};

/// The mistakes that have had their error, and the functions that got a shadow before any suspect.
static STATE: Mutex<(BTreeSet<String>, Vec<Lines>)> = Mutex::new((BTreeSet::new(), Vec::new()));

pub fn reword_errors(signature: &Signature, body: &Block, errors: &mut Errors) {
    if !second_check::may_improve_errors() || plain::is_wanted() {
        return;
    }
    let (name, end) = (&signature.ident, proc_macro2::Ident::new("end", body.brace_token.span.join()));
    let lines = Lines::of(quote::quote!(#name #end));
    let (reported, unexamined) = &mut *STATE.lock().unwrap_or_else(PoisonError::into_inner);
    if !suspect::is_there_any() {
        return unexamined.push(lines);
    }
    for earlier in unexamined.drain(..) {
        let refusals = ERRORS_OF_WHOLE.iter().filter(|error| error.is_in(&earlier));
        reported.extend(refusals.filter_map(|error| Some(reword(error, "")?.0)));
    }
    let mut found = Vec::from_iter(ERRORS_OF_WHOLE.iter().filter(|error| error.is_in(&lines)));
    found.sort_by_key(|error| error.position());
    for error in found {
        let code = TokenStream::from_iter([signature.to_token_stream(), body.to_token_stream()]);
        let Some((at, text)) = token_at(error, code) else { continue };
        let Some((mistake, message)) = reword(error, &text) else { continue };
        match reported.insert(mistake) {
            true => errors.0.push(syn::Error::new(at, message)),
            false => errors.add_repeated(),
        }
    }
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

/// What tells this mistake from others, and its message. `token` is the text where the error is.
fn reword(error: &Message, token: &str) -> Option<(String, String)> {
    let text = &error.message;
    let quoted = Vec::from_iter(text.split('`').skip(1).step_by(2));
    let has_note = |part| error.children.iter().any(|note| note.message.contains(part));
    if text.ends_with("cannot be used in offloaded code") {
        return Some(unfit_type(quoted.first()?, error));
    }
    if text.starts_with("offloaded code cannot call") || text.contains(names::SIBLING_SUFFIX) {
        // A function's type is not its owner, and `Append` is the remedy for a `push`.
        let is_free = text.starts_with("offloaded code cannot call `");
        let owner = quoted.last().filter(|_| !is_free).copied();
        return (!has_note("`Append`")).then(|| unmarked_function(token, owner, is_free));
    }
    if text.starts_with("offloaded code cannot use this operator")
        || text.starts_with("offloaded code cannot index")
    {
        let (ty, is_index) = (quoted.first()?, text.contains("cannot index"));
        let (what, remedy) = match is_index {
            true => ("index a".into(), "its `impl Index` and `impl IndexMut`"),
            false => (format!("use `{token}` on"), "the operator's `impl`"),
        };
        let message = format!("offloaded code cannot {what} `{ty}`; add `#[offload]` to {remedy}");
        return is_own(ty).then(|| (format!("{what} {ty}"), message));
    }
    has_note(names::DECOY_TRAIT).then(|| {
        let problem = format!("an unmarked `{token}` hides the `{token}` that a device would run");
        (format!("hidden {token}"), format!("{problem}; {HIDDEN_METHOD_REMEDY}"))
    })
}

fn is_own(ty: &str) -> bool {
    words(ty).any(|word| CRATE.types.contains_key(word))
}

fn unfit_type(ty: &str, error: &Message) -> (String, String) {
    const ON_HOST: &str =
        "keep this on the host: a field with `#[offload(skip)]`, a function with `#[offload(host)]`";
    let ty = ty.trim_start_matches('&').trim_start_matches("mut ");
    let remedy = if words(ty).any(|word| names::is_among(HOST_TYPES, word)) {
        format!("; put what it needs in a `Vec` or an array, or {ON_HOST}")
    } else if names::is_among("u128 i128", ty) {
        "; it has numbers of up to 64 bits, so use `u64` or `i64`".into()
    } else if words(ty).last().is_some_and(is_own) && !ty.contains('<') {
        format!("; add `#[derive(Offload)]` to it, or {ON_HOST}")
    } else {
        let is_advice = |note: &&Message| note.level == "note" && note.spans.is_empty();
        let notes = error.children.iter().filter(is_advice).map(|note| &note.message);
        let notes = notes.filter(|note| !note.starts_with("required"));
        notes.map(|note| format!("\n{note}")).collect()
    };
    (ty.into(), format!("`{ty}` cannot be used in offloaded code{remedy}"))
}

fn unmarked_function(name: &str, owner: Option<&str>, is_free: bool) -> (String, String) {
    const ELSE: &str = "call it before or after the loop";
    let problem = format!("offloaded code cannot call `{name}`");
    let is_host = CRATE.functions.get(name) == Some(&super::glance::Definition::Marked);
    let host = match is_host {
        true => ". A function that holds directives, calls such a neighbour or is `#[offload(host)]` runs only on the host",
        false => "",
    };
    match owner.map(|ty| ty.trim_start_matches('&').trim_start_matches("mut ")) {
        // One attribute marks all the functions of an `impl`.
        Some(owner) => (
            if is_own(owner) && !is_host { owner.split('<').take(1).collect() } else { format!("{owner}::{name}") },
            format!(
                "{problem} of `{owner}`. If it is your own, add `#[offload]` to its `impl`, and to \
                 its trait if it has one; otherwise {ELSE}{host}"
            ),
        ),
        None => {
            let item = if is_free { "it" } else { "its `impl`" };
            (format!("{name}()"), format!("{problem}; add `#[offload]` to {item}, or {ELSE}{host}"))
        }
    }
}
