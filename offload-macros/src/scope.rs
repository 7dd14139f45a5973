//! A walk over code that knows which variables are in scope.

use proc_macro2::Span;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Ident, Macro, Pat, Stmt, Token, Type};

use crate::names;
use crate::place::FieldPath;

/// What syntax alone shows of a type. It saves probes, which are most of the macro's cost.
#[derive(Clone, PartialEq, Default)]
pub enum Sort {
    #[default]
    Unknown,
    Primitive,
    Sequence(Box<Sort>),
}

impl Sort {
    pub fn of(ty: &Type) -> Sort {
        match ty {
            Type::Paren(inner) => Sort::of(&inner.elem),
            Type::Group(inner) => Sort::of(&inner.elem),
            Type::Reference(reference) => Sort::of(&reference.elem),
            Type::Slice(slice) => Sort::Sequence(Box::new(Sort::of(&slice.elem))),
            Type::Array(array) => Sort::Sequence(Box::new(Sort::of(&array.elem))),
            _ => primitive_name(ty).map_or(Sort::Unknown, |_| Sort::Primitive),
        }
    }
}

pub fn primitive_name(ty: &Type) -> Option<String> {
    match ty {
        Type::Group(inner) => primitive_name(&inner.elem),
        Type::Path(path) => {
            path.path.get_ident().map(names::text).filter(|name| names::is_primitive(name))
        }
        _ => None,
    }
}

#[derive(Clone)]
struct Variable {
    name: Ident,
    /// The name again, since comparing two `Ident`s asks the compiler for the text of both.
    text: String,
    sort: Sort,
    /// If it is declared as a reference, whether that is `&mut`.
    borrow: Option<bool>,
    is_mut: bool,
    /// Its declaration shows that it is no reference: it has a type's name, or is a closure.
    is_value: bool,
}

impl Variable {
    fn new(name: Ident, sort: Sort, is_mut: bool) -> Variable {
        let text = name.to_string();
        Variable { name, text, sort, borrow: None, is_mut, is_value: false }
    }
}

/// Whether two names are of one variable, as rustc has it where macros have written them.
pub fn is_same_variable(name: &Ident, other: &Ident) -> bool {
    // Spans cannot be compared on stable Rust, but their debug text can.
    let text = |span: Span| format!("{span:?}");
    name == other && text(name.span().resolved_at(other.span())) == text(name.span())
}

#[derive(Clone, Default)]
pub struct Scope(Vec<Variable>);

impl Scope {
    pub fn depth(&self) -> usize {
        self.0.len()
    }

    pub fn truncate(&mut self, depth: usize) {
        self.0.truncate(depth);
    }

    /// How deep the innermost variable of this name is.
    pub fn find(&self, name: &Ident) -> Option<usize> {
        let text = name.to_string();
        self.0.iter().rposition(|known| known.text == text)
    }

    /// As [`find`](Self::find), but as rustc has it where macros have written several of this name.
    pub fn resolve(&self, name: &Ident) -> Option<usize> {
        let is_meant = |known: &Variable| is_same_variable(name, &known.name);
        self.0.iter().rposition(is_meant).or_else(|| self.find(name))
    }

    pub fn sort(&self, name: &Ident) -> Option<&Sort> {
        self.find(name).map(|index| &self.0[index].sort)
    }

    /// If a variable is declared as a reference, whether that is `&mut`.
    pub fn borrow(&self, name: &Ident) -> Option<bool> {
        self.0[self.find(name)?].borrow
    }

    /// The variable that was just bound, if the pattern is only its name.
    fn declared_by(&mut self, pattern: &Pat) -> Option<&mut Variable> {
        let Pat::Ident(name @ syn::PatIdent { by_ref: None, .. }) = pattern else { return None };
        self.0.last_mut().filter(|variable| variable.name == name.ident)
    }

    fn note_borrow(&mut self, pattern: &Pat, mutability: Option<Token![mut]>) {
        if let Some(variable) = self.declared_by(pattern) {
            variable.borrow = Some(mutability.is_some());
        }
    }

    fn note_value(&mut self, pattern: &Pat) {
        if let Some(variable) = self.declared_by(pattern) {
            variable.is_value = true;
        }
    }

    fn bind_typed(&mut self, typed: &syn::PatType) {
        self.bind(&typed.pat, Sort::of(&typed.ty));
        if let Type::Reference(reference) = &*typed.ty {
            self.note_borrow(&typed.pat, reference.mutability);
        }
        if matches!(*typed.ty, Type::Path(_) | Type::Array(_) | Type::ImplTrait(_)) {
            self.note_value(&typed.pat);
        }
    }

    /// Where the variable at this depth is declared.
    pub fn declaration(&self, depth: usize) -> Span {
        self.0[depth].name.span()
    }

    /// Whether the variable at this depth is declared `mut`.
    pub fn is_mut(&self, depth: usize) -> bool {
        self.0[depth].is_mut
    }

    /// Whether no method or callee can change it: it is not `mut`, and no `&mut` either.
    pub fn is_immutable(&self, depth: usize) -> bool {
        !self.0[depth].is_mut && self.0[depth].is_value
    }

    /// Whether it is declared as a `&`, and not `mut`.
    pub fn is_shared_reference(&self, depth: usize) -> bool {
        !self.0[depth].is_mut && self.0[depth].borrow == Some(false)
    }

    pub fn add(&mut self, name: Ident, sort: Sort) {
        self.0.push(Variable::new(name, sort, false));
    }

    fn add_binding(&mut self, binding: &syn::PatIdent, sort: Sort) {
        self.0.push(Variable::new(binding.ident.clone(), sort, binding.mutability.is_some()));
    }

    /// Binds a pattern that always matches. `sort` is that of the whole value.
    pub fn bind(&mut self, pattern: &Pat, sort: Sort) {
        match pattern {
            Pat::Type(typed) => self.bind_typed(typed),
            Pat::Ident(name) if name.subpat.is_none() => self.add_binding(name, sort),
            _ => self.bind_parts(pattern, false),
        }
    }

    pub fn bind_parts(&mut self, pattern: &Pat, refutable: bool) {
        for binding in bindings(pattern, refutable) {
            self.add_binding(binding, Sort::Unknown);
        }
    }

    pub fn bind_parameters(&mut self, signature: &syn::Signature) {
        for parameter in &signature.inputs {
            match parameter {
                syn::FnArg::Receiver(receiver) => {
                    let is_shared = receiver.reference.is_some() && receiver.mutability.is_none();
                    let own = Variable::new(receiver.self_token.into(), Sort::Unknown, false);
                    self.0.push(Variable { borrow: is_shared.then_some(false), ..own });
                }
                syn::FnArg::Typed(typed) => self.bind_typed(typed),
            }
        }
    }
}

/// Where a pattern may fail, a lone capitalised name is a constant or a variant.
pub fn is_binding(name: &syn::PatIdent, refutable: bool) -> bool {
    let decorated = name.mutability.is_some() || name.by_ref.is_some() || name.subpat.is_some();
    !refutable || decorated || !names::is_capitalised(&name.ident)
}

fn bindings(pattern: &Pat, refutable: bool) -> Vec<&syn::PatIdent> {
    struct Bindings<'p> {
        found: Vec<&'p syn::PatIdent>,
        refutable: bool,
    }
    impl<'p> Visit<'p> for Bindings<'p> {
        fn visit_pat_ident(&mut self, name: &'p syn::PatIdent) {
            self.found.extend(is_binding(name, self.refutable).then_some(name));
            syn::visit::visit_pat_ident(self, name);
        }

        fn visit_pat_or(&mut self, alternatives: &'p syn::PatOr) {
            self.found.extend(alternatives.cases.iter().flat_map(|case| bindings(case, true)));
        }
    }
    let mut visitor = Bindings { found: Vec::new(), refutable };
    visitor.visit_pat(pattern);
    visitor.found
}

pub fn bound_names(pattern: &Pat, refutable: bool) -> impl Iterator<Item = &Ident> {
    bindings(pattern, refutable).into_iter().map(|binding| &binding.ident)
}

/// Whether a `let` has an `else`.
pub fn is_refutable(local: &syn::Local) -> bool {
    local.init.as_ref().is_some_and(|init| init.diverge.is_some())
}

pub type Arguments = Punctuated<Expr, Token![,]>;

pub trait Rewriter: Sized {
    fn scope(&mut self) -> &mut Scope;

    /// Handles an expression. To go on inside it, call [`descend`](Self::descend).
    fn expr(&mut self, expr: &mut Expr);

    /// A macro call. Its arguments are visited if they are expressions.
    fn mac(&mut self, mac: &mut Macro) {
        if let Ok(mut arguments) = mac.parse_body_with(Arguments::parse_terminated) {
            for argument in &mut arguments {
                match argument {
                    // `name = value` in a format.
                    Expr::Assign(named) => self.expr(&mut named.right),
                    _ => self.expr(argument),
                }
            }
            mac.tokens = quote!(#arguments);
        }
    }

    fn stmt(&mut self, _stmt: &mut Stmt) {}

    fn descend(&mut self, expr: &mut Expr) {
        let depth = self.scope().depth();
        match expr {
            Expr::If(branch) => {
                self.expr(&mut branch.cond);
                self.block(&mut branch.then_branch);
                self.scope().truncate(depth);
                branch.else_branch.iter_mut().for_each(|(_, otherwise)| self.expr(otherwise));
            }
            Expr::Let(test) => {
                self.expr(&mut test.expr);
                // Its names last until the enclosing `if`, `while` or arm ends.
                return self.scope().bind_parts(&test.pat, true);
            }
            Expr::Binary(binary) => {
                self.expr(&mut binary.left);
                return self.expr(&mut binary.right);
            }
            Expr::ForLoop(looped) => {
                self.expr(&mut looped.expr);
                self.scope().bind(&looped.pat, Sort::Unknown);
                self.block(&mut looped.body);
            }
            Expr::Closure(closure) => {
                closure.inputs.iter().for_each(|input| self.scope().bind(input, Sort::Unknown));
                self.expr(&mut closure.body);
            }
            _ => visit_mut::visit_expr_mut(&mut Children(self), expr),
        }
        self.scope().truncate(depth);
    }

    fn block(&mut self, block: &mut Block) {
        let depth = self.scope().depth();
        for stmt in &mut block.stmts {
            self.stmt(stmt);
            match stmt {
                Stmt::Local(local) => {
                    if let Some(init) = &mut local.init {
                        self.expr(&mut init.expr);
                        init.diverge.iter_mut().for_each(|(_, otherwise)| self.expr(otherwise));
                    }
                    match is_refutable(local) {
                        true => self.scope().bind_parts(&local.pat, true),
                        false => self.scope().bind(&local.pat, Sort::Unknown),
                    }
                    match local.init.as_ref().map(|init| &*init.expr) {
                        Some(Expr::Reference(borrow)) => {
                            self.scope().note_borrow(&local.pat, borrow.mutability);
                        }
                        Some(Expr::Closure(_)) => self.scope().note_value(&local.pat),
                        _ => {}
                    }
                }
                Stmt::Expr(expr, _) => self.expr(expr),
                Stmt::Macro(call) => self.mac(&mut call.mac),
                Stmt::Item(_) => {}
            }
        }
        self.scope().truncate(depth);
    }
}

/// Hands the direct children of an expression back to a rewriter.
struct Children<'a, R>(&'a mut R);

impl<R: Rewriter> VisitMut for Children<'_, R> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.0.expr(expr);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.0.block(block);
    }

    fn visit_macro_mut(&mut self, mac: &mut Macro) {
        self.0.mac(mac);
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        let depth = self.0.scope().depth();
        self.0.scope().bind_parts(&arm.pat, true);
        arm.guard.iter_mut().for_each(|(_, guard)| self.0.expr(guard));
        self.0.expr(&mut arm.body);
        self.0.scope().truncate(depth);
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        self.0.expr(&mut field.expr);
        if !matches!((&field.member, crate::place::variable(&field.expr)), (syn::Member::Named(a), Some(b)) if a == b)
        {
            field.colon_token.get_or_insert_default();
        }
    }

    fn visit_type_mut(&mut self, _: &mut Type) {}

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}

/// The variables that an expression uses and does not bind.
pub fn free_variables(expr: &Expr) -> Vec<Ident> {
    free_paths(expr).into_iter().map(|path| path.root).collect()
}

/// As [`free_variables`], each with the fields that are taken of it.
pub fn free_paths(expr: &Expr) -> Vec<FieldPath> {
    let mut free = FreePaths { scope: Scope::default(), found: Vec::new() };
    free.expr(&mut expr.clone());
    free.found
}

struct FreePaths {
    scope: Scope,
    found: Vec<FieldPath>,
}

impl Rewriter for FreePaths {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn expr(&mut self, expr: &mut Expr) {
        match FieldPath::before_index(expr).filter(|_| !crate::place::is_indexed(expr)) {
            Some(path) if self.scope.find(&path.root).is_none() => self.found.push(path),
            Some(_) => {}
            None => self.descend(expr),
        }
    }
}
