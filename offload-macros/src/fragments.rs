//! `macro_rules!` hands over a fragment such as `$e` in an invisible group, which rustc ignores once
//! a procedural macro has rebuilt it. With `a + b` for `$e`, `$e * 2` would become `a + b * 2`.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::Expr;

/// Puts parentheses where an invisible group may decide precedence.
pub fn parenthesise(tokens: TokenStream) -> TokenStream {
    let tokens = Vec::from_iter(tokens);
    let rebuilt = tokens.iter().enumerate().map(|(index, token)| {
        // Rebuilding a group merges the spans of its two delimiters, so most are left alone.
        let group = match token {
            TokenTree::Group(group) if holds_fragment(token) => group,
            _ => return token.clone(),
        };
        let mut delimiter = group.delimiter();
        if delimiter == Delimiter::None && is_loose(group, &tokens[index + 1..]) {
            delimiter = Delimiter::Parenthesis;
        }
        let mut rebuilt = Group::new(delimiter, parenthesise(group.stream()));
        rebuilt.set_span(group.span());
        rebuilt.into()
    });
    rebuilt.collect()
}

fn holds_fragment(token: &TokenTree) -> bool {
    let TokenTree::Group(group) = token else { return false };
    group.delimiter() == Delimiter::None
        || group.stream().into_iter().any(|inner| holds_fragment(&inner))
}

/// A prefix form may be a type or a pattern as well, so it is enclosed only if it has to be.
fn is_loose(fragment: &Group, following: &[TokenTree]) -> bool {
    match syn::parse2(fragment.stream()) {
        Ok(Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_)) => true,
        Ok(Expr::Unary(_) | Expr::Reference(_) | Expr::Closure(_)) => {
            starts_with_postfix(following)
        }
        _ => false,
    }
}

fn starts_with_postfix(tokens: &[TokenTree]) -> bool {
    match tokens {
        [TokenTree::Punct(dot), TokenTree::Ident(_) | TokenTree::Literal(_), ..]
            if dot.as_char() == '.' =>
        {
            true
        }
        [TokenTree::Punct(question), ..] => question.as_char() == '?',
        [TokenTree::Group(group), ..] => {
            matches!(group.delimiter(), Delimiter::Parenthesis | Delimiter::Bracket)
        }
        _ => false,
    }
}
