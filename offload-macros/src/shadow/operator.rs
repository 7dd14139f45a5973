//! Operators, indexing and casts. Unless syntax shows that the operands are built in, a probe asks
//! which implementation rustc chose.

use proc_macro2::Span;
use quote::quote_spanned;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, Ident, Stmt, UnOp};

use super::expr::{is_open_number, number};
use super::{ProbeId, Shadow};
use crate::names::Runtime;
use crate::place::{self, member_name};
use crate::scope::{Sort, primitive_name};
use crate::tree::{Node, node};

/// The operator's name in the tree and in `core::ops`, and whether it assigns.
pub fn binary_name(op: &BinOp) -> (&'static str, bool) {
    use BinOp::*;
    let name = match op {
        Add(_) | AddAssign(_) => "Add",
        Sub(_) | SubAssign(_) => "Sub",
        Mul(_) | MulAssign(_) => "Mul",
        Div(_) | DivAssign(_) => "Div",
        Rem(_) | RemAssign(_) => "Rem",
        BitAnd(_) | BitAndAssign(_) => "BitAnd",
        BitOr(_) | BitOrAssign(_) => "BitOr",
        BitXor(_) | BitXorAssign(_) => "BitXor",
        Shl(_) | ShlAssign(_) => "Shl",
        Shr(_) | ShrAssign(_) => "Shr",
        Eq(_) => "Eq",
        Ne(_) => "Ne",
        Lt(_) => "Lt",
        Le(_) => "Le",
        Gt(_) => "Gt",
        Ge(_) => "Ge",
        And(_) => "And",
        _ => "Or",
    };
    let assigns = matches!(
        op,
        AddAssign(_)
            | SubAssign(_)
            | MulAssign(_)
            | DivAssign(_)
            | RemAssign(_)
            | BitAndAssign(_)
            | BitOrAssign(_)
            | BitXorAssign(_)
            | ShlAssign(_)
            | ShrAssign(_)
    );
    (name, assigns)
}

fn is_comparison(name: &str) -> bool {
    matches!(name, "Eq" | "Ne" | "Lt" | "Le" | "Gt" | "Ge")
}

/// Methods that take a number by value and give a number.
pub const NUMERIC_METHODS: [&str; 30] = [
    "abs",
    "sqrt",
    "min",
    "max",
    "clamp",
    "floor",
    "ceil",
    "round",
    "exp",
    "ln",
    "sin",
    "cos",
    "tan",
    "powi",
    "powf",
    "pow",
    "mul_add",
    "recip",
    "signum",
    "to_bits",
    "wrapping_add",
    "wrapping_sub",
    "wrapping_mul",
    "rotate_left",
    "rotate_right",
    "rem_euclid",
    "div_euclid",
    "abs_diff",
    "count_ones",
    "is_nan",
];

impl Shadow<'_> {
    pub(super) fn sort(&self, expr: &Expr) -> Sort {
        let primitive = |holds: bool| if holds { Sort::Primitive } else { Sort::Unknown };
        match place::bare(expr) {
            Expr::Lit(literal) => {
                primitive(!matches!(literal.lit, syn::Lit::Str(_) | syn::Lit::ByteStr(_)))
            }
            Expr::Cast(cast) => primitive(primitive_name(&cast.ty).is_some()),
            Expr::Unary(unary) => self.sort(&unary.expr),
            Expr::Reference(reference) => self.sort(&reference.expr),
            Expr::Binary(binary) => match binary_name(&binary.op) {
                (name, _) if is_comparison(name) => Sort::Primitive,
                _ => primitive(self.is_primitive(&binary.right) && self.is_primitive(&binary.left)),
            },
            Expr::Index(index) => match self.sort(&index.expr) {
                Sort::Sequence(element) if self.is_primitive(&index.index) => *element,
                _ => Sort::Unknown,
            },
            Expr::Repeat(repeat) => Sort::Sequence(Box::new(self.sort(&repeat.expr))),
            Expr::Array(array) => Sort::Sequence(Box::new(
                array.elems.first().map(|e| self.sort(e)).unwrap_or_default(),
            )),
            Expr::MethodCall(call) => primitive(match self.sort(&call.receiver) {
                Sort::Primitive => NUMERIC_METHODS.iter().any(|name| call.method == name),
                Sort::Sequence(_) => call.method == "len",
                Sort::Unknown => false,
            }),
            other => place::variable(other)
                .and_then(|name| self.scope.sort(name))
                .cloned()
                .unwrap_or_default(),
        }
    }

    fn is_primitive(&self, expr: &Expr) -> bool {
        self.untyped || self.sort(expr) == Sort::Primitive
    }

    fn probe_overload(
        &mut self,
        function: &str,
        op: &str,
        left: Ident,
        right: Ident,
        span: Span,
    ) -> ProbeId {
        let (rt, function, op) = (Runtime(span), Ident::new(function, span), Ident::new(op, span));
        let [left, right] = [left, right].map(|slot| crate::names::argument(slot, span));
        self.probe(quote_spanned!(span=> #rt::#function(#rt::op::#op, #left, #right)))
    }

    /// A place, which is written or borrowed `mut` if `mutable`.
    pub(super) fn place(&mut self, expr: &mut Expr, mutable: bool) -> Node {
        let start = matches!(place::bare(expr), Expr::Index(_)).then(|| place::start(expr));
        match place::bare_mut(expr) {
            Expr::Field(field) => {
                node!(Field, self.place(&mut field.base, mutable), member_name(&field.member))
            }
            Expr::Index(index) => {
                let is_builtin =
                    self.untyped || matches!(self.sort(&index.expr), Sort::Sequence(_));
                let (base, position) =
                    (self.place(&mut index.expr, mutable), self.hinted(&mut index.index));
                let span = index.bracket_token.span.join();
                let probe = (!is_builtin).then(|| {
                    let container = self.watch_place(&mut index.expr, span);
                    let position = self.watch_value(&mut index.index, span);
                    let op = if mutable { "IndexMut" } else { "Index" };
                    self.probe_overload("indexing", op, container, position, span)
                });
                self.at(start.expect("an index"), node!(Index, base, position, probe))
            }
            other => self.expr(other),
        }
    }

    pub(super) fn operator(&mut self, expr: &mut Expr) -> Node {
        let start = place::start(expr);
        let node = match expr {
            Expr::Unary(unary) => self.unary(unary, false),
            Expr::Binary(binary) => self.binary(binary),
            _ => unreachable!("the caller checked"),
        };
        self.at(start, node)
    }

    fn unary(&mut self, unary: &mut syn::ExprUnary, under_cast: bool) -> Node {
        let name = match unary.op {
            UnOp::Deref(_) => return node!(Deref, self.expr(&mut unary.expr)),
            UnOp::Not(_) => "Not",
            _ => "Neg",
        };
        let is_builtin = self.is_primitive(&unary.expr) || ends_in_number(&unary.expr);
        let operand = if under_cast {
            self.cast_operand(&mut unary.expr)
        } else {
            self.expr(&mut unary.expr)
        };
        let probe = (!is_builtin).then(|| {
            // As a value it would be coerced to the type that is expected of the result.
            let operand = self.watch_place(&mut unary.expr, unary.op.span());
            self.probe_overload("overload", name, operand.clone(), operand, unary.op.span())
        });
        node!(Unary, name, operand, probe)
    }

    fn binary(&mut self, binary: &mut syn::ExprBinary) -> Node {
        let syn::ExprBinary { left, op, right, .. } = binary;
        let (name, assigns) = binary_name(op);
        match name {
            "And" => return node!(And, self.expr(left), self.expr(right)),
            "Or" => return node!(Or, self.expr(left), self.expr(right)),
            _ => {}
        }
        let is_builtin =
            is_comparison(name) || (self.is_primitive(right) && self.is_primitive(left));
        let left_node = match () {
            _ if assigns => self.place(left, true),
            _ if is_open_number(right) || matches!(name, "Shl" | "Shr") => self.expr(left),
            _ => self.hinted(left),
        };
        let right_node = self.hinted(right);
        let probe = (!is_builtin).then(|| {
            let span = op.span();
            let left =
                if assigns { self.watch_place(left, span) } else { self.watch_value(left, span) };
            let (right, op) = (
                self.watch_value(right, span),
                format!("{name}{}", if assigns { "Assign" } else { "" }),
            );
            self.probe_overload("overload", &op, left, right, span)
        });
        match assigns {
            true => node!(Compound, name, left_node, right_node, probe),
            false => node!(Binary, name, left_node, right_node, probe),
        }
    }

    pub(super) fn cast(&mut self, expr: &mut Expr) -> Node {
        let Expr::Cast(cast) = expr else { unreachable!("the caller checked") };
        let (value, span) = (self.cast_operand(&mut cast.expr), cast.ty.span());
        let ty = match primitive_name(&cast.ty) {
            Some(name) => node!(Primitive, name),
            None => node!(Probe, self.probe_type_of(expr, span)),
        };
        node!(Cast, value, ty)
    }

    /// A number under a cast takes the cast's type, which it would not do through a probe.
    fn cast_operand(&mut self, expr: &mut Expr) -> Node {
        if !ends_in_number(expr) {
            return self.expr(expr);
        }
        if number(expr).is_some() {
            return self.hinted(expr);
        }
        match place::bare_mut(expr) {
            Expr::Unary(unary) => self.unary(unary, true),
            Expr::Block(block) if block.block.stmts.len() == 1 => match &mut block.block.stmts[0] {
                Stmt::Expr(tail, None) => self.cast_operand(tail),
                _ => unreachable!("it ends in a number"),
            },
            _ => self.refuse(expr, "give the number that ends this block a suffix, such as `1u64`"),
        }
    }
}

fn ends_in_number(expr: &Expr) -> bool {
    match place::bare(expr) {
        Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => ends_in_number(&unary.expr),
        Expr::Block(block) => {
            matches!(block.block.stmts.last(), Some(Stmt::Expr(tail, None)) if ends_in_number(tail))
        }
        other => is_open_number(other),
    }
}
