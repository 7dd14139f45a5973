//! The macros of `std` that offloaded code may use. No others can be expanded from here.

use proc_macro2::Span;
use quote::{format_ident, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, Lit, LitStr, Macro, Pat, Stmt, Token, parse_quote, parse_quote_spanned};

use super::Shadow;
use crate::names::{self, hidden};
use crate::place;
use crate::scope::Arguments;
use crate::tree::Node;

fn name_of(mac: &Macro) -> String {
    mac.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
}

/// How many arguments come before the message.
fn leading_arguments(name: &str) -> Option<usize> {
    match name {
        "panic" | "unreachable" | "todo" | "unimplemented" => Some(0),
        "assert" | "debug_assert" => Some(1),
        "assert_eq" | "assert_ne" | "debug_assert_eq" | "debug_assert_ne" => Some(2),
        _ => None,
    }
}

fn string(expr: &Expr) -> Option<&LitStr> {
    if let Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) = place::bare(expr) {
        Some(text)
    } else {
        None
    }
}

/// A format string's text, cut at its placeholders, and what each of those names.
fn split_format(format: &str) -> (Vec<String>, Vec<String>) {
    let (mut pieces, mut placeholders, mut chars) =
        (vec![String::new()], Vec::new(), format.chars().peekable());
    while let Some(c) = chars.next() {
        if c == '{' && chars.next_if_eq(&'{').is_none() {
            let inside: String = chars.by_ref().take_while(|&c| c != '}').collect();
            placeholders.push(inside.split(':').next().unwrap_or_default().trim().to_string());
            pieces.push(String::new());
        } else {
            chars.next_if(|&next| c == '}' && next == '}');
            pieces.last_mut().expect("not empty").push(c);
        }
    }
    (pieces, placeholders)
}

/// The variables that a format string names, as in `"{x}"`.
pub fn named_in_format(format: &LitStr) -> Vec<Ident> {
    let names = split_format(&format.value())
        .1
        .into_iter()
        .filter_map(|name| syn::parse_str::<Ident>(&name).ok());
    names.map(|name| Ident::new(&names::text(&name), format.span())).collect()
}

fn named_argument<'e>(argument: &'e Expr, name: &str) -> Option<&'e Expr> {
    let Expr::Assign(named) = argument else { return None };
    place::variable(&named.left).is_some_and(|left| left == name).then_some(&*named.right)
}

/// A macro's only argument, on one line.
fn as_written(mac: &Macro) -> String {
    // Text from a `macro_rules!` body still has its `$` variables in it.
    let source = mac.delimiter.span().join().source_text().filter(|text| !text.contains('$'));
    let inside = source.as_deref().and_then(|text| text.get(1..text.len() - 1));
    let text = inside.map_or_else(|| mac.tokens.to_string(), String::from);
    text.trim_end().trim_end_matches(',').split_whitespace().collect::<Vec<_>>().join(" ")
}

fn expand_matches(mac: &Macro) -> syn::Result<Expr> {
    mac.parse_body_with(|input: ParseStream| {
        let (subject, _, pattern): (Expr, Token![,], _) =
            (input.parse()?, input.parse()?, Pat::parse_multi_with_leading_vert(input)?);
        let guard = input
            .parse::<Option<Token![if]>>()?
            .map(|_| input.parse::<Expr>())
            .transpose()?
            .into_iter();
        input.parse::<Option<Token![,]>>()?;
        Ok(parse_quote!((match #subject { #pattern #(if #guard)* => true, _ => false })))
    })
}

/// An item that compiles only if a macro that has the name of one of `std`'s is that one.
fn identity_check(mac: &Macro) -> Option<Stmt> {
    let (name, path) = (name_of(mac), &mac.path);
    let span = path.segments.last()?.ident.span();
    let rt = names::Runtime(span);
    // A name that a glob import shares with an outer scope is an error, unless both mean one macro.
    let check = match name.as_str() {
        // `core` and `std` each have their own. A `const fn` can do nothing else before it diverges.
        "panic" => {
            quote_spanned!(span=> const fn only_the_panic_of_std_can_be_offloaded() -> ! { #path!(""); })
        }
        // This name cannot be imported, as it is an attribute's too.
        "cfg" if path.get_ident().is_some() => {
            quote_spanned!(span=> use #rt::macros_of_std::*; let _ = #path!(all());)
        }
        _ if leading_arguments(&name).is_some()
            || names::is_among("cfg line column matches", &*name) =>
        {
            let alias = format_ident!("only_the_{name}_of_std_can_be_offloaded", span = span);
            quote_spanned!(span=> use #path as #alias; { use #rt::macros_of_std::*; use #alias as _; })
        }
        _ => return None,
    };
    Some(parse_quote!(#[allow(unused, clippy::all, clippy::restriction)] const _: () = { #check };))
}

/// Brings every use of a variable within a macro into the open, so that rewriting can see it, and
/// starts each block with the checks of the macros that it calls.
pub fn normalise_macros(block: &mut syn::Block) {
    /// The checks for the innermost block.
    struct Normalise(Vec<Stmt>);
    impl Normalise {
        fn check(&mut self, mac: &Macro) {
            self.0.extend(identity_check(mac).filter(|check| !self.0.contains(check)));
        }
    }
    impl VisitMut for Normalise {
        fn visit_block_mut(&mut self, block: &mut syn::Block) {
            let outer = std::mem::take(&mut self.0);
            visit_mut::visit_block_mut(self, block);
            block.stmts.splice(..0, std::mem::replace(&mut self.0, outer));
        }

        fn visit_item_mut(&mut self, _: &mut syn::Item) {}

        fn visit_stmt_mut(&mut self, stmt: &mut Stmt) {
            if let Stmt::Macro(call) = stmt
                && names::is_among("matches vector point matrix", &*name_of(&call.mac))
            {
                *stmt = Stmt::Expr(
                    Expr::Macro(syn::ExprMacro {
                        attrs: call.attrs.clone(),
                        mac: call.mac.clone(),
                    }),
                    call.semi_token,
                );
            }
            visit_mut::visit_stmt_mut(self, stmt);
        }

        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            if let Expr::Macro(call) = expr
                && name_of(&call.mac) == "matches"
                && let Ok(expanded) = expand_matches(&call.mac)
            {
                self.check(&call.mac);
                let attributes = &call.attrs;
                *expr = parse_quote!(#(#attributes)* #expanded);
            } else if let Expr::Macro(call) = expr
                && let Some((expanded, check)) = super::matrix_macros::expand(&call.mac)
            {
                self.0.extend((!self.0.contains(&check)).then_some(check));
                let attributes = &call.attrs;
                *expr = parse_quote!(#(#attributes)* #expanded);
            }
            visit_mut::visit_expr_mut(self, expr);
        }

        fn visit_macro_mut(&mut self, mac: &mut Macro) {
            self.check(mac);
            let (Some(leading), Ok(mut arguments)) = (
                leading_arguments(&name_of(mac)),
                mac.parse_body_with(Arguments::parse_terminated),
            ) else {
                return;
            };
            if name_of(mac).ends_with("assert") && arguments.len() == 1 {
                // Rewriting would otherwise show in the message.
                let text = format!("assertion failed: {}", as_written(mac))
                    .replace('{', "{{")
                    .replace('}', "}}");
                let text = LitStr::new(&text, Span::call_site());
                arguments.push(parse_quote!(#text));
            }
            for name in
                arguments.get(leading).and_then(string).map(named_in_format).unwrap_or_default()
            {
                if !arguments
                    .iter()
                    .any(|argument| named_argument(argument, &name.to_string()).is_some())
                {
                    arguments.push(parse_quote!(#name = #name));
                }
            }
            arguments.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
            mac.tokens = quote!(#arguments);
        }
    }
    Normalise(Vec::new()).visit_block_mut(block);
}

impl Shadow<'_> {
    pub(super) fn macro_call(&mut self, expr: &mut Expr) -> Node {
        let span = place::start(expr);
        let Expr::Macro(call) = &*expr else { unreachable!("the caller checked") };
        let name = name_of(&call.mac);
        let arguments = call.mac.parse_body_with(Arguments::parse_terminated).map(Vec::from_iter);
        let node = match (name.as_str(), leading_arguments(&name), arguments) {
            ("cfg" | "line" | "column", ..) => self.constant(expr),
            ("matches", ..) => match self.errors.keep(expand_matches(&call.mac)) {
                Some(expanded) => self.replace(expr, expanded),
                None => Node::Discard,
            },
            (_, Some(leading), Ok(arguments)) if arguments.len() >= leading => {
                let (tested, message) = arguments.split_at(leading);
                if message.first().is_some_and(|format| string(format).is_none()) {
                    return self.refuse(expr, "in offloaded code the message must be a string literal");
                }
                match tested {
                    [] => self.panic(expr, &name, message),
                    _ => self.replace(expr, assertion(&name, tested, message, span)),
                }
            }
            (_, Some(_), _) => self.refuse(expr, format!("the arguments of this `{name}!` are not valid")),
            ("vec" | "format", ..) => self.refuse(expr, super::call::HEAP),
            ("print" | "println" | "eprint" | "eprintln" | "dbg" | "write" | "writeln", ..) => self.refuse(
                expr,
                "offloaded code has no I/O. Push to an `Append` and print it after the loop; mark a \
                 function that only the host calls `#[offload(host)]`",
            ),
            _ => self.refuse(
                expr,
                format!("offloaded code cannot look inside `{name}!`; write it out, or make it an `#[offload]` function"),
            ),
        };
        self.at(span, node)
    }

    fn replace(&mut self, expr: &mut Expr, expanded: Expr) -> Node {
        *expr = expanded;
        self.expr(expr)
    }

    fn panic(&mut self, expr: &mut Expr, name: &str, message: &[Expr]) -> Node {
        let fixed = match name {
            "unreachable" => "internal error: entered unreachable code",
            "todo" => "not yet implemented",
            "unimplemented" => "not implemented",
            _ if message.is_empty() => "explicit panic",
            _ => "",
        };
        let format = message.first().and_then(string).map(LitStr::value);
        let format = [fixed, &format.unwrap_or_default()]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(": ");
        let (pieces, placeholders) = split_format(&format);
        let (arguments, mut next) = (message.get(1..).unwrap_or_default(), 0..);
        let mut values = Vec::new();
        for placeholder in placeholders {
            let position =
                if placeholder.is_empty() { next.next() } else { placeholder.parse().ok() };
            let value = match position {
                Some(position) => arguments.get(position).map(|argument: &Expr| match argument {
                    Expr::Assign(named) => (*named.right).clone(),
                    other => other.clone(),
                }),
                None => arguments
                    .iter()
                    .find_map(|a| named_argument(a, &placeholder))
                    .cloned()
                    .or(syn::parse_str(&placeholder).ok()),
            };
            values.push(value.unwrap_or_else(|| parse_quote!(())));
        }
        // A width or a precision is evaluated too, though no placeholder shows it.
        let unshown = arguments.iter().map(|argument| match argument {
            Expr::Assign(named) => &*named.right,
            other => other,
        });
        values.extend(Vec::from_iter(unshown.filter(|value| !values.contains(value)).cloned()));
        let (nodes, rt) = (self.exprs(&mut values), names::runtime());
        *expr = Expr::Verbatim(quote!(({ #(let _ = &(#values);)* #rt::dead() })));
        Node::Panic(pieces, nodes)
    }
}

/// What an assertion stands for.
fn assertion(name: &str, tested: &[Expr], message: &[Expr], span: Span) -> Expr {
    let own = message.first().and_then(string).map(LitStr::value);
    let rest = message.get(1..).unwrap_or_default();
    let check: Expr = if let [left, right] = tested {
        let (a, b, op) = (
            hidden("left"),
            hidden("right"),
            if name.ends_with("eq") { quote!(==) } else { quote!(!=) },
        );
        let own = own.map_or(String::new(), |own| format!(": {own}"));
        let format = format!(
            "assertion `left {op} right` failed{own}\n  left: {{__left}}\n right: {{__right}}"
        );
        parse_quote_spanned!(span=> match (&#left, &#right) {
            (#a, #b) => if *#a #op *#b {} else { panic!(#format, #(#rest,)* __left = *#a, __right = *#b) }
        })
    } else {
        let (condition, format) = (&tested[0], own.unwrap_or("assertion failed".into()));
        parse_quote_spanned!(span=> if (#condition) {} else { panic!(#format, #(#rest),*) })
    };
    if name.starts_with("debug_") {
        parse_quote!((if ::core::cfg!(debug_assertions) { #check }))
    } else {
        parse_quote!((#check))
    }
}
