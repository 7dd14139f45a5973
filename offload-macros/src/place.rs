//! Place expressions: `self.rho`, `*total`, `rows[k][i].x`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, Ident, Member, UnOp};

use crate::names;

/// Strips parentheses, and the invisible groups of `macro_rules!`.
pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        _ => expr,
    }
}

pub fn bare_mut(expr: &mut Expr) -> &mut Expr {
    match expr {
        Expr::Paren(inner) => bare_mut(&mut inner.expr),
        Expr::Group(inner) => bare_mut(&mut inner.expr),
        _ => expr,
    }
}

/// The two sides of a comparison, with the one first that it tests to be smaller.
pub fn ordered(test: &syn::ExprBinary) -> Option<(&Expr, &Expr)> {
    match test.op {
        syn::BinOp::Lt(_) | syn::BinOp::Le(_) => Some((&test.left, &test.right)),
        syn::BinOp::Gt(_) | syn::BinOp::Ge(_) => Some((&test.right, &test.left)),
        _ => None,
    }
}

pub fn variable(expr: &Expr) -> Option<&Ident> {
    match bare(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => names::text(name),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

/// What a field, an index or a `*` applies to.
pub fn base(expr: &Expr) -> Option<&Expr> {
    match bare(expr) {
        Expr::Field(field) => Some(&field.base),
        Expr::Index(index) => Some(&index.expr),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => Some(&unary.expr),
        _ => None,
    }
}

pub fn root(expr: &Expr) -> Option<&Ident> {
    base(expr).map_or_else(|| variable(expr), root)
}

/// Where an expression starts, which is where Rust reports its panics.
pub fn start(expr: &Expr) -> Span {
    match expr {
        Expr::Field(field) => start(&field.base),
        Expr::Index(index) => start(&index.expr),
        Expr::Binary(binary) => start(&binary.left),
        Expr::MethodCall(call) => start(&call.receiver),
        Expr::Assign(assign) => start(&assign.left),
        Expr::Cast(cast) => start(&cast.expr),
        Expr::Call(call) => start(&call.func),
        Expr::Paren(inner) => inner.paren_token.span.open(),
        Expr::If(branch) => branch.if_token.span,
        Expr::Match(choice) => choice.match_token.span,
        Expr::ForLoop(looped) => looped.for_token.span,
        _ => expr
            .to_token_stream()
            .into_iter()
            .next()
            .map_or_else(Span::call_site, |first| first.span()),
    }
}

/// A variable and fields of it.
#[derive(Clone)]
pub struct FieldPath {
    pub root: Ident,
    pub fields: Vec<Member>,
}

impl FieldPath {
    /// Exactly `a.b.c`.
    pub fn of(expr: &Expr) -> Option<FieldPath> {
        match bare(expr) {
            Expr::Field(field) => FieldPath::of(&field.base).map(|path| path.join(&field.member)),
            other => Some(FieldPath { root: variable(other)?.clone(), fields: Vec::new() }),
        }
    }

    /// The part of a place before its first index, with any `*` left out.
    pub fn before_index(expr: &Expr) -> Option<FieldPath> {
        match (bare(expr), base(expr)) {
            (Expr::Field(field), _) if !is_indexed(expr) => {
                FieldPath::before_index(&field.base).map(|path| path.join(&field.member))
            }
            (_, Some(inner)) => FieldPath::before_index(inner),
            (other, None) => FieldPath::of(other),
        }
    }

    fn join(mut self, field: &Member) -> FieldPath {
        self.fields.push(field.clone());
        self
    }

    pub fn contains(&self, other: &FieldPath) -> bool {
        self.root == other.root && other.fields.starts_with(&self.fields)
    }

    pub fn overlaps(&self, other: &FieldPath) -> bool {
        self.contains(other) || other.contains(self)
    }

    pub fn names(&self) -> Vec<String> {
        [names::text(&self.root)].into_iter().chain(self.fields.iter().map(member_name)).collect()
    }
}

impl PartialEq for FieldPath {
    fn eq(&self, other: &FieldPath) -> bool {
        self.contains(other) && other.contains(self)
    }
}

impl ToTokens for FieldPath {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let FieldPath { root, fields } = self;
        tokens.extend(quote!(#root #(.#fields)*));
    }
}

impl std::fmt::Display for FieldPath {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.names().join("."))
    }
}

pub fn is_indexed(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Index(_)) || base(expr).is_some_and(is_indexed)
}

/// How many times a place is indexed.
pub fn indices(expr: &Expr) -> usize {
    usize::from(matches!(bare(expr), Expr::Index(_))) + base(expr).map_or(0, indices)
}

/// Visits the index expressions of a place, outermost buffer first.
pub fn each_index(expr: &mut Expr, visit: &mut impl FnMut(&mut Expr)) {
    match bare_mut(expr) {
        Expr::Field(field) => each_index(&mut field.base, visit),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
            each_index(&mut unary.expr, visit)
        }
        Expr::Index(index) => {
            each_index(&mut index.expr, visit);
            visit(&mut index.index);
        }
        _ => {}
    }
}

/// A raw pointer to an indexed place, reached from the `grid` of its first buffer with no
/// reference on the way. It must stand in an `unsafe` block.
pub fn raw_pointer(expr: &Expr, grid: &TokenStream) -> TokenStream {
    let rt = names::runtime();
    match bare(expr) {
        Expr::Index(index) => {
            let (locate, position) = (Ident::new("locate", start(expr)), &index.index);
            if !is_indexed(&index.expr) {
                return quote!(#grid.#locate(#position));
            }
            let buffer = raw_pointer(&index.expr, grid);
            quote!(#rt::grid(#buffer).#locate(#position))
        }
        Expr::Field(field) => {
            let part = field_behind(raw_pointer(&field.base, grid), &field.member);
            quote!((&raw const #part).cast_mut())
        }
        other => {
            let pointer = raw_pointer(base(other).unwrap_or(other), grid);
            quote!((&raw const **#pointer).cast_mut())
        }
    }
}

/// A field of what a raw pointer leads to. Some vectors have their coordinates only through `Deref`.
pub fn field_behind(holder: TokenStream, member: &syn::Member) -> TokenStream {
    let (rt, name) = (names::runtime(), member_name(member));
    match name.as_bytes() {
        [b'x' | b'y' | b'z' | b'w' | b'a' | b'b'] | [b'm', b'1'..=b'6', b'1'..=b'6']
            if cfg!(feature = "nalgebra") =>
        {
            quote!((*#rt::with_fields(#holder).fields()).#member)
        }
        _ => quote!((*#holder).#member),
    }
}

/// `len()` and its like, which read no cell.
pub fn asks_size(call: &syn::ExprMethodCall) -> bool {
    call.args.is_empty() && ["len", "is_empty", "shape"].iter().any(|name| call.method == name)
}
