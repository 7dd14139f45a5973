//! What an assignment computes.

use nanoserde::DeJson;

use super::{LocalId, Math, Place, Scalar};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Operand {
    /// A type and its bit pattern.
    Const(Scalar, u64),
    /// A scalar local.
    Local(LocalId),
}

impl Operand {
    pub fn index(value: usize) -> Operand {
        Operand::Const(Scalar::U64, value as u64)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, DeJson)]
pub enum UnaryOp {
    Neg,
    Not,
}

/// Integer arithmetic wraps, a shift takes its count modulo the width, and a divisor is never 0.
#[derive(Clone, Copy, PartialEq, Eq, Debug, DeJson)]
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

    /// What a sum or a product starts from. Only -0.0 leaves every float sum as it is.
    pub fn identity(self, ty: Scalar) -> Option<Operand> {
        let (float, int): (f64, u64) = match self {
            BinaryOp::Add => (-0.0, 0),
            BinaryOp::Mul => (1.0, 1),
            BinaryOp::BitXor => (0.0, 0),
            _ => return None,
        };
        let bits = match ty {
            Scalar::F32 => (float as f32).to_bits().into(),
            Scalar::F64 => float.to_bits(),
            _ => int,
        };
        Some(Operand::Const(ty, bits))
    }
}

/// A relaxed atomic access to a scalar. Each yields the value that was there before.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum AtomicOp {
    Load,
    Store(Operand),
    Swap(Operand),
    Update(BinaryOp, Operand),
    CompareExchange(Operand, Operand),
}

#[derive(Clone, PartialEq, Debug)]
pub enum Rvalue {
    Use(Operand),
    Load(Place),
    Address(Place),
    /// The length of a slice.
    Len(Place),
    Unary(UnaryOp, Operand),
    Binary(BinaryOp, Operand, Operand),
    /// Whether `Add`, `Sub` or `Mul` stays within its type.
    Fits(BinaryOp, Operand, Operand),
    /// Rust's `as`, to the type of the destination.
    Cast(Operand),
    /// The same bits, as the type of the destination.
    Transmute(Operand),
    Math(Math, Vec<Operand>),
    /// The number of the multiprocessor that runs this thread.
    Multiprocessor,
    Zeroed,
    Atomic(AtomicOp, Place),
}

impl Rvalue {
    pub fn place(&self) -> Option<&Place> {
        use Rvalue::*;
        match self {
            Load(place) | Address(place) | Len(place) | Atomic(_, place) => Some(place),
            _ => None,
        }
    }

    /// The operands that it reads, those of its place included.
    pub fn operands(&self) -> Vec<Operand> {
        use {AtomicOp::*, Rvalue::*};
        let mut operands = match *self {
            Use(a) | Unary(_, a) | Cast(a) | Transmute(a) => vec![a],
            Atomic(Store(a) | Swap(a) | Update(_, a), _) => vec![a],
            Binary(_, a, b) | Fits(_, a, b) | Atomic(CompareExchange(a, b), _) => vec![a, b],
            Math(_, ref arguments) => arguments.clone(),
            _ => Vec::new(),
        };
        operands.extend(self.place().into_iter().flat_map(Place::operands));
        operands
    }
}
