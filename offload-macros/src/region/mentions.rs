//! The variables that some tokens may use, found without parsing them.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::{Ident, Member};

use crate::place::FieldPath;
use crate::scope::Scope;

/// A `macro_rules!` in a host function, whose body can name the variables before it.
pub struct LocalMacro {
    pub name: Ident,
    pub body: TokenStream,
    /// The variables at its definition.
    pub scope: Scope,
}

/// These use their arguments as they are written.
const PLAIN_MACROS: &str = "assert assert_eq assert_ne dbg debug_assert debug_assert_eq \
    debug_assert_ne eprint eprintln format format_args matches panic print println todo \
    unimplemented unreachable vec write writeln";

pub fn is_plain_macro(name: &Ident) -> bool {
    crate::names::is_among(PLAIN_MACROS, name)
}

/// The macros that some tokens call, at any depth.
pub fn macro_names(tokens: TokenStream) -> Vec<Ident> {
    let (tokens, mut found) = (Vec::from_iter(tokens), Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else { continue };
        if let [.., TokenTree::Ident(name), bang] = &tokens[..index]
            && is(bang, '!')
        {
            found.push(name.clone());
        }
        found.extend(macro_names(group.stream()));
    }
    found
}

fn is(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted)
}

/// The fields that follow a variable, up to a method.
fn fields(mut rest: &[TokenTree]) -> Vec<Member> {
    let mut fields = Vec::new();
    while let [dot, name, after @ ..] = rest
        && is(dot, '.')
        && let Ok(member) = syn::parse2(name.clone().into())
    {
        match after {
            [TokenTree::Group(call), ..] if call.delimiter() == Delimiter::Parenthesis => break,
            [first, second, ..] if is(first, ':') && is(second, ':') => break,
            _ => fields.push(member),
        }
        rest = after;
    }
    fields
}

/// Every name that may be a variable or a macro, with the fields that are taken of it.
pub fn paths(tokens: TokenStream) -> Vec<FieldPath> {
    let (tokens, mut found) = (Vec::from_iter(tokens), Vec::new());
    let whole = |root| FieldPath { root, fields: Vec::new() };
    for (index, token) in tokens.iter().enumerate() {
        match (&tokens[..index], token) {
            ([.., first, second], TokenTree::Ident(name)) if is(first, '.') && is(second, '.') => {
                found.push(FieldPath { root: name.clone(), fields: fields(&tokens[index + 1..]) });
            }
            ([.., before], TokenTree::Ident(_)) if is(before, '.') || is(before, '$') => {}
            (_, TokenTree::Ident(name)) => {
                found.push(FieldPath { root: name.clone(), fields: fields(&tokens[index + 1..]) });
            }
            ([.., TokenTree::Ident(name), bang], TokenTree::Group(group))
                if is(bang, '!') && !is_plain_macro(name) =>
            {
                found.extend(paths(group.stream()).into_iter().map(|path| whole(path.root)));
            }
            (_, TokenTree::Group(group)) => found.extend(paths(group.stream())),
            (_, TokenTree::Literal(literal)) => {
                if let syn::Lit::Str(text) = syn::Lit::new(literal.clone()) {
                    found.extend(crate::shadow::named_in_format(&text).into_iter().map(whole));
                }
            }
            (_, TokenTree::Punct(_)) => {}
        }
    }
    found
}

/// What the local macros that some tokens call may use, each with the place of its variable in the scope.
pub fn through_macros(
    tokens: TokenStream,
    macros: &[LocalMacro],
) -> Vec<(FieldPath, Option<usize>)> {
    let (mut found, mut unseen) = (Vec::new(), Vec::from_iter(macros));
    let mut names: Vec<_> = paths(tokens).into_iter().map(|path| path.root).collect();
    while let Some(name) = names.pop() {
        for called in unseen.extract_if(.., |local| local.name == name) {
            let used = paths(called.body.clone());
            names.extend(used.iter().map(|path| path.root.clone()));
            found.extend(
                used.into_iter().map(|path| (path.clone(), called.scope.resolve(&path.root))),
            );
        }
    }
    found
}
