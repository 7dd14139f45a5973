//! Expressions.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, Lit, Pat, RangeLimits, ReturnType, UnOp};

use super::Shadow;
use crate::clause::{self, Directive, Kind};
use crate::names::{self, hidden, located};
use crate::place::{self, member_name};
use crate::scope::Sort;
use crate::tree::{Closure, Node, Pattern, TypeRef};

/// rustc looks again at each open probe of a statement whenever it learns a type. So past this
/// many arms, each is made a statement of its own.
const MANY_ARMS: usize = 32;

fn enclose(expr: &mut Expr) {
    let stmts = vec![syn::Stmt::Expr(std::mem::replace(expr, Expr::PLACEHOLDER), None)];
    let block = syn::Block { brace_token: Default::default(), stmts };
    *expr = Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block });
}

fn label(label: Option<&syn::Lifetime>) -> Option<String> {
    label.map(|label| label.ident.to_string())
}

/// A number, perhaps negated: its digits, its suffix, and whether it is a float.
pub fn number(expr: &Expr) -> Option<(String, &str, bool)> {
    match place::bare(expr) {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(int) => {
                Some((int.base10_digits().into(), int.suffix(), int.suffix().starts_with('f')))
            }
            Lit::Float(float) => Some((float.base10_digits().into(), float.suffix(), true)),
            _ => None,
        },
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => number(&unary.expr)
            .filter(|n| !n.0.starts_with('-'))
            .map(|n| (format!("-{}", n.0), n.1, n.2)),
        _ => None,
    }
}

pub fn is_open_number(expr: &Expr) -> bool {
    number(expr).is_some_and(|(_, suffix, _)| suffix.is_empty())
}

impl Shadow<'_> {
    /// An expression whose type, if it is a bare number, the runtime can tell from its neighbours.
    pub(super) fn hinted(&mut self, expr: &mut Expr) -> Node {
        if number(expr).is_some() { self.number(expr, false) } else { self.expr(expr) }
    }

    fn number(&mut self, expr: &mut Expr, probed: bool) -> Node {
        let (digits, suffix, is_float) = number(expr).expect("the caller checked");
        let ty = match suffix {
            "" if probed => match self.probe_type_of(expr, place::start(expr)) {
                Some(probe) => TypeRef::Probe(probe),
                None => TypeRef::Inferred,
            },
            "" => TypeRef::Inferred,
            _ if names::is_primitive(suffix) => TypeRef::Primitive(suffix.into()),
            _ => {
                return self.refuse(
                    expr,
                    "offloaded code has numbers of up to 64 bits; use `u64` or `i64`",
                );
            }
        };
        if is_float { Node::Float(digits, ty) } else { Node::Int(digits, ty) }
    }

    pub(super) fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e mut Expr>) -> Vec<Node> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn optional(&mut self, expr: &mut Option<Box<Expr>>) -> Option<Box<Node>> {
        expr.as_mut().map(|expr| Box::new(self.expr(expr)))
    }

    /// Takes an expression's directives, of which device code may only have `refill`.
    fn refills(&mut self, expr: &mut Expr) -> bool {
        let is_loop = matches!(expr, Expr::While(_) | Expr::Loop(_) | Expr::ForLoop(_));
        let needs_no_mark = matches!(expr, Expr::Closure(_) | Expr::Path(_));
        let Some(attributes) = clause::attributes_of(expr) else { return false };
        let directives = clause::take(attributes);
        let Some(first) = directives.first().filter(|_| !needs_no_mark) else { return false };
        match Directive::parse(&directives, self.errors).kind() {
            Kind::Refill if is_loop => return true,
            Kind::Refill => self.errors.add(first, "`refill` goes on a loop"),
            Kind::Team => self.errors.add(first, "`team` goes on a `for` loop"),
            _ if self.is_in_target => self.errors.add(
                first,
                "inside a `target`, a loop runs in parallel by `#[offload(team)]`, which takes `reduction` \
                 and `collapse`; clauses for data and devices go on the `target`",
            ),
            _ => self.errors.add(
                first,
                "a directive cannot stand inside a parallel loop; to run nested loops in parallel, \
                 mark the inner one `team`, or use `collapse(n)` on the outer one",
            ),
        }
        false
    }

    pub fn expr(&mut self, expr: &mut Expr) -> Node {
        if let Some(team) = crate::parallel::team::Shared::of(expr) {
            let (node, shadow) = team.shadow(self);
            *expr = Expr::Verbatim(shadow);
            return node;
        }
        let refill = self.refills(expr);
        crate::forgotten::suspect::expression(expr);
        if number(expr).is_some() {
            return self.number(expr, true);
        }
        match expr {
            Expr::Paren(inner) => self.expr(&mut inner.expr),
            Expr::Group(inner) => self.expr(&mut inner.expr),
            Expr::Lit(literal) => match &literal.lit {
                Lit::Bool(value) => Node::Bool(value.value),
                Lit::Char(value) => Node::Char(value.value() as u32),
                Lit::Byte(value) => Node::Int(value.value().to_string(), TypeRef::Primitive("u8".into())),
                Lit::Str(value) => Node::Text(value.value()),
                _ => self.constant(expr),
            },
            Expr::Path(_) => self.path(expr),
            Expr::Const(_) => self.constant(expr),
            Expr::Field(_) | Expr::Index(_) => self.place(expr, false),
            Expr::Unary(_) | Expr::Binary(_) => self.operator(expr),
            Expr::Assign(assign) => {
                let value = self.expr(&mut assign.right);
                Node::Assign(Box::new(self.target(&mut assign.left)), Box::new(value))
            }
            Expr::Reference(reference) => {
                let mutable = reference.mutability.is_some();
                Node::Borrow(mutable, Box::new(self.place(&mut reference.expr, mutable)))
            }
            Expr::Cast(_) => self.cast(expr),
            Expr::Tuple(tuple) => Node::Tuple(self.exprs(&mut tuple.elems)),
            Expr::Array(array) => {
                let (elements, span) = (self.exprs(&mut array.elems), array.bracket_token.span.join());
                let ty = if elements.is_empty() { self.probe_type_of(expr, span) } else { None };
                Node::Array(elements, ty)
            }
            Expr::Repeat(repeat) => {
                let (element, span) = (self.hinted(&mut repeat.expr), repeat.bracket_token.span.join());
                Node::Repeat(Box::new(element), self.probe_type_of(expr, span).expect("the library repeats nothing"))
            }
            Expr::Range(range) => {
                let inclusive = matches!(range.limits, RangeLimits::Closed(_));
                Node::Range(self.optional(&mut range.start), self.optional(&mut range.end), inclusive)
            }
            Expr::Struct(literal) => {
                let name = literal.path.segments.last().expect("a path has a segment").ident.clone();
                let mut fields = Vec::new();
                for field in &mut literal.fields {
                    field.colon_token.get_or_insert_default();
                    fields.push((member_name(&field.member), self.hinted(&mut field.expr)));
                }
                let base = self.optional(&mut literal.rest);
                let ty = self.probe_type_of(expr, name.span());
                Node::Construct(names::text(&name), ty, fields, base)
            }
            Expr::Call(_) => self.call(expr),
            Expr::MethodCall(_) => self.method_call(expr),
            Expr::Macro(_) => self.macro_call(expr),
            Expr::Closure(closure) if closure.asyncness.is_none() => self.closure(closure),
            Expr::Block(block) => self.block(&mut block.block, label(block.label.as_ref().map(|l| &l.name))),
            Expr::If(branch) => {
                let (condition, then) = self.scoped(|this| {
                    (this.located(&mut branch.cond), this.block(&mut branch.then_branch, None))
                });
                Node::If(Box::new(condition), Box::new(then), branch.else_branch.as_mut().map(|(_, other)| Box::new(self.expr(other))))
            }
            Expr::Let(test) => {
                let subject = self.expr(&mut test.expr);
                Node::Let(self.binding_pattern(&mut test.pat, true, Sort::Unknown), Box::new(subject))
            }
            Expr::Match(choice) => {
                let subject = self.expr(&mut choice.expr);
                if choice.arms.len() > MANY_ARMS {
                    choice.arms.iter_mut().for_each(|arm| enclose(&mut arm.body));
                }
                Node::Match(Box::new(subject), choice.arms.iter_mut().map(|arm| self.arm(arm)).collect::<Vec<_>>())
            }
            Expr::While(looped) => self.scoped(|this| {
                let name = label(looped.label.as_ref().map(|l| &l.name));
                let (condition, body) = (this.located(&mut looped.cond), this.block(&mut looped.body, None));
                let leave = Some(Box::new(Node::Break(None, None)));
                Node::Loop(name, refill, Box::new(Node::If(Box::new(condition), Box::new(body), leave)))
            }),
            Expr::Loop(looped) => {
                Node::Loop(label(looped.label.as_ref().map(|l| &l.name)), refill, Box::new(self.block(&mut looped.body, None)))
            }
            Expr::ForLoop(looped) => self.scoped(|this| {
                let counts = matches!(place::bare(&looped.expr), Expr::Range(_));
                let iterable = this.expr(&mut looped.expr);
                let sort = if counts { Sort::Primitive } else { Sort::Unknown };
                let pattern = this.binding_pattern(&mut looped.pat, false, sort);
                let name = label(looped.label.as_ref().map(|l| &l.name));
                Node::For(name, refill, pattern, Box::new(iterable), Box::new(this.block(&mut looped.body, None)))
            }),
            Expr::Break(jump) => Node::Break(label(jump.label.as_ref()), self.optional(&mut jump.expr)),
            Expr::Continue(jump) => Node::Continue(label(jump.label.as_ref())),
            Expr::Return(jump) => Node::Return(self.optional(&mut jump.expr)),
            Expr::Try(attempt) => self.attempt(attempt),
            Expr::Unsafe(_) | Expr::RawAddr(_) => {
                self.refuse(expr, "offloaded code is safe code; index instead, as provable bounds checks cost nothing")
            }
            Expr::Async(_) | Expr::Await(_) | Expr::Closure(_) => {
                self.refuse(expr, "offloaded code cannot be `async`; await before or after the loop")
            }
            _ => self.refuse(expr, "this kind of expression cannot be offloaded"),
        }
    }

    /// `?`, with a probe of the conversion from its operand to whatever the code around it returns.
    fn attempt(&mut self, attempt: &mut syn::ExprTry) -> Node {
        let (value, span) = (self.expr(&mut attempt.expr), attempt.question_token.span);
        let probe = (!self.untyped).then(|| {
            let (tried, returned) = (self.watch_value(&mut attempt.expr, span), self.slot());
            let (rt, operand) = (names::Runtime(span), &attempt.expr);
            *attempt.expr = Expr::Verbatim(
                quote!(({ if false { return #rt::value_in(#returned); } #operand })),
            );
            let [tried, returned] = [tried, returned].map(|slot| names::argument(slot, span));
            self.probe(quote::quote_spanned!(span=> #rt::propagation(#tried, #returned)))
        });
        Node::Try(Box::new(value), probe)
    }

    fn path(&mut self, expr: &mut Expr) -> Node {
        match place::variable(expr).cloned() {
            Some(name) if self.scope.find(&name).is_some() => {
                self.check_hygiene(&name);
                if name == "self" && self.renames_self {
                    *expr =
                        Expr::Verbatim(located(hidden("self"), name.span()).into_token_stream());
                }
                Node::Name(names::text(&name))
            }
            Some(name) if self.untyped => {
                Node::Construct(names::text(&name), None, Vec::new(), None)
            }
            Some(_) => self.constant(expr),
            None => self.function_or_constant(expr),
        }
    }

    /// The left side of an assignment.
    fn target(&mut self, expr: &mut Expr) -> Node {
        let mut parts = |parts: &mut crate::scope::Arguments| {
            parts.iter_mut().map(|part| self.target(part)).collect::<Vec<_>>()
        };
        match place::bare_mut(expr) {
            Expr::Infer(_) => Node::Discard,
            Expr::Tuple(tuple) => Node::Tuple(parts(&mut tuple.elems)),
            Expr::Array(array) => Node::Array(parts(&mut array.elems), None),
            Expr::Range(_) | Expr::Struct(_) | Expr::Call(_) => {
                self.refuse(expr, "in offloaded code, destructure this with `let` and then assign")
            }
            other => self.place(other, true),
        }
    }

    fn arm(&mut self, arm: &mut syn::Arm) -> (Pattern, Option<Node>, Node) {
        arm.comma.get_or_insert_default();
        self.scoped(|this| {
            let pattern = this.binding_pattern(&mut arm.pat, true, Sort::Unknown);
            let guard = arm.guard.as_mut().map(|(_, guard)| this.expr(guard));
            (pattern, guard, this.located(&mut arm.body))
        })
    }

    fn closure(&mut self, closure: &mut syn::ExprClosure) -> Node {
        let mut moved = Vec::new();
        if closure.capture.is_some() {
            self.mentioned(closure.body.to_token_stream(), &mut moved);
        }
        self.scoped(|this| {
            let mut params = Vec::new();
            for input in &mut closure.inputs {
                let ty =
                    if let Pat::Type(typed) = input { this.probe_type(&typed.ty) } else { None };
                params.push((this.binding_pattern(input, false, Sort::Unknown), ty));
            }
            let result = match &closure.output {
                ReturnType::Type(_, ty) => this.probe_type(ty),
                ReturnType::Default => None,
            };
            let body = this.located(&mut closure.body);
            // Each closure is borrow-checked by itself, so each must start by diverging.
            let (rt, shadow) = (names::runtime(), &closure.body);
            *closure.body = Expr::Verbatim(quote!({ #rt::dead(); #shadow }));
            Node::Closure(Box::new(Closure { moved, params, result, body }))
        })
    }

    fn mentioned(&self, tokens: TokenStream, variables: &mut Vec<String>) {
        for token in tokens {
            match token {
                proc_macro2::TokenTree::Group(group) => self.mentioned(group.stream(), variables),
                proc_macro2::TokenTree::Ident(name)
                    if self.scope.find(&name).is_some()
                        && !variables.contains(&names::text(&name)) =>
                {
                    variables.push(names::text(&name));
                }
                _ => {}
            }
        }
    }
}
