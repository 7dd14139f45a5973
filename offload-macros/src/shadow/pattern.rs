//! Patterns. They stay as they are in the shadow; the runtime types them by what they match.

use quote::quote;
use syn::{Expr, Pat, RangeLimits};

use super::Shadow;
use crate::names;
use crate::place::member_name;
use crate::scope::{Sort, bound_names, is_binding};
use crate::tree::{Node, Pattern};

fn last_name(path: &syn::Path) -> String {
    names::text(&path.segments.last().expect("a path has a segment").ident)
}

impl Shadow<'_> {
    /// Translates a pattern and brings its names into scope.
    pub fn binding_pattern(&mut self, pattern: &mut Pat, refutable: bool, sort: Sort) -> Pattern {
        match refutable {
            true => self.scope.bind_parts(pattern, true),
            false => self.scope.bind(pattern, sort),
        }
        for name in bound_names(pattern, refutable) {
            self.bound_at.extend(self.scope.find(name).map(|depth| (depth, name.clone())));
        }
        self.pattern(pattern, refutable)
    }

    /// The runtime finds a variable by its name alone, where rustc also asks which macro wrote it.
    pub(super) fn check_hygiene(&mut self, name: &syn::Ident) {
        let Some(depth) = self.scope.find(name) else { return };
        // An entry outlives its scope, and a hidden variable may have taken its depth since.
        let Some(binding) = self.bound_at.get(&depth).filter(|bound| *bound == name) else {
            return;
        };
        // Spans cannot be compared on stable Rust, but their debug text can.
        let used = name.span();
        if format!("{:?}", used.resolved_at(binding.span())) != format!("{used:?}") {
            let mut outside = self.scope.clone();
            outside.truncate(depth);
            if outside.find(name).is_some() {
                let message = format!(
                    "a macro has a variable `{name}` of its own here, which offloaded code cannot tell from this one; rename one of them"
                );
                self.errors.add(name, message);
            }
        }
    }

    fn patterns<'p>(
        &mut self,
        patterns: impl IntoIterator<Item = &'p mut Pat>,
        refutable: bool,
    ) -> Vec<Pattern> {
        patterns.into_iter().map(|pattern| self.pattern(pattern, refutable)).collect()
    }

    fn pattern(&mut self, pattern: &mut Pat, refutable: bool) -> Pattern {
        match pattern {
            Pat::Wild(_) => Pattern::Wild,
            Pat::Rest(_) => Pattern::Rest,
            Pat::Paren(inner) => self.pattern(&mut inner.pat, refutable),
            Pat::Type(typed) => self.pattern(&mut typed.pat, refutable),
            Pat::Ident(name) if is_binding(name, refutable) => {
                let inner =
                    name.subpat.as_mut().map(|(_, inner)| Box::new(self.pattern(inner, refutable)));
                if inner.is_none() && refutable {
                    // rustc rejects this form for a lower-case constant, which would not bind.
                    name.subpat = Some((Default::default(), Box::new(Pat::Verbatim(quote!(_)))));
                }
                let mutable = name.mutability.is_some();
                let by_ref = name.by_ref.map(|_| mutable);
                Pattern::Bind(names::text(&name.ident), mutable && by_ref.is_none(), by_ref, inner)
            }
            Pat::Ident(name) => self.path_pattern(syn::ExprPath {
                attrs: Vec::new(),
                qself: None,
                path: name.ident.clone().into(),
            }),
            Pat::Path(path) => self.path_pattern(path.clone()),
            Pat::Lit(literal) => Pattern::Equal(Box::new(self.bound(&Expr::Lit(literal.clone())))),
            Pat::Range(range) => {
                let [start, end] = [&range.start, &range.end]
                    .map(|bound| bound.as_ref().map(|b| Box::new(self.bound(b))));
                Pattern::Range(start, end, matches!(range.limits, RangeLimits::Closed(_)))
            }
            Pat::Tuple(tuple) => Pattern::Tuple(self.patterns(&mut tuple.elems, refutable)),
            Pat::TupleStruct(tuple) => Pattern::Positional(
                last_name(&tuple.path),
                self.patterns(&mut tuple.elems, refutable),
            ),
            Pat::Struct(record) => {
                let mut fields = Vec::new();
                for field in &mut record.fields {
                    field.colon_token.get_or_insert_default();
                    fields.push((
                        member_name(&field.member),
                        self.pattern(&mut field.pat, refutable),
                    ));
                }
                Pattern::Named(last_name(&record.path), fields)
            }
            Pat::Slice(slice) => Pattern::Slice(self.patterns(&mut slice.elems, refutable)),
            Pat::Reference(reference) => {
                Pattern::Deref(Box::new(self.pattern(&mut reference.pat, refutable)))
            }
            Pat::Or(alternatives) => Pattern::Or(self.patterns(&mut alternatives.cases, true)),
            other => {
                self.errors.add(other, "this kind of pattern cannot be offloaded");
                Pattern::Wild
            }
        }
    }

    /// A name in capitals is read as a constant, which serves for a variant so named as well.
    fn path_pattern(&mut self, path: syn::ExprPath) -> Pattern {
        let name = last_name(&path.path);
        if name.contains(char::is_lowercase) {
            return Pattern::Positional(name, Vec::new());
        }
        Pattern::Equal(Box::new(self.bound(&Expr::Path(path))))
    }

    /// A literal or a constant within a pattern, where no probe can stand.
    pub(super) fn bound(&mut self, expr: &Expr) -> Node {
        if !matches!(crate::place::bare(expr), Expr::Path(_) | Expr::Macro(_)) {
            return self.hinted(&mut expr.clone());
        }
        let (rt, reader) = (names::Runtime(crate::place::start(expr)), names::hidden("reader"));
        Node::Const(self.probe(quote!(#rt::constant_of(|#reader| #reader.read(&#expr)))))
    }
}
