//! The calls in a function, each with what syntax shows of the type that it is on.

use std::collections::{HashMap, HashSet};

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Block, Expr, FnArg, Ident, Pat, Signature, Type};

use super::{Owner, type_parameters};
use crate::names::{self, is_among};
use crate::place;
use crate::scope::{Arguments, bound_names};
use crate::shadow::{NUMERIC_METHODS, Operation};

/// Types that only hold or point to the one that matters.
const HOLDERS: &str = "Vec Box Arc Option Result Array View ViewMut Some Ok";

/// Methods that give what their receiver holds.
const ACCESSORS: &str = "iter iter_mut into_iter as_ref as_mut as_slice get get_mut first last unwrap \
    expect zip enumerate rev skip take filter copied cloned clone chunks chunks_exact windows";

/// Methods of `std` and of vectors, by their number of arguments, that a user's often only wraps.
const COMMON_METHODS: [&str; 2] = [
    "len is_empty iter next sum product count clone into norm length normalize",
    "get contains map dot cross eq cmp partial_cmp",
];

#[derive(Clone, PartialEq)]
pub enum Callee {
    Free,
    /// A free function in a module that is named.
    InModule,
    /// Of this type or trait.
    Of(String),
    /// Of a part of `self`, or of a type parameter of its `impl`.
    OfPart,
    OfObject,
    OfAny,
}

pub struct Call {
    pub name: String,
    /// With the receiver. A function that is passed by name has none.
    pub arity: Option<usize>,
    pub callee: Callee,
    pub may_be_skipped: bool,
    /// It is a function that gets a new `Self`, or `self` under a condition.
    pub hands_on_self: bool,
}

/// What syntax shows of a value's type.
#[derive(Clone, PartialEq)]
enum Guess {
    Number,
    Own,
    Named(String),
    Part,
    /// A trait object, or something that leads to one.
    Object,
    /// A slice, an iterator or the like of these, or one of its items.
    Among(Box<Guess>),
    Unknown,
}

struct Calls<'a> {
    owner: Owner,
    /// The function's own type parameters.
    parameters: Vec<String>,
    with_objects: &'a HashSet<String>,
    variables: HashMap<String, Guess>,
    /// What the parameters of the next closure get.
    items: Guess,
    is_in_branch: bool,
    is_after_exit: bool,
    found: Vec<Call>,
}

pub fn of(
    signature: &Signature,
    owner: Option<&Owner>,
    body: &Block,
    with_objects: &HashSet<String>,
) -> Vec<Call> {
    let mut calls = Calls {
        owner: owner.cloned().unwrap_or_default(),
        parameters: type_parameters(&signature.generics),
        with_objects,
        variables: HashMap::from([("self".into(), Guess::Own)]),
        items: Guess::Unknown,
        is_in_branch: false,
        is_after_exit: false,
        found: Vec::new(),
    };
    for input in &signature.inputs {
        if let FnArg::Typed(typed) = input {
            calls.bind(&typed.pat, calls.of_type(&typed.ty));
        }
    }
    calls.visit_block(body);
    calls.found
}

impl Calls<'_> {
    fn of_name(&self, name: &Ident) -> Guess {
        match names::text(name) {
            name if name == "Self" || self.owner.ty.as_ref() == Some(&name) => Guess::Own,
            name if name == "dyn" => Guess::Object,
            name if names::is_primitive(&name) => Guess::Number,
            name if self.owner.parameters.contains(&name) => Guess::Part,
            name if name == "impl" || self.parameters.contains(&name) => Guess::Unknown,
            name => Guess::Named(name),
        }
    }

    fn of_type(&self, ty: &Type) -> Guess {
        let matters = |word: &Ident| {
            names::is_capitalised(word) && !is_among(HOLDERS, word)
                || names::is_primitive(&names::text(word))
                || is_among("dyn impl", word)
        };
        let Some(name) = names::find_word(ty.to_token_stream(), &matters) else {
            return Guess::Unknown;
        };
        match names::has_word(ty, HOLDERS) || names::spelled(ty).contains('[') {
            true => Guess::Among(Box::new(self.of_name(&name))),
            false => self.of_name(&name),
        }
    }

    fn field_of(&self, whole: Guess) -> Guess {
        let has_objects =
            |name: Option<&String>| name.is_some_and(|n| self.with_objects.contains(n));
        match whole {
            Guess::Among(item) => self.field_of(*item),
            Guess::Own if has_objects(self.owner.ty.as_ref()) => Guess::Object,
            Guess::Named(name) if has_objects(Some(&name)) => Guess::Object,
            Guess::Own => Guess::Part,
            Guess::Named(_) | Guess::Number => Guess::Unknown,
            same => same,
        }
    }

    fn item_of(&self, holder: Guess) -> Guess {
        if matches!(holder, Guess::Among(_)) { holder } else { self.field_of(holder) }
    }

    fn of_value(&self, expr: &Expr) -> Guess {
        let made_by = |path: &syn::Path| {
            let mut names = path.segments.iter().map(|segment| &segment.ident);
            let ty = names.find(|name| names::is_capitalised(name) && !is_among(HOLDERS, *name));
            ty.map_or(Guess::Unknown, |ty| self.of_name(ty))
        };
        match place::bare(expr) {
            Expr::Lit(_) | Expr::Cast(_) | Expr::Range(_) => Guess::Number,
            Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. })
            | Expr::Try(syn::ExprTry { expr, .. }) => self.of_value(expr),
            Expr::Field(field) => self.field_of(self.of_value(&field.base)),
            Expr::Index(cell) => self.item_of(self.of_value(&cell.expr)),
            Expr::MethodCall(call) => match self.of_value(&call.receiver) {
                Guess::Own if call.method == "clone" => Guess::Own,
                holder if is_among(ACCESSORS, &call.method) => self.item_of(holder),
                Guess::Object => Guess::Object,
                _ => Guess::Unknown,
            },
            Expr::Struct(literal) => made_by(&literal.path),
            Expr::Call(call) => match place::bare(&call.func) {
                Expr::Path(function) => made_by(&function.path),
                _ => Guess::Unknown,
            },
            other => place::variable(other)
                .and_then(|name| self.variables.get(&names::text(name)).cloned())
                .unwrap_or(Guess::Unknown),
        }
    }

    fn bind(&mut self, pattern: &Pat, whole: Guess) {
        let is_users = |word: &Ident| names::is_capitalised(word) && !is_among(HOLDERS, word);
        let guess = match pattern {
            Pat::Type(typed) => return self.bind(&typed.pat, self.of_type(&typed.ty)),
            Pat::Ident(_) => whole,
            _ if names::find_word(pattern.to_token_stream(), &is_users).is_some() => {
                self.field_of(whole)
            }
            _ => whole,
        };
        let names = bound_names(pattern, true).map(|name| (names::text(name), guess.clone()));
        self.variables.extend(names);
    }

    fn callee_on(&self, receiver: Guess) -> Option<Callee> {
        match receiver {
            Guess::Number => None,
            Guess::Own => {
                let name = self.owner.ty.as_ref().or(self.owner.of_trait.as_ref());
                Some(name.cloned().map_or(Callee::OfAny, Callee::Of))
            }
            Guess::Named(name) => Some(Callee::Of(name)),
            Guess::Part => Some(Callee::OfPart),
            Guess::Object => Some(Callee::OfObject),
            Guess::Among(item) => self.callee_on(*item),
            Guess::Unknown => Some(Callee::OfAny),
        }
    }

    fn may_be_skipped(&self) -> bool {
        self.is_in_branch || self.is_after_exit
    }

    fn add(&mut self, name: String, arity: Option<usize>, callee: Callee, hands_on_self: bool) {
        // Which code an object runs is a branch too, and so is whatever gets a function.
        let may_be_skipped = self.may_be_skipped() || callee == Callee::OfObject || arity.is_none();
        self.found.push(Call { name, arity, callee, may_be_skipped, hands_on_self });
    }

    fn method(&mut self, name: String, receiver: Guess, arity: usize) {
        let is_common = NUMERIC_METHODS.contains(&&*name)
            || COMMON_METHODS.get(arity - 1).is_some_and(|names| is_among(names, &*name));
        if is_common && matches!(receiver, Guess::Unknown | Guess::Among(_)) {
            return;
        }
        if let Some(callee) = self.callee_on(receiver) {
            self.add(name, Some(arity), callee, false);
        }
    }

    /// A function by its path, with its arguments if it is called here.
    fn function(&mut self, function: &syn::ExprPath, arguments: Option<&Arguments>) {
        let segments = Vec::from_iter(function.path.segments.iter().map(|segment| &segment.ident));
        let Some((last, before)) = segments.split_last() else { return };
        let name = names::text(last);
        let is_variable = before.is_empty() && self.variables.contains_key(&name);
        if is_variable || names::is_capitalised(last) || is_among("std core", segments[0]) {
            return;
        }
        let is_type =
            |name: &Ident| names::is_capitalised(name) || names::is_primitive(&names::text(name));
        let first = arguments.and_then(|arguments| arguments.first());
        let callee = match (&function.qself, before.last()) {
            (Some(qself), _) => self.callee_on(self.of_type(&qself.ty)),
            (_, Some(owner)) if self.owner.of_trait.as_ref().is_some_and(|own| *owner == own) => {
                self.callee_on(first.map_or(Guess::Unknown, |receiver| self.of_value(receiver)))
            }
            (_, Some(owner)) if is_type(owner) => self.callee_on(self.of_name(owner)),
            (_, Some(_)) if !is_among("self super crate", before[0]) => Some(Callee::InModule),
            _ => Some(Callee::Free),
        };
        let is_handed_on = |argument: &Expr| {
            self.of_value(argument) == Guess::Own
                && (self.may_be_skipped() || names::has_word(argument, "Self"))
        };
        let hands_on_self = arguments.is_some_and(|all| all.iter().any(is_handed_on));
        if let Some(callee) = callee {
            let is_free = matches!(callee, Callee::Free | Callee::InModule);
            self.add(name, arguments.map(Arguments::len), callee, hands_on_self && is_free);
        }
    }

    fn in_branch(&mut self, visit: impl FnOnce(&mut Self)) {
        let was_in_branch = std::mem::replace(&mut self.is_in_branch, true);
        visit(self);
        self.is_in_branch = was_in_branch;
    }

    fn operator(&mut self, binary: &syn::ExprBinary) {
        self.visit_expr(&binary.left);
        let name = match Operation::of(&binary.op) {
            Operation::And | Operation::Or => {
                return self.in_branch(|this| this.visit_expr(&binary.right));
            }
            Operation::Value(op) => format!("{op:?}"),
            Operation::Assign(op) => format!("{op:?}_assign"),
        };
        self.visit_expr(&binary.right);
        if let left @ (Guess::Own | Guess::Named(_)) = self.of_value(&binary.left) {
            self.method(name.to_lowercase(), left, 2);
        }
    }
}

impl Visit<'_> for Calls<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_macro(&mut self, call: &syn::Macro) {
        let arguments = call.parse_body_with(Arguments::parse_terminated);
        arguments.iter().flatten().for_each(|argument| self.visit_expr(argument));
    }

    fn visit_local(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else { return self.bind(&local.pat, Guess::Unknown) };
        self.visit_local_init(init);
        self.bind(&local.pat, self.of_value(&init.expr));
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Path(function) => self.function(function, None),
            Expr::Call(call) => {
                call.args.iter().for_each(|argument| self.visit_expr(argument));
                match place::bare(&call.func) {
                    Expr::Path(function) => self.function(function, Some(&call.args)),
                    other => self.visit_expr(other),
                }
            }
            Expr::MethodCall(call) => {
                self.visit_expr(&call.receiver);
                let receiver = self.of_value(&call.receiver);
                for argument in &call.args {
                    self.items = self.item_of(receiver.clone());
                    self.visit_expr(argument);
                }
                self.items = Guess::Unknown;
                self.method(names::text(&call.method), receiver, call.args.len() + 1);
            }
            Expr::Binary(binary) => self.operator(binary),
            Expr::Closure(closure) => {
                let items = std::mem::replace(&mut self.items, Guess::Unknown);
                closure.inputs.iter().for_each(|input| self.bind(input, items.clone()));
                self.in_branch(|this| this.visit_expr(&closure.body));
            }
            Expr::Let(test) => {
                self.visit_expr(&test.expr);
                self.bind(&test.pat, self.of_value(&test.expr));
            }
            Expr::If(branch) => {
                self.visit_expr(&branch.cond);
                self.in_branch(|this| {
                    this.visit_block(&branch.then_branch);
                    branch.else_branch.iter().for_each(|(_, other)| this.visit_expr(other));
                });
            }
            Expr::Match(choice) => {
                self.visit_expr(&choice.expr);
                let subject = self.of_value(&choice.expr);
                for arm in &choice.arms {
                    self.bind(&arm.pat, subject.clone());
                    self.in_branch(|this| this.visit_arm(arm));
                }
            }
            Expr::ForLoop(looped) => {
                self.visit_expr(&looped.expr);
                self.bind(&looped.pat, self.item_of(self.of_value(&looped.expr)));
                self.in_branch(|this| this.visit_block(&looped.body));
            }
            Expr::While(_) | Expr::Loop(_) => self.in_branch(|this| visit::visit_expr(this, expr)),
            _ => {
                visit::visit_expr(self, expr);
                self.is_after_exit |=
                    matches!(expr, Expr::Return(_) | Expr::Try(_) | Expr::Break(_));
            }
        }
    }
}
