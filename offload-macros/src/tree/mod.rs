//! The syntax tree that the macros hand to the runtime.

use nanoserde::SerJson as Json;
use proc_macro2::TokenStream;

include!("model.rs");

/// The tree's `Expr` and `Pat`, for code that has `syn`'s as well.
pub type Node = Expr;
pub type Pattern = Pat;

/// The same definitions, for the runtime to compile.
pub fn model() -> TokenStream {
    include_str!("model.rs").parse().expect("this crate compiled it")
}

#[derive(Json, Clone, Copy, Debug)]
pub enum UnaryOp {
    Neg,
    Not,
}

/// Each variant has the name of the runtime's, and of its trait in `core::ops` if it has one.
#[derive(Json, Clone, Copy, PartialEq, Debug)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Min,
    Max,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Eq | Ne | Lt | Le | Gt | Ge)
    }
}
