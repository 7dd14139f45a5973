//! What syntax alone shows of an expression's type. It decides only whether a probe is needed.

use syn::Expr;

use super::Shadow;
use super::operator::Operation;
use crate::place;
use crate::scope::{Sort, primitive_name};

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
            Expr::Binary(binary) if Operation::of(&binary.op).gives_bool() => primitive(true),
            Expr::Binary(binary) if self.is_primitive(&binary.right) => {
                primitive(self.is_primitive(&binary.left))
            }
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
            // The item of a range in a parallel loop's header.
            Expr::Call(call) if call.args.len() == 2 && is_counter_at(&call.func) => {
                primitive(self.is_primitive(&call.args[0]))
            }
            other => place::variable(other)
                .and_then(|name| self.scope.sort(name))
                .cloned()
                .unwrap_or_default(),
        }
    }

    pub(super) fn is_primitive(&self, expr: &Expr) -> bool {
        self.untyped || matches!(self.sort(expr), Sort::Primitive)
    }

    /// Whether this is a number itself, and so no reference to one.
    pub(super) fn is_computed_number(&self, expr: &Expr) -> bool {
        matches!(place::bare(expr), Expr::Binary(_) | Expr::Cast(_) | Expr::MethodCall(_))
            && self.is_primitive(expr)
    }
}

fn is_counter_at(function: &Expr) -> bool {
    let Expr::Path(function) = function else { return false };
    let names = function.path.segments.iter().rev().map(|segment| &segment.ident);
    names.take(3).eq(["at", "Counter", "__rt"])
}
